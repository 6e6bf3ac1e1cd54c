//! A verdict accounts for every file, and says what it left out.

use serde_json::Value;

use crate::support::{Scratch, assert_has};

const COMMIT: &str = "git add -A; git -c user.name=t -c user.email=t@example.com commit -qm change";

const HOST: &str = "-- etc/system/local/inputs.conf\n[monitor:///a]\nindex = main
-- etc/apps/a/default/inputs.conf\n[monitor:///a]\nindex = hidden
-- etc/apps/a/default/app.conf\n[launcher]\nversion = 1.0
-- etc/apps/a/bin/poll.sh\necho one
-- etc/apps/a/limits.json\n{\"retention\": 31536000}
-- etc/README.md\nOur search head";

/// A copy of the host in `new`, after a line of shell.
fn after(edit: &str) -> Scratch {
    let scratch = Scratch::new(HOST);
    scratch.sh(&format!("cp -r etc new; cd new; {edit}"));
    scratch
}

fn outcomes(report: &Value) -> Vec<String> {
    let line = |file: &Value| ["outcome", "path"].map(|field| file[field].as_str().unwrap()).join(" ");
    report["files"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_file_that_differs_has_an_outcome_in_a_folder_an_archive_and_a_revision() {
    for (edit, status, outcome) in [
        ("sed -i s/main/web/ system/local/inputs.conf", 1, "effective system/local/inputs.conf"),
        ("sed -i s/hidden/web/ apps/a/default/inputs.conf", 0, "no_effect apps/a/default/inputs.conf"),
        ("sed -i s/31536000/3153/ apps/a/limits.json", 1, "as_written apps/a/limits.json"),
        ("echo two > apps/a/bin/poll.sh", 1, "not_compared apps/a/bin/poll.sh"),
        ("echo more >> README.md", 0, "unrelated README.md"),
    ] {
        let scratch = after(edit);
        scratch.sh(&format!(
            "tar -czf old.tgz etc; tar -cf new.tar new; cp -r etc work; cd work; git init -q; {COMMIT}; {edit}"
        ));
        for sides in ["etc new", "old.tgz new.tar", "old.tgz new"] {
            assert_eq!(outcomes(&scratch.json(status, &format!("diff {sides} --format json"))), [outcome], "{sides}");
        }
        let ran = scratch.try_sh("cd work; effectivefs diff git:HEAD . --format json");
        assert_eq!(outcomes(&serde_json::from_str(&ran.out).unwrap()), [outcome]);
    }
}

#[test]
fn a_hidden_edit_names_what_hides_it_and_an_unread_one_shows_its_keys() {
    let scratch = after("sed -i s/hidden/web/ apps/a/default/inputs.conf; sed -i s/31536000/3153/ apps/a/limits.json");
    assert_has(
        &scratch.run(1, "diff etc new"),
        &["still main from system/local/inputs.conf:2", "retention", "+ 3153 "],
    );
}

#[test]
fn check_says_what_it_read_and_reads_the_syntax_of_the_rest() {
    let scratch = Scratch::new(HOST);
    assert_has(&scratch.run(0, "check"), &["Read 3 files", "no spec", "apps/a/bin/poll.sh"]);
    scratch.add("-- site/hosts\nh\n-- site/roles/web/defaults/main.yml\nport: [80");
    assert_has(&scratch.run(1, "check --from site"), &["roles/web/defaults/main.yml"]);
    scratch.sh("mkdir -p empty/apps");
    assert_has(&scratch.run(2, "check --from empty"), &["no configuration"]);
}

#[test]
fn drift_compares_app_versions() {
    let scratch = after("sed -i s/1.0/1.1/ apps/a/default/app.conf");
    assert_has(&scratch.run(1, "drift etc etc new"), &["1.0", "1.1"]);
}

#[test]
fn an_option_that_would_be_ignored_is_refused() {
    let scratch = after("true");
    for (arguments, option) in [
        ("check --facts facts", "--facts"),
        ("explain global/inputs.conf '[default]' --layers --everywhere", "--everywhere"),
        ("btool inputs list --dir etc --from new", "--dir"),
    ] {
        assert_has(&scratch.run(2, arguments), &[option]);
    }
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let scratch = after("for n in $(seq 5000); do echo \"[s$n]\"; echo 'k = 1'; done > system/local/x.conf");
    assert_eq!(scratch.sh("set +eo pipefail; effectivefs diff etc new | true; echo ${PIPESTATUS[0]}"), "1\n");
}

#[test]
fn a_stand_in_that_git_keeps_is_not_read_as_configuration() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64));
    for (bytes, kind) in [(pointer.as_bytes(), "LFS"), (b"\0GITCRYPT\0abcdefghijklmnop", "git-crypt")] {
        let scratch = Scratch::new(HOST);
        scratch.write("etc/system/local/inputs.conf", bytes);
        let ran = scratch
            .try_sh(&format!("cd etc; git init -q; {COMMIT}; effectivefs cat --from git:HEAD global/inputs.conf"));
        assert!(ran.status == 2 && ran.err.contains(kind), "{ran:#?}");
    }
}

#[test]
fn a_revision_is_read_in_a_bare_repository_a_linked_worktree_and_gits_own_archive() {
    let scratch = Scratch::new(HOST);
    scratch.sh(&format!("cd etc; git init -q; {COMMIT}; git clone -q --bare . ../bare; git worktree add -q ../linked; git archive HEAD > ../plain"));
    let get = "effectivefs get global/inputs.conf '[monitor:///a]index' --from";
    for line in [
        format!("cd bare; {get} git:HEAD"),
        format!("cd linked; GIT_DIR=$(git rev-parse --git-dir) {get} git:HEAD"),
        format!("{get} plain"),
    ] {
        assert_eq!(scratch.sh(&line), "main\n");
    }
}

#[test]
fn the_projects_file_holds_options_and_cannot_turn_masking_off() {
    let scratch = Scratch::new(HOST);
    scratch.write("etc/system/local/x.conf", "no equals sign\n");
    scratch.run(1, "check");
    scratch.write("etc/effective.toml", "[check]\nallow = ['skipped-line']\n");
    scratch.run(0, "check");
    scratch.write("etc/effective.toml", "[splunk]\nshow-secrets = true\n");
    assert_has(&scratch.run(2, "check"), &["effective.toml:2"]);
}
