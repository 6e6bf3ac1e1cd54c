//! Finds the inventory of a project whose settings name none.

use super::setup::Setup;
use super::sources::extension_of;
use super::uses::holds_inventory;
use crate::model::{Error, Result};
use crate::source::{Entry, Kind, Reader, join};

const MAX_LEVELS: usize = 3;
const MAX_OFFERED: usize = 10;
/// What these hold is no inventory, or is one only for tests.
const OTHER_FOLDERS: &[&str] = &[
    "collections", "contrib", "docs", "examples", "files", "group_vars", "host_vars", "library", "molecule",
    "node_modules", "roles", "tasks", "templates", "test", "tests", "vars", "venv",
];

pub fn only_inventory(setup: &Setup, reader: &Reader) -> Result<String> {
    let mut found = Vec::new();
    Search { setup, reader, found: &mut found }.project("", 0)?;
    match &found[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::Usage(
            "this is an Ansible project with no inventory; name one with --inventory, or a saved \"ansible-inventory --list\"".into(),
        )),
        several => {
            let more = if several.len() > MAX_OFFERED { ", ..." } else { "" };
            Err(Error::Usage(format!(
                "this Ansible project has {} inventories: {}{more}; choose with --inventory, or with \"inventory\" under [ansible] in effective.toml",
                several.len(),
                several[..several.len().min(MAX_OFFERED)].join(", ")
            )))
        }
    }
}

fn has_usual_name(entry: &Entry) -> bool {
    let (stem, extension) = entry.name.split_once('.').unwrap_or((&entry.name, "ini"));
    ["inventory", "hosts"].contains(&stem) && ["ini", "yml", "yaml", "json", "toml"].contains(&extension)
}

fn is_vars_folder(entry: &Entry) -> bool {
    ["group_vars", "host_vars"].contains(&&*entry.name)
}

struct Search<'a> {
    setup: &'a Setup,
    reader: &'a Reader<'a>,
    found: &'a mut Vec<String>,
}

impl Search<'_> {
    fn entries(&self, folder: &str) -> Result<(Vec<Entry>, Vec<Entry>)> {
        let visible = self.reader.list(folder)?.into_iter().filter(|entry| !entry.name.starts_with('.'));
        Ok(visible.partition(|entry| entry.kind == Kind::File))
    }

    /// The files of a folder whose content is an inventory, as with `production` and `staging`.
    fn by_content(&self, folder: &str, files: &[Entry]) -> Vec<String> {
        let paths = files.iter().map(|file| join(folder, &file.name));
        let may_be_one = |path: &String| matches!(extension_of(path), None | Some("ini" | "yml" | "yaml" | "json"));
        paths.filter(may_be_one).filter(|path| holds_inventory(self.setup, self.reader, path)).collect()
    }

    /// A folder that is not known to be for inventories. What has a usual name ends the search.
    fn project(&mut self, folder: &str, level: usize) -> Result<()> {
        let ((files, folders), before) = (self.entries(folder)?, self.found.len());
        self.found.extend(files.iter().filter(|file| has_usual_name(file)).map(|file| join(folder, &file.name)));
        for entry in &folders {
            if has_usual_name(entry) || entry.name == "inventories" {
                self.inventories(&join(folder, &entry.name), entry.name == "inventories", level)?;
            }
        }
        if self.found.len() == before && (level == 0 || folders.iter().any(is_vars_folder)) {
            self.found.extend(self.by_content(folder, &files));
        }
        if self.found.len() == before && level < MAX_LEVELS {
            for entry in folders.iter().filter(|entry| !entry.is_link && !OTHER_FOLDERS.contains(&&*entry.name)) {
                self.project(&join(folder, &entry.name), level + 1)?;
            }
        }
        Ok(())
    }

    /// A folder that is one inventory, or that holds several.
    fn inventories(&mut self, folder: &str, holds_several: bool, level: usize) -> Result<()> {
        let (files, mut folders) = self.entries(folder)?;
        let has_vars = folders.iter().any(is_vars_folder);
        folders.retain(|entry| !is_vars_folder(entry));
        let stands_alone = |entry: &Entry| {
            let inside = self.reader.list(&join(folder, &entry.name)).unwrap_or_default();
            inside.iter().any(|entry| is_vars_folder(entry) || has_usual_name(entry))
        };
        if level < MAX_LEVELS && (holds_several || !has_vars && folders.iter().any(stands_alone)) {
            self.found.extend(self.by_content(folder, &files));
            return folders.iter().try_for_each(|entry| self.inventories(&join(folder, &entry.name), false, level + 1));
        }
        // The settings may have a folder skip the very file that it is there for.
        let skipped = files.iter().find(|file| has_usual_name(file) && self.setup.ignores(&file.name));
        if !files.is_empty() || !folders.is_empty() {
            self.found.push(skipped.map_or_else(|| folder.to_owned(), |file| join(folder, &file.name)));
        }
        Ok(())
    }
}
