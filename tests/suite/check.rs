mod advice;
mod ignored;

use crate::support::{Scratch, assert_has};

const SPEC: &str = "-- etc/system/README/props.conf.spec\n[<spec>]\nTZ = <zone>\n* Prose = ignored\nEVAL-<name> = <text>\npassword = <text>\n";

#[track_caller]
fn check(tree: &str, expected: &[&str]) {
    assert_eq!(Scratch::new(&format!("{SPEC}{tree}")).findings(""), expected);
}

#[track_caller]
fn check_file(text: &str, severity_and_code: &str, line: u32) {
    check(
        &format!("-- etc/apps/a/local/props.conf\n{text}"),
        &[&format!("{severity_and_code} apps/a/local/props.conf:{line}")],
    );
}

#[test]
fn mistakes_in_one_file() {
    check_file("[t]\nProse = 1", "warning invalid-key", 2);
    check_file("[t]\neval-x = 1", "error wrong-case", 2);
    check_file("[t]\nEVAL-x = a\n| eval b = 1", "error forgotten-backslash", 3);
    check_file("[t]\nEVAL-x = f(a, \\ \nTZ = UTC", "warning backslash-space", 2);
    check_file("[t]\nEVAL-x = C:\\logs\\ \nTZ = UTC", "note backslash-space", 2);
    check_file("x[t]", "warning text-before-header", 1);
    check_file("[ default ]", "error padded-default", 1);
    check_file("[t]\nTZ = UTC # why", "warning inline-comment", 2);
    check_file("[t]\nTZ = UTC\nTZ = GMT", "warning repeated-key", 2);
    check_file("[t]\n[u]\n[t]", "note repeated-stanza", 3);
    check_file("[t]\npassword = hunter2", "warning exposed-secret", 2);
}

#[test]
fn lines_that_are_not_what_they_look_like() {
    check_file("[t]\n= UTC", "warning no-key", 2);
    check_file("[t]\nprose", "warning skipped-line", 2);
    check_file("[t\nTZ = UTC", "warning unclosed-header", 1);
    check_file("[t]\nTZ = UTC\u{a0}", "warning invisible-character", 2);
    check_file("[t]\rTZ = UTC", "warning cr-line-ends", 1);
    let scratch = Scratch::new(SPEC);
    let utf16: Vec<u8> = "\u{feff}[t]\nTZ = UTC\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("etc/apps/a/local/props.conf", utf16);
    assert_eq!(scratch.findings(""), ["warning utf-16 apps/a/local/props.conf:1"]);
}

#[test]
fn metadata_that_views_do_not_apply() {
    check(
        "-- etc/apps/a/metadata/default.meta\n[]\nexport = search\nimport = b",
        &[
            "warning unapplied-export apps/a/metadata/default.meta:2",
            "warning unapplied-import apps/a/metadata/default.meta:3",
        ],
    );
}

#[test]
fn mistakes_between_files() {
    let two = |first: &str, second: &str, value: &str| {
        format!("-- etc/{first}/props.conf\n[t]\nTZ = UTC\n-- etc/{second}/props.conf\n[t]\nTZ = {value}")
    };
    check(&two("apps/a/local", "apps/a/default", "UTC"), &["note redundant apps/a/local/props.conf:2"]);
    check(&two("apps/a/default", "apps/b/default", "GMT"), &["warning name-order apps/a/default/props.conf:2"]);
    check(
        &two("system/local", "apps/a/local", "GMT").replace("props", "inputs"),
        &["warning never-wins apps/a/local/inputs.conf:2"],
    );
    // It loses globally, but wins in its own app.
    check(&two("system/local", "apps/a/local", "GMT"), &[]);
    let exported = "-- etc/apps/a/default/props.conf\nTZ = UTC\n-- etc/apps/b/default/props.conf\n[t]\n-- etc/apps/a/metadata/default.meta\nexport = system\n[props/gone]\nexport = none";
    check(
        exported,
        &[
            "warning exported-default apps/a/default/props.conf:1",
            "note orphan-metadata apps/a/metadata/default.meta:2",
        ],
    );
}

#[test]
fn what_splunk_ships_is_valid_and_its_mistakes_are_hidden_notes() {
    let scratch = Scratch::new(&format!(
        "{SPEC}-- etc/system/default/props.conf\n[t]\nundocumented = 1 # oops\n-- etc/apps/a/local/props.conf\n[u]\nundocumented = 2"
    ));
    assert_has(&scratch.run(0, "check"), &["0 errors, 0 warnings, 0 notes", "1 more note"]);
    assert_eq!(scratch.findings("--shipped"), ["note inline-comment system/default/props.conf:2"]);
}

#[test]
fn findings_set_the_status_and_can_be_silenced() {
    let scratch = Scratch::new(&format!("{SPEC}-- etc/apps/a/local/props.conf\n[t]\nTZZ = UTC\npassword = hunter2"));
    scratch.chmod("etc/apps/a/local/props.conf", 0o600);
    assert_has(&scratch.run(1, "check"), &["warning[invalid-key]", "| TZZ = UTC", "did you mean TZ?"]);
    scratch.run(0, "check --allow invalid-key");
    scratch.run(2, "check --allow invalid-kye");
    let expected = "\t\tInvalid key in stanza [t] in /s/etc/apps/a/local/props.conf, line 2: TZZ (value: UTC).\n";
    assert_eq!(scratch.run(1, "btool check --splunk-home /s"), expected);
}

#[test]
fn a_setting_that_anything_relies_on_is_not_redundant() {
    let redundant = |tree: &str| Scratch::new(tree).findings("").iter().any(|finding| finding.contains("redundant"));
    let over_default = |conf: &str, stanza: &str| {
        format!("-- etc/system/default/{conf}.conf\nk = 1\n-- etc/apps/a/local/{conf}.conf\n[{stanza}]\nk = 1\n")
    };
    assert!(redundant(&over_default("macros", "m")) && redundant(&over_default("inputs", "monitor:///x")));
    for (conf, stanza) in
        [("props", "source::/x"), ("inputs", "journald"), ("inputs", "http://x"), ("outputs", "tcpout:a")]
    {
        assert!(!redundant(&over_default(conf, stanza)), "{conf} {stanza}");
    }
    assert!(!redundant(&(over_default("macros", "m") + "-- etc/users/u/a/local/macros.conf\nk = 2")));
    assert!(!redundant(
        &(over_default("macros", "m") + "-- etc/apps/a/metadata/local.meta\n[macros/m/k]\nexport = system")
    ));
    let under_an_app = "-- etc/system/local/macros.conf\nk = 1\n-- etc/apps/a/default/macros.conf\nk = 1\n-- etc/apps/b/default/macros.conf\nk = 2\n\
 -- etc/apps/b/metadata/local.meta\n[]\nexport = system\naccess = read : [ boss ]\n";
    assert!(!redundant(&format!("{under_an_app}-- etc/passwd\n:u:x::U:user:")));
    let private = "-- etc/apps/a/default/macros.conf\n[m]\nk = 1\n-- etc/users/u/a/local/macros.conf\n[m]\nk = 1\n";
    assert!(redundant(private));
    assert!(!redundant(&format!("{private}-- etc/apps/a/metadata/local.meta\n[macros/m]\naccess = read : [ boss ]")));
}

#[test]
fn two_lines_that_repeat_each_other_are_one_finding() {
    let twins = |conf: &str| {
        let app = |name| {
            format!(
                "-- etc/apps/{name}/local/{conf}.conf\n[s]\nk = 1\n-- etc/apps/{name}/metadata/local.meta\nexport = system\n"
            )
        };
        Scratch::new(&(app("a") + &app("b"))).findings("")
    };
    assert_eq!(twins("macros"), ["note redundant apps/a/local/macros.conf:2"]);
    assert_eq!(twins("server"), ["note never-wins apps/b/local/server.conf:2"]);
}

#[test]
fn btool_check_covers_the_cluster_bundle_and_names_what_it_could_not_check() {
    for bundle in ["master-apps", "manager-apps"] {
        let scratch = Scratch::new(&format!(
            "{SPEC}-- etc/{bundle}/a/local/props.conf\n[t]\nTZZ = UTC\n-- etc/apps/a/local/own.conf"
        ));
        let ran = scratch.try_sh("effectivefs btool check --splunk-home /s");
        assert_eq!(ran.status, 1);
        assert_has(&ran.out, &[&format!("/s/etc/{bundle}/a/local/props.conf, line 2: TZZ")]);
        assert_has(&ran.err, &["no spec lists their keys: own\n"]);
    }
}
