//! The match language of props.conf: `...` is anything, `*` anything but a path separator, `.` a dot, and the rest PCRE.

use super::super::links::regex::{compile, search};
use crate::model::{Code, Diagnostic, Node};
pub const OUT_OF_TIME: &str = "the patterns before it took too long";

pub struct Pattern {
    regex: String,
    /// The one string that it matches, if nothing in it is a wildcard or a regex.
    literal: Option<String>,
    ignores_case: bool,
}

impl Pattern {
    /// In a source, `( ) [ ] |` are ordinary characters before the first segment that has a wildcard.
    pub fn source(text: &str, is_windows: bool) -> Pattern {
        let wildcard = [text.find('*'), text.find("...")].into_iter().flatten().min();
        let segment_start = |end: usize| text[..end].rfind('/').max(text[..end].rfind(r"\\")).unwrap_or(0);
        Pattern::translate(text, wildcard.map_or(text.len(), segment_start), is_windows)
    }

    pub fn host(text: &str, is_windows: bool) -> Pattern {
        Pattern { ignores_case: true, ..Pattern::translate(text, 0, is_windows) }
    }

    pub fn sourcetype(text: &str, is_windows: bool) -> Pattern {
        Pattern::translate(text, 0, is_windows)
    }

    /// Brackets before the byte `regex_start` stand for themselves, unless they are in a group that `(?` opened.
    fn translate(text: &str, regex_start: usize, is_windows: bool) -> Pattern {
        let (mut regex, mut literal, mut is_literal) = (String::new(), String::new(), true);
        let (mut rest, mut in_class, mut open_groups) = (text, false, 0usize);
        while let Some(first) = rest.chars().next() {
            let are_brackets_plain =
                text.len() - rest.len() < regex_start && open_groups == 0 && !rest.starts_with("(?");
            let mut taken = first.len_utf8();
            match first {
                '\\' => {
                    taken += rest[1..].chars().next().map_or(0, char::len_utf8);
                    regex += &rest[..taken];
                    literal += &rest[1..taken];
                    is_literal &= rest[1..].starts_with(|c: char| c.is_ascii_punctuation());
                }
                _ if in_class => {
                    in_class = first != ']';
                    regex.push(first);
                }
                '.' if rest.starts_with("...") => {
                    (taken, is_literal) = (3, false);
                    regex += ".*";
                }
                '*' => {
                    is_literal = false;
                    regex += if is_windows { r"[^/\\]*" } else { "[^/]*" };
                }
                '(' | ')' | '[' | ']' | '|' if !are_brackets_plain => {
                    (is_literal, in_class) = (false, first == '[');
                    open_groups = (open_groups + usize::from(first == '(')).saturating_sub(usize::from(first == ')'));
                    regex.push(first);
                }
                '.' | '(' | ')' | '[' | ']' | '|' => {
                    regex.extend(['\\', first]);
                    literal.push(first);
                }
                _ => {
                    is_literal &= !matches!(first, '?' | '+' | '{' | '^' | '$');
                    regex.push(first);
                    literal.push(first);
                }
            }
            rest = &rest[taken..];
        }
        Pattern { regex, literal: is_literal.then_some(literal), ignores_case: false }
    }

    pub fn is_literal(&self) -> bool {
        self.literal.is_some()
    }

    pub fn matches(&self, subject: &str) -> Result<bool, String> {
        match &self.literal {
            Some(literal) if self.ignores_case => Ok(literal.to_lowercase() == subject.to_lowercase()),
            Some(literal) => Ok(literal == subject),
            None => search(&format!("(?s{})^(?:{})$", if self.ignores_case { "i" } else { "" }, self.regex), subject),
        }
    }
}

/// Why the pattern in a props.conf stanza's name does not compile, if it has one and it does not.
pub fn pattern_flaw(stanza: &str) -> Option<String> {
    let pattern = match stanza.split_once("::")? {
        ("source", text) => Pattern::source(text, false),
        ("host", text) => Pattern::host(text, false),
        _ => return None,
    };
    if pattern.is_literal() { None } else { compile(&pattern.regex).err() }
}

pub fn left_out(name: &str, stanza: &Node, cause: &str) -> Diagnostic {
    let message = format!("[{name}] is left out, because its pattern is invalid or too costly: {cause}");
    Diagnostic::warning(Code::BadPattern, stanza.origin.clone(), message, "simplify the pattern")
}
