mod missing;

use serde_json::json;

use crate::support::{Scratch, assert_has};

#[test]
fn each_loser_comes_with_its_rule() {
    let scratch = Scratch::new(
        "-- etc/apps/A/local/x.conf\n[s]\nk = 1\nk = 2\n-- etc/apps/b/local/x.conf\n[s]\nk = 3\n-- etc/apps/A/default/x.conf\n[s]\nk = 4\n-- etc/system/local/x.conf\nk = 5",
    );
    let overridden = &scratch.json(0, "explain global/x.conf '[s]k' --format json")["keys"][0]["overridden"];
    let reasons: Vec<_> =
        overridden.as_array().unwrap().iter().map(|loser| loser["reason"].as_str().unwrap()).collect();
    let own = "the stanza's own key beats one inherited from [default]";
    assert_eq!(
        reasons,
        ["repeated later in the same file", "A sorts before b", "an app's local outranks any app's default", own]
    );
}

#[test]
fn following_the_advice_changes_the_value() {
    let scratch = Scratch::new("-- etc/system/local/x.conf\nk = 1\n-- etc/apps/a/default/x.conf\n[s]");
    assert_has(&scratch.run(0, "explain global/x.conf '[s]k'"), &["set it under [s] in apps/a/local/x.conf"]);
    scratch.write("etc/apps/a/local/x.conf", "[s]\nk = 2");
    assert_eq!(scratch.run(0, "get global/x.conf '[s]k'"), "2\n");
}

#[test]
fn a_setting_outside_every_layer_is_found() {
    let scratch = Scratch::new(
        "-- etc/apps/a/default.old/x.conf\n[old]\n-- etc/deployment-apps/d/local/x.conf\n[staged]\n-- etc/apps/a/Local/x.conf\n[cased]",
    );
    assert_has(&scratch.run(1, "explain global/x.conf '[old]'"), &["apps/a/default.old/x.conf:1", "not a layer"]);
    assert_has(
        &scratch.run(1, "explain global/x.conf '[staged]'"),
        &["deployment-apps/d/local/x.conf:1", "deployment clients"],
    );
    assert_has(&scratch.run(1, "explain apps/a/x.conf '[cased]'"), &["apps/a/Local/x.conf:1"]);
    assert_has(&scratch.run(2, "explain global/x.conf '[nowhere]'"), &["there is no global/x.conf"]);
}

#[test]
fn roles_come_from_passwd_saml_and_the_command_line() {
    let scratch = Scratch::new(
        "-- etc/passwd
:local:x::Name:lead:::
-- etc/system/local/authentication.conf
[userToRoleMap_SAML]
federated = user;boss::A Name::a@example.com
-- etc/system/local/authorize.conf
[role_lead]
importRoles = staff
[role_staff]
importRoles = lead;ops
[role_boss]
admin_all_objects = enabled
-- etc/users/federated/a/README
-- etc/users/stranger/a/README
-- etc/apps/a/default/x.conf
[for_ops]
[for_nobody]
-- etc/apps/a/metadata/default.meta
[x]
access = read : [ ops ], write : [ * ]
[x/for_nobody]
access = write : [ * ], read : [ ]",
    );
    let sees = |user: &str, options: &str| scratch.json(0, &format!("cat users/{user}/a/x.json {options}"));
    assert_eq!(sees("local", ""), json!({"for_ops": {}}));
    assert_eq!(sees("local", "--roles local=user"), json!({}));
    assert_eq!(
        [sees("federated", ""), sees("stranger", "")],
        [json!({"for_nobody": {}, "for_ops": {}}), json!({"for_nobody": {}, "for_ops": {}})]
    );
    assert_has(&scratch.run(0, "explain users/stranger/a/x.conf '[for_ops]'"), &["roles of stranger are unknown"]);
    assert_has(
        &scratch.run(0, "explain apps/a/x.conf '[for_ops]' --everywhere --roles new=user"),
        &["users/new/a/x.conf", "only the role ops"],
    );
}

#[test]
fn get_keeps_absent_empty_and_defaulted_apart() {
    let scratch = Scratch::new("-- etc/system/local/x.conf\n[a]b]\nempty =\nk[0] = v");
    let get = |status, arguments: &str| scratch.run(status, &format!("get global/x.conf {arguments}"));
    assert_eq!(
        [get(0, "'[a]b]k[0]'"), get(0, "'[a]b]empty' --default d"), get(0, "'[a]b]empty' --default-if-empty d")],
        ["v\n", "\n", "d\n"]
    );
    assert_eq!([get(1, "'[a]b]none'"), get(0, "'[a]b]none' --default -1")], ["", "-1\n"]);
}

#[test]
fn props_ranks_by_kind_then_priority_then_name() {
    let scratch = Scratch::new(
        r"-- etc/system/local/props.conf
[source::/log/*.log]
A = pattern
B = pattern
sourcetype = assigned
[source::/log/app.log]
A = literal
[source::....(?<!tar.)log]
B = sorts first
C = source
[source::/*.log]
D = crosses a slash
[host::WEB(1|2)]
C = host
E = host
priority = 999
[assigned]
E = sourcetype
F = sourcetype
[host::(unclosed]
[host::((a*)\1|a?)+(?=b)]",
    );
    let ran = scratch.try_sh("effectivefs props --source /log/app.log --host web1");
    let settings: Vec<&str> = ran.out.lines().filter(|line| line.starts_with(char::is_uppercase)).collect();
    assert_eq!(settings, ["A = literal", "B = sorts first", "C = source", "E = host", "F = sourcetype"]);
    assert_has(&ran.err, &["props.conf:19", "invalid or too costly"]);
    assert_has(
        &scratch.try_sh(&format!("effectivefs props --host {}", "a".repeat(60))).err,
        &["props.conf:20", "too costly"],
    );
}

#[test]
fn no_report_shows_a_secret_or_an_escape() {
    let scratch = Scratch::new(
        "-- etc/system/default/server.conf
[general]
encrypt_fields = \"x:vault:combination\"
-- etc/system/default/x.conf
[vault_1]
combination = hidden1
odd = hidden2
minPasswordLength = 8
-- etc/system/local/x.conf
[vault_1]
combination = hidden3 # note
odd = $7$hidden4
url = https://user:hidden5@example.com
colour = \x1b[31m
token hidden6
-- other/system/local/x.conf
[vault_1]
combination = hidden7",
    );
    for command in ["explain global/x.conf", "diff other etc", "drift other etc", "check --shipped"] {
        for format in ["text", "json", "html"] {
            let ran = scratch.try_sh(&format!("effectivefs {command} --format {format}"));
            let text = ran.out + &ran.err;
            let shows_one = (1..=7).any(|number| text.contains(&format!("hidden{number}")));
            assert!(text.contains("masked") && !shows_one, "{command} as {format}: {text}");
            assert!(!text.contains('\x1b'));
        }
    }
    assert_has(&scratch.run(0, "explain global/x.conf"), &["minPasswordLength = 8"]);
    assert_has(&scratch.run(0, "explain global/x.conf --show-secrets"), &["hidden1", "hidden5"]);
}
