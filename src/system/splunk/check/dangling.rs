//! The findings about references, gathered so that one mistake gives one finding.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::super::links::table::{Kind, Reference};
use crate::model::{Code, Diagnostic, Origin, Severity, Text};

/// One thing to put right: a name, as the files of one folder use it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mistake {
    code: Code,
    kind: Kind,
    name: String,
    folder: String,
}

#[derive(Default)]
pub struct Dangling {
    findings: BTreeMap<Mistake, Vec<Diagnostic>>,
    /// The lookups and lookup files that some search writes.
    written: HashSet<String>,
    /// A missing file's name, and that of a lookup which has it.
    lookups_of_files: Vec<(String, String)>,
    /// By conf, the stanzas that have a finding of their own, which is why they are missing or unfit.
    excused: HashSet<(String, Text)>,
}

impl Dangling {
    pub fn add(&mut self, reference: &Reference, folder: &str, finding: Diagnostic) {
        let (kind, name) = (reference.kind, reference.name.clone());
        let mistake = Mistake { code: finding.code, kind, name, folder: folder.to_owned() };
        self.findings.entry(mistake).or_default().push(finding);
    }

    pub fn note_written(&mut self, name: &str) {
        self.written.insert(name.to_owned());
    }

    pub fn note_lookup_of(&mut self, file: &str, lookup: &str) {
        self.lookups_of_files.push((file.to_owned(), lookup.to_owned()));
    }

    pub fn excuse(&mut self, conf: &str, stanzas: impl IntoIterator<Item = Text>) {
        self.excused.extend(stanzas.into_iter().map(|stanza| (conf.to_owned(), stanza)));
    }

    /// These lines have a finding already, of which a broken reference would be a consequence.
    pub fn forget_lines(&mut self, lines: &HashSet<Origin>) {
        for findings in self.findings.values_mut() {
            findings.retain(|finding| !lines.contains(&finding.origin));
        }
    }

    pub fn absorb(&mut self, other: Dangling) {
        for (mistake, findings) in other.findings {
            self.findings.entry(mistake).or_default().extend(findings);
        }
        self.written.extend(other.written);
        self.excused.extend(other.excused);
        self.lookups_of_files.extend(other.lookups_of_files);
    }

    pub fn into_findings(mut self) -> Vec<Diagnostic> {
        for (file, lookup) in self.lookups_of_files {
            if self.written.contains(&lookup) {
                self.written.insert(file);
            }
        }
        let mut all = Vec::new();
        for (mistake, mut findings) in self.findings {
            let Mistake { code, kind, name, .. } = mistake;
            let is_accounted_for = match code {
                Code::MissingFile => self.written.contains(&name),
                Code::NotExported | Code::NotReadable => false,
                _ => self.excused.contains(&(kind.conf().to_owned(), [kind.prefix(), &name].concat().into())),
            };
            if is_accounted_for {
                continue;
            }
            findings.sort_unstable();
            findings.dedup_by(|a, b| a.origin == b.origin);
            let mut findings = findings.into_iter();
            let Some(mut first) = findings.next() else { continue };
            if let Some(second) = findings.next() {
                let more =
                    if findings.len() > 0 { format!(" and in {} more places", findings.len()) } else { String::new() };
                // The message stays the same however many uses there are, so `check --since` still knows it.
                let verb =
                    if first.severity == Severity::Note { "it is also used" } else { "the same goes for its use" };
                first.fix = format!("{} ({verb} at {}{more})", first.fix, second.origin);
            }
            all.push(first);
        }
        all
    }
}
