//! Why a node lacks a key: a default in code, or a file that this node does not read.

use super::Hiera;
use super::check::data_files;
use super::config::Modules;
use super::hierarchy::read_data;
use super::lookup::module_of;
use super::options::LOOKUP_OPTIONS;
use crate::model::{Origin, Result, Text};
use crate::source::Reader;
use crate::system::Cause;

const MAX_OTHER_FILES: usize = 5;

pub fn causes(hiera: &Hiera, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
    let root = &key[0];
    if *root == *LOOKUP_OPTIONS {
        return Ok(vec![Cause {
            origin: None,
            message: "lookup_options steers lookups, and can't be looked up itself".into(),
        }]);
    }
    if hiera.document(reader, path)?.root.child(&**root).is_some() {
        return Ok(Vec::new());
    }
    let (_, hierarchy) = hiera.scope_and_hierarchy(reader, path)?;
    let mut causes: Vec<Cause> = class_default(hiera, reader, &root.lossy())?.into_iter().collect();
    for location in &hierarchy.locations {
        if let Some((module, node)) =
            location.module.as_ref().zip(location.data.as_ref().and_then(|data| data.root.child(&**root)))
        {
            causes.push(Cause {
                origin: Some(node.origin.clone()),
                message: format!("it is set here, but a module is asked only for keys that start with {module}::"),
            });
        }
    }
    let elsewhere = data_files(hiera, reader)?.into_iter().filter_map(|file| {
        Some(read_data(reader, &file.path, &file.backend).ok()??.root.child(&**root)?.origin.clone())
    });
    causes.extend(elsewhere.take(MAX_OTHER_FILES).map(|origin| Cause {
        origin: Some(origin),
        message: "it is set here, but this node's facts do not select this file".into(),
    }));
    Ok(causes)
}

/// A class parameter's default lives in the manifest, and in no data file.
fn class_default(hiera: &Hiera, reader: &Reader, key: &str) -> Result<Option<Cause>> {
    let Some(((class, parameter), module)) = key.rsplit_once("::").zip(module_of(key.as_bytes())) else {
        return Ok(None);
    };
    let file = class.split_once("::").map_or("init".to_owned(), |(_, rest)| rest.replace("::", "/"));
    let manifest = Modules::load(hiera, reader)?
        .0
        .get(module)
        .filter(|_| !file.contains('.'))
        .map(|folder| format!("{folder}/manifests/{file}.pp"));
    let text = manifest.as_ref().map(|path| reader.read_text(path)).transpose()?.flatten().map(|text| text.to_string());
    let declared = text.as_deref().and_then(|text| declaration(text, parameter));
    Ok(Some(match declared.zip(manifest) {
        Some(((line, true), path)) => Cause {
            origin: Some(Origin::new(path, line)),
            message: format!("no data sets it, so the default that class {class} gives ${parameter} here may apply"),
        },
        Some(((line, false), path)) => Cause {
            origin: Some(Origin::new(path, line)),
            message: format!("class {class} declares ${parameter} here, with no default"),
        },
        None => Cause {
            origin: None,
            message: format!(
                "no data sets it; if {class} is a class, a default for ${parameter} in its manifest may apply"
            ),
        },
    }))
}

/// The line of a parameter in a class's parameter list, and whether it has a default.
fn declaration(manifest: &str, parameter: &str) -> Option<(u32, bool)> {
    let code = manifest.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#'));
    let variable = format!("${parameter}");
    for (line, number) in code.skip_while(|(line, _)| !line.trim_start().starts_with("class ")) {
        for (start, _) in
            line.match_indices(&variable).filter(|(start, _)| !line[..*start].trim_end().ends_with(['=', '>']))
        {
            match line[start + variable.len()..].trim_start().chars().next() {
                Some('=') => return Some((number, true)),
                Some(',' | ')') | None => return Some((number, false)),
                _ => {}
            }
        }
        if line.trim_end().ends_with('{')
            && (line.trim_start().starts_with(')') || line.trim_start().starts_with("class "))
        {
            break;
        }
    }
    None
}
