//! `find` and `table`

use serde_json::Value;

use crate::support::{Scratch, assert_has};

const SPLUNK: &str = "-- etc/system/default/inputs.conf\n[default]\nindex = default\n[splunktcp]\nroute = x
-- etc/apps/web/default/inputs.conf\n[monitor:///a]\nindex = web\n[monitor:///b]\nindex = web\n[monitor:///c]\ndisabled = 0
-- etc/apps/web/local/inputs.conf\n[monitor:///b]\nindex = other\n[http://hec]\ntoken = tr0ub4dor\nindex = web2
-- etc/apps/web/default/savedsearches.conf\n[Daily errors]\nenableSched = 1\n[+sum(A1)]\nenableSched = true\n[Idle]\nenableSched = 0
-- etc/apps/web/metadata/local.meta\n[savedsearches/Daily%20errors]\nowner = ann";

const ANSIBLE: &str = "-- etc/hosts\n[web]\nw1\nw2\n[test]\nt1
-- etc/group_vars/web.yml\ndb:\n  host: prod-db\nports:\n- 80\n- 443
-- etc/group_vars/test.yml\ndb:\n  host: staging-db";

fn hits(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let line = |hit: &Value| format!("{} {} in {}", hit["origin"], hit["key"], hit["views"]).replace('"', "");
    scratch.json(0, &format!("find {arguments} --format json"))["hits"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn find_gives_the_lines_that_are_in_effect() {
    let scratch = Scratch::new(SPLUNK);
    assert_eq!(
        hits(&scratch, "index=web"),
        ["apps/web/default/inputs.conf:2 [monitor:///a]index in [global/inputs.conf]"]
    );
    assert_eq!(hits(&scratch, "'[monitor://*]index'").len(), 3);
    assert_eq!(hits(&scratch, "'[monitor://*]index' --hide-shipped").len(), 2);
    assert_eq!(hits(&scratch, "enableSched=true apps/web").len(), 2);
    assert_has(&scratch.run(1, "find index=nothing"), &["No value in effect matches."]);
    assert_has(&scratch.run(2, "find index globl"), &["did you mean global"]);
}

#[test]
fn neither_confirms_a_guess_at_a_secret() {
    let scratch = Scratch::new(SPLUNK);
    for search in ["find 'token=tr0*'", "table global/inputs.conf --where 'token=tr0*'"] {
        scratch.run(1, search);
        assert_has(&scratch.run(0, &format!("{search} --show-secrets")), &["tr0ub4dor"]);
    }
}

#[test]
fn find_reaches_into_maps_and_lists_and_names_the_hosts() {
    let scratch = Scratch::new(ANSIBLE);
    assert_eq!(hits(&scratch, "'host=*staging*' hosts"), ["group_vars/test.yml:2 db.host in [hosts/t1.yaml]"]);
    assert_eq!(hits(&scratch, "ports=443 hosts"), ["group_vars/web.yml:5 ports.1 in [hosts/w1.yaml,hosts/w2.yaml]"]);
}

#[test]
fn a_table_answers_who_has_what() {
    let scratch = Scratch::new(SPLUNK);
    let csv = |arguments: &str| scratch.run(0, &format!("table {arguments} --format csv"));
    assert_eq!(csv("global/inputs.conf --unset index --hide-shipped --show @app"), "name,@app\nmonitor:///c,web\n");
    assert_eq!(
        csv("apps/web/savedsearches.conf --where enableSched=true --show @owner"),
        "name,@owner\n'+sum(A1),nobody\nDaily errors,ann\n"
    );
    let hosts = Scratch::new(ANSIBLE).run(0, "table hosts --where 'db.host=prod*'");
    assert_eq!(
        hosts,
        "name  db.host  @origin\nw1    prod-db  group_vars/web.yml:2\nw2    prod-db  group_vars/web.yml:2\n2 rows.\n"
    );
}

#[test]
fn explain_and_props_can_hide_what_is_shipped() {
    let scratch = Scratch::new(SPLUNK);
    scratch
        .add("-- etc/system/default/props.conf\nTRUNCATE = 10000\n-- etc/apps/web/local/props.conf\n[web]\nTZ = UTC");
    for (command, own, shipped) in
        [("explain global/inputs.conf", "web2", "route"), ("props --sourcetype web", "UTC", "TRUNCATE")]
    {
        assert_has(&scratch.run(0, command), &[own, shipped]);
        let report = scratch.run(0, &format!("{command} --hide-shipped"));
        assert!(report.contains(own) && !report.contains(shipped), "{report}");
    }
}

#[test]
fn a_search_names_the_encrypted_files_that_it_could_not_look_into() {
    let scratch = Scratch::new(&format!("{ANSIBLE}\n-- etc/host_vars/w1.yml\n$ANSIBLE_VAULT;1.1;AES256\n6162"));
    for search in ["find db.host=other", "table hosts --where db.host=other"] {
        assert_has(&scratch.run(1, search), &["Left out", "host_vars/w1.yml"]);
    }
}
