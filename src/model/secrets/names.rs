//! What a key's name says about its value.

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::words::{
    IDENTITIES, PASS_DIRECTIVES, PASSED_ON, PLAIN_KEYS, PUBLIC_WORDS, QUALIFIERS, SECRET_KEYS, SECRET_STEMS,
    SECRET_WORDS, SETTINGS, VERBS,
};
use crate::model::{Entries, Key, Node, Syntax, Text};

/// In rising order of what is masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// A rule that finds or rewrites secrets in other data, so `password=` in it is only a pattern.
    Rule,
    /// A checksum, an id or a public key: it looks random, and is no secret.
    Public,
    /// The name says nothing.
    Open,
    /// The path of its URL is the credential.
    Webhook,
    /// Such as `datadog_key`: a secret if the value looks like a password.
    Possible,
    /// Such as `password_banner`: a secret unless the value is prose, a number or an address.
    Likely,
    Secret,
}

/// Longer names are cut to this before they are judged. Nobody writes one.
const LONGEST_NAME: usize = 200;

impl Secrecy {
    pub fn of_name(name: &[u8]) -> Secrecy {
        Secrecy::Open.below(name)
    }

    /// For one key of a map, by its own name or by the name beside it.
    pub fn of_entry(map: &Entries, key: &Key) -> Secrecy {
        Secrecy::of_name(label_of(map, key).unwrap_or(&key.name))
    }

    /// The secrecy of a key with this name, in a map of this secrecy. Puppet's `a::b` counts as `b` in `a`.
    pub fn below(self, name: &[u8]) -> Secrecy {
        let mut secrecy = self;
        for part in name.split(|byte| *byte == b':').filter(|part| !part.is_empty()) {
            let part = &part[part.len().saturating_sub(LONGEST_NAME)..];
            let lower_case: SmallVec<[u8; 64]> = part.iter().map(u8::to_ascii_lowercase).collect();
            let words = words_of(part, &lower_case);
            let own = judge(&words);
            secrecy = match words.last() {
                // A list's index says nothing.
                None => secrecy,
                Some(last) if is_in(SETTINGS, last) => own,
                // `secrets.0.secret_name` says which secret, as it would anywhere else.
                Some(last) if own == Secrecy::Open && words.len() > 1 && *last == b"name" => own,
                // The signal weakens with distance: `credentials.region` is doubtful, and `credentials.key` is not.
                _ if secrecy >= Secrecy::Likely && own >= Secrecy::Possible => Secrecy::Secret,
                _ if secrecy >= Secrecy::Webhook && own != Secrecy::Public => secrecy.max(own),
                _ if secrecy == Secrecy::Secret => Secrecy::Likely,
                _ if secrecy == Secrecy::Public && own == Secrecy::Open => secrecy,
                _ => own,
            };
        }
        secrecy
    }
}

/// The runs of letters, which also end where `camelCase` or `HTTPServer` changes case.
fn words_of<'a>(name: &[u8], lower_case: &'a [u8]) -> SmallVec<[&'a [u8]; 8]> {
    let (mut words, mut start) = (SmallVec::new(), 0);
    for index in 0..=name.len() {
        let is_letter = name.get(index).is_some_and(u8::is_ascii_alphabetic);
        let starts_word = is_letter
            && index > start
            && name[index].is_ascii_uppercase()
            && (name[index - 1].is_ascii_lowercase() || name.get(index + 1).is_some_and(u8::is_ascii_lowercase));
        if !is_letter || starts_word {
            if index > start {
                words.push(&lower_case[start..index]);
            }
            start = if is_letter { index } else { index + 1 };
        }
    }
    words
}

fn is_in(list: &[&str], word: &[u8]) -> bool {
    // The first letter settles most comparisons, for much less than a call to memcmp.
    list.iter().any(|known| known.as_bytes().first() == word.first() && known.as_bytes() == word)
}

fn has_part(word: &[u8], part: &str) -> bool {
    word.windows(part.len()).any(|window| window[0] == part.as_bytes()[0] && window == part.as_bytes())
}

fn judge(words: &[&[u8]]) -> Secrecy {
    let Some(&last) = words.last() else { return Secrecy::Open };
    let is_public =
        || is_in(PUBLIC_WORDS, last) || words.iter().any(|word| is_in(&["public", "sha", "checksum"], word));
    if let Some(place) = (0..words.len()).rfind(|&place| names_a_secret(words, place)) {
        let after = &words[place + 1..];
        let is_about_it = !after.is_empty() && (is_in(SETTINGS, last) || is_in(IDENTITIES, last));
        return match () {
            () if is_about_it && is_public() => Secrecy::Public,
            () if is_about_it => Secrecy::Open,
            () if is_in(VERBS, words[0]) => Secrecy::Possible,
            () if after.iter().all(|word| is_in(QUALIFIERS, word)) => Secrecy::Secret,
            // Dashboards and parsers have tokens too.
            () if words[place] == b"token" => Secrecy::Possible,
            () => Secrecy::Likely,
        };
    }
    if is_in(SETTINGS, last) && !is_public() {
        return Secrecy::Open;
    }
    match words {
        [b"vault", _, ..] if !is_public() => Secrecy::Likely,
        [.., before, b"key" | b"keys"] if is_in(PLAIN_KEYS, before) => Secrecy::Public,
        _ if is_public() => Secrecy::Public,
        _ if words.iter().any(|word| has_part(word, "webhook")) => Secrecy::Webhook,
        _ if words.iter().any(|word| word.ends_with(b"key") || is_in(&["keys", "salt", "auth", "sig"], word)) => {
            Secrecy::Possible
        }
        _ => Secrecy::Open,
    }
}

fn names_a_secret(words: &[&[u8]], place: usize) -> bool {
    let (word, before) = (words[place], place.checked_sub(1).map_or(&b""[..], |before| words[before]));
    match word {
        b"key" | b"keys" => is_in(SECRET_KEYS, before),
        b"pass" => !is_in(PASS_DIRECTIVES, before) && !words.get(place + 1).is_some_and(|next| is_in(PASSED_ON, next)),
        b"tokens" => !is_in(&["server", "header", "body"], before),
        b"arguments" => before == b"secure",
        // Each stem has one of these letters, and most words are settled by the lack of them.
        _ if word.len() < 5 || !word.iter().any(|letter| matches!(letter, b'p' | b'c' | b'k')) => {
            is_in(SECRET_WORDS, word)
        }
        _ => is_in(SECRET_WORDS, word) || has_secret_stem(word) || is_a_slip_from_secret(word),
    }
}

fn has_secret_stem(word: &[u8]) -> bool {
    SECRET_STEMS.iter().any(|stem| has_part(word, stem)) || word.ends_with(b"token")
}

fn is_a_slip_from_secret(word: &[u8]) -> bool {
    let ends_like = |right: &str| {
        let endings =
            (right.len() - 1..=right.len() + 1).filter_map(|length| word.get(word.len().checked_sub(length)?..));
        endings.into_iter().any(|ending| is_one_slip(ending, right.as_bytes()))
    };
    ends_like("password")
        || ["passphrase", "secret"].iter().any(|right| is_one_slip(word, right.as_bytes()))
        || word == b"tokne"
}

/// One letter added, lost, changed or swapped with its neighbour.
fn is_one_slip(written: &[u8], right: &[u8]) -> bool {
    // One slip leaves an end as it is, which is much quicker to see than the distance.
    written.len().abs_diff(right.len()) <= 1
        && (written.get(..2) == right.get(..2) || written.ends_with(&right[right.len().saturating_sub(2)..]))
        && strsim::osa_distance(&written.to_str_lossy(), &right.to_str_lossy()) <= 1
}

/// A key that the source itself declares secret, in stanzas that start with a prefix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeclaredField {
    pub stanza_prefix: Text,
    pub key: Text,
}

/// What a system knows about the keys of one view, beyond what their names say.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub fields: Vec<DeclaredField>,
    /// How the keys start whose values are rules for other data.
    pub rule_prefixes: &'static [&'static str],
}

impl Declared {
    pub fn secrecy_of(&self, syntax: Syntax, path: &[Text]) -> Secrecy {
        match (syntax, path) {
            (Syntax::Conf, [stanza, key]) => {
                self.by_declaration(stanza, key).unwrap_or_else(|| Secrecy::of_setting(key))
            }
            // A stanza's name says nothing about the settings in it.
            (Syntax::Conf, _) => Secrecy::Open,
            (Syntax::Nested, _) => {
                let mut secrecy = Secrecy::Open;
                for (depth, name) in path.iter().enumerate() {
                    secrecy = in_map(secrecy, path[..depth].last(), name);
                }
                secrecy
            }
        }
    }

    pub(super) fn by_declaration(&self, stanza: &[u8], key: &[u8]) -> Option<Secrecy> {
        let is_declared = |field: &DeclaredField| {
            (stanza.starts_with(&field.stanza_prefix) || stanza == b"default")
                && (key.eq_ignore_ascii_case(&field.key) || key.len() > 5 && is_one_slip(key, &field.key))
        };
        if self.fields.iter().any(is_declared) {
            return Some(Secrecy::Secret);
        }
        let is_rule = |prefix: &&str| key.first() == prefix.as_bytes().first() && key.starts_with(prefix.as_bytes());
        self.rule_prefixes.iter().any(is_rule).then_some(Secrecy::Rule)
    }
}

impl Secrecy {
    /// For a key in a .conf.
    pub(super) fn of_setting(key: &[u8]) -> Secrecy {
        // In `password: abc=def` the key runs up to the `=`, and its first word is the name that was meant.
        let meant = key.split(|byte| b": \t".contains(byte)).next().unwrap_or(key);
        if meant.len() < key.len() { Secrecy::of_name(meant).max(Secrecy::of_name(key)) } else { Secrecy::of_name(key) }
    }
}

/// Like [`Secrecy::below`], and `api.key` is as secret as `api_key`.
pub(super) fn in_map(secrecy: Secrecy, parent: Option<&Text>, name: &[u8]) -> Secrecy {
    match parent {
        Some(parent) if name.eq_ignore_ascii_case(b"key") => secrecy.below(&[parent, &b"_key"[..]].concat()),
        _ => secrecy.below(name),
    }
}

/// In `{name: DB_PASSWORD, value: x}`, the name of `x`.
pub(super) fn label_of<'a>(map: &'a Entries, key: &Key) -> Option<&'a Text> {
    if key.name != *"value" {
        return None;
    }
    ["name", "key"].iter().find_map(|label| map.get(&Key::from(*label))).and_then(Node::as_text)
}
