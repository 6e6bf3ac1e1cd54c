//! Who is affected by a change, and what it endangers.

use serde_json::{Value, json};

use super::example;
use crate::support::{Scratch, assert_has};

const INDEXES: &str = "manager-apps/all_indexes/local/indexes.conf";

/// The example as `etc`, and as `new` after a shell command.
fn changed(command: &str) -> Scratch {
    let scratch = example();
    scratch.sh(&format!("cp -r etc new; cd new; {command}"));
    scratch
}

fn deployments(report: &Value) -> Value {
    let fields = ["hosts", "classes", "installed", "removed", "updated", "restarts"];
    let entries = report["deployments"].as_array().unwrap().iter();
    entries.map(|entry| Value::from_iter(fields.map(|field| entry[field].clone()))).collect()
}

#[test]
fn hosts_that_fare_alike_share_an_entry_and_each_change_is_shown_once() {
    let scratch = changed(
        "sed -i s/syslog/linux/ deployment-apps/linux_inputs/default/inputs.conf; sed -i 's/= web-canary/= web2/' serverclass.conf",
    );
    let report = scratch.json(1, "diff etc new --format json");
    let expected = json!([
        [["db1", "web1"], ["linux"], [], [], ["linux_inputs"], false],
        [["web-canary"], ["linux", "web"], ["web_inputs"], [], ["linux_inputs"], true],
        [["web2"], ["linux", "web"], [], ["web_inputs"], ["linux_inputs"], true],
    ]);
    assert_eq!(deployments(&report), expected);
    let changes = report["changes"].as_array().unwrap().iter();
    let shared: Vec<_> = changes.filter(|change| change["key"] == "[monitor:///var/log]sourcetype").collect();
    assert_eq!(shared.iter().map(|change| change["views"].as_array().unwrap().len()).collect::<Vec<_>>(), [4]);
}

#[test]
fn a_comment_is_an_update_and_no_difference() {
    let scratch = changed("echo '# why' >> deployment-apps/all_outputs/local/outputs.conf");
    assert_has(
        &scratch.run(0, "diff etc new"),
        &["No effective value differs", "5 hosts in the class everyone", "splunkd restarts"],
    );
}

#[test]
fn without_clients_it_speaks_of_classes() {
    let scratch = changed(
        "sed -i 's/= web\\*/= www*/' serverclass.conf; printf '[serverClass:db]\\nwhitelist.0 = db*\\n[serverClass:db:app:linux_inputs]' >> serverclass.conf",
    );
    scratch.sh("rm etc/effective.toml new/effective.toml");
    let text = scratch.run(1, "diff etc new");
    assert_has(
        &text,
        &[
            "Clients in the class db (db*): the push installs linux_inputs",
            "is now for www* but not web-canary",
            "classes/db/global/inputs.conf",
        ],
    );
    assert!(!text.contains("tcpout"), "{text}");
}

#[test]
fn what_destroys_or_stops_data_is_called_out() {
    let outputs = "deployment-apps/all_outputs/local/outputs.conf";
    for (command, expected) in [
        (format!("sed -i s/31536000/86400/ {INDEXES}"), json!(["shorter-retention"])),
        (format!("sed -i /frozenTime/d {INDEXES}"), json!([])),
        (format!("printf '[default]\\nmaxTotalDataSizeMB = 9' >> {INDEXES}"), json!(["smaller-index"])),
        (format!("sed -i 1,5d {INDEXES}"), json!(["index-goes"])),
        (format!("echo 'disabled = 1' >> {INDEXES}"), json!(["index-goes"])),
        (format!("sed -i s,web/db,www/db, {INDEXES}"), json!(["index-moves"])),
        (format!("echo 'coldToFrozenDir = /a' >> ../etc/{INDEXES}"), json!(["archiving-stops"])),
        ("sed -i /app:web_inputs/d serverclass.conf".to_owned(), json!(["input-goes"])),
        ("sed -i /app:all_outputs/d serverclass.conf".to_owned(), json!(["no-outputs"])),
        (format!("sed -i 's/= indexers/= indexer/' {outputs}"), json!(["no-outputs"])),
        (format!("sed -i s/indexers/idx/ {outputs}"), json!([])),
    ] {
        let report = changed(&command).json(1, "diff etc new --format json");
        let kinds: Value = report["dangers"].as_array().unwrap().iter().map(|danger| danger["kind"].clone()).collect();
        assert_eq!(kinds, expected, "{command}");
    }
}

#[test]
fn a_change_is_followed_through_links_and_into_what_git_ignores() {
    let scratch = Scratch::new(
        "-- etc/shared/x.conf\n[s]\nk = 1\n-- etc/apps/b/default/y.conf\n[s]\nk = 1\n-- etc/.gitignore\napps/b/local",
    );
    scratch.sh("cd etc; mkdir apps/a; ln -s ../../shared apps/a/local; git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a");
    scratch.add("-- etc/shared/x.conf\n[s]\nk = 2\n-- etc/apps/b/local/y.conf\n[s]\nk = 3");
    assert_has(
        &scratch.try_sh("cd etc; effectivefs diff git:HEAD .").out,
        &["+ 2  (apps/a/local/x.conf:2)", "+ 3  (apps/b/local/y.conf:2)"],
    );
}

#[test]
fn a_change_of_owner_is_effective() {
    let scratch = Scratch::new(
        "-- etc/apps/a/metadata/local.meta\n[savedsearches/s]\nowner = ann\n-- new/apps/a/metadata/local.meta\n[savedsearches/s]\nowner = bob",
    );
    assert_has(&scratch.run(1, "diff etc new"), &["apps/a/permissions.conf", "+ bob", "effective"]);
}

#[test]
fn the_same_edit_for_peers_and_members_keeps_both_origins() {
    let files = |root: &str, value: u8| {
        ["manager-apps", "shcluster/apps"]
            .map(|folder| format!("-- {root}/{folder}/a/local/limits.conf\n[s]\nk = {value}\n"))
            .concat()
    };
    let text = Scratch::new(&(files("etc", 2) + &files("new", 3))).run(1, "diff etc new");
    assert_has(&text, &["+ 3  (manager-apps/a/", "+ 3  (shcluster/apps/a/"]);
}
