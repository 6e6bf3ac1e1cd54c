//! Which classes a client is in, and which of their apps it gets.

use super::super::confs::is_true;
use super::client::{Client, Field};
use super::server::{Class, Deployment, Filter, ListId, Server};
use crate::model::{Error, Origin};

#[derive(Clone, PartialEq)]
pub enum Verdict {
    Yes,
    No,
    /// With the reason, which names no client so that clients can share it.
    Unknown(Box<Error>),
}

impl Verdict {
    fn unknown(error: Error) -> Verdict {
        Verdict::Unknown(Box::new(error))
    }

    fn not(self) -> Verdict {
        match self {
            Verdict::Yes => Verdict::No,
            Verdict::No => Verdict::Yes,
            unknown => unknown,
        }
    }

    fn and(self, other: impl FnOnce() -> Verdict) -> Verdict {
        match self {
            Verdict::No => Verdict::No,
            Verdict::Yes => other(),
            _ if other() == Verdict::No => Verdict::No,
            unknown => unknown,
        }
    }

    fn or(self, other: impl FnOnce() -> Verdict) -> Verdict {
        self.not().and(|| other().not()).not()
    }
}

/// All that the classes can tell about a client. Clients with equal traits fare alike.
#[derive(PartialEq, Eq, Hash)]
pub struct Traits<'a> {
    /// The whitelists and blacklists that have one of its names. Sorted.
    listed_in: Vec<ListId>,
    /// The patterns that gave up on one of its names, each with its list.
    too_costly: Vec<(ListId, usize)>,
    /// Its value for each field but its names, of which it only matters whether they were given.
    fields: [Option<&'a str>; Field::ALL.len()],
}

/// What a client gets, in the order of the classes. No verdict here is `No`.
#[derive(Default)]
pub struct Match<'a> {
    pub classes: Vec<(&'a Class, Verdict)>,
    pub apps: Vec<Grant<'a>>,
}

pub struct Grant<'a> {
    pub class: &'a Class,
    pub deployment: &'a Deployment,
    pub verdict: Verdict,
}

impl Server {
    pub fn traits<'a>(&self, client: &'a Client) -> Traits<'a> {
        let (mut listed_in, mut too_costly) = (Vec::new(), Vec::new());
        for name in Field::NAMES.into_iter().filter_map(|field| client.get(field)) {
            let name = name.to_lowercase();
            for &(list, place) in self.names.candidates(&name) {
                match self.lists[list].entries[place].pattern.matches(&name) {
                    Ok(true) => listed_in.push(list),
                    Ok(false) => {}
                    Err(_) => too_costly.push((list, place)),
                }
            }
        }
        listed_in.sort_unstable();
        listed_in.dedup();
        let fields = Field::ALL.map(|field| match field {
            Field::Hostname | Field::Dns | Field::ClientName => None,
            Field::Ip | Field::InstanceId => client.get(field).map(|_| ""),
            Field::UpdaterRunning => client.get(field).map(|value| if is_true(value) { "true" } else { "false" }),
            Field::Utsname | Field::Package => client.get(field),
        });
        Traits { listed_in, too_costly, fields }
    }

    pub fn matches(&self, traits: &Traits) -> Match<'_> {
        let mut found = Match::default();
        let mut is_reached = if self.disabled_by.is_some() { Verdict::No } else { Verdict::Yes };
        for class in self.classes_to_try(traits) {
            let verdict = is_reached.clone().and(|| self.judge(&class.filter, traits));
            if verdict == Verdict::No {
                continue;
            }
            for deployment in &class.apps {
                let is_taken = || deployment.filter.as_ref().map_or(Verdict::Yes, |filter| self.judge(filter, traits));
                match verdict.clone().and(is_taken) {
                    Verdict::No => {}
                    verdict => found.apps.push(Grant { class, deployment, verdict }),
                }
            }
            if class.stops.is_some() {
                is_reached = is_reached.and(|| self.judge(&class.filter, traits).not());
            }
            found.classes.push((class, verdict));
        }
        found
    }

    /// In order. The rest surely do not take the client.
    fn classes_to_try(&self, traits: &Traits) -> impl Iterator<Item = &Class> {
        let lists = traits.listed_in.iter().chain(traits.too_costly.iter().map(|(list, _)| list));
        let mut places: Vec<usize> =
            lists.filter_map(|list| self.classes_of_list.get(list)).flatten().copied().collect();
        let is_open = |field: &Option<Field>| field.is_none_or(|field| traits.fields[field as usize].is_none());
        places.extend(self.open_classes.iter().filter(|(_, field)| is_open(field)).map(|(place, _)| place));
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|place| &self.classes[place])
    }

    /// For a client that is in this class, in those that take everyone, and in no other.
    pub fn matches_class(&self, own: Option<&Class>) -> Match<'_> {
        let (mut found, mut is_reached) = (Match::default(), true);
        for class in &self.classes {
            let is_own = own.is_some_and(|own| std::ptr::eq(class, own));
            if self.disabled_by.is_some() || !(is_own || is_reached && self.takes_everyone(&class.filter)) {
                continue;
            }
            for deployment in &class.apps {
                let may_take = |filter| if is_own { !self.takes_nobody(filter) } else { self.takes_everyone(filter) };
                if deployment.filter.as_ref().is_none_or(may_take) {
                    found.apps.push(Grant { class, deployment, verdict: Verdict::Yes });
                }
            }
            is_reached &= class.stops.is_none();
            found.classes.push((class, Verdict::Yes));
        }
        found
    }

    pub fn judge(&self, filter: &Filter, traits: &Traits) -> Verdict {
        let is_spared = || self.is_listed(filter.blacklist, traits).not();
        let is_listed = self.is_listed(filter.whitelist, traits);
        let mut verdict = if filter.takes_unlisted { is_listed.or(is_spared) } else { is_listed.and(is_spared) };
        for &(field, list) in &filter.fields {
            verdict = verdict.and(|| self.has_value(field, list, traits));
        }
        verdict
    }

    fn is_listed(&self, list: Option<ListId>, traits: &Traits) -> Verdict {
        let Some(list) = list else { return Verdict::No };
        if traits.listed_in.binary_search(&list).is_ok() {
            return Verdict::Yes;
        }
        match traits.too_costly.iter().find(|(own, _)| *own == list) {
            Some((_, place)) => too_costly(&self.lists[list].entries[*place].origin),
            None => self.unmatched(list, traits),
        }
    }

    pub fn has_value(&self, field: Field, list: ListId, traits: &Traits) -> Verdict {
        let value = traits.fields[field as usize].map(str::to_lowercase);
        let mut verdict = Verdict::No;
        for entry in &self.lists[list].entries {
            match value.as_ref().map_or(Ok(entry.pattern.matches_everything()), |value| entry.pattern.matches(value)) {
                Ok(true) => return Verdict::Yes,
                Ok(false) => {}
                Err(_) => verdict = too_costly(&entry.origin),
            }
        }
        verdict.or(|| self.unmatched(list, traits))
    }

    /// No entry matched what is known, which settles it only if all is known.
    fn unmatched(&self, list: ListId, traits: &Traits) -> Verdict {
        let list = &self.lists[list];
        if let Some(flaw) = list.flaws.first() {
            return Verdict::unknown(Error::invalid(&flaw.origin, &flaw.message));
        }
        match list.needs.iter().find(|(field, _)| traits.fields[*field as usize].is_none()) {
            Some((_, error)) => Verdict::unknown(error.clone()),
            None => Verdict::No,
        }
    }
}

fn too_costly(origin: &Origin) -> Verdict {
    Verdict::unknown(Error::invalid(origin, "this pattern takes too many steps on this client; simplify it"))
}
