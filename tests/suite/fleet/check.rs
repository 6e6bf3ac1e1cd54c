//! A fleet's findings.

use super::example;
use crate::support::{Scratch, assert_has};

fn with_classes(more: &str) -> Scratch {
    let scratch = example();
    scratch.write("etc/serverclass.conf", scratch.read("etc/serverclass.conf") + more);
    scratch
}

#[test]
fn the_example_is_clean() {
    assert_eq!(example().findings(""), [""; 0]);
}

#[test]
fn each_mistake_in_the_classes_is_found_at_its_line() {
    for (more, expected) in [
        ("[serverClass:web:app:web_input]", "warning app-without-folder serverclass.conf:19"),
        ("[serverClass:wbe:app:web_inputs]", "warning ignored-setting serverclass.conf:19"),
        ("allowlist.0 = web1", "warning ignored-setting serverclass.conf:19"),
        ("[serverClass:mail]\nwhitelist.0 = mail*", "warning class-without-clients serverclass.conf:19"),
        ("[serverClass:mail]\nwhitelist.0 = mail[", "error bad-pattern serverclass.conf:20"),
        ("blacklist.0 = web2", "warning filter-trap serverclass.conf:19"),
    ] {
        assert_eq!(with_classes(more).findings(""), [expected], "{more}");
    }
}

#[test]
fn clashing_states_fail_the_view_and_name_both_lines() {
    let scratch = with_classes("[serverClass:web:app:linux_inputs]\nstateOnClient = disabled");
    assert!(scratch.findings("").contains(&"error clashing-state serverclass.conf:20".to_owned()));
    assert_has(&scratch.run(2, "cat hosts/web1/global/inputs.conf"), &["serverclass.conf:20", "serverclass.conf:11"]);
    scratch.run(0, "cat hosts/web1/global/outputs.conf");
}

#[test]
fn an_app_or_a_client_that_no_class_has_is_found() {
    let scratch = example();
    scratch.sh("sed -i '2s/.*/whitelist.0 = web*/' etc/serverclass.conf");
    scratch.add("-- etc/deployment-apps/spare/local/x.conf\n[s]");
    assert_eq!(
        scratch.findings(""),
        ["warning client-without-class clients.csv:6", "warning undeployed-app deployment-apps/spare"]
    );
}

#[test]
fn apps_conflict_only_where_they_meet_and_are_reported_once() {
    let scratch = with_classes("[serverClass:db]\nwhitelist.0 = db*\n[serverClass:db:app:db]");
    scratch.add("-- etc/deployment-apps/db/local/inputs.conf\n[monitor:///srv/www/logs]\nindex = os");
    assert_eq!(scratch.findings(""), [""; 0]);
    let both = "--client web8,dns=db8,utsname=linux-x86_64 --client web9,dns=db9,utsname=sunos";
    assert_eq!(scratch.findings(both), ["warning name-order deployment-apps/db/local/inputs.conf:2"]);
}

#[test]
fn a_line_that_some_host_needs_is_not_redundant() {
    let scratch = example();
    scratch.sh("sed -i '2a sourcetype = syslog' etc/deployment-apps/web_inputs/local/inputs.conf");
    assert_eq!(scratch.findings(""), ["note redundant deployment-apps/web_inputs/local/inputs.conf:3"]);
    assert_eq!(scratch.findings("--client web9,utsname=sunos"), [""; 0]);
}

#[test]
fn a_winner_that_the_deployer_changes_is_found() {
    let scratch = Scratch::new(
        "-- etc/shcluster/apps/a/default/limits.conf\n[search]\nttl = 1\n-- etc/shcluster/apps/b/local/limits.conf\n[search]\nttl = 2",
    );
    assert!(
        scratch.findings("").contains(&"warning push-changes-winner shcluster/apps/b/local/limits.conf:2".to_owned())
    );
    scratch.add("-- etc/shcluster/apps/b/local/app.conf\n[shclustering]\ndeployer_push_mode = full");
    assert_eq!(scratch.findings(""), [""; 0]);
}

#[test]
fn an_export_tests_our_matching() {
    let scratch = example();
    let table =
        "hostname,utsname,serverClasses.everyone.loadTime,serverClasses.web.loadTime,serverClasses.linux.loadTime
web1,linux-x86_64,1,1,1\nweb-canary,sunos,1,1,\n";
    scratch.write("etc/clients.csv", table);
    assert_eq!(scratch.findings(""), ["warning client-disagrees clients.csv:3"]);
    let entry = r#"{"content": {"hostname": "web1", "utsname": "linux-x86_64", "applications": {"all_outputs": {}, "old": {}}}}"#;
    scratch.write("etc/clients.csv", format!(r#"{{"entry": [{entry}], "paging": {{"total": 31}}}}"#));
    let parts =
        ["only Splunk gives it the app old", "only these files give it the app linux_inputs, web_inputs", "30 clients"];
    assert_has(&scratch.run(1, "check"), &parts);
}

#[test]
fn apps_of_one_class_that_have_their_own_lists_are_not_taken_to_meet() {
    let app = |name: &str| format!("[serverClass:c:app:{name}]\nwhitelist.0 = *\nmachineTypesFilter = {name}-*\n");
    let scratch = Scratch::new(
        "-- etc/linux/local/limits.conf\n[thruput]\nmaxKBps = 1\n-- etc/windows/local/limits.conf\n[thruput]\nmaxKBps = 2",
    );
    scratch
        .write("etc/serverclass.conf", format!("[serverClass:c]\nwhitelist.0 = *\n{}{}", app("linux"), app("windows")));
    assert_eq!(scratch.findings(""), [""; 0]);
}
