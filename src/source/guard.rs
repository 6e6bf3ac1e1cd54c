//! Who can read a file, counting the folders above it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::trace::{Found, Spot, trace};

const READ: u32 = 0o4;
const SEARCH: u32 = 0o1;

/// A set of users that mode bits can express. It may leave out someone who has access, but never adds anyone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    Everyone,
    Only { user: Option<u32>, group: Option<u32> },
}

impl Audience {
    pub const NOBODY: Audience = Audience::Only { user: None, group: None };

    /// Those who are in both.
    pub fn and(self, other: Audience) -> Audience {
        match (self, other) {
            (Audience::Everyone, narrower) | (narrower, Audience::Everyone) => narrower,
            (Audience::Only { user, group }, Audience::Only { user: other_user, group: other_group }) => {
                Audience::Only {
                    user: user.filter(|_| user == other_user),
                    group: group.filter(|_| group == other_group),
                }
            }
        }
    }

    /// Who can read the file, or list the folder, at `path`.
    pub(super) fn of(path: &Path) -> Audience {
        let mut audience = Audience::Everyone;
        let spot = trace(Spot::root(), path, &mut |folder, _| {
            audience = audience.and(Audience::granted(folder, SEARCH));
            true
        });
        match spot.found {
            Found::File => audience.and(Audience::granted(&spot.path, READ)),
            Found::Folder => audience.and(Audience::granted(&spot.path, READ | SEARCH)),
            Found::Nothing => Audience::NOBODY,
        }
    }

    fn granted(path: &Path, wanted: u32) -> Audience {
        let Ok(metadata) = path.metadata() else { return Audience::NOBODY };
        let [owner, group, others] = [6, 3, 0].map(|shift| metadata.mode() >> shift & wanted == wanted);
        // An ACL can deny named users, and turns the group bits into a mask.
        let has_acl = rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0u8; 0][..]).is_ok();
        match (owner, group && !has_acl, others) {
            (true, true, true) => Audience::Everyone,
            (owner, group, _) => {
                Audience::Only { user: owner.then(|| metadata.uid()), group: (owner && group).then(|| metadata.gid()) }
            }
        }
    }
}
