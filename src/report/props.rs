//! The props.conf settings for one event, with the stanzas that matched and why each setting won.

use std::io::Write;

use serde::Serialize;

use super::explain::{KeyReport, Reporter};
use super::text::{FAINT, STRONG};
use super::{Mask, Report, Terminal};
use crate::model::{Diagnostic, Document, Node, Origin, Value};
use crate::system::splunk::props::{self, Event, Match};

#[derive(Serialize)]
pub struct Props {
    /// Strongest first.
    stanzas: Vec<Match>,
    settings: Vec<KeyReport>,
    notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Props {
    pub fn new(document: &Document, event: &Event, mask: &Mask) -> Props {
        let applied = props::apply(document, event);
        // One nameless stanza, so that each setting is reported like any other key.
        let stanza = Node::new(Value::Map(applied.settings.into()), Origin::new("", 0));
        let merged = document.excerpt([("".into(), stanza)].into_iter().collect());
        let settings = Reporter::new(&merged, mask).all(&[]).into_iter().filter(|report| report.value.is_some());
        let settings =
            settings.map(|report| KeyReport { key: report.key["[]".len()..].to_owned(), ..report }).collect();
        Props { stanzas: applied.matches, settings, notes: applied.notes, warnings: applied.warnings }
    }
}

impl Report for Props {
    const NAME: &'static str = "props";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        out.line(FAINT, format_args!("# Matching stanzas, strongest first:"))?;
        self.stanzas
            .iter()
            .try_for_each(|matched| out.line(FAINT, format_args!("#   [{}] at {}", matched.stanza, matched.origin)))?;
        self.notes.iter().try_for_each(|note| out.line(FAINT, format_args!("# Note: {note}")))?;
        for setting in &self.settings {
            setting
                .value
                .iter()
                .try_for_each(|value| out.line(STRONG, format_args!("{} = {}", setting.key, value.bare())))?;
            out.line(FAINT, format_args!("#   from {}", setting.origin))?;
            setting
                .overridden
                .iter()
                .try_for_each(|loser| out.line(FAINT, format_args!("#   over {} ({})", loser.origin, loser.reason)))?;
        }
        Ok(())
    }
}
