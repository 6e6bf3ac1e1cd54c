//! The configuration systems. Each owns its paths, its options, its layer order and its merge, and none imports another.
//!
//! [`System`] is what every one must do. The traits in `contexts`, `explainer`, `files` and `vendor` are for what only
//! some can do, and each has defaults for the rest.

pub mod ansible;
mod catalogue;
pub mod compare;
mod contexts;
mod explainer;
mod files;
mod glob;
pub mod hiera;
mod merge;
pub mod options;
mod scope;
pub mod splunk;
pub mod stack;
mod vendor;

use std::sync::Arc;

pub use catalogue::{Catalogue, Package};
pub use contexts::{Contexts, CoveringView};
pub use explainer::{Alternative, Alternatives, Cause, Explainer};
pub use files::{FileFormat, FileRole, FileRoles, Loader, Reach};
pub use scope::Scope;
pub use vendor::Vendor;

use crate::model::secrets::Declared;
use crate::model::{Code, Diagnostic, Document, Error, Origin, Result, Severity, ViewPath};
use crate::source::{Entry, Kind, Reader};

pub trait System: Send + Sync {
    fn name(&self) -> &'static str;

    /// The extensions that its views have.
    fn extensions(&self) -> &'static [&'static str];

    fn find(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Kind>>;

    /// Sorted. A file is a view. `folder` is one that `find` knows.
    fn list(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<Entry>>;

    /// `path` is a file that `find` knows.
    fn resolve(&self, reader: &Reader, path: &ViewPath) -> Result<View>;

    /// Fails for a view that lacks a file which can't be read. A report can name that file, but bare values can't.
    fn require_whole(&self, _: &View) -> Result<()> {
        Ok(())
    }

    /// Mistakes that only this system can see. What shows in any document is found by `report::check`.
    /// The scope is narrower than everything only for a system that has [`FileRoles::only_family`].
    fn check(&self, reader: &Reader, scope: &Scope) -> Result<Vec<Diagnostic>>;

    /// What the source itself declares secret, in a view or a file of this name.
    fn declared_secrets(&self, _: &Reader, _path: &str) -> Declared {
        Declared::default()
    }

    fn contexts(&self) -> &dyn Contexts;

    fn explainer(&self) -> &dyn Explainer {
        &Plain
    }

    fn files(&self) -> &dyn FileRoles {
        &Plain
    }

    fn catalogue(&self) -> &dyn Catalogue {
        &Plain
    }

    fn vendor(&self) -> &dyn Vendor {
        &Plain
    }
}

/// Stands in for a system that has nothing to add to a trait's defaults.
struct Plain;

impl Catalogue for Plain {}

impl Explainer for Plain {}

impl FileRoles for Plain {}

impl Vendor for Plain {}

/// A merged document in its context. Contexts that see the same thing share the document.
#[derive(Clone)]
pub struct View {
    pub path: ViewPath,
    /// In words, such as "user alice in app search".
    pub context: String,
    /// What a reader must know to trust this view.
    pub caveat: Option<String>,
    pub document: Arc<Document>,
}

/// A listing of names that are all of one kind.
fn entries(kind: Kind, names: impl IntoIterator<Item = impl Into<String>>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = names.into_iter().map(|name| Entry::new(name, kind)).collect();
    entries.sort_unstable();
    entries.dedup();
    entries
}

/// What can't be known from files fails the view by name, unless the user chose to go without it.
fn skip_unknown(is_allowed: bool, origin: Origin, what: &str, fix: &str) -> Result<Diagnostic> {
    if !is_allowed {
        return Err(Error::invalid(&origin, format!("{what}; --skip-unknown leaves it out")));
    }
    Ok(Diagnostic::warning(Code::SkippedSource, origin, format!("{what}, so it is left out"), fix))
}

/// For something that reports go on without, and name.
fn left_out(origin: Origin, what: &str, fix: &str) -> Diagnostic {
    Diagnostic::warning(Code::SkippedSource, origin, format!("{what}, so it is left out"), fix).rated(Severity::Note)
}

/// Bare values can't say what they lack, so the user must have chosen to go without it.
fn refuse_left_out(is_allowed: bool, view: &View) -> Result<()> {
    match view.document.warnings.iter().find(|warning| warning.code == Code::SkippedSource) {
        Some(warning) if !is_allowed => Err(Error::invalid(
            &warning.origin,
            format!("{}; --skip-unknown gives the values without it", warning.message),
        )),
        _ => Ok(()),
    }
}

/// Every listed view at or below `folder`.
fn views_under(system: &dyn System, reader: &Reader, folder: &ViewPath) -> Result<Vec<CoveringView>> {
    let mut views = Vec::new();
    for Entry { name, kind, .. } in system.list(reader, folder)? {
        let path = folder.join(&name);
        match kind {
            Kind::Folder => views.extend(views_under(system, reader, &path)?),
            Kind::File => {
                views.push(CoveringView { family: system.contexts().family(&path).to_owned(), narrowness: 0, path })
            }
        }
    }
    Ok(views)
}
