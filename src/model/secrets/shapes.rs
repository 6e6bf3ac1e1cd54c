//! What a value looks like, whatever its name is.

use bstr::ByteSlice;

const ENCRYPTED_PREFIXES: &[&str] = &[
    "$1$", "$5$", "$6$", "$7$", "$8$", "$2a$", "$2b$", "$2y$", "$y$", "$apr1$", "$argon2", "$pbkdf2", "{SSHA}",
    "{SHA}", "{CRYPT}", "ENC[", "$ANSIBLE_VAULT", "SCRAM-SHA-256$",
];

/// How vendors start their tokens, so that scanners can find them.
const TOKEN_PREFIXES: &[&str] = &[
    "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxr-", "xapp-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
    "glpat-", "glrt-", "gldt-", "AKIA", "ASIA", "AIza", "ya29.", "GOCSPX-", "sk_live_", "sk_test_", "rk_live_",
    "whsec_", "sk-", "SG.", "hvs.", "hvb.", "npm_", "pypi-AgE", "dop_v1_", "dckr_pat_", "hf_", "shpat_", "glsa_",
    "NRAK-", "AGE-SECRET-KEY-",
];

const PUBLIC_MARKS: &[&str] =
    &["AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj", "AAAAGnNr", "BEGIN CERTIFICATE", "PUBLIC KEY", "v=DKIM1"];

pub fn is_encrypted(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    // `$1$2` is how a regex's groups are put together.
    let is_groups = || {
        text[0] == b'$'
            && text[1].is_ascii_digit()
            && (text.find_byteset(b" :").is_some() || text.iter().all(|byte| byte.is_ascii_digit() || *byte == b'$'))
    };
    matches!(text, [b'$' | b'{' | b'E' | b'S', ..])
        && ENCRYPTED_PREFIXES.iter().any(|prefix| text.len() > prefix.len() && text.starts_with(prefix.as_bytes()))
        && !is_groups()
}

/// `change_own_password = enabled` carries a secret's name and hides nothing. Nor does an empty value.
pub fn is_switch(text: &[u8]) -> bool {
    const SWITCHES: &[&str] = &[
        "", "0", "1", "true", "false", "yes", "no", "on", "off", "enabled", "disabled", "none", "null", "absent",
        "present",
    ];
    text.len() <= 8 && SWITCHES.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

/// Under a secret's name: the place of a file, a public key, or a blank to fill in.
pub fn hides_nothing(text: &[u8]) -> bool {
    let is_blank = match text {
        [b'<', inside @ .., b'>'] => inside.iter().all(|byte| byte.is_ascii_lowercase() || b" _-".contains(byte)),
        b"%s" => true,
        // A weight, as each word has in Splunk's models of sourcetypes.
        [b'0', b'.', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        _ => text.iter().all(|byte| b"*!#\"'".contains(byte)),
    };
    is_blank || is_file(text) || is_public(text)
}

fn is_file(text: &[u8]) -> bool {
    const STARTS: &[&str] = &[
        "/etc/", "/opt/", "/var/", "/usr/", "/srv/", "/home/", "/root/", "/run/", "~/", "$SPLUNK_", "puppet:///",
        "file://",
    ];
    const ENDS: &[&str] = &[".pem", ".key", ".crt", ".p12", ".jks", ".keytab", ".json", ".yml", ".gpg", ".asc", ".pub"];
    !text.contains(&b'\n')
        && !text.contains(&b'@')
        && (STARTS.iter().any(|start| text.starts_with(start.as_bytes()))
            || ENDS.iter().any(|end| text.ends_with(end.as_bytes())))
}

pub fn is_public(text: &[u8]) -> bool {
    text.len() > 20 && PUBLIC_MARKS.iter().any(|mark| text.contains_str(mark)) && !text.contains_str("PRIVATE KEY")
}

/// Prose, a small number or an address, in which only a credential is worth masking.
pub fn is_ordinary(text: &[u8]) -> bool {
    let is_number = text.len() <= 5 && text[0].is_ascii_digit();
    let words = || text.fields_with(char::is_whitespace);
    let is_prose = text.find_byteset(b"\n#").is_none() && words().count() > 4 && !words().any(is_like_a_password);
    is_number || is_prose || text.contains_str("://") || text.starts_with(b"/") && !is_like_a_password(text)
}

/// One word that is neither a name nor a path.
pub fn is_like_a_password(text: &[u8]) -> bool {
    let has = |kind: fn(&u8) -> bool| text.iter().any(kind);
    let is_a_name = text.split(|byte| b"_-./:".contains(byte)).all(|word| {
        let letters = word.trim_end_with(|c| c.is_ascii_digit());
        letters.iter().all(u8::is_ascii_alphabetic) && word.len() < 20
    }) && text.find_byteset(b"_-./:").is_some();
    text.len() >= 6
        && !has(u8::is_ascii_whitespace)
        && (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) && !is_a_name || is_random(text))
        && !text.contains_str("://")
        && !hides_nothing(text)
}

/// Under a secret's name: neither protected, nor an example that is meant to be replaced.
pub fn is_clear_credential(text: &[u8]) -> bool {
    const EXAMPLES: &[&str] = &[
        "example", "changeme", "change_me", "change-me", "your", "xxx", "dummy", "placeholder", "replace", "redacted",
        "todo",
    ];
    const TYPES: &[&str] = &["string", "password", "secret", "token", "unset", "undefined"];
    let lower_case = text.to_ascii_lowercase();
    let is_key_block = text.contains_str("PRIVATE KEY");
    text.len() >= 4
        && !is_encrypted(text)
        && !text.starts_with(b"<")
        && (is_key_block || text.fields_with(char::is_whitespace).count() == 1 && !text.contains_str("://"))
        && !TYPES.iter().any(|word| lower_case == word.as_bytes())
        && (is_key_block || !EXAMPLES.iter().any(|word| lower_case.contains_str(word)))
}

pub fn is_vendor_token(word: &[u8]) -> bool {
    let is_jwt = word.starts_with(b"eyJ") && word.iter().filter(|byte| **byte == b'.').count() >= 2;
    let is_token = |prefix: &&str| {
        word.strip_prefix(prefix.as_bytes()).is_some_and(|rest| {
            let is_mixed = rest.iter().any(u8::is_ascii_digit) || rest.iter().any(u8::is_ascii_uppercase);
            // A short prefix is also how some names start.
            rest.len() >= 10
                && is_mixed
                && (prefix.len() > 4 || rest.split(|byte| b"-_.".contains(byte)).any(|run| run.len() >= 10))
        })
    };
    word.len() > 12
        && (is_jwt || TOKEN_PREFIXES.iter().any(|prefix| prefix.as_bytes()[..2] == word[..2] && is_token(prefix)))
}

/// Long, and changing between lower case, upper case and digits far more often than names do.
pub fn is_random(word: &[u8]) -> bool {
    if word.len() < 20 || !word.iter().any(u8::is_ascii_lowercase) || !word.iter().any(u8::is_ascii_uppercase) {
        return false;
    }
    let kind = |byte: &u8| u8::from(byte.is_ascii_uppercase()) + 2 * u8::from(byte.is_ascii_digit());
    let (mut pairs, mut changes) = (0, 0);
    for pair in word.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric)) {
        pairs += 1;
        // A capital and then a small letter is how every word in CamelCase starts.
        changes += usize::from(kind(&pair[0]) != kind(&pair[1]) && (kind(&pair[0]), kind(&pair[1])) != (1, 0));
    }
    pairs >= 19 && 10 * pairs >= 8 * word.len() && 100 * changes >= 28 * pairs
}

/// As long as a key of 128 bits, in one case of letters and in digits, as hexadecimal and base 32 are.
pub fn is_long_code(word: &[u8]) -> bool {
    word.len() >= 32
        && word.iter().all(u8::is_ascii_alphanumeric)
        && word.iter().filter(|byte| byte.is_ascii_digit()).count() >= 4
        && word.iter().any(u8::is_ascii_lowercase) != word.iter().any(u8::is_ascii_uppercase)
}
