//! Splunk's checks, on each combination of apps that some host has.

use foldhash::{HashMap, HashSet};

use super::super::check;
use super::super::hosts::Splunk;
use super::census::Hosts;
use super::{Group, Seat};
use crate::model::{Code, Diagnostic, Origin, Result};
use crate::source::Reader;
use crate::system::Scope;

impl Splunk {
    pub fn check_hosts(&self, reader: &Reader, scope: &Scope) -> Result<Vec<Diagnostic>> {
        let mut findings = self.fleet.findings(reader)?;
        findings.extend(self.fleet.changed_winners(reader, &self.host)?);
        findings.extend(self.check_sample(reader, scope)?);
        if self.fleet.site.has_own_host {
            findings.extend(check::run(&self.with_neighbours(reader, self.host.clone()), reader, scope)?);
        }
        Ok(findings)
    }

    /// A mistake on any host is a finding. A line is needless only if it is so on every host that has it.
    fn check_sample(&self, reader: &Reader, scope: &Scope) -> Result<HashSet<Diagnostic>> {
        let (sample, fork) = (self.fleet.sample(reader)?, reader.forks());
        let check = |hosts: &Hosts| {
            let reader = &fork();
            check::run(&self.with_neighbours(reader, self.host.with_layout(&hosts.layout)), reader, scope)
        };
        let (mut findings, mut needless) =
            (HashSet::default(), HashMap::<Origin, (Diagnostic, HashSet<usize>)>::default());
        for (index, found) in crate::cores::map(&sample.0, check).into_iter().enumerate() {
            for finding in found? {
                if finding.code != Code::Redundant {
                    findings.insert(finding);
                } else if is_real(&sample.0[index]) {
                    needless.entry(finding.origin.clone()).or_insert((finding, HashSet::default())).1.insert(index);
                }
            }
        }
        for (origin, (finding, on_hosts)) in needless {
            let has_line = |hosts: &&Hosts| hosts.layout.role_of(&origin.file).is_some();
            if sample.0.iter().filter(has_line).count() == on_hosts.len() {
                findings.insert(finding);
            }
        }
        Ok(findings)
    }
}

/// A class's clients may have more apps than its views do, and one of those may need a line.
fn is_real(hosts: &Hosts) -> bool {
    !matches!(Seat::of(&hosts.folders[0]).0, Seat::In(Group::Classes | Group::LoneApps, _))
}
