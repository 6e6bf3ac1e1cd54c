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
    let report = scratch.run(0, "diff old new");
    assert_has(
        &report,
        &["No effective value differs.\n", "no effect (the values in effect stay the same): apps/a/default"],
    );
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
    let expected = [
        "changed users/u/a/x.conf [s]k",
        "added apps/a/permissions.conf [app]export",
        "added apps/b/permissions.conf [app]read",
        "removed users/u/b/y.conf [t]",
        "added apps/*/x.conf [s]k",
    ];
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
    assert_eq!(
        scratch.run(0, "drift h1 h3 --view global/x.conf"),
        "The 2 hosts agree on every key that was read.\nRead 2 files.\nLeft out all but global/x.conf.\n"
    );
    scratch.run(2, "drift h1 h3 --view global/typo.conf");
}

/// `diff` of a tree against a copy that `edit` has changed.
fn after(tree: &str, edit: &str) -> Value {
    let scratch = Scratch::new(tree);
    scratch.sh(&format!("cp -r etc new; cd new; {edit}"));
    scratch.json(1, "diff etc new --format json")
}

#[test]
fn a_change_that_only_one_user_sees_is_found() {
    let app = "-- etc/apps/a/default/macros.conf\n[m]\nk = 1\n";
    let private = "-- etc/passwd\n:al:x::A:user:\n-- etc/users/al/a/local/macros.conf\n[mine]";
    let restrict = "mkdir apps/a/metadata; printf '[macros/m]\\naccess = read : [ boss ]' > apps/a/metadata/local.meta";
    assert_eq!(
        changes(&after(&format!("{app}{private}"), restrict)),
        ["added apps/a/permissions.conf [macros/m]read", "removed users/al/a/macros.conf [m]k"]
    );

    let roles = "-- etc/apps/a/metadata/local.meta\n[macros/m]\naccess = read : [ boss ]\n\
                 -- etc/passwd\n:al:x::A:boss:\n:bo:x::B:user:\n:zed:x::Z:boss:";
    let demote = "sed -i 's/Z:boss/Z:user/' passwd";
    assert_eq!(changes(&after(&format!("{app}{roles}"), demote)), ["removed users/zed/a/macros.conf [m]k"]);

    let defaults = "-- etc/system/local/macros.conf\nk = 1\n-- etc/users/u/a/local/macros.conf\nk = 9";
    let unset = "sed -i /k/d apps/a/default/macros.conf";
    assert_eq!(changes(&after(&format!("{app}{defaults}"), unset)), ["changed users/u/a/macros.conf [m]k"]);
}

#[test]
fn a_users_own_default_reaches_the_stanzas_that_the_user_sees() {
    let tree = "-- etc/apps/a/default/macros.conf\n[m]\n[n]\n[o]\nk = 0\n-- etc/users/u/a/local/macros.conf\n[n]\nk = 0\n[p]\n[q]";
    let report = after(tree, "printf '[default]\\nk = 1' >> users/u/a/local/macros.conf");
    assert_eq!((changes(&report).len(), &report["changes"][0]["reaches"]), (1, &json!(3)));
}

#[test]
fn a_modular_input_that_fares_differently_from_its_scheme_is_reported() {
    let tree = "-- etc/system/local/inputs.conf\ninterval = 30\n[journald]\ninterval = 60\n[journald://x]";
    assert_eq!(
        changes(&after(tree, "sed -i /60/d system/local/inputs.conf")),
        ["changed global/inputs.conf [journald]interval", "removed global/inputs.conf [journald://x]interval"]
    );
}

#[test]
fn a_what_if_lists_new_stanzas_that_reach_old_ones() {
    let scratch = Scratch::new(
        "-- etc/system/local/outputs.conf\n[tcpout:a]\n-- app/default/outputs.conf\n[tcpout]\nuseACK = true\n\
         -- app/default/props.conf\n[source::...]\nTRUNCATE = 1\n[own]\nTZ = UTC",
    );
    assert_has(
        &scratch.run(1, "diff etc --with-app app"),
        &["[tcpout]useACK", "[source::...]TRUNCATE", "1 added in new"],
    );
}
