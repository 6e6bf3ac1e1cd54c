//! The promises in docs/promises.md. No test sleeps between a change and the read that must see it.

mod bounds;
mod hangs;
mod leaks;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::time::Duration;

use rustix::process::Signal;

use crate::model::{CONTEXTS, Tree};
use crate::support::{Scratch, assert_has, eventually, pick};

const BASE: &str = "-- etc/apps/m/default/x.conf\n[s]\nk = base";
const VIEW: &str = "mnt/global/x.conf";

/// Runs a change in which `put VALUE FILE` writes a layer, then reads the view at once.
#[track_caller]
fn after(scratch: &Scratch, change: &str, value: &str) {
    let put = "put() { mkdir -p \"$(dirname \"$2\")\"; printf '[s]\\nk = %s\\n' \"$1\" > \"$2\"; }";
    assert_eq!(scratch.sh(&format!("{put}; {change}; cat {VIEW}")), format!("[s]\nk = {value}\n"), "after {change}");
}

const CHANGES: &[(&str, &str)] = &[
    ("true", "base"),
    ("echo 'k = appended' >> etc/apps/m/default/x.conf", "appended"),
    ("put same0001 etc/apps/m/default/x.conf", "same0001"),
    ("sed -i s/0001/0002/ etc/apps/m/default/x.conf", "same0002"),
    ("put app etc/apps/a/local/x.conf", "app"),
    ("printf '[install]\\nstate = disabled' > etc/apps/a/local/app.conf", "same0002"),
    ("rm etc/apps/a/local/app.conf", "app"),
    ("ln etc/apps/a/local/x.conf other; cat mnt/global/x.conf > /dev/null; put linked other", "linked"),
    ("put pointed target; ln -sf $PWD/target etc/apps/a/local/x.conf", "pointed"),
    ("rm etc/apps/a/local/x.conf", "same0002"),
    ("put key etc/apps/a/local/..1/x.conf; (cd etc/apps/a/local; ln -s ..1 ..data; ln -s ..data/x.conf .)", "key"),
    ("put rolled etc/apps/a/local/..2/x.conf; (cd etc/apps/a/local; ln -s ..2 ..new; mv -T ..new ..data)", "rolled"),
    ("rm -r etc/apps/a", "same0002"),
    ("put one r1/local/x.conf; put two r2/local/x.conf; ln -s r1 current; ln -s ../../current etc/apps/a", "one"),
    ("ln -s r2 next; mv -T next current", "two"),
    ("put behind r2/local/x.conf", "behind"),
    ("put bundle b/p/local/x.conf; mv b etc/peer-apps", "bundle"),
    ("put pushed b/p/local/x.conf; mv etc/peer-apps gone; mv b etc/peer-apps", "pushed"),
    ("put edited etc/peer-apps/p/local/x.conf; put stale gone/p/local/x.conf", "edited"),
    ("put root fresh/system/local/x.conf; mv etc old; mv fresh etc", "root"),
    ("put again etc/system/local/x.conf", "again"),
];

#[test]
fn fresh_after_every_kind_of_change() {
    let scratch = Scratch::new(BASE);
    let _mounted = scratch.mount("etc");
    CHANGES.iter().for_each(|(change, value)| after(&scratch, change, value));
}

#[test]
fn fresh_after_an_ancestor_is_swapped() {
    let scratch = Scratch::new("-- a/b/etc/system/local/x.conf\n[s]\nk = old");
    let _mounted = scratch.mount("a/b/etc");
    after(&scratch, "true", "old");
    after(&scratch, "put new c/b/etc/system/local/x.conf; mv a z; mv c a", "new");
    after(&scratch, "put newer a/b/etc/system/local/x.conf", "newer");
}

#[test]
fn fresh_after_events_are_lost() {
    let scratch = Scratch::new(BASE);
    let mounted = scratch.mount("etc");
    after(&scratch, "true", "base");
    mounted.signal(Signal::STOP);
    let limit: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    (0..limit).for_each(|index| scratch.write(&format!("etc/apps/m/default/junk{}", index % 2), "x"));
    scratch.write("etc/apps/m/default/x.conf", "[s]\nk = late\n");
    mounted.signal(Signal::CONT);
    after(&scratch, "true", "late");
    assert!(scratch.json(0, "status mnt --format json")[0]["watcher"]["overflows"].as_u64() > Some(0));
}

/// In a user namespace of its own, where the limit can be lowered without touching the machine's.
#[test]
fn fresh_past_the_watch_limit_and_under_a_new_mount() {
    for limit in [3, 10_000] {
        let script = format!(
            "echo {limit} > /proc/sys/user/max_inotify_watches; mkdir mnt; effectivefs mount etc mnt; trap 'effectivefs unmount mnt' EXIT
             for n in $(seq 100 150); do echo k = $n > etc/apps/m/default/x.conf; grep -q $n {VIEW}; done
             mount -t tmpfs none etc/apps/m/default; echo k = covered > etc/apps/m/default/x.conf; grep -q covered {VIEW}; effectivefs status mnt"
        );
        let status = Scratch::new(&format!("{BASE}\n-- script\n{script}")).sh("unshare -rm bash -e script");
        assert_eq!(status.contains("the watch limit is reached"), limit == 3, "{status}");
    }
}

/// One mount of ours is the source of another. Like NFS, it changes without an event.
#[test]
fn fresh_on_a_filesystem_that_raises_no_events() {
    let lower =
        Scratch::new("-- etc/effective.toml\n[[view]]\npath = 'a.yaml'\nlayers = ['a.yaml']\n-- etc/a.yaml\nk: 0");
    let upper = Scratch::new(&format!(
        "-- etc/effective.toml\n[[view]]\npath = 'b.json'\nlayers = [{:?}]",
        lower.path("mnt/a.yaml")
    ));
    let _mounted = (lower.mount("etc"), upper.mount("etc"));
    for round in 0..20 {
        lower.write("etc/a.yaml", format!("k: {round}"));
        assert_eq!(upper.read("mnt/b.json"), format!("{{\n  \"k\": {round}\n}}\n"));
    }
    // Any other test's mount makes the watcher start over, and then it has nothing to report until the next read.
    eventually("status names the cause", || {
        upper.read("mnt/b.json");
        upper.run(0, "status mnt").contains("network or unknown filesystem")
    });
}

/// Moves a file or a folder out of the tree, and leaves a link to it. No value changes, but later edits land elsewhere.
fn put_behind_a_link(scratch: &Scratch, random: &mut fastrand::Rng, step: usize) {
    let paths = scratch.sh("find -L etc -mindepth 1 | sort");
    let paths: Vec<&str> = paths.lines().collect();
    let (path, moved) = (scratch.path(pick(random, &paths)), scratch.path(&format!("moved{step}")));
    fs::rename(&path, &moved).unwrap();
    std::os::unix::fs::symlink(moved, path).unwrap();
}

#[test]
fn fresh_after_a_write_through_mmap_that_moves_no_stamp() {
    let script = "import mmap, time
file = open('etc/apps/m/default/x.conf', 'r+b'); pages = mmap.mmap(file.fileno(), 0)
pages[8:12] = b'one1'; time.sleep(1.1); open('mnt/global/x.conf').read()
pages[8:12] = b'two2'; pages.close(); file.close(); print(open('mnt/global/x.conf').read(), end='')";
    let scratch = Scratch::new(&format!("{BASE}\n-- script\n{script}"));
    let _mounted = scratch.mount("etc");
    assert_eq!(scratch.sh("python3 script"), "[s]\nk = two2\n");
}

#[test]
fn fresh_in_a_listing_that_is_rewound() {
    let scratch = Scratch::new(BASE);
    let _mounted = scratch.mount("etc");
    let mut folder = rustix::fs::Dir::read_from(File::open(scratch.path("mnt/global")).unwrap()).unwrap();
    assert_eq!(folder.by_ref().count(), 3);
    scratch.write("etc/system/local/new.conf", "[a]\n");
    folder.rewind();
    assert_eq!(folder.count(), 4);
}

#[test]
fn a_save_is_waited_out_though_another_writer_closes_the_file() {
    let scratch = Scratch::new(BASE);
    let (_mounted, layer) = (scratch.mount("etc"), scratch.path("etc/apps/m/default/x.conf"));
    after(&scratch, "true", "base");
    let mut file = File::create(&layer).unwrap();
    file.write_all(b"[s]\n").unwrap();
    drop(File::options().append(true).open(&layer).unwrap());
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| scratch.read(VIEW));
        std::thread::sleep(Duration::from_millis(200));
        file.write_all(b"k = new\n").unwrap();
        drop(file);
        assert_eq!(reader.join().unwrap(), "[s]\nk = new\n");
    });
}

#[test]
fn after_each_random_change_the_mount_equals_a_cold_run() {
    for seed in 0..3 {
        let (scratch, random) = (Scratch::new(""), &mut fastrand::Rng::with_seed(seed));
        let mut tree = Tree::random(&scratch, "etc", random);
        let _mounted = scratch.mount("etc");
        for step in 0..60 {
            tree.change(&scratch, "etc", random);
            if step % 3 == 0 {
                put_behind_a_link(&scratch, random, step);
            }
            let live: Vec<&str> = CONTEXTS.into_iter().filter(|context| tree.expected(context).is_some()).collect();
            assert_eq!(
                live.len(),
                CONTEXTS.iter().filter(|context| scratch.path(&format!("mnt/{context}")).exists()).count()
            );
            let views: Vec<String> = live.iter().map(|context| format!("{context}/x.provenance")).collect();
            let mounted: String = views.iter().map(|view| scratch.read(&format!("mnt/{view}"))).collect();
            assert_eq!(mounted, scratch.run(0, &format!("cat {}", views.join(" "))), "seed {seed}, step {step}");
        }
    }
}

#[test]
fn a_descriptor_is_one_version() {
    let scratch = Scratch::new(BASE);
    let _mounted = scratch.mount("etc");
    let (mut old, mut text, mut origin) = (File::open(scratch.path(VIEW)).unwrap(), String::new(), [0; 100]);
    after(&scratch, "put longer-than-before etc/system/local/x.conf", "longer-than-before");
    old.read_to_string(&mut text).unwrap();
    let length = rustix::fs::fgetxattr(&old, "user.origin.[s]k", &mut origin[..]).unwrap();
    assert_eq!(
        (&*text, old.metadata().unwrap().len(), &origin[..length]),
        ("[s]\nk = base\n", 13, &b"apps/m/default/x.conf:2"[..])
    );
}

#[test]
fn a_save_in_progress_is_waited_out() {
    for (style, is_watched) in [("truncate", true), ("rename aside", true), ("remove", true), ("truncate", false)] {
        let scratch = Scratch::new(&format!("{BASE}\n-- etc/apps/m/local/x.conf\n[s]\nk = old"));
        let (_mounted, layer) = (scratch.mount("etc"), scratch.path("etc/apps/m/local/x.conf"));
        if is_watched {
            after(&scratch, "true", "old");
        }
        let mut file = match style {
            "rename aside" => fs::rename(&layer, layer.with_extension("conf~")).map(|()| None),
            "remove" => fs::remove_file(&layer).map(|()| None),
            _ => File::create(&layer).and_then(|mut file| file.write_all(b"[s]\n").map(|()| Some(file))),
        }
        .unwrap();
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| scratch.read(VIEW));
            std::thread::sleep(Duration::from_millis(if style == "remove" { 10 } else { 200 }));
            file.take().unwrap_or_else(|| File::create(&layer).unwrap()).write_all(b"[s]\nk = new\n").unwrap();
            assert_eq!(reader.join().unwrap(), "[s]\nk = new\n", "{style}");
        });
    }
}

#[test]
fn a_save_that_never_ends_is_read_as_it_stands_and_blocks_no_other_view() {
    let scratch = Scratch::new(&format!("{BASE}\n-- etc/system/local/y.conf\n[y]"));
    let _mounted = scratch.mount("etc");
    after(&scratch, "true", "base");
    let mut file = File::create(scratch.path("etc/apps/m/default/x.conf")).unwrap();
    file.write_all(b"[half]\n").unwrap();
    std::thread::scope(|scope| {
        let waiting: Vec<_> = (0..8).map(|_| scope.spawn(|| scratch.read(VIEW))).collect();
        std::thread::sleep(Duration::from_millis(50));
        assert_eq!(scratch.read("mnt/global/y.conf"), "[y]\n");
        assert!(waiting.iter().all(|reader| !reader.is_finished()));
        waiting.into_iter().for_each(|reader| assert_eq!(reader.join().unwrap(), "[half]\n"));
    });
}

#[test]
fn under_ceaseless_rewrites_the_last_whole_version_is_served() {
    let scratch = Scratch::new(BASE);
    let (_mounted, layer) = (scratch.mount("etc"), scratch.path("etc/apps/m/default/x.conf"));
    scratch.write("etc/apps/m/default/x.conf", "[s]\nk = whole\n");
    after(&scratch, "true", "whole");
    std::thread::scope(|scope| {
        let mut file = File::create(&layer).unwrap();
        let reader = scope.spawn(|| scratch.read(VIEW));
        while !reader.is_finished() {
            file.write_all(b"[s]\n").unwrap();
            std::thread::sleep(Duration::from_millis(50));
            file.write_all(b"k = whole\n").unwrap();
            drop(file);
            file = File::create(&layer).unwrap();
        }
        assert_eq!(reader.join().unwrap(), "[s]\nk = whole\n");
    });
}

#[test]
fn an_unreadable_layer_fails_its_view_and_no_other() {
    let scratch = Scratch::new(&format!("{BASE}\n-- etc/system/local/y.conf\n[y]\nword"));
    scratch.sh("mkfifo etc/system/local/x.conf");
    let _mounted = scratch.mount("etc");
    assert_has(&scratch.try_sh(&format!("[ -f {VIEW} ]; cat {VIEW}")).err, &["Input/output error"]);
    assert_eq!(scratch.read("mnt/global/y.conf"), "[y]\n");
    for report in [scratch.run(1, "status mnt"), scratch.read("daemon.log")] {
        assert_has(
            &report,
            &["global/x.conf", "system/local/x.conf: it is not a regular file", "system/local/y.conf:2"],
        );
    }
    after(&scratch, "rm etc/system/local/x.conf", "base");
    scratch.run(0, "status mnt");
}

#[test]
fn the_source_is_only_read_and_an_edit_rereads_one_file() {
    let scratch = Scratch::new(&format!("{BASE}\n-- etc/system/local/x.conf\n[t]"));
    scratch.sh("sleep 0.1; mkdir mnt; strace -f -o calls -e trace=%file,%network effectivefs mount etc mnt --foreground & trap 'effectivefs unmount mnt; wait' EXIT
        until [ -e mnt/global ]; do sleep 0.01; done; cat mnt/global/x.conf; echo '[u]' > etc/system/local/x.conf; grep -F '[u]' mnt/global/x.conf");
    let calls = scratch.read("calls");
    let opens =
        |name: &str| calls.lines().filter(|line| line.contains(" open") && line.contains(name)).collect::<Vec<_>>();
    assert_eq!((opens("apps/m/default/x.conf").len(), opens("system/local/x.conf").len() > 1), (1, true));
    assert!(opens("/etc/").iter().all(|line| line.contains("O_RDONLY")) && !calls.contains("AF_INET"));
    assert!(
        calls
            .lines()
            .filter(|line| line.contains("execve("))
            .all(|line| line.contains("effectivefs") || line.contains("fusermount"))
    );
}

#[test]
fn mtime_moves_only_with_the_content_and_only_forward() {
    let scratch = Scratch::new(&format!("{BASE}\n-- etc/system/local/x.conf\n[s]\nk = over"));
    let _mounted = scratch.mount("etc");
    let mtime = || fs::metadata(scratch.path(VIEW)).unwrap().modified().unwrap();
    let before = mtime();
    after(&scratch, "put lost etc/apps/m/local/x.conf; put other etc/system/local/y.conf", "over");
    assert_eq!(mtime(), before);
    after(&scratch, "touch -d 2001-01-01 etc/apps/m/local/x.conf; rm etc/system/local/x.conf", "lost");
    assert!(mtime() > before);
}

#[test]
fn a_killed_daemon_fails_opens_and_can_be_replaced() {
    let scratch = Scratch::new(BASE);
    let mut dead = scratch.mount("etc");
    after(&scratch, "true", "base");
    dead.daemon.kill().and_then(|()| dead.daemon.wait()).unwrap();
    assert_eq!(File::open(scratch.path(VIEW)).unwrap_err().raw_os_error(), Some(libc::ENOTCONN));
    assert_has(&scratch.run(2, "status mnt"), &["has died"]);
    let mut replacement = scratch.mount("etc");
    after(&scratch, "true", "base");
    scratch.run(0, "unmount mnt");
    eventually("the daemon ends", || replacement.daemon.try_wait().unwrap().is_some_and(|status| status.success()));
    assert!(!replacement.is_listed());
}

#[test]
fn a_stanzas_own_file_follows_what_the_stanza_inherits() {
    let scratch = Scratch::new(
        "-- etc/system/default/x.conf\nk = open\n-- etc/apps/a/default/x.conf\nk = closed\n[s]\n\
         -- etc/apps/a/metadata/local.meta\n[x/default]\naccess = read : [ boss ]\n-- etc/passwd\n:al:x::A:boss:\n:bo:x::B:user:",
    );
    let _mounted = scratch.mount("etc");
    let read = |user| scratch.read(&format!("mnt/users/{user}/a/x.d/s"));
    assert_eq!([read("al"), read("bo")], ["[s]\nk = closed\n", "[s]\nk = open\n"]);
    scratch.write("etc/apps/a/default/x.conf", "k = edited\n[s]\n");
    assert_eq!(read("al"), "[s]\nk = edited\n");
    let inode = || scratch.sh("stat -c %i mnt/users/al/a/x.d/s");
    scratch.write("etc/apps/a/default/x.conf", "[s]\n[default]\nk = edited\n");
    let before = inode();
    scratch.write("etc/apps/a/default/x.conf", "[s]\n[default]\n\nk = edited\n");
    assert_ne!(inode(), before, "an origin moved, so held descriptors need the old inode");
}

#[test]
fn the_tripwire_is_armed_and_every_change_trips_it() {
    let scratch = Scratch::new("-- etc/system/local/x.conf\nk = 0");
    let mounted = scratch.mount("etc");
    let process = format!("/proc/{}", mounted.daemon.id());
    let flags = scratch.sh(&format!(
        "cd {process}/fd; for n in *; do [ \"$(readlink $n)\" != anon_inode:inotify ] || grep ^flags ../fdinfo/$n; done"
    ));
    let flags = i32::from_str_radix(flags.trim_start_matches("flags:").trim(), 8).unwrap();
    assert_ne!(flags & libc::O_ASYNC, 0, "inotify raises no signal");
    assert_has(&scratch.sh(&format!("ls -l {process}/fd")), &["signalfd"]);
    for round in 1..300 {
        scratch.write("etc/system/local/x.conf", format!("k = {round}\n"));
        assert_eq!(scratch.attribute("mnt/global/x.conf", "user.value.[default]k"), Ok(round.to_string()));
    }
}
