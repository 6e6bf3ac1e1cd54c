//! Credentials inside a longer text, found by their shape or by what stands before them.

use std::ops::Range;

use bstr::ByteSlice;

use super::names::Secrecy;
use super::{MASKED, Part, references, shapes};

const HEADER: &[u8] = b"authorization";

/// What kind of text is searched.
#[derive(Clone, Copy, PartialEq)]
pub enum Scan {
    Value,
    /// A value that is meant to look random.
    Public,
    /// A value in which any URL is a webhook.
    Webhook,
    /// A pattern for other data.
    Rule,
    /// Our own sentences, where a colon after a name is only punctuation.
    Message,
}

pub fn credentials_in(text: &[u8], scan: Scan) -> Vec<Part> {
    if text.len() < 5 {
        return Vec::new();
    }
    let mut search = Search { text, scan, found: Vec::new() };
    if shapes::is_encrypted(text) && scan != Scan::Message {
        return vec![Part { range: 0..text.len(), is_exposed: false }];
    }
    // Every value and every key comes through here, and nearly all are settled by the signs that they lack.
    let signs = Signs::of(text);
    if signs.option {
        search.private_keys();
    }
    if signs.address || signs.option || signs.capital && text.contains(&b'B') {
        let words = words_of(text);
        for (place, word) in words.iter().enumerate() {
            search.address(word.clone());
            search.after_announcement(&words, place);
        }
    }
    if signs.digit || signs.capital {
        search.tokens();
    }
    if signs.assignment && scan != Scan::Rule {
        search.assignments();
    }
    search.found
}

/// What a text has that a credential in it would need.
#[derive(Default)]
struct Signs {
    address: bool,
    /// A dash that starts a word, or two in a row.
    option: bool,
    assignment: bool,
    digit: bool,
    capital: bool,
}

impl Signs {
    fn of(text: &[u8]) -> Signs {
        let mut signs = Signs { option: text[0] == b'-', ..Signs::default() };
        // With no branch in it, this loop is done many bytes at a time.
        for (&before, &byte) in text.iter().zip(&text[1..]) {
            signs.address |= (byte == b'@') | (before == b':') & (byte == b'/');
            signs.option |= (byte == b'-') & !before.is_ascii_alphanumeric();
            signs.assignment |= (byte == b'=') | (byte == b':');
            signs.digit |= byte.is_ascii_digit();
            signs.capital |= before.is_ascii_uppercase() | byte.is_ascii_uppercase();
        }
        signs
    }
}

/// Between white space. A reference is part of its word, whatever it holds.
fn words_of(text: &[u8]) -> Vec<Range<usize>> {
    let (mut words, mut start, mut index) = (Vec::new(), 0, 0);
    while index <= text.len() {
        if text.get(index).is_none_or(u8::is_ascii_whitespace) {
            if start < index {
                words.push(start..index);
            }
            start = index + 1;
        }
        index += references::reference_length(&text[index..]).unwrap_or(1);
    }
    words
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-')
}

struct Search<'a> {
    text: &'a [u8],
    scan: Scan,
    found: Vec<Part>,
}

impl Search<'_> {
    /// Takes a stretch for a secret, unless it only points to one or matches one.
    fn add(&mut self, range: Range<usize>, is_certain: bool) {
        let secret = &self.text[range.clone()];
        let is_pattern = ["[^", "(?", "\\w", "\\S", "\\d", ".*", ".+", "\\1", "###", "***"]
            .iter()
            .any(|mark| secret.contains_str(mark));
        if shapes::is_switch(secret)
            || shapes::hides_nothing(secret)
            || is_pattern
            || secret.starts_with(MASKED.as_bytes())
        {
            return;
        }
        let is_exposed = is_certain && shapes::is_clear_credential(secret);
        for literal in references::literal_parts(secret) {
            let is_exposed = is_exposed && literal.len() == secret.len();
            self.found.push(Part { range: range.start + literal.start..range.start + literal.end, is_exposed });
        }
    }

    fn private_keys(&mut self) {
        let mut done = 0;
        while let Some(start) = self.text[done..].find("-----BEGIN ").map(|start| done + start) {
            let label = &self.text[start..self.text.len().min(start + 50)];
            done = start + 1;
            if label.contains_str("PRIVATE KEY") {
                let end = self.text[start..].find("-----END").map(|end| start + end + "-----END".len());
                let closed = end.and_then(|end| Some(end + self.text[end..].find("-----")? + "-----".len()));
                done = closed.unwrap_or(self.text.len());
                self.found.push(Part { range: start..done, is_exposed: self.scan != Scan::Rule });
            }
        }
    }

    /// The password in `scheme://user:pw@host`, `user:pw@host` or JDBC's `user/pw@host`, and a webhook's path.
    fn address(&mut self, word: Range<usize>) {
        let whole = &self.text[word.clone()];
        if !whole.contains(&b':') {
            return;
        }
        let starts: Vec<usize> = whole.find_iter("://").map(|start| start + "://".len()).collect();
        for (place, &start) in starts.iter().enumerate() {
            let end = starts.get(place + 1).map_or(whole.len(), |next| next - "://".len());
            self.url(word.start + start..word.start + end);
        }
        let bare = &whole[..starts.first().map_or(whole.len(), |start| start - "://".len())];
        let Some(at) = bare.rfind_byte(b'@') else { return };
        let Some(colon) = bare[..at].find_byte(b':') else { return };
        let user = bare[..colon].rsplit(|byte| !is_in_name(byte)).next().unwrap_or_default();
        if user == b"jdbc" {
            if let Some(slash) = bare[..at].find_byte(b'/') {
                self.add(word.start + slash + 1..word.start + at, true);
            }
            return;
        }
        // `mailto:ann@example.com` and `user:ann@example.com` are addresses, unless a port or the password shows otherwise.
        let (password, host) = (&bare[colon + 1..at], &bare[at + 1..]);
        let is_address =
            ["", "mailto", "sip", "smtp", "user", "group", "serviceAccount"].iter().any(|word| user == word.as_bytes())
                && !(user == b"user" && (host.contains(&b':') || shapes::is_like_a_password(password)));
        let is_host = host.first().is_some_and(|first| first.is_ascii_alphanumeric() || b"{%$[".contains(first))
            && !host.starts_with(b"sha256:");
        if is_host && !is_address && !password.starts_with(b":") {
            self.add(word.start + colon + 1..word.start + at, false);
        }
    }

    /// `range` starts after the `://`.
    fn url(&mut self, range: Range<usize>) {
        let url = &self.text[range.clone()];
        let path = url.find_byte(b'/').unwrap_or(url.len());
        // A password may hold a slash. Then what follows the colon is no port.
        let has_port = url[..path].rsplit_once_str(":").is_none_or(|(_, port)| port.iter().all(u8::is_ascii_digit));
        let at = url[..path].rfind_byte(b'@').or_else(|| url.rfind_byte(b'@').filter(|_| !has_port));
        if let Some(at) = at {
            match url[..at].find_byte(b':') {
                Some(colon) => self.add(range.start + colon + 1..range.start + at, true),
                None if at >= 12 && shapes::is_like_a_password(&url[..at]) => {
                    self.add(range.start..range.start + at, false)
                }
                None => {}
            }
        }
        let is_webhook = url.starts_with(b"hooks.")
            || ["webhook", "/hooks/", "telegram.org/bot"].iter().any(|mark| url.contains_str(mark));
        if (is_webhook || self.scan == Scan::Webhook) && path < url.len() {
            let end = path + url[path..].find_byteset(b"\"',]").unwrap_or(url.len() - path);
            let is_a_code = |part: &[u8]| shapes::is_like_a_password(part) || part.len() >= 20;
            if url.starts_with(b"hooks.") || url[path..end].split_str("/").any(is_a_code) {
                self.add(range.start + path + 1..range.start + end, url.starts_with(b"hooks."));
            }
        }
    }

    /// The word after `--password`, `-u` or `Bearer`.
    fn after_announcement(&mut self, words: &[Range<usize>], place: usize) {
        let word = self.text[words[place].clone()].trim_start_with(|c| "\"'[".contains(c));
        let program_is = |name: &str| {
            words[place.saturating_sub(8)..place].iter().any(|word| self.text[word.clone()].contains_str(name))
        };
        if word.len() > 2 && word.starts_with(b"-p") && program_is("mysql") {
            return self.add(self.value_at(words[place].end - word.len() + 2, b""), true);
        }
        let login = ["--user=", "--auth=", "-u"].iter().find_map(|option| word.strip_prefix(option.as_bytes()));
        if let Some(login) = login.filter(|login| login.contains(&b':')) {
            return self.after_colon(self.value_at(words[place].end - login.len(), b""));
        }
        let Some(next) = words.get(place + 1).filter(|next| self.text[next.start] != b'-') else { return };
        let takes_password = match word {
            b"-u" | b"-U" | b"--user" | b"-auth" | b"--auth" | b"--proxy-user" => {
                return self.after_colon(self.value_at(next.start, b""));
            }
            b"-p" => program_is("sshpass") || program_is("login"),
            b"-a" => program_is("redis-cli"),
            [b'-', ..] => word.iter().all(is_in_name) && Secrecy::of_name(word) == Secrecy::Secret,
            _ => word.ends_with(b"Bearer") && self.text[next.clone()].iter().any(|byte| !byte.is_ascii_lowercase()),
        };
        if takes_password {
            self.add(self.value_at(next.start, b""), true);
        }
    }

    fn after_colon(&mut self, login: Range<usize>) {
        if let Some(colon) = self.text[login.clone()].find_byte(b':')
            && !self.text[login.start..login.start + colon].iter().all(u8::is_ascii_digit)
        {
            self.add(login.start + colon + 1..login.end, true);
        }
    }

    /// The value that starts here: between its quotes, or else up to white space, a quote or one of `ends`.
    fn value_at(&self, start: usize, ends: &[u8]) -> Range<usize> {
        let start = start + usize::from(self.text[start..].starts_with(b"\\\""));
        if let Some(&quote @ (b'"' | b'\'')) = self.text.get(start) {
            let mut end = start + 1;
            while self.text.get(end).is_some_and(|byte| *byte != quote) {
                let is_escape = self.text[end] == b'\\' && !self.text[..start].ends_with(b"\\");
                end += references::reference_length(&self.text[end..]).unwrap_or(1 + usize::from(is_escape));
            }
            return start + 1..end.min(self.text.len());
        }
        let mut end = start;
        while self.text.get(end).is_some_and(|byte| !byte.is_ascii_whitespace() && !ends.contains(byte)) {
            end += references::reference_length(&self.text[end..]).unwrap_or(1);
        }
        // What closes a quote or a stanza's header around the value is no part of it.
        start..start + self.text[start..end].trim_end_with(|c| "\"']".contains(c)).len()
    }

    /// `name=value`, `name: value` and `"name" => "value"`, where the name is a secret's.
    fn assignments(&mut self) {
        let (text, mut done) = (self.text, 0);
        while let Some(sign) = text[done..].find_byteset(b"=:").map(|sign| done + sign) {
            let before = text[done..sign].trim_end_with(|c| " \t\"'\\!".contains(c));
            let name = before.rsplit(|byte| !is_in_name(byte)).next().unwrap_or_default();
            let lead = text[..done + before.len() - name.len()].trim_end_with(|c| " \t-".contains(c));
            done = sign + 1;
            let is_colon = text[sign] == b':';
            let is_line_start = lead.last().is_none_or(|last| *last == b'\n');
            let is_header = name[name.len().saturating_sub(HEADER.len())..].eq_ignore_ascii_case(HEADER);
            // Elsewhere a colon follows a file's name or ends a phrase.
            let may_assign = !is_colon
                || is_header
                || self.scan != Scan::Message && !lead.ends_with(b"/") && !matches!(text.get(done), Some(b':' | b'/'));
            let secrecy = if may_assign && name.len() > 1 { Secrecy::of_name(name) } else { Secrecy::Open };
            if secrecy < Secrecy::Possible {
                continue;
            }
            let rest = text[done..].strip_prefix(b">").unwrap_or(&text[done..]);
            let start = text.len() - rest.trim_start_with(|c| c == ' ' || c == '\t').len();
            let mut value =
                self.value_at(start, if lead.ends_with(b"&") || lead.ends_with(b"?") { b"&" } else { b";" });
            if is_header {
                value = self.after_scheme(value);
            } else if is_line_start && start > done && value.start == start && self.scan != Scan::Message {
                value.end = text[start..].find_byte(b'\n').map_or(text.len(), |end| start + end);
            }
            let written = &text[value.clone()];
            let is_call = value.start == start
                && written.find_byte(b'(').is_some_and(|open| written[..open].iter().all(u8::is_ascii_lowercase));
            let is_phrase = is_colon && !is_header && !is_line_start && value.start == start;
            let is_secret = match secrecy {
                _ if is_call || written.is_empty() => false,
                Secrecy::Secret if !is_phrase => true,
                Secrecy::Likely if !is_phrase => !shapes::is_ordinary(written),
                _ => shapes::is_like_a_password(written),
            };
            if is_secret {
                let is_certain = secrecy == Secrecy::Secret && shapes::is_like_a_password(written);
                done = value.end;
                self.add(value, is_certain);
            }
        }
    }

    /// In `Basic abc`, the `abc`.
    fn after_scheme(&self, value: Range<usize>) -> Range<usize> {
        let scheme = self.text[value.clone()].fields_with(char::is_whitespace).next().unwrap_or_default();
        let end = value.start + scheme.len();
        let has_scheme = scheme.iter().all(u8::is_ascii_alphabetic) && self.text.get(end) == Some(&b' ');
        match () {
            () if !has_scheme => value,
            () if end < value.end => end + 1..value.end,
            () => self.value_at(end + 1, b""),
        }
    }

    /// Vendors' tokens, hashes and long random strings.
    fn tokens(&mut self) {
        let looks_for_random = self.scan != Scan::Public && self.scan != Scan::Rule;
        let mut start = 0;
        for word in self.text.split(|byte| !is_in_name(byte) && !matches!(byte, b'+' | b'/' | b'$')) {
            let range = start..start + word.len();
            start = range.end + 1;
            // No key is as long as the upper limit, and a picture or a sound in base 64 is.
            if word.len() >= 20_000 || word.len() < 12 && !word.contains(&b'$') {
                continue;
            }
            let padding = self.text[range.end..].iter().take(2).take_while(|byte| **byte == b'=').count();
            if let Some(hash) = word.find_byte(b'$').filter(|start| shapes::is_encrypted(&word[*start..])) {
                self.found.push(Part { range: range.start + hash..range.end + padding, is_exposed: false });
            }
            if looks_for_random && !word.contains(&b'.') && shapes::is_random(word) {
                self.found.push(Part { range: range.start..range.end + padding, is_exposed: false });
            }
            let mut part_start = range.start;
            for part in word.split(|byte| *byte == b'/') {
                let range = part_start..part_start + part.len();
                part_start = range.end + 1;
                // A long code in a longer text is nearly always a checksum or a commit.
                let is_code = self.scan == Scan::Value && part.len() == self.text.len() && shapes::is_long_code(part);
                let is_token = shapes::is_vendor_token(part);
                if is_token || is_code || looks_for_random && !part.contains(&b'.') && shapes::is_random(part) {
                    self.found.push(Part { range, is_exposed: is_token && shapes::is_clear_credential(part) });
                }
            }
        }
        if !self.found.is_empty() && shapes::is_public(self.text) {
            self.found.retain(|part| part.is_exposed);
        }
    }
}
