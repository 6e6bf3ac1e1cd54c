//! What each file in a Splunk tree is for.

use super::apps;
use super::host::Host;
use super::owner::{Side, read_conf};
use crate::format::yaml::Dialect;
use crate::model::Diagnostic;
use crate::source::{Reader, split};
use crate::system::files::extension;
use crate::system::{FileFormat, FileRole};

/// What editors, upgrades and administrators add to a conf's name to set it aside.
const SET_ASIDE: &[&str] = &["bak", "old", "orig", "example", "sample", "dist"];

/// What an archive keeps in memory from the start: configuration, files that are misnamed as it, and dashboards.
pub fn is_likely_read(path: &str) -> bool {
    let (folder, name) = split(path);
    let is_dashboard =
        name.ends_with(".xml") && ["data/ui/views", "data/ui/panels"].iter().any(|end| folder.ends_with(end));
    is_configuration(path) || is_dashboard || name.contains(".conf.") && Side::named(split(folder).1).is_some()
}

/// By its name alone.
fn is_configuration(path: &str) -> bool {
    [".conf", ".meta", ".conf.spec"].iter().any(|ending| path.ends_with(ending))
        || ["passwd", "splunk.version"].contains(&split(path).1)
}

impl Host {
    pub fn file_role(&self, reader: &Reader, path: &str) -> FileRole {
        let (by_name, (folder, name)) = (FileRole::by_name(path, Dialect::Core), split(path));
        if matches!(by_name, FileRole::Housekeeping | FileRole::Documentation) {
            return by_name;
        }
        if let Some(reason) = self.why_unused(reader, path) {
            return FileRole::Unused(reason.to_owned());
        }
        let is_in = |name| folder.split('/').any(|above| above == name);
        match extension(path) {
            _ if Side::of_file(split(folder).1, name).is_some() || name == "serverclass.conf" => {
                FileRole::Configuration(FileFormat::Conf)
            }
            "conf" | "meta" => FileRole::Data(FileFormat::Conf),
            _ if is_configuration(path) => FileRole::Configuration(FileFormat::Lines),
            _ if is_in("lookups") => FileRole::Opaque("a lookup"),
            "xml" | "html" if is_in("ui") => FileRole::Opaque("a dashboard or a menu"),
            _ if is_in("bin") || is_in("lib") => FileRole::Opaque("a script"),
            _ if is_in("static") || is_in("appserver") => FileRole::Opaque("a web asset"),
            _ => by_name,
        }
    }

    fn why_unused(&self, reader: &Reader, path: &str) -> Option<&'static str> {
        let (folder, name) = split(path);
        if name.split_once(".conf.").is_some_and(|(_, ending)| SET_ASIDE.contains(&ending)) || name.ends_with(".conf~")
        {
            return Some("a backup or a sample, which Splunk does not read");
        }
        if folder.split('/').any(|name| name.starts_with("default.old.")) {
            return Some("an upgrade's backup, which Splunk does not read");
        }
        let mut folders = folder.match_indices('/').map(|(end, _)| &folder[..end]).chain([folder]);
        let app = folders
            .find_map(|folder| self.layout.owner_at(folder))
            .filter(|owner| !owner.is_system() && !owner.is_users());
        let is_disabled = app.is_some_and(|app| matches!(apps::disabled_by(reader, &app), Ok(Some(_))));
        if is_disabled || self.layout.is_set_aside(path) { Some("in a disabled app") } else { None }
    }

    pub fn check_file(&self, reader: &Reader, path: &str) -> Vec<Diagnostic> {
        let mut findings = Vec::new();
        if let Some(conf) = split(path).1.strip_suffix(".conf")
            && let Ok(Some(file)) = read_conf(reader, path)
        {
            super::check::lines::check(&file, conf, &mut findings);
        }
        findings
    }
}

/// Words to follow "Left out", for the confs that no spec describes.
pub fn unchecked_keys(mut confs: Vec<String>) -> Option<String> {
    const NAMED: usize = 8;
    confs.sort_unstable();
    confs.dedup();
    if confs.is_empty() {
        return None;
    }
    let more = if confs.len() > NAMED { format!(" and {} more", confs.len() - NAMED) } else { String::new() };
    let named = confs[..confs.len().min(NAMED)].join(", ");
    Some(format!("the check of key names in confs that have no spec here: {named}{more}"))
}
