//! Who may see an app's settings: `export` and `access` in its .meta files.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::owner::{Owner, Side, read_conf};
use super::roles::Roles;
use crate::format::conf::{ConfFile, DEFAULT_STANZA, Setting};
use crate::model::{Code, Diagnostic, Entries, KeyPath, Node, Origin, Result, Text, Value, Weigh};
use crate::source::Reader;

/// The rules at one level: the app, a conf, a stanza or a key.
#[derive(Default)]
pub struct Scope {
    export: Option<(bool, Origin)>,
    readers: Option<(Vec<Text>, Origin)>,
    writers: Option<(Vec<Text>, Origin)>,
    owner: Option<(Text, Origin)>,
    /// Whether a level below this one exports something.
    exports_below: bool,
    below: HashMap<Text, Scope>,
}

#[derive(Default)]
pub struct Metadata {
    app: Scope,
    pub files: Vec<Arc<ConfFile>>,
    pub warnings: Vec<Diagnostic>,
}

impl Weigh for Metadata {
    fn weight(&self) -> usize {
        self.files.iter().map(|file| file.weight() + file.stanzas.len() * 2 * size_of::<Scope>()).sum()
    }
}

/// The conf, stanza and key that a metadata stanza is about.
pub fn object_of(name: &Text) -> KeyPath {
    if name.is_empty() || **name == *DEFAULT_STANZA {
        return KeyPath::new();
    }
    name.splitn(3, |byte| *byte == b'/').map(|part| name.share(&std::borrow::Cow::from(percent_decode(part)))).collect()
}

/// A stanza's or a key's name, as a metadata stanza spells it.
pub fn encode(name: &[u8]) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');
    percent_encode(name, ESCAPED).to_string()
}

/// How to export `object`, which is spelt as in metadata.
pub fn export_advice(owner: &Owner, object: &str) -> String {
    format!("to share it, put export = system under [{object}] in {}", owner.metadata_file(Side::Local))
}

impl Metadata {
    pub fn load(reader: &Reader, owner: &Owner) -> Result<Arc<Metadata>> {
        reader.cached(&owner.cache_key(), |reader| {
            let mut metadata = Metadata::default();
            for side in owner.sides().rev() {
                let Some(file) = read_conf(reader, &owner.metadata_file(side))? else { continue };
                metadata.warnings.extend_from_slice(&file.warnings);
                for (name, stanza) in &file.stanzas {
                    for setting in &stanza.settings {
                        metadata.apply(name, setting, file.origin(setting.line));
                    }
                }
                metadata.files.push(file);
            }
            Ok(metadata)
        })
    }

    fn apply(&mut self, name: &Text, Setting { key, value, .. }: &Setting, origin: Origin) {
        match &**key {
            b"export" => {
                let exports = *value == *"system";
                if !exports && !value.is_empty() && *value != *"none" && *value != *"app" {
                    let message =
                        "only export = system exports, so this value is not applied and the object stays in its app";
                    self.warnings.push(Diagnostic::warning(
                        Code::UnappliedExport,
                        origin.clone(),
                        message,
                        "write export = system or export = none",
                    ));
                }
                self.scope(name, exports).export = Some((exports, origin));
            }
            b"access" => {
                let scope = self.scope(name, false);
                scope.readers = roles_that_may(value, b"read").map(|roles| (roles, origin.clone()));
                scope.writers = roles_that_may(value, b"write").map(|roles| (roles, origin));
            }
            b"owner" => self.scope(name, false).owner = Some((value.clone(), origin)),
            b"import" => {
                let message = "import is not applied: views show every app's exports";
                self.warnings.push(Diagnostic::warning(
                    Code::UnappliedImport,
                    origin,
                    message,
                    "compare this app's views with splunkd's",
                ));
            }
            _ => {}
        }
    }

    fn scope(&mut self, name: &Text, exports: bool) -> &mut Scope {
        object_of(name).into_iter().fold(&mut self.app, |scope, part| {
            scope.exports_below |= exports;
            scope.below.entry(part).or_default()
        })
    }

    /// The most specific `export`, `owner`, `read` and `write` that are set for a conf, a stanza or a key.
    pub fn permissions(&self, object: &[Text]) -> Entries {
        let (mut names, mut rules) = (object.iter(), Entries::default());
        for scope in std::iter::successors(Some(&self.app), |scope| scope.below.get(names.next()?)) {
            let mut set = |key: &str, value: Text, origin: &Origin| {
                rules.insert(key.into(), Node::new(Value::String(value), origin.clone()));
            };
            if let Some((exports, origin)) = &scope.export {
                set("export", if *exports { "system" } else { "none" }.into(), origin);
            }
            if let Some((owner, origin)) = &scope.owner {
                set("owner", owner.clone(), origin);
            }
            for (key, rule) in [("read", &scope.readers), ("write", &scope.writers)] {
                if let Some((roles, origin)) = rule {
                    set(key, bstr::join(", ", std::collections::BTreeSet::from_iter(roles)).into(), origin);
                }
            }
        }
        rules.sort();
        rules
    }

    /// Each role in an `access` rule that is in effect, with that rule's line.
    pub fn roles_named(&self) -> Vec<(&Text, &Origin)> {
        let (mut named, mut pending) = (Vec::new(), vec![&self.app]);
        while let Some(scope) = pending.pop() {
            for (roles, origin) in scope.readers.iter().chain(&scope.writers) {
                named.extend(roles.iter().map(|role| (role, origin)));
            }
            pending.extend(scope.below.values());
        }
        named
    }

    /// False only if nothing in `conf` is exported.
    pub fn may_export(&self, conf: &str) -> bool {
        let category = self.app.below.get(conf.as_bytes());
        let export = category.and_then(|scope| scope.export.as_ref()).or(self.app.export.as_ref());
        export.is_some_and(|(exports, _)| *exports) || category.is_some_and(|scope| scope.exports_below)
    }

    pub fn gate<'a>(&'a self, conf: &str, needs_export: bool, roles: Option<&'a Roles>) -> Gate<'a> {
        let outside = Gate {
            scope: None,
            export: None,
            denial: None,
            needs_export,
            roles: roles.filter(|roles| !roles.sees_everything),
        };
        outside.with(Some(&self.app)).enter(conf.as_bytes())
    }
}

/// The roles in one clause of `read : [ a, b ], write : [ c ]`.
fn roles_that_may(access: &Text, verb: &[u8]) -> Option<Vec<Text>> {
    let clause = access
        .split_str("]")
        .find(|clause| clause.trim_start_with(|c| c == ',' || c.is_whitespace()).starts_with(verb))?;
    let roles = clause.split_once_str("[")?.1.split_str(",").map(<[u8]>::trim_ascii).filter(|role| !role.is_empty());
    Some(roles.map(|role| access.share(role)).collect())
}

/// Why a setting is out of sight.
pub enum Refusal<'a> {
    /// With the line that says so, if one does.
    NotExported(Option<&'a Origin>),
    Denied {
        readers: &'a [Text],
        origin: &'a Origin,
    },
}

/// The rules that have built up on the way down to some level. The default gate lets everything through.
#[derive(Clone, Copy, Default)]
pub struct Gate<'a> {
    scope: Option<&'a Scope>,
    export: Option<&'a (bool, Origin)>,
    denial: Option<&'a (Vec<Text>, Origin)>,
    needs_export: bool,
    roles: Option<&'a Roles>,
}

impl<'a> Gate<'a> {
    pub fn enter(self, name: &[u8]) -> Gate<'a> {
        self.with(self.scope.and_then(|scope| scope.below.get(name)))
    }

    /// The most specific `export` wins, but `access` must hold at every level that has it.
    fn with(self, scope: Option<&'a Scope>) -> Gate<'a> {
        let denies = |(readers, _): &&(Vec<Text>, Origin)| {
            self.roles.is_some_and(|roles| !readers.iter().any(|role| *role == *"*" || roles.has(role)))
        };
        Gate {
            scope,
            export: scope.and_then(|scope| scope.export.as_ref()).or(self.export),
            denial: self.denial.or(scope.and_then(|scope| scope.readers.as_ref()).filter(denies)),
            ..self
        }
    }

    pub fn refusal(self) -> Option<Refusal<'a>> {
        if self.needs_export && !self.export.is_some_and(|(exports, _)| *exports) {
            return Some(Refusal::NotExported(self.export_rule()));
        }
        self.denial.map(|(readers, origin)| Refusal::Denied { readers, origin })
    }

    /// The `export` line that decides at this level.
    pub fn export_rule(self) -> Option<&'a Origin> {
        self.export.map(|(_, origin)| origin)
    }

    pub fn is_open(self) -> bool {
        self.refusal().is_none()
    }

    /// Whether this level, or anything below it, may be open.
    pub fn may_open(self) -> bool {
        self.is_open() || self.denial.is_none() && self.scope.is_some_and(|scope| scope.exports_below)
    }
}
