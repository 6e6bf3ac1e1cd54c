//! The settings in effect. They are read like any other file, so a mount follows an edit of ansible.cfg.

use std::sync::Arc;

use fancy_regex::Regex;

use super::config::{Config, Setting};
use super::invocation::Invocation;
use super::vars_files::{self, EXTENSIONS};
use super::{discovery, project};
use crate::model::{Code, Diagnostic, Error, Result, Weigh};
use crate::source::{Reader, split};

const IGNORED_NAMES: &[&str] = &["host_vars", "group_vars", "vars_plugins"];
const IGNORED_ENDINGS: &[&str] =
    &[".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];

/// The inventory plugins that a file's content can be given to.
#[derive(Clone, Copy, PartialEq)]
pub enum Plugin {
    Script,
    Yaml,
    Ini,
    Toml,
}

/// One entry of the `precedence` setting.
#[derive(Clone, Copy, PartialEq)]
pub enum GroupStep {
    AllInline,
    GroupsInline,
    AllBesideInventory,
    AllBesidePlaybook,
    GroupsBesideInventory,
    GroupsBesidePlaybook,
}

/// In their usual order.
const GROUP_STEPS: [(&str, GroupStep); 6] = [
    ("all_inventory", GroupStep::AllInline),
    ("groups_inventory", GroupStep::GroupsInline),
    ("all_plugins_inventory", GroupStep::AllBesideInventory),
    ("all_plugins_play", GroupStep::AllBesidePlaybook),
    ("groups_plugins_inventory", GroupStep::GroupsBesideInventory),
    ("groups_plugins_play", GroupStep::GroupsBesidePlaybook),
];

pub struct Setup {
    /// Files or folders, weakest first.
    pub inventories: Vec<String>,
    /// Whether the settings name one more, which is not here.
    pub lacks_an_inventory: bool,
    pub playbook_dir: String,
    /// The folders that hold group_vars and host_vars, weakest first.
    pub beside_inventory: Vec<String>,
    pub beside_playbook: Vec<String>,
    pub merges_hashes: bool,
    pub skips_unknown: bool,
    pub forces_valid_group_names: bool,
    pub roles_path: Vec<String>,
    /// In the order that they are tried.
    pub plugins: Vec<Plugin>,
    /// Weakest first.
    pub precedence: Vec<GroupStep>,
    pub warnings: Vec<Diagnostic>,
    ignored_endings: Vec<String>,
    ignored_patterns: Vec<Regex>,
}

impl Weigh for Setup {
    fn weight(&self) -> usize {
        2048 + (32 << 10) * self.ignored_patterns.len()
    }
}

impl Setup {
    pub fn load(invocation: &Invocation, reader: &Reader) -> Result<Arc<Setup>> {
        reader.cached("", |reader| {
            // A project's folder is read as Ansible reads it when it is run there.
            let is_project = invocation.source.is_empty() && project::is_project(reader, "")?;
            let folder = if is_project { "" } else { &invocation.working_folder };
            let config = Config::find(invocation, reader, folder)?;
            let mut setup = Setup::from_config(invocation, &config)?;
            let configured = config.get("ANSIBLE_PLAYBOOK_DIR", &["defaults.playbook_dir"]);
            setup.playbook_dir = match (&invocation.playbook_dir, configured) {
                (Some(given), _) => given.clone(),
                (None, Some(setting)) => setting.path(setting.text)?,
                (None, None) if invocation.is_archive => String::new(),
                (None, None) => folder.to_owned(),
            };
            let is_run_at_root = invocation.source.is_empty() && folder.is_empty();
            match config.get("ANSIBLE_INVENTORY", &["defaults.inventory"]) {
                _ if !invocation.inventories.is_empty() => setup.inventories.clone_from(&invocation.inventories),
                Some(setting) if is_run_at_root => setup.add_inventories(reader, &setting)?,
                _ if is_project => setup.inventories.push(discovery::only_inventory(&setup, reader)?),
                _ => setup.inventories.push(invocation.source.clone()),
            }
            setup.inventories.extend_from_slice(&invocation.more_inventories);
            setup.find_vars_folders(reader)?;
            Ok(setup)
        })
    }

    fn from_config(invocation: &Invocation, config: &Config) -> Result<Setup> {
        let hashes = config.get("ANSIBLE_HASH_BEHAVIOUR", &["defaults.hash_behaviour"]);
        let hashes = hashes.map(|setting| setting.one_of(&["replace", "merge"])).transpose()?;
        let names = config.get("ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS", &["defaults.force_valid_group_names"]);
        let names = names.map(|setting| setting.one_of(&["never", "ignore", "always", "silently"])).transpose()?;
        let endings = ["defaults.inventory_ignore_extensions", "inventory.ignore_extensions"];
        let endings = config.get("ANSIBLE_INVENTORY_IGNORE", &endings);
        let endings = endings.map_or(IGNORED_ENDINGS.to_vec(), |setting| setting.list().collect());
        Ok(Setup {
            inventories: Vec::new(),
            lacks_an_inventory: false,
            playbook_dir: String::new(),
            beside_inventory: Vec::new(),
            beside_playbook: Vec::new(),
            merges_hashes: invocation.merges_hashes.unwrap_or(hashes == Some("merge")),
            skips_unknown: invocation.skips_unknown,
            forces_valid_group_names: matches!(names, Some("always" | "silently")),
            roles_path: roles_path(invocation, config),
            plugins: plugins(config),
            precedence: precedence(config)?,
            warnings: unsupported(config, invocation.skips_unknown)?,
            ignored_endings: endings.into_iter().map(str::to_owned).collect(),
            ignored_patterns: ignored_patterns(config)?,
        })
    }

    fn add_inventories(&mut self, reader: &Reader, setting: &Setting) -> Result<()> {
        for written in setting.list() {
            let path = setting.path(written)?;
            if reader.kind(&path)?.is_some() {
                self.inventories.push(path);
                continue;
            }
            self.lacks_an_inventory = true;
            let message = format!("the inventory {path} does not exist, so Ansible goes on without it");
            let fix = "correct the name, or add the inventory";
            self.warnings.push(Diagnostic::warning(Code::MissingInventory, setting.origin.clone(), message, fix));
        }
        if self.inventories.is_empty() {
            return Err(Error::invalid(
                &setting.origin,
                "no inventory that is named here exists; name one with --from",
            ));
        }
        Ok(())
    }

    fn find_vars_folders(&mut self, reader: &Reader) -> Result<()> {
        for path in &self.inventories {
            let root = if reader.is_folder(path)? { path } else { split(path).0 };
            self.beside_inventory.retain(|earlier| earlier != root);
            self.beside_inventory.push(root.to_owned());
        }
        // In the usual order, reading one folder twice changes nothing, and would only clutter explanations.
        if self.has_usual_precedence() {
            if self.beside_inventory == [&*self.playbook_dir] {
                return Ok(());
            }
            self.beside_inventory.retain(|root| *root != self.playbook_dir);
        }
        self.beside_playbook.push(self.playbook_dir.clone());
        Ok(())
    }

    pub fn reads_vars_at_root(&self) -> bool {
        self.beside_inventory.iter().chain(&self.beside_playbook).any(String::is_empty)
    }

    fn has_usual_precedence(&self) -> bool {
        self.precedence == GROUP_STEPS.map(|(_, step)| step)
    }

    /// Whether an inventory folder skips an entry.
    pub fn ignores(&self, name: &str) -> bool {
        name.starts_with('.')
            || IGNORED_NAMES.contains(&name)
            || self.ignored_endings.iter().any(|ending| name.ends_with(ending))
            || self.ignored_patterns.iter().any(|pattern| pattern.is_match(name).unwrap_or(false))
    }
}

/// A role in a folder that we can't name is reported as not found, by those who need it.
fn roles_path(invocation: &Invocation, config: &Config) -> Vec<String> {
    let usual = ["~/.ansible/roles", "/usr/share/ansible/roles", "/etc/ansible/roles"];
    match config.get("ANSIBLE_ROLES_PATH", &["defaults.roles_path"]) {
        Some(setting) => setting.text.split(':').filter_map(|written| setting.path(written).ok()).collect(),
        None => usual.into_iter().filter_map(|path| invocation.resolve_path("", path)).collect(),
    }
}

pub fn short_name(plugin: &str) -> &str {
    plugin.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.")
}

/// Any other plugin needs a file with a `plugin` key, which is looked for first.
fn plugins(config: &Config) -> Vec<Plugin> {
    let known = [("script", Plugin::Script), ("yaml", Plugin::Yaml), ("ini", Plugin::Ini), ("toml", Plugin::Toml)];
    let named = |name| known.iter().find(|(known, _)| *known == short_name(name)).map(|(_, plugin)| *plugin);
    match config.get("ANSIBLE_INVENTORY_ENABLED", &["inventory.enable_plugins"]) {
        Some(setting) => setting.list().filter_map(named).collect(),
        None => known.map(|(_, plugin)| plugin).to_vec(),
    }
}

fn precedence(config: &Config) -> Result<Vec<GroupStep>> {
    let Some(setting) = config.get("ANSIBLE_PRECEDENCE", &["defaults.precedence"]) else {
        return Ok(GROUP_STEPS.map(|(_, step)| step).to_vec());
    };
    let mut steps = Vec::new();
    for name in setting.list() {
        match GROUP_STEPS.iter().find(|(known, _)| *known == name) {
            Some((_, step)) if !steps.contains(step) => steps.push(*step),
            _ => {
                let known = GROUP_STEPS.map(|(name, _)| name).join(", ");
                return Err(Error::invalid(&setting.origin, format!("precedence takes each of these once: {known}")));
            }
        }
    }
    Ok(steps)
}

fn ignored_patterns(config: &Config) -> Result<Vec<Regex>> {
    let keys = ["defaults.inventory_ignore_patterns", "inventory.ignore_patterns"];
    let Some(setting) = config.get("ANSIBLE_INVENTORY_IGNORE_REGEX", &keys) else { return Ok(Vec::new()) };
    let invalid = |error| Error::invalid(&setting.origin, format!("a pattern is invalid: {error}"));
    setting.list().map(|pattern| Regex::new(pattern).map_err(invalid)).collect()
}

/// Settings that change the answer in ways that we do not follow.
fn unsupported(config: &Config, skips_unknown: bool) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    if let Some(setting) = config.get("ANSIBLE_YAML_FILENAME_EXT", &["defaults.yaml_valid_extensions"])
        && !setting.list().eq(EXTENSIONS[1..].iter().copied())
    {
        return Err(Error::invalid(
            &setting.origin,
            "only the usual YAML extensions are supported: .yml, .yaml, .json",
        ));
    }
    if let Some(setting) = config.get("ANSIBLE_VARS_ENABLED", &["defaults.vars_plugins_enabled"]) {
        let (usual, others): (Vec<_>, Vec<_>) = setting.list().partition(|name| short_name(name) == "host_group_vars");
        if usual.is_empty() {
            return Err(Error::invalid(&setting.origin, "vars plugins without host_group_vars are not supported"));
        }
        for name in others {
            let what = format!("this enables the vars plugin {name}, which is never run");
            warnings.push(vars_files::skip(skips_unknown, setting.origin.clone(), &what)?);
        }
    }
    Ok(warnings)
}
