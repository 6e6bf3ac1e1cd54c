//! An `effective.toml` that declares no view holds options, so that nobody has to type them twice.

use super::Options;
use crate::format::LineIndex;
use crate::model::{Error, Origin, Result};
use crate::source::{Kind, Source};
use crate::system::stack::{MANIFEST, Stack};

/// A revision that has no such file uses the working tree's.
pub fn read(source: &Source) -> Result<Option<Options>> {
    let reader = source.reader();
    if reader.kind("")? != Some(Kind::Folder) {
        return Ok(None);
    }
    let Some(text) = reader.read_text(MANIFEST)? else {
        return if source.is_revision() { read(&Source::folder(source.root.clone())) } else { Ok(None) };
    };
    if Stack::is_at(&reader, "")? {
        return Ok(None);
    }
    let mut options: Options = toml::from_slice(&text).map_err(|error| {
        let line = LineIndex::new(&text).line_at(error.span().map_or(0, |span| span.start));
        Error::invalid(&Origin::new(MANIFEST, line), error.message())
    })?;
    options.anchor(&source.root);
    Ok(Some(options))
}
