//! Files in an owner's folder that are named like a conf, and that Splunk does not read as that conf.

use super::confs::well_known;
use super::owner::{Owner, Side};
use crate::source::{Kind, Reader, join};

/// Extensions that are typed, or added by an editor, by mistake. Others, such as `.bak`, set a file aside on purpose.
const MISTAKEN_EXTENSIONS: &[&str] = &["cfg", "cnf", "con", "conf.conf", "conf.txt", "config", "txt"];

pub struct Stray {
    pub path: String,
    /// The conf that it is named for.
    pub conf: String,
    /// Why Splunk does not read it.
    pub cause: String,
    /// Where it was plainly meant to be. `None` for a backup, a sample or the like.
    pub meant: Option<String>,
    /// Then Windows reads it.
    pub differs_only_in_case: bool,
}

/// Looks in the owner's folder, in the folders there, and in an app that was unpacked inside itself.
/// What can't be listed is no layer, and is passed over.
pub fn find(reader: &Reader, owner: &Owner) -> Vec<Stray> {
    let mut strays = Vec::new();
    let mut folders = vec![(String::new(), Some(Side::Local))];
    for entry in reader.list(&owner.path).unwrap_or_default() {
        if entry.kind == Kind::Folder {
            let name = entry.name.to_lowercase();
            let side = Side::named(name.strip_suffix('s').unwrap_or(&name));
            if entry.name == owner.name {
                folders.extend(Side::BOTH.map(|side| (join(&entry.name, side.name()), Some(side))));
            }
            folders.push((entry.name, side));
        }
    }
    for (folder, side) in folders {
        let path = if folder.is_empty() { owner.path.clone() } else { join(&owner.path, &folder) };
        for file in reader.list(&path).unwrap_or_default() {
            if file.kind == Kind::File {
                strays.extend(examine(owner, &path, &folder, side, &file.name));
            }
        }
    }
    strays
}

/// `side` is the layer that `folder`, which is at `folder_path`, is or was meant to be.
fn examine(owner: &Owner, folder_path: &str, folder: &str, side: Option<Side>, name: &str) -> Option<Stray> {
    let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
    let (lower_stem, extension) = (stem.to_lowercase(), extension.trim_end().to_lowercase());
    let known = well_known().find(|conf| conf.trim_end_matches('s') == lower_stem.trim_end_matches('s'));
    let is_mistaken = extension == "conf" || MISTAKEN_EXTENSIONS.contains(&&*extension);
    let is_named_as_conf = extension.starts_with("conf") && !extension.ends_with("spec");
    let is_in_layer = Side::named(folder).is_some();
    let is_bare = known.is_some() && is_in_layer && extension.is_empty();
    if stem.is_empty() || !(is_named_as_conf || is_bare || known.is_some() && is_mistaken) {
        return None;
    }
    let conf = known.unwrap_or(stem);
    let cause = if !is_in_layer {
        format!("{folder_path}/ is not a layer: only local/ and default/ are")
    } else if name.strip_suffix(".conf") != Some(conf) {
        format!("Splunk reads only a file named exactly {conf}.conf")
    } else {
        return None;
    };
    let path = join(folder_path, name);
    // Outside a layer, an app may keep files of its own under any name but Splunk's.
    let is_plainly_meant = match known {
        Some(conf) if !is_in_layer => extension == "conf" && conf == lower_stem,
        Some(_) => is_mistaken || is_bare,
        None => is_in_layer && is_mistaken,
    };
    let meant = if is_plainly_meant { side.map(|side| owner.conf_file(side, conf)) } else { None };
    let differs_only_in_case = meant.as_ref().is_some_and(|meant| meant.eq_ignore_ascii_case(&path));
    Some(Stray { path, conf: conf.to_owned(), cause, meant, differs_only_in_case })
}
