use serde_json::json;

use crate::ansible::checkout::Checkout;
use crate::support::assert_has;

fn project(inventories: &[&str]) -> Checkout {
    let scratch = Checkout::new("-- site.yml\n- hosts: web\n-- tox.ini\n[tox]\nenvlist = lint");
    for (index, path) in inventories.iter().enumerate() {
        scratch.write(path, format!("[web]\nw{index}\n"));
    }
    scratch
}

#[test]
fn the_only_inventory_is_found_where_teams_keep_it() {
    for path in ["production", "inventory/by_team/a.ini", "inventories/prod/hosts", "deploy/env/hosts.ini"] {
        assert_eq!(project(&[path]).run(0, "ls hosts"), "w0.yaml\n", "{path}");
    }
}

#[test]
fn a_folder_of_playbooks_makes_its_parent_the_project() {
    let scratch = Checkout::new("-- playbooks/site.yml\n- hosts: web\n-- environments/prod/hosts\n[web]\nw0");
    assert_eq!(scratch.run(0, "ls hosts"), "w0.yaml\n");
}

#[test]
fn several_inventories_are_offered_and_one_can_be_chosen() {
    let scratch = project(&["inventory/prod/hosts", "inventory/test/hosts"]);
    assert_has(&scratch.run(2, "ls"), &["inventory/prod, inventory/test", "--inventory"]);
    assert_eq!(scratch.run(0, "ls hosts -i inventory/test"), "w1.yaml\n");
    scratch.write("effective.toml", "[ansible]\ninventory = 'inventory/prod'\n");
    assert_eq!(scratch.run(0, "ls hosts"), "w0.yaml\n");
}

#[test]
fn a_saved_listing_keeps_its_groups_and_tags() {
    let scratch = Checkout::new("");
    let vars = json!({"raw": {"__ansible_unsafe": "{{ v }}"}, "text": "{{ v }} {{ group_names }}"});
    let listing =
        json!({"web": ["h"], "site": {"children": ["web"], "vars": {"v": 1}}, "_meta": {"hostvars": {"h": vars}}});
    scratch.write("list.json", listing.to_string());
    let values = scratch.json(0, "cat hosts/h.json --from list.json --resolve");
    assert_eq!(values, json!({"raw": "{{ v }}", "text": "1 ['site', 'web']", "v": 1}));
    scratch.write("list.json", r#"{"web": {"hosts": [1]}}"#);
    assert_has(&scratch.run(2, "ls hosts --from list.json"), &["list.json:1", "a list of names"]);
}

pub const CONSTRUCTED: &str = "
-- inventory/10-hosts
[web]
w1 env=prod tags='[\"a\", \"b-c\"]'
w2
-- inventory/20-rules.yml
plugin: ansible.builtin.constructed
compose: {loud: env | upper}
groups: {live: loud == 'PROD' and 'web' in group_names}
keyed_groups: [{key: tags, prefix: tag, parent_group: tagged}]
-- inventory/group_vars/live.yml
is_live: true
-- inventory/group_vars/tagged.yml
is_tagged: true
-- inventory/group_vars/tag_b_c.yml
has_b: true
";

#[test]
fn a_constructed_source_is_evaluated_unless_it_needs_facts() {
    let scratch = Checkout::new(CONSTRUCTED);
    let values = scratch.json(0, "cat hosts/w1.json");
    let made = ["loud", "is_live", "is_tagged", "has_b"].map(|name| values[name].clone());
    assert_eq!(made, [json!("PROD"), json!(true), json!(true), json!(true)]);
    assert_eq!(scratch.json(0, "cat hosts/w2.json"), json!({}));
    scratch.write("inventory/30-os.yml", "plugin: constructed\nkeyed_groups: [{key: ansible_os_family}]\n");
    assert_has(&scratch.run(2, "ls hosts"), &["inventory/30-os.yml:2", "the fact ansible_os_family", "--skip-unknown"]);
}
