//! `btool`: a drop-in for Splunk's own.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, bail};
use clap::Args;

use super::Outcome;
use super::output::{say, to_stdout, warn};
use super::source::{self, SourceArgs};
use crate::engine::Engine;
use crate::model::{Error, printable};
use crate::report::{self, Mask, render};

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
    /// Splunk's btool has these, so they get a refusal that says what is lacking
    #[arg(long, hide = true)]
    peername: Option<String>,
    #[arg(long, hide = true)]
    debug_print: Option<String>,
    #[arg(hide = true)]
    rest: Vec<OsString>,
}

impl Btool {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        self.refuse_missing_forms()?;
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

    /// The exact output of these forms is not known, and a script is better stopped than given a guess.
    fn refuse_missing_forms(&self) -> Result<()> {
        match self.action.as_deref() {
            Some("layer") => bail!(
                "btool's \"layer\" is not supported; \"effectivefs explain VIEW --layers\" shows every layer and what it sets"
            ),
            Some("find-dest") => bail!(
                "btool's \"find-dest\" is not supported; \"effectivefs explain VIEW KEY\" names the file in which a new value would win"
            ),
            Some(action @ ("add" | "delete")) => {
                bail!("btool's \"{action}\" is not supported, since effectivefs never writes to a source")
            }
            _ if self.peername.is_some() => bail!(
                "btool's --peername is not supported, since a search head's bundle is not under etc; name the bundle's folder with --dir"
            ),
            _ if self.debug_print.is_some() => {
                bail!("btool's --debug-print is not supported; --debug puts each line's file before it")
            }
            Some("check") if self.prefix.is_some() => bail!("btool's \"check\" takes no prefix"),
            _ if !self.rest.is_empty() => bail!("btool's \"list\" takes one prefix; quote it if it has a space"),
            _ => Ok(()),
        }
    }

    fn list(&self, engine: &Engine, conf: &str) -> Result<Outcome> {
        let (host, reader) = (engine.splunk()?.host(), engine.source.reader());
        let document = host.btool_document(&reader, conf, self.app.as_deref(), self.user.as_deref()).map_err(
            |error| match error {
                Error::NoSuchPath(path) => engine.absence(&reader, &path.into()),
                other => other,
            },
        )?;
        warn(&document.warnings);
        let prefix = self.prefix.as_deref().map_or(&[][..], OsStrExt::as_bytes);
        if prefix.is_empty() {
            render::refuse_if_huge(conf, &document, 0)?;
        }
        let style = host.btool_style(&reader, conf, &document, self.debug)?;
        to_stdout(|out| Ok(style.write(out, &document, prefix)?))?;
        Ok(Outcome::Yes)
    }

    fn check(&self, engine: &Engine, conf: Option<&str>) -> Result<Outcome> {
        let reader = engine.source.reader();
        let host = engine.splunk()?.host();
        let invalid = host.invalid_keys(&reader, conf, self.app.as_deref())?;
        let mut unchecked = host.confs_without_spec(&reader)?;
        unchecked.retain(|name| conf.is_none_or(|conf| conf == name));
        if !unchecked.is_empty() {
            say(format_args!("not checked, since no spec lists their keys: {}", unchecked.join(", ")));
        }
        to_stdout(|out| {
            invalid.iter().try_for_each(|(path, [stanza, key], node)| {
                let file = report::written_file(engine, &reader, &node.origin.file);
                let (mask, name) =
                    (Mask::new(engine, &reader, &node.origin.file, &file, false), [stanza.clone(), key.clone()]);
                let (value, name) = (mask.show(file.syntax, &name, node).bare(), mask.path(&name));
                let (stanza, key) = (&name[0], &name[1]);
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
