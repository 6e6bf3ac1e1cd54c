//! Only the findings that an earlier version did not have, so that a team with old ones can stop new ones.

use foldhash::HashMap;

use super::{Check, Finding};
use crate::model::digest;
use crate::report::text::count;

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
