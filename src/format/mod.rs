//! Text to model and back. Nothing here knows about precedence.

pub mod conf;
pub mod env;
pub mod json;
pub mod python;
mod reprint;

pub mod toml;
pub mod written;
pub mod yaml;

use bstr::ByteSlice;

pub use reprint::Reprinter;

use crate::model::{Code, Diagnostic, Error, Map, Node, Origin, Result, Text, Weigh};

pub struct Decoded {
    pub text: Text,
    pub was_utf16: bool,
}

/// Drops a BOM and converts UTF-16. Other bytes pass through.
pub fn decode(bytes: Text) -> Decoded {
    match encoding_rs::Encoding::for_bom(&bytes) {
        None => Decoded { text: bytes, was_utf16: false },
        Some((encoding, bom)) if encoding == encoding_rs::UTF_8 => {
            Decoded { text: bytes.share(&bytes[bom..]), was_utf16: false }
        }
        Some((encoding, _)) => Decoded { text: encoding.decode(&bytes).0.into_owned().into(), was_utf16: true },
    }
}

/// A parsed YAML, JSON or TOML file. An empty one holds null.
#[derive(Debug)]
pub struct DataFile {
    pub root: Node,
    pub warnings: Vec<Diagnostic>,
    size: usize,
    /// What its aliases expand to.
    expansion: usize,
}

impl DataFile {
    pub fn new(root: Node, warnings: Vec<Diagnostic>, text: &[u8]) -> DataFile {
        DataFile { root, warnings, size: text.len(), expansion: 0 }
    }
}

impl Weigh for DataFile {
    fn weight(&self) -> usize {
        self.size + self.root.weight()
    }
}

/// How much YAML aliases may expand to, in one file and over all the files of one view.
const MAX_ALIAS_EXPANSION: usize = 64 << 20;

/// What the aliases of several files expand to, since many small files can be as large as one that is refused.
#[derive(Clone, Copy, Default)]
pub struct Expansion(usize);

impl Expansion {
    pub fn is_too_large(self) -> bool {
        self.0 > MAX_ALIAS_EXPANSION
    }

    pub fn add(&mut self, file: &DataFile) -> Result<()> {
        self.0 += file.expansion;
        if self.is_too_large() {
            let limit = MAX_ALIAS_EXPANSION >> 20;
            let cause = format!("aliases expand to more than {limit} MiB in this file and those read before it");
            return Err(Error::invalid(&file.root.origin, cause));
        }
        Ok(())
    }
}

const NO_BREAK_SPACE: &str = "this line has a no-break space (U+00A0) where a space was meant; retype it";

/// Where the writer meant a space that would have been syntax.
fn has_misplaced_no_break_space(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    text.contains_str(":\u{a0}")
        || text.starts_with_str("\u{a0}")
        || text.starts_with_str("-\u{a0}")
        || text.ends_with_str("\u{a0}")
}

/// Empty if there is no such line.
fn line_of(text: &[u8], number: u32) -> &[u8] {
    number.checked_sub(1).and_then(|index| text.lines().nth(index as usize)).unwrap_or_default()
}

/// Turns byte offsets into line numbers.
pub struct LineIndex(Vec<u32>);

impl LineIndex {
    pub fn new(text: &[u8]) -> LineIndex {
        LineIndex(text.find_iter("\n").map(|offset| offset as u32).collect())
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.0.partition_point(|&newline| (newline as usize) < offset) as u32 + 1
    }
}

/// A float as Python and Ruby print it. With `point`, an exponent form gets `.0`, which YAML 1.1 and Ruby need.
pub fn float_text(value: f64, point: bool) -> String {
    let text = format!("{value:?}");
    match text.split_once('e') {
        Some((mantissa, exponent)) => {
            let point = if point && !mantissa.contains('.') { ".0" } else { "" };
            format!("{mantissa}{point}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
        }
        None => text,
    }
}

/// Refuses what YAML can hold, but a format with only UTF-8 strings for text and keys would change without a word.
pub fn refuse_lossy(node: &Node, format: &str) -> Result<()> {
    let refuse = |node: &Node, what: String| {
        Err(Error::invalid(&node.origin, format!("{format} can't hold {what}; read the view as YAML")))
    };
    for (key, child) in node.as_map().into_iter().flat_map(Map::own) {
        if key.typed && node.as_map().is_some_and(|map| map.own().contains_key(&key.namesake())) {
            return refuse(child, format!("both the keys {0} and \"{0}\"", key.name));
        }
        if !key.name.is_utf8() {
            return refuse(child, "a key that is not UTF-8".into());
        }
    }
    if node.as_text().is_some_and(|text| !text.is_utf8()) {
        return refuse(node, "bytes that are not UTF-8".into());
    }
    node.own_children().try_for_each(|child| refuse_lossy(child, format))
}

pub fn duplicate_key(name: &Text, earlier: &Origin, later: &Origin) -> Diagnostic {
    let message = format!("the key {name} is repeated, so its value on line {} is ignored", earlier.line);
    Diagnostic::warning(Code::DuplicateKey, later.clone(), message, "combine the two; the later one is in effect")
}
