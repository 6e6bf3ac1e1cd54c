use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::{Scratch, pick};

const GROUPS: [&str; 7] = ["a", "Z", "g9", "g10", "web", "db", "edge"];
const HOSTS: [&str; 6] = ["h1", "h2", "h3", "w08", "w09", "w10"];
const ISOLATED: &str = "ANSIBLE_INVENTORY_ENABLED=yaml,ini ANSIBLE_LOCAL_TEMP=$PWD/tmp unshare -rn";

fn value(random: &mut Rng, depth: u8) -> Value {
    match random.u8(..6) {
        0..=2 if depth > 0 => Value::Object(
            (0..random.u8(..3)).map(|_| (pick(random, &["x", "y"]).to_owned(), value(random, depth - 1))).collect(),
        ),
        3 => json!([random.u16(..)]),
        4 if random.bool() => Value::Null,
        _ => json!(random.u16(..)),
    }
}

fn vars(random: &mut Rng) -> Map<String, Value> {
    (0..random.u8(..5)).map(|_| (format!("v{}", random.u8(..8)), value(random, 2))).collect()
}

fn ini_assignments(random: &mut Rng, separator: &str) -> String {
    let values = [
        "1", "0x1f", "010", "1e3", "True", "true", "None", "[1,2]", "1,2", "'1'", "\"a b\"", "\"{'x': 1}\"", "{'y':2}",
        "a#b", "-3", "1_0", "a\\\\b", "", "1.10", "x=y",
    ];
    (0..random.u8(..4)).map(|_| format!("{separator}v{}={}", random.u8(..8), pick(random, &values))).collect()
}

/// A group's children all come after it in `GROUPS`, so there is no cycle.
fn inventory(scratch: &Scratch, random: &mut Rng, folder: &str) -> String {
    let (mut ini, mut yaml) = (
        format!("[all:vars]{}\n", ini_assignments(random, "\n")),
        json!({"all": {"vars": vars(random), "hosts": {"h3": null}}}),
    );
    for (index, group) in GROUPS.iter().enumerate() {
        let children: Vec<&str> = GROUPS[index + 1..].iter().copied().filter(|_| random.u8(..6) == 0).collect();
        let hosts: Vec<&str> =
            ["h1", "h2:2222", "h3", "w[08:10]", "w09"].into_iter().filter(|_| random.u8(..3) == 0).collect();
        let priority = pick(random, &[1, 1, 1, 5]);
        let lines: String = hosts.iter().map(|host| format!("{host}{}\n", ini_assignments(random, " "))).collect();
        ini += &format!(
            "[{group}]\n{lines}[{group}:children]\n{}\n[{group}:vars]\nansible_group_priority={priority}{}\n",
            children.join("\n"),
            ini_assignments(random, "\n")
        );
        let hosts: Map<String, Value> = hosts.iter().map(|host| (host.to_string(), vars(random).into())).collect();
        let children: Map<String, Value> = children.iter().map(|child| (child.to_string(), Value::Null)).collect();
        yaml[group] = json!({"hosts": hosts, "children": children, "vars": vars(random)});
    }
    let (path, text) = if random.bool() {
        (format!("{folder}/hosts"), ini)
    } else {
        (format!("{folder}/hosts.yml"), yaml.to_string())
    };
    scratch.write(&path, text);
    path
}

fn vars_files(scratch: &Scratch, random: &mut Rng, folder: &str) {
    let groups = GROUPS.iter().chain(&["all", "ungrouped"]).map(|name| format!("{folder}/group_vars/{name}"));
    for path in groups.chain(HOSTS.iter().map(|name| format!("{folder}/host_vars/{name}"))) {
        for ending in
            pick(random, &[&[][..], &[], &[""], &[".yml", ".yaml"], &[".json"], &["/b.yml", "/a/c", "/d.txt", ".yml"]])
        {
            scratch.write(&format!("{path}{ending}"), Value::from(vars(random)).to_string());
        }
    }
}

#[test]
#[ignore = "needs Ansible: run scripts/compare-ansible"]
fn every_host_agrees_with_ansible_inventory() {
    let mut variables = 0;
    for seed in super::rounds(60) {
        let (scratch, random) = (Scratch::new(""), &mut Rng::with_seed(seed));
        let sources: Vec<String> =
            ["one", "two"][..random.usize(1..=2)].iter().map(|folder| inventory(&scratch, random, folder)).collect();
        ["one", "two", "play"].into_iter().for_each(|folder| vars_files(&scratch, random, folder));
        scratch.write("ansible.cfg", format!("[defaults]\nhash_behaviour = {}\n", pick(random, &["merge", "replace"])));
        let options = format!(
            "--playbook-dir {} {}",
            pick(random, &["play", "one"]),
            pick(random, &["", "-e v0=extra", r#"-e '{"v1": {"x": 0}}'"#])
        );
        let theirs =
            scratch.sh(&format!("{ISOLATED} ansible-inventory --list -i {} {options} | cat", sources.join(" -i ")));
        let theirs: Value = serde_json::from_str(&theirs).unwrap();
        let options = format!("--from {} {options}", sources.join(" --from "));
        let hosts = scratch.run(0, &format!("ls hosts {options}"));
        let hosts: Vec<&str> = hosts.lines().map(|host| host.trim_end_matches(".yaml")).collect();
        assert!(
            theirs["_meta"]["hostvars"].as_object().unwrap().keys().all(|host| hosts.contains(&&**host)),
            "seed {seed}"
        );
        for host in hosts {
            let ours = scratch.json(0, &format!("cat hosts/{host}.json {options}"));
            assert_eq!(&ours, theirs["_meta"]["hostvars"].get(host).unwrap_or(&json!({})), "seed {seed}, {host}");
            variables += ours.as_object().unwrap().len();
        }
    }
    println!("{variables} variables agree");
}

/// Each place sets `v` to its own name, and one debug task stands inside all of their scopes.
fn playbook(scratch: &Scratch, random: &mut Rng) {
    let mut set = |place: &str| if random.u8(..4) == 0 { json!({"v": place}) } else { json!({"unused": place}) };
    let write = |path: &str, content: Value| scratch.write(path, content.to_string());
    write("host_vars/h.yml", set("host_vars"));
    write("files.yml", set("vars_files"));
    write("included.yml", set("include_vars"));
    write("roles/r/defaults/main.yml", json!({"v": "role defaults"}));
    write("roles/r/vars/main.yml", set("role vars"));
    write(
        "roles/r/tasks/inner.yml",
        json!([{"vars": set("block"), "block": [{"debug": {"msg": "<<{{ v }}>>"}, "vars": set("task")}]}]),
    );
    let (mut entry, play_vars, facts, outer_vars) =
        (set("role parameters"), set("play vars"), set("set_fact"), set("include or import"));
    entry["vars"] = set("role entry's vars");
    entry["role"] = json!("r");
    write(
        "roles/r/tasks/main.yml",
        json!([{"include_vars": "included.yml"}, {"set_fact": facts}, {pick(random, &["include_tasks", "import_tasks"]): "inner.yml", "vars": outer_vars}]),
    );
    write(
        "site.yml",
        json!([{"hosts": "all", "connection": "local", "gather_facts": false, "vars": play_vars, "vars_files": ["files.yml"], "roles": [entry]}]),
    );
}

#[test]
#[ignore = "needs Ansible: run scripts/compare-ansible"]
fn the_strongest_rank_is_what_ansible_playbook_uses() {
    for seed in super::rounds(60) {
        let scratch = Scratch::new("-- hosts\nh");
        playbook(&scratch, &mut Rng::with_seed(seed));
        let output = scratch.sh(&format!("{ISOLATED} ansible-playbook -i hosts site.yml | cat"));
        let theirs = output.split("<<").nth(1).and_then(|rest| rest.split(">>").next()).unwrap();
        let ours: Value = serde_json::from_str(
            &scratch.try_sh("effectivefs explain --from hosts hosts/h.yaml v --playbook site.yml --format json").out,
        )
        .unwrap();
        let winner = Some(&ours["rivals"][0]).filter(|rival| rival["wins"] == true).unwrap_or(&ours["keys"][0]);
        assert_eq!(winner["value"], theirs, "seed {seed}: {ours:#}");
    }
}

#[test]
#[ignore = "needs Ansible: run scripts/compare-ansible"]
fn each_setting_means_the_same_to_ansible() {
    for (files, config, environment) in crate::ansible::settings::CASES {
        let scratch = crate::ansible::settings::tree(files, config);
        let listing = scratch.sh(&format!("{environment} unshare -rn ansible-inventory --host h"));
        assert!(listing.contains(r#""v": "yes""#), "{config} {environment}: {listing}");
    }
}

/// An expression of one type: 0 for text, 1 for a number, 2 for a list and 3 for a condition.
fn expression(random: &mut Rng, kind: usize, depth: u8) -> String {
    let leaves: [&[&str]; 4] = [
        &["root", "'A b'", "''", "own.url", "inventory_hostname", "'7'"],
        &["port", "-3", "0", "ratio", "users.ann.uid"],
        &["names", "[]", "groups.web", "['a', 'A', '10']", "group_names"],
        &["flag", "false", "nowhere is defined"],
    ];
    // Each `$N` is an expression of the type N.
    let forms: [&[&str]; 4] = [
        &[
            "$0 ~ $1",
            "$0 | upper",
            "$0 | title",
            "$2 | join($0)",
            "$0 | replace('a', $0)",
            "$2 | to_json",
            "$2 | string",
            "$0[1:]",
            "$0 | basename",
            "$0 | default($0, true)",
            "$3 | ternary($0, $0)",
            r"$0 | regex_replace('(\w*)', '\1.')",
        ],
        &["$1 + $1", "$1 * $1", "$1 / 4", "$1 // 7", "$1 % 7", "$0 | int", "$2 | length", "$1 | round(1)", "$1 | int"],
        &[
            "$2 + $2",
            "$2 | sort",
            "$2 | unique",
            "$0 | split('/')",
            "$2 | map('lower') | list",
            "$2 | select | list",
            "$2[:1]",
            "[$0]",
        ],
        &["$0 in $2", "$1 < $1", "$0 == $0", "$3 and $3", "not $3", "$0 is search('a')", "$2 == $2"],
    ];
    if depth == 0 {
        return pick(random, leaves[kind]).to_owned();
    }
    let mut parts = pick(random, forms[kind]).split('$');
    let mut code = parts.next().unwrap().to_owned();
    for part in parts {
        let depth = random.u8(..depth);
        code += &format!("({}){}", expression(random, part[..1].parse().unwrap(), depth), &part[1..]);
    }
    code
}

#[test]
#[ignore = "needs Ansible: run scripts/compare-ansible"]
fn every_evaluated_template_agrees_with_ansible() {
    use crate::ansible::jinja;
    let mut templates: Vec<String> = jinja::TEMPLATES.lines().map(str::to_owned).collect();
    for seed in super::rounds(60) {
        let random = &mut Rng::with_seed(seed);
        templates.extend((0..4).map(|kind| format!("{{{{ {} }}}}", expression(random, kind, 3))));
    }
    let scratch = jinja::project(templates.iter().map(String::as_str));
    let all: Vec<String> = (0..templates.len()).map(|index| format!("v{index}")).collect();
    let task = json!({"debug": {"msg": format!("<<{{{{ [{}] | to_json | b64encode }}}}>>", all.join(", "))}});
    scratch.write("play.yml", json!([{"hosts": "w1.example.com", "gather_facts": false, "tasks": [task]}]).to_string());
    let theirs = scratch
        .sh(&format!("{ISOLATED} ansible-playbook -i hosts play.yml | grep -o '<<[^ ]*>>' | tr -d '<>' | base64 -d"));
    let (theirs, ours): (Vec<Value>, _) = (serde_json::from_str(&theirs).unwrap(), jinja::resolved(&scratch));
    assert_eq!(theirs.len(), templates.len());
    for ((template, name), theirs) in templates.iter().zip(&all).zip(&theirs) {
        assert_eq!(&ours[name], theirs, "{template}");
    }
    println!("{} templates agree", templates.len());
}

#[test]
#[ignore = "needs Ansible: run scripts/compare-ansible"]
fn a_constructed_source_and_its_saved_listing_agree_with_ansible() {
    let scratch = Scratch::new(crate::ansible::inventories::CONSTRUCTED);
    scratch
        .sh("ANSIBLE_INVENTORY_ENABLED=auto,ini unshare -rn ansible-inventory -i inventory --list --output saved.json");
    let theirs: Value = serde_json::from_str(&scratch.read("saved.json")).unwrap();
    let mut theirs = theirs["_meta"]["hostvars"]["w1"].clone();
    theirs["loud"] = theirs["loud"]["__ansible_unsafe"].take();
    for source in ["inventory", "saved.json"] {
        assert_eq!(scratch.json(0, &format!("cat hosts/w1.json --from {source}")), theirs);
    }
}
