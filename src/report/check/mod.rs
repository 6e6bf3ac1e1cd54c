//! Mistakes in a source: what any document shows, plus what its system finds.

mod outcomes;
mod sarif;
mod secrets;
mod since;
mod snippet;
mod text;

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashSet;
use serde::Serialize;

use super::Progress;
use super::files::coverage::Coverage;
use super::render::Renderer;
use crate::engine::{Engine, Rendering};
use crate::model::secrets::Marks;
use crate::model::{Code, Diagnostic, Result, Severity, SourcePath, ViewPath};
use crate::source::Reader;
use crate::system::{CoveringView, Scope};
use outcomes::Outcomes;
pub use since::Edits;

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
    /// With `edits`, only what those can have made wrong.
    pub fn new(
        engine: &Engine,
        reader: &Reader,
        options: &Options,
        edits: Option<&Edits>,
        progress: Progress,
    ) -> Result<Check> {
        let scope = edits.map_or(&Scope::Everything, |edits| &edits.scope);
        let Examined { findings: mut diagnostics, mut marks, layers } = examine(engine, reader, scope, progress)?;
        let mut coverage = Coverage { only: edits.map(|edits| edits.files.clone()), ..Coverage::default() };
        coverage.gaps.extend(engine.system.files().checks_left_out(reader)?);
        coverage.gaps.extend(edits.map(Edits::gap));
        coverage.add(engine, reader, &layers, Some(&mut diagnostics));
        for path in &coverage.syntax_only {
            secrets::mark_file(engine, reader, path, &mut marks);
        }
        diagnostics.extend(secrets::exposures(engine, reader, &marks));
        let marks = marks.into();
        if diagnostics.is_empty() && edits.is_none() {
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
        let (by_file, fork) =
            (Vec::from_iter(diagnostics.chunk_by(|a, b| a.origin.file == b.origin.file)), reader.forks());
        let findings = crate::cores::map(&by_file, |in_file| {
            secrets::with_snippets(engine, &fork(), in_file, &marks, options.show_secrets)
        });
        Ok(Check { findings: findings.into_iter().flatten().collect(), hidden, coverage })
    }

    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.diagnostic.severity == Severity::Note)
    }
}

/// What the views of some families show.
#[derive(Default)]
struct Examined {
    findings: Vec<Diagnostic>,
    marks: Marks,
    /// The files that are layers of some view.
    layers: HashSet<SourcePath>,
}

/// The system's own findings, and then each family of views on a core of its own.
fn examine(engine: &Engine, reader: &Reader, scope: &Scope, progress: Progress) -> Result<Examined> {
    let (mut covering, done, fork) = (engine.distinct_views(reader)?, AtomicUsize::new(0), reader.forks());
    covering.retain(|view| scope.has(&view.family));
    let mut all = Examined { findings: engine.system.check(reader, scope)?, ..Examined::default() };
    let families: Vec<&[CoveringView]> = covering.chunk_by(|a, b| a.family == b.family).collect();
    let step = || progress(done.fetch_add(1, Ordering::Relaxed), covering.len());
    for family in crate::cores::map(&families, |family| examine_family(engine, &fork(), family, &step)) {
        all.findings.extend(family.findings);
        all.marks.absorb(family.marks);
        all.layers.extend(family.layers);
    }
    Ok(all)
}

fn examine_family(engine: &Engine, reader: &Reader, family: &[CoveringView], step: &dyn Fn()) -> Examined {
    let (mut examined, mut outcomes, mut saw_every_view) = (Examined::default(), Outcomes::default(), true);
    let declared = super::mask::declared(engine, reader, &family[0].path);
    for CoveringView { path, .. } in family {
        step();
        let resolved = engine.resolve_covering(reader, path);
        if let Ok(Some(document)) = &resolved
            && outcomes.add(document)
        {
            examined.marks.add_all(document, &declared);
            let contributing = document.layers.iter().filter(|layer| layer.contributes);
            examined.layers.extend(contributing.map(|layer| layer.file.clone()));
        }
        saw_every_view &= resolved.is_ok();
        let failure = resolved.and_then(|_| try_printing(engine, reader, path)).err();
        examined.findings.extend(failure.map(|error| Diagnostic::failure(path, error)));
    }
    examined.findings.extend(outcomes.findings(saw_every_view));
    examined
}

/// JSON and TOML can't hold every value.
fn try_printing(engine: &Engine, reader: &Reader, path: &ViewPath) -> Result<()> {
    match Rendering::of(path) {
        Some(Rendering::Json | Rendering::Toml) => Renderer::new(engine, reader, path)?.write(&mut std::io::sink()),
        _ => Ok(()),
    }
}
