//! A view as the bytes of a file. The mount, `cat` and `export` all come through here.

use std::io::{self, Write};
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::explain::Explanation;
use super::{Mask, Report, Terminal};
use crate::engine::{Engine, Rendering, Target};
use crate::format::{conf, json, refuse_lossy, toml, yaml};
use crate::model::{Document, Error, Key, Node, Result, Syntax, Text, Value, ViewPath, Weigh};
use crate::source::{Reader, split};
use crate::system::View;
use crate::system::splunk::btool;

const MAX_VIEW_SIZE: u64 = 1 << 30;
/// The least that a key's origin adds to it.
pub const EXPLAINED_KEY: u64 = 24;

/// A resolved view, with all that one rendering of it needs from the source.
pub struct Renderer {
    pub view: View,
    form: Form,
}

enum Form {
    Values(Rendering),
    Btool(btool::Style),
    Explanation { mask: Mask, as_json: bool },
}

impl Renderer {
    pub fn new(engine: &Engine, reader: &Reader, path: &ViewPath) -> Result<Renderer> {
        Renderer::at(engine, reader, path, &engine.require(reader, path)?)
    }

    /// Like [`Renderer::new`], for a path that has been located.
    pub fn at(engine: &Engine, reader: &Reader, path: &ViewPath, target: &Target) -> Result<Renderer> {
        let mut view = engine.view_at(reader, path, target)?;
        match target {
            Target::File { rendering: Rendering::Explain | Rendering::Provenance, .. } => {
                view = engine.system.explainer().explained(reader, view)?;
            }
            // A part has lost the warnings of its view.
            Target::Part { view, .. } => engine.system.require_whole(&engine.system.resolve(reader, view)?)?,
            _ => engine.system.require_whole(&view)?,
        }
        let form = match *target {
            Target::File { rendering: Rendering::Btool, .. } => {
                let conf = split(&view.path).1.trim_end_matches(".conf");
                Form::Btool(
                    engine.splunk()?.host_at(reader, &view.path)?.btool_style(reader, conf, &view.document, true)?,
                )
            }
            Target::File { rendering: rendering @ (Rendering::Explain | Rendering::Provenance), .. } => {
                Form::Explanation {
                    mask: Mask::of_view(engine, reader, &view, false),
                    as_json: rendering == Rendering::Provenance,
                }
            }
            Target::File { rendering, .. } => Form::Values(rendering),
            Target::Part { ref view, .. } => Form::Values(Rendering::of(view).unwrap_or(Rendering::Json)),
            Target::Folder | Target::Parts { .. } => return Err(Error::Usage(format!("{path} is a folder"))),
        };

        Ok(Renderer { view, form })
    }

    pub fn write(&self, out: &mut impl Write) -> Result<()> {
        let overhead = match self.form {
            Form::Values(_) => 0,
            Form::Btool(_) | Form::Explanation { .. } => EXPLAINED_KEY,
        };
        refuse_if_huge(&self.view.path, &self.view.document, overhead)?;
        self.write_whatever_its_size(out)
    }

    fn write_whatever_its_size(&self, out: &mut impl Write) -> Result<()> {
        let Document { root, syntax, .. } = &*self.view.document;
        let out = &mut Capped { out, room: MAX_VIEW_SIZE };
        let written = match &self.form {
            Form::Values(Rendering::Conf) => Ok(conf::write(out, self.view.document.top())?),
            Form::Values(Rendering::Yaml) => Ok(yaml::write(out, root)?),
            Form::Values(Rendering::Toml) => toml::write(out, root),
            // Splunk passes any bytes through, and one stray byte must not cost a script the whole view.
            Form::Values(_) if *syntax == Syntax::Conf => json::write(out, root),
            Form::Values(_) => refuse_lossy(root, "JSON").and_then(|()| json::write(out, root)),
            Form::Btool(style) => Ok(style.write(out, &self.view.document, b"")?),
            Form::Explanation { mask, as_json: true } => {
                super::write_json(out, &Explanation::of_view(&self.view, mask))
            }
            Form::Explanation { mask, as_json: false } => {
                Ok(Explanation::of_view(&self.view, mask).write_text(&mut Terminal::new(out, false))?)
            }
        };
        written.map_err(|error| {
            if matches!(error, Error::Output { kind: io::ErrorKind::FileTooLarge, .. }) {
                too_large(&self.view.path)
            } else {
                error
            }
        })
    }

    /// The rendering of a nested view, unless it is large or fails.
    pub fn small_bytes(&self) -> Option<Vec<u8>> {
        const SMALL: u64 = 256 << 10;
        if self.view.document.syntax == Syntax::Conf {
            return None;
        }
        let mut bytes = Capped { out: Vec::new(), room: SMALL };
        self.write(&mut bytes).ok().map(|()| bytes.out)
    }

    /// The rendering in memory. Contexts that share a document share these bytes too.
    pub fn bytes(&self, reader: &Reader) -> Result<Arc<Vec<u8>>> {
        let key =
            if let Form::Values(rendering) = self.form { Some((self.view.document.digest(), rendering)) } else { None };
        let shared = key.map(|key| reader.cached(&format!("{key:?}"), |_| Ok(SharedBytes::default()))).transpose()?;
        if let Some(bytes) = shared.as_ref().and_then(|shared| shared.0.lock().upgrade()) {
            return Ok(bytes);
        }
        let size = Sizer { counts_hidden: true, ..Sizer::default() }.size(&self.view.document.root);
        let mut bytes = Vec::with_capacity(if size > MAX_VIEW_SIZE { 0 } else { (size + size / 16) as usize });
        if key.is_some() && size <= MAX_VIEW_SIZE {
            self.write_whatever_its_size(&mut bytes)?;
        } else {
            self.write(&mut bytes)?;
        }
        bytes.shrink_to_fit();
        let bytes = Arc::new(bytes);
        shared.iter().for_each(|shared| *shared.0.lock() = Arc::downgrade(&bytes));
        Ok(bytes)
    }
}

/// Weak, so that the bytes of an outdated version go as soon as its last inode does.
#[derive(Default)]
struct SharedBytes(Mutex<Weak<Vec<u8>>>);

impl Weigh for SharedBytes {
    fn weight(&self) -> usize {
        0
    }
}

/// Inheritance lets a small document print without end, so its size is worked out before any of it is written.
pub fn refuse_if_huge(name: &str, document: &Document, overhead_per_key: u64) -> Result<()> {
    let is_over = |counts_hidden| {
        Sizer { overhead: overhead_per_key, counts_hidden, inherited: HashMap::default() }.size(&document.root)
            > MAX_VIEW_SIZE
    };
    if document.syntax == Syntax::Conf && is_over(true) && is_over(false) { Err(too_large(name)) } else { Ok(()) }
}

fn too_large(name: &str) -> Error {
    Error::unreadable(name, format!("the view would be larger than the limit of {} GiB", MAX_VIEW_SIZE >> 30))
}

/// The least that a node's keys and values take to print.
#[derive(Default)]
struct Sizer {
    overhead: u64,
    /// Also counts the inherited keys that a stanza overrides, which spares a search for each.
    counts_hidden: bool,
    /// The size of each set of inherited keys, by its address.
    inherited: HashMap<usize, u64>,
}

impl Sizer {
    fn size(&mut self, node: &Node) -> u64 {
        match &node.value {
            Value::Map(map) => {
                let own: u64 = map.own().iter().map(|(key, node)| self.entry(key, node)).sum();
                let Some(inherited) = map.inherited() else { return own };
                let address = Arc::as_ptr(inherited).addr();
                let all = self.inherited.get(&address).copied().unwrap_or_else(|| {
                    let all = inherited.iter().map(|(key, node)| self.entry(key, node)).sum();
                    *self.inherited.entry(address).or_insert(all)
                });
                let searched = if self.counts_hidden { &[] } else { map.own().pairs() };
                let hidden = searched.iter().filter_map(|(key, _)| Some(self.entry(key, inherited.get(key)?)));
                own + all - hidden.sum::<u64>()
            }
            Value::List(items) => items.iter().map(|item| self.size(item)).sum(),
            _ => self.overhead + 2 + node.as_text().map_or(0, |text| text.len() as u64),
        }
    }

    fn entry(&mut self, key: &Key, node: &Node) -> u64 {
        key.name.len() as u64 + 2 + self.size(node)
    }
}

struct Capped<W> {
    out: W,
    room: u64,
}

impl<W: Write> Write for Capped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A key, or `None` if it is absent. A key that failed, and any key inside it, is unknown and so an error.
pub fn find<'a>(root: &'a Node, path: &[Text]) -> Result<Option<&'a Node>> {
    match (1..=path.len()).map_while(|depth| root.descend(&path[..depth])).last().map(|deepest| &deepest.value) {
        Some(Value::Error(cause)) => Err(Error::Usage(cause.to_string())),
        _ => Ok(root.descend(path)),
    }
}

/// What `get` prints and `user.value.*` holds: a string bare, and anything else as JSON.
pub fn bare(node: &Node) -> Vec<u8> {
    match &node.value {
        Value::String(text) | Value::Timestamp(text) => text.to_vec(),
        other => json::compact(other).into_bytes(),
    }
}
