//! The lookups in Puppet code that choose their own merge. The code is searched, and never evaluated.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::invocation::Invocation;
use super::modules::Modules;
use super::ruby::module_of;
use crate::format::LineIndex;
use crate::model::{Origin, Result};
use crate::source::{Kind, Reader, join};
use crate::system::glob;

/// A call that is longer than this is taken to merge anything.
const LONGEST_CALL: usize = 4096;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static CALL: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:\b|function_)(lookup|hiera_array|hiera_hash|hiera_include)(?:\s*\(|['"],| ['"])"#));
static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?:^[\s\[]*|\bname['"]?\s*=>\s*)['"]([^'"]*)['"]"#));
static STRATEGY: LazyLock<Regex> = LazyLock::new(|| regex(r#"[\s,'"](?:unique|hash|deep)\b|\bmerge['"]?\s*=>\s*\$"#));

struct Call {
    /// What the key starts with, where the rest is known only at run time.
    key: String,
    is_whole_key: bool,
    /// Otherwise a variable may hold the strategy.
    surely_merges: bool,
    origin: Origin,
}

#[derive(Default)]
pub struct Merges {
    calls: Vec<Call>,
    /// Where a Puppetfile names modules, those that are here. The others' code and lookup_options are unknown.
    installed: Option<BTreeSet<String>>,
    is_incomplete: bool,
}

impl Merges {
    pub fn find(invocation: &Invocation, reader: &Reader) -> Merges {
        let mut merges = Merges::default();
        merges.is_incomplete = merges.search(invocation, reader).is_err();
        merges
    }

    fn search(&mut self, invocation: &Invocation, reader: &Reader) -> Result<()> {
        let modules = Modules::load(invocation, reader)?;
        if reader.kind("Puppetfile")?.is_some() {
            self.installed = Some(modules.0.keys().cloned().collect());
        }
        let mut files = BTreeSet::new();
        for folder in modules.0.values().map(String::as_str).chain([""]) {
            let found = glob::expand(reader, &join(&glob::escape(folder), "**/*"), Kind::File)?;
            files.extend(
                found.0.iter().filter(|file| matches!(file.rsplit_once('.'), Some((_, "pp" | "epp" | "erb")))).cloned(),
            );
        }
        for file in files {
            if let Some(text) = reader.read_text(&file)? {
                self.read(&file, &text.lossy());
            }
        }
        Ok(())
    }

    fn read(&mut self, file: &str, text: &str) {
        let code = text.lines().map(|line| if line.trim_start().starts_with('#') { "" } else { line });
        let code = code.collect::<Vec<_>>().join("\n");
        let lines = LineIndex::new(code.as_bytes());
        for call in CALL.captures_iter(&code) {
            let whole = call.get(0).expect("group 0 is the match");
            let start = if whole.as_str().ends_with(['\'', '"']) { whole.end() - 1 } else { whole.end() };
            let Some(arguments) = arguments(&code[start..]) else {
                self.calls.push(Call {
                    key: String::new(),
                    is_whole_key: false,
                    surely_merges: false,
                    origin: Origin::new(file, 0),
                });
                continue;
            };
            let surely_merges = &call[1] != "lookup" || STRATEGY.is_match(arguments);
            let has_variable_option =
                arguments.split(',').skip(1).any(|argument| argument.trim_start().starts_with('$'));
            if !surely_merges && !has_variable_option {
                continue;
            }
            // With a list of names, any of them may be the one.
            let is_list = whole.as_str().ends_with('(') && arguments.trim_start().starts_with('[');
            let name = NAME.captures(arguments).and_then(|name| name.get(1)).map(|name| name.as_str());
            let (key, is_whole_key) = match name {
                Some(name) if !is_list => (name.split(['$', '.']).next().unwrap_or(name), !name.contains('$')),
                _ => ("", false),
            };
            let origin = Origin::new(file, lines.line_at(whole.start()));
            self.calls.push(Call { key: key.to_owned(), is_whole_key, surely_merges, origin });
        }
    }

    /// The calls that name this key and a merge.
    pub fn of(&self, key: &str) -> impl Iterator<Item = &Origin> {
        self.calls
            .iter()
            .filter(move |call| call.surely_merges && call.is_whole_key && call.key == key)
            .map(|call| &call.origin)
    }

    pub fn may_merge(&self, key: &str) -> bool {
        let is_of_absent_module =
            |installed: &BTreeSet<String>| module_of(key.as_bytes()).is_some_and(|module| !installed.contains(module));
        self.is_incomplete
            || self.installed.as_ref().is_some_and(is_of_absent_module)
            || self
                .calls
                .iter()
                .any(|call| if call.is_whole_key { call.key == key } else { key.starts_with(&call.key) })
    }
}

/// The text up to the parenthesis that closes a call.
fn arguments(rest: &str) -> Option<&str> {
    let mut depth = 0;
    for (index, byte) in rest.bytes().enumerate().take(LONGEST_CALL) {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return Some(&rest[..index]),
            b')' => depth -= 1,
            _ => {}
        }
    }
    if rest.len() <= LONGEST_CALL { Some(rest) } else { None }
}
