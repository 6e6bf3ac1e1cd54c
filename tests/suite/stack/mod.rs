mod findings;
mod secrets;
mod startup;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, pick};

fn stack(settings: &str, files: &str) -> Scratch {
    Scratch::new(&format!("-- etc/effective.toml\n[[view]]\n{settings}\n{files}"))
}

fn random_value(random: &mut Rng, depth: u8) -> Value {
    match random.u8(..7) {
        0 => Value::Null,
        1 => (0..random.u8(..3)).map(|_| json!(random.u8(..3))).collect(),
        2..=4 if depth > 0 => random_map(random, depth - 1),
        _ => json!(random.u8(..)),
    }
}

fn random_map(random: &mut Rng, depth: u8) -> Value {
    Value::Object(
        (0..random.u8(..4)).map(|_| (pick(random, &["a", "b", "c"]).to_owned(), random_value(random, depth))).collect(),
    )
}

/// RFC 7396, where a null may instead be a value, and lists may be joined.
fn patch(target: Value, change: Value, nulls: &str, lists: &str) -> Value {
    match (target, change) {
        (target, Value::Object(changes)) => {
            let mut target = target.as_object().cloned().unwrap_or_default();
            for (key, change) in changes {
                let below = target.remove(&key).unwrap_or_default();
                target
                    .extend((!change.is_null() || nulls == "keep").then(|| (key, patch(below, change, nulls, lists))));
            }
            target.into()
        }
        (Value::Array(below), Value::Array(above)) if lists == "concat" => below.into_iter().chain(above).collect(),
        (_, change) => change,
    }
}

#[test]
fn the_merge_equals_patching_layer_by_layer() {
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (nulls, lists) = (pick(random, &["keep", "remove"]), pick(random, &["replace", "concat"]));
        let scratch = stack(
            &format!(
                "path = 'v.json'\nlayers = ['3.yaml', '2.json', '1.yaml', '0.json']\nnulls = '{nulls}'\nlists = '{lists}'"
            ),
            "",
        );
        let layers: Vec<Value> = (0..4).map(|_| random_map(random, 2)).collect();
        layers
            .iter()
            .zip(["0.json", "1.yaml", "2.json", "3.yaml"])
            .for_each(|(layer, name)| scratch.write(&format!("etc/{name}"), layer.to_string()));
        let expected = layers.into_iter().reduce(|target, change| patch(target, change, nulls, lists)).unwrap();
        assert_eq!(scratch.json(0, "cat v.json"), expected, "seed {seed}");
    }
}

#[test]
fn folders_list_what_the_files_imply_and_the_manifest_names() {
    let scratch = stack(
        "path = '{env}/{host}.yaml'\nlayers = ['{env}/hosts/{host}.yaml', 'env-{env}.toml']\nvalues.env = ['dev']",
        "-- etc/prod/hosts/web.1.yaml\nk: 1\n-- etc/test/hosts/ci.yaml\n-- etc/env-qa.toml",
    );
    assert_eq!(
        scratch.sh("effectivefs ls; effectivefs ls prod; effectivefs ls qa"),
        "dev\nprod\nqa\ntest\nweb.1.yaml\n"
    );
    assert_eq!(scratch.run(0, "cat prod/web.1.toml prod/web.1.d/k"), "k = 1\nk: 1\n");
    scratch.run(2, "cat prod/ci.yaml");
}

#[test]
fn globs_env_files_and_set_are_layers() {
    let scratch = stack(
        "path = 'v.yaml'\nlayers = ['run.env', 'conf.d/*.yaml']\nenv_prefix = 'APP_'",
        "-- etc/conf.d/10.yaml\nk: 1\ndb: {maxSize: 1}\n-- etc/conf.d/20.yaml\nk: 2\n-- etc/run.env\nexport APP_DB__MAXSIZE=5 # five\nOTHER=1\nAPP_TEXT=\"7\\n\"",
    );
    assert_eq!(
        scratch.json(0, "cat v.json --set db.host=h"),
        json!({"k": 2, "db": {"maxSize": 5, "host": "h"}, "TEXT": "7\n"})
    );
    assert_has(
        &scratch.run(0, "explain v.yaml k --set k=3"),
        &["set by     --set", "conf.d/20.yaml:1 = 2", "conf.d/10.yaml:1 = 1"],
    );
}

#[test]
fn mistakes_name_their_line() {
    for (settings, files, message) in [
        ("path = 'v.yaml'\nlayer = []", "", "effective.toml:3: layer is not a setting; did you mean layers?"),
        ("path = 'v.yaml'\nlayers = []\nlists = 'append'", "", "effective.toml:4: lists must be"),
        ("path = 'v.yaml'\nlayers = [\n'{host}.yaml']", "", "effective.toml:4: {host} is in a layer"),
        ("path = 'v.yaml'\nlayers = ['{a.yaml']", "", "effective.toml:3"),
        ("path = 'v.yaml'\nlayers = ['a.yaml']", "-- etc/a.yaml\nk: 1\n\tj: 2", "a.yaml:2"),
        ("path = 'v.yaml'\nlayers = ['a.json']", "-- etc/a.json\n{\n\"k\": 1,\n}", "a.json:3"),
        ("path = 'v.toml'\nlayers = ['a.yaml']", "-- etc/a.yaml\nk: 1\nj: null", "a.yaml:2: TOML can't hold null"),
        ("path = 'v.toml'\nlayers = ['a.yaml']", "-- etc/a.yaml\n- 1", "a.yaml:1: a layer must be a map"),
        (
            "path = 'v.yaml'\nlayers = ['a.yaml']",
            "-- etc/a.yaml\n\n# note\u{2028}admin: true",
            "a.yaml:2: U+2028 ends a line",
        ),
        (
            "path = 'v.yaml'\nlayers = []\n[[view]]\npath = 'v.yaml'\nlayers = []",
            "",
            "effective.toml:5: an earlier view",
        ),
    ] {
        assert_has(&stack(settings, files).run(2, "cat v.toml"), &[message]);
    }
}

#[test]
fn absent_null_and_empty_are_three_states() {
    let scratch = stack(
        "path = '{h}.yaml'\nlayers = ['h/{h}.yaml']",
        "-- etc/h/absent.yaml\n-- etc/h/null.yaml\nk:\n-- etc/h/empty.yaml\nk: ''",
    );
    assert_eq!(
        ["absent", "null", "empty"].map(|host| scratch.run(0, &format!("get {host}.yaml k --default d"))),
        ["d\n", "null\n", "\n"]
    );
    assert_has(&scratch.run(1, "diff null.yaml empty.yaml"), &["- null", "+ \"\""]);
    assert_has(&scratch.run(1, "diff absent.yaml null.yaml"), &["1 added", "+ null"]);
}

#[test]
fn check_and_explain_name_both_sides_of_a_clash() {
    let scratch = stack(
        "path = 'v.yaml'\nlayers = ['a.yaml', 'b.yaml', 'typo.yaml']",
        "-- etc/a.yaml\ndb: off\n-- etc/b.yaml\ndb:\n  port: 1",
    );
    let expected = [
        "warning type-clash a.yaml:1",
        "warning idle-layer b.yaml",
        "warning never-wins b.yaml:1",
        "warning idle-layer effective.toml:3",
    ];
    assert_eq!(scratch.findings(""), expected);
    assert_has(&scratch.run(0, "explain v.yaml db"), &["b.yaml:1", "type clash: a string replaces a map"]);
    assert_has(
        &scratch.run(1, "explain v.yaml db.port"),
        &["a.yaml:1: it is set at b.yaml:2, but this line replaces all of db"],
    );
}

#[test]
fn the_manifest_is_live_and_everything_under_a_secret_name_is_masked() {
    let scratch = stack("path = 'v.yaml'\nlayers = ['a.yaml']", "-- etc/a.yaml\nsecrets:\n  db: [hunter2]");
    let _mounted = scratch.mount("etc");
    assert_eq!(scratch.attribute("mnt/v.yaml", "user.origin.secrets.db.0").unwrap(), "a.yaml:2");
    assert!(!scratch.read("mnt/v.explain").contains("hunter2") && scratch.read("mnt/v.yaml").contains("hunter2"));
    scratch.write("etc/effective.toml", "[[view]]\npath = 'new/w.json'\nlayers = []");
    assert_eq!((scratch.list("mnt"), scratch.read("mnt/new/w.json")), (vec!["new".to_owned()], "{}\n".to_owned()));
}

#[test]
fn a_number_as_a_key_is_overridden_from_formats_that_have_only_strings() {
    let scratch = stack(
        "path = 'v.yaml'\nlayers = ['a.env', 'b.json', 'c.yaml', 'd.toml']",
        "-- etc/a.env\nports__22=env\n-- etc/b.json\n{\"ports\": {\"80\": \"json\"}}\n\
         -- etc/c.yaml\nports: {22: yaml, 80: yaml, 443: yaml, 25: yaml}\n-- etc/d.toml\nports.25 = 'toml'",
    );
    assert_eq!(
        scratch.run(0, "cat v.yaml --set ports.443=set"),
        "ports:\n  \"25\": yaml\n  22: env\n  80: json\n  443: set\n"
    );
    assert_has(&scratch.run(0, "explain v.yaml ports.80"), &["b.json:1", "overrides  c.yaml:1"]);
}

#[test]
fn what_only_yaml_can_hold_is_never_changed_in_another_format() {
    for (yaml, cause) in [
        ("k:\n  1: a\n  \"1\": b\n", "a.yaml:2: FORMAT can't hold both the keys 1 and \"1\""),
        ("k: !!binary \"/w==\"\n", "a.yaml:1: FORMAT can't hold bytes that are not UTF-8"),
        ("!!binary \"/w==\": 1\n", "a.yaml:1: FORMAT can't hold a key that is not UTF-8"),
    ] {
        let scratch = stack("path = 'v.yaml'\nlayers = ['a.yaml']", "");
        scratch.write("etc/a.yaml", yaml);
        assert_eq!(scratch.run(0, "cat v.yaml"), yaml);
        assert_has(&scratch.run(2, "cat v.json"), &[&cause.replace("FORMAT", "JSON")]);
        assert_has(&scratch.run(2, "cat v.toml"), &[&cause.replace("FORMAT", "TOML")]);
    }
}

#[test]
fn a_file_implies_only_the_context_that_it_was_written_for() {
    for (layers, files, expected) in [
        ("'{env}.yaml', 'common.yaml'", "prod.yaml common.yaml", "prod"),
        ("'v-{env}.secret.yaml', 'v-{env}.yaml'", "v-prod.secret.yaml v-qa.yaml", "prod qa"),
        ("'{env}/{env}.yaml'", "prod/prod.yaml other/x.yaml", "prod"),
        ("'h/{env}-{host}.yaml', 'e/{env}.yaml'", "h/prod-web-1.yaml h/qa-ci.yaml e/prod.yaml", "prod qa"),
        ("'{env}-{host}.yaml', '{env}.yaml'", "us-east.yaml", "us us-east"),
        ("'./e/{env}/./v.yaml', 'x//{env}.yaml'", "e/prod/v.yaml x/qa.yaml", "prod qa"),
    ] {
        let files: String = files.split(' ').map(|file| format!("-- etc/{file}\n")).collect();
        let scratch =
            stack(&format!("path = '{{env}}/{{host}}.yaml'\nlayers = [{layers}]\nvalues.host = ['a']"), &files);
        assert_eq!(scratch.run(0, "ls").trim().replace('\n', " "), expected, "{layers}");
    }
}

#[test]
fn a_glob_orders_whole_paths_bytewise() {
    let scratch = stack("path = 'v.yaml'\nlayers = ['d/**/*.yaml']", "-- etc/d/a.yaml\nk: 1\n-- etc/d/a/z.yaml\nk: 2");
    assert_has(&scratch.run(0, "explain v.yaml k"), &["k = 2", "d/a/z.yaml sorts after d/a.yaml"]);
}

#[test]
fn output_suits_older_and_stricter_readers() {
    let scratch = stack("path = 'v.toml'\nlayers = ['a.toml', 'b.yaml']", "-- etc/b.yaml\n.inf: 1");
    scratch.write("etc/a.toml", "t = 07:32\r\ns = '''a\r\nb'''\r\n");
    assert_eq!(scratch.run(0, "cat v.yaml"), ".inf: 1\nt: \"07:32:00\"\ns: |-\n  a\n  b\n");
    assert_has(&scratch.run(0, "cat v.toml"), &["t = 07:32:00\n"]);
}
