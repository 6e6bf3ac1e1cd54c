//! Promise 3: trouble with one part of a source is trouble for the views that need it, and for no others.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::Signal;

use super::{BASE, VIEW, after};
use crate::support::{Scratch, assert_has, eventually};

/// A stopped daemon of ours stands in for a dead NFS server.
#[test]
fn a_hung_folder_blocks_only_its_own_views_and_their_readers_can_be_killed() {
    let server = Scratch::new("-- etc/system/local/x.conf\n[far]");
    let scratch = Scratch::new(&format!("{BASE}\n-- etc/system/local/y.conf\n[y]\n-- etc/users/bob/m/README"));
    std::os::unix::fs::symlink(server.path("mnt/global"), scratch.path("etc/users/bob/m/local")).unwrap();
    let (served, _mounted) = (server.mount("etc"), scratch.mount("etc"));
    assert_has(&scratch.read("mnt/users/bob/m/x.conf"), &["[far]"]);
    served.signal(Signal::STOP);
    assert_has(&server.run(2, "status mnt"), &["does not answer"]);

    let read = |index| scratch.shell(&format!("exec cat mnt/users/bob/m/{index}.conf 2>/dev/null")).spawn().unwrap();
    let mut readers: Vec<_> = (0..80).map(read).collect();
    assert_has(&scratch.run(1, "status mnt"), &["users/bob/m/", "may hang"]);
    after(&scratch, "put edited etc/apps/m/default/x.conf", "edited");
    assert_eq!(scratch.sh("cat mnt/global/y.conf; ls mnt/apps"), "[y]\nm\n");
    for reader in &mut readers {
        assert!(reader.try_wait().unwrap().is_none());
        reader.kill().unwrap();
    }
    eventually("the readers are gone", || readers.iter_mut().all(|reader| reader.try_wait().unwrap().is_some()));
    served.signal(Signal::CONT);
    assert_has(&scratch.read("mnt/users/bob/m/x.conf"), &["[far]"]);
}

#[test]
fn the_mount_outlives_its_source_in_every_system() {
    for (tree, options, view) in [
        ("-- etc/system/local/x.conf\n[s]", "", "global/x.conf"),
        ("-- etc/hosts\nh a=1", "", "hosts/h.yaml"),
        (
            "-- etc/hiera.yaml\nversion: 5\n-- etc/data/common.yaml\na: 1\n-- facts/n.json\n{}",
            "--facts facts",
            "nodes/n.yaml",
        ),
        ("-- etc/effective.toml\n[[view]]\npath = 'v.yaml'\nlayers = ['a.yaml']\n-- etc/a.yaml\na: 1", "", "v.yaml"),
    ] {
        let scratch = Scratch::new(tree);
        let _mounted = scratch.mount(&format!("etc {options}"));
        let before = scratch.read(&format!("mnt/{view}"));
        scratch.sh("cp -a etc kept; rm -r etc; ls -R mnt || true");
        assert_eq!(scratch.try_sh(&format!("cat mnt/{view}")).status, 1, "{view}");
        scratch.run(1, "status mnt");
        assert_eq!(scratch.sh(&format!("mv kept etc; cat mnt/{view}")), before);
    }
}

/// Each writer adds a line every 100 ms, so the lines that a read shows say how long it waited.
#[test]
fn the_waits_for_many_open_writers_do_not_add_up() {
    let scratch = Scratch::new(BASE);
    let open = |app| {
        scratch.write(&format!("etc/apps/a{app}/local/x.conf"), "[log]\n");
        std::fs::File::options().append(true).open(scratch.path(&format!("etc/apps/a{app}/local/x.conf"))).unwrap()
    };
    let (mut files, _mounted): (Vec<_>, _) = ((0..20).map(open).collect(), scratch.mount("etc"));
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for round in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                files.iter_mut().for_each(|file| file.write_all(format!("round{round} = 1\n").as_bytes()).unwrap());
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        let view = std::fs::read_to_string(scratch.path(VIEW));
        is_over.store(true, Ordering::Relaxed);
        assert!(view.unwrap().matches("round").count() < 100, "a second for each writer would be 200 rounds");
    });
}
