//! Promise 4. These read as other users, so they need root, and `scripts/test` runs them.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::{Scratch, assert_has};

const OUTSIDER: &str = "setpriv --reuid 4241 --regid 4241 --clear-groups";
const MEMBER: &str = "setpriv --reuid 4241 --regid 4241 --groups 4242";

#[test]
#[ignore = "needs root"]
fn nobody_reads_more_than_the_sources_allow() {
    let scratch = Scratch::new(
        "-- etc/system/local/open.conf\n[s]\nk = 1\n-- etc/system/local/staff.conf\n[s]\nk = 1\n\
         -- etc/system/local/server.conf\n[general]\n-- etc/apps/p/local/deep.conf\n[s]\n-- vault/x.conf\n[s]",
    );
    scratch.sh("cd etc; chgrp 4242 system/local/staff.conf; chmod 640 system/local/staff.conf; chmod 600 system/local/server.conf
        chmod 700 apps/p/local ../vault; ln -s $PWD/../vault/x.conf system/local/linked.conf");
    let can = |who: &str, command: &str| scratch.try_sh(&format!("cd mnt/global; {who} {command}")).out.contains("s]");
    let owner_only = scratch.mount("etc");
    assert!(!can(OUTSIDER, "cat open.conf"));
    drop(owner_only);

    let _mounted = scratch.mount("etc --allow-other");
    for command in [
        "cat VIEW.conf",
        "cat VIEW.explain",
        "cat VIEW.d/s",
        "getfattr VIEW.conf",
        "getfattr -n 'user.explain.[s]k' VIEW.conf",
    ] {
        let reads = |(who, view)| can(who, &command.replace("VIEW", view));
        let attempts =
            [(OUTSIDER, "open"), (MEMBER, "staff"), (OUTSIDER, "staff"), (MEMBER, "deep"), (MEMBER, "linked")];
        assert_eq!(attempts.map(reads), [true, true, false, false, false], "{command}");
    }
    for (close, open) in [
        ("chmod 700 .", "chmod 755 ."),
        ("setfacl -m u:4241:- etc/system", "setfacl -b etc/system"),
        ("chmod 604 etc/system/local/open.conf", "chmod 644 etc/system/local/open.conf"),
    ] {
        scratch.sh(close);
        assert!(!can(OUTSIDER, "cat open.conf"), "{close}");
        scratch.sh(open);
        assert!(can(OUTSIDER, "cat open.conf"), "{open}");
    }
}

#[test]
#[ignore = "needs root"]
fn every_file_that_a_view_was_made_from_guards_it() {
    let hiera = "-- etc/hiera.yaml\nversion: 5\n-- etc/data/common.yaml\na: 1\n-- facts/n.json\n{}";
    let stack = "-- etc/effective.toml\n[[view]]\npath = 'v.yaml'\nlayers = ['a.yaml']\n-- etc/a.yaml\na: 1";
    let ansible = "-- etc/ansible.cfg\n[defaults]\ninventory = hosts\n-- etc/hosts\nh\n-- etc/group_vars/all.yml\na: 1";
    for (tree, options, view, given) in [
        (hiera, "--facts facts", "nodes/n.yaml", "--set x=1"),
        (stack, "", "v.yaml", "--set x=1"),
        (ansible, "", "hosts/h.yaml", "-e x=1"),
    ] {
        let scratch = Scratch::new(tree);
        let can_read = || scratch.try_sh(&format!("{OUTSIDER} cat mnt/{view}")).out == "a: 1\n";
        let files = scratch.sh("find . -type f");
        let mounted = scratch.mount(&format!("etc --allow-other {options}"));
        for file in files.lines() {
            assert!(can_read(), "{view}");
            scratch.chmod(file, 0o600);
            assert!(!can_read(), "{view} with {file} closed");
            scratch.chmod(file, 0o644);
        }
        drop(mounted);
        let _mounted = scratch.mount(&format!("etc --allow-other {options} {given}"));
        assert_has(&scratch.try_sh(&format!("{OUTSIDER} cat mnt/{view}")).err, &["Permission denied"]);
    }
}

#[test]
#[ignore = "needs root"]
fn a_secret_keeps_its_permissions_when_its_file_is_replaced_by_an_open_one() {
    let scratch = Scratch::new("-- etc/apps/0/local/x.conf\n[s]");
    for app in 1..100 {
        scratch.write(&format!("etc/apps/a{app}/local/x.conf"), "[t]\nk = 1\n");
    }
    let (_mounted, is_over) = (scratch.mount("etc --allow-other"), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let versions = [("password = hunter2", 0o600), ("[open]", 0o644)].into_iter().cycle();
            for (text, mode) in versions.take_while(|_| !is_over.load(Ordering::Relaxed)) {
                scratch.write("next", text);
                scratch.chmod("next", mode);
                std::fs::rename(scratch.path("next"), scratch.path("etc/apps/0/local/x.conf")).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(15));
            }
        });
        let read = scratch.try_sh(&format!("{OUTSIDER} bash -c 'for n in $(seq 200); do cat mnt/global/x.conf; done'"));
        is_over.store(true, Ordering::Relaxed);
        assert!(read.out.contains("[open]") && !read.out.contains("hunter2"));
    });

    scratch.sh("echo 'password = hunter2' > etc/apps/0/local/x.conf; tar cf diag.tar etc; chmod 600 diag.tar; effectivefs unmount mnt");
    let _archive = scratch.mount("diag.tar --allow-other");
    scratch.sh("rm diag.tar; touch diag.tar");
    assert_has(&scratch.try_sh(&format!("{OUTSIDER} cat mnt/global/x.conf")).err, &["Permission denied"]);
}

#[test]
#[ignore = "needs root"]
fn a_name_that_cannot_be_listed_cannot_be_guessed() {
    let splunk = "-- etc/apps/p/local/deep.conf\n-- etc/users/al/p/local/x.conf\n-- etc/passwd\n:bo:x::B:user:";
    let stack = "-- etc/effective.toml\n[[view]]\npath = '{host}.yaml'\nlayers = ['h/{host}.yaml']\n-- etc/h/db.yaml";
    for (tree, options, closed, guesses) in [
        (
            splunk,
            "",
            "etc/users etc/passwd etc/apps/p/local",
            "users/al users/bo users/cy global/deep.conf global/no.conf",
        ),
        ("-- etc/hosts\n[db]\ndb1", "", "etc/hosts", "hosts/db1.yaml hosts/db2.yaml groups/db.d groups/no.d"),
        ("-- etc/hiera.yaml\nversion: 5\n-- facts/n.json\n{}", "--facts facts", "facts", "nodes/n.json nodes/m.json"),
        (stack, "", "etc/h", "db.yaml no.yaml"),
    ] {
        let scratch = Scratch::new(tree);
        scratch.sh(&format!("chmod go-rwx {closed}"));
        let _mounted = scratch.mount(&format!("etc --allow-other {options}"));
        for guess in guesses.split(' ') {
            // Root's look must not leave an answer behind for others.
            let ran = scratch.try_sh(&format!("stat mnt/{guess} &>/dev/null || true; {OUTSIDER} stat mnt/{guess}"));
            assert_has(&ran.err, &["Permission denied"]);
        }
    }
}

#[test]
#[ignore = "needs root"]
fn a_daemon_in_its_own_pid_namespace_lets_a_supplementary_group_in() {
    for closed in ["etc", "etc/apps/p/local"] {
        let scratch = Scratch::new("-- etc/apps/p/local/x.conf\n[s]\n-- mnt/.keep");
        let script = format!(
            "chgrp 4242 {closed}; chmod 750 {closed}
            unshare -pf effectivefs mount etc mnt --allow-other --foreground & trap 'effectivefs unmount mnt; wait' EXIT
            until [ -e mnt/global ]; do sleep 0.01; done
            {MEMBER} cat mnt/global/x.conf; {MEMBER} ls mnt/global; {MEMBER} getfattr -d mnt/global/x.conf | grep -c context
            {OUTSIDER} stat mnt/global/x.conf || echo denied"
        );
        assert_eq!(scratch.sh(&script), "[s]\nx.conf\n1\ndenied\n", "{closed}");
    }
}
