//! A safe face on libyaml's event parser.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::mem::MaybeUninit;

use libyaml_rs as sys;

use crate::model::Text;

pub enum Event {
    DocumentStart,
    DocumentEnd,
    StreamEnd,
    Alias(Text),
    Scalar {
        text: Text,
        is_plain: bool,
    },
    ListStart,
    MapStart,
    /// Of a list or a map.
    End,
}

pub struct Located {
    pub event: Event,
    pub line: u32,
    pub anchor: Option<Text>,
    pub tag: Option<Text>,
}

pub struct SyntaxError {
    pub line: u32,
    pub cause: String,
}

pub struct Events {
    /// Boxed, because libyaml keeps a pointer to the parser inside it.
    parser: Box<sys::yaml_parser_t>,
    input: Text,
}

impl Events {
    pub fn new(input: Text) -> Events {
        let mut parser = Box::<sys::yaml_parser_t>::new_uninit();
        // SAFETY: `initialize` fills the whole parser and can't fail. The input's buffer is immutable, and outlives
        // the parser because it is stored beside it.
        let parser = unsafe {
            let _ = sys::yaml_parser_initialize(parser.as_mut_ptr());
            sys::yaml_parser_set_encoding(parser.as_mut_ptr(), sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser.as_mut_ptr(), input.as_ptr(), input.len() as u64);
            parser.assume_init()
        };
        Events { parser, input }
    }

    pub fn next(&mut self) -> Result<Located, SyntaxError> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: a successful parse fills the event, which is copied from and then freed exactly once.
        unsafe {
            if sys::yaml_parser_parse(&mut *self.parser, raw.as_mut_ptr()).fail {
                return Err(self.error());
            }
            let located = self.convert(raw.assume_init_ref());
            sys::yaml_event_delete(raw.as_mut_ptr());
            located.map_or_else(|| self.next(), Ok)
        }
    }

    /// # Safety
    /// `raw` is a live event from this parser.
    unsafe fn convert(&self, raw: &sys::yaml_event_t) -> Option<Located> {
        let none = std::ptr::null_mut();
        // SAFETY: each arm reads the union member that belongs to the event's type, whose pointers are live.
        unsafe {
            let (event, anchor, tag) = match raw.type_ {
                sys::YAML_STREAM_START_EVENT => return None,
                sys::YAML_DOCUMENT_START_EVENT => (Event::DocumentStart, none, none),
                sys::YAML_DOCUMENT_END_EVENT => (Event::DocumentEnd, none, none),
                sys::YAML_ALIAS_EVENT => (Event::Alias(text_at(raw.data.alias.anchor)?), none, none),
                sys::YAML_SCALAR_EVENT => {
                    let scalar = &raw.data.scalar;
                    let is_plain = scalar.style == sys::YAML_PLAIN_SCALAR_STYLE;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    let end = (raw.end_mark.index as usize).saturating_sub(usize::from(!is_plain));
                    (Event::Scalar { text: self.share(bytes, end), is_plain }, scalar.anchor, scalar.tag)
                }
                sys::YAML_SEQUENCE_START_EVENT => {
                    (Event::ListStart, raw.data.sequence_start.anchor, raw.data.sequence_start.tag)
                }
                sys::YAML_MAPPING_START_EVENT => {
                    (Event::MapStart, raw.data.mapping_start.anchor, raw.data.mapping_start.tag)
                }
                sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => (Event::End, none, none),
                _ => (Event::StreamEnd, none, none),
            };
            Some(Located { event, line: raw.start_mark.line as u32 + 1, anchor: text_at(anchor), tag: text_at(tag) })
        }
    }

    /// Most scalars stand in the input letter for letter, ending at `end`, and need no copy.
    fn share(&self, bytes: &[u8], end: usize) -> Text {
        let written = self.input.get(end.saturating_sub(bytes.len())..end);
        self.input.share(written.filter(|written| *written == bytes).unwrap_or(bytes))
    }

    fn error(&self) -> SyntaxError {
        let state: &<sys::yaml_parser_t as std::ops::Deref>::Target = &self.parser;
        // SAFETY: both are null or point to static C strings.
        let (problem, context) = unsafe { (text_at(state.problem.cast()), text_at(state.context.cast())) };
        let line = match state.error {
            sys::YAML_READER_ERROR => crate::format::LineIndex::new(&self.input).line_at(state.problem_offset as usize),
            _ => state.problem_mark.line as u32 + 1,
        };
        if self.input.get(state.problem_mark.index as usize) == Some(&b'\t') {
            return SyntaxError { line, cause: "invalid YAML: a tab can't indent; use spaces".into() };
        }
        let context = context.map(|context| format!(", {context} that starts on line {}", state.context_mark.line + 1));
        SyntaxError {
            line,
            cause: format!("invalid YAML: {}{}", problem.unwrap_or_default(), context.unwrap_or_default()),
        }
    }
}

/// # Safety
/// `pointer` is null or points to a C string.
unsafe fn text_at(pointer: *const u8) -> Option<Text> {
    // SAFETY: by this function's contract.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) }.to_bytes().into())
}

impl Drop for Events {
    fn drop(&mut self) {
        // SAFETY: the parser was initialised in `new`, and is not used again.
        unsafe { sys::yaml_parser_delete(&mut *self.parser) }
    }
}
