use proptest::prelude::*;

use super::Dialect::{self, Core, Psych, PyYaml};
use crate::format::{json, toml};
use crate::model::{Code, Entries, Key, Node, Origin, Result, Value};

fn load(text: &str, dialect: Dialect) -> Result<Node> {
    super::parse(&"x.yaml".into(), text.into(), dialect).map(|file| file.root)
}

fn read(text: &str, dialect: Dialect) -> String {
    load(text, dialect).map_or("fails".into(), |root| json::compact(&root.child("k").unwrap().value))
}

#[test]
fn each_dialect_types_scalars_its_own_way() {
    for (text, core, psych, python) in [
        ("No", "\"No\"", "false", "false"),
        ("tRuE", "\"tRuE\"", "true", "\"tRuE\""),
        ("0755", "755", "493", "493"),
        ("0o17", "15", "\"0o17\"", "\"0o17\""),
        ("-0x1f", "\"-0x1f\"", "-31", "-31"),
        ("2_000", "\"2_000\"", "2000", "2000"),
        ("22,80", "\"22,80\"", "2280", "\"22,80\""),
        ("2:15", "\"2:15\"", "8100", "135"),
        ("0:15", "\"0:15\"", "900", "\"0:15\""),
        ("2e3", "2000.0", "\"2e3\"", "\"2e3\""),
        ("-.25", "-0.25", "-0.25", "\"-.25\""),
        ("10.0.0.1", "\"10.0.0.1\"", "\"10.0.0.1\"", "\"10.0.0.1\""),
        ("2025-03-04", "\"2025-03-04\"", "fails", "\"2025-03-04\""),
        ("2025-14-04", "\"2025-14-04\"", "\"2025-14-04\"", "fails"),
        ("2025-03-04 10:00:00 +0100", "\"2025-03-04 10:00:00 +0100\"", "fails", "\"2025-03-04 10:00:00 +0100\""),
        ("2025-02-30", "\"2025-02-30\"", "fails", "fails"),
        ("!!omap [a: 1]", "fails", "fails", "fails"),
        ("!!set {a}", "fails", "fails", "fails"),
        ("{<<: {a: 1}, <<: {b: 2}}", r#"{"a": 1, "b": 2}"#, r#"{"a": 1, "b": 2}"#, r#"{"b": 2}"#),
        (
            "[&l [{a: 1}], {<<: *l}]",
            r#"[[{"a": 1}], {"a": 1}]"#,
            r#"[[{"a": 1}], {"<<": [{"a": 1}]}]"#,
            r#"[[{"a": 1}], {"a": 1}]"#,
        ),
        ("{!!merge <<: {a: 1}}", "{\"a\": 1}", "{\"a\": 1}", "{\"a\": 1}"),
        ("!!python/unicode x", "fails", "\"x\"", "\"x\""),
        ("!odd 5", "fails", "5", "fails"),
        ("!!str 5", "\"5\"", "\"5\"", "\"5\""),
        ("0xffffffffffffffffff", "4722366482869645213695", "4722366482869645213695", "4722366482869645213695"),
    ] {
        let line = format!("k: {text}");
        assert_eq!([read(&line, Core), read(&line, Psych), read(&line, PyYaml)], [core, psych, python], "{text}");
    }
}

#[test]
fn a_late_merge_key_wins_only_in_psych() {
    let text = "base: &base {x: 1}\nk: {x: 2, <<: *base}";
    assert_eq!([read(text, Psych), read(text, PyYaml)], [r#"{"x": 1}"#, r#"{"x": 2}"#]);
}

#[test]
fn keys_and_items_have_lines() {
    let root = load("# é\na:\n  - x\n  - b: |\n      text\n", Core).unwrap();
    let line = |path: &[&str]| path.iter().fold(&root, |node, name| node.child(name).unwrap()).origin.line;
    assert_eq!([line(&["a"]), line(&["a", "0"]), line(&["a", "1", "b"])], [2, 3, 4]);
}

#[test]
fn anchors_and_tags_belong_to_their_own_value() {
    let text = "a: &a !!map {&n x: !!str &t 5}\nk: [*a, *t, {*n : 1, <<: *a}]";
    assert_eq!(read(text, Core), r#"[{"x": "5"}, "5", {"x": 1}]"#);
    assert_eq!(load(text, Core).unwrap().descend(&["k".into(), "1".into()]).unwrap().origin.line, 1);
}

#[test]
fn invisible_mistakes_are_named() {
    assert_eq!(
        load("# é\na:\n\tb: 1", Core).unwrap_err().to_string(),
        "x.yaml:3: invalid YAML: a tab can't indent; use spaces"
    );
    let file = super::parse(&"x.yaml".into(), "a:\n  b:\u{a0}1".into(), Core).unwrap();
    assert_eq!((file.warnings[0].code, file.warnings[0].origin.line), (Code::InvisibleCharacter, 2));
}

#[test]
fn an_error_names_a_no_break_space_or_a_json_comment() {
    for text in ["a: 1\nb:\u{a0}2\nc: 3", "a:\u{a0}1\nb: 2", "a:\n  - x\n  -\u{a0}y\nb: 1"] {
        let error = load(text, Core).unwrap_err().to_string();
        let line = text.lines().position(|line| line.contains('\u{a0}')).unwrap() + 1;
        assert!(error.starts_with(&format!("x.yaml:{line}:")) && error.contains("no-break space"), "{error}");
    }
    for text in ["a =\u{a0}1", "a\u{a0}= 1", "\u{a0}a = 1"] {
        assert!(toml::parse(&"x".into(), text.into()).unwrap_err().to_string().contains("no-break space"), "{text}");
    }
    for text in ["// why\n{}", "{\"a\": 1, /* why */ \"b\": 2}", "{\"a\": 1 // why\n}", "{} # why"] {
        assert!(json::parse(&"x".into(), text.into()).unwrap_err().to_string().contains("a comment"), "{text}");
    }
}

#[test]
fn bombs_and_deep_nesting_are_refused() {
    let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n},").repeat(9));
    let bomb = format!("a0: &a0 x\n{}", (0..20).map(level).collect::<String>());
    assert!(load(&bomb, Core).unwrap_err().to_string().contains("aliases expand"));
    assert!(load(&"[".repeat(100_000), Core).unwrap_err().to_string().contains("levels deep"));
    let tower: String = (0..300).map(|n| format!("a{}: &a{} [*a{n}]\n", n + 1, n + 1)).collect();
    assert!(load(&format!("a0: &a0 x\n{tower}"), Core).unwrap_err().to_string().contains("levels deep"));
    assert!(json::parse(&"x.json".into(), "[".repeat(100_000).into()).unwrap_err().to_string().contains("levels deep"));
}

fn any_node() -> impl Strategy<Value = Node> {
    let node = |value| Node::new(value, Origin::new("", 0));
    let text =
        || prop_oneof![r#"[a0-9:,._ \n\t#'"\\é\u{85}\u{7f}-]{0,8}"#, "no|On|~|<<|=|1:30|010|a{200}|a\n  b\n\nc\n"];
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        any::<i128>().prop_map(Value::integer),
        any::<i16>().prop_map(Value::integer),
        prop::num::f64::NORMAL.prop_map(Value::Float),
        text().prop_map(Value::string),
    ];
    scalar.prop_map(node).prop_recursive(4, 24, 4, move |inner| {
        let map = prop::collection::vec((text().prop_map(Key::from), inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(move |items| node(Value::list(items))),
            map.prop_map(move |entries| node(Value::Map(Entries::from_iter(entries).into()))),
        ]
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(1000))]

    #[test]
    fn output_reads_back_the_same_in_every_dialect(node in any_node()) {
        let (mut yaml, mut json_text) = (Vec::new(), Vec::new());
        super::write(&mut yaml, &node).unwrap();
        for dialect in [Core, PyYaml] {
            prop_assert_eq!(&load(std::str::from_utf8(&yaml).unwrap(), dialect).unwrap().value, &node.value);
        }
        json::write(&mut json_text, &node).unwrap();
        prop_assert_eq!(json::parse(&"x.json".into(), json_text.into()).unwrap().root.value, node.value);
    }

    #[test]
    fn toml_reads_back_the_same_unless_it_holds_what_toml_cannot(node in any_node(), more in any_node()) {
        let entries = Entries::from_iter([("a".into(), node), ("b".into(), more)]);
        let (root, mut text) = (Node::new(Value::Map(entries.into()), Origin::new("", 0)), Vec::new());
        match toml::write(&mut text, &root) {
            Ok(()) => prop_assert_eq!(toml::parse(&"x.toml".into(), text.into()).unwrap().root.value, root.value),
            Err(error) => prop_assert!(text.is_empty() && error.to_string().contains("TOML can't hold"), "{}", error),
        }
    }

    #[test]
    fn any_bytes_read_back(key in any::<Vec<u8>>(), value in any::<Vec<u8>>()) {
        let entry = (Key::from(key), Node::new(Value::string(value), Origin::new("", 0)));
        let (root, mut yaml) = (Node::new(Value::Map(Entries::from_iter([entry]).into()), Origin::new("", 0)), Vec::new());
        super::write(&mut yaml, &root).unwrap();
        prop_assert_eq!(load(std::str::from_utf8(&yaml).unwrap(), Core).unwrap().value, root.value);
    }

    #[test]
    fn any_text_parses_or_names_a_line(text in r#"[a0\[\]{}&*!|>:,.'"?<= \n\t-]{0,40}"#) {
        for dialect in [Core, Psych, PyYaml] {
            if let Err(error) = load(&text, dialect) {
                prop_assert!(error.to_string().starts_with("x.yaml:"));
            }
        }
    }
}
