//! Which stanzas that come or go whole still matter to the rest of the host.

use bstr::ByteSlice;
use foldhash::HashSet;

use crate::model::{Map, Node};
use crate::system::compare::{Both, Difference, Standing};
use crate::system::splunk::confs::{is_global_only, is_true};
use crate::system::splunk::links::permissions::PERMISSIONS;

/// A stanza whose name starts so matches the events of other stanzas.
const PATTERNS: [&str; 5] = ["source::", "host::", "rule::", "delayedrule::", "(?"];
/// Every stanza of these adds a program that searches can run.
const PROGRAMS: [&str; 2] = ["commands", "alert_actions"];

/// `stanzas` holds those of the two documents that were compared.
pub fn judge(conf: &str, documents: Both, stanzas: [&Map; 2], differences: &mut [Difference]) {
    if differences.iter().all(|difference| difference.standing == Standing::Connected) {
        return;
    }
    // `[tcpout]` is the parent of `[tcpout:a]`.
    let names = documents.into_iter().flat_map(|document| document.top().own().keys());
    let parents: HashSet<&[u8]> = names.filter_map(|key| Some(&key.name[..key.name.find_byte(b':')?])).collect();
    for in_stanza in differences.chunk_by_mut(|a, b| a.path[0] == b.path[0] && a.standing == b.standing) {
        if in_stanza[0].standing == Standing::Connected {
            continue;
        }
        let name = &in_stanza[0].path[0];
        let is_pattern = PATTERNS.iter().any(|start| name.starts_with(start.as_bytes()));
        // A new rule changes who may do what with an object that may have been there all along.
        let standing = if is_pattern || parents.contains(&**name) || conf == PERMISSIONS {
            Standing::Connected
        } else if stanzas.iter().filter_map(|top| top.get(name)).any(|stanza| is_active(conf, stanza)) {
            Standing::Active
        } else {
            Standing::Standalone
        };
        for difference in in_stanza {
            difference.standing = standing;
        }
    }
}

/// The global confs hold the inputs, ports, outputs, roles and endpoints.
fn is_active(conf: &str, stanza: &Node) -> bool {
    let is_on = |key| stanza.child(key).and_then(Node::as_str).is_some_and(is_true);
    let runs = match conf {
        "savedsearches" => is_on("enableSched") || is_on("auto_summarize"),
        "datamodels" => is_on("acceleration"),
        "searchbnf" | "sourcetypes" => false,
        _ => is_global_only(conf) || PROGRAMS.contains(&conf),
    };
    runs && !is_on("disabled")
}
