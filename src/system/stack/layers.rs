//! Chooses one view's layers, reads them, and hands them to the merge.

use std::sync::Arc;

use super::manifest::{SET_LAYER, Template};
use super::startup::{self, Given};
use super::tree::{Branch, Folder, files_matching};
use crate::format::yaml::Dialect;
use crate::format::{DataFile, Expansion, env, json, toml, yaml};
use crate::model::{
    Code, Diagnostic, Document, Error, Layer, Level, Node, Origin, Reason, Result, Rule, Syntax, Value,
};
use crate::source::{Reader, split};
use crate::system::glob::is_pattern;
use crate::system::merge::{Input, Position, merge};

struct Chosen {
    file: String,
    /// Its place in the manifest's list, from 1. An undeclared `--set` is 0.
    position: usize,
    root: Option<Node>,
}

pub fn resolve(reader: &Reader, branch: &Branch, given: &[Given]) -> Result<Document> {
    let mut chosen = choose(reader, branch, !given.is_empty())?;
    let mut warnings = load(reader, &mut chosen, given, &branch.view.env_prefix)?;
    let present: Vec<(&Chosen, &Node)> =
        chosen.iter().filter_map(|layer| Some((layer, layer.root.as_ref()?))).collect();
    let last_file = branch.view.layers.iter().rposition(|layer| layer.text != SET_LAYER).unwrap_or_default();
    let is_base = |index: usize, layer: &Chosen| index + 1 == present.len() && layer.position > last_file;
    let inputs: Vec<Input> = present
        .iter()
        .enumerate()
        .map(|(index, (layer, root))| Input { root, group: [index, 0], rank: None, is_base: is_base(index, layer) })
        .collect();
    let root = merge(&inputs, &branch.view.rules, |winner, loser| outranks(present[winner].0, present[loser].0));
    warn_of_markers(&root, Position::top(&branch.view.rules), &mut warnings);
    let describe = |layer: &Chosen| Layer {
        file: layer.file.as_str().into(),
        level: match layer.position {
            0 => Level::new(0, "the command line"),
            position => Level::new(position as u32, format!("layer {position}")),
        },
        contributes: layer.root.as_ref().is_some_and(|root| root.children().next().is_some()),
    };
    Ok(Document::new(Syntax::Nested, root, chosen.iter().map(describe).collect(), warnings))
}

/// Gives each layer that exists its root, and returns their warnings.
fn load(reader: &Reader, chosen: &mut [Chosen], given: &[Given], env_prefix: &str) -> Result<Vec<Diagnostic>> {
    let (mut warnings, mut expansion) = (Vec::new(), Expansion::default());
    let data_files = chosen.iter().map(|layer| &*layer.file).filter(|file| !is_supplied(file));
    reader.preload(data_files, |reader, file| drop(read(reader, file)));
    for layer in chosen.iter_mut().filter(|layer| !is_supplied(&layer.file)) {
        let Some(data) = read(reader, &layer.file)? else { continue };
        warnings.extend_from_slice(&data.warnings);
        expansion.add(&data)?;
        if data.root.value != Value::Null {
            layer.root = Some(data.root.clone());
        }
    }
    for index in (0..chosen.len()).rev() {
        let (own, below) = chosen[index..].split_first_mut().expect("the index is in range");
        let lower = || below.iter().filter_map(|layer| layer.root.as_ref()).collect::<Vec<_>>();
        if own.file == SET_LAYER && !given.is_empty() {
            own.root = Some(startup::from_options(given, &lower())?);
        } else if is_env_file(&own.file)
            && let Some(lines) = reader.parsed(&own.file, "env", env::parse)?
        {
            own.root = Some(startup::from_env(&own.file, &lines.0, env_prefix, &lower(), &mut warnings)?);
        }
    }
    Ok(warnings)
}

fn outranks(winner: &Chosen, loser: &Chosen) -> Reason {
    match (winner, loser) {
        (winner, _) if winner.position == 0 => "--set outranks every layer".into(),
        (winner, loser) if winner.position == loser.position => {
            let is_beside = split(&winner.file).0 == split(&loser.file).0;
            let [winner, loser] =
                [winner, loser].map(|layer| if is_beside { split(&layer.file).1 } else { &layer.file });
            Reason::new(Rule::NameOrder, format!("{winner} sorts after {loser}, and in a glob the last wins"))
        }
        (winner, loser) => format!("layer {} outranks layer {}", winner.position, loser.position).into(),
    }
}

/// Highest first.
fn choose(reader: &Reader, branch: &Branch, has_given: bool) -> Result<Vec<Chosen>> {
    let is_undeclared = has_given && branch.view.layers.iter().all(|layer| layer.text != SET_LAYER);
    let (mut files, mut seen) = (Vec::new(), foldhash::HashSet::default());
    if is_undeclared {
        files.push((SET_LAYER.to_owned(), 0));
    }
    for (layer, position) in branch.view.layers.iter().zip(1..) {
        files.extend(files_of(reader, layer, branch)?.into_iter().map(|file| (file, position)));
    }
    // A file that two layers name counts once, at the higher place.
    files.retain(|(file, _)| seen.insert(file.clone()));
    Ok(files.into_iter().map(|(file, position)| Chosen { file, position, root: None }).collect())
}

/// Highest first. As in a conf.d folder, the last path in a glob wins.
fn files_of(reader: &Reader, layer: &Template, branch: &Branch) -> Result<Vec<String>> {
    if !is_pattern(&layer.fill(str::to_owned, |_| String::new())) {
        return Ok(vec![layer.fill(str::to_owned, |name| branch.bindings[name].clone())]);
    }
    let mut files = files_matching(reader, layer, &branch.bindings)?.0.clone();
    files.sort_unstable_by(|a, b| b.cmp(a));
    Ok(files)
}

/// The merge has taken out every marker but those inside lists. A marker such as `false` may be a true item there.
fn warn_of_markers(node: &Node, position: Position, warnings: &mut Vec<Diagnostic>) {
    if position.rules.remover.as_ref() == Some(&node.value) && node.as_text().is_some_and(|text| !text.is_empty()) {
        let message = "the removal marker does nothing inside a list, and is in the view as it stands";
        warnings.push(Diagnostic::warning(
            Code::LeakedKnockout,
            node.origin.clone(),
            message,
            "replace the whole list instead",
        ));
    }
    if !position.is_inert() {
        for (name, child) in node.children() {
            warn_of_markers(child, position.enter(&name), warnings);
        }
    }
}

pub fn is_env_file(path: &str) -> bool {
    path.ends_with(".env") || split(path).1.starts_with(".env.")
}

/// Whether a layer is bare text, which the layers below it give a shape.
fn is_supplied(path: &str) -> bool {
    path == SET_LAYER || is_env_file(path)
}

pub fn read(reader: &Reader, path: &str) -> Result<Option<Arc<DataFile>>> {
    reader.parsed(path, "layer", |path, bytes| {
        let data = match path.rsplit_once('.').unwrap_or_default().1 {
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

/// `path` is a view.
pub fn branch_of(reader: &Reader, path: &str) -> Result<Branch> {
    let (folder, name) = split(path);
    let folder = Folder::load(reader, folder)?;
    folder.children.get(name).map(|branches| branches[0].clone()).ok_or_else(|| Error::no_such_path(path))
}
