//! Folds the merged `[default]` into each stanza, by reference.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::apps::{self, Apps};
use super::layout::Layout;
use super::spec::Spec;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Entries, Key, Node, Result, Step, Text, Value, Weigh};
use crate::source::Reader;

pub const WINDOWS_SCHEMES: &[&str] = &[
    "WinEventLog", "admon", "perfmon", "powershell", "powershell2", "WinRegMon", "WinNetMon", "WinPrintMon",
    "MonitorNoHandle",
];

/// The schemes of modular inputs.
#[derive(Default)]
pub struct Schemes(HashSet<Text>);

impl Weigh for Schemes {
    fn weight(&self) -> usize {
        64 * self.0.len()
    }
}

impl Schemes {
    pub fn load(reader: &Reader, layout: &Layout, is_windows: bool) -> Result<Arc<Schemes>> {
        reader.cached(&layout.cache_key(if is_windows { "windows" } else { "" }), |reader| {
            let mut schemes: HashSet<Text> = [Text::from("journald")].into_iter().collect();
            if is_windows {
                schemes.extend(WINDOWS_SCHEMES.iter().map(|scheme| Text::from(*scheme)));
            }
            for app in &Apps::load(reader, layout)?.all {
                let spec = Spec::read(reader, app, "inputs");
                if !matches!(spec, Ok(None)) && apps::disabled_by(reader, app)?.is_none() {
                    schemes.extend(
                        spec?
                            .iter()
                            .flat_map(|spec| spec.stanza_names())
                            .filter_map(|name| Some(scheme_of(name)?.into())),
                    );
                }
            }
            Ok(Schemes(schemes))
        })
    }

    pub fn contains(&self, name: &[u8]) -> bool {
        self.0.contains(name)
    }

    /// The scheme of a `scheme://name` stanza, if it is modular.
    pub fn of<'a>(&self, stanza: &'a [u8]) -> Option<&'a [u8]> {
        scheme_of(stanza).filter(|scheme| self.contains(scheme))
    }
}

fn scheme_of(stanza: &[u8]) -> Option<&[u8]> {
    stanza.split_once_str("://").map(|(scheme, _)| scheme)
}

/// A stanza's own settings, marked as they look to a stanza that inherits them.
fn inherited_from(stanzas: &Entries, name: &[u8]) -> Entries {
    let note = format!("inherited from [{}]", name.as_bstr()).into();
    let mut settings =
        stanzas.get(&Key::from(name)).and_then(Node::as_map).map(|stanza| stanza.own().clone()).unwrap_or_default();
    Node::record_on_all(settings.values_mut(), &Step::Note(note));
    settings
}

/// `[scheme://x]` inherits from `[scheme]`, and from `[default]` only `host` and `index`.
fn inherited_by_modular_input(stanzas: &Entries, scheme: &[u8], defaults: &Entries) -> Entries {
    let mut settings = inherited_from(stanzas, scheme);
    for key in ["host", "index"].map(Key::from) {
        let reason = || format!("[{}] is nearer than [default]", scheme.as_bstr()).into();
        if let Some(default) = defaults.get(&key) {
            settings.insert_below(&key, default, reason);
        }
    }
    settings.sort();
    settings
}

pub fn apply(stanzas: &mut Entries, conf: &str, schemes: &Schemes) {
    let defaults = Arc::new(inherited_from(stanzas, DEFAULT_STANZA));
    let mut by_scheme: HashMap<Text, Arc<Entries>> = HashMap::default();
    for scheme in stanzas.keys().filter_map(|key| schemes.of(&key.name)) {
        by_scheme
            .entry(scheme.into())
            .or_insert_with(|| Arc::new(inherited_by_modular_input(stanzas, scheme, &defaults)));
    }
    for (Key { name, .. }, node) in stanzas.iter_mut() {
        let inherited = match schemes.of(name) {
            Some(scheme) => by_scheme.get(scheme),
            None if **name == *DEFAULT_STANZA || conf == "indexes" && name.starts_with(b"provider-family:") => None,
            None => Some(&defaults),
        };
        if let Value::Map(stanza) = &mut node.value {
            stanza.inherit(inherited.cloned());
        }
    }
}
