//! The words that differ between two long texts, with a little of what surrounds them.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, capture_diff_slices_deadline, group_diff_ops};

/// A text that is longer than this is not shown whole beside another.
pub const LONG: usize = 160;

const WORDS_AROUND: usize = 8;
const LONGEST_EXCERPT: usize = 400;

pub struct Excerpt {
    pub text: String,
    /// How many line ends come before the first word that differs.
    pub lines_above: u32,
}

/// The old and the new form of each stretch that differs.
pub fn excerpts(old: &str, new: &str) -> Vec<[Excerpt; 2]> {
    let (old, new) = (words(old), words(new));
    // Past this the texts are still compared, only in coarser stretches.
    let deadline = Instant::now() + Duration::from_millis(200);
    let runs = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut lines = [Lines::default(), Lines::default()];
    let mut found = Vec::new();
    for group in group_diff_ops(runs, WORDS_AROUND) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let changed = group.iter().find(|run| run.tag() != similar::DiffTag::Equal).unwrap_or(first);
        let was = excerpt(
            &old,
            first.old_range().start..last.old_range().end,
            lines[0].above(&old, changed.old_range().start),
        );
        let now = excerpt(
            &new,
            first.new_range().start..last.new_range().end,
            lines[1].above(&new, changed.new_range().start),
        );
        found.push([was, now]);
    }
    found
}

/// Runs of letters and digits, and each other character by itself. A very long run is cut, since it may be a code.
fn words(text: &str) -> Vec<&str> {
    const LONGEST_WORD: usize = 30;
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let head = &rest[..rest.floor_char_boundary(LONGEST_WORD)];
        let end = head.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(head.len());
        let (word, after) = rest.split_at(end.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

/// Counts line ends as the stretches go by.
#[derive(Default)]
struct Lines {
    words_seen: usize,
    count: u32,
}

impl Lines {
    fn above(&mut self, words: &[&str], place: usize) -> u32 {
        self.count += words[self.words_seen.min(place)..place].iter().filter(|word| **word == "\n").count() as u32;
        self.words_seen = self.words_seen.max(place);
        self.count
    }
}

fn excerpt(words: &[&str], range: Range<usize>, lines_above: u32) -> Excerpt {
    let mut text = words[range.clone()].concat();
    if text.len() > LONGEST_EXCERPT {
        let cut =
            text.floor_char_boundary(LONGEST_EXCERPT / 2)..text.floor_char_boundary(text.len() - LONGEST_EXCERPT / 2);
        let note = format!(" ... ({} characters) ... ", text[cut.clone()].chars().count());
        text.replace_range(cut, &note);
    }
    let (before, after) =
        (if range.start > 0 { "... " } else { "" }, if range.end < words.len() { " ..." } else { "" });
    Excerpt { text: format!("{before}{text}{after}"), lines_above }
}
