//! One key across contexts: who sees another value, and why.

use std::io::Write;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::explain::{KeyReport, Missing, Reporter};
use super::text::{ALERT, some_of};
use super::{Mask, Report, Terminal};
use crate::engine::Engine;
use crate::model::{Document, Entries, Result, Text, Value, ViewPath};
use crate::source::Reader;
use crate::system::View;

#[derive(Serialize)]
pub struct Everywhere {
    key: String,
    /// The first holds the view that was asked about.
    pub groups: Vec<Group>,
    /// Some of the views only stand for others.
    #[serde(skip)]
    has_stand_ins: bool,
}

#[derive(Serialize)]
pub struct Group {
    views: Vec<ViewPath>,
    /// For the first of the views.
    pub keys: Vec<KeyReport>,
    missing: Option<Missing>,
}

impl Everywhere {
    /// Only contexts with something of their own are resolved, so the work does not grow with users times apps.
    pub fn new(engine: &Engine, reader: &Reader, view: &View, mask: &Mask, key: &[Text]) -> Result<Everywhere> {
        let covering = engine.covering_views(reader)?;
        let comparison = engine.system.contexts().comparison(engine.system.contexts().family(&view.path));
        let value_in = |document: &Document| comparison.lookup(document, key).map(|node| node.value);
        let mut groups: IndexMap<Option<Value>, (Arc<Document>, Vec<ViewPath>)> = IndexMap::new();
        groups.insert(value_in(&view.document), (view.document.clone(), vec![view.path.clone()]));
        let mut seen: foldhash::HashMap<&str, Option<Value>> = Default::default();
        for other in covering.iter().filter(|other| other.family == engine.system.contexts().family(&view.path)) {
            let Some(document) = engine.resolve_covering(reader, &other.path)? else { continue };
            let value = value_in(&document);
            // A context that sees what a wider one sees is covered by it.
            let wider =
                engine.system.contexts().wider_views(&other.path).iter().find_map(|wider| seen.get(&**wider).cloned());
            seen.insert(&other.path, value.clone());
            if wider.as_ref() != Some(&value) && other.path != view.path {
                groups.entry(value).or_insert_with(|| (document, Vec::new())).1.push(other.path.clone());
            }
        }
        let describe = |(document, views): (Arc<Document>, Vec<ViewPath>)| {
            let excerpt = document.excerpt(
                comparison
                    .lookup(&document, &key[..1])
                    .map(|node| (key[0].clone().into(), node))
                    .into_iter()
                    .collect::<Entries>(),
            );
            let mask = &mask.over(&document);
            let keys = Reporter::new(&excerpt, mask).all(key);
            let missing =
                keys.is_empty().then(|| engine.system.explainer().why_missing(reader, &views[0], key)).transpose()?;
            Ok(Group { keys, missing: missing.map(|causes| Missing::new(&excerpt, mask, key, causes)), views })
        };
        let mut views = groups.values().flat_map(|(_, views)| views);
        Ok(Everywhere {
            has_stand_ins: views.any(|view| engine.system.contexts().stood_for(reader, view).is_some()),
            key: mask.key(view.document.syntax, key),
            groups: groups.into_values().map(describe).collect::<Result<_>>()?,
        })
    }
}

impl Report for Everywhere {
    const NAME: &'static str = "everywhere";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        match self.groups.len() {
            1 => out.plain(format_args!("{} is the same in every context.", self.key))?,
            outcomes => {
                let legend = if self.has_stand_ins { " A * stands for every app that is not named." } else { "" };
                out.plain(format_args!("{} has {outcomes} outcomes.{legend}", self.key))?
            }
        }
        for group in &self.groups {
            out.blank()?;
            out.line(ALERT, format_args!("In {}:", some_of(&group.views)))?;
            group.keys.iter().try_for_each(|report| report.write(out))?;
            for cause in group.missing.iter().flat_map(|missing| missing.causes.iter().take(3)) {
                let place = cause.origin.as_ref().map(|origin| format!("{origin}: ")).unwrap_or_default();
                out.plain(format_args!("absent: {place}{}", cause.message))?;
            }
        }
        Ok(())
    }
}
