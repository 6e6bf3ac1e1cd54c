//! `ls`, `cat` and `get`: what the mount would give.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::Result;
use clap::Args;

use super::Outcome;
use super::explain::value_in_effect;
use super::output::{say, to_stdout, warn};
use super::source::{self, SourceArgs};
use crate::engine::{Engine, Request};
use crate::model::{Diagnostic, Error, Node, Value, ViewPath, printable};
use crate::report::Mask;
use crate::report::render::{self, Renderer};

/// List a folder of the tree, one name a line
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs ls --from /opt/splunk/etc apps/search")]
pub struct Ls {
    /// A folder of the tree [default: its top]
    path: Option<String>,
}

impl Ls {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (engine, paths) = source.open(&[self.path.unwrap_or(".".into())])?;
        let listing = engine.list(&engine.source.reader(), &paths[0])?;
        if let Some(hint) = engine.system.explainer().hint(&engine.source.reader()) {
            say(format_args!("note: {hint}"));
        }
        let is_terminal = std::io::stdout().is_terminal();
        let names =
            listing.iter().map(|entry| if is_terminal { printable(&entry.name) } else { entry.name.as_str().into() });
        to_stdout(|out| Ok(names.into_iter().try_for_each(|name| writeln!(out, "{name}"))?))?;
        Ok(Outcome::Yes)
    }
}

/// Print views, with the same bytes as the mount
#[derive(Args)]
#[command(
    after_help = "Example:\n  effectivefs cat --from /opt/splunk/etc users/alice/search/macros.conf global/inputs.json"
)]
pub struct Cat {
    /// A view, in any rendering
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
}

const VIEWS_AT_ONCE: usize = 256;

/// A view that one core has made ready for another to print.
struct Prepared {
    warnings: Vec<Diagnostic>,
    content: Content,
}

enum Content {
    Rendered(Vec<u8>),
    /// It is rendered as it is printed, so that it never has to fit in memory.
    Large(Box<Renderer>),
}

impl Prepared {
    fn new(engine: &Engine, path: &ViewPath) -> Result<Prepared, Error> {
        let renderer = Renderer::new(engine, &engine.source.reader(), path)?;
        let warnings = renderer.view.document.warnings.clone();
        let content = renderer.small_bytes().map_or_else(|| Content::Large(renderer.into()), Content::Rendered);
        Ok(Prepared { warnings, content })
    }
}

impl Cat {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (engine, paths) = source.open(&self.paths)?;
        let (mut warned, mut outcome) = (foldhash::HashSet::default(), Outcome::Yes);
        // The first view is made alone, since it reads what all the others share.
        let (first, others) = paths.split_at(1);
        let batches = std::iter::once(first).chain(others.chunks(VIEWS_AT_ONCE));
        let views = batches.flat_map(|paths| crate::cores::map(paths, |path| Prepared::new(engine, path)));
        to_stdout(|out| {
            for prepared in views {
                let printed = prepared.and_then(|Prepared { warnings, content }| {
                    warn(warnings.iter().filter(|warning| warned.insert((*warning).clone())));
                    match content {
                        Content::Rendered(bytes) => Ok(out.write_all(&bytes)?),
                        Content::Large(renderer) => renderer.write(out),
                    }
                });
                match printed {
                    Err(error @ Error::Output { .. }) => return Err(error),
                    Err(error) => {
                        say(format_args!("{error}"));
                        outcome = Outcome::Trouble;
                    }
                    Ok(()) => {}
                }
            }
            Ok(())
        })?;
        Ok(outcome)
    }
}

#[derive(Args)]
pub struct MergeArgs {
    /// Hiera: the strategy that the manifest asks for: first, unique, hash, deep, or a JSON hash of options
    #[arg(long, value_name = "STRATEGY")]
    merge: Option<String>,
}

impl MergeArgs {
    pub fn apply(self, request: &mut Request, key: Option<&OsString>) {
        request.options.hiera.merge =
            self.merge.map(|strategy| (key.map(|key| key.to_string_lossy().into_owned()), strategy));
    }
}

/// Print one value: a string bare, anything else as JSON
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs get global/outputs.conf '[tcpout]defaultGroup' --default none")]
pub struct Get {
    /// A view
    path: String,
    /// [stanza]key for Splunk, and a dotted path for the rest
    key: OsString,
    /// Print this if the key is absent, like ${v-d} in the shell
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    default: Option<OsString>,
    /// Print this if the key is absent, empty or null, like ${v:-d}
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, conflicts_with = "default")]
    default_if_empty: Option<OsString>,
    #[command(flatten)]
    merge: MergeArgs,
}

impl Get {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (mut request, paths) = source.resolve(&[self.path])?;
        self.merge.apply(&mut request, Some(&self.key));
        let engine = source::keep(source::open(request)?);
        let reader = engine.source.reader();
        let view = engine.view(&reader, &paths[0])?;
        engine.system.require_whole(&view)?;
        let document = &view.document;
        warn(&document.warnings);
        let path = engine.system.explainer().parse_key(&reader, &view, self.key.as_bytes())?;
        // Making a mask reads more files, which most keys have no need of.
        if engine.system.explainer().deciding_view(&view, &path).is_some()
            && let Some(note) =
                value_in_effect(engine, &reader, &view, &Mask::of_view(engine, &reader, &view, false), &path)
        {
            say(format_args!("note: {note}"));
        }
        let is_empty = |node: &&Node| node.value == Value::Null || node.as_text().is_some_and(|text| text.is_empty());
        let found =
            render::find(&document.root, &path)?.filter(|node| self.default_if_empty.is_none() || !is_empty(node));
        let default = self.default.or(self.default_if_empty).map(OsString::into_vec);
        let Some(value) = found.map(render::bare).or(default) else { return Ok(Outcome::No) };
        to_stdout(|out| Ok(out.write_all(&value).and_then(|()| out.write_all(b"\n"))?))?;
        Ok(Outcome::Yes)
    }
}
