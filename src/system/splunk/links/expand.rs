//! A search with each macro call replaced by its definition.

use super::spl::{Call, Search};
use super::table::{names, value_in};
use crate::model::Document;
use crate::system::splunk::confs::is_true;

/// Macros that call each other twice over double the text at each level, so the work is capped and not the depth.
const MAX_CALLS: usize = 200;
const LONGEST: usize = 64 << 10;

/// `None` if it calls no macro that can be expanded. Calls that can't be stay as written.
pub fn expand(search: &str, macros: &Document) -> Option<String> {
    let mut expander = Expander { macros, open: Vec::new(), calls: 0 };
    let expanded = expander.expand(search);
    if expanded == search { None } else { Some(expanded) }
}

struct Expander<'a> {
    macros: &'a Document,
    /// The macros that are being expanded. One that calls itself is left as a call.
    open: Vec<String>,
    calls: usize,
}

impl Expander<'_> {
    fn expand(&mut self, text: &str) -> String {
        let (mut expanded, mut copied) = (String::new(), 0);
        for call in Search::read(text).calls() {
            if self.calls >= MAX_CALLS || expanded.len() > LONGEST || self.open.contains(&call.stanza()) {
                continue;
            }
            let Some(definition) = self.definition(call) else { continue };
            self.calls += 1;
            self.open.push(call.stanza());
            expanded += &text[copied..call.span.start];
            expanded += &self.expand(&definition);
            self.open.pop();
            copied = call.span.end;
        }
        expanded + &text[copied..]
    }

    /// With the call's arguments put in.
    fn definition(&self, call: &Call) -> Option<String> {
        let stanza = self.macros.root.child(call.stanza())?.as_map()?;
        if is_true(value_in(stanza, "iseval")) || is_true(value_in(stanza, "disabled")) {
            return None;
        }
        let parameters: Vec<&str> = names(value_in(stanza, "args"), &[',']).collect();
        let mut definition = value_in(stanza, "definition").to_owned();
        for (position, argument) in parameters.iter().zip(&call.arguments) {
            let named = argument.split_once('=').filter(|(name, _)| parameters.contains(&name.trim()));
            let (name, value) = named.map_or((*position, *argument), |(name, value)| (name.trim(), value.trim()));
            let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
            let parameter = format!("${name}$");
            if definition.len() + definition.matches(&parameter).count() * value.len() > LONGEST {
                return None;
            }
            definition = definition.replace(&parameter, value);
        }
        Some(definition)
    }
}
