//! Metadata that does nothing, or more than was meant.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::super::confs::is_global_only;
use super::super::layers::Holders;
use super::super::layout::Layout;
use super::super::metadata::{Metadata, encode, object_of};
use super::super::owner::{Owner, Side};
use super::super::tree::confs_of;
use crate::format::conf::{ConfFile, DEFAULT_STANZA};
use crate::model::{Code, Diagnostic, Result, Severity, Text};
use crate::source::Reader;

/// Categories whose objects are files, and not the stanzas of a conf.
const FILE_CATEGORIES: &[&str] =
    &["views", "nav", "panels", "html", "manager", "models", "lookups", "alerts", "searchscripts"];

pub fn check(
    reader: &Reader,
    layout: &Layout,
    owner: &Owner,
    metadata: &Metadata,
    findings: &mut Vec<Diagnostic>,
) -> Result<()> {
    find_orphans(reader, layout, owner, metadata, findings);
    for conf in &confs_of(reader, owner)?.0 {
        if !owner.is_system() && !is_global_only(conf) && metadata.may_export(conf) {
            find_exported_defaults(reader, layout, owner, metadata, conf, findings);
        }
    }
    Ok(())
}

/// The stanzas of one conf that an owner's metadata may be about.
struct Objects {
    /// The owner's files and the system's. What an app's rule does to a system object is not known.
    files: Vec<Arc<ConfFile>>,
    own: Vec<Arc<ConfFile>>,
    by_lower_case: std::cell::OnceCell<HashMap<Vec<u8>, Text>>,
}

impl Objects {
    /// `None` if no layer has such a conf, or a file can't be read.
    fn load(reader: &Reader, layout: &Layout, owner: &Owner, conf: &str) -> Option<Objects> {
        let own = owner.read(reader, conf).ok()?;
        let mut files = own.clone();
        for system in &layout.parts.systems {
            files.extend(system.read(reader, conf).ok()?);
        }
        if files.is_empty() && Holders::load(reader, layout, conf).ok()?.0.is_empty() {
            return None;
        }
        Some(Objects { files, own, by_lower_case: Default::default() })
    }

    fn has(&self, name: &[u8]) -> bool {
        self.files.iter().any(|file| file.stanzas.contains_key(name))
    }

    fn in_any_case(&self, name: &[u8]) -> Option<&Text> {
        let names = self.own.iter().flat_map(|file| file.stanzas.keys());
        let index =
            self.by_lower_case.get_or_init(|| names.map(|name| (name.to_ascii_lowercase(), name.clone())).collect());
        index.get(&name.to_ascii_lowercase())
    }
}

fn find_orphans(reader: &Reader, layout: &Layout, owner: &Owner, metadata: &Metadata, findings: &mut Vec<Diagnostic>) {
    let mut by_conf = HashMap::default();
    for file in &metadata.files {
        for (name, stanza) in &file.stanzas {
            let [category, object, rest @ ..] = &object_of(name)[..] else { continue };
            let conf = &*category.lossy();
            let has_rule = stanza.get(b"export").or(stanza.get(b"access")).is_some();
            if !has_rule
                || FILE_CATEGORIES.contains(&conf)
                || conf.contains(['/', '\0'])
                || object.contains(&b'*')
                || **object == *DEFAULT_STANZA
            {
                continue;
            }
            let objects = by_conf.entry(category.clone()).or_insert_with(|| Objects::load(reader, layout, owner, conf));
            let Some(objects) = objects else { continue };
            if objects.has(object) {
                continue;
            }
            // The name may be in another case, or have a slash that is not percent-encoded.
            let whole = name.split_once_str("/").and_then(|(_, whole)| objects.in_any_case(whole));
            let fix = match (whole, objects.in_any_case(object), rest) {
                (Some(meant), ..) | (_, Some(meant), []) => format!("write [{conf}/{}]", encode(meant)),
                (_, Some(meant), [key, ..]) => format!("write [{conf}/{}/{}]", encode(meant), encode(key)),
                (None, None, _) => "correct the name, or delete the stanza".to_owned(),
            };
            let message = format!("{} has no [{object}] in {conf}.conf, so this rule applies to nothing", owner.path);
            let finding = Diagnostic::warning(Code::OrphanMetadata, file.origin(stanza.line), message, fix);
            findings.push(finding.rated(Severity::Note));
        }
    }
}

fn find_exported_defaults(
    reader: &Reader,
    layout: &Layout,
    owner: &Owner,
    metadata: &Metadata,
    conf: &str,
    findings: &mut Vec<Diagnostic>,
) {
    let gate = metadata.gate(conf, true, None).enter(DEFAULT_STANZA);
    // A [default] matters only where another app has stanzas for it to reach.
    let reaches_others = || {
        Holders::load(reader, layout, conf)
            .is_ok_and(|holders| holders.0.iter().any(|holder| holder.owner.path != owner.path))
    };
    for file in owner.read(reader, conf).unwrap_or_default() {
        let Some(defaults) = file.stanzas.get(DEFAULT_STANZA) else { continue };
        let keys = defaults.settings.iter().map(|setting| &setting.key);
        let exported: Vec<String> = keys.filter(|key| gate.enter(key).is_open()).map(Text::to_string).collect();
        if exported.is_empty() || !reaches_others() {
            continue;
        }
        let more = if exported.len() > 3 { format!(" and {} more", exported.len() - 3) } else { String::new() };
        let message = format!(
            "this [default] is exported, so every app's {conf}.conf stanzas inherit {}{more}",
            exported[..exported.len().min(3)].join(", ")
        );
        let fix = format!(
            "unless they are meant for every app, move the settings into the app's own stanzas, or put export = none under [{conf}/default] in {}",
            owner.metadata_file(Side::Local)
        );
        findings.push(Diagnostic::warning(Code::ExportedDefault, file.origin(defaults.line), message, fix));
    }
}
