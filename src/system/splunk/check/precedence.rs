//! Walks the contexts of one conf, for settings that change nothing or win only by the name of their app.

use std::sync::Arc;

use super::super::Splunk;
use super::super::context::{ANY_APP, Context, PER_APP, is_global_only};
use super::super::layers::is_shipped;
use super::super::resolve::Extent;
use super::super::users::Roles;
use super::redundant::Redundancy;
use crate::model::{Diagnostic, Document, Node, Severity};
use crate::source::{Reader, split};

pub fn check(
    splunk: &Splunk,
    reader: &Reader,
    conf: &str,
    owners: &[String],
    role_sets: &[Arc<Roles>],
    findings: &mut Vec<Diagnostic>,
) {
    if conf == PER_APP {
        return;
    }
    let mut contexts = vec![Context::Global, Context::App(ANY_APP)];
    contexts.extend(owners.iter().filter_map(|owner| match owner.split('/').collect::<Vec<_>>()[..] {
        ["users", user, app] => Some(Context::User { user, app }),
        [_, app] => Some(Context::App(app)),
        _ => None,
    }));
    let mut redundancy = Redundancy::default();
    for context in contexts.into_iter().filter(|context| *context == Context::Global || !is_global_only(conf)) {
        let resolve = |roles: Option<&Roles>| splunk.document(reader, context, conf, roles, Extent::OwnStanzas);
        let Ok(document) = splunk.roles_in(reader, context).and_then(|roles| resolve(roles.as_deref())) else {
            continue;
        };
        // A setting that an app hides from most users may be the one in effect for those who can't read that app.
        let restricted = role_sets.iter().filter(|_| matches!(context, Context::App(_)));
        restricted.flat_map(|roles| resolve(Some(roles))).for_each(|document| redundancy.add(conf, &document));
        let ties_matter = match context {
            // Knowledge objects are used in app contexts, so a tie in their global merge decides nothing.
            Context::Global => is_global_only(conf) || ["props", "transforms", "limits"].contains(&conf),
            // An app's private conf is read by that app, where its own file wins.
            _ => {
                owners.iter().any(|owner| owner == "system")
                    || ["eventtypes", "macros", "tags", "savedsearches"].contains(&conf)
            }
        };
        redundancy.add(conf, &document);
        find_ties(&document, ties_matter, findings);
    }
    findings.extend(redundancy.findings(reader, conf));
}

fn find_ties(document: &Document, ties_matter: bool, findings: &mut Vec<Diagnostic>) {
    for stanza in document.top().own().values().filter_map(Node::as_map) {
        for (key, node) in stanza.own() {
            let runner_up = node.losers().next();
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
