//! Secrets are planted in every place that a file has, and no report may show one.

use fastrand::Rng;

use crate::support::{Scratch, assert_has, pick};

const NAMES: &[&str] =
    &["sslPassword", "db_password_prod", "pass4SymKey", "client_secret", "apiToken", "admin_key", "bindPasword"];

/// Texts with a credential at `§`.
const TEXTS: &[&str] = &[
    "postgres://app:§@db1/app",
    "bob:§@proxy:8080",
    "jdbc:oracle:thin:scott/§@db:1521",
    "curl -u admin:§ https://example.com",
    "poll.sh --password § --quiet",
    "https://example.com/?user=a&token=§",
    "Authorization=Splunk §",
    "https://hooks.example.com/services/§",
    "$7$§",
];

/// `¤` is a secret's name, `¶` a text with a credential, and `#n` a number that keeps keys apart.
const CONF: &[&str] = &[
    "¤ = §",
    "¤=§ # was §",
    "¤\u{a0}= §",
    "¤: §",
    "¤: §==",
    "¤ §=",
    "¤ = §\\\n§",
    "¤ = §\\ \n§",
    "¤ = §\n¤ = §",
    "k#n = ¶",
    "[script://¶]\ninterval = 5\nintervl = 6",
    "[¶\nk = 1",
    "x[¶]",
    "# ¤ = §",
    "key#n = -----BEGIN PRIVATE KEY-----\n§\n§==\n-----END PRIVATE KEY-----",
    "-----BEGIN PRIVATE KEY-----\n§\n§=\n-----END PRIVATE KEY-----",
];
const YAML: &[&str] = &[
    "¤: §",
    "¤: § # was §",
    "¤: [§, §]",
    "¤: {a: §}",
    "¤: |\n  §\n  §",
    "k#n: &a#n §\n¤: *a#n",
    "¤: &a#n §\nk#n: [*a#n]",
    "k#n: '¶'",
    "k#n: {'¶': 1}",
    "k#n: |\n  user: a\n  ¤: §",
    "k#n: [{name: ¤, value: §}]",
    "k#n: [run, --password, §]",
    "k#n: {mode: 0644, ¤: §}",
];
const BROKEN_YAML: &[&str] = &["¤: *§", "¤: @§", "¤: \"§", "¤: !§ x", "¤ §\nk: 1", "¤: §: §", "¤: {§", "\t¤: §"];
const TOML: &[&str] = &["¤ = '§'", "k#n = '¶'", "k#n = {¤ = '§'}", "¤ = §", "¤ = \"§", "¤ '§'"];
const ENV: &[&str] = &["¤=§", "export ¤='§'", "K#n=¶", "¤ §", "¤=\"§"];
const JSON: &[&str] =
    &["{\"¤\": \"§\"}", "{\"k\": \"¶\"}", "{\"¤\": §}", "{\"¤\": \"§\",}", "{\"¤\": \"§\", \"¤\": \"§\"}"];
const INI: &[&str] = &["h ¤=§", "h k#n='¶'", "h ¤='§", "h ¤ = §", "h k=1 # ¤=§", "[all:vars]\n¤=§", "[all:vars]\n¤ §"];

/// Every planted secret has this in it.
const PLANTED: &str = "Wq8z";

fn fill(random: &mut Rng, templates: &[&str], lines: usize) -> String {
    let mut text = String::new();
    for number in 0..lines {
        let line = pick(random, templates).replace('¶', pick(random, TEXTS)).replace('¤', pick(random, NAMES));
        text += &(line.replace("#n", &number.to_string()) + "\n");
    }
    text
}

/// The files of one source, and a view of it.
fn source(random: &mut Rng) -> (String, &'static str) {
    let stack = |file: &str| format!("effective.toml\n[[view]]\npath = 'v.yaml'\nlayers = ['{file}']\n-- ¢/{file}\n");
    let (files, view) = match random.u8(..9) {
        0..=2 => {
            let spec = "system/README/x.conf.spec\n[<any>]\ninterval = <n>\n-- ¢/system/default/x.conf\n[s]\n";
            let (own, unread) = (fill(random, CONF, 4), fill(random, CONF, 2));
            (
                format!(
                    "{spec}-- ¢/apps/a/local/x.conf\n[s]\n{own}-- ¢/apps/off/local/app.conf\n[install]\nstate = disabled\n-- ¢/apps/off/local/x.conf\n{unread}"
                ),
                "global/x",
            )
        }
        3 => (
            format!(
                "hosts\nh\n-- ¢/group_vars/all.yml\n{}-- ¢/host_vars/h.yml\n{}",
                fill(random, YAML, 3),
                fill(random, YAML, 3)
            ),
            "hosts/h",
        ),
        4 => (format!("hosts\nh\n{}", fill(random, INI, 1)), "hosts/h"),
        5 => (stack("a.yaml") + &fill(random, BROKEN_YAML, 1), "v"),
        6 => (stack("a.toml") + &fill(random, TOML, 1), "v"),
        7 => (stack("a.env") + &fill(random, ENV, 2), "v"),
        _ => (stack("a.json") + &fill(random, JSON, 1), "v"),
    };
    (format!("-- ¢/{files}"), view)
}

#[test]
fn no_output_shows_a_planted_secret() {
    let (mut shown_on_request, mut leaks) = (0, Vec::new());
    for seed in 0..std::env::var("ROUNDS").map_or(90, |rounds| rounds.parse().unwrap()) {
        let (files, view) = source(&mut Rng::with_seed(seed));
        let scratch = Scratch::new("");
        for (root, end) in [("old", "A41"), ("etc", "B52")] {
            scratch.add(&files.replace('¢', root).replace('§', &format!("x{PLANTED}{end}")));
        }
        let reports = format!(
            "for format in text json html; do
                for report in check 'diff old etc' 'drift old etc' 'explain {view}.json'; do
                    effectivefs $report --format $format $SHOW 2>&1 || true
                done
            done"
        );
        let said = scratch.sh(&format!(
            "{reports}
            effectivefs cat {view}.provenance {view}.explain 2>&1 || true
            effectivefs btool check 2>&1 || true
            effectivefs cat {view}.json 2>&1 >/dev/null || true"
        ));
        leaks.extend(said.lines().find(|line| line.contains(PLANTED)).map(|line| format!("seed {seed}: {line}")));
        assert!(!said.contains("effective.toml:"), "{said}");
        // An inventory that does not parse has no views to list.
        if seed % 8 == 0 && view != "hosts/h" {
            let _mounted = scratch.mount("etc");
            let file = format!("mnt/{view}.json");
            let facts = ["warnings", "error"].map(|fact| scratch.attribute(&file, &format!("user.effective.{fact}")));
            assert!(!format!("{facts:?}{}", scratch.read("daemon.log")).contains(PLANTED), "seed {seed}:\n{files}");
            shown_on_request += usize::from(scratch.sh(&format!("SHOW=--show-secrets; {reports}")).contains(PLANTED));
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert!(shown_on_request > 3, "the secrets were never read");
}

#[test]
fn a_reference_and_the_rest_of_an_address_are_shown() {
    let vars = |environment: &str| {
        format!(
            "-- {environment}/hosts\nh\n-- {environment}/group_vars/all.yml\npassword: '{{{{ vault_{environment} }}}}'\nurl: postgres://app:tr0ub4dor@{environment}/app\n"
        )
    };
    let report = Scratch::new(&(vars("prod") + &vars("staging"))).run(1, "diff prod staging");
    assert_has(&report, &["{{ vault_prod }}", "{{ vault_staging }}", "postgres://app:<masked>@staging/app"]);
}

#[test]
fn a_clear_credential_is_a_finding_in_a_repository_whatever_its_mode() {
    let scratch = Scratch::new(
        "-- etc/apps/a/local/server.conf
[general]
pass4SymmKey = tr0ub4dor
sslPassword = $7$c2FsdA==
token = ${HEC_TOKEN}
-- etc/apps/a/local/props.conf
[web]
SEDCMD-password = s/password=abc123/password=x/",
    );
    let exposed = ["warning exposed-secret apps/a/local/server.conf:2"];
    assert_eq!(scratch.findings(""), exposed);
    scratch.chmod("etc/apps/a/local/server.conf", 0o600);
    assert_eq!(scratch.findings(""), [""; 0]);
    scratch.sh("git init -q etc");
    assert_eq!(scratch.findings(""), exposed);
    scratch.write("etc/.gitignore", "server.conf\n");
    assert_eq!(scratch.findings(""), [""; 0]);
}
