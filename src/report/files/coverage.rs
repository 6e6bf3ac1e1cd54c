//! What a report on one source read, and what it left out.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use foldhash::HashSet;
use serde::Serialize;

use super::written;
use crate::engine::Engine;
use crate::model::{Diagnostic, Error, Result};
use crate::report::Terminal;
use crate::report::text::{FAINT, count, some_of};
use crate::source::Reader;
use crate::system::FileRole;

#[derive(Default, Serialize)]
pub struct Coverage {
    /// Files that the views were made from.
    pub read: usize,
    /// Configuration that no view shows, and of which only the syntax was checked.
    pub syntax_only: Vec<String>,
    /// By the reason why.
    pub left_out: BTreeMap<String, BTreeSet<String>>,
    /// Checks and contexts that were left out, in words.
    pub gaps: BTreeSet<String>,
    /// The files to account for, where that is not all of them.
    #[serde(skip)]
    pub only: Option<BTreeSet<String>>,
}

impl Coverage {
    /// Call it once the views have been resolved, with the files that were their `layers`. With `findings`, the
    /// configuration that no view shows has its syntax checked.
    pub fn add(
        &mut self,
        engine: &Engine,
        reader: &Reader,
        layers: &HashSet<crate::model::SourcePath>,
        mut findings: Option<&mut Vec<Diagnostic>>,
    ) {
        let files = engine.files(false);
        let read: HashSet<String> = engine.source.log.files().iter().map(|path| files.real_name(path)).collect();
        let layers: HashSet<String> = layers.iter().map(|path| files.real_name(path)).collect();
        for path in files.paths() {
            if layers.contains(path) {
                self.read += 1;
                continue;
            }
            if self.only.as_ref().is_some_and(|only| !only.contains(path)) {
                continue;
            }
            let reason = match engine.system.files().file_role(reader, path) {
                FileRole::Documentation | FileRole::Housekeeping => continue,
                FileRole::Configuration(_) if is_encrypted(reader, path) => "encrypted".to_owned(),
                FileRole::Configuration(format) if let Some(findings) = &mut findings => {
                    findings.extend(syntax_mistakes(engine, reader, path, format));
                    if read.contains(path) {
                        self.read += 1;
                    } else {
                        self.syntax_only.push(path.clone());
                    }
                    continue;
                }
                FileRole::Configuration(_) | FileRole::Data(_) if read.contains(path) => {
                    self.read += 1;
                    continue;
                }
                FileRole::Configuration(_) => "in no view that was compared".to_owned(),
                FileRole::Data(_) => "data for another program".to_owned(),
                FileRole::Opaque(_) if findings.is_some() && read.contains(path) => {
                    self.read += 1;
                    continue;
                }
                FileRole::Opaque(kind) => kind.to_owned(),
                FileRole::Unused(reason) => reason,
            };
            self.left_out.entry(reason).or_default().insert(path.clone());
        }
        self.gaps.extend(engine.found_in.iter().map(|folder| format!("everything outside {folder}")));
    }

    /// A verdict on nothing would pass for a clean one.
    pub fn require_something(&self, source: &str) -> Result<()> {
        if self.read + self.syntax_only.len() == 0 {
            return Err(Error::Usage(format!(
                "there is no configuration to read in {source}; name another with --from"
            )));
        }
        Ok(())
    }

    /// What a verdict rests on, and what it left out.
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = vec![format!("Read {}.", count(self.read, "file"))];
        if !self.syntax_only.is_empty() {
            let (number, names) = (count(self.syntax_only.len(), "file"), some_of(&self.syntax_only));
            sentences.push(format!("Checked only the syntax of {number} that no view shows: {names}"));
        }
        for (reason, files) in &self.left_out {
            let names = some_of(&Vec::from_iter(files));
            sentences.push(format!("Left out {} ({reason}): {names}", count(files.len(), "file")));
        }
        sentences.extend(self.gaps.iter().map(|gap| format!("Left out {gap}.")));
        sentences
    }

    pub fn write(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        out.new_part();
        self.sentences().iter().try_for_each(|sentence| out.line(FAINT, format_args!("{sentence}")))
    }
}

fn is_encrypted(reader: &Reader, path: &str) -> bool {
    matches!(reader.read(path), Ok(Some(bytes)) if written::is_encrypted(&bytes))
}

fn syntax_mistakes(engine: &Engine, reader: &Reader, path: &str, format: crate::system::FileFormat) -> Vec<Diagnostic> {
    let parsed = reader.read(path).and_then(|bytes| written::parse(path, bytes.unwrap_or_default(), format));
    match parsed {
        Ok(data) => {
            let mut mistakes = engine.system.files().check_file(reader, path);
            mistakes.extend(data.into_iter().flat_map(|data| data.warnings).filter(|warning| !warning.is_minor()));
            mistakes
        }
        Err(error) => vec![Diagnostic::failure(path, error)],
    }
}
