//! `diff` visits only what each context has of its own. Here it meets a comparison of every key in every context.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;

use crate::model::Tree;
use crate::support::{Scratch, pick};

const APPS: [&str; 4] = ["B", "a", "c", "learned"];

/// A key with its old and its new value.
type Change = (String, Option<String>, Option<String>);

/// Gives the user a role, and keeps some objects from it.
fn change_rights(scratch: &Scratch, root: &str, random: &mut Rng) {
    let role = pick(random, &["user", "power"]);
    if random.u8(..3) == 0 {
        scratch.write(&format!("{root}/passwd"), format!(":u:x::U:{role}:u@example.com:::\n"));
    } else {
        let (app, object) = (pick(random, &APPS), pick(random, &["x", "x/s", "x/t"]));
        let rule = format!("[{object}]\naccess = read : [ {role} ], write : [ admin ]\n");
        scratch.write(&format!("{root}/apps/{app}/metadata/default.meta"), rule);
    }
}

fn random_host(scratch: &Scratch, root: &str, random: &mut Rng) -> Tree {
    let tree = Tree::random(scratch, root, random);
    scratch.write(&format!("{root}/passwd"), ":u:x::U:user:u@example.com:::\n");
    for _ in 0..3 {
        change_rights(scratch, root, random);
    }
    tree
}

/// Every view of x.conf, as `[stanza]key` and its value.
fn every_view(scratch: &Scratch, root: &str) -> BTreeMap<String, BTreeMap<String, String>> {
    let listed = scratch.run(0, &format!("ls --from {root} apps"));
    let apps = listed.lines().map(|app| app.trim_end_matches('/'));
    let contexts = apps.flat_map(|app| [format!("apps/{app}"), format!("users/u/{app}")]).chain(["global".into()]);
    let mut views = BTreeMap::new();
    for context in contexts {
        let ran = scratch.try_sh(&format!("effectivefs cat --from {root} {context}/x.json"));
        let Ok(Value::Object(stanzas)) = serde_json::from_str(&ran.out) else {
            assert!(context.starts_with("users/"), "{ran:#?}");
            continue;
        };
        let mut keys = BTreeMap::new();
        for (name, stanza) in stanzas {
            for (key, value) in stanza.as_object().unwrap() {
                keys.insert(format!("[{name}]{key}"), value.as_str().unwrap().to_owned());
            }
        }
        views.insert(format!("{context}/x.conf"), keys);
    }
    views
}

#[test]
fn diff_reports_every_change_of_every_context_and_no_other() {
    for seed in 0..60 {
        let (scratch, random) = (Scratch::new(""), &mut Rng::with_seed(seed));
        random_host(&scratch, "old", &mut Rng::with_seed(seed));
        let mut tree = random_host(&scratch, "new", random);
        for _ in 0..random.u8(1..4) {
            if random.u8(..3) == 0 {
                change_rights(&scratch, "new", random);
            } else {
                tree.change(&scratch, "new", random);
            }
        }
        let (old, new) = (every_view(&scratch, "old"), every_view(&scratch, "new"));
        let mut found: BTreeSet<(&String, Change)> = BTreeSet::new();
        for (view, was, now) in old.iter().filter_map(|(view, was)| Some((view, was, new.get(view)?))) {
            let differing = was.keys().chain(now.keys()).filter(|key| was.get(*key) != now.get(*key));
            found.extend(differing.map(|key| (view, (key.clone(), was.get(key).cloned(), now.get(key).cloned()))));
        }

        let report: Value =
            serde_json::from_str(&scratch.try_sh("effectivefs diff old new --format json").out).unwrap();
        let mut reported: BTreeSet<Change> = BTreeSet::new();
        for change in report["changes"].as_array().unwrap() {
            let value = |side: &str| change[side]["value"].as_str().map(str::to_owned);
            let change_itself = (change["key"].as_str().unwrap().to_owned(), value("old"), value("new"));
            for view in change["views"].as_array().unwrap().iter().map(|view| view.as_str().unwrap().to_owned()) {
                let is_a_key = !change_itself.0.ends_with(']');
                if is_a_key && old.contains_key(&view) && new.contains_key(&view) {
                    assert!(found.contains(&(&view, change_itself.clone())), "seed {seed} invents {change:#}");
                }
            }
            reported.insert(change_itself);
        }
        for (view, (key, was, now)) in found {
            let (stanza, name) = key.split_once(']').unwrap();
            let is_reported = |key: String| reported.contains(&(key, was.clone(), now.clone()));
            // What a stanza inherits is told once for [default], and not at all for a stanza that comes or goes.
            let inherited =
                |views: &BTreeMap<_, BTreeMap<String, String>>| views[view].get(&format!("[default]{name}")).cloned();
            let comes_or_goes =
                reported.iter().any(|(key, was, now)| key.starts_with(stanza) && (was.is_none() || now.is_none()));
            let is_inherited = was.is_none() && now == inherited(&new) || now.is_none() && was == inherited(&old);
            assert!(
                is_reported(key.clone()) || is_reported(format!("[default]{name}")) || comes_or_goes && is_inherited,
                "seed {seed} misses {key} in {view}, from {was:?} to {now:?}: {report:#}"
            );
        }
        for (side, views, others) in [("only_in_old", &old, &new), ("only_in_new", &new, &old)] {
            for view in views.keys().filter(|view| view.starts_with("apps/") && !others.contains_key(*view)) {
                let folder = view.trim_end_matches("/x.conf");
                assert!(report[side].to_string().contains(folder), "seed {seed} misses {folder}: {report:#}");
            }
        }
    }
}
