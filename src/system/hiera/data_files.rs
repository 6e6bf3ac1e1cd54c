//! The files in the global and environment layers' data folders, whether or not a node with facts reads them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::conditions::as_glob;
use foldhash::HashSet;

use super::config::{Backend, Config, Locations, fixed_part};
use super::invocation::Invocation;
use crate::model::{Result, Weigh};
use crate::source::{Kind, Reader, join};
use crate::system::glob::{self, tidy};

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Some facts would make a level name it.
    ByPath,
    /// A backend that we can't evaluate has its folder.
    Unknown,
    Never,
}

#[derive(Clone)]
pub struct DataFile {
    pub path: String,
    pub reach: Reach,
    /// No path names it unless a variable holds a slash.
    pub needs_slashes: bool,
}

impl Weigh for Vec<DataFile> {
    fn weight(&self) -> usize {
        128 * self.len()
    }
}

impl DataFile {
    pub fn backend(&self) -> Backend {
        if self.path.ends_with(".json") { Backend::Json } else { Backend::Yaml }
    }

    pub fn has_data_extension(&self) -> bool {
        matches!(self.path.rsplit_once('.'), Some((_, "yaml" | "yml" | "eyaml" | "json")))
    }
}

pub fn data_files(invocation: &Invocation, reader: &Reader) -> Result<Arc<Vec<DataFile>>> {
    reader.cached("", |reader| find(invocation, reader))
}

fn find(invocation: &Invocation, reader: &Reader) -> Result<Vec<DataFile>> {
    let (mut paths, mut unknown, mut patterns) = (BTreeSet::new(), HashSet::default(), BTreeSet::new());
    for path in invocation.global_config.iter().map(String::as_str).chain(["hiera.yaml"]) {
        let Some(config) = Config::load(reader, path)? else { continue };
        for level in config.hierarchy.iter().chain(&config.plan_hierarchy) {
            let datadir = level.datadir(reader)?;
            // At the top of the repository, most files are no data at all.
            if !fixed_part(datadir).is_empty() {
                let files = glob::expand(reader, &join(&glob::escape(fixed_part(datadir)), "**/*"), Kind::File)?;
                paths.extend(files.0.iter().cloned());
                if matches!(level.backend, Backend::Unknown(_)) {
                    unknown.extend(files.0.iter().cloned());
                }
            }
            for template in level.templates() {
                patterns.insert(as_glob(&join(datadir, template), matches!(level.locations, Locations::Globs(_))));
            }
        }
    }
    let matcher = |keeps_to_names| {
        let globs =
            patterns.iter().map(|pattern| globset::GlobBuilder::new(pattern).literal_separator(keeps_to_names).build());
        let set = globs.collect::<Result<Vec<_>, _>>().and_then(globset::GlobSet::new).ok();
        move |path: &str| set.as_ref().is_none_or(|set| set.is_match(tidy(path)))
    };
    // A variable may hold slashes, as a role often does.
    let (may_be_named, is_named_plainly) = (matcher(false), matcher(true));
    let reach = |path: &String| {
        if unknown.contains(path) {
            Reach::Unknown
        } else if may_be_named(path) {
            Reach::ByPath
        } else {
            Reach::Never
        }
    };
    Ok(paths
        .into_iter()
        .map(|path| DataFile { reach: reach(&path), needs_slashes: !is_named_plainly(&path), path })
        .collect())
}
