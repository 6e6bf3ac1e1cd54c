//! Values that a platform supplies at start-up, as a layer like any other.

use crate::model::{Entries, Error, MAX_DEPTH, Map, Node, Result, Text, Value};

/// Sets `path`, making the maps above it. A later assignment replaces an earlier one.
pub fn assign(entries: &mut Entries, path: &[Text], node: Node) -> Result<()> {
    match path {
        _ if path.len() > MAX_DEPTH => {
            Err(Error::invalid(&node.origin, format!("nested more than {MAX_DEPTH} levels deep")))
        }
        [] => Ok(()),
        [name] => {
            entries.insert(name.clone().into(), node);
            Ok(())
        }
        [name, rest @ ..] => {
            let parent = entries
                .get_or_insert_with(name.clone().into(), || Node::new(Value::Map(Map::default()), node.origin.clone()));
            match &mut parent.value {
                Value::Map(map) => assign(map.own_mut(), rest, node),
                _ => Err(Error::invalid(&node.origin, format!("{name} is set both to a value and to a map"))),
            }
        }
    }
}

/// Turns `APP_DB__PORT` into `db.port`: `__` or `.` nests, and each name takes the letter case that `lower` layers give it.
pub fn nest(flat: &Node, prefix: &str, lower: &[&Node]) -> Result<Node> {
    let mut entries = Entries::default();
    for (name, node) in flat.children() {
        let name = name.lossy();
        let Some(name) = name.strip_prefix(prefix) else { continue };
        let (mut path, mut known) = (Vec::new(), lower.to_vec());
        for part in name.split("__").flat_map(|part| part.split('.')) {
            let maps = || known.iter().filter_map(|node| node.as_map());
            let by_hash = [part.to_owned(), part.to_lowercase()]
                .into_iter()
                .find(|name| maps().any(|map| map.get(name.as_bytes()).is_some()))
                .map(Text::from);
            let by_scan = || {
                maps()
                    .flat_map(|map| map.own().keys())
                    .find(|key| key.name.eq_ignore_ascii_case(part.as_bytes()))
                    .map(|key| key.name.clone())
            };
            let name = by_hash.or_else(by_scan).unwrap_or_else(|| part.into());
            known = known.iter().filter_map(|node| node.as_map()?.get(&name)).collect();
            path.push(name);
        }
        assign(&mut entries, &path, node.clone())?;
    }
    Ok(flat.with_value(Value::Map(entries.into())))
}
