//! Why a key is absent, as far as the document itself can tell. Each system adds what only it knows.

use serde::Serialize;

use crate::model::{Document, Step, Text, nearest};
use crate::system::Cause;

#[derive(Serialize)]
pub struct Missing {
    pub key: String,
    pub causes: Vec<Cause>,
}

impl Missing {
    pub fn new(document: &Document, path: &[Text], mut causes: Vec<Cause>) -> Missing {
        let spell = |path: &[Text]| document.syntax.spell(path);
        let trail: Vec<_> = (0..path.len()).map_while(|depth| document.root.descend(&path[..depth])).collect();
        let mut add = |origin, message| causes.push(Cause { origin: Some(Clone::clone(origin)), message });
        for (depth, node) in trail.iter().enumerate() {
            for step in node.history() {
                match step {
                    Step::Removed { key: Some(key), loser, by, reason } if key.name == path[depth] => {
                        let was =
                            loser.as_ref().map(|loser| format!(", which {} had set", loser.origin)).unwrap_or_default();
                        add(by, format!("this line removes {}{was} ({reason})", spell(&path[..=depth])));
                    }
                    Step::Overrode { loser, reason } => loser.descend(&path[depth..]).into_iter().for_each(|hidden| {
                        add(
                            &node.origin,
                            format!(
                                "it is set at {}, but this line replaces all of {} ({reason})",
                                hidden.origin,
                                spell(&path[..depth])
                            ),
                        );
                    }),
                    _ => {}
                }
            }
        }
        // The deepest part of the path that exists, and the name that it lacks.
        if let Some((parent, wanted)) = trail.last().zip(path.get(trail.len().wrapping_sub(1))) {
            let above = &path[..trail.len() - 1];
            let near = nearest(
                &wanted.lossy(),
                parent.as_map().into_iter().flat_map(|map| map.iter()).map(|(key, _)| key.name.lossy()),
            );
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
        Missing { key: spell(path).to_string(), causes }
    }
}
