//! Splunk's own mistakes. Each file here finds one family of them.

mod btool;
mod ignored;
mod keys;
pub mod lines;
mod names;
mod objects;
mod owners;
mod precedence;
mod redundant;

use super::confs::is_global_only;
use super::host::Host;
use super::layout::Layout;
use super::metadata::Metadata;
use super::owner::read_conf;
use crate::format::conf::ConfFile;
use crate::model::{Code, Diagnostic, Result, Severity};
use crate::source::Reader;
use keys::ValidKeys;
use names::StanzaNames;
use owners::Owners;

pub fn run(host: &Host, reader: &Reader, done_with: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
    let (owners, mut findings) = (Owners::load(host, reader)?, Vec::new());
    let is_windows = host.paths(reader).is_ok_and(|paths| paths.is_windows);
    for owner in &owners.shared {
        ignored::check_names(reader, owner, is_windows, &mut findings);
        let Ok(metadata) = Metadata::load(reader, owner) else { continue };
        findings.extend_from_slice(&metadata.warnings);
        objects::check(reader, &host.layout, owner, &metadata, &mut findings)?;
    }
    for (conf, holders) in &owners.by_conf {
        let mut valid_keys = ValidKeys::load(reader, &owners.shared, conf)?;
        let names = StanzaNames::load(reader, &host.layout, conf);

        for (owner, side) in holders.iter().flat_map(|owner| owner.sides().map(move |side| (owner, side))) {
            // A file that can't be read fails its views, and is reported with them.
            let Ok(Some(file)) = read_conf(reader, &owner.conf_file(side, conf)) else { continue };
            findings.extend_from_slice(&file.warnings);
            check_spelling(&file, &names, &mut valid_keys, &mut findings);
            if owner.is_users() {
                ignored::check_users_file(&file, conf, host.layout.app_named(&owner.name).as_deref(), &mut findings);
            }
            lines::check(&file, conf, &mut findings);
        }
        precedence::check(host, reader, conf, holders, &mut findings);
        done_with(&format!("{conf}.conf"));
    }
    Ok(findings)
}

/// A stanza in the wrong case is the mistake, and not the keys under it.
fn check_spelling(file: &ConfFile, names: &StanzaNames, valid_keys: &mut ValidKeys, findings: &mut Vec<Diagnostic>) {
    for (name, stanza) in &file.stanzas {
        if let Some(right) = names.corrected(name) {
            let message =
                format!("the settings under [{name}] do not reach [{right}], because names are case-sensitive");
            let finding =
                Diagnostic::warning(Code::WrongCase, file.origin(stanza.line), message, format!("write [{right}]"));
            findings.push(finding.rated(Severity::Error));
        }
    }
    valid_keys.each_invalid(file, |stanza, setting, allowed| {
        if names.corrected(stanza).is_none() {
            findings.push(keys::describe(file, stanza, setting, allowed));
        }
    });
}

/// A default that loses is the system at work, and nobody should edit what Splunk ships.
pub fn rate(layout: &Layout, finding: Diagnostic, is_shipped: bool) -> Option<Diagnostic> {
    // In a conf that apps read, an access rule may hide the winner from a role that no known user has.
    let loses_for_everyone = || {
        let role = layout.role_of(&finding.origin.file);
        role.is_some_and(|role| role.is_administrators() && role.conf.as_deref().is_some_and(is_global_only))
    };
    match finding.code {
        Code::IdleLayer => None,
        Code::NeverWins if !loses_for_everyone() => None,
        _ if is_shipped => Some(finding.rated(Severity::Note)),
        _ => Some(finding),
    }
}
