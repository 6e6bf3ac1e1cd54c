//! Nodes, and the variables that each one's lookups see.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::invocation::Invocation;
use crate::format::yaml::Dialect;
use crate::format::{json, yaml};
use crate::model::{Entries, Error, Key, Node, Origin, Result, Value, Weigh};
use crate::source::{Kind, Reader, join};

/// Each node's file of facts, by certname.
pub struct Nodes(pub BTreeMap<String, String>);

impl Weigh for Nodes {
    fn weight(&self) -> usize {
        256 * self.0.len()
    }
}

impl Nodes {
    pub fn load(reader: &Reader, folder: &str) -> Result<Arc<Nodes>> {
        reader.cached(folder, |reader| {
            let mut nodes = BTreeMap::new();
            for entry in reader
                .list(folder)?
                .into_iter()
                .filter(|entry| entry.kind == Kind::File && !entry.name.starts_with('.'))
            {
                if let Some((name, "json" | "yaml" | "yml")) = entry.name.rsplit_once('.') {
                    nodes.entry(name.to_owned()).or_insert_with(|| join(folder, &entry.name));
                }
            }
            Ok(Nodes(nodes))
        })
    }
}

/// The top scope.
pub struct Scope {
    pub variables: Entries,
}

impl Scope {
    pub fn load(invocation: &Invocation, reader: &Reader, certname: &str, file: &str) -> Result<Scope> {
        let parsed = reader.parsed(file, "facts", |path, bytes| {
            if path.ends_with(".json") {
                json::parse(path, bytes)
            } else {
                yaml::parse(path, bytes, Dialect::PsychFacts)
            }
        });
        let root = &parsed?.ok_or_else(|| Error::unreadable(file, "it is gone"))?.root;
        // `puppet facts find` and the server's cache wrap the facts.
        let facts = root
            .child("values")
            .filter(|values| values.as_map().is_some() && root.child("name").is_some())
            .unwrap_or(root);
        let mut variables =
            facts.as_map().ok_or_else(|| Error::invalid(&root.origin, "facts must be a map"))?.own().clone();

        let derived = |value| Node::new(value, Origin::new(file, 0));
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

        let given = |name| invocation.variables.iter().rfind(|(given, _)| given == name).map(|(_, value)| value);
        let environment = given("environment").unwrap_or(&invocation.environment);
        variables.get_or_insert_with("server_facts".into(), || {
            derived(Value::Map(map(&[("environment", environment)]).into()))
        });
        let of_folder = Node::new(Value::string(&**environment), Origin::new("the environment's folder", 0));
        variables.extend(["environment", "settings::environment"].map(|name| (name.into(), of_folder.clone())));
        for (name, value) in &invocation.variables {
            variables.insert(
                name.trim_start_matches("::").into(),
                Node::new(Value::string(&**value), Origin::new("--set", 0)),
            );
        }
        Ok(Scope { variables })
    }
}
