//! ansible.cfg, the environment, and which files are inventories.

use crate::support::{Scratch, assert_has};

/// A tree, the lines of its ansible.cfg, and the environment. In each, `v` of the host `h` is `yes`.
pub const CASES: &[(&str, &str, &str)] = &[
    (
        "-- one\nh v=no\n-- two\nh v=yes\n-- c/ansible.cfg\n[defaults]\ninventory=../two",
        "inventory=one",
        "ANSIBLE_CONFIG=c",
    ),
    ("-- one\nh v=no\n-- two\nh v=yes", "inventory=one", "ANSIBLE_INVENTORY=one,two"),
    ("-- one\nh v=no\n-- two\nh v=yes", "Inventory: one, ; old\n# why\n  ~/two,\n  absent", ""),
    ("-- i/a\nh v=yes\n-- i/b-2019\nh v=no", "inventory=i\n[inventory]\nignore_patterns = x, -\\d+$", ""),
    ("-- i/a.md\nh v=yes\n-- i/b.old\nh v=no", "inventory=i", "ANSIBLE_INVENTORY_IGNORE=.old"),
    ("-- i/a\nh\n-- p/host_vars/h\nv: 'yes'\n-- host_vars/h\nv: 'no'", "inventory=i\nplaybook_dir=p", ""),
    (
        "-- i\n[g]\nh\n[g:vars]\nv=yes\n-- group_vars/g\nv: 'no'",
        "inventory=i\nprecedence=groups_plugins_play, groups_inventory",
        "",
    ),
    (
        "-- i\n[g]\nh\n[g:vars]\nv=no\n[all:vars]\nv=yes",
        "inventory=i",
        "ANSIBLE_PRECEDENCE=groups_inventory,all_inventory",
    ),
    (
        "-- i\n[1a-b]\nh\n-- group_vars/_a_b\nv: 'yes'\n-- group_vars/1a-b\nv: 'no'",
        "inventory=i\nforce_valid_group_names=always",
        "",
    ),
    ("-- hosts.yml\n[g]\nh v=yes", "inventory=hosts.yml", ""),
    (
        "-- i.yml\nall:\n  hosts: {h: {v: 'yes'}}",
        "inventory=i.yml\n[inventory]\nenable_plugins=ini, ansible.builtin.yaml",
        "",
    ),
];

pub fn tree(files: &str, config: &str) -> Scratch {
    Scratch::new(&format!("{files}\n-- ansible.cfg\n[defaults]\n{config}"))
}

#[test]
fn each_setting_changes_the_answer() {
    for (files, config, environment) in CASES {
        let value = tree(files, config).sh(&format!("{environment} effectivefs get --from . hosts/h.yaml v"));
        assert_eq!(value, "yes\n", "{config} {environment}");
    }
}

#[test]
fn a_setting_that_cannot_be_followed_is_refused_with_its_line() {
    for (config, cause) in [
        ("hash_behaviour = deep", "ansible.cfg:2: this must be one of"),
        ("inventory = $SITE/hosts", "ansible.cfg:2: this path holds a variable"),
        ("inventory = absent", "ansible.cfg:2: no inventory"),
        ("precedence = groups", "ansible.cfg:2: precedence takes"),
        ("forks = 1\nforks = 2", "ansible.cfg:3: this setting is repeated"),
        ("vars_plugins_enabled = host_group_vars,community.sops.sops", "the vars plugin community.sops.sops"),
        ("[inventory]\nenable_plugins = toml", "hosts:1: none of the plugins"),
    ] {
        assert_has(&tree("-- hosts\nh", config).run(2, "ls --from . hosts"), &[cause]);
    }
    assert_eq!(
        tree("-- hosts\nh", "inventory = hosts, mine").findings("--from ."),
        ["warning missing-inventory ansible.cfg:2"]
    );
}

#[test]
fn a_folder_with_a_playbook_is_no_inventory_folder() {
    let scratch = Scratch::new("-- etc/hosts\nh\n-- etc/CODEOWNERS\nann\n-- etc/deploy.yaml\n---\n# all\n- hosts: all");
    assert_eq!(scratch.run(0, "ls hosts"), "h.yaml\n");
}

#[test]
fn a_mount_follows_an_edit_of_ansible_cfg() {
    let scratch = Scratch::new("-- etc/a\nh v=1\n-- etc/b\nh v=2\n-- etc/ansible.cfg\n[defaults]\ninventory = a");
    let _mounted = scratch.mount("etc");
    assert_eq!(scratch.read("mnt/hosts/h.yaml"), "v: 1\n");
    scratch.write("etc/ansible.cfg", "[defaults]\ninventory = b");
    assert_eq!(scratch.read("mnt/hosts/h.yaml"), "v: 2\n");
}
