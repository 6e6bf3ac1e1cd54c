//! The `constructed` inventory plugin, which makes variables and groups from what the sources before it say.

use std::sync::Arc;

use super::inventory::{ALL, Inventory};
use super::jinja::{Doubt, Evaluation, Gaps, Scope, text_of};
use crate::model::{Document, Entries, Node, Origin, Step, Value};

/// The line that can't be evaluated, and why.
pub type Obstacle = (Origin, String);

pub fn is_plugin(name: &str) -> bool {
    super::setup::short_name(name) == "constructed"
}

/// It stops at the first obstacle, and what it has added until then stays.
pub fn apply(config: &Node, inventory: &mut Inventory) -> Result<(), Obstacle> {
    for option in ["use_vars_plugins", "use_extra_vars"] {
        if let Some(node) = config.child(option).filter(|node| is_true(&node.value)) {
            return Err((node.origin.clone(), format!("{option} is not supported")));
        }
    }
    let plugin = Plugin { config, is_strict: config.child("strict").is_some_and(|node| is_true(&node.value)) };
    let section = |name| config.child(name).into_iter().flat_map(Node::children);
    // A cycle is reported once all sources are read.
    if inventory.measure_depths().is_err() {
        return Ok(());
    }
    for host in 0..inventory.hosts.len() {
        let (before, mut composed) = (scope(inventory, host), Entries::default());
        for (name, expression) in section("compose") {
            composed.extend(plugin.evaluate(&before, expression)?.map(|node| (name.into(), node)));
        }
        if let Some(compose) = config.child("compose") {
            inventory.hosts[host].vars.push(compose.with_value(Value::Map(composed.into())));
        }
        let after = scope(inventory, host);
        for (name, condition) in section("groups") {
            match plugin.evaluate(&after, condition)?.map(|node| node.value) {
                Some(Value::Bool(true)) => drop(join(inventory, host, &name.lossy())),
                Some(Value::Bool(false)) | None => {}
                Some(_) => return Err((condition.origin.clone(), "the condition is not true or false".into())),
            }
        }
        for (_, keyed) in section("keyed_groups") {
            plugin.add_keyed(keyed, &after, inventory, host)?;
        }
    }
    Ok(())
}

fn is_true(value: &Value) -> bool {
    *value == Value::Bool(true)
}

/// The plugin sees what inventory files set, and no group_vars or host_vars.
fn scope(inventory: &Inventory, host: usize) -> Arc<Scope> {
    let groups = [ALL].into_iter().chain(inventory.groups_of_host(host));
    let maps = groups.flat_map(|group| &inventory.groups[group].vars).chain(&inventory.hosts[host].vars);
    let vars = maps.filter_map(Node::as_map).flat_map(|map| map.own().iter().cloned()).collect();
    inventory.scope_of(host, Document::root_of(vars), Gaps::default()).into()
}

/// The plugin makes every name valid, whatever the settings say.
fn add_group(inventory: &mut Inventory, name: &str) -> usize {
    inventory.add_group(&super::inventory::made_valid(name))
}

fn join(inventory: &mut Inventory, host: usize, group: &str) -> usize {
    let group = add_group(inventory, group);
    inventory.join(host, group);
    group
}

struct Plugin<'a> {
    config: &'a Node,
    is_strict: bool,
}

impl Plugin<'_> {
    /// `None` where Ansible passes over an expression that fails.
    fn evaluate(&self, scope: &Arc<Scope>, expression: &Node) -> Result<Option<Node>, Obstacle> {
        let Some(code) = expression.as_str() else { return Ok(Some(expression.clone())) };
        // Only in a statement do backslashes have the meaning that they have in a bare expression.
        let template = Value::string(format!("{{% set result = {code} %}}{{{{ result }}}}"));
        match Evaluation::new().one(scope, &expression.with_value(template)) {
            Ok(node) => {
                // The template is ours, and not the user's.
                let mut plain = expression.with_value(node.value.clone());
                let inputs = node.history().iter().filter(|step| matches!(step, Step::BuiltFrom { .. }));
                inputs.for_each(|step| plain.record(step.clone()));
                plain.record(Step::Verbatim);
                Ok(Some(plain))
            }
            Err(Doubt::Undefined(_)) if !self.is_strict => Ok(None),
            Err(doubt) => Err((expression.origin.clone(), doubt.to_string())),
        }
    }

    fn add_keyed(
        &self,
        keyed: &Node,
        scope: &Arc<Scope>,
        inventory: &mut Inventory,
        host: usize,
    ) -> Result<(), Obstacle> {
        let obstacle = |why: &str| (keyed.origin.clone(), why.to_owned());
        let option = |name| keyed.child(name).and_then(|node| text_of(&node.value));
        let expression = keyed.child("key").ok_or_else(|| obstacle("a keyed group needs a key"))?;
        let Some(key) = self.evaluate(scope, expression)? else { return Ok(()) };
        let (prefix, separator) = (option("prefix").unwrap_or_default(), option("separator").unwrap_or("_".into()));
        let is_off = |node: Option<&Node>| node.is_some_and(|node| node.value == Value::Bool(false));
        let is_blank = |node: &Node| node.value == Value::Null || node.as_str() == Some("");
        let name_of = |node: &Node| match option("default_value") {
            Some(default) if is_blank(node) => Ok(default),
            _ => text_of(&node.value).ok_or_else(|| obstacle("the key can't be made into a name")),
        };
        let mut names = Vec::new();
        match &key.value {
            _ if is_blank(&key) => names.extend(option("default_value")),
            Value::String(_) => names.push(name_of(&key)?),
            Value::List(items) => names = items.iter().map(name_of).collect::<Result<_, _>>()?,
            Value::Map(_) => {
                for (name, value) in key.children() {
                    let is_bare = is_blank(value) && is_off(keyed.child("trailing_separator"));
                    names.push(if is_bare {
                        name.to_string()
                    } else {
                        format!("{name}{separator}{}", name_of(value)?)
                    });
                }
            }
            _ => return Err(obstacle("the key is not a string, a list or a map")),
        }
        let parent = keyed.child("parent_group").map(|parent| Evaluation::new().one(scope, parent));
        let parent = parent.transpose().map_err(|doubt| obstacle(&doubt.to_string()))?;
        let lead = if prefix.is_empty() && is_off(self.config.child("leading_separator")) { "" } else { &separator };
        for name in names {
            let group = join(inventory, host, &format!("{prefix}{lead}{name}"));
            if let Some(parent) = parent.as_ref().and_then(Node::as_str) {
                let parent = add_group(inventory, parent);
                inventory.add_child(parent, group, &keyed.origin);
            }
        }
        Ok(())
    }
}
