//! As much of the search language as it takes to see what a search names.

use std::ops::Range;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// Without its quotes.
    Quoted(&'a str),
    Call(Call<'a>),
    /// One of `| [ ] ( ) = ,`.
    Mark(u8),
}

/// `` `name(a, b)` ``
#[derive(Debug, PartialEq)]
pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<&'a str>,
    /// With the backticks.
    pub span: Range<usize>,
}

impl Call<'_> {
    /// The macro's stanza, which has the number of arguments in its name.
    pub fn stanza(&self) -> String {
        with_arity(self.name, self.arguments.len())
    }
}

pub fn with_arity(name: &str, arity: usize) -> String {
    if arity == 0 { name.to_owned() } else { format!("{name}({arity})") }
}

/// A macro's name, and the number of arguments that its stanza gives.
pub fn split_arity(stanza: &str) -> (&str, usize) {
    let split = || {
        let (name, arity) = stanza.strip_suffix(')')?.rsplit_once('(')?;
        Some((name, arity.parse().ok()?))
    };
    split().unwrap_or((stanza, 0))
}

#[derive(Default)]
pub struct Search<'a> {
    /// Each with its offset.
    pub tokens: Vec<(usize, Token<'a>)>,
    /// What was opened and never closed. The tokens stop there.
    pub unclosed: Option<&'static str>,
}

impl<'a> Search<'a> {
    pub fn read(text: &'a str) -> Search<'a> {
        let (mut search, mut at) = (Search::default(), 0);
        while at < text.len() {
            match token_at(text, at) {
                Ok((token, end)) => {
                    search.tokens.extend(token.map(|token| (at, token)));
                    at = end;
                }
                Err(unclosed) => return Search { unclosed: Some(unclosed), ..search },
            }
        }
        search
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call<'a>> {
        self.tokens.iter().filter_map(|(_, token)| if let Token::Call(call) = token { Some(call) } else { None })
    }

    /// The runs of tokens between pipes and brackets, each with the mark before it.
    pub fn commands(&self) -> impl Iterator<Item = (Option<u8>, &[(usize, Token<'a>)])> {
        let runs = self.tokens.chunk_by(|_, (_, next)| !matches!(next, Token::Mark(b'|' | b'[' | b']')));
        runs.map(|run| match run {
            [(_, Token::Mark(mark @ (b'|' | b'[' | b']'))), rest @ ..] => (Some(*mark), rest),
            _ => (None, run),
        })
    }

    /// What is wrong with its quotes or brackets, if anything.
    pub fn imbalance(&self) -> Option<String> {
        if let Some(unclosed) = self.unclosed {
            return Some(format!("{unclosed} is never closed"));
        }
        let count = |mark| self.tokens.iter().filter(|(_, token)| *token == Token::Mark(mark)).count();
        let [open, close] = [*b"()", *b"[]"].into_iter().find(|[open, close]| count(*open) != count(*close))?;
        Some(format!("it has {} of {} and {} of {}", count(open), open as char, count(close), close as char))
    }
}

/// The token that starts at `at`, unless a blank or a comment does, and where it ends.
fn token_at(text: &str, at: usize) -> Result<(Option<Token<'_>>, usize), &'static str> {
    let bytes = text.as_bytes();
    Ok(match bytes[at] {
        byte if byte.is_ascii_whitespace() => (None, at + 1),
        b'`' if text[at..].starts_with("```") => (None, at + 6 + text[at + 3..].find("```").ok_or("a comment")?),
        b'`' => {
            let call = call_at(text, at).ok_or("a macro call")?;
            let end = call.span.end;
            (Some(Token::Call(call)), end)
        }
        b'"' => {
            let end = closing_quote(bytes, at).ok_or("a double quote")?;
            (Some(Token::Quoted(&text[at + 1..end])), end + 1)
        }
        mark @ (b'|' | b'[' | b']' | b'(' | b')' | b'=' | b',') => (Some(Token::Mark(mark)), at + 1),
        _ => {
            let mut end = at;
            while end < bytes.len() && !bytes[end].is_ascii_whitespace() && !b"`\"|[]()=,".contains(&bytes[end]) {
                end += if bytes[end] == b'\\' && bytes.get(end + 1).is_some_and(u8::is_ascii) { 2 } else { 1 };
            }
            (Some(Token::Word(&text[at..end])), end)
        }
    })
}

pub fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    while *bytes.get(at)? != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at)
}

fn call_at(text: &str, start: usize) -> Option<Call<'_>> {
    let bytes = text.as_bytes();
    let mut at = start + 1 + text[start + 1..].find(['`', '('])?;
    let (name, mut arguments) = (text[start + 1..at].trim(), Vec::new());
    let (mut depth, mut argument_start) = (0usize, at + 1);
    while depth > 0 || *bytes.get(at)? != b'`' {
        match *bytes.get(at)? {
            b'"' => at = closing_quote(bytes, at)?,
            b'\\' => at += 1,
            b'(' => depth += 1,
            mark @ (b',' | b')') if depth == 1 => {
                arguments.push(text[argument_start..at].trim());
                argument_start = at + 1;
                depth -= usize::from(mark == b')');
            }
            b')' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
    if arguments == [""] {
        arguments.clear();
    }
    Some(Call { name, arguments, span: start..at + 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn called(text: &str) -> Vec<String> {
        Search::read(text).calls().map(Call::stanza).collect()
    }

    #[test]
    fn commas_count_only_outside_quotes_and_brackets() {
        assert_eq!(
            called(r#"`a` `b()` `c("x, `y`", f(1, 2))` "`no`" ```nor `this` one``` `d(,)`"#),
            ["a", "b", "c(2)", "d(2)"]
        );
    }

    #[test]
    fn any_text_is_read_and_each_call_spans_its_backticks() {
        let (mut random, pieces) =
            (fastrand::Rng::with_seed(18), ["`", "```", "\"", "\\", "(", ")", ",", "|", "é", "a", " ", "["]);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for call in Search::read(&text).calls() {
                assert!(text[call.span.clone()].starts_with('`') && text[call.span.clone()].ends_with('`'), "{text}");
            }
        }
    }
}
