//! Which nodes there are: those with facts, or else those that the data's file names imply.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::conditions::{self, Condition};
use super::facts::{self, FULL_NAMES, SHORT_NAMES};
use super::invocation::Invocation;
use crate::model::{Entries, Error, Node, Result, Value, Weigh};
use crate::source::{Kind, Reader, join};

pub enum Facts {
    InFile(String),
    /// One node's part of PuppetDB's answer.
    Exported(Node),
    /// Only the node's name is known. A short one is a hostname without its domain.
    Unknown {
        is_short: bool,
    },
}

/// By certname.
pub struct Nodes(pub BTreeMap<String, Facts>);

impl Weigh for Nodes {
    fn weight(&self) -> usize {
        let exported = |facts: &Facts| if let Facts::Exported(node) = facts { node.weight() } else { 0 };
        self.0.values().map(|facts| 256 + exported(facts)).sum()
    }
}

impl Nodes {
    pub fn load(invocation: &Invocation, reader: &Reader) -> Result<Arc<Nodes>> {
        reader.cached("", |reader| {
            let mut nodes = match &invocation.facts {
                Some(folder) if reader.is_folder(folder)? => in_folder(reader, folder)?,
                Some(file) if reader.kind(file)?.is_some() => exported(&facts::read(reader, file)?)?,
                Some(_) => BTreeMap::new(),
                None => implied(&conditions::of_environment(invocation, reader)?.0),
            };
            for name in &invocation.nodes {
                nodes.entry(name.clone()).or_insert(Facts::Unknown { is_short: false });
            }
            Ok(Nodes(nodes))
        })
    }
}

fn in_folder(reader: &Reader, folder: &str) -> Result<BTreeMap<String, Facts>> {
    let mut nodes = BTreeMap::new();
    for entry in
        reader.list(folder)?.into_iter().filter(|entry| entry.kind == Kind::File && !entry.name.starts_with('.'))
    {
        if let Some((name, "json" | "yaml" | "yml")) = entry.name.rsplit_once('.') {
            nodes.entry(name.to_owned()).or_insert_with(|| Facts::InFile(join(folder, &entry.name)));
        }
    }
    Ok(nodes)
}

/// The rows of PuppetDB's `inventory`, `factsets` or `facts`.
fn exported(root: &Node) -> Result<BTreeMap<String, Facts>> {
    let invalid = |node: &Node| {
        let how = "as from \"puppet query 'inventory {}'\"; for one file to a node, name their folder";
        Error::invalid(&node.origin, format!("this is not a list of nodes with certname and facts, {how}"))
    };
    let pair = |row: &Node| Some((row.child("name")?.as_text()?.clone().into(), row.child("value")?.clone()));
    let mut nodes: BTreeMap<&str, (&Node, Entries)> = BTreeMap::new();
    for row in root.as_list().ok_or_else(|| invalid(root))? {
        let name = row.child("certname").and_then(Node::as_str).filter(|name| !name.is_empty() && !name.contains('/'));
        let (_, facts) = nodes.entry(name.ok_or_else(|| invalid(row))?).or_insert((row, Entries::default()));
        match (row.child("facts"), pair(row)) {
            (Some(set), _) if let Some(rows) = set.child("href").and(set.child("data")) => {
                facts.extend(rows.own_children().filter_map(pair));
            }
            (Some(set), _) => facts.extend(set.as_map().ok_or_else(|| invalid(set))?.own().iter().cloned()),
            (None, Some(fact)) => facts.extend([fact]),
            (None, None) => return Err(invalid(row)),
        }
        facts.extend(row.child("trusted").map(|trusted| ("trusted".into(), trusted.clone())));
    }
    let exported =
        |row: &Node, facts: Entries| Facts::Exported(Node::new(Value::Map(facts.into()), row.origin.clone()));
    Ok(nodes.into_iter().map(|(name, (row, facts))| (name.to_owned(), exported(row, facts))).collect())
}

fn implied(files: &[(String, Condition)]) -> BTreeMap<String, Facts> {
    let named_by = |variables: &'static [&str]| {
        let pairs = files.iter().flat_map(|(_, condition)| &condition.0);
        let is_a_name = |value: &str| !value.is_empty() && !value.contains('/');
        pairs
            .filter(move |(name, value)| variables.contains(&&***name) && is_a_name(value))
            .map(|(_, value)| value.clone())
    };
    let mut nodes: BTreeMap<_, _> =
        named_by(SHORT_NAMES).map(|name| (name, Facts::Unknown { is_short: true })).collect();
    for name in named_by(FULL_NAMES) {
        let hostname = name.split('.').next().unwrap_or_default();
        if matches!(nodes.get(hostname), Some(Facts::Unknown { is_short: true })) {
            nodes.remove(hostname);
        }
        nodes.insert(name, Facts::Unknown { is_short: false });
    }
    nodes
}
