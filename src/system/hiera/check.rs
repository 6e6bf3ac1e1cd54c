//! Hiera's own mistakes: files that no node reads, and knockouts that never act.

use std::collections::BTreeMap;

use foldhash::HashSet;
use regex_lite::Regex;

use super::Hiera;
use super::config::{Backend, Config, Locations};
use super::deep::SPENT_KNOCKOUT;
use super::hierarchy::read_data;
use crate::model::{Diagnostic, Node, Origin, Removal, Result, Severity};
use crate::source::{Kind, Reader, join, split};
use crate::system::{System, glob};

pub struct DataFile {
    pub path: String,
    pub backend: Backend,
    /// Some facts would make a level name it.
    is_reachable: bool,
}

/// Every data file under the global and environment layers' data folders.
pub fn data_files(hiera: &Hiera, reader: &Reader) -> Result<Vec<DataFile>> {
    let interpolation = Regex::new(r"%\{[^}]*\}").expect("the pattern is valid");
    let (mut paths, mut reachable) = (BTreeMap::new(), HashSet::default());
    for config in hiera
        .global_config
        .iter()
        .map(String::as_str)
        .chain(["hiera.yaml"])
        .filter_map(|path| Config::load(reader, path).transpose())
    {
        for level in &config?.hierarchy {
            let datadir = level.datadir.split_once("%{").map_or(&*level.datadir, |(fixed, _)| split(fixed).0);
            for path in glob::expand(reader, &join(&glob::escape(datadir), "**/*.{yaml,yml,eyaml,json}"), Kind::File)?
                .0
                .iter()
                .filter(|_| !datadir.is_empty())
            {
                paths.insert(path.clone(), if path.ends_with(".json") { Backend::Json } else { Backend::Yaml });
            }
            let templates = match &level.locations {
                Locations::Paths(templates) | Locations::Globs(templates) => templates,
                Locations::Mapped { template, .. } => std::slice::from_ref(template),
            };
            for template in templates {
                reachable.extend(
                    glob::expand(reader, &interpolation.replace_all(&join(&level.datadir, template), "*"), Kind::File)?
                        .0
                        .iter()
                        .cloned(),
                );
            }
        }
    }
    Ok(paths
        .into_iter()
        .map(|(path, backend)| DataFile { is_reachable: reachable.contains(&path), path, backend })
        .collect())
}

pub fn run(hiera: &Hiera, reader: &Reader) -> Result<Vec<Diagnostic>> {
    let (mut read, mut knockouts, mut all_resolve) = (HashSet::default(), BTreeMap::new(), true);
    for view in hiera.survey(reader)? {
        // A node that fails is reported with the other views.
        let Ok(document) = hiera.document(reader, &view.path) else {
            all_resolve = false;
            continue;
        };
        read.extend(document.layers.iter().map(|layer| layer.file.clone()));
        note_knockouts(&document.root, &mut knockouts);
    }
    let mut findings = Vec::new();
    for file in data_files(hiera, reader)?.into_iter().filter(|file| !read.contains(&*file.path)) {
        let origin = Origin::new(&*file.path, 0);
        if !file.is_reachable {
            findings.push(Diagnostic::warning(
                "unread-file",
                origin,
                "no path in the hierarchy can name this file, so no node reads it",
                "correct its name or hiera.yaml, or delete it",
            ));
        } else if all_resolve {
            findings.push(
                Diagnostic::warning(
                    "unread-file",
                    origin,
                    "none of the nodes with facts reads this file",
                    "delete it, if no other node does",
                )
                .rated(Severity::Note),
            );
        }
        match read_data(reader, &file.path, &file.backend) {
            Ok(data) => findings.extend(data.iter().flat_map(|data| data.warnings.clone())),
            Err(error) => findings.push(Diagnostic::failure(&file.path, error)),
        }
    }
    let idle = knockouts.into_iter().filter(|(_, acts)| !acts).map(|(origin, _)| origin);
    findings.extend(idle.map(|origin| {
        Diagnostic::warning(
            "idle-knockout",
            origin,
            "this knockout removes nothing on any node",
            "delete it, or move it to the level just above the item",
        )
    }));
    Ok(findings)
}

/// For each line that takes an item out, whether it ever does.
fn note_knockouts(node: &Node, knockouts: &mut BTreeMap<Origin, bool>) {
    for Removal { by, reason, .. } in node.removals() {
        *knockouts.entry(by.clone()).or_default() |= **reason != *SPENT_KNOCKOUT;
    }
    node.own_children().for_each(|child| note_knockouts(child, knockouts));
}
