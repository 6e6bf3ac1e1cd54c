//! What `check` and `explain` say about a stack.

use super::stack;
use crate::support::{Scratch, assert_has};

fn layered(high: &str, middle: &str, low: &str) -> Scratch {
    stack(
        "path = 'v.yaml'\nlayers = ['hi.yaml', 'mid.yaml', 'lo.yaml']\nremove = '__remove__'",
        &format!("-- etc/hi.yaml\n{high}\n-- etc/mid.yaml\n{middle}\n-- etc/lo.yaml\n{low}"),
    )
}

#[test]
fn a_layer_that_only_cuts_off_those_below_is_in_effect() {
    for (cutter, clash) in [("__remove__", None), ("null", None), ("5", Some("warning type-clash hi.yaml:1"))] {
        let scratch = layered("c: {x: 1}", &format!("c: {cutter}"), "k: 1\nc:\n  y: 1");
        assert_eq!(scratch.run(0, "get v.yaml c"), "{\"x\": 1}\n");
        assert_eq!(scratch.findings(""), clash.into_iter().chain(["warning never-wins lo.yaml:2"]).collect::<Vec<_>>());
        assert_has(&scratch.run(1, "explain v.yaml c.y"), &["mid.yaml:1: it is set at lo.yaml:3"]);
    }
}

#[test]
fn a_key_that_always_loses_is_found_though_its_line_holds_others() {
    assert_eq!(layered("r: {cpu: 2}", "", "r: {cpu: 1, memory: 2}").findings(""), ["warning never-wins lo.yaml:1"]);
    assert_eq!(layered("a: __remove__", "", "a: 1\nb: 1").findings(""), ["warning never-wins lo.yaml:1"]);
}

#[test]
fn an_anchor_that_an_alias_needs_is_in_effect() {
    let scratch = layered("a: 2", "", "a: &x 1\nb: *x");
    assert_eq!(scratch.findings(""), [""; 0]);
    assert_has(&scratch.run(0, "explain v.yaml b"), &["set by     lo.yaml:2", "through an alias of lo.yaml:1"]);
}

#[test]
fn a_marker_inside_a_list_is_pointed_out() {
    let findings = layered("a: [__remove__]\nb: [{k: __remove__}]", "", "").findings("");
    assert_eq!(findings, ["warning leaked-knockout hi.yaml:1", "warning leaked-knockout hi.yaml:2"]);
}

#[test]
fn a_view_that_its_format_cannot_hold_fails() {
    for (path, value) in [("v.toml", "null"), ("v.json", ".inf")] {
        let scratch = stack(&format!("path = '{path}'\nlayers = ['a.yaml']"), &format!("-- etc/a.yaml\nk: {value}"));
        assert_eq!(scratch.findings(""), ["error failed-view a.yaml:1"]);
    }
}

#[test]
fn a_rule_that_can_do_nothing_is_named() {
    let (view, layer) = ("path = 'v.yaml'\nlayers = ['a.yaml']", "-- etc/a.yaml\na: {b: [1]}");
    let misspelt = stack(&format!("{view}\nkeys.'a.b'.lists = 'concat'\nkeys.'a.c'.lists = 'concat'"), layer);
    assert_eq!(misspelt.findings(""), ["warning idle-rule effective.toml:5"]);
    let replaced = format!("{view}\nmaps = 'replace'\nkeys.'a.b'.lists = 'concat'");
    assert_has(&stack(&replaced, layer).run(2, "cat v.yaml"), &["effective.toml:5: nothing is joined here"]);
    assert_eq!(stack(&format!("{replaced}\nkeys.a.maps = 'deep'"), layer).findings(""), [""; 0]);
}

#[test]
fn what_overrides_nothing_is_named() {
    assert!(layered("a: {}\nb: 1", "", "a: {x: 1}").findings("").contains(&"warning idle-override hi.yaml:1".into()));
    let view = "path = 'v.yaml'\nlayers = ['a.env', 'a.yaml']\nenv_prefix = 'APP_'";
    let scratch = stack(view, "-- etc/a.env\nAPP_DB__HOST=b\nAPP_DB_PORT=2\n-- etc/a.yaml\ndb: {host: a}");
    // The lower host loses, but gives the env name its letter case.
    assert_eq!(scratch.findings(""), ["warning idle-override a.env:2"]);
    assert_has(&scratch.run(1, "explain v.yaml db.port"), &["a.env:2: it is set here", "nests only at __"]);
}

#[test]
fn explain_finds_a_key_in_a_file_that_no_layer_names() {
    let scratch = layered("a: 1", "", "");
    scratch.add("-- etc/Mid.yml\nk: 1\n-- etc/old.txt\nk: 2");
    assert_has(&scratch.run(1, "explain v.yaml k"), &["Mid.yml:1", "the layer's name is mid.yaml", "old.txt:1"]);
}

#[test]
fn a_number_that_loses_its_zeros_is_noted() {
    assert_eq!(
        layered("a: 1.20\nb: 007\nc: 1.0", "", "").findings(""),
        ["note yaml-trap hi.yaml:1", "note yaml-trap hi.yaml:2"]
    );
}

#[test]
fn the_file_whose_nulls_stay_keeps_its_place() {
    let view = "path = 'v.yaml'\nlayers = ['d/*.yaml']\nnulls = 'remove'";
    assert_eq!(stack(view, "-- etc/d/1.yaml\na: 1\n-- etc/d/2.yaml\na: 2\nb: null").findings(""), [""; 0]);
}
