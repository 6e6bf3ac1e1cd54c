//! Changes to effective values as they happen: a diff of the source against its own last state.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::Mask;
use super::diff::{Collector, Diff, Failure, Options, Pair, Resolved, Side, Versions, pairs_of_sources};
use crate::engine::Engine;
use crate::model::{Document, Error, Result, ViewPath};
use crate::source::Record;

pub struct Watch<'a> {
    engine: &'a Engine,
    paths: Vec<ViewPath>,
    options: Options,
    /// Each view's last good state, and whether it fails now.
    views: BTreeMap<Pair, (Option<Arc<Document>>, Option<Error>)>,
    /// As of the last look, by folder.
    rights: HashMap<ViewPath, u128>,
    record: Arc<Record>,
}

impl<'a> Watch<'a> {
    /// `engine` must be live.
    pub fn start(engine: &'a Engine, paths: Vec<ViewPath>, show_secrets: bool) -> Result<(Watch<'a>, Diff)> {
        if !paths.is_empty() {
            // Only to refuse a misspelt path.
            pairs_of_sources(&[&Side::new("", engine)], &paths)?;
        }
        let options = Options { show_secrets, with_hidden_edits: true, ..Options::default() };
        let mut watch = Watch {
            engine,
            paths,
            options,
            views: BTreeMap::new(),
            rights: HashMap::default(),
            record: Arc::default(),
        };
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
        let moments = Moments { before: Before::new(self), now: side, options: self.options };
        let (current, failures) = self.resolve_all();
        let mut collector = Collector::new(&*self.engine.system, &moments, self.options);
        for (pair, new) in current {
            collector.add(&pair, [Ok(moments.before.document(self.engine, &pair)), Ok(new.clone())]);
            self.views.insert(pair, (new, None));
        }
        Diff { failures, ..collector.finish().0 }
    }

    /// The views that resolve, and the failures that are new. A failing view keeps its last good state.
    fn resolve_all(&mut self) -> (BTreeMap<Pair, Option<Arc<Document>>>, Vec<Failure>) {
        let (resolved, record) = self.engine.source.reader().recorded(|reader| {
            let listed = |path: &ViewPath| self.engine.files_under(reader, path).unwrap_or_default();
            let mut pairs: std::collections::BTreeSet<Pair> = self.views.keys().cloned().collect();
            pairs.extend(self.paths.iter().flat_map(listed).map(|file| Pair::listed(self.engine, file.clone(), file)));
            let covering = if self.paths.is_empty() { self.engine.covering_views(reader) } else { Ok(Vec::new()) };
            pairs.extend(covering.iter().flatten().cloned().map(Pair::from));
            // Rights that can't be read fail the covering too.
            let rights =
                if self.paths.is_empty() { self.engine.system.contexts().rights(reader) } else { Ok(Vec::new()) };
            for (folder, now) in rights.into_iter().flatten() {
                if self.rights.insert(folder.clone(), now).is_some_and(|was| was != now) {
                    pairs.extend(
                        self.engine
                            .system
                            .contexts()
                            .views_for_person(reader, &folder)
                            .into_iter()
                            .flatten()
                            .map(Pair::from),
                    );
                }
            }
            let mut resolved: Vec<(Pair, Resolved)> =
                pairs.into_iter().map(|pair| (pair.clone(), pair.resolve(self.engine, reader, &pair.new))).collect();
            resolved
                .extend(covering.err().map(|error| (Pair::listed(self.engine, "*".into(), "*".into()), Err(error))));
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

struct Moments<'a> {
    before: Before,
    now: Side<'a>,
    options: Options,
}

impl Versions for Moments<'_> {
    fn resolve(&self, pair: &Pair) -> [Resolved; 2] {
        [Ok(self.before.document(self.now.engine, pair)), pair.resolve(self.now.engine, &self.now.reader, &pair.new)]
    }

    fn mask(&self, pair: &Pair, [old, new]: [&Arc<Document>; 2]) -> Mask {
        let mask = Mask::new(self.now.engine, &self.now.reader, &pair.new, new, self.options.show_secrets);
        mask.over(old).and(mask)
    }

    fn stood_for(&self, pair: &Pair) -> Option<Vec<ViewPath>> {
        self.now.engine.system.contexts().stood_for(&self.now.reader, &pair.new)
    }
}

/// The last state of every view, even of one that had nothing of its own then and so was not resolved.
struct Before {
    documents: HashMap<ViewPath, Option<Arc<Document>>>,
    rights: HashMap<ViewPath, u128>,
    /// What someone with no files of their own saw, by their rights and the view's path within their folder.
    by_rights: HashMap<(u128, String), Arc<Document>>,
}

impl Before {
    fn new(watch: &Watch) -> Before {
        let documents = watch.views.iter().map(|(pair, (document, _))| (pair.new.clone(), document.clone())).collect();
        let mut before = Before { documents, rights: watch.rights.clone(), by_rights: HashMap::default() };
        let shared = |(path, document): (&ViewPath, &Option<Arc<Document>>)| {
            let ((rights, within), document) = (before.owner(path)?, document.as_ref()?);
            let folder = &path[..=path.len() - within.len()];
            let has_own_files = document.layers.iter().any(|layer| layer.file.starts_with(folder));
            Some(((rights, within), if has_own_files { document.base.clone()? } else { document.clone() }))
        };
        before.by_rights = before.documents.iter().filter_map(shared).collect();
        before
    }

    fn owner(&self, path: &str) -> Option<(u128, String)> {
        path.match_indices('/').find_map(|(end, _)| Some((*self.rights.get(&path[..end])?, path[end..].to_owned())))
    }

    fn document(&self, engine: &Engine, pair: &Pair) -> Option<Arc<Document>> {
        let alike = || self.by_rights.get(&self.owner(&pair.new)?).cloned();
        let wider = || {
            engine.system.contexts().wider_views(&pair.new).iter().find_map(|wider| self.documents.get(wider))?.clone()
        };
        match self.documents.get(&pair.new) {
            Some(known) => known.clone(),
            None if pair.is_covering => alike().or_else(wider),
            None => None,
        }
    }
}
