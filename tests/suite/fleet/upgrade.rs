//! Upgrades, of Splunk and of an add-on.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has};

const TREES: &str = "-- etc/system/default/web.conf\n[settings]\nssl = old\nport = 1\nquiet = 0\n[endpoint:a]\nk = 1
-- etc/system/local/web.conf\n[settings]\nssl = mine\nancient = 1\nfading = 1\n[endpoint:a]\nk = 2
-- etc/system/README/web.conf.spec\n[settings]\nancient = <boolean>\nfading = <boolean>
-- etc/apps/search/default/macros.conf\n[m]\ndefinition = 1
-- stock/etc/system/default/web.conf\n[settings]\nssl = new\nport = 2\nquiet = false
-- stock/etc/system/README/web.conf.spec\n[settings]\nfading = <boolean>\n* DEPRECATED.
-- stock/etc/apps/search/local/macros.conf\n[m]\niseval = 1
-- stock/etc/apps/add_on/default/inputs.conf\n[tcp://1]
-- stock/etc/apps/search/default/macros.conf\n[m]\ndefinition = true";

fn notes(report: &Value) -> Value {
    report["upgrade_notes"].as_array().unwrap().iter().map(|note| json!([note["kind"], note["origin"]])).collect()
}

#[test]
fn an_upgrade_of_splunk_starts_with_the_local_settings_to_review() {
    let scratch = Scratch::new(TREES);
    scratch.sh("tar czf stock.tgz stock");
    for base in ["stock", "stock.tgz"] {
        let report = scratch.json(1, &format!("diff etc --with-base {base} --format json"));
        let expected = json!([
            ["hides-changed-default", "system/local/web.conf:2"],
            ["stanza-left-behind", "system/local/web.conf:5"],
            ["key-gone", "system/local/web.conf:3"],
            ["key-deprecated", "system/local/web.conf:4"],
        ]);
        assert_eq!(notes(&report), expected);
        // `quiet` is only spelt otherwise, and a macro's text is no boolean.
        let keys: Value = report["changes"].as_array().unwrap().iter().map(|change| change["key"].clone()).collect();
        assert_eq!(keys, json!(["[m]definition", "[settings]port"]));
    }
}

#[test]
fn a_new_version_of_an_add_on_gets_the_same_list_with_its_secrets_masked() {
    let app = |root: &str, version: u8| {
        format!(
            "-- {root}/apps/ta/default/app.conf\n[launcher]\nversion = {version}\n-- {root}/apps/ta/default/ta.conf\n[s]\npassword = stock{version}pw\n-- {root}/apps/ta/local/ta.conf\n[s]\npassword = Zq7mine\n"
        )
    };
    let text = Scratch::new(&(app("old", 1) + &app("new", 2))).run(1, "diff old new");
    assert_has(&text, &["apps/ta/local/ta.conf:2: [s]password hides a default that changes"]);
    assert!(!text.contains("Zq7mine") && !text.contains("stock2pw"), "{text}");
}

#[test]
fn the_owners_changes_come_before_the_vendors() {
    let scratch = Scratch::new(
        "-- a/system/default/a.conf\n[s]\nk = 1\n-- b/system/default/a.conf\n[s]\nk = 2\n-- b/system/local/z.conf\n[s]\nk = 1",
    );
    let report = scratch.json(1, "diff a b --format json");
    assert_eq!((&report["changes"][0]["kind"], &report["shipped_changes"]), (&json!("added"), &json!(1)));
}
