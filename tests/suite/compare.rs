use serde_json::{Value, json};

use crate::support::{Scratch, assert_has};

/// Each change as `kind view key`.
fn changes(report: &Value) -> Vec<String> {
    let line = |change: &Value| {
        [&change["kind"], &change["views"][0], &change["key"]].map(|field| field.as_str().unwrap()).join(" ")
    };
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_copy_with_settings_moved_and_reordered_is_the_same() {
    let scratch = Scratch::new(
        "-- old/apps/a/default/inputs.conf\nk = 1\n[script://./run]\nj = 2\nk = 1\n-- new/apps/a/local/inputs.conf\n# moved\n[script://./run]\nj=2\n[default]\nk=1",
    );
    assert_eq!(scratch.run(0, "diff old new"), "No effective value differs.\n");
}

#[test]
fn a_change_to_default_is_reported_once_with_its_reach() {
    let scratch = Scratch::new(
        "-- old/system/local/x.conf\nk = 1\n[a]\n[b]\n[c]\nk = own\n-- new/system/local/x.conf\nk = 2\n[a]\n[b]\n[c]\nk = own",
    );
    let report = scratch.json(1, "diff old new --format json");
    assert_eq!(
        (changes(&report), &report["changes"][0]["reaches"]),
        (vec!["changed global/x.conf [default]k".to_owned()], &json!(2))
    );
}

#[test]
fn what_differs_only_for_an_app_a_user_or_a_role_is_reported_there() {
    let scratch = Scratch::new(
        "-- old/apps/a/default/x.conf\n[s]\nk = 1\n-- old/apps/b/default/y.conf\n[t]\n-- old/passwd\n:u:x::U:user:::",
    );
    scratch.sh("cp -r old new");
    scratch.add("-- new/apps/a/metadata/local.meta\nexport = system\n-- new/users/u/a/local/x.conf\n[s]\nk = 2\n-- new/apps/b/metadata/local.meta\naccess = read : [ admin ]");
    let expected = ["changed users/u/a/x.conf [s]k", "removed users/u/b/y.conf [t]", "added apps/*/x.conf [s]k"];
    assert_eq!(changes(&scratch.json(1, "diff old new --format json")), expected);
    assert_eq!(changes(&scratch.json(1, "diff old new apps/b --format json")), ["added apps/b/x.conf [s]k"]);
    assert_eq!(
        changes(&scratch.json(1, "diff --from new apps/a/x.conf users/u/a/x.conf --format json")),
        ["changed apps/a/x.conf -> users/u/a/x.conf [s]k"]
    );
}

#[test]
fn a_scheme_that_becomes_modular_changes_what_its_inputs_inherit() {
    let scratch = Scratch::new("-- old/apps/a/local/inputs.conf\nk = 1\n[feed://x]");
    scratch.sh("cp -r old new");
    scratch.write("new/apps/a/README/inputs.conf.spec", "[feed://<name>]");
    assert_eq!(changes(&scratch.json(1, "diff old new --format json")), ["removed global/inputs.conf [feed://x]k"]);
}

#[test]
fn shipped_defaults_and_identity_can_be_hidden_and_secrets_are_not_compared() {
    let scratch = Scratch::new(
        "-- old/system/default/x.conf\n[s]\nk = 1\n-- old/system/local/server.conf\n[general]\nserverName = a\npass4SymmKey = clear
-- new/system/default/x.conf\n[s]\nk = 2\n-- new/system/local/server.conf\n[general]\nserverName = b\npass4SymmKey = $7$x",
    );
    assert_eq!(changes(&scratch.json(1, "diff old new --format json")).len(), 3);
    let rest = changes(&scratch.json(1, "diff old new --hide-shipped --hide-identity --format json"));
    assert_eq!(rest, ["incomparable global/server.conf [general]pass4SymmKey"]);
}

#[test]
fn what_if_puts_collisions_first_counts_additions_and_keeps_local_files() {
    let scratch = Scratch::new(
        "-- etc/apps/mine/default/props.conf\n[t]\nk = mine
-- etc/apps/Pack/default/props.conf\n[p]\npinned = old\ngone = 1
-- etc/apps/Pack/local/props.conf\n[p]\npinned = local
-- Pack/default/props.conf\nwide = 1\n[p]\npinned = new\n[t]\nk = theirs\n[fresh]\na = 1\nb = 2
-- Pack/metadata/default.meta\nexport = system",
    );
    scratch.sh("tar -czf pack.spl Pack");
    for package in ["Pack", "pack.spl"] {
        let report = scratch.json(1, &format!("diff etc --with-app {package} global --format json"));
        assert_eq!(
            changes(&report),
            [
                "added global/props.conf [default]wide",
                "changed global/props.conf [t]k",
                "removed global/props.conf [p]gone"
            ]
        );
        assert_eq!(report["plain_additions"], 2);
    }
    assert_has(
        &scratch.run(1, "diff etc --without-app Pack"),
        &["2 removed with their stanzas", "Only in etc: apps/Pack"],
    );
    assert_has(&scratch.run(2, "diff etc --without-app pack"), &["did you mean Pack?"]);
}

#[test]
fn drift_groups_hosts_by_value_with_the_odd_one_first() {
    let scratch = Scratch::new(
        "-- h1/system/local/x.conf\n[s]\nk = 1\n-- h2/system/local/x.conf\n[s]\nk = 2\n-- h3/system/local/x.conf\n# moved\n[s]\nk = 1",
    );
    let report = scratch.json(1, "drift h1 h2 h3 --format json");
    let groups = json!([{"value": "2", "origin": "system/local/x.conf:2", "hosts": ["h2"]}, {"value": "1", "origin": "system/local/x.conf:2", "hosts": ["h1", "h3"]}]);
    assert_eq!(
        report["keys"],
        json!([{"view": "global/x.conf", "key": "[s]k", "groups": groups, "incomparable": false}])
    );
    assert_eq!(scratch.run(0, "drift h1 h3 --view global/x.conf"), "The 2 hosts agree on every key.\n");
    scratch.run(2, "drift h1 h3 --view global/typo.conf");
}
