//! `%{...}` in values, hash keys and paths.

use bstr::ByteSlice;

use super::facts::{Scope, plain_name};
use super::failure::Failure;
use super::ruby;
use crate::format::json;
use crate::model::secrets::Secrecy;
use crate::model::{Code, Diagnostic, Entries, Key, MAX_DEPTH, Node, Origin, Step, Text, Value};

/// How much the interpolations of one node may produce, counting each value as its text plus `NODE_COST`.
const MAX_EXPANSION: usize = 64 << 20;
const NODE_COST: usize = 32;

/// What one node's interpolations share.
#[derive(Default)]
pub struct Budget {
    expansion: usize,
    /// Of lists, maps and lookups together.
    depth: usize,
    /// The variables and keys whose results are being interpolated again.
    active: Vec<String>,
    refunds: usize,
    /// The value at hand is under a secret's name, so what looks like a variable may be a piece of a password.
    pub is_in_secret: bool,
}

impl Budget {
    pub fn spent(&self) -> usize {
        self.expansion
    }

    /// Gives back what a failed lookup spent, so that the other keys stand. That takes time, and so has a limit too.
    pub fn refund(&mut self, to: usize) {
        const MAX_REFUNDS: usize = 16;
        if self.expansion > MAX_EXPANSION && self.refunds < MAX_REFUNDS {
            (self.expansion, self.refunds) = (to, self.refunds + 1);
        }
    }
}

/// What interpolation in data needs of the lookup that it is part of.
pub trait Lookups {
    fn budget(&mut self) -> &mut Budget;
    fn is_strict(&self) -> bool;
    fn warn(&mut self, warning: Diagnostic);
    /// A lookup from inside a value.
    fn dotted(&mut self, key: &str, origin: &Origin) -> Result<Option<Node>, Failure>;
}

pub struct Interpolator<'a> {
    scope: &'a Scope,
    /// The variable of a `mapped_paths`.
    local: Option<(&'a Key, &'a Node)>,
    /// `None` in a path, where functions are not allowed.
    resolver: Option<&'a mut dyn Lookups>,
    own_budget: Budget,
    /// The variables that a path needed, and that the node lacks.
    pub undefined: Vec<String>,
}

impl<'a> Interpolator<'a> {
    pub fn for_paths(scope: &'a Scope, local: Option<(&'a Key, &'a Node)>) -> Self {
        Interpolator { scope, local, resolver: None, own_budget: Budget::default(), undefined: Vec::new() }
    }

    pub fn for_data(scope: &'a Scope, resolver: &'a mut dyn Lookups) -> Self {
        Interpolator { resolver: Some(resolver), ..Interpolator::for_paths(scope, None) }
    }

    fn budget(&mut self) -> &mut Budget {
        self.resolver.as_mut().map_or(&mut self.own_budget, |resolver| resolver.budget())
    }

    pub fn path(&mut self, template: &str, origin: &Origin) -> Result<String, Failure> {
        if !template.contains("%{") {
            return Ok(template.to_owned());
        }
        Ok(ruby::text_of(&self.string(&template.into(), &Node::new(Value::Null, origin.clone()))?.value))
    }

    /// `None` if there is nothing to interpolate, so that the node can be shared.
    pub fn node(&mut self, node: &Node) -> Result<Option<Node>, Failure> {
        self.budget().depth += 1;
        let result = match &node.value {
            _ if self.budget().depth > 2 * MAX_DEPTH => {
                Err(Failure::at(&node.origin, format!("interpolation nests more than {MAX_DEPTH} levels deep")))
            }
            Value::String(text) if has_mark(text) => self.string(text, node).map(Some),
            Value::List(items) => self.list(items).map(|items| items.map(|items| node.with_value(Value::list(items)))),
            Value::Map(map) => self.map(node, map.own()),
            Value::Error(cause) => Err(Failure::at(&node.origin, &**cause)),
            _ => Ok(None),
        };
        self.budget().depth -= 1;
        result
    }

    fn list(&mut self, items: &[Node]) -> Result<Option<Vec<Node>>, Failure> {
        let mut changed = None;
        for (index, item) in items.iter().enumerate() {
            if let Some(item) = self.node(item)? {
                changed.get_or_insert_with(|| items.to_vec())[index] = item;
            }
        }
        Ok(changed)
    }

    fn map(&mut self, map: &Node, entries: &Entries) -> Result<Option<Node>, Failure> {
        let mut changed: Option<Entries> = None;
        for (index, (key, node)) in entries.iter().enumerate() {
            if key.typed && matches!(&*key.name, b"true" | b"false" | b"null") {
                return Err(Failure::at(
                    &node.origin,
                    "a hash key is a boolean or null, which Hiera refuses; put it in quotes",
                ));
            }
            let new_key = if has_mark(&key.name) { Some(self.string(&key.name, node)?) } else { None };
            let was_in_secret = self.budget().is_in_secret;
            self.budget().is_in_secret |= has_interpolation(node) && Secrecy::of_entry(entries, key) >= Secrecy::Likely;
            let new_node = self.node(node);
            self.budget().is_in_secret = was_in_secret;
            let new_node = new_node?;
            if changed.is_none() && new_key.is_none() && new_node.is_none() {
                continue;
            }

            let mut new_node = new_node.unwrap_or_else(|| node.clone());
            for step in new_key.iter().flat_map(Node::history) {
                if matches!(step, Step::BuiltFrom { .. }) {
                    new_node.record(step.clone());
                }
            }
            let key = new_key.map_or_else(|| key.clone(), |new| json::key_of(&new.value));
            changed.get_or_insert_with(|| Entries::distinct(entries.pairs()[..index].to_vec())).insert(key, new_node);
        }
        Ok(changed.map(|entries| map.with_value(Value::Map(entries.into()))))
    }

    fn string(&mut self, text: &Text, written: &Node) -> Result<Node, Failure> {
        let (text, origin) = (text.lossy(), &written.origin);
        let (mut result, mut built, mut rest) = (Node::new(Value::Null, origin.clone()), String::new(), &*text);
        while let Some((before, (expression, after))) =
            rest.split_once("%{").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            built += before;
            rest = after;
            let (function, argument) = call(expression.trim()).unwrap_or(("", expression.trim()));
            if function.is_empty() && ["", "::", "\"\"", "''", "\"::\"", "'::'"].contains(&argument) {
                continue;
            }
            let input = self.evaluate(function, argument, origin)?;
            self.spend(input.as_ref(), origin)?;
            if function != "literal" {
                let bare = input.as_ref().map(|input| Box::new(Node::new(input.value.clone(), input.origin.clone())));
                let is_key = !matches!(function, "" | "scope");
                result.record(Step::BuiltFrom { name: argument.into(), is_key, input: bare });
            }
            if function == "alias" {
                if text.len() != expression.len() + "%{}".len() {
                    return Err(Failure::at(origin, "alias must be the whole string"));
                }
                result.value = input.as_ref().map_or(Value::string(""), |input| input.value.clone());

                return Ok(result);
            }
            if let Some(input) = input {
                built += &ruby::text_of(&self.again(format!("{function} {argument}"), input, origin)?.value);
            }
        }
        if !result.history().is_empty() {
            result.record(Step::Spliced);
        }
        Ok(result.with_value(Value::string(built + rest)))
    }

    /// Puppet interpolates a result a second time, which undoes `%{literal('%')}`.
    fn again(&mut self, name: String, input: Node, origin: &Origin) -> Result<Node, Failure> {
        if self.budget().active.contains(&name) {
            return Err(Failure::at(origin, format!("interpolation loops through {}", name.trim())));
        }
        self.budget().active.push(name);
        let result = self.node(&input);
        self.budget().active.pop();
        Ok(result?.unwrap_or(input))
    }

    fn evaluate(&mut self, function: &str, argument: &str, origin: &Origin) -> Result<Option<Node>, Failure> {
        match (function, &mut self.resolver) {
            ("", _) | ("scope", Some(_)) => self.variable(argument, origin),
            (_, None) => Err(Failure::at(origin, "a path can't call a function")),
            ("literal", _) => Ok(Some(Node::new(Value::string(argument), origin.clone()))),
            ("lookup" | "hiera" | "alias", Some(resolver)) => resolver.dotted(argument, origin),
            _ => Err(Failure::at(origin, "there is no such interpolation function")),
        }
    }

    pub fn variable(&mut self, name: &str, origin: &Origin) -> Result<Option<Node>, Failure> {
        let segments = ruby::split_key(name).map_err(|cause| Failure::at(origin, cause))?;
        let root = Key::from(segments[0].name.share(segments[0].name.strip_prefix(b"::").unwrap_or(&segments[0].name)));
        let is_in_secret = self.budget().is_in_secret;
        let undefined = || {
            if is_in_secret {
                "a variable is undefined".to_owned()
            } else {
                format!("the variable {} is undefined", root.name)
            }
        };
        let variables = match self.scope {
            Scope::Whole(variables) => variables,
            Scope::Partial { known, .. } => {
                let unknown =
                    || Failure::unknown(origin, &[if is_in_secret { "a variable" } else { plain_name(name) }]);
                return known.get(plain_name(name)).cloned().map(Some).ok_or_else(unknown);
            }
        };
        let local = self.local.filter(|(key, _)| **key == root).map(|(_, node)| node);
        match (local.or_else(|| variables.get(&root)), &mut self.resolver) {
            (Some(node), resolver) => {
                let found = ruby::dig(node, &segments[1..]).map_err(|cause| Failure::at(origin, cause))?;
                if found.is_none() && resolver.is_none() {
                    self.undefined.push(name.trim_start_matches("::").to_owned());
                }
                Ok(found.cloned())
            }
            (None, None) => {
                self.undefined.push(root.name.to_string());
                Ok(None)
            }
            (None, Some(resolver)) if resolver.is_strict() => Err(Failure::at(origin, undefined())),
            (None, Some(resolver)) => {
                let message = format!("{}, so it is empty in Puppet 7 and an error in Puppet 8", undefined());
                let fix = "if site.pp or the classifier sets it, give it with --set or in the facts; for a literal %{, write %%{}{";
                resolver.warn(Diagnostic::warning(Code::UndefinedVariable, origin.clone(), &message, fix));
                Ok(None)
            }
        }
    }

    fn spend(&mut self, input: Option<&Node>, origin: &Origin) -> Result<(), Failure> {
        fn measure(node: &Node, depth: usize, spent: &mut usize) -> bool {
            *spent += NODE_COST + node.as_text().map_or(0, |text| text.len());
            depth <= MAX_DEPTH
                && *spent <= MAX_EXPANSION
                && node.own_children().all(|child| measure(child, depth + 1, spent))
        }
        match input.is_none_or(|input| measure(input, 0, &mut self.budget().expansion)) {
            true => Ok(()),
            false => Err(Failure::at(
                origin,
                format!("interpolation expands past {} MiB or {MAX_DEPTH} levels", MAX_EXPANSION >> 20),
            )),
        }
    }
}

/// Judging a name takes far longer than this, and matters only where something is interpolated.
pub fn has_interpolation(node: &Node) -> bool {
    match &node.value {
        Value::String(text) => has_mark(text),
        Value::List(items) => items.iter().any(has_interpolation),
        Value::Map(map) => map.own().iter().any(|(key, child)| has_mark(&key.name) || has_interpolation(child)),
        _ => false,
    }
}

fn has_mark(text: &[u8]) -> bool {
    text.contains(&b'%') && text.contains_str("%{")
}

/// `name('argument')`, with nothing between the parentheses and the quotes. Anything else is a variable's name.
fn call(expression: &str) -> Option<(&str, &str)> {
    let (function, rest) = expression.split_once('(')?;
    let quote = rest.chars().next().filter(|c| "'\"".contains(*c))?;
    let argument = rest[1..]
        .strip_suffix(')')?
        .strip_suffix(quote)
        .filter(|argument| !argument.is_empty() && !argument.contains(quote))?;
    let is_name = !function.is_empty() && function.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_name { Some((function, argument)) } else { None }
}
