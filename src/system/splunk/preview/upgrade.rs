//! The local settings that an upgrade leaves in need of a look.

use std::sync::Arc;

use super::super::apps::shared_owners;
use super::super::confs::{PER_APP, is_global_only};
use super::super::context::Context;
use super::super::layout::Layout;
use super::super::owner::{Owner, Side, read_conf};
use super::super::spec::Spec;
use super::Version;
use crate::format::conf::{ConfFile, DEFAULT_STANZA};
use crate::model::{Document, Node, Origin, Result, Text, ViewPath};
use crate::source::{Reader, split};
use crate::system::compare::{Notice, NoticeKind};

/// Each comes with a view of the host that shows it. A view that fails is reported when it is compared.
pub fn notes(
    versions: [Version; 2],
    layouts: &[Option<Arc<Layout>>; 2],
    conf: &str,
) -> Result<Vec<(ViewPath, Notice)>> {
    let [Some(old), Some(new)] = layouts else { return Ok(Vec::new()) };
    let ([was, now], mut notes) = (versions, Vec::new());
    let hosts = [was.splunk.host.with_layout(old), now.splunk.host.with_layout(new)];
    let specs = [specs_of(was.reader, old, conf)?, specs_of(now.reader, new, conf)?];
    let mut owners = shared_owners(now.reader, new)?;
    owners.extend(hosts[1].owners_of_users(now.reader)?.into_iter().flatten().flatten());
    for owner in owners.iter().filter(|owner| !owner.is_learned() && !new.is_from_base(owner) && conf != PER_APP) {
        let Ok(Some(file)) = read_conf(now.reader, &owner.conf_file(Side::Local, conf)) else { continue };
        let context = if is_global_only(conf) { Context::Global } else { owner.context() };
        let (Ok(before), Ok(after)) =
            (hosts[0].own_share(was.reader, context, conf, None), hosts[1].own_share(now.reader, context, conf, None))
        else {
            continue;
        };
        let mut found = against_specs(&file, &specs);
        found.extend(against_defaults(&file, &before, &after));
        notes.extend(found.into_iter().map(|note| (context.view_path(conf), note)));
    }
    Ok(notes)
}

fn specs_of(reader: &Reader, layout: &Layout, conf: &str) -> Result<Vec<Arc<Spec>>> {
    let read = |owner: &Arc<Owner>| Spec::read(reader, owner, conf).ok().flatten();
    Ok(shared_owners(reader, layout)?.iter().filter_map(read).collect())
}

fn against_specs(file: &ConfFile, [old, new]: &[Vec<Arc<Spec>>; 2]) -> Vec<Notice> {
    let mut notes = Vec::new();
    for (name, stanza) in &file.stanzas {
        for setting in &stanza.settings {
            let [was, now] =
                [old, new].map(|specs| specs.iter().filter_map(|spec| is_deprecated(spec, name, &setting.key)).min());
            let (kind, what) = match (was, now) {
                (Some(_), None) if !new.is_empty() => {
                    (NoticeKind::KeyGone, "is no longer in the spec, so it may do nothing now")
                }
                (Some(false), Some(true)) => (NoticeKind::KeyDeprecated, "is now deprecated"),
                _ => continue,
            };
            notes.push(Notice::new(kind, format!("[{name}]{} {what}", setting.key), file.origin(setting.line)));
        }
    }
    notes
}

/// `None` where the spec does not declare the key.
fn is_deprecated(spec: &Spec, stanza: &[u8], key: &Text) -> Option<bool> {
    let sections = spec.sections().iter().filter(|section| section.applies_to(stanza));
    let declarations = sections.flat_map(|section| &section.declarations).filter(|declared| declared.declares(key));
    declarations.map(|declared| declared.deprecation().is_some()).min()
}

fn against_defaults(file: &ConfFile, old: &Document, new: &Document) -> Vec<Notice> {
    let mut notes = Vec::new();
    for (name, stanza) in new.top().own() {
        let (name, Some(was)) = (&name.name, old.top().get_exact(name)) else { continue };
        let mut local = stanza
            .as_map()
            .into_iter()
            .flat_map(|keys| keys.own())
            .filter(|(_, node)| node.origin.file == file.path)
            .peekable();
        let Some((_, first)) = local.peek() else { continue };
        let has_defaults = |stanza: &Node| stanza.own_children().any(|node| default_of(node).is_some());
        if **name != *DEFAULT_STANZA && has_defaults(was) && !has_defaults(stanza) {
            let header = file.stanzas.get(name).map_or(first.origin.clone(), |written| file.origin(written.line));
            let message = format!("[{name}] is left behind: the defaults that it adjusted are gone");
            notes.push(Notice::new(NoticeKind::StanzaLeftBehind, message, header));
            continue;
        }
        for (key, node) in local {
            let before = was.as_map().and_then(|keys| keys.get_own(&key.name)).and_then(default_of);
            let Some(after) = default_of(node) else { continue };
            if before.is_some_and(|before| before.value == after.value) || after.value == node.value {
                continue;
            }
            let how = if before.is_some() { "changes" } else { "is new" };
            let message = format!("[{name}]{} hides a default that {how} at {}", key.name, after.origin);
            let values = [("it keeps", Some(node)), ("the default was", before), ("the default is now", Some(after))];
            notes.push(Notice {
                key: [name.clone(), key.name.clone()].into(),
                values: values.into_iter().filter_map(|(words, node)| Some((words, node?.clone()))).collect(),
                ..Notice::new(NoticeKind::HidesChangedDefault, message, node.origin.clone())
            });
        }
    }
    notes
}

/// The strongest of a key's values that comes from a `default/`.
fn default_of(node: &Node) -> Option<&Node> {
    let is_default = |origin: &Origin| Side::named(split(split(&origin.file).0).1) == Some(Side::Default);
    std::iter::once(node).chain(node.losers().map(|(loser, _)| loser)).find(|node| is_default(&node.origin))
}
