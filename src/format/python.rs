//! Python literals, as `ast.literal_eval` reads the values of an INI inventory.

use num_bigint::BigInt;

use super::json;
use crate::model::{Entries, Node, Origin, Value};

/// Python's own parser stops here, and at 4,300 digits.
const MAX_NESTING: usize = 200;
const MAX_DIGITS: usize = 4300;

/// The literal that `text` is, or else the text itself.
pub fn value(text: &str, origin: &Origin) -> Node {
    let mut parser = Parser { rest: text, origin, depth: 0 };
    let literal = parser
        .items(None)
        .filter(|(items, _)| !items.is_empty())
        .map(|(items, has_comma)| parser.tuple(items, has_comma));
    literal.unwrap_or_else(|| Node::new(Value::string(text), origin.clone()))
}

struct Parser<'a> {
    rest: &'a str,
    origin: &'a Origin,
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: char) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// `None` stands for the end of the text, where a comment may be.
    fn closes(&mut self, end: Option<char>) -> bool {
        match end {
            Some(end) => self.eat(end),
            None => self.eat('#') || self.rest.is_empty(),
        }
    }

    /// Values up to `end`, and whether there was a comma.
    fn items(&mut self, end: Option<char>) -> Option<(Vec<Node>, bool)> {
        let (mut items, mut has_comma) = (Vec::new(), false);
        while !self.closes(end) {
            items.push(self.node()?);
            if !self.eat(',') {
                return if self.closes(end) { Some((items, has_comma)) } else { None };
            }
            has_comma = true;
        }
        Some((items, has_comma))
    }

    fn tuple(&self, mut items: Vec<Node>, has_comma: bool) -> Node {
        if items.len() == 1 && !has_comma {
            items.remove(0)
        } else {
            Node::new(Value::list(items), self.origin.clone())
        }
    }

    fn node(&mut self) -> Option<Node> {
        self.depth += 1;
        let value = match () {
            () if self.depth > MAX_NESTING => return None,
            () if self.eat('[') => Value::list(self.items(Some(']'))?.0),
            () if self.eat('(') => self.items(Some(')')).map(|(items, has_comma)| self.tuple(items, has_comma))?.value,
            () if self.eat('{') => self.dict_or_set()?,
            () if self.eat('-') => self.number(-1)?,
            () if self.eat('+') || self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') => self.number(1)?,
            () => self.strings().or_else(|| self.word())?,
        };
        self.depth -= 1;
        Some(Node::new(value, self.origin.clone()))
    }

    fn dict_or_set(&mut self) -> Option<Value> {
        let mut entries = Entries::default();
        while !self.eat('}') {
            let key = self.node().filter(|key| !key.value.is_container())?;
            if !self.eat(':') {
                return if entries.is_empty() { self.rest_of_set(key) } else { None };
            }
            entries.insert(json::key_of(&key.value), self.node()?);
            if !self.eat(',') {
                return if self.eat('}') { Some(Value::Map(entries.into())) } else { None };
            }
        }
        Some(Value::Map(entries.into()))
    }

    fn rest_of_set(&mut self, first: Node) -> Option<Value> {
        let mut items = vec![first];
        if self.eat(',') {
            items.extend(self.items(Some('}'))?.0);
        } else if !self.eat('}') {
            return None;
        }
        Some(Value::list(items))
    }

    fn word(&mut self) -> Option<Value> {
        let (word, value) = [("True", Value::Bool(true)), ("False", Value::Bool(false)), ("None", Value::Null)]
            .into_iter()
            .find(|(word, _)| self.rest.starts_with(word))?;
        self.rest = &self.rest[word.len()..];
        Some(value)
    }

    fn number(&mut self, sign: i8) -> Option<Value> {
        let text = self.rest.trim_start_matches([' ', '\t']);
        let is_part = |(index, c): (usize, char)| {
            c.is_ascii_alphanumeric() || "._".contains(c) || "+-".contains(c) && text[..index].ends_with(['e', 'E'])
        };
        let (token, rest) =
            text.split_at(text.char_indices().find(|part| !is_part(*part)).map_or(text.len(), |(index, _)| index));
        self.rest = rest;
        let token = token.to_ascii_lowercase();
        let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
            .into_iter()
            .find_map(|(prefix, radix)| Some((token.strip_prefix(prefix)?, radix)));
        let (digits, radix) =
            prefixed.map_or((&*token, 10), |(digits, radix)| (digits.strip_prefix('_').unwrap_or(digits), radix));
        let is_digit = |c: char| c.is_digit(radix);
        let parts_are_whole = digits
            .match_indices('_')
            .all(|(index, _)| digits[..index].ends_with(is_digit) && digits[index + 1..].starts_with(is_digit));
        if !parts_are_whole || digits.len() > MAX_DIGITS {
            return None;
        }
        let digits = digits.replace('_', "");
        if digits.chars().all(is_digit) {
            let has_leading_zero = radix == 10 && digits.starts_with('0') && digits.contains(|c| c != '0');
            let number = BigInt::parse_bytes(digits.as_bytes(), radix)?;
            return if has_leading_zero { None } else { Some(Value::integer(number * sign)) };
        }
        let is_float = radix == 10 && digits.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        if is_float { Some(Value::Float(f64::from(sign) * digits.parse::<f64>().ok()?)) } else { None }
    }

    /// Strings that stand side by side are one.
    fn strings(&mut self) -> Option<Value> {
        let mut text = self.string()?;
        loop {
            let before = self.rest;
            let Some(more) = self.string() else {
                self.rest = before;
                return Some(Value::string(text));
            };
            text += &more;
        }
    }

    fn string(&mut self) -> Option<String> {
        let text = self.rest.trim_start_matches([' ', '\t']);
        let (prefix, text) = text.split_at(text.bytes().take(3).position(|byte| b"'\"".contains(&byte))?);
        let prefix =
            Some(prefix.to_ascii_lowercase()).filter(|prefix| ["", "r", "u", "b", "br", "rb"].contains(&&**prefix))?;
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| text.starts_with(quote))?;
        let (mut string, mut characters) = (String::new(), text[quote.len()..].chars());
        while !characters.as_str().starts_with(quote) {
            match characters.next()? {
                '\\' if prefix.contains('r') => string.extend(['\\', characters.next()?]),
                '\\' => string.push(unescape(&mut characters)?),
                c => string.push(c),
            }
        }
        self.rest = &characters.as_str()[quote.len()..];
        Some(string)
    }
}

/// `characters` stands just after a backslash, which stays if it starts no escape.
fn unescape(characters: &mut std::str::Chars) -> Option<char> {
    let rest = characters.as_str();
    let (skipped, length, radix) = match rest.chars().next()? {
        'x' => (1, 2, 16),
        'u' => (1, 4, 16),
        'U' => (1, 8, 16),
        '0'..='7' => (0, rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count(), 8),
        c => {
            let known = "\\'\"abfnrtv".find(c).and_then(|index| "\\'\"\x07\x08\x0c\n\r\t\x0b".chars().nth(index));
            return Some(known.and_then(|known| characters.next().and(Some(known))).unwrap_or('\\'));
        }
    };
    let code = u32::from_str_radix(rest.get(skipped..skipped + length)?, radix).ok()?;
    *characters = rest[skipped + length..].chars();
    char::from_u32(code)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> String {
        json::compact(&value(text, &Origin::new("", 0)).value)
    }

    #[test]
    fn literals_are_typed() {
        for (text, json) in [
            ("0x1_0", "16"),
            ("- 2.5e-1", "-0.25"),
            ("7 # seven", "7"),
            ("3, (4,), ()", "[3, [4], []]"),
            ("{'a': None, 2: [True,],}", r#"{"a": null, "2": [true]}"#),
            (r#"'a\tb\q' "c""#, r#""a\tb\\qc""#),
        ] {
            assert_eq!(read(text), json, "{text}");
        }
    }

    #[test]
    fn anything_else_stays_text() {
        for text in [
            "", "true", "007", "1__0", "1.2.3", "10.0.0.0/8", "Trueish", "{{ x }}", "[a]", "'open", "# only", "1-2",
            "-inf",
        ] {
            assert_eq!(read(text), format!("{text:?}"));
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn any_text_gives_valid_json(text in r#"[01xe_.,:'"\\\[\](){}é#rb +-]{0,12}"#) {
            prop_assert!(serde_json::from_str::<serde::de::IgnoredAny>(&read(&text)).is_ok());
        }
    }
}
