//! A playbook as one host meets it.

use std::sync::Arc;

use foldhash::HashMap;

use super::play::{Definition, Play, Playbook, Scope, VarsFile};
use super::{names, reader};
use crate::model::{Code, Diagnostic, Document, Node, Origin, Result, Severity, Step, Text, Value, Weigh};
use crate::source::{Kind, Reader, join};
use crate::system::ansible::host_patterns::picks;
use crate::system::ansible::inventory::Inventory;
use crate::system::ansible::invocation::Invocation;
use crate::system::ansible::jinja::Gaps;
use crate::system::ansible::ladder::{self, Subject, is_extra_var};
use crate::system::ansible::level::Level;
use crate::system::ansible::vars_files::{Data, as_vars, read_data};
use crate::system::ansible::{evaluated, possible_groups, sources, views};
use crate::system::glob::tidy;

pub struct HostPlay {
    pub name: String,
    /// Whether files alone show that the play targets the host.
    pub is_sure: bool,
    pub definitions: Vec<Definition>,
}

#[derive(Default)]
pub struct HostPlays {
    pub plays: Vec<HostPlay>,
    /// What could not be followed, and may set any variable.
    pub unknown: Vec<Origin>,
    pub warnings: Vec<Diagnostic>,
    /// The names that extra vars put out of any task's reach.
    fixed: Vec<Text>,
}

impl Weigh for HostPlays {
    fn weight(&self) -> usize {
        self.plays.iter().map(|play| 256 * play.definitions.len()).sum()
    }
}

/// `None` if only a run can tell.
pub fn targets(pattern: Option<&str>, inventory: &Inventory, host: usize, possible: &[String]) -> Option<bool> {
    let groups = inventory.groups_of_host(host).into_iter().map(|group| inventory.group_name(group));
    let mut names: Vec<&str> = groups.chain(["all", inventory.host_name(host)]).collect();
    let picked = picks(pattern?, &names)?;
    names.extend(possible.iter().map(String::as_str));
    if possible.is_empty() || picks(pattern?, &names)? == picked { Some(picked) } else { None }
}

/// For the playbook that was named. With none, there are no plays.
pub fn for_host(invocation: &Invocation, reader: &Reader, host: usize) -> Result<Arc<HostPlays>> {
    let Some(path) = &invocation.playbook else { return Ok(Arc::default()) };
    reader.cached(&host.to_string(), |reader| {
        let (inventory, playbook) = (sources::load(invocation, reader)?, reader::load(invocation, reader, path)?);
        let document = views::document(invocation, reader, &views::host_path(inventory.host_name(host)))?;
        let extra = document.root.children().filter(|(_, node)| is_extra_var(node));
        let mut found = HostPlays { fixed: extra.map(|(name, _)| name).collect(), ..HostPlays::default() };
        let possible = found.possible_groups(invocation, reader, &playbook, host)?;
        let subject = Host { reader, inventory: &inventory, host, document: &document, playbook: &playbook };
        for play in &playbook.plays {
            let picked = targets(play.hosts.as_deref(), &inventory, host, &possible);
            if picked != Some(false) {
                found.unknown.extend_from_slice(&play.unknown);
                let definitions = subject.definitions(play, &mut found.unknown)?;
                found.plays.push(HostPlay { name: play.name.clone(), is_sure: picked.is_some(), definitions });
            }
        }
        found.unknown.sort();
        found.unknown.dedup();
        if found.plays.is_empty() {
            found
                .warn(Origin::new(path, 0), "no play here targets this host, so it has only the inventory's variables");
        } else if found.plays.iter().all(|play| !play.is_sure) {
            found.warn(Origin::new(path, 0), "only a run can tell whether these plays target this host");
        }
        Ok(found)
    })
}

impl HostPlays {
    fn warn(&mut self, origin: Origin, message: impl Into<String>) {
        let fix = "give the variables that decide it with -e";
        self.warnings.push(Diagnostic::warning(Code::UnfollowedUse, origin, message, fix).rated(Severity::Note));
    }

    fn possible_groups(
        &mut self,
        invocation: &Invocation,
        reader: &Reader,
        playbook: &Playbook,
        host: usize,
    ) -> Result<Vec<String>> {
        let Some(task) = &playbook.group_by else { return Ok(Vec::new()) };
        let groups = possible_groups::of_host(invocation, reader, host)?;
        let names: Vec<String> = groups.into_iter().map(|group| group.name).collect();
        if !names.is_empty() {
            let message =
                format!("group_by may put this host in {}, whose group_vars are left out", names.join(" or "));
            self.warn(task.clone(), message);
        }
        let inventory = sources::load(invocation, reader)?;
        let patterns = playbook.plays.iter().filter_map(|play| play.hosts.as_deref());
        let words = patterns.flat_map(|pattern| pattern.split([',', ':', '!', '&', ' ']));
        let uses = crate::system::ansible::files::uses(invocation, reader)?;
        let is_made =
            |word: &&str| !inventory.hosts.contains_key(*word) && possible_groups::is_made(&uses, &inventory, word);
        Ok(words
            .filter(|word| !["", "localhost"].contains(word))
            .filter(is_made)
            .map(str::to_owned)
            .chain(names)
            .collect())
    }

    /// The plays that the view is made from.
    pub fn counted(&self) -> impl Iterator<Item = &HostPlay> {
        let has_sure = self.plays.iter().any(|play| play.is_sure);
        self.plays.iter().filter(move |play| play.is_sure || !has_sure)
    }

    /// Adds what tasks may set as they run.
    pub fn widen(&self, gaps: &mut Gaps) {
        gaps.is_open |= !self.unknown.is_empty();
        for definition in self.plays.iter().flat_map(|play| &play.definitions) {
            if matches!(definition.level, Level::Prompt | Level::IncludeVars | Level::SetFact) {
                let names = definition.vars.children().map(|(name, _)| name);
                gaps.set_by_run.extend(names.filter(|name| !self.fixed.contains(name)));
            }
        }
    }

    /// The host's variables as the plays' own tasks see them.
    pub fn document(
        &self,
        invocation: &Invocation,
        reader: &Reader,
        inventory: &Inventory,
        host: usize,
    ) -> Result<Document> {
        let mut definitions: Vec<&Definition> = Vec::new();
        for definition in self.counted().flat_map(HostPlay::throughout) {
            definitions.retain(|earlier| !earlier.is_same(definition));
            definitions.push(definition);
        }
        let mut document = ladder::resolve(invocation, reader, inventory, Subject::Host(host), &definitions)?;
        document.warnings.extend_from_slice(&self.warnings);
        let disputed =
            self.disputed(&*views::document(invocation, reader, &views::host_path(inventory.host_name(host)))?);
        if let Value::Map(map) = &mut document.root.value {
            for name in disputed {
                if let Some(node) = map.own_mut().get_mut(&name.into()) {
                    node.value = Value::Error("the plays for this host give it different values".into());
                    node.record(Step::Unknown);
                }
            }
        }
        Ok(document)
    }

    /// The variables that one play sets to one value, and another play to another.
    fn disputed(&self, from_inventory: &Document) -> Vec<Text> {
        let (mut agreed, mut disputed) = (HashMap::<Text, &Node>::default(), Vec::new());
        for play in self.counted() {
            let mut strongest = HashMap::default();
            for definition in play.throughout() {
                let is_beaten = |name: &Text| {
                    self.fixed.contains(name)
                        || definition.level == Level::RoleDefaults && from_inventory.root.child(name).is_some()
                };
                strongest.extend(definition.vars.children().filter(|(name, _)| !is_beaten(name)));
            }
            for (name, node) in strongest {
                if agreed.entry(name.clone()).or_insert(node).value != node.value {
                    disputed.push(name);
                }
            }
        }
        disputed
    }
}

impl HostPlay {
    /// What holds from the play's first task to its last, weakest first.
    pub fn throughout(&self) -> Vec<&Definition> {
        let mut definitions: Vec<_> =
            self.definitions.iter().filter(|definition| definition.holds_throughout()).collect();
        definitions.sort_by_key(|definition| definition.level);
        definitions
    }
}

struct Host<'a> {
    reader: &'a Reader<'a>,
    inventory: &'a Inventory,
    host: usize,
    document: &'a Document,
    playbook: &'a Playbook,
}

impl Host<'_> {
    /// The play's own, and those of its `vars_files`, whose names may depend on the host.
    fn definitions(&self, play: &Play, unknown: &mut Vec<Origin>) -> Result<Vec<Definition>> {
        let mut definitions = play.definitions.clone();
        for entry in &play.vars_files {
            let Some(path) = self.choose(entry, &definitions)? else {
                unknown.extend(entry.choices.first().map(|name| name.origin.clone()));
                continue;
            };
            match read_data(self.reader, &path)?.as_deref() {
                Some(Data::Plain(data)) => {
                    let vars = as_vars(&data.root)?;
                    definitions.extend(vars.map(|vars| Definition::new(vars.clone(), Level::VarsFiles, Scope::Play)));
                }
                _ => definitions.push(Definition::encrypted(&path, Level::VarsFiles, Scope::Play)),
            }
        }
        Ok(definitions)
    }

    fn choose(&self, entry: &VarsFile, earlier: &[Definition]) -> Result<Option<String>> {
        let scope = std::cell::LazyCell::new(|| {
            let at = |levels: &'static [Level]| {
                earlier.iter().filter(|definition| definition.holds_throughout() && levels.contains(&definition.level))
            };
            let below = at(&[Level::RoleDefaults]).map(|definition| &definition.vars);
            let above = at(&[Level::PlayVars, Level::VarsFiles]).map(|definition| &definition.vars);
            let maps = below.chain([&self.document.root]).chain(above).chain([&self.playbook.extra_vars]);
            let mut scope = evaluated::scope(self.inventory, Subject::Host(self.host), self.document);
            // An encrypted file could change the name, but it could change every value too, and is named for that.
            (scope.vars, scope.gaps) = (names::variables(maps), Gaps::default());
            let prompts = earlier.iter().filter(|definition| definition.level == Level::Prompt);
            let asked = prompts.flat_map(|prompt| prompt.vars.children()).map(|(name, _)| name);
            scope.gaps.set_by_run.extend(asked.filter(|name| self.playbook.extra_vars.child(name).is_none()));
            Arc::new(scope)
        });
        for choice in &entry.choices {
            let name = match choice.as_str() {
                Some(name) if !name.contains('{') => Some(name.to_owned()),
                _ => names::evaluate(&scope, choice),
            };
            let Some(name) = name else { return Ok(None) };
            for path in entry.folders.iter().map(|folder| tidy(&join(folder, &name))) {
                if self.reader.kind(&path)? == Some(Kind::File) {
                    return Ok(Some(path));
                }
            }
        }
        Ok(None)
    }
}
