//! Ten times the input, against once. Nothing may be quadratic.

use std::io::Read;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::measure::{Bench, Target, clock, time};
use crate::trees::{Generator, repeat};

const LINEAR: Target = Target::Within(13.0);

/// `{}` stands for the tree.
pub fn scaled(bench: &mut Bench, title: &str, line: &str, [large, small]: [&str; 2]) {
    let line = format!("effectivefs {line}");
    bench.commands(title, LINEAR, &line.replace("{}", large), &line.replace("{}", small));
}

pub fn search_heads(bench: &mut Bench) {
    for (name, apps) in [("apps500", 500), ("apps50", 50), ("apps500b", 500), ("apps50b", 50)] {
        bench.generate(name, |generator| generator.search_head(apps));
    }
    let other = Bench { binary: bench.binary.clone(), scratch: bench.scratch.clone(), ..*bench };
    let mount = |tree| clock(|| other.mount(tree, "mnt"));
    bench.compare(
        "Mount until it answers, 500 apps against 50",
        Target::Within(2.0),
        || mount("apps500"),
        || mount("apps50"),
    );
    let first_read = |tree| {
        let _mounted = other.mount(tree, "mnt");
        time(&mut other.command("cat mnt/users/user_0/app_0/macros.conf"))
    };
    bench.compare(
        "The first read of a user's view on a mount",
        LINEAR,
        || first_read("apps500"),
        || first_read("apps50"),
    );
    for line in [
        "cat global/props.conf",
        "cat global/savedsearches.json",
        "cat global/macros.explain",
        "cat global/macros.provenance",
        "cat users/user_0/app_0/savedsearches.conf",
        "btool props list --debug",
        "ls users",
        "ls global/props.d",
        "get global/props.conf [default]setting.1",
        "explain apps/app_0/macros.conf [missing]",
        "explain apps/app_0/macros.conf [app_0_1] --everywhere",
        "props --sourcetype app_0_1",
        "check",
        "btool check",
        "find setting.1=value*",
        "table global/savedsearches.conf --show setting.1,@app,@owner --format csv",
        "trace /var/log/app_0.log --event text",
        "check --format sarif",
    ] {
        scaled(bench, &format!("`{line}`"), &format!("{line} --from {{}}"), ["apps500", "apps50"]);
    }
    scaled(bench, "`diff --without-app`", "diff {} --without-app app_0", ["apps500", "apps50"]);
    scaled(bench, "`diff --with-app`", "diff {} --with-app apps50b/apps/app_0", ["apps500", "apps50"]);
    bench.compare(
        "`watch` of every context, until it reports an edit",
        LINEAR,
        || watch(&other, "apps500"),
        || watch(&other, "apps50"),
    );
    scaled(bench, "`diff` of two unrelated trees", "diff {} {}b", ["apps500", "apps50"]);
    for format in ["markdown", "html"] {
        let line = format!("diff {{}} --without-app app_0 --all --format {format}");
        scaled(bench, &format!("`diff --format {format}`"), &line, ["apps500", "apps50"]);
    }
    scaled(bench, "`export global`", "export --from {} {}.export global", ["apps500", "apps50"]);
}

/// From starting, through one edit, to the report of it.
fn watch(bench: &Bench, tree: &str) -> Duration {
    let (edited, began) = (bench.scratch.join(tree).join("system/default/edited.conf"), Instant::now());
    let mut watch = bench
        .command(&format!("effectivefs watch --from {tree}"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    watch.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    std::fs::write(&edited, "[s]\nk = 1\n").unwrap();
    watch.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let elapsed = began.elapsed();
    watch.kill().and_then(|()| watch.wait()).and_then(|_| std::fs::remove_file(edited)).unwrap();
    elapsed
}

type Shape = (&'static str, &'static str, fn(&Generator, usize));

/// Each is given a tenth of its full size, and then all of it.
const SHAPES: &[Shape] = &[
    ("One stanza with 100,000 keys", "cat global/x.conf", |generator, tenths| {
        generator.write(
            "system/local/x.conf",
            format!("[s]\n{}", repeat(10_000 * tenths, |key| format!("key{} = {key}\n", key * 7919 % 100_003))),
        );
    }),
    ("100,000 stanzas under a 250-key `[default]`", "cat global/x.conf", |generator, tenths| {
        generator.write(
            "system/local/x.conf",
            repeat(250, |key| format!("key{key} = 1\n"))
                + &repeat(10_000 * tenths, |stanza| format!("[s{stanza}]\nkey7 = 2\n")),
        );
    }),
    ("A continued value of 10 MB", "cat global/x.conf", |generator, tenths| {
        generator
            .write("system/local/x.conf", format!("[s]\nk = {}end\n", "| eval a = b + c \\\n".repeat(52_000 * tenths)));
    }),
    ("50,000 metadata stanzas", "cat apps/b/x.conf", |generator, tenths| {
        generator.write("apps/a/default/x.conf", repeat(5000 * tenths, |stanza| format!("[s{stanza}]\nk = 1\n")));
        generator.write(
            "apps/a/metadata/local.meta",
            repeat(5000 * tenths, |stanza| format!("[x/s{stanza}]\nexport = system\n")),
        );
        generator.write("apps/b/default/x.conf", "");
    }),
    ("10,000 users", "explain global/x.conf [s]k --everywhere", |generator, tenths| {
        generator.write("apps/a/default/x.conf", "[s]\nk = 0\n");
        generator.write("passwd", repeat(1000 * tenths, |user| format!(":u{user}:x::Name:user:::\n")));
        (0..1000 * tenths).for_each(|user| {
            generator.write(&format!("users/u{user}/a/local/x.conf"), format!("[s]\nk = {}\n", user % 5))
        });
    }),
];

pub fn awkward_shapes(bench: &mut Bench) {
    for (index, (title, line, make)) in SHAPES.iter().enumerate() {
        let names = [10, 1].map(|tenths| {
            let name = format!("shape{index}-{tenths}");
            bench.generate(&name, |generator| make(generator, tenths));
            name
        });
        let trees = [&*names[0], &*names[1]];
        scaled(
            bench,
            &format!("{title}: `{}`", line.split(' ').next().unwrap()),
            &format!("{line} --from {{}}"),
            trees,
        );
        scaled(bench, &format!("{title}: `check`"), "check --from {}", trees);
    }
}
