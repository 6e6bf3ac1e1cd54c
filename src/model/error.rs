//! The one error type. It is cloneable, because a failed parse is cached like a good one.

use std::io;

use super::Origin;
use super::secrets::without_credentials;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a source could not be opened, or a view could not be resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The tree has nothing at this path.
    #[error("{0}")]
    NoSuchPath(String),
    /// A file or folder exists, but can't be read.
    #[error("{path}: {cause}")]
    Unreadable { path: String, cause: String },
    /// A file says something that its system refuses.
    #[error("{origin}: {cause}")]
    Invalid { origin: Origin, cause: String },
    /// The request itself is wrong.
    #[error("{0}")]
    Usage(String),
    /// The result could not be written.
    #[error("can't write the output: {cause}")]
    Output { kind: io::ErrorKind, cause: String },
}

impl Error {
    pub(crate) fn unreadable(path: impl ToString, cause: impl ToString) -> Error {
        Error::Unreadable { path: path.to_string(), cause: without_credentials(&cause.to_string()).into() }
    }

    pub(crate) fn invalid(origin: &Origin, cause: impl ToString) -> Error {
        Error::Invalid { origin: origin.clone(), cause: without_credentials(&cause.to_string()).into() }
    }

    /// The place and the cause. An error that names no place is put on the file `otherwise`.
    pub(crate) fn located(self, otherwise: &str) -> (Origin, String) {
        match self {
            Error::Invalid { origin, cause } => (origin, cause),
            Error::Unreadable { path, cause } => (Origin::new(path, 0), cause),
            other => (Origin::new(otherwise, 0), other.to_string()),
        }
    }

    pub(crate) fn no_such_path(path: &str) -> Error {
        Error::NoSuchPath(format!("there is no {path}"))
    }
}

/// Only for writing. A failed read must name its file, with [`Error::Unreadable`].
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Output { kind: error.kind(), cause: error.to_string() }
    }
}
