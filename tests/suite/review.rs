//! Reports for a reviewer: long values, Markdown, SARIF, `--since`, and drift among many hosts.

use crate::support::{Scratch, assert_has};

const COMMIT: &str = "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm first";

fn two_versions(files: &str, old: &str, new: &str) -> Scratch {
    let version = |root: &str, value: &str| files.replace('¢', root).replace('§', value);
    Scratch::new(&format!("{}\n{}", version("old", old), version("new", new)))
}

#[test]
fn a_long_value_shows_the_words_that_change_and_their_line() {
    let lines = "| eval total = total + 1 \\\n".repeat(50);
    let scratch = two_versions(
        &format!("-- ¢/system/local/x.conf\n[s]\nsearch = {lines}| head § \\\n{lines}| sort a"),
        "10",
        "99",
    );
    for command in ["diff old new", "drift old old new"] {
        let report = scratch.run(1, command);
        assert_has(&report, &["head 10", "head 99"]);
        assert!(report.len() < 800, "{report}");
    }
    assert_has(&scratch.run(1, "diff old new"), &["x.conf:52"]);
}

#[test]
fn a_long_list_shows_the_items_that_change_and_masks_them() {
    let users = (0..30).map(|user| format!("- {{name: user{user}}}\n")).collect::<String>();
    let scratch = two_versions(
        &format!("-- ¢/hosts\nh\n-- ¢/group_vars/all.yml\nusers:\n{users}- name: §\n  password: pw§"),
        "ann",
        "bob",
    );
    let report = scratch.run(1, "diff old new");
    assert_has(
        &report,
        &["- 30.name: \"ann\"  (group_vars/all.yml:32)", "+ 30.password: <masked>  (group_vars/all.yml:33)"],
    );
    assert!(!report.contains("user7") && !report.contains("pwbob"), "{report}");
}

#[test]
fn markdown_fits_a_comment_says_what_it_cut_and_keeps_text_as_text() {
    let keys: String = (0..4000).map(|key| format!("``` @team <b>{key} = §\n")).collect();
    let scratch = two_versions(&format!("-- ¢/system/local/x.conf\n[s]\n{keys}-- ¢/apps/a/bin/run.sh\n§"), "1", "2");
    for command in ["diff old new", "drift old new"] {
        let comment = scratch.run(1, &format!("{command} --format markdown"));
        assert!(comment.len() < 60_000);
        assert_has(&comment, &["were cut to fit", "apps/a/bin/run.sh"]);
        let mut is_in_block = false;
        for line in comment.lines() {
            let is_fence = line.trim_start().starts_with("```") && !line.starts_with("    ");
            is_in_block ^= is_fence;
            assert!(!line.contains("@team") || is_in_block && !is_fence, "{line}");
        }
    }
}

#[test]
fn since_gives_the_new_findings_wherever_the_old_ones_moved() {
    let scratch = Scratch::new("-- site/etc/apps/a/local/x.conf\n[s]\nk = 1 # old\n[t]\nj = 1\nj = 2");
    scratch.sh(COMMIT);
    let since = "--from site/etc --since git:HEAD";
    scratch.write("site/etc/apps/a/local/x.conf", "# moved\n[t]\nj = 1\nj = 2\n[s]\nk = 1 # old\n");
    assert_has(&scratch.run(0, &format!("check {since}")), &["2 findings that git:HEAD has too"]);
    scratch.sh("cd site/etc/apps; mv a 'b c'; printf '[r]\\nk = 1 # old\\n' >> 'b c/local/x.conf'");
    assert_eq!(scratch.findings(since), ["warning inline-comment apps/b c/local/x.conf:8"]);

    let sarif = scratch.json(1, &format!("check {since} --format sarif"));
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
    assert_eq!(place["artifactLocation"]["uri"], "site/etc/apps/b%20c/local/x.conf");
    assert_eq!((&place["region"]["startLine"], &result["level"]), (&8.into(), &"warning".into()));
}

#[test]
fn drift_gives_a_missing_app_one_line_and_counts_odd_keys() {
    let scratch = Scratch::new(
        "-- a/system/local/outputs.conf\n[tcpout]\nserver = idx1
-- a/apps/nix/default/app.conf\n[launcher]\nversion = 1.0
-- a/apps/nix/default/inputs.conf\n[monitor:///one]\nindex = os\n[monitor:///two]\nindex = os",
    );
    scratch.sh("cp -r a b; cp -r a c; rm -r c/apps/nix; sed -i s/idx1/idx9/ b/system/local/outputs.conf");
    let report = scratch.run(1, "drift a b c");
    assert_has(&report, &["nix  1.0 on a, b; not on c", "\nb: 1\n", "b: idx9"]);
    assert!(!report.contains("monitor"), "{report}");
    assert_has(&scratch.run(1, "drift a b c --all"), &["[monitor:///two]index"]);
}

#[test]
fn drift_takes_the_hosts_of_one_source() {
    let scratch = Scratch::new(
        "-- etc/serverclass.conf\n[serverClass:web]\nwhitelist.0 = web*\n[serverClass:web:app:base]\n[serverClass:one]\nwhitelist.0 = web3\n[serverClass:one:app:a_tuning]
-- etc/deployment-apps/base/local/limits.conf\n[thruput]\nmaxKBps = 256
-- etc/deployment-apps/a_tuning/local/limits.conf\n[thruput]\nmaxKBps = 0
-- clients.txt\nweb1\nweb2\nweb3\ndb1
-- site/hosts\n[web]\nw1\nw2\nw3 port=81\n[web:vars]\nport=80\n[db]\nd1 port=5432",
    );
    assert_has(
        &scratch.run(1, "drift hosts --group web --clients clients.txt"),
        &["The 3 hosts", "web3: 0", "web1, web2: 256"],
    );
    assert_has(&scratch.run(1, "drift hosts --group web --from site"), &["The 3 hosts", "w3: 81"]);
    assert_has(&scratch.run(2, "drift hosts --group wbe --from site"), &["no group"]);
}

#[test]
fn since_follows_an_edit_into_the_confs_that_refer_to_it() {
    let scratch = Scratch::new(
        "-- etc/system/default/props.conf\n[default]
-- etc/apps/a/local/props.conf\n[web]\nTRANSFORMS-route = to_null\nTZ = UTC # old
-- etc/apps/a/local/transforms.conf\n[to_null]\nREGEX = .\nDEST_KEY = queue\nFORMAT = nullQueue",
    );
    scratch.sh("cp -r etc old; sed -i 's/to_null/to_nul/' etc/apps/a/local/transforms.conf");
    let (before, now) = (scratch.findings("--from old"), scratch.findings(""));
    let new: Vec<String> = now.into_iter().filter(|finding| !before.contains(finding)).collect();
    assert_has(&new.concat(), &["missing-target apps/a/local/props.conf:2"]);
    assert_eq!(scratch.findings("--since old"), new);
    assert_has(
        &scratch.run(1, "check --since old"),
        &["what can't be reached by the edits in apps/a/local/transforms.conf"],
    );
}
