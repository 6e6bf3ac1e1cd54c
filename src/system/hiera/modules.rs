//! The module path.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::invocation::Invocation;
use crate::model::{Result, Weigh};
use crate::source::{Kind, Reader, join, split};
use crate::system::glob;

/// Each module's folder, by name. The first on the module path wins.
pub struct Modules(pub BTreeMap<String, String>);

impl Weigh for Modules {
    fn weight(&self) -> usize {
        128 * self.0.len()
    }
}

impl Modules {
    pub fn load(invocation: &Invocation, reader: &Reader) -> Result<Arc<Modules>> {
        reader.cached("", |reader| {
            let text = reader.read_text("environment.conf")?.unwrap_or_default().to_string();
            let setting =
                text.lines().filter_map(|line| line.split_once('=')).rfind(|(name, _)| name.trim() == "modulepath");
            let module_path =
                setting.map_or("modules:$basemodulepath", |(_, value)| value.trim().trim_matches(['"', '\'']));
            let mut modules = BTreeMap::new();
            for entry in module_path.split(':') {
                let entry = match entry.strip_prefix("$codedir") {
                    Some(rest) if invocation.is_in_code_folder => format!("../..{rest}"),
                    None if invocation.is_in_code_folder && entry == "$basemodulepath" => "../../modules".to_owned(),
                    _ => entry.replace("$environment", &invocation.environment),
                };
                for folder in &folders_in(invocation, reader, &entry)? {
                    let name = split(folder).1;
                    if !entry.is_empty()
                        && name.starts_with(|c: char| c.is_ascii_lowercase())
                        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
                    {
                        modules.entry(name.to_owned()).or_insert_with(|| folder.clone());
                    }
                }
            }
            Ok(Modules(modules))
        })
    }
}

/// The folders in one entry of the module path, with those that git ignores taken from the disk.
fn folders_in(invocation: &Invocation, reader: &Reader, entry: &str) -> Result<Vec<String>> {
    let (pattern, (root, ignored)) = (join(entry, "*"), &invocation.ignored);
    let mut folders = glob::expand(reader, &pattern, Kind::Folder)?.0.clone();
    if !ignored.is_empty() {
        let is_ignored =
            |folder: &&String| ignored.iter().any(|ignored| format!("{folder}/").starts_with(&join(root, ignored)));
        folders.extend(
            glob::expand(reader, &join(&glob::escape(root), &pattern), Kind::Folder)?
                .0
                .iter()
                .filter(is_ignored)
                .cloned(),
        );
    }
    Ok(folders)
}
