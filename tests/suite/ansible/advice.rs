//! What `check` calls unused, and what `explain` says of a variable that a host lacks.

use crate::support::{Scratch, assert_has};

const LOSER: &str = "warning never-wins group_vars/all.yml:1";
const UNREAD: &str = "warning unread-file group_vars/spare.yml";

fn project(more: &str) -> Scratch {
    Scratch::new(&format!(
        "-- etc/ansible.cfg\n[defaults]\ninventory = hosts\n-- etc/hosts\n[app]\nh
-- etc/group_vars/all.yml\nv: 1\n-- etc/group_vars/app.yml\nv: 2\n-- etc/group_vars/spare.yml\nw: 1\n{more}"
    ))
}

#[test]
fn what_a_play_or_another_inventory_may_use_is_not_dead() {
    let task = |task: &str| format!("-- etc/p/a.yml\n- hosts: app\n  tasks:\n  - {task}");
    for (more, expected) in [
        (task("ping: # group_vars/spare.yml"), vec![LOSER, UNREAD]),
        (task("include_vars: ../group_vars/spare.yml"), vec![LOSER]),
        (task("include_vars: {dir: '{{ playbook_dir }}/../group_vars'}"), vec![]),
        (task("include_vars: \"../group_vars/sp{{ x | default('a') }}.yml\""), vec![LOSER]),
        (task("include_vars: '{{ chosen }}'"), vec!["note unfollowed-use p/a.yml"]),
        (task("ansible.builtin.group_by: key=s{{ os }}"), vec![LOSER]),
        (task("group_by: {key: 'os_{{ os }}'}"), vec![LOSER, UNREAD]),
        (task("add_host: {name: new, groups: [spare]}"), vec![]),
        ("-- etc/local.yml\n- hosts: localhost".into(), vec![UNREAD]),
        ("-- etc/Makefile\ngo:\n\tansible-playbook -e @group_vars/spare.yml a.yml".into(), vec![LOSER]),
        ("-- etc/staging\n[spare]\ns".into(), vec![]),
        ("-- etc/inventories/cloud.yml\nplugin: constructed".into(), vec![]),
    ] {
        assert_eq!(project(&more).findings(""), expected, "{more}");
    }
    let skipped = project("-- etc/more.yml\nplugin: aws_ec2");
    assert_eq!(
        skipped.findings("--from etc/hosts --from etc/more.yml --skip-unknown"),
        ["warning skipped-source more.yml:1"]
    );
}

#[test]
fn a_file_under_two_names_is_not_dead_under_one() {
    let scratch =
        Scratch::new("-- etc/hosts\n[a]\nh\n[b]\ng\n-- etc/group_vars/a.yml\nv: 1\n-- etc/host_vars/h.yml\nv: 2");
    assert_eq!(scratch.findings(""), ["warning never-wins group_vars/a.yml:1"]);
    scratch.sh("ln -s a.yml etc/group_vars/b.yml");
    assert_eq!(scratch.findings(""), [""; 0]);
}

#[test]
fn a_wanted_file_is_told_why_it_has_no_effect() {
    for (file, why) in [
        ("group_vars/App.yml", "letter case counts"),
        ("group_vars/app.yml.new", "only files that end in"),
        ("group_vars/app/main.txt", "only files that end in"),
        ("host_vars/app.yml", "move this to group_vars"),
    ] {
        let scratch = Scratch::new(&format!("-- etc/hosts\n[app]\nh\n-- etc/{file}\nk: 1"));
        let report = scratch.run(1, "check");
        assert!(report.contains(why) && !report.contains("delete"), "{report}");
        assert_has(&scratch.run(1, "explain hosts/h.yaml k"), &[&format!("{file}:1: it is set here")]);
    }
}

#[test]
fn explain_finds_a_variable_wherever_it_is_on_disk() {
    for (more, place) in [
        ("-- etc/roles/r/defaults/main.yml\nk: 1", "roles/r/defaults/main.yml:1: it is set here, but a role's default"),
        ("-- etc/vars/x.yml\nk: 1", "vars/x.yml:1"),
        ("-- etc/a.yml\n- hosts: app\n  vars:\n    k: 1", "a.yml:3"),
        ("-- etc/roles/r/tasks/main.yml\n- ping:\n- set_fact: k=1", "roles/r/tasks/main.yml:2"),
        ("-- etc/hosts\nh\ng k=1", "hosts:2: it is set here, but that is for other hosts"),
        ("-- etc/hosts\nh url=a#b k=1", "hosts:1: it is set here, but it stands after a #"),
        ("-- etc/staging\nh k=1", "staging:1"),
        ("-- etc/hosts.bak\nh k=1", "hosts.bak:1"),
        ("-- etc/other/group_vars/all.yml\nk: 1", "other/group_vars/all.yml:1"),
        ("-- etc/host_vars/h.yml\n$ANSIBLE_VAULT;1.1;AES256\n30", "host_vars/h.yml:1: it may be set"),
    ] {
        let report = project(more).run(1, "explain hosts/h.yaml k --skip-unknown");
        assert!(report.contains(place) && !report.contains("no layer sets"), "{report}");
    }
}

#[test]
fn ini_values_that_are_read_against_their_intent_are_found() {
    let scratch = Scratch::new(
        "-- etc/hosts\na on=false\nb version=3.10\nc url=x#y\nd on=False n=3.0 ansible_become=false # fine\n[all:vars]\nx=no",
    );
    let expected = [
        "warning ini-trap hosts:1",
        "warning ini-trap hosts:2",
        "warning inline-comment hosts:3",
        "warning ini-trap hosts:6",
    ];
    assert_eq!(scratch.findings(""), expected);
}

#[test]
fn advice_names_a_host_vars_that_is_read() {
    let scratch =
        Scratch::new("-- etc/ansible.cfg\n[defaults]\ninventory = i/hosts\nplaybook_dir = p\n-- etc/i/hosts\nh v=1");
    assert_has(&scratch.run(0, "explain hosts/h.yaml v"), &["set it in i/host_vars/h.yaml"]);
}

#[test]
fn a_priority_in_group_vars_orders_nothing() {
    let scratch = Scratch::new("-- etc/hosts\n[a]\nh\n-- etc/group_vars/a.yml\nansible_group_priority: 9");
    assert_eq!(scratch.findings(""), ["warning misplaced-priority group_vars/a.yml:1"]);
}
