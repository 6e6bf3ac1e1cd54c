//! The line that a finding quotes. It is made from a parsed key and its masked value, so a line that did not parse,
//! and any comment, is never shown.

use foldhash::HashMap;

use crate::model::{Document, KeyPath, Node, Syntax};
use crate::report::Mask;

const LONGEST_SNIPPET: usize = 160;

#[derive(PartialEq)]
pub struct Snippet {
    pub key: String,
    pub text: String,
}

/// The snippets for these lines of one file.
pub fn snippets(file: &Document, lines: impl Iterator<Item = u32>, mask: &Mask) -> HashMap<u32, Snippet> {
    let mut found: HashMap<u32, Option<Snippet>> = lines.map(|line| (line, None)).collect();
    visit(file.syntax, &file.root, &mut KeyPath::new(), false, mask, &mut found);
    found.into_iter().filter_map(|(line, snippet)| Some((line, snippet?))).collect()
}

fn visit(
    syntax: Syntax,
    node: &Node,
    path: &mut KeyPath,
    is_item: bool,
    mask: &Mask,
    found: &mut HashMap<u32, Option<Snippet>>,
) {
    if let Some(slot @ None) = found.get_mut(&node.origin.line)
        && let Some(name) = mask.path(path).last()
    {
        let is_on_one_line = node.own_children().all(|child| child.origin == node.origin);
        let value = || mask.show(syntax, path, node);
        let mut snippet = match syntax {
            // The keys above the first header are in a stanza that has no line of its own.
            Syntax::Conf if path.len() == 1 && node.own_children().any(|child| child.origin == node.origin) => {
                String::new()
            }
            Syntax::Conf if path.len() == 1 => format!("[{name}]"),
            Syntax::Conf => format!("{name} = {}", value().bare()),
            Syntax::Nested if is_item && is_on_one_line => format!("- {}", value()),
            Syntax::Nested if is_item => String::new(),
            Syntax::Nested if is_on_one_line => format!("{name}: {}", value()),
            Syntax::Nested => format!("{name}:"),
        };
        if snippet.len() > LONGEST_SNIPPET {
            snippet.replace_range(snippet.floor_char_boundary(LONGEST_SNIPPET).., " ...");
        }
        *slot = (!snippet.is_empty()).then(|| Snippet { key: mask.key(syntax, path), text: snippet });
    }
    for (earlier, _) in node.losers() {
        visit(syntax, earlier, path, is_item, mask, found);
    }
    for (name, child) in node.children() {
        path.push(name);
        visit(syntax, child, path, node.as_list().is_some(), mask, found);
        path.pop();
    }
}
