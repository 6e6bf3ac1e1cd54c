//! Every name that one conf defines, and where. It answers for any context, so checking all of them stays linear.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::objects::Objects;
use super::spelling::Spellings;
use crate::model::{Origin, Result, Text, Weigh};
use crate::source::Reader;
use crate::system::splunk::context::Context;
use crate::system::splunk::metadata::Metadata;
use crate::system::splunk::owner::Owner;

#[derive(Clone)]
pub struct Definition {
    pub owner: Arc<Owner>,
    pub origin: Origin,
    /// Whether every app sees it.
    pub is_shared: bool,
}

impl Definition {
    /// For one that a user or a disabled app has.
    pub fn why_out_of_reach(&self) -> String {
        match self.owner.context().user() {
            Some(user) => format!("it is private to {user} in the app {}", self.owner.name),
            None => format!("the app {} is disabled", self.owner.name),
        }
    }
}

#[derive(Default)]
struct Namesakes {
    /// Sorted by the name of the app.
    all: SmallVec<[Definition; 1]>,
    first_shared: Option<usize>,
}

#[derive(Default)]
pub struct Catalog {
    by_name: HashMap<Text, Namesakes>,
    spellings: OnceLock<Spellings>,
}

impl Weigh for Catalog {
    fn weight(&self) -> usize {
        128 * self.by_name.len()
    }
}

impl Catalog {
    pub fn load(reader: &Reader, mut owners: Vec<Arc<Owner>>, conf: &str) -> Result<Catalog> {
        let mut catalog = Catalog::default();
        owners.sort_by(|a, b| a.name.cmp(&b.name));
        for owner in owners {
            let defined = defined_by(reader, &owner, conf)?;
            if defined.is_empty() {
                continue;
            }
            let metadata = Metadata::load(reader, &owner)?;
            let gate = metadata.gate(conf, true, None);
            for (name, origin) in defined {
                let is_shared = owner.is_system() || !owner.is_users() && gate.enter(&name).may_open();
                let namesakes = catalog.by_name.entry(name).or_default();
                if is_shared {
                    namesakes.first_shared.get_or_insert(namesakes.all.len());
                }
                namesakes.all.push(Definition { owner: owner.clone(), origin, is_shared });
            }
        }
        Ok(catalog)
    }

    pub fn anywhere(&self, name: &[u8]) -> Option<&Definition> {
        self.by_name.get(name)?.all.first()
    }

    pub fn shared(&self, name: &[u8]) -> Option<&Definition> {
        let namesakes = self.by_name.get(name)?;
        namesakes.all.get(namesakes.first_shared?)
    }

    /// The app's own definition, else one that is exported. The global context sees them all.
    pub fn visible(&self, context: Context, name: &[u8]) -> Option<&Definition> {
        let Some(app) = context.app() else { return self.anywhere(name) };
        let all = &self.by_name.get(name)?.all;
        let own = all.get(all.partition_point(|definition| definition.owner.name.as_str() < app));
        own.filter(|definition| definition.owner.name == app).or_else(|| self.shared(name))
    }

    pub fn near(&self, name: &[u8]) -> impl Iterator<Item = &Text> {
        self.spellings.get_or_init(|| Spellings::new(self.by_name.keys().cloned())).near(name)
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &Text> {
        self.by_name.keys()
    }
}

fn defined_by(reader: &Reader, owner: &Owner, conf: &str) -> Result<Vec<(Text, Origin)>> {
    if let Some(objects) = Objects::of(conf) {
        return Ok(objects.owned_by(reader, owner)?.into_iter().map(|object| (object.name, object.file)).collect());
    }
    let mut defined = Vec::new();
    for file in owner.read(reader, conf)? {
        defined.extend(file.stanzas.iter().map(|(name, stanza)| (name.clone(), file.origin(stanza.line))));
    }
    Ok(defined)
}
