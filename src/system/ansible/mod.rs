//! Ansible: `hosts/HOST.yaml` and `groups/GROUP.yaml`.

mod check;
mod config;
mod host_patterns;
mod ini;
mod inventory;
mod ladder;
mod playbook;
mod sources;
mod structured;
mod vars_files;
mod words;

use std::sync::Arc;

use super::{Cause, Listing, Rivals, Settings, Surveyed, System, View};
use crate::model::{Diagnostic, Document, Error, Node, Origin, Result, Text};
use crate::source::{Kind, Reader, Source, split};
use config::Config;
use inventory::Inventory;
use ladder::Subject;

pub struct Ansible {
    /// Files or folders, weakest first.
    inventories: Vec<String>,
    playbook_dir: String,
    playbook: Option<String>,
    /// Each `-e`, weakest first: its values, or the file that has them.
    extra_vars: Vec<Result<Node, String>>,
    configs: Vec<String>,
    merges_hashes: Option<bool>,
    skips_unknown: bool,
}

impl Ansible {
    /// `inventory` is a file in the source's root, or empty if the root itself was named.
    pub fn new(source: &Source, inventory: String, settings: &Settings) -> Result<Ansible> {
        let (reader, working_folder) = (source.reader(), &settings.working_folder);
        let variable = |name| settings.environment.get(name).map(|path| working_folder.join(path));
        let candidates = [
            variable("ANSIBLE_CONFIG"),
            Some(working_folder.join("ansible.cfg")),
            variable("HOME").map(|home| home.join(".ansible.cfg")),
            Some("/etc/ansible/ansible.cfg".into()),
        ];
        let mut configs: Vec<String> = candidates.iter().flatten().map(|path| source.path_to(path)).collect();
        let mut playbook_dir = if source.is_archive() { String::new() } else { source.path_to(working_folder) };
        let mut inventories = vec![inventory];
        // A project's folder is read as Ansible reads it when it is run there.
        if let Some(named) =
            inventories[0].is_empty().then(|| config::project_inventories(&reader)).transpose()?.flatten()
        {
            (inventories, playbook_dir) = (named, String::new());
            configs.insert(0, config::FILE_NAME.to_owned());
        }
        inventories.extend(settings.inventories.iter().map(|path| source.path_to(path)));
        let playbook = settings.playbook.as_ref().map(|path| source.path_to(path));
        if let Some(folder) = settings
            .playbook_dir
            .as_ref()
            .map(|path| source.path_to(path))
            .or(playbook.as_ref().map(|path| split(path).0.to_owned()))
        {
            playbook_dir = folder;
        }
        for path in inventories.iter().chain(&playbook).chain([&playbook_dir]) {
            reader
                .kind(path)?
                .ok_or_else(|| Error::Usage(format!("{} does not exist", source.root.join(path).display())))?;
        }
        let extra = |text: &String| match text.strip_prefix('@') {
            Some(file) => Ok(Err(source.path_to(&working_folder.join(file)))),
            None => words::extra_vars(text).map(Ok),
        };
        let extra_vars = settings.extra_vars.iter().map(extra).collect::<Result<_>>()?;
        Ok(Ansible {
            inventories,
            playbook_dir,
            playbook,
            extra_vars,
            configs,
            merges_hashes: settings
                .merge_hashes
                .or(settings.environment.get("ANSIBLE_HASH_BEHAVIOUR").map(|how| how == "merge")),
            skips_unknown: settings.skip_unknown,
        })
    }

    pub fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        let is_a_sign = |name: &str| {
            let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml")).unwrap_or(name);
            ["group_vars", "host_vars", config::FILE_NAME, "inventory"].contains(&stem)
                || stem.ends_with("hosts")
                || stem.ends_with(".ini")
        };
        // Beside passwd, a file named hosts is the resolver's.
        let entries = reader.list(folder)?;
        Ok(reader.kind(folder)? == Some(Kind::File)
            || entries.iter().any(|entry| is_a_sign(&entry.name)) && entries.iter().all(|entry| entry.name != "passwd"))
    }

    fn config(&self, reader: &Reader) -> Result<Arc<Config>> {
        Ok(self.configs.iter().find_map(|path| Config::load(reader, path).transpose()).transpose()?.unwrap_or_default())
    }

    fn unknown(&self, origin: Origin, what: &str, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        warnings.push(super::skip_unknown(self.skips_unknown, origin, what, "ask Ansible for what it holds")?);
        Ok(())
    }

    fn document(&self, reader: &Reader, path: &str) -> Result<Arc<Document>> {
        reader.cached(path, |reader| {
            let inventory = Inventory::load(self, reader)?;
            ladder::resolve(
                self,
                reader,
                &inventory,
                subject(&inventory, path).ok_or_else(|| Error::no_such_path(path))?,
            )
        })
    }
}

fn subject(inventory: &Inventory, path: &str) -> Option<Subject> {
    match split(path.strip_suffix(".yaml")?) {
        ("hosts", name) => inventory.hosts.get_index_of(&from_file_name(name)).map(Subject::Host),
        ("groups", name) => inventory.groups.get_index_of(&from_file_name(name)).map(Subject::Group),
        _ => None,
    }
}

/// A host may be named by a path, as a chroot is.
fn to_file_name(name: &str) -> String {
    name.replace('/', "%2F") + ".yaml"
}

fn from_file_name(name: &str) -> String {
    name.replace("%2F", "/")
}

impl System for Ansible {
    fn name(&self) -> &'static str {
        "ansible"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["yaml"]
    }

    fn find(&self, reader: &Reader, path: &str) -> Result<Option<Kind>> {
        match path {
            "" | "hosts" | "groups" => Ok(Some(Kind::Folder)),
            _ if !path.ends_with(".yaml") => Ok(None),
            _ => Ok(subject(&*Inventory::load(self, reader)?, path).map(|_| Kind::File)),
        }
    }

    fn list(&self, reader: &Reader, folder: &str) -> Result<Listing> {
        if folder.is_empty() {
            return Ok(Listing::of(Kind::Folder, ["groups", "hosts"]));
        }
        let inventory = Inventory::load(self, reader)?;
        let names: Vec<&String> =
            if folder == "hosts" { inventory.hosts.keys().collect() } else { inventory.groups.keys().collect() };
        Ok(Listing::of(Kind::File, names.into_iter().map(|name| to_file_name(name)))
            .revealing(inventory.files.iter().map(|file| &**file)))
    }

    fn resolve(&self, reader: &Reader, path: &str) -> Result<View> {
        let (folder, name) = split(path.trim_end_matches(".yaml"));
        let context =
            if folder == "hosts" { format!("host {name}") } else { format!("a member of only the group {name}") };
        Ok(View { path: path.to_owned(), context, caveat: None, document: self.document(reader, path)? })
    }

    fn family<'a>(&self, path: &'a str) -> &'a str {
        split(path).0
    }

    /// A group's view is hypothetical: only what reaches a host is in effect.
    fn survey(&self, reader: &Reader) -> Result<Vec<Surveyed>> {
        super::survey_under(self, reader, "hosts")
    }

    fn check(&self, reader: &Reader, _: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        check::run(self, reader)
    }

    fn rate(&self, finding: Diagnostic) -> Option<Diagnostic> {
        // Each of a file's values is reported by itself.
        Some(finding).filter(|finding| finding.code != "idle-layer")
    }

    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        let Some(origin) = view.document.root.descend(key).map(|node| &node.origin) else { return Vec::new() };
        let host_file = view
            .path
            .strip_prefix("hosts/")
            .filter(|_| !origin.file.contains("host_vars/"))
            .map(|name| ladder::host_file(&view.document, name.trim_end_matches(".yaml")));
        vec![match host_file {
            _ if view
                .document
                .layers
                .iter()
                .any(|layer| layer.file == origin.file && *layer.level == *ladder::EXTRA_VARS) =>
            {
                "extra vars beat everything, so change the -e option".into()
            }
            Some(file) => format!("to change it, edit {origin}, or for this host alone set it in {file}"),
            None => format!("to change it, edit {origin}"),
        }]
    }

    fn why_missing(&self, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
        check::where_else(self, reader, &*self.document(reader, path)?, key)
    }

    fn rivals(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Rivals> {
        let Some(path) = &self.playbook else { return Ok(Rivals::default()) };
        let inventory = Inventory::load(self, reader)?;
        let Some(Subject::Host(host)) = subject(&inventory, &view.path) else {
            return Err(Error::Usage("plays target hosts, so --playbook needs a view under hosts/".into()));
        };
        Ok(playbook::rivals(&playbook::load(self, reader, path)?, &inventory, host, &view.document, key))
    }
}
