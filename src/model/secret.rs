//! What counts as a secret.

use super::credentials::holds_credentials;
use super::{Node, Step, Text, Value};

/// Endings of key names, compared without case, `_`, `-` or `.`.
const SECRET_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passwordhash",
    "pass4symmkey",
    "token",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "secretkeybase",
    "privatekey",
    "sharedkey",
    "authkey",
    "accountkey",
    "encryptionkey",
    "integrationkey",
    "licensekey",
    "scriptsecurearguments",
    "bindpw",
    "rootpw",
];

/// In nested data these hold secrets. In a stanza they count or name them, as `reload.passwords` does.
const COLLECTION_ENDINGS: &[&str] = &["passwords", "tokens", "secrets", "apikeys", "credentials"];

/// Too short to trust inside a word: `db_pass` is a secret, and `bypass` is not.
const SECRET_LAST_WORDS: &[&str] = &["pass", "pwd", "pw", "psk"];

/// Web servers' directives, which only look like the above.
const LOOKALIKES: &[&str] = &["proxypass", "fastcgipass", "uwsgipass", "grpcpass", "servertokens"];

const ENCRYPTED_PREFIXES: &[&str] =
    &["$1$", "$5$", "$6$", "$7$", "$8$", "$2a$", "$2b$", "$2y$", "$y$", "$apr1$", "ENC[", "$ANSIBLE_VAULT"];

/// A key that the source itself declares secret, in stanzas that start with a prefix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretField {
    pub stanza_prefix: Text,
    pub key: Text,
}

/// The rules for one view: the built-in names, and its declared fields.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    pub fields: Vec<SecretField>,
    /// The first name in a path is a stanza, which says nothing about the settings in it.
    pub has_stanzas: bool,
}

impl Secrets {
    pub fn is_secret_name(name: &[u8]) -> bool {
        (names_one_secret(name) || has_ending(name, COLLECTION_ENDINGS)) && !has_ending(name, LOOKALIKES)
    }

    /// For nested data, where `api.key` is as secret as `api_key`.
    pub fn ends_in_secret_name(path: &[impl AsRef<[u8]>]) -> bool {
        match path {
            [.., parent, last] if last.as_ref().eq_ignore_ascii_case(b"key") => {
                names_one_secret(&[parent.as_ref(), b"key"].concat())
            }
            _ => path.last().is_some_and(|last| Secrets::is_secret_name(last.as_ref())),
        }
    }

    /// Whether any name on a path in nested data marks a secret.
    pub fn is_under_secret_name(path: &[impl AsRef<[u8]>]) -> bool {
        (1..=path.len()).any(|depth| Secrets::ends_in_secret_name(&path[..depth]))
    }

    pub fn is_encrypted(value: &Value) -> bool {
        match value {
            Value::String(text) => has_encrypted_prefix(text),
            other => matches!(other, Value::Vault(_)),
        }
    }

    /// Whether the name of this key, or of a key above it, marks a secret.
    pub fn covers(&self, path: &[Text]) -> bool {
        let declared = |field: &SecretField| matches!(path, [stanza, key] if *key == field.key && (stanza.starts_with(&field.stanza_prefix) || *stanza == *"default"));
        let by_name = match self.has_stanzas {
            true => path
                .get(1)
                .is_some_and(|key| names_one_secret(key) || key.ends_with(b"credentials") && !key.contains(&b'.')),
            false => Secrets::is_under_secret_name(path),
        };
        by_name || self.fields.iter().any(declared)
    }

    pub fn is_secret_text(text: &[u8]) -> bool {
        has_encrypted_prefix(text) || holds_credentials(text)
    }

    /// Whether a value is secret under any name.
    pub fn is_secret_node(node: &Node) -> bool {
        matches!(node.value, Value::Vault(_))
            || node.as_text().is_some_and(|text| Secrets::is_secret_text(text))
            || node.history().iter().any(|step| matches!(step, Step::Secret | Step::SecretKeys))
    }

    /// Whether anything in `node` is secret, by name or by nature.
    pub fn holds_secret(node: &Node) -> bool {
        Secrets::is_secret_node(node)
            || node.children().any(|(name, child)| {
                let has_secret_key = child.child("key").is_some() && Secrets::ends_in_secret_name(&[&name[..], b"key"]);
                Secrets::is_secret_name(&name) || has_secret_key || Secrets::holds_secret(child)
            })
    }

    /// Switches such as `change_own_password = enabled` carry a secret's name and hide nothing. Nor does an empty value.
    pub fn is_harmless(value: &Value) -> bool {
        const SWITCHES: &[&str] = &["", "0", "1", "true", "false", "yes", "no", "enabled", "disabled"];
        match value {
            Value::String(text) => SWITCHES.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())),
            other => matches!(other, Value::Null | Value::Bool(_) | Value::Error(_)),
        }
    }
}

fn has_ending(name: &[u8], endings: &[&str]) -> bool {
    let letters = name.iter().rev().filter(|byte| !matches!(byte, b'_' | b'-' | b'.')).map(u8::to_ascii_lowercase);
    let last = letters.clone().next();
    endings
        .iter()
        .any(|ending| ending.bytes().next_back() == last && letters.clone().take(ending.len()).eq(ending.bytes().rev()))
}

pub(super) fn names_one_secret(name: &[u8]) -> bool {
    let last_word = name.rsplit(|byte| b"_-.:".contains(byte)).next().unwrap_or(name);
    has_ending(name, SECRET_ENDINGS)
        || SECRET_LAST_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word.as_bytes()))
}

fn has_encrypted_prefix(text: &[u8]) -> bool {
    ENCRYPTED_PREFIXES.iter().any(|prefix| text.starts_with(prefix.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_by_their_ending() {
        for name in ["sslPassword", "pass4SymmKey", "token", "remote.s3.secret_key", "db::root_pass", "API-KEY"] {
            assert!(Secrets::is_secret_name(name.as_bytes()), "{name}");
        }
        for name in
            ["minPasswordLength", "bypass", "token_ttl", "key", "SOURCE_KEY", "proxy_pass", "apache::server_tokens"]
        {
            assert!(!Secrets::is_secret_name(name.as_bytes()), "{name}");
        }
    }
}
