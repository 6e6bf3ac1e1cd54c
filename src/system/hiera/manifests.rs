//! What Puppet code says about data: its lookups, and its classes' parameters. It is searched, and never evaluated.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::code;
use super::invocation::Invocation;
use super::modules::Modules;
use super::ruby::module_of;
use super::strategy::Strategy;
use crate::format::LineIndex;
use crate::model::{Origin, Result, Weigh};
use crate::source::{Kind, Reader, join};
use crate::system::glob;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static CALL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:\b|function_)(lookup|hiera_array|hiera_hash|hiera_include|hiera)(?:\s*\(|['"],| ['"])"#)
});
static CLASS: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^[ \t]*class\s+(?:::)?([a-z][\w:]*)\s*(?:#.*\s*)*(\()?"));
static INTERPOLATION: LazyLock<Regex> = LazyLock::new(|| regex(r"[$#]\{[^}]*\}|\$[\w:]+"));

/// The merge for a key, and who asks for it.
pub type Merges = BTreeMap<String, (Arc<Strategy>, Origin)>;

#[derive(Clone, PartialEq)]
enum Merge {
    /// `lookup_options` decides.
    Unsaid,
    /// As `--merge` takes it.
    Literal(String),
    Computed,
}

struct Call {
    /// The parts of the key that are written out. Between each two stands something that only a run knows.
    key: Vec<String>,
    merge: Merge,
    origin: Origin,
}

impl Call {
    fn is_of(&self, key: &str) -> bool {
        self.key == [key]
    }

    fn may_be_of(&self, key: &str) -> bool {
        match &self.key[..] {
            [first, .., last] => key.starts_with(first) && key.ends_with(last),
            _ => self.is_of(key),
        }
    }

    fn may_merge(&self) -> bool {
        self.merge != Merge::Unsaid && self.merge != Merge::Literal("first".into())
    }
}

pub struct Class {
    pub origin: Origin,
    /// Each with its line and whether it has a default. `None` if the list can't be read.
    pub parameters: Option<BTreeMap<String, (u32, bool)>>,
}

#[derive(Default)]
pub struct Manifests {
    pub merges: Merges,
    pub classes: BTreeMap<String, Class>,
    /// The keys whose values are lists of classes.
    pub class_lists: BTreeSet<String>,
    pub is_incomplete: bool,
    calls: Vec<Call>,
    /// Where a Puppetfile names modules, those that are here. The others' code and lookup_options are unknown.
    installed: Option<BTreeSet<String>>,
}

impl Weigh for Manifests {
    fn weight(&self) -> usize {
        256 * self.calls.len() + 1024 * self.classes.len()
    }
}

impl Manifests {
    pub fn load(invocation: &Invocation, reader: &Reader) -> Result<Arc<Manifests>> {
        reader.cached("", |reader| {
            let mut manifests = Manifests::default();
            manifests.is_incomplete = manifests.search(invocation, reader).is_err();
            manifests.settle_merges(reader);
            manifests.merges.extend(invocation.merges.clone());
            Ok(manifests)
        })
    }

    fn search(&mut self, invocation: &Invocation, reader: &Reader) -> Result<()> {
        let modules = Modules::load(invocation, reader)?;
        if reader.kind("Puppetfile")?.is_some() {
            self.installed = Some(modules.0.keys().cloned().collect());
        }
        let mut files = BTreeSet::new();
        for folder in modules.0.values().map(String::as_str).chain([""]) {
            let found = glob::expand(reader, &join(&glob::escape(folder), "**/*"), Kind::File)?;
            let is_code = |file: &&String| match file.rsplit_once('.') {
                Some((_, "rb")) => file.contains("/lib/puppet/"),
                other => matches!(other, Some((_, "pp" | "epp" | "erb"))),
            };
            files.extend(found.0.iter().filter(is_code).cloned());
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
        let origin = |offset| Origin::new(file, lines.line_at(offset));
        for call in CALL.captures_iter(&code) {
            let whole = call.get(0).expect("group 0 is the match");
            let start = if whole.as_str().ends_with(['\'', '"']) { whole.end() - 1 } else { whole.end() };
            let arguments = match whole.as_str().ends_with(['(', ',']) {
                true => code::items(&code[start..]),
                // Without brackets, the call ends with its line.
                false => code::items(&format!("{}\n)", code[start..].lines().next().unwrap_or_default())),
            };
            let (names, merge) =
                arguments.map_or((Vec::new(), Merge::Computed), |arguments| asked(&call[1], arguments));
            let line = code.lines().nth(origin(whole.start()).line as usize - 1).unwrap_or_default();
            for key in keys(&names) {
                if let [key] = &key[..]
                    && (line.contains("include") || line.contains("contain"))
                {
                    self.class_lists.insert(key.clone());
                }
                self.calls.push(Call { key, merge: merge.clone(), origin: origin(whole.start()) });
            }
        }
        for class in CLASS.captures_iter(&code).filter(|_| file.ends_with(".pp")) {
            let name = class.get(1).expect("the name is not optional");
            let parameters = match class.get(2) {
                Some(bracket) => parameters(&code, bracket.end(), &lines),
                None => Some(BTreeMap::new()),
            };
            // Where two files define a class, the one that Puppet loads is not known.
            let is_repeated = self.classes.contains_key(name.as_str());
            let parameters = if is_repeated { None } else { parameters };
            self.classes.insert(name.as_str().to_owned(), Class { origin: origin(name.start()), parameters });
        }
    }

    /// A key takes a manifest's merge if all the calls that name a merge for it agree.
    fn settle_merges(&mut self, reader: &Reader) {
        let mut by_key: BTreeMap<&str, Vec<&Call>> = BTreeMap::new();
        for call in self.calls.iter().filter(|call| call.key.len() == 1 && call.merge != Merge::Unsaid) {
            by_key.entry(&call.key[0]).or_default().push(call);
        }
        for (key, calls) in by_key {
            if let Merge::Literal(text) = &calls[0].merge
                && calls.iter().all(|call| call.merge == calls[0].merge)
                && let Ok(strategy) = Strategy::parse(reader, text)
            {
                self.merges.insert(key.to_owned(), (strategy.into(), calls[0].origin.clone()));
            }
        }
    }

    /// The calls that name this key and may merge it.
    pub fn merging(&self, key: &str) -> impl Iterator<Item = &Origin> {
        self.calls.iter().filter(move |call| call.may_merge() && call.is_of(key)).map(|call| &call.origin)
    }

    pub fn may_merge(&self, key: &str) -> bool {
        let is_of_absent_module =
            |installed: &BTreeSet<String>| module_of(key.as_bytes()).is_some_and(|module| !installed.contains(module));
        self.is_incomplete
            || self.merges.contains_key(key)
            || self.installed.as_ref().is_some_and(is_of_absent_module)
            || self.calls.iter().any(|call| call.may_merge() && call.may_be_of(key))
    }

    /// Whether a call writes out this key, or some of it.
    pub fn looks_up(&self, key: &str) -> bool {
        let says_something = |call: &&Call| call.key.iter().any(|part| !part.trim_matches(':').is_empty());
        self.merges.contains_key(key) || self.calls.iter().filter(says_something).any(|call| call.may_be_of(key))
    }
}

/// What a call gives for the name, and the merge that it asks for.
fn asked(function: &str, mut arguments: Vec<String>) -> (Vec<String>, Merge) {
    // Ruby's `function_hiera(['key'])` and a list of names both start with a bracket.
    let names_in = |name: &str| name.strip_prefix('[').and_then(code::items).unwrap_or_else(|| vec![name.to_owned()]);
    let first = arguments.first().map(|name| names_in(name)).unwrap_or_default();
    match function {
        "hiera" => return (first, Merge::Unsaid),
        "hiera_hash" => return (first, Merge::Literal("hash".into())),
        "hiera_array" | "hiera_include" => return (first, Merge::Literal("unique".into())),
        _ => {}
    }
    let is_named_only = arguments.first().is_some_and(|first| first.starts_with('{') || code::pair(first).is_some());
    if arguments.len() <= 2
        && let Some(options) = arguments.last().and_then(|last| last.strip_prefix('{')).and_then(code::items)
    {
        arguments.pop();
        arguments.extend(options);
    }
    let option = |wanted: &str| arguments.iter().filter_map(|item| code::pair(item)).find(|(name, _)| *name == wanted);
    let names = if is_named_only { option("name").map(|(_, name)| names_in(name)).unwrap_or_default() } else { first };
    let positional = match arguments.get(1) {
        // It may be a type, or a hash of options.
        Some(second) if second.starts_with('$') && arguments.len() == 2 => Some(&**second),
        Some(second) if code::pair(second).is_none() => arguments.get(2).map(String::as_str),
        _ => None,
    };
    (names, option("merge").map(|(_, merge)| merge).or(positional).map_or(Merge::Unsaid, merge_of))
}

fn merge_of(argument: &str) -> Merge {
    let literal = |item: &str| code::string(item).filter(|text| !text.contains(['$', '\\'])).map(str::to_owned);
    let entry = |item: &String| {
        let (name, value) = code::pair(item)?;
        let value = value.parse().map_or_else(|_| literal(value).map(Into::into), |switch: bool| Some(switch.into()));
        Some((name.to_owned(), value?))
    };
    let options = || argument.strip_prefix('{').and_then(code::items)?.iter().map(entry).collect::<Option<_>>();
    match literal(argument) {
        _ if ["undef", "nil"].contains(&argument) => Merge::Unsaid,
        Some(name) => Merge::Literal(name),
        None => {
            options().map_or(Merge::Computed, |options| Merge::Literal(serde_json::Value::Object(options).to_string()))
        }
    }
}

/// Each name as the written parts of its key. A name that is not a string could be any key.
fn keys(names: &[String]) -> Vec<Vec<String>> {
    let any = || vec![String::new(), String::new()];
    let parts = |name: &String| {
        let Some(text) = code::string(name) else { return any() };
        let text = INTERPOLATION.replace_all(text, "\0");
        text.split('.').next().unwrap_or_default().split('\0').map(str::to_owned).collect()
    };
    if names.is_empty() { vec![any()] } else { names.iter().map(parts).collect() }
}

fn parameters(code: &str, start: usize, lines: &LineIndex) -> Option<BTreeMap<String, (u32, bool)>> {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[\s\]])(\$\w+)\s*(=|$)"));
    let (mut parameters, mut at) = (BTreeMap::new(), start);
    for item in code::items(&code[start..])? {
        let found = PARAMETER.captures(&item)?;
        at += code[at..].find(&found[1])?;
        parameters.insert(found[1][1..].to_owned(), (lines.line_at(at), &found[2] == "="));
        at += found[1].len();
    }
    Some(parameters)
}
