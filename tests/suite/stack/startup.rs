//! Env files and `--set`.

use serde_json::json;

use super::stack;
use crate::support::{Scratch, assert_has};

fn with_env(lines: &str) -> Scratch {
    let lower = "text: x\nnumber: 1\nlist: [a]\ndb: {port: 1}";
    stack("path = 'v.yaml'\nlayers = ['a.env', 'b.yaml']", &format!("-- etc/b.yaml\n{lower}\n-- etc/a.env\n{lines}"))
}

#[test]
fn digits_keep_their_spelling_unless_a_number_is_expected() {
    for (written, over_text, over_number, alone) in [
        ("80", json!("80"), json!(80), json!(80)),
        ("1.5", json!("1.5"), json!(1.5), json!(1.5)),
        ("1.10", json!("1.10"), json!(1.1), json!("1.10")),
        ("01234", json!("01234"), json!(1234), json!("01234")),
        ("12e3", json!("12e3"), json!(12000.0), json!("12e3")),
        ("\"80\"", json!("80"), json!("80"), json!("80")),
        ("null", json!(null), json!(null), json!(null)),
    ] {
        let from_env = with_env(&format!("TEXT={written}\nNUMBER={written}\nnew={written}")).json(0, "cat v.json");
        let options = ["text", "number", "new"].map(|key| format!("--set '{key}={written}'")).join(" ");
        assert_eq!([&from_env["text"], &from_env["number"], &from_env["new"]], [&over_text, &over_number, &alone]);
        assert_eq!(with_env("").json(0, &format!("cat v.json {options}")), from_env);
    }
}

#[test]
fn nothing_in_an_env_file_is_dropped_without_a_word() {
    for (lines, message) in [
        ("a=\"x\"y", "a.env:1: text follows the closing quote"),
        ("a='it'\\''s'", "a.env:1: text follows the closing quote"),
        ("a=\"x\ny\" z", "a.env:1: text follows the closing quote"),
        ("a=1\rb=2", "a.env:1: a carriage return"),
        ("DB__PORT=1\nDB=x", "a.env:2: db is set both to a value and to a map"),
        ("DB=x\nDB__PORT=1", "a.env:2: db is set both to a value and to a map"),
        ("LIST__0=b", "a.env:1: list is a list at b.yaml:3"),
    ] {
        assert_has(&with_env(lines).run(2, "cat v.yaml"), &[message]);
    }
    assert_has(&with_env("").run(2, "cat v.yaml --set list.0.k=b"), &["--set: list is a list at b.yaml:3"]);
    assert_has(&with_env("DB__PORT=2\ndb.port=3").findings("").join("\n"), &["duplicate-key a.env:2"]);
    assert_eq!(with_env("export\tTEXT='a\n#b' # note").run(0, "get v.yaml text"), "a\n#b\n");
}

#[test]
fn an_unused_set_layer_changes_nothing() {
    let scratch = stack("path = 'v.yaml'\nlayers = ['a.yaml', '--set']\nnulls = 'remove'", "-- etc/a.yaml\nk: null");
    assert_eq!(scratch.run(0, "cat v.yaml"), "k: null\n");
}
