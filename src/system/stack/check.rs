//! Parts of the manifest that do nothing.

use super::layers;
use super::manifest::{Declaration, Manifest, SET_LAYER};
use super::tree::files_matching;
use crate::model::{Diagnostic, Result, Syntax};
use crate::source::Reader;

pub fn run(reader: &Reader) -> Result<Vec<Diagnostic>> {
    let mut findings = Vec::new();
    Manifest::load(reader)?.views.iter().try_for_each(|view| examine(reader, view, &mut findings))?;
    Ok(findings)
}

fn examine(reader: &Reader, view: &Declaration, findings: &mut Vec<Diagnostic>) -> Result<()> {
    let mut unused: Vec<_> = view.ruled_keys.iter().collect();
    for layer in view.layers.iter().filter(|layer| layer.text != SET_LAYER) {
        let files = files_matching(reader, layer, &Default::default())?;
        if files.0.is_empty() {
            let message = format!("no file matches the layer {}, so it never contributes", layer.text);
            let fix = "correct the name, or delete it from the layers";
            findings.push(Diagnostic::warning("idle-layer", layer.origin.clone(), message, fix));
        }
        for file in files.0.iter().filter(|file| !layers::is_env_file(file)) {
            // A layer that can't be read fails its views, and may well have any key.
            let data = layers::read(reader, file);
            unused.retain(|(path, _)| {
                data.as_ref().is_ok_and(|data| data.iter().all(|data| data.root.descend(path).is_none()))
            });
        }
    }
    findings.extend(unused.into_iter().map(|(path, origin)| {
        let message = format!("no layer file has {}, so its rules apply to nothing", Syntax::Nested.spell(path));
        Diagnostic::warning("idle-rule", origin.clone(), message, "correct the key, or delete its rules")
    }));
    Ok(())
}
