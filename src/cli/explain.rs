//! `explain`

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use std::sync::Arc;

use anyhow::Result;
use clap::Args;

use super::Outcome;
use super::output::{Format, ReportArgs, warn};
use super::read::MergeArgs;
use super::source::{self, SourceArgs};
use crate::engine::Engine;
use crate::model::{Code, Document, Error, Severity, Syntax, Text, ViewPath};
use crate::report::everywhere::Everywhere;
use crate::report::explain::{Explanation, KeyReport, Reporter};
use crate::report::{Mask, render};
use crate::source::{Reader, split};
use crate::system::View;

/// Say why a key has its value, or why it is missing
#[derive(Args)]
#[command(after_help = "Examples:
  effectivefs explain global/inputs.conf '[monitor:///var/log/secure]index'
  effectivefs explain users/bob/search/macros.conf '[web_hosts]'
  effectivefs explain hosts/web1.yaml http_port --playbook site.yml")]
pub struct Explain {
    /// A view
    path: String,
    /// A key or a [stanza] [default: the whole view]
    key: Option<OsString>,
    /// Also list every layer in rank order, even those with nothing to say
    #[arg(long)]
    layers: bool,
    /// Show who sees another value for the key, in every context
    #[arg(long, requires = "key", conflicts_with = "layers")]
    everywhere: bool,

    #[command(flatten)]
    merge: MergeArgs,
    #[command(flatten)]
    shipped: super::search::ShippedArgs,
    #[command(flatten)]
    report: ReportArgs,
}

impl Explain {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (mut request, paths) = source.resolve(&[self.path])?;

        self.merge.apply(&mut request, self.key.as_ref());
        let engine = source::keep(source::open(request)?);
        let reader = engine.source.reader();
        let mut view = match (engine.view(&reader, &paths[0]), &self.key) {
            (Err(error @ Error::NoSuchPath(_)), Some(key)) => {
                view_of_no_layer(engine, &reader, &paths[0], key).ok_or(error)?
            }
            (view, _) => engine.system.explainer().explained(&reader, view?)?,
        };
        let mask = Mask::of_view(engine, &reader, &view, self.report.show_secrets);
        let key =
            self.key.map(|key| engine.system.explainer().parse_key(&reader, &view, key.as_bytes())).transpose()?;
        if let Some(key) = &key
            && let Some(note) = value_in_effect(engine, &reader, &view, &mask, key)
        {
            view.caveat = Some(view.caveat.map_or(note.clone(), |caveat| format!("{caveat}; {note}")));
        }
        let hides_shipped = self.shipped.is_hidden(engine)?;
        if hides_shipped && (self.everywhere || key.as_ref().is_some_and(|key| key.len() > 1)) {
            anyhow::bail!("--hide-shipped applies to a whole view or a stanza, and not to one key or --everywhere");
        }
        let mut explanation = match &key {
            Some(key) if self.everywhere => {
                let everywhere = Everywhere::new(engine, &reader, &view, &mask, key)?;
                self.report.print(&everywhere)?;
                return Ok(everywhere.groups.iter().any(|group| !group.keys.is_empty()).into());
            }
            Some(key) => Explanation::investigate(engine, &reader, &view, &mask, key)?,
            None => render::refuse_if_huge(&view.path, &view.document, render::EXPLAINED_KEY)
                .map(|()| Explanation::of_view(&view, &mask))?,
        };
        if self.layers {
            explanation = explanation.with_every_layer(engine.system.explainer().layers(&reader, &view)?);
        }
        if hides_shipped {
            explanation = explanation.without_shipped(engine.system.vendor());
        }
        if matches!(self.report.format, Format::Html | Format::Markdown) {
            explanation = explanation.in_full();
        }
        self.report.print(&explanation)?;
        if key.is_some() && self.report.format == Format::Text {
            // What was left out is in the explanation, where it bears on this key.
            warn(
                view.document
                    .warnings
                    .iter()
                    .filter(|warning| warning.code != Code::SkippedSource || warning.severity != Severity::Note),
            );
        }
        Ok(explanation.missing.is_none().into())
    }
}

/// A conf that only a disabled app or another user has is no view, but the reason why is still worth giving.
fn view_of_no_layer(engine: &Engine, reader: &Reader, path: &ViewPath, key: &OsString) -> Option<View> {
    engine.splunk().ok()?;
    let document = Arc::new(Document::empty(Syntax::Conf));
    let key = document.syntax.parse_key(key.as_bytes(), &document.root).ok()?;
    engine.locate(reader, &path.parent()).ok()??;
    if engine.system.explainer().why_missing(reader, path, &key).ok()?.is_empty() {
        return None;
    }
    Some(View { path: path.to_owned(), context: split(path).0.to_owned(), caveat: None, document })
}

/// Points to the value that counts, where the real tool takes a key from another view than the one asked for.
pub(super) fn value_in_effect(
    engine: &Engine,
    reader: &Reader,
    view: &View,
    mask: &Mask,
    key: &[Text],
) -> Option<String> {
    let path = engine.system.explainer().deciding_view(view, key)?;
    let outcome = match engine.system.resolve(reader, &path) {
        Err(error) => format!("which can't be read: {error}"),
        Ok(deciding) => match Reporter::new(&deciding.document, &mask.over(&deciding.document)).all(key).first() {
            Some(KeyReport { value: Some(value), origin, .. }) => format!("where it is {value}, set by {origin}"),
            _ => "where this stanza does not have it".to_owned(),
        },
    };
    Some(format!("{} is an index-time setting, so splunkd takes it from {path}, {outcome}", key.last()?))
}
