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
