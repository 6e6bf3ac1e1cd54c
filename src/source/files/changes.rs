//! Which paths may read differently in two sources, so that a comparison can pass over all the rest.

use std::collections::BTreeSet;
use std::ops::Bound;

use super::super::{Source, inside, join};
use super::{Files, Found};

/// How many links deep another name for a file is sought.
const MAX_ROUNDS: usize = 4;
const MAX_NAMES: usize = 1_000_000;

/// Each path stands for itself and all below it, under every name that links give it.
#[derive(Default)]
pub struct Changes {
    differing: BTreeSet<String>,
    /// Those, and the places that could not be compared, such as the folders that git ignores.
    possible: BTreeSet<String>,
}

impl Changes {
    pub fn between(old: &Source, new: &Source) -> Changes {
        let (mut changes, replaced) = (Changes::default(), new.replaced_folders());
        let is_git = old.is_revision() || new.is_revision();
        let mut links = Vec::new();
        for folder in if replaced.is_empty() { vec![""] } else { replaced } {
            let files = [old, new].map(|source| source.files(folder, is_git));
            changes.differing.extend(Files::differing([(old, &files[0]), (new, &files[1])]));
            for (source, files) in [old, new].into_iter().zip(&files) {
                changes.note_blind_spots(source, files, &mut links);
            }
        }
        for source in [old, new].into_iter().filter(|source| is_git && source.is_on_disk()) {
            changes.possible.extend(source.ignored_paths());
        }
        changes.possible.extend(changes.differing.iter().cloned());
        add_other_names(&mut changes.differing, &links);
        if !add_other_names(&mut changes.possible, &links) {
            changes.possible.insert(String::new());
        }
        changes
    }

    /// Also gathers each link that stays in the source, with the path that it leads to.
    fn note_blind_spots(&mut self, source: &Source, files: &Files, links: &mut Vec<(String, String)>) {
        for (path, found) in &files.0 {
            match found {
                Found::Link(_) => match files.real_name(path) {
                    real if real == *path
                        || real.starts_with("..")
                        || matches!(files.0.get(&real), Some(Found::Link(_))) =>
                    {
                        self.possible.insert(path.clone());
                    }
                    real => links.push((path.clone(), real)),
                },
                Found::Submodule(_) if source.is_on_disk() => drop(self.possible.insert(path.clone())),
                _ => {}
            }
        }
    }

    /// Whether anything at or below `path` is known to differ.
    pub fn differs(&self, path: &str) -> bool {
        covers(&self.differing, path) || below(&self.differing, path).next().is_some()
    }

    /// The places at or below `path` that may differ, from `path` on. An empty one stands for all of it.
    pub fn within<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        if path.starts_with("..") || covers(&self.possible, path) {
            return vec![""];
        }
        below(&self.possible, path).filter_map(|found| inside(found, path)).collect()
    }
}

/// Whether `paths` has this one, a folder above it, or an archive that it lies in.
fn covers(paths: &BTreeSet<String>, path: &str) -> bool {
    let above = path.match_indices(['/', '!']).map(|(end, _)| &path[..end]);
    !path.starts_with('/') && above.chain(["", path]).any(|above| paths.contains(above))
}

fn below<'a>(paths: &'a BTreeSet<String>, folder: &str) -> impl Iterator<Item = &'a String> + use<'a> {
    let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let from_start = paths.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
    from_start.take_while(move |path| path.starts_with(&start))
}

/// Returns whether it found them all. Links that lead in a circle give a file endless names.
fn add_other_names(paths: &mut BTreeSet<String>, links: &[(String, String)]) -> bool {
    for _ in 0..MAX_ROUNDS {
        let before = paths.len();
        for (link, target) in links {
            let inner = below(paths, target).filter_map(|path| inside(path, target));
            let mut names: Vec<String> = inner.map(|rest| join(link, rest)).collect();
            if covers(paths, target) {
                names.push(link.clone());
            }
            paths.extend(names);
            if paths.len() > MAX_NAMES {
                return false;
            }
        }
        if paths.len() == before {
            return true;
        }
    }
    false
}
