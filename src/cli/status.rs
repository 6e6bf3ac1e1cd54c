//! `status`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use clap::Args;
use serde::Serialize;

use super::Outcome;
use super::output::{PlainFormat, say, terminal, to_stdout};
use crate::daemon::mounts::Mount;
use crate::fs::status;
use crate::report::{Terminal, write_json};

/// Show a mount's source, cache, watcher, warnings and failing views
#[derive(Args)]
#[command(
    after_help = "Example:\n  effectivefs status /mnt/effective\n\nThe exit status is 1 if a view fails, or if nothing is mounted."
)]
pub struct Status {
    /// [default: every mount]
    mountpoint: Option<PathBuf>,
    /// json prints a list, with one object for each mount
    #[arg(long, default_value = "text")]
    format: PlainFormat,
}

#[derive(Serialize)]
struct Mounted {
    mountpoint: String,
    #[serde(flatten)]
    status: status::Status,
}

impl Status {
    pub fn run(self) -> Result<Outcome> {
        let mounts = match &self.mountpoint {
            Some(path) => vec![
                Mount::around(path)?.with_context(|| format!("effectivefs is not mounted at {}", path.display()))?.0,
            ],
            None => Mount::all()?,
        };
        if mounts.is_empty() {
            say(format_args!("nothing is mounted"));
        }
        let answers: Vec<Mounted> = mounts
            .iter()
            .filter_map(|mount| ask(mount).inspect_err(|error| say(format_args!("{error:#}"))).ok())
            .collect();
        to_stdout(|out| match self.format {
            PlainFormat::Json => write_json(out, &answers),
            PlainFormat::Text => Ok(answers.iter().try_for_each(|mounted| mounted.write(&mut terminal(out)))?),
        })?;
        let is_healthy = !mounts.is_empty() && answers.iter().all(|mounted| mounted.status.failing.is_empty());
        Ok(if answers.len() < mounts.len() { Outcome::Trouble } else { is_healthy.into() })
    }
}

fn ask(mount: &Mount) -> Result<Mounted> {
    let mountpoint = mount.point.display().to_string();
    if mount.is_dead() {
        bail!("the daemon behind {mountpoint} has died; mount it again, or unmount it");
    }
    let json = std::fs::read(mount.point.join(status::FILE_NAME))
        .with_context(|| format!("can't ask {mountpoint}, which answers only its owner"))?;
    Ok(Mounted { mountpoint, status: serde_json::from_slice(&json)? })
}

impl Mounted {
    fn write(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        let Mounted { mountpoint, status } = self;
        let seconds = status.uptime_seconds;
        out.plain(format_args!("{mountpoint}"))?;
        out.plain(format_args!("  source   {} ({})", status.source, status.system))?;
        out.plain(format_args!(
            "  uptime   {}d {}h {}m {}s (pid {})",
            seconds / 86400,
            seconds / 3600 % 24,
            seconds / 60 % 60,
            seconds % 60,
            status.pid
        ))?;
        out.plain(format_args!("  cache    {} of {}", ByteSize(status.cache_used), ByteSize(status.cache_size)))?;
        out.plain(format_args!(
            "  watcher  {} watches, {} overflows",
            status.watcher.watches, status.watcher.overflows
        ))?;
        for (cause, paths) in &status.watcher.unwatched {
            out.plain(format_args!("           {paths} paths are checked on every read instead: {cause}"))?;
        }
        status
            .failing
            .iter()
            .try_for_each(|failing| out.plain(format_args!("  failing  {}: {}", failing.view, failing.cause)))?;
        status.warnings.iter().try_for_each(|warning| out.plain(format_args!("  warning  {warning}")))
    }
}
