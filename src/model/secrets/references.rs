//! Text that points to a secret and hides nothing: `{{ vault_x }}`, `%{lookup('x')}`, `${X}`, `$X` and `$x$`.

use std::ops::Range;

use bstr::ByteSlice;

const BRACKETS: &[(&str, &str)] = &[("{{", "}}"), ("{%", "%}"), ("%{", "}"), ("${", "}")];

/// The length of the reference that `text` starts with.
pub fn reference_length(text: &[u8]) -> Option<usize> {
    const LONGEST: usize = 2000;
    if !matches!(text, [b'{' | b'%' | b'$', ..]) {
        return None;
    }
    let text = &text[..text.len().min(LONGEST)];
    if let Some((open, close)) = BRACKETS.iter().find(|(open, _)| text.starts_with(open.as_bytes())) {
        return Some(open.len() + text[open.len()..].find(close)? + close.len());
    }
    let name = text.strip_prefix(b"$")?;
    let is_variable = name.len() > 2 && name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    let is_token = name.strip_suffix(b"$").is_some_and(|name| {
        !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphabetic() || b"_.:".contains(byte))
    });
    (is_variable || is_token).then_some(text.len())
}

/// What is written out in a secret's value: all of it, but for its references.
pub fn literal_parts(text: &[u8]) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut index) = (Vec::new(), 0, 0);
    let mut add = |range: Range<usize>| {
        if range.len() == text.len() || text[range.clone()].iter().any(|byte| !b" \t\n/:@\"'".contains(byte)) {
            parts.push(range);
        }
    };
    while index < text.len() {
        // Among other text, `%{ab}` may be four characters of a password.
        let is_surely_one = |length: &usize| {
            *length == text.len()
                || text[index] != b'$' && text[index..index + length].find_byteset(b" _:(").is_some()
                || text[index..].starts_with(b"${") && text[index..index + length].contains(&b'_')
        };
        let Some(length) = reference_length(&text[index..]).filter(is_surely_one) else {
            index += 1;
            continue;
        };
        add(start..index);
        for fallback in fallbacks(&text[index..index + length]) {
            add(index + fallback.start..index + fallback.end);
        }
        index += length;
        start = index;
    }
    add(start..text.len());
    parts
}

/// The values that a reference spells out: `${X:-pw}`, `{{ x | default('pw') }}` and `{{ 'pw' | password_hash }}`.
fn fallbacks(reference: &[u8]) -> Vec<Range<usize>> {
    if reference.starts_with(b"${") {
        let start = reference.find(":-").or_else(|| reference.find(":=")).map(|start| start + 2);
        return start.map(|start| start..reference.len() - 1).into_iter().collect();
    }
    // For each open bracket, whether the strings in it are names, as in `lookup('env', 'X')` and `secrets['db']`.
    let (mut found, mut holds_names, mut index) = (Vec::new(), Vec::new(), 0);
    while index < reference.len() {
        let before = reference[..index].trim_ascii_end();
        match reference[index] {
            b'(' | b'[' => {
                let gives_value =
                    ["default", "|d", " d", "ternary"].iter().any(|name| before.ends_with(name.as_bytes()));
                let follows_name =
                    reference[..index].last().is_some_and(|last| last.is_ascii_alphanumeric() || b"_]".contains(last));
                holds_names.push(follows_name && !gives_value || !follows_name && holds_names.last() == Some(&true));
            }
            b')' | b']' => drop(holds_names.pop()),
            quote @ (b'\'' | b'"') => {
                let end = reference[index + 1..].find_byte(quote).map_or(reference.len(), |end| index + 1 + end);
                if holds_names.last() != Some(&true) && !before.ends_with(b"=") && end > index + 1 {
                    found.push(index + 1..end);
                }
                index = end;
            }
            _ => {}
        }
        index += 1;
    }
    found
}
