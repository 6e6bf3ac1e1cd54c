use serde_json::{Value, json};

use super::installation;
use crate::support::{Scratch, assert_has};

fn firewall() -> Scratch {
    let scratch = Scratch::new("");
    scratch.sh("cp -r \"$REPOSITORY/examples/firewall\" etc");
    scratch
}

const LOG: &str = "trace --format json --client fw1 /var/log/fw/a.log hosts/fw1";

#[test]
fn an_event_goes_from_the_forwarder_to_the_peers() {
    let scratch = firewall();
    let blocked = scratch.json(0, &format!("{LOG} --event 'action=blocked 4000000000001234'"));
    assert_eq!(
        blocked["result"],
        json!({"sourcetype": "fw", "index": "threats", "outputs": ["cluster"], "dropped": false})
    );
    assert_eq!(blocked["transforms"], json!(["drop_debug", "to_threats"]));
    assert_eq!((&blocked["event"], &blocked["uncertain"]), (&json!("action=blocked xxxx1234"), &json!([])));
    assert_eq!(scratch.json(1, &format!("{LOG} --event DEBUG"))["result"]["dropped"], true);
    assert_eq!(scratch.json(0, LOG)["uncertain"].as_array().unwrap().len(), 2);
}

#[test]
fn data_that_is_not_indexed_gives_status_1_and_the_line() {
    let scratch = firewall();
    let trace = |file| scratch.run(1, &format!("trace --client fw1 {file} hosts/fw1"));
    assert_has(&trace("/var/log/fw/a.gz"), &["inputs.conf:4", "no input takes"]);
    scratch.sh("sed -i s/network/netwrok/ etc/deployment-apps/fw_inputs/local/inputs.conf");
    scratch.sh("sed -i /TRANSFORMS/d etc/manager-apps/fw_parsing/default/props.conf");
    assert_has(&trace("/var/log/fw/a.log"), &["no index netwrok on the cluster peers; did you mean network?"]);
    scratch.run(2, "trace /a hosts/nobody");
}

const RULES: &str = "\
[all]\nREGEX = .\nDEST_KEY = queue\nFORMAT = nullQueue
[keep]\nREGEX = keep\nDEST_KEY = queue\nFORMAT = indexQueue
[retype]\nSOURCE_KEY = MetaData:Source\nREGEX = ^source::/log/(\\w+)\nDEST_KEY = MetaData:Sourcetype\nFORMAT = sourcetype::t:$1
[computed]\nINGEST_EVAL = queue=if(a, \"indexQueue\", queue)
[slow]\nREGEX = ^(a+)+\\1$\nDEST_KEY = queue\nFORMAT = nullQueue";

fn on_one_host(props: &str, status: i32, arguments: &str) -> Value {
    let scratch = installation(&format!(
        "-- etc/apps/a/default/inputs.conf\n[monitor:///log]\n-- etc/apps/a/default/transforms.conf\n{RULES}
-- etc/apps/a/default/props.conf\n[source::/log/...]\nsourcetype = t\n[t]\n{props}"
    ));
    scratch.json(status, &format!("trace --format json /log/x {arguments}"))
}

#[test]
fn rules_run_in_splunks_order_and_the_last_write_wins() {
    let props = "RULESET-0 = retype\nTRANSFORMS-b = keep\nTRANSFORMS-B = all\n[t:x]\nTRANSFORMS-again = all";
    let kept = on_one_host(props, 0, "--event keep");
    assert_eq!(kept["transforms"], json!(["all", "keep", "retype"]));
    assert_eq!(kept["result"], json!({"sourcetype": "t:x", "index": "main", "outputs": [], "dropped": false}));
    on_one_host(props, 1, "--event other");
    // Without an event, only the last rule for the queue decides whether its fate is known.
    on_one_host(props, 0, "");
    on_one_host("TRANSFORMS-a = keep, all", 1, "");
}

#[test]
fn what_is_not_evaluated_is_named() {
    let computed = on_one_host("TRANSFORMS-a = all, computed", 0, "--event x");
    assert_has(&computed["uncertain"].to_string(), &["INGEST_EVAL in computed"]);
    let slow = on_one_host("TRANSFORMS-a = slow", 0, &format!("--event {}b", "a".repeat(60)));
    assert_has(&slow["uncertain"].to_string(), &["match limit"]);
}

#[test]
fn search_time_rules_are_those_of_one_app_after_rename() {
    let props = "rename = u\nEXTRACT-old = (?<a>.)\n[u]\nEVAL-b = 1\nEXTRACT-new = (?<b>x)";
    let steps = |folder| on_one_host(props, 0, &format!("{folder} --event x"))["steps"].to_string();
    let in_own_app = steps("apps/a");
    assert!(in_own_app.find("extracts b").unwrap() < in_own_app.find("EVAL-b").unwrap());
    assert!(!in_own_app.contains("EXTRACT-old") && !steps("").contains("EXTRACT-new"));
}
