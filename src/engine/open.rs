//! Opens a source, and sets up its system.

use std::ops::Deref;
use std::path::Path;

use super::recognise::{Recognised, SystemName, only_folder, recognise};
use super::{Engine, Request, project_file};
use crate::model::{Error, Result};
use crate::source::{Kind, Source};
use crate::system::System;
use crate::system::ansible::Ansible;
use crate::system::hiera::Hiera;
use crate::system::splunk::{self, Splunk};
use crate::system::stack::Stack;

/// Whichever system a source turned out to be.
pub enum AnySystem {
    Splunk(Box<Splunk>),
    Other(Box<dyn System>),
}

impl Deref for AnySystem {
    type Target = dyn System;

    fn deref(&self) -> &Self::Target {
        match self {
            AnySystem::Splunk(splunk) => &**splunk,
            AnySystem::Other(system) => &**system,
        }
    }
}

pub enum AppChange<'a> {
    /// A folder or a package.
    Install(&'a Path),
    Remove(&'a str),
}

fn open_source(request: &Request, name: &str, progress: &dyn Fn(u64)) -> Result<Source> {
    if let Some(revision) = name.strip_prefix("git:") {
        let (revision, path) = revision.split_once(':').unwrap_or((revision, ""));
        return Source::git(request.absolute(path.as_ref()), &request.surroundings.working_folder, revision);
    }
    let path = request.absolute(name.as_ref());
    match path.metadata() {
        Ok(metadata) if metadata.is_file() && Source::is_archive_file(&path)? => {
            Source::archive(path, splunk::is_likely_read, progress)
        }
        Ok(_) => Ok(Source::folder(path)),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            Err(Error::Usage(format!("the source {name} does not exist; name a folder, a .tar.gz or git:REV")))
        }
        Err(error) => Err(Error::unreadable(name, error.kind())),
    }
}

/// Returns the path of its `etc`, as the source's reader takes it.
fn open_base(source: &mut Source, path: &Path, progress: &dyn Fn(u64)) -> Result<String> {
    let top = match source.path_to(path) {
        _ if path.is_file() => source.attach(path, splunk::is_likely_read, progress)?,
        outside if outside.starts_with("..") => path.to_string_lossy().into_owned(),
        inside => inside,
    };
    Splunk::base_at(&source.reader(), &top)?.filter(|etc| !etc.is_empty()).ok_or_else(|| no_base(path))
}

fn no_base(path: &Path) -> Error {
    Error::Usage(format!(
        "the base {} is no stock Splunk installation; name another folder or archive, which has an etc/system/default",
        path.display()
    ))
}

impl Engine {
    /// `progress` hears how many bytes of an archive have been read.
    pub fn open(request: Request, progress: &dyn Fn(u64)) -> Result<Engine> {
        let mut source = open_source(&request, &request.source, progress)?;
        let mut project = project_file::read(&source)?;
        let Recognised { system: name, folder, was_sought } = locate_system(&request, &source, project.as_ref())?;
        request.options.refuse_all_but(name)?;
        if !folder.is_empty() {
            source = source.enter(&folder);
            if project.is_none() {
                project = project_file::read(&source)?;
            }
        }
        let options = request.options.clone().over(project.unwrap_or_default());
        let (surroundings, mut is_one_file) = (&request.surroundings, false);
        let system = match name {
            SystemName::Splunk => {
                let base = options
                    .splunk
                    .base
                    .as_deref()
                    .map(|path| open_base(&mut source, &request.absolute(path), progress))
                    .transpose()?;
                AnySystem::Splunk(Box::new(Splunk::new(&source, &options.splunk, base, surroundings)?))
            }
            SystemName::Stack => AnySystem::Other(Box::new(Stack::new(&options.stack)?)),
            SystemName::Hiera => AnySystem::Other(Box::new(Hiera::new(&source, &options.hiera)?)),
            SystemName::Ansible => {
                let mut inventory = String::new();
                is_one_file = source.reader().kind("")? == Some(Kind::File);
                if is_one_file {
                    (source, inventory) = source.step_out();
                }
                AnySystem::Other(Box::new(Ansible::new(&source, inventory, &options.ansible, surroundings)?))
            }
        };
        let found_in = if was_sought { Some(folder) } else { None };
        Ok(Engine { source, system, request, allowed: options.check.allow, is_one_file, found_in })
    }

    /// The same Splunk source as it would be on the version of Splunk whose stock installation is at `path`.
    pub fn with_base(self, path: &Path) -> Result<Engine> {
        let stock = open_source(&self.request, &path.to_string_lossy(), &|_| ())?;
        let etc = Splunk::base_at(&stock.reader(), "")?.ok_or_else(|| no_base(path))?;
        let folders = self.splunk()?.upgraded_folders(&stock.reader(), &etc)?;
        let Some(folders) = folders else {
            let mut request = self.request;
            request.options.splunk.base = Some(request.absolute(path));
            return Engine::open(request, &|_| ());
        };
        Ok(Engine { source: self.source.replace_from(stock, folders, splunk::LOCAL_FILES), ..self })
    }

    /// The same Splunk tree as it would be with an app installed, upgraded or removed.
    pub fn with(self, change: AppChange) -> Result<Engine> {
        let (splunk, reader) = (self.splunk()?, self.source.reader());
        let (folder, package) = match change {
            AppChange::Remove(name) => (splunk.host_or_pushed_apps().installed_app(&reader, name)?, None),
            AppChange::Install(path) => {
                let mut package = open_source(&self.request, &path.to_string_lossy(), &|_| ())?;
                if package.is_archive()
                    && let Some(folder) = only_folder(&package.reader(), "")
                {
                    package = package.enter(&folder);
                }
                (splunk.host_or_pushed_apps().place_for_app(&reader, &package)?, Some(package))
            }
        };
        Ok(Engine { source: self.source.replace(folder, package, splunk::LOCAL_FILES), ..self })
    }
}

fn locate_system(request: &Request, source: &Source, project: Option<&super::Options>) -> Result<Recognised> {
    // A project's file that has options for one system says which that is.
    let mut configured = SystemName::ALL
        .into_iter()
        .filter(|system| project.is_some_and(|project| !project.given_for(*system).is_empty()));
    let only_configured = match (configured.next(), configured.next()) {
        (only, None) => only,
        _ => None,
    };
    let wanted = request.system.or(only_configured);
    let as_named = wanted.map(|system| Recognised { system, folder: String::new(), was_sought: false });
    if [Some(&request.options), project].into_iter().flatten().any(|options| options.splunk.maps_folders()) {
        let system = wanted.unwrap_or(SystemName::Splunk);
        return Ok(Recognised { system, folder: String::new(), was_sought: false });
    }
    recognise(&source.reader(), wanted)?.or(as_named).ok_or_else(|| {
        Error::Usage(format!(
            "{} is not a Splunk etc, app or repository, a Puppet environment, an Ansible inventory or a folder with an effective.toml; name one with --from",
            request.absolute(request.source.as_ref()).display()
        ))
    })
}
