//! Finds the other end of a reference, in the context that uses it.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::catalog::Catalog;
pub use super::catalog::Definition;
use super::site::Site;
use super::spelling::is_slip;
use super::spl::{split_arity, with_arity};
use super::table::{Kind, Reference};
use crate::model::Result;
use crate::source::Reader;
use crate::system::splunk::apps::{self, Apps};
use crate::system::splunk::context::Context;
use crate::system::splunk::host::Host;
use crate::system::splunk::owner::Owner;

const MAX_ARITY: usize = 20;

/// Every Splunk has these, so a source that leaves out system/default has them too.
const STOCK_INDEXES: &[&str] = &[
    "main",
    "history",
    "summary",
    "_audit",
    "_configtracker",
    "_dsappevent",
    "_dsclient",
    "_dsphonehome",
    "_internal",
    "_introspection",
    "_metrics",
    "_metrics_rollup",
    "_telemetry",
    "_thefishbucket",
];
/// `sc_admin` is Splunk Cloud's, and apps name it in order to run there too.
const STOCK_ROLES: &[&str] = &["admin", "can_delete", "power", "sc_admin", "splunk-system-role", "user"];

pub enum Outcome {
    Found(Definition),
    /// Part of Splunk itself, in a source that does not show where.
    Stock,
    /// Another app has it, and does not export it.
    Private(Definition),
    /// Only a disabled app or some user has it.
    OutOfReach(Definition),
    Missing {
        /// A name that is visible, and so close that it was plainly meant.
        near: Option<String>,
    },
}

/// Whose definitions a catalog has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shelf {
    Host,
    Indexers,
    DisabledAndUsers,
}

pub struct Resolver<'a> {
    pub site: &'a Site<'a>,
    pub reader: &'a Reader<'a>,
    /// The reader's cache has them too, but takes longer to ask than most references take to resolve.
    catalogs: RefCell<HashMap<(Shelf, &'static str), Arc<Catalog>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(site: &'a Site<'a>, reader: &'a Reader<'a>) -> Resolver<'a> {
        Resolver { site, reader, catalogs: RefCell::default() }
    }

    /// `context` is where the reference is used. Targets that splunkd reads only globally are sought there.
    pub fn resolve(&self, context: Context, reference: &Reference) -> Result<Outcome> {
        let (kind, stanza) = (reference.kind, reference.stanza());
        let (context, name) = (context.effective_for(kind.conf()), stanza.as_bytes());
        if let Some(user) = self.site.host.layout.user_in(context) {
            let load = |reader: &Reader| Catalog::load(reader, vec![user.clone()], kind.conf());
            if let Some(own) = self.reader.cached(&[&user.cache_key(), kind.conf()].concat(), load)?.anywhere(name) {
                return Ok(Outcome::Found(own.clone()));
            }
        }
        let catalog = self.catalog_for(kind)?;
        if let Some(definition) = catalog.visible(context, name) {
            return Ok(Outcome::Found(definition.clone()));
        }
        if stock_names(kind).contains(&&*reference.name) {
            return Ok(Outcome::Stock);
        }
        if let Some(definition) = catalog.anywhere(name) {
            return Ok(Outcome::Private(definition.clone()));
        }
        // These only add to the message, so a user's folder that can't be read must not fail it.
        if let Ok(elsewhere) = self.catalog(Shelf::DisabledAndUsers, kind.conf())
            && let Some(definition) = elsewhere.anywhere(name)
        {
            return Ok(Outcome::OutOfReach(definition.clone()));
        }
        Ok(Outcome::Missing { near: near_name(&catalog, context, reference) })
    }

    /// A definition that every app sees.
    pub fn shared(&self, reference: &Reference) -> Result<Option<Definition>> {
        Ok(self.catalog_for(reference.kind)?.shared(reference.stanza().as_bytes()).cloned())
    }

    /// Sorted, and empty if there are more than `most`.
    pub fn names_if_few(&self, kind: Kind, most: usize) -> Result<Vec<String>> {
        let catalog = self.catalog_for(kind)?;
        if catalog.names().len() > most {
            return Ok(Vec::new());
        }
        let defined = catalog.names().filter_map(|name| Some(name.lossy().strip_prefix(kind.prefix())?.to_owned()));
        let mut names: Vec<String> = defined.chain(stock_names(kind).iter().map(|name| name.to_string())).collect();
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    fn catalog_for(&self, kind: Kind) -> Result<Arc<Catalog>> {
        self.catalog(if kind == Kind::Index { Shelf::Indexers } else { Shelf::Host }, kind.conf())
    }

    fn catalog(&self, shelf: Shelf, conf: &'static str) -> Result<Arc<Catalog>> {
        if let Some(catalog) = self.catalogs.borrow().get(&(shelf, conf)) {
            return Ok(catalog.clone());
        }
        let host = if shelf == Shelf::Indexers { self.site.indexing_host() } else { self.site.host };
        let is_out_of_reach = shelf == Shelf::DisabledAndUsers;
        let key = host.layout.cache_key(&format!("{conf} {is_out_of_reach}"));
        let catalog = self.reader.cached(&key, |reader| {
            let owners =
                if is_out_of_reach { out_of_reach(host, reader)? } else { apps::shared_owners(reader, &host.layout)? };
            Catalog::load(reader, owners, conf)
        })?;
        self.catalogs.borrow_mut().insert((shelf, conf), catalog.clone());
        Ok(catalog)
    }
}

fn out_of_reach(host: &Host, reader: &Reader) -> Result<Vec<Arc<Owner>>> {
    let mut owners = Apps::load(reader, &host.layout)?.all.clone();
    owners.retain(|app| matches!(apps::disabled_by(reader, app), Ok(Some(_))));
    owners.extend(host.owners_of_users(reader)?.into_iter().flatten().flatten());
    Ok(owners)
}

fn stock_names(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Index => STOCK_INDEXES,
        Kind::Role => STOCK_ROLES,
        _ => &[],
    }
}

fn near_name(catalog: &Catalog, context: Context, reference: &Reference) -> Option<String> {
    let (kind, name) = (reference.kind, &*reference.name);
    let is_visible = |name: &str| catalog.visible(context, [kind.prefix(), name].concat().as_bytes()).is_some();
    let mut guesses: Vec<String> = match kind {
        Kind::Macro => (0..=MAX_ARITY).map(|arity| with_arity(split_arity(name).0, arity)).collect(),
        Kind::LookupFile => vec![format!("{name}.csv")],
        _ => Vec::from_iter(name.strip_prefix(kind.prefix()).map(str::to_owned)),
    };
    let stanza = reference.stanza();
    for near in catalog.near(stanza.as_bytes()).filter_map(|near| near.strip_prefix(kind.prefix().as_bytes())) {
        if is_slip(name.as_bytes(), near) {
            guesses.push(String::from_utf8_lossy(near).into_owned());
        }
    }
    let stock = stock_names(kind).iter().find(|stock| is_slip(name.as_bytes(), stock.as_bytes()));
    guesses.into_iter().find(|guess| is_visible(guess)).or(stock.map(|stock| stock.to_string()))
}
