//! An explanation as text. The answer comes first.

use std::io::{Result, Write};

use super::{AlternativeReport, Explanation, KeyReport};

use crate::report::text::{ALERT, FAINT, NEW, PLAIN, STRONG};
use crate::report::{Report, Terminal};

const MAX_ALTERNATIVES: usize = 12;

impl Report for Explanation<'_> {
    const NAME: &'static str = "explain";

    fn title(&self) -> String {
        format!("{} ({})", self.view, self.context)
    }

    fn write_text(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        let is_whole_view = self.keys.start.is_empty();
        let (winners, others): (Vec<_>, Vec<_>) = self.alternatives.iter().partition(|alternative| alternative.wins);
        if is_whole_view {
            out.line(FAINT, format_args!("# {} ({})", self.view, self.context))?;
        }
        if let Some(missing) = &self.missing {
            out.line(STRONG, format_args!("{} is not in {}", missing.key, self.view))?;
            missing.causes.iter().try_for_each(|cause| write_cause(out, cause))?;
        }
        self.keys.reporter.each(&self.keys.start, &mut |report| report.write(out))?;
        self.remarks.iter().try_for_each(|remark| write_cause(out, remark))?;
        let heading = if self.is_unknown { "Its candidates" } else { "It gets another value" };
        for (heading, alternatives) in [(heading, winners), ("Weaker values", others)] {
            if !alternatives.is_empty() {
                out.line(ALERT, format_args!("{heading} {}:", self.rivals_from))?;
            }
            alternatives.iter().take(MAX_ALTERNATIVES).try_for_each(|alternative| alternative.write(out))?;
            if alternatives.len() > MAX_ALTERNATIVES {
                let more = alternatives.len() - MAX_ALTERNATIVES;
                out.line(FAINT, format_args!("  and {more} more, which --format json lists"))?;
            }
        }

        for sentence in self.caveat.iter().copied().chain(self.advice.iter().map(String::as_str)) {
            out.plain(format_args!("note: {sentence}"))?;
        }
        out.new_part();
        if self.lists_layers {
            out.line(STRONG, format_args!("Layers of {} ({}), highest first:", self.view, self.context))?;
            for (index, layer) in self.layers.iter().enumerate() {
                let (style, remark) = if layer.contributes { (PLAIN, "") } else { (FAINT, ", nothing to say") };
                out.line(style, format_args!("  {:>3}. {} ({}{remark})", index + 1, layer.file, layer.level))?;
            }
        }
        self.warnings
            .iter()
            .filter(|_| is_whole_view || self.lists_warnings)
            .try_for_each(|warning| out.line(ALERT, format_args!("warning: {warning}")))
    }
}

fn write_cause(out: &mut Terminal<impl Write>, cause: &crate::system::Cause) -> Result<()> {
    match &cause.origin {
        Some(origin) => out.plain(format_args!("  {origin}: {}", cause.message)),
        None => out.plain(format_args!("  {}", cause.message)),
    }
}

impl AlternativeReport {
    fn write(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        let doubt = if self.depends_on_run { "; depends on the run" } else { "" };
        out.plain(format_args!("  {} = {} ({}; {}{doubt})", self.origin, self.value, self.level, self.scope))
    }
}

impl KeyReport {
    pub fn write(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        let level =
            |level: &Option<crate::model::Level>| level.as_ref().map(|level| format!(" ({level})")).unwrap_or_default();
        match &self.value {
            Some(value) if self.is_unknown => {
                out.line(STRONG, format_args!("{} = {value}", self.key))?;
                return self.notes.iter().try_for_each(|note| out.plain(format_args!("  {note}")));
            }
            Some(value) => out.line(STRONG, format_args!("{} = {value}", self.key))?,
            None => {
                out.line(STRONG, format_args!("{}", if self.key.is_empty() { "(top level)" } else { &self.key }))?
            }
        }
        if !self.key.is_empty() {
            out.line(NEW, format_args!("  set by     {}{}", self.origin, level(&self.level)))?;
        }
        if let Some(template) = &self.template {
            out.plain(format_args!("  written as {template}"))?;
        }
        self.notes.iter().try_for_each(|note| out.plain(format_args!("             {note}")))?;
        self.merged_with.iter().try_for_each(|origin| out.plain(format_args!("  merged     {origin}")))?;
        for input in &self.built_from {
            let (name, indent) = (&input.name, 2 * input.depth);
            match input.value.as_ref().zip(input.origin.as_ref()) {
                Some((value, origin)) => {
                    out.plain(format_args!("  built from {:indent$}{name} = {value} ({origin})", ""))?
                }
                None => out.line(ALERT, format_args!("  built from {:indent$}{name}, which is undefined", ""))?,
            }
        }
        self.overridden.iter().try_for_each(|loser| {
            out.plain(format_args!("  overrides  {} = {} ({})", loser.origin, loser.value, loser.reason))
        })?;
        self.removed.iter().try_for_each(|removal| {
            let key = removal.key.as_ref().map(|key| format!("{key} ")).unwrap_or_default();
            let was = removal
                .value
                .as_ref()
                .zip(removal.origin.as_ref())
                .map(|(value, origin)| format!("{origin} = {value} "))
                .unwrap_or_default();
            out.plain(format_args!("  dropped    {key}{was}({}, at {})", removal.reason, removal.by))
        })
    }
}
