//! Every `hunter2` here is a secret that no report may show.

use super::stack;
use crate::support::assert_has;

#[test]
fn a_secret_is_masked_in_every_report_however_it_is_written() {
    for (name, text) in [
        ("a.toml", "[secrets]\nstripe = 'hunter2'"),
        ("a.toml", "secrets.stripe = 'hunter2'"),
        ("a.toml", "[[env]]\nname = 'DB_PASSWORD'\nvalue = 'hunter2'"),
        ("a.env", "SECRETS__STRIPE=hunter2\nSECRETS__STRIPE=hunter2\nAPI__KEY=hunter2"),
        ("a.json", "{\"secrets\": {\n\"stripe\": \"hunter2\"\n}}"),
        ("a.json", "{\"env\": [{\"name\": \"DB_PASSWORD\", \"value\": \"hunter2\"}]}"),
        ("a.yaml", "env:\n- name: DB_PASSWORD\n  value: hunter2"),
        ("a.yaml", "api:\n  key: hunter2"),
        ("a.yaml", "password: &p hunter2\nreplica: *p\nlist: [*p]"),
        ("a.yaml", "replica: &p hunter2\npassword: *p"),
        ("a.yaml", "replica: jdbc:mysql://h/x?user=a&password=hunter2"),
    ] {
        let scratch = stack(
            &format!(
                "path = 'v.yaml'\nlayers = ['top.yaml', '{name}']\n[[view]]\npath = 'w.yaml'\nlayers = ['top.yaml']"
            ),
            &format!(
                "-- etc/top.yaml\nsecrets: {{stripe: x}}\napi: {{key: x}}\nenv: []\nreplica: x\n-- etc/{name}\n{text}"
            ),
        );
        let reports = "for command in check 'explain v.yaml' 'diff v.yaml w.yaml'; do effectivefs $command $SHOW || [ $? = 1 ]; done";
        let masked = scratch.sh(reports);
        assert!(!masked.contains("hunter2"), "{text}\n{masked}");
        assert_has(&scratch.sh(&format!("SHOW=--show-secrets; {reports}")), &["hunter2"]);
    }
}

#[test]
fn a_toml_file_that_does_not_parse_is_not_quoted() {
    for text in [
        "[secrets]\nstripe = hunter2",
        "[db.credentials] # note\n\na = 1\nb = hunter2",
        "password = \"\"\"\na = b\nc = hunter2\\x\n\"\"\"",
        "tokens = [\n\"a=b\",\nc=hunter2\n]",
    ] {
        let report = stack("path = 'v.yaml'\nlayers = ['a.toml']", &format!("-- etc/a.toml\n{text}"))
            .try_sh("effectivefs check")
            .out;
        assert!(report.contains("failed-view") && !report.contains("hunter2"), "{report}");
    }
}
