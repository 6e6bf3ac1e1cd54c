//! Ansible: `hosts/HOST.yaml` and `groups/GROUP.yaml`.

mod changes;
mod check;
mod config;
mod constructed;
mod discovery;
mod encrypted;
mod evaluated;
mod files;
mod host_patterns;
mod ini;
mod inventory;
mod invocation;
mod jinja;
mod ladder;
mod level;
mod missing;
mod options;
mod playbook;
mod possible_groups;
mod project;
mod repository;
mod saved;
mod setup;
mod sources;
mod structured;
mod undefined;
mod unread;
mod uses;
mod vars_files;
mod views;
mod words;

pub use options::AnsibleOptions;

use super::compare::{Comparison, PlainComparison};
use super::options::Surroundings;
use super::{
    Alternatives, Cause, Contexts, CoveringView, Explainer, FileRole, FileRoles, Reach, System, View, entries,
};
use crate::model::{Diagnostic, Error, Key, Node, Origin, Result, Text, Value, ViewPath};
use crate::source::{Entry, Kind, Reader, Source, split};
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
    pub fn new(
        source: &Source,
        inventory: String,
        options: &AnsibleOptions,
        surroundings: &Surroundings,
    ) -> Result<Ansible> {
        let invocation = Invocation::new(source, inventory, options, surroundings)?;
        // A mount that could serve nothing is refused now, and not by each of its views.
        Setup::load(&invocation, &source.reader())?;
        Ok(Ansible { invocation })
    }

    /// Whether a comparison of values as they are written also gets their evaluated forms.
    fn shows_effects(&self) -> bool {
        self.invocation.is_compared && !self.invocation.resolves
    }

    pub fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        let is_a_sign = |name: &str| {
            let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml")).unwrap_or(name);
            ["group_vars", "host_vars", config::FILE_NAME, "inventory"].contains(&stem)
                || stem.ends_with("hosts")
                || stem.ends_with(".ini") && !["tox.ini", "pytest.ini", "mypy.ini", "alembic.ini"].contains(&stem)
        };
        // Beside passwd, a file named hosts is the resolver's.
        let entries = reader.list(folder)?;
        let has = |name: &str| entries.iter().any(|entry| entry.name == name);
        Ok(reader.kind(folder)? == Some(Kind::File)
            || has("roles") && has("inventories")
            || project::has_playbook(reader, folder)
            || has("playbooks") && project::has_playbook(reader, &crate::source::join(folder, "playbooks"))
            || entries.iter().any(|entry| is_a_sign(&entry.name)) && !has("passwd"))
    }
}

impl System for Ansible {
    fn name(&self) -> &'static str {
        "ansible"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["yaml"]
    }

    fn find(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Kind>> {
        match path.as_str() {
            "" | "hosts" | "groups" => Ok(Some(Kind::Folder)),
            _ if !path.ends_with(".yaml") => Ok(None),
            _ => Ok(subject(&*sources::load(&self.invocation, reader)?, path).map(|_| Kind::File)),
        }
    }

    fn list(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<Entry>> {
        if folder.is_empty() {
            return Ok(entries(Kind::Folder, ["groups", "hosts"]));
        }
        let inventory = sources::load(&self.invocation, reader)?;
        let names: Vec<&String> =
            if *folder == "hosts" { inventory.hosts.keys().collect() } else { inventory.groups.keys().collect() };
        Ok(entries(Kind::File, names.into_iter().map(|name| to_file_name(name))))
    }

    fn resolve(&self, reader: &Reader, path: &ViewPath) -> Result<View> {
        let (folder, name) = split(path.trim_end_matches(".yaml"));
        let context =
            if folder == "hosts" { format!("host {name}") } else { format!("a member of only the group {name}") };
        let document = if self.invocation.resolves {
            evaluated::load(&self.invocation, reader, path)?.document.clone()
        } else {
            views::written(&self.invocation, reader, path)?
        };
        Ok(View { path: path.to_owned(), context, caveat: None, document })
    }

    fn require_whole(&self, view: &View) -> Result<()> {
        super::refuse_left_out(self.invocation.skips_unknown, view)
    }

    fn check(&self, reader: &Reader, _: &super::Scope) -> Result<Vec<Diagnostic>> {
        check::run(&self.invocation, reader)
    }

    fn contexts(&self) -> &dyn Contexts {
        self
    }

    fn explainer(&self) -> &dyn Explainer {
        self
    }

    fn files(&self) -> &dyn FileRoles {
        self
    }
}

impl Contexts for Ansible {
    fn family<'a>(&self, path: &'a ViewPath) -> &'a str {
        split(path).0
    }

    /// A group's view is hypothetical: only what reaches a host is in effect.
    fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        super::views_under(self, reader, &"hosts".into())
    }

    fn members(&self, reader: &Reader, folder: &ViewPath, group: &str) -> Result<Option<Vec<String>>> {
        let inventory = sources::load(&self.invocation, reader)?;
        let Some(group) = inventory.groups.get_index_of(group).filter(|_| *folder == "hosts") else { return Ok(None) };
        Ok(Some(inventory.hosts_of(group).into_iter().map(|host| views::to_stem(inventory.host_name(host))).collect()))
    }

    fn comparison(&self, _family: &str) -> Box<dyn Comparison> {
        if self.shows_effects() { Box::new(changes::WrittenFirst) } else { Box::new(PlainComparison) }
    }

    /// Plays choose their hosts by group, so a host that changes groups changes though its variables do not.
    fn implied_keys(&self, reader: &Reader, path: &ViewPath) -> Result<Vec<(Key, Node)>> {
        let inventory = sources::load(&self.invocation, reader)?;
        let Some(Subject::Host(host)) = subject(&inventory, path) else { return Ok(Vec::new()) };
        let mut names: Vec<&str> =
            inventory.groups_of_host(host).into_iter().map(|group| inventory.group_name(group)).collect();
        names.sort_unstable();
        let origin: &Origin = &inventory.hosts[host].last_named_at;
        let names = names.into_iter().map(|name| Node::new(Value::string(name), origin.clone())).collect();
        let mut keys = vec![("group_names".into(), Node::new(Value::list(names), origin.clone()))];
        if self.shows_effects() {
            keys.extend(evaluated::load(&self.invocation, reader, path)?.document.top().own().iter().cloned());
        }
        Ok(keys)
    }
}

impl FileRoles for Ansible {
    fn file_role(&self, _: &Reader, path: &str) -> FileRole {
        files::role(path)
    }

    fn other_readers(&self, reader: &Reader, path: &str) -> Option<String> {
        files::other_readers(&self.invocation, reader, path).map(str::to_owned)
    }

    fn reach(&self, reader: &Reader, path: &str, real_name: &dyn Fn(&str) -> String) -> Reach {
        Reach {
            loaded_by: playbook::loaders(&self.invocation, reader, path, real_name).unwrap_or_default(),
            outranked_by: encrypted::outranking(&self.invocation, reader, path).unwrap_or_default(),
        }
    }

    fn checks_left_out(&self, reader: &Reader) -> Result<Vec<String>> {
        let obstacle = undefined::obstacle(&self.invocation, reader)?;
        Ok(obstacle.map(|why| format!("the check for undefined Jinja names, since {why}")).into_iter().collect())
    }
}

impl Explainer for Ansible {
    fn explained(&self, reader: &Reader, view: View) -> Result<View> {
        Ok(View { document: evaluated::in_part(&self.invocation, reader, &view.path)?.document.clone(), ..view })
    }

    fn remarks(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Vec<Cause>> {
        let mut remarks = encrypted::remarks(&view.document, key);
        if let Some(Subject::Host(host)) = subject(&*sources::load(&self.invocation, reader)?, &view.path)
            && view.document.root.child(&*key[0]).is_some()
        {
            remarks.extend(possible_groups::remarks(&self.invocation, reader, host, key)?);
            if self.invocation.playbook.is_none() {
                remarks.extend(playbook::overriding(&self.invocation, reader, host, &view.document, &key[0])?);
            }
        }
        Ok(remarks)
    }
    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        let Some(Node { origin, .. }) = view.document.root.descend(key) else { return Vec::new() };
        let rank = view.document.root.child(&*key[0]).and_then(ladder::rank_of);
        let beats_hosts = rank.is_some_and(|rank| rank > Level::PlaybookHost as u32);
        let layer = view.document.layers.iter().find(|layer| layer.file == origin.file);
        if layer.is_some_and(|layer| Level::ExtraVars.is(&layer.level)) {
            return vec!["extra vars beat everything, so change the -e option".into()];
        }
        match view.path.strip_prefix("hosts/") {
            Some(name) if !beats_hosts && !layer.is_some_and(ladder::is_host_vars) => {
                let file = ladder::host_file(&view.document, name.trim_end_matches(".yaml"));
                vec![format!("to change it, edit {origin}, or for this host alone set it in {file}")]
            }
            _ => vec![format!("to change it, edit {origin}")],
        }
    }

    fn why_missing(&self, reader: &Reader, path: &ViewPath, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(&self.invocation, reader, &*views::written(&self.invocation, reader, path)?, key)
    }

    fn alternatives(&self, reader: &Reader, view: &View, key: &[Text]) -> Result<Alternatives> {
        if self.invocation.playbook.is_none() {
            return Ok(Alternatives::default());
        }
        let inventory = sources::load(&self.invocation, reader)?;
        let Some(Subject::Host(host)) = subject(&inventory, &view.path) else {
            return Err(Error::Usage("plays target hosts, so --playbook needs a view under hosts/".into()));
        };
        Ok(playbook::alternatives(&*playbook::for_host(&self.invocation, reader, host)?, &view.document, key))
    }
}
