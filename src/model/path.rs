//! The two kinds of path that are text. The third, a path on disk, is `std::path::Path`.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use arcstr::ArcStr;

macro_rules! path_type {
    ($(#[$documentation:meta])* $name:ident) => {
        $(#[$documentation])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
        pub struct $name(ArcStr);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(path: &str) -> $name {
                $name(path.into())
            }
        }

        impl From<String> for $name {
            fn from(path: String) -> $name {
                $name(path.into())
            }
        }

        impl From<&String> for $name {
            fn from(path: &String) -> $name {
                $name(path.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                *self.0 == **other
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, other: &str) -> bool {
                *self.0 == *other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

path_type! {
    /// A place in the tree that effectivefs shows, such as `global/inputs.conf`. The top is empty.
    ViewPath
}

path_type! {
    /// A file that is read, from the top of its source, such as `system/local/inputs.conf`.
    SourcePath
}

impl ViewPath {
    pub fn join(&self, name: &str) -> ViewPath {
        match (self.as_str(), name) {
            (_, "") => self.clone(),
            ("", _) => name.into(),
            (folder, _) => [folder, "/", name].concat().into(),
        }
    }

    /// The folder that this is in.
    pub fn parent(&self) -> ViewPath {
        self.rsplit_once('/').map_or("", |(folder, _)| folder).into()
    }

    /// The rest of this path, if it lies inside `folder`.
    pub fn below(&self, folder: &ViewPath) -> Option<&str> {
        if folder.is_empty() { Some(self) } else { self.strip_prefix(folder.as_str())?.strip_prefix('/') }
    }

    pub fn name(&self) -> &str {
        self.rsplit_once('/').map_or(self, |(_, name)| name)
    }
}

impl SourcePath {
    /// Whether the two come from one reading of a file, which is quicker to tell than whether they are equal.
    pub fn is_same_copy(&self, other: &SourcePath) -> bool {
        ArcStr::ptr_eq(&self.0, &other.0)
    }
}
