//! Follows all of `check`'s advice to delete at once, on seeded random trees, and merges again.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Scratch, pick};

/// One key on each line, with tiny names so that they collide.
fn random_map(random: &mut Rng, depth: usize, leaves: &[&str]) -> String {
    let mut text = String::new();
    for key in ["a", "b", "c"] {
        let indent = "  ".repeat(depth);
        let inner = if depth < 2 && random.u8(..5) < 2 { random_map(random, depth + 1, leaves) } else { String::new() };
        if !inner.is_empty() {
            text += &format!("{indent}{key}:\n{inner}");
        } else if random.bool() {
            text += &format!("{indent}{key}: {}\n", pick(random, leaves));
        }
    }
    text
}

/// Without the values that start on these lines, and without the maps that this leaves empty. Line 0 is everything.
fn without(text: &str, doomed: &[usize]) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut kept, mut deleting_below) = (Vec::new(), None);
    for (line, number) in text.lines().zip(1..) {
        if deleting_below.is_some_and(|depth| indent(line) > depth) || doomed.contains(&0) {
            continue;
        }
        deleting_below = doomed.contains(&number).then(|| indent(line));
        if deleting_below.is_none() {
            kept.push(line);
        }
    }
    let mut rest: Vec<&str> = Vec::new();
    for line in kept.into_iter().rev() {
        if !line.ends_with(':') || rest.last().is_some_and(|next| indent(next) > indent(line)) {
            rest.push(line);
        }
    }
    rest.iter().rev().map(|line| format!("{line}\n")).collect()
}

/// Returns how many pieces of advice it followed. `hidden` is added only for the merges, as what `check` could not know.
fn follow(scratch: &Scratch, seed: u64, options: &str, hidden: &str, views: &[&str]) -> usize {
    let report = scratch.try_sh(&format!("effectivefs check --format json {options}")).out;
    let mut doomed: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for finding in serde_json::from_str::<Value>(&report).unwrap()["findings"].as_array().unwrap() {
        if finding["fix"].as_str().unwrap().contains("delete") {
            let origin = finding["origin"].as_str().unwrap();
            let (file, line) = origin.split_once(':').unwrap_or((origin, "0"));
            doomed.entry(format!("etc/{file}")).or_default().push(line.parse().unwrap());
        }
    }
    scratch.add(hidden);
    let values = || {
        let text = scratch.run(0, &format!("cat {} {options}", views.join(" ")));
        serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<Vec<Value>, _>>().unwrap()
    };
    let (before, tree) = (values(), scratch.sh("find etc -type f | sort | xargs tail -n+1"));
    for (file, lines) in &doomed {
        scratch.write(file, without(&scratch.read(file), lines));
    }
    assert_eq!(values(), before, "seed {seed}, deleting {doomed:?} with {options} from\n{tree}");
    doomed.values().map(Vec::len).sum()
}

fn rounds(round: impl Fn(u64, &mut Rng) -> usize) {
    let count = std::env::var("ROUNDS").map_or(60, |count| count.parse().unwrap());
    let followed: usize = (0..count).map(|seed| round(seed, &mut Rng::with_seed(seed))).sum();
    assert!(followed >= count as usize / 4, "only {followed} pieces of advice");
}

fn fill(scratch: &Scratch, random: &mut Rng, files: &[&str], leaves: &[&str]) {
    for file in files {
        scratch.write(&format!("etc/{file}"), random_map(random, 0, leaves));
    }
}

#[test]
fn deleting_all_that_a_stack_is_told_to_changes_nothing() {
    rounds(|seed, random| {
        let rules =
            [&["", "maps = 'replace'"][..], &["", "lists = 'concat'", "lists = 'unique'"], &["", "nulls = 'remove'"]];
        let rules = rules.map(|choices| pick(random, choices)).join("\n");
        let scratch = Scratch::new(&format!(
            "-- etc/effective.toml\n[[view]]\npath = '{{h}}.json'\nremove = 'X'\n{rules}
layers = ['top.yaml', 'h/{{h}}.yaml', '{{h}}.env', 'mid.yaml', 'base/*.yaml']\n-- etc/p.env\n{}",
            pick(random, &["", "", "A=1", "B__A=1", "C__B__A=01"])
        ));
        let files = ["top.yaml", "h/p.yaml", "h/q.yaml", "mid.yaml", "base/1.yaml", "base/2.yaml"];
        fill(&scratch, random, &files, &["1", "2", "'1'", "null", "X", "{}", "[]", "[1]", "[2, 1]"]);
        follow(&scratch, seed, "", "", &["p.json", "q.json"])
    });
}

#[test]
fn deleting_all_that_an_inventory_is_told_to_changes_nothing() {
    rounds(|seed, random| {
        let scratch = Scratch::new("-- etc/hosts\n[x]\np\n[y]\np\nq\n[z:children]\nx");
        let files =
            ["all/1.yml", "all/2.yml", "x.yml", "y.yml", "z.yml", "none.yml"].map(|name| format!("group_vars/{name}"));
        let files: Vec<&str> = files.iter().map(String::as_str).chain(["host_vars/p.yml", "host_vars/q.yml"]).collect();
        fill(&scratch, random, &files, &["1", "2", "null", "{}", "[1]"]);
        let options = pick(random, &["", "--hash-behaviour merge"]);
        follow(&scratch, seed, options, "", &["hosts/p.json", "hosts/q.json"])
    });
}

#[test]
fn deleting_all_that_hiera_data_is_told_to_changes_nothing_even_for_a_node_without_facts() {
    rounds(|seed, random| {
        let scratch = Scratch::new(
            "-- facts/p.json\n{\"site\": \"x\"}\n-- etc/hiera.yaml\nversion: 5
hierarchy: [{name: s, path: 's/%{site}.yaml'}, {name: m, paths: [top.yaml, mid.yaml]}, {name: l, path: low.yaml}]",
        );
        let files = ["data/s/x.yaml", "data/s/y.yaml", "data/top.yaml", "data/mid.yaml", "data/low.yaml"];
        fill(&scratch, random, &files, &["1", "2", "null", "{}", "[i, i]", "[--i, j]", "'--'"]);
        let file = format!("etc/{}", pick(random, &files));
        let options = "lookup_options: {a: {merge: {strategy: deep, knockout_prefix: '--'}}}\n";
        scratch.write(&file, scratch.read(&file) + options);
        follow(&scratch, seed, "--facts facts", "-- facts/q.json\n{\"site\": \"y\"}", &["nodes/p.json", "nodes/q.json"])
    });
}
