//! A deployment server with 300 classes and 300 apps, and a one-line change to it or to a search head.

use std::fmt::Write;
use std::process::Stdio;

use fastrand::Rng;

use crate::measure::{Bench, Target, clock, time};
use crate::trees::{Generator, repeat};

const CLASSES: usize = 300;
/// The first classes take everyone, the next each take one site, and the rest each take one role.
const COMMON: usize = 5;
const SITES: usize = 45;

/// Sites and roles cross, so that most clients have a combination of apps that few others have.
fn server(generator: &Generator) {
    let mut classes = String::new();
    for class in 0..CLASSES {
        let lists = match class {
            _ if class < COMMON => "whitelist.0 = *".to_owned(),
            _ if class < COMMON + SITES => format!("whitelist.0 = 10.{class}.*\nmachineTypesFilter = linux-*"),
            _ if class % 3 == 0 => format!(r"whitelist.0 = role{class}-\d+.example.com"),
            _ => format!("whitelist.0 = role{class}-*\nblacklist.0 = role{class}-7.example.com"),
        };
        writeln!(
            classes,
            "[serverClass:c{class}]\n{lists}\nrestartSplunkd = true\n[serverClass:c{class}:app:app{class}]"
        )
        .unwrap();
        let inputs = repeat(10, |input| {
            format!("[monitor:///var/log/app{class}/{input}]\nindex = main\nsourcetype = t{class}\n")
        });
        generator.write(&format!("deployment-apps/app{class}/local/inputs.conf"), inputs);
        generator.write(
            &format!("deployment-apps/app{class}/default/props.conf"),
            format!("[t{class}]\nEVENT_BREAKER_ENABLE = true\n"),
        );
        generator.write(&format!("deployment-apps/app{class}/default/app.conf"), "[launcher]\nversion = 1.0\n");
    }
    generator.write("serverclass.conf", classes);
}

fn clients(random: &mut Rng, count: usize) -> String {
    let client = |number: usize| {
        let (site, role) = (random.usize(COMMON..COMMON + SITES), random.usize(COMMON + SITES..CLASSES));
        format!("role{role}-{number}.example.com,10.{site}.{}.{},linux-x86_64\n", number / 250, number % 250)
    };
    format!("hostname,ip,utsname\n{}", repeat(count, client))
}

/// Makes `tree` a repository in which each of `edits` is a commit that adds to one file.
fn commit(bench: &Bench, tree: &str, edits: &[(&str, &str)]) {
    let git = |line: &str| {
        time(&mut bench.command(&format!("git -C {tree} -c user.name=b -c user.email=b@example.com {line}")))
    };
    for line in ["init -q", "add -A", "commit -qm start"] {
        git(line);
    }
    for (file, line) in edits {
        let path = bench.scratch.join(tree).join(file);
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap() + line).unwrap();
        git("commit -qam edit");
    }
}

pub fn deployment_server(bench: &mut Bench) {
    bench.generate("fleet", |generator| server(generator));
    let mut random = Rng::with_seed(bench.seed);
    for count in [1, 1000, 10_000] {
        std::fs::write(bench.scratch.join(format!("clients{count}.csv")), clients(&mut random, count)).unwrap();
    }
    let edits = [
        ("deployment-apps/app0/local/inputs.conf", "index = other\n"),
        ("deployment-apps/app100/local/inputs.conf", "index = other\n"),
        ("serverclass.conf", "[serverClass:c10:app:app200]\n"),
    ];
    commit(bench, "fleet", &edits);
    let other = Bench { binary: bench.binary.clone(), scratch: bench.scratch.clone(), ..*bench };
    let in_fleet = |line: &str, count: usize| {
        let mut command = other.command(&format!("{line} --clients ../clients{count}.csv"));
        command.current_dir(other.scratch.join("fleet"));
        move || time(&mut command)
    };
    let files = repeat(COMMON + 2, |app| format!(" fleet/deployment-apps/app{app}/local/inputs.conf"));
    let mut ksconf = other.command(&format!("ksconf merge{files}"));
    let changes = ["an app on every host", "an app on a few hosts", "serverclass.conf"];
    for (index, what) in changes.into_iter().enumerate() {
        let line = format!("effectivefs diff git:HEAD~{} git:HEAD~{}", 3 - index, 2 - index);
        let title = format!("`diff` of one line in {what}, 10,000 clients, against `ksconf merge` for one host");
        bench.compare(&title, Target::Within(5.0), in_fleet(&line, 10_000), || time(&mut ksconf));
    }
    let widest = "effectivefs diff git:HEAD~3 git:HEAD~2";
    for (title, line) in [
        ("`diff`", widest),
        ("`check`", "effectivefs check"),
        ("`find`", "effectivefs find index=other hosts"),
        ("`drift`", "effectivefs drift hosts --group c5"),
    ] {
        let title = format!("{title}, 10,000 clients against 1,000");
        bench.compare(&title, Target::Within(13.0), in_fleet(line, 10_000), in_fleet(line, 1000));
    }
    let mount = |count: usize| clock(|| other.mount(&format!("fleet --clients clients{count}.csv"), "mnt"));
    bench.compare(
        "Mount until it answers, 10,000 clients against 1",
        Target::Within(1.3),
        || mount(10_000),
        || mount(1),
    );
    let peak = peak_mebibytes(bench, &format!("{widest} --clients ../clients10000.csv"));
    bench.row("The peak of that `diff`", &format!("| | {peak} MiB"), "256", peak < 256);
}

/// Python reads the kernel's own count for a process that has ended.
fn peak_mebibytes(bench: &Bench, line: &str) -> u64 {
    const SCRIPT: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], cwd='fleet', stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)";
    let (measured, mut python) = (bench.command(line), bench.command("python3 -c"));
    let output =
        python.arg(SCRIPT).arg(measured.get_program()).args(measured.get_args()).stdout(Stdio::piped()).output();
    String::from_utf8_lossy(&output.unwrap().stdout).trim().parse().unwrap()
}

pub fn one_line_commit(bench: &mut Bench) {
    bench.generate("commit", |generator| generator.search_head(500));
    commit(bench, "commit", &[("apps/app_7/default/savedsearches.conf", "setting.1 = edited\n")]);
    for (title, line) in [("two revisions", "git:HEAD~1 git:HEAD"), ("a revision and the working tree", "git:HEAD~1 .")]
    {
        let [mut diff, mut cat] = [&format!("diff {line}"), "cat global/savedsearches.conf"]
            .map(|line| bench.command(&format!("effectivefs {line}")));
        let tree = bench.scratch.join("commit");
        let title = format!("`diff` of one line in 500 apps, between {title}, against `cat` of that conf");
        bench.compare(&title, Target::Within(6.0), || time(diff.current_dir(&tree)), || time(cat.current_dir(&tree)));
    }
}

pub fn since(bench: &mut Bench) {
    bench.generate("since", |generator| generator.search_head(500));
    commit(bench, "since", &[("apps/app_7/default/savedsearches.conf", "setting.1 = edited # now\n")]);
    let [mut since, mut cat] = ["check --since git:HEAD~1", "cat global/savedsearches.conf"]
        .map(|line| bench.command(&format!("effectivefs {line}")));
    let (tree, title) =
        (bench.scratch.join("since"), "`check --since` of one line in 500 apps, against `cat` of that conf");
    bench.compare(title, Target::None, || time(since.current_dir(&tree)), || time(cat.current_dir(&tree)));
}
