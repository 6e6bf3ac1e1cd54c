//! Which system a source is, and where in it that system's folder lies.

use serde::{Deserialize, Serialize};

use crate::model::{Error, Result};
use crate::source::{Kind, Reader, join};
use crate::system::ansible::Ansible;
use crate::system::hiera::Hiera;
use crate::system::splunk::{Evidence, Splunk};
use crate::system::stack::Stack;

/// How far down a source is sought, and through how many folders. Those that only wrap one other are free.
const MAX_LEVELS: usize = 3;
const MAX_FOLDERS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SystemName {
    Splunk,
    Hiera,
    Ansible,
    Stack,
}

impl SystemName {
    /// In the order in which they are recognised.
    pub const ALL: [SystemName; 4] = [SystemName::Stack, SystemName::Hiera, SystemName::Splunk, SystemName::Ansible];
    pub fn as_str(self) -> &'static str {
        match self {
            SystemName::Splunk => "splunk",
            SystemName::Hiera => "hiera",
            SystemName::Ansible => "ansible",
            SystemName::Stack => "stack",
        }
    }
}

pub struct Recognised {
    pub system: SystemName,
    pub folder: String,
    /// The source has other things beside that folder, which are no part of what is read.
    pub was_sought: bool,
}

pub fn recognise(reader: &Reader, wanted: Option<SystemName>) -> Result<Option<Recognised>> {
    let (mut level, mut depth, mut visited) = (vec![String::new()], 0, 0);
    while !level.is_empty() && depth <= MAX_LEVELS {
        let (mut found, mut next) = (Vec::new(), Vec::new());
        for folder in &level {
            match system_at(reader, folder, wanted) {
                Ok(Some((system, folder))) => found.push(Recognised { system, folder, was_sought: depth > 0 }),
                Err(error) if depth == 0 => return Err(error),
                _ => next.extend(subfolders(reader, folder)),
            }
        }
        if found.len() > 1 {
            let folders: Vec<&str> = found.iter().take(10).map(|found| &*found.folder).collect();
            let more = if found.len() > folders.len() { ", ..." } else { "" };
            return Err(Error::Usage(format!(
                "there are {} sources here: {}{more}; name one with --from, or as git:REV:PATH",
                found.len(),
                folders.join(", ")
            )));
        }
        visited += next.len();
        if !found.is_empty() || visited > MAX_FOLDERS {
            return Ok(found.pop());
        }
        if depth > 0 || !matches!(&level[..], [folder] if only_folder(reader, folder).is_some()) {
            depth += 1;
        }
        level = next;
    }
    Ok(None)
}

fn system_at(reader: &Reader, folder: &str, wanted: Option<SystemName>) -> Result<Option<(SystemName, String)>> {
    for system in SystemName::ALL {
        let is_at = match system {
            _ if wanted.is_some_and(|wanted| wanted != system) => continue,
            SystemName::Splunk => match Splunk::root_at(reader, folder, Evidence::Strong)? {
                Some(root) => return Ok(Some((system, root))),
                None => false,
            },
            SystemName::Stack => Stack::is_at(reader, folder)?,
            SystemName::Hiera => Hiera::is_at(reader, folder)?,
            SystemName::Ansible => Ansible::is_at(reader, folder)?,
        };
        if is_at {
            return Ok(Some((system, folder.to_owned())));
        }
    }
    if wanted.is_some_and(|wanted| wanted != SystemName::Splunk) {
        return Ok(None);
    }
    Ok(Splunk::root_at(reader, folder, Evidence::Weak)?.map(|root| (SystemName::Splunk, root)))
}

fn subfolders(reader: &Reader, folder: &str) -> Vec<String> {
    let entries = reader.list(folder).unwrap_or_default().into_iter();
    let visible = entries.filter(|entry| entry.kind == Kind::Folder && !entry.is_link && !is_hidden(&entry.name));
    visible.map(|entry| join(folder, &entry.name)).collect()
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

/// The one folder that `folder` holds, as an archive's top usually does.
pub fn only_folder(reader: &Reader, folder: &str) -> Option<String> {
    let mut entries = reader.list(folder).ok()?.into_iter().filter(|entry| !is_hidden(&entry.name));
    match (entries.next()?, entries.next()) {
        (entry, None) if entry.kind == Kind::Folder => Some(entry.name),
        _ => None,
    }
}
