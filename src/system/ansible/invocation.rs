//! What the command line and the environment say. No file is read here, so none of it can go out of date.

use std::collections::BTreeMap;

use super::options::{AnsibleOptions, HashBehaviour};
use super::words;
use crate::model::{Error, Node, Result};
use crate::source::{Source, join, split};
use crate::system::glob::tidy;
use crate::system::options::Surroundings;

pub enum ExtraVars {
    Values(Node),
    File(String),
}

/// Every path is as the source's reader takes it.
pub struct Invocation {
    /// A file in the source's root, or empty if the root itself was named.
    pub source: String,
    /// In place of those that the source stands for.
    pub inventories: Vec<String>,
    pub more_inventories: Vec<String>,
    pub playbook_dir: Option<String>,
    pub playbook: Option<String>,
    /// Weakest first.
    pub extra_vars: Vec<ExtraVars>,
    pub merges_hashes: Option<bool>,
    pub skips_unknown: bool,
    pub resolves: bool,
    /// The source is one side of a comparison.
    pub is_compared: bool,
    pub environment: BTreeMap<String, String>,
    pub working_folder: String,
    /// An archive has no playbook folder outside itself.
    pub is_archive: bool,
}

impl Invocation {
    pub fn new(
        source: &Source,
        inventory: String,
        options: &AnsibleOptions,
        surroundings: &Surroundings,
    ) -> Result<Invocation> {
        let mut extra_vars = Vec::new();
        for text in &options.extra_vars {
            extra_vars.push(match text.strip_prefix('@') {
                Some(file) => ExtraVars::File(source.path_to(file.as_ref())),
                None => ExtraVars::Values(words::extra_vars(text)?),
            });
        }
        let playbook = options.playbook.as_ref().map(|path| source.path_to(path));
        let beside_playbook = playbook.as_ref().map(|path| split(path).0.to_owned());
        let invocation = Invocation {
            source: inventory,
            inventories: options.inventory.iter().map(|path| source.path_to(path)).collect(),
            resolves: options.resolve,
            is_compared: surroundings.is_compared,
            more_inventories: options.more_inventories.iter().map(|path| source.path_to(path)).collect(),
            playbook_dir: options.playbook_dir.as_ref().map(|path| source.path_to(path)).or(beside_playbook),
            playbook,
            extra_vars,
            merges_hashes: options.hash_behaviour.map(|how| how == HashBehaviour::Merge),
            skips_unknown: options.skip_unknown,
            environment: surroundings.environment.clone(),
            working_folder: source.path_to(&surroundings.working_folder),
            is_archive: source.is_archive(),
        };
        let reader = source.reader();
        if !invocation.source.is_empty() && !invocation.inventories.is_empty() {
            return Err(Error::Usage("the source is an inventory already; add another with a second --from".into()));
        }
        for path in invocation
            .inventories
            .iter()
            .chain(&invocation.more_inventories)
            .chain(&invocation.playbook)
            .chain(&invocation.playbook_dir)
        {
            if reader.kind(path)?.is_none() {
                return Err(Error::Usage(format!("{} does not exist", source.root.join(path).display())));
            }
        }
        Ok(invocation)
    }

    /// A path as Ansible's settings write it. `None` if it holds a variable that we are not given.
    pub fn resolve_path(&self, folder: &str, written: &str) -> Option<String> {
        let inside = |start: &str| written.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let path = if let Some(rest) = ["~", "$HOME", "${HOME}"].into_iter().find_map(inside) {
            join(self.environment.get("HOME")?, rest.trim_start_matches('/'))
        } else if let Some(rest) = ["{{CWD}}", "$PWD", "${PWD}"].into_iter().find_map(inside) {
            join(&self.working_folder, rest.trim_start_matches('/'))
        } else {
            join(folder, written)
        };
        let is_known = !path.contains('$') && !path.contains("{{") && !path.starts_with('~');
        if is_known { Some(tidy(&path)) } else { None }
    }
}
