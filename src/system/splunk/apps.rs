//! Which apps there are, and which take part.

use std::sync::Arc;

use super::read_conf;
use crate::model::{Origin, Result, Weigh};
use crate::source::{Kind, Reader};

#[derive(Debug)]
pub struct App {
    pub name: String,
    /// `apps/NAME`, or its like under the peer folder.
    pub path: String,
    pub is_peer: bool,
}

/// Enabled or not. Sorted bytewise by name, with a peer app before its namesake in `apps/`.
pub struct Apps {
    pub all: Vec<Arc<App>>,
    pub is_cluster_peer: bool,
}

impl Weigh for Apps {
    fn weight(&self) -> usize {
        self.all.iter().map(|app| 128 + 2 * app.path.len()).sum()
    }
}

impl Apps {
    pub fn load(reader: &Reader) -> Result<Arc<Apps>> {
        reader.cached("", |reader| {
            let peer_folder = if reader.is_folder("peer-apps")? {
                Some("peer-apps")
            } else {
                reader.is_folder("slave-apps")?.then_some("slave-apps")
            };
            let mut all = Vec::new();
            for folder in peer_folder.into_iter().chain(["apps"]) {
                let entries = reader
                    .list(folder)?
                    .into_iter()
                    .filter(|entry| entry.kind == Kind::Folder && !entry.name.starts_with('.'));
                all.extend(entries.map(|entry| {
                    Arc::new(App {
                        path: format!("{folder}/{}", entry.name),
                        name: entry.name,
                        is_peer: folder != "apps",
                    })
                }));
            }
            all.sort_by(|a, b| a.name.cmp(&b.name));
            Ok(Apps { all, is_cluster_peer: peer_folder.is_some() })
        })
    }

    pub fn named(&self, name: &str) -> &[Arc<App>] {
        let start = self.all.partition_point(|app| app.name.as_str() < name);
        &self.all[start..self.all.partition_point(|app| app.name.as_str() <= name)]
    }
}

impl App {
    /// The line that switches this app off, if one does.
    pub fn disabled_by(&self, reader: &Reader) -> Result<Option<Origin>> {
        for folder in ["local", "default"] {
            let Some(file) = read_conf(reader, &[&self.path, "/", folder, "/app.conf"].concat())? else { continue };
            if let Some(state) = file.get("install", "state") {
                return Ok((state.value != *"enabled").then(|| file.origin(state.line)));
            }
        }
        Ok(None)
    }
}

/// For listings. An app whose state can't be read is listed, so that its views fail instead of vanishing.
pub fn listed(reader: &Reader, apps: &[Arc<App>]) -> Vec<Arc<App>> {
    apps.iter().filter(|app| !matches!(app.disabled_by(reader), Ok(Some(_)))).cloned().collect()
}
