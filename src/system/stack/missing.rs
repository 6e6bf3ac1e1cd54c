//! Where a key that a view lacks is set all the same.

use std::collections::BTreeSet;

use super::layers::{self, is_env_file};
use super::manifest::{Declaration, MANIFEST, SET_LAYER};
use super::startup::parts_of;
use super::tree::files_matching;
use crate::format::env;
use crate::format::yaml::{self, Dialect};
use crate::model::{Document, Origin, Result, Text};
use crate::source::{Kind, Reader, join, split};
use crate::system::Cause;

const MAX_OTHER_FILES: usize = 5;

pub fn causes(reader: &Reader, view: &Declaration, document: &Document, key: &[Text]) -> Result<Vec<Cause>> {
    let own: BTreeSet<&str> = document.layers.iter().map(|layer| layer.file.as_str()).collect();
    let mut named = BTreeSet::new();
    for layer in view.layers.iter().filter(|layer| layer.text != SET_LAYER) {
        named.extend(files_matching(reader, layer, &Default::default())?.0.iter().cloned());
    }
    let mut folders: BTreeSet<&str> =
        own.iter().copied().chain(named.iter().map(String::as_str)).map(|file| split(file).0).collect();
    folders.extend(view.layers.iter().map(|layer| split(&layer.text).0));
    let (mut causes, mut for_other_views) = (Vec::new(), Vec::new());
    for folder in folders {
        for entry in reader.list(folder)?.into_iter().filter(|entry| entry.kind == Kind::File) {
            let file = join(folder, &entry.name);
            let Some(origin) = place_in(reader, &file, &view.env_prefix, key) else { continue };
            let cause = |why: &str| Cause { origin: Some(origin), message: format!("it is set here, but {why}") };
            if own.contains(&*file) {
                if is_env_file(&file) {
                    let prefix = &view.env_prefix;
                    causes.push(cause(&format!("an env name must start with \"{prefix}\", nests only at __, and keeps its letter case where no lower layer has the key")));
                }
            } else if let Some(wanted) = own.iter().find(|wanted| is_look_alike(wanted, &file)) {
                causes.push(cause(&format!("the layer's name is {wanted}, and letter case and extension count")));
            } else if named.contains(&file) {
                for_other_views.push(cause("that file is for other views"));
            } else if file != MANIFEST {
                causes.push(cause("no layer of this view names that file"));
            }
        }
    }
    causes.extend(for_other_views);
    causes.truncate(MAX_OTHER_FILES);
    Ok(causes)
}

fn is_look_alike(wanted: &str, file: &str) -> bool {
    let stem = |path: &str| path.rsplit_once('.').map_or(path, |(stem, _)| stem).to_lowercase();
    stem(wanted) == stem(file)
}

/// The line that sets the key, or in an env file was plainly meant to.
fn place_in(reader: &Reader, file: &str, env_prefix: &str, key: &[Text]) -> Option<Origin> {
    if !is_env_file(file) {
        let as_yaml = |_| reader.parsed(file, "stray", |path, bytes| yaml::parse(path, bytes, Dialect::Core));
        let data = layers::read(reader, file).or_else(as_yaml).ok()??;
        return Some(data.root.descend(key)?.origin.clone());
    }
    let wanted = key.iter().map(Text::lossy).collect::<Vec<_>>().join("_").replace('-', "_");
    let lines = reader.parsed(file, "env", env::parse).ok()??;
    let is_meant = |line: &&env::Assignment| {
        let name = line.name.strip_prefix(env_prefix).unwrap_or(&line.name);
        parts_of(name).collect::<Vec<_>>().join("_").eq_ignore_ascii_case(&wanted)
    };
    Some(lines.0.iter().rfind(is_meant)?.origin.clone())
}
