//! Ansible's filters for lists and maps.

use indexmap::{IndexMap, IndexSet};
use minijinja::value::{Tuple, ValueKind};
use minijinja::{Error, Value};

use super::environment::{Arguments, Table};
use super::python::{self, is_list, items, pairs, refusal};

const MAX_NESTING: usize = 64;

pub const FILTERS: Table = &[
    ("combine", usize::MAX, combine),
    ("dict2items", 3, dict2items),
    ("difference", 2, |arguments| set_operation(arguments, |in_own, in_other| in_own && !in_other)),
    ("extract", 3, extract),
    ("flatten", 3, flatten),
    ("intersect", 2, |arguments| set_operation(arguments, |in_own, in_other| in_own && in_other)),
    ("items2dict", 3, items2dict),
    ("join", 3, join),
    ("product", usize::MAX, product),
    ("random", 3, random),
    ("union", 2, |arguments| set_operation(arguments, |_, _| true)),
    ("unique", 3, unique),
];

/// One key or index further in. Anything in what is undefined is undefined.
pub fn step(value: &Value, key: &Value) -> Result<Value, Error> {
    if value.is_undefined() || key.is_undefined() { Ok(Value::UNDEFINED) } else { value.get_item(key) }
}

/// The part of each item that an `attribute` argument names.
fn attribute_of(item: &Value, attribute: Option<&Value>) -> Result<Value, Error> {
    let Some(attribute) = attribute else { return Ok(item.clone()) };
    let key = |name: &str| name.parse::<usize>().map_or_else(|_| Value::from(name), Value::from);
    python::text(attribute)?.split('.').try_fold(item.clone(), |value, name| step(&value, &key(name)))
}

fn combine(arguments: &Arguments) -> Result<Value, Error> {
    let is_recursive = arguments.named("recursive").is_some_and(|value| value.is_true());
    let lists = arguments.text(usize::MAX, "list_merge", "replace")?;
    let mut maps = Vec::new();
    flatten_into(&mut maps, &arguments.positional.clone().into(), 1, true, 0)?;
    let mut result = maps.pop().unwrap_or_else(|| Value::from_pairs::<_, Value, Value>([]));
    for lower in maps.iter().rev() {
        result = merge(lower, &result, is_recursive, &lists, 0)?;
    }
    Ok(result)
}

fn merge(lower: &Value, higher: &Value, is_recursive: bool, lists: &str, depth: usize) -> Result<Value, Error> {
    let mut merged: IndexMap<Value, Value> = pairs(lower)?.into_iter().collect();
    if depth > MAX_NESTING {
        return Err(refusal());
    }
    if merged.is_empty() || lower == higher {
        return Ok(Value::from_pairs(pairs(higher)?));
    }
    for (key, new) in pairs(higher)? {
        let value = match merged.get(&key) {
            Some(old) if is_recursive && old.kind() == ValueKind::Map && new.kind() == ValueKind::Map => {
                merge(old, &new, is_recursive, lists, depth + 1)?
            }
            Some(old) if is_list(old) && is_list(&new) => merge_lists(items(old)?, items(&new)?, lists)?.into(),
            _ => new,
        };
        merged.insert(key, value);
    }
    Ok(Value::from_pairs(merged))
}

fn merge_lists(mut old: Vec<Value>, new: Vec<Value>, how: &str) -> Result<Vec<Value>, Error> {
    if how.ends_with("_rp") {
        let present: IndexSet<&Value> = new.iter().collect();
        old.retain(|item| !present.contains(item));
    }
    match how {
        "replace" => Ok(new),
        "keep" => Ok(old),
        "append" | "append_rp" => Ok([old, new].concat()),
        "prepend" | "prepend_rp" => Ok([new, old].concat()),
        _ => Err(refusal()),
    }
}

fn dict2items(arguments: &Arguments) -> Result<Value, Error> {
    let (key_name, value_name) = (arguments.text(1, "key_name", "key")?, arguments.text(2, "value_name", "value")?);
    let item = |(key, value)| Value::from_pairs([(&*key_name, key), (&*value_name, value)]);
    Ok(pairs(arguments.value())?.into_iter().map(item).collect::<Vec<_>>().into())
}

fn items2dict(arguments: &Arguments) -> Result<Value, Error> {
    let (key_name, value_name) = (arguments.text(1, "key_name", "key")?, arguments.text(2, "value_name", "value")?);
    let mut entries = Vec::new();
    for item in items(arguments.value())? {
        let (key, value) = (item.get_attr(&key_name)?, item.get_attr(&value_name)?);
        if key.is_undefined() || value.is_undefined() {
            return Err(refusal());
        }
        entries.push((key, value));
    }
    Ok(Value::from_pairs(entries))
}

fn extract(arguments: &Arguments) -> Result<Value, Error> {
    let mut keys = vec![arguments.value().clone()];
    match arguments.get(2, "morekeys") {
        Some(more) if is_list(&more) => keys.extend(items(&more)?),
        Some(more) if !more.is_none() => keys.push(more),
        _ => {}
    }
    keys.iter().try_fold(arguments.required(1, "container")?, |value, key| step(&value, key))
}

fn flatten(arguments: &Arguments) -> Result<Value, Error> {
    let levels = arguments.get(1, "levels").and_then(|levels| levels.as_usize()).unwrap_or(usize::MAX);
    let skips_nulls = arguments.get(2, "skip_nulls").is_none_or(|skips| skips.is_true());
    let mut flat = Vec::new();
    flatten_into(&mut flat, arguments.value(), levels, skips_nulls, 0)?;
    Ok(flat.into())
}

fn flatten_into(
    flat: &mut Vec<Value>,
    list: &Value,
    levels: usize,
    skips_nulls: bool,
    depth: usize,
) -> Result<(), Error> {
    python::refuse_if_large(if depth > MAX_NESTING { usize::MAX } else { flat.len() * size_of::<Value>() })?;
    for item in items(list)? {
        if is_list(&item) && depth < levels {
            flatten_into(flat, &item, levels, skips_nulls, depth + 1)?;
        } else if !(skips_nulls && (item.is_none() || matches!(item.as_str(), Some("None" | "null")))) {
            flat.push(item);
        }
    }
    Ok(())
}

fn product(arguments: &Arguments) -> Result<Value, Error> {
    let mut rows = vec![Vec::new()];
    for list in &arguments.positional {
        let choices = items(list)?;
        python::refuse_if_large(rows.len() * choices.len() * arguments.positional.len() * size_of::<Value>())?;
        let longer = |row: &Vec<Value>| {
            choices.iter().map(|choice| [&row[..], std::slice::from_ref(choice)].concat()).collect::<Vec<_>>()
        };
        rows = rows.iter().flat_map(longer).collect();
    }
    Ok(rows.into_iter().map(|row| Value::from(Tuple::from(row))).collect::<Vec<_>>().into())
}

/// Only with a text for its seed, as in `59 | random(seed=inventory_hostname)`, which gives a host the same each time.
fn random(arguments: &Arguments) -> Result<Value, Error> {
    let seed = arguments.named("seed").and_then(|seed| seed.to_str()).ok_or_else(refusal)?;
    if is_list(arguments.value()) {
        let choices = items(arguments.value())?;
        return Ok(choices[python::random_below(choices.len() as u64, &seed)? as usize].clone());
    }
    let number =
        |value: Value| value.as_i64().filter(|_| value.is_integer()).and_then(|number| u32::try_from(number).ok());
    let [end, start, step] = [(0, "end"), (1, "start"), (2, "step")].map(|(position, name)| {
        arguments.get(position, name).map_or(Some(0), number).map(u64::from).ok_or_else(refusal)
    });
    let (end, start, step) = (end?, start?, step?.max(1));
    Ok((start + step * python::random_below(end.saturating_sub(start).div_ceil(step), &seed)?).into())
}

fn join(arguments: &Arguments) -> Result<Value, Error> {
    let (separator, attribute) = (arguments.text(1, "d", "")?, arguments.get(2, "attribute"));
    let mut text = String::new();
    for (index, item) in items(arguments.value())?.iter().enumerate() {
        if index > 0 {
            text += &separator;
        }
        text += &python::text(&attribute_of(item, attribute.as_ref())?)?;
        python::refuse_if_large(text.len())?;
    }
    Ok(text.into())
}

/// A form of a value that is equal and hashes alike wherever Python's values are equal.
fn comparable(value: &Value) -> Result<crate::model::Value, Error> {
    let as_integer = match value.kind() {
        ValueKind::Bool | ValueKind::Number => i64::try_from(value.clone()).ok(),
        _ => None,
    };
    as_integer.map_or_else(|| Ok(python::data(value)?.value), |number| Ok(crate::model::Value::integer(number)))
}

fn comparables(list: &Value) -> Result<IndexMap<crate::model::Value, Value>, Error> {
    if !is_list(list) {
        return Err(refusal());
    }
    let mut distinct = IndexMap::new();
    for item in items(list)? {
        distinct.entry(comparable(&item)?).or_insert(item);
    }
    Ok(distinct)
}

fn is_hashable(value: &Value) -> bool {
    value.as_object().is_none()
}

fn unique(arguments: &Arguments) -> Result<Value, Error> {
    let (minds_case, attribute) = (arguments.is_on(1, "case_sensitive"), arguments.get(2, "attribute"));
    let all = items(arguments.value())?;
    // Jinja's filter ignores case. With a list or a map among the items it fails, and Ansible's own takes over.
    let minds_case = minds_case || attribute.is_none() && !all.iter().all(is_hashable);
    let mut distinct = IndexMap::new();
    for item in all {
        let key = attribute_of(&item, attribute.as_ref())?;
        let key = match key.as_str() {
            Some(text) if !minds_case => text.to_lowercase().into(),
            _ => key,
        };
        distinct.entry(comparable(&key)?).or_insert(item);
    }
    Ok(distinct.into_values().collect::<Vec<_>>().into())
}

/// Ansible uses Python's sets where it can, whose order differs from run to run. Only a template that goes on to sort or
/// count the result may have it, and asks with `any_order`.
fn set_operation(arguments: &Arguments, keeps: fn(bool, bool) -> bool) -> Result<Value, Error> {
    let (own, other) = (comparables(arguments.value())?, comparables(&arguments.required(1, "b")?)?);
    let takes_any_order = arguments.named("any_order").is_some();
    let all = || own.iter().chain(other.iter().filter(|(key, _)| !own.contains_key(*key)));
    let kept = all().filter(|(key, _)| keeps(own.contains_key(*key), other.contains_key(*key)));
    let kept: Vec<Value> = kept.map(|(_, item)| item.clone()).collect();
    if kept.len() > 1 && !takes_any_order && all().all(|(_, item)| is_hashable(item)) {
        return Err(refusal());
    }
    Ok(kept.into())
}

pub fn holds_all(list: &Value, wanted: &Value) -> Result<Value, Error> {
    let held = comparables(list)?;
    Ok(comparables(wanted)?.keys().all(|key| held.contains_key(key)).into())
}
