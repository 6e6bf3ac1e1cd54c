//! Which apps a host has, and which take part.

use std::sync::Arc;

use super::confs::PER_APP;
use super::layout::{Layout, SYSTEM};
use super::owner::{Owner, Side, read_conf};
use crate::model::{Origin, Result, Weigh};
use crate::source::{Kind, Reader, join};

/// Enabled or not. Sorted bytewise by name, with a peer app before its namesake.
pub struct Apps {
    pub all: Vec<Arc<Owner>>,
    /// The one of the layout's peer folders that is in use.
    pub peer_folder: Option<String>,
}

impl Weigh for Apps {
    fn weight(&self) -> usize {
        self.all.iter().map(|app| size_of::<Owner>() + 3 * app.path.len()).sum()
    }
}

impl Apps {
    pub fn load(reader: &Reader, layout: &Layout) -> Result<Arc<Apps>> {
        reader.cached(&layout.cache_key(""), |reader| {
            let mut apps = Apps { all: layout.parts.apps.clone(), peer_folder: None };
            for folder in &layout.parts.peer_folders {
                if reader.is_folder(folder)? {
                    apps.all.extend(folders_in(reader, folder)?.iter().map(|name| Layout::peer_app_in(folder, name)));
                    apps.peer_folder = Some(folder.clone());
                    break;
                }
            }
            for folder in &layout.parts.app_folders {
                apps.all.extend(apps_in(reader, folder)?.iter().map(|name| Layout::app_in(folder, name)));
            }
            apps.all.sort_by(|a, b| a.name.cmp(&b.name).then(b.is_peer_app().cmp(&a.is_peer_app())));
            Ok(apps)
        })
    }

    pub fn named(&self, name: &str) -> &[Arc<Owner>] {
        let start = self.all.partition_point(|app| app.name.as_str() < name);
        &self.all[start..self.all.partition_point(|app| app.name.as_str() <= name)]
    }

    pub fn is_cluster_peer(&self) -> bool {
        self.peer_folder.is_some() || self.all.iter().any(|app| app.is_peer_app())
    }
}

/// The names of the folders in `path`, without hidden ones.
pub fn folders_in(reader: &Reader, path: &str) -> Result<Vec<String>> {
    let entries = reader.list(path)?.into_iter();
    Ok(entries
        .filter(|entry| entry.kind == Kind::Folder && !entry.name.starts_with('.'))
        .map(|entry| entry.name)
        .collect())
}

/// The names of the apps in a folder of apps. The top of a repository has other folders too, such as its docs.
pub fn apps_in(reader: &Reader, path: &str) -> Result<Vec<String>> {
    let mut names = folders_in(reader, path)?;
    if path.is_empty() {
        let has = |name: &str, side: Side| reader.is_folder(&join(name, side.name())) != Ok(false);
        names.retain(|name| name != SYSTEM && Side::BOTH.into_iter().any(|side| has(name, side)));
    }
    Ok(names)
}

/// The line that switches an app off, if one does.
pub fn disabled_by(reader: &Reader, app: &Owner) -> Result<Option<Origin>> {
    if let Some(doubt) = &app.doubt {
        return Err(doubt.clone());
    }
    if let Some((is_enabled, origin)) = &app.imposed_state {
        return Ok(if *is_enabled { None } else { Some(origin.clone()) });
    }
    for side in app.sides() {
        let Some(file) = read_conf(reader, &app.conf_file(side, PER_APP))? else { continue };
        if let Some(state) = file.get("install", "state") {
            return Ok(if state.value == *"enabled" { None } else { Some(file.origin(state.line)) });
        }
    }
    Ok(None)
}

/// For listings. An app whose state can't be read is listed, so that its views fail instead of vanishing.
pub fn listed(reader: &Reader, apps: &[Arc<Owner>]) -> Vec<Arc<Owner>> {
    apps.iter().filter(|app| !matches!(disabled_by(reader, app), Ok(Some(_)))).cloned().collect()
}

/// The system, then the listed apps.
pub fn shared_owners(reader: &Reader, layout: &Layout) -> Result<Vec<Arc<Owner>>> {
    Ok([layout.parts.systems.clone(), listed(reader, &Apps::load(reader, layout)?.all)].concat())
}
