//! Why a stanza or a key that is written somewhere is not in a view.

mod in_files;
mod in_view;
mod objects;

use super::context::Context;
use super::host::Host;
use super::links::objects::Objects;
use super::resolve::Extent;
use crate::model::{Result, Text};
use crate::source::Reader;
use crate::system::Cause;

pub fn causes(host: &Host, reader: &Reader, context: Context, conf: &str, key: &[Text]) -> Result<Vec<Cause>> {
    let roles = host.roles_in(reader, context)?;
    let document = host.document(reader, context, conf, roles.as_deref(), Extent::Whole)?;
    let paths = host.paths(reader)?;
    let question = in_files::Question { host, reader, context, conf, key, document: &document, paths: &paths };
    if let Some(objects) = Objects::of(conf) {
        return objects::causes(&question, objects, roles.as_deref());
    }
    let mut causes = question.causes(roles.as_deref())?;
    causes.extend(in_view::causes(conf, &document, key, paths.is_windows));
    Ok(causes)
}
