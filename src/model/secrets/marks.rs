//! The pass over a document that finds the secrets which only other keys give away.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::names::{Declared, Secrecy, in_map, label_of};
use super::{hides_other, is_secret_by_nature, secret_parts};
use crate::model::{Code, Document, KeyPath, Node, Origin, Step, Syntax, Text, Value, digest};

/// A value by its place and content. It is the same in a merged document, in a copy and in its file as written.
type Identity = (Origin, u128);

/// What of a value is secret because of another one.
#[derive(Clone)]
enum Mark {
    Whole,
    /// These secrets were spliced into it.
    Parts(Vec<Text>),
}

#[derive(Clone, Default)]
pub struct Marks {
    values: HashMap<Identity, Mark>,
    /// The lines of the values that the source declares secret, whatever they were before interpolation.
    lines: HashSet<Origin>,
    /// Secrets that stand in the name of a key.
    names: HashSet<Text>,
    /// What each .conf key's name has been found to say. The same few keys fill thousands of stanzas.
    judged: HashMap<Text, Secrecy>,
    /// The credentials in clear text, each with its key.
    pub exposed: HashMap<Origin, Text>,
}

impl Marks {
    /// Enough for a report on this document. In a .conf, a setting and what it overrides show whether it is secret.
    pub fn add_context(&mut self, document: &Document, declared: &Declared) {
        match document.syntax {
            Syntax::Conf => self.names.extend(document.with_bases().flat_map(Document::secrets_in_names).cloned()),
            Syntax::Nested => self.add_all(document, declared),
        }
    }

    /// Enough for a report on the files of this document.
    pub fn add_all(&mut self, document: &Document, declared: &Declared) {
        if document.syntax == Syntax::Conf {
            self.names.extend(document.secrets_in_names().iter().cloned());
        }
        let mut pass = Pass { marks: self, declared, syntax: document.syntax, path: KeyPath::new(), built: Vec::new() };
        pass.visit(&document.root, Secrecy::Open);
        pass.follow_inputs();
    }

    pub fn absorb(&mut self, other: Marks) {
        for (identity, mark) in other.values {
            self.mark(identity, &mark);
        }
        self.lines.extend(other.lines);
        self.names.extend(other.names);
        self.exposed.extend(other.exposed);
    }

    fn mark(&mut self, identity: Identity, mark: &Mark) {
        match (self.values.entry(identity).or_insert_with(|| Mark::Parts(Vec::new())), mark) {
            (Mark::Parts(known), Mark::Parts(secrets)) => {
                known.extend(secrets.iter().cloned());
                known.sort();
                known.dedup();
            }
            (known, _) => *known = Mark::Whole,
        }
    }

    /// The stretches of a value's text that are marked.
    pub fn ranges_in(&self, node: &Node, text: &[u8]) -> Vec<Range<usize>> {
        match self.mark_of(node) {
            Some(Mark::Parts(secrets)) => occurrences(text, secrets),
            _ => Vec::new(),
        }
    }

    pub fn is_whole_secret(&self, node: &Node) -> bool {
        matches!(self.mark_of(node), Some(Mark::Whole))
            || !node.value.is_container() && self.lines.contains(&node.origin)
    }

    /// Where a key or a message has a name that is a secret.
    pub fn names_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        occurrences(text, &self.names)
    }

    fn mark_of(&self, node: &Node) -> Option<&Mark> {
        if self.values.is_empty() || node.value.is_container() {
            return None;
        }
        identities(node).find_map(|identity| self.values.get(&identity))
    }
}

/// A line such as `password: abc=` or the end of a pasted key parses as a setting, with the secret in its key.
pub(in crate::model) fn in_broken_settings(document: &Document) -> Vec<Text> {
    let mut names = Vec::new();
    let is_skipped = |code| [Code::SkippedLine, Code::ForgottenBackslash].contains(&code);
    let skipped = document.warnings.iter().filter(|warning| is_skipped(warning.code));
    let skipped: HashSet<&Origin> = skipped.map(|warning| &warning.origin).collect();
    for stanza in document.root.own_children().filter_map(Node::as_map) {
        for (key, node) in stanza.own() {
            let (name, value) = (&key.name, node.as_text().map_or(&[][..], |text| text));
            if let Some(end) = name.iter().position(|byte| matches!(byte, b':' | b' ' | b'\t')) {
                let secret = name[end..].trim_start_with(|c| ": \t\"'".contains(c));
                if Secrecy::of_name(&name[..end]) >= Secrecy::Likely && !secret.is_empty() {
                    names.push(name.share(secret));
                }
            } else if matches!(value, b"" | b"=")
                && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
            {
                let above = Origin::new(node.origin.file.clone(), node.origin.line.saturating_sub(1));
                let ends_a_key = || {
                    let starts_one = |other: &Node| other.as_text().is_some_and(|text| text.starts_with(b"-----BEGIN"));
                    name.len() % 4 == 3
                        && stanza.own().values().take(100).any(|other| other.origin == above && starts_one(other))
                };
                if value == b"=" || skipped.contains(&above) || ends_a_key() {
                    names.push(name.clone());
                }
            }
        }
    }
    names
}

/// An anchor and its aliases are one value on several lines, so they are also known by their file alone.
fn identities(node: &Node) -> impl Iterator<Item = Identity> {
    let content = digest(&node.value);
    let is_shared = node.history().iter().any(|step| matches!(step, Step::Anchor | Step::AliasOf(_)));
    let whole_file = is_shared.then(|| Origin::new(node.origin.file.clone(), 0));
    [node.origin.clone()]
        .into_iter()
        .chain(node.aliased().cloned())
        .chain(whole_file)
        .map(move |origin| (origin, content))
}

fn occurrences<'a>(text: &[u8], secrets: impl IntoIterator<Item = &'a Text>) -> Vec<Range<usize>> {
    let places = |secret: &'a Text| text.find_iter(&**secret).map(|start| start..start + secret.len());
    secrets.into_iter().filter(|secret| !secret.is_empty()).flat_map(places).collect()
}

/// The names and values that were interpolated into a node.
fn inputs(node: &Node) -> impl Iterator<Item = (&str, &Node)> {
    node.history().iter().filter_map(|step| match step {
        Step::BuiltFrom { name, input: Some(input), .. } => Some((&**name, &**input)),
        _ => None,
    })
}

struct Pass<'a, 'd> {
    marks: &'a mut Marks,
    declared: &'a Declared,
    syntax: Syntax,
    path: KeyPath,
    /// The values that were built from others, each with its key's name.
    built: Vec<(Option<Text>, &'d Node)>,
}

impl<'d> Pass<'_, 'd> {
    fn visit(&mut self, node: &'d Node, by_name: Secrecy) {
        let rivals = || std::iter::once(node).chain(node.losers().map(|(loser, _)| loser));
        let is_contested = !node.history().is_empty();
        let is_secret = is_contested && rivals().any(|rival| is_secret_by_nature(rival, by_name));
        let secrecy = if is_secret { Secrecy::Secret } else { by_name };
        for rival in rivals() {
            self.visit_one(rival, secrecy);
        }
        for removal in node.removals() {
            let (Some(loser), key) = (&removal.loser, &removal.key) else { continue };
            match key {
                Some(key) => self.visit_child(key.name.clone(), loser, secrecy),
                None => self.visit_one(loser, secrecy),
            }
        }
    }

    fn visit_one(&mut self, node: &'d Node, secrecy: Secrecy) {
        if inputs(node).next().is_some() {
            self.built.push((self.path.last().cloned(), node));
        }
        if node.history().iter().any(|step| matches!(step, Step::Sensitive)) {
            self.marks.lines.insert(node.origin.clone());
            for (_, written) in inputs(node) {
                self.mark_deeply(written, &Mark::Whole);
            }
        }
        match &node.value {
            Value::Map(map) => {
                for (key, child) in map.own() {
                    let label = label_of(map.own(), key).filter(|_| self.syntax == Syntax::Nested);
                    self.visit_child(key.name.clone(), child, label.map_or(secrecy, |label| secrecy.below(label)));
                }
            }
            Value::List(items) => {
                let mut is_announced = false;
                for (index, item) in items.iter().enumerate() {
                    self.visit_child(
                        index.to_string().into(),
                        item,
                        if is_announced { Secrecy::Secret } else { secrecy },
                    );
                    // In a list of arguments, `--password` names the next one.
                    let option = item.as_text().filter(|text| text.starts_with(b"--") && !text.contains(&b'='));
                    is_announced = option.is_some_and(|option| Secrecy::of_name(option) == Secrecy::Secret);
                }
            }
            _ => self.judge(node, secrecy),
        }
    }

    fn visit_child(&mut self, name: Text, child: &'d Node, above: Secrecy) {
        let by_name = match self.syntax {
            Syntax::Nested => in_map(above, self.path.last(), &name),
            Syntax::Conf => self.secrecy_of_setting(&name),
        };
        self.path.push(name);
        self.visit(child, by_name);
        self.path.pop();
    }

    fn secrecy_of_setting(&mut self, key: &Text) -> Secrecy {
        let [stanza] = &self.path[..] else { return Secrecy::Open };
        let known = self.declared.by_declaration(stanza, key).or_else(|| self.marks.judged.get(key).copied());
        known.unwrap_or_else(|| *self.marks.judged.entry(key.clone()).or_insert(Secrecy::of_setting(key)))
    }

    fn judge(&mut self, node: &Node, secrecy: Secrecy) {
        let (is_whole, is_exposed) = match node.as_text() {
            Some(text) => {
                let parts = secret_parts(text, secrecy);
                let is_whole = parts.iter().any(|part| part.range.len() == text.len());
                (is_whole, parts.iter().any(|part| part.is_exposed))
            }
            None => (hides_other(&node.value, secrecy), false),
        };
        if is_whole {
            self.marks.values.extend(identities(node).map(|identity| (identity, Mark::Whole)));
        }
        // A value that was built, or is an alias, is written out somewhere else.
        if is_exposed && inputs(node).next().is_none() && node.aliased().next().is_none() && node.origin.line > 0 {
            self.marks.exposed.entry(node.origin.clone()).or_insert_with(|| self.syntax.spell(&self.path));
        }
    }

    /// Each round marks what is one more step away from a secret.
    fn follow_inputs(mut self) {
        let mut waiting = std::mem::take(&mut self.built);
        let mut settled: HashMap<usize, usize> = HashMap::default();
        loop {
            let mut has_grown = false;
            for (place, (name, node)) in waiting.iter_mut().enumerate() {
                let mut secrets = Vec::new();
                for (input_name, input) in inputs(node) {
                    let path = Syntax::Nested.parse_key(input_name.as_bytes(), input).unwrap_or_default();
                    self.secrets_in(input, self.declared.secrecy_of(Syntax::Nested, &path), node, &mut secrets);
                }
                if secrets.len() > settled.get(&place).copied().unwrap_or(0) {
                    settled.insert(place, secrets.len());
                    has_grown = true;
                    self.mark_built(name.as_ref(), node, secrets);
                }
            }
            if !has_grown {
                return;
            }
        }
    }

    /// The texts of the secrets in one input of `result`.
    fn secrets_in(&self, input: &Node, secrecy: Secrecy, result: &Node, secrets: &mut Vec<Text>) {
        if input.value.is_container() {
            // A list or map that is passed on as it is keeps the marks of what it holds.
            if input.value != result.value || secrecy == Secrecy::Secret {
                for (name, child) in input.children() {
                    self.secrets_in(child, secrecy.below(&name), result, secrets);
                }
            }
            return;
        }
        let text = match &input.value {
            Value::String(text) | Value::Integer(text) | Value::Vault(text) | Value::Timestamp(text) => text.clone(),
            Value::Float(number) => number.to_string().into(),
            _ => return,
        };
        if self.marks.is_whole_secret(input) || hides_other(&input.value, secrecy) {
            secrets.push(text);
        } else if input.as_text().is_some() {
            let own = secret_parts(&text, secrecy).into_iter().map(|part| part.range);
            secrets.extend(own.chain(self.marks.ranges_in(input, &text)).map(|range| text.share(&text[range])));
        }
    }

    fn mark_built(&mut self, name: Option<&Text>, node: &Node, secrets: Vec<Text>) {
        let is_spliced = node.history().iter().any(|step| matches!(step, Step::Spliced));
        // A key can be interpolated too, and its inputs are then recorded on its value.
        let is_in_name = |secret: &&Text| name.is_some_and(|name| name.contains_str(&***secret));
        self.marks.names.extend(secrets.iter().filter(is_in_name).cloned());
        // The text of an input may change on its way in, by an escape or by another round of interpolation.
        let is_intact =
            |secret: &Text| is_in_name(&secret) || node.as_text().is_some_and(|text| text.contains_str(&**secret));
        let mark = if is_spliced && secrets.iter().all(is_intact) { Mark::Parts(secrets) } else { Mark::Whole };
        self.mark_deeply(node, &mark);
    }

    fn mark_deeply(&mut self, node: &Node, mark: &Mark) {
        if node.value.is_container() {
            return node.own_children().for_each(|child| self.mark_deeply(child, mark));
        }
        for identity in identities(node) {
            self.marks.mark(identity, mark);
        }
    }
}
