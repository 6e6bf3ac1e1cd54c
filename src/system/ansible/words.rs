//! Ansible's two ways of splitting a line into words.

use super::vars_files;
use crate::model::{Entries, Error, Node, Origin, Result, Value};

pub struct ShellLine<'a> {
    pub words: Vec<String>,
    /// What follows the `#`.
    pub comment: &'a str,
    /// Whether the `#` stands inside a word, where a shell would have kept it.
    pub cuts_a_word: bool,
}

/// Python's `shlex`, where even a `#` inside a word starts a comment. `None` if a quote is left open.
pub fn split_like_a_shell(line: &str) -> Option<ShellLine<'_>> {
    let mut cuts_a_word = false;
    let (mut words, mut word, mut quote, mut characters) = (Vec::new(), None::<String>, None, line.chars());
    while let Some(c) = characters.next() {
        match (c, quote) {
            ('#', None) => {
                cuts_a_word = word.is_some();
                break;
            }
            (' ' | '\t', None) => words.extend(word.take()),
            ('"' | '\'', None) => (quote, word) = (Some(c), word.or(Some(String::new()))),
            (_, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => {
                let next = characters.next()?;
                let word = word.get_or_insert_default();
                if quote.is_some() && !"\"\\".contains(next) {
                    word.push(c);
                }
                word.push(next);
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    if quote.is_some() { None } else { Some(ShellLine { words, comment: characters.as_str(), cuts_a_word }) }
}

/// `a=1 b="x y" c={{ d }}`: every value is a string. A word with no `=` gives `None`.
pub fn assignments(text: &str, origin: &Origin) -> Option<Entries> {
    let (mut quote, mut braces) = (None, 0usize);
    let words = text.split(|c: char| {
        match (c, quote) {
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            ('{', None) => braces += 1,
            ('}', None) => braces = braces.saturating_sub(1),
            _ => {}
        }
        c.is_whitespace() && quote.is_none() && braces == 0
    });
    let assignment = |word: &str| {
        let (name, value) = word.split_once('=').filter(|(name, _)| !name.is_empty())?;
        let unquoted =
            ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value);
        Some((name.into(), Node::new(Value::string(unquoted), origin.clone())))
    };
    words.filter(|word| !word.is_empty()).map(assignment).collect()
}

/// One `-e`, other than `@file`.
pub fn extra_vars(text: &str) -> Result<Node> {
    fn from_the_command_line(node: &Node) -> Node {
        let value = match &node.value {
            Value::Map(map) => Value::Map(
                map.iter().map(|(key, node)| (key.clone(), from_the_command_line(node))).collect::<Entries>().into(),
            ),
            Value::List(items) => Value::list(items.iter().map(from_the_command_line).collect()),
            scalar => scalar.clone(),
        };
        Node::new(value, Origin::new(node.origin.file.clone(), 0))
    }
    let origin = Origin::new("--extra-vars", 0);
    let vars = match text.starts_with(['{', '[']) {
        true => Some(from_the_command_line(&vars_files::parse(&origin.file, text.into())?.root))
            .filter(|vars| vars.as_map().is_some()),
        false => assignments(text, &origin).map(|entries| Node::new(Value::Map(entries.into()), origin)),
    };
    vars.ok_or_else(|| Error::Usage("-e takes NAME=VALUE words, a JSON or YAML map, or @FILE".into()))
}
