//! Input past a limit is refused before it can use up memory.

use crate::support::{Scratch, assert_has};

/// Runs with 1.5 GB of data at most, and returns the refusal.
fn refusal(scratch: &Scratch, arguments: &str) -> String {
    let ran = scratch.try_sh(&format!("ulimit -d 1500000; effectivefs {arguments}"));
    assert_eq!((ran.status, &*ran.out), (2, ""), "{}", ran.err);
    ran.err
}

#[test]
fn a_source_file_has_a_limit() {
    let scratch = Scratch::new("-- etc/system/local/x.conf");
    scratch.sh("truncate -s 10G etc/system/local/x.conf; tar -cSf big.tar etc");
    assert_has(&refusal(&scratch, "cat global/x.conf"), &["system/local/x.conf", "256 MiB"]);
    assert_has(&refusal(&scratch, "cat --from big.tar global/x.conf"), &["system/local/x.conf", "256 MiB"]);
}

#[test]
fn a_rendered_view_has_a_limit_but_its_keys_still_answer() {
    let scratch = Scratch::new("");
    let stanzas: String = (0..20_000).map(|index| format!("[s{index}]\n")).collect();
    scratch.write("etc/system/local/x.conf", format!("small = 1\nbig = {}\n{stanzas}", "x".repeat(1 << 20)));
    for command in ["cat global/x.conf", "cat global/x.json", "explain global/x.conf", "btool x list"] {
        assert_has(&refusal(&scratch, command), &["1 GiB"]);
    }
    assert_eq!(scratch.run(0, "get global/x.conf '[s7]small'"), "1\n");
}

#[test]
fn nesting_and_expansion_have_limits_in_every_format() {
    for (name, text) in [
        ("a.yaml", format!("k: {}", "[".repeat(9999))),
        ("a.json", "{\"k\":".repeat(9999)),
        ("a.toml", format!("k = {}", "[".repeat(9999))),
        ("a.toml", format!("{}k = 1", "k.".repeat(9999))),
        ("a.env", format!("{}k=1", "k__".repeat(9999))),
    ] {
        let scratch = Scratch::new(&format!(
            "-- etc/effective.toml\n[[view]]\npath = 'v.json'\nlayers = ['{name}']\n-- etc/{name}\n{text}"
        ));
        assert_has(&refusal(&scratch, "cat v.json"), &[&format!("{name}:1")]);
    }
    let doubling = |form: &str| {
        (0..400).map(|index| format!("k{}: {}\n", index + 1, form.replace('N', &index.to_string()))).collect::<String>()
    };
    for form in
        [r#""%{lookup('kN')}%{lookup('kN')}""#, r#"["%{alias('kN')}", "%{alias('kN')}"]"#, r#"["%{alias('kN')}"]"#]
    {
        let scratch = Scratch::new(&format!(
            "-- etc/hiera.yaml\nversion: 5\n-- facts/n.json\n{{}}\n-- etc/data/common.yaml\nk0: x\n{}",
            doubling(form)
        ));
        assert_has(
            &refusal(&scratch, "get nodes/n.yaml k400 --facts facts"),
            &["interpolation expands past", "data/common.yaml"],
        );
    }
    assert_has(&refusal(&Scratch::new("-- etc/hosts\nh[1:9999]x[1:9999]"), "ls hosts"), &["hosts:1", "more than"]);
}

#[test]
fn host_ranges_are_counted_over_the_whole_inventory() {
    let long = "x".repeat(50_000);
    for (inventory, cause) in [
        (format!("{long}[1:99999]"), "hosts:1: the ranges up to here expand"),
        (format!("h[1:99999] v={long}"), "hosts:1: the ranges up to here expand"),
        ("a[1:9]\nb[1:999999]".into(), "hosts:2: the ranges up to here name"),
        ("h[0:18446744073709551615]".into(), "hosts:1: the ranges up to here name"),
    ] {
        assert_has(&refusal(&Scratch::new(&format!("-- etc/hosts\n{inventory}")), "ls hosts"), &[cause]);
    }
    let zeros = "0".repeat(70_000);
    let padded = Scratch::new(&format!("-- etc/hosts\nh[{zeros}1:{zeros}2]"));
    assert_eq!(padded.run(0, "ls hosts"), format!("h{zeros}1.yaml\nh{zeros}2.yaml\n"));
}

const STACK: &str = "-- etc/effective.toml\n[[view]]\npath = 'v.yaml'\nlayers = ['GLOB']";
const HIERA: &str =
    "-- facts/n.json\n{}\n-- etc/hiera.yaml\nversion: 5\nhierarchy: [{name: a, datadir: ., glob: 'GLOB'}]";

#[test]
fn aliases_are_counted_over_all_the_layers_of_a_view() {
    let text = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 16), "*a,".repeat(400));
    for (tree, command) in
        [(STACK, "cat v.yaml"), (HIERA, "cat nodes/n.yaml --facts facts"), ("-- etc/hosts\nh", "cat hosts/h.yaml")]
    {
        let scratch = Scratch::new(&tree.replace("GLOB", "host_vars/h/*"));
        for name in ["a", "b", "c"] {
            scratch.write(&format!("etc/host_vars/h/{name}.yaml"), &text);
        }
        assert_has(&refusal(&scratch, command), &["host_vars/h/", "aliases expand", "those read before it"]);
    }
}

#[test]
fn links_that_multiply_folders_are_refused() {
    for (tree, folder, command) in [
        (STACK, "d", "cat v.yaml"),
        (HIERA, "d", "cat nodes/n.yaml --facts facts"),
        ("-- etc/hosts\nh", "host_vars/h", "cat hosts/h.yaml"),
        ("-- etc/hosts\nh", "more", "ls hosts"),
    ] {
        let scratch = Scratch::new(&tree.replace("GLOB", &format!("d/{}a.yaml", "*/".repeat(25))));
        scratch.sh(&format!(
            "mkdir -p etc/{folder} dag/30; ln -s $PWD/dag/0 etc/{folder}/x
            for n in $(seq 0 29); do mkdir dag/$n; ln -s ../$((n + 1)) dag/$n/x; ln -s ../$((n + 1)) dag/$n/y; done"
        ));
        assert_has(&refusal(&scratch, command), &["is there a loop"]);
    }
}

#[test]
fn many_knockouts_take_linear_time() {
    let list = |form: &str| (0..40_000).map(|index| format!("    - {form}{index}\n")).collect::<String>();
    let scratch = Scratch::new(&HIERA.replace("GLOB", "?.yaml"));
    let options = "lookup_options: {k: {merge: {strategy: deep, knockout_prefix: '--'}}}";
    scratch.write("etc/a.yaml", format!("{options}\nk:\n  l:\n{0}  own:\n   l:\n{0}", list("--x")));
    scratch.write("etc/b.yaml", format!("k:\n  l:\n{}    - kept", list("x")));
    assert_eq!(scratch.sh("ulimit -t 15; effectivefs get nodes/n.yaml k.l --facts facts"), "[\"kept\"]\n");
}
