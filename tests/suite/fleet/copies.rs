//! Random fleets, against a plain `etc` for each host into which its apps are copied as Splunk would push them.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Scratch, pick};

const APPS: [&str; 4] = ["B", "a", "c", "search"];
const CLIENTS: [&str; 4] = ["ax", "ay", "bx", "by"];
/// Each with the clients that it matches.
const PATTERNS: [(&str, &str); 5] =
    [("*", "ax ay bx by"), ("A*", "ax ay"), ("*x", "ax bx"), ("(a|b)y", "ay by"), ("bx", "bx")];
const MODES: [&str; 4] = ["merge_to_default", "full", "local_only", "default_only"];

#[derive(Clone)]
struct App {
    /// The default x.conf, and the local one.
    files: [String; 2],
    is_exported: bool,
    is_off: bool,
    state_on_client: &'static str,
    mode: &'static str,
}

#[derive(Clone)]
struct Class {
    whitelist: usize,
    blacklist: Option<usize>,
    stops: bool,
    apps: Vec<usize>,
}

#[derive(Clone)]
struct Fleet {
    apps: Vec<App>,
    classes: Vec<Class>,
}

fn conf(random: &mut Rng) -> String {
    let stanza = |_| {
        format!(
            "[{}]\n{} = {}\n",
            pick(random, &["default", "s", "s", "t", "u"]),
            pick(random, &["j", "k"]),
            random.u8(2..6)
        )
    };
    (0..2).map(stanza).collect()
}

impl App {
    fn random(random: &mut Rng) -> App {
        App {
            files: [conf(random), conf(random)],
            is_exported: random.bool(),
            is_off: random.u8(..4) == 0,
            state_on_client: pick(random, &["enabled", "enabled", "noop", "disabled"]),
            mode: pick(random, &MODES),
        }
    }

    fn write(&self, scratch: &Scratch, folder: &str) {
        for (side, text) in ["default", "local"].iter().zip(&self.files) {
            scratch.write(&format!("{folder}/{side}/x.conf"), text);
        }
        let (state, export) =
            (if self.is_off { "disabled" } else { "enabled" }, if self.is_exported { "system" } else { "none" });
        let settings = format!("[install]\nstate = {state}\n[shclustering]\ndeployer_push_mode = {}\n", self.mode);
        scratch.write(&format!("{folder}/default/app.conf"), settings);
        scratch.write(&format!("{folder}/metadata/default.meta"), format!("[]\nexport = {export}\n"));
    }

    fn on_member(&self) -> App {
        let [default, local] = self.files.clone();
        match self.mode {
            "merge_to_default" => App { files: [default + &local, String::new()], ..*self },
            "local_only" => App { files: [String::new(), local], is_off: false, is_exported: false, ..*self },
            "default_only" => App { files: [default, String::new()], ..*self },
            _ => self.clone(),
        }
    }
}

impl Class {
    fn random(random: &mut Rng) -> Class {
        let blacklist = if random.bool() { Some(random.usize(1..PATTERNS.len())) } else { None };
        let apps = (0..APPS.len()).filter(|_| random.bool()).collect();
        Class { whitelist: random.usize(..PATTERNS.len()), blacklist, stops: random.u8(..5) == 0, apps }
    }
}

impl Fleet {
    fn random(random: &mut Rng) -> Fleet {
        Fleet {
            apps: APPS.map(|_| App::random(random)).into(),
            classes: (0..4).map(|_| Class::random(random)).collect(),
        }
    }

    fn write(&self, scratch: &Scratch, root: &str) {
        let mut text = String::new();
        for (number, class) in self.classes.iter().enumerate() {
            // Names that sort against the order written.
            let name = format!("serverClass:c{}", 9 - number);
            text += &format!(
                "[{name}]\nwhitelist.0 = {}\ncontinueMatching = {}\n",
                PATTERNS[class.whitelist].0, !class.stops
            );
            text.extend(class.blacklist.map(|pattern| format!("blacklist.3 = {}\n", PATTERNS[pattern].0)));
            text.extend(class.apps.iter().map(|&app| {
                format!("[{name}:app:{}]\nstateOnClient = {}\n", APPS[app], self.apps[app].state_on_client)
            }));
        }
        scratch.write(&format!("{root}/serverclass.conf"), text);
        scratch
            .write(&format!("{root}/effective.toml"), format!("[splunk]\nbase = \"../base\"\nclient = {CLIENTS:?}\n"));
        for folder in ["deployment-apps", "manager-apps", "shcluster/apps"] {
            APPS.iter().zip(&self.apps).for_each(|(name, app)| app.write(scratch, &format!("{root}/{folder}/{name}")));
        }
    }

    fn copy_for(&self, scratch: &Scratch, host: &str, etc: &str) {
        scratch.write(&format!("{etc}/system/default/x.conf"), scratch.read("base/system/default/x.conf"));
        let is_in = |pattern: usize| PATTERNS[pattern].1.contains(host.trim_start_matches("hosts/"));
        let mut deployed = BTreeSet::new();
        for class in self.classes.iter().filter(|class| is_in(class.whitelist) && !class.blacklist.is_some_and(is_in)) {
            deployed.extend(class.apps.iter().copied());
            if class.stops {
                break;
            }
        }
        for (index, (name, app)) in APPS.iter().zip(&self.apps).enumerate() {
            match host {
                "peers" => app.write(scratch, &format!("{etc}/peer-apps/{name}")),
                "members" => app.on_member().write(scratch, &format!("{etc}/apps/{name}")),
                _ if deployed.contains(&index) => {
                    let is_off =
                        if app.state_on_client == "noop" { app.is_off } else { app.state_on_client == "disabled" };
                    App { is_off, ..app.clone() }.write(scratch, &format!("{etc}/apps/{name}"));
                }
                _ => {}
            }
        }
    }
}

fn hosts() -> impl Iterator<Item = String> {
    CLIENTS.iter().map(|name| format!("hosts/{name}")).chain(["peers".into(), "members".into()])
}

fn with_base() -> Scratch {
    Scratch::new("-- base/system/default/x.conf\n[s]\nj = 9\n[t]\n[u]")
}

#[test]
fn each_host_equals_an_etc_into_which_its_apps_were_copied() {
    for seed in 0..12 {
        let (scratch, fleet) = (with_base(), Fleet::random(&mut Rng::with_seed(seed)));
        fleet.write(&scratch, "etc");
        for (number, host) in hosts().enumerate() {
            fleet.copy_for(&scratch, &host, &format!("copy{number}"));
            let views = |source: &str, top: &str| {
                let each = format!("for c in global $(effectivefs ls --from {source} {top}apps | sed s,^,apps/,)");
                scratch.sh(&format!("{each}; do echo $c; effectivefs cat --from {source} {top}$c/x.json; done"))
            };
            assert_eq!(
                views("etc", &format!("{host}/")),
                views(&format!("copy{number}"), ""),
                "{host}, with seed {seed}"
            );
        }
    }
}

/// Each global view of x.conf that changes, with its keys and their two values.
fn global_changes(report: &Value) -> BTreeMap<String, BTreeSet<String>> {
    let mut by_view: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for change in report["changes"].as_array().unwrap() {
        for view in change["views"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(Value::as_str)
            .filter(|view| view.ends_with("global/x.conf"))
        {
            let words = format!("{} {} {}", change["key"], change["old"]["value"], change["new"]["value"]);
            by_view.entry(view.to_owned()).or_default().insert(words);
        }
    }
    by_view.retain(|view, _| !view.starts_with("classes/"));
    by_view
}

#[test]
fn a_diff_that_follows_the_change_finds_what_comparing_every_host_does() {
    let mut views = 0;
    for seed in 0..40 {
        let (scratch, random) = (with_base(), &mut Rng::with_seed(seed));
        let mut fleet = Fleet::random(random);
        fleet.write(&scratch, "old");
        match random.u8(..3) {
            0 => fleet.apps[random.usize(..4)].files[random.usize(..2)] += &conf(random),
            1 => fleet.apps[random.usize(..4)] = App::random(random),
            _ => fleet.classes[random.usize(..4)] = Class::random(random),
        }
        fleet.write(&scratch, "new");
        let diff = |paths: &str| {
            let ran = scratch.try_sh(&format!("effectivefs diff old new {paths} --format json"));
            global_changes(&serde_json::from_str(&ran.out).unwrap())
        };
        let expected = diff(&hosts().map(|host| host + "/global ").collect::<String>());
        assert_eq!(diff(""), expected, "seed {seed}");
        views += expected.len();
    }
    assert!(views > 40, "{views}");
}
