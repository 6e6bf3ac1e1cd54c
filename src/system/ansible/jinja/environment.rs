//! The filters, tests and functions that templates may use.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value, filters, functions, tests};

use super::python::{self, refusal};
use super::template::PRINTED;
use super::{collections, regexes, strings};

/// For one template, in MiniJinja's units: an instruction, or 64 bytes.
pub const FUEL: u64 = 200_000;
pub const FUNCTIONS: &[&str] = &["dict", "range"];
/// `a.b`, for an `a` that may be undefined.
pub const STEP_FILTER: &str = "_step";

pub type Filter = fn(&Arguments) -> Result<Value, Error>;

/// A filter's arguments. As in Python, each may be given by position or by name.
pub struct Arguments {
    /// The first is the value that is filtered.
    pub positional: Vec<Value>,
    named: Option<Kwargs>,
}

impl Arguments {
    fn new(mut positional: Vec<Value>) -> Result<Arguments, Error> {
        let named = positional.pop_if(|last| last.is_kwargs()).map(Kwargs::try_from).transpose()?;
        if positional.is_empty() { Err(refusal()) } else { Ok(Arguments { positional, named }) }
    }

    pub fn value(&self) -> &Value {
        &self.positional[0]
    }

    pub fn named(&self, name: &str) -> Option<Value> {
        self.named.as_ref().filter(|named| named.has(name))?.get(name).ok()
    }

    pub fn get(&self, position: usize, name: &str) -> Option<Value> {
        self.positional.get(position).cloned().or_else(|| self.named(name))
    }

    pub fn required(&self, position: usize, name: &str) -> Result<Value, Error> {
        self.get(position, name).ok_or_else(refusal)
    }

    pub fn is_on(&self, position: usize, name: &str) -> bool {
        self.get(position, name).is_some_and(|value| value.is_true())
    }

    /// As text, with `otherwise` if it is not given.
    pub fn text(&self, position: usize, name: &str, otherwise: &str) -> Result<String, Error> {
        self.get(position, name).map_or_else(|| Ok(otherwise.to_owned()), |value| python::text(&value))
    }

    /// An argument that is ignored would give a wrong result.
    fn call(self, filter: Filter, most: usize) -> Result<Value, Error> {
        let result = filter(&self)?;
        self.named.iter().try_for_each(Kwargs::assert_all_used)?;
        if self.positional.len() > most { Err(refusal()) } else { Ok(result) }
    }
}

/// Each with the most arguments that it takes by position, its value included.
pub type Table = &'static [(&'static str, usize, Filter)];

/// These see undefined values. Any other filter gives an undefined result for one, as in Ansible.
const GUARDS: Table = &[
    ("default", 3, default),
    ("d", 3, default),
    (
        "mandatory",
        2,
        |arguments| if arguments.value().is_undefined() { Err(refusal()) } else { Ok(arguments.value().clone()) },
    ),
    ("ternary", 4, ternary),
];

const TESTS: Table = &[
    ("match", 4, |arguments| regexes::test(arguments, true)),
    ("search", 4, |arguments| regexes::test(arguments, false)),
    ("regex", 4, |arguments| regexes::test(arguments, false)),
    ("version", 3, strings::version),
    ("version_compare", 3, strings::version),
    ("truthy", 1, |arguments| Ok(arguments.value().is_true().into())),
    ("falsy", 1, |arguments| Ok((!arguments.value().is_true()).into())),
    ("contains", 2, |arguments| {
        collections::holds_all(arguments.value(), &vec![arguments.required(1, "value")?].into())
    }),
    ("superset", 2, |arguments| collections::holds_all(arguments.value(), &arguments.required(1, "b")?)),
    ("subset", 2, |arguments| collections::holds_all(&arguments.required(1, "b")?, arguments.value())),
    ("number", 1, |arguments| Ok(matches!(arguments.value().kind(), ValueKind::Number | ValueKind::Bool).into())),
    ("iterable", 1, is_collection),
    ("sequence", 1, is_collection),
];

fn is_collection(arguments: &Arguments) -> Result<Value, Error> {
    let value = arguments.value();
    Ok((python::is_list(value) || matches!(value.kind(), ValueKind::String | ValueKind::Map)).into())
}

fn default(arguments: &Arguments) -> Result<Value, Error> {
    let (value, fallback) = (arguments.value(), arguments.get(1, "default_value"));
    let replaces_false = arguments.is_on(2, "boolean");
    let is_replaced = value.is_undefined() || replaces_false && !value.is_true();
    Ok(if is_replaced { fallback.unwrap_or_else(|| "".into()) } else { value.clone() })
}

fn ternary(arguments: &Arguments) -> Result<Value, Error> {
    let (if_true, if_false) = (arguments.required(1, "true_val")?, arguments.required(2, "false_val")?);
    Ok(match (arguments.value(), arguments.get(3, "none_val")) {
        (value, _) if value.is_undefined() => Value::UNDEFINED,
        (value, Some(if_none)) if value.is_none() && !if_none.is_none() => if_none,
        (value, _) if value.is_true() => if_true,
        _ => if_false,
    })
}

macro_rules! as_values {
    ($($name:literal => $function:path,)*) => { vec![$(($name, Value::from_function($function))),*] };
}

/// MiniJinja's own, where they agree with Jinja's.
fn borrowed_filters() -> Vec<(&'static str, Value)> {
    as_values! {
        "abs" => filters::abs, "batch" => filters::batch, "count" => filters::length, "dictsort" => filters::dictsort,
        "first" => filters::first, "format" => filters::format,  "items" => filters::items,
        "last" => filters::last, "length" => filters::length, "list" => filters::list, "map" => filters::map,
        "max" => filters::max, "min" => filters::min, "reject" => filters::reject, "rejectattr" => filters::rejectattr,
        "reverse" => filters::reverse, "round" => filters::round, "select" => filters::select,
        "selectattr" => filters::selectattr, "sort" => filters::sort, "sum" => filters::sum, "zip" => filters::zip,
    }
}

fn borrowed_tests() -> Vec<(&'static str, Value)> {
    as_values! {
        "boolean" => tests::is_boolean, "divisibleby" => tests::is_divisibleby, "even" => tests::is_even,
        "false" => tests::is_false, "float" => tests::is_float, "in" => tests::is_in, "integer" => tests::is_integer,
        "mapping" => tests::is_mapping, "none" => tests::is_none, "odd" => tests::is_odd, "string" => tests::is_string,
        "true" => tests::is_true, "eq" => tests::is_eq, "equalto" => tests::is_eq, "==" => tests::is_eq,
        "ne" => tests::is_ne, "!=" => tests::is_ne, "lt" => tests::is_lt, "<" => tests::is_lt, "le" => tests::is_le,
        "<=" => tests::is_le, "gt" => tests::is_gt, ">" => tests::is_gt, "ge" => tests::is_ge, ">=" => tests::is_ge,
    }
}

/// `None` if any is undefined.
fn defined(arguments: Rest<ValueOrKwargs>) -> Option<Vec<Value>> {
    let values = arguments.into_values();
    if values.iter().any(Value::is_undefined) { None } else { Some(values) }
}

fn add_filters(environment: &mut Environment<'static>) {
    for &(name, most, filter) in GUARDS {
        environment.add_filter(name, move |given: Rest<ValueOrKwargs>| {
            Arguments::new(given.into_values())?.call(filter, most)
        });
    }
    for &(name, most, filter) in [strings::FILTERS, collections::FILTERS, regexes::FILTERS].into_iter().flatten() {
        environment.add_filter(name, move |given: Rest<ValueOrKwargs>| match defined(given) {
            Some(values) => Arguments::new(values)?.call(filter, most),
            None => Ok(Value::UNDEFINED),
        });
    }
    for (name, filter) in borrowed_filters() {
        environment.add_filter(name, move |state: &mut State, given: Rest<ValueOrKwargs>| match defined(given) {
            // MiniJinja takes null for an empty list, and Python does not.
            Some(values) if values.first().is_some_and(Value::is_none) => Err(refusal()),
            // With no test, Ansible fails at an item that lacks the attribute.
            Some(values) if name.ends_with("attr") && values.len() == 2 => {
                filter.call(state, &[&values[..], &["truthy".into()]].concat())
            }
            Some(values) => filter.call(state, &values),
            None => Ok(Value::UNDEFINED),
        });
    }
    environment.add_filter(STEP_FILTER, |value: Value, key: Value| collections::step(&value, &key));
}

fn add_tests(environment: &mut Environment<'static>) {
    environment.add_test("defined", tests::is_defined);
    environment.add_test("undefined", tests::is_undefined);
    for &(name, most, test) in TESTS {
        environment.add_test(name, move |given: Rest<ValueOrKwargs>| -> Result<bool, Error> {
            Ok(Arguments::new(defined(given).ok_or(ErrorKind::UndefinedError)?)?.call(test, most)?.is_true())
        });
    }
    for (name, test) in borrowed_tests() {
        environment.add_test(name, move |state: &mut State, given: Rest<ValueOrKwargs>| -> Result<bool, Error> {
            Ok(test.call(state, &defined(given).ok_or(ErrorKind::UndefinedError)?)?.is_true())
        });
    }
}

/// Python's, which also takes a list of pairs.
fn dict(given: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let mut pairs = Vec::new();
    for argument in defined(given).ok_or(ErrorKind::UndefinedError)? {
        if !python::is_list(&argument) {
            pairs.extend(python::pairs(&argument)?);
            continue;
        }
        for pair in python::items(&argument)? {
            let [key, value] = python::items(&pair)?.try_into().map_err(|_| refusal())?;
            pairs.push((key, value));
        }
    }
    Ok(Value::from_pairs(pairs))
}

/// Python's methods of strings, lists and maps.
fn method(state: &mut State, value: &Value, name: &str, arguments: &[Value]) -> Result<Value, Error> {
    match (name, value.as_str(), arguments) {
        // MiniJinja has Jinja's filter here, which ends words at other characters.
        ("title", ..) => Err(refusal()),
        ("format", Some(text), _) if has_huge_width(text) => Err(ErrorKind::OutOfFuel.into()),
        ("index", None, [wanted]) if python::is_list(value) => {
            Ok(python::items(value)?.iter().position(|item| item == wanted).ok_or_else(refusal)?.into())
        }
        ("rsplit", Some(text), [separator, most]) => {
            let separator = separator.as_str().filter(|separator| !separator.is_empty());
            let (separator, most) = separator.zip(most.as_usize()).ok_or_else(refusal)?;
            let mut parts: Vec<Value> = text.rsplitn(most.saturating_add(1), separator).map(Value::from).collect();
            parts.reverse();
            Ok(parts.into())
        }
        _ => minijinja_contrib::pycompat::unknown_method_callback(state, value, name, arguments),
    }
}

/// MiniJinja pads a field before it charges for it.
fn has_huge_width(format: &str) -> bool {
    let fields = format.split('{').skip(1).map(|rest| rest.split('}').next().unwrap_or(rest));
    fields.flat_map(|field| field.split(|c: char| !c.is_ascii_digit())).any(|digits| digits.len() > 3)
}

/// An environment with no template. Its copies share the filters.
pub fn new() -> Environment<'static> {
    static SHARED: LazyLock<Environment<'static>> = LazyLock::new(|| {
        let mut environment = Environment::empty();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).build().expect("the delimiters are the usual"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_fuel(Some(FUEL));
        environment.set_debug(false);
        environment.set_unknown_method_callback(method);
        environment.set_formatter(|out, state, value| {
            if !value.is_none() {
                state.get_or_insert_extension_with(Vec::<Value>::new).push(value.clone());
                write!(out, "{PRINTED}")?;
            }
            Ok(())
        });
        environment.add_function("dict", dict);

        environment.add_function("range", functions::range);
        add_filters(&mut environment);
        add_tests(&mut environment);
        environment
    });
    SHARED.clone()
}

pub fn has_filter(name: &str) -> bool {
    tests::is_filter(&new().empty_state(), name)
}

pub fn has_test(name: &str) -> bool {
    tests::is_test(&new().empty_state(), name)
}
