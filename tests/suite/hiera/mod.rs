//! What a user sees of Hiera. `reference::puppet` compares the merges with Puppet's on thousands of random keys.

mod advice;
mod config;
mod no_facts;

use serde_json::json;

use crate::support::{Scratch, assert_has};

const THREE_LEVELS: &str = "-- etc/hiera.yaml
version: 5
hierarchy: [{name: high, path: high.yaml}, {name: middle, path: 'sites/%{site}.yaml'}, {name: low, path: low.yaml}]
-- facts/n.json
{\"site\": \"oslo\", \"tags\": [\"b\", \"a\"]}
";

fn levels(high: &str, middle: &str, low: &str) -> Scratch {
    Scratch::new(&format!(
        "{THREE_LEVELS}-- etc/data/high.yaml\n{high}\n-- etc/data/sites/oslo.yaml\n{middle}\n-- etc/data/low.yaml\n{low}"
    ))
}

#[track_caller]
fn check(merge: &str, values: [&str; 3], expected: &str) {
    let [high, middle, low] = values.map(|value| if value.is_empty() { String::new() } else { format!("k: {value}") });
    assert_eq!(
        levels(&high, &middle, &low).run(0, &format!("get nodes/n.yaml k --facts facts --merge '{merge}'")).trim_end(),
        expected
    );
}

#[test]
fn the_strategies_and_their_oddities() {
    let knockout = r#"{"strategy": "deep", "knockout_prefix": "-"}"#;
    check("first", ["null", "1", "\"%{broken('x')}\""], "null");
    check("unique", ["[p, [q]]", "r", "[p]"], r#"["p", "q", "r"]"#);
    check("hash", ["{b: {x: 1}}", "", "{a: 1, b: {y: 1}}"], r#"{"a": 1, "b": {"x": 1}}"#);
    check("deep", ["{l: [p], n: null}", "", "{l: [q], n: 1}"], r#"{"l": ["q", "p"], "n": 1}"#);
    check(knockout, ["[-p]", "", "[p, q]"], r#"["q"]"#);
    check(knockout, ["[-p]", "[r]", "[p, q]"], r#"["p", "q", "r"]"#);
    check(knockout, ["{flag: -v}", "{a: 1}", ""], r#"{"a": 1, "flag": ""}"#);
}

#[test]
fn a_failed_key_leaves_the_others_and_a_secret_taints_what_is_built_from_it() {
    let scratch = levels(
        "loop: \"%{lookup('loop')}\"\nurl: \"x:%{lookup('db::password')}\"\nports: {\"%{site}\": \"%{alias('n.80')}\"}",
        "who: '%{nobody}'\nlookup_options: {hushed: {convert_to: Sensitive}}\nhushed: {inner: hunter3}\npart: \"%{lookup('hushed.inner')}\"",
        "db::password: hunter2\nn: {80: [1]}",
    );
    let node = scratch.json(0, "cat nodes/n.json --facts facts");
    assert_eq!(
        [&node["url"], &node["ports"], &node["who"], &node["part"]],
        [&json!("x:hunter2"), &json!({"oslo": [1]}), &json!(""), &json!("Sensitive [value redacted]")]
    );
    assert_eq!(node["loop"], json!({"__error": "lookups loop: loop -> loop, data/high.yaml:1"}));
    assert!(!scratch.run(0, "explain nodes/n.yaml --facts facts").contains("hunter"));
    assert_has(
        &scratch.run(2, "get nodes/n.yaml who --facts facts --strict"),
        &["nobody is undefined", "sites/oslo.yaml:1"],
    );
    assert_eq!(scratch.run(0, "get nodes/n.yaml who --facts facts --strict --set nobody=me"), "me\n");
}

#[test]
fn a_missing_segment_falls_to_a_modules_default_hierarchy() {
    let scratch = levels("m::h: {a: 1}\nk: \"%{lookup('m::h.b')}\"", "", "");
    scratch.add("-- etc/modules/m/hiera.yaml\nversion: 5\ndefault_hierarchy: [{name: d, path: d.yaml}]\n-- etc/modules/m/data/d.yaml\nm::h: {b: 2}");
    assert_eq!(scratch.json(0, "cat nodes/n.json --facts facts"), json!({"k": "2", "m::h": {"a": 1}}));
}

#[test]
fn globs_and_mapped_paths_go_in_puppets_order() {
    let scratch = Scratch::new(THREE_LEVELS);
    scratch.write("etc/hiera.yaml", "version: 5\nhierarchy: [{name: m, mapped_paths: [tags, t, 't/%{t}.yaml']}, {name: g, globs: ['{z,y}.yaml', 'r/**/*.yaml']}]");
    let order = ["t/b", "t/a", "z", "y", "r/a/x", "r/a-b", "r/a"];
    order
        .iter()
        .chain(&["r/.hidden"])
        .for_each(|name| scratch.write(&format!("etc/data/{name}.yaml"), format!("k: '{name}'")));
    assert_eq!(scratch.json(0, "get nodes/n.yaml k --facts facts --merge unique"), json!(order));
}

#[test]
fn facts_come_in_three_forms_and_are_live() {
    let scratch = levels("k: '%{site} %{trusted.hostname}'", "", "");
    scratch.write("facts/cached.example.yaml", "--- !ruby/object:Puppet::Node::Facts\nname: cached.example\nvalues:\n  site: rome\ntimestamp: 2025-01-02 03:04:05.678 +00:00\n");
    let _mounted = scratch.mount("etc --facts facts");
    assert_eq!(scratch.read("mnt/nodes/cached.example.yaml"), "k: rome cached\n");
    scratch.write("facts/found.json", r#"{"name": "found", "values": {"site": "lima"}}"#);
    assert_eq!(scratch.read("mnt/nodes/found.yaml"), "k: lima found\n");
    assert_has(&scratch.try_sh("effectivefs ls nodes").err, &["--facts", "site"]);
}

#[test]
fn what_cannot_be_evaluated_fails_by_name() {
    let scratch = levels("k: 1\nm::k: 2", "", "");
    scratch.add("-- global.yaml\nversion: 5\nhierarchy:\n  - {name: Vault, lookup_key: hiera_vault}\n-- etc/modules/m/hiera.yaml\nversion: 5\n-- etc/modules/m/data/common.yaml\nm::x: [");
    assert_has(
        &scratch.run(2, "cat nodes/n.yaml --facts facts --hiera-config global.yaml"),
        &["global.yaml:3", "\"Vault\"", "hiera_vault", "--skip-unknown"],
    );
    let node = scratch.json(0, "cat nodes/n.json --facts facts --hiera-config global.yaml --skip-unknown");
    assert!(node["k"] == 1 && node["m::k"]["__error"].is_string() && node["m::*"]["__error"].is_string(), "{node}");
}

#[test]
fn check_points_out_the_surprises() {
    let scratch = levels(
        "l: [--a]\nports: 80,443\nk: 1\nk: 2",
        "l: [b]",
        "l: [a, --c]\nk: 3\nlookup_options: {l: {merge: {strategy: deep, knockout_prefix: '--'}}}",
    );
    scratch.add("-- etc/data/sites/rome.yaml\nsince: 2025-01-02\n-- etc/data/stray.yaml");
    let expected = [
        "error failed-view data/sites/rome.yaml:1",
        "warning idle-knockout data/high.yaml:1",
        "warning yaml-trap data/high.yaml:2",
        "warning duplicate-key data/high.yaml:4",
        "warning leaked-knockout data/low.yaml:1",
        "warning unread-file data/stray.yaml",
        "note never-wins data/low.yaml:2",
        "note unread-file data/sites/rome.yaml",
    ];
    assert_eq!(scratch.findings("--facts facts"), expected);
}

#[test]
fn no_report_gives_a_secret_away_sideways() {
    let high = |secret: &str| {
        format!(
            "conn: {secret}\ndb_password: {{v: {secret}}}\ncopy: \"%{{alias('db_password')}}\"\nkeyed: {{\"%{{lookup('db_password.v')}}\": 1}}\na_token: 'x%{{{secret}}}'"
        )
    };
    let scratch =
        levels(&high("hunter1"), "lookup_options: {conn: {convert_to: Sensitive}}", "conn: hunter2\nconn: hunter3");
    scratch.sh("cp -r etc other");
    scratch.write("other/data/high.yaml", high("hunter4"));
    scratch.write("other/data/unread.yaml", "password: *hunter5");
    for command in ["explain nodes/n.yaml", "check", "check --from other", "diff etc other", "drift etc other"] {
        let ran = scratch.try_sh(&format!("effectivefs {command} --facts facts"));
        assert!(ran.out.contains("<masked>") && !format!("{ran:?}").contains("hunter"), "{ran:#?}");
    }
}

#[test]
fn a_runaway_key_leaves_the_others() {
    let bomb: String = (0..40)
        .map(|index| format!("k{}: [\"%{{alias('k{index}')}}\", \"%{{alias('k{index}')}}\"]\n", index + 1))
        .collect();
    let scratch = levels(&format!("k0: x\n{bomb}"), "z: \"%{lookup('y')}\"", "y: 1");
    assert_eq!(scratch.run(0, "get nodes/n.yaml z --facts facts"), "1\n");
}

#[test]
fn conversions_give_what_puppet_gives() {
    for (conversion, value, expected) in [
        ("Numeric", "'1.5'", "1.5"),
        ("Hash", "[[a, 1]]", r#"{"a": 1}"#),
        ("String", "1.5", "1.500000"),
        ("Array", "2", "[0, 1]"),
        ("Integer", "'0x10'", "16"),
        ("[Array, true]", "!!binary aGk=", r#"["hi"]"#),
    ] {
        let scratch =
            levels(&format!("k: {value}"), &format!("lookup_options: {{k: {{convert_to: {conversion}}}}}"), "");
        assert_eq!(scratch.run(0, "get nodes/n.yaml k --facts facts").trim_end(), expected);
    }
}

#[test]
fn modules_that_git_ignores_are_the_same_in_every_revision() {
    let scratch = levels("k: 1", "", "");
    scratch.add("-- etc/.gitignore\nmodules/\n-- etc/modules/m/hiera.yaml\nversion: 5\n-- etc/modules/m/data/common.yaml\nm::k: 1");
    scratch.sh("cd etc; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first; effectivefs diff git:HEAD . --facts ../facts");
}

#[test]
fn a_private_file_that_only_fails_or_warns_still_narrows_the_view() {
    for text in ["m::k: [", "other: 1\nother: 2"] {
        let scratch = levels("k: 1", "", "");
        scratch.add(&format!("-- etc/modules/m/hiera.yaml\nversion: 5\n-- etc/modules/m/data/common.yaml\n{text}"));
        scratch.chmod("etc/modules/m/data/common.yaml", 0o600);
        let script = "mkdir mnt; effectivefs mount etc mnt --facts facts --allow-other; trap \"effectivefs unmount mnt\" EXIT; stat -c %a mnt/nodes/n.yaml";
        assert_eq!(scratch.sh(&format!("unshare -rm bash -ec '{script}'")), "600\n");
    }
}

#[test]
fn interpolation_never_unmasks_a_secret() {
    for data in [
        "env: [{name: DB_PASSWORD, value: 'hunter2-%{site}'}]",
        "env: [{name: DB_PASSWORD, value: 'a%{hunter2}'}]",
        "api: {key: hunter2}\nk: \"Bearer %{lookup('api.key')}\"",
        "api: {key: hunter2}\nk: \"%{alias('api')}\"",
        "app: {api: {key: hunter2}}\nk: \"%{lookup('app')}\"",
        "db_pass: hunter2\nk: \"%{lookup('\\\"db_pass\\\"')}\"",
        "k: 'a%{hunter2}'\nlookup_options: {k: {convert_to: Sensitive}}",
    ] {
        let scratch = levels(data, "", "");
        let reports = scratch
            .sh("effectivefs explain nodes/n.yaml --facts facts 2>&1; effectivefs check --facts facts || [ $? = 1 ]");
        assert!(reports.contains("<masked>") && !reports.contains("hunter2"), "{data}\n{reports}");
    }
}

#[test]
fn check_names_what_puppet_fails_on_or_passes_over() {
    let knockout = "lookup_options: {k: {merge: {strategy: deep, knockout_prefix: '--'}}}";
    for (high, middle, low, finding) in [
        ("k: \"%{lookup('k')}\"", "", "", "failed-key data/high.yaml:1"),
        ("k: {a: --verbose}", knockout, "k: {a: x}", "destructive-knockout data/high.yaml:1"),
        ("- a list", "", "", "not-a-map data/high.yaml:1"),
        ("k: 1\n---\nj: 2", "", "", "second-document data/high.yaml:"),
    ] {
        assert_has(&levels(high, middle, low).findings("--facts facts").join("\n"), &[finding]);
    }
}
