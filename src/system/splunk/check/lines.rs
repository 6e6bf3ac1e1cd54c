//! Lines that Splunk takes without complaint, and not as they were meant.

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::format::conf::{ConfFile, DEFAULT_STANZA, Setting};
use crate::model::{Code, Diagnostic, Severity, Text};

pub fn check(file: &ConfFile, conf: &str, findings: &mut Vec<Diagnostic>) {
    for (name, stanza) in &file.stanzas {
        let mut add = |code, line, severity, message: String, fix: &str| {
            findings.push(Diagnostic::warning(code, file.origin(line), message, fix).rated(severity));
        };
        if **name != *DEFAULT_STANZA && name.trim_ascii() == DEFAULT_STANZA {
            let message = format!("[{name}] is an ordinary stanza, so nothing inherits from it");
            add(Code::PaddedDefault, stanza.line, Severity::Error, message, "write [default], with no spaces");
        }
        if **name != *DEFAULT_STANZA {
            for &line in &stanza.repeated_at {
                let message = format!("[{name}] is also on line {}, and the two merge", stanza.line);
                add(Code::RepeatedStanza, line, Severity::Note, message, "join them");
            }
        }
        let mut earlier: HashMap<&Text, &Setting> = HashMap::default();
        for setting @ Setting { key, value, line } in &stanza.settings {
            if let Some(first) = earlier.insert(key, setting) {
                let severity = if first.value == *value { Severity::Note } else { Severity::Warning };
                add(
                    Code::RepeatedKey,
                    first.line,
                    severity,
                    format!("{key} is set again on line {line}, so this line is ignored"),
                    "delete this line, or the later one if this value is the one meant",
                );
            }
            if has_trailing_comment(conf, key, value) {
                let message = format!("Splunk has no inline comments, so the # and what follows it are part of {key}");
                add(Code::InlineComment, *line, Severity::Warning, message, "move the comment to a line of its own");
            }
        }
    }
}

/// One plain word or list, white space, then `#`. Patterns, searches and prose may hold a `#` of their own.
fn has_trailing_comment(conf: &str, key: &[u8], value: &[u8]) -> bool {
    let is_free_text = || {
        ["searchbnf", "messages"].contains(&conf)
            || [
                "regex", "extract", "sedcmd", "breaker", "format", "prefix", "description", "label", "message",
                "subject", "title",
            ]
            .iter()
            .any(|word| key.to_ascii_lowercase().contains_str(word))
    };
    value.find_byte(b'#').map(|start| &value[..start]).is_some_and(|before| {
        let words = before.trim_ascii_end();
        let is_plain = words.split_str(",").all(|word| {
            word.trim_ascii().iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:/$*@".contains(byte))
        });
        words.len() < before.len() && !words.is_empty() && is_plain && !is_free_text()
    })
}
