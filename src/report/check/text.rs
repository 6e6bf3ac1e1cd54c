//! Findings as text, in the form that compilers use.

use std::io::{Result, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Check, Finding};
use crate::model::{Severity, printable};
use crate::report::text::{STRONG, count};
use crate::report::{Report, Terminal};

impl Report for Check {
    const NAME: &'static str = "check";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        let renderer = if out.has_colour { Renderer::styled() } else { Renderer::plain() };
        for finding in &self.findings {
            out.styled(&render(&renderer, finding))?;
            out.blank()?;
        }
        let total = |severity, noun| {
            count(self.findings.iter().filter(|finding| finding.diagnostic.severity == severity).count(), noun)
        };
        let hidden = (self.hidden > 0).then(|| {
            format!(" --shipped shows {} on files that come with the product.", count(self.hidden, "more note"))
        });
        let (errors, warnings, notes) =
            (total(Severity::Error, "error"), total(Severity::Warning, "warning"), total(Severity::Note, "note"));
        out.line(STRONG, format_args!("{errors}, {warnings}, {notes}.{}", hidden.unwrap_or_default()))?;
        self.coverage.write(out)
    }
}

fn render(renderer: &Renderer, Finding { diagnostic, snippet }: &Finding) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let (path, line) = (printable(&diagnostic.origin.file), diagnostic.origin.line as usize);
    let group = Group::with_title(level.primary_title(printable(&diagnostic.message)).id(diagnostic.code.name()));
    let group = match snippet.as_deref().map(printable) {
        Some(text) => {
            let span = text.len() - text.trim_start().len()..text.len();
            group.element(
                Snippet::source(text).path(path).line_start(line).annotation(AnnotationKind::Primary.span(span)),
            )
        }
        None if line > 0 => group.element(Origin::path(path).line(line)),
        None => group.element(Origin::path(path)),
    };
    renderer.render(&[group.element(Level::HELP.with_name("fix").message(printable(&diagnostic.fix)))])
}
