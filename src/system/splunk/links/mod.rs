//! The references between Splunk's settings.

use super::context::Context;
use super::host::Host;
use crate::model::{Document, Result, Text};
use crate::source::Reader;
use crate::system::Cause;

pub(super) fn remarks(
    _: &Host,
    _: &Reader,
    _: Context,
    _conf: &str,
    _: &Document,
    _key: &[Text],
) -> Result<Vec<Cause>> {
    Ok(Vec::new())
}
