//! Splunk's checks, on each combination of apps that some host has.

use foldhash::HashMap;

use super::super::check;
use super::super::hosts::Splunk;
use crate::model::{Code, Diagnostic, Result};
use crate::source::Reader;

impl Splunk {
    pub fn check_hosts(&self, reader: &Reader, done_with: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        let mut findings = self.fleet.findings(reader)?;
        findings.extend(self.fleet.changed_winners(reader, &self.host)?);
        let (mut hosts_with, mut needless_on): (HashMap<String, usize>, HashMap<_, (Diagnostic, usize)>) = Default::default();
        for hosts in self.fleet.census(reader)? {
            let host = self.with_neighbours(reader, self.host.with_layout(&hosts.layout));
            for app in &hosts.layout.parts.apps {
                *hosts_with.entry(app.path.clone()).or_default() += 1;
            }
            for finding in check::run(&host, reader, &mut |_| ())? {
                if finding.code == Code::Redundant {
                    needless_on.entry(finding.origin.clone()).or_insert((finding, 0)).1 += 1;
                } else {
                    findings.push(finding);
                }
            }
        }
        let _ = (hosts_with, needless_on);
        if self.fleet.site.has_own_host {
            findings.extend(check::run(&self.with_neighbours(reader, self.host.clone()), reader, done_with)?);
        }
        Ok(findings)
    }
}
