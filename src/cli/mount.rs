//! `mount` and `unmount`

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use bytesize::ByteSize;
use clap::Args;

use super::source::{self, SourceArgs};
use super::{Outcome, invocation};
use crate::daemon::mounts::{self, real_path};
use crate::daemon::{self, log};
use crate::fs::Options;

/// Set for the copy of this process that stays behind as the daemon.
const DETACHED: &str = "EFFECTIVEFS_DETACHED";

/// Mount a source, and return once it answers
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs mount /opt/splunk/etc /mnt/effective")]
pub struct Mount {
    /// A folder, an inventory, a .tar or .tar.gz, or git:REV
    source: String,
    /// A folder outside the source
    mountpoint: PathBuf,
    /// Stay in the foreground, and log to stderr
    #[arg(short, long)]
    foreground: bool,
    /// Let other users read the views whose source files they can read
    #[arg(long)]
    allow_other: bool,
    /// The most memory to keep, beside views that are open or being built. It holds from 64MiB up
    #[arg(long, value_name = "SIZE", default_value = "256MiB")]
    cache_size: ByteSize,
    /// Log here [default: syslog, or stderr in the foreground]
    #[arg(long, value_name = "FILE")]
    log_file: Option<PathBuf>,
}

impl Mount {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let is_detached = std::env::var_os(DETACHED).is_some();
        if !self.foreground && !is_detached {
            return start_daemon();
        }
        if self.cache_size < ByteSize::mib(1) {
            bail!("--cache-size is in bytes unless it has a unit, and must be 1MiB or more");
        }
        let mut request = source.request_for(&self.source)?;
        request.options.ansible.more_inventories =
            source.from.iter().map(|path| request.absolute(path.as_ref())).collect();
        let mountpoint = prepare(&self.mountpoint)?;
        let engine = source::open(request)?;
        if engine.contains(&mountpoint) || real_path(&engine.source.root).starts_with(&mountpoint) {
            bail!(
                "the mountpoint {} is inside the source, or holds it; choose a folder apart from it",
                self.mountpoint.display()
            );
        }
        log::start(self.log_file.as_deref(), is_detached).context("can't open the log file")?;
        std::env::set_current_dir("/")?;
        let options = Options { allow_other: self.allow_other, cache_size: self.cache_size.as_u64() };
        let on_ready = || {
            if is_detached && let Err(error) = leave_terminal() {
                tracing::warn!("can't detach: {error}");
            }
        };
        daemon::serve(engine, &mountpoint, options, on_ready).map_err(|error| advise(&error, &mountpoint))?;
        Ok(Outcome::Yes)
    }
}

/// Runs this command again as the daemon. Its errors go to our stderr, and one byte on its stdout says that it is ready.
fn start_daemon() -> Result<Outcome> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg0("effectivefs")
        .args(&invocation::Invocation::current().arguments[1..])
        .env(DETACHED, "1")
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    let mut daemon = command.spawn().context("can't start the daemon")?;
    if daemon.stdout.take().is_some_and(|mut ready| ready.read_exact(&mut [0]).is_ok()) {
        return Ok(Outcome::Yes);
    }
    match daemon.wait()? {
        status if status.code() == Some(Outcome::Trouble as i32) => Ok(Outcome::Trouble),
        status => bail!("the daemon stopped before the mount answered ({status})"),
    }
}

fn leave_terminal() -> io::Result<()> {
    let null = File::options().write(true).open("/dev/null")?;
    rustix::process::setsid()?;
    rustix::stdio::dup2_stderr(&null)?;
    io::stdout().write_all(b"\n")?;
    Ok(rustix::stdio::dup2_stdout(&null)?)
}

/// Clears a dead mount of ours, and returns the mountpoint's real path.
fn prepare(mountpoint: &Path) -> Result<PathBuf> {
    let (path, name) = (real_path(mountpoint), mountpoint.display());
    while let Some(mount) = mounts::Mount::at(&path)? {
        if !mount.is_dead() {
            bail!("effectivefs is already mounted at {name}; run \"effectivefs unmount {name}\" first");
        }
        mount.detach().with_context(|| format!("can't clear the dead mount at {name}"))?;
    }
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Ok(path),
        Ok(_) => bail!("the mountpoint {name} is not a folder"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("the mountpoint {name} does not exist; create it with \"mkdir -p {name}\"")
        }
        Err(error) => bail!("can't use the mountpoint {name}: {error}"),
    }
}

fn advise(error: &io::Error, mountpoint: &Path) -> anyhow::Error {
    const WITHOUT_FUSE: &str = "every other command works without a mount";
    let cause = error.to_string();
    match File::options().read(true).write(true).open("/dev/fuse").map_err(|error| error.kind()) {
        Err(io::ErrorKind::NotFound) => {
            anyhow!("there is no /dev/fuse; run \"modprobe fuse\", or give the container that device ({WITHOUT_FUSE})")
        }
        Err(_) => anyhow!("no access to /dev/fuse; run as root, or have its mode set to 0666 ({WITHOUT_FUSE})"),
        Ok(_) if cause.contains("user_allow_other") => {
            anyhow!("without root, --allow-other needs the line user_allow_other in /etc/fuse.conf")
        }
        Ok(_) if cause.contains("no FUSE mount helper") => {
            anyhow!("fusermount3 is missing; install the fuse3 package ({WITHOUT_FUSE})")
        }
        Ok(_) => anyhow!("can't mount at {}: {}", mountpoint.display(), cause.trim()),
    }
}

/// Unmount, which also ends the daemon
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs unmount /mnt/effective")]
pub struct Unmount {
    /// Where effectivefs is mounted
    mountpoint: PathBuf,
}

impl Unmount {
    pub fn run(self) -> Result<Outcome> {
        let name = self.mountpoint.display();
        let mount = mounts::Mount::at(&real_path(&self.mountpoint))?;
        mount
            .with_context(|| format!("effectivefs is not mounted at {name}; \"effectivefs status\" lists its mounts"))?
            .detach()
            .with_context(|| format!("can't unmount {name}"))?;
        Ok(Outcome::Yes)
    }
}
