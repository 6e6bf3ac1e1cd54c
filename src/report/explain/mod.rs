//! Why a key has its value, or has none. It only reads the history that the merge recorded.

mod key;
mod missing;
mod text;

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

pub use key::{KeyReport, Reporter};
pub use missing::Missing;

use super::{Mask, Shown};
use crate::engine::Engine;
use crate::model::{Diagnostic, KeyPath, Layer, Origin, Result, Text};
use crate::source::Reader;
use crate::system::{Alternative, Alternatives, System, View};

#[derive(Serialize)]
pub struct Explanation<'a> {
    view: &'a str,
    context: &'a str,
    caveat: Option<&'a str>,
    keys: Keys<'a>,
    /// Values from outside the view that take this key's place in some situation.
    #[serde(rename = "rivals")]
    alternatives: Vec<AlternativeReport>,
    /// Where those come from, such as "in the playbook".
    #[serde(skip_serializing_if = "str::is_empty")]
    rivals_from: &'static str,
    advice: Vec<String>,
    remarks: Vec<crate::system::Cause>,
    pub missing: Option<Missing>,
    layers: Vec<Layer>,
    warnings: Vec<&'a Diagnostic>,
    #[serde(skip)]
    lists_layers: bool,
    #[serde(skip)]
    is_unknown: bool,
    #[serde(skip)]
    lists_warnings: bool,
}

/// A key and all below it. They are reported as they are written, since a view may have millions.
struct Keys<'a> {
    reporter: Reporter<'a>,
    start: KeyPath,
}

impl Serialize for Keys<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        self.reporter.each(&self.start, &mut |report| list.serialize_element(&report))?;
        list.end()
    }
}

#[derive(Serialize)]
struct AlternativeReport {
    value: Shown,
    origin: Origin,
    level: crate::model::Level,
    scope: String,
    wins: bool,
    depends_on_run: bool,
}

impl<'a> Explanation<'a> {
    /// Every key. It says nothing that the contributing files do not, so it is safe to serve with the view's own rights.
    pub fn of_view(view: &'a View, mask: &'a Mask) -> Explanation<'a> {
        Explanation {
            view: &view.path,
            context: &view.context,
            caveat: view.caveat.as_deref(),
            keys: Keys { reporter: Reporter::new(&view.document, mask), start: KeyPath::new() },
            alternatives: Vec::new(),
            rivals_from: "",
            advice: Vec::new(),
            remarks: Vec::new(),
            missing: None,
            layers: view.document.layers.iter().filter(|layer| layer.contributes).cloned().collect(),
            warnings: view.document.notable_warnings().collect(),
            lists_layers: false,
            is_unknown: false,
            lists_warnings: false,
        }
    }

    /// One key that is in the view, with the same care as [`Explanation::of_view`].
    pub fn of_key(system: &dyn System, view: &'a View, mask: &'a Mask, key: &[Text]) -> Explanation<'a> {
        let advice = system.explainer().advice(view, key).iter().map(|sentence| mask.sentence(sentence)).collect();
        let mut explanation = Explanation { advice, ..Explanation::of_view(view, mask) };
        explanation.keys.start = key.into();
        explanation
    }

    /// Any key. This looks all over the source, so it is for a caller who reads with their own rights.
    pub fn investigate(
        engine: &Engine,
        reader: &Reader,
        view: &'a View,
        mask: &'a Mask,
        key: &[Text],
    ) -> Result<Explanation<'a>> {
        // Nothing is known of what is inside a value that is unknown.
        let is_unknown = view.document.root.descend(&key[..1]).is_some_and(|node| node.is_unknown());
        let key = if is_unknown { &key[..1] } else { key };
        let mut explanation = Explanation { is_unknown, ..Explanation::of_key(&*engine.system, view, mask, key) };
        if is_unknown {
            explanation.advice.clear();
        }
        let node = view.document.root.descend(key);
        if node.is_none() {
            explanation.advice.clear();
            explanation.missing = Some(Missing::new(
                &view.document,
                mask,
                key,
                engine.system.explainer().why_missing(reader, &view.path, key)?,
            ));
        }
        let Alternatives { place, found: alternatives, unknown } =
            engine.system.explainer().alternatives(reader, view, key)?;
        explanation.advice.extend(unknown);
        explanation.remarks = missing::masked(engine.system.explainer().remarks(reader, view, key)?, mask);
        explanation.rivals_from = place;
        let rivals = alternatives.iter().map(|alternative| &alternative.node).chain(node);
        let key_mask = mask.at(view.document.syntax, key, rivals);
        for Alternative { node, level, scope, wins, depends_on_run } in alternatives {
            let value = key_mask.show(&node);
            explanation.alternatives.push(AlternativeReport {
                value,
                origin: node.origin,
                level,
                scope,
                wins,
                depends_on_run,
            });
        }
        Ok(explanation)
    }

    pub fn without_shipped(mut self, vendor: &'a dyn crate::system::Vendor) -> Explanation<'a> {
        self.keys.reporter.hidden_vendor = Some(vendor);
        self.advice.push("--hide-shipped leaves out the keys whose values Splunk ships".into());
        self
    }

    /// For a page or a comment, whose reader sees no stderr and can't ask again.
    pub fn in_full(self) -> Explanation<'a> {
        Explanation { lists_layers: true, lists_warnings: true, ..self }
    }

    pub fn with_every_layer(self, layers: Vec<Layer>) -> Explanation<'a> {
        Explanation { layers, lists_layers: true, ..self }
    }
}
