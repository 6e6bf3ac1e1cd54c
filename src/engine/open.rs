//! Opens a source, and recognises its system from its contents.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Engine;
use super::recognise::{Recognised, SystemName, only_folder, recognise};
use crate::model::{Error, Result};
use crate::source::{Kind, Source, join};
use crate::system::ansible::Ansible;
use crate::system::hiera::Hiera;
use crate::system::splunk::{self, Splunk};
use crate::system::stack::Stack;
use crate::system::{Settings, System};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// A folder, an archive, an inventory file, or `git:REV[:PATH]`.
    pub source: String,
    pub system: Option<SystemName>,
    pub settings: Settings,
}

pub enum AppChange<'a> {
    /// A folder or a package.
    Install(&'a Path),
    Remove(&'a str),
}

impl Request {
    /// Absolute, with links left as they are unless a `..` makes that impossible.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let path: PathBuf = self.settings.working_folder.join(path).components().collect();
        if path.components().any(|component| component == Component::ParentDir) {
            path.canonicalize().unwrap_or(path)
        } else {
            path
        }
    }

    /// Values that no file holds have no permissions to follow, and may be secrets.
    pub fn has_given_values(&self) -> bool {
        !self.settings.set.is_empty() || self.settings.extra_vars.iter().any(|vars| !vars.starts_with('@'))
    }

    fn open_source(&self, progress: &dyn Fn(u64)) -> Result<Source> {
        if let Some(revision) = self.source.strip_prefix("git:") {
            let (revision, path) = revision.split_once(':').unwrap_or((revision, ""));
            return Source::git(self.absolute(path.as_ref()), &self.settings.working_folder, revision);
        }
        let path = self.absolute(self.source.as_ref());
        match path.metadata() {
            Ok(metadata) if metadata.is_file() && Source::is_archive_file(&path)? => {
                Source::archive(path, splunk::is_configuration, progress)
            }
            Ok(_) => Ok(Source::folder(path)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(Error::Usage(format!(
                "the source {} does not exist; name a folder, a .tar.gz or git:REV",
                self.source
            ))),
            Err(error) => Err(Error::unreadable(&self.source, error.kind())),
        }
    }
}

impl Engine {
    /// `progress` hears how many bytes of an archive have been read.
    pub fn open(request: Request, progress: &dyn Fn(u64)) -> Result<Engine> {
        let mut source = request.open_source(progress)?;
        let as_named = request.system.map(|system| Recognised { system, folder: String::new(), was_sought: false });
        let Some(Recognised { system: name, folder, was_sought }) =
            recognise(&source.reader(), request.system)?.or(as_named)
        else {
            return Err(Error::Usage(format!(
                "{} is not a Splunk etc (no system/ or apps/), a Puppet environment, an Ansible inventory or a folder with an effective.toml; name one with --from",
                request.absolute(request.source.as_ref()).display()
            )));
        };
        if !folder.is_empty() {
            source = source.enter(&folder);
        }
        let (settings, mut is_one_file) = (&request.settings, false);
        settings.refuse_foreign(name.as_str())?;
        let system: Box<dyn System> = match name {
            SystemName::Splunk => Box::new(Splunk::new(&source, settings)),
            SystemName::Stack => Box::new(Stack::new(settings)?),
            SystemName::Hiera => Box::new(Hiera::new(&source, settings)?),
            SystemName::Ansible => {
                let mut inventory = String::new();
                if source.reader().kind("")? == Some(Kind::File) {
                    (source, inventory) = source.step_out();
                    is_one_file = true;
                }
                Box::new(Ansible::new(&source, inventory, settings)?)
            }
        };
        Ok(Engine { source, system, request, is_one_file, found_in: was_sought.then_some(folder) })
    }

    /// The same Splunk tree as it would be with an app installed, upgraded or removed.
    pub fn with(self, change: AppChange) -> Result<Engine> {
        self.splunk()?;
        let (name, package) = match change {
            AppChange::Remove(name) => (name.to_owned(), None),
            AppChange::Install(path) => self.open_app(path).map(|(name, package)| (name, Some(package)))?,
        };
        let installed = ["peer-apps", "slave-apps", "apps"]
            .map(|folder| join(folder, &name))
            .into_iter()
            .find(|path| self.source.reader().is_folder(path) == Ok(true));
        if installed.is_none() && package.is_none() {
            return Err(self.absence(&self.source.reader(), &join("apps", &name)));
        }
        let at = installed.unwrap_or_else(|| join("apps", &name));
        Ok(Engine { source: self.source.replace(at, package, splunk::LOCAL_FILES), ..self })
    }

    fn open_app(&self, path: &Path) -> Result<(String, Source)> {
        let mut package =
            Request { source: path.to_string_lossy().into_owned(), ..self.request.clone() }.open_source(&|_| ())?;
        let mut name = package.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if let Some(folder) = package.is_archive().then(|| only_folder(&package.reader(), "")).flatten() {
            package = package.enter(&folder);
            name = folder;
        }
        if !package.reader().is_folder("default")? && !package.reader().is_folder("local")? {
            return Err(Error::Usage(format!("{} is not a Splunk app: it has no default/ or local/", path.display())));
        }
        Ok((name, package))
    }
}
