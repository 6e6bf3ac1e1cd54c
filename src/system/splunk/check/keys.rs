//! Keys against the .spec files.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::super::confs::INPUTS;
use super::super::owner::{Owner, Side, read_conf};
use super::super::spec::{Section, Spec, key_prefix};
use crate::format::conf::{ConfFile, Setting, Stanza};
use crate::model::{Code, Diagnostic, Result, Severity, Text, nearest};
use crate::source::Reader;

/// splunkd writes these into any stanza.
const UNIVERSAL: &[&str] = &["disabled"];

/// The keys that one combination of spec sections allows.
#[derive(Default)]
pub struct Allowed {
    exact: HashSet<Text>,
    prefixes: HashSet<Text>,
}

impl Allowed {
    fn has(&self, key: &[u8]) -> bool {
        self.exact.contains(key) || (0..=key.len().min(100)).any(|end| self.prefixes.contains(&key[..end]))
    }
}

#[derive(Default)]
pub struct ValidKeys {
    specs: Vec<Arc<Spec>>,
    /// How many of them, from the first, are Splunk's own. An app's spec often describes only some of its stanzas.
    system_specs: usize,
    is_inputs: bool,
    /// By which sections apply.
    allowed: HashMap<Vec<bool>, Allowed>,
    /// Splunk's own defaults use keys that its specs leave out, and what it ships is valid.
    shipped: HashSet<Text>,
}

impl ValidKeys {
    /// `owners` start with the system.
    pub fn load(reader: &Reader, owners: &[Arc<Owner>], conf: &str) -> Result<ValidKeys> {
        let (mut valid, mut defaults) = (ValidKeys { is_inputs: conf == INPUTS, ..ValidKeys::default() }, None);
        // Splunk writes this conf itself, with keys that its spec does not list.
        if conf == "migration" {
            return Ok(valid);
        }
        for owner in owners {
            valid.specs.extend(Spec::read(reader, owner, conf)?);
            if owner.is_system() {
                valid.system_specs = valid.specs.len();
                defaults = read_conf(reader, &owner.conf_file(Side::Default, conf)).ok().flatten().or(defaults);
            }
        }
        let Some(defaults) = defaults else { return Ok(valid) };
        // An app's spec only adds to Splunk's. Alone, it would condemn every standard key.
        if valid.system_specs == 0 {
            return Ok(ValidKeys::default());
        }
        let (mut undeclared, mut total) = (0, 0);
        for (name, stanza) in &defaults.stanzas {
            let allowed = valid.allowed_in(name);
            undeclared += stanza.settings.iter().filter(|setting| !allowed.has(&setting.key)).count();
            total += stanza.settings.len();
        }
        // Where most of what Splunk ships is undeclared, the keys are data and the spec is no list of them.
        if undeclared > 100 && 2 * undeclared > total {
            return Ok(ValidKeys::default());
        }
        valid.shipped =
            defaults.stanzas.values().flat_map(|stanza| &stanza.settings).map(|setting| setting.key.clone()).collect();
        Ok(valid)
    }

    fn allowed_in(&mut self, stanza: &[u8]) -> &Allowed {
        let sections = || self.specs.iter().flat_map(|spec| spec.sections());
        let mut from_apps = self.specs.iter().skip(self.system_specs).flat_map(|spec| spec.sections());
        let is_described_by_app = from_apps.any(|section| !section.is_global() && section.applies_to(stanza));
        // A modular input is a script, and takes a script's settings.
        let applies = |section: &&Section| {
            section.applies_to(stanza) || self.is_inputs && is_described_by_app && section.applies_to(b"script://")
        };
        self.allowed.entry(sections().map(|section| applies(&section)).collect()).or_insert_with(|| {
            let keys = || sections().filter(applies).flat_map(Section::keys);
            let is_undescribed = self.system_specs == 0 && !is_described_by_app && keys().next().is_none();
            // Every key starts with the empty prefix.
            let anything = is_undescribed.then(Text::default);
            Allowed {
                exact: keys().cloned().collect(),
                prefixes: keys().filter_map(|key| Some(key.share(key_prefix(key)?))).chain(anything).collect(),
            }
        })
    }

    pub fn accepts_anything(&self) -> bool {
        self.specs.is_empty()
    }

    pub fn each_invalid(&mut self, file: &ConfFile, mut report: impl FnMut(&Text, &Setting, &Allowed)) {
        if self.accepts_anything() {
            return;
        }
        let shipped = std::mem::take(&mut self.shipped);
        for (name, Stanza { settings, .. }) in &file.stanzas {
            let allowed = self.allowed_in(name);
            let is_valid = |setting: &&Setting| {
                allowed.has(&setting.key)
                    || shipped.contains(&setting.key)
                    || UNIVERSAL.iter().any(|key| setting.key == **key)
            };
            for setting in settings.iter().filter(|setting| !is_valid(setting)) {
                report(name, setting, allowed);
            }
        }
        self.shipped = shipped;
    }
}

pub fn describe(file: &ConfFile, stanza: &Text, Setting { key, line, .. }: &Setting, allowed: &Allowed) -> Diagnostic {
    let origin = file.origin(*line);
    if key.iter().any(|byte| b" \t|(\"".contains(byte)) {
        let message = "this line reads as a setting of its own, but looks like the rest of the value above";
        return Diagnostic::warning(Code::ForgottenBackslash, origin, message, "end the line above with a backslash")
            .rated(Severity::Error);
    }
    let whole = allowed.exact.iter().filter(|declared| declared.eq_ignore_ascii_case(key)).map(Text::to_string);
    let in_prefix = allowed.prefixes.iter().filter_map(|prefix| {
        let (head, tail) = key.split_at_checked(prefix.len())?;
        let is_class = head.eq_ignore_ascii_case(prefix) && tail.first().is_some_and(|mark| b"-.".contains(mark));
        if is_class { Some(format!("{prefix}{}", key.share(tail))) } else { None }
    });
    if let Some(right) = whole.chain(in_prefix).min() {
        let message = format!("{key} is ignored, because keys are case-sensitive and this one is spelt {right}");
        return Diagnostic::warning(Code::WrongCase, origin, message, format!("write {right}")).rated(Severity::Error);
    }
    let mut declared: Vec<String> = allowed.exact.iter().map(Text::to_string).collect();
    declared.sort();
    // An app's own code may read a key that no spec declares, so deleting it is never known to be safe.
    let fix = match nearest(&key.lossy(), declared) {
        Some(near) => format!("did you mean {near}?"),
        None => "check its name and its stanza; if an app reads it, declare it in that app's README/*.conf.spec".into(),
    };
    Diagnostic::warning(Code::InvalidKey, origin, format!("no spec declares {key} in [{stanza}]"), fix)
}
