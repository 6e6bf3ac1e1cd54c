//! Random Splunk trees with tiny names, so that they collide, against a plain reference model.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scratch, pick};

const APPS: [&str; 4] = ["B", "a", "c", "learned"];
const STANZAS: [&str; 3] = ["default", "s", "t"];
const KEYS: [&str; 2] = ["j", "k"];
pub const CONTEXTS: [&str; 6] = ["global", "apps/B", "apps/a", "apps/c", "apps/learned", "users/u/a"];

#[derive(Default)]
pub struct Tree {
    /// By folder: stanza, key and value.
    settings: BTreeMap<String, Vec<(&'static str, &'static str, u32)>>,
    /// By app and metadata stanza.
    exports: BTreeMap<(&'static str, String), bool>,
    disabled: BTreeSet<&'static str>,
}

impl Tree {
    pub fn random(scratch: &Scratch, root: &str, random: &mut Rng) -> Tree {
        let mut tree = Tree::default();
        let folders = APPS.iter().map(|app| format!("apps/{app}")).chain(["users/u/a".into()]);
        folders.for_each(|folder| scratch.write(&format!("{root}/{folder}/README.txt"), ""));
        scratch.write(&format!("{root}/system/default/x.conf"), "");
        (0..16).for_each(|_| tree.change(scratch, root, random));
        tree
    }

    /// Makes one change, here and on disk.
    pub fn change(&mut self, scratch: &Scratch, root: &str, random: &mut Rng) {
        let app = pick(random, &APPS);
        let (path, text) = match random.u8(..10) {
            0 => {
                let is_disabled = app != "a" && !self.disabled.remove(app) && self.disabled.insert(app);
                (
                    format!("apps/{app}/local/app.conf"),
                    format!("[install]\nstate = {}", if is_disabled { "disabled" } else { "enabled" }),
                )
            }
            1..=3 => {
                let object = ["x", pick(random, &STANZAS), pick(random, &KEYS)][..random.usize(..=3)].join("/");
                self.exports.insert((app, object), random.u8(..3) > 0);
                let rule = |((_, object), exports): (&(_, String), &bool)| {
                    format!("[{object}]\nexport = {}\n", if *exports { "system" } else { "none" })
                };
                (
                    format!("apps/{app}/metadata/local.meta"),
                    self.exports.iter().filter(|((owner, _), _)| *owner == app).map(rule).collect(),
                )
            }
            kind => {
                let owner = [format!("apps/{app}"), "system".into(), "users/u/a".into()]
                    [usize::from(kind.saturating_sub(7))]
                .clone();
                let folder = format!("{owner}/{}", pick(random, &["local", "default"]));
                let settings: Vec<_> = (0..random.u8(..4))
                    .map(|_| (pick(random, &STANZAS), pick(random, &KEYS), random.u32(..4)))
                    .collect();
                let text =
                    settings.iter().map(|(stanza, key, value)| format!("[{stanza}]\n{key} = {value}\n")).collect();
                self.settings.insert(folder.clone(), settings);
                (format!("{folder}/x.conf"), text)
            }
        };
        if random.bool() {
            scratch.write(&format!("{root}/{path}"), text);
        } else {
            scratch.write(&format!("{root}/{path}.new"), text);
            std::fs::rename(scratch.path(&format!("{root}/{path}.new")), scratch.path(&format!("{root}/{path}")))
                .unwrap();
        }
    }

    fn is_exported(&self, app: &'static str, stanza: &str, key: Option<&str>) -> bool {
        let levels = key.map(|key| format!("x/{stanza}/{key}")).into_iter().chain([
            format!("x/{stanza}"),
            "x".into(),
            String::new(),
        ]);
        levels.into_iter().find_map(|object| self.exports.get(&(app, object))).is_some_and(|exports| *exports)
    }

    /// Lowest first, each with the app whose exports filter it.
    fn folders(&self, context: &str) -> Vec<(String, Option<&'static str>)> {
        let enabled = |app: &&str| !self.disabled.contains(app);
        let both = |owner: String, filter| ["default", "local"].map(|folder| (format!("{owner}/{folder}"), filter));
        if context == "global" {
            let order = "learned/default ../system/default c/default a/default B/default learned/local c/local a/local B/local ../system/local";
            let kept = order.split(' ').filter(|folder| enabled(&folder.split('/').next().unwrap()));
            return kept.map(|folder| (format!("apps/{folder}").replace("apps/../", ""), None)).collect();
        }
        let own = context.rsplit('/').next().unwrap();
        let others = ["learned", "B", "a", "c"]
            .into_iter()
            .filter(enabled)
            .filter(|app| *app != own)
            .flat_map(|app| both(format!("apps/{app}"), Some(app)));
        let user = both(context.to_owned(), None).into_iter().filter(|_| context.starts_with("users"));
        both("system".into(), None)
            .into_iter()
            .chain(others)
            .chain(both(format!("apps/{own}"), None))
            .chain(user)
            .collect()
    }

    /// `None` for a disabled app.
    pub fn expected(&self, context: &str) -> Option<Value> {
        let mut view: BTreeMap<&str, BTreeMap<&str, String>> = BTreeMap::new();
        for (folder, filter) in self.folders(context) {
            for (stanza, key, value) in self.settings.get(&folder).into_iter().flatten() {
                if filter.is_none_or(|app| self.is_exported(app, stanza, None)) {
                    view.entry(stanza).or_default();
                }
                if filter.is_none_or(|app| self.is_exported(app, stanza, Some(key))) {
                    view.entry(stanza).or_default().insert(key, value.to_string());
                }
            }
        }
        let defaults = view.get("default").cloned().unwrap_or_default();
        view.values_mut().for_each(|stanza| *stanza = defaults.clone().into_iter().chain(stanza.clone()).collect());
        (!self.disabled.iter().any(|app| context == format!("apps/{app}"))).then(|| json!(view))
    }
}

#[test]
fn the_merge_equals_the_model_and_each_explanation_names_the_value() {
    for seed in 0..40 {
        let scratch = Scratch::new("");
        let tree = Tree::random(&scratch, "etc", &mut Rng::with_seed(seed));
        for (context, expected) in CONTEXTS.iter().filter_map(|context| Some((context, tree.expected(context)?))) {
            let printed = scratch.run(0, &format!("cat {context}/x.json {context}/x.provenance"));
            let [values, provenance] = &serde_json::Deserializer::from_str(&printed)
                .into_iter()
                .collect::<Result<Vec<Value>, _>>()
                .unwrap()[..]
            else {
                panic!("{printed}")
            };
            assert_eq!(*values, expected, "seed {seed}, {context}");
            let explained: Vec<&Value> =
                provenance["keys"].as_array().unwrap().iter().filter(|key| key.get("value").is_some()).collect();
            assert_eq!(
                explained.len(),
                expected.as_object().unwrap().values().map(|stanza| stanza.as_object().unwrap().len()).sum::<usize>()
            );
            for report in explained {
                let (stanza, key) = report["key"].as_str().unwrap()[1..].split_once(']').unwrap();
                let (file, line) = report["origin"].as_str().unwrap().split_once(':').unwrap();
                assert_eq!(report["value"], expected[stanza][key]);
                let written = scratch
                    .read(&format!("etc/{file}"))
                    .lines()
                    .nth(line.parse::<usize>().unwrap() - 1)
                    .unwrap()
                    .to_owned();
                assert_eq!(written, format!("{key} = {}", report["value"].as_str().unwrap()));
            }
        }
    }
}

#[test]
fn a_printed_view_parses_to_the_same_values() {
    for seed in 0..10 {
        let scratch = Scratch::new("");
        let tree = Tree::random(&scratch, "etc", &mut Rng::with_seed(seed));
        scratch.write("again/system/local/x.conf", scratch.run(0, "cat users/u/a/x.conf"));
        assert_eq!(Some(scratch.json(0, "cat --from again global/x.json")), tree.expected("users/u/a"));
    }
}
