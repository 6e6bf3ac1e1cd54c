//! Splunk on a real tree: `$REAL_ETC` and `$OTHER_ETC`, or generated ones in their place.

use std::fs;
use std::io::Write;
use std::process::Command;

use crate::measure::{Bench, Target, clock, time};
use crate::trees::repeat;

/// Copied, since some benchmarks edit it.
fn real_trees(bench: &Bench) {
    for (name, variable) in [("real", "REAL_ETC"), ("other", "OTHER_ETC")] {
        bench.generate(name, |generator| match std::env::var(variable) {
            Ok(etc) => drop(time(&mut bench.command(&format!("cp -r --no-preserve=mode {etc} {name}")))),
            Err(_) => generator.search_head(20),
        });
    }
}

fn output(bench: &Bench, line: &str) -> String {
    String::from_utf8_lossy(&bench.command(line).stdout(std::process::Stdio::piped()).output().unwrap().stdout)
        .into_owned()
}

fn first_key(bench: &Bench) -> String {
    let view = output(bench, "effectivefs cat --from real global/props.explain");
    view.lines()
        .filter_map(|line| line.split_once(" = "))
        .map(|(key, _)| key)
        .find(|key| key.starts_with('[') && !key.contains(' '))
        .unwrap()
        .to_owned()
}

pub fn cold(bench: &mut Bench) {
    real_trees(bench);
    for (conf, must) in [("props", 30.0), ("inputs", 20.0), ("savedsearches", 20.0)] {
        let provenance: serde_json::Value =
            serde_json::from_str(&output(bench, &format!("effectivefs cat --from real global/{conf}.provenance")))
                .unwrap();
        let files: Vec<String> = provenance["layers"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(|layer| format!("real/{}", layer["file"].as_str().unwrap()))
            .collect();
        let ksconf = format!("ksconf merge {}", files.join(" "));
        bench.commands(
            &format!("`cat global/{conf}.conf`, against `ksconf merge`"),
            Target::Faster(must),
            &format!("effectivefs cat --from real global/{conf}.conf"),
            &ksconf,
        );
        bench.commands(
            &format!("`btool {conf} list --debug`, against the same"),
            Target::Faster(20.0),
            &format!("effectivefs btool {conf} list --debug --dir real"),
            &ksconf,
        );
    }
    let (cat, key) = ("effectivefs cat --from real global/props.conf", first_key(bench));
    bench.commands(
        "`explain` of one key, against `cat` of its view",
        Target::Within(1.5),
        &format!("effectivefs explain --from real global/props.conf {key}"),
        cat,
    );
    for line in [
        &format!("get global/props.conf {key}"),
        "ls global",
        "cat global/props.json",
        "cat global/props.explain",
        "cat global/props.provenance",
        "props --source /var/log/secure --host web1",
        "check",
        "check --format html",
        "explain global/props.conf --format html",
        "btool check",
    ] {
        bench.commands(
            &format!("`{}`, against the same", line.replace(&key, "KEY")),
            Target::None,
            &format!("effectivefs {line} --from real"),
            cat,
        );
    }
    for line in [
        "cp -r real repo",
        "git -C repo init",
        "git -C repo add .",
        "git -C repo -c user.name=bench -c user.email=bench@example.com commit -m etc",
    ] {
        time(&mut bench.command(line));
    }
    let (mut from_git, mut cat) =
        (bench.command("effectivefs cat --from git:HEAD global/props.conf"), bench.command(cat));
    from_git.current_dir(bench.scratch.join("repo"));
    bench.compare("`cat` from `git:HEAD`, against the same", Target::None, || time(&mut from_git), || time(&mut cat));
}

pub fn mount(bench: &mut Bench) {
    real_trees(bench);
    let (mounted, key) = (bench.mount("real", "mnt"), first_key(bench));
    time(&mut bench.command("cp -r mnt/global copy"));
    bench.commands(
        "`cat` of a warm view, against the same bytes on disk",
        Target::Within(1.15),
        "cat mnt/global/props.conf",
        "cat copy/props.conf",
    );
    bench.commands(
        "`grep -r` over warm `global/`, against a copy on disk",
        Target::Within(2.5),
        "grep -r no.such.text mnt/global",
        "grep -r no.such.text copy",
    );
    bench.commands("`ls -l global/`, against the same", Target::None, "ls -l mnt/global", "ls -l copy");
    bench.commands(
        "`getfattr` of an origin, against `cat` on disk",
        Target::None,
        &format!("getfattr -n user.origin.{key} mnt/global/props.conf"),
        "cat copy/props.conf",
    );

    bench.commands("`status`, against the same", Target::None, "effectivefs status mnt", "cat copy/props.conf");

    fs::create_dir_all(bench.scratch.join("real/system/local")).unwrap();
    let (edited, mut read, mut cold) = (
        bench.scratch.join("real/system/local/props.conf"),
        bench.command("cat mnt/global/props.conf"),
        bench.command("effectivefs cat --from real global/props.conf"),
    );
    let edit_and_read = || {
        fs::write(&edited, format!("[edited]\nTZ = {}\n", fastrand::u32(..))).unwrap();
        time(&mut read)
    };
    bench.compare("First `cat` after a one-line edit, against a cold run", Target::Within(1.0), edit_and_read, || {
        time(&mut cold)
    });
    fs::remove_file(edited).unwrap();
    drop(mounted);
}

pub fn memory(bench: &mut Bench) {
    bench.generate("views", |generator| generator.many_large_views());
    let mounted = bench.mount("views", "mnt");
    let read =
        |user| fs::read(mounted.point.join(format!("users/user_{user}/search/savedsearches.conf"))).unwrap().len();
    let (megabytes, peak) = ((0..300).map(read).sum::<usize>() as f64 / 300e6, mounted.peak_mebibytes());
    bench.row(
        &format!("The daemon's peak after 300 different views of {megabytes:.1} MB"),
        &format!("| | {peak} MiB"),
        "384",
        peak <= 384,
    );
}

pub fn compare(bench: &mut Bench) {
    real_trees(bench);
    // diff(1) stops at the first difference when it writes to /dev/null.
    let into_file = |line: &str| {
        let (mut command, file) = (bench.command(line), bench.scratch.join("output"));
        move || time(command.stdout(fs::File::create(&file).unwrap()))
    };
    let (global, all) = (into_file("effectivefs diff other real global"), into_file("effectivefs diff other real"));
    let (plain, plain_again) = (into_file("diff -r other real"), into_file("diff -r other real"));
    bench.compare("`diff` of `global`, against `diff -r`", Target::Within(3.0), global, plain);
    bench.compare("`diff` of all contexts, against `diff -r`", Target::Within(25.0), all, plain_again);

    for host in 0..200 {
        bench.generate(&format!("host{host}"), |generator| {
            time(&mut bench.command(&format!("cp -rl real host{host}")));
            generator.write(
                "apps/zz_host/local/server.conf",
                format!("[general]\nsite = site{}\n[host]\nname = host{host}\n", host % 3),
            );
        });
    }
    let drift = |hosts| format!("effectivefs drift {}", repeat(hosts, |host| format!("host{host} ")));
    bench.commands("`drift` over 200 hosts, against 20", Target::Within(12.0), &drift(200), &drift(20));

    make_diag(bench);
    bench.commands(
        "`cat` from a 1 GiB diag, against `tar -tzf`",
        Target::Within(1.2),
        "effectivefs cat --from diag.tar.gz global/props.conf",
        "tar -tzf diag.tar.gz",
    );
    let mounted = bench.mount("diag.tar.gz", "mnt");
    clock(|| fs::read(mounted.point.join("global/props.conf")).unwrap());
    bench.row(
        "Peak memory for that diag",
        &format!("| | {} MiB", mounted.peak_mebibytes()),
        "100",
        mounted.peak_mebibytes() < 100,
    );
}

fn make_diag(bench: &Bench) {
    let mut random = fastrand::Rng::with_seed(bench.seed);
    let log = repeat(300_000, |line| {
        format!(
            "01-02-2027 10:{:02}:{:02}.{:03} INFO Metrics - group=queue, name=q{}, size={}, id={:x}\n",
            line / 6000 % 60,
            line / 100 % 60,
            line % 1000,
            random.u8(..9),
            random.u16(..),
            random.u32(..)
        )
    });
    let mut gzip = Command::new("gzip")
        .arg("-1")
        .stdin(std::process::Stdio::piped())
        .stdout(fs::File::create(bench.scratch.join("diag.tar.gz")).unwrap())
        .spawn()
        .unwrap();
    let mut archive = tar::Builder::new(gzip.stdin.take().unwrap());
    archive.append_dir_all("diag/etc", bench.scratch.join("real")).unwrap();
    for index in 0..(1usize << 30).div_ceil(log.len()) {
        let mut header = tar::Header::new_gnu();
        header.set_size(log.len() as u64);
        archive.append_data(&mut header, format!("diag/log/metrics.log.{index}"), log.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().flush().unwrap();
    gzip.wait().unwrap();
}
