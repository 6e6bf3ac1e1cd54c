use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::{Scratch, pick};

const KEYS_PER_TREE: usize = 400;

/// Looks up every key in one run of Puppet, so that a key which fails does not end the run.
const FUNCTION: &str = r"
-- environments/production/lib/puppet/functions/dump.rb
Puppet::Functions.create_function(:dump) do
  def dump(keys, file)
    answers = keys.to_h do |key|
      [key, { 'value' => call_function('lookup', key) }]
    rescue StandardError => error
      [key, { 'error' => error.message }]
    end
    File.write(file, JSON.generate(answers))
    nil
  end
end";

fn key_name(index: usize) -> String {
    format!("{}k{index}", if index.is_multiple_of(3) { "m::" } else { "" })
}

fn scalar(random: &mut Rng) -> Value {
    let other = key_name(random.usize(..KEYS_PER_TREE * 2));
    match random.u8(..40) {
        0 => Value::Null,
        1 => json!(random.bool()),
        2..=4 => json!(random.u8(..3)),
        5 => json!(1.5),
        6 => json!(format!("%{{alias('{other}')}}")),
        7 => json!(format!(
            "<%{{{}('{other}{}')}}>",
            pick(random, &["lookup", "hiera"]),
            pick(random, &["", "", ".a", ".0"])
        )),
        8 => json!(pick(
            random,
            &["%{site}", "%{::site}-%{facts.site}", "%{nope}x", "%{literal('%')}{site}", "%{}", "%{trusted.certname}"]
        )),
        _ => json!(pick(random, &["a", "b", "c", "B", "a", "b", "--a", "--b", "--", ""])),
    }
}

/// `shape` makes the values of one key alike, so that most merges succeed.
fn value(random: &mut Rng, shape: u64, depth: u8) -> Value {
    let kind = if random.u8(..10) == 0 { random.u64(..3) } else { shape % 3 };
    match kind {
        1 if depth > 0 => (0..random.u8(..4))
            .map(|_| value(random, if shape / 3 % 3 == 2 { shape / 3 } else { 0 }, depth - 1))
            .collect(),
        2 if depth > 0 => {
            let entry = |random: &mut Rng| {
                let index = random.usize(..4);
                (["a", "b", "c", "%{site}"][index].to_owned(), value(random, shape / 3 + index as u64, depth - 1))
            };
            Value::Object((0..random.u8(..4)).map(|_| entry(random)).collect())
        }
        _ => scalar(random),
    }
}

fn strategy(random: &mut Rng) -> Value {
    match random.u8(..8) {
        0 => json!(pick(random, &["first", "hash", "unique"])),
        1 => json!("unique"),
        2 => json!("deep"),
        _ => {
            json!({"strategy": "deep", "knockout_prefix": random.bool().then_some("--"), "sort_merged_arrays": random.u8(..4) == 0, "merge_hash_arrays": random.bool()})
        }
    }
}

/// Writes one layer's hiera.yaml, and returns its data files.
fn layer(scratch: &Scratch, random: &mut Rng, folder: &str, sections: &[&str]) -> Vec<String> {
    let (mut config, mut files) = (json!({"version": 5}), Vec::new());
    for section in sections {
        let level = |level: u8| {
            let names: Vec<String> =
                (0..random.u8(1..4)).map(|path| format!("{section}{level}/{path}-%{{site}}.yaml")).collect();
            files.extend(
                names
                    .iter()
                    .filter(|_| random.u8(..5) > 0)
                    .map(|name| format!("{folder}/data/{}", name.replace("%{site}", "oslo"))),
            );
            if random.bool() {
                json!({"name": level.to_string(), "paths": names})
            } else {
                json!({"name": level.to_string(), "glob": format!("{section}{level}/*.yaml")})
            }
        };
        config[section] = (0..1 + folder.len() as u8 % 3).map(level).collect();
    }
    scratch.write(&format!("{folder}/hiera.yaml"), config.to_string());
    files
}

fn generate(scratch: &Scratch, random: &mut Rng) {
    let mut files = layer(scratch, random, "global", &["hierarchy"]);
    files.extend(layer(scratch, random, "environments/production", &["hierarchy"]));
    files.extend(layer(scratch, random, "environments/production/modules/m", &["hierarchy", "default_hierarchy"]));
    let shapes: Vec<u64> =
        (0..KEYS_PER_TREE).map(|_| random.u64(..1000) * 3 + pick(random, &[0, 1, 1, 2, 2, 2])).collect();
    for file in files {
        let (mut data, mut options) = (Map::new(), Map::new());
        for (index, shape) in
            shapes.iter().enumerate().filter(|(index, _)| !file.contains("modules") || index.is_multiple_of(3))
        {
            data.extend((random.u8(..5) < 2).then(|| (key_name(index), value(random, *shape, 3))));
            options.extend((random.u8(..4) == 0).then(|| (key_name(index), json!({"merge": strategy(random)}))));
        }
        options.insert(format!("^m::k{}", random.u8(..4)), json!({"merge": strategy(random)}));
        data.insert("lookup_options".into(), options.into());
        scratch.write(&file, serde_json::to_string_pretty(&data).unwrap());
    }
}

#[test]
#[ignore = "needs Puppet: run scripts/compare-puppet"]
fn every_key_agrees_with_puppet() {
    let (mut values, mut errors, mut absent, mut disagreements) = (0, 0, 0, Vec::new());
    for seed in super::rounds(8) {
        let scratch = Scratch::new(FUNCTION);
        generate(&scratch, &mut Rng::with_seed(seed));
        scratch.write("facts/n.example.json", r#"{"site": "oslo"}"#);
        let ours = scratch.json(
            0,
            "cat --from environments/production --facts facts --hiera-config global/hiera.yaml nodes/n.example.json",
        );
        // Every key that the generator can write, so that one which we leave out is noticed.
        let keys: BTreeSet<String> =
            (0..KEYS_PER_TREE).map(key_name).chain(ours.as_object().unwrap().keys().cloned()).collect();
        scratch.write("dump.pp", format!("dump({}, {:?})", json!(keys), scratch.path("answers.json")));
        scratch.sh("FACTER_site=oslo unshare -rn puppet apply dump.pp --certname n.example --confdir $PWD/conf --codedir $PWD --vardir $PWD/var \
             --publicdir $PWD/var --ssldir $PWD/var/ssl --rundir $PWD/var --logdir $PWD/var --hiera_config $PWD/global/hiera.yaml --no-manage_internal_file_permissions --log_level err");
        let theirs: Value = serde_json::from_str(&scratch.read("answers.json")).unwrap();
        for key in &keys {
            let (our_text, their_text) = (ours[key].to_string(), theirs[key]["value"].to_string());
            match (ours[key].get("__error"), theirs[key].get("error")) {
                (None, Some(error))
                    if ours.get(key).is_none() && error.to_string().contains("did not find a value") =>
                {
                    absent += 1
                }
                (Some(_), Some(_)) => errors += 1,
                (None, None) if ours.get(key).is_some() && our_text == their_text => values += 1,
                _ => disagreements.push(format!("seed {seed}, {key}:\n  ours   {our_text}\n  Puppet {}", theirs[key])),
            }
        }
    }
    println!("{values} values, {errors} errors and {absent} absences agree; {} keys differ", disagreements.len());
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(values >= 2000);
}
