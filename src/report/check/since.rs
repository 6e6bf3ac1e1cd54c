//! Only the findings that an earlier version did not have, so that a team with old ones can stop new ones.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Check, Finding};
use crate::engine::Engine;
use crate::model::digest;
use crate::report::text::{count, some_of};
use crate::source::Changes;
use crate::system::{FileRole, Scope};

/// The files that differ between two versions, where each can reach only its own family of views.
pub struct Edits {
    pub(super) files: BTreeSet<String>,
    pub(super) scope: Scope,
}

impl Edits {
    /// `None` if the change may reach anything.
    pub fn between(earlier: &Engine, engine: &Engine) -> Option<Edits> {
        let (changes, reader) = (Changes::between(&earlier.source, &engine.source), engine.source.reader());
        let (mut files, mut families) = (BTreeSet::new(), BTreeSet::new());
        for path in changes.within("") {
            if matches!(
                engine.system.files().file_role(&reader, path),
                FileRole::Documentation | FileRole::Housekeeping
            ) {
                continue;
            }
            // A file that comes or goes can also make a folder an app, or end one.
            if [earlier, engine].iter().any(|side| !matches!(side.source.reader().kind(path), Ok(Some(_)))) {
                return None;
            }
            families.insert(engine.system.files().only_family(path)?);
            files.insert(path.to_owned());
        }
        // With no edit at all, an option such as --clients may still name a file that differs.
        (!files.is_empty()).then_some(Edits { files, scope: Scope::Edited(families) })
    }

    pub(super) fn gap(&self) -> String {
        format!("what can't be reached by the edits in {}", some_of(&Vec::from_iter(&self.files)))
    }
}

/// Ways to know a finding again, from the surest. No line number counts, and after a move no file's name does.
const LIKENESSES: [fn(&Finding) -> u128; 4] = [
    |finding| digest(&(finding.subject(), &finding.diagnostic.origin.file, &finding.key, &finding.snippet)),
    |finding| digest(&(finding.subject(), &finding.diagnostic.origin.file, &finding.key)),
    |finding| digest(&(finding.subject(), &finding.diagnostic.origin.file, &finding.snippet)),
    |finding| digest(&(finding.subject(), &finding.key, &finding.snippet)),
];

impl Finding {
    /// What is wrong, without the numbers of the lines that the message names.
    fn subject(&self) -> u128 {
        let words = self.diagnostic.message.split(|c: char| c.is_ascii_digit()).filter(|words| !words.is_empty());
        digest(&(self.diagnostic.code, self.diagnostic.severity, words.collect::<Vec<_>>()))
    }

    /// It stays the same while lines move.
    pub(super) fn fingerprint(&self) -> u128 {
        LIKENESSES[0](self)
    }
}

impl Check {
    /// Each earlier finding excuses one of these, so a second copy of an old mistake is new.
    pub fn keep_those_since(&mut self, earlier: Check, name: &str) {
        let (mut earlier, before) = (earlier.findings, self.findings.len());
        for likeness in LIKENESSES {
            let mut unmatched: HashMap<u128, Vec<Finding>> = HashMap::default();
            for finding in earlier {
                unmatched.entry(likeness(&finding)).or_default().push(finding);
            }
            self.findings.retain(|finding| unmatched.get_mut(&likeness(finding)).and_then(Vec::pop).is_none());
            earlier = unmatched.into_values().flatten().collect();
        }
        let known = before - self.findings.len();
        if known > 0 {
            self.coverage.gaps.insert(format!("{} that {name} has too", count(known, "finding")));
        }
    }
}
