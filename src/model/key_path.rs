//! How a key is spelt: `[stanza]key` in a .conf view, `a."b.c".0` in a nested one.

use bstr::ByteSlice;

use super::{Error, Node, Result, Syntax, Text};

/// A stanza and a key fit without an allocation.
pub type KeyPath = smallvec::SmallVec<[Text; 2]>;

impl Syntax {
    /// For a message. A name may hold a credential, as that of a scripted input can, and that is masked.
    pub fn spell(self, path: &[Text]) -> Text {
        let masked = |name: &Text| Text::from(&*super::secrets::without_credentials(&name.lossy()));
        self.spell_exactly(&path.iter().map(masked).collect::<KeyPath>())
    }

    /// For a name that is asked for again, such as an attribute's.
    pub fn spell_exactly(self, path: &[Text]) -> Text {
        let mut spelt = Vec::with_capacity(path.iter().map(|name| name.len() + 1).sum());
        for (depth, name) in path.iter().enumerate() {
            match self {
                Syntax::Conf if depth == 0 => {
                    [b"[", &**name, b"]"].iter().for_each(|part| spelt.extend_from_slice(part))
                }
                Syntax::Conf => spelt.extend_from_slice(name),
                Syntax::Nested => {
                    spelt.extend((depth > 0).then_some(b'.'));
                    if name.is_empty() || name.contains(&b'.') || name.starts_with(b"\"") {
                        let escaped = name.replace("\\", "\\\\").replace("\"", "\\\"");
                        spelt.extend([b"\"", &*escaped, b"\""].into_iter().flatten());
                    } else {
                        spelt.extend_from_slice(name);
                    }
                }
            }
        }
        spelt.into()
    }

    /// Reads a spelt key. `root` settles which `]` ends the stanza, since names and keys may both hold one.
    pub fn parse_key(self, spelt: &[u8], root: &Node) -> Result<KeyPath> {
        let (path, form) = match self {
            Syntax::Conf => (parse_conf_key(spelt, root), "[stanza]key"),
            Syntax::Nested => (parse_dotted(spelt), "a dotted path, such as db.hosts.0 or \"a.b\".c"),
        };
        path.ok_or_else(|| Error::Usage(format!("\"{}\" is not a key: write it as {form}", spelt.as_bstr())))
    }
}

fn parse_conf_key(spelt: &[u8], root: &Node) -> Option<KeyPath> {
    let rest = spelt.strip_prefix(b"[")?;
    let readings = rest.find_iter("]").map(|end| (&rest[..end], &rest[end + 1..]));
    let (stanza, key) = readings
        .max_by_key(|(stanza, key)| root.child(stanza).map(|stanza| key.is_empty() || stanza.child(key).is_some()))?;
    Some([Some(stanza.into()), (!key.is_empty()).then(|| key.into())].into_iter().flatten().collect())
}

fn parse_dotted(mut rest: &[u8]) -> Option<KeyPath> {
    let mut path = KeyPath::new();
    loop {
        if let Some(quoted) = rest.strip_prefix(b"\"") {
            let (mut name, mut bytes) = (Vec::new(), quoted.iter());
            loop {
                match bytes.next()? {
                    b'"' => break,
                    b'\\' => name.push(*bytes.next()?),
                    byte => name.push(*byte),
                }
            }
            path.push(name.into());
            rest = bytes.as_slice();
        } else {
            let name = rest.split_str(".").next().filter(|name| !name.is_empty())?;
            path.push(name.into());
            rest = &rest[name.len()..];
        }
        if rest.is_empty() {
            return Some(path);
        }
        rest = rest.strip_prefix(b".")?;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_dotted_path_reads_back(names in prop::collection::vec(r#"[a."\\0 ]{0,4}"#, 1..4)) {
            let path: KeyPath = names.into_iter().map(Text::from).collect();
            prop_assert_eq!(parse_dotted(&Syntax::Nested.spell_exactly(&path)), Some(path));
        }
    }
}
