//! Ansible: `hosts/HOST.yaml` and `groups/GROUP.yaml`.

mod check;
mod config;
mod host_patterns;
mod ini;
mod inventory;
mod invocation;
mod ladder;
mod level;
mod missing;
mod playbook;
mod project;
mod repository;
mod setup;
mod sources;
mod structured;
mod unread;
mod uses;
mod vars_files;
mod views;
mod words;

use super::{Cause, Listing, Rivals, Settings, Surveyed, System, View};
use crate::model::{Diagnostic, Error, Result, Text};
use crate::source::{Kind, Reader, Source, split};
use invocation::Invocation;
use ladder::Subject;
use level::Level;
use setup::Setup;
use views::{subject, to_file_name};

pub struct Ansible {
    invocation: Invocation,
}

impl Ansible {
    /// `inventory` is a file in the source's root, or empty if the root itself was named.
    pub fn new(source: &Source, inventory: String, settings: &Settings) -> Result<Ansible> {
        let invocation = Invocation::new(source, inventory, settings)?;
        // A mount that could serve nothing is refused now, and not by each of its views.
        Setup::load(&invocation, &source.reader())?;
        Ok(Ansible { invocation })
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
            _ => Ok(subject(&*sources::load(&self.invocation, reader)?, path).map(|_| Kind::File)),
        }
    }

    fn list(&self, reader: &Reader, folder: &str) -> Result<Listing> {
        if folder.is_empty() {
            return Ok(Listing::of(Kind::Folder, ["groups", "hosts"]));
        }
        let inventory = sources::load(&self.invocation, reader)?;
        let names: Vec<&String> =
            if folder == "hosts" { inventory.hosts.keys().collect() } else { inventory.groups.keys().collect() };
        Ok(Listing::of(Kind::File, names.into_iter().map(|name| to_file_name(name)))
            .revealing(inventory.files.iter().map(|file| &**file)))
    }

    fn resolve(&self, reader: &Reader, path: &str) -> Result<View> {
        let (folder, name) = split(path.trim_end_matches(".yaml"));
        let context =
            if folder == "hosts" { format!("host {name}") } else { format!("a member of only the group {name}") };
        Ok(View {
            path: path.to_owned(),
            context,
            caveat: None,
            document: views::document(&self.invocation, reader, path)?,
        })
    }

    fn family<'a>(&self, path: &'a str) -> &'a str {
        split(path).0
    }

    /// A group's view is hypothetical: only what reaches a host is in effect.
    fn survey(&self, reader: &Reader) -> Result<Vec<Surveyed>> {
        super::survey_under(self, reader, "hosts")
    }

    fn check(&self, reader: &Reader, _: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>> {
        check::run(&self.invocation, reader)
    }

    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        let Some(origin) = view.document.root.descend(key).map(|node| &node.origin) else { return Vec::new() };
        let layer = view.document.layers.iter().find(|layer| layer.file == origin.file);
        if layer.is_some_and(|layer| Level::ExtraVars.has_label(&layer.level)) {
            return vec!["extra vars beat everything, so change the -e option".into()];
        }
        match view.path.strip_prefix("hosts/") {
            Some(name) if !layer.is_some_and(ladder::is_host_vars) => {
                let file = ladder::host_file(&view.document, name.trim_end_matches(".yaml"));
                vec![format!("to change it, edit {origin}, or for this host alone set it in {file}")]
            }
            _ => vec![format!("to change it, edit {origin}")],
        }
    }

    fn why_missing(&self, reader: &Reader, path: &str, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(&self.invocation, reader, &*views::document(&self.invocation, reader, path)?, key)
    }

    fn rivals(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Rivals> {
        let Some(path) = &self.invocation.playbook else { return Ok(Rivals::default()) };
        let inventory = sources::load(&self.invocation, reader)?;
        let Some(Subject::Host(host)) = subject(&inventory, &view.path) else {
            return Err(Error::Usage("plays target hosts, so --playbook needs a view under hosts/".into()));
        };
        let plays = playbook::load(&*Setup::load(&self.invocation, reader)?, reader, path)?;
        Ok(playbook::rivals(&plays, &inventory, host, &view.document, key))
    }
}
