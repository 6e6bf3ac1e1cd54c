//! The little of Puppet's language that is read: the items of an argument list, and literals.

/// A list that is longer than this is not read.
const LONGEST_LIST: usize = 256 << 10;

/// The items up to the bracket that closes a list, without comments. `rest` starts after the one that opens it.
pub fn items(rest: &str) -> Option<Vec<String>> {
    let (mut items, mut item, mut depth) = (Vec::new(), String::new(), 0usize);
    let mut rest = &rest[..rest.floor_char_boundary(LONGEST_LIST)];
    loop {
        let c = rest.chars().next()?;
        let starts_a_regex = c == '/' && item.trim_end().ends_with(['[', '(', ',', '=', '~', '{']);
        let length = match c {
            '#' => rest.find('\n')?,
            '/' if rest.starts_with("/*") => rest.find("*/")? + 2,
            '\'' | '"' => quoted_length(rest, c)?,
            _ if starts_a_regex => quoted_length(rest, c)?,
            _ => c.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        match c {
            ',' | ')' | ']' | '}' if depth == 0 => {
                items.extend(Some(item.trim().to_owned()).filter(|item| !item.is_empty()));
                item.clear();
                if c != ',' {
                    return Some(items);
                }
                continue;
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        if c != '#' && !token.starts_with("/*") {
            item += token;
        }
    }
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (at, c) if c == quote => return Some(at + 1),
            _ => {}
        }
    }
}

/// What is between a string's quotes, or a bare word.
pub fn string(item: &str) -> Option<&str> {
    match item.chars().next()? {
        quote @ ('\'' | '"') if quoted_length(item, quote) == Some(item.len()) => Some(&item[1..item.len() - 1]),
        'a'..='z' if item != "undef" && item.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c)) => {
            Some(item)
        }
        _ => None,
    }
}

/// `key => value`
pub fn pair(item: &str) -> Option<(&str, &str)> {
    let (key, value) = item.split_once("=>")?;
    Some((string(key.trim())?, value.trim()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn items_come_back_whatever_they_hold(
            written in prop::collection::vec(r#"[a-c]|'[,)#"é]{0,3}'|Hash\[a, b\]|Pattern\[/[')]/\]|\{a => \[1, 2\]\}"#, 0..4),
            separator in r",|, # it's \)\n|/\* , \*/,",
        ) {
            prop_assert_eq!(items(&format!("{}) more", written.join(&separator))), Some(written));
        }
    }
}
