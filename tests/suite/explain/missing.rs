//! A setting that is on disk is never said to be set nowhere.

use crate::support::{Scratch, assert_has};

#[track_caller]
fn check(conf: &str, text: &str, key: &str, expected: &[&str]) {
    let scratch = Scratch::new(&format!("-- etc/system/local/{conf}.conf\n{text}"));
    let report = scratch.run(1, &format!("explain global/{conf}.conf '{key}'"));
    assert_has(&report, expected);
    assert!(!report.contains("no layer sets"), "{report}");
}

#[test]
fn under_a_name_that_is_nearly_right() {
    check("server", "[sslConfig]\n[sslconfig]\nk = 1", "[sslConfig]k", &["server.conf:3", "another stanza"]);
    check("server", "[s]\n[ default ]\nk = 1", "[s]k", &["server.conf:3", "not [default]"]);
    check("server", "k = 1", "[absent]k", &["server.conf:1", "no [absent] to inherit it"]);
}

#[test]
fn inside_a_continued_value() {
    check("inputs", "[s]\npath = C:\\\nindex = a", "[s]index", &["inputs.conf:3", "part of path"]);
    check("inputs", "[s]\npath = C:\\\n[other]\nindex = a", "[other]index", &["inputs.conf:3", "part of path"]);
}

#[test]
fn through_a_parent_or_an_imported_role() {
    let roles = "[role_a]\nimportRoles = b\n[role_b]\nimportRoles = a;c\n[role_c]\nedit_user = enabled";
    check("authorize", roles, "[role_a]edit_user", &["[role_c]", "authorize.conf:6"]);
    let classes = "[global]\nk = 1\n[serverClass:c]\nk = 2\n[serverClass:c:app:a]";
    check("serverclass", classes, "[serverClass:c:app:a]k", &["serverclass.conf:4"]);
    let outputs = "[tcpout:g]\nserver = a:1, b:2\nk = 1\n[tcpout-server://b:2]";
    check("outputs", outputs, "[tcpout-server://b:2]k", &["outputs.conf:3"]);
    check("inputs", "[WinEventLog]\nk = 1\n[WinEventLog://System]", "[WinEventLog://System]k", &["inputs.conf:2"]);
}

#[test]
fn through_a_props_pattern() {
    let props = "[source::/log/*]\nTZ = UTC\nsourcetype = t\n[host::web*]\nA = 1\n[t]\nB = 1\n[old]\nrename = t";
    check("props", props, "[source::/log/a]TZ", &["props.conf:2", "[source::/log/*] matches"]);
    check("props", props, "[source::/log/a]B", &["props.conf:7"]);
    check("props", props, "[host::WEB1]A", &["props.conf:5"]);
    check("props", props, "[t]TZ", &["props.conf:2"]);
    check("props", props, "[old]B", &["props.conf:7", "renames"]);
}

#[test]
fn in_a_default_that_is_kept_out() {
    let scratch = Scratch::new("-- etc/apps/a/local/x.conf\n[s]\n-- etc/apps/b/local/x.conf\nk = 1");
    assert_has(&scratch.run(1, "explain apps/a/x.conf '[s]k'"), &["apps/b/local/x.conf:1", "[x/default/k]"]);
}
