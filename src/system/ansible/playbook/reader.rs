//! Walks plays, roles, imports and includes whose names are the same for every host.

use std::sync::Arc;

use foldhash::HashSet;

use super::names;
use super::play::{Definition, Play, Playbook, Scope, VarsFile};
use super::task::{ROLE_KEYWORDS, action, arguments, items, map_of, title};
use crate::model::{Error, MAX_DEPTH, Node, Origin, Result, Value};
use crate::source::{Kind, Reader, join, split};
use crate::system::ansible::invocation::Invocation;
use crate::system::ansible::ladder;
use crate::system::ansible::level::Level;
use crate::system::ansible::setup::Setup;
use crate::system::ansible::vars_files::{self, Folder, as_vars, read_data};

use crate::system::glob::tidy;

pub fn load(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Playbook>> {
    reader.cached(path, |reader| {
        let extra_vars = names::variables(&ladder::extra_vars(invocation, reader)?);
        let mut walker = Walker {
            reader,
            roles_path: Setup::load(invocation, reader)?.roles_path.clone(),
            book: Playbook { path: path.to_owned(), plays: Vec::new(), extra_vars, group_by: None },
            play: Play::default(),
            seen: HashSet::default(),
            depth: 0,
        };
        walker.playbook(path, &[], &mut Vec::new())?;
        Ok(walker.book)
    })
}

struct Walker<'a> {
    reader: &'a Reader<'a>,
    roles_path: Vec<String>,
    book: Playbook,
    play: Play,
    /// The files of this play that were read. Each is read once, which also ends loops.
    seen: HashSet<String>,
    depth: usize,
}

/// Where a task stands.
#[derive(Clone)]
struct Place {
    playbook_folder: String,
    role: Option<String>,
    /// A `when` or a dynamic include is on the way here.
    is_conditional: bool,
}

impl Walker<'_> {
    fn define(&mut self, vars: Option<&Node>, level: Level, scope: &Scope, depends_on_run: bool) {
        for vars in items(vars).iter().filter(|vars| vars.as_map().is_some()) {
            let definition = Definition::new(vars.clone(), level, scope.clone());
            self.play.definitions.push(Definition { depends_on_run, ..definition });
        }
    }

    /// A file's content, or `None` if it is encrypted.
    fn content(&mut self, path: &str) -> Result<Option<Node>> {
        let data = read_data(self.reader, path)?.ok_or_else(|| Error::unreadable(path, "there is no such file"))?;
        if data.plain().is_none() {
            self.play.unknown.push(Origin::new(path, 0));
        }
        self.play.paths.push(path.to_owned());
        Ok(data.plain().map(|data| data.root.clone()))
    }

    /// A name that the play's own vars and the extra vars settle. With `is_per_host`, a host's variables count too.
    fn evaluate(&self, name: &Node, is_per_host: bool) -> Option<String> {
        if let Some(text) = name.as_str().filter(|text| !text.contains('{')) {
            return Some(text.to_owned());
        }
        let own = self.play.definitions.iter().filter(|definition| definition.level == Level::PlayVars);
        let vars = names::variables(own.map(|definition| &definition.vars).chain([&self.book.extra_vars]));
        let has_prompt = self.play.definitions.iter().any(|definition| definition.level == Level::Prompt);
        names::evaluate(&names::scope(vars, is_per_host || has_prompt), name)
    }

    /// The first of `folders` that has what `name` names.
    fn find(&mut self, name: &Node, folders: &[String], kind: Kind) -> Result<Option<String>> {
        let name = names::relative(name);
        if let Some(text) = self.evaluate(&name, self.depth > 0) {
            for path in folders.iter().map(|folder| tidy(&join(folder, &text))) {
                if self.reader.kind(&path)? == Some(kind) {
                    return Ok(Some(path));
                }
            }
        }
        self.play.unknown.push(name.origin.clone());
        self.play.named_at_run.push(VarsFile { choices: vec![name], folders: folders.to_vec() });
        Ok(None)
    }

    fn playbook(&mut self, path: &str, inherited: &[&Node], above: &mut Vec<String>) -> Result<()> {
        if above.iter().any(|earlier| earlier == path) || above.len() > MAX_DEPTH || self.book.plays.len() > 100_000 {
            return Err(Error::unreadable(path, "playbooks import each other without end"));
        }
        let content = self.content(path)?;
        self.play.paths.clear();
        if let Some(other) = content.as_ref().filter(|content| !matches!(content.value, Value::List(_) | Value::Null)) {
            return Err(Error::invalid(&other.origin, "a playbook must be a list of plays"));
        }
        above.push(path.to_owned());
        for play in items(content.as_ref()) {
            let folder = split(path).0.to_owned();
            match action(play, "import_playbook")
                .map(|name| self.find(name, std::slice::from_ref(&folder), Kind::File))
                .transpose()?
            {
                Some(Some(imported)) => {
                    self.playbook(&imported, &[inherited, play.child("vars").as_slice()].concat(), above)?
                }
                Some(None) => {
                    self.book.plays.push(Play { hosts: Some("all".into()), ..std::mem::take(&mut self.play) })
                }
                None => {
                    self.play(play, inherited, &Place { playbook_folder: folder, role: None, is_conditional: false })?
                }
            }
        }
        above.pop();
        Ok(())
    }

    fn play(&mut self, play: &Node, inherited: &[&Node], place: &Place) -> Result<()> {
        self.seen.clear();
        self.play.name = title(play, "play");
        self.play.paths.push(play.origin.file.to_string());
        self.play.written_hosts =
            items(play.child("hosts")).iter().filter_map(Node::as_str).collect::<Vec<_>>().join(",");
        for vars in play.child("vars").into_iter().chain(inherited.iter().copied()) {
            self.define(Some(vars), Level::PlayVars, &Scope::Play, false);
        }
        for name in items(play.child("vars_prompt")).iter().filter_map(|prompt| prompt.child("name")) {
            let asked =
                name.as_text().map(|text| (text.clone(), name.with_value(Value::string("(typed at the prompt)"))));
            self.define(Some(&map_of(asked, &name.origin)), Level::Prompt, &Scope::Play, true);
        }
        self.play.hosts = play.child("hosts").and_then(|hosts| self.evaluate(hosts, false));
        for choices in items(play.child("vars_files")) {
            let folders = vec![join(&place.playbook_folder, "vars"), place.playbook_folder.clone()];
            self.play
                .vars_files
                .push(VarsFile { choices: items(Some(choices)).iter().map(names::relative).collect(), folders });
        }
        self.tasks(play.child("pre_tasks"), place)?;
        for entry in items(play.child("roles")) {
            self.role_entry(entry, place, true)?;
        }
        for section in ["tasks", "post_tasks", "handlers"] {
            self.tasks(play.child(section), place)?;
        }
        self.book.plays.push(std::mem::take(&mut self.play));
        Ok(())
    }

    fn define_files(
        &mut self,
        paths: impl IntoIterator<Item = String>,
        level: Level,
        scope: &Scope,
        depends_on_run: bool,
    ) -> Result<()> {
        for path in paths {
            let content = self.content(&path)?;
            if content.is_none() {
                self.play
                    .definitions
                    .push(Definition { depends_on_run, ..Definition::encrypted(&path, level, scope.clone()) });
            }
            self.define(content.as_ref().map(as_vars).transpose()?.flatten(), level, scope, depends_on_run);
        }
        Ok(())
    }

    /// An item of `roles` or of a role's `dependencies`.
    fn role_entry(&mut self, entry: &Node, place: &Place, is_public: bool) -> Result<()> {
        let name = entry.child("role").or(entry.child("name")).unwrap_or(entry);
        let place = Place { is_conditional: place.is_conditional || entry.child("when").is_some(), ..place.clone() };
        self.role(name, None, &place, is_public)?;
        let scope = Scope::Part(format!("the role {}", name.as_str().unwrap_or_default()));
        self.define(entry.child("vars"), Level::RoleVars, &scope, false);
        let parameters = entry
            .children()
            .filter(|(key, _)| !ROLE_KEYWORDS.contains(&&*key.lossy()))
            .map(|(key, node)| (key, node.clone()));
        self.define(Some(&map_of(parameters, &entry.origin)), Level::RoleParameters, &scope, false);
        Ok(())
    }

    /// `options` are those of `include_role` or `import_role`. A public role's variables reach the whole play.
    fn role(&mut self, name: &Node, options: Option<&Node>, place: &Place, is_public: bool) -> Result<()> {
        let beside = place.role.iter().map(|role| split(role).0.to_owned());
        let folders: Vec<String> = [join(&place.playbook_folder, "roles")]
            .into_iter()
            .chain(self.roles_path.clone())
            .chain(beside)
            .chain([place.playbook_folder.clone(), String::new()])
            .collect();
        let Some(role) = self.find(name, &folders, Kind::Folder)? else {
            self.play.missing_roles.extend(name.as_str().filter(|name| !name.contains('{')).map(str::to_owned));
            return Ok(());
        };
        self.play.paths.push(role.clone());
        let place = Place { role: Some(role.clone()), ..place.clone() };
        let scope = if is_public {
            Scope::FromRole(split(&role).1.to_owned())
        } else {
            Scope::Part(format!("the role {}", split(&role).1))
        };
        for part in ["meta", "defaults", "vars", "tasks", "handlers"] {
            let start = options.and_then(|options| options.child(format!("{part}_from"))?.as_str()).unwrap_or("main");
            for file in Folder::load(self.reader, &join(&role, part))?.files_of(self.reader, start)? {
                match part {
                    "tasks" | "handlers" => self.task_file(&file, &place)?,
                    _ if !self.seen.insert(file.clone()) => {}
                    "meta" => {
                        let content = self.content(&file)?;
                        self.deeper(&name.origin, |walker| {
                            items(content.as_ref().and_then(|meta| meta.child("dependencies")))
                                .iter()
                                .try_for_each(|entry| walker.role_entry(entry, &place, is_public))
                        })?;
                    }
                    _ => self.define_files(
                        [file],
                        if part == "vars" { Level::RoleVars } else { Level::RoleDefaults },
                        &scope,
                        !is_public && place.is_conditional,
                    )?,
                }
            }
        }
        Ok(())
    }

    fn deeper(&mut self, origin: &Origin, walk: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH {
            Err(Error::invalid(origin, format!("nested more than {MAX_DEPTH} levels deep")))
        } else {
            walk(self)
        };
        self.depth -= 1;
        result
    }

    fn task_file(&mut self, path: &str, place: &Place) -> Result<()> {
        if !self.seen.insert(path.to_owned()) {
            return Ok(());
        }
        let content = self.content(path)?;
        self.tasks(content.as_ref(), place)
    }

    fn tasks(&mut self, tasks: Option<&Node>, place: &Place) -> Result<()> {
        items(tasks).iter().try_for_each(|task| self.deeper(&task.origin, |walker| walker.task(task, place)))
    }

    fn task(&mut self, task: &Node, place: &Place) -> Result<()> {
        let place = Place { is_conditional: place.is_conditional || task.child("when").is_some(), ..place.clone() };
        let (vars, is_conditional) = (task.child("vars"), place.is_conditional);
        let scope = |kind| Scope::Part(title(task, kind));
        if task.child("block").is_some() {
            self.define(vars, Level::BlockVars, &scope("block"), is_conditional);
            self.tasks(task.child("block"), &place)?;
            self.tasks(task.child("rescue"), &Place { is_conditional: true, ..place.clone() })?;
            return self.tasks(task.child("always"), &place);
        }
        let inclusion = ["include_tasks", "import_tasks", "include_role", "import_role"]
            .into_iter()
            .find_map(|name| Some((name, arguments(action(task, name)?))));
        let Some((kind, options)) = inclusion else {
            self.define(vars, Level::TaskVars, &scope("task"), is_conditional);
            return self.effects(task, &place);
        };
        // An import's vars reach its tasks as a block's do, but an include's are parameters.
        self.define(
            vars,
            if kind.starts_with("include") { Level::IncludeParameters } else { Level::BlockVars },
            &scope(kind),
            is_conditional,
        );
        match options.child(if kind.ends_with("role") { "name" } else { "file" }).or(options.child("role")) {
            Some(name) if kind.ends_with("role") => self.role(name, Some(&options), &place, kind == "import_role"),
            Some(name) => self
                .find(name, &self.search_path(task, "tasks", &place), Kind::File)?
                .map_or(Ok(()), |path| self.task_file(&path, &place)),
            None => Ok(()),
        }
    }

    fn search_path(&self, task: &Node, part: &str, place: &Place) -> Vec<String> {
        let owners = place.role.iter().map(String::as_str).chain([split(&task.origin.file).0, &place.playbook_folder]);
        let own_folder = if part == "tasks" { Some(split(&task.origin.file).0.to_owned()) } else { None };
        own_folder.into_iter().chain(owners.flat_map(|owner| [join(owner, part), owner.to_owned()])).collect()
    }

    /// What a task leaves behind once it has run.
    fn effects(&mut self, task: &Node, place: &Place) -> Result<()> {
        let scope = Scope::Part(format!("after {}", title(task, "task")));
        if action(task, "group_by").is_some() {
            self.book.group_by.get_or_insert_with(|| task.origin.clone());
        }
        if let Some(facts) = action(task, "set_fact").map(arguments) {
            let facts =
                facts.children().filter(|(name, _)| *name != *"cacheable").map(|(name, node)| (name, node.clone()));
            self.define(Some(&map_of(facts, &task.origin)), Level::SetFact, &scope, true);
        }
        if let Some((name, node)) = task.child("register").and_then(|node| Some((node.as_text()?.clone(), node))) {
            self.define(
                Some(&map_of([(name, node.with_value(Value::string("(the task's result)")))], &task.origin)),
                Level::SetFact,
                &scope,
                true,
            );
        }
        let Some(options) = action(task, "include_vars").map(arguments) else { return Ok(()) };
        let folders = self.search_path(task, "vars", place);
        let files = match (options.child("file"), options.child("dir")) {
            (Some(file), _) => self.find(file, &folders, Kind::File)?.into_iter().collect(),
            (None, Some(folder)) => self
                .find(folder, &folders, Kind::Folder)?
                .map(|folder| vars_files::files_under(self.reader, &folder))
                .transpose()?
                .unwrap_or_default(),
            (None, None) => Vec::new(),
        };
        let first = self.play.definitions.len();
        self.define_files(files, Level::IncludeVars, &scope, true)?;
        if let Some(name) = options.child("name").and_then(Node::as_text) {
            for definition in &mut self.play.definitions[first..] {
                definition.vars = map_of([(name.clone(), definition.vars.clone())], &task.origin);
            }
        }
        Ok(())
    }
}
