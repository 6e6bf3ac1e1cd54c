//! Ansible's and Jinja's filters for text and numbers.

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::ValueKind;
use minijinja::{Error, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha1::{Digest, Sha1};

use super::environment::{Arguments, Table};
use super::python::{self, refusal};
use crate::format::json;
use crate::format::yaml::{self, Dialect};
use crate::model::sha256_hex;

const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'_').remove(b'.').remove(b'-').remove(b'~');

pub const FILTERS: Table = &[
    ("b64decode", 1, b64decode),
    ("b64encode", 1, |arguments| Ok(BASE64_STANDARD.encode(text(arguments)?).into())),
    ("basename", 1, |arguments| Ok(string(arguments)?.rsplit('/').next().into())),
    ("bool", 1, boolean),
    ("capitalize", 1, |arguments| Ok(capitalized(&text(arguments)?).into())),
    ("checksum", 1, |arguments| hash(arguments, "sha1")),
    ("dirname", 1, dirname),
    ("float", 2, float),
    ("from_json", 1, from_json),
    ("from_yaml", 1, from_yaml),
    ("hash", 2, |arguments| hash(arguments, &arguments.text(1, "hashtype", "sha1")?)),
    ("indent", 4, indent),
    ("int", 2, integer),
    ("lower", 1, |arguments| Ok(text(arguments)?.to_lowercase().into())),
    ("path_join", 1, path_join),
    ("quote", 1, quote),
    ("replace", 4, replace),
    ("sha1", 1, |arguments| hash(arguments, "sha1")),
    ("split", 3, split),
    ("string", 1, |arguments| Ok(text(arguments)?.into())),
    ("title", 1, title),
    ("to_json", 1, |arguments| to_json(arguments, None, false)),
    ("to_nice_json", 1, |arguments| to_json(arguments, Some(4), true)),
    ("trim", 2, trim),
    ("upper", 1, |arguments| Ok(text(arguments)?.to_uppercase().into())),
    ("urlencode", 1, |arguments| Ok(utf8_percent_encode(string(arguments)?, URL_ESCAPED).to_string().into())),
];

fn text(arguments: &Arguments) -> Result<String, Error> {
    python::text(arguments.value())
}

fn string(arguments: &Arguments) -> Result<&str, Error> {
    arguments.value().as_str().ok_or_else(refusal)
}

fn b64decode(arguments: &Arguments) -> Result<Value, Error> {
    let bytes = BASE64_STANDARD.decode(string(arguments)?.trim()).map_err(|_| refusal())?;
    Ok(String::from_utf8(bytes).map_err(|_| refusal())?.into())
}

fn boolean(arguments: &Arguments) -> Result<Value, Error> {
    let word = text(arguments)?.to_lowercase();
    let is_float_one = word == "1.0" && arguments.value().is_number();
    Ok((["yes", "on", "true", "1"].contains(&&*word) || is_float_one).into())
}

fn capitalized(word: &str) -> String {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    first.to_uppercase() + &rest.to_lowercase()
}

fn title(arguments: &Arguments) -> Result<Value, Error> {
    let ends_a_word = |c: char| c.is_whitespace() || "-({[<".contains(c);
    Ok(text(arguments)?.split_inclusive(ends_a_word).map(capitalized).collect::<String>().into())
}

fn indent(arguments: &Arguments) -> Result<Value, Error> {
    let width = arguments.get(1, "width").map_or(Some(4), |width| width.as_usize()).ok_or_else(refusal)?;
    let (indents_first, indents_blank) = (arguments.is_on(2, "first"), arguments.is_on(3, "blank"));
    let mut lines = Vec::new();
    for (index, line) in string(arguments)?.split('\n').enumerate() {
        python::refuse_if_large(width.saturating_mul(index + 1))?;
        let is_indented = if index == 0 { indents_first } else { indents_blank || !line.is_empty() };
        lines.push(" ".repeat(if is_indented { width } else { 0 }) + line);
    }
    Ok(lines.join("\n").into())
}

fn dirname(arguments: &Arguments) -> Result<Value, Error> {
    let path = string(arguments)?;
    let head = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let trimmed = head.trim_end_matches('/');
    Ok(if trimmed.is_empty() { head } else { trimmed }.into())
}

fn path_join(arguments: &Arguments) -> Result<Value, Error> {
    if !python::is_list(arguments.value()) {
        return Ok(string(arguments)?.into());
    }
    let mut path = std::path::PathBuf::new();
    for part in python::items(arguments.value())? {
        path.push(part.as_str().ok_or_else(refusal)?);
    }
    Ok(path.to_string_lossy().into_owned().into())
}

/// `None` for what Python takes for no number.
fn number(value: &Value) -> Result<Option<f64>, Error> {
    match (value.kind(), value.as_str()) {
        (ValueKind::Bool, _) => Ok(Some(f64::from(u8::from(value.is_true())))),
        (ValueKind::Number, _) => f64::try_from(value.clone()).map(Some),
        // Python also reads `1_000`, and the digits of other scripts.
        (_, Some(text)) if !text.is_ascii() || text.contains('_') => Err(refusal()),
        (_, text) => Ok(text.and_then(|text| text.trim().parse().ok())),
    }
}

fn float(arguments: &Arguments) -> Result<Value, Error> {
    let otherwise = arguments.get(1, "default").unwrap_or(0.0.into());
    Ok(number(arguments.value())?.map_or(otherwise, Value::from))
}

fn integer(arguments: &Arguments) -> Result<Value, Error> {
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    let otherwise = arguments.get(1, "default").unwrap_or(0.into());
    if arguments.value().is_integer() {
        return Ok(arguments.value().clone());
    }
    match number(arguments.value())? {
        Some(number) if number.abs() < LARGEST_EXACT => Ok((number as i64).into()),
        Some(_) => Err(refusal()),
        None => Ok(otherwise),
    }
}

fn from_json(arguments: &Arguments) -> Result<Value, Error> {
    python::from_data(&json::parse(&"".into(), string(arguments)?.into()).map_err(|_| refusal())?.root)
}

fn from_yaml(arguments: &Arguments) -> Result<Value, Error> {
    let Some(text) = arguments.value().as_str() else { return Ok(arguments.value().clone()) };
    // Aliases can make a short text into a value of any size.
    if text.contains('&') && text.contains('*') {
        return Err(refusal());
    }
    python::from_data(&yaml::parse(&"".into(), text.into(), Dialect::PyYaml).map_err(|_| refusal())?.root)
}

fn to_json(arguments: &Arguments, indent: Option<usize>, sorts_keys: bool) -> Result<Value, Error> {
    let indent = arguments.named("indent").map_or(indent, |given| given.as_usize());
    let sorts_keys = arguments.named("sort_keys").map_or(sorts_keys, |given| given.is_true());
    Ok(python::dumps(&python::data(arguments.value())?, indent, sorts_keys, 0)?.into())
}

fn hash(arguments: &Arguments, algorithm: &str) -> Result<Value, Error> {
    let text = text(arguments)?;
    match algorithm {
        "sha1" => Ok(Sha1::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<String>().into()),
        "sha256" => Ok(sha256_hex(text.as_bytes()).into()),
        _ => Err(refusal()),
    }
}

fn quote(arguments: &Arguments) -> Result<Value, Error> {
    let text = if arguments.value().is_none() { String::new() } else { text(arguments)? };
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
    Ok(if is_plain { text } else { format!("'{}'", text.replace('\'', r#"'"'"'"#)) }.into())
}

fn replace(arguments: &Arguments) -> Result<Value, Error> {
    let (text, count) = (text(arguments)?, arguments.get(3, "count").and_then(|count| count.as_usize()));
    let (old, new) = (python::text(&arguments.required(1, "old")?)?, python::text(&arguments.required(2, "new")?)?);
    python::refuse_if_large(text.matches(&old).count().saturating_mul(new.len()))?;
    Ok(text.replacen(&old, &new, count.unwrap_or(usize::MAX)).into())
}

fn split(arguments: &Arguments) -> Result<Value, Error> {
    let (text, separator) = (string(arguments)?, arguments.get(1, "sep"));
    let most = arguments.get(2, "maxsplit").and_then(|most| most.as_usize());
    match (separator.as_ref().and_then(Value::as_str), most) {
        (None, None) => Ok(text.split_whitespace().map(Value::from).collect::<Vec<_>>().into()),
        (None, Some(_)) | (Some(""), _) => Err(refusal()),
        (Some(separator), _) => Ok(text
            .splitn(most.unwrap_or(usize::MAX).saturating_add(1), separator)
            .map(Value::from)
            .collect::<Vec<_>>()
            .into()),
    }
}

fn trim(arguments: &Arguments) -> Result<Value, Error> {
    let text = text(arguments)?;
    Ok(match arguments.get(1, "chars").as_ref().and_then(Value::as_str) {
        Some(characters) => text.trim_matches(|c| characters.contains(c)).into(),
        None => text.trim().into(),
    })
}

/// The `version` test, for versions that are only numbers and dots.
pub fn version(arguments: &Arguments) -> Result<Value, Error> {
    let numbers = |version: &Value| -> Result<Vec<u64>, Error> {
        python::text(version)?.split('.').map(|part| part.parse().map_err(|_| refusal())).collect()
    };
    let order = numbers(arguments.value())?.cmp(&numbers(&arguments.required(1, "version")?)?);
    match &*arguments.text(2, "operator", "eq")? {
        "==" | "=" | "eq" => Ok(order.is_eq().into()),
        "!=" | "<>" | "ne" => Ok(order.is_ne().into()),
        "<" | "lt" => Ok(order.is_lt().into()),
        "<=" | "le" => Ok(order.is_le().into()),
        ">" | "gt" => Ok(order.is_gt().into()),
        ">=" | "ge" => Ok(order.is_ge().into()),
        _ => Err(refusal()),
    }
}
