//! The way of an event through Splunk, with the line behind each step.

use std::io::{Result, Write};

use foldhash::HashMap;
use serde::Serialize;

use super::text::{ALERT, FAINT, STRONG};
use super::{Mask, Report, Shown, Terminal};
use crate::engine::Engine;
use crate::model::{Document, Node, Origin, Syntax, Value};
use crate::source::Reader;
use crate::system::splunk::links::trace::{self, Doubt, Fate, Quote, Stage};

#[derive(Serialize)]
pub struct Trace {
    steps: Vec<Step>,
    transforms: Vec<String>,
    result: Fate,
    /// Why the data would not be indexed.
    pub failure: Option<String>,
    /// What could not be evaluated. The result is sure only if there is none.
    uncertain: Vec<Doubt>,
    /// The event as it is indexed.
    event: Option<Shown>,
}

#[derive(Serialize)]
struct Step {
    stage: Stage,
    origin: Option<Origin>,
    key: Option<String>,
    value: Option<Shown>,
    message: String,
}

impl Trace {
    pub fn new(engine: &Engine, reader: &Reader, trace: trace::Trace, show_secrets: bool) -> Trace {
        let plain =
            Mask::new(engine, reader, "global/inputs.conf", &Document::empty(Syntax::Conf).into(), show_secrets);
        let (mut masks, mut steps) = (HashMap::default(), Vec::new());
        for trace::Step { stage, origin, quote, message } in trace.steps {
            let (mut key, mut value) = (None, None);
            if let Some(Quote { conf, document, stanza, key: name, node }) = &quote {
                let mask = masks.entry(std::sync::Arc::as_ptr(document)).or_insert_with(|| {
                    Mask::new(engine, reader, &format!("global/{conf}.conf"), document, show_secrets)
                });
                value = Some(mask.show(Syntax::Conf, &[stanza.clone(), name.clone()], node));
                key = Some(mask.sentence(&name.lossy()));
            }
            steps.push(Step { stage, origin, key, value, message: plain.sentence(&message) });
        }
        let masked = |doubt: Doubt| Doubt { message: plain.sentence(&doubt.message), ..doubt };
        let shown = |event: String| plain.show(Syntax::Conf, &[], &Node::new(Value::string(event), Origin::new("", 0)));
        Trace {
            steps,
            transforms: trace.transforms,
            result: trace.fate,
            failure: trace.failure.map(|failure| plain.sentence(&failure)),
            uncertain: trace.doubts.into_iter().map(masked).collect(),
            event: trace.event.map(shown),
        }
    }

    fn verdict(&self) -> String {
        let Fate { sourcetype, index, outputs, .. } = &self.result;
        if let Some(failure) = &self.failure {
            return format!("not indexed, because {failure}");
        }
        let mut verdict = format!("index {}", index.as_deref().unwrap_or("unknown"));
        verdict += &format!(", sourcetype {}", sourcetype.as_deref().unwrap_or("unknown"));
        if !outputs.is_empty() {
            verdict += &format!(", sent to {}", outputs.join(" and "));
        }
        verdict
    }
}

impl Report for Trace {
    const NAME: &'static str = "trace";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        for steps in self.steps.chunk_by(|a, b| a.stage == b.stage) {
            let heading = match steps[0].stage {
                Stage::Input => "Input",
                Stage::Output => "Output",
                Stage::Parsing => "Parsing",
                Stage::Index => "Index",
                Stage::Search => "Search time",
            };
            out.group(format_args!("{heading}"))?;
            for Step { origin, key, value, message, .. } in steps {
                match key.as_ref().zip(value.as_ref()) {
                    Some((key, value)) if message.is_empty() => out.plain(format_args!("  {key} = {value}"))?,
                    Some((key, value)) => out.plain(format_args!("  {key} = {value}  ({message})"))?,
                    None => out.plain(format_args!("  {message}"))?,
                }
                if let Some(origin) = origin {
                    out.line(FAINT, format_args!("      {origin}"))?;
                }
            }
        }
        if let (Some(event), None) = (&self.event, &self.failure) {
            out.plain(format_args!("Event: {event}"))?;
        }
        let label = if self.uncertain.is_empty() { "Result" } else { "Result, uncertain" };
        out.line(STRONG, format_args!("{label}: {}", self.verdict()))?;
        for Doubt { origin, message } in &self.uncertain {
            match origin {
                Some(origin) => out.line(ALERT, format_args!("  {origin}: {message}"))?,
                None => out.line(ALERT, format_args!("  {message}"))?,
            }
        }
        Ok(())
    }
}
