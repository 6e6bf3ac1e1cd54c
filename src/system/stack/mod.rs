//! A hierarchy that the user declares in `effective.toml`.

mod check;
mod layers;
mod manifest;
mod missing;
mod startup;
mod tree;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::options::{Assignment, SystemOptions};
use super::{Cause, Contexts, CoveringView, Explainer, FileFormat, FileRole, FileRoles, System, View};
use crate::format::yaml::Dialect;
use crate::model::{Diagnostic, Result, Text, ViewPath};
use crate::source::{Entry, Kind, Reader, join, split};
use layers::branch_of;
pub use manifest::MANIFEST;
use tree::Folder;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StackOptions {
    /// Values that a platform supplies at start-up.
    pub set: Vec<Assignment>,
}

impl SystemOptions for StackOptions {
    fn anchor(&mut self, _: &std::path::Path) {}

    fn over(self, weaker: StackOptions) -> StackOptions {
        StackOptions { set: [weaker.set, self.set].concat() }
    }
}

pub struct Stack {
    given: Vec<startup::Given>,
}

impl Stack {
    pub fn new(options: &StackOptions) -> Result<Stack> {
        let given: Vec<_> =
            options.set.iter().map(|set| startup::given(&set.name, &set.value)).collect::<Result<_>>()?;
        // Options that contradict each other are refused now, and not by every view of a mount.
        startup::from_options(&given, &[])?;
        Ok(Stack { given })
    }

    /// A file with other tables and no view holds another system's options. One that does not parse is reported as ours.
    pub fn is_at(reader: &Reader, folder: &str) -> Result<bool> {
        let path = join(folder, MANIFEST);
        let Some(bytes) = reader.read(&path)? else { return Ok(false) };
        let Ok(file) = crate::format::toml::parse(&path.into(), bytes) else { return Ok(true) };
        let has = |table| file.root.child(table).is_some();
        Ok(has("view") || !["splunk", "hiera", "ansible", "check"].into_iter().any(has))
    }
}

impl System for Stack {
    fn name(&self) -> &'static str {
        "stack"
    }

    fn extensions(&self) -> &'static [&'static str] {
        manifest::EXTENSIONS
    }

    fn find(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Kind>> {
        if path.is_empty() {
            return Ok(Some(Kind::Folder));
        }
        let (folder, name) = split(path);
        Ok(Folder::load(reader, folder)?.children.get(name).map(|branches| branches[0].kind()))
    }

    fn list(&self, reader: &Reader, folder: &ViewPath) -> Result<Vec<Entry>> {
        let folder = Folder::load(reader, folder)?;
        Ok(folder.children.iter().map(|(name, branches)| Entry::new(name, branches[0].kind())).collect())
    }

    fn resolve(&self, reader: &Reader, path: &ViewPath) -> Result<View> {
        let document: Arc<_> =
            reader.cached(path, |reader| layers::resolve(reader, &branch_of(reader, path)?, &self.given))?;
        let bindings: Vec<String> =
            branch_of(reader, path)?.bindings.iter().map(|(name, value)| format!("{name} {value}")).collect();
        Ok(View {
            path: path.to_owned(),
            context: if bindings.is_empty() { "everywhere".into() } else { bindings.join(", ") },
            caveat: None,
            document,
        })
    }

    fn check(&self, reader: &Reader, _: &super::Scope) -> Result<Vec<Diagnostic>> {
        let views = self.covering_views(reader)?;
        check::run(reader, views.iter().map(|view| Ok(self.resolve(reader, &view.path)?.document)))
    }

    fn contexts(&self) -> &dyn Contexts {
        self
    }

    fn explainer(&self) -> &dyn Explainer {
        self
    }

    fn files(&self) -> &dyn FileRoles {
        self
    }
}

impl Contexts for Stack {
    /// `{host}.yaml` has a name for each host, but is one family.
    fn family<'a>(&self, _: &'a ViewPath) -> &'a str {
        "views"
    }

    fn covering_views(&self, reader: &Reader) -> Result<Vec<CoveringView>> {
        super::views_under(self, reader, &ViewPath::default())
    }

    fn is_always_there(&self, _: &ViewPath) -> bool {
        false
    }
}

impl FileRoles for Stack {
    fn file_role(&self, _: &Reader, path: &str) -> FileRole {
        match FileRole::by_name(path, Dialect::Core) {
            _ if layers::is_env_file(path) => FileRole::Data(FileFormat::Lines),
            role if path == MANIFEST => role.as_configuration(),
            role => role,
        }
    }
}

impl Explainer for Stack {
    fn why_missing(&self, reader: &Reader, path: &ViewPath, key: &[Text]) -> Result<Vec<Cause>> {
        missing::causes(reader, &branch_of(reader, path)?.view, &self.resolve(reader, path)?.document, key)
    }
}
