use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::model::{Entries, Node, Value};

type Values = BTreeMap<Text, BTreeMap<Text, Text>>;

fn values(bytes: &[u8]) -> Values {
    let settings = |stanza: Stanza| stanza.settings.into_iter().map(|setting| (setting.key, setting.value)).collect();
    parse(&"x.conf".into(), bytes.into()).stanzas.into_iter().map(|(name, stanza)| (name, settings(stanza))).collect()
}

#[track_caller]
fn check(text: impl AsRef<[u8]>, expected: &str, warnings: &[(&str, u32)]) {
    assert_eq!(format!("{:?}", values(text.as_ref())), expected);
    let file = parse(&"x.conf".into(), text.as_ref().into());
    assert_eq!(
        file.warnings.iter().map(|warning| (warning.code.name(), warning.origin.line)).collect::<Vec<_>>(),
        warnings
    );
}

#[test]
fn ordinary_syntax() {
    check("top = 1\n# c \\\n; c\n[a]b] x\n\tk\t= v # w \n", r#"{"a]b": {"k": "v # w"}, "default": {"top": "1"}}"#, &[]);
    check("[s]\nk = \\\n[x] \\\\\n# y\n\nj=", r#"{"s": {"j": "", "k": "\n[x] \\\n# y"}}"#, &[]);
    check("[s]\nk = a \\\n \t\nj = 1", r#"{"s": {"j": "1", "k": "a \n"}}"#, &[]);
    check(r"a\=b\\c\d = e=f", r#"{"default": {"a=b\\c\\d": "e=f"}}"#, &[]);
    check("[a]\nk=1\n[b]\n[a]\nk=2\n", r#"{"a": {"k": "2"}, "b": {}}"#, &[]);
}

#[test]
fn files_as_people_save_them() {
    let expected = r#"{"s": {"k": "a\nb"}}"#;
    check("\u{feff}[s]\r\nk = a\\\r\nb", expected, &[]);
    check("[s]\nk = a\\\nb\\", expected, &[]);
    let utf16: Vec<u8> = "\u{feff}[s]\r\nk = a\\\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    check(utf16, expected, &[("utf-16", 1)]);
    check(b"k = caf\xe9", r#"{"default": {"k": "caf\xe9"}}"#, &[]);
}

#[test]
fn surprises_give_splunks_result_and_a_warning() {
    check(
        "[s]\nword\nk = 1\n| stats count\n",
        r#"{"s": {"k": "1"}}"#,
        &[("skipped-line", 2), ("forgotten-backslash", 4)],
    );
    check("[s]\nk = a\\ \n= b", r#"{"s": {"k": "a\\"}}"#, &[("backslash-space", 2), ("no-key", 3)]);
    check("[s \nk = 1", r#"{"s": {"k": "1"}}"#, &[("unclosed-header", 1)]);
    check("x[s]\nk = 1", r#"{"default": {"k": "1"}}"#, &[("text-before-header", 1)]);
    check("k\u{a0}= 1", r#"{"default": {"k\u{a0}": "1"}}"#, &[("invisible-character", 1)]);
    check("[s]\rk = 1\r", r#"{"s": {}}"#, &[("cr-line-ends", 1)]);
}

fn print(values: &Values) -> Vec<u8> {
    let node = |value| Node::new(value, Origin::new("", 0));
    let stanza = |settings: &BTreeMap<Text, Text>| -> Entries {
        settings.iter().map(|(key, value)| (key.clone().into(), node(Value::String(value.clone())))).collect()
    };
    let stanzas: Entries = values
        .iter()
        .map(|(name, settings)| (name.clone().into(), node(Value::Map(stanza(settings).into()))))
        .collect();
    let mut printed = Vec::new();
    write(&mut printed, &stanzas.into()).unwrap();
    printed
}

proptest! {
    #![proptest_config(crate::testing::seeded(3000))]

    #[test]
    fn printing_and_parsing_again_gives_the_same_values(text in r"[ab\[\]=\\#; \t\r\n\n\u{a0}]{0,60}") {
        let parsed = values(text.as_bytes());
        prop_assert_eq!(values(&print(&parsed)), parsed);
    }

    #[test]
    fn any_bytes_parse_and_every_line_number_is_in_the_file(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        let file = parse(&"x.conf".into(), bytes.into());
        let lines = 1..=file.text.lines().count() as u32;
        prop_assert!(file.stanzas.values().flat_map(|stanza| &stanza.settings).all(|setting| lines.contains(&setting.line)));
    }
}
