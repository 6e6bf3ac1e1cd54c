//! The source line that a finding quotes. Its file may not parse, so secrets are also sought in the bare text.

use bstr::ByteSlice;

use super::{Finding, Options};
use crate::engine::Engine;
use crate::model::{Diagnostic, Origin, Secrets};
use crate::report::mask::{MASKED, Mask};
use crate::source::Reader;

/// `diagnostics` are all in one file.
pub fn with_snippets(
    engine: &Engine,
    reader: &Reader,
    diagnostics: &[Diagnostic],
    secret_lines: &foldhash::HashSet<Origin>,
    options: &Options,
) -> Vec<Finding> {
    const LONGEST_SNIPPET: usize = 300;
    const LINES_OF_CONTEXT: usize = 500;
    let file = &diagnostics[0].origin.file;
    let mask = Mask::new(engine, reader, file, options.show_secrets);
    let text = reader.read_text(file).ok().flatten().unwrap_or_default();
    let lines: Vec<&[u8]> = text.lines().collect();
    let snippet = |origin: &Origin| {
        let (line, above) = lines.get(..origin.line as usize)?.split_last()?;
        let above = above.iter().rev().take(LINES_OF_CONTEXT).copied();
        let holds_secret = secret_lines.contains(origin) || file.ends_with(".toml") && is_in_toml_secret(above.clone());
        let shown = mask.secrets().map_or_else(
            || line.to_str_lossy().into_owned(),
            |secrets| masked_line(secrets, line, above, holds_secret),
        );
        Some(shown[..shown.floor_char_boundary(LONGEST_SNIPPET)].to_owned())
    };
    diagnostics
        .iter()
        .map(|diagnostic| Finding { snippet: snippet(&diagnostic.origin), diagnostic: diagnostic.clone() })
        .collect()
}

/// One line of a file, with any secret on it cut off. `above` holds the lines before it, nearest first.
/// `holds_secret` says that a merge found a secret on it, whatever the text looks like.
fn masked_line<'a>(
    secrets: &Secrets,
    line: &'a [u8],
    above: impl Iterator<Item = &'a [u8]>,
    holds_secret: bool,
) -> String {
    let indent = |line: &[u8]| line.len() - line.trim_start_with(|c| c == ' ' || c == '\t' || c == '-').len();
    // The line may continue a secret: after a backslash, as a stray word, or nested under a secret's name.
    let (mut depth, mut may_continue) = (indent(line), true);
    let mut is_stray = line.find_byteset(b"=:").is_none() || line.trim_ascii_end().ends_with(b"=");
    // The line above may be `- name: DB_PASSWORD`.
    let mut is_named_above = line[depth..].trim_start_with(|c| c == '"').starts_with(b"value");
    let mut continues_a_secret = false;
    for earlier in above.filter(|line| !line.trim_ascii().is_empty()) {
        may_continue &= earlier.trim_ascii_end().ends_with(b"\\") || is_stray;
        is_stray = is_stray && earlier.find_byteset(b"=:[").is_none();
        continues_a_secret = (std::mem::take(&mut is_named_above) || may_continue || indent(earlier) < depth)
            && secret_starts_at(secrets, earlier).is_some();
        depth = depth.min(indent(earlier));
        if continues_a_secret || !may_continue && depth == 0 {
            break;
        }
    }
    match if continues_a_secret || holds_secret { Some(indent(line)) } else { secret_starts_at(secrets, line) } {
        Some(start) => format!("{}{MASKED}", line[..start].to_str_lossy()),
        None => line.to_str_lossy().into_owned(),
    }
}

/// Just after the first word that names a secret, or at the first word that is one.
fn secret_starts_at(secrets: &Secrets, line: &[u8]) -> Option<usize> {
    let is_separator = |c: char| c.is_whitespace() || "=\"',{".contains(c);
    let offset = |part: &[u8]| part.as_ptr().addr() - line.as_ptr().addr();
    line.fields_with(is_separator).find_map(|word| {
        let name = word.trim_end_with(|c| c == ':');
        let is_nested_secret = || !secrets.has_stanzas && Secrets::is_under_secret_name(&parts_of(name));
        if Secrets::is_secret_name(name) || is_nested_secret() || secrets.fields.iter().any(|field| *field.key == *name)
        {
            return Some(
                line.len() - line[offset(word) + name.len()..].trim_start_with(|c| is_separator(c) || c == ':').len(),
            );
        }
        Secrets::is_secret_text(word).then(|| offset(word))
    })
}

/// The names in a TOML key or header, or in an env file's `A__B`.
fn parts_of(name: &[u8]) -> Vec<&[u8]> {
    name.split_str("__")
        .flat_map(|part| part.split(|byte| b".[]\"' ".contains(byte)))
        .filter(|part| !part.is_empty())
        .collect()
}

/// TOML nests without indenting: under a header, and inside a string or a list of many lines.
fn is_in_toml_secret<'a>(above: impl Iterator<Item = &'a [u8]>) -> bool {
    let is_header = |line: &[u8]| {
        line.starts_with(b"[")
            && line
                .split_str("#")
                .next()
                .is_some_and(|line| line.trim_ascii_end().ends_with(b"]") && !line.contains(&b','))
    };
    let mut may_be_open = true;
    for line in above.map(<[u8]>::trim_ascii) {
        let (name, value) = line.split_once_str("=").unwrap_or((line, b""));
        let quotes = line.find_iter("\"\"\"").chain(line.find_iter("'''")).count();
        let opens = quotes % 2 == 1
            || value.iter().filter(|byte| b"[{".contains(byte)).count()
                > value.iter().filter(|byte| b"]}".contains(byte)).count();
        if is_header(line) {
            return Secrets::is_under_secret_name(&parts_of(line.split_str("]").next().unwrap_or(line)));
        }
        if may_be_open && opens && Secrets::is_under_secret_name(&parts_of(name)) {
            return true;
        }
        may_be_open &= quotes % 2 == 0 && !matches!(line, b"]" | b"}");
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_line(text: &str) -> String {
        let mut lines = text.as_bytes().lines().rev();
        masked_line(&Secrets::default(), lines.next().unwrap(), lines, false)
    }

    #[test]
    fn a_quoted_line_keeps_no_secret() {
        assert_eq!(last_line("sslPassword = hunter2 # old"), "sslPassword = <masked>");
        assert_eq!(last_line("password hunter2"), "password <masked>");
        assert_eq!(last_line("x = $7$abc"), "x = <masked>");
        assert_eq!(last_line("token = abc\\ \ndef=1"), "<masked>");
        assert_eq!(last_line("token = abc\ndef"), "<masked>");
        assert_eq!(last_line("secrets:\n  a:\n    b: 010"), "    <masked>");
        assert_eq!(last_line("{\"api_key\": \"abc\"}"), "{\"api_key\": \"<masked>");
        assert_eq!(last_line("password = a\nindex = main"), "index = main");
        assert_eq!(last_line("APP_SECRETS__STRIPE=abc"), "APP_SECRETS__STRIPE=<masked>");
        assert_eq!(last_line("- name: DB_PASSWORD\n  value: @abc"), "  <masked>");
        assert_eq!(last_line("api.key = abc"), "api.key = <masked>");
    }
}
