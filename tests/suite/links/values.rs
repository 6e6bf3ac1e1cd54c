use super::{installation, plant};

const SPECS: &str = "\
-- etc/system/README/server.conf.spec
[general]
on = <boolean>
size = <non-negative integer>
* Set it to \"unlimited\" for no limit.
age = <integer>
queue = <integer>[KB|MB] | auto
mode = [fast|slow]
old_uri = <string>
* DEPRECATED. Use the 'new_uri' setting instead.
new_uri = <string>
gone = <string>
* DEPRECATED.
alert.suppress = <boolean>
param.url = <string>
* Default: none
header.<name>.value = <string>
[sslConfig]
cipher = <string>
-- etc/system/default/server.conf
[general]
age = 7d
-- etc/system/README/authorize.conf.spec
[role_<name>]
<capability> = <enabled>
importRoles = <list>
";

#[test]
fn values_and_keys_are_held_to_the_spec() {
    let cases = "
        server | warning bad-value | [general]¶!on = flase
        server | warning bad-value | [general]¶!size = 7d
        server | warning bad-value | [general]¶!size = -5
        server | warning bad-value | [general]¶!queue = 5 megs
        server | warning bad-value | [general]¶!mode = quick
        server | - | [general]¶on = Y¶size = unlimited¶age = 12h¶queue = 5MB¶mode = Fast, slow¶header.a.b.value = 1
        server | warning deprecated-key | [general]¶!old_uri = a
        server | note deprecated-key | [general]¶!old_uri = a¶new_uri = a
        server | note deprecated-key | [general]¶!gone = a
        server | warning invalid-key | [general]¶!alert.supress = 1
        server | warning invalid-key | [general]¶!param.ulr = 1
        server | warning invalid-key | [general]¶!header.a.name = 1
        server | warning invalid-key | [sslConfig]¶!age = 1
        server | error bad-stanza | ![genral]¶on = 1
        server | error wrong-case | ![sslconfig]¶cipher = 1
        authorize | warning invalid-key | [role_a]¶!importRole = user
    ";
    plant(&installation(SPECS), cases);
}

#[test]
fn small_grammars_need_no_spec() {
    let cases = r#"
        props | error bad-regex | [t]¶!EXTRACT-a = (?<a>\d+
        props | warning bad-regex | [t]¶!EXTRACT-a = (\d+) in uri
        props | warning bad-regex | [t]¶!LINE_BREAKER = \n
        props | warning bad-pattern | ![source::/a/*(b]
        props | warning bad-value | [t]¶!SEDCMD-a = s/a/b
        props | warning bad-value | [t]¶!FIELDALIAS-a = a b
        props | warning bad-value | [t]¶!TZ = America/NewYork
        props | warning bad-value | [t]¶!TIME_FORMAT = yyyy-MM-dd
        props | warning bad-value | [t]¶!EVAL-a = if(a, "b)", c
        props | warning bad-value | [t]¶!SHOULD_LINEMERGE = maybe
        props | - | [t]¶EXTRACT-a = (?P<a>[\w-.]++)\K(?|(b)|(c)) in uri¶EXTRACT-b = [[access-request]]¶TZ = CEST
        props | - | [t]¶SEDCMD-a = s/a\/b/\1/g y/ab/cd/¶FIELDALIAS-a = "a b" as c d{}.e ASNEW f¶KV_MODE = multi_x
        transforms | error bad-value | [t]¶REGEX = .¶DEST_KEY = queue¶!FORMAT = nullqueue
        transforms | error bad-value | [t]¶REGEX = .¶!DEST_KEY = MetaData:Index¶FORMAT = main
        transforms | error bad-value | [t]¶REGEX = (.)¶DEST_KEY = MetaData:Host¶!FORMAT = $1
        transforms | warning bad-value | [t]¶REGEX = (.)¶!FORMAT = a::$1 b::$2
        transforms | warning incomplete-stanza | [t]¶!DEST_KEY = queue¶FORMAT = nullQueue
        inputs | error bad-regex | [monitor:///a]¶!whitelist = *.log
        savedsearches | warning bad-value | [s]¶!cron_schedule = 0 24 * * *
        savedsearches | warning bad-value | [s]¶!dispatch.earliest_time = -1hrz
        savedsearches | warning bad-value | [s]¶!search = a="b
        savedsearches | warning incomplete-stanza | [s]¶!enableSched = 1
        savedsearches | - | [s]¶enableSched = 1¶cron_schedule = */5 0-6,22 * * mon-fri¶dispatch.earliest_time = -1mon@w1+2h
        macros | warning bad-value | [m(2)]¶!args = a
        macros | warning bad-value | [m]¶!definition = `m`
        authorize | warning bad-value | [role_a]¶!importRoles = user,power
        outputs | warning bad-value | [tcpout:a]¶!server = idx1
        indexes | error shared-path | [a]¶homePath = /a¶coldPath = /b¶thawedPath = /c¶[b]¶!homePath = /a/¶coldPath = /b¶thawedPath = /d
        indexes | warning incomplete-stanza | ![a]¶homePath = /a
    "#;
    plant(&installation(""), cases);
}

#[test]
fn a_stanza_that_is_nearly_splunks_is_the_mistake() {
    let cases = "
        inputs | error bad-stanza | ![moniter:///a]¶index = nothing
        inputs | error bad-stanza | ![monitor:/a]
        inputs | warning bad-stanza | ![udp://70000]
        props | error bad-stanza | ![source:/a]
        props | error bad-stanza | ![sourcetype::a]
        props | - | [source:code]¶[host_metrics]¶[hosts]¶[source::/a (b)/*.log]
        authorize | error bad-stanza | ![role-a]
        indexes | warning bad-stanza | ![Web]
        tags | warning bad-stanza | ![login]¶a = enabled
        tags | warning bad-stanza | ![host=a b]¶a = enabled
    ";
    plant(&installation(""), cases);
}
