//! Parts of the manifest, layers and values that do nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::layers::{self, is_env_file};
use super::manifest::{Declaration, Manifest, SET_LAYER};
use super::startup::parts_of;
use super::tree::files_matching;
use crate::format::env;
use crate::model::{Code, Diagnostic, Document, Node, Origin, Result, Syntax};
use crate::source::Reader;
use crate::system::merge::losers::{Losers, shared_by_links};

/// The top-level keys that env files set, in lower case.
type EnvKeys = HashSet<Vec<u8>>;

/// `documents` are those of every view.
pub fn run(reader: &Reader, documents: impl Iterator<Item = Result<Arc<Document>>>) -> Result<Vec<Diagnostic>> {
    let (mut findings, mut env_keys) = (Vec::new(), EnvKeys::default());
    let manifest = Manifest::load(reader)?;
    for view in &manifest.views {
        examine(reader, view, &mut env_keys, &mut findings)?;
    }
    let (mut losers, mut files, mut env_lines) = (Losers::default(), BTreeSet::new(), HashMap::default());
    let (removes_nulls, mut bases) =
        (manifest.views.iter().any(|view| view.rules.removes_nulls_anywhere()), HashSet::default());
    for document in documents {
        // A view that fails is reported as such, and may well use anything.
        let Ok(document) = document else { return Ok(findings) };
        losers.add(&document);
        let contributing = || document.layers.iter().filter(|layer| layer.contributes).map(|layer| &layer.file);
        files.extend(contributing().cloned());
        // Only the lowest file keeps its nulls. Were that of a glob emptied, the next would keep its own.
        let mut lowest = document.layers.iter().rev().filter(|layer| layer.contributes);
        if let Some((base, next)) = lowest.next().zip(lowest.next())
            && removes_nulls
            && base.level.number == next.level.number
        {
            bases.insert(base.file.clone());
        }
        if let Some(env_file) = contributing().position(|file| is_env_file(file))
            && contributing().skip(env_file).any(|file| !is_env_file(file))
        {
            note_env_lines(&document.root, &mut env_lines);
        }
    }
    // An env name takes its letter case and its type from the values below it, so those are needed though they lose.
    for file in files.iter().filter(|file| !is_env_file(file) && *file != SET_LAYER) {
        let Some(data) = layers::read(reader, file)? else { continue };
        for (name, node) in data.root.children() {
            if bases.contains(file) || env_keys.contains(&name.to_ascii_lowercase()) {
                losers.keep(Some(&name), node);
            }
        }
    }
    let shared = shared_by_links(reader, files.iter());
    for file in files.iter().filter(|file| !losers.has_effect(file) && !shared.contains(*file)) {
        let message = "nothing in this layer is in effect in any view";
        // The file itself may be what gives a variable a value, and so a view its place.
        let fix = "move it higher, or delete what it sets";
        findings.push(Diagnostic::warning(Code::IdleLayer, Origin::new(file.clone(), 0), message, fix));
    }
    findings.extend(losers.everywhere(reader).into_iter().map(|loser| loser.finding));
    for (origin, _) in env_lines.into_iter().filter(|(_, overrides)| !overrides) {
        let message = "no lower layer has this key, so this name adds one and overrides nothing";
        let fix = "correct the name, in which __ nests and _ does not, or give the key a default in a lower layer";
        findings.push(Diagnostic::warning(Code::IdleOverride, origin, message, fix));
    }
    Ok(findings)
}

/// For each line of an env file that is in effect, whether it ever overrides something.
fn note_env_lines(node: &Node, lines: &mut HashMap<Origin, bool>) {
    for child in node.own_children() {
        if is_env_file(&child.origin.file) && child.losers().next().is_some() {
            lines.insert(child.origin.clone(), true);
        } else if child.as_map().is_some() {
            note_env_lines(child, lines);
        } else if is_env_file(&child.origin.file) {
            lines.entry(child.origin.clone()).or_default();
        }
    }
}

fn examine(reader: &Reader, view: &Declaration, env_keys: &mut EnvKeys, findings: &mut Vec<Diagnostic>) -> Result<()> {
    let mut unused: Vec<_> = view.ruled_keys.iter().collect();
    for layer in view.layers.iter().filter(|layer| layer.text != SET_LAYER) {
        let files = files_matching(reader, layer, &Default::default())?;
        if files.0.is_empty() {
            let message = format!("no file matches the layer {}, so it never contributes", layer.text);
            let fix = "correct the name, or add the file";
            findings.push(Diagnostic::warning(Code::IdleLayer, layer.origin.clone(), message, fix));
        }
        for file in &files.0 {
            if is_env_file(file) {
                let Ok(Some(lines)) = reader.parsed(file, "env", env::parse) else { continue };
                let names =
                    lines.0.iter().filter_map(|line| parts_of(line.name.strip_prefix(&view.env_prefix)?).next());
                env_keys.extend(names.map(|name| name.as_bytes().to_ascii_lowercase()));
            } else if !unused.is_empty() {
                match layers::read(reader, file) {
                    Ok(Some(data)) => unused.retain(|(path, _)| data.root.descend(path).is_none()),
                    Ok(None) => {}
                    // A layer that can't be read fails its views, and may well have any key.
                    Err(_) => unused.clear(),
                }
            }
        }
    }
    for (path, origin) in unused {
        let message = format!("no layer file has {}, so its rules apply to nothing", Syntax::Nested.spell(path));
        findings.push(Diagnostic::warning(Code::IdleRule, origin.clone(), message, "correct the key"));
    }
    Ok(())
}
