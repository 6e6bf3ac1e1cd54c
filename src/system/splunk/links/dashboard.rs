//! The searches in a dashboard, whether it is Simple XML or holds Dashboard Studio's JSON.

use super::spl::closing_quote;
use super::table::{self, Kind, Reference};

const SEARCH_ELEMENTS: [&str; 5] = ["query", "searchString", "searchTemplate", "searchPostProcess", "populatingSearch"];

/// Each with the line where its search starts.
pub fn references(xml: &str) -> Vec<(u32, Reference)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = xml[at..].find('<').map(|start| at + start + 1) {
        let rest = &xml[start..];
        let closer = [("!--", "-->"), ("![CDATA[", "]]>")].into_iter().find(|(opener, _)| rest.starts_with(opener));
        let Some(end) = rest.find(closer.map_or(">", |(_, closer)| closer)) else { break };
        at = start + end + 1;
        let tag = &rest[..end];
        let name = tag.split(char::is_whitespace).next().unwrap_or_default();
        if name == "search" {
            found.extend(saved_search_in(tag).map(|reference| (start, reference)));
        } else if !tag.ends_with('/') && (name == "definition" || SEARCH_ELEMENTS.contains(&name)) {
            let Some(length) = xml[at..].find(&format!("</{name}")) else { break };
            let content = &xml[at..at + length];
            if name == "definition" {
                found.extend(in_json(content).into_iter().map(|(offset, reference)| (at + offset, reference)));
            } else {
                found.extend(table::in_search(&text_of(content)).into_iter().map(|reference| (at, reference)));
            }
            at += length;
        }
    }
    let (mut line, mut counted) = (1, 0);
    let with_line = |(offset, reference)| {
        line += xml[counted..offset].matches('\n').count() as u32;
        counted = offset;
        (line, reference)
    };
    found.into_iter().map(with_line).collect()
}

/// `<search ref="Name">`. With `app`, it is another app's, which needs no export.
fn saved_search_in(tag: &str) -> Option<Reference> {
    let name = tag.split_once(" ref=\"")?.1.split('"').next()?;
    if tag.contains(" app=") { None } else { Reference::to(Kind::SavedSearch, &text_of(name)) }
}

/// The values of `"query"`, each with its offset.
fn in_json(json: &str) -> Vec<(usize, Reference)> {
    let mut found = Vec::new();
    for (offset, key) in json.match_indices("\"query\"") {
        let Some(value) = json[offset + key.len()..].trim_start().strip_prefix(':').map(str::trim_start) else {
            continue;
        };
        if value.starts_with('"')
            && let Some(end) = closing_quote(value.as_bytes(), 0)
            && let Ok(query) = serde_json::from_str::<String>(&value[..=end])
        {
            found.extend(table::in_search(&query).into_iter().map(|reference| (offset, reference)));
        }
    }
    found
}

/// An element's content without comments, entities and CDATA marks.
fn text_of(content: &str) -> String {
    let (mut text, mut rest) = (String::new(), content);
    while let Some(start) = rest.find(['<', '&']) {
        text += &rest[..start];
        rest = &rest[start..];
        if let Some(inside) = rest.strip_prefix("<![CDATA[") {
            let (literal, after) = inside.split_once("]]>").unwrap_or((inside, ""));
            text += literal;
            rest = after;
        } else if rest.starts_with("<!--") {
            rest = rest.split_once("-->").map_or("", |(_, after)| after);
        } else {
            let (character, length) = entity_at(rest).unwrap_or((rest.as_bytes()[0] as char, 1));
            text.push(character);
            rest = &rest[length..];
        }
    }
    text + rest
}

/// The character that `text` starts with, if an entity spells it, and the entity's length.
fn entity_at(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(10).position(|byte| byte == b';')?;
    let character = match text[..end].strip_prefix('&')? {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        name => char::from_u32(match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((character, end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_read_and_each_line_is_in_it() {
        let pieces =
            ["<query>", "</query>", "`m`", "<!--", "-->", "<![CDATA[", "]]>", "&", "#96;", "é", "\n", "<", "\""];
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..5000 {
            let xml: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(references(&xml).iter().all(|(line, _)| *line as usize <= xml.lines().count()), "{xml}");
        }
    }
}
