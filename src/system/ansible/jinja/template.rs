//! From a variable's text to a template that MiniJinja reads as Ansible would.

use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use minijinja::{Environment, Error, Value};
use quick_cache::sync::Cache;
use regex_lite::{Captures, Regex};

use super::{Doubt, environment};
use crate::model::Text;
use crate::system::ansible::setup::short_name;

const MAX_LENGTH: usize = 64 << 10;
/// MiniJinja recurses over an expression's operators and a value's nesting, and sets no limit on either.
const MAX_TOKENS: usize = 1000;
const CACHED_TEMPLATES: usize = 4096;
const NAME: &str = "value";
const WORK_OF_FUEL: usize = 16;

/// Stands in the output for each value that was printed, so that a lone one can keep its type.
pub const PRINTED: char = '\0';

/// The others capture output or load files.
const STATEMENTS: &[&str] = &["if", "elif", "else", "endif", "for", "endfor", "set"];
/// In Python, `map.items` is the method even where the map has such a key.
const MAP_METHODS: &[&str] = &["clear", "copy", "get", "items", "keys", "pop", "update", "values"];

const STRING: &str = r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*""#;

/// The parts of an expression that need a look. Strings come first, so that nothing is found inside them.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        &format!("(?<string>{STRING})"),
        r"\|\s*(?<filter>[\w.]+)",
        r"\bis\s+(?<not>not\s+)?(?<test>[\w.]+)",
        r"\.(?<attribute>\w+)(?<call>\s*\()?",
    ];
    Regex::new(&format!("(?s){}", parts.join("|"))).expect("the pattern is valid")
});
/// `a.b[c]` before `| default` or `is defined`, or else a string or a filter's name to pass over.
static GUARDED: LazyLock<Regex> = LazyLock::new(|| {
    let passed = format!(r"{STRING}|\|\s*[\w.]+");
    let chain = r"(?<start>\b[A-Za-z_]\w*)(?<steps>(?:\.\w+|\[[^\[\]:]+\])+)";
    let guard = r"(?<guard>\s*\|\s*(?:default|d)\b|\s+is\s+(?:not\s+)?(?:un)?defined\b)";
    Regex::new(&format!("(?s){passed}|{chain}{guard}")).expect("the pattern is valid")
});
/// An operation on sets whose order then stops mattering, or else a string to pass over.
static UNORDERED: LazyLock<Regex> = LazyLock::new(|| {
    let call = r"(?<call>\|(?:union|intersect|difference)\([^()]+)";
    let after = r"(?<after>\)\s*(?:\|list\s*)?\|(?:length|count|sort)\s*(?:[^\w\s(]|$))";
    Regex::new(&format!("(?s){STRING}|{call}{after}")).expect("the pattern is valid")
});
static STEP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.(\w+)|\[([^\]]+)\]").expect("the pattern is valid"));

pub fn is_template(text: &[u8]) -> bool {
    text.contains(&b'{') && text.windows(2).any(|pair| matches!(pair, [b'{', b'{' | b'%' | b'#']))
}

type Compiled = Result<Arc<Template>, Doubt>;

pub struct Rendered {
    /// With [`PRINTED`] for each of the values.
    pub text: String,
    pub printed: Vec<Value>,
    /// What it cost, as a size in bytes.
    pub work: usize,
}

pub struct Template {
    environment: Environment<'static>,
    /// It has only text and plain references.
    pub is_spliced: bool,
    /// The first filter or test in it that is not installed.
    pub unsupported: Option<Doubt>,
}

impl Template {
    /// Most hosts share most templates.
    pub fn compiled(text: &Text) -> Compiled {
        static CACHE: LazyLock<Cache<Vec<u8>, Compiled>> = LazyLock::new(|| Cache::new(CACHED_TEMPLATES));
        if text.len() > MAX_LENGTH {
            return Err(Doubt::Limit);
        }
        CACHE.get(&**text).unwrap_or_else(|| {
            let template = text.to_str().map_err(|_| Doubt::Syntax).and_then(Template::compile).map(Arc::new);
            CACHE.insert(text.to_vec(), template.clone());
            template
        })
    }

    fn compile(text: &str) -> Result<Template, Doubt> {
        if text.starts_with("#jinja2:") || text.contains([PRINTED, '\r']) {
            return Err(Doubt::Unsupported("a #jinja2 header or a control character".into()));
        }
        let mut template = Template { environment: environment::new(), is_spliced: true, unsupported: None };
        let (mut source, mut rest, mut nested) = (String::new(), text, 0);
        while let Some(start) = ["{{", "{%", "{#"].iter().filter_map(|opener| rest.find(opener)).min() {
            let (opener, inside) = rest[start..].split_at(2);
            source += &rest[..start + 2];
            let end = end_of_tag(opener, inside).ok_or(Doubt::Syntax)?;
            let code = &inside[..end];
            // What one `set` has nested, the next can nest further, and each `elif` lies inside the one before.
            let is_code = opener != "{#" && first_word(code) != "raw";
            let tokens = if is_code { count_tokens(code) } else { 0 };
            if nested + tokens > MAX_TOKENS {
                return Err(Doubt::Limit);
            }
            if opener == "{%" && matches!(first_word(code), "set" | "for" | "elif") {
                nested += tokens;
            }
            match opener {
                "{{" => source += &template.expression(code, true)?,
                "{%" if first_word(code) != "raw" => source += &template.statement(code)?,
                _ => source += code,
            }
            rest = &inside[end..];
        }
        source += rest;
        template.environment.add_template_owned(NAME, source).map_err(|_| Doubt::Syntax)?;
        Ok(template)
    }

    fn statement(&mut self, code: &str) -> Result<String, Doubt> {
        self.is_spliced = false;
        let word = first_word(code);
        if !STATEMENTS.contains(&word) || word == "set" && !code.contains('=') {
            return Err(Doubt::Unsupported("a statement other than if, for and set".into()));
        }
        self.expression(code, false)
    }

    fn expression(&mut self, code: &str, is_printed: bool) -> Result<String, Doubt> {
        self.is_spliced &= code.trim().chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
        // Most are one name, and spare the search.
        if code.trim().chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Ok(code.to_owned());
        }
        let mut is_method_as_key = false;
        let code = PART.replace_all(code, |part: &Captures| {
            if let Some(name) = part.name("filter") {
                return format!("|{}", self.installed("filter", name.as_str(), environment::has_filter));
            }
            if let Some(name) = part.name("test") {
                let not = part.name("not").map_or("", |not| not.as_str());
                return format!("is {not}{}", self.installed("test", name.as_str(), environment::has_test));
            }
            if let Some(name) = part.name("attribute") {
                is_method_as_key |= part.name("call").is_none() && MAP_METHODS.contains(&name.as_str());
            }
            if is_printed && part.name("string").is_some() { keep_backslashes(&part[0]) } else { part[0].to_owned() }
        });
        if code.contains("|random") && !code.contains("seed") {
            self.unsupported.get_or_insert(Doubt::Unsupported("the filter random with no seed".into()));
        }
        if is_method_as_key {
            return Err(Doubt::Unsupported("a key that is named like one of Python's methods".into()));
        }
        let code = GUARDED.replace_all(&code, forgive_missing_steps);
        let allow_any_order = |found: &Captures| match found.name("call") {
            Some(call) => format!("{}, any_order=true{}", call.as_str(), &found["after"]),
            None => found[0].to_owned(),
        };
        Ok(UNORDERED.replace_all(&code, allow_any_order).into_owned())
    }

    fn installed<'a>(&mut self, kind: &str, written: &'a str, exists: fn(&str) -> bool) -> &'a str {
        let name = short_name(written);
        if !exists(name) && self.unsupported.is_none() {
            self.unsupported = Some(Doubt::Unsupported(arcstr::format!("the {kind} {name}")));
        }
        name
    }

    pub fn render(&self, variables: Value) -> Result<Rendered, Error> {
        let captured = self.environment.get_template(NAME)?.render_captured(variables)?;
        let printed = captured.state().get_extension::<Vec<Value>>().cloned().unwrap_or_default();
        let (fuel, _) = captured.state().fuel_levels().unwrap_or_default();
        Ok(Rendered { text: captured.into_output(), printed, work: fuel as usize * WORK_OF_FUEL })
    }
}

/// At least as many as there are.
fn count_tokens(code: &str) -> usize {
    code.split_whitespace().count() + code.bytes().filter(u8::is_ascii_punctuation).count()
}

fn first_word(code: &str) -> &str {
    code.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default()
}

/// Where the tag's closer is. All of a raw block counts as one tag.
fn end_of_tag(opener: &str, inside: &str) -> Option<usize> {
    if opener == "{#" {
        return inside.find("#}");
    }
    if opener == "{%" && first_word(inside) == "raw" {
        return inside.find("endraw");
    }
    let closer = if opener == "{{" { b"}}" } else { b"%}" };
    let (mut quote, mut braces, mut is_escaped) = (None, 0usize, false);
    for (at, byte) in inside.bytes().enumerate() {
        match (byte, quote) {
            _ if is_escaped => is_escaped = false,
            (b'\\', Some(_)) => is_escaped = true,
            (_, Some(open)) if byte == open => quote = None,
            (_, Some(_)) => {}
            (b'\'' | b'"', None) => quote = Some(byte),
            _ if braces == 0 && inside.as_bytes()[at..].starts_with(closer) => return Some(at),
            (b'{', None) => braces += 1,
            (b'}', None) => braces = braces.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// Between `{{` and `}}`, Ansible takes a backslash in a string as it stands.
fn keep_backslashes(literal: &str) -> String {
    let (quote, inner) = (&literal[..1], &literal[1..literal.len() - 1]);
    [quote, &inner.replace('\\', r"\\").replace(quote, &format!(r"\{quote}")), quote].concat()
}

/// In Ansible `a.b.c | default(1)` works without `a`, where MiniJinja's strict mode fails at `a.b`.
fn forgive_missing_steps(found: &Captures) -> String {
    let Some(steps) = found.name("steps") else { return found[0].to_owned() };
    let mut code = found["start"].to_owned();
    for step in STEP.captures_iter(steps.as_str()) {
        let key = match step.get(1).map(|name| name.as_str()) {
            Some(name) if name.parse::<usize>().is_ok() => name.to_owned(),
            Some(name) => format!("'{name}'"),
            None => step[2].to_owned(),
        };
        code += &format!("|{}({key})", environment::STEP_FILTER);
    }
    code + &found["guard"]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_string_comes_out_as_it_is_written(inner in r#"([a{}%|."é ]|\\[a\\'n]| is x){0,8}"#) {
            let template = Template::compile(&format!("{{{{ '{inner}' }}}}")).unwrap();
            let printed = template.render(Value::from(())).unwrap().printed;
            prop_assert_eq!(printed, [Value::from(inner)]);
        }

        #[test]
        fn text_without_a_tag_is_kept_or_refused(text in r#"(\{\{|\}\}|\{%|%\}|\{#|raw|endraw|[a'"\\é|.\[ ]){0,10}"#) {
            let rendered = Template::compile(&text).map(|template| template.render(Value::from(())));
            if !is_template(text.as_bytes()) {
                prop_assert_eq!(rendered.unwrap().unwrap().text, text);
            }
        }
    }
}
