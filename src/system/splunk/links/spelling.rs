//! Names that are one slip of the fingers apart.
//!
//! A near spelling can turn a note into a warning, so this is stricter than `model::nearest`. It also takes the same
//! time however many names there are: two names are filed together if dropping a letter from each makes them equal.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use smallvec::SmallVec;

use crate::model::Text;

/// Among shorter names, one letter makes another word.
const SHORTEST: usize = 4;
const LONGEST: usize = 200;
/// Names such as `web1`, `web2` and so on are all filed together.
const MAX_COMPARED: usize = 32;

#[derive(Default)]
pub struct Spellings {
    names: Vec<Text>,
    by_variant: HashMap<u64, SmallVec<[u32; 2]>>,
}

impl Spellings {
    pub fn new(names: impl IntoIterator<Item = Text>) -> Spellings {
        let mut spellings = Spellings { names: names.into_iter().collect(), ..Spellings::default() };
        spellings.names.sort_unstable();
        for (index, name) in (0..).zip(&spellings.names) {
            for variant in variants(name) {
                spellings.by_variant.entry(variant).or_default().push(index);
            }
        }
        spellings
    }

    pub fn near<'a>(&'a self, wanted: &[u8]) -> impl Iterator<Item = &'a Text> {
        let filed = variants(wanted).into_iter().filter_map(|variant| self.by_variant.get(&variant));
        let names = filed.flat_map(|indexes| indexes.iter().take(MAX_COMPARED));
        names.map(|index| &self.names[*index as usize]).filter(move |name| is_slip(wanted, name))
    }
}

fn folded(name: &[u8]) -> Vec<u8> {
    name.iter().map(|byte| if b"- ".contains(byte) { b'_' } else { byte.to_ascii_lowercase() }).collect()
}

/// The hashes of a name, and of the name without each of its letters.
fn variants(name: &[u8]) -> Vec<u64> {
    let (name, hasher) = (folded(name), FixedState::default());
    let mut hashes = vec![hasher.hash_one(&name)];
    if name.len() <= LONGEST {
        let mut shorter = name.get(1..).unwrap_or_default().to_vec();
        for index in 0..name.len() {
            hashes.push(hasher.hash_one(&shorter));
            if index < shorter.len() {
                shorter[index] = name[index];
            }
        }
    }
    hashes
}

/// Whether the two differ by case, by `-` for `_`, or by one letter that is missing, added, changed or swapped.
/// Another digit makes another name.
pub fn is_slip(written: &[u8], meant: &[u8]) -> bool {
    if written.len().abs_diff(meant.len()) > 1 || written == meant {
        return false;
    }
    let (written, meant) = (folded(written), folded(meant));
    let start = written.iter().zip(&meant).take_while(|(a, b)| a == b).count();
    let end = written[start..].iter().rev().zip(meant[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    match (&written[start..written.len() - end], &meant[start..meant.len() - end]) {
        ([], []) => true,
        ([a, b], [c, d]) => a == d && b == c && written.len() > 2,
        _ if written.len().max(meant.len()) < SHORTEST => false,
        ([letter], []) | ([], [letter]) => !letter.is_ascii_digit(),
        ([a], [b]) => !a.is_ascii_digit() || !b.is_ascii_digit(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_finds_what_comparing_every_name_finds() {
        let mut random = fastrand::Rng::with_seed(18);
        let mut name =
            || -> Text { (0..random.usize(..7)).map(|_| b"abA-_1"[random.usize(..6)]).collect::<Vec<_>>().into() };
        for _ in 0..300 {
            let (names, wanted): (Vec<Text>, Text) = ((0..8).map(|_| name()).collect(), name());
            let is_near = names.iter().any(|name| is_slip(&wanted, name));
            assert_eq!(Spellings::new(names.clone()).near(&wanted).next().is_some(), is_near, "{wanted:?} {names:?}");
        }
    }

    #[test]
    fn a_number_or_a_short_word_is_another_name() {
        assert!(is_slip(b"mian", b"main") && is_slip(b"nett", b"net") && is_slip(b"fw-Owner", b"fw_owner"));
        assert!(!is_slip(b"web1", b"web2") && !is_slip(b"main2", b"main") && !is_slip(b"os", b"ot"));
    }
}
