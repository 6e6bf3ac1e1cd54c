//! Mistakes in a source: what any document shows, plus what its system finds.

mod outcomes;
mod snippet;
mod text;

use std::collections::BTreeMap;

use serde::Serialize;

use super::Progress;
use super::render::Renderer;
use crate::engine::{Engine, Rendering};
use crate::model::{Diagnostic, Result, Severity};
use crate::source::Reader;
use crate::system::Surveyed;
use outcomes::Outcomes;
use snippet::with_snippets;

/// Every code that a finding can have.
pub const CODES: &[&str] = &[
    "backslash-space",
    "cr-line-ends",
    "destructive-knockout",
    "duplicate-key",
    "exported-default",
    "exposed-secret",
    "failed-key",
    "failed-view",
    "forgotten-backslash",
    "hidden-file",
    "idle-knockout",
    "idle-layer",
    "idle-rule",
    "inline-comment",
    "invalid-key",
    "invisible-character",
    "leaked-knockout",
    "name-order",
    "never-wins",
    "no-key",
    "not-a-map",
    "orphan-metadata",
    "padded-default",
    "redundant",
    "repeated-key",
    "repeated-stanza",
    "second-document",
    "shadowed-in-play",
    "skipped-line",
    "skipped-source",
    "text-before-header",
    "type-clash",
    "unapplied-export",
    "unapplied-import",
    "unclosed-header",
    "undefined-variable",
    "unread-file",
    "utf-16",
    "wrong-case",
    "yaml-trap",
];

#[derive(Default)]
pub struct Options {
    pub show_secrets: bool,
    pub silenced: Vec<String>,
    /// Also list findings in files that the vendor ships.
    pub shipped: bool,
}

#[derive(Serialize)]
pub struct Check {
    pub findings: Vec<Finding>,
    /// Notes about shipped files, which were not asked for.
    hidden: usize,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub snippet: Option<String>,
}

impl Check {
    pub fn new(engine: &Engine, reader: &Reader, options: &Options, progress: Progress) -> Result<Check> {
        let (mut diagnostics, mut outcomes) = examine(engine, reader, progress)?;
        let secret_lines = std::mem::take(&mut outcomes.secret_lines);
        diagnostics.extend(outcomes.findings());
        let mut diagnostics: Vec<_> =
            diagnostics.into_iter().filter_map(|finding| engine.system.rate(finding)).collect();
        diagnostics.retain(|finding| !options.silenced.iter().any(|code| code == finding.code));
        diagnostics.sort_unstable();
        let mut seen = foldhash::HashSet::default();
        diagnostics.retain(|finding| seen.insert((finding.origin.clone(), finding.code)));
        let is_hidden = |finding: &mut Diagnostic| {
            !options.shipped && finding.severity == Severity::Note && engine.system.is_shipped(&finding.origin)
        };
        let hidden = diagnostics.extract_if(.., is_hidden).count();
        let findings = diagnostics
            .chunk_by(|a, b| a.origin.file == b.origin.file)
            .flat_map(|in_file| with_snippets(engine, reader, in_file, &secret_lines, options));
        Ok(Check { findings: findings.collect(), hidden })
    }

    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.diagnostic.severity == Severity::Note)
    }
}

/// The system's own findings and the views that fail, and what the other views show.
fn examine(engine: &Engine, reader: &Reader, progress: Progress) -> Result<(Vec<Diagnostic>, Outcomes)> {
    let (survey, mut outcomes, mut failures, mut done) = (engine.survey(reader)?, Outcomes::default(), Vec::new(), 0);
    let mut families: BTreeMap<&str, &[Surveyed]> =
        survey.chunk_by(|a, b| a.family == b.family).map(|views| (&*views[0].family, views)).collect();
    let mut visit = |views: &[Surveyed]| {
        for view in views {
            progress(done, survey.len());
            done += 1;
            match engine.system.resolve_surveyed(reader, &view.path) {
                Ok(document) => document.iter().for_each(|document| outcomes.add(document)),
                Err(error) => failures.push(Diagnostic::failure(&view.path, error)),
            }
            // These two can't hold every value.
            if matches!(Rendering::of(&view.path), Some(Rendering::Json | Rendering::Toml)) {
                let written =
                    Renderer::new(engine, reader, &view.path).and_then(|renderer| renderer.write(&mut std::io::sink()));
                failures.extend(written.err().map(|error| Diagnostic::failure(&view.path, error)));
            }
        }
    };
    let mut diagnostics = engine.system.check(reader, &mut |family| {
        visit(families.remove(family).unwrap_or_default());
        reader.move_on();
    })?;
    families.into_values().for_each(visit);
    diagnostics.append(&mut failures);
    Ok((diagnostics, outcomes))
}
