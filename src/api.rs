//! The public face of the engine.

use std::path::Path;
use std::sync::Arc;

use crate::engine::{Engine, Request};
use crate::model::{Error, Node, Origin, Result, Value};
use crate::report::render;
use crate::system::{self};

/// One configuration tree. Each file is read once, when a view first needs it; open the source again to see later edits.
pub struct Source(Arc<Engine>);

impl Source {
    /// Opens a folder, an inventory file, a `.tar` or `.tar.gz`, or `git:REV`, and recognises its kind.
    pub fn open(source: impl AsRef<Path>) -> Result<Source> {
        Source::open_with(source.as_ref(), None)
    }

    /// Opens a Puppet environment, whose nodes are the files in the folder `facts`.
    pub fn open_with_facts(environment: impl AsRef<Path>, facts: impl AsRef<Path>) -> Result<Source> {
        Source::open_with(environment.as_ref(), Some(facts.as_ref()))
    }

    fn open_with(source: &Path, facts: Option<&Path>) -> Result<Source> {
        let working_folder = std::env::current_dir().map_err(|error| Error::unreadable(".", error))?;
        let mut request = Request { source: source.to_string_lossy().into_owned(), ..Request::default() };
        request.options.hiera.facts = facts.map(|facts| working_folder.join(facts));
        request.surroundings.working_folder = working_folder;
        Engine::open(request, &|_| ()).map(|engine| Source(Arc::new(engine)))
    }

    /// The names in a folder of the tree, such as `apps`. The top is `""`.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.0.list(&self.0.source.reader(), &folder.into())?.into_iter().map(|entry| entry.name).collect())
    }

    /// Resolves a view, such as `global/inputs.conf`.
    pub fn view(&self, path: &str) -> Result<View> {
        Ok(View { view: self.0.view(&self.0.source.reader(), &path.into())?, engine: self.0.clone() })
    }
}

/// One merged file.
pub struct View {
    view: system::View,
    engine: Arc<Engine>,
}

impl View {
    /// Looks up `[stanza]key` for Splunk, and a dotted path for the rest. An absent key is `None`; one that failed is an error.
    pub fn get(&self, key: &str) -> Result<Option<Setting<'_>>> {
        let path =
            self.engine.system.explainer().parse_key(&self.engine.source.reader(), &self.view, key.as_bytes())?;
        Ok(render::find(&self.view.document.root, &path)?.map(Setting))
    }
}

/// A key's value, and where it was set. Secrets are not masked.
pub struct Setting<'a>(&'a Node);

impl<'a> Setting<'a> {
    /// A string bare, and anything else as JSON.
    pub fn value(&self) -> String {
        String::from_utf8_lossy(&render::bare(self.0)).into_owned()
    }

    /// Whether the value is null, and not the string `null`.
    pub fn is_null(&self) -> bool {
        self.0.value == Value::Null
    }

    /// The file and line that set it.
    pub fn origin(&self) -> &'a Origin {
        &self.0.origin
    }

    /// The values that lost to this one, strongest first, each with the rule that decided it.
    pub fn overridden(&self) -> impl Iterator<Item = (Setting<'a>, &'a str)> + use<'a> {
        self.0.losers().map(|(loser, reason)| (Setting(loser), &**reason))
    }
}
