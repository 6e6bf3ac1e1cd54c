//! Merges ranked files key by key. Inheritance comes afterwards.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::layers::Folder;
use super::metadata::Gate;
use crate::format::conf::{ConfFile, Setting, Stanza};
use crate::model::{Entries, Node, Reason, Step, Text, Value};

pub struct Input<'a> {
    pub folder: &'a Folder,
    pub file: &'a ConfFile,
    pub gate: Gate<'a>,
}

/// One file's share of a stanza.
struct Share<'a> {
    name: Text,
    rank: usize,
    stanza: &'a Stanza,
    gate: Gate<'a>,
}

/// Returns the sorted stanzas, and whether each input had anything to give. `inputs` come highest first.
/// `rename` gives a stanza's name in the view, and `only` limits the merge to some names as written.
pub fn merge(inputs: &[Input], only: Option<&[Text]>, rename: impl Fn(&Text, &Folder) -> Text) -> (Entries, Vec<bool>) {
    let mut shares = Vec::new();
    for (rank, Input { folder, file, gate }) in inputs.iter().enumerate() {
        let mut offer = |(name, stanza): (&Text, _)| {
            let (gate, stanza): (_, &Stanza) = (gate.enter(name), stanza);
            if gate.is_open()
                || gate.may_open() && stanza.settings.iter().any(|setting| gate.enter(&setting.key).is_open())
            {
                shares.push(Share { name: rename(name, folder), rank, stanza, gate });
            }
        };
        match only {
            Some(names) if names.len() < file.stanzas.len() => {
                for stanza in names.iter().filter_map(|name| file.stanzas.get_key_value(name)) {
                    offer(stanza);
                }
            }
            _ => {
                for (name, stanza) in &file.stanzas {
                    if only.is_none_or(|names| names.binary_search(name).is_ok()) {
                        offer((name, stanza));
                    }
                }
            }
        }
    }
    let mut contributes = vec![false; inputs.len()];
    for share in &shares {
        contributes[share.rank] = true;
    }
    shares.sort_by(|a, b| a.name.cmp(&b.name));
    let mut merger = Merger { inputs, reasons: HashMap::default(), settings: Vec::new() };
    let by_name = || shares.chunk_by(|a, b| a.name == b.name);
    let mut stanzas = Vec::with_capacity(by_name().count());
    stanzas.extend(by_name().map(|shares| (shares[0].name.clone().into(), merger.stanza(shares))));
    (Entries::distinct(stanzas), contributes)
}

struct Merger<'a> {
    inputs: &'a [Input<'a>],
    /// By the ranks of the winner and the loser.
    reasons: HashMap<(usize, usize), Reason>,
    settings: Vec<(usize, &'a Setting)>,
}

impl<'a> Merger<'a> {
    fn stanza(&mut self, shares: &[Share<'a>]) -> Node {
        let mut settings = std::mem::take(&mut self.settings);
        for share in shares {
            let visible = share.stanza.settings.iter().filter(|setting| share.gate.enter(&setting.key).is_open());
            settings.extend(visible.map(|setting| (share.rank, setting)));
        }
        settings.sort_unstable_by_key(|(rank, setting)| (&setting.key, *rank, Reverse(setting.line)));
        let by_key = || settings.chunk_by(|(_, a), (_, b)| a.key == b.key);
        let mut pairs = Vec::with_capacity(if shares.len() == 1 { settings.len() } else { by_key().count() });
        pairs.extend(by_key().map(|ranked| (ranked[0].1.key.clone().into(), self.winner(ranked))));
        settings.clear();
        self.settings = settings;
        let header = |share: &Share| self.inputs[share.rank].file.origin(share.stanza.line);
        let mut stanza = Node::new(Value::Map(Entries::distinct(pairs).into()), header(&shares[0]));
        for share in &shares[1..] {
            stanza.record(Step::MergedWith(header(share)));
        }
        stanza
    }

    fn winner(&mut self, ranked: &[(usize, &Setting)]) -> Node {
        let inputs = self.inputs;
        let node = |&(rank, setting): &(usize, &Setting)| {
            Node::new(Value::String(setting.value.clone()), inputs[rank].file.origin(setting.line))
        };
        let (mut winner, winning_rank) = (node(&ranked[0]), ranked[0].0);
        for loser in &ranked[1..] {
            let explain = || inputs[winning_rank].folder.outranks(inputs[loser.0].folder);
            let reason = self.reasons.entry((winning_rank, loser.0)).or_insert_with(explain).clone();
            winner.record(Step::Overrode { loser: node(loser), reason });
        }
        winner
    }
}
