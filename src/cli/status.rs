//! `status`

use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use clap::Args;
use serde::Serialize;

use super::Outcome;
use super::output::{PlainFormat, say, terminal, to_stdout};
use crate::daemon::mounts::Mount;
use crate::fs::{STATUS_ATTRIBUTE, status};
use crate::report::{Terminal, write_json};

/// How long a daemon may take over a question that needs no look at the source.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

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
            Some(path) => {
                let (name, path) = (path.display(), path.clone());
                let found = in_background(move || Mount::around(&path)).recv_timeout(LONGEST_SILENCE);
                let found = found.with_context(|| format!("{name} does not answer"))??;
                vec![found.with_context(|| format!("effectivefs is not mounted at {name}"))?.0]
            }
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

/// A call into a mount whose daemon is stopped never returns, so the caller waits for it only so long.
fn in_background<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(call()));
    receiver
}

/// The whole status takes as long as the source does. Meanwhile, the quick one shows whether it will ever come.
fn ask(mount: &Mount) -> Result<Mounted> {
    let (mountpoint, file) = (mount.point.display().to_string(), mount.point.join(status::FILE_NAME));
    let mut whole = None;
    loop {
        let asked = mount.clone();
        let Ok(quick) = in_background(move || quick_status(&asked)).recv_timeout(LONGEST_SILENCE) else {
            bail!("the daemon behind {mountpoint} does not answer; it may be stopped, so send it SIGCONT or kill it");
        };
        let status = quick?;
        if !status.failing.is_empty() {
            return Ok(Mounted { mountpoint, status });
        }
        let file = file.clone();
        let whole = whole.get_or_insert_with(|| in_background(move || std::fs::read(file)));
        if let Ok(json) = whole.recv_timeout(Duration::from_secs(1)) {
            let json = json.with_context(|| format!("can't ask {mountpoint}"))?;
            return Ok(Mounted { mountpoint, status: serde_json::from_slice(&json)? });
        }
    }
}

fn quick_status(mount: &Mount) -> Result<status::Status> {
    let mountpoint = mount.point.display();
    if mount.is_dead() {
        bail!("the daemon behind {mountpoint} has died; mount it again, or unmount it");
    }
    let mut json = vec![0; 64 << 10];
    let length = rustix::fs::getxattr(&mount.point, STATUS_ATTRIBUTE, &mut json[..]).map_err(std::io::Error::from);
    let length = length.with_context(|| format!("can't ask {mountpoint}, which answers only its owner"))?;
    Ok(serde_json::from_slice(&json[..length])?)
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
        out.plain(format_args!("  memory   {} of {}", ByteSize(status.cache_used), ByteSize(status.cache_size)))?;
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
