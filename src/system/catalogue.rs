//! For a system whose configuration comes in packages, as Splunk's does in apps, and whose objects have owners.

use crate::model::{Origin, Result, Text, ViewPath};
use crate::source::Reader;

pub struct Package {
    pub name: String,
    pub version: Option<String>,
}

pub trait Catalogue {
    /// Those in use on the host whose tree is at `host`.
    fn packages(&self, _: &Reader, _host: &ViewPath) -> Result<Vec<Package>> {
        Ok(Vec::new())
    }

    /// The package that stands for the product itself, and so for all that its vendor ships.
    fn product(&self) -> Option<&'static str> {
        None
    }

    fn package_of(&self, _: &Origin) -> Option<String> {
        None
    }

    /// Whether a line comes with its package, so that another version may bring another.
    fn is_packaged(&self, _: &Origin) -> bool {
        false
    }

    /// Whose the object is that a view has under this name, from this line.
    fn owner_of(&self, _: &Reader, _view: &ViewPath, _name: &Text, _: &Origin) -> Result<Option<String>> {
        Ok(None)
    }

    /// What a text means as a switch, where the system has several spellings of one.
    fn as_switch(&self, _text: &str) -> Option<bool> {
        None
    }
}
