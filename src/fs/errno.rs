//! Every way that a request can fail, and its errno.

use crate::model::{Error, printable};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    NoSuchPath,
    Denied,
    /// The cause is in the log and in `status`.
    BrokenView,
    IsFolder,
    UnknownInode,
    NoSuchAttribute,
    OtherNamespace,
    AttributeTooLarge,
    BufferTooSmall,
}

impl Failure {
    pub fn errno(self) -> i32 {
        match self {
            Failure::NoSuchPath => libc::ENOENT,
            Failure::Denied => libc::EACCES,
            Failure::BrokenView => libc::EIO,
            Failure::IsFolder => libc::EISDIR,
            Failure::UnknownInode => libc::ESTALE,
            Failure::NoSuchAttribute => libc::ENODATA,
            // Never ENOSYS, which would turn attributes off for the whole mount.
            Failure::OtherNamespace => libc::EOPNOTSUPP,
            Failure::AttributeTooLarge => libc::E2BIG,
            Failure::BufferTooSmall => libc::ERANGE,
        }
    }

    pub(super) fn logged(path: &str, error: &Error) -> Failure {
        if matches!(error, Error::NoSuchPath(_)) {
            return Failure::NoSuchPath;
        }
        tracing::error!("{}", printable(&format!("{path} can't be read: {error}")));
        Failure::BrokenView
    }
}
