//! The secrets of a whole source: those that are exposed, and those to keep out of the findings.

use std::sync::Arc;

use foldhash::HashSet;

use super::Finding;
use super::snippet::snippets;
use crate::engine::Engine;
use crate::model::secrets::Marks;
use crate::model::{Code, Diagnostic};
use crate::report::files::written;
use crate::report::{Mask, mask};
use crate::source::{Reader, top_of_repository};

/// Marks a file that no view shows.
pub fn mark_file(engine: &Engine, reader: &Reader, path: &str, marks: &mut Marks) {
    marks.add_all(&written::document(engine, reader, path), &mask::declared(engine, reader, path));
}

/// A finding for each credential in clear text that others can read.
pub fn exposures(engine: &Engine, reader: &Reader, marks: &Marks) -> Vec<Diagnostic> {
    if marks.exposed.is_empty() {
        return Vec::new();
    }
    let files = engine.files(true);
    let kept: HashSet<&String> = files.paths().collect();
    let mut findings = Vec::new();
    for (origin, key) in &marks.exposed {
        let on_disk = engine.source.disk_path(&origin.file);

        let is_shared = on_disk
            .is_none_or(|path| top_of_repository(&path).is_some() && kept.contains(&files.real_name(&origin.file)));
        let (place, fix) = match () {
            () if is_shared => {
                ("a repository or an archive", "change the secret, and keep the new one encrypted or out of this file")
            }
            () if reader.is_world_readable(&origin.file) => (
                "a file that every user can read",
                "change the secret if others had access, and let only the service's own user read the file",
            ),
            () => continue,
        };

        let message = format!("{key} has a credential in clear text, in {place}");
        findings.push(Diagnostic::warning(Code::ExposedSecret, origin.clone(), message, fix));
    }
    findings
}

/// Masks the findings of one file, and gives each its snippet.
pub fn with_snippets(
    engine: &Engine,
    reader: &Reader,
    diagnostics: &[Diagnostic],
    marks: &Arc<Marks>,
    show_secrets: bool,
) -> Vec<Finding> {
    let path = &diagnostics[0].origin.file;
    let mask = Mask::with_marks(mask::declared(engine, reader, path), marks.clone(), show_secrets);
    let file = written::document(engine, reader, path);
    // The file may hold secrets that no view does, and the views know of secrets that the file alone does not show.
    let own = mask.over(&file);
    let lines = || diagnostics.iter().map(|diagnostic| diagnostic.origin.line).filter(|line| *line > 0);
    let (by_views, by_file) = (snippets(&file, lines(), &mask), snippets(&file, lines(), &own));
    let finding = |diagnostic: &Diagnostic| {
        let hide = |sentence: &str| own.sentence(&mask.sentence(sentence));
        let line = diagnostic.origin.line;
        let snippet = by_views.get(&line).filter(|snippet| by_file.get(&line) == Some(snippet));
        Finding {
            key: snippet.map(|snippet| snippet.key.clone()),
            snippet: snippet.map(|snippet| snippet.text.clone()),
            diagnostic: Diagnostic {
                message: hide(&diagnostic.message),
                fix: hide(&diagnostic.fix),
                ..diagnostic.clone()
            },
        }
    };
    diagnostics.iter().map(finding).collect()
}
