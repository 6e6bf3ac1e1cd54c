use super::{installation, plant};
use crate::support::{Scratch, assert_has};

const NEIGHBOURS: &str = "\
-- etc/apps/shared/metadata/default.meta\n[]\nexport = system
-- etc/apps/shared/default/macros.conf\n[one(1)]\nargs = x\ndefinition = $x$
-- etc/apps/shared/default/transforms.conf\n[owners]\nfilename = owners.csv\n[fields]\nREGEX = (?<a>.)
-- etc/apps/shared/lookups/owners.csv
-- etc/apps/shared/default/indexes.conf\n[network]\n[closed]\ndisabled = 1
-- etc/apps/private/default/macros.conf\n[hidden]\ndefinition = x
-- etc/apps/private/default/transforms.conf\n[drop]\nREGEX = .\nDEST_KEY = queue\nFORMAT = nullQueue
-- etc/apps/off/default/app.conf\n[install]\nstate = disabled
-- etc/apps/off/default/macros.conf\n[of_disabled_app]\ndefinition = x
-- etc/users/u/a/local/macros.conf\n[of_user]\ndefinition = x
-- etc/apps/a/lookups/own.csv
-- etc/apps/a/bin/poll.sh
";

#[test]
fn each_kind_of_reference_is_followed() {
    let cases = r#"
        props | error missing-target | [t]¶!TRANSFORMS-a = drop, nothing
        props | error missing-target | [t]¶!LOOKUP-a = nothing ip
        props | error not-exported | [t]¶!REPORT-a = drop
        props | warning unfit-target | [t]¶!LOOKUP-a = fields ip
        props | warning unfit-target | [t]¶!TRANSFORMS-a = fields
        props | - | [t]¶TRANSFORMS-a = drop¶REPORT-a = fields¶LOOKUP-a = owners ip¶TRANSFORMS-off =
        transforms | warning missing-file | [t]¶!filename = nothing.csv
        transforms | error missing-target | [t]¶!collection = nothing
        transforms | error missing-index | [t]¶REGEX = .¶DEST_KEY = _MetaData:Index¶!FORMAT = nothing
        inputs | error missing-index | [monitor:///a]¶!index = nothing
        inputs | warning unfit-target | [monitor:///a]¶!index = closed
        inputs | error missing-target | [monitor:///a]¶!_TCP_ROUTING = nothing
        inputs | warning missing-file | ![script://./bin/pol.sh]
        inputs | - | [monitor:///a]¶index = nothing¶disabled = 1¶[script://./bin/poll.sh -v]¶index = main¶_TCP_ROUTING = *
        outputs | error missing-target | [tcpout]¶!defaultGroup = b¶[tcpout:a]¶server = a:1
        indexes | error missing-target | [i]¶!homePath = volume:hot/i¶coldPath = /c¶thawedPath = /t
        savedsearches | error missing-target | [s]¶!search = `one(a, b)`
        savedsearches | error not-exported | [s]¶!search = `hidden`
        savedsearches | error missing-target | [s]¶!search = `of_disabled_app`
        savedsearches | error missing-target | [s]¶!search = `of_user`
        savedsearches | error missing-target | [s]¶!search = a [| inputlookup append=t nothing]
        savedsearches | error missing-target | [s]¶!search = eventtype="nothing"
        savedsearches | error missing-target | [s]¶!search = | savedsearch "No such"
        savedsearches | error missing-target | [s]¶!action.emial = 1
        savedsearches | warning missing-index | [s]¶!search = index=netwrok
        savedsearches | note missing-target | [s]¶!search = `nothing`¶disabled = 1
        savedsearches | - | [s]¶search = index=other "`a`" ```not `b` here``` `one("x, y")` `m_$x$` | eval eventtype=c
        savedsearches | - | [s]¶search = | inputlookup made.csv¶[w]¶search = a | outputlookup made.csv
        tags | error missing-target | ![eventtype=nothing]¶web = enabled
        authorize | error missing-target | [role_r]¶!importRoles = user;nothing
        authorize | warning missing-index | [role_r]¶!srchIndexesAllowed = net*;main;nothing
    "#;
    plant(&installation(NEIGHBOURS), cases);
}

#[test]
fn a_partial_source_gives_notes_unless_the_slip_is_plain() {
    let cases = "
        props | note missing-target | [t]¶!REPORT-a = nothing
        macros | warning missing-target | [errors]¶definition = a¶[m]¶!definition = `erorrs`
        inputs | note missing-index | [monitor:///a]¶!index = web
        inputs | warning missing-index | [monitor:///a]¶!index = mian
        inputs | note missing-file | ![script://./bin/x.sh]
    ";
    plant(&Scratch::new("-- etc/apps/a/default/app.conf"), cases);
    let forwarder = installation("-- etc/system/local/outputs.conf\n[tcpout:a]\nserver = a:1");
    plant(&forwarder, "inputs | note missing-index | [monitor:///a]¶!index = web");
}

const ADDON: &str = "-- etc/apps/a/default/props.conf\n[t]\nLOOKUP-a = owners ip
-- etc/apps/a/default/transforms.conf\n[owners]\nfilename = o.csv\n-- etc/apps/a/lookups/o.csv\n";

#[test]
fn what_is_shared_needs_all_that_it_uses_shared() {
    let with_rules = |rules: &str| installation(&format!("{ADDON}-- etc/apps/a/metadata/default.meta\n{rules}"));
    let half = with_rules("[props]\nexport = system\n[transforms]\nexport = system");
    assert_eq!(half.findings(""), ["warning not-exported apps/a/default/transforms.conf:2"]);
    assert_has(&half.run(1, "check"), &["apps/a/lookups/o.csv", "[lookups/o.csv] in apps/a/metadata/local.meta"]);
    half.add("-- etc/apps/a/metadata/local.meta\n[lookups/o.csv]\nexport = system");
    assert_eq!(half.findings(""), [""; 0]);
    let guarded = with_rules("[lookups]\naccess = read : [ admin ]");
    assert_eq!(guarded.findings(""), ["warning not-readable apps/a/default/transforms.conf:2"]);
    let slip = with_rules("[]\naccess = read : [ * ], write : [ amdin ]");
    assert_eq!(slip.findings(""), ["warning missing-target apps/a/metadata/default.meta:2"]);
}

#[test]
fn dashboards_are_searched_in_both_formats() {
    let scratch = installation(
        r#"-- etc/apps/a/default/data/ui/views/simple.xml
<form><!-- <query>`commented`</query> -->
<search><query>a &gt; 1 `gone` `$token$`</query></search>
<search ref="No report"/></form>
-- etc/apps/a/default/data/ui/views/studio.xml
<dashboard version="2"><definition><![CDATA[{
"query": "\"x\" | lookup lost a"}]]></definition></dashboard>
-- etc/apps/a/default/data/ui/views/mended.xml
<query>`old`</query>
-- etc/apps/a/local/data/ui/views/mended.xml"#,
    );
    let at = |place| format!("error missing-target apps/a/default/data/ui/views/{place}");
    assert_eq!(scratch.findings(""), ["simple.xml:2", "simple.xml:3", "studio.xml:2"].map(at));
}

#[test]
fn one_mistake_gives_one_finding() {
    let cases = "
        savedsearches | error missing-target | [a]¶!search = `gone`¶[b]¶search = `gone`¶[c]¶search = `gone`
        outputs | error bad-stanza | [tcpout]¶defaultGroup = a¶![tcpout-a]¶server = a
        inputs | warning inline-comment | [monitor:///a]¶!index = main # why
    ";
    plant(&installation(""), cases);
    let unread = installation(&ADDON.replace("transforms.conf", "transform.conf"));
    assert_eq!(unread.findings(""), ["warning unread-file apps/a/default/transform.conf"]);
    let overridden =
        "-- etc/apps/a/default/props.conf\n[t]\nREPORT-a = gone\n-- etc/apps/a/local/props.conf\n[t]\nREPORT-a =";
    assert_eq!(installation(overridden).findings(""), [""; 0]);
}

#[test]
fn a_forwarders_index_is_sought_on_the_peers() {
    let scratch = Scratch::new("");
    scratch.sh("cp -r \"$REPOSITORY/examples/firewall\" etc");
    assert_eq!(scratch.findings(""), [""; 0]);
    scratch.sh("sed -i s/network/web/ etc/deployment-apps/fw_inputs/local/inputs.conf");
    assert_eq!(scratch.findings(""), ["error missing-index deployment-apps/fw_inputs/local/inputs.conf:2"]);
}
