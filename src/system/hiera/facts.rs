//! The variables that one node's lookups see.

use std::collections::BTreeMap;

use super::conditions::Condition;
use super::invocation::Invocation;
use super::nodes::Facts;
use crate::format::yaml::Dialect;
use crate::format::{json, yaml};
use crate::model::{Entries, Error, Key, Node, Origin, Result, Value};
use crate::source::Reader;

/// The variables that hold a node's name. Puppet's certname is the FQDN unless it is set to something else.
pub const FULL_NAMES: &[&str] = &["trusted.certname", "clientcert", "networking.fqdn", "fqdn"];
pub const SHORT_NAMES: &[&str] = &["trusted.hostname", "networking.hostname", "hostname"];
const DOMAINS: &[&str] = &["trusted.domain", "networking.domain", "domain"];
const ENVIRONMENTS: &[&str] = &["environment", "settings::environment", "server_facts.environment"];

/// One name for `facts.os.family`, `::os.family` and `os.family`.
pub fn plain_name(variable: &str) -> &str {
    let name = variable.trim().trim_start_matches("::");
    name.strip_prefix("facts.").unwrap_or(name)
}

/// The top scope.
pub enum Scope {
    /// A node with facts. What is not here is undefined.
    Whole(Entries),
    /// What is not here is unknown. The keys are plain names.
    Partial {
        known: BTreeMap<String, Node>,
        /// It stands for the nodes that have these variables, and that read no file for any others.
        is_typical: bool,
    },
}

pub fn read(reader: &Reader, file: &str) -> Result<Node> {
    let parsed = reader.parsed(file, "facts", |path, bytes| {
        if path.ends_with(".json") { json::parse(path, bytes) } else { yaml::parse(path, bytes, Dialect::PsychFacts) }
    });
    Ok(parsed?.ok_or_else(|| Error::unreadable(file, "it is gone"))?.root.clone())
}

fn text(value: &str, source: &str) -> Node {
    Node::new(Value::string(value), Origin::new(source, 0))
}

impl Scope {
    pub fn load(invocation: &Invocation, reader: &Reader, name: &str, facts: &Facts) -> Result<Scope> {
        match facts {
            Facts::InFile(file) => {
                let root = read(reader, file)?;
                // `puppet facts find`, the server's cache and PuppetDB's archive wrap the facts.
                let is_wrapped = root.child("name").or(root.child("certname")).is_some();
                let facts = root.child("values").filter(|values| values.as_map().is_some() && is_wrapped);
                Scope::whole(invocation, name, facts.unwrap_or(&root))
            }
            Facts::Exported(facts) => Scope::whole(invocation, name, facts),
            Facts::Unknown { is_short } => {
                let (hostname, domain) = name.split_once('.').unwrap_or((name, ""));
                let mut parts = vec![(SHORT_NAMES, if *is_short { name } else { hostname })];
                if !is_short {
                    parts.push((FULL_NAMES, name));
                }
                if !is_short && !domain.is_empty() {
                    parts.push((DOMAINS, domain));
                }
                let each = parts.into_iter().flat_map(|(names, value)| names.iter().map(move |name| (*name, value)));
                Ok(Scope::partial(invocation, each, "the node's name", false))
            }
        }
    }

    pub fn typical(invocation: &Invocation, condition: &Condition) -> Scope {
        Scope::partial(invocation, condition.0.iter().map(|(name, value)| (&**name, &**value)), "the condition", true)
    }

    fn partial<'a>(
        invocation: &Invocation,
        given: impl Iterator<Item = (&'a str, &'a str)>,
        source: &str,
        is_typical: bool,
    ) -> Scope {
        let mut known: BTreeMap<_, _> = given.map(|(name, value)| (name.to_owned(), text(value, source))).collect();
        known.extend(ENVIRONMENTS.iter().map(|name| (name.to_string(), environment(invocation))));
        known.extend(
            invocation.variables.iter().map(|(name, value)| (plain_name(name).to_owned(), text(value, "--set"))),
        );
        Scope::Partial { known, is_typical }
    }

    fn whole(invocation: &Invocation, certname: &str, facts: &Node) -> Result<Scope> {
        let mut facts = facts.clone();
        for (name, value) in &invocation.variables {
            if let Some(fact) = name.trim_start_matches("::").strip_prefix("facts.") {
                set(&mut facts, fact, text(value, "--set"));
            }
        }
        let mut variables =
            facts.as_map().ok_or_else(|| Error::invalid(&facts.origin, "facts must be a map"))?.own().clone();
        let derived = |value| Node::new(value, Origin::new(facts.origin.file.clone(), 0));
        let map = |entries: &[(&str, &str)]| {
            entries.iter().map(|(key, value)| (Key::from(*key), derived(Value::string(*value)))).collect::<Entries>()
        };
        let (hostname, domain) = certname.split_once('.').unwrap_or((certname, ""));
        let mut trusted =
            map(&[("authenticated", "remote"), ("certname", certname), ("hostname", hostname), ("domain", domain)]);
        trusted.insert("extensions".into(), derived(Value::Map(Default::default())));
        trusted
            .extend(facts.child("trusted").and_then(Node::as_map).map(|given| given.own().clone()).unwrap_or_default());
        variables.extend([("facts".into(), facts.clone()), ("trusted".into(), derived(Value::Map(trusted.into())))]);
        variables.get_or_insert_with("clientcert".into(), || derived(Value::string(certname)));
        variables.get_or_insert_with("server_facts".into(), || {
            derived(Value::Map(Entries::from_iter([("environment".into(), environment(invocation))]).into()))
        });
        variables.extend(["environment", "settings::environment"].map(|name| (name.into(), environment(invocation))));
        let mut top = derived(Value::Map(variables.into()));
        for (name, value) in &invocation.variables {
            set(&mut top, name.trim_start_matches("::"), text(value, "--set"));
        }
        Ok(Scope::Whole(top.as_map().map(|map| map.own().clone()).unwrap_or_default()))
    }

    /// For a node without facts.
    pub fn known(&self, plain_name: &str) -> Option<&Node> {
        match self {
            Scope::Whole(_) => None,
            Scope::Partial { known, .. } => known.get(plain_name),
        }
    }

    pub fn is_typical(&self) -> bool {
        matches!(self, Scope::Partial { is_typical: true, .. })
    }
}

fn environment(invocation: &Invocation) -> Node {
    let given = invocation.variables.iter().rfind(|(name, _)| name == "environment").map(|(_, value)| value);
    text(given.unwrap_or(&invocation.environment), "the environment's folder")
}

/// Sets a dotted name in a map, and makes the maps on the way.
fn set(mut node: &mut Node, name: &str, value: Node) {
    let empty = || Node::new(Value::Map(Default::default()), value.origin.clone());
    for part in name.split('.').take(crate::model::MAX_DEPTH) {
        if node.as_map().is_none() {
            *node = empty();
        }
        let Value::Map(map) = &mut node.value else { return };
        node = map.own_mut().get_or_insert_with(part.into(), empty);
    }
    *node = value;
}
