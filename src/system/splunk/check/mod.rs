//! Splunk's own mistakes. Each file here finds one family of them.

mod keys;
mod lines;
mod objects;
mod precedence;
mod redundant;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::apps::{self, Apps};
use super::context::{ANY_APP, Context};
use super::metadata::Metadata;
use super::tree::confs_of;
use super::users::{Roles, folders_in};
use super::{Splunk, read_conf};
use crate::format::conf::ConfFile;
use crate::model::{Diagnostic, Node, Result, Severity, Text, Value};
use crate::source::Reader;
use crate::system::System;

/// The folders that hold `local/` and `default/`, and for each conf those that have it.
struct Owners {
    /// The system and the enabled apps.
    shared: Vec<String>,
    by_conf: BTreeMap<String, Vec<String>>,
}

impl Owners {
    fn load(reader: &Reader) -> Result<Owners> {
        let mut shared = vec!["system".to_owned()];
        shared.extend(apps::listed(reader, &Apps::load(reader)?.all).iter().map(|app| app.path.clone()));
        let mut all = shared.clone();
        for user in folders_in(reader, "users")? {
            all.extend(folders_in(reader, &format!("users/{user}"))?.iter().map(|app| format!("users/{user}/{app}")));
        }
        let mut by_conf: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for owner in all {
            confs_of(reader, &owner)?
                .0
                .iter()
                .for_each(|conf| by_conf.entry(conf.clone()).or_default().push(owner.clone()));
        }
        Ok(Owners { shared, by_conf })
    }
}

fn files_of<'a>(
    reader: &'a Reader,
    owners: &'a [String],
    conf: &'a str,
) -> impl Iterator<Item = Result<Arc<ConfFile>>> + 'a {
    let paths =
        owners.iter().flat_map(move |owner| ["local", "default"].map(|folder| format!("{owner}/{folder}/{conf}.conf")));
    paths.filter_map(|path| read_conf(reader, &path).transpose())
}

/// Each set of roles that some user has, and that access rules apply to.
fn role_sets(splunk: &Splunk, reader: &Reader) -> Result<Vec<Arc<Roles>>> {
    let mut sets = foldhash::HashSet::default();
    for user in &splunk.users(reader)? {
        sets.extend(
            splunk.roles_in(reader, Context::User { user, app: ANY_APP })?.filter(|roles| !roles.sees_everything),
        );
    }
    Ok(sets.into_iter().collect())
}

pub fn run(splunk: &Splunk, reader: &Reader, done_with: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
    let (owners, mut findings) = (Owners::load(reader)?, Vec::new());
    for owner in &owners.shared {
        let Ok(metadata) = Metadata::load(reader, owner) else { continue };
        findings.extend_from_slice(&metadata.warnings);
        objects::check(reader, owner, &metadata, &mut findings)?;
    }
    let role_sets = role_sets(splunk, reader)?;
    for (conf, holders) in &owners.by_conf {
        let mut valid_keys = keys::ValidKeys::load(reader, &owners.shared, conf)?;
        let secrets = splunk.secrets(reader, conf);
        // A file that can't be read fails its views, and is reported with them.
        for file in files_of(reader, holders, conf).flatten() {
            findings.extend_from_slice(&file.warnings);
            valid_keys.each_invalid(&file, |stanza, setting, allowed| {
                findings.push(keys::describe(&file, stanza, setting, allowed))
            });
            lines::check(&file, conf, &mut findings);
            lines::check_secrets(reader, &file, &secrets, &mut findings);
        }
        precedence::check(splunk, reader, conf, holders, &role_sets, &mut findings);
        done_with(&format!("{conf}.conf"));
    }
    Ok(findings)
}

impl Splunk {
    /// What `btool check` reports: the file's path on its own host, the stanza and key, and the setting.
    pub fn invalid_keys(
        &self,
        reader: &Reader,
        only_conf: Option<&str>,
        only_app: Option<&str>,
    ) -> Result<Vec<(String, [Text; 2], Node)>> {
        let (owners, host, mut invalid) = (Owners::load(reader)?, self.host.paths(reader)?, Vec::new());
        for (conf, mut holders) in
            owners.by_conf.into_iter().filter(|(conf, _)| only_conf.is_none_or(|only| only == conf))
        {
            holders.retain(|owner| only_app.is_none_or(|app| crate::source::split(owner).1 == app));
            let mut valid_keys = keys::ValidKeys::load(reader, &owners.shared, &conf)?;
            for file in files_of(reader, &holders, &conf) {
                let file = file?;
                valid_keys.each_invalid(&file, |stanza, setting, _| {
                    let node = Node::new(Value::String(setting.value.clone()), file.origin(setting.line));
                    invalid.push((host.absolute(&file.path), [stanza.clone(), setting.key.clone()], node));
                });
            }
        }
        Ok(invalid)
    }
}

/// A default that loses is the system at work, and nobody should edit what Splunk ships.
pub fn rate(splunk: &Splunk, finding: Diagnostic) -> Option<Diagnostic> {
    let file = &*finding.origin.file;
    match finding.code {
        "idle-layer" => None,
        "never-wins" if !file.contains("/local/") || file.starts_with("apps/learned/") => None,
        _ if splunk.is_shipped(&finding.origin) => Some(finding.rated(Severity::Note)),
        _ => Some(finding),
    }
}
