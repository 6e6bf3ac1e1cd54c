//! Keys against the .spec files.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::super::confs::{INPUTS, well_known};
use super::super::links::spelling::is_slip;
use super::super::owner::{Owner, Side, read_conf};
use super::super::spec::{Declaration, Section, Spec};
use crate::format::conf::{ConfFile, DEFAULT_STANZA, Setting, Stanza};
use crate::model::{Code, Diagnostic, Result, Severity, Text, nearest};
use crate::source::Reader;

/// splunkd writes the first into any stanza. Apps set the second for versions that are newer than the specs at hand.
const UNIVERSAL: &[&str] = &["disabled", "python.required"];
/// A custom key that is this short is easily one letter from a standard one.
const SHORTEST_SLIP: usize = 7;

/// The number of a spec, and that of a section in it.
type SectionId = (usize, usize);

/// The keys that one combination of spec sections allows.
#[derive(Default)]
pub struct Allowed {
    exact: HashMap<Text, SmallVec<[Declaration; 1]>>,
    patterns: Vec<Declaration>,
    /// No spec says anything about such a stanza.
    takes_anything: bool,
}

impl Allowed {
    fn has(&self, key: &[u8]) -> bool {
        self.takes_anything || self.exact.contains_key(key) || self.patterns.iter().any(|pattern| pattern.declares(key))
    }

    /// Those that spell the key out, else the patterns that it fits.
    pub fn declarations(&self, key: &[u8]) -> SmallVec<[&Declaration; 2]> {
        match self.exact.get(key) {
            Some(declarations) => declarations.iter().collect(),
            None => self.patterns.iter().filter(|pattern| pattern.declares(key)).collect(),
        }
    }

    fn slip_of(&self, key: &[u8]) -> Option<&Text> {
        self.exact.keys().filter(|declared| is_slip(key, declared)).min()
    }
}

#[derive(Default)]
pub struct ValidKeys {
    specs: Vec<Arc<Spec>>,
    /// How many of them, from the first, are Splunk's own. An app's spec often describes only some of its stanzas.
    system_specs: usize,
    is_inputs: bool,
    /// Each app may bring sections of its own, so they are filed by their heads, and those by their length.
    by_head: BTreeMap<usize, HashMap<Text, Vec<SectionId>>>,
    /// By the sections that apply.
    allowed: HashMap<Vec<SectionId>, Rc<Allowed>>,
    /// The stanza that was asked about last, since its keys come one after another.
    recent: (Vec<u8>, Option<Rc<Allowed>>),
    /// Splunk's own defaults use keys that its specs leave out, and what it ships is valid.
    undeclared: HashSet<Text>,
    shipped: HashMap<Text, Vec<Text>>,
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
            // Some apps ship a spec that is all comments.
            let has_keys = |spec: &Arc<Spec>| spec.sections().iter().any(|section| !section.declarations.is_empty());
            valid.specs.extend(Spec::read(reader, owner, conf)?.filter(|spec| owner.is_system() || has_keys(spec)));
            if owner.is_system() {
                valid.system_specs = valid.specs.len();
                defaults = read_conf(reader, &owner.conf_file(Side::Default, conf)).ok().flatten().or(defaults);
            }
        }
        let is_splunks = well_known().any(|known| known == conf);
        // An app's spec only adds to Splunk's. Alone, it would condemn every standard key.
        if valid.system_specs == 0 && (defaults.is_some() || is_splunks) {
            return Ok(ValidKeys::default());
        }
        for (number, spec) in valid.specs.iter().enumerate() {
            let has_use = |(_, section): &(usize, &Section)| !section.is_global() || !section.declarations.is_empty();
            for (index, section) in spec.sections().iter().enumerate().filter(has_use) {
                let head = section.name.share(section.head());
                valid.by_head.entry(head.len()).or_default().entry(head).or_default().push((number, index));
            }
        }
        let Some(defaults) = defaults else { return Ok(valid) };
        let (mut undeclared, mut total) = (0, 0);
        for (name, stanza) in &defaults.stanzas {
            let allowed = valid.allowed_in(name);
            for Setting { key, value, .. } in &stanza.settings {
                total += 1;
                valid.shipped.entry(key.clone()).or_default().push(value.clone());
                if !allowed.has(key) {
                    undeclared += 1;
                    valid.undeclared.insert(key.clone());
                }
            }
        }
        // Where most of what Splunk ships is undeclared, the keys are data and the spec is no list of them.
        if undeclared > 100 && 2 * undeclared > total {
            return Ok(ValidKeys::default());
        }
        Ok(valid)
    }

    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        self.specs.iter().flat_map(|spec| spec.sections())
    }

    fn sections_for(&self, stanza: &[u8]) -> Vec<SectionId> {
        let mut found: Vec<SectionId> = if stanza == DEFAULT_STANZA {
            self.by_head.values().flat_map(HashMap::values).flatten().copied().collect()
        } else {
            let filed = self.by_head.range(..=stanza.len()).filter_map(|(length, heads)| heads.get(&stanza[..*length]));
            filed.flatten().copied().collect()
        };
        found.retain(|(spec, section)| self.specs[*spec].sections()[*section].applies_to(stanza));
        found
    }

    pub fn allowed_in(&mut self, stanza: &[u8]) -> Rc<Allowed> {
        if let (name, Some(allowed)) = &self.recent
            && name == stanza
        {
            return allowed.clone();
        }
        let section = |(spec, section): &SectionId| &self.specs[*spec].sections()[*section];
        let mut applying = self.sections_for(stanza);
        let is_described_by_app = applying.iter().any(|id| id.0 >= self.system_specs && !section(id).is_global());
        // A modular input is a script, and takes a script's settings.
        if self.is_inputs && (is_described_by_app || stanza.starts_with(b"journald")) {
            applying.extend(self.sections_for(b"script://"));
        }
        applying.sort_unstable();
        applying.dedup();
        let allowed = self.allowed.entry(applying).or_insert_with_key(|applying| {
            let mut allowed = Allowed::default();
            for declaration in applying.iter().flat_map(|id| &section(id).declarations) {
                if declaration.is_pattern() {
                    allowed.patterns.push(declaration.clone());
                } else {
                    allowed.exact.entry(declaration.key.clone()).or_default().push(declaration.clone());
                }
            }
            let is_empty = allowed.exact.is_empty() && allowed.patterns.is_empty();
            allowed.takes_anything = self.system_specs == 0 && !is_described_by_app && is_empty;
            Rc::new(allowed)
        });
        self.recent = (stanza.to_vec(), Some(allowed.clone()));
        allowed.clone()
    }

    pub fn accepts_anything(&self) -> bool {
        self.specs.is_empty()
    }

    /// The values that system/default gives a key, in any stanza.
    pub fn shipped_values(&self, key: &[u8]) -> &[Text] {
        self.shipped.get(key).map_or(&[], Vec::as_slice)
    }

    fn is_valid(&self, allowed: &Allowed, key: &[u8]) -> bool {
        allowed.has(key) || self.undeclared.contains(key) || UNIVERSAL.iter().any(|name| name.as_bytes() == key)
    }

    /// As `btool check` sees it.
    pub fn each_invalid(&mut self, file: &ConfFile, mut report: impl FnMut(&Text, &Setting)) {
        for (name, Stanza { settings, .. }) in &file.stanzas {
            let allowed = self.allowed_in(name);
            for setting in settings.iter().filter(|setting| !self.is_valid(&allowed, &setting.key)) {
                report(name, setting);
            }
        }
    }

    pub fn check(&mut self, file: &ConfFile, name: &Text, stanza: &Stanza, findings: &mut Vec<Diagnostic>) {
        let allowed = self.allowed_in(name);
        for setting @ Setting { key, line, .. } in &stanza.settings {
            if allowed.exact.contains_key(key) {
                continue;
            }
            if !self.is_valid(&allowed, key) {
                findings.push(self.describe(file, name, setting, &allowed));
            } else if !self.shipped.contains_key(key)
                && key.len() > SHORTEST_SLIP
                && key.strip_prefix(b"action.").is_none_or(|action| action.contains(&b'.'))
                && allowed.patterns.iter().any(|pattern| pattern.declares(key))
                && let Some(meant) = allowed.slip_of(key)
            {
                // A wildcard such as a role's `<capability>` takes any name, so btool passes this.
                let message = format!("{key} is not the setting {meant}, so Splunk takes it for a custom one");
                findings.push(Diagnostic::warning(
                    Code::InvalidKey,
                    file.origin(*line),
                    message,
                    format!("did you mean {meant}?"),
                ));
            }
        }
    }

    fn describe(
        &self,
        file: &ConfFile,
        stanza: &Text,
        Setting { key, line, .. }: &Setting,
        allowed: &Allowed,
    ) -> Diagnostic {
        let origin = file.origin(*line);
        if key.find_byteset(b" \t|(\"").is_some() {
            let message = "this line reads as a setting of its own, but looks like the rest of the value above";
            return Diagnostic::warning(
                Code::ForgottenBackslash,
                origin,
                message,
                "end the line above with a backslash",
            )
            .rated(Severity::Error);
        }
        let in_class = |pattern: &Declaration| {
            let prefix = pattern.prefix();
            let end = key.find_byteset(b"-_.").filter(|_| prefix.ends_with(b"-")).map_or(prefix.len(), |end| end + 1);
            let (head, tail) = key.split_at_checked(end)?;
            let meant = [prefix, tail].concat();
            if is_slip(head, prefix) && pattern.declares(&meant) { Some(Text::from(meant)) } else { None }
        };
        let whole = allowed.exact.keys().filter(|declared| declared.eq_ignore_ascii_case(key)).min().cloned();
        let meant = whole.or_else(|| allowed.patterns.iter().find_map(in_class));
        if let Some(right) = meant.as_ref().filter(|meant| meant.eq_ignore_ascii_case(key)) {
            let message = format!("{key} is ignored, because keys are case-sensitive and this one is spelt {right}");
            return Diagnostic::warning(Code::WrongCase, origin, message, format!("write {right}"))
                .rated(Severity::Error);
        }
        let mut declared: Vec<_> = allowed.exact.keys().map(Text::lossy).collect();
        declared.sort();
        let near = meant.map(|meant| meant.to_string()).or_else(|| Some(nearest(&key.lossy(), declared)?.into_owned()));
        let has_key = |section: &&Section| section.declarations.iter().any(|declaration| declaration.key == *key);
        let homes: Vec<String> =
            self.sections().filter(has_key).take(4).map(|home| format!("[{}]", home.name)).collect();
        // An app's own code may read a key that no spec declares, so deleting it is never known to be safe.
        let fix = match near {
            _ if (1..4).contains(&homes.len()) => format!("the spec has it under {}", homes.join(" and ")),
            Some(near) => format!("did you mean {near}?"),
            None => {
                "check its name and its stanza; if an app reads it, declare it in that app's README/*.conf.spec".into()
            }
        };
        Diagnostic::warning(Code::InvalidKey, origin, format!("no spec declares {key} in [{stanza}]"), fix)
    }
}
