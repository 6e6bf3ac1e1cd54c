//! References, values and `trace`.

mod explain;
mod references;
mod trace;
mod values;

use crate::support::Scratch;

/// A whole installation, as small as one can be.
const INSTALLATION: &str = "-- etc/system/default/server.conf\n-- etc/apps/search/default/app.conf\n";

fn installation(tree: &str) -> Scratch {
    Scratch::new(&format!("{INSTALLATION}{tree}"))
}

/// Each line of `cases` is a conf, a finding or `-`, and the text of that conf in the app `a`, with `|` between them.
/// In the text, `¶` ends a line, and the line that starts with `!` must get the finding. No other line may get one.
#[track_caller]
fn plant(scratch: &Scratch, cases: &str) {
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let [conf, finding, text] = case.splitn(3, " | ").collect::<Vec<_>>()[..] else { panic!("{case}") };
        let (path, lines) = (format!("apps/a/default/{conf}.conf"), text.split('¶'));
        let marked = (1..).zip(lines.clone()).filter(|(_, line)| line.starts_with('!'));
        let expected: Vec<String> = marked.map(|(number, _)| format!("{finding} {path}:{number}")).collect();
        assert_eq!(expected.is_empty(), finding == "-", "{case}");
        let text: Vec<&str> = lines.map(|line| line.trim_start_matches('!')).collect();
        scratch.write(&format!("etc/{path}"), text.join("\n"));
        assert_eq!(scratch.findings(""), expected, "{case}");
        std::fs::remove_file(scratch.path(&format!("etc/{path}"))).unwrap();
    }
}
