//! Which context a setting counts in, and the names that lead to it.

use serde_json::json;

use crate::support::{Scratch, assert_has};

const LIMITS: &str = "-- etc/system/local/limits.conf
[thruput]
maxKBps = 1
[realtime]
indexed_realtime_use_by_default = false
-- etc/apps/b/README
-- etc/apps/a/default/limits.conf
[thruput]
maxKBps = 4
[realtime]
indexed_realtime_use_by_default = true";

#[test]
fn limits_are_global_but_for_one_key() {
    let scratch = Scratch::new(LIMITS);
    let limits =
        |realtime| json!({"realtime": {"indexed_realtime_use_by_default": realtime}, "thruput": {"maxKBps": "1"}});
    assert_eq!(scratch.json(0, "cat apps/a/limits.json"), limits("true"));
    assert_eq!(scratch.json(0, "cat apps/b/limits.json"), limits("false"));
    assert_eq!(scratch.run(0, "ls apps/a"), "");
    scratch.add(&LIMITS.replace("etc/", "new/").replace("= true", "= changed"));
    assert_has(&scratch.run(1, "diff etc new"), &["apps/a/limits.conf", "changed"]);
}

#[test]
fn a_users_name_is_the_same_in_any_case() {
    let scratch = Scratch::new(
        "-- etc/passwd\n:Alice:x::A:user:\n-- etc/users/alice/a/local/x.conf\n[hers]\n\
 -- etc/apps/a/default/x.conf\n[shut]\n-- etc/apps/a/metadata/local.meta\naccess = read : [ boss ]",
    );
    assert_eq!(scratch.run(0, "ls users"), "alice\n");
    for user in ["alice", "ALICE"] {
        assert_eq!(scratch.json(0, &format!("cat users/{user}/a/x.json")), json!({"hers": {}}));
    }
    assert_eq!(scratch.json(0, "cat users/alice/a/x.json --roles aLice=boss"), json!({"hers": {}, "shut": {}}));
    assert_eq!(scratch.run(0, "btool x list hers --app=a --user=Alice"), "[hers]\n");
}

#[test]
fn an_index_time_key_in_an_app_points_to_the_global_value() {
    let scratch = Scratch::new(
        "-- etc/system/local/props.conf\n[t]\nTZ = UTC\n-- etc/apps/a/local/props.conf\n[t]\nTZ = GMT\nEVAL-x = 1\n\
 -- etc/apps/a/local/transforms.conf\n[drop]\nREGEX = .\nDEST_KEY = queue\n[extract]\nREGEX = .",
    );
    let get = scratch.try_sh("effectivefs get apps/a/props.conf '[t]TZ'");
    assert_eq!(get.out, "GMT\n");
    let explained = scratch.run(0, "explain apps/a/props.conf '[t]TZ'");
    for text in [&get.err, &explained, &scratch.run(0, "props --sourcetype t apps/a")] {
        assert_has(text, &["global", "UTC", "system/local/props.conf:2"]);
    }
    assert!(!explained.contains("edit apps/a"));
    let note = |view, key| scratch.try_sh(&format!("effectivefs get {view}.conf '{key}'")).err;
    assert_has(&note("apps/a/transforms", "[drop]REGEX"), &["global/transforms.conf"]);
    assert_eq!(
        [note("apps/a/transforms", "[extract]REGEX"), note("apps/a/props", "[t]EVAL-x"), note("global/props", "[t]TZ")],
        ["", "", ""]
    );
}

#[test]
fn an_input_answers_to_its_written_name() {
    let scratch = Scratch::new(
        "-- etc/apps/a/default/inputs.conf\n[monitor://$SPLUNK_HOME/log]\nk = 1\n[script://./bin/one]\nk = 2\n[script://./bin/both]\n\
 -- etc/apps/b/default/inputs.conf\n[script://./bin/both]",
    );
    let library = effectivefs::Source::open(scratch.path("etc")).unwrap().view("global/inputs.conf").unwrap();
    let _mounted = scratch.mount("etc");
    for (key, value) in [("[monitor://$SPLUNK_HOME/log]k", "1"), ("[script://./bin/one]k", "2")] {
        assert_eq!(scratch.run(0, &format!("get global/inputs.conf '{key}'")).trim(), value);
        assert_has(&scratch.run(0, &format!("explain global/inputs.conf '{key}'")), &[&format!("]k = {value}")]);
        assert_eq!(scratch.attribute("mnt/global/inputs.conf", &format!("user.value.{key}")).unwrap(), value);
        assert_eq!(library.get(key).unwrap().unwrap().value(), value);
    }
    assert_has(
        &scratch.run(2, "get global/inputs.conf '[script://./bin/both]k'"),
        &["apps/a/bin/both", "apps/b/bin/both"],
    );
}

#[test]
fn btool_lists_the_system_alone_and_names_what_it_lacks() {
    let scratch = Scratch::new(&format!("{LIMITS}\n-- etc/system/README/unused.conf.spec\n[s]"));
    assert_eq!(scratch.run(0, "btool limits list thruput --app=system"), "[thruput]\nmaxKBps = 1\n");
    assert_eq!(scratch.run(0, "btool limits list thruput --app=a --user=nobody"), "[thruput]\nmaxKBps = 4\n");
    assert_eq!(scratch.run(0, "btool unused list"), "");
    for (arguments, gap) in [
        ("layer", "\"layer\" is not supported"),
        ("find-dest thruput maxKBps", "\"find-dest\" is not supported"),
        ("list --peername=sh1", "--peername is not supported"),
        ("list --debug-print=app", "--debug-print is not supported"),
        ("list --app=system --user=nobody", "is not known"),
    ] {
        assert_has(&scratch.run(2, &format!("btool limits {arguments}")), &[gap]);
    }
}
