//! Env files: `NAME=value` lines. Nothing is expanded.

use crate::model::SourcePath;

use crate::model::{Error, Origin, Result, Text, Weigh};

pub struct Assignment {
    pub name: String,
    pub text: String,
    pub is_quoted: bool,
    pub origin: Origin,
}

/// In written order, repeats included.
pub struct EnvFile(pub Vec<Assignment>);

impl Weigh for EnvFile {
    fn weight(&self) -> usize {
        self.0.iter().map(|line| size_of::<Assignment>() + line.name.len() + line.text.len()).sum()
    }
}

pub fn parse(path: &SourcePath, bytes: Text) -> Result<EnvFile> {
    let text = super::decode(bytes).text;
    let source = std::str::from_utf8(&text).map_err(|error| {
        let line = super::LineIndex::new(&text).line_at(error.valid_up_to());
        Error::invalid(&Origin::new(path.clone(), line), "the text is not UTF-8")
    })?;
    let (mut assignments, mut lines) = (Vec::new(), source.lines().zip(1..));
    while let Some((line, number)) = lines.next() {
        let (line, origin) = (line.trim_start(), Origin::new(path.clone(), number));
        let fail = |cause| Error::invalid(&origin, cause);
        if line.trim_end().contains('\r') {
            return Err(fail("a carriage return stands inside the line; save the file with LF or CRLF line ends"));
        }
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let line = line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(line);
        let assignment = line.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, written) = assignment.ok_or_else(|| fail("the line is not NAME=value"))?;
        let (text, is_quoted) = match written.trim_start().split_at_checked(1) {
            Some((quote @ ("\"" | "'"), rest)) => {
                (quoted(rest, lines.by_ref().map(|(line, _)| line), quote == "\"").map_err(fail)?, true)
            }
            _ => (written.replace("\t#", " #").split(" #").next().unwrap_or_default().trim().to_owned(), false),
        };
        assignments.push(Assignment { name: name.trim().to_owned(), text, is_quoted, origin });
    }
    Ok(EnvFile(assignments))
}

/// `first` follows the opening quote, and the value may go on over the `later` lines.
fn quoted<'a>(
    first: &'a str,
    mut later: impl Iterator<Item = &'a str>,
    is_double: bool,
) -> Result<String, &'static str> {
    let (mut text, mut rest) = (String::new(), first.chars());
    loop {
        match (rest.next(), is_double) {
            (Some('"'), true) | (Some('\''), false) => break,
            (Some('\\'), true) => match rest.next() {
                Some('n') => text.push('\n'),
                Some(c @ ('"' | '\\' | '$')) => text.push(c),
                other => text.extend(std::iter::once('\\').chain(other)),
            },
            (Some(c), _) => text.push(c),
            (None, _) => {
                rest = later.next().ok_or("the quote is never closed")?.chars();
                text.push('\n');
            }
        }
    }
    match rest.as_str().trim_start().chars().next() {
        None | Some('#') => Ok(text),
        Some(_) => Err("text follows the closing quote; put the whole value in one pair of quotes"),
    }
}
