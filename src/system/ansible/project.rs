//! Tells a project's folder, with its playbooks and roles, from a folder of inventories.

use super::config;
use super::vars_files::read_data;
use crate::model::Result;
use crate::source::{Kind, Reader, join};

/// Whether anything in `folder` shows that Ansible is run there.
pub fn is_project(reader: &Reader, folder: &str) -> Result<bool> {
    let entries = reader.list(folder)?;
    for entry in &entries {
        let is_a_sign = match (entry.kind, entry.name.as_str()) {
            (Kind::File, config::FILE_NAME) | (Kind::Folder, "roles" | "playbooks" | "inventories") => true,
            (Kind::Folder, "inventory") => entries.iter().all(|other| other.name != "hosts"),

            _ => false,
        };
        if is_a_sign {
            return Ok(true);
        }
    }
    Ok(has_playbook(reader, folder))
}

pub fn has_playbook(reader: &Reader, folder: &str) -> bool {
    let files = reader.list(folder).unwrap_or_default().into_iter().filter(|entry| entry.kind == Kind::File);
    let mut in_yaml = files.filter(|file| file.name.ends_with(".yml") || file.name.ends_with(".yaml"));
    in_yaml.any(|file| is_playbook(reader, &join(folder, &file.name)))
}

pub fn is_playbook(reader: &Reader, path: &str) -> bool {
    // An inventory can be large, so only what starts as a list is parsed.
    let Ok(Some(text)) = reader.read_text(path) else { return false };
    let mut lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    if !matches!(lines.find(|line| !matches!(line, [] | [b'#', ..] | [b'-', b'-', b'-', ..])), Some([b'-' | b'[', ..]))
    {
        return false;
    }
    let Ok(Some(data)) = read_data(reader, path) else { return false };
    let plays = data.plain().and_then(|data| data.root.as_list()).unwrap_or_default();
    let keys = ["hosts", "import_playbook", "ansible.builtin.import_playbook"];
    plays.iter().any(|play| keys.iter().any(|key| play.child(key).is_some()))
}
