//! Random trees, in which advice is followed and everything is merged again.

use std::collections::{BTreeMap, BTreeSet};

use effectivefs::Source;
use fastrand::Rng;

use crate::support::{Scratch, pick};

const CONFS: [&str; 4] = ["macros", "props", "server", "limits"];
const STANZAS: [&str; 3] = ["default", "s", "realtime"];
const KEYS: [&str; 2] = ["k", "indexed_realtime_use_by_default"];
const OWNERS: [&str; 8] =
    ["system", "apps/a", "apps/b", "apps/c", "apps/learned", "peer-apps/a", "users/none/a", "users/one/b"];
const APPS: [&str; 4] = ["a", "b", "c", "empty"];
const USERS: [&str; 4] = ["none", "one", "two", "both"];
const PASSWD: &str = ":none:x::N:user:\n:one:x::N:r1:\n:two:x::N:r2:\n:both:x::N:r1;r2:\n";

fn random_conf(random: &mut Rng) -> String {
    let mut text = String::new();
    for _ in 0..random.usize(1..4) {
        text += &format!("[{}]\n", pick(random, &STANZAS));
        for _ in 0..random.usize(1..3) {
            text += &format!("{} = {}\n", pick(random, &KEYS), pick(random, &[1, 1, 1, 2]));
        }
    }
    text
}

fn random_metadata(random: &mut Rng, conf: &str) -> String {
    let mut text = pick(random, &["", "[]\nexport = system\n", "[]\nexport = system\n"]).to_owned();
    for _ in 0..random.usize(..3) {
        let object = pick(random, &["", "/s", "/s/k", "/default", "/realtime", "/gone"]);
        let rule =
            pick(random, &["export = system", "export = none", "access = read : [ r1 ]", "access = read : [ r2 ]"]);
        text += &format!("[{conf}{object}]\n{rule}\n");
    }
    text
}

fn random_tree(seed: u64) -> (Scratch, &'static str) {
    let (mut random, scratch) = (Rng::with_seed(seed), Scratch::new("-- etc/apps/empty/README"));
    let conf = pick(&mut random, &CONFS);
    scratch.write(&format!("etc/system/default/{conf}.conf"), "");
    scratch.write(&format!("etc/system/README/{conf}.conf.spec"), format!("{} = <n>\n", KEYS[1]));
    for owner in OWNERS {
        if owner.starts_with("peer") && random.usize(..4) > 0 {
            continue;
        }
        for (side, in_ten) in [("local", 6), ("default", 3)] {
            if random.usize(..10) < in_ten {
                scratch.write(&format!("etc/{owner}/{side}/{conf}.conf"), random_conf(&mut random));
            }
        }
        scratch.write(&format!("etc/{owner}/metadata/local.meta"), random_metadata(&mut random, conf));
    }
    (scratch, conf)
}

fn views(conf: &str) -> Vec<String> {
    let mut views = vec![format!("global/{conf}.conf")];
    for app in APPS {
        views.push(format!("apps/{app}/{conf}.conf"));
        views.extend(USERS.map(|user| format!("users/{user}/{app}/{conf}.conf")));
    }
    views
}

fn every_value(scratch: &Scratch, conf: &str) -> BTreeMap<String, Option<String>> {
    let (source, mut values) = (Source::open(scratch.path("etc")).unwrap(), BTreeMap::new());
    for path in views(conf) {
        let view = source.view(&path).unwrap();
        for key in STANZAS.iter().flat_map(|stanza| KEYS.map(|key| format!("[{stanza}]{key}"))) {
            values.insert(format!("{path} {key}"), view.get(&key).unwrap().map(|setting| setting.value()));
        }
    }
    values
}

/// Blanks a line, or a header and its stanza, so that other findings' line numbers still hold.
fn delete(scratch: &Scratch, origin: &str) {
    let (file, line) = origin.rsplit_once(':').unwrap();
    let (path, index) = (format!("etc/{file}"), line.parse::<usize>().unwrap() - 1);
    let text = scratch.read(&path);
    let mut lines: Vec<&str> = text.split('\n').collect();
    let body = lines[index + 1..].iter().take_while(|line| !line.starts_with('[')).count();
    let last = if lines[index].starts_with('[') { index + body } else { index };
    lines[index..=last].fill("");
    scratch.write(&path, lines.join("\n"));
}

#[test]
fn following_all_advice_to_delete_changes_no_value() {
    let mut followed = BTreeSet::new();
    for seed in 0..400 {
        let (scratch, conf) = random_tree(seed);
        // In half the trees, check is not told of any user's roles.
        scratch.write("etc/passwd", if seed % 2 == 0 { PASSWD } else { "" });
        let report: serde_json::Value =
            serde_json::from_str(&scratch.try_sh("effectivefs check --shipped --format json").out).unwrap();
        scratch.write("etc/passwd", PASSWD);
        let before = every_value(&scratch, conf);
        for finding in report["findings"].as_array().unwrap() {
            let [code, origin, fix] = ["code", "origin", "fix"].map(|field| finding[field].as_str().unwrap());
            if fix.contains("delete") {
                delete(&scratch, origin);
                followed.insert(code.to_owned());
            }
        }
        for (key, value) in every_value(&scratch, conf) {
            assert_eq!(value, before[&key], "seed {seed}: {key}");
        }
    }
    assert_eq!(Vec::from_iter(followed), ["never-wins", "orphan-metadata", "redundant", "repeated-key"]);
}

#[test]
fn a_value_wins_where_explain_says_to_set_it() {
    let mut followed = 0;
    for seed in 0..200 {
        let (scratch, conf) = random_tree(seed);
        scratch.write("etc/passwd", PASSWD);
        let values = every_value(&scratch, conf);
        let present: Vec<&String> = values.iter().filter(|(_, value)| value.is_some()).map(|(key, _)| key).collect();
        let Some(question) = Rng::with_seed(seed).choice(present) else { continue };
        let (view, key) = question.split_once(' ').unwrap();
        let (header, name) = key.split_at(key.find(']').unwrap() + 1);
        let report = scratch.json(0, &format!("explain {view} '{key}' --format json"));
        let advice = report["advice"].as_array().unwrap().last().unwrap().as_str().unwrap();
        let place = advice.split(' ').find(|word| word.contains(".conf")).unwrap();
        let (file, line) = place.split_once(':').unwrap_or((place, ""));
        let path = format!("etc/{file}");
        let text = std::fs::read_to_string(scratch.path(&path)).unwrap_or_default();
        let (mut lines, setting): (Vec<&str>, _) = (text.lines().collect(), format!("{name} = new"));
        match line.parse::<usize>() {
            Ok(line) => lines[line - 1] = &setting,
            Err(_) => lines.extend([header, &setting]),
        }
        scratch.write(&path, lines.join("\n"));
        assert_eq!(every_value(&scratch, conf)[question].as_deref(), Some("new"), "seed {seed}: {question}: {advice}");
        followed += 1;
    }
    assert!(followed > 150);
}
