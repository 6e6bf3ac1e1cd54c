//! Findings as text, in the form that compilers use.

use std::io::{Result, Write};

use super::{Check, Finding};
use crate::model::Severity;
use crate::report::text::{ERROR, FAINT, NEW, STRONG, WARNING, count};
use crate::report::{Report, Terminal};

impl Report for Check {
    const NAME: &'static str = "check";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        for findings in self.findings.chunk_by(|a, b| a.diagnostic.severity == b.diagnostic.severity) {
            out.new_part();
            for finding in findings {
                finding.write(out)?;
                out.blank()?;
            }
        }
        let [errors, warnings, notes] = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
            count(
                self.findings.iter().filter(|finding| finding.diagnostic.severity == severity).count(),
                severity.name(),
            )
        });
        let hidden = match self.hidden {
            0 => String::new(),
            hidden => format!(" --shipped shows {} on files that come with the product.", count(hidden, "more note")),
        };
        out.summary(format_args!("{errors}, {warnings}, {notes}.{hidden}"))?;
        self.coverage.write(out)
    }
}

impl Finding {
    fn write(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        let (severity, code, origin) = (self.diagnostic.severity, self.diagnostic.code, &self.diagnostic.origin);
        let style = match severity {
            Severity::Error => ERROR,
            Severity::Warning => WARNING,
            Severity::Note => STRONG,
        };
        out.line(style, format_args!("{}[{code}]: {}", severity.name(), self.diagnostic.message))?;
        out.plain(format_args!("  --> {origin}"))?;
        if let Some(snippet) = &self.snippet {
            out.line(FAINT, format_args!("    | {snippet}"))?;
        }
        out.line(NEW, format_args!("  fix: {}", self.diagnostic.fix))?;
        out.tag("is", severity.name());
        out.tag("code", code);
        out.tag("at", origin);
        Ok(())
    }
}
