//! Which keys the missing facts could change, and what they could be.

use std::collections::BTreeSet;

use super::failure::Failure;
use super::hierarchy::{Found, Hierarchy};
use crate::model::{Level, Text};
use crate::system::Alternative;

fn is_sure((location, _): &Found) -> bool {
    location.condition.is_none()
}

pub fn sure<'a>(found: &[Found<'a>]) -> Vec<Found<'a>> {
    found.iter().copied().filter(is_sure).collect()
}

/// The values that can count. Without a merge, those below one that the node surely has can't.
fn in_play<'f, 'a>(found: &'f [Found<'a>], is_merged: bool) -> &'f [Found<'a>] {
    match found.iter().position(is_sure) {
        Some(first) if !is_merged => &found[..=first],
        _ => found,
    }
}

/// Fails if the files that the node may or may not read could make a difference.
pub fn require_settled(found: &[Found], is_merged: bool) -> Result<(), Failure> {
    let values = in_play(found, is_merged);
    let all_agree =
        !is_merged && values.iter().any(is_sure) && values.iter().all(|(_, node)| node.value == values[0].1.value);
    if all_agree || values.iter().all(is_sure) { Ok(()) } else { Err(failure(values)) }
}

pub fn failure(values: &[Found]) -> Failure {
    let conditions = values.iter().filter_map(|(location, _)| location.condition.as_ref());
    let names: BTreeSet<&str> = conditions.flat_map(|condition| condition.0.keys()).map(String::as_str).collect();
    Failure::unknown(&values[0].1.origin, &names.into_iter().collect::<Vec<_>>())
}

/// Strongest first.
pub fn candidates(hierarchy: &Hierarchy, key: &Text, is_merged: bool) -> Vec<Alternative> {
    let found = hierarchy.locations.iter().filter_map(|location| Some((location, location.value_of(key)?)));
    let found: Vec<Found> = found.collect();
    let values = in_play(&found, is_merged);
    let otherwise = match () {
        () if is_merged => "always",
        () if values.len() > 1 => "otherwise",
        () => "before interpolation",
    };
    let candidate = |(location, node): &Found| Alternative {
        node: (*node).clone(),
        level: Level::new(location.level as u32, location.label.clone()),
        scope: location.condition.as_ref().map_or_else(|| otherwise.to_owned(), ToString::to_string),
        wins: true,
        depends_on_run: false,
    };
    values.iter().map(candidate).collect()
}
