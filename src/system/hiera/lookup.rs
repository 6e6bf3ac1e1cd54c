//! Looks up every key of one node: interpolate each value, then fold by file, by level and by layer.

use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::facts::Scope;
use super::failure::Failure;
use super::hierarchy::{Found, Hierarchy, LayerKind, Location};
use super::interpolate::{Budget, Interpolator, Lookups, has_interpolation};
use super::invocation::Invocation;
use super::manifests::Merges;
use super::options::{LOOKUP_OPTIONS, Options};
use super::ruby::module_of;
use super::strategy::Strategy;
use super::{convert, ruby, unknown};
use crate::model::secrets::Secrecy;
use crate::model::{
    Code, Diagnostic, Document, Entries, Layer, MAX_DEPTH, Node, Origin, Reason, Severity, Step, Syntax, Text, Value,
};
use crate::source::Reader;

type SharedOptions = Result<Rc<Options>, Failure>;

/// A strategy that the caller of a lookup gives.
#[derive(Clone, Copy)]
struct Asked<'a> {
    strategy: &'a Strategy,
    /// `None` for `--merge`.
    by: Option<&'a Origin>,
}

struct Resolver<'a> {
    scope: &'a Scope,
    reader: &'a Reader<'a>,
    is_strict: bool,
    budget: Budget,
    warnings: Vec<Diagnostic>,
    hierarchy: &'a Hierarchy,
    /// Highest first.
    index: &'a IndexMap<Text, Vec<Found<'a>>, foldhash::fast::RandomState>,
    /// By module, and by whether they are for its default hierarchy.
    options: HashMap<(Option<&'a str>, bool), SharedOptions>,
    /// Those of the files that the node may or may not read.
    possible_options: Vec<(Found<'a>, Options)>,
    resolved: HashMap<Text, Result<Node, Failure>>,
    in_progress: Vec<Text>,
    reasons: HashMap<(usize, usize), Reason>,
}

pub fn every_key(
    invocation: &Invocation,
    reader: &Reader,
    scope: &Scope,
    hierarchy: &Hierarchy,
    merges: &Merges,
) -> Document {
    let (mut index, mut layers): (IndexMap<Text, Vec<Found>, _>, _) = (IndexMap::default(), Vec::new());
    for location in &hierarchy.locations {
        let entries = location.data.iter().filter_map(|data| data.root.as_map()).flat_map(|map| map.own());
        let asked = entries.filter(|(key, _)| location.is_asked_for(key));
        let count = asked.map(|(key, node)| index.entry(key.name.clone()).or_default().push((location, node))).count();
        if location.condition.is_none() && (location.data.is_some() || location.is_usable) {
            layers.push(Layer {
                file: location.path.clone(),
                level: crate::model::Level::new(location.level as u32, location.label.clone()),
                contributes: count > 0,
            });
        }
    }
    let (budget, options, resolved, in_progress, reasons) = Default::default();
    let warnings = hierarchy.warnings.clone();
    let all_options = index.get(LOOKUP_OPTIONS.as_bytes()).into_iter().flatten();
    let possible = all_options.filter(|(location, _)| location.condition.is_some());
    // Options that are invalid fail the nodes that surely read them.
    let possible_options =
        possible.filter_map(|found| Some((*found, Options::new(reader, Some(found.1.clone()), &[]).ok()?))).collect();
    let mut resolver = Resolver {
        scope,
        reader,
        is_strict: invocation.is_strict,
        budget,
        warnings,
        hierarchy,
        index: &index,
        possible_options,
        options,
        resolved,
        in_progress,
        reasons,
    };
    let mut entries = Entries::with_capacity(index.len());
    for (key, found) in index.iter().filter(|(key, _)| **key != *LOOKUP_OPTIONS) {
        if scope.is_typical() && found.iter().all(|(location, _)| location.condition.is_some()) {
            continue;
        }
        let by_option =
            invocation.asked.as_ref().filter(|(asked, _)| asked.as_ref().is_none_or(|asked| *key == **asked));
        let asked = match (by_option, merges.get(&*key.lossy())) {
            (Some((_, strategy)), _) => Some(Asked { strategy, by: None }),
            (None, by_code) => by_code.map(|(strategy, origin)| Asked { strategy, by: Some(origin) }),
        };
        let result = match asked {
            None if !scope.is_typical() => resolver.key(key, found),
            _ => resolver.guarded(key, found, asked),
        };
        let result = result.and_then(|node| resolver.converted(key, node));
        entries.insert(key.clone().into(), result.unwrap_or_else(|failure| failure.into_node(&found[0].1.origin)));
    }
    // A surprise in a merge may not happen once the files for other facts join it.
    if scope.is_typical() {
        resolver.warnings.truncate(hierarchy.warnings.len());
    }
    // The keys of a broken file are unknown, and must not pass for absent.
    for (module, error) in &hierarchy.broken_modules {
        let failure = module_failure(error);
        entries.insert(format!("{module}::*").into(), failure.clone().into_node(&failure.origin));
    }
    entries.sort();
    for (key, node) in entries.iter().filter(|(_, node)| !node.is_unknown()) {
        let Value::Error(cause) = &node.value else { continue };
        let failure = Diagnostic::warning(
            Code::FailedKey,
            node.origin.clone(),
            format!("{} fails: {cause}", key.name),
            "correct the value",
        );
        resolver.warnings.push(failure.rated(Severity::Error));
    }
    resolver.warnings.sort();
    resolver.warnings.dedup();
    Document::new(Syntax::Nested, Document::root_of(entries), layers, resolver.warnings)
}

/// The values from the three layers, and those from a module's `default_hierarchy`.
fn split_defaults<'f, 'a>(found: &'f [Found<'a>]) -> (&'f [Found<'a>], &'f [Found<'a>]) {
    found.split_at(found.partition_point(|(location, _)| location.kind != LayerKind::ModuleDefault))
}

fn module_failure(error: &crate::model::Error) -> Failure {
    let (origin, cause) = error.clone().located("hiera.yaml");
    Failure::at(&origin, cause)
}

impl Lookups for Resolver<'_> {
    fn budget(&mut self) -> &mut Budget {
        &mut self.budget
    }

    fn is_strict(&self) -> bool {
        self.is_strict
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// It starts afresh, with the inner key's own options.
    fn dotted(&mut self, key: &str, origin: &Origin) -> Result<Option<Node>, Failure> {
        let segments = ruby::split_key(key).map_err(|cause| Failure::at(origin, cause))?;
        let root = &segments[0].name;
        self.check_module(root)?;
        if *root == *LOOKUP_OPTIONS {
            return Ok(None);
        }
        let Some((root, found)) = self.index.get_key_value(root) else { return Ok(None) };
        let dig =
            |node: Node| Ok(ruby::dig(&node, &segments[1..]).map_err(|cause| Failure::at(origin, cause))?.cloned());
        let mut dug = dig(self.key(root, found)?)?;
        // A segment that is missing makes the whole lookup one that found nothing, so the module's defaults get a turn.
        let (usual, defaults) = split_defaults(found);
        if dug.is_none() && !usual.is_empty() && !defaults.is_empty() {
            dug = dig(self.guarded(root, defaults, None)?)?;
        }
        dug.map(|node| self.converted(root, node)).transpose()
    }
}

impl<'a> Resolver<'a> {
    /// `convert_to` comes last, after any digging.
    fn converted(&mut self, key: &'a Text, node: Node) -> Result<Node, Failure> {
        let options = self.options(module_of(key), false)?;
        match options
            .of(key)?
            .and_then(|entry| entry.child("convert_to"))
            .filter(|conversion| conversion.value != Value::Null)
        {
            Some(conversion) => convert::apply(node, conversion),
            None => Ok(node),
        }
    }

    fn check_module(&self, key: &[u8]) -> Result<(), Failure> {
        self.hierarchy
            .broken_modules
            .iter()
            .find(|(name, _)| module_of(key) == Some(name))
            .map_or(Ok(()), |(_, error)| Err(module_failure(error)))
    }

    fn key(&mut self, key: &'a Text, found: &'a [Found<'a>]) -> Result<Node, Failure> {
        if let Some(known) = self.resolved.get(key) {
            return known.clone();
        }
        let result = self.guarded(key, found, None);
        self.resolved.insert(key.clone(), result.clone());
        result
    }

    fn guarded(&mut self, key: &'a Text, found: &'a [Found<'a>], asked: Option<Asked>) -> Result<Node, Failure> {
        if let Some(start) = self.in_progress.iter().position(|other| other == key) {
            let names: Vec<String> = self.in_progress[start..].iter().chain([key]).map(Text::to_string).collect();
            return Err(Failure::at(&found[0].1.origin, format!("lookups loop: {}", names.join(" -> "))));
        }
        if self.in_progress.len() >= MAX_DEPTH {
            return Err(Failure::at(&found[0].1.origin, format!("lookups nest more than {MAX_DEPTH} levels deep")));
        }
        self.in_progress.push(key.clone());
        let is_secret =
            found.iter().any(|(_, node)| has_interpolation(node)) && Secrecy::of_name(key) >= Secrecy::Likely;
        let (spent, was_in_secret) = (self.budget.spent(), std::mem::replace(&mut self.budget.is_in_secret, is_secret));
        let result = self.check_module(key).and_then(|()| self.resolve(key, found, asked));
        self.budget.is_in_secret = was_in_secret;
        self.budget.refund(spent);
        self.in_progress.pop();
        result
    }

    fn resolve(&mut self, key: &'a Text, found: &'a [Found<'a>], asked: Option<Asked>) -> Result<Node, Failure> {
        let (all, found) = (found, unknown::sure(found));
        let (usual, defaults) = split_defaults(&found);
        let options = self.options(module_of(key), usual.is_empty())?;
        let merging = options.of(key)?;
        let conversion = merging.and_then(|entry| entry.child("convert_to"));
        self.budget.is_in_secret |= conversion.is_some_and(convert::is_sensitive);
        let asked = if usual.is_empty() { None } else { asked };
        let merging = if asked.is_some() { None } else { merging };
        let declared = merging.and_then(|entry| entry.child("merge"));
        let declared = declared.map(|merge| Strategy::of(self.reader, merge)).transpose()?;
        let strategy = asked.map(|asked| asked.strategy).or(declared.as_ref()).unwrap_or(&Strategy::First);
        // A typical node has no other file's value for a key. What it looks up may be meant to come from one.
        if !self.scope.is_typical() || self.in_progress.len() > 1 {
            unknown::require_settled(all, !matches!(strategy, Strategy::First))?;
            self.require_settled_options(key, all.len() > 1 && asked.is_none())?;
        }

        let mut node = self.fold(if usual.is_empty() { defaults } else { usual }, strategy)?;
        if !matches!(strategy, Strategy::First) {
            let source = match (merging, asked.and_then(|asked| asked.by)) {
                (Some(entry), _) => format!("by lookup_options at {}", entry.origin),
                (None, Some(code)) => format!("as {code} asks; cat and get give what a plain lookup does"),
                (None, None) => "as asked".to_owned(),
            };
            node.record(Step::Note(format!("a {} merge, {source}", strategy.name()).into()));
            strategy.note_surprises(&mut node, &mut self.warnings);
        }
        if !usual.is_empty() {
            for (_, unused) in defaults {
                node.overrides(
                    (*unused).clone(),
                    "a default_hierarchy counts only when nothing else has the key".into(),
                );
            }
        }
        Ok(node)
    }

    /// A file that the node may or may not read can hold `lookup_options` too.
    fn require_settled_options(&self, key: &Text, may_merge: bool) -> Result<(), Failure> {
        for (found, options) in &self.possible_options {
            if let Some(entry) = options.of(key)?
                && (may_merge || entry.child("convert_to").is_some())
            {
                return Err(unknown::failure(&[*found]));
            }
        }
        Ok(())
    }

    fn options(&mut self, module: Option<&'a str>, for_defaults: bool) -> SharedOptions {
        let all = self.index.get(LOOKUP_OPTIONS.as_bytes()).map_or(&[][..], Vec::as_slice);
        let module = module.filter(|module| all.iter().any(|(location, _)| location.module.as_deref() == Some(module)));
        if let Some(known) = self.options.get(&(module, for_defaults)) {
            return known.clone();
        }
        let applies = |(location, _): &&Found| {
            location.condition.is_none()
                && (location.kind == LayerKind::ModuleDefault) == for_defaults
                && location.module.as_deref().is_none_or(|owner| Some(owner) == module)
        };
        let found: Vec<Found> = all.iter().filter(applies).copied().collect();
        let mut merged = Ok(None);
        if let Some((_, node)) = found.first() {
            // Puppet, too, fails when lookup_options looks a key up.
            let looping = Failure::at(&node.origin, "lookup_options can't look up a key");
            self.options.insert((module, for_defaults), Err(looping));
            merged = self.fold(&found, &Strategy::Hash).map(Some);
        }
        let options = merged.and_then(|merged| Options::new(self.reader, merged, &found)).map(Rc::new);
        self.options.insert((module, for_defaults), options.clone());
        options
    }

    fn interpolated(&mut self, node: &Node) -> Result<Node, Failure> {
        Ok(Interpolator::for_data(self.scope, self).node(node)?.unwrap_or_else(|| node.clone()))
    }

    /// The fold is nested, and not associative: files within a level, levels within a layer, then layers.
    fn fold(&mut self, found: &[Found<'a>], strategy: &Strategy) -> Result<Node, Failure> {
        if matches!(strategy, Strategy::First) {
            // Lower values are not interpolated, so their mistakes do not show.
            let mut winner = self.interpolated(found[0].1)?;
            for (location, loser) in &found[1..] {
                winner.record(Step::Overrode { loser: (*loser).clone(), reason: self.reason(found[0].0, location) });
            }
            return Ok(winner);
        }
        let mut layers = Vec::new();
        for in_layer in found.chunk_by(|a, b| a.0.kind == b.0.kind) {
            let mut levels = Vec::new();
            for in_level in in_layer.chunk_by(|a, b| a.0.level == b.0.level) {
                let values = in_level.iter().map(|(_, node)| self.interpolated(node)).collect::<Result<_, _>>()?;
                levels.push(strategy.fold(values, in_level[0].0.is_lone_path, &mut self.warnings)?);
            }
            layers.push(strategy.fold(levels, in_layer[0].0.is_lone_level, &mut self.warnings)?);
        }
        match found[0].0.kind {
            LayerKind::ModuleDefault => Ok(layers.swap_remove(0)),
            _ => strategy.fold(layers, false, &mut self.warnings),
        }
    }

    fn reason(&mut self, winner: &Location, loser: &Location) -> Reason {
        let explain = || match winner.level == loser.level {
            true => "the first path found in a level wins".into(),
            false => format!("{} comes before {}", winner.label, loser.label).into(),
        };
        self.reasons.entry((winner.level, loser.level)).or_insert_with(explain).clone()
    }
}
