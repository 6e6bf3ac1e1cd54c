//! Stanzas that would be one of Splunk's own, but for their letter case.

use foldhash::{HashMap, HashSet};

use super::super::confs::{INPUTS, PROPS, is_global_only};
use super::super::layout::Layout;
use super::super::owner::{Side, read_conf};
use super::super::spec::Spec;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::Text;
use crate::source::Reader;

/// The names that mean something to Splunk in one conf. One that ends in a colon starts a family of stanzas.
#[derive(Default)]
pub struct StanzaNames {
    exact: HashSet<Text>,
    by_lower_case: HashMap<Vec<u8>, Text>,
}

impl StanzaNames {
    pub fn load(reader: &Reader, layout: &Layout, conf: &str) -> StanzaNames {
        let mut names = StanzaNames::default();
        let built_in: &[&str] = match conf {
            PROPS => &["source:", "host:"],
            INPUTS => &["monitor:", "batch:", "script:", "tcp:", "udp:", "splunktcp:", "http:", "WinEventLog:"],
            "outputs" => &["tcpout", "tcpout:"],
            "serverclass" => &["global", "serverClass:"],
            _ => &[],
        };
        for name in built_in {
            names.add(name.as_bytes());
        }
        // Elsewhere a stanza's name is the writer's choice, and so may be Default.
        if is_global_only(conf) || conf == PROPS {
            names.add(DEFAULT_STANZA);
        }
        if !is_global_only(conf) || conf == "sourcetypes" {
            return names;
        }
        for system in &layout.parts.systems {
            if let Ok(Some(spec)) = Spec::read(reader, system, conf) {
                for name in spec.stanza_names() {
                    names.add(family(name));
                }
            }
            if let Ok(Some(file)) = read_conf(reader, &system.conf_file(Side::Default, conf)) {
                for name in file.stanzas.keys() {
                    names.add(family(name));
                }
            }
        }
        names
    }

    fn add(&mut self, name: &[u8]) {
        self.exact.insert(name.into());
        self.by_lower_case.entry(name.to_ascii_lowercase()).or_insert_with(|| name.into());
    }

    /// The right spelling of a name that is in the wrong case.
    pub fn corrected(&self, name: &[u8]) -> Option<Text> {
        let head = family(name);
        if self.exact.contains(head) {
            return None;
        }
        Some([self.by_lower_case.get(&head.to_ascii_lowercase())?, &name[head.len()..]].concat().into())
    }
}

/// A name up to and with its first colon.
fn family(name: &[u8]) -> &[u8] {
    name.split_inclusive(|byte| *byte == b':').next().unwrap_or(name)
}
