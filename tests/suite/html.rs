//! The pages, driven in headless Chromium.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has};

const TREE: &str = "-- etc/system/local/x.conf
[apple]
k = <img src=x onerror=\"document.title='owned'\">
k = </script><script>document.title='owned'</script> \x1b[2J
[pear]
k = %Y-%m
k = 2
[default ]
-- other/system/local/x.conf
[apple]
[pear]";

/// What a test's script can do, as a reader would.
const ACTIONS: &str = "
    const one = selector => document.querySelector(selector);
    const counter = () => one('#shown').textContent;
    const type = text => { one('#filter').value = text; one('#filter').dispatchEvent(new Event('input')); return counter(); };
    const choose = (name, tag) => { const menu = one(`select[name=${name}]`); menu.value = tag; menu.dispatchEvent(new Event('change')); return counter(); };
    const after = act => new Promise(done => { addEventListener('hashchange', () => setTimeout(() => done(counter())), {once: true}); act(); });";

/// Opens a command's page on a narrow screen, and gives the value of `steps`, a JavaScript expression.
fn drive(scratch: &Scratch, command: &str, fragment: &str, steps: &str) -> Value {
    let page = scratch.try_sh(&format!("effectivefs {command} --format html")).out;
    let report = "document.body.dataset.result = encodeURIComponent(JSON.stringify(result))";
    scratch.write(
        "page.html",
        format!("{page}<script>(async () => {{ {ACTIONS} const result = {steps}; {report} }})()</script>"),
    );
    let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let dom = scratch.sh(&format!(
        "chromium --headless {sandbox} {quiet} --user-data-dir=profile --window-size=360,700 --virtual-time-budget=5000 --dump-dom \"file://$PWD/page.html#{fragment}\""
    ));
    let result = dom.split("data-result=\"").nth(1).and_then(|rest| rest.split('"').next());
    let result = result.unwrap_or_else(|| panic!("the steps failed on {dom}"));
    serde_json::from_str(&percent_encoding::percent_decode_str(result).decode_utf8_lossy()).unwrap()
}

#[test]
fn a_page_says_what_the_text_says_and_source_text_stays_text() {
    let scratch = Scratch::new(TREE);
    for command in ["explain global/x.conf", "diff other etc", "drift other etc", "check", "find k"] {
        let steps = "[document.body.innerText, document.title, document.images.length, document.documentElement.scrollWidth <= innerWidth]";
        let seen = drive(&scratch, command, "", steps);
        let text = scratch.try_sh(&format!("effectivefs {command}")).out;
        assert_has(&text, &["owned"]);
        let lines: Vec<&str> = text.lines().map(|line| line.trim_matches([' ', '='])).collect();
        assert_has(seen[0].as_str().unwrap(), &lines);
        assert!(seen[1] != "owned" && seen[2] == 0 && seen[3] == true, "{command}: {seen}");
    }
}

#[test]
fn the_filter_and_the_address_follow_each_other() {
    let steps = "[
        one('#filter').value, counter(),
        type('onerror'), location.hash,
        await after(() => location.hash = 'no-such-word'),
        (type(''), choose('is', 'is:error')),
        (type(''), await after(() => one('article a').click())),
    ].map(text => text.split(' of ')[0])";
    let seen = drive(&Scratch::new(TREE), "check", "%Y-%m", steps);
    assert_eq!(seen, json!(["%Y-%m", "1", "1", "#onerror", "0", "1", "1"]));
}

#[test]
fn a_long_page_draws_a_part_and_can_be_narrowed_to_a_host() {
    let keys = |value: &str| (0..1000).map(|key| format!("k{key} = {value}\n")).collect::<String>();
    let scratch = Scratch::new("");
    for (host, text) in [("a", keys("1") + "odd = 1"), ("b", keys("1")), ("c", keys("2"))] {
        scratch.write(&format!("{host}/system/local/x.conf"), text);
    }
    let steps = "[
        document.querySelectorAll('article').length,
        (one('#more').click(), document.querySelectorAll('article').length),
        (type('k999'), one('article').innerText.includes('k999')),
        (type(''), choose('host', 'host:a').split(' of ')[0]),
    ]";
    assert_eq!(drive(&scratch, "drift a b c", "", steps), json!([400, 800, true, "2"]));
}
