//! Splunk's own mistakes. Each file here finds one family of them.

mod btool;
mod dangling;
mod files;
mod ignored;
mod keys;
pub mod lines;
mod names;
mod objects;
mod owners;
mod precedence;
mod redundant;
mod references;
mod scripts;
mod settings;
mod values;

use super::confs::is_global_only;
use super::host::Host;
use super::layout::Layout;
use super::links::resolver::Resolver;
use super::links::site::Site;
use super::metadata::Metadata;
use super::owner::read_conf;
use crate::model::{Code, Diagnostic, Result, Severity};
use crate::source::Reader;
use dangling::Dangling;
use files::{Files, Written};
use keys::ValidKeys;
use names::StanzaNames;
use owners::Owners;
use references::References;
use values::Values;

type Found = (Vec<Diagnostic>, Dangling);

pub fn run(host: &Host, reader: &Reader, done_with: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
    let (owners, site) = (Owners::load(host, reader)?, Site::new(host, reader)?);
    let (mut findings, mut dangling) = check_folders(&site, reader, &owners)?;
    for conf in owners.by_conf.keys() {
        let (more, references) = check_conf(&site, reader, &owners, conf)?;
        findings.extend(more);
        dangling.absorb(references);
        done_with(&format!("{conf}.conf"));
    }
    findings.extend(dangling.into_findings());
    Ok(findings)
}

/// What belongs to no one conf: the names of files, metadata and dashboards.
fn check_folders(site: &Site, reader: &Reader, owners: &Owners) -> Result<Found> {
    let (resolver, mut findings) = (Resolver::new(site, reader), Vec::new());
    let mut references = References::new(&resolver);
    let is_windows = site.host.paths(reader).is_ok_and(|paths| paths.is_windows);
    for owner in &owners.shared {
        ignored::check_names(reader, owner, is_windows, &mut findings, &mut references.dangling);
        let Ok(metadata) = Metadata::load(reader, owner) else { continue };
        findings.extend_from_slice(&metadata.warnings);
        objects::check(reader, &site.host.layout, owner, &metadata, &mut findings)?;
        references.check_access_rules(&metadata);
    }
    for owner in owners.shared.iter().chain(&owners.of_users) {
        findings.extend(references.check_dashboards(owner));
    }
    Ok((findings, references.dangling))
}

fn check_conf(site: &Site, reader: &Reader, owners: &Owners, conf: &str) -> Result<Found> {
    let (host, holders) = (site.host, &owners.by_conf[conf]);
    let (mut valid_keys, mut written) = (ValidKeys::load(reader, &owners.shared, conf)?, Written::default());
    let files = Files { host, reader, conf, names: StanzaNames::load(reader, &host.layout, conf, &valid_keys) };
    for owner in holders {
        // A file that can't be read fails its views, and is reported with them.
        for file in owner.sides().filter_map(|side| read_conf(reader, &owner.conf_file(side, conf)).ok()?) {
            files.check(owner, &file, &mut valid_keys, &mut written);
        }
    }
    let Written { mut findings, mut settled, beside_bad_keys, flawed_stanzas } = written;
    precedence::check(host, reader, conf, holders, &mut findings);

    let resolver = Resolver::new(site, reader);
    let (mut values, mut references) = (Values::new(&mut valid_keys), References::new(&resolver));
    settings::walk(host, reader, conf, holders, &mut [&mut values, &mut references]);
    for flaw in values.findings {
        let follows_from_bad_key = flaw.code == Code::IncompleteStanza && beside_bad_keys.contains(&flaw.origin);
        if !follows_from_bad_key && settled.insert(flaw.origin.clone()) {
            findings.push(flaw);
        }
    }
    let mut dangling = references.dangling;
    dangling.forget_lines(&settled);
    dangling.excuse(conf, flawed_stanzas);
    Ok((findings, dangling))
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
