//! Which source to open, and with what options.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SystemName;
use crate::model::{Code, Error, Result};
use crate::system::ansible::AnsibleOptions;
use crate::system::hiera::HieraOptions;
use crate::system::options::{Surroundings, SystemOptions};
use crate::system::splunk::SplunkOptions;
use crate::system::stack::StackOptions;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// A folder, an archive, an inventory file, or `git:REV[:PATH]`.
    pub source: String,
    pub system: Option<SystemName>,
    pub options: Options,
    pub surroundings: Surroundings,
}

/// The system is known only once the source is open, so there is room for each one's options. It is also the shape of
/// an `effective.toml` that declares no view.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub splunk: SplunkOptions,
    pub hiera: HieraOptions,
    pub ansible: AnsibleOptions,
    pub stack: StackOptions,
    pub check: CheckOptions,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckOptions {
    pub allow: Vec<Code>,
}

impl Options {
    pub fn anchor(&mut self, folder: &Path) {
        self.splunk.anchor(folder);
        self.hiera.anchor(folder);
        self.ansible.anchor(folder);
    }

    pub fn over(self, weaker: Options) -> Options {
        Options {
            splunk: self.splunk.over(weaker.splunk),
            hiera: self.hiera.over(weaker.hiera),
            ansible: self.ansible.over(weaker.ansible),
            stack: self.stack.over(weaker.stack),
            check: CheckOptions { allow: [weaker.check.allow, self.check.allow].concat() },
        }
    }

    pub fn given_for(&self, system: SystemName) -> Vec<String> {
        match system {
            SystemName::Splunk => self.splunk.given(),
            SystemName::Hiera => self.hiera.given(),
            SystemName::Ansible => self.ansible.given(),
            SystemName::Stack => self.stack.given(),
        }
    }

    /// An option that would be ignored is an error.
    pub fn refuse_all_but(&self, system: SystemName) -> Result<()> {
        let own = self.given_for(system);
        let foreign =
            SystemName::ALL.into_iter().flat_map(|other| self.given_for(other)).find(|name| !own.contains(name));
        let Some(name) = foreign else { return Ok(()) };
        let option = if name == "from" { "a second --from".to_owned() } else { format!("--{name}") };
        Err(Error::Usage(format!("{option} does not apply to this {} source", system.as_str())))
    }
}

impl Request {
    /// Absolute, with links left as they are unless a `..` makes that impossible.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let path: PathBuf = self.surroundings.working_folder.join(path).components().collect();
        if path.components().any(|component| component == Component::ParentDir) {
            path.canonicalize().unwrap_or(path)
        } else {
            path
        }
    }

    /// Values that no file holds have no permissions to follow, and may be secrets.
    pub fn has_given_values(&self) -> bool {
        let Options { hiera, ansible, stack, .. } = &self.options;
        !hiera.set.is_empty() || !stack.set.is_empty() || ansible.has_given_values()
    }
}
