//! A deployment server: its classes, whom each is for, and the apps that each deploys.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::super::owner::Owner;
use super::client::Field;
use super::lists::List;
use super::pattern::Index;
use crate::model::{Diagnostic, Origin, Weigh, digest};

/// A place in [`Server::lists`].
pub type ListId = usize;

pub struct Server {
    /// In the order of matching.
    pub classes: Vec<Class>,
    pub lists: Vec<List>,
    /// Of every whitelist and blacklist: each pattern's list, and its place there.
    pub names: Index<(ListId, usize)>,
    /// By whitelist, the places of the classes that have it.
    pub classes_of_list: foldhash::HashMap<ListId, Vec<usize>>,
    /// The places of the classes that may take a client who is on no whitelist, each with the field whose lack would
    /// make it so. With `None`, it is always so.
    pub open_classes: Vec<(usize, Option<Field>)>,
    /// The line that turns the server off.
    pub disabled_by: Option<Origin>,
    /// The folders that apps are deployed from.
    pub repositories: Vec<String>,
    /// Mistakes that show without any client.
    pub findings: Vec<Diagnostic>,
}

pub struct Class {
    pub name: String,
    pub origin: Origin,
    pub filter: Filter,
    /// The `continueMatching = false` that keeps its clients out of later classes.
    pub stops: Option<Origin>,
    pub apps: Vec<Deployment>,
}

/// One app of one class.
pub struct Deployment {
    /// With the state that the class imposes.
    pub app: Arc<Owner>,
    pub origin: Origin,
    /// It can only narrow the class. `None` for the whole class.
    pub filter: Option<Filter>,
    pub target: Target,
    pub restarts: bool,
}

/// Where a client puts an app.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Live,
    Peers,
    Members,
    /// Some other folder, such as the deployment-apps of a second server.
    Elsewhere,
}

#[derive(Clone)]
pub struct Filter {
    /// `filterType = blacklist`
    pub takes_unlisted: bool,
    pub whitelist: Option<ListId>,
    pub blacklist: Option<ListId>,
    /// Each of these must match as well.
    pub fields: Vec<(Field, ListId)>,
}

impl Server {
    pub fn add_class(&mut self, class: Class) {
        let (place, filter) = (self.classes.len(), &class.filter);
        let whitelist = filter.whitelist.map(|id| &self.lists[id]);
        if filter.takes_unlisted || whitelist.is_some_and(|list| !list.flaws.is_empty()) {
            self.open_classes.push((place, None));
        }
        self.open_classes.extend(whitelist.iter().flat_map(|list| &list.needs).map(|(field, _)| (place, Some(*field))));
        if let Some(id) = filter.whitelist {
            self.classes_of_list.entry(id).or_default().push(place);
        }
        self.classes.push(class);
    }

    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name == name)
    }

    pub fn deployments(&self) -> impl Iterator<Item = (&Class, &Deployment)> {
        self.classes.iter().flat_map(|class| class.apps.iter().map(move |deployment| (class, deployment)))
    }

    /// Equal for two filters that have the same patterns, in any order.
    pub fn fingerprint(&self, filter: &Filter) -> u128 {
        let texts = |list: ListId| self.lists[list].entries.iter().map(|entry| &entry.text).collect::<BTreeSet<_>>();
        let fields: Vec<_> = filter.fields.iter().map(|(field, list)| (field, texts(*list))).collect();
        digest(&(filter.takes_unlisted, filter.whitelist.map(texts), filter.blacklist.map(texts), fields))
    }

    fn is_unset(&self, list: Option<ListId>) -> bool {
        list.is_none_or(|list| self.lists[list].is_empty())
    }

    fn has_everyone(&self, list: Option<ListId>) -> bool {
        list.is_some_and(|list| self.lists[list].matches_everything())
    }

    pub fn takes_everyone(&self, filter: &Filter) -> bool {
        let (has_everyone, spares_everyone) = (self.has_everyone(filter.whitelist), self.is_unset(filter.blacklist));
        let by_name =
            if filter.takes_unlisted { has_everyone || spares_everyone } else { has_everyone && spares_everyone };
        by_name && filter.fields.iter().all(|(_, list)| self.has_everyone(Some(*list)))
    }

    pub fn takes_nobody(&self, filter: &Filter) -> bool {
        let (has_nobody, bars_everyone) = (self.is_unset(filter.whitelist), self.has_everyone(filter.blacklist));
        if filter.takes_unlisted { has_nobody && bars_everyone } else { has_nobody || bars_everyone }
    }

    /// Whom a filter takes, such as `web* but not web2*, with utsname linux-*`.
    pub fn describe(&self, filter: &Filter) -> String {
        const SHOWN: usize = 6;
        let patterns = |list: Option<ListId>| {
            let written = &self.lists[list?].written;
            let more =
                if written.len() > SHOWN { format!(" and {} more", written.len() - SHOWN) } else { String::new() };
            Some(written[..written.len().min(SHOWN)].join(", ") + &more)
        };
        let mut words = match (filter.takes_unlisted, patterns(filter.whitelist), patterns(filter.blacklist)) {
            (false, None, _) => return "nobody".to_owned(),
            (false, Some(white), None) => white,
            (false, Some(white), Some(black)) => format!("{white} but not {black}"),
            (true, _, None) => "*".to_owned(),
            (true, None, Some(black)) => format!("* but not {black}"),
            (true, Some(white), Some(black)) => format!("* but not {black}, unless {white}"),
        };
        for (field, list) in &filter.fields {
            words += &format!(", with {} {}", field.name(), patterns(Some(*list)).unwrap_or_default());
        }
        words
    }
}

impl Weigh for Server {
    fn weight(&self) -> usize {
        let entries: usize = self.lists.iter().map(|list| 1 + list.entries.len()).sum();
        320 * entries + 512 * self.classes.iter().map(|class| 1 + class.apps.len()).sum::<usize>()
    }
}
