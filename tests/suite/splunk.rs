mod contexts;
mod props;

use serde_json::json;

use crate::support::{Scratch, assert_has};

/// The folders that set `[s]k` in a view, strongest first.
fn ranking(scratch: &Scratch, view: &str) -> Vec<String> {
    let key = &scratch.json(0, &format!("explain {view}/x.conf '[s]k' --format json"))["keys"][0];
    std::iter::once(key)
        .chain(key["overridden"].as_array().unwrap())
        .map(|entry| entry["value"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn check_order(view: &str, highest_first: &str) {
    let scratch = Scratch::new("");
    for folder in highest_first.split_whitespace() {
        scratch.write(&format!("etc/{folder}/x.conf"), format!("[s]\nk = {folder}"));
        scratch.write(&format!("etc/{folder}/../metadata/default.meta"), "export = system");
    }
    assert_eq!(ranking(&scratch, view), highest_first.split_whitespace().collect::<Vec<_>>());
}

#[test]
fn the_three_orders() {
    check_order(
        "global",
        "system/local apps/B/local apps/a10/local apps/a9/local apps/learned/local apps/B/default system/default apps/learned/default",
    );
    check_order(
        "global",
        "peer-apps/q/local system/local apps/c/local peer-apps/q/default apps/c/default system/default",
    );
    check_order(
        "users/u/m",
        "users/u/m/local users/u/m/default apps/m/local apps/m/default apps/x/default apps/c/local apps/c/default apps/learned/local system/local",
    );
}

#[test]
fn export_is_decided_by_the_most_specific_rule() {
    let scratch = Scratch::new(
        "-- etc/apps/here/default/x.conf
-- etc/apps/lib/default/x.conf
[open]
[shut]
[a/b]
one = 1
two = 2
-- etc/apps/lib/metadata/default.meta
[x/shut]
export = none
[x/a%2Fb]
export = none
-- etc/apps/lib/metadata/local.meta
[]
export = system
[x/a%2Fb/two]
export = system",
    );
    assert_eq!(scratch.json(0, "cat apps/here/x.json"), json!({"a/b": {"two": "2"}, "open": {}}));
}

const INPUTS: &str = "-- etc/system/default/inputs.conf
host = h
index = main
other = 1
[monitor://$SPLUNK_HOME/var/log]
-- etc/apps/a/README/inputs.conf.spec
[feed://<name>]
-- etc/apps/a/default/inputs.conf
[feed]
index = feeds
[feed://one]
[script://./bin/run]";

#[test]
fn inputs_expand_their_names_and_modular_ones_inherit_less() {
    let scratch = Scratch::new(INPUTS);
    let inputs = scratch.json(0, "cat apps/a/inputs.json --splunk-home /s");
    assert_eq!(inputs["feed://one"], json!({"host": "h", "index": "feeds"}));
    assert_eq!(
        [&inputs["monitor:///s/var/log"]["other"], &inputs["script:///s/etc/apps/a/bin/run"]["other"]],
        ["1", "1"]
    );
    scratch.write("etc/splunk.version", "PLATFORM=Windows-AMD64\r\n");
    assert_has(&scratch.run(0, "cat global/inputs.conf"), &[r"[monitor://C:\Program Files\Splunk\var/log]"]);
    assert_eq!(scratch.run(0, "ls apps/a"), "");
}

#[test]
fn a_provider_family_inherits_nothing() {
    let scratch = Scratch::new("-- etc/system/local/indexes.conf\nk = 1\n[provider-family:p]\n[volume:v]");
    assert_eq!(
        scratch.json(0, "cat global/indexes.json"),
        json!({"default": {"k": "1"}, "provider-family:p": {}, "volume:v": {"k": "1"}})
    );
}

#[test]
fn btool_is_a_drop_in_under_its_own_name() {
    let scratch = Scratch::new(INPUTS);
    let listing = scratch
        .sh("ln -s \"$(command -v effectivefs)\" btool; ./btool inputs list feed --debug --dir etc --splunk-home=/s");
    assert_eq!(
        listing,
        "/s/etc/apps/a/default/inputs.conf [feed://one]\nhost = h\n/s/etc/apps/a/default/inputs.conf index = feeds\n"
    );
    assert_eq!(
        scratch.run(0, "btool inputs list script --app=a --splunk-home /s"),
        "[script:///s/etc/apps/a/bin/run]\n"
    );
    assert_has(&scratch.run(2, "btool inputs list --user u"), &["--user needs --app"]);
    assert_has(&scratch.run(2, "btool input list"), &["did you mean global/inputs.conf"]);
}

#[test]
fn a_skipped_line_is_a_warning_on_stderr() {
    let ran = Scratch::new("-- etc/system/local/x.conf\n[s]\nword\nk = 1").try_sh("effectivefs cat global/x.conf");
    assert_eq!((ran.status, &*ran.out), (0, "[s]\nk = 1\n"));
    assert_has(&ran.err, &["system/local/x.conf:2", "no ="]);
}

#[test]
fn broken_metadata_warns_in_the_views_that_lose_its_exports() {
    let scratch = Scratch::new(
        "-- etc/apps/a/default/x.conf\n[s]\n-- etc/apps/b/README\n-- etc/apps/a/metadata/default.meta\n[]\rexport = system",
    );
    assert_has(
        &scratch.try_sh("effectivefs cat apps/b/x.conf").err,
        &["apps/a/metadata/default.meta:1", "carriage return"],
    );
}

#[test]
fn bad_input_gets_one_line_that_says_what_to_do() {
    let scratch =
        Scratch::new("-- etc/apps/search/default/x.conf\n-- etc/users/alice/search/local/x.conf\n-- plain/notes.txt");
    for (arguments, advice) in [
        ("cat --from nowhere global/x.conf", "does not exist"),
        ("cat --from plain global/x.conf", "is not a Splunk etc"),
        ("cat apps/saerch/x.conf", "did you mean search?"),
        ("cat users/alise/search/x.conf", "did you mean users/alice?"),
        ("cat 'apps/*/x.conf'", "there is no app *"),
        ("cat apps/../global/x.conf", "there is no"),
        ("cat global", "is a folder"),
        ("get global/x.conf key", "[stanza]key"),
        ("mount etc nowhere", "mkdir"),
        ("mount etc etc/apps", "inside the source"),
        ("unmount plain", "is not mounted"),
    ] {
        let message = scratch.run(2, arguments);
        assert_eq!(message.lines().count(), 1, "{message}");
        assert_has(&message, &[advice]);
    }
}

#[test]
fn the_source_may_be_splunk_home_and_a_closed_pipe_is_quiet() {
    let scratch = Scratch::new("");
    scratch
        .write("home/etc/system/local/x.conf", (0..100_000).map(|index| format!("[s{index}]\n")).collect::<String>());
    let ran = scratch.try_sh("EFFECTIVEFS_FROM= SPLUNK_HOME=home effectivefs cat global/x.conf | head -n 1");
    assert_eq!((ran.status, &*ran.out, &*ran.err), (0, "[s0]\n", ""));
}
