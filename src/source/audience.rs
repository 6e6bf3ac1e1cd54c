//! Who can read a file, counting the folders above it.

use std::fs::{File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::trace::{Found, Spot, trace};

const READ: u32 = 0o4;
const SEARCH: u32 = 0o1;
const ACL: &str = "system.posix_acl_access";

/// A set of users that mode bits can express. It may leave out someone who has access, but never adds anyone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Audience {
    #[default]
    Everyone,
    Only {
        user: Option<u32>,
        group: Option<u32>,
    },
}

/// Who could have made some reads themselves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Audiences {
    /// Of the files and the listings. They may see a result that is made from these.
    pub of_content: Audience,
    /// Of those, and of every name that was only tried. They may also learn which names exist.
    pub of_names: Audience,
}

impl Audiences {
    pub const NOBODY: Audiences = Audiences::of_content(Audience::NOBODY);

    pub const fn of_content(audience: Audience) -> Audiences {
        Audiences { of_content: audience, of_names: audience }
    }

    pub fn of_name(audience: Audience) -> Audiences {
        Audiences { of_content: Audience::Everyone, of_names: audience }
    }

    pub fn and(self, other: Audiences) -> Audiences {
        Audiences { of_content: self.of_content.and(other.of_content), of_names: self.of_names.and(other.of_names) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Right {
    /// To follow the path, and where it leads to a folder, to try a name in it.
    Reach,
    /// To read the file, or list the folder.
    Read,
}

impl Audience {
    pub const NOBODY: Audience = Audience::Only { user: None, group: None };

    /// Those who are in both.
    pub fn and(self, other: Audience) -> Audience {
        match (self, other) {
            (Audience::Everyone, narrower) | (narrower, Audience::Everyone) => narrower,
            (Audience::Only { user, group }, Audience::Only { user: other_user, group: other_group }) => {
                Audience::Only {
                    user: if user == other_user { user } else { None },
                    group: if group == other_group { group } else { None },
                }
            }
        }
    }

    pub fn group(self) -> Option<u32> {
        match self {
            Audience::Everyone => None,
            Audience::Only { group, .. } => group,
        }
    }

    pub(super) fn of(path: &Path, right: Right) -> Audience {
        let mut audience = Audience::Everyone;
        let spot = trace(Spot::root(), path, &mut |folder, _| {
            audience = audience.and(Audience::at(folder, SEARCH));
            true
        });
        match (spot.found, right) {
            (Found::File, Right::Read) => audience.and(Audience::at(&spot.path, READ)),
            (Found::Folder, Right::Read) => audience.and(Audience::at(&spot.path, READ | SEARCH)),
            (Found::Folder, Right::Reach) => audience.and(Audience::at(&spot.path, SEARCH)),
            (Found::File | Found::Nothing, _) => audience,
        }
    }

    /// Who can read this very file, where it really is. Another may have taken its name since it was opened.
    pub(super) fn of_open(file: &File) -> Audience {
        let link = format!("/proc/self/fd/{}", file.as_raw_fd());
        let (Ok(metadata), Ok(real_path)) = (file.metadata(), std::fs::read_link(link)) else {
            return Audience::NOBODY;
        };
        let has_acl = rustix::fs::fgetxattr(file, ACL, &mut [0u8; 0][..]).is_ok();
        let above = Audience::of(real_path.parent().unwrap_or(&real_path), Right::Reach);
        above.and(Audience::granted(&metadata, has_acl, READ))
    }

    fn at(path: &Path, wanted: u32) -> Audience {
        let Ok(metadata) = path.metadata() else { return Audience::NOBODY };
        Audience::granted(&metadata, rustix::fs::getxattr(path, ACL, &mut [0u8; 0][..]).is_ok(), wanted)
    }

    fn granted(metadata: &Metadata, has_acl: bool, wanted: u32) -> Audience {
        let [owner, group, others] = [6, 3, 0].map(|shift| metadata.mode() >> shift & wanted == wanted);
        // An ACL can deny named users, and turns the group bits into a mask.
        match (owner, group && !has_acl, others) {
            (true, true, true) => Audience::Everyone,
            (true, true, false) => Audience::Only { user: Some(metadata.uid()), group: Some(metadata.gid()) },
            (true, false, _) => Audience::Only { user: Some(metadata.uid()), group: None },
            (false, ..) => Audience::NOBODY,
        }
    }
}
