//! Files and settings that were plainly meant to count, and lie where Splunk does not look.

use super::super::confs::{LIMITS, PROPS, is_global_only, is_index_time_prop, is_per_context_limit};
use super::super::owner::{Owner, Side, read_conf};
use super::super::strays;
use super::dangling::Dangling;
use crate::format::conf::ConfFile;
use crate::model::{Code, Diagnostic, Origin};
use crate::source::Reader;

pub fn check_names(
    reader: &Reader,
    owner: &Owner,
    is_windows: bool,
    findings: &mut Vec<Diagnostic>,
    dangling: &mut Dangling,
) {
    for stray in strays::find(reader, owner) {
        let Some(meant) = stray.meant else { continue };
        // An app may have a conf of its own whose name is close to one of Splunk's.
        let stem = crate::source::split(&stray.path).1.trim_end_matches(".conf");
        let is_declared = stem != stray.conf && matches!(reader.kind(&owner.spec_file(stem)), Ok(Some(_)));
        if is_declared || is_windows && stray.differs_only_in_case {
            continue;
        }
        if let Ok(Some(file)) = read_conf(reader, &stray.path) {
            dangling.excuse(&stray.conf, file.stanzas.keys().cloned());
        }
        let fix = match reader.kind(&meant) {
            Ok(None) => format!("rename it to {meant}"),
            _ => format!("move the settings that you want into {meant}"),
        };
        let message = format!("this file is no part of {}.conf, because {}", stray.conf, stray.cause);
        findings.push(Diagnostic::warning(Code::UnreadFile, Origin::new(stray.path, 0), message, fix));
    }
}

/// One finding for each stanza of a user's file that has settings which splunkd reads only globally.
pub fn check_users_file(file: &ConfFile, conf: &str, app: Option<&Owner>, findings: &mut Vec<Diagnostic>) {
    for (name, stanza) in &file.stanzas {
        let ignored = stanza.settings.iter().find(|setting| match conf {
            PROPS => is_index_time_prop(&setting.key),
            LIMITS => !is_per_context_limit(conf, &[name.clone(), setting.key.clone()]),
            _ => is_global_only(conf),
        });
        let Some(setting) = ignored else { continue };
        let what = if conf == PROPS { "index-time settings".to_owned() } else { format!("{conf}.conf") };
        let message = format!(
            "{} has no effect, because splunkd reads {what} only globally, where a user's files play no part",
            setting.key
        );
        let place = app.map_or("an app's local/".to_owned(), |app| app.conf_file(Side::Local, conf));
        let fix = format!("to use it, move it to {place}, then see that it wins with \"explain global/{conf}.conf\"");
        findings.push(Diagnostic::warning(Code::IgnoredSetting, file.origin(setting.line), message, fix));
    }
}
