//! `btool`: a drop-in for Splunk's own.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, bail};
use clap::Args;

use super::Outcome;
use super::output::{to_stdout, warn};
use super::source::{self, SourceArgs};
use crate::engine::Engine;
use crate::model::{Error, printable};
use crate::report::{Mask, render};

/// List a conf as `splunk btool` does, or check keys against the .spec files
#[derive(Args)]
#[command(
    override_usage = "effectivefs btool CONF list [PREFIX] [OPTIONS]\n       effectivefs btool [CONF] check [OPTIONS]",
    after_help = "Example:\n  effectivefs btool props list 'source::' --debug --dir=/opt/splunk/etc"
)]
pub struct Btool {
    /// A conf's name, such as inputs
    conf: String,
    /// list or check
    action: Option<String>,
    /// List only the stanzas whose names start with this
    prefix: Option<OsString>,
    /// Put each line's file before it
    #[arg(long)]
    debug: bool,
    /// Only this app's own files; with --user, all that the user sees there
    #[arg(long)]
    app: Option<String>,
    /// The user, in the app that --app names
    #[arg(long)]
    user: Option<String>,
    /// The etc folder; the same as --from
    #[arg(long, value_name = "ETC")]
    dir: Option<String>,
    /// Accepted, and changes nothing
    #[arg(long, hide = true)]
    no_log: bool,
}

impl Btool {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let request = self.dir.as_ref().map_or_else(|| Ok(source.resolve(&[])?.0), |dir| source.request_for(dir))?;
        let engine = source::keep(source::open(request)?);
        let conf = self.conf.trim_end_matches(".conf");
        match (conf, self.action.as_deref()) {
            (_, Some("list")) => self.list(engine, conf),
            ("check", None) => self.check(engine, None),
            (_, Some("check")) => self.check(engine, Some(conf)),
            _ => bail!("btool takes \"CONF list [PREFIX]\" or \"check\""),
        }
    }

    fn list(&self, engine: &Engine, conf: &str) -> Result<Outcome> {
        let (splunk, reader) = (engine.splunk()?, engine.source.reader());
        let document = splunk.btool_document(&reader, conf, self.app.as_deref(), self.user.as_deref()).map_err(
            |error| match error {
                Error::NoSuchPath(path) => engine.absence(&reader, &path),
                other => other,
            },
        )?;
        warn(&document.warnings);
        let prefix = self.prefix.as_deref().map_or(&[][..], OsStrExt::as_bytes);
        if prefix.is_empty() {
            render::refuse_if_huge(conf, &document, 0)?;
        }
        let style = splunk.btool_style(&reader, conf, &document, self.debug)?;
        to_stdout(|out| Ok(style.write(out, &document, prefix)?))?;
        Ok(Outcome::Yes)
    }

    fn check(&self, engine: &Engine, conf: Option<&str>) -> Result<Outcome> {
        let reader = engine.source.reader();
        let invalid = engine.splunk()?.invalid_keys(&reader, conf, self.app.as_deref())?;
        to_stdout(|out| {
            invalid.iter().try_for_each(|(path, [stanza, key], node)| {
                let (mask, name) =
                    (Mask::new(engine, &reader, &node.origin.file, false), [stanza.clone(), key.clone()]);
                let value = mask.show(crate::model::Syntax::Conf, &name, node, mask.hides(&name, [node])).bare();
                let line = format!(
                    "Invalid key in stanza [{stanza}] in {path}, line {}: {key} (value: {value}).",
                    node.origin.line
                );
                Ok(writeln!(out, "\t\t{}", printable(&line))?)
            })
        })?;
        Ok(invalid.is_empty().into())
    }
}
