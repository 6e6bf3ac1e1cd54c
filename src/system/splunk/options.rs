//! What a Splunk tree's files can't say.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::options::{Assignment, SystemOptions, anchor};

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
    /// A stock installation, as a folder or an archive, to lie under what is pushed and to supply specs
    #[arg(long, global = true, value_name = "ETC")]
    pub base: Option<PathBuf>,
    /// The deployment clients: Splunk's REST export as JSON or CSV, a CSV with some of its fields, or a name on each line
    #[arg(long, global = true, value_name = "FILE")]
    pub clients: Option<PathBuf>,
    /// One more client, such as web9,ip=10.0.0.9,utsname=linux-x86_64; repeatable
    #[arg(long, global = true, value_name = "NAME[,FIELD=VALUE...]")]
    pub client: Vec<String>,
    /// The deployment server's version [default: from splunk.version, else the newest]
    #[arg(long, global = true, value_name = "X.Y.Z")]
    pub splunk_version: Option<String>,
    /// A home-made folder that stands for deployment-apps
    #[arg(long, global = true, value_name = "FOLDER", hide_short_help = true)]
    pub deployment_apps: Option<PathBuf>,
    /// A home-made folder that stands for manager-apps
    #[arg(long, global = true, value_name = "FOLDER", hide_short_help = true)]
    pub manager_apps: Option<PathBuf>,
    /// A home-made folder that stands for shcluster/apps
    #[arg(long, global = true, value_name = "FOLDER", hide_short_help = true)]
    pub shcluster_apps: Option<PathBuf>,
    /// The file that stands for serverclass.conf
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    pub serverclass: Option<PathBuf>,
    /// A server class whose client puts its apps in manager-apps by its own choice; repeatable
    #[arg(long, global = true, value_name = "CLASS", hide_short_help = true)]
    pub manager_class: Vec<String>,
    /// A server class whose client puts its apps in shcluster/apps by its own choice; repeatable
    #[arg(long, global = true, value_name = "CLASS", hide_short_help = true)]
    pub deployer_class: Vec<String>,
    /// The name under which a source that is one app is installed [default: its folder's]
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    pub app_name: Option<String>,
}

impl SplunkOptions {
    /// Whether they say where the source's parts are, so that nothing need be sought.
    pub fn maps_folders(&self) -> bool {
        [&self.deployment_apps, &self.manager_apps, &self.shcluster_apps].iter().any(|path| path.is_some())
    }
    pub fn given_roles(&self) -> Vec<(String, Vec<String>)> {
        let roles = |list: &str| list.split([',', ';']).map(|role| role.trim().to_owned()).collect();
        self.roles.iter().map(|Assignment { name, value }| (name.clone(), roles(value))).collect()
    }
}

impl SystemOptions for SplunkOptions {
    fn anchor(&mut self, folder: &Path) {
        let SplunkOptions { base, clients, deployment_apps, manager_apps, shcluster_apps, serverclass, .. } = self;
        anchor(
            [base, clients, deployment_apps, manager_apps, shcluster_apps, serverclass].into_iter().flatten(),
            folder,
        );
    }

    fn over(self, mut weaker: SplunkOptions) -> SplunkOptions {
        weaker.roles.retain(|user| self.roles.iter().all(|given| given.name != user.name));
        SplunkOptions {
            splunk_home: self.splunk_home.or(weaker.splunk_home),
            roles: [weaker.roles, self.roles].concat(),
            base: self.base.or(weaker.base),
            clients: self.clients.or(weaker.clients),
            client: [weaker.client, self.client].concat(),
            splunk_version: self.splunk_version.or(weaker.splunk_version),
            deployment_apps: self.deployment_apps.or(weaker.deployment_apps),
            manager_apps: self.manager_apps.or(weaker.manager_apps),
            shcluster_apps: self.shcluster_apps.or(weaker.shcluster_apps),
            serverclass: self.serverclass.or(weaker.serverclass),
            manager_class: [weaker.manager_class, self.manager_class].concat(),
            deployer_class: [weaker.deployer_class, self.deployer_class].concat(),
            app_name: self.app_name.or(weaker.app_name),
        }
    }
}
