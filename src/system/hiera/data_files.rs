//! The files in the global and environment layers' data folders, whether or not a node with facts reads them.

use std::collections::BTreeSet;

use foldhash::HashSet;
use regex_lite::Regex;

use super::config::{Backend, Config, Locations, fixed_part};
use super::invocation::Invocation;
use crate::model::Result;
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

pub struct DataFile {
    pub path: String,
    pub reach: Reach,
}

impl DataFile {
    pub fn backend(&self) -> Backend {
        if self.path.ends_with(".json") { Backend::Json } else { Backend::Yaml }
    }

    pub fn has_data_extension(&self) -> bool {
        matches!(self.path.rsplit_once('.'), Some((_, "yaml" | "yml" | "eyaml" | "json")))
    }
}

pub fn data_files(invocation: &Invocation, reader: &Reader) -> Result<Vec<DataFile>> {
    let variable = Regex::new(r"%\{[^}]*\}").expect("the pattern is valid");
    let (mut paths, mut unknown, mut patterns) = (BTreeSet::new(), HashSet::default(), BTreeSet::new());
    for path in invocation.global_config.iter().map(String::as_str).chain(["hiera.yaml"]) {
        let Some(config) = Config::load(reader, path)? else { continue };
        for level in &config.hierarchy {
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
                let template = join(datadir, template);
                let is_glob = matches!(level.locations, Locations::Globs(_));
                let literal = |part: &str| if is_glob { part.to_owned() } else { glob::escape(part) };
                let parts: Vec<String> = variable.split(&template).map(literal).collect();
                // A variable may hold slashes, as a role often does.
                patterns.insert(tidy(&parts.join("*")));
            }
        }
    }
    let matchers: Vec<_> =
        patterns.iter().map(|pattern| globset::Glob::new(pattern).map(|glob| glob.compile_matcher())).collect();
    let reach = |path: &String| {
        if unknown.contains(path) {
            Reach::Unknown
        } else if matchers.iter().any(|matcher| matcher.as_ref().map_or(true, |matcher| matcher.is_match(tidy(path)))) {
            Reach::ByPath
        } else {
            Reach::Never
        }
    };
    Ok(paths.into_iter().map(|path| DataFile { reach: reach(&path), path }).collect())
}
