//! Why a node lacks a key: a default in code, or a file that this node does not read.

use super::config::Backend;
use super::data_files::{DataFile, Reach, data_files};
use super::hierarchy::{Hierarchy, read_data};
use super::invocation::Invocation;
use super::manifests::Manifests;
use super::modules::Modules;
use super::options::LOOKUP_OPTIONS;
use super::ruby::module_of;
use super::views;
use crate::model::{Origin, Result, Text};
use crate::source::{Kind, Reader, join};
use crate::system::{Cause, glob};

const MAX_OTHER_FILES: usize = 5;

pub fn causes(invocation: &Invocation, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
    let root = &key[0];
    if *root == *LOOKUP_OPTIONS {
        return Ok(vec![Cause {
            origin: None,
            message: "lookup_options steers lookups, and can't be looked up itself".into(),
        }]);
    }
    let document = views::document(invocation, reader, path)?;
    let (_, hierarchy) = views::scope_and_hierarchy(invocation, reader, path)?;
    let mut causes = Vec::new();
    for location in &hierarchy.locations {
        if let Some((module, node)) =
            location.module.as_ref().zip(location.data.as_ref().and_then(|data| data.root.child(&**root)))
            && module_of(root) != Some(module)
        {
            causes.push(Cause {
                origin: Some(node.origin.clone()),
                message: format!("it is set here, but a module is asked only for keys that start with {module}::"),
            });
        }
    }
    let (mut unread, mut for_others) = (Vec::new(), Vec::new());
    for file in data_files(invocation, reader)?.iter() {
        let Ok(Some(data)) = read_data(reader, &file.path, &file.backend()) else { continue };
        let Some(node) = data.root.descend(key) else { continue };
        if document.layers.iter().any(|layer| layer.file == *file.path) {
            continue;
        }
        let cause =
            |why: &str| Cause { origin: Some(node.origin.clone()), message: format!("it is set here, but {why}") };
        match why_unread(file, &hierarchy) {
            Some(why) => unread.push(cause(&why)),
            None => for_others.push(cause("this node's facts do not select this file")),
        }
    }
    causes.extend(unread.into_iter().chain(for_others).take(MAX_OTHER_FILES));
    if document.root.child(&**root).is_none() {
        causes.extend(in_modules(invocation, reader, root)?);
        causes.extend(class_default(invocation, reader, &root.lossy(), !causes.is_empty())?);
    }
    Ok(causes)
}

/// `None` if the file is simply for other nodes.
fn why_unread(file: &DataFile, hierarchy: &Hierarchy) -> Option<String> {
    let stem = |path: &str| path.rsplit_once('.').map_or(path, |(stem, _)| stem).to_lowercase();
    if let Some(wanted) = hierarchy.locations.iter().find(|location| stem(&location.path) == stem(&file.path)) {
        return Some(format!("this node reads {}, and letter case and extension count", wanted.path));
    }
    match file.reach {
        Reach::Never => Some("no path in the hierarchy can name this file".into()),
        Reach::Unknown => Some("a backend that can't be evaluated from files may read this file".into()),
        Reach::ByPath => None,
    }
}

/// A module's own data for other facts, such as another operating system's.
fn in_modules(invocation: &Invocation, reader: &Reader, key: &Text) -> Result<Option<Cause>> {
    let modules = Modules::load(invocation, reader)?;
    let Some(folder) = module_of(key).and_then(|module| modules.0.get(module)) else { return Ok(None) };
    for path in &glob::expand(reader, &join(&glob::escape(folder), "data/**/*.yaml"), Kind::File)?.0 {
        if let Ok(Some(data)) = read_data(reader, path, &Backend::Yaml)
            && let Some(node) = data.root.child(&**key)
        {
            let message = "it is set here, but the module's hierarchy does not select this file for this node".into();
            return Ok(Some(Cause { origin: Some(node.origin.clone()), message }));
        }
    }
    Ok(None)
}

/// A class parameter's default lives in the manifest, and in no data file.
fn class_default(invocation: &Invocation, reader: &Reader, key: &str, is_set_elsewhere: bool) -> Result<Option<Cause>> {
    let data = if is_set_elsewhere { "data that this node reads" } else { "data" };
    let Some((class, parameter)) = key.rsplit_once("::") else { return Ok(None) };
    let manifests = Manifests::load(invocation, reader)?;
    let declared = manifests
        .classes
        .get(class)
        .and_then(|class| Some((*class.parameters.as_ref()?.get(parameter)?, class.origin.file.clone())));
    Ok(Some(match declared {
        Some(((line, true), path)) => Cause {
            origin: Some(Origin::new(path, line)),
            message: format!("no {data} sets it, so the default that class {class} gives ${parameter} here may apply"),
        },
        Some(((line, false), path)) => Cause {
            origin: Some(Origin::new(path, line)),
            message: format!("class {class} declares ${parameter} here, with no default"),
        },
        None => Cause {
            origin: None,
            message: format!(
                "no {data} sets it; if {class} is a class, a default for ${parameter} in its manifest may apply"
            ),
        },
    }))
}
