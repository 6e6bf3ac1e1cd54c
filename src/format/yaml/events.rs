//! A safe face on libyaml's event parser.
#![allow(unsafe_code)]

use std::ffi::CStr;

use bstr::ByteSlice;
use libyaml_rs as sys;

use crate::model::Text;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    DocumentStart,
    Alias,
    Scalar,
    ListStart,
    MapStart,
    /// Of a list, a map or a document.
    End,
    StreamEnd,
}

/// A cursor, whose accessors describe the event that [`Events::advance`] last returned.
pub struct Events {
    /// Owned. libyaml keeps a pointer to the parser inside it, which moving or reborrowing a `Box` would invalidate.
    parser: *mut sys::yaml_parser_t,
    current: sys::yaml_event_t,
    input: Text,
}

impl Events {
    pub fn new(input: Text) -> Events {
        let parser: *mut sys::yaml_parser_t = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `initialize` fills the whole parser and can't fail. The input's buffer is immutable, and outlives
        // the parser because it is stored beside it. An event of all zeros is libyaml's empty one.
        unsafe {
            let _ = sys::yaml_parser_initialize(parser);
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, input.as_ptr(), input.len() as u64);
            Events { parser, current: std::mem::zeroed(), input }
        }
    }

    /// After `None`, [`Events::error`] says what is wrong.
    pub fn advance(&mut self) -> Option<Event> {
        // SAFETY: the current event is live or empty, and a parse leaves it so whether it fails or not.
        let has_failed = unsafe {
            sys::yaml_event_delete(&mut self.current);
            sys::yaml_parser_parse(self.parser, &mut self.current).fail
        };
        Some(match self.current.type_ {
            _ if has_failed => return None,
            sys::YAML_STREAM_START_EVENT => return self.advance(),
            sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
            sys::YAML_ALIAS_EVENT => Event::Alias,
            sys::YAML_SCALAR_EVENT => Event::Scalar,
            sys::YAML_SEQUENCE_START_EVENT => Event::ListStart,
            sys::YAML_MAPPING_START_EVENT => Event::MapStart,
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT | sys::YAML_DOCUMENT_END_EVENT => Event::End,
            _ => Event::StreamEnd,
        })
    }

    pub fn line(&self) -> u32 {
        self.current.start_mark.line as u32 + 1
    }

    /// A scalar's bytes, or an alias's name.
    pub fn bytes(&self) -> &[u8] {
        let data = &self.current.data;
        // SAFETY: each arm reads the union member of the event's type, whose pointers live until the next event.
        unsafe {
            match self.current.type_ {
                sys::YAML_SCALAR_EVENT => std::slice::from_raw_parts(data.scalar.value, data.scalar.length as usize),
                sys::YAML_ALIAS_EVENT => bytes_at(data.alias.anchor).unwrap_or_default(),
                _ => &[],
            }
        }
    }

    /// Most scalars stand in the input letter for letter, and need no copy.
    pub fn text(&self) -> Text {
        let (bytes, quote) = (self.bytes(), usize::from(!self.is_plain()));
        let end = (self.current.end_mark.index as usize).saturating_sub(quote);
        let written = self.input.get(end.saturating_sub(bytes.len())..end);
        self.input.share(written.filter(|written| *written == bytes).unwrap_or(bytes))
    }

    /// Whether this is a scalar with no quotes and no block indicator.
    pub fn is_plain(&self) -> bool {
        // SAFETY: the member is read only for its own type of event.
        self.current.type_ == sys::YAML_SCALAR_EVENT
            && unsafe { self.current.data.scalar.style } == sys::YAML_PLAIN_SCALAR_STYLE
    }

    pub fn anchor(&self) -> Option<&[u8]> {
        self.properties().0
    }

    pub fn tag(&self) -> Option<&[u8]> {
        self.properties().1
    }

    #[inline]
    fn properties(&self) -> (Option<&[u8]>, Option<&[u8]>) {
        let data = &self.current.data;
        // SAFETY: as in `bytes`.
        unsafe {
            let (anchor, tag) = match self.current.type_ {
                sys::YAML_SCALAR_EVENT => (data.scalar.anchor, data.scalar.tag),
                sys::YAML_SEQUENCE_START_EVENT => (data.sequence_start.anchor, data.sequence_start.tag),
                sys::YAML_MAPPING_START_EVENT => (data.mapping_start.anchor, data.mapping_start.tag),
                _ => return (None, None),
            };
            (bytes_at(anchor), bytes_at(tag))
        }
    }

    /// The line and the cause.
    pub fn error(&self) -> (u32, String) {
        // SAFETY: the parser is live, and nothing writes to it while `self` is borrowed.
        let state: &<sys::yaml_parser_t as std::ops::Deref>::Target = unsafe { &*self.parser };
        // SAFETY: both are null or point to static C strings.
        let (problem, context) = unsafe { (bytes_at(state.problem.cast()), bytes_at(state.context.cast())) };
        let line = match state.error {
            sys::YAML_READER_ERROR => crate::format::LineIndex::new(&self.input).line_at(state.problem_offset as usize),
            _ => state.problem_mark.line as u32 + 1,
        };
        if self.input.get(state.problem_mark.index as usize) == Some(&b'\t') {
            return (line, "invalid YAML: a tab can't indent; use spaces".into());
        }
        let context_line = state.context_mark.line as u32 + 1;
        let suspects = if context.is_some() { vec![line, context_line] } else { vec![line] };
        for suspect in suspects.into_iter().chain([line - 1]) {
            if crate::format::has_misplaced_no_break_space(crate::format::line_of(&self.input, suspect)) {
                return (suspect, format!("invalid YAML: {}", crate::format::NO_BREAK_SPACE));
            }
        }
        let context = context.map(|context| format!(", {} that starts on line {}", context.as_bstr(), context_line));
        (line, format!("invalid YAML: {}{}", problem.unwrap_or_default().as_bstr(), context.unwrap_or_default()))
    }
}

/// # Safety
/// `pointer` is null, or points to a C string that lives for `'a`.
unsafe fn bytes_at<'a>(pointer: *const u8) -> Option<&'a [u8]> {
    // SAFETY: by this function's contract.
    if pointer.is_null() { None } else { Some(unsafe { CStr::from_ptr(pointer.cast()) }.to_bytes()) }
}

impl Drop for Events {
    fn drop(&mut self) {
        // SAFETY: both were initialised in `new`, and are not used again.
        unsafe {
            sys::yaml_event_delete(&mut self.current);
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser.cast::<std::mem::MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}
