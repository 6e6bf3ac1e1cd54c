use serde_json::{Value, json};

use crate::ansible::checkout::Checkout;
use crate::support::assert_has;

/// One on each line. `scripts/compare-ansible` compares their results with Ansible's.
pub const TEMPLATES: &str = include_str!("templates.txt");
const HOST: &str = "hosts/w1.example.com";

/// The templates are `v0`, `v1` and so on, for one host.
pub fn project<'a>(templates: impl IntoIterator<Item = &'a str>) -> Checkout {
    let scratch = Checkout::new("");
    scratch.write("hosts", "[web]\nw1.example.com\nw2.example.com port=90\n[db]\nd1\n[site:children]\ndb\nweb\n");
    scratch.write("group_vars/all.yml", include_str!("templates.yml"));
    let line = |(index, template)| format!("v{index}: {}\n", Value::from(template));
    scratch.write("host_vars/w1.example.com.yml", templates.into_iter().enumerate().map(line).collect::<String>());
    scratch
}

pub fn resolved(scratch: &Checkout) -> Value {
    scratch.json(0, &format!("cat {HOST}.json --resolve"))
}

#[test]
fn results_keep_their_types_and_print_as_python_does() {
    let cases = [
        ("{{ port + 1 }}", json!(81)),
        ("p{{ port }}", json!("p80")),
        ("{{ users.ann }}", json!({"uid": 1})),
        ("{% if flag %}{{ names }}{% endif %}", json!(["b", "a"])),
        ("{% if not flag %}a{% endif %}", json!(null)),
        ("{{ names }} {{ flag }}{{ nothing }}", json!("['b', 'a'] True")),
        ("{{ lines }}", json!("- b\n- a\n80\n")),
        ("{{ own_alias.url }}", json!("db:80")),
        ("{{ raw }}{{ raw_list[0] }}", json!("{{ port }}{{ port }}")),
        ("{{ nowhere.a['b'] | default(1) }}", json!(1)),
        (r"{{ root | regex_replace('(.*)', '<\1>') }}", json!("</opt/a><>")),
        ("{{ groups.site | map('extract', hostvars, ['own', 'url']) }}", json!(["db:80", "db:80", "db:90"])),
    ];
    let values = resolved(&project(cases.iter().map(|(template, _)| *template)));
    for (index, (template, expected)) in cases.iter().enumerate() {
        assert_eq!(&values[format!("v{index}")], expected, "{template}");
    }
}

#[test]
fn every_template_that_is_compared_with_ansible_is_evaluated() {
    let values = resolved(&project(TEMPLATES.lines()));
    for (index, template) in TEMPLATES.lines().enumerate() {
        assert_ne!(values[format!("v{index}")], template);
    }
}

#[test]
fn what_cannot_be_known_stays_as_written_and_says_why() {
    let cases = [
        ("{{ v0 }}", "refers to itself"),
        ("{{ ansible_distribution | default('x') }}", "the fact ansible_distribution"),
        ("{{ v1 is defined }}", "the fact ansible_distribution"),
        ("{{ lookup('env', 'HOME') }}", "calls lookup()"),
        ("{{ root | my.collection.filter }}", "the filter my.collection.filter"),
        ("{{ 10 | random }}", "the filter random"),
        ("{{ names | union(['c']) }}", "no one certain result"),
        ("{{ broken }}", "nowhere, which is undefined"),
        ("{{ playbook_dir }}", "only a run can tell"),
        ("{{ hostvars.d1 | length }}", "only a run can tell"),
        ("{{ port", "does not parse"),
        ("{% include '/etc/passwd' %}", "a statement other than"),
        ("{{ 'a' * 999999999 }}", "not evaluated"),
        ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "past the limits"),
    ];
    let scratch = project(cases.map(|(template, _)| template));
    let (values, explained) = (resolved(&scratch), scratch.json(0, &format!("explain {HOST}.yaml --format json")));
    for (index, (template, why)) in cases.into_iter().enumerate() {
        let name = format!("v{index}");
        assert_eq!(values[&name], template);
        let report = explained["keys"].as_array().unwrap().iter().find(|report| report["key"] == name).unwrap();
        assert_has(&report["notes"].to_string(), &[why]);
    }
}

#[test]
fn references_that_double_at_each_step_end_at_a_limit() {
    let scratch = project([]);
    let line = |step: usize| format!("z{step}: ['{{{{ z{0} }}}}', '{{{{ z{0} }}}}']\n", step + 1);
    scratch.write("host_vars/w1.example.com.yml", (0..30).map(line).collect::<String>() + "z30: end\n");
    assert_eq!(resolved(&scratch)["z0"][1], "{{ z1 }}");
}

#[test]
fn templates_that_would_exhaust_the_stack_or_the_memory_stay_as_written() {
    let long_sum = format!("{{{{ 1{} }}}}", "+1".repeat(20_000));
    let deep_list = "{% set port = [[[[[[[[port]]]]]]]] %}".repeat(1500) + "{{ port == [port] }}";
    let cycle = "{% set n = namespace() %}{% set n.x = n %}{{ 'a' ~ n }}";
    let branches = format!("{{% if 0 %}}{}{{% endif %}}", "{%elif 0%}".repeat(5000));
    let templates = [&long_sum, &deep_list, &branches, cycle, "{{ '{:>999999999}'.format(1) }}"];
    let values = resolved(&project(templates));
    for (index, template) in templates.into_iter().enumerate() {
        assert_eq!(values[format!("v{index}")], template);
    }
}

#[test]
fn explain_gives_the_result_its_template_and_its_narrowest_inputs() {
    let scratch = project(["{{ own.url }}/a", "{{ users }}"]);
    let text = scratch.run(0, &format!("explain {HOST}.yaml v0"));
    assert_has(&text, &["v0 = \"db:80/a\"", "written as \"{{ own.url }}/a\"", "own.url = \"db:80\"", "  port = 80"]);
    assert_has(&scratch.run(0, &format!("explain {HOST}.yaml v1.ann.uid")), &["= 1", "group_vars/all.yml:7"]);
}

#[test]
fn only_explain_goes_inside_a_reference_to_a_map_with_an_unknown_part() {
    let scratch = project(["{{ db }}"]);
    scratch.write("group_vars/web.yml", "db: {port: '{{ port }}', host: '{{ ansible_fqdn }}'}\n");
    assert_eq!(resolved(&scratch)["v0"], "{{ db }}");
    assert_has(&scratch.run(0, &format!("explain {HOST}.yaml v0")), &["v0.port = 80", "the fact ansible_fqdn"]);
}

#[test]
fn a_secret_stays_masked_through_filters_and_other_hosts() {
    let scratch = project(["{{ hostvars.d1.loud }}", "{{ hostvars.d1.box.text | b64encode }}", "a={{ db_password }}"]);
    scratch.write("group_vars/site.yml", "db_password: Zq7fake\n");
    scratch.write("host_vars/d1.yml", "token: Yk3fake\nloud: '{{ token | upper }}'\nbox: {text: '{{ loud }}'}\n");
    let text = scratch.run(0, &format!("explain {HOST}.yaml"));
    assert_has(&text, &["v0 = <masked>", "v1 = <masked>", "v2 = \"a=<masked>\""]);
    assert!(!text.to_lowercase().contains("fake"), "{text}");
}

#[test]
fn an_encrypted_file_is_named_at_its_rank_and_may_define_any_name() {
    let scratch = project(["{{ nowhere | default(1) }}"]);
    scratch.write("group_vars/web.yml", "$ANSIBLE_VAULT;1.1;AES256\n39\n");
    assert_has(&scratch.run(0, &format!("explain {HOST}.yaml port")), &["group_vars/web.yml: this file is encrypted"]);
    let above = scratch.run(0, &format!("explain {HOST}.yaml v0"));
    assert!(above.contains("may be in group_vars/web.yml") && !above.contains("may override"), "{above}");
    for command in [format!("get {HOST}.yaml port"), format!("cat {HOST}.yaml"), format!("cat {HOST}.d/port")] {
        assert_has(&scratch.run(2, &command), &["--skip-unknown"]);
    }
}

#[test]
fn diff_shows_an_edit_as_written_and_what_changes_through_it() {
    let scratch = Checkout::new("");
    for (side, root, alias) in [("old", "/a", "{{ one }}"), ("new", "/b", "{{ same }}")] {
        scratch.write(&format!("{side}/hosts"), "h\n");
        let vars = format!("root: {root}\nlog: '{{{{ root }}}}/log'\none: 1\nsame: 1\nalias: '{alias}'\n");
        scratch.write(&format!("{side}/group_vars/all.yml"), vars);
    }
    let changes = |options| {
        let report = scratch.json(1, &format!("diff old new --format json {options}"));
        Value::from_iter(report["changes"].as_array().unwrap().iter().map(|change| change["new"]["value"].clone()))
    };
    assert_eq!(changes(""), json!(["{{ same }}", "/b/log", "/b"]));
    assert_eq!(changes("--resolve"), json!(["/b/log", "/b"]));
}

#[test]
fn a_name_is_undefined_only_if_nothing_can_define_it() {
    let scratch =
        Checkout::new("-- hosts\nh\n-- group_vars/all.yml\nport: 1\na: '{{ prot }}'\nb: '{{ a }}'\nc: '{{ late }}'");
    scratch.write("site.yml", "- hosts: all\n  tasks: [{command: date, register: late}]\n");
    assert_eq!(scratch.findings(), ["warning undefined-variable group_vars/all.yml:2"]);
    scratch.write("other.yml", "- hosts: all\n  roles: [absent]\n");
    assert_has(&scratch.run(0, "check"), &["the role absent is not here"]);
}
