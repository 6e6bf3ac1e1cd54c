//! What `explain` adds: where a value's references lead, a search with its macros expanded, and the spec's default.

use super::expand::expand;
use super::resolver::{Outcome, Resolver};
use super::site::Site;
use super::table::{self, Kind, Reference, Setting, Use};
use crate::model::{Document, Node, Result, Text};
use crate::source::Reader;
use crate::system::Cause;
use crate::system::splunk::apps::shared_owners;
use crate::system::splunk::confs::is_index_time;
use crate::system::splunk::context::Context;
use crate::system::splunk::host::Host;
use crate::system::splunk::metadata::{encode, export_advice};
use crate::system::splunk::resolve::Extent;
use crate::system::splunk::spec::Spec;

pub fn remarks(
    host: &Host,
    reader: &Reader,
    context: Context,
    conf: &str,
    document: &Document,
    key: &[Text],
) -> Result<Vec<Cause>> {
    let stanza = key.first().and_then(|name| document.root.child(&**name)?.as_map());
    let settings: Vec<(Text, &Node)> = match (stanza, key) {
        (Some(stanza), [_]) => stanza.own().iter().map(|(key, node)| (key.name.clone(), node)).collect(),
        (_, [name, key]) => match stanza.and_then(|stanza| stanza.get(key)) {
            Some(node) => vec![(key.clone(), node)],
            None => return Ok(Vec::from_iter(default_in_spec(host, reader, conf, name, key))),
        },
        _ => Vec::new(),
    };
    let Some(stanza) = stanza else { return Ok(Vec::new()) };
    let (site, stanza_name, mut remarks) = (Site::new(host, reader)?, key[0].lossy(), Vec::new());
    let resolver = Resolver::new(&site, reader);
    let mut references = Vec::from_iter(table::in_stanza_name(conf, &stanza_name).map(|found| (context, found)));
    let mut expansions = Vec::new();
    for (name, node) in &settings {
        let (key, value) = (name.lossy(), node.as_str().unwrap_or_default());
        let setting = Setting { conf, stanza_name: &stanza_name, stanza, key: &key, value };
        let context =
            if is_index_time(conf, Some(stanza), name) { Context::Global } else { context.effective_for(conf) };
        references.extend(table::in_setting(&setting).into_iter().map(|reference| (context, reference)));
        if setting.is_search()
            && let Ok(macros) = visible_in(host, reader, context, Kind::Macro)
        {
            expansions.extend(expand(value, &macros).map(|text| format!("with its macros expanded, {key} is: {text}")));
        }
    }
    let mut seen = foldhash::HashSet::default();
    for (context, reference) in references {
        if reference.usage == Use::Needs && seen.insert((reference.kind, reference.name.clone())) {
            // The key's own explanation stands even where the other end can't be read.
            remarks.push(follow(&resolver, context, &reference).unwrap_or_else(|error| Cause {
                origin: None,
                message: format!("the {} {} could not be followed: {error}", reference.kind.noun(), reference.name),
            }));
        }
    }
    remarks.extend(expansions.into_iter().map(|message| Cause { origin: None, message }));
    Ok(remarks)
}

/// The objects of one kind as a context sees them, with its user's roles applied.
fn visible_in(host: &Host, reader: &Reader, context: Context, kind: Kind) -> Result<std::sync::Arc<Document>> {
    let context = context.effective_for(kind.conf());
    host.document(reader, context, kind.conf(), host.roles_in(reader, context)?.as_deref(), Extent::Whole)
}

fn follow(resolver: &Resolver, context: Context, reference: &Reference) -> Result<Cause> {
    let Reference { kind, name, .. } = reference;
    let (what, site) = (format!("the {} {name}", kind.noun()), resolver.site);
    let (origin, message) = match resolver.resolve(context, reference)? {
        Outcome::Found(definition) => {
            let host = if *kind == Kind::Index { site.indexing_host() } else { site.host };
            match visible_in(host, resolver.reader, context, *kind)?.root.child(reference.stanza()) {
                Some(stanza) => (Some(stanza.origin.clone()), format!("{what} is defined here")),
                None => {
                    let view = context.view_path(kind.conf());
                    let message =
                        format!("{what} is defined here, but an access rule hides it; explain {view} says which");
                    (Some(definition.origin), message)
                }
            }
        }
        Outcome::Stock => (None, format!("{what} comes with Splunk")),
        Outcome::Private(definition) => {
            let advice = export_advice(&definition.owner, &format!("{}/{}", kind.conf(), encode(name.as_bytes())));
            (Some(definition.origin), format!("{what} is defined here, but its app does not export it; {advice}"))
        }
        Outcome::OutOfReach(definition) => {
            let message = format!("{what} is defined here, but {}", definition.why_out_of_reach());
            (Some(definition.origin), message)
        }
        Outcome::Missing { near: Some(near) } => (None, format!("{what} is not defined; did you mean {near}?")),
        Outcome::Missing { near: None } => match site.blind_spot(*kind) {
            Some(why) => (None, format!("{what} is not defined here; {why}")),
            None => (None, format!("{what} is not defined")),
        },
    };
    Ok(Cause { origin, message })
}

fn default_in_spec(host: &Host, reader: &Reader, conf: &str, stanza: &[u8], key: &[u8]) -> Option<Cause> {
    for owner in shared_owners(reader, &host.layout).ok()? {
        let Ok(Some(spec)) = Spec::read(reader, &owner, conf) else { continue };
        let sections = spec.sections().iter().filter(|section| section.applies_to(stanza));
        for declaration in sections.flat_map(|section| &section.declarations) {
            if !declaration.prefix().is_empty()
                && declaration.declares(key)
                && let Some(default) = declaration.default()
            {
                let message = format!("the spec says of {}: \"{default}\"", declaration.key);
                return Some(Cause { origin: Some(declaration.origin.clone()), message });
            }
        }
    }
    None
}
