//! `lookup_options`, once they are merged.

use std::sync::Arc;

use super::failure::Failure;
use super::hierarchy::Found;
use super::pattern::Pattern;
use crate::model::{Node, Text, Value};
use crate::source::Reader;

pub const LOOKUP_OPTIONS: &str = "lookup_options";

#[derive(Default)]
pub struct Options {
    merged: Option<Node>,
    /// In merged order, so a lower level's pattern comes first.
    patterns: Vec<(Arc<Pattern>, Node)>,
}

impl Options {
    pub fn new(reader: &Reader, merged: Option<Node>, found: &[Found]) -> Result<Options, Failure> {
        let Some(merged) = merged.filter(|merged| merged.value != Value::Null) else { return Ok(Options::default()) };
        if merged.as_map().is_none() {
            return Err(Failure::at(&merged.origin, "lookup_options must be a hash"));
        }
        for (module, options) in
            found.iter().filter_map(|(location, options)| Some((location.module.as_ref()?, options)))
        {
            let is_own =
                |name: &Text| name.strip_prefix(b"^").unwrap_or(name).starts_with(format!("{module}::").as_bytes());
            if let Some((_, stray)) = options.children().find(|(name, _)| !is_own(name)) {
                return Err(Failure::at(
                    &stray.origin,
                    format!("a module's lookup_options must start with {module}::"),
                ));
            }
        }
        let patterns = merged.children().filter(|(name, _)| name.starts_with(b"^"));
        let patterns = patterns
            .map(|(name, entry)| Ok((Pattern::compile(reader, &name.lossy(), &entry.origin)?, entry.clone())))
            .collect::<Result<_, _>>()?;
        Ok(Options { merged: Some(merged), patterns })
    }

    /// An exact name beats any pattern.
    pub fn of(&self, key: &Text) -> Result<Option<&Node>, Failure> {
        if let Some(exact) =
            self.merged.as_ref().and_then(|merged| merged.child(&**key)).filter(|entry| entry.value != Value::Null)
        {
            return Ok(Some(exact));
        }
        for (pattern, entry) in &self.patterns {
            if pattern
                .0
                .is_match(&*key.lossy())
                .map_err(|error| Failure::at(&entry.origin, format!("the pattern is too costly: {error}")))?
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}
