//! Stacks, Hiera and Ansible, against the tools that people use for them.

use crate::measure::{Bench, Target};
use crate::scale::scaled;
use crate::trees::repeat;

pub fn stack(bench: &mut Bench) {
    bench.generate("stack10", |generator| generator.stack(10_000_000, 4));
    bench.generate("stack1", |generator| {
        generator.stack(1_000_000, 4);
        generator.write(
            "load.py",
            "import sys, yaml\nfor path in sys.argv[1:]:\n    yaml.load(open(path, 'rb'), yaml.CSafeLoader)\n",
        );
    });
    let python = format!("python3 stack1/load.py {}", repeat(4, |layer| format!("stack1/{layer}.yaml ")));
    bench.commands(
        "Merging 1 MB of YAML, against loading it with PyYAML's C loader",
        Target::Faster(15.0),
        "effectivefs cat --from stack1 app.yaml",
        &python,
    );
    bench.generate("single", |generator| generator.stack(1_000_000, 1));
    bench.commands(
        "The same in one layer, which only one core can parse",
        Target::Faster(15.0),
        "effectivefs cat --from single app.yaml",
        "python3 stack1/load.py single/0.yaml",
    );
    for line in ["cat app.yaml", "cat app.json", "cat app.toml", "cat app.explain", "check"] {
        scaled(
            bench,
            &format!("`{line}` of 10 MB, against 1 MB"),
            &format!("{line} --from {{}}"),
            ["stack10", "stack1"],
        );
    }
}

pub fn hiera(bench: &mut Bench) {
    bench.generate("hiera200", |generator| generator.hiera(200));
    bench.generate("hiera20", |generator| generator.hiera(20));
    let root = bench.scratch.join("hiera20").display().to_string();
    let puppet = format!(
        "unshare -rn puppet lookup --node n1.example --facts {root}/facts/n1.example.json --confdir {root}/conf --codedir {root} --vardir {root}/var \
         --publicdir {root}/var --ssldir {root}/var/ssl --rundir {root}/var --logdir {root}/var --environmentpath {root} --no-manage_internal_file_permissions m::key_2"
    );
    assert!(bench.command(&puppet).status().unwrap().success(), "puppet lookup finds no value");
    let source = "--from {}/production --facts {}/facts";
    let cat = format!("effectivefs cat {} nodes/n1.example.yaml", source.replace("{}", "hiera20"));
    bench.commands("All 1,300 keys of a node, against `puppet lookup` of one", Target::Faster(50.0), &cat, &puppet);
    scaled(bench, "`check` of 200 nodes, against 20", &format!("check {source}"), ["hiera200", "hiera20"]);
    scaled(bench, "The same with no facts", "check --from {}/production", ["hiera200", "hiera20"]);
}

pub fn ansible(bench: &mut Bench) {
    bench.generate("hosts3600", |generator| generator.ansible(3600));
    bench.generate("hosts360", |generator| generator.ansible(360));
    let cat = |hosts| {
        format!("effectivefs cat --from hosts{hosts}/hosts {}", repeat(hosts, |host| format!("hosts/h{host}.yaml ")))
    };
    let inventory = "unshare -rn env ANSIBLE_INVENTORY_ENABLED=yaml,ini ansible-inventory -i hosts360/hosts --list";
    assert!(bench.command(inventory).status().unwrap().success(), "ansible-inventory fails");
    bench.commands(
        "360 hosts in one `cat`, against `ansible-inventory --list`",
        Target::Faster(25.0),
        &cat(360),
        inventory,
    );
    bench.commands("3,600 hosts against 360", Target::Within(13.0), &cat(3600), &cat(360));
    for (name, hosts) in [("jinja3600", 3600), ("jinja360", 360)] {
        bench.generate(name, |generator| {
            generator.ansible(hosts);
            generator.templates();
        });
    }
    let resolve = |hosts| format!("{} --resolve", cat(hosts).replace("--from hosts", "--from jinja"));
    let title = "360 hosts with 20 templates each, `--resolve` against `ansible-inventory --list`";
    bench.commands(title, Target::Faster(25.0), &resolve(360), &inventory.replace("hosts360", "jinja360"));
    bench.commands("`--resolve`, 3,600 hosts against 360", Target::Within(13.0), &resolve(3600), &resolve(360));
    for line in ["find var_1=*a*", "table hosts --show rack,var_1", "drift hosts", "check"] {
        scaled(
            bench,
            &format!("`{line}`, 3,600 hosts against 360"),
            &format!("{line} --from {{}}"),
            ["jinja3600", "jinja360"],
        );
    }
    let explain = "explain --from {}/hosts hosts/h0.yaml var_1 --playbook {}/site.yml";
    scaled(bench, "`explain --playbook` with 300 plays, against 30", explain, ["hosts3600", "hosts360"]);
}
