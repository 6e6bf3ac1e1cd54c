//! The few hosts that together show every way in which the fleet's apps meet.
//!
//! Ten thousand clients may have thousands of combinations of apps, but most apps have nothing to do with one another.
//! Apps meet where they have the same stanza, where one has a `[default]` for the other's stanzas, and where one
//! mentions a name that another defines. A host is in the sample if it has a meeting that no earlier one has.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::super::confs::{INPUTS, PER_APP};
use super::super::home::may_expand;
use super::super::owner::Owner;
use super::super::spec::Spec;
use super::super::tree::confs_of;
use super::Fleet;
use super::census::Hosts;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Result, Weigh, digest};
use crate::source::Reader;

/// A digest of a name, or of a set of apps.
type Id = u64;

fn id(value: impl std::hash::Hash) -> Id {
    digest(&value) as Id
}

/// What one app has that may meet another.
#[derive(Default)]
struct Contacts {
    id: Id,
    /// Each with its conf.
    stanzas: Vec<(Id, Id)>,
    /// The confs in which it has a stanza that bears on the others.
    defaults: HashSet<Id>,
    defined: HashSet<Id>,
    mentioned: HashSet<Id>,
}

pub struct Sample(pub Vec<Hosts>);

impl Weigh for Sample {
    fn weight(&self) -> usize {
        self.0.iter().map(|hosts| 64 * (hosts.folders.len() + hosts.layout.parts.apps.len())).sum()
    }
}

impl Fleet {
    pub fn sample(&self, reader: &Reader) -> Result<Arc<Sample>> {
        reader.cached("", |reader| {
            let (census, mut known) = (self.cautious_census(reader)?, HashMap::default());
            let pushed = |hosts: &Hosts| -> Vec<(Id, Arc<Owner>)> {
                let apps = hosts.layout.parts.apps.iter().filter(|app| !hosts.layout.is_from_base(app));
                apps.map(|app| (id((app.effect(), hosts.layout.parts.is_windows)), app.clone())).collect()
            };
            let apps_by_host: Vec<_> = census.iter().map(pushed).collect();
            for (id, app) in apps_by_host.iter().flatten() {
                known.entry(*id).or_insert_with(|| Contacts::of(reader, *id, app));
            }
            let defined: HashSet<Id> = known.values().flat_map(|app| &app.defined).copied().collect();
            let narrowed = |(id, mut app): (Id, Contacts)| {
                app.mentioned.retain(|word| defined.contains(word));
                (id, app)
            };
            let (known, mut seen): (HashMap<_, _>, _) = (known.into_iter().map(narrowed).collect(), HashSet::default());
            let mut sample = Vec::new();
            for (hosts, apps) in census.into_iter().zip(apps_by_host) {
                let before = seen.len();
                seen.insert(id(&hosts.layout.parts.users_folder));
                add_meetings(&apps.iter().map(|(id, _)| &known[id]).collect::<Vec<_>>(), &mut seen);
                if seen.len() > before {
                    sample.push(hosts);
                }
            }
            Ok(Sample(sample))
        })
    }
}

/// The digests are well mixed already, so a sum stands for a set, and a rotation keeps its parts apart.
fn add_meetings(apps: &[&Contacts], seen: &mut HashSet<Id>) {
    fn sums<T: std::hash::Hash + Eq>(pairs: impl Iterator<Item = (T, Id)>) -> HashMap<T, Id> {
        let mut sums: HashMap<T, Id> = HashMap::default();
        for (name, app) in pairs {
            let sum = sums.entry(name).or_default();
            *sum = sum.wrapping_add(app);
        }
        sums
    }
    let defaults = sums(apps.iter().flat_map(|app| app.defaults.iter().map(|conf| (*conf, app.id))));
    let definers = sums(apps.iter().flat_map(|app| app.defined.iter().map(|word| (*word, app.id))));
    let meeting = |name: Id, first: Id, second: Option<&Id>| {
        name ^ first.rotate_left(1) ^ second.map_or(0, |id| id.rotate_left(2))
    };
    for ((stanza, conf), holders) in
        sums(apps.iter().flat_map(|app| app.stanzas.iter().map(|stanza| (*stanza, app.id))))
    {
        seen.insert(meeting(stanza, holders, defaults.get(&conf)));
    }
    for app in apps {
        seen.insert(app.id);
        seen.extend(app.mentioned.iter().map(|word| meeting(*word, app.id, definers.get(word))));
    }
}

impl Contacts {
    /// What can't be read fails on the first host that has the app.
    fn of(reader: &Reader, own_id: Id, app: &Owner) -> Contacts {
        let mut contacts = Contacts { id: own_id, ..Contacts::default() };
        // Each app's app.conf is its own, so they never meet there.
        for conf in confs_of(reader, app).unwrap_or_default().0.iter().filter(|conf| *conf != PER_APP) {
            for file in app.read(reader, conf).unwrap_or_default() {
                for (name, stanza) in &file.stanzas {
                    // An input that has a variable in its name may be another app's, which spells it otherwise.
                    let name_id =
                        if conf == INPUTS && may_expand(name) { id(words(name).last()) } else { id((conf, name)) };
                    contacts.stanzas.push((name_id, id(conf)));
                    if **name == *DEFAULT_STANZA || conf == INPUTS && !name.contains(&b':') {
                        contacts.defaults.insert(id(conf));
                    }
                    if conf == INPUTS {
                        contacts.mentioned.extend(words(name).next());
                    } else {
                        contacts.defined.extend(words(name).last());
                    }
                    contacts.mentioned.extend(stanza.settings.iter().flat_map(|setting| words(&setting.value)));
                }
            }
        }
        if let Ok(Some(spec)) = Spec::read(reader, app, INPUTS) {
            contacts.defined.extend(spec.stanza_names().filter_map(|name| words(name).next()));
        }
        contacts
    }
}

/// A bare number, such as a macro's count of arguments, is no word.
fn words(text: &[u8]) -> impl Iterator<Item = Id> {
    let words = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_');
    words.filter(|word| !word.iter().all(u8::is_ascii_digit)).map(xxhash_rust::xxh3::xxh3_64)
}
