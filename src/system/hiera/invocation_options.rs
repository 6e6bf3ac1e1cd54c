//! What a Puppet environment's files can't say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::options::{Assignment, SystemOptions, anchor, one_or_more};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Hiera options")]
pub struct HieraOptions {
    /// A folder with one CERTNAME.json or .yaml for each node, or a file from PuppetDB [default: no facts]
    #[arg(long, global = true, value_name = "PATH")]
    pub facts: Option<PathBuf>,
    /// One more node, known only by its certname; repeatable
    #[arg(long, global = true, value_name = "NAME")]
    #[serde(deserialize_with = "one_or_more")]
    pub node: Vec<String>,
    /// By key, the merges that manifests ask for in ways that can't be read.
    #[arg(skip)]
    #[serde(alias = "merge")]
    pub merges: BTreeMap<String, serde_json::Value>,
    /// The global layer's hiera.yaml
    #[arg(long, global = true, value_name = "FILE")]
    pub hiera_config: Option<PathBuf>,
    /// An undefined variable is an error, as in Puppet 8
    #[arg(long, global = true)]
    pub strict: bool,
    /// Top-scope variables.
    #[arg(skip)]
    pub set: Vec<Assignment>,
    #[arg(skip)]
    pub skip_unknown: bool,
    /// One key, or `None` for all, and the strategy that its caller asks for.
    #[arg(skip)]
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub merge: Option<(Option<String>, String)>,
}

impl SystemOptions for HieraOptions {
    fn anchor(&mut self, folder: &Path) {
        anchor(self.facts.iter_mut().chain(&mut self.hiera_config), folder);
    }

    fn over(self, weaker: HieraOptions) -> HieraOptions {
        HieraOptions {
            facts: self.facts.or(weaker.facts),
            node: [weaker.node, self.node].concat(),
            merges: weaker.merges.into_iter().chain(self.merges).collect(),
            hiera_config: self.hiera_config.or(weaker.hiera_config),
            strict: self.strict || weaker.strict,
            set: [weaker.set, self.set].concat(),
            skip_unknown: self.skip_unknown || weaker.skip_unknown,
            merge: self.merge,
        }
    }
}
