//! What hiera.yaml names, and what Puppet refuses in it.

use crate::support::{Scratch, assert_has};

fn environment(config: &str) -> Scratch {
    Scratch::new(&format!(
        "-- etc/hiera.yaml\nversion: 5\n{config}\n-- facts/n.json\n{{}}\n-- etc/data/common.yaml\nk: 1"
    ))
}

#[test]
fn what_puppet_refuses_is_refused() {
    for (config, cause) in [
        ("hierarchy:\n- {name: a, path: a}\n- {name: a, path: b}", "hiera.yaml:4: an earlier level"),
        ("defaults: {data-dir: x}", "did you mean datadir?"),
        ("hierarchy: [{name: a, path: a, data_hash: yaml_data, lookup_key: eyaml_lookup_key}]", "two backends"),
        ("default_hierarchy: [{name: a, path: a}]", "only a module"),
        ("hierarchy: [{name: a, path: a, options: {path: x}}]", "path and uri"),
    ] {
        assert_has(&environment(config).run(2, "cat nodes/n.yaml --facts facts"), &[cause]);
    }
}

#[test]
fn the_servers_path_to_the_environment_is_the_source() {
    for name in ["%{environment}", "%{::environment}", "production"] {
        let scratch = environment(&format!("defaults: {{datadir: '/srv/no-puppet/environments/{name}/data'}}"));
        assert_eq!(scratch.run(0, "get nodes/n.yaml k --facts facts"), "1\n");
        assert_eq!(scratch.findings("--facts facts"), [""; 0]);
    }
}

#[test]
fn a_datadir_that_is_not_there_is_named() {
    assert_eq!(
        environment("defaults: {datadir: dta}").findings("--facts facts"),
        ["warning missing-datadir hiera.yaml:1"]
    );
    let private =
        environment("hierarchy:\n- {name: p, datadir: /srv/no-puppet, path: a}\n- {name: c, path: common.yaml}");
    assert_has(
        &private.run(2, "get nodes/n.yaml k --facts facts"),
        &["hiera.yaml:3", "/srv/no-puppet", "--skip-unknown"],
    );
    assert!(!private.run(0, "explain nodes/n.yaml k --facts facts --skip-unknown").contains("such as"));
}

#[test]
fn a_variable_that_a_path_lacks_is_named() {
    let scratch =
        environment("hierarchy:\n- {name: r, path: '%{role}/%{facts.os.name}.yaml'}\n- {name: c, path: common.yaml}");
    assert_has(&scratch.try_sh("effectivefs get nodes/n.yaml k --facts facts").err, &["facts.os.name, role"]);
    assert_has(&scratch.run(1, "check --facts facts"), &["warning[undefined-variable]", "--show-legacy"]);
    scratch.write("facts/other.json", r#"{"role": "db", "os": {"name": "Alma"}}"#);
    assert_eq!(scratch.findings("--facts facts"), ["note undefined-variable hiera.yaml:3"]);
    assert_has(&scratch.run(2, "ls nodes --facts absent"), &["puppet facts show --show-legacy"]);
}
