use super::installation;
use crate::support::assert_has;

#[test]
fn a_value_is_followed_one_step_and_its_macros_are_expanded() {
    let scratch = installation(
        "-- etc/apps/a/default/savedsearches.conf\n[s]\nsearch = `user(\"bob\")` `hidden` `loop`
-- etc/apps/a/default/macros.conf\n[user(1)]\nargs = name\ndefinition = `base` user=$name$\n[base]\ndefinition = index=os
[loop]\ndefinition = x `loop` `loop`
-- etc/apps/b/default/macros.conf\n[hidden]\ndefinition = x",
    );
    let expected = [
        "apps/a/default/macros.conf:1: the macro user(1) is defined here",
        "apps/b/default/macros.conf:1: the macro hidden is defined here, but its app does not export it",
        "search is: index=os user=bob `hidden` x `loop` `loop`\n",
    ];
    assert_has(&scratch.run(0, "explain apps/a/savedsearches.conf '[s]search'"), &expected);
}

#[test]
fn an_expanded_macro_keeps_its_secret() {
    let scratch = installation(
        "-- etc/apps/a/default/savedsearches.conf\n[s]\nsearch = `fetch`
-- etc/apps/a/default/macros.conf\n[fetch]\ndefinition = curl uri=https://bob:Zq81hunter2x@example.com/ password=Kw72hunter2y",
    );
    let explained = scratch.run(0, "explain apps/a/savedsearches.conf '[s]search'");
    assert!(explained.contains("curl uri=") && !explained.contains("hunter2"), "{explained}");
}

#[test]
fn an_unset_key_gets_the_default_from_its_spec() {
    let scratch = installation(
        "-- etc/system/README/props.conf.spec\n[<spec>]\nTRUNCATE = <integer>\n* A limit.\n* Default: 10000\n  bytes\n
-- etc/apps/a/default/props.conf\n[t]",
    );
    let explained = scratch.run(1, "explain global/props.conf '[t]TRUNCATE'");
    assert_has(&explained, &["system/README/props.conf.spec:2", "\"Default: 10000 bytes\""]);
}

const OBJECTS: &str = "-- etc/apps/a/default/data/ui/views/v.xml\n-- etc/apps/a/local/data/ui/views/v.xml
-- etc/apps/a/lookups/l.csv\n-- etc/users/eve/a/local/data/ui/views/mine.xml\n-- etc/passwd\n:bob:x::Bob:user:
-- etc/apps/a/metadata/default.meta\n[views/v]\naccess = read : [ admin ], write : [ admin ]\nowner = eve\n";

#[test]
fn dashboards_and_lookup_files_are_objects() {
    let scratch = installation(OBJECTS);
    let view = "[v]\nfile = apps/a/local/data/ui/views/v.xml\nowner = eve\nread = admin\nwrite = admin\n";
    assert_eq!(scratch.run(0, "cat apps/a/views.conf"), view);
    assert!(!scratch.run(0, "ls apps/a").contains("views"));
    assert_has(&scratch.run(1, "explain users/bob/a/views.conf '[v]'"), &["default.meta:2", "bob has: user"]);
    assert_has(&scratch.run(1, "explain users/bob/a/views.conf '[mine]'"), &["private to eve"]);
    assert_has(&scratch.run(1, "explain apps/search/lookups.conf '[l.csv]'"), &["apps/a/lookups/l.csv", "export"]);
    scratch.add("-- etc/apps/a/metadata/local.meta\n[lookups/l.csv]\nexport = system");
    assert_eq!(scratch.run(0, "get apps/search/lookups.conf '[l.csv]file'"), "apps/a/lookups/l.csv\n");
}

#[test]
fn permissions_show_only_the_rules_that_change_something() {
    let scratch = installation(
        "-- etc/apps/a/metadata/default.meta\n[]\naccess = read : [ * ], write : [ power, admin ]\nexport = none
[macros]\naccess = read : [ * ], write : [ admin, power ]\n[macros/m%281%29]\nowner = bob\nexport = system",
    );
    let expected = "[app]\nread = *\nwrite = admin, power\n\n[macros/m(1)]\nexport = system\nowner = bob\n";
    assert_eq!(scratch.run(0, "cat apps/a/permissions.conf"), expected);
}

#[test]
fn a_change_of_owner_or_write_access_is_effective() {
    let scratch = installation(OBJECTS);
    scratch.sh("cp -r etc new; printf '[views/v]\\nowner = bob\\naccess = read : [ admin ], write : [ * ]\\n' > new/apps/a/metadata/local.meta");
    assert_has(&scratch.run(1, "diff etc new"), &["permissions.conf", "owner", "eve", "bob", "write"]);
}
