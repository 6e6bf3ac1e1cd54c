//! The scripts of `SEDCMD-*`: `s/regex/replacement/flags` and `y/from/to/`, separated by spaces.

use pcre2::bytes::Regex;

use super::regex;

/// No event that Splunk keeps comes near this, and a script that doubles its text could otherwise fill the memory.
pub const LONGEST_RESULT: usize = 1 << 20;

pub enum Command {
    /// `only` counts matches from 1. Without it, all are replaced.
    Replace {
        regex: Regex,
        replacement: String,
        only: Option<usize>,
    },
    Translate {
        from: Vec<char>,
        to: Vec<char>,
    },
}

pub fn parse(script: &str) -> Result<Vec<Command>, String> {
    let (mut commands, mut rest) = (Vec::new(), script.trim_start());
    while !rest.is_empty() {
        let &[verb @ (b's' | b'y'), delimiter @ (b'!'..=b'/' | b':'..=b'@' | b'|' | b'~'), ..] = rest.as_bytes() else {
            return Err("each command must start with s/ or y/".to_owned());
        };
        let unclosed = || format!("a command needs three of its {}", delimiter as char);
        let (first, after) = until(&rest[2..], delimiter).ok_or_else(unclosed)?;
        let (second, after) = until(after, delimiter).ok_or_else(unclosed)?;
        let (flags, after) = after.split_once(char::is_whitespace).unwrap_or((after, ""));
        if !flags.chars().all(|flag| flag.is_ascii_digit() || "gim".contains(flag)) {
            return Err(format!("only g or a number may follow the third {}", delimiter as char));
        }
        commands.push(if verb == b's' {
            let only = if flags.contains('g') { None } else { Some(flags.parse().unwrap_or(1)) };
            Command::Replace { regex: regex::compile(first)?, replacement: second.to_owned(), only }
        } else {
            Command::Translate { from: unescape(first).chars().collect(), to: unescape(second).chars().collect() }
        });
        rest = after.trim_start();
    }
    Ok(commands)
}

/// The text before the first `delimiter` that no backslash escapes, and the text after it.
fn until(text: &str, delimiter: u8) -> Option<(&str, &str)> {
    let mut at = 0;
    while *text.as_bytes().get(at)? != delimiter {
        at += if text.as_bytes()[at] == b'\\' { 2 } else { 1 };
    }
    Some((&text[..at], &text[at + 1..]))
}

fn unescape(text: &str) -> String {
    text.replace(r"\/", "/").replace(r"\n", "\n")
}

impl Command {
    pub fn apply(&self, text: &str) -> Result<String, String> {
        match self {
            Command::Translate { from, to } => {
                let translate = |c| from.iter().zip(to).find(|(from, _)| **from == c).map_or(c, |(_, to)| *to);
                Ok(text.chars().map(translate).collect())
            }
            Command::Replace { regex, replacement, only } => {
                let (mut result, mut copied, replacement) = (Vec::new(), 0, unescape(replacement));
                for (number, captures) in (1..).zip(regex.captures_iter(text.as_bytes())) {
                    let captures = captures.map_err(|error| regex::cause(&error))?;
                    let Some(whole) = captures.get(0) else { continue };
                    if only.is_none_or(|only| only == number) && whole.start() >= copied {
                        result.extend(&text.as_bytes()[copied..whole.start()]);
                        result.extend(regex::fill(&replacement, '\\', |n| regex::group_text(&captures, n)).bytes());
                        copied = whole.end();
                    }
                    if result.len() > LONGEST_RESULT {
                        return Err("the event grows past 1 MiB".to_owned());
                    }
                }
                result.extend(&text.as_bytes()[copied..]);
                Ok(String::from_utf8_lossy(&result).into_owned())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_script_is_read_and_one_that_puts_back_its_match_changes_nothing() {
        let pieces = ["s/", "y/", "/", "\\", "a", "é", "(", ")", "*", "g", " ", "\\1"];
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..3000 {
            let mut text = || (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let (script, event) = (text(), text());
            for command in parse(&script).unwrap_or_default() {
                assert!(command.apply(&event).is_ok_and(|result| result.len() < LONGEST_RESULT) || !event.is_ascii());
            }
            assert_eq!(parse(r"s/(a+|é)/\1/g").unwrap()[0].apply(&event), Ok(event));
        }
    }
}
