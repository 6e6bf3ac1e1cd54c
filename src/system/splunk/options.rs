//! What a Splunk tree's files can't say.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::system::options::{Assignment, SystemOptions};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Splunk options")]
pub struct SplunkOptions {
    /// Where the tree lived on its own host; C:\... means Windows
    #[arg(long, global = true, value_name = "PATH")]
    pub splunk_home: Option<String>,
    /// Roles that are not on disk; repeatable
    #[arg(long, global = true, value_name = "USER=ROLE,ROLE")]
    pub roles: Vec<Assignment>,
}

impl SplunkOptions {
    pub fn given_roles(&self) -> Vec<(String, Vec<String>)> {
        let roles = |list: &str| list.split([',', ';']).map(|role| role.trim().to_owned()).collect();
        self.roles.iter().map(|Assignment { name, value }| (name.clone(), roles(value))).collect()
    }
}

impl SystemOptions for SplunkOptions {
    fn anchor(&mut self, _: &Path) {}

    fn over(self, mut weaker: SplunkOptions) -> SplunkOptions {
        weaker.roles.retain(|user| self.roles.iter().all(|given| given.name != user.name));
        SplunkOptions {
            splunk_home: self.splunk_home.or(weaker.splunk_home),
            roles: [weaker.roles, self.roles].concat(),
        }
    }
}
