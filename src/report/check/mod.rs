//! Mistakes in a source: what any document shows, plus what its system finds.

mod outcomes;
mod sarif;
mod secrets;
mod since;
mod snippet;
mod text;

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::Serialize;

use super::Progress;
use super::files::coverage::Coverage;
use super::render::Renderer;
use crate::engine::{Engine, Rendering};
use crate::model::secrets::Marks;
use crate::model::{Code, Diagnostic, Result, Severity, ViewPath};
use crate::source::Reader;
use crate::system::CoveringView;
use outcomes::Outcomes;

#[derive(Default)]
pub struct Options {
    pub show_secrets: bool,
    pub silenced: Vec<Code>,
    /// Also list findings in files that the vendor ships.
    pub shipped: bool,
}

#[derive(Serialize)]
pub struct Check {
    pub findings: Vec<Finding>,
    /// Notes about shipped files, which were not asked for.
    hidden: usize,
    coverage: Coverage,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    /// The key on its line, as the file has it.
    pub key: Option<String>,
    pub snippet: Option<String>,
}

impl Check {
    pub fn new(engine: &Engine, reader: &Reader, options: &Options, progress: Progress) -> Result<Check> {
        let (mut diagnostics, mut marks, layers) = examine(engine, reader, progress)?;
        let mut coverage = Coverage::default();
        coverage.gaps.extend(engine.system.files().checks_left_out(reader)?);
        coverage.add(engine, reader, &layers, Some(&mut diagnostics));
        for path in &coverage.syntax_only {
            secrets::mark_file(engine, reader, path, &mut marks);
        }
        diagnostics.extend(secrets::exposures(engine, reader, &marks));
        let marks = marks.into();
        if diagnostics.is_empty() {
            coverage.require_something(&engine.request.source)?;
        }
        if !options.silenced.is_empty() {
            coverage.gaps.insert(format!(
                "the findings that --allow silences: {}",
                options.silenced.iter().map(|code| code.name()).collect::<Vec<_>>().join(", ")
            ));
        }
        let mut diagnostics: Vec<_> =
            diagnostics.into_iter().filter_map(|finding| engine.system.vendor().rate(finding)).collect();
        diagnostics.retain(|finding| !options.silenced.contains(&finding.code));
        // A mistake that fails a view has said all there is to say.
        let is_cause = |finding: &&Diagnostic| finding.severity == Severity::Error && finding.code != Code::FailedView;
        let causes: HashSet<_> = diagnostics.iter().filter(is_cause).map(|finding| finding.origin.clone()).collect();
        diagnostics.retain(|finding| finding.code != Code::FailedView || !causes.contains(&finding.origin));
        diagnostics.sort_unstable();
        let mut seen = HashSet::default();
        diagnostics.retain(|finding| {
            let subject = if finding.code.is_about_a_reference() { finding.message.clone() } else { String::new() };
            seen.insert((finding.origin.clone(), finding.code, subject))
        });
        let is_hidden = |finding: &mut Diagnostic| {
            !options.shipped && finding.severity == Severity::Note && engine.system.vendor().is_shipped(&finding.origin)
        };
        let hidden = diagnostics.extract_if(.., is_hidden).count();
        let findings = diagnostics
            .chunk_by(|a, b| a.origin.file == b.origin.file)
            .flat_map(|in_file| secrets::with_snippets(engine, reader, in_file, &marks, options.show_secrets));
        Ok(Check { findings: findings.collect(), hidden, coverage })
    }

    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.diagnostic.severity == Severity::Note)
    }
}

/// Every finding, the secrets in the views, and the files that are layers of some view.
fn examine(
    engine: &Engine,
    reader: &Reader,
    progress: Progress,
) -> Result<(Vec<Diagnostic>, Marks, HashSet<crate::model::SourcePath>)> {
    let mut layers = HashSet::default();
    let (covering, mut findings, mut marks, mut done) =
        (engine.distinct_views(reader)?, Vec::new(), Marks::default(), 0);
    let mut families: BTreeMap<&str, &[CoveringView]> =
        covering.chunk_by(|a, b| a.family == b.family).map(|views| (&*views[0].family, views)).collect();
    let mut visit = |family: &[CoveringView]| {
        let (mut outcomes, mut saw_every_view) = (Outcomes::default(), true);
        let declared = family.first().map(|view| super::mask::declared(engine, reader, &view.path)).unwrap_or_default();
        for CoveringView { path, .. } in family {
            progress(done, covering.len());
            done += 1;
            let resolved = engine.resolve_covering(reader, path);
            if let Ok(Some(document)) = &resolved {
                if outcomes.add(document) {
                    marks.add_all(document, &declared);
                }
                layers.extend(document.layers.iter().filter(|layer| layer.contributes).map(|layer| layer.file.clone()));
            }
            saw_every_view &= resolved.is_ok();
            let failure = resolved.and_then(|_| try_printing(engine, reader, path)).err();
            findings.extend(failure.map(|error| Diagnostic::failure(path, error)));
        }

        findings.extend(outcomes.findings(saw_every_view));
    };
    let own = engine.system.check(reader, &mut |family| {
        visit(families.remove(family).unwrap_or_default());
        reader.move_on();
    })?;
    families.into_values().for_each(visit);
    findings.extend(own);
    Ok((findings, marks, layers))
}

/// JSON and TOML can't hold every value.
fn try_printing(engine: &Engine, reader: &Reader, path: &ViewPath) -> Result<()> {
    match Rendering::of(path) {
        Some(Rendering::Json | Rendering::Toml) => Renderer::new(engine, reader, path)?.write(&mut std::io::sink()),
        _ => Ok(()),
    }
}
