use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::Scratch;

struct Stopped(Child);

impl Drop for Stopped {
    fn drop(&mut self) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::TERM)
            .unwrap();
        self.0.wait().unwrap();
    }
}

/// Starts a watch, and returns a check that a shell command gives an event.
fn watching(scratch: &Scratch) -> impl FnMut(&str, &str) {
    let mut watch = Stopped(
        scratch
            .shell("exec timeout 60 effectivefs watch --format json")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    assert!(BufReader::new(watch.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap().contains("watching"));
    let mut events = BufReader::new(watch.0.stdout.take().unwrap()).lines();
    move |change: &str, expected: &str| {
        let _kept = &watch;
        scratch.sh(change);
        let event: Value = serde_json::from_str(&events.next().unwrap().unwrap()).unwrap();
        let fields = [
            &event["kind"], &event["view"], &event["key"], &event["old"]["value"], &event["new"]["value"],
            &event["cause"],
        ];
        assert_eq!(fields.map(|field| field.as_str().unwrap_or("-")).join(" "), expected);
    }
}

#[test]
fn each_edit_is_one_line_with_its_cause_even_when_it_changes_nothing() {
    let scratch = Scratch::new(
        "-- etc/apps/a/local/inputs.conf\n[s]\nk = 1\ntoken = old\n-- etc/apps/a/default/macros.conf\n[m]\nk = 1\n-- etc/users/u/a/x\n-- etc/apps/b/x",
    );
    let mut expect = watching(&scratch);
    expect(
        "sed -i s/1/2/ etc/apps/a/local/inputs.conf",
        "changed global/inputs.conf [s]k 1 2 apps/a/local/inputs.conf:2",
    );
    expect(
        "printf '[s]\\nk = fix' > etc/apps/a/default/inputs.conf",
        "ignored global/inputs.conf [s]k - fix apps/a/default/inputs.conf:2",
    );
    expect(
        "sed -i s/old/new/ etc/apps/a/local/inputs.conf",
        "changed global/inputs.conf [s]token <masked> <masked> apps/a/local/inputs.conf:3",
    );
    expect(
        "sed -i /k.=/d etc/apps/a/local/inputs.conf",
        "changed global/inputs.conf [s]k 2 fix apps/a/local/inputs.conf:2",
    );
    expect(
        "mkdir etc/users/u/a/local; printf '[m]\\nk = 2' > etc/users/u/a/local/macros.conf",
        "changed users/u/a/macros.conf [m]k 1 2 users/u/a/local/macros.conf:2",
    );
    expect("mkdir -p etc/apps/b/local; mkfifo etc/apps/b/local/inputs.conf", "failed global/inputs.conf - - - -");
}

#[test]
fn a_change_of_rights_is_seen_from_what_that_user_saw_before() {
    let scratch = Scratch::new(
        "-- etc/apps/a/default/macros.conf\n[m]\nk = 1\n-- etc/apps/a/metadata/local.meta\n[macros/m]\naccess = read : [ boss ]\n\
         -- etc/passwd\n:al:x::A:boss:\n:bo:x::B:user:\n:cy:x::C:user:\n:di:x::D:user:\n:zed:x::Z:boss:",
    );
    let mut expect = watching(&scratch);
    expect(
        "sed -i s/Z:boss/Z:user/ etc/passwd",
        "removed users/zed/a/macros.conf [m]k 1 - apps/a/default/macros.conf:2",
    );
    expect("sed -i s/C:user/C:boss/ etc/passwd", "added users/cy/a/macros.conf [m]k - 1 apps/a/default/macros.conf:2");
    expect(
        "mkdir -p etc/users/di/a/local; printf '[m]\\nk = 2' > etc/users/di/a/local/macros.conf",
        "added users/di/a/macros.conf [m]k - 2 users/di/a/local/macros.conf:2",
    );
}
