//! Settings that were meant to count, and do not.

use crate::support::{Scratch, assert_has};

#[test]
fn a_file_that_splunk_does_not_read_gets_its_right_name() {
    for path in [
        "local/Inputs.conf", "local/input.conf", "local/inputs.conf.txt", "local/inputs", "Local/inputs.conf",
        "inputs.conf", "a/local/inputs.conf",
    ] {
        let scratch =
            Scratch::new(&format!("-- etc/system/default/inputs.conf\n[s]\n-- etc/apps/a/{path}\n[s]\nwanted = 1"));
        assert_eq!(scratch.findings(""), [format!("warning unread-file apps/a/{path}")]);
        assert_has(&scratch.run(1, "check"), &["rename it to apps/a/local/inputs.conf"]);
        assert_has(&scratch.run(1, "explain global/inputs.conf '[s]wanted'"), &[&format!("apps/a/{path}:2")]);
    }
}

#[test]
fn a_backup_is_no_mistake_but_explain_finds_it() {
    for path in ["local/inputs.conf.bak", "default.old.1/inputs.conf", "samples/inputs.conf"] {
        let scratch =
            Scratch::new(&format!("-- etc/system/default/inputs.conf\n[s]\n-- etc/apps/a/{path}\n[s]\nwanted = 1"));
        assert_eq!(scratch.findings(""), [""; 0]);
        assert_has(&scratch.run(1, "explain global/inputs.conf '[s]wanted'"), &[&format!("apps/a/{path}:2")]);
    }
}

#[test]
fn a_stanza_in_the_wrong_case_is_the_mistake_and_not_its_keys() {
    let scratch = Scratch::new(
        "-- etc/system/README/server.conf.spec\n[sslConfig]\nwanted = <n>\n-- etc/system/local/server.conf\n[sslconfig]\nwanted = 1\n\
 -- etc/system/local/inputs.conf\n[Monitor:///Logs]\n-- etc/system/local/macros.conf\n[Default]",
    );
    assert_eq!(
        scratch.findings(""),
        ["error wrong-case system/local/inputs.conf:1", "error wrong-case system/local/server.conf:1"]
    );
    assert_has(&scratch.run(1, "check"), &["write [sslConfig]", "write [monitor:///Logs]"]);
}

#[test]
fn a_users_file_has_no_say_in_what_is_read_globally() {
    let scratch = Scratch::new(
        "-- etc/apps/a/default/inputs.conf\n-- etc/users/u/a/local/inputs.conf\n[s]\nk = 1\n\
 -- etc/users/u/a/local/props.conf\n[t]\nEVAL-x = 1\nTZ = UTC\n\
 -- etc/users/u/a/local/limits.conf\n[realtime]\nindexed_realtime_use_by_default = true",
    );
    assert_eq!(
        scratch.findings(""),
        [
            "warning ignored-setting users/u/a/local/inputs.conf:2",
            "warning ignored-setting users/u/a/local/props.conf:3"
        ]
    );
    assert_has(&scratch.run(1, "explain users/u/a/inputs.conf '[s]k'"), &["inputs.conf:2", "only globally"]);
}

#[test]
fn a_rule_for_a_misspelt_object_gets_the_right_spelling() {
    let scratch = Scratch::new(
        "-- etc/apps/a/default/props.conf\n[web]\n[source::/a]\n\
 -- etc/apps/a/metadata/local.meta\n[props/Web]\nexport = system\n[props/source::/a]\nexport = system",
    );
    let report = scratch.run(0, "check");
    assert_has(&report, &["write [props/web]", "write [props/source%3A%3A%2Fa]"]);
    assert!(!report.contains("delete"));
}
