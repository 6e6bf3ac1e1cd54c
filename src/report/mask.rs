//! The one way that a value or a key's name gets into a report.
//!
//! A report's fields hold [`Shown`], which only a [`Mask`] can make. A node and its value can't be serialised.

use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;

use super::Shown;
use crate::engine::Engine;
use crate::model::secrets::{self, Declared, MASKED, Marks, Secrecy};
use crate::model::{Document, Entries, Key, KeyPath, Node, Syntax, Text, Value};
use crate::source::Reader;
use crate::system::View;

#[derive(Clone)]
pub struct Mask {
    shows_secrets: bool,
    declared: Declared,
    documents: Vec<Arc<Document>>,
    /// Made when the first value is shown, since many masks show none.
    marks: OnceLock<Arc<Marks>>,
}

impl Mask {
    /// For the values of `document`, which is the view or the file at `path`.
    pub fn new(engine: &Engine, reader: &Reader, path: &str, document: &Arc<Document>, show_secrets: bool) -> Mask {
        Mask {
            shows_secrets: show_secrets,
            declared: if show_secrets { Declared::default() } else { declared(engine, reader, path) },
            documents: vec![document.clone()],
            marks: OnceLock::new(),
        }
    }

    pub fn of_view(engine: &Engine, reader: &Reader, view: &View, show_secrets: bool) -> Mask {
        Mask::new(engine, reader, &view.path, &view.document, show_secrets)
    }

    /// For a caller that has made the marks itself, from more documents than it can keep.
    pub fn with_marks(declared: Declared, marks: Arc<Marks>, show_secrets: bool) -> Mask {
        Mask { shows_secrets: show_secrets, declared, documents: Vec::new(), marks: marks.into() }
    }

    /// Hides what either hides.
    pub fn and(mut self, other: Mask) -> Mask {
        self.declared.fields.extend(other.declared.fields);
        self.declared.fields.sort();
        self.declared.fields.dedup();
        self.documents.extend(other.documents);
        Mask { marks: OnceLock::new(), ..self }
    }

    /// The same rules, for another view of the same family.
    pub fn over(&self, document: &Arc<Document>) -> Mask {
        Mask { documents: vec![document.clone()], marks: OnceLock::new(), ..self.clone() }
    }

    /// For the values of one key. `rivals` are those that it has in other places: one that is encrypted shows that
    /// the clear ones are secret too.
    pub fn at<'n>(&self, syntax: Syntax, path: &[Text], rivals: impl IntoIterator<Item = &'n Node>) -> KeyMask<'_> {
        let by_name = self.declared.secrecy_of(syntax, path);
        let mut key = KeyMask { mask: self, syntax, path: path.into(), secrecy: by_name };
        if rivals.into_iter().any(|rival| key.is_given_away_by(rival)) {
            key.secrecy = Secrecy::Secret;
        }
        key
    }

    /// One value, with nothing else known about its key.
    pub fn show(&self, syntax: Syntax, path: &[Text], node: &Node) -> Shown {
        self.at(syntax, path, []).show(node)
    }

    /// A key as it is spelt.
    pub fn key(&self, syntax: Syntax, path: &[Text]) -> String {
        syntax.spell_exactly(&self.path(path)).to_string()
    }

    pub fn path(&self, path: &[Text]) -> KeyPath {
        path.iter().map(|name| self.name(name)).collect()
    }

    /// A sentence that may have the names of keys in it.
    pub fn sentence(&self, sentence: &str) -> String {
        self.hidden_in(sentence.as_bytes()).unwrap_or_else(|| sentence.to_owned())
    }

    fn name(&self, name: &Text) -> Text {
        self.hidden_in(name).map_or_else(|| name.clone(), Text::from)
    }

    /// `None` if there is nothing to hide in these words.
    fn hidden_in(&self, words: &[u8]) -> Option<String> {
        if self.shows_secrets {
            return None;
        }
        let mut ranges = self.marks().names_in(words);
        ranges.extend(secrets::credentials_in_message(words));
        (!ranges.is_empty()).then(|| secrets::masked(words, ranges).to_str_lossy().into_owned())
    }

    fn marks(&self) -> &Marks {
        self.marks.get_or_init(|| {
            let mut marks = Marks::default();
            for document in &self.documents {
                marks.add_context(document, &self.declared);
            }
            marks.into()
        })
    }
}

/// What the source declares secret in the view or the file at `path`.
pub fn declared(engine: &Engine, reader: &Reader, path: &str) -> Declared {
    reader.for_masking(|| engine.system.declared_secrets(reader, path))
}

#[derive(Clone)]
pub struct KeyMask<'a> {
    mask: &'a Mask,
    syntax: Syntax,
    path: KeyPath,
    secrecy: Secrecy,
}

impl<'a> KeyMask<'a> {
    pub fn show(&self, node: &Node) -> Shown {
        Shown::new(if self.mask.shows_secrets { Some(node.value.clone()) } else { self.masked(node) }, self.syntax)
    }

    /// Whether any value of this key is masked whole.
    pub fn is_secret(&self) -> bool {
        !self.mask.shows_secrets && self.secrecy >= Secrecy::Likely
    }

    /// For a key inside this one.
    pub fn below(&self, name: Text) -> KeyMask<'a> {
        let path: KeyPath = self.path.iter().cloned().chain([name]).collect();
        let by_name = self.mask.declared.secrecy_of(self.syntax, &path);
        let is_given_away = self.secrecy > self.mask.declared.secrecy_of(self.syntax, &self.path);
        KeyMask { secrecy: if is_given_away { self.secrecy } else { by_name }, path, ..*self }
    }

    /// For a value that this key was built from. The parts of a secret would give it away.
    pub fn input(&self, path: &[Text]) -> KeyMask<'a> {
        let mut input = self.mask.at(Syntax::Nested, path, []);
        if self.is_secret() {
            input.secrecy = Secrecy::Secret;
        }
        input
    }

    fn is_given_away_by(&self, node: &Node) -> bool {
        let is_secret =
            |node: &Node| secrets::is_secret_by_nature(node, self.secrecy) || self.mask.marks().is_whole_secret(node);
        !self.mask.shows_secrets && (is_secret(node) || node.losers().any(|(loser, _)| is_secret(loser)))
    }

    /// `None` if nothing of it may be shown.
    fn masked(&self, node: &Node) -> Option<Value> {
        if self.secrecy < Secrecy::Secret && self.is_given_away_by(node) {
            return KeyMask { secrecy: Secrecy::Secret, ..self.clone() }.masked(node);
        }
        let marks = self.mask.marks();
        let child = |name: Text, child: &Node| {
            Node::new(self.below(name).masked(child).unwrap_or_else(|| Value::string(MASKED)), child.origin.clone())
        };
        Some(match &node.value {
            Value::Map(map) => {
                let entry = |(key, node): (&Key, &Node)| {
                    (Key { name: self.mask.name(&key.name), ..key.clone() }, child(key.name.clone(), node))
                };
                Value::Map(map.iter().map(entry).collect::<Entries>().into())
            }
            Value::List(_) => Value::list(node.children().map(|(index, item)| child(index, item)).collect()),
            _ if marks.is_whole_secret(node) => return None,
            Value::String(text) => {
                let mut ranges = marks.ranges_in(node, text);
                ranges.extend(secrets::secret_parts(text, self.secrecy).into_iter().map(|part| part.range));
                if ranges.contains(&(0..text.len())) {
                    return None;
                }
                if ranges.is_empty() { node.value.clone() } else { Value::string(secrets::masked(text, ranges)) }
            }
            Value::Error(cause) => Value::Error(self.mask.sentence(cause).into()),
            other if secrets::hides_other(other, self.secrecy) => return None,
            other => other.clone(),
        })
    }
}
