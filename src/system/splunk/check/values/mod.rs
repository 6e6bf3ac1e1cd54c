//! Values that Splunk can't use. `grammars` knows some keys by name, and `types` goes by the spec for the rest.

mod grammars;
mod schedule;
mod stanzas;
mod transforms;
mod types;

use super::super::confs::{TRANSFORMS, is_global_only};
use super::super::links::table::Setting;
use super::super::owner::Side;
use super::keys::ValidKeys;
use super::settings::{Place, Visitor};
use crate::model::{Code, Diagnostic, Map, Origin, Severity};
use crate::source::split;

/// A finding without its place. It names the key and never quotes the value, which may be a secret.
pub struct Flaw {
    code: Code,
    severity: Severity,
    message: String,
    fix: String,
}

impl Flaw {
    fn new(code: Code, message: impl Into<String>, fix: impl Into<String>) -> Flaw {
        Flaw { code, severity: Severity::Warning, message: message.into(), fix: fix.into() }
    }

    fn value(message: impl Into<String>, fix: impl Into<String>) -> Flaw {
        Flaw::new(Code::BadValue, message, fix)
    }

    fn rated(self, severity: Severity) -> Flaw {
        Flaw { severity, ..self }
    }

    fn at(self, origin: &Origin) -> Diagnostic {
        Diagnostic::warning(self.code, origin.clone(), self.message, self.fix).rated(self.severity)
    }
}

pub struct Values<'a> {
    valid_keys: &'a mut ValidKeys,
    is_partial: bool,
    paths_of_indexes: stanzas::IndexPaths,
    pub findings: Vec<Diagnostic>,
}

impl<'a> Values<'a> {
    pub fn new(valid_keys: &'a mut ValidKeys, is_partial: bool) -> Values<'a> {
        Values { valid_keys, is_partial, paths_of_indexes: Default::default(), findings: Vec::new() }
    }

    fn add(&mut self, mut flaw: Flaw, conf: &str, origin: &Origin) {
        // Another app can complete a global stanza, and a local file may lie over a default that was left out.
        let may_be_completed = is_global_only(conf) || split(split(&origin.file).0).1 == Side::Local.name();
        if flaw.code == Code::IncompleteStanza && self.is_partial && may_be_completed {
            flaw.severity = Severity::Note;
        }
        self.findings.push(flaw.at(origin));
    }
}

impl Visitor for Values<'_> {
    fn stanza(&mut self, place: Place, conf: &str, name: &str, stanza: &Map) {
        if let Some(flaw) = stanzas::check(conf, name, stanza) {
            self.add(flaw, conf, place.origin);
        }
        if conf == "indexes" {
            self.findings.extend(self.paths_of_indexes.add(name, stanza));
        }
    }

    fn setting(&mut self, place: Place, setting: &Setting) {
        let allowed = self.valid_keys.allowed_in(setting.stanza_name.as_bytes());
        let declarations = allowed.declarations(setting.key.as_bytes());
        let flaw = match setting.conf {
            TRANSFORMS => transforms::check(setting),
            _ => grammars::check(setting),
        };
        let flaw = flaw.or_else(|| types::check(setting, &declarations, self.valid_keys));
        if let Some(flaw) = flaw.or_else(|| types::deprecation(setting, &declarations)) {
            self.add(flaw, setting.conf, place.origin);
        }
    }
}

/// Whether it has a token, a variable or a placeholder, which is filled in before Splunk uses it.
fn is_template(text: &str) -> bool {
    text.contains('$') || text.contains("{{") || text.contains('<') && text.contains('>')
}
