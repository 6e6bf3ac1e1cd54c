//! Secrets inside a longer text.

use bstr::ByteSlice;

use super::secret::names_one_secret;

/// A private key, a URL with `user:password@`, or a `password=` in a URL, a connection string, options or an INI text.
pub fn holds_credentials(text: &[u8]) -> bool {
    let has_password = |rest: &[u8]| {
        let authority = rest.split(|byte| b"/ \n".contains(byte)).next().unwrap_or_default();
        authority.rsplit_once_str("@").is_some_and(|(user, _)| user.contains(&b':'))
    };
    // Every value comes through here, and a search for one byte costs much less to set up than one for a word.
    text.contains(&b'@') && text.split_str("://").skip(1).any(has_password)
        || has_password_parameter(text)
        || has_password_word(text)
        || text.len() > 60 && text.contains(&b'Y') && text.contains_str("PRIVATE KEY-----")
}

fn has_password_parameter(text: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let is_password = |parameter: &[u8]| {
        let mut sides = parameter.splitn(2, |byte| *byte == b'=').map(<[u8]>::trim_ascii);
        sides.next().zip(sides.next()).is_some_and(|(name, value)| {
            !matches!(value, [] | [b'*' | b'$', ..]) && name.iter().all(is_in_name) && names_one_secret(name)
        })
    };
    // How the text begins says what it is, which keeps out searches and patterns that only mention passwords.
    let separators: &[u8] = match text.iter().find(|byte| !is_in_name(byte) && !b" +".contains(byte)) {
        _ if text.starts_with(b"-") => b" ",
        Some(b':') => b"?&;",
        Some(b'=') => b";\n",
        Some(b'[') => b"\n",
        _ => return false,
    };
    text.contains(&b'=') && text.split(|byte| separators.contains(byte)).any(is_password)
}

/// `Bearer X`, or `--password X`.
fn has_password_word(text: &[u8]) -> bool {
    let words = text.split(|byte| b" =".contains(byte));
    let announces = |word: &[u8]| word == b"Bearer" || word.starts_with(b"--") && names_one_secret(word);
    (text.contains(&b'B') || text.contains(&b'-'))
        && words
            .clone()
            .zip(words.skip(1))
            .any(|(word, next)| announces(word) && !matches!(next, [] | [b'-' | b'$' | b'*' | b'(' | b'%' | b'{', ..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_secret_only_with_a_password_in_it() {
        assert!(holds_credentials(b"postgres://app:hunter2@db/x"));
        assert!(!holds_credentials(b"https://app@db:8089/a:b@c"));
        assert!(holds_credentials(b"jdbc:mysql://h/x?user=a&password=hunter2"));
        for text in [
            "Data Source=db; Pwd=x",
            "DB_PASSWORD=x",
            "-Xmx1g -Ddb.password=x",
            "[client]\npassword = x",
            "Authorization=Bearer x",
            "run.sh --password x",
            "https://h/x?api-key=x",
        ] {
            assert!(holds_credentials(text.as_bytes()), "{text}");
        }
        assert!(!holds_credentials(b"s/&password=[^&]+/&password=xxx/g"));
        assert!(!holds_credentials(b"index=web password=* | stats count"));
    }
}
