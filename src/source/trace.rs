//! Resolves a path one name at a time, as the kernel does, to learn every folder that it depends on.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    Folder,
    File,
    Nothing,
}

/// Where resolution ended, with no link left in the path. If it found nothing, that is the first missing name.
#[derive(Clone, Debug)]
pub struct Spot {
    pub path: PathBuf,
    pub found: Found,
}

impl Spot {
    pub fn root() -> Spot {
        Spot { path: "/".into(), found: Found::Folder }
    }
}

/// Follows `path` from `start`. `visit` hears of each folder and name before that name is looked up, and may stop the walk.
pub fn trace(start: Spot, path: &Path, visit: &mut dyn FnMut(&Path, &OsStr) -> bool) -> Spot {
    follow(start, path, &mut 0, visit)
}

fn follow(mut spot: Spot, path: &Path, links: &mut u32, visit: &mut dyn FnMut(&Path, &OsStr) -> bool) -> Spot {
    for component in path.components() {
        match component {
            _ if spot.found != Found::Folder => return Spot { found: Found::Nothing, ..spot },
            Component::RootDir => spot = Spot::root(),
            Component::ParentDir => drop(spot.path.pop()),
            Component::Normal(name) => {
                let path = spot.path.join(name);
                spot = match visit(&spot.path, name).then(|| path.symlink_metadata().ok()).flatten() {
                    Some(metadata) if metadata.is_symlink() && *links < MAX_LINKS => {
                        *links += 1;
                        follow(spot, &path.read_link().unwrap_or(path), links, visit)
                    }
                    Some(metadata) if metadata.is_dir() => Spot { path, found: Found::Folder },
                    Some(metadata) if metadata.is_file() => Spot { path, found: Found::File },
                    _ => Spot { path, found: Found::Nothing },
                }
            }
            Component::CurDir | Component::Prefix(_) => {}
        }
    }
    spot
}
