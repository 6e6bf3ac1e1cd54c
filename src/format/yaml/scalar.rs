//! What type a scalar has, in each dialect.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use num_bigint::BigInt;
use regex_lite::Regex;

use super::Dialect;
use crate::model::{Severity, Text, Value};

/// Converting a number to decimal takes quadratic time, so longer ones are refused. Python stops here too.
const MAX_DIGITS: usize = 4300;

const STANDARD_TAG: &str = "tag:yaml.org,2002:";

pub enum Typed {
    String,
    Value(Value),
    /// A value that the writer probably did not mean, and how it was read.
    Trap(Value, &'static str, Severity),
    Symbol(Text),
}

type Outcome = Result<Typed, String>;

fn may_be_number(text: &[u8]) -> bool {
    matches!(text.first(), Some(b'0'..=b'9' | b'+' | b'-' | b'.' | b':'))
}

/// A quick test that most plain text fails, in any dialect. The longest word that has a type is `false`.
pub fn may_be_typed(text: &[u8]) -> bool {
    let starts_a_word =
        |first: &u8| matches!(first.to_ascii_lowercase(), b'n' | b't' | b'f' | b'y' | b'o' | b'~' | b'=' | b'<');
    may_be_number(text) || text.len() <= 5 && text.first().is_none_or(starts_a_word)
}

pub fn plain(dialect: Dialect, text: &Text) -> Outcome {
    if !may_be_typed(text) {
        return Ok(Typed::String);
    }
    if matches!(&**text, [b'0'] | [b'1'..=b'9', ..]) && text.iter().all(u8::is_ascii_digit) {
        return Ok(Typed::Value(Value::Integer(text.clone())));
    }
    let text = &*text.lossy();
    match dialect {
        _ if !may_be_number(text.as_bytes()) => word(dialect, text),
        Dialect::Core => core_number(text),
        Dialect::Psych | Dialect::PsychFacts => psych_number(dialect, text),
        Dialect::PyYaml => python_number(text),
    }
}

/// The value of a word from outside YAML, such as an env file's, typed as YAML 1.2 would type it.
pub fn unquoted(text: &str) -> Value {
    match plain(Dialect::Core, &text.into()) {
        Ok(Typed::Value(value) | Typed::Trap(value, _, Severity::Note)) if !text.is_empty() => value,
        _ => Value::string(text),
    }
}

pub fn tagged(dialect: Dialect, text: &Text, tag: &str) -> Outcome {
    let typed = |wanted: fn(&Value) -> bool| match plain(dialect, text)? {
        Typed::Value(value) | Typed::Trap(value, ..) if wanted(&value) => Ok(Typed::Value(value)),
        _ => Err(format!("the value does not fit its tag {tag}")),
    };
    match (tag.strip_prefix(STANDARD_TAG).unwrap_or(tag), dialect) {
        ("str", _) | ("!", Dialect::Core) | ("!str", Dialect::Psych) | ("python/unicode", Dialect::PyYaml) => {
            Ok(Typed::String)
        }
        ("binary", _) | ("!binary", Dialect::Psych) => {
            let digits: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
            BASE64_STANDARD
                .decode(digits)
                .map(|bytes| Typed::Value(Value::string(bytes)))
                .map_err(|_| "the value is not base64".into())
        }
        ("float", _) => match text.lossy().parse() {
            Ok(number) => Ok(Typed::Value(Value::Float(number))),
            Err(_) => typed(|value| matches!(value, Value::Float(_))),
        },
        ("!ruby/sym" | "!ruby/symbol", Dialect::Psych) => Ok(Typed::Symbol(text.clone())),
        (_, Dialect::Psych) if tag.starts_with("!ruby/") => Err(format!("Hiera refuses the Ruby tag {tag}")),
        (_, Dialect::Psych | Dialect::PsychFacts) | ("!" | "!unsafe", Dialect::PyYaml) => plain(dialect, text),
        ("!vault" | "!vault-encrypted", Dialect::PyYaml) => Ok(Typed::Value(Value::Vault(text.clone()))),
        ("int", _) => typed(|value| matches!(value, Value::Integer(_))),
        ("bool", _) => typed(|value| matches!(value, Value::Bool(_))),
        ("null", _) => Ok(Typed::Value(Value::Null)),
        ("timestamp", _) => plain(Dialect::PyYaml, text),
        _ => Err("this tag is unknown; a value that starts with ! needs quotes".into()),
    }
}

pub fn tag_container(dialect: Dialect, value: Value, tag: &str) -> Result<Value, String> {
    match (tag.strip_prefix(STANDARD_TAG).unwrap_or(tag), dialect) {
        (_, Dialect::Psych) if tag.starts_with("!ruby/") => Err(format!("Hiera refuses the Ruby tag {tag}")),
        ("omap" | "!omap" | "set" | "!set", Dialect::Psych) => {
            Err("this tag makes a Ruby object, which is not supported; write a plain map or list".into())
        }
        ("map" | "seq" | "!", _) | ("!unsafe", Dialect::PyYaml) | (_, Dialect::Psych | Dialect::PsychFacts) => {
            Ok(value)
        }
        _ => Err("this tag is not supported on a list or a map".into()),
    }
}

fn word(dialect: Dialect, text: &str) -> Outcome {
    // Psych takes any case. The others take yes, Yes and YES.
    let is = |word: &str| {
        let tail = || text.bytes().skip(1);
        text.eq_ignore_ascii_case(word)
            && (dialect.is_psych()
                || tail().all(|c| c.is_ascii_lowercase())
                || text.bytes().all(|c| c.is_ascii_uppercase()))
    };
    let old_booleans = dialect != Dialect::Core;
    Ok(match text {
        _ if text.is_empty() || text == "~" || is("null") => Typed::Value(Value::Null),
        _ if is("true") || old_booleans && (is("yes") || is("on")) => Typed::Value(Value::Bool(true)),
        _ if is("false") || old_booleans && (is("no") || is("off")) => Typed::Value(Value::Bool(false)),
        "=" | "<<" if dialect == Dialect::PyYaml => return Err(format!("a bare {text} needs quotes")),
        _ => Typed::String,
    })
}

fn core_number(text: &str) -> Outcome {
    let (sign, digits) = split_sign(text);
    for (prefix, radix, text) in [("0x", 16, text), ("0o", 8, text), ("", 10, digits)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| is_run(digits, radix, "")) {
            let number = integer(sign, digits, radix)?;
            if radix == 10 && digits.len() > 1 && digits.starts_with('0') {
                return Ok(Typed::Trap(number, "a number, which drops the leading zero", Severity::Note));
            }
            return Ok(Typed::Value(number));
        }
    }
    let is_float = digits.starts_with(|c: char| c == '.' || c.is_ascii_digit());
    let number = if is_float { text.parse::<f64>().ok() } else { None };
    Ok(match (special_float(text, false), number) {
        (None, Some(number)) if number.is_infinite() => {
            Typed::Trap(Value::Float(number), "a number so large that it is infinity", Severity::Warning)
        }
        (Some(number), _) => Typed::Value(Value::Float(number)),
        (None, Some(number)) => float_with_trap(text, number),
        (None, None) => Typed::String,
    })
}

fn psych_number(dialect: Dialect, text: &str) -> Outcome {
    let (sign, digits) = split_sign(text);
    if let Some(name) = text.strip_prefix(':').filter(|name| !name.is_empty() && !name.contains('\n')) {
        return Ok(Typed::Symbol(name.trim_matches(['"', '\'']).into()));
    }
    if dialect == Dialect::Psych && is_date_to_psych(text) {
        return Err("an unquoted date makes Hiera refuse the whole file; put it in quotes".into());
    }
    if let Some(number) = special_float(text, true) {
        return Ok(Typed::Value(Value::Float(number)));
    }
    if let Some((parts, has_fraction)) = sexagesimal(digits).filter(|(parts, _)| parts.len() <= 3) {
        // Psych weighs the parts from the left, and applies the sign to the first alone.
        let total: f64 =
            parts.iter().zip([3600.0 * f64::from(sign), 60.0, 1.0]).map(|(part, weight)| part * weight).sum();
        return Ok(base_60(total, has_fraction));
    }
    if let Some(number) = old_float(sign, digits, "_,", "") {
        return Ok(with_comma_trap(text, float_with_trap(text, number)));
    }
    let is_decimal = digits.split(['_', ',']).all(|group| is_run(group, 10, ""));
    Ok(with_comma_trap(text, old_integer(sign, digits, "_,", is_decimal)?))
}

/// Psych asks for the forbidden class before it looks at the calendar, so February 30 is refused too.
fn is_date_to_psych(text: &str) -> bool {
    if timestamp(text).is_none() {
        return false;
    }
    let numbers: Vec<_> = text.split('-').map(str::parse::<u32>).collect();
    match numbers[..] {
        [_, Ok(month), Ok(day)] => month <= 12 && day <= 31,
        _ => true,
    }
}

fn python_number(text: &str) -> Outcome {
    let (sign, digits) = split_sign(text);
    // PyYAML wants a colon in an offset such as +0100.
    let has_bare_offset = text.rsplit_once(['+', '-']).is_some_and(|(_, end)| end.len() > 2 && is_run(end, 10, ""));
    let moment = if text.len() >= 10 && !has_bare_offset { timestamp(text) } else { None };
    match moment {
        Some(Some(moment)) => return Ok(Typed::Value(Value::Timestamp(moment.into()))),
        Some(None) => return Err("this looks like a date, but is not a valid one; put it in quotes".into()),
        None => {}
    }
    if let Some(number) = special_float(text, false) {
        return Ok(Typed::Value(Value::Float(number)));
    }
    if let Some((parts, has_fraction)) =
        sexagesimal(digits).filter(|(_, has_fraction)| *has_fraction || !digits.starts_with('0'))
    {
        return Ok(base_60(f64::from(sign) * parts.iter().fold(0.0, |total, part| total * 60.0 + part), has_fraction));
    }
    let is_bare_fraction = digits.starts_with('.') && (digits != text || digits.starts_with("._"));
    match old_float(sign, digits, "_", "_") {
        Some(number) if !is_bare_fraction => Ok(float_with_trap(text, number)),
        _ => old_integer(sign, digits, "_", is_run(digits, 10, "_") && !digits.starts_with('_')),
    }
}

fn split_sign(text: &str) -> (i8, &str) {
    text.strip_prefix('-').map_or((1, text.strip_prefix('+').unwrap_or(text)), |digits| (-1, digits))
}

/// At least one digit, and nothing but digits and separators.
fn is_run(text: &str, radix: u32, separators: &str) -> bool {
    text.chars().all(|c| c.is_digit(radix) || separators.contains(c)) && text.contains(|c: char| c.is_digit(radix))
}

fn integer(sign: i8, digits: &str, radix: u32) -> Result<Value, String> {
    let digits = digits.replace(['_', ','], "");
    if digits.len() > MAX_DIGITS {
        return Err(format!("a number has more than {MAX_DIGITS} digits; put it in quotes"));
    }
    let number = BigInt::parse_bytes(digits.as_bytes(), radix).ok_or("this is not a number; put it in quotes")?;
    Ok(Value::integer(number * sign))
}

/// YAML 1.1's integers, where a leading zero means octal.
fn old_integer(sign: i8, digits: &str, separators: &str, is_decimal: bool) -> Outcome {
    for (prefix, radix) in [("0b", 2), ("0x", 16)] {
        if let Some(digits) = digits.strip_prefix(prefix).filter(|digits| is_run(digits, radix, separators)) {
            return integer(sign, digits, radix).map(Typed::Value);
        }
    }
    match digits.starts_with('0') {
        true if digits != "0" && is_run(digits, 8, separators) => {
            Ok(Typed::Trap(integer(sign, digits, 8)?, "an octal number", Severity::Note))
        }
        true if digits != "0" => Ok(Typed::String),
        _ if is_decimal => integer(sign, digits, 10).map(Typed::Value),
        _ => Ok(Typed::String),
    }
}

/// YAML 1.1's floats, which need a point, and a sign in any exponent.
fn old_float(sign: i8, digits: &str, whole_separators: &str, fraction_separators: &str) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "+0"));
    let (whole, fraction) = mantissa.split_once('.')?;
    let is_valid = (whole.is_empty()
        || whole.starts_with(|c: char| c.is_ascii_digit()) && is_run(whole, 10, whole_separators))
        && fraction.chars().all(|c| c.is_ascii_digit() || fraction_separators.contains(c))
        && exponent.strip_prefix(['+', '-']).is_some_and(|exponent| is_run(exponent, 10, ""));
    if !is_valid {
        return None;
    }
    Some(f64::from(sign) * digits.replace(['_', ','], "").parse::<f64>().ok()?)
}

fn special_float(text: &str, any_case: bool) -> Option<f64> {
    let (sign, word) = split_sign(text);
    let is = |spellings: [&str; 3]| spellings.contains(&word) || any_case && word.eq_ignore_ascii_case(spellings[0]);
    if is([".inf", ".Inf", ".INF"]) {
        return Some(f64::from(sign) * f64::INFINITY);
    }
    if word == text && is([".nan", ".NaN", ".NAN"]) { Some(f64::NAN) } else { None }
}

/// The parts of `1:30:00.5`, and whether it has a fraction.
fn sexagesimal(digits: &str) -> Option<(Vec<f64>, bool)> {
    let (whole, fraction) = digits.split_once('.').map_or((digits, None), |(whole, fraction)| (whole, Some(fraction)));
    let (first, rest) = whole.split_once(':')?;
    let is_valid = first.starts_with(|c: char| c.is_ascii_digit())
        && is_run(first, 10, "_")
        && rest.split(':').all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
        && fraction.is_none_or(|fraction| fraction.chars().all(|c| c.is_ascii_digit() || c == '_'));
    if !is_valid {
        return None;
    }
    let parts = digits.replace('_', "").split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    Some((parts, fraction.is_some()))
}

fn base_60(total: f64, has_fraction: bool) -> Typed {
    Typed::Trap(
        if has_fraction { Value::Float(total) } else { Value::integer(total as i128) },
        "a number in base 60",
        Severity::Warning,
    )
}

fn float_with_trap(text: &str, number: f64) -> Typed {
    match text.split_once('.') {
        Some((_, fraction)) if fraction.len() > 1 && fraction.ends_with('0') && is_run(fraction, 10, "") => {
            Typed::Trap(Value::Float(number), "a float, which drops the last zero", Severity::Note)
        }
        _ => Typed::Value(Value::Float(number)),
    }
}

fn with_comma_trap(text: &str, typed: Typed) -> Typed {
    match typed {
        Typed::Value(value) if text.contains(',') => {
            Typed::Trap(value, "one number, without its commas", Severity::Warning)
        }
        other => other,
    }
}

/// `None` if `text` does not look like a date, and `Some(None)` if it does but is invalid. Otherwise, as Python prints it.
fn timestamp(text: &str) -> Option<Option<String>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(?:(Z)|([-+])(\d\d?):?(\d\d)?))?";
        Regex::new(&format!(r"^(\d{{4}})-(\d\d?)-(\d\d?)(?:{time})?$")).expect("the pattern is valid")
    });
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let parts = PATTERN.captures(text)?;
    let number = |group| parts.get(group).and_then(|part| part.as_str().parse::<u32>().ok()).unwrap_or(0);
    let mut moment = format!("{:04}-{:02}-{:02}", number(1), number(2), number(3));
    if parts.get(4).is_some() {
        moment += &format!("T{:02}:{:02}:{:02}", number(4), number(5), number(6));
        let micros = format!("{:0<6.6}", parts.get(7).map_or("", |part| part.as_str()));
        if micros != "000000" {
            moment += &format!(".{micros}");
        }
        if let Some(sign) = parts.get(8).map(|_| "+").or(parts.get(9).map(|sign| sign.as_str())) {
            moment += &format!("{sign}{:02}:{:02}", number(10), number(11));
        }
    }
    Some(moment.parse::<toml::value::Datetime>().ok().map(|_| moment))
}
