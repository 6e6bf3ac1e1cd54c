//! Four readers and two writers, on content that checks itself. `scripts/stress` runs it for ten minutes.

use std::fs::{self, File};
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::support::Scratch;

const WRITERS: [&str; 2] = ["a", "b"];

#[derive(Debug, Default)]
struct Tally {
    reads: u64,
    torn: u64,
    stale: u64,
    errors: u64,
}

/// In turn as `>`, vim, `install`, rsync and a ConfigMap do it. The last leaves a link, which `>` then writes through.
fn save(scratch: &Scratch, writer: &str, version: u64) {
    let path = scratch.path(&format!("etc/apps/{writer}/local/x.conf"));
    let aside = path.with_extension("conf~");
    let target = scratch.path(&format!("{writer}-{}", version % 10));
    match version % 5 {
        1 => fs::rename(&path, &aside).unwrap(),
        2 => fs::remove_file(&path).and_then(|()| fs::remove_file(&aside)).unwrap(),
        _ => {}
    }
    let written = match version % 5 {
        3 => &aside,
        4 => &target,
        _ => &path,
    };
    let mut file = File::create(written).unwrap();
    for line in [
        format!("[{writer}]\nfirst = {version}\n"),
        format!("padding = {}\n", "x".repeat(version as usize * 7919 % 20_000)),
        format!("then = {version}\n"),
    ] {
        file.write_all(line.as_bytes()).unwrap();
    }
    drop(file);
    if version % 5 == 4 {
        std::os::unix::fs::symlink(&target, &aside).unwrap();
    }
    if version % 5 >= 3 {
        fs::rename(&aside, &path).unwrap();
    }
}

fn read_once(scratch: &Scratch, saved: &[AtomicU64; 2], tally: &mut Tally) {
    let floors = [saved[0].load(SeqCst), saved[1].load(SeqCst)];
    let Ok(text) = fs::read(scratch.path("mnt/global/x.json")) else { return tally.errors += 1 };
    let view: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
    tally.reads += 1;
    for (writer, floor) in WRITERS.into_iter().zip(floors) {
        let version = view[writer]["first"]
            .as_str()
            .filter(|first| view[writer]["then"] == *first)
            .map(|first| first.parse::<u64>().unwrap());
        tally.torn += u64::from(version.is_none());
        tally.stale += u64::from(version.is_some_and(|version| version < floor));
    }
}

#[test]
fn no_read_is_torn_or_stale() {
    let length = Duration::from_secs(std::env::var("STRESS_SECONDS").map_or(3, |seconds| seconds.parse().unwrap()));
    let scratch = &Scratch::new("-- etc/apps/a/local/x.conf\n-- etc/apps/b/local/x.conf");
    WRITERS.into_iter().for_each(|writer| save(scratch, writer, 0));
    let mounted = scratch.mount_for("etc --cache-size 64MiB", length + Duration::from_secs(120));
    let (saved, is_over, mut samples) = (&[AtomicU64::new(0), AtomicU64::new(0)], &AtomicBool::new(false), Vec::new());
    let tallies = std::thread::scope(|scope| {
        for (writer, saved) in WRITERS.into_iter().zip(saved) {
            scope.spawn(move || {
                for version in (1..).take_while(|_| !is_over.load(SeqCst)) {
                    save(scratch, writer, version);
                    saved.store(version, SeqCst);
                    std::thread::sleep(Duration::from_millis(3));
                }
            });
        }
        let read = || {
            let mut tally = Tally::default();
            while !is_over.load(SeqCst) {
                read_once(scratch, saved, &mut tally);
            }
            tally
        };
        let (readers, began) = ([(); 4].map(|()| scope.spawn(read)), Instant::now());
        while began.elapsed() < length {
            std::thread::sleep(length / 10);
            samples.push((
                mounted.memory("VmRSS") / 1024,
                fs::read_dir(format!("/proc/{}/fd", mounted.daemon.id())).unwrap().count(),
            ));
        }
        is_over.store(true, SeqCst);
        readers.map(|reader| reader.join().unwrap())
    });
    let total = |count: fn(&Tally) -> u64| tallies.iter().map(count).sum::<u64>();
    let (reads, saves, faults) = (
        total(|tally| tally.reads),
        saved[0].load(SeqCst) + saved[1].load(SeqCst),
        [total(|tally| tally.torn), total(|tally| tally.stale), total(|tally| tally.errors)],
    );
    println!(
        "{reads} reads, {saves} saves; torn, stale and errors: {faults:?}; MiB and descriptors over time: {samples:?}"
    );
    assert!(faults == [0, 0, 0] && reads > 20 && saves > 20, "{}", scratch.read("daemon.log"));
    assert!(samples.iter().all(|(mebibytes, descriptors)| *mebibytes < 64 && *descriptors < 30));
}
