//! The configuration systems. Each owns its paths, its layer order and its merge, and none imports another.

pub mod ansible;
pub mod compare;
mod files;
mod glob;
pub mod hiera;
mod merge;
pub mod splunk;
pub mod stack;

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

pub use files::{FileFormat, FileRole};
use serde::{Deserialize, Serialize};

use crate::model::{Diagnostic, Document, Error, KeyPath, Layer, Node, Origin, Result, Secrets, Text};
use crate::source::{Entry, Kind, Reader};

/// What the files can't say. Each setting belongs to one or two systems, and the others ignore it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// Splunk: where the tree lived on its own host.
    pub splunk_home: Option<String>,
    /// Splunk: leave `$SPLUNK_HOME` as written, so that copies of a tree compare equal.
    pub symbolic_home: bool,
    /// Splunk: users and their roles.
    pub roles: Vec<(String, Vec<String>)>,
    /// Hiera: one file of facts per node.
    pub facts: Option<PathBuf>,
    /// Hiera: the global layer's hiera.yaml.
    pub hiera_config: Option<PathBuf>,
    /// Hiera: an undefined variable is an error, as in Puppet 8.
    pub strict: bool,
    /// Hiera: one key, and the strategy that its caller asks for.
    pub merge: Option<(Option<String>, String)>,
    /// Stacks: values given at start-up. Hiera: top-scope variables.
    pub set: Vec<(String, String)>,
    /// Hiera and Ansible: leave out what can't be evaluated from files, with a warning.
    pub skip_unknown: bool,
    /// Ansible: more inventories, after the first.
    pub inventories: Vec<PathBuf>,
    pub playbook_dir: Option<PathBuf>,
    pub playbook: Option<PathBuf>,
    pub extra_vars: Vec<String>,
    /// Ansible: `true` to merge hashes, `false` to replace them, and `None` to ask ansible.cfg.
    pub merge_hashes: Option<bool>,
    /// Ansible: `HOME`, and the variables whose names start with `ANSIBLE_`.
    pub environment: std::collections::BTreeMap<String, String>,
    /// Where relative paths start.
    pub working_folder: PathBuf,
}

impl Settings {
    /// An option that would be ignored is an error.
    pub fn refuse_foreign(&self, system: &str) -> Result<()> {
        let options = [
            ("--splunk-home", self.splunk_home.is_some(), "splunk"),
            ("--roles", !self.roles.is_empty(), "splunk"),
            ("--facts", self.facts.is_some(), "hiera"),
            ("--hiera-config", self.hiera_config.is_some(), "hiera"),
            ("--strict", self.strict, "hiera"),
            ("--merge", self.merge.is_some(), "hiera"),
            ("--set", !self.set.is_empty(), "stack hiera"),
            ("--skip-unknown", self.skip_unknown, "hiera ansible"),
            ("a second --from", !self.inventories.is_empty(), "ansible"),
            ("--playbook-dir", self.playbook_dir.is_some(), "ansible"),
            ("--playbook", self.playbook.is_some(), "ansible"),
            ("--extra-vars", !self.extra_vars.is_empty(), "ansible"),
            ("--hash-behaviour", self.merge_hashes.is_some(), "ansible"),
        ];
        match options.iter().find(|(_, is_given, systems)| *is_given && !systems.contains(system)) {
            Some((option, ..)) => Err(Error::Usage(format!("{option} does not apply to a {system} source"))),
            None => Ok(()),
        }
    }
}

#[derive(Default)]
pub struct Listing {
    /// Sorted. A file is a view.
    pub entries: Vec<Entry>,
    /// The source paths that the names come from. Whoever can read them may list the folder.
    pub reveals: Vec<String>,
}

impl Listing {
    fn of(kind: Kind, names: impl IntoIterator<Item = impl Into<String>>) -> Listing {
        let mut entries: Vec<Entry> = names.into_iter().map(|name| Entry::new(name, kind)).collect();
        entries.sort_unstable();
        entries.dedup();
        Listing { entries, reveals: Vec::new() }
    }

    fn revealing(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Listing {
        Listing { reveals: paths.into_iter().map(Into::into).collect(), ..self }
    }
}

/// A merged document in its context. Contexts that see the same thing share the document.
#[derive(Clone)]
pub struct View {
    pub path: String,
    /// In words, such as "user alice in app search".
    pub context: String,
    /// What a reader must know to trust this view.
    pub caveat: Option<String>,
    pub document: Arc<Document>,
}

/// One of the views that together show every value in a source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Surveyed {
    pub family: String,
    /// 0 for the widest contexts. What a wider view shows is not reported again for a narrower one.
    pub narrowness: u8,
    pub path: String,
}

/// One reason why a key is not in a view.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    /// The line that is responsible.
    pub origin: Option<Origin>,
    pub message: String,
}

/// A value that is outside the view, and takes its place in some situation.
pub struct Rival {
    pub node: Node,
    pub level: String,
    pub scope: String,
    /// Whether it beats the view's value, where it applies.
    pub wins: bool,
    pub depends_on_run: bool,
}

#[derive(Default)]
pub struct Rivals {
    /// Strongest first.
    pub found: Vec<Rival>,
    /// Places that may hold more, and why they could not be read.
    pub unknown: Vec<String>,
}

pub trait System: Any + Send + Sync {
    fn name(&self) -> &'static str;

    /// The extensions that its views have.
    fn extensions(&self) -> &'static [&'static str];

    /// Whether the folders at the top of the tree are the same for every source.
    fn has_fixed_top(&self) -> bool {
        true
    }

    fn find(&self, reader: &Reader, path: &str) -> Result<Option<Kind>>;

    /// `folder` is one that `find` knows.
    fn list(&self, reader: &Reader, folder: &str) -> Result<Listing>;

    /// `path` is a file that `find` knows.
    fn resolve(&self, reader: &Reader, path: &str) -> Result<View>;

    /// Reads a key as the user typed it. A system may know other names for a key than the view's.
    fn parse_key(&self, _: &Reader, view: &View, spelt: &[u8]) -> Result<KeyPath> {
        view.document.syntax.parse_key(spelt, &view.document.root)
    }

    /// The view that the real tool takes this key from, where that is another one.
    fn deciding_view(&self, _view: &View, _key: &[Text]) -> Option<String> {
        None
    }

    /// Mistakes that only this system can see. What shows in any document is found by `report::check`.
    /// A system that works family by family calls `done_with` after each, while that family's files are still cached.
    fn check(&self, reader: &Reader, done_with: &mut dyn FnMut(&str)) -> Result<Vec<Diagnostic>>;

    /// Gives a finding the severity that it has in this system, or drops it.
    fn rate(&self, finding: Diagnostic) -> Option<Diagnostic> {
        Some(finding)
    }

    /// Views of one family hold the same keys in different contexts.
    fn family<'a>(&self, path: &'a str) -> &'a str {
        crate::source::split(path).1
    }

    /// Every listed view, unless the system knows a shorter way to cover them.
    fn survey(&self, reader: &Reader) -> Result<Vec<Surveyed>> {
        survey_under(self, reader, "")
    }

    /// The folders whose views depend on who they are for, each with a digest of that person's rights.
    fn rights(&self, _: &Reader) -> Result<Vec<(String, u128)>> {
        Ok(Vec::new())
    }

    /// The views in one of those folders that the survey leaves to others with the same rights.
    fn survey_for(&self, _: &Reader, _folder: &str) -> Result<Vec<Surveyed>> {
        Ok(Vec::new())
    }

    /// Like `resolve`, for a path from any source's survey. The document may be partial, or `None` if there is no such view.
    fn resolve_surveyed(&self, reader: &Reader, path: &str) -> Result<Option<Arc<Document>>> {
        self.find(reader, path)?.map(|_| Ok(self.resolve(reader, path)?.document)).transpose()
    }

    /// The surveyed views that stand for this one where it has nothing of its own, nearest first.
    fn wider_views(&self, _path: &str) -> Vec<String> {
        Vec::new()
    }

    /// For a surveyed view that is no real one: the views that it stands for.
    fn stood_for(&self, _: &Reader, _path: &str) -> Option<Vec<String>> {
        None
    }

    fn is_personal(&self, _path: &str) -> bool {
        false
    }

    fn comparison(&self, _family: &str) -> Box<dyn compare::Comparison> {
        Box::new(compare::PlainComparison)
    }

    /// What a view's context gives it beside its keys, such as a host's groups.
    fn implied_keys(&self, _: &Reader, _path: &str) -> Result<Vec<(crate::model::Key, Node)>> {
        Ok(Vec::new())
    }

    fn file_role(&self, _: &Reader, path: &str) -> FileRole {
        FileRole::by_name(path, crate::format::yaml::Dialect::Core)
    }

    /// Who may use a layer's file beside the views, in words.
    fn other_readers(&self, _: &Reader, _path: &str) -> Option<String> {
        None
    }

    fn check_file(&self, _: &Reader, _path: &str) -> Vec<Diagnostic> {
        Vec::new()
    }

    fn checks_left_out(&self, _: &Reader) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// A better message than "there is no such name", if there is one.
    fn why_no_path(&self, _: &Reader, _path: &str) -> Option<String> {
        None
    }

    /// Every place that the view takes values from, including those with nothing to say.
    fn layers(&self, _: &Reader, view: &View) -> Result<Vec<Layer>> {
        Ok(view.document.layers.clone())
    }

    fn secrets(&self, _: &Reader, _path: &str) -> Secrets {
        Secrets::default()
    }

    /// Where to edit for another value to win, and anything else worth knowing. It reads no file.
    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        let top = view.document.layers.iter().find(|layer| !layer.file.starts_with('-'));
        let origin = view.document.root.descend(key).map(|node| &node.origin);
        let advice = origin.map(|origin| match top {
            _ if origin.line == 0 => format!("to change it, change {origin}"),
            Some(top)
                if top.file != origin.file && view.document.layers.iter().any(|layer| layer.file == origin.file) =>
            {
                format!("to change it, edit {origin}, or set it in a higher layer such as {}", top.file)
            }
            _ => format!("to change it, edit {origin}"),
        });
        advice.into_iter().collect()
    }

    fn why_missing(&self, _: &Reader, _path: &str, _key: &[Text]) -> Result<Vec<Cause>> {
        Ok(Vec::new())
    }

    fn rivals(&self, _: &Reader, _view: &View, _key: &[Text]) -> Result<Rivals> {
        Ok(Rivals::default())
    }

    /// Whether a value is one that the vendor ships, and not the owner's choice.
    fn is_shipped(&self, _: &Origin) -> bool {
        false
    }

    /// Whether a key differs from host to host by design.
    fn is_host_identity(&self, _family: &str, _key: &[Text]) -> bool {
        false
    }
}

/// What can't be known from files fails the view by name, unless the user chose to go without it.
fn skip_unknown(is_allowed: bool, origin: Origin, what: &str, fix: &str) -> Result<Diagnostic> {
    if !is_allowed {
        return Err(Error::invalid(&origin, format!("{what}; --skip-unknown leaves it out")));
    }
    Ok(Diagnostic::warning("skipped-source", origin, format!("{what}, so it is left out"), fix))
}

fn survey_under(system: &(impl System + ?Sized), reader: &Reader, folder: &str) -> Result<Vec<Surveyed>> {
    let mut views = Vec::new();
    for Entry { name, kind, .. } in system.list(reader, folder)?.entries {
        let path = crate::source::join(folder, &name);
        match kind {
            Kind::Folder => views.extend(survey_under(system, reader, &path)?),
            Kind::File => views.push(Surveyed { family: system.family(&path).to_owned(), narrowness: 0, path }),
        }
    }
    Ok(views)
}
