//! Which props.conf stanzas an event gets.

use crate::support::{Scratch, assert_has};

fn stanzas(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let report = scratch.json(0, &format!("props {arguments} --format json"));
    report["stanzas"].as_array().unwrap().iter().map(|found| found["stanza"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn brackets_are_plain_until_a_wildcard_and_a_backslash_separates_only_on_windows() {
    for (home, pattern, source, matches) in [
        ("/s", "/App (x86)/*.log", "/App (x86)/a.log", true),
        ("/s", "/App (x86)/*.log", "/App x86/a.log", false),
        ("/s", "/log/[a]|b", "/log/[a]|b", true),
        ("/s", "/log/(a|b)", "/log/a", false),
        ("/s", "/log/(a|b)*", "/log/a1", true),
        ("/s", "/*/[ab]", "/log/b", true),
        ("/s", "(?i)/LOG/(?:a|b)/*", "/log/b/c", true),
        ("/s", "/log/*", r"/log/a\b", true),
        (r"C:\S", r"C:\\App (x86)\\*.log", r"C:\App (x86)\a.log", true),
        (r"C:\S", r"C:\\App (x86)\\*.log", r"C:\App (x86)\sub\a.log", false),
    ] {
        let scratch = Scratch::new(&format!("-- etc/system/local/props.conf\n[source::{pattern}]"));
        let found = stanzas(&scratch, &format!("--source '{source}' --splunk-home '{home}'"));
        assert_eq!(!found.is_empty(), matches, "{pattern} on {source}");
    }
}

#[test]
fn a_renamed_sourcetype_gets_only_the_targets_settings_at_search_time() {
    let scratch = Scratch::new("-- etc/apps/a/default/props.conf\n[old]\nrename = new\nTZ = UTC\n[new]\nTZ = GMT");
    assert_eq!(stanzas(&scratch, "--sourcetype old apps/a"), ["new"]);
    assert_eq!(stanzas(&scratch, "--sourcetype old"), ["old"]);
    assert_has(&scratch.run(0, "props --sourcetype old apps/a"), &["props.conf:2 renames", "at index time TZ = UTC"]);
}

#[test]
fn an_inputs_sourcetype_beats_the_one_from_props() {
    let scratch = Scratch::new(
        r"-- etc/system/local/props.conf
[source::/...]
sourcetype = from_props
[from_props]
[folder]
[wild]
[port]
-- etc/system/local/inputs.conf
[monitor:///log]
sourcetype = folder
blacklist = \.gz$
[monitor:///log/off]
sourcetype = wild
disabled = true
[monitor:///srv/.../*.log]
sourcetype = wild
[udp://514]
sourcetype = port",
    );
    for (source, sourcetype) in [
        ("/log/off/a", "folder"),
        ("/log/a.gz", "from_props"),
        ("/logs/a", "from_props"),
        ("/srv/a.log", "wild"),
        ("/srv/a/b/c.log", "wild"),
        ("/srv/a.txt", "from_props"),
        ("udp:514", "port"),
    ] {
        assert_eq!(stanzas(&scratch, &format!("--source {source}")).last().unwrap(), sourcetype, "{source}");
    }
}
