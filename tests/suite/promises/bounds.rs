//! Promise 7: nothing that readers do makes the daemon grow without end.

use std::fs;

use super::{BASE, VIEW};
use crate::support::{Mounted, Scratch, eventually};

const CACHE_KIB: u64 = 64 << 10;

/// The code of an unoptimised build is many times the size of the one that is shipped, so it is not counted.
fn without_code(mounted: &Mounted, field: &str) -> u64 {
    mounted.memory(field) - if cfg!(debug_assertions) { mounted.memory("RssFile") } else { 0 }
}

#[test]
fn memory_stays_under_the_cache_size_and_evicted_views_look_unchanged() {
    let scratch = Scratch::new("-- etc/apps/a/README");
    let stanzas: String = (0..10).map(|index| format!("[s{index}]\n")).collect();
    scratch.write("etc/system/default/x.conf", format!("k = {}\n{stanzas}", "x".repeat(100_000)));
    for user in 0..400 {
        scratch.write(&format!("etc/users/u{user}/a/local/x.conf"), format!("[u{user}]"));
    }
    let mounted = scratch.mount("etc --cache-size 64MiB");
    let identity = "stat -c '%i %y' mnt/users/u0/a/x.conf";
    let before = scratch.sh(identity);
    assert_eq!(scratch.sh("grep -rc s9 mnt/users | grep -c ':1$'"), "400\n");
    let peak = without_code(&mounted, "VmHWM");
    assert!(peak < CACHE_KIB, "{peak} KiB after reading 480 MB");
    assert_eq!(scratch.sh(identity), before);
    let reported = scratch.json(0, "status mnt --format json")[0]["cache_used"].as_u64().unwrap() >> 10;
    assert!((4 << 10..CACHE_KIB + mounted.memory("RssFile")).contains(&reported), "{reported} KiB");
}

#[test]
fn memory_stays_under_the_cache_size_whatever_names_are_tried() {
    let scratch = Scratch::new(&format!("{BASE}\n-- etc/users/u/m/local/x.conf"));
    let mounted = scratch.mount("etc --cache-size 64MiB");
    for index in 0..20_000 {
        assert!(!scratch.path(&format!("mnt/users/u/m/{index:x<240}.conf")).exists());
    }
    eventually("memory is under the cache size", || without_code(&mounted, "VmRSS") < CACHE_KIB);
}

fn kernel_watches(mounted: &Mounted) -> usize {
    let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", mounted.daemon.id())).unwrap();
    let details = descriptors.filter_map(|descriptor| fs::read_to_string(descriptor.ok()?.path()).ok());
    details.map(|details| details.matches("inotify wd:").count()).sum()
}

#[test]
fn the_watches_on_an_old_release_are_given_back() {
    let scratch = Scratch::new("");
    for app in 0..30 {
        scratch.write(&format!("r0/apps/a{app}/local/x.conf"), "[s]\n");
    }
    scratch.sh("for n in $(seq 10); do cp -a r0 r$n; done; ln -s r0 current");
    let mounted = scratch.mount("current");
    scratch.read(VIEW);
    let for_one = kernel_watches(&mounted);
    scratch.sh(&format!("for n in $(seq 10); do ln -s r$n next; mv -T next current; cat {VIEW}; done"));
    assert!(for_one > 90 && kernel_watches(&mounted) <= 3 * for_one, "{for_one}, then {}", kernel_watches(&mounted));
}
