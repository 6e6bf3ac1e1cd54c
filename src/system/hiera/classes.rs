//! Classes and parameters that the data names, and that no manifest has.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::data_files::{Reach, data_files};
use super::hierarchy::read_data;
use super::invocation::Invocation;
use super::manifests::Manifests;
use super::modules::Modules;
use crate::model::{Code, Diagnostic, Node, Result, nearest};
use crate::source::{Reader, inside};

pub fn findings(invocation: &Invocation, reader: &Reader) -> Result<Vec<Diagnostic>> {
    let (manifests, modules) = (Manifests::load(invocation, reader)?, Modules::load(invocation, reader)?);
    if manifests.is_incomplete {
        return Ok(Vec::new());
    }
    // An empty folder may be a submodule that was not fetched.
    let has_classes =
        |folder: &str| manifests.classes.values().any(|class| inside(&class.origin.file, folder).is_some());
    let modules = modules.0.iter().filter(|(_, folder)| has_classes(folder)).map(|(name, _)| &**name).collect();
    let (mut roots, mut interpolated) = (Vec::new(), BTreeSet::new());
    for file in data_files(invocation, reader)?.iter().filter(|file| file.reach == Reach::ByPath) {
        if let Ok(Some(data)) = read_data(reader, &file.path, &file.backend()) {
            find_interpolated(&data.root, &mut interpolated);
            roots.push(data.root.clone());
        }
    }
    let (judge, mut findings) = (Judge { manifests: &manifests, modules }, Vec::new());
    for (key, node) in roots.iter().flat_map(Node::children) {
        let key = key.lossy();
        if manifests.class_lists.contains(&*key) {
            findings.extend(node.as_list().into_iter().flatten().filter_map(|item| judge.listed_class(item)));
        }
        let is_interpolated = || interpolated.iter().any(|text: &String| text.contains(&*key));
        if let Some(finding) = judge.key(&key, node)
            && !(manifests.looks_up(&key) || node.holds_anchor() || is_interpolated())
        {
            findings.push(finding);
        }
    }
    Ok(findings)
}

fn find_interpolated(node: &Node, found: &mut BTreeSet<String>) {
    let names = node.as_map().into_iter().flat_map(|map| map.own().keys()).map(|key| &key.name);
    found.extend(names.chain(node.as_text()).filter(|text| text.contains_str("%{")).map(ToString::to_string));
    node.own_children().for_each(|child| find_interpolated(child, found));
}

struct Judge<'a> {
    manifests: &'a Manifests,
    /// Those whose code is here.
    modules: BTreeSet<&'a str>,
}

impl Judge<'_> {
    fn is_missing(&self, class: &str) -> bool {
        let is_a_name = class.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_:".contains(c));
        is_a_name
            && self.modules.contains(class.split("::").next().unwrap_or_default())
            && !self.manifests.classes.contains_key(class)
    }

    fn unknown_class(&self, class: &str, node: &Node, effect: &str, otherwise: &str) -> Diagnostic {
        let fix = nearest(class, self.manifests.classes.keys())
            .map_or(otherwise.to_owned(), |near| format!("did you mean {near}?"));
        Diagnostic::warning(
            Code::UnknownClass,
            node.origin.clone(),
            format!("no manifest has the class {class}, so {effect}"),
            fix,
        )
    }

    fn listed_class(&self, item: &Node) -> Option<Diagnostic> {
        let class = item.as_str()?.trim_start_matches("::");
        let effect = "the catalog of a node that includes it fails";
        if self.is_missing(class) {
            Some(self.unknown_class(class, item, effect, "correct the name, or add the class"))
        } else {
            None
        }
    }

    fn key(&self, key: &str, node: &Node) -> Option<Diagnostic> {
        const UNUSED: &str = "correct the name, or delete the key if no other code looks it up";
        let (class, parameter) = key.rsplit_once("::")?;
        if self.manifests.classes.contains_key(key) && self.is_missing(class) {
            let message =
                format!("{key} is a class, and Puppet looks up each of its parameters under a key of its own");
            let fix = format!("write each as {key}::PARAMETER");
            return Some(Diagnostic::warning(Code::UnknownParameter, node.origin.clone(), message, fix));
        }
        if self.is_missing(class) {
            return Some(self.unknown_class(class, node, &format!("nothing here takes {key}"), UNUSED));
        }
        let declared = self.manifests.classes.get(class)?;
        let parameters = declared.parameters.as_ref()?;
        if parameters.contains_key(parameter) || !self.modules.contains(class.split("::").next()?) {
            return None;
        }
        let message = format!(
            "the class {class} at {} has no parameter ${parameter}, and no lookup names this key",
            declared.origin
        );
        let fix = nearest(parameter, parameters.keys())
            .map_or(UNUSED.to_owned(), |near| format!("did you mean {class}::{near}?"));
        Some(Diagnostic::warning(Code::UnknownParameter, node.origin.clone(), message, fix))
    }
}
