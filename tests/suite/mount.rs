//! The mount, as ordinary tools use it.

use rustix::io::Errno;

use crate::support::{Scratch, assert_has};

fn example() -> Scratch {
    let scratch = Scratch::new("");
    scratch.sh("cp -r $REPOSITORY/examples/splunk etc");
    scratch
}

#[test]
fn the_mount_gives_what_the_commands_give() {
    let scratch = example();
    let _mounted = scratch.mount("etc");
    for extension in ["conf", "json", "btool", "explain", "provenance", "d/monitor:%2F%2F%2Fvar%2Flog%2Fsecure"] {
        assert_eq!(
            scratch.read(&format!("mnt/global/inputs.{extension}")),
            scratch.run(0, &format!("cat global/inputs.{extension}"))
        );
    }
    for folder in ["", "global", "apps", "apps/search", "users", "users/alice", "users/bob", "global/inputs.d"] {
        assert_eq!(
            scratch.list(&format!("mnt/{folder}")),
            scratch.run(0, &format!("ls {folder}")).lines().collect::<Vec<_>>()
        );
    }
    let key = "[monitor:///var/log/secure]index";
    // The command also follows references, into files that the attribute's reader may have no right to.
    let attribute = scratch.attribute("mnt/global/inputs.conf", &format!("user.explain.{key}")).unwrap();
    assert_has(&attribute, &["set by", "overrides"]);
    assert_has(&scratch.run(0, &format!("explain global/inputs.conf '{key}'")), &attribute.lines().collect::<Vec<_>>());
    assert_eq!(
        scratch.sh(&format!("cd mnt/global; EFFECTIVEFS_FROM= effectivefs get inputs.conf '{key}'")),
        "linux_security\n"
    );
    scratch.sh("for typo in apps/serach users/carol global/input.conf global/inputs.yaml 'apps/*' apps/legacy_monitoring; do [ ! -e \"mnt/$typo\" ]; done");
    assert_has(&scratch.try_sh("touch mnt/global/x").err, &["Read-only"]);
}

#[test]
fn attributes_answer_by_name_and_list_within_the_budget() {
    let (scratch, long) = (
        Scratch::new("-- etc/system/local/small.conf\n[s]\nempty =\nword\n-- etc/users/u/a/x\n-- etc/apps/a/x"),
        "é".repeat(200),
    );
    let keys: String = (0..500).map(|index| format!("key{index} = 1\n")).collect();
    scratch.write(
        "etc/system/local/large.conf",
        format!("[{long}]\nk = v\n[many]\n{keys}huge = {}\n[..]", "x".repeat(70_000)),
    );
    let _mounted = scratch.mount("etc");
    let small = |name| scratch.attribute("mnt/users/u/a/small.conf", name);
    assert_eq!(
        [small("user.origin.[s]empty"), small("user.value.[s]empty")],
        [Ok("system/local/small.conf:2".into()), Ok(String::new())]
    );
    assert_eq!(
        [small("user.origin.[s]none"), small("trusted.x").map_err(|_| Errno::NODATA)],
        [Err(Errno::NODATA), Err(Errno::NODATA)]
    );
    assert_has(
        &(small("user.effective.warnings").unwrap() + &small("user.effective.caveat").unwrap()),
        &["small.conf:3", "roles of u are unknown"],
    );
    assert_eq!(
        small("user.effective.digest").unwrap(),
        scratch.sh("printf sha256:; sha256sum < mnt/users/u/a/small.conf | head -c 64")
    );
    assert!(scratch.attribute_names("mnt/global/small.conf").contains(&"user.origin.[s]empty".to_owned()));

    let listed = scratch.attribute_names("mnt/global/large.conf");
    assert!(
        listed.contains(&"user.effective.help".to_owned())
            && listed.iter().all(|name| name.starts_with("user.effective."))
    );
    assert_eq!(
        scratch
            .attribute_names("mnt/global/large.d/many")
            .iter()
            .filter(|name| name.starts_with("user.origin."))
            .count(),
        501
    );
    assert_eq!(scratch.attribute("mnt/global/large.conf", "user.value.[many]huge"), Err(Errno::TOOBIG));
    let hash = scratch.sh(&format!("printf %s '[{long}]k' | sha256sum | head -c 64"));
    assert_eq!(scratch.attribute("mnt/global/large.conf", &format!("user.value.sha256:{hash}")).unwrap(), "v");
    assert_eq!(scratch.sh("cat mnt/global/large.d/* | grep -c '^\\['"), "3\n");
}

#[test]
fn ordinary_tools_work() {
    let scratch = example();
    let _mounted = scratch.mount("etc");
    assert_eq!(scratch.sh("grep -rl ignoreOlderThan mnt"), "mnt/global/inputs.conf\n");
    scratch.sh("rsync -aX mnt/ synced; diff -r mnt synced; [ -z \"$(rsync -aXi mnt/ synced)\" ]
        tar -cf all.tar mnt; [ $(tar -tf all.tar | wc -l) = $(find mnt | wc -l) ]
        python3 -c 'import shutil; shutil.copytree(\"mnt\", \"copied\")'; diff -r mnt copied
        git init -q --bare repository; git --git-dir repository --work-tree mnt add -A");
    assert_eq!(
        scratch.attribute("synced/global/outputs.conf", "user.origin.[tcpout]useACK").unwrap(),
        "apps/000_corp_overrides/local/outputs.conf:3"
    );
}

#[test]
fn a_link_into_the_mount_fails_instead_of_hanging() {
    let scratch = Scratch::new("-- etc/system/default/x.conf\n[s]");
    let _mounted = scratch.mount("etc");
    scratch.sh("ln -s ../../mnt/global etc/system/local");
    assert_has(&scratch.try_sh("cat mnt/global/x.conf").err, &["Input/output error"]);
    assert_has(&scratch.read("daemon.log"), &["leads into the mount itself"]);
}
