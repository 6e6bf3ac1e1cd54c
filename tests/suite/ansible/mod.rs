//! What a user sees of Ansible. `reference::ansible` compares the precedence with Ansible's on random inventories.

mod advice;
pub mod checkout;
pub mod inventories;
pub mod jinja;
mod playbooks;
pub mod settings;

use serde_json::json;

use crate::support::{Scratch, assert_has};

#[test]
fn groups_rank_by_depth_then_priority_then_name() {
    let scratch = Scratch::new(
        "-- etc/hosts
[a]
w[08:09]:2222 own='1' text=\"'1'\"
[b]
w08
[c]
w08
[c:children]
d
[d]
w08
[a:vars]
ansible_group_priority=5
-- etc/group_vars/a.yml\npriority: a\ndepth: a
-- etc/group_vars/b.yml\npriority: b\nname: b
-- etc/group_vars/c/main.yml\nname: c
-- etc/group_vars/d\ndepth: d",
    );
    assert_eq!(
        scratch.json(0, "cat hosts/w08.json"),
        json!({"ansible_port": 2222, "depth": "d", "name": "c", "own": 1, "priority": "a", "text": "1"})
    );
    assert_eq!(scratch.json(0, "cat groups/d.json"), json!({"depth": "d", "name": "c"}));
    assert_has(
        &scratch.run(0, "explain hosts/w08.yaml"),
        &["d is deeper than a", "a has priority 5 and b has 1", "c sorts after b", "level 8, host vars"],
    );
}

#[test]
fn extra_vars_come_in_three_forms_and_hashes_can_merge() {
    let scratch = Scratch::new("-- etc/inventory.yml\nall: {hosts: {h: {m: {a: 1}}}}\n-- more.yml\nm: {b: 2}");
    let host = |options: &str| scratch.json(0, &format!("cat hosts/h.json {options}"));
    assert_eq!(
        host(r#"-e 'x=1 y="a b" z={{ q }}' -e '{"w": 1}' -e @more.yml"#),
        json!({"m": {"b": 2}, "w": 1, "x": "1", "y": "a b", "z": "{{ q }}"})
    );
    assert_eq!(host("-e @more.yml --hash-behaviour merge"), json!({"m": {"a": 1, "b": 2}}));
    scratch.write("ansible.cfg", "[defaults]\nhash_behaviour = merge");
    assert_eq!(host("-e @more.yml"), json!({"m": {"a": 1, "b": 2}}));
}

#[test]
fn what_cannot_be_known_is_never_guessed_and_nothing_is_run() {
    let scratch = Scratch::new(
        "-- etc/hosts\nopen\nshut\n-- etc/host_vars/open\nk: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3030\n-- etc/host_vars/shut\n$ANSIBLE_VAULT;1.1;AES256\n3030",
    );
    assert_eq!(
        scratch.json(0, "cat hosts/open.json"),
        json!({"k": {"__ansible_vault": "$ANSIBLE_VAULT;1.1;AES256\n3030\n"}})
    );
    assert_has(&scratch.run(2, "cat hosts/shut.yaml"), &["host_vars/shut:1", "encrypted", "--skip-unknown"]);
    for (name, text, cause) in
        [("cloud.yml", "plugin: amazon.aws.aws_ec2", "aws_ec2"), ("a.sh", "#!/bin/sh\ntouch $HOME/ran", "script")]
    {
        scratch.write(&format!("etc/{name}"), text);
        scratch.chmod(&format!("etc/{name}"), 0o755);
        assert_has(&scratch.run(2, "ls hosts"), &[name, cause]);
    }
    assert_eq!(scratch.run(0, "cat hosts/shut.yaml --skip-unknown"), "{}\n");
    assert!(!scratch.path("ran").exists());
}

#[test]
fn a_broken_inventory_names_its_line() {
    for (text, message) in [
        ("[a:children]\nb\n[b:children]\na", "is its own ancestor"),
        ("h\n[typo:vars]\nk=1", "hosts:2: the group typo"),
        ("[a]\nh k", "hosts:2: after a host"),
        ("\u{feff}[a]\nh", "hosts:1: Ansible takes the byte order mark"),
    ] {
        assert_has(&Scratch::new(&format!("-- etc/hosts\n{text}")).run(2, "ls hosts"), &[message]);
    }
}

const PLAYBOOK: &str = "-- hosts\n[web]\nh\n[db]\nh\n-- group_vars/web.yml\nv: inventory
-- site.yml
- import_playbook: plays/web.yml
- {hosts: 'all:!web', vars: {v: not targeted}}
-- plays/web.yml
- hosts: w*
  vars: {v: play}
  vars_files: [../files.yml, '{{ later }}.yml']
  roles: [{role: ../r, v: parameter}]
-- files.yml\nv: file
-- r/defaults/main.yml\nv: default
-- r/vars/main.yml\nv: role
-- r/vars/more.yml\nv: included
-- r/tasks/main.yml
- include_vars: more.yml
- ansible.builtin.set_fact: v=fact
- {include_tasks: inner.yml, vars: {v: include}}
-- r/tasks/inner.yml
- block: [{debug: {}, vars: {v: task}}, {import_tasks: main.yml}]
  vars: {v: block}";

#[test]
fn a_playbook_is_ranked_level_by_level() {
    let report =
        Scratch::new(PLAYBOOK).json(0, "explain --from hosts hosts/h.yaml v --playbook site.yml --format json");
    let values: Vec<_> =
        report["rivals"].as_array().unwrap().iter().map(|rival| rival["value"].as_str().unwrap()).collect();
    assert_eq!(values, ["include", "parameter", "fact", "included", "task", "block"]);
    assert_eq!(report["rivals"][2]["depends_on_run"], true);
    assert_eq!(report["keys"][0]["value"], "role");
    let overridden = report["keys"][0]["overridden"].as_array().unwrap();
    assert_eq!(
        [&overridden[0]["value"], &overridden[1]["value"], &overridden.last().unwrap()["value"]],
        ["file", "play", "default"]
    );
    assert_has(&report["advice"].to_string(), &["known only at run time", "plays/web.yml:3"]);
}

#[test]
fn check_finds_unread_files_ties_and_shadows() {
    let scratch = Scratch::new(&format!(
        "{PLAYBOOK}\n-- group_vars/db.yml\nv: other\n-- group_vars/db.yaml\n-- host_vars/hh.yml"
    ));
    let expected = [
        "warning hidden-file group_vars/db.yaml",
        "warning never-wins group_vars/db.yml:1",
        "warning name-order group_vars/web.yml:1",
        "warning shadowed-in-play group_vars/web.yml:1",
        "warning unread-file host_vars/hh.yml",
    ];
    assert_eq!(scratch.findings("--from hosts --playbook site.yml"), expected);
}

#[test]
fn a_project_stands_for_its_one_inventory_and_a_folder_skips_what_ansible_skips() {
    let scratch = Scratch::new(
        "-- etc/roles/.keep\n-- etc/hosts\n#!ini\nh k=2\n-- etc/hosts.bak\nh k=1\n-- inv/hosts\nh k=1\n-- inv/README\nRead me first\n-- inv/old.ini\nh k=2",
    );
    assert_eq!(scratch.run(0, "get hosts/h.yaml k"), "2\n");
    scratch.write("etc/inventory.yml", "");
    assert_has(&scratch.run(2, "ls hosts"), &["2 inventories"]);
    scratch.write("ansible.cfg", "[defaults] # main\ninventory_ignore_extensions = .ini");
    let ran = scratch.try_sh("effectivefs get --from inv hosts/h.yaml k");
    assert!(ran.out == "1\n" && ran.err.contains("README:1"), "{ran:#?}");
}

#[test]
fn host_patterns_pick_as_ansible_picks() {
    let scratch = Scratch::new("-- etc/hosts\n[web]\nh v=1\n[db]\nd");
    for (pattern, is_picked) in
        [("db[0]:web", true), ("db web", true), ("db,~w.b", true), ("web:&db", false), ("all:!h", false)]
    {
        scratch.write("site.yml", format!("- {{hosts: '{pattern}', vars: {{v: 2}}}}"));
        assert_eq!(scratch.run(0, "get hosts/h.yaml v --playbook site.yml") == "2\n", is_picked, "{pattern}");
    }
}

#[test]
fn a_template_does_not_clash_with_a_list() {
    let scratch = Scratch::new(
        "-- etc/hosts\n[web]\nw1\nw2
-- etc/group_vars/web.yml\nports: [80]\nusers: [ann]
-- etc/host_vars/w1.yml\nports: '{{ web_ports }}'\nusers: ann",
    );
    let findings = scratch.run(1, "check");
    assert_has(&findings, &["users is a string here"]);
    assert!(!findings.contains("ports is"), "{findings}");
}

fn with_vars(files: &str) -> Scratch {
    Scratch::new(&format!("-- etc/hosts\n[a]\nw1\n[b]\nw1\n{files}"))
}

#[test]
fn advice_names_the_one_file_that_ansible_reads_for_a_host() {
    for (existing, advised) in
        [("w1.json", "w1.json"), ("w1.yml", "w1.yml"), ("w1/main.yml", "w1/main.yml"), ("w2.yml", "w1.yaml")]
    {
        let scratch = with_vars(&format!("-- etc/group_vars/all.yml\nport: 80\n-- etc/host_vars/{existing}\n{{}}"));
        assert_has(&scratch.run(0, "explain hosts/w1.yaml port"), &[&format!("set it in host_vars/{advised}\n")]);
    }
}

#[test]
fn nothing_is_called_dead_that_something_may_need() {
    let overrides = "-- etc/host_vars/w1.yml\nbase: 1\nntp: 1";
    let anchors = with_vars(&format!(
        "-- etc/group_vars/all.yml\nbase: &b 2\nntp: &n x\nsite: {{<<: {{a: *b}}}}\nall: [*n]\n{overrides}"
    ));
    assert_eq!(anchors.findings(""), [""; 0]);
    let plain = with_vars(&format!("w2\n-- etc/group_vars/all.yml\nbase: 2\n{overrides}"));
    assert_eq!(plain.findings("-e base=3"), [""; 0]);
    plain.write("etc/host_vars/w2.yml", "[");
    assert_eq!(plain.findings(""), ["error failed-view host_vars/w2.yml:2"]);
}

#[test]
fn a_merged_key_has_its_own_level_and_its_own_ties() {
    let scratch = with_vars(
        "-- etc/group_vars/a.yml\nc: {x: 1}\n-- etc/group_vars/b.yml\nc: {x: 2}\n-- etc/host_vars/w1.yml\nc: {q: 1}",
    );
    assert_has(&scratch.run(0, "explain hosts/w1.yaml c.x --hash-behaviour merge"), &["group_vars/b.yml:1 (level 6"]);
    assert_has(&scratch.findings("--hash-behaviour merge").join("\n"), &["name-order group_vars/b.yml:1"]);
}
