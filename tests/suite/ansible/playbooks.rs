use serde_json::json;

use crate::ansible::checkout::Checkout;
use crate::support::assert_has;

const STAGED: &str = "
-- hosts
[app_production]
p1 size=large
[app_staging]
s1 size=small
-- site.yml
- hosts: app_{{ stage | default('staging') }}
  vars_files:
    - vars/{{ stage | default('staging') }}.yml
    - sizes/{{ size }}.yml
  roles: [r]
- hosts: app_*
  roles: [r]
-- vars/production.yml
colour: red
-- vars/staging.yml
colour: green
-- sizes/large.yml
workers: 8
-- sizes/small.yml
workers: 1
-- roles/r/defaults/main.yml
colour: grey
label: '{{ colour }}-{{ workers }}'
";

fn staged() -> Checkout {
    let scratch = Checkout::new(STAGED);
    scratch.write("site.yml", scratch.read("site.yml").replace("- hosts: app_*\n  roles: [r]", ""));
    scratch
}

#[test]
fn names_of_hosts_and_files_come_from_known_variables() {
    let scratch = staged();
    assert_eq!(scratch.run(0, "get hosts/s1.yaml label --playbook site.yml --resolve"), "green-1\n");
    assert_eq!(scratch.run(0, "get hosts/p1.yaml label --playbook site.yml --resolve -e stage=production"), "red-8\n");
    assert_has(&scratch.try_run("get hosts/p1.yaml colour --playbook site.yml").err, &["no play here targets"]);
    scratch.write("effective.toml", "[ansible]\nplaybook = 'site.yml'\nresolve = true\n");
    assert_eq!(scratch.run(0, "get hosts/s1.yaml label"), "green-1\n");
}

#[test]
fn plays_that_disagree_give_no_value_and_each_line_is_told_once() {
    let scratch = Checkout::new(STAGED);
    assert_has(&scratch.run(2, "get hosts/s1.yaml colour --playbook site.yml"), &["different values"]);
    let text = scratch.run(0, "explain hosts/s1.yaml colour --playbook site.yml");
    assert_has(&text, &["vars/staging.yml:1 = \"green\""]);
    assert_eq!(text.matches("roles/r/defaults/main.yml").count(), 1, "{text}");
}

#[test]
fn a_value_that_a_task_may_set_is_not_built_on() {
    let scratch = staged();
    scratch.write("roles/r/tasks/main.yml", "- set_fact: {workers: 2}\n");
    assert_has(
        &scratch.run(0, "explain hosts/s1.yaml label --playbook site.yml"),
        &["needs workers, which only a run"],
    );
}

#[test]
fn a_changed_file_names_its_playbooks_and_hosts() {
    let scratch = staged();
    scratch.sh("mkdir -p .sides/old .sides/new && cp -r * .sides/old && cp -r * .sides/new");
    scratch.write(".sides/new/vars/production.yml", "colour: blue\n");
    let report = scratch.json(1, "diff .sides/old .sides/new --format json");
    assert_eq!(report["files"][0]["loaded_by"], json!([{"name": "site.yml", "hosts": ["p1"], "other_hosts": []}]));
}

#[test]
fn an_edit_that_loses_in_the_inventory_still_counts_where_a_play_loads_its_file() {
    let scratch = staged();
    scratch.add("-- group_vars/all/a.yml\nk: 1\n-- group_vars/all/b.yml\nk: 2\n-- a.yml\n- {hosts: p1, vars_files: [group_vars/all/a.yml]}");
    scratch.sh("mkdir -p .sides/old .sides/new && cp -r * .sides/old && cp -r * .sides/new");
    scratch.write(".sides/new/group_vars/all/a.yml", "k: 3\n");
    let text = scratch.run(1, "diff .sides/old .sides/new");
    assert!(text.contains("a.yml may load it for p1") && !text.contains("no effect"), "{text}");
}

#[test]
fn explain_names_the_playbooks_that_may_change_a_value() {
    let scratch = staged();
    scratch.write("group_vars/all.yml", "colour: white\n");
    assert_has(&scratch.run(0, "explain hosts/p1.yaml colour"), &["site.yml may give it another value"]);
    assert!(!scratch.run(0, "explain hosts/p1.yaml size").contains("site.yml"));
}

#[test]
fn a_group_that_a_task_makes_is_possible() {
    let scratch = staged();
    scratch.add("-- roles/r/tasks/main.yml\n- group_by: {key: 'os_{{ ansible_os_family }}'}\n-- group_vars/os_Debian.yml\nsize: huge");
    assert_has(
        &scratch.run(0, "explain hosts/s1.yaml size"),
        &["group_vars/os_Debian.yml:1", "puts the host in os_Debian"],
    );
}
