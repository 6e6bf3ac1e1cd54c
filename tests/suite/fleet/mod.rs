//! The hosts that a Splunk repository feeds.

mod check;
mod clients;
mod copies;
mod diff;
mod matching;
mod upgrade;

use serde_json::json;

use crate::support::{Scratch, assert_has, eventually};

const INDEX: &str = "'[monitor:///var/log]index'";

/// The manual's fleet, as `etc`.
fn example() -> Scratch {
    let scratch = Scratch::new("");
    scratch.sh("cp -r \"$REPOSITORY/examples/fleet\" etc");
    scratch
}

#[test]
fn a_repository_is_recognised_in_each_usual_shape() {
    let classes = "[serverClass:c]\nwhitelist.0 = *\n[serverClass:c:app:a]";
    for (apps, serverclass) in [
        ("", "serverclass.conf"),
        ("", "server/local/serverclass.conf"),
        ("apps/", "serverclass.conf"),
        ("apps/", "apps/serverclass.conf"),
        ("deployment-apps/", "deployment-apps/server/default/serverclass.conf"),
        ("splunk/etc/deployment-apps/", "splunk/etc/serverclass.conf"),
    ] {
        let scratch = Scratch::new(&format!(
            "-- etc/{serverclass}\n{classes}\n-- etc/{apps}a/local/x.conf\n[s]\nk = 1\n-- etc/docs/a.md"
        ));
        assert_eq!(scratch.run(0, "ls"), "classes\n", "{serverclass}");
        assert_eq!(scratch.run(0, "get classes/c/global/x.conf [s]k"), "1\n");
        assert_has(&scratch.run(2, "cat global/x.conf"), &["no host of its own", "classes"]);
    }
}

#[test]
fn one_app_or_a_folder_of_apps_is_a_host() {
    let scratch = Scratch::new(
        "-- ta/default/props.conf\n[s]\nk = 1\n-- ta/tox.ini\n-- docs/a.md\n-- ta-2/default/props.conf\n[s]\nk = 2",
    );
    assert_eq!(scratch.run(0, "ls --from ta apps"), "ta\n");
    assert_eq!(scratch.run(0, "ls --from . apps"), "ta\nta-2\n");
    let report = scratch.json(1, "diff ta ta-2 --format json");
    assert_eq!((&report["only_in_old"], &report["changes"][0]["kind"]), (&json!([]), &json!("changed")));
}

#[test]
fn deployment_apps_with_no_classes_are_each_taken_alone() {
    let scratch = Scratch::new(
        "-- etc/deployment-apps/a/local/outputs.conf\n[tcpout]\nuseACK = 1\n-- etc/deployment-apps/b/local/outputs.conf\n[tcpout]\nuseACK = 0",
    );
    assert_eq!(scratch.run(0, "get deployment-apps/b/global/outputs.conf [tcpout]useACK"), "0\n");
    assert_has(&scratch.run(0, "check"), &["Read 2 files", "--serverclass"]);
}

#[test]
fn the_projects_file_maps_home_made_folders() {
    let scratch = Scratch::new(
        "-- etc/effective.toml\n[splunk]\nmanager-apps = \"idx\"\nshcluster-apps = \"sh\"
-- etc/idx/a/local/x.conf\n[s]\nk = peer\n-- etc/sh/a/local/x.conf\n[s]\nk = member",
    );
    assert_eq!(scratch.run(0, "ls"), "members\npeers\n");
    assert_eq!(scratch.run(0, "get peers/global/x.conf [s]k"), "peer\n");
    assert_has(&scratch.run(2, "ls --manager-apps etc/idz"), &["manager-apps", "idz"]);
}

#[test]
fn a_base_lies_under_each_host_as_a_folder_or_an_archive() {
    let scratch = example();
    scratch.add("-- uf/etc/system/default/inputs.conf\n[default]\nqueue = parsing\n-- uf/etc/apps/web_inputs/default/inputs.conf\n[tcp://1]");
    scratch.sh("tar czf uf.tgz uf");
    for base in ["uf", "uf/etc", "uf.tgz"] {
        let view = scratch.json(0, &format!("cat hosts/web1/global/inputs.json --base {base}"));
        assert_eq!((&view["monitor:///var/log"]["queue"], view.get("tcp://1")), (&json!("parsing"), None));
        assert_eq!(scratch.run(0, &format!("diff etc etc --base {base}")), "No effective value differs.\n");
    }
    assert_has(
        &scratch.run(0, "explain peers/global/inputs.conf [default]queue --base uf.tgz"),
        &["uf.tgz!/uf/etc/system", "the base"],
    );
    assert_has(&scratch.run(2, "ls --base etc"), &["no stock Splunk"]);
}

#[test]
fn both_cluster_folders_at_once_fail_the_peers() {
    let scratch = example();
    scratch.add("-- etc/master-apps/_cluster/default/indexes.conf\n[main]");
    scratch.run(0, "cat peers/global/indexes.conf");
    scratch.add("-- etc/master-apps/_cluster/local/indexes.conf\n[main]");
    assert_has(&scratch.run(2, "cat peers/global/indexes.conf"), &["manager-apps", "master-apps", "refuses"]);
}

#[test]
fn apps_reach_a_cluster_in_two_hops() {
    let scratch = Scratch::new(
        "-- etc/serverclass.conf\n[serverClass:cm]\nwhitelist.0 = cm\ntargetRepositoryLocation = $SPLUNK_HOME/etc/manager-apps
[serverClass:cm:app:a]\n[serverClass:dep]\nwhitelist.0 = dep\nstateOnClient = noop\n[serverClass:dep:app:a]
-- etc/apps/a/local/x.conf\n[s]\nk = 1",
    );
    assert_eq!(scratch.run(0, "ls hosts/cm/apps --client cm"), "");
    assert_has(&scratch.run(0, "explain peers/global/x.conf [s]k"), &["serverclass.conf:4", "cluster manager"]);
    assert_has(&scratch.run(2, "ls members"), &["--deployer-class"]);
    assert_has(&scratch.run(1, "check --deployer-class deb"), &["there is no class deb"]);
    assert_has(&scratch.run(0, "explain members/global/x.conf [s]k --deployer-class dep"), &["merge_to_default"]);
}

#[test]
fn an_app_may_be_an_archive() {
    let scratch = Scratch::new(
        "-- etc/serverclass.conf\n[serverClass:c]\nwhitelist.0 = *\n[serverClass:c:app:a]\nappFile = a1.tgz\n-- a/local/x.conf\n[s]\nk = 1",
    );
    scratch.sh("mkdir etc/deployment-apps; tar czf etc/deployment-apps/a1.tgz a; cp -r etc new; echo 'k = 2' >> a/local/x.conf; tar czf new/deployment-apps/a1.tgz a");
    assert_has(&scratch.run(1, "diff etc new"), &["updates a", "+ 2  (deployment-apps/a1.tgz!/a/local/x.conf:3)"]);
    scratch.write("etc/deployment-apps/a1.tgz", "no archive");
    assert_has(&scratch.run(2, "cat classes/c/global/x.conf"), &["a1.tgz", "damaged"]);
}

#[test]
fn explain_names_the_line_that_brought_an_app_or_kept_it_away() {
    let scratch = example();
    let explain = |host: &str| scratch.run(0, &format!("explain hosts/{host}/global/inputs.conf {INDEX}"));
    assert_has(
        &explain("web1"),
        &["serverclass.conf:18: the class web deploys", "serverclass.conf:14", "hostname matches web*"],
    );
    assert_has(&explain("web-canary"), &["serverclass.conf:15: web_inputs has it at", "blacklist"]);
    assert_has(&explain("db1"), &["serverclass.conf:14", "known as db1, 10.0.2.1"]);
    assert_has(&scratch.run(2, "cat hosts/dc1/global/inputs.conf"), &["serverclass.conf:9", "windows-x64"]);
    assert_has(&scratch.run(2, "ls hosts/db1/apps/web_inputs"), &["does not get the app web_inputs"]);
    assert_has(&scratch.run(2, "ls hosts/WEB1"), &["did you mean web1"]);
}

#[test]
fn a_mount_follows_the_classes_the_clients_and_the_push_folders() {
    let scratch = example();
    let _mounted = scratch.mount("etc");
    let origin =
        || scratch.attribute("mnt/hosts/db1/global/inputs.conf", "user.origin.[monitor:///var/log]index").unwrap();
    assert_eq!(origin(), "deployment-apps/linux_inputs/default/inputs.conf:2");
    scratch.sh("sed -i 's/= web\\*/= db*/' etc/serverclass.conf; echo new,10.0.0.1,x >> etc/clients.csv");
    assert_eq!(origin(), "deployment-apps/web_inputs/local/inputs.conf:2");
    assert!(scratch.list("mnt/hosts").contains(&"new".to_owned()));
    assert!(scratch.path("mnt/members").exists());
    scratch.sh("rm -r etc/shcluster");
    eventually("the members are gone", || !scratch.path("mnt/members").exists());
}

#[test]
fn every_command_takes_a_host() {
    let scratch = example();
    scratch.add("-- etc/deployment-apps/web_inputs/default/app.conf\n[install]\nstate = disabled");
    assert_eq!(scratch.run(0, "get hosts/web1/apps/web_inputs/app.conf [install]state"), "enabled\n");
    assert_has(
        &scratch.run(0, "cat hosts/web1/global/inputs.btool"),
        &["$SPLUNK_HOME/etc/apps/web_inputs/local/inputs.conf"],
    );
    assert_has(
        &scratch.run(0, &format!("explain hosts/web1/global/inputs.conf {INDEX} --everywhere")),
        &["hosts/web2/", "hosts/db1/"],
    );
    assert_has(&scratch.run(1, "diff hosts/web1 hosts/db1 --from etc"), &["[monitor:///var/log]index"]);
    assert_has(
        &scratch.run(1, "diff etc --without-app web_inputs"),
        &["2 hosts in the class web", "removes web_inputs"],
    );
    scratch.run(0, "export out hosts/web1");
    assert_has(&scratch.read("out/hosts/web1/global/inputs.conf"), &["index = web"]);
}
