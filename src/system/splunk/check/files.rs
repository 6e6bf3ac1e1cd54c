//! What each file shows as it is written, before any merge.

use foldhash::HashSet;

use super::super::host::Host;
use super::super::owner::Owner;
use super::keys::ValidKeys;
use super::names::StanzaNames;
use super::{ignored, lines, scripts};
use crate::format::conf::ConfFile;
use crate::model::{Code, Diagnostic, Origin, Severity, Text};
use crate::source::Reader;

/// These change what a value is, so whatever else is wrong with that value follows from them.
const CAUSES: [Code; 6] = [
    Code::BackslashSpace,
    Code::ForgottenBackslash,
    Code::InlineComment,
    Code::InvalidKey,
    Code::InvisibleCharacter,
    Code::WrongCase,
];

#[derive(Default)]
pub struct Written {
    pub findings: Vec<Diagnostic>,
    /// The lines that one of the findings accounts for.
    pub settled: HashSet<Origin>,
    /// The lines of stanzas that may lack a key only because it is misspelt.
    pub beside_bad_keys: HashSet<Origin>,
    /// The stanzas that are misspelt or have such a key, by the names that were meant.
    pub flawed_stanzas: Vec<Text>,
}

pub struct Files<'a> {
    pub host: &'a Host,
    pub reader: &'a Reader<'a>,
    pub conf: &'a str,
    pub names: StanzaNames,
}

impl Files<'_> {
    pub fn check(&self, owner: &Owner, file: &ConfFile, valid_keys: &mut ValidKeys, written: &mut Written) {
        let mut findings = file.warnings.clone();
        for (name, stanza) in &file.stanzas {
            let lines = || stanza.settings.iter().map(|setting| setting.line).chain([stanza.line]);
            let before = findings.len();
            if let Some((meant, finding)) = self.names.check(name, file.origin(stanza.line)) {
                findings.push(finding);
                written.settled.extend(lines().map(|line| file.origin(line)));
                written.flawed_stanzas.push(meant);
                continue;
            }
            valid_keys.check(file, name, stanza, &mut findings);
            if findings.len() > before {
                written.beside_bad_keys.extend(lines().map(|line| file.origin(line)));
                written.flawed_stanzas.push(name.clone());
            }
        }
        if owner.is_users() {
            let app = self.host.layout.app_named(&owner.name);
            ignored::check_users_file(file, self.conf, app.as_deref(), &mut findings);
        } else {
            findings.extend(scripts::check(self.host, self.reader, owner, file, self.conf).unwrap_or_default());
        }
        lines::check(file, self.conf, &mut findings);
        settle(file, &findings, &mut written.settled);
        written.findings.extend(findings);
    }
}

fn settle(file: &ConfFile, findings: &[Diagnostic], settled: &mut HashSet<Origin>) {
    let mut starts = Vec::new();
    for Diagnostic { code, origin, severity, .. } in findings {
        if !CAUSES.contains(code) || *severity == Severity::Note {
            continue;
        }
        settled.insert(origin.clone());
        // A broken continuation is found below the first line of the value that it cuts short.
        if [Code::BackslashSpace, Code::ForgottenBackslash].contains(code) {
            if starts.is_empty() {
                starts.extend(file.stanzas.values().flat_map(|stanza| &stanza.settings).map(|setting| setting.line));
                starts.sort_unstable();
            }
            let above = starts[..starts.partition_point(|start| *start < origin.line)].last();
            settled.extend(above.map(|line| file.origin(*line)));
        }
    }
}
