//! A stack's folders: each variable takes the values that the layer files imply.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use regex_lite::Regex;

use super::manifest::{Bindings, Declaration, MANIFEST, Manifest, Template, is_file_name, variables_in};
use crate::model::{Error, Result, Weigh};
use crate::source::{Kind, Reader, split};
use crate::system::glob::{self, Matches};

/// How far a path has come along one declared view.
#[derive(Clone)]
pub struct Branch {
    pub view: Arc<Declaration>,
    pub bindings: Bindings,
    depth: usize,
}

impl Branch {
    pub fn kind(&self) -> Kind {
        if self.depth == self.view.path.len() { Kind::File } else { Kind::Folder }
    }
}

#[derive(Default)]
pub struct Folder {
    /// Where two views claim one name, the first declared has it.
    pub children: BTreeMap<String, Vec<Branch>>,
}

impl Weigh for Folder {
    fn weight(&self) -> usize {
        512 * self.children.len()
    }
}

impl Folder {
    /// Empty if there is no such folder.
    pub fn load(reader: &Reader, path: &str) -> Result<Arc<Folder>> {
        reader.cached(path, |reader| {
            let branches = match path {
                "" => Manifest::load(reader)?
                    .views
                    .iter()
                    .map(|view| Branch { view: view.clone(), bindings: Bindings::new(), depth: 0 })
                    .collect(),
                _ => Folder::load(reader, split(path).0)?.children.get(split(path).1).cloned().unwrap_or_default(),
            };
            let mut folder = Folder::default();
            if branches.first().is_some_and(|branch| branch.kind() == Kind::File) {
                return Ok(folder);
            }
            for branch in &branches {
                let Some(name) = branch.view.path.get(branch.depth) else { continue };
                let mut choices = vec![branch.bindings.clone()];
                for variable in name.variables() {
                    choices = choices
                        .iter()
                        .map(|bindings| Folder::bind(reader, &branch.view, variable, bindings))
                        .collect::<Result<Vec<_>>>()?
                        .concat();
                }
                for bindings in choices {
                    let name = name.fill(str::to_owned, |variable| bindings[variable].clone());
                    folder.children.entry(name).or_default().push(Branch {
                        view: branch.view.clone(),
                        bindings,
                        depth: branch.depth + 1,
                    });
                }
            }
            Ok(folder)
        })
    }

    /// `bindings`, once for each value that `variable` can take beside them.
    fn bind(reader: &Reader, view: &Declaration, variable: &str, bindings: &Bindings) -> Result<Vec<Bindings>> {
        if bindings.contains_key(variable) {
            return Ok(vec![bindings.clone()]);
        }
        let mut values: BTreeSet<String> = view.values.get(variable).into_iter().flatten().cloned().collect();
        let mut layers: Vec<_> =
            view.layers.iter().filter(|layer| layer.variables().any(|name| name == variable)).collect();
        layers.sort_by_key(|layer| is_ambiguous(layer, variable, bindings));
        for layer in layers {
            let files_for = |value: &str| files_matching(reader, layer, &bound(bindings, variable, value.to_owned()));
            let (capture, narrower) = (capturing(layer, variable, bindings)?, narrower_than(layer, view, bindings)?);
            // Where a name can be split in two ways, a value that is known already settles it.
            let mut settled = foldhash::HashSet::default();
            if is_ambiguous(layer, variable, bindings) {
                for value in &values {
                    settled.extend(files_for(value)?.0.iter().cloned());
                }
            }
            let is_repeated = layer.variables().filter(|name| *name == variable).count() > 1;
            for file in &files_matching(reader, layer, bindings)?.0 {
                let Some(value) = capture.captures(file).and_then(|groups| groups.get(1)).map(|value| value.as_str())
                else {
                    continue;
                };
                let is_taken = settled.contains(file) || narrower.iter().any(|other| other.is_match(file));
                if !is_taken && is_file_name(value) && (!is_repeated || files_for(value)?.0.contains(file)) {
                    values.insert(value.to_owned());
                }
            }
        }
        Ok(values.into_iter().map(|value| bound(bindings, variable, value)).collect())
    }
}

fn bound(bindings: &Bindings, variable: &str, value: String) -> Bindings {
    bindings.clone().into_iter().chain([(variable.to_owned(), value)]).collect()
}

/// Whether the variable always shares its file or folder name with another that has no value yet, as in `{env}-{host}`.
fn is_ambiguous(layer: &Template, variable: &str, bindings: &Bindings) -> bool {
    let open = |name| open_variables(name, bindings);
    !layer.text.split('/').any(|name| open(name).eq([variable]))
}

fn open_variables<'a>(text: &'a str, bindings: &'a Bindings) -> impl Iterator<Item = &'a str> {
    variables_in(text).filter(|name| !bindings.contains_key(*name))
}

/// The layers that are special cases of this one, as `common.yaml` is of `{env}.yaml`. Their files imply nothing for it.
fn narrower_than(layer: &Template, view: &Declaration, bindings: &Bindings) -> Result<Vec<Regex>> {
    let sample =
        |layer: &Template| layer.fill(str::to_owned, |name| bindings.get(name).map_or("\0".into(), String::clone));
    let open = |layer: &Template| open_variables(&layer.text, bindings).count();
    let (own, mut narrower) = (capturing(layer, "", bindings)?, Vec::new());
    for other in view.layers.iter().filter(|other| open(other) <= open(layer) && own.is_match(&sample(other))) {
        let other = capturing(other, "", bindings)?;
        if !other.is_match(&sample(layer)) {
            narrower.push(other);
        }
    }
    Ok(narrower)
}

/// A variable that has no value yet matches any name. The manifest is never a layer.
pub fn files_matching(reader: &Reader, layer: &Template, bindings: &Bindings) -> Result<Arc<Matches>> {
    let pattern = layer.fill(str::to_owned, |name| bindings.get(name).map_or("*".into(), |value| glob::escape(value)));
    let matches = glob::expand(reader, &pattern, Kind::File)?;
    Ok(if matches.0.iter().any(|file| file == MANIFEST) {
        Arc::new(Matches(matches.0.iter().filter(|file| *file != MANIFEST).cloned().collect()))
    } else {
        matches
    })
}

/// A regex for a layer's files whose first group is the value of `variable`.
fn capturing(layer: &Template, variable: &str, bindings: &Bindings) -> Result<Regex> {
    let literal = |part: &str| {
        let wildcards = [
            (r"\*\*/", "(?:.+/)?"),
            (r"\*", "[^/]*"),
            (r"\?", "[^/]"),
            (r"\[!", "[^"),
            (r"\[", "["),
            (r"\]", "]"),
            (r"\-", "-"),
        ];
        wildcards.iter().fold(regex_lite::escape(part), |regex, (glob, wildcard)| regex.replace(glob, wildcard))
    };
    let regex = layer.fill(literal, |name| match bindings.get(name) {
        Some(value) => regex_lite::escape(value),
        None => if name == variable { "([^/]+)" } else { "[^/]+" }.to_owned(),
    });
    Regex::new(&format!("^{regex}$"))
        .map_err(|_| Error::invalid(&layer.origin, format!("{} is not a valid pattern", layer.text)))
}
