//! `check`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::Outcome;
use super::output::{Bar, Format, ReportArgs, to_stdout};
use super::source::{self, SourceArgs};
use crate::engine::{Engine, Request};
use crate::model::Code;
use crate::report::check::{self, Options};
use crate::source::top_of_repository;

/// Find mistakes: invalid keys, broken continuations, settings that never win, and more
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs check --from /opt/splunk/etc --allow redundant,name-order")]
pub struct Check {
    /// Silence the findings with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true)]
    allow: Vec<Code>,
    /// Also show notes on the files that Splunk ships, such as system/default
    #[arg(long)]
    shipped: bool,
    /// Give only the findings that this source does not have, such as git:main
    #[arg(long, value_name = "SOURCE")]
    since: Option<String>,
    /// How to print the report
    #[arg(long, default_value = "text")]
    format: CheckFormat,
    /// Print passwords, tokens and keys instead of masking them
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum CheckFormat {
    Text,
    Json,
    /// One self-contained page
    Html,
    /// For a comment on a pull request
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

impl Check {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (request, _) = source.resolve(&[])?;

        let engine = source::keep(source::open(request)?);
        if self.shipped && !engine.system.vendor().ships_files() {
            bail!("--shipped does not apply to this {} source", engine.system.name());
        }
        let (options, bar) = (
            Options {
                show_secrets: self.show_secrets,
                silenced: [self.allow, engine.allowed.clone()].concat(),
                shipped: self.shipped,
            },
            Bar::new("checking"),
        );
        let earlier = self.since.as_ref().map(|name| open_earlier(engine, name)).transpose()?;
        let edits = earlier.and_then(|earlier| check::Edits::between(earlier, engine));
        let run = |engine: &Engine| {
            let progress = |done, total| bar.show(done, total);
            check::Check::new(engine, &engine.source.reader(), &options, edits.as_ref(), &progress)
        };
        let engines: Vec<&Engine> = [engine].into_iter().chain(earlier).collect();
        let mut checks = crate::cores::map(&engines, |engine| run(engine));
        let mut check = checks.remove(0)?;
        if let Some((earlier, name)) = checks.pop().zip(self.since).filter(|_| !check.findings.is_empty()) {
            check.keep_those_since(earlier.with_context(|| format!("can't check {name}"))?, &name);
        }
        drop(bar);
        let print = |format| ReportArgs { format, show_secrets: self.show_secrets }.print(&check);
        match self.format {
            CheckFormat::Text => print(Format::Text),
            CheckFormat::Json => print(Format::Json),
            CheckFormat::Html => print(Format::Html),
            CheckFormat::Markdown => print(Format::Markdown),
            CheckFormat::Sarif => to_stdout(|out| check.write_sarif(out, &folder_in_repository(engine))),
        }?;
        Ok(check.is_clean().into())
    }
}

/// With the same options. A revision that names no folder means the one that is being checked.
fn open_earlier(engine: &Engine, name: &str) -> Result<&'static Engine> {
    let Request { source, .. } = &engine.request;
    let is_whole_revision = name.strip_prefix("git:").is_some_and(|revision| !revision.contains(':'));
    let folder = engine.request.absolute(source.as_ref());
    let inside = folder.strip_prefix(&engine.request.surroundings.working_folder).ok().filter(|_| folder.exists());
    let source = match inside {
        Some(inside) if is_whole_revision && inside.components().next().is_some() => {
            format!("{name}:{}", inside.display())
        }
        _ => name.to_owned(),
    };
    Ok(source::keep(Engine::open(Request { source, ..engine.request.clone() }, &|_| ())?))
}

/// Where the source lies, from the top of its repository, or else from the current folder.
fn folder_in_repository(engine: &Engine) -> PathBuf {
    let root = &engine.source.root;
    let top = top_of_repository(root).unwrap_or(&engine.request.surroundings.working_folder);
    root.strip_prefix(top).map(PathBuf::from).unwrap_or_default()
}
