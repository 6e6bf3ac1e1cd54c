//! Metadata that does nothing, or more than was meant.

use super::super::context::is_global_only;
use super::super::layers::Holders;
use super::super::metadata::{Metadata, object_of};
use super::super::read_conf;
use super::super::tree::confs_of;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Diagnostic, Result, Severity};
use crate::source::Reader;

/// Categories whose objects are files, and not the stanzas of a conf.
const FILE_CATEGORIES: &[&str] =
    &["views", "nav", "panels", "html", "manager", "models", "lookups", "alerts", "searchscripts"];

pub fn check(reader: &Reader, owner: &str, metadata: &Metadata, findings: &mut Vec<Diagnostic>) -> Result<()> {
    let files = |conf: &str| {
        ["local", "default"].map(|folder| read_conf(reader, &format!("{owner}/{folder}/{conf}.conf")).ok().flatten())
    };
    let mut by_conf = foldhash::HashMap::default();
    for file in &metadata.files {
        for (name, stanza) in &file.stanzas {
            let [category, object, ..] = &object_of(name)[..] else { continue };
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
            let own_files = by_conf.entry(category.clone()).or_insert_with(|| files(conf));
            let is_here = own_files.iter().flatten().any(|file| file.stanzas.contains_key(object));
            let is_a_conf = || {
                Holders::load(reader, conf).is_ok_and(|holders| !holders.0.is_empty())
                    || confs_of(reader, "system").is_ok_and(|confs| confs.0.contains(conf))
            };
            if !is_here && is_a_conf() {
                let message = format!("{owner} has no [{object}] in {conf}.conf, so this rule applies to nothing");
                findings.push(
                    Diagnostic::warning(
                        "orphan-metadata",
                        file.origin(stanza.line),
                        message,
                        "correct the name, or delete the stanza",
                    )
                    .rated(Severity::Note),
                );
            }
        }
    }
    for conf in confs_of(reader, owner)?
        .0
        .iter()
        .filter(|conf| owner != "system" && !is_global_only(conf) && metadata.may_export(conf))
    {
        let gate = metadata.gate(conf, true, None).enter(DEFAULT_STANZA);
        // A [default] matters only where another app has stanzas for it to reach.
        let reaches_others =
            || Holders::load(reader, conf).is_ok_and(|holders| holders.0.iter().any(|holder| holder.app.path != owner));
        for file in files(conf).iter().flatten() {
            let Some(defaults) = file.stanzas.get(DEFAULT_STANZA) else { continue };
            let exported: Vec<String> = defaults
                .settings
                .iter()
                .filter(|setting| gate.enter(&setting.key).is_open())
                .map(|setting| setting.key.to_string())
                .collect();
            if !exported.is_empty() && reaches_others() {
                let more = if exported.len() > 3 { format!(" and {} more", exported.len() - 3) } else { String::new() };
                let message = format!(
                    "this [default] is exported, so every app's {conf}.conf stanzas inherit {}{more}",
                    exported[..exported.len().min(3)].join(", ")
                );
                let fix = format!(
                    "move the settings into the app's own stanzas, or put export = none under [{conf}/default] in its metadata"
                );
                findings.push(Diagnostic::warning("exported-default", file.origin(defaults.line), message, fix));
            }
        }
    }
    Ok(())
}
