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

use std::sync::Arc;

use super::confs::is_global_only;
use super::host::Host;
use super::layout::Layout;
use super::links::facts::HostFacts;
use super::links::resolver::Resolver;
use super::metadata::Metadata;
use super::owner::{Owner, read_conf};
use crate::model::{Code, Diagnostic, Result, Severity};
use crate::source::Reader;
use crate::system::Scope;
use dangling::Dangling;
use files::{Files, Written};
use keys::ValidKeys;
use names::StanzaNames;
use owners::Owners;
use references::References;
use values::Values;

/// What parts of a check have found. References are judged last, since one conf may account for another's.
#[derive(Default)]
struct Findings {
    settled: Vec<Diagnostic>,
    dangling: Dangling,
}

impl Findings {
    fn absorb(&mut self, other: Findings) {
        self.settled.extend(other.settled);
        self.dangling.absorb(other.dangling);
    }

    fn finish(mut self) -> Vec<Diagnostic> {
        self.settled.extend(self.dangling.into_findings());
        self.settled
    }
}

/// A share of a host's check that needs no other.
enum Part<'a> {
    /// Its files, their precedence, their values and the references that start in them.
    Conf(&'a str),
    /// Only the references that start in a conf.
    References(&'a str),
    /// What belongs to no conf: the names of an owner's files, its metadata and its dashboards.
    Folder(&'a Owner),
}

/// All of a host, on every core.
pub fn run(host: &Host, reader: &Reader, scope: &Scope) -> Result<Vec<Diagnostic>> {
    let (owners, facts, fork) = (Owners::load(host, reader)?, HostFacts::new(host, reader), reader.forks());
    // A base lies under every host of a fleet, and is nobody's to mend.
    let is_own = |owner: &&Arc<Owner>| !host.layout.is_from_base(owner);
    let mut confs: Vec<_> =
        owners.by_conf.iter().filter(|(_, holders)| holders.iter().any(|owner| is_own(&owner))).collect();
    // The longest parts start first, so that no core is left with one of them at the end.
    confs.sort_by_key(|(_, holders)| std::cmp::Reverse(holders.len()));
    let mut parts: Vec<Part> = confs
        .into_iter()
        .map(|(conf, _)| if scope.has(&format!("{conf}.conf")) { Part::Conf(conf) } else { Part::References(conf) })
        .collect();
    parts.extend(owners.shared.iter().chain(&owners.of_users).filter(is_own).map(|owner| Part::Folder(owner)));
    let mut findings = Findings::default();
    for found in crate::cores::map(&parts, |part| check_part(&facts, &fork(), &owners, part)) {
        findings.absorb(found?);
    }

    Ok(findings.finish())
}

fn check_part(facts: &HostFacts, reader: &Reader, owners: &Owners, part: &Part) -> Result<Findings> {
    match part {
        Part::Conf(conf) => check_conf(facts, reader, owners, conf),
        Part::References(conf) => Ok(check_references(facts, reader, owners, conf)),
        Part::Folder(owner) => check_folder(facts, reader, owner),
    }
}

fn check_references(facts: &HostFacts, reader: &Reader, owners: &Owners, conf: &str) -> Findings {
    let resolver = Resolver::new(facts, reader);
    let mut references = References::new(&resolver);
    if let Some(holders) = owners.by_conf.get(conf) {
        settings::walk(facts.host, reader, conf, holders, &mut [&mut references]);
    }
    Findings { settled: Vec::new(), dangling: references.dangling }
}

fn check_folder(facts: &HostFacts, reader: &Reader, owner: &Owner) -> Result<Findings> {
    let resolver = Resolver::new(facts, reader);
    let mut references = References::new(&resolver);
    let mut findings = references.check_dashboards(owner);
    if !owner.is_users() {
        let is_windows = facts.host.paths(reader).is_ok_and(|paths| paths.is_windows);
        ignored::check_names(reader, owner, is_windows, &mut findings, &mut references.dangling);
        if let Ok(metadata) = Metadata::load(reader, owner) {
            findings.extend_from_slice(&metadata.warnings);
            objects::check(reader, &facts.host.layout, owner, &metadata, &mut findings)?;
            references.check_access_rules(&metadata);
        }
    }
    Ok(Findings { settled: findings, dangling: references.dangling })
}

fn check_conf(facts: &HostFacts, reader: &Reader, owners: &Owners, conf: &str) -> Result<Findings> {
    let (host, Some(holders)) = (facts.host, owners.by_conf.get(conf)) else { return Ok(Findings::default()) };
    let (mut valid_keys, mut written) = (ValidKeys::load(reader, &owners.shared, conf)?, Written::default());
    let files = Files { host, reader, conf, names: StanzaNames::load(reader, facts, conf, &valid_keys) };
    for owner in holders.iter().filter(|owner| !host.layout.is_from_base(owner)) {
        // A file that can't be read fails its views, and is reported with them.
        for file in owner.sides().filter_map(|side| read_conf(reader, &owner.conf_file(side, conf)).ok()?) {
            files.check(owner, &file, &mut valid_keys, &mut written);
        }
    }
    let Written { mut findings, mut settled, beside_bad_keys, flawed_stanzas } = written;
    precedence::check(host, reader, conf, holders, &mut findings);

    let resolver = Resolver::new(facts, reader);
    let (mut values, mut references) = (Values::new(&mut valid_keys, facts.is_partial), References::new(&resolver));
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
    Ok(Findings { settled: findings, dangling })
}

/// A default that loses is the system at work, and nobody should edit what Splunk ships.
pub fn rate(layout: &Layout, finding: Diagnostic, is_shipped: bool) -> Option<Diagnostic> {
    // In a conf that apps read, an access rule may hide the winner from a role that no known user has.
    let loses_for_everyone = || {
        let role = layout.role_of(&finding.origin.file);
        role.is_some_and(|role| role.is_administrators() && role.conf.as_deref().is_some_and(is_global_only))
    };
    match finding.code {
        Code::NeverWins if !loses_for_everyone() => None,
        _ if is_shipped => Some(finding.rated(Severity::Note)),
        _ => Some(finding),
    }
}
