//! Values that a platform supplies at start-up, as a layer like any other. They are bare text, so the layers below
//! say how they are spelt and typed.

use foldhash::HashMap;

use super::manifest::SET_LAYER;
use crate::format::env::Assignment;
use crate::format::{duplicate_key, json, yaml};
use crate::model::{
    Diagnostic, Document, Entries, Error, KeyPath, MAX_DEPTH, Map, Node, Origin, Result, Syntax, Text, Value,
};

/// One `--set`.
pub type Given = (KeyPath, Assignment);

pub fn given(key: &str, value: &str) -> Result<Given> {
    let inside = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    let (text, origin) = (inside.unwrap_or(value).to_owned(), Origin::new(SET_LAYER, 0));
    let path = Syntax::Nested.parse_key(key.as_bytes(), &Document::root_of(Entries::default()))?;
    Ok((path, Assignment { name: key.to_owned(), text, is_quoted: inside.is_some(), origin }))
}

/// `lower` holds the layers below, highest first. A later option replaces an earlier one.
pub fn from_options(options: &[Given], lower: &[&Node]) -> Result<Node> {
    let mut entries = Entries::default();
    for (path, assignment) in options {
        assign(&mut entries, path, assignment, lower)?;
    }
    Ok(Node::new(Value::Map(entries.into()), Origin::new(SET_LAYER, 0)))
}

/// Turns `APP_DB__PORT` into `db.port`: `__` or `.` nests, and each name takes the letter case that `lower` gives it.
pub fn from_env(
    file: &str,
    lines: &[Assignment],
    prefix: &str,
    lower: &[&Node],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Node> {
    let (mut entries, mut spellings) = (Entries::default(), Spellings::default());
    for line in lines {
        let Some(name) = line.name.strip_prefix(prefix) else { continue };
        let (mut path, mut known) = (KeyPath::new(), lower.to_vec());
        for part in parts_of(name) {
            path.push(spellings.of(part, &known));
            known = below(&known, &path[path.len() - 1]);
        }
        if let Some(earlier) = assign(&mut entries, &path, line, lower)? {
            warnings.push(duplicate_key(&line.name.as_str().into(), &earlier.origin, &line.origin));
        }
    }
    Ok(Node::new(Value::Map(entries.into()), Origin::new(file, 1)))
}

/// The names on the path that an env name stands for, once its prefix is dropped.
pub fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    name.split("__").flat_map(|part| part.split('.'))
}

/// For each map that has been searched, by its address: its keys by their lower case.
#[derive(Default)]
struct Spellings(HashMap<usize, HashMap<Vec<u8>, Text>>);

impl Spellings {
    fn of(&mut self, written: &str, known: &[&Node]) -> Text {
        let (maps, folded) = (|| known.iter().filter_map(|node| node.as_map()), written.to_ascii_lowercase());
        let exact = [written, &folded].into_iter().find(|name| maps().any(|map| map.get(name.as_bytes()).is_some()));
        let in_any_case = |map: &Map| {
            let index =
                || map.own().pairs().iter().rev().map(|(key, _)| (key.name.to_ascii_lowercase(), key.name.clone()));
            let keys = self.0.entry(std::ptr::from_ref(map.own()).addr()).or_insert_with(|| index().collect());
            keys.get(folded.as_bytes()).cloned()
        };
        exact.map(Text::from).or_else(|| maps().find_map(in_any_case)).unwrap_or_else(|| written.into())
    }
}

fn below<'a>(nodes: &[&'a Node], name: &[u8]) -> Vec<&'a Node> {
    nodes.iter().filter_map(|node| node.as_map()?.get(name)).collect()
}

/// Sets `path`, making the maps above it. Returns the value that it replaces.
fn assign(mut entries: &mut Entries, path: &[Text], assignment: &Assignment, lower: &[&Node]) -> Result<Option<Node>> {
    let fail = |cause: String| Err(Error::invalid(&assignment.origin, cause));
    let clash = |name| fail(format!("{name} is set both to a value and to a map"));
    let Some((last, parents)) = path.split_last() else { return fail("the name is empty".into()) };
    if path.len() > MAX_DEPTH {
        return fail(format!("nested more than {MAX_DEPTH} levels deep"));
    }
    let mut known = lower.to_vec();
    for (name, next) in parents.iter().zip(&path[1..]) {
        known = below(&known, name);
        if let Some(list) = known.first().filter(|node| node.as_list().is_some() && next.iter().all(u8::is_ascii_digit))
        {
            return fail(format!(
                "{name} is a list at {}, and one item of a list can't be set; give the whole list in a layer file",
                list.origin
            ));
        }
        let empty = || Node::new(Value::Map(Map::default()), assignment.origin.clone());
        match &mut entries.get_or_insert_with(name.clone().into(), empty).value {
            Value::Map(map) => entries = map.own_mut(),
            _ => return clash(name),
        }
    }
    let node = Node::new(typed(assignment, below(&known, last).first().copied()), assignment.origin.clone());
    match entries.insert(last.clone().into(), node) {
        Some((earlier, _)) if earlier.as_map().is_some() => clash(last),
        replaced => Ok(replaced.map(|(earlier, _)| earlier)),
    }
}

/// Digits may as well be a version, a zip code or a hash, so they are a number only where that changes nothing or is expected.
fn typed(Assignment { text, is_quoted, .. }: &Assignment, lower: Option<&Node>) -> Value {
    let is_number = |value: &Value| matches!(value, Value::Integer(_) | Value::Float(_));
    let value = yaml::unquoted(text);
    let is_text = match lower.map(|lower| &lower.value) {
        _ if *is_quoted || !is_number(&value) => *is_quoted,
        Some(Value::String(_)) => true,
        Some(lower) if is_number(lower) => false,
        _ => json::compact(&value) != *text,
    };
    if is_text { Value::string(text.as_str()) } else { value }
}
