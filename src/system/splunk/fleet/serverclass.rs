//! From serverclass.conf to a [`Server`]. Settings flow from `[global]` to a class to its apps.

use std::sync::Arc;

use super::super::apps::{apps_in, folders_in};
use super::super::layout::{Layout, MANAGER_APPS, SHCLUSTER_APPS, VERSION_FILE};
use super::super::owner::{Owner, Side};
use super::Fleet;
use super::client::Field;
use super::lists::{List, is_number};
use super::pattern::Index;
use super::server::{Class, Deployment, Filter, ListId, Server, Target};
use super::stanzas::{self, Levels, Setting, Stanza};
use crate::model::{Code, Diagnostic, Error, Origin, Result, Severity, nearest};
use crate::source::{Kind, Reader, inside_package, join};

pub type Version = [u32; 3];

/// From here on, an app's own lists are read as a whitelist unless something says otherwise.
const WHITELIST_BY_DEFAULT: Version = [9, 4, 3];
const FIELD_FILTERS: [(&str, Field); 3] = [
    ("machineTypesFilter", Field::Utsname),
    ("packageTypesFilter", Field::Package),
    ("updaterRunningFilter", Field::UpdaterRunning),
];

/// `9.4` is `9.4.0`, and a fourth number is a patch that changes no rule.
pub fn parse_version(text: &str) -> Option<Version> {
    let numbers: Vec<u32> = text.trim().split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    Some(std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0)))
}

pub fn load(reader: &Reader, fleet: &Fleet) -> Result<Server> {
    let is_server = fleet.has_clients() || fleet.site.may_be_a_server(reader);
    let files = if is_server { fleet.site.serverclass_files(reader)? } else { Vec::new() };
    let stanzas = stanzas::merge(reader, &files)?;
    let no_global = Stanza { origin: Origin::new("", 0), settings: Default::default() };
    let global = stanzas.get("global").unwrap_or(&no_global);
    let server = Server {
        classes: Vec::new(),
        lists: Vec::new(),
        names: Index::new(),
        classes_of_list: Default::default(),
        open_classes: Vec::new(),
        disabled_by: global.get("disabled").filter(|setting| setting.is_true()).map(|setting| setting.origin.clone()),
        repositories: Vec::new(),
        findings: Vec::new(),
    };
    let mut builder = Builder { reader, fleet, global, global_lists: [None; 2], server };
    builder.global_lists = builder.lists(global);
    let mut places = foldhash::HashMap::default();
    for (name, stanza) in &stanzas {
        builder.check_keys(name, stanza);
        if let Some(class) = name.strip_prefix("serverClass:").filter(|class| !class.contains(":app:")) {
            places.insert(class, (builder.server.classes.len(), stanza));
            builder.add_class(class, stanza);
        }
    }
    for (name, stanza) in &stanzas {
        let Some((class, app)) = name.strip_prefix("serverClass:").and_then(|rest| rest.split_once(":app:")) else {
            continue;
        };
        match places.get(class) {
            Some((place, of_class)) => builder.add_apps(*place, app, Levels(&[stanza, of_class, global]))?,
            None => {
                let fix = match nearest(class, places.keys()) {
                    Some(near) => {
                        format!("add [serverClass:{class}] with a whitelist, or write {near} if that is meant")
                    }
                    None => format!("add [serverClass:{class}] with a whitelist"),
                };
                builder.warn(
                    Code::IgnoredSetting,
                    &stanza.origin,
                    format!("there is no class {class}, so this deploys nothing"),
                    fix,
                );
            }
        }
    }
    Ok(builder.server)
}

struct Builder<'a> {
    reader: &'a Reader<'a>,
    fleet: &'a Fleet,
    global: &'a Stanza,
    global_lists: [Option<ListId>; 2],
    server: Server,
}

impl Builder<'_> {
    fn warn(&mut self, code: Code, origin: &Origin, message: String, fix: impl Into<String>) {
        self.server.findings.push(Diagnostic::warning(code, origin.clone(), message, fix));
    }

    fn keep(&mut self, list: List) -> ListId {
        self.server.findings.extend_from_slice(&list.flaws);
        self.server.lists.push(list);
        self.server.lists.len() - 1
    }

    /// A stanza's own whitelist and blacklist.
    fn lists(&mut self, stanza: &Stanza) -> [Option<ListId>; 2] {
        ["whitelist", "blacklist"].map(|kind| {
            let list = List::of_names(self.reader, &self.fleet.site, stanza, kind)?;
            let id = self.keep(list);
            for (place, entry) in self.server.lists[id].entries.iter().enumerate() {
                self.server.names.add(&entry.pattern, (id, place));
            }
            Some(id)
        })
    }

    fn field_filters(&mut self, stanza: &Stanza) -> Vec<(Field, ListId)> {
        let mut filters = Vec::new();
        for (key, field) in FIELD_FILTERS {
            let Some(setting) = stanza.get(key).filter(|setting| !setting.value.is_empty()) else { continue };
            let as_boolean = Setting { value: setting.is_true().to_string(), origin: setting.origin.clone() };
            let setting = if field == Field::UpdaterRunning { &as_boolean } else { setting };
            filters.push((field, self.keep(List::of_values(setting, Some(field)))));
        }
        filters
    }

    fn add_class(&mut self, name: &str, stanza: &Stanza) {
        let levels = Levels(&[stanza, self.global]);
        let own = self.lists(stanza);
        let [whitelist, blacklist] = if own == [None; 2] { self.global_lists } else { own };
        let takes_unlisted = levels.get("filterType").is_some_and(is_blacklist);
        let filter = Filter { takes_unlisted, whitelist, blacklist, fields: self.field_filters(stanza) };
        let stops =
            levels.get("continueMatching").filter(|setting| !setting.is_true()).map(|setting| setting.origin.clone());
        self.server.add_class(Class {
            name: name.to_owned(),
            origin: stanza.origin.clone(),
            filter,
            stops,
            apps: Vec::new(),
        });
    }

    fn app_filter(&mut self, levels: Levels) -> Result<Option<Filter>> {
        let stanza = levels.0[0];
        let ([whitelist, blacklist], fields) = (self.lists(stanza), self.field_filters(stanza));
        if whitelist.or(blacklist).is_none() && fields.is_empty() {
            return Ok(None);
        }
        let chosen = levels.get("filterType").filter(|setting| !setting.is_shipped());
        let takes_unlisted = match chosen {
            Some(setting) => is_blacklist(setting),
            None => self.version()?.is_some_and(|version| version < WHITELIST_BY_DEFAULT),
        };
        if whitelist.is_none() && (chosen.is_none() || !takes_unlisted) {
            let line = blacklist.or(fields.first().map(|(_, list)| *list));
            let origin = line.and_then(|list| self.server.lists[list].origin.clone()).unwrap_or(stanza.origin.clone());
            let message = match chosen {
                Some(_) => {
                    "this app goes to nobody, because its stanza drops the class's whitelist and has none of its own"
                }
                None if takes_unlisted => {
                    "from Splunk 9.4.3 this app will go to nobody, because its stanza has no whitelist of its own"
                }
                None => "since Splunk 9.4.3 this app goes to nobody, because its stanza has no whitelist of its own",
            };
            let fix =
                "to deploy it to the rest of the class on every version, put filterType = blacklist in this stanza";
            self.warn(Code::FilterTrap, &origin, message.into(), fix);
        } else if chosen.is_none() && takes_unlisted && blacklist.is_none() {
            let message = "before Splunk 9.4.3 this whitelist narrows nothing, and the app goes to the whole class";
            let origin =
                whitelist.and_then(|list| self.server.lists[list].origin.clone()).unwrap_or(stanza.origin.clone());
            self.warn(
                Code::FilterTrap,
                &origin,
                message.into(),
                "to narrow it on every version, put filterType = whitelist in this stanza",
            );
        }
        Ok(Some(Filter { takes_unlisted, whitelist, blacklist, fields }))
    }

    fn version(&self) -> Result<Option<Version>> {
        if self.fleet.version.is_some() {
            return Ok(self.fleet.version);
        }
        let text = self.reader.read_text(VERSION_FILE)?.unwrap_or_default();
        Ok(text.lossy().lines().find_map(|line| parse_version(line.strip_prefix("VERSION=")?)))
    }

    fn add_apps(&mut self, class: usize, name: &str, levels: Levels) -> Result<()> {
        let (filter, repository, origin) = (self.app_filter(levels)?, self.repository(levels), &levels.0[0].origin);
        if !self.server.repositories.contains(&repository) {
            self.server.repositories.push(repository.clone());
        }
        let target = self.target(&self.server.classes[class].name, levels);
        let restarts = levels.get("restartSplunkd").is_some_and(Setting::is_true);
        let names = if name == "*" { apps_in(self.reader, &repository)? } else { vec![name.to_owned()] };
        let app_file = levels.0[0].get("appFile").filter(|file| name != "*" && !file.value.is_empty());
        for app in names {
            let (file, line) = app_file.map_or((&app, origin), |file| (&file.value, &file.origin));
            let (path, doubt) = match self.folder_of(&repository, file) {
                Ok(Some(path)) => (path, None),
                Ok(None) => {
                    self.note_missing(&repository, file, line);
                    continue;
                }
                Err(error) => {
                    let path = join(&repository, file);
                    (inside_package(&path).unwrap_or(path), Some(error))
                }
            };
            let app = Arc::new(with_state(Owner { doubt, ..Layout::app_at(path, &app) }, levels));
            self.server.classes[class].apps.push(Deployment {
                app,
                origin: origin.clone(),
                filter: filter.clone(),
                target,
                restarts,
            });
        }
        Ok(())
    }

    /// Where the server's own path is not in the source, the source's folder of deployment apps stands for it.
    fn repository(&self, levels: Levels) -> String {
        let site = &self.fleet.site;
        let located = levels.get("repositoryLocation").and_then(|setting| site.locate(self.reader, &setting.value));
        let is_of_class = levels.0[..2].iter().any(|stanza| stanza.get("repositoryLocation").is_some());
        match located {
            Some(folder) if is_of_class || self.reader.is_folder(&folder) != Ok(false) => folder,
            _ => site.deployment_apps.clone(),
        }
    }

    fn target(&self, class: &String, levels: Levels) -> Target {
        let path = levels.get("targetRepositoryLocation").map(|setting| setting.value.replace('\\', "/"));
        let is_in = |folder: &str| {
            path.as_ref().is_some_and(|path| path.trim_end_matches('/').ends_with(&format!("/{folder}")))
        };
        if self.fleet.manager_classes.contains(class) || MANAGER_APPS.into_iter().any(is_in) {
            Target::Peers
        } else if self.fleet.deployer_classes.contains(class) || is_in(SHCLUSTER_APPS) {
            Target::Members
        } else if path.is_none() || is_in("apps") {
            Target::Live
        } else {
            Target::Elsewhere
        }
    }

    /// An archive holds the app's files, or one folder with them.
    fn folder_of(&self, repository: &str, file: &str) -> Result<Option<String>> {
        if file.split(['/', '\\']).any(|name| name.trim_matches('.').is_empty()) {
            return Ok(None);
        }
        let path = join(repository, file);
        match (self.reader.kind(&path)?, inside_package(&path)) {
            (Some(Kind::Folder), _) => Ok(Some(path)),
            (Some(Kind::File), Some(top)) => match &folders_in(self.reader, &top)?[..] {
                [only] if Side::named(only).is_none() => Ok(Some(join(&top, only))),
                _ => Ok(Some(top)),
            },
            _ => Ok(None),
        }
    }

    fn note_missing(&mut self, repository: &str, name: &str, origin: &Origin) {
        let message = format!("there is no {}, so this deploys nothing", join(repository, name));
        let fix = match nearest(name, apps_in(self.reader, repository).unwrap_or_default()) {
            Some(near) => format!("write {near} if that is meant, or add the app"),
            None => "add the app, unless it reaches the server in another way".to_owned(),
        };
        self.warn(Code::AppWithoutFolder, origin, message, fix);
    }

    /// What looks as if it chose clients, and does not.
    fn check_keys(&mut self, name: &str, stanza: &Stanza) {
        for (key, setting) in &stanza.settings {
            let (first, rest) = key.split_once('.').unwrap_or((key, ""));
            let is_list = ["whitelist", "blacklist"].contains(&first);
            let (why, fix) = match name {
                _ if setting.is_shipped() => continue,
                "default" => (
                    "serverclass.conf has no [default]",
                    "move it to [global], if every class should have it".to_owned(),
                ),
                "global" if FIELD_FILTERS.iter().any(|(filter, _)| filter == key) => {
                    ("it does nothing in [global]", "move it to the classes that need it".to_owned())
                }
                _ if ["allowlist", "denylist", "blocklist"].contains(&first) => {
                    ("Splunk has no such spelling here", "write whitelist or blacklist".to_owned())
                }
                _ if is_list
                    && !is_number(rest)
                    && !["from_pathname", "select_field", "where_field", "where_equals"].contains(&rest) =>
                {
                    ("an entry of a list needs a number", format!("write {first}.0, {first}.1 and so on"))
                }
                _ if key == "filterType"
                    && !is_blacklist(setting)
                    && !setting.value.eq_ignore_ascii_case("whitelist") =>
                {
                    ("it is neither whitelist nor blacklist", "write one of them".to_owned())
                }
                _ => continue,
            };
            self.warn(Code::IgnoredSetting, &setting.origin, format!("{key} has no effect, because {why}"), fix);
        }
        if let Some(setting) = stanza.get("stateOnClient").filter(|setting| state_of(setting).is_err()) {
            let finding = Diagnostic::failure(&setting.origin.file, unknown_state(setting));
            self.server.findings.push(finding.rated(Severity::Error));
        }
    }
}

fn is_blacklist(setting: &Setting) -> bool {
    setting.value.eq_ignore_ascii_case("blacklist")
}

fn state_of(setting: &Setting) -> Result<Option<bool>> {
    match &*setting.value.to_lowercase() {
        "enabled" => Ok(Some(true)),
        "disabled" => Ok(Some(false)),
        "noop" => Ok(None),
        _ => Err(unknown_state(setting)),
    }
}

fn unknown_state(setting: &Setting) -> Error {
    Error::invalid(&setting.origin, "stateOnClient must be enabled, disabled or noop")
}

fn with_state(app: Owner, levels: Levels) -> Owner {
    let Some(setting) = levels.get("stateOnClient").filter(|setting| !setting.is_shipped()) else {
        return Owner { imposed_state: Some((true, levels.0[0].origin.clone())), ..app };
    };
    match state_of(setting) {
        Ok(state) => Owner { imposed_state: state.map(|state| (state, setting.origin.clone())), ..app },
        Err(error) => Owner { doubt: Some(error), ..app },
    }
}
