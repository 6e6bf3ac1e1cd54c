//! Settings that change nothing, and settings that win only by the name of their app.

use foldhash::HashMap;

use super::super::Splunk;
use super::super::context::{ANY_APP, Context, PER_APP, is_global_only};
use super::super::layers::is_shipped;
use super::super::resolve::Extent;
use crate::model::{Diagnostic, Document, Node, Origin, Severity};
use crate::source::{Reader, split};

pub fn check(splunk: &Splunk, reader: &Reader, conf: &str, owners: &[String], findings: &mut Vec<Diagnostic>) {
    if conf == PER_APP {
        return;
    }
    let mut contexts = vec![Context::Global, Context::App(ANY_APP)];
    contexts.extend(owners.iter().filter_map(|owner| match owner.split('/').collect::<Vec<_>>()[..] {
        ["users", user, app] => Some(Context::User { user, app }),
        [_, app] => Some(Context::App(app)),
        _ => None,
    }));
    // For each local setting that wins somewhere: what would take its place, or `None` once it is needed.
    let mut replacements: HashMap<Origin, Option<Origin>> = HashMap::default();
    for context in contexts.into_iter().filter(|context| *context == Context::Global || !is_global_only(conf)) {
        let Ok(document) = splunk.document(reader, context, conf, None, Extent::OwnStanzas) else { continue };
        let ties_matter = match context {
            // Knowledge objects are used in app contexts, so a tie in their global merge decides nothing.
            Context::Global => is_global_only(conf) || ["props", "transforms", "limits"].contains(&conf),
            // An app's private conf is read by that app, where its own file wins.
            _ => {
                owners.iter().any(|owner| owner == "system")
                    || ["eventtypes", "macros", "tags", "savedsearches"].contains(&conf)
            }
        };
        examine(&document, ties_matter, &mut replacements, findings);
    }
    for (origin, replacement) in
        replacements.into_iter().filter_map(|(origin, replacement)| Some((origin, replacement?)))
    {
        let message = format!("without this line, {replacement} would give the same value");
        findings.push(
            Diagnostic::warning("redundant", origin, message, "delete it, unless it is there to pin the value")
                .rated(Severity::Note),
        );
    }
}

fn examine(
    document: &Document,
    ties_matter: bool,
    replacements: &mut HashMap<Origin, Option<Origin>>,
    findings: &mut Vec<Diagnostic>,
) {
    for stanza in document.top().own().values().filter_map(Node::as_map) {
        for (key, node) in stanza.own() {
            let runner_up = node.losers().next();
            if node.origin.file.contains("/local/") && !node.origin.file.starts_with("apps/learned/") {
                // Exactly what a merge without this line gives: the next in rank, or else what the stanza inherits.
                let next = runner_up.map(|(loser, _)| loser).or(stanza.get_inherited(&key.name));
                let replacement = next
                    .filter(|next| next.value == node.value && next.origin.file != node.origin.file)
                    .map(|next| next.origin.clone());
                let known = replacements.entry(node.origin.clone()).or_insert_with(|| replacement.clone());
                *known = known.take().filter(|_| replacement.is_some());
            }
            let Some((loser, reason)) =
                runner_up.filter(|(loser, reason)| reason.is_by_name() && loser.value != node.value)
            else {
                continue;
            };
            let app = split(split(&node.origin.file).0).0;
            // Digits or a run of one letter before an app's name are how administrators choose an order on purpose.
            let is_deliberate =
                matches!(split(app).1.as_bytes(), [b'0'..=b'9', ..] | [b'A', b'A', ..] | [b'z', b'z', ..]);
            let message = format!("{} beats a different value at {} only because {reason}", key.name, loser.origin);
            let tie = Diagnostic::warning(
                "name-order",
                node.origin.clone(),
                message,
                "set it in one app only, or in a local/ that outranks both",
            );
            findings.push(tie.rated(if !ties_matter || is_deliberate || is_shipped(&loser.origin.file) {
                Severity::Note
            } else {
                Severity::Warning
            }));
        }
    }
}
