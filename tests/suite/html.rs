//! The pages, as headless Chromium shows them.

use crate::support::{Scratch, assert_has};

const TREE: &str = "-- etc/system/local/x.conf
[apple]
k = <img src=x onerror=\"document.title='owned'\">
k = </code><script>document.title='owned'</script>
[pear]
k = 1
k = 2
-- other/system/local/x.conf
[apple]
[pear]";

#[test]
fn source_text_stays_text_and_the_filter_hides_the_rest() {
    let scratch = Scratch::new(TREE);
    let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    for (command, filter) in [
        ("explain global/x.conf", "apple"),
        ("diff other etc", "apple"),
        ("drift other etc", "apple"),
        ("check", "onerror"),
    ] {
        scratch.try_sh(&format!("effectivefs {command} --format html > page.html"));
        let page = scratch.sh(&format!("chromium --headless {sandbox} {quiet} --user-data-dir=profile --dump-dom \"file://$PWD/page.html#{filter}\""));
        assert_has(&page, &["&lt;", "<output id=\"shown\">1 of ", "<article hidden"]);
        assert!(
            !page.contains("<title>owned") && !page.contains("<img") && page.matches("<script>").count() == 1,
            "{command}: {page}"
        );
    }
}
