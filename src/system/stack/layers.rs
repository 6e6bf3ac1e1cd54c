//! Chooses one view's layers, reads them, and hands them to the merge.

use std::sync::Arc;

use super::manifest::{SET_LAYER, Template};
use super::startup;
use super::tree::{Branch, files_matching};
use crate::format::yaml::Dialect;
use crate::format::{DataFile, env, json, toml, yaml};
use crate::model::{Document, Error, Layer, Node, Origin, Reason, Result, Syntax, Value};
use crate::source::{Reader, split};
use crate::system::glob::is_pattern;
use crate::system::merge::{Input, merge};

struct Chosen {
    file: String,
    /// Its place in the manifest's list, from 1. An undeclared `--set` is 0.
    position: usize,
    root: Option<Node>,
}

pub fn resolve(reader: &Reader, branch: &Branch, given: &Node) -> Result<Document> {
    let (mut chosen, mut warnings) = (Vec::new(), Vec::new());
    let has_given = given.children().next().is_some();
    let set_layer = |position| Chosen { file: SET_LAYER.into(), position, root: has_given.then(|| given.clone()) };
    chosen.extend((has_given && branch.view.layers.iter().all(|layer| layer.text != SET_LAYER)).then(|| set_layer(0)));
    let mut seen = foldhash::HashSet::default();
    for (layer, position) in branch.view.layers.iter().zip(1..) {
        match &*layer.text {
            SET_LAYER => chosen.push(set_layer(position)),
            // A file that two layers name counts once, at the higher place.
            _ => chosen.extend(
                files_of(reader, layer, branch)?
                    .into_iter()
                    .filter(|file| seen.insert(file.clone()))
                    .map(|file| Chosen { file, position, root: None }),
            ),
        }
    }
    reader.preload(chosen.iter().map(|layer| &*layer.file), |reader, file| drop(read(reader, file)));
    for layer in chosen.iter_mut().filter(|layer| layer.file != SET_LAYER) {
        let Some(data) = read(reader, &layer.file)? else { continue };
        warnings.extend_from_slice(&data.warnings);
        layer.root = Some(data.root.clone()).filter(|root| root.value != Value::Null);
    }
    for index in (0..chosen.len()).rev() {
        let (own, below) = chosen[index..].split_first_mut().expect("the index is in range");
        if let Some(flat) = own.root.as_mut().filter(|_| is_env_file(&own.file)) {
            *flat = startup::nest(
                flat,
                &branch.view.env_prefix,
                &below.iter().filter_map(|layer| layer.root.as_ref()).collect::<Vec<_>>(),
            )?;
        }
    }
    let present: Vec<(&Chosen, &Node)> =
        chosen.iter().filter_map(|layer| Some((layer, layer.root.as_ref()?))).collect();
    let is_base =
        |index: usize, layer: &Chosen| index + 1 == present.len() && layer.position == branch.view.layers.len();
    let inputs: Vec<Input> = present
        .iter()
        .enumerate()
        .map(|(index, (layer, root))| Input { root, group: [index, 0], rank: None, is_base: is_base(index, layer) })
        .collect();
    let root = merge(&inputs, &branch.view.rules, |winner, loser| match (present[winner].0, present[loser].0) {
        (winner, _) if winner.position == 0 => "--set outranks every layer".into(),
        (winner, loser) if winner.position == loser.position => Reason::by_name(format!(
            "{} sorts after {}, and in a glob the last wins",
            split(&winner.file).1,
            split(&loser.file).1
        )),
        (winner, loser) => format!("layer {} outranks layer {}", winner.position, loser.position).into(),
    });
    let describe = |layer: &Chosen| Layer {
        file: layer.file.as_str().into(),
        level: if layer.position == 0 { "the command line".into() } else { format!("layer {}", layer.position).into() },
        contributes: layer.root.as_ref().is_some_and(|root| root.children().next().is_some()),
    };
    Ok(Document::new(Syntax::Nested, root, chosen.iter().map(describe).collect(), warnings))
}

/// Highest first. As in a conf.d folder, the last name in a glob wins.
fn files_of(reader: &Reader, layer: &Template, branch: &Branch) -> Result<Vec<String>> {
    if is_pattern(&layer.fill(str::to_owned, |_| String::new())) {
        return Ok(files_matching(reader, layer, &branch.bindings)?.0.iter().rev().cloned().collect());
    }
    Ok(vec![layer.fill(str::to_owned, |name| branch.bindings[name].clone()).trim_start_matches("./").to_owned()])
}

fn is_env_file(path: &str) -> bool {
    path.ends_with(".env") || split(path).1.starts_with(".env.")
}

fn read(reader: &Reader, path: &str) -> Result<Option<Arc<DataFile>>> {
    reader.parsed(path, "layer", |path, bytes| {
        let data = match path.rsplit_once('.').unwrap_or_default().1 {
            _ if is_env_file(path) => env::parse(path, bytes),
            "yaml" | "yml" => yaml::parse(path, bytes, Dialect::Core),
            "json" => json::parse(path, bytes),
            "toml" => toml::parse(path, bytes),
            _ => Err(Error::invalid(
                &Origin::new(path.clone(), 0),
                "a layer's name must end in .yaml, .yml, .json, .toml or .env",
            )),
        }?;
        match &data.root.value {
            Value::Map(_) | Value::Null => Ok(data),
            other => {
                Err(Error::invalid(&data.root.origin, format!("a layer must be a map, and this is {}", other.kind())))
            }
        }
    })
}
