//! Bytes shared with the file they came from.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use bstr::ByteSlice;

/// A span of a shared buffer. Not always UTF-8, because Splunk passes other bytes through.
#[derive(Clone, Default)]
pub struct Text {
    buffer: Arc<Vec<u8>>,
    start: u32,
    end: u32,
}

impl Text {
    /// Shares this buffer if `part` lies inside it, and copies `part` otherwise.
    pub fn share(&self, part: &[u8]) -> Text {
        let start = part.as_ptr().addr().wrapping_sub(self.buffer.as_ptr().addr());
        match start.checked_add(part.len()) {
            Some(end) if end <= self.buffer.len() => {
                Text { buffer: self.buffer.clone(), start: start as u32, end: end as u32 }
            }
            _ => part.into(),
        }
    }

    pub fn lossy(&self) -> Cow<'_, str> {
        self.to_str_lossy()
    }
}

/// A whole buffer, for as long as something else keeps it.
pub struct WeakText(std::sync::Weak<Vec<u8>>);

impl WeakText {
    pub fn of_buffer(text: &Text) -> WeakText {
        WeakText(Arc::downgrade(&text.buffer))
    }

    pub fn upgrade(&self) -> Option<Text> {
        self.0.upgrade().map(|buffer| Text { start: 0, end: buffer.len() as u32, buffer })
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Text {
        let end = u32::try_from(bytes.len()).expect("the size limits keep text far below 4 GiB");
        Text { buffer: Arc::new(bytes), start: 0, end }
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Text {
        bytes.to_vec().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        text.into_bytes().into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        text.as_bytes().into()
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer[self.start as usize..self.end as usize]
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Text {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        **self == **other
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        **self == *other.as_bytes()
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Text) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    #[inline]
    fn cmp(&self, other: &Text) -> Ordering {
        let (own, other): (&[u8], &[u8]) = (self, other);
        // The first byte settles most comparisons, for much less than a call to memcmp.
        own.first().cmp(&other.first()).then_with(|| own.cmp(other))
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.as_bstr().fmt(formatter)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.lossy())
    }
}

/// One line that a terminal shows as text: no escape sequence, cursor movement or change of direction gets through.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // A test on bytes is much faster, and settles nearly every line.
    let is_plain_ascii = text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte));
    if is_plain_ascii || !text.contains(acts) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => shown.push('↵'),
            '\t' => shown.push(c),
            _ if acts(c) => drop(write!(shown, "{}", c.escape_unicode())),
            _ => shown.push(c),
        }
    }
    shown.into()
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

/// The candidate that `wanted` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(wanted: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_COMPARED: usize = 300;
    let wanted = wanted.to_lowercase();
    let allowed = (wanted.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|name| wanted.len() <= LONGEST_COMPARED && name.as_ref().len().abs_diff(wanted.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&wanted, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sharing_works_inside_and_outside_the_buffer() {
        let text = Text::from("hello world");
        assert_eq!(&*text.share(&text[6..]), b"world");
        assert_eq!(&*text.share(b"elsewhere"), b"elsewhere");
    }

    #[test]
    fn escapes_never_reach_a_terminal() {
        assert_eq!(printable("a\x1b[2J\r\u{9b}\u{202e}\nb"), r"a\u{1b}[2J\u{d}\u{9b}\u{202e}↵b");
    }

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(nearest("serach", ["launcher", "search"]), Some("search"));
        assert_eq!(nearest("zebra", ["launcher", "search"]), None);
    }
}
