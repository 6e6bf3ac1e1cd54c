use serde_json::{Value, json};

use crate::ansible::checkout::Checkout;
use crate::support::assert_has;

const CONTROL: &str = "
-- hiera.yaml
version: 5
hierarchy:
  - {name: node, path: 'nodes/%{trusted.certname}.yaml'}
  - {name: role, path: 'roles/%{role}.yaml'}
  - {name: os, path: 'os/%{facts.os.family}.yaml'}
  - {name: common, path: common.yaml}
-- data/nodes/web1.example.com.yaml
classes: [web]
pinned: node
-- data/roles/db/primary.yaml
backup: true
-- data/os/RedHat.yaml
package: httpd
pinned: os
port: 80
-- data/os/Debian.yaml
package: apache2
-- data/common.yaml
classes: [base]
port: 80
package: none
name: '%{facts.networking.hostname}'
motd: '%{facts.kernel}'
service: \"%{lookup('package')}\"
-- manifests/site.pp
lookup('classes', Array[String], 'unique').include
";
const NODE: &str = "nodes/web1.example.com";

#[test]
fn a_key_is_exact_unless_an_unknown_fact_could_change_it() {
    let scratch = Checkout::new(CONTROL);
    let node = scratch.json(0, &format!("cat {NODE}.json"));
    assert_eq!([&node["port"], &node["pinned"], &node["name"]], [&json!(80), &json!("node"), &json!("web1")]);
    for (key, fact) in [("package", "os.family"), ("service", "os.family"), ("motd", "kernel"), ("backup", "role")] {
        assert_has(node[key]["__error"].as_str().unwrap(), &[fact]);
    }
    assert_eq!(scratch.run(0, "get nodes/new.yaml service --node new --set facts.os.family=Debian"), "apache2\n");
    assert_has(&scratch.try_run("ls nodes").err, &["os.family, role", "--facts"]);
}

#[test]
fn explain_lists_the_candidates_with_their_conditions() {
    let scratch = Checkout::new(CONTROL);
    let text = scratch.run(0, &format!("explain {NODE}.yaml package"));
    assert_has(&text, &["\"httpd\"", "nodes with os.family = RedHat", "\"apache2\"", "\"none\"", "otherwise"]);
    assert_has(&scratch.run(0, &format!("explain {NODE}.yaml backup")), &["role = db/primary"]);
}

#[test]
fn options_in_a_file_that_may_be_read_make_a_key_unknown() {
    let scratch = Checkout::new(CONTROL);
    scratch.write("data/os/Suse.yaml", "lookup_options: {classes: {merge: unique}}\n");
    assert_has(&scratch.run(2, &format!("get {NODE}.yaml classes")), &["os.family"]);
}

/// The views, key and new value of each change.
fn changes(file: &str, from: &str, to: &str) -> Value {
    let [old, new] = [Checkout::new(CONTROL), Checkout::new(CONTROL)];
    new.write(file, new.read(file).replace(from, to));
    let report = new.json(1, &format!("diff {} . --format json", old.path("").display()));
    let changes = report["changes"].as_array().unwrap().iter();
    changes.map(|change| json!([change["views"], change["key"], change["new"]["value"]])).collect()
}

#[test]
fn a_change_has_its_condition() {
    let under_red_hat = |key| json!([["nodes with os.family = RedHat"], key, "nginx"]);
    assert_eq!(
        changes("data/os/RedHat.yaml", "httpd", "nginx"),
        json!([under_red_hat("package"), under_red_hat("service")])
    );
    let for_all = changes("data/common.yaml", "[base]", "[base, firewall]");
    assert_eq!(for_all.as_array().unwrap().len(), 2, "{for_all}");
    assert_has(&for_all.to_string(), &["other nodes", "web1.example.com", "firewall"]);
}

#[test]
fn reports_take_a_merge_that_is_written_out_and_views_do_not() {
    let calls = [
        "hiera_include(classes)",
        "$a = lookup('classes', Variant[Array, Hash[String, Any]], unique, [])",
        "lookup({ 'name' => 'classes', # why, (\n 'merge' => 'unique' })",
        "lookup(name => 'classes', merge => 'unique')",
        "lookup('classes', { merge => { strategy => 'deep', sort_merged_arrays => true } })",
    ];
    let scratch = Checkout::new(CONTROL);
    let items = || {
        scratch.json(0, &format!("explain {NODE}.yaml classes --format json"))["keys"][0]["value"]
            .as_array()
            .unwrap()
            .len()
    };
    for call in calls {
        scratch.write("manifests/site.pp", call);
        assert_eq!(items(), 2, "{call}");
    }
    assert_eq!(scratch.json(0, &format!("get {NODE}.yaml classes")), json!(["web"]));
    for call in ["lookup('classes', Array, $how)", "hiera_array('classes')\nlookup('classes', Array, 'first')"] {
        scratch.write("manifests/site.pp", call);
        assert_eq!(items(), 1, "{call}");
    }
    scratch.write("effective.toml", "[hiera.merge]\nclasses = 'unique'\n");
    assert_eq!(items(), 2);
}

#[test]
fn puppetdb_gives_the_nodes_in_each_of_its_forms() {
    let (scratch, os) = (Checkout::new(CONTROL), json!({"family": "RedHat"}));
    for row in [
        json!({"certname": "n", "facts": {"os": os}}),
        json!({"certname": "n", "facts": {"href": "/", "data": [{"name": "os", "value": os}]}}),
        json!({"certname": "n", "name": "os", "value": os}),
    ] {
        scratch.write("export.json", json!([row]).to_string());
        assert_eq!(scratch.run(0, "get nodes/n.yaml package --facts export.json"), "httpd\n", "{row}");
    }
    assert_eq!(
        scratch.run(0, "get nodes/n.yaml package --facts export.json --set facts.os.family=Debian"),
        "apache2\n"
    );
    scratch.write("export.json", "{}");
    assert_has(&scratch.run(2, "ls nodes --facts export.json"), &["export.json:1", "certname"]);
}

#[test]
fn classes_and_parameters_are_checked_where_their_module_is_here() {
    let scratch = Checkout::new(
        "
-- hiera.yaml
version: 5
-- manifests/site.pp
hiera_include('classes')
-- modules/app/manifests/init.pp
class app (
  Pattern[/^a,$/] $name, # it's $not_one
  $port = 80,
) { $a = lookup('app::asked') }
-- data/common.yaml
app::name: a
app::prot: 1
app::asked: 1
app::gone::port: 1
elsewhere::port: 1
classes: [app, elsewhere, app::missing]
",
    );
    let expected = [
        "warning unknown-parameter data/common.yaml:2",
        "warning unknown-class data/common.yaml:4",
        "warning unknown-class data/common.yaml:6",
    ];
    assert_eq!(scratch.findings(), expected);
}

#[test]
fn reports_name_a_level_that_cannot_be_read_and_go_on() {
    let scratch = Checkout::new(CONTROL);
    scratch.write(
        "hiera.yaml",
        scratch.read("hiera.yaml").replace("hierarchy:\n", "hierarchy:\n  - {name: vault, lookup_key: hiera_vault}\n"),
    );
    assert_has(&scratch.run(0, &format!("explain {NODE}.yaml pinned")), &["\"node\"", "hiera_vault", "may override"]);
    assert_has(&scratch.run(2, &format!("get {NODE}.yaml pinned")), &["--skip-unknown"]);
}

#[test]
fn a_level_with_no_backend_is_read_and_reported() {
    let scratch = Checkout::new(
        "-- hiera.yaml\nversion: 5\ndefaults: {datadir: data}\nhierarchy: [{name: c, path: a.yaml}]\n-- data/a.yaml\nk: 1",
    );
    assert_eq!(scratch.run(0, "get nodes/n.yaml k --node n"), "1\n");
    assert_eq!(scratch.findings(), ["error failed-view hiera.yaml:3"]);
}
