//! Why a key is absent, as far as the document itself can tell. Each system adds what only it knows.

use serde::Serialize;

use crate::model::{Code, Document, Node, Removal, Text, nearest};
use crate::report::Mask;
use crate::system::Cause;

pub fn masked(causes: Vec<Cause>, mask: &Mask) -> Vec<Cause> {
    causes.into_iter().map(|cause| Cause { message: mask.sentence(&cause.message), ..cause }).collect()
}

#[derive(Serialize)]
pub struct Missing {
    pub key: String,
    pub causes: Vec<Cause>,
}

impl Missing {
    pub fn new(document: &Document, mask: &Mask, path: &[Text], mut causes: Vec<Cause>) -> Missing {
        let spell = |path: &[Text]| document.syntax.spell(path);
        let trail: Vec<_> = (0..path.len()).map_while(|depth| document.root.descend(&path[..depth])).collect();
        let mut add = |origin, message| causes.push(Cause { origin: Some(Clone::clone(origin)), message });
        for (depth, node) in trail.iter().enumerate() {
            let hides = |loser: &Node| {
                let hidden = loser.descend(&path[depth..])?;
                Some(format!("it is set at {}, but this line replaces all of {}", hidden.origin, spell(&path[..depth])))
            };
            for Removal { key, loser, by, reason } in node.removals() {
                let what = match key {
                    Some(key) if key.name == path[depth] => {
                        let was = loser.as_ref().map(|loser| format!(", which {} had set", loser.origin));
                        Some(format!("this line removes {}{}", spell(&path[..=depth]), was.unwrap_or_default()))
                    }
                    None if node.as_map().is_some() => loser.as_ref().and_then(hides),
                    _ => None,
                };
                if let Some(what) = what {
                    add(by, format!("{what} ({reason})"));
                }
            }
            for (loser, reason) in node.losers() {
                if let Some(what) = hides(loser) {
                    add(&node.origin, format!("{what} ({reason})"));
                }
            }
        }
        // The deepest part of the path that exists, and the name that it lacks.
        if let Some((parent, wanted)) = trail.last().zip(path.get(trail.len().wrapping_sub(1))) {
            let above = &path[..trail.len() - 1];
            let was_removed =
                parent.removals().any(|removal| removal.key.as_ref().is_some_and(|key| key.name == *wanted));
            let others = parent.as_map().into_iter().flat_map(|map| map.iter()).map(|(key, _)| key.name.lossy());
            let near = if was_removed { None } else { nearest(&wanted.lossy(), others) };
            if let Some((near, node)) = near.and_then(|near| Some((Text::from(&*near), parent.child(&*near)?))) {
                let how = if near.eq_ignore_ascii_case(wanted) {
                    "in another letter case, and names are case-sensitive"
                } else {
                    "with a similar spelling"
                };
                add(&node.origin, format!("there is {}, {how}", spell(&[above, &[near]].concat())));
            } else if !above.is_empty() && parent.as_map().is_none() {
                add(&parent.origin, format!("{} is {}, with no {wanted} in it", spell(above), parent.value.kind()));
            }
        }
        for warning in &document.warnings {
            if [Code::SkippedSource, Code::SecondDocument].contains(&warning.code) {
                add(&warning.origin, format!("it may be set in what was not read: {}", warning.message));
            }
        }
        let mut places = foldhash::HashSet::default();
        causes.retain(|cause| cause.origin.is_none() || places.insert(cause.origin.clone()));
        if causes.is_empty() {
            let exists = if trail.len() > 1 {
                format!("{} exists, but ", spell(&path[..trail.len() - 1]))
            } else {
                String::new()
            };
            causes.push(Cause {
                origin: None,
                message: format!("{exists}no layer sets {}", spell(&path[..trail.len().min(path.len())])),
            });
        }
        Missing { key: mask.key(document.syntax, path), causes: masked(causes, mask) }
    }
}
