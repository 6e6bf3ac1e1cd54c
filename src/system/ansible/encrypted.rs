//! Vars files that are wholly encrypted. Reports name them at their rank, and a view's values need `--skip-unknown`.

use super::invocation::Invocation;
use super::vars_files::ENCRYPTED;
use super::{sources, views};
use crate::model::{Code, Diagnostic, Document, Layer, Origin, Result, Text};
use crate::source::Reader;
use crate::system::{Cause, left_out};

pub fn warning(path: &str) -> Diagnostic {
    left_out(Origin::new(path, 1), ENCRYPTED, "ask Ansible for what it holds")
}

/// The encrypted layers that outrank `file`, or all of them if it is no layer.
fn above<'a>(document: &'a Document, file: &'a str) -> impl Iterator<Item = &'a Layer> {
    let is_skipped = |layer: &&Layer| {
        document.warnings.iter().any(|warning| warning.code == Code::SkippedSource && warning.origin.file == layer.file)
    };
    document.layers.iter().take_while(move |layer| layer.file != *file).filter(is_skipped)
}

pub fn remarks(document: &Document, key: &[Text]) -> Vec<Cause> {
    let Some(node) = document.root.child(&*key[0]) else { return Vec::new() };
    let remark = |layer: &Layer| Cause {
        origin: Some(Origin::new(layer.file.clone(), 0)),
        message: format!("this file is encrypted, and may override it ({})", layer.level),
    };
    // A play may load a file again that the inventory has loaded.
    let mut files = foldhash::HashSet::default();
    above(document, &node.origin.file).filter(|layer| files.insert(&layer.file)).map(remark).collect()
}

/// Those that outrank a file on some host.
pub fn outranking(invocation: &Invocation, reader: &Reader, file: &str) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for name in sources::load(invocation, reader)?.hosts.keys() {
        let document = views::written(invocation, reader, &views::host_path(name))?;
        if !document.warnings.is_empty() && document.layers.iter().any(|layer| layer.file == *file) {
            files.extend(above(&document, file).map(|layer| layer.file.to_string()));
        }
    }
    files.sort_unstable();
    files.dedup();
    Ok(files)
}
