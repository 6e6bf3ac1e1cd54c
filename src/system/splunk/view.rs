//! The document that splunkd uses in a context, which is not always that context's plain merge.

use std::sync::Arc;

use super::apps::Apps;
use super::confs::{INPUTS, LIMITS, PER_APP, PER_CONTEXT_LIMIT};
use super::context::Context;
use super::home::may_expand;
use super::host::Host;
use super::resolve::Extent;
use super::roles::Roles;
use crate::model::{Document, Entries, Error, Key, KeyPath, Layer, Node, Result, Syntax, Text, Value};
use crate::source::Reader;
use crate::system::View;

impl Host {
    pub fn view(&self, reader: &Reader, asked: Context, conf: &str) -> Result<View> {
        let context = asked.effective_for(conf);
        let roles = self.roles_in(reader, context)?;
        let caveat = match context {
            Context::User { user, .. } if roles.is_none() => Some(format!(
                "the roles of {user} are unknown, so no access rule is applied; give them with --roles {user}=ROLE"
            )),
            _ if context == asked => None,
            _ if conf == LIMITS => Some(format!(
                "splunkd reads limits.conf only globally, so this is the global view, but for {}",
                PER_CONTEXT_LIMIT[1]
            )),
            _ => Some(format!("splunkd reads {conf}.conf only globally, so this is the global view")),
        };
        let words = match context {
            Context::Global if Apps::load(reader, &self.layout)?.is_cluster_peer() => {
                "global, on a cluster peer".to_owned()
            }
            Context::Global => "global".to_owned(),
            Context::App(app) => format!("app {app}"),
            Context::User { user, app } => format!("user {user} in app {app}"),
        };
        let document = if conf == LIMITS && asked != Context::Global {
            self.limits_in(reader, asked)?
        } else {
            self.document(reader, context, conf, roles.as_deref(), Extent::Whole)?
        };
        Ok(View { path: asked.view_path(conf), context: words, caveat, document })
    }

    /// What a context adds to the wider ones, with no access rule applied unless `roles` are given.
    pub fn own_share(
        &self,
        reader: &Reader,
        context: Context,
        conf: &str,
        roles: Option<&Roles>,
    ) -> Result<Arc<Document>> {
        match conf {
            PER_APP => self.own_files_only(reader, context, conf),
            LIMITS if context != Context::Global => {
                let limit = self.per_context_limit(reader, context)?;
                Ok(Arc::new(with_limit(&Document::empty(Syntax::Conf), limit)))
            }
            _ => self.document(reader, context, conf, roles, Extent::OwnStanzas),
        }
    }

    /// The global limits, with this context's value for the one key that may have its own.
    fn limits_in(&self, reader: &Reader, context: Context) -> Result<Arc<Document>> {
        let global = self.document(reader, Context::Global, LIMITS, None, Extent::Whole)?;
        let limit = self.per_context_limit(reader, context)?;
        let global_limit = global.root.descend(&PER_CONTEXT_LIMIT.map(Text::from));
        if global_limit.map(|node| &node.origin) == limit.as_ref().map(|(node, _)| &node.origin) {
            return Ok(global);
        }
        reader.cached(&self.layout.cache_key(&context.view_path(LIMITS)), |reader| {
            let global = self.document(reader, Context::Global, LIMITS, None, Extent::Whole)?;
            Ok(with_limit(&global, self.per_context_limit(reader, context)?))
        })
    }

    /// The setting, and the layers that set it.
    fn per_context_limit(&self, reader: &Reader, context: Context) -> Result<Option<(Node, Vec<Layer>)>> {
        let document = self.document(reader, context, LIMITS, None, Extent::OwnStanzas)?;
        let Some(node) = super::compare::lookup(&document, &PER_CONTEXT_LIMIT.map(Text::from)) else { return Ok(None) };
        let mut files: foldhash::HashSet<_> = node.discarded().chain([&node]).map(|node| &node.origin.file).collect();
        let mut layers = Vec::new();
        for layer in document.with_bases().flat_map(|document| &document.layers) {
            if files.remove(&layer.file) {
                layers.push(layer.clone());
            }
        }
        Ok(Some((node, layers)))
    }

    /// Reads `[stanza]key`. An input also answers to its name as written, with `$SPLUNK_HOME` or `./bin`.
    pub fn key_in(&self, reader: &Reader, conf: &str, document: &Document, spelt: &[u8]) -> Result<KeyPath> {
        let root = &document.root;
        let as_typed = Syntax::Conf.parse_key(spelt, root)?;
        if conf != INPUTS || root.child(&*as_typed[0]).is_some() || !may_expand(&as_typed[0]) {
            return Ok(as_typed);
        }
        let (paths, written) = (self.paths(reader)?, Text::from(&spelt[1..]));
        let mut found = std::collections::BTreeSet::new();
        for role in document.layers.iter().filter_map(|layer| self.layout.role_of(&layer.file)) {
            let expanded = [b"[", &*paths.expand_input(&written, &role.owner)].concat();
            let path = Syntax::Conf.parse_key(&expanded, root)?;
            if root.child(&*path[0]).is_some() {
                found.insert(path);
            }
        }
        if found.len() > 1 {
            let names: Vec<String> = found.iter().map(|path| format!("[{}]", path[0])).collect();
            let (typed, names) = (&as_typed[0], names.join(", "));
            return Err(Error::Usage(format!("[{typed}] is an input in several apps; ask for one of {names}")));
        }
        Ok(found.pop_first().unwrap_or(as_typed))
    }
}

/// `limits`, with `limit` in place of its own value for that key.
fn with_limit(limits: &Document, limit: Option<(Node, Vec<Layer>)>) -> Document {
    let [stanza_name, key] = PER_CONTEXT_LIMIT.map(Key::from);
    let (mut stanzas, mut layers) = (limits.top().own().clone(), Vec::new());
    if let Some(Node { value: Value::Map(stanza), .. }) = stanzas.get_mut(&stanza_name) {
        stanza.own_mut().remove(&key);
    }
    if let Some((node, own_layers)) = limit {
        let empty = || Node::new(Value::Map(Entries::default().into()), node.origin.clone());
        if let Value::Map(stanza) = &mut stanzas.get_or_insert_with(stanza_name, empty).value {
            stanza.own_mut().insert(key, node);
            stanza.own_mut().sort();
        }
        stanzas.sort();
        layers = own_layers;
        layers.retain(|own| !limits.layers.iter().any(|layer| layer.file == own.file));
    }
    layers.extend_from_slice(&limits.layers);
    Document::new(Syntax::Conf, Document::root_of(stanzas), layers, limits.warnings.clone())
}
