//! serverclass.conf's rules, each as the clients that get the app `a`.

use crate::support::{Scratch, assert_has};

const FILES: &str = "-- etc/effective.toml\n[splunk]\nclients = \"clients.csv\"
-- etc/clients.csv\nhostname,dns,ip,utsname,package
ant,ant.lab,10.1.0.1,linux-x86_64,universal_forwarder\nBee,bee.lab,10.1.0.2,windows-x64,enterprise\ncow,cow.farm,10.2.0.1,linux-arm64,enterprise
-- etc/deployment-apps/a/local/x.conf\n[s]\nk = 1
-- etc/hosts.txt\n# retired: ant\n*.farm
-- etc/cmdb.csv\nant,red\n\"bee\",Blue\ncow,green";

fn server(serverclass: &str) -> Scratch {
    let scratch = Scratch::new(FILES);
    let expanded = serverclass.replace("CLASS", "[serverClass:c]").replace("APP", "[serverClass:c:app:a]");
    scratch.write("etc/serverclass.conf", expanded.replace("; ", "\n"));
    scratch
}

#[track_caller]
fn check(serverclass: &str, options: &str, expected: &str) {
    let line = format!(
        "for h in ant Bee cow; do [ -z \"$(effectivefs ls hosts/$h/apps {options})\" ] || echo -n \"$h \"; done"
    );
    assert_eq!(server(serverclass).sh(&line).trim_end(), expected, "{serverclass}");
}

#[test]
fn lists_choose_clients() {
    check("CLASS; APP", "", "");
    check("CLASS; whitelist.5 = *.LAB; blacklist.0 = 10.1.0.1; APP", "", "Bee");
    check("CLASS; whitelist.0 = an; whitelist.1 = c.w; APP", "", "");
    check(r"CLASS; whitelist.0 = (?!ant)\w+\.lab; APP", "", "Bee");
    check("CLASS; filterType = blacklist; blacklist.0 = 10.1.*; whitelist.0 = ant; APP", "", "ant cow");
    check("CLASS; whitelist.from_pathname = etc/system/local/hosts.txt; APP", "", "cow");
    let table = "whitelist.from_pathname = etc/cmdb.csv; whitelist.select_field = 1; whitelist.where_field = 2";
    check(&format!("CLASS; {table}; whitelist.where_equals = b*, red; APP"), "", "ant Bee");
}

#[test]
fn lists_are_inherited_as_a_pair() {
    check("[global]; whitelist.0 = cow; CLASS; APP", "", "cow");
    check("[global]; whitelist.0 = *; CLASS; blacklist.0 = cow; APP", "", "");
    check("[global]; blacklist.0 = cow; CLASS; filterType = blacklist; APP", "", "ant Bee");
    check(
        "[global]; machineTypesFilter = none; CLASS; whitelist.0 = *; packageTypesFilter = enter*; APP",
        "",
        "Bee cow",
    );
}

#[test]
fn an_apps_own_lists_depend_on_the_version() {
    let lone = "CLASS; whitelist.0 = *.lab; APP; blacklist.0 = ant";
    check(lone, "", "");
    check(lone, "--splunk-version 9.4.3", "");
    check(lone, "--splunk-version 9.4.2", "Bee");
    check(&format!("[global]; filterType = whitelist; {lone}"), "--splunk-version 9.1", "");
    check("CLASS; whitelist.0 = *; APP; filterType = blacklist; machineTypesFilter = linux-*", "", "ant cow");
}

#[test]
fn a_class_can_end_the_search() {
    check("[serverClass:z]; whitelist.0 = ant; continueMatching = 0; CLASS; whitelist.0 = *; APP", "", "Bee cow");
    check("CLASS; whitelist.0 = *; APP; [serverClass:z]; whitelist.0 = ant; continueMatching = 0", "", "ant Bee cow");
}

#[test]
fn what_is_unknown_fails_only_the_views_that_it_decides() {
    let scratch = server(
        "CLASS; whitelist.0 = 10.1.*; whitelist.1 = sure; APP; [serverClass:d]; whitelist.0 = *; [serverClass:d:app:b]",
    );
    scratch.add("-- etc/deployment-apps/b/local/y.conf\n[s]");
    assert_has(&scratch.run(2, "cat hosts/h/global/x.conf --client h"), &["serverclass.conf:2", "ip"]);
    scratch.run(0, "cat hosts/h/global/y.conf --client h");
    scratch.run(0, "cat hosts/sure/global/x.conf --client sure");
    for (lists, cause) in [
        ("whitelist.0 = ant(", "no valid regex"),
        ("whitelist.from_pathname = etc/gone.txt", "no etc/gone.txt"),
        ("whitelist.from_pathname = ../../etc/hostname", "the source has no"),
        ("whitelist.0 = (a|a?)+(a|a?)+[bc]", "too many steps"),
    ] {
        let ask = format!("cat hosts/{0}/global/x.conf --client {0}", "a".repeat(40));
        assert_has(&server(&format!("CLASS; {lists}; APP")).run(2, &ask), &["serverclass.conf:2", cause]);
    }
}
