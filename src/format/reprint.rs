//! Inherited keys are most of a view's lines, so each set of them is printed once and then copied.

use std::io::{Result, Write};
use std::sync::Arc;

use foldhash::HashMap;

use crate::model::{Key, Map, Node};

/// For one pass over one document.
#[derive(Default)]
pub struct Reprinter {
    /// By the address of the inherited keys.
    printed: HashMap<usize, Printed>,
    own: Printed,
}

#[derive(Default)]
struct Printed {
    bytes: Vec<u8>,
    /// Where each key begins, and then where the last one ends.
    starts: Vec<usize>,
}

impl Printed {
    fn fill<'a>(
        &mut self,
        pairs: &'a [(Key, Node)],
        print: &mut impl FnMut(&mut Vec<u8>, &'a Key, &'a Node) -> Result<()>,
    ) -> Result<()> {
        self.bytes.clear();
        self.starts.clear();
        for (key, node) in pairs {
            self.starts.push(self.bytes.len());
            print(&mut self.bytes, key, node)?;
        }
        self.starts.push(self.bytes.len());
        Ok(())
    }
}

impl Reprinter {
    /// Writes all the keys of `map`, less the first `skip` bytes. `print` must print an inherited key alike in every map.
    pub fn write<'a>(
        &mut self,
        out: &mut impl Write,
        map: &'a Map,
        mut skip: usize,
        mut print: impl FnMut(&mut Vec<u8>, &'a Key, &'a Node) -> Result<()>,
    ) -> Result<()> {
        let inherited = match map.inherited() {
            Some(entries) => {
                let printed = self.printed.entry(Arc::as_ptr(entries).addr()).or_default();
                if printed.starts.is_empty() {
                    printed.fill(entries.pairs(), &mut print)?;
                }
                &*printed
            }
            None => &Printed::default(),
        };
        for run in map.runs() {
            let bytes = match run.inherited_from {
                Some(first) => &inherited.bytes[inherited.starts[first]..inherited.starts[first + run.pairs.len()]],
                None => self.own.fill(run.pairs, &mut print).map(|()| &self.own.bytes[..])?,
            };
            out.write_all(&bytes[std::mem::take(&mut skip)..])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::format::{conf, json};
    use crate::model::{Document, Entries, Origin, Value};

    type Settings = BTreeMap<String, String>;

    fn entries(settings: &Settings) -> Entries {
        let node = |value: &str| Node::new(Value::string(value), Origin::new("", 0));
        settings.iter().map(|(key, value)| (key.as_str().into(), node(value))).collect()
    }

    fn printed(stanzas: impl Iterator<Item = Map>) -> (Vec<u8>, Vec<u8>, String) {
        let named =
            stanzas.zip(0..).map(|(map, n)| (n.to_string().into(), Node::new(Value::Map(map), Origin::new("", 0))));
        let (root, mut as_conf, mut as_json) = (Document::root_of(named.collect()), Vec::new(), Vec::new());
        conf::write(&mut as_conf, root.as_map().unwrap()).unwrap();
        json::write(&mut as_json, &root).unwrap();
        (as_conf, as_json, json::compact(&root.value))
    }

    fn settings() -> impl Strategy<Value = Settings> {
        prop::collection::btree_map("[a-f]{1,2}", "[x\n\"]{0,2}", 0..12)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn inherited_keys_print_as_if_they_were_written_out(
            parents in [settings(), settings()],
            stanzas in prop::collection::vec((0..2usize, settings()), 0..5),
        ) {
            let shared = parents.each_ref().map(|parent| Arc::new(entries(parent)));
            let inheriting = stanzas.iter().map(|(parent, own)| {
                let mut map = Map::from(entries(own));
                map.inherit(Some(shared[*parent].clone()));
                map
            });
            let written_out = stanzas.iter().map(|(parent, own)| {
                entries(&parents[*parent].clone().into_iter().chain(own.clone()).collect()).into()
            });
            prop_assert_eq!(printed(inheriting), printed(written_out));
        }
    }
}
