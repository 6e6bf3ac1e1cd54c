//! The props.conf settings for one event, with the stanzas that matched and why each setting won.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Serialize;

use super::explain::{KeyReport, Reporter};
use super::text::{FAINT, STRONG};
use super::{Mask, Report, Terminal};
use crate::model::{Diagnostic, Document, Entries, Node, Origin, Value};
use crate::system::splunk::props::{Applied, Match, is_index_time_prop};

#[derive(Serialize)]
pub struct Props {
    /// Strongest first.
    stanzas: Vec<Match>,
    settings: Vec<KeyReport>,
    notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Props {
    pub fn new(document: &Document, applied: Applied, mask: &Mask) -> Props {
        let report = |settings: Entries| -> Vec<KeyReport> {
            // One nameless stanza, so that each setting is reported like any other key.
            let stanza = Node::new(Value::Map(settings.into()), Origin::new("", 0));
            let merged = document.excerpt([("".into(), stanza)].into_iter().collect());
            let settings = Reporter::new(&merged, mask).all(&[]).into_iter().filter(|report| report.value.is_some());
            settings.map(|report| KeyReport { key: report.key["[]".len()..].to_owned(), ..report }).collect()
        };
        let (settings, mut notes) = (report(applied.settings), applied.notes);
        if let Some(global) = applied.at_index_time {
            notes.extend(index_time_notes(&settings, &report(global)));
        }
        let mut stanzas = applied.matches;
        for matched in &mut stanzas {
            matched.stanza = mask.sentence(&matched.stanza);
        }
        Props { stanzas, settings, notes, warnings: applied.warnings }
    }
}

impl Props {
    pub fn hide_shipped(&mut self, vendor: &dyn crate::system::Vendor) {
        let hidden = self.settings.extract_if(.., |setting| vendor.is_shipped(&setting.origin)).count();
        if hidden > 0 {
            self.notes.push(format!("--hide-shipped leaves out {}", super::count(hidden, "setting")));
        }
    }
}

/// Names each index-time key for which splunkd uses another line than the one in this app's context.
fn index_time_notes(in_app: &[KeyReport], global: &[KeyReport]) -> Vec<String> {
    let is_index_time = |report: &&KeyReport| is_index_time_prop(report.key.as_bytes());
    let mut unmatched: BTreeMap<&str, &Origin> =
        in_app.iter().filter(is_index_time).map(|report| (&*report.key, &report.origin)).collect();
    let mut notes = Vec::new();
    if !unmatched.is_empty() {
        notes.push("splunkd takes index-time settings from the global context; leave out the context to see it".into());
    }
    for KeyReport { key, value, origin, .. } in global.iter().filter(is_index_time) {
        if unmatched.remove(&**key) != Some(origin)
            && let Some(value) = value
        {
            notes.push(format!("at index time {key} = {value}, the global value, from {origin}"));
        }
    }
    notes.extend(unmatched.keys().map(|key| format!("at index time {key} is not set, since it has no global value")));
    notes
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
