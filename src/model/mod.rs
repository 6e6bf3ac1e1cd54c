//! Plain data. Nothing here reads a file or knows a precedence rule.

mod code;

mod diagnostic;
mod digest;
mod document;
mod entries;
mod error;
mod key_path;
mod level;
mod map;
mod node;
mod origin;
mod path;
mod reason;
pub mod secrets;
mod text;
mod value;
mod wildcard;

pub use code::Code;
pub use diagnostic::{Diagnostic, Severity};
pub use digest::{digest, sha256_hex};
pub use document::{Document, Layer, Syntax};
pub use entries::{Entries, Key};
pub use error::{Error, Result};
pub use key_path::KeyPath;
pub use level::Level;
pub use map::Map;
pub use node::{Node, Removal, Step};
pub use origin::Origin;
pub use path::{SourcePath, ViewPath};
pub use reason::{Reason, Rule};

pub use text::{Text, WeakText, nearest, printable, some_of};
pub use value::Value;
pub use wildcard::matches_wildcard;

/// How deep lists and maps may nest, in a file or after interpolation.
pub const MAX_DEPTH: usize = 256;

/// Roughly how many bytes a value keeps alive. Caches are capped in these.
pub trait Weigh {
    fn weight(&self) -> usize;
}

impl Weigh for Vec<u8> {
    fn weight(&self) -> usize {
        self.capacity()
    }
}
