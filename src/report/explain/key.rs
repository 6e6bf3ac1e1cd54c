//! One key's winner, losers and inputs.

use arcstr::ArcStr;
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::model::{Document, KeyPath, Level, Node, Origin, Reason, Step, Syntax, Text, Value};
use crate::report::{KeyMask, Mask, Shown};

/// How many interpolated keys one report follows.
const MAX_INPUTS: usize = 100;

#[derive(Serialize)]
pub struct KeyReport {
    pub key: String,
    /// Left out for a stanza, and for a list or map whose contents are reported next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Shown>,
    /// The value is an error that says what it depends on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unknown: bool,
    /// What the value was evaluated from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<Shown>,
    pub origin: Origin,
    pub level: Option<Level>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<ArcStr>,
    /// Strongest first.
    pub overridden: Vec<Loser>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merged_with: Vec<Origin>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Removal>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub built_from: Vec<Input>,
}

#[derive(Serialize)]
pub struct Loser {
    pub value: Shown,
    pub origin: Origin,
    pub level: Option<Level>,
    pub reason: Reason,
}

#[derive(Serialize)]
pub struct Removal {
    pub key: Option<String>,
    pub value: Option<Shown>,
    pub origin: Option<Origin>,
    pub by: Origin,
    pub reason: Reason,
}

#[derive(Serialize)]
pub struct Input {
    pub name: ArcStr,
    /// 0 for what the value itself interpolates, 1 for what those were built from, and so on.
    pub depth: usize,
    pub value: Option<Shown>,
    pub origin: Option<Origin>,
}

pub struct Reporter<'a> {
    document: &'a Document,
    mask: &'a Mask,
    levels: HashMap<&'a str, &'a Level>,
    /// Whose values are left out, unless they are asked for by name.
    pub(super) hidden_vendor: Option<&'a dyn crate::system::Vendor>,
}

impl<'a> Reporter<'a> {
    pub fn new(document: &'a Document, mask: &'a Mask) -> Reporter<'a> {
        let levels = document.layers.iter().rev().map(|layer| (&*layer.file, &layer.level)).collect();
        Reporter { document, mask, levels, hidden_vendor: None }
    }

    /// Reports the key at `start`, then everything below it that has a value or a history.
    pub fn each<E>(&self, start: &[Text], visit: &mut impl FnMut(KeyReport) -> Result<(), E>) -> Result<(), E> {
        let trail: Option<Vec<&Node>> =
            (0..=start.len()).map(|depth| self.document.root.descend(&start[..depth])).collect();
        trail.map_or(Ok(()), |mut trail| self.walk(&mut start.into(), &mut trail, true, visit))
    }

    /// What [`Reporter::each`] reports, for a part that is small enough to hold.
    pub fn all(&self, start: &[Text]) -> Vec<KeyReport> {
        let mut reports = Vec::new();
        let Ok(()) = self.each(start, &mut |report| {
            reports.push(report);
            Ok::<_, std::convert::Infallible>(())
        });
        reports
    }

    /// `trail` holds the root, each node on the way, and last the node at `path`.
    fn walk<E>(
        &self,
        path: &mut KeyPath,
        trail: &mut Vec<&'a Node>,
        is_asked: bool,
        visit: &mut impl FnMut(KeyReport) -> Result<(), E>,
    ) -> Result<(), E> {
        let node = trail[path.len()];
        let is_leaf = node.children().next().is_none();
        let is_all_shipped = |vendor: &dyn crate::system::Vendor| {
            node.contributors()
                .chain(node.own_children().map(|child| &child.origin))
                .all(|origin| vendor.is_shipped(origin))
        };
        if !is_asked && self.hidden_vendor.is_some_and(is_all_shipped) {
            return Ok(());
        }
        let has_history =
            node.history().iter().any(|step| !matches!(step, Step::Anchor | Step::Spliced | Step::Verbatim));
        if has_history || !path.is_empty() && (is_asked || is_leaf) {
            visit(self.report(path, trail, is_asked, is_leaf))?;
        }
        for (name, child) in node.children().filter(|_| !is_leaf) {
            path.push(name);
            trail.push(child);
            self.walk(path, trail, false, visit)?;
            trail.pop();
            path.pop();
        }
        Ok(())
    }

    fn report(&self, path: &[Text], trail: &[&Node], is_asked: bool, is_leaf: bool) -> KeyReport {
        let (node, syntax) = (trail[path.len()], self.document.syntax);
        let losers = self.losers(path, trail, is_asked);
        let mask = self.mask.at(syntax, path, trail.iter().copied().chain(losers.iter().map(|(loser, ..)| *loser)));
        let show = |node: &Node| mask.show(node);
        let has_value =
            if syntax == Syntax::Conf { !node.value.is_container() } else { is_leaf || is_asked && !path.is_empty() };
        let mut report = KeyReport {
            key: self.mask.key(syntax, path),
            value: has_value.then(|| show(node)),
            is_unknown: node.is_unknown(),
            template: node.template().map(|text| show(&node.with_value(Value::String(text.clone())))),
            origin: node.origin.clone(),
            // A map that was merged has the rank of its highest part, which is not that of a key from another file.
            level: trail
                .iter()
                .rev()
                .filter(|above| above.origin.file == node.origin.file)
                .find_map(|above| rank(above))
                .or(self.levels.get(&*node.origin.file).copied())
                .cloned(),
            notes: Vec::new(),
            overridden: Vec::new(),
            merged_with: node.contributors().skip(1).cloned().collect(),
            removed: Vec::new(),
            built_from: Vec::new(),
        };
        for (loser, level, reason) in losers {
            let reason = match node.value.clashes_with(&loser.value)
                && node.losers().any(|(own, _)| std::ptr::eq(own, loser))
            {
                true => format!("{reason}; type clash: {} replaces {}", node.value.kind(), loser.value.kind()).into(),
                false => reason,
            };
            report.overridden.push(Loser {
                value: show(loser),
                origin: loser.origin.clone(),
                level: level.cloned(),
                reason: self.reason(&reason),
            });
        }
        // A key that was asked for by name also gets what was noted on the lists and maps above it.
        for above in if is_asked { &trail[path.len().min(1)..] } else { &trail[path.len()..] } {
            report.notes.extend(notes(above).map(|note| self.mask.sentence(note).into()));
            report.notes.extend(above.aliased().map(|anchor| arcstr::format!("through an alias of {anchor}")));
            self.inputs(above, 0, &mask, &mut HashSet::default(), &mut report.built_from);
        }
        for crate::model::Removal { key, loser, by, reason } in node.removals() {
            let path = [path, key.as_ref().map(|key| key.name.clone()).as_slice()].concat();
            let mask = key.as_ref().map_or_else(|| mask.clone(), |key| mask.below(key.name.clone()));
            let value = loser.as_ref().map(|loser| mask.show(loser));
            let (key, origin) =
                (key.as_ref().map(|_| self.mask.key(syntax, &path)), loser.as_ref().map(|loser| loser.origin.clone()));
            report.removed.push(Removal { key, value, origin, by: by.clone(), reason: self.reason(reason) });
        }
        report
    }

    fn reason(&self, reason: &Reason) -> Reason {
        Reason::new(reason.rule(), self.mask.sentence(&reason.to_string()))
    }

    /// The key's own losers, then what it would inherit, then its namesakes in maps that were replaced whole.
    fn losers<'n>(
        &'n self,
        path: &[Text],
        trail: &[&'n Node],
        is_asked: bool,
    ) -> Vec<(&'n Node, Option<&'n Level>, Reason)> {
        let node = trail[path.len()];
        let level = |node: &'n Node| rank(node).or(self.levels.get(&*node.origin.file).copied());
        let mut losers: Vec<_> = node.losers().map(|(loser, reason)| (loser, level(loser), reason.clone())).collect();
        // A play may load a file again that the inventory has loaded.
        losers.retain(|(loser, ..)| loser.origin != node.origin || node.origin.line == 0 || loser.value != node.value);
        let Some((name, parents)) = path.split_last() else { return losers };
        if let Some(inherited) = trail[parents.len()]
            .as_map()
            .and_then(|map| map.get_inherited(name))
            .filter(|inherited| !std::ptr::eq(*inherited, node))
        {
            let hidden = std::iter::once(inherited).chain(inherited.losers().map(|(loser, _)| loser));
            let reason: Reason = format!(
                "the stanza's own key beats one {}",
                notes(inherited).last().map_or("that is inherited", |note| note)
            )
            .into();
            losers.extend(hidden.map(|loser| (loser, level(loser), reason.clone())));
        }
        for depth in (1..path.len()).rev() {
            for (replaced, reason) in trail[depth].losers() {
                let namesake = path[depth..].iter().try_fold(replaced, |node, name| node.as_map()?.get(name));
                // Items do not pair up by index, so a list is shown whole, once, to someone who asks for an item.
                let whole_list = Some(replaced).filter(|_| is_asked && trail[depth].as_list().is_some());
                losers.extend(namesake.or(whole_list).map(|loser| (loser, level(replaced), reason.clone())));
            }
        }
        losers
    }

    fn inputs(&self, node: &Node, depth: usize, mask: &KeyMask, seen: &mut HashSet<ArcStr>, found: &mut Vec<Input>) {
        for step in node.history() {
            let Step::BuiltFrom { name, is_key, input } = step else { continue };
            if found.len() >= MAX_INPUTS || !seen.insert(name.clone()) {
                continue;
            }
            let path = Syntax::Nested.parse_key(name.as_bytes(), &self.document.root).unwrap_or_default();
            let mask = mask.input(&path);
            let value = input.as_ref().map(|input| mask.show(input));
            // An undefined name inside a secret is most likely a piece of that secret.
            found.push(Input {
                name: if mask.is_secret() && input.is_none() { "a variable or key".into() } else { name.clone() },
                depth,
                value,
                origin: input.as_ref().map(|input| input.origin.clone()),
            });
            if let Some(input) = self.document.root.descend(&path).filter(|_| *is_key && !path.is_empty()) {
                self.inputs(input, depth + 1, &mask, seen, found);
            }
        }
    }
}

fn notes(node: &Node) -> impl Iterator<Item = &ArcStr> {
    node.history().iter().filter_map(|step| if let Step::Note(note) = step { Some(note) } else { None })
}

fn rank(node: &Node) -> Option<&Level> {
    node.history().iter().find_map(|step| if let Step::Rank(rank) = step { Some(rank) } else { None })
}
