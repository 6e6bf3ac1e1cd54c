//! What a system can add to `explain`, beyond the history that its merge has recorded.

use serde::Serialize;

use super::View;
use crate::model::{KeyPath, Layer, Level, Node, Origin, Result, Text, ViewPath};
use crate::source::Reader;

/// One reason why a key is as it is, or is not in a view.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    /// The line that is responsible.
    pub origin: Option<Origin>,
    pub message: String,
}

/// A value that is outside the view, and takes its place in some situation.
pub struct Alternative {
    pub node: Node,
    pub level: Level,
    pub scope: String,
    /// Whether it beats the view's value, where it applies.
    pub wins: bool,
    pub depends_on_run: bool,
}

#[derive(Default)]
pub struct Alternatives {
    /// Where they all come from, such as "in the playbook".
    pub place: &'static str,
    /// Strongest first.
    pub found: Vec<Alternative>,
    /// Places that may hold more, and why they could not be read.
    pub unknown: Vec<String>,
}

pub trait Explainer {
    /// The view with what only a report adds to it, such as the results of its templates.
    fn explained(&self, _: &Reader, view: View) -> Result<View> {
        Ok(view)
    }
    /// What the user could supply for more to be known about this source.
    fn hint(&self, _: &Reader) -> Option<String> {
        None
    }

    /// Reads a key as the user typed it. A system may know other names for a key than the view's.
    fn parse_key(&self, _: &Reader, view: &View, spelt: &[u8]) -> Result<KeyPath> {
        view.document.syntax.parse_key(spelt, &view.document.root)
    }

    /// The view that the real tool takes this key from, where that is another one.
    fn deciding_view(&self, _view: &View, _key: &[Text]) -> Option<ViewPath> {
        None
    }

    /// A better message than "there is no such name", if there is one.
    fn why_no_path(&self, _: &Reader, _path: &ViewPath) -> Option<String> {
        None
    }

    fn why_missing(&self, _: &Reader, _path: &ViewPath, _key: &[Text]) -> Result<Vec<Cause>> {
        Ok(Vec::new())
    }

    /// Every place that the view takes values from, including those with nothing to say.
    fn layers(&self, _: &Reader, view: &View) -> Result<Vec<Layer>> {
        Ok(view.document.layers.clone())
    }

    fn alternatives(&self, _: &Reader, _view: &View, _key: &[Text]) -> Result<Alternatives> {
        Ok(Alternatives::default())
    }

    /// What else bears on a key, each with its line: how its app got here, and what its value refers to.
    fn remarks(&self, _: &Reader, _view: &View, _key: &[Text]) -> Result<Vec<Cause>> {
        Ok(Vec::new())
    }

    /// Where to edit for another value to win, and anything else worth knowing. It reads no file.
    fn advice(&self, view: &View, key: &[Text]) -> Vec<String> {
        let Some(Node { origin, .. }) = view.document.root.descend(key) else { return Vec::new() };
        let layers = &view.document.layers;
        let is_from_a_layer = layers.iter().any(|layer| layer.file == origin.file);
        // A value from the command line has its option for a file name.
        vec![match layers.iter().find(|layer| !layer.file.starts_with('-')) {
            _ if origin.line == 0 => format!("to change it, change {origin}"),
            Some(top) if top.file != origin.file && is_from_a_layer => {
                format!("to change it, edit {origin}, or set it in a higher layer such as {}", top.file)
            }
            _ => format!("to change it, edit {origin}"),
        }]
    }
}
