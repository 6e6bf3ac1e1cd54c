//! What `check` calls unused, and what `explain` says of a key that a node lacks.

use super::levels;
use crate::support::assert_has;

#[test]
fn a_value_that_code_may_merge_is_not_dead() {
    for (more, is_dead) in [
        ("-- etc/manifests/a.pp\nlookup('m::k', Hash)\nlookup('j', Array, 'unique')\n# hiera_array('m::k')", true),
        ("-- etc/manifests/a.pp\nhiera_include('m::k')", false),
        ("-- etc/modules/m/manifests/a.pp\nlookup(\n  name => 'm::k',\n  merge => {strategy => deep},\n)", false),
        ("-- etc/manifests/a.pp\nlookup(\"m::${name}\", Array, 'unique')", false),
        ("-- etc/manifests/a.pp\nlookup('m::k', Array, $how)", false),
        ("-- etc/Puppetfile\nmod 'someone-m'", false),
        ("-- etc/data/sites/rome.yaml\nlookup_options: {'^m::': {merge: unique}}", false),
    ] {
        let scratch = levels("m::k: [1]", "", "m::k: [2]");
        scratch.add(more);
        let findings = scratch.findings("--facts facts");
        assert_eq!(findings.contains(&"note never-wins data/low.yaml:1".into()), is_dead, "{more}");
    }
}

#[test]
fn a_value_that_other_nodes_may_get_is_to_be_kept() {
    let report = levels("", "k: 1", "k: 2").run(0, "check --facts facts");
    assert!(report.contains("on the nodes with facts") && !report.contains("delete"), "{report}");
}

#[test]
fn explain_names_the_manifest_that_merges_a_key() {
    let scratch = levels("k: [1]", "", "k: [2]");
    scratch.write("etc/manifests/site.pp", "\nlookup('k', Array, 'unique')");
    assert_has(&scratch.run(0, "explain nodes/n.yaml k --facts facts"), &["k = [1, 2]", "manifests/site.pp:2"]);
}

#[test]
fn explain_says_why_a_file_that_sets_the_key_is_not_read() {
    for (file, why) in [
        ("data/sites/Oslo.yaml", "this node reads data/sites/oslo.yaml, and letter case"),
        ("data/high.yml", "this node reads data/high.yaml"),
        ("data/notes.txt", "no path in the hierarchy"),
        ("modules/m/data/os/Suse.yaml", "the module's hierarchy"),
    ] {
        let scratch = levels("", "", "");
        scratch.write(&format!("etc/{file}"), "m::k: {a: 1}");
        assert_has(
            &scratch.run(1, "explain nodes/n.yaml m::k.a --facts facts"),
            &[&format!("{file}:1: it is set here, but {why}")],
        );
    }
}

#[test]
fn an_empty_hash_in_a_merge_clears_nothing() {
    let scratch = levels("k: {}", "lookup_options: {k: {merge: deep}}", "k: {a: 1}");
    assert_eq!(scratch.findings("--facts facts"), ["warning idle-override data/high.yaml:1"]);
}

#[test]
fn explain_says_that_null_leaves_a_class_default_in_place() {
    let report = levels("m::k: null", "", "m::k: 1").run(0, "explain nodes/n.yaml m::k --facts facts");
    assert_has(&report, &["null does not clear a class parameter"]);
}
