//! A view with its Jinja evaluated.

use std::sync::Arc;

use super::inventory::Inventory;
use super::invocation::Invocation;
use super::jinja::{Doubt, Evaluation, Gaps, Hosts, Scope};
use super::ladder::Subject;
use super::{playbook, sources, views};
use crate::model::{Code, Document, Node, Origin, Result, Syntax, Weigh};
use crate::source::Reader;

pub struct Evaluated {
    pub document: Arc<Document>,
    /// The values that stay as written.
    pub doubts: Vec<(Origin, Doubt)>,
}

impl Weigh for Evaluated {
    fn weight(&self) -> usize {
        self.document.weight() + 64 * self.doubts.len()
    }
}

pub fn load(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Evaluated>> {
    evaluate(invocation, reader, path, false)
}

/// For a report that can say which parts of a result stay as written.
pub fn in_part(invocation: &Invocation, reader: &Reader, path: &str) -> Result<Arc<Evaluated>> {
    evaluate(invocation, reader, path, true)
}

fn evaluate(invocation: &Invocation, reader: &Reader, path: &str, keeps_parts: bool) -> Result<Arc<Evaluated>> {
    reader.cached_if_live(&format!("{keeps_parts}:{path}"), |reader| {
        let (inventory, written) = (sources::load(invocation, reader)?, views::written(invocation, reader, path)?);
        let subject = views::require_subject(&inventory, path)?;
        let mut scope = scope(&inventory, subject, &written);
        if let (Some(_), Subject::Host(host)) = (&invocation.playbook, subject) {
            playbook::for_host(invocation, reader, host)?.widen(&mut scope.gaps);
        }
        let scope = Arc::new(scope);
        let mut evaluation = Evaluation::of_view(None, keeps_parts);
        let mut root = evaluation.all(&scope, &written.root);
        if evaluation.doubts().iter().any(|(_, doubt)| *doubt == Doubt::NeedsHosts) {
            evaluation = Evaluation::of_view(Some(hosts(invocation, reader)?), keeps_parts);
            root = evaluation.all(&scope, &written.root);
        }
        let with_root =
            |root: Node| Document::new(Syntax::Nested, root, written.layers.clone(), written.warnings.clone());
        Ok(Evaluated {
            document: root.map_or(written.clone(), |root| with_root(root).into()),
            doubts: evaluation.doubts(),
        })
    })
}

pub fn scope(inventory: &Inventory, subject: Subject, document: &Document) -> Scope {
    let skipped = document.warnings.iter().find(|warning| warning.code == Code::SkippedSource);
    let gaps = Gaps { unread: skipped.map(|warning| warning.origin.file.clone()), ..Gaps::default() };
    let mut scope = match subject {
        Subject::Host(host) => inventory.scope_of(host, document.root.clone(), gaps),
        // A real member has variables of its own.
        Subject::Group(_) => Scope::new(document.root.clone(), Gaps { is_open: true, ..gaps }),
    };
    if !inventory.is_incomplete {
        scope.magic.insert("groups".into(), inventory.groups_variable().clone());
    }
    scope
}

/// `hostvars` has what the inventory gives a host, and nothing of a play's.
fn hosts(invocation: &Invocation, reader: &Reader) -> Result<Arc<Hosts>> {
    reader.cached("", |reader| {
        let (inventory, mut hosts) = (sources::load(invocation, reader)?, Hosts(Default::default()));
        for (host, name) in inventory.hosts.keys().enumerate() {
            let Ok(document) = views::document(invocation, reader, &views::host_path(name)) else { continue };
            let mut scope = scope(&inventory, Subject::Host(host), &document);
            scope.prefix = Some(Syntax::Nested.spell_exactly(&["hostvars".into(), name.as_str().into()]).to_string());
            scope.gaps.is_open = invocation.playbook.is_some();
            hosts.0.insert(name.clone(), scope.into());
        }
        Ok(hosts)
    })
}
