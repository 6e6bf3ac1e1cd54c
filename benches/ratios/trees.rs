//! Seeded generators of large trees.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use fastrand::Rng;

pub struct Generator {
    random: Rng,
    root: PathBuf,
}

pub fn repeat(times: usize, line: impl FnMut(usize) -> String) -> String {
    (0..times).map(line).collect()
}

impl Generator {
    pub fn new(root: &Path, seed: u64) -> Generator {
        Generator { random: Rng::with_seed(seed), root: root.to_owned() }
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn words(&mut self, count: usize) -> String {
        let word = |_| (0..self.random.usize(3..10)).map(|_| self.random.lowercase()).collect::<String>();
        // TOML has no null to print it as.
        (0..count).map(word).collect::<Vec<_>>().join(" ").replace("null", "none")
    }

    /// One stanza in twenty has a name that other apps use too.
    fn stanzas(&mut self, owner: &str, count: usize, keys: usize, words: usize) -> String {
        let mut text = String::new();
        for index in 0..count {
            let name = if self.random.u8(..20) == 0 {
                format!("shared_{}", self.random.u16(..500))
            } else {
                format!("{owner}_{index}")
            };
            writeln!(text, "# {}\n[{name}]", self.words(5)).unwrap();
            (0..keys).for_each(|key| {
                writeln!(text, "setting.{} = {}", key * 3 + self.random.usize(..3), self.words(words)).unwrap()
            });
        }
        text
    }

    /// A search head with four users to an app, and about 120 kB of configuration for each app.
    pub fn search_head(&mut self, apps: usize) {
        for (conf, keys) in [("savedsearches", 250), ("props", 40), ("transforms", 15), ("inputs", 3), ("macros", 0)] {
            self.write(
                &format!("system/default/{conf}.conf"),
                format!("[default]\n{}", repeat(keys, |key| format!("setting.{key} = value {key}\n"))),
            );
            self.write(&format!("system/README/{conf}.conf.spec"), "setting.<number> = <string>\n");
        }
        self.write("system/default/authorize.conf", "[role_user]\n[role_power]\nimportRoles = user\n");
        for app in (0..apps).map(|app| format!("app_{app}")) {
            for (conf, count, keys, words) in [
                ("savedsearches", 30, 10, 20),
                ("props", 30, 10, 8),
                ("transforms", 30, 4, 10),
                ("inputs", 8, 5, 1),
                ("macros", 30, 2, 25),
            ] {
                let (default, local) =
                    (self.stanzas(&app, count, keys, words), self.stanzas(&app, count / 8, keys / 2, words));
                self.write(&format!("apps/{app}/default/{conf}.conf"), default);
                self.write(&format!("apps/{app}/local/{conf}.conf"), local);
            }
            let (export, state) = (
                if self.random.u8(..3) == 0 { "system" } else { "none" },
                if self.random.u8(..20) == 0 && app != "app_0" { "disabled" } else { "enabled" },
            );
            self.write(&format!("apps/{app}/default/app.conf"), format!("[install]\nstate = {state}\n"));
            self.write(
                &format!("apps/{app}/metadata/default.meta"),
                format!("[]\naccess = read : [ * ]\nexport = {export}\n[macros/{app}_1]\naccess = read : [ power ]\n"),
            );
        }
        for user in 0..4 * apps {
            let (app, searches) =
                (if user == 0 { 0 } else { self.random.usize(..apps) }, self.stanzas("mine", 2, 5, 10));
            self.write(&format!("users/user_{user}/app_{app}/local/savedsearches.conf"), searches);
        }
        self.write(
            "passwd",
            repeat(4 * apps, |user| format!(":user_{user}:x::Name:{}:::\n", ["user", "power"][user % 2])),
        );
    }

    /// 300 users who each see a savedsearches.conf of their own, of 6 MB.
    pub fn many_large_views(&mut self) {
        let searches = self.stanzas("search", 1000, 8, 10);
        self.write(
            "system/default/savedsearches.conf",
            format!("[default]\n{}", repeat(250, |key| format!("setting.{key} = value {key}\n"))),
        );
        self.write("apps/search/default/savedsearches.conf", searches);
        (0..300).for_each(|user| {
            self.write(&format!("users/user_{user}/search/local/savedsearches.conf"), format!("[mine_{user}]\n"))
        });
    }

    /// Four YAML layers of about this many bytes in all.
    pub fn stack(&mut self, bytes: usize, layers: usize) {
        let names = repeat(layers, |layer| format!("\"{layer}.yaml\", "));
        self.write("effective.toml", format!("[[view]]\npath = \"app.yaml\"\nlayers = [{names}]\n"));
        for layer in 0..layers {
            let service = |index: usize| {
                let (name, port) = (index * 2 + self.random.usize(..2), self.random.u16(..));
                let env = repeat(3, |key| format!("    KEY_{}: {}\n", key * 2 + self.random.usize(..2), self.words(1)));
                format!(
                    "service_{name}:\n  port: {port}\n  enabled: true\n  note: \"{}\"\n  env:\n{env}  tags:\n    - {}\n    - {}\n",
                    self.words(4),
                    self.words(1),
                    self.words(1)
                )
            };
            let text = repeat(bytes / layers / 178, service);
            self.write(&format!("{layer}.yaml"), text);
        }
    }

    /// Nodes of 1,300 keys, over five levels.
    pub fn hiera(&mut self, nodes: usize) {
        let paths = ["nodes/%{trusted.certname}", "sites/%{site}/%{role}", "roles/%{role}", "sites/%{site}", "common"];
        self.write(
            "production/hiera.yaml",
            format!(
                "version: 5\nhierarchy:\n{}",
                repeat(5, |level| format!("  - name: level {level}\n    path: \"{}.yaml\"\n", paths[level]))
            ),
        );
        let mut data = |step: usize| {
            let key = |index: usize| match index * step {
                key if key % 10 == 0 => {
                    format!("m::hash_{key}:\n  {}: 1\n  list: [a, {}]\n", self.words(1), self.words(1))
                }
                key if key % 10 == 1 => format!("m::key_{key}: \"%{{lookup('m::key_{}')}}.%{{site}}\"\n", key + 1),
                key => format!("m::key_{key}: {}\n", self.words(3)),
            };
            repeat(1300 / step, key)
        };
        let mut files =
            vec![("common".to_owned(), format!("lookup_options:\n  '^m::hash_': {{merge: deep}}\n{}", data(1)))];
        files.extend(
            (0..4).flat_map(|index| [(format!("sites/s{index}"), data(7)), (format!("roles/r{index}"), data(5))]),
        );
        files.extend((0..nodes).map(|node| (format!("nodes/n{node}.example"), data(60))));
        files.iter().for_each(|(path, text)| self.write(&format!("production/data/{path}.yaml"), text));
        for node in 0..nodes {
            let names = format!(
                r#""clientcert": "n{node}.example", "hostname": "n{node}", "domain": "example", "fqdn": "n{node}.example""#
            );
            self.write(
                &format!("facts/n{node}.example.json"),
                format!(r#"{{"site": "s{}", "role": "r{}", {names}}}"#, node % 4, node / 4 % 4),
            );
        }
    }

    /// About 100 variables for each host.
    pub fn ansible(&mut self, hosts: usize) {
        let group = |group: usize| {
            format!("[g{group}]\n{}", repeat(12, |host| format!("h{} rack={host}\n", group * 12 + host)))
        };
        self.write(
            "hosts",
            format!(
                "{}[site:children]\n{}",
                repeat(hosts / 12, group),
                repeat(hosts / 12, |group| format!("g{group}\n"))
            ),
        );
        let tasks = repeat(20, |task| format!("    - name: task {task}\n      set_fact: {{var_{task}: x}}\n"));
        self.write(
            "site.yml",
            repeat(hosts / 12, |group| format!("- hosts: g{group}\n  vars: {{var_1: play}}\n  tasks:\n{tasks}")),
        );
        let groups = (0..hosts / 12).map(|group| (format!("group_vars/g{group}"), 20));
        for (path, count) in groups
            .chain([("group_vars/all".into(), 70), ("group_vars/site".into(), 20)])
            .chain((0..hosts / 3).map(|host| (format!("host_vars/h{}", host * 3), 5)))
        {
            let text = repeat(count, |index| match index * 2 + self.random.usize(..2) {
                name if name % 8 == 0 => format!("var_{name}:\n  - name: {}\n    port: {name}\n", self.words(1)),
                name => format!("var_{name}: {}\n", self.words(2)),
            });
            self.write(&format!("{path}.yml"), text);
        }
    }
}

impl Generator {
    /// Jinja for an inventory that `ansible` has made. Half of it differs from host to host.
    pub fn templates(&self) {
        let template = |index: usize| match index % 4 {
            0 => "https://{{ inventory_hostname }}.{{ domain }}:{{ 8000 + rack }}/".to_owned(),
            1 => format!("{{{{ made_{} | upper }}}}", index - 1),
            2 => "{{ missing | default(domain) }}".to_owned(),
            _ => "{{ domain.split('.') | join('-') }}".to_owned(),
        };
        let templates = repeat(20, |index| format!("made_{index}: \"{}\"\n", template(index)));
        self.write("group_vars/site.yml", format!("domain: example.com\n{templates}"));
    }
}
