//! ansible.cfg, as Python's configparser reads it, under the environment variables that beat it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::SourcePath;

use super::invocation::Invocation;
use crate::model::{Error, Origin, Result, Text, Weigh};
use crate::source::{Reader, join, split};

pub const FILE_NAME: &str = "ansible.cfg";

/// By section and name.
#[derive(Default)]
struct ConfigFile(BTreeMap<(String, String), (String, Origin)>);

impl Weigh for ConfigFile {
    fn weight(&self) -> usize {
        self.0.values().map(|(value, _)| 256 + value.len()).sum()
    }
}

fn parse(path: &SourcePath, bytes: Text) -> Result<ConfigFile> {
    let text = crate::format::decode(bytes).text.to_string();
    let (mut file, mut section) = (ConfigFile::default(), None);
    // The setting that a line indented deeper would continue.
    let mut open: Option<((String, String), usize)> = None;
    for (written, number) in text.lines().zip(1..) {
        let origin = Origin::new(path.clone(), number);
        let comment = written.match_indices(';').find(|(at, _)| written[..*at].ends_with(char::is_whitespace));
        let line = written[..comment.map_or(written.len(), |(at, _)| at)].trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let indent = written.len() - written.trim_start().len();
        if let Some((key, own_indent)) = &open
            && indent > *own_indent
            && let Some((value, _)) = file.0.get_mut(key)
        {
            value.extend(["\n", line]);
        } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            (section, open) = (Some(name.to_owned()), None);
        } else {
            let refuse = |what: &str| Error::invalid(&origin, format!("{what}, so Ansible refuses the file"));
            let section = section.clone().ok_or_else(|| refuse("no [section] stands above this line"))?;
            let (name, value) = line.split_once(['=', ':']).ok_or_else(|| refuse("the line is not name = value"))?;
            let key = (section, name.trim().to_lowercase());
            if file.0.insert(key.clone(), (value.trim().to_owned(), origin.clone())).is_some() {
                return Err(refuse("this setting is repeated"));
            }
            open = Some((key, indent));
        }
    }
    Ok(file)
}

pub struct Config<'a> {
    invocation: &'a Invocation,
    file: Arc<ConfigFile>,
}

impl<'a> Config<'a> {
    /// Only the first file that exists is read. `folder` is where Ansible is run.
    pub fn find(invocation: &'a Invocation, reader: &Reader, folder: &str) -> Result<Config<'a>> {
        let mut candidates = Vec::new();
        if let Some(written) = invocation.environment.get("ANSIBLE_CONFIG")
            && let Some(path) = invocation.resolve_path(&invocation.working_folder, written)
        {
            candidates.push(if reader.is_folder(&path)? { join(&path, FILE_NAME) } else { path });
        }
        candidates.push(join(folder, FILE_NAME));
        candidates.extend(invocation.resolve_path("", "~/.ansible.cfg"));
        candidates.push("/etc/ansible/ansible.cfg".into());
        for path in candidates {
            if let Some(file) = reader.parsed(&path, FILE_NAME, parse)? {
                return Ok(Config { invocation, file });
            }
        }
        Ok(Config { invocation, file: Arc::default() })
    }

    /// `keys` are `section.name`, and the last that is set wins.
    pub fn get(&self, variable: &str, keys: &[&str]) -> Option<Setting<'_>> {
        let invocation = self.invocation;
        if let Some(text) = invocation.environment.get(variable) {
            let origin = Origin::new(format!("${variable}"), 0);
            return Some(Setting { invocation, text, origin, folder: &invocation.working_folder });
        }
        let (text, origin) = keys.iter().rev().find_map(|key| {
            let (section, name) = key.split_once('.')?;
            [section, "DEFAULT"].iter().find_map(|section| self.file.0.get(&(section.to_string(), name.to_owned())))
        })?;
        Some(Setting { invocation, text: unquoted(text), origin: origin.clone(), folder: split(&origin.file).0 })
    }
}

pub struct Setting<'a> {
    pub text: &'a str,
    pub origin: Origin,
    /// Where its relative paths start.
    folder: &'a str,
    invocation: &'a Invocation,
}

impl<'a> Setting<'a> {
    pub fn list(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.split(',').map(|item| unquoted(item.trim())).filter(|item| !item.is_empty())
    }

    pub fn path(&self, written: &str) -> Result<String> {
        let cause = "this path holds a variable, and only ~, $HOME, $PWD and {{CWD}} at its start are expanded";
        self.invocation.resolve_path(self.folder, written.trim()).ok_or_else(|| Error::invalid(&self.origin, cause))
    }

    pub fn one_of(&self, choices: &[&str]) -> Result<&'a str> {
        if !choices.contains(&self.text) {
            return Err(Error::invalid(&self.origin, format!("this must be one of {}", choices.join(", "))));
        }
        Ok(self.text)
    }
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}
