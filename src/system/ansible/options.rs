//! What an inventory's files can't say.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::options::{SystemOptions, anchor, one_or_more};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Ansible options")]
pub struct AnsibleOptions {
    /// Which of a project's inventories to read; repeatable [default: from ansible.cfg, else the only one]
    #[arg(short, long, global = true, value_name = "PATH")]
    #[serde(deserialize_with = "one_or_more")]
    pub inventory: Vec<PathBuf>,
    /// Give each host's variables as this playbook's tasks see them
    #[arg(long, global = true, value_name = "FILE")]
    pub playbook: Option<PathBuf>,
    /// Evaluate Jinja. What can't be known stays as written
    #[arg(long, global = true)]
    pub resolve: bool,
    /// Where the playbook's group_vars and host_vars are [default: the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub playbook_dir: Option<PathBuf>,
    /// K=V, JSON or @FILE; repeatable
    #[arg(short, long, global = true, value_name = "VARS")]
    pub extra_vars: Vec<String>,
    /// How a hash combines with a lower one [default: from ansible.cfg, else replace]
    #[arg(long, global = true, value_name = "HOW")]
    pub hash_behaviour: Option<HashBehaviour>,
    /// More inventories, after the source itself.
    #[arg(skip)]
    #[serde(rename = "from")]
    pub more_inventories: Vec<PathBuf>,

    #[arg(skip)]
    pub skip_unknown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum HashBehaviour {
    Replace,
    Merge,
}

impl AnsibleOptions {
    pub fn asks_for(variable: &str) -> bool {
        variable == "HOME" || variable.starts_with("ANSIBLE_")
    }

    pub fn has_given_values(&self) -> bool {
        self.extra_vars.iter().any(|vars| !vars.starts_with('@'))
    }
}

impl SystemOptions for AnsibleOptions {
    fn anchor(&mut self, folder: &Path) {
        anchor(self.playbook_dir.iter_mut().chain(&mut self.playbook).chain(&mut self.more_inventories), folder);
        anchor(&mut self.inventory, folder);
        for vars in &mut self.extra_vars {
            if let Some(file) = vars.strip_prefix('@') {
                *vars = format!("@{}", folder.join(file).display());
            }
        }
    }

    fn over(self, weaker: AnsibleOptions) -> AnsibleOptions {
        AnsibleOptions {
            playbook_dir: self.playbook_dir.or(weaker.playbook_dir),
            extra_vars: [weaker.extra_vars, self.extra_vars].concat(),
            hash_behaviour: self.hash_behaviour.or(weaker.hash_behaviour),
            more_inventories: [weaker.more_inventories, self.more_inventories].concat(),
            inventory: if self.inventory.is_empty() { weaker.inventory } else { self.inventory },
            playbook: self.playbook.or(weaker.playbook),
            resolve: self.resolve || weaker.resolve,
            skip_unknown: self.skip_unknown || weaker.skip_unknown,
        }
    }
}
