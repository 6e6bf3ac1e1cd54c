//! Without `--resolve`, a diff shows each edit as it is written, and also the values that change through it.

use foldhash::HashSet;

use super::jinja::as_written;
use crate::model::{Syntax, Text};
use crate::system::compare::{Both, Comparison, Difference, Question, compare_maps};

/// For documents that may have been evaluated.
pub struct WrittenFirst;

impl Comparison for WrittenFirst {
    fn differences(&mut self, documents: Both, question: Question) -> Vec<Difference> {
        let roots = documents.map(|document| as_written(&document.root));
        let [old, new] = roots.each_ref().map(|root| root.as_map().cloned().unwrap_or_default());
        let mut differences = compare_maps(Syntax::Nested, &old, &new, question.with_hidden_edits);
        let edited: HashSet<&[Text]> = differences.iter().map(|difference| &difference.path[..]).collect();
        let mut through_inputs = compare_maps(Syntax::Nested, documents[0].top(), documents[1].top(), false);
        through_inputs.retain(|Difference { path, .. }| !(1..=path.len()).any(|end| edited.contains(&path[..end])));
        differences.extend(through_inputs);
        differences.sort_by(|a, b| a.path[0].cmp(&b.path[0]));
        differences
    }
}
