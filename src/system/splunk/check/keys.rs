//! What `btool check` does: keys against the .spec files.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::super::read_conf;
use super::super::spec::{Section, Spec, key_prefix};
use crate::format::conf::{ConfFile, Setting, Stanza};
use crate::model::{Diagnostic, Result, Severity, Text, nearest};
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
    /// Splunk's own spec is the first. An app's spec often describes only some of its stanzas.
    has_system_spec: bool,
    is_inputs: bool,
    /// By which sections apply.
    allowed: HashMap<Vec<bool>, Allowed>,
    /// Splunk's own defaults use keys that its specs leave out, and what it ships is valid.
    shipped: HashSet<Text>,
}

impl ValidKeys {
    pub fn load(reader: &Reader, owners: &[String], conf: &str) -> Result<ValidKeys> {
        let specs =
            owners.iter().filter_map(|owner| Spec::read(reader, owner, conf).transpose()).collect::<Result<_>>()?;
        let has_system_spec = Spec::read(reader, "system", conf)?.is_some();
        let mut valid = ValidKeys { specs, has_system_spec, is_inputs: conf == "inputs", ..ValidKeys::default() };
        let Some(defaults) = read_conf(reader, &format!("system/default/{conf}.conf")).ok().flatten() else {
            return Ok(valid);
        };
        // An app's spec only adds to Splunk's. Alone, it would condemn every standard key.
        if !has_system_spec {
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
        let mut from_apps = self.specs.iter().skip(usize::from(self.has_system_spec)).flat_map(|spec| spec.sections());
        let is_described_by_app = from_apps.any(|section| !section.is_global() && section.applies_to(stanza));
        // A modular input is a script, and takes a script's settings.
        let applies = |section: &&Section| {
            section.applies_to(stanza) || self.is_inputs && is_described_by_app && section.applies_to(b"script://")
        };
        self.allowed.entry(sections().map(|section| applies(&section)).collect()).or_insert_with(|| {
            let keys = || sections().filter(applies).flat_map(Section::keys);
            let anything =
                (!self.has_system_spec && !is_described_by_app && keys().next().is_none()).then(Text::default);
            Allowed {
                exact: keys().cloned().collect(),
                prefixes: keys().filter_map(|key| Some(key.share(key_prefix(key)?))).chain(anything).collect(),
            }
        })
    }

    pub fn each_invalid(&mut self, file: &ConfFile, mut report: impl FnMut(&Text, &Setting, &Allowed)) {
        if self.specs.is_empty() {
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
            settings.iter().filter(|setting| !is_valid(setting)).for_each(|setting| report(name, setting, allowed));
        }
        self.shipped = shipped;
    }
}

pub fn describe(file: &ConfFile, stanza: &Text, Setting { key, line, .. }: &Setting, allowed: &Allowed) -> Diagnostic {
    let origin = file.origin(*line);
    if key.iter().any(|byte| b" \t|(\"".contains(byte)) {
        let message = "this line reads as a setting of its own, but looks like the rest of the value above";
        return Diagnostic::warning("forgotten-backslash", origin, message, "end the line above with a backslash")
            .rated(Severity::Error);
    }
    let whole = allowed.exact.iter().filter(|declared| declared.eq_ignore_ascii_case(key)).map(Text::to_string);
    let in_prefix = allowed.prefixes.iter().filter_map(|prefix| {
        let (head, tail) = key.split_at_checked(prefix.len())?;
        (head.eq_ignore_ascii_case(prefix) && tail.first().is_some_and(|mark| b"-.".contains(mark)))
            .then(|| format!("{prefix}{}", key.share(tail)))
    });
    if let Some(right) = whole.chain(in_prefix).min() {
        let message = format!("{key} is ignored, because keys are case-sensitive and this one is spelt {right}");
        return Diagnostic::warning("wrong-case", origin, message, format!("write {right}")).rated(Severity::Error);
    }
    let mut declared: Vec<String> = allowed.exact.iter().map(Text::to_string).collect();
    declared.sort();
    let fix = nearest(&key.lossy(), declared)
        .map_or("delete it, or declare it in the app's README/*.conf.spec".into(), |near| {
            format!("did you mean {near}?")
        });
    Diagnostic::warning("invalid-key", origin, format!("no spec declares {key} in [{stanza}]"), fix)
}
