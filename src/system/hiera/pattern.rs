//! Ruby's regexes.

use std::sync::Arc;

use fancy_regex::RegexBuilder;

use super::failure::Failure;
use crate::model::{Error, Origin, Weigh};
use crate::source::Reader;

/// A Ruby regex, compiled once for all nodes.
pub struct Pattern(pub fancy_regex::Regex);

impl Weigh for Pattern {
    fn weight(&self) -> usize {
        32 << 10
    }
}

impl Pattern {
    pub fn compile(reader: &Reader, pattern: &str, origin: &Origin) -> Result<Arc<Pattern>, Failure> {
        let compile = |_: &Reader| {
            RegexBuilder::new(pattern)
                .oniguruma_mode(true)
                .build()
                .map(Pattern)
                .map_err(|error| Error::Usage(error.to_string()))
        };
        reader.cached(pattern, compile).map_err(|error| Failure::at(origin, format!("the pattern is invalid: {error}")))
    }
}
