//! Changes to effective values as they happen: a diff of the source against its own last state.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::Mask;
use super::diff::{Collector, Diff, Failure, Options, Pair, Resolved, Side, pairs_of_sources};
use crate::engine::Engine;
use crate::model::{Document, Error, Result};
use crate::source::Record;

pub struct Watch<'a> {
    engine: &'a Engine,
    paths: Vec<String>,
    options: Options,
    /// Each view's last good state, and whether it fails now.
    views: BTreeMap<Pair, (Option<Arc<Document>>, Option<Error>)>,
    record: Arc<Record>,
}

impl<'a> Watch<'a> {
    /// `engine` must be live.
    pub fn start(engine: &'a Engine, paths: Vec<String>, show_secrets: bool) -> Result<(Watch<'a>, Diff)> {
        pairs_of_sources(&[&Side::new("", engine)], &paths)?;
        let options = Options { show_secrets, ignored_edits: true, ..Options::default() };
        let mut watch = Watch { engine, paths, options, views: BTreeMap::new(), record: Arc::default() };
        let (current, failures) = watch.resolve_all();
        watch.views.extend(current.into_iter().map(|(pair, document)| (pair, (document, None))));
        Ok((watch, Diff { failures, ..Diff::default() }))
    }

    /// What changed since the last call. It is cheap when nothing did.
    pub fn poll(&mut self) -> Diff {
        let side = Side::new("", self.engine);
        if side.reader.holds(&self.record) {
            return Diff::default();
        }
        let before: HashMap<String, _> =
            self.views.iter().map(|(pair, (document, _))| (pair.new.clone(), document.clone())).collect();
        let (current, failures) = self.resolve_all();
        let mut collector = Collector::new(self.options);
        for (pair, new) in &current {
            // A context that had nothing of its own used to see what the next wider one saw.
            let wider = || {
                self.engine
                    .system
                    .wider_views(&pair.new)
                    .iter()
                    .find_map(|wider| before.get(wider).filter(|_| pair.is_surveyed))
            };
            let old = before.get(&pair.new).or_else(wider).cloned().flatten();
            collector.add(&side, pair, [Ok(old), Ok(new.clone())], || {
                Mask::new(self.engine, &side.reader, &pair.new, self.options.show_secrets)
            });
        }
        self.views.extend(current.iter().map(|(pair, document)| (pair.clone(), (document.clone(), None))));
        Diff { failures, ..collector.finish() }
    }

    /// The views that resolve, and the failures that are new. A failing view keeps its last good state.
    fn resolve_all(&mut self) -> (BTreeMap<Pair, Option<Arc<Document>>>, Vec<Failure>) {
        let (resolved, record) = self.engine.source.reader().recorded(|reader| {
            let listed = |path: &String| self.engine.files_under(reader, path).unwrap_or_default();
            let mut pairs: std::collections::BTreeSet<Pair> = self.views.keys().cloned().collect();
            pairs.extend(self.paths.iter().flat_map(listed).map(|file| Pair::listed(self.engine, file.clone(), file)));
            let survey = if self.paths.is_empty() { self.engine.survey(reader) } else { Ok(Vec::new()) };
            pairs.extend(survey.iter().flatten().cloned().map(Pair::from));
            let mut resolved: Vec<(Pair, Resolved)> =
                pairs.into_iter().map(|pair| (pair.clone(), pair.resolve(self.engine, reader, &pair.new))).collect();
            resolved.extend(survey.err().map(|error| (Pair::listed(self.engine, "*".into(), "*".into()), Err(error))));
            resolved
        });
        self.record = record;
        let (mut current, mut failures) = (BTreeMap::new(), Vec::new());
        for (pair, resolved) in resolved {
            match resolved {
                Ok(document) => drop(current.insert(pair, document)),
                Err(error) => {
                    let view = pair.new.clone();
                    let known = self.views.entry(pair).or_default().1.replace(error.clone());
                    failures.extend((known.as_ref() != Some(&error)).then_some(Failure { view, error }));
                }
            }
        }
        (current, failures)
    }
}
