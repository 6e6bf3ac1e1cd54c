//! Where an app goes when it is installed, upgraded or removed.

use super::apps::Apps;
use super::host::Host;
use super::hosts::Splunk;
use super::layout::{APPS, SYSTEM};
use super::owner::Side;
use crate::model::{Error, Result, nearest};
use crate::source::{Reader, Source, join};

/// What an upgrade keeps of an installed app.
pub const LOCAL_FILES: &[&str] = &["local", "metadata/local.meta"];

impl Splunk {
    /// The host at the top, or in a repository that is no host, the apps that it pushes.
    pub fn host_or_pushed_apps(&self) -> Host {
        if self.fleet.site.has_own_host { self.host.clone() } else { self.host.with_layout(&self.catalogue) }
    }

    /// The folders that an upgrade of Splunk replaces, each with its place in the stock `etc` at `base`.
    /// `None` for a source that has none of Splunk's own files.
    pub fn upgraded_folders(&self, stock: &Reader, base: &str) -> Result<Option<Vec<(String, String)>>> {
        if !self.fleet.site.is_installed {
            return Ok(None);
        }
        let mut apps = super::apps::folders_in(stock, &join(base, APPS))?;
        // A base that has been in use has add-ons too. Splunk names its newer bundled apps in lower case.
        apps.retain(|name| name.starts_with("splunk") || super::layout::Layout::app_in(APPS, name).is_packaged());
        let folders = apps.iter().map(|app| join(APPS, app)).chain([SYSTEM.to_owned()]);
        Ok(Some(folders.map(|folder| (folder.clone(), join(base, &folder))).collect()))
    }
}

impl Host {
    /// The folder of an app, enabled or not.
    pub fn installed_app(&self, reader: &Reader, name: &str) -> Result<String> {
        let apps = Apps::load(reader, &self.layout)?;
        apps.named(name).first().map(|app| app.path.clone()).ok_or_else(|| {
            Error::NoSuchPath(match nearest(name, apps.all.iter().map(|app| &app.name)) {
                Some(near) => format!("there is no app {name}; did you mean {near}?"),
                None => format!("there is no app {name}; \"effectivefs ls apps\" lists them"),
            })
        })
    }

    /// The folder that `package` would replace, or be unpacked into.
    pub fn place_for_app(&self, reader: &Reader, package: &Source) -> Result<String> {
        let has = |side: Side| package.reader().is_folder(side.name());
        let Some(name) =
            package.folder_name().filter(|_| has(Side::Default) == Ok(true) || has(Side::Local) == Ok(true))
        else {
            let path = package.root.display();
            return Err(Error::Usage(format!(
                "{path} is not a Splunk app: it has no folder with a default/ or local/"
            )));
        };
        match Apps::load(reader, &self.layout)?.named(&name).first().cloned().or_else(|| self.layout.app_named(&name)) {
            Some(app) => Ok(app.path.clone()),
            None => Err(Error::Usage(format!("this source has no folder of apps to install {name} in"))),
        }
    }
}
