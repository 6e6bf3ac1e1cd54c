//! `watch`

use std::io::Write;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Outcome;
use super::output::{PlainFormat, Stdout, say, terminal, try_stdout};
use super::source::{self, SourceArgs};
use crate::daemon::{inotify, log};
use crate::report::diff::Diff;
use crate::report::{some_of, watch};

/// How often paths that inotify can't vouch for are checked.
const POLL: Duration = Duration::from_secs(1);
/// Lets the files of one deployment land together.
const PAUSE: Duration = Duration::from_millis(50);
const CACHE_SIZE: u64 = 1 << 30;

/// Report changes to effective values as they happen, and edits that change nothing
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs watch --from /opt/splunk/etc global/inputs.conf --format json")]
pub struct Watch {
    /// Views or folders [default: every context]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// json prints one object a line
    #[arg(long, default_value = "text")]
    format: PlainFormat,
    /// Print passwords, tokens and keys instead of masking them
    #[arg(long)]
    show_secrets: bool,
}

impl Watch {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (request, paths) = source.resolve(&self.paths)?;
        let (mut engine, (monitor, changes)) = (source::open(request)?, inotify::monitor(None));
        engine.source.make_live(monitor, CACHE_SIZE, false);
        let (mut watch, mut diff) = watch::Watch::start(&engine, paths, self.show_secrets)?;
        say(format_args!("watching {}", engine.source.root.display()));
        while try_stdout(|out| Ok(self.print(out, &diff)?))? {
            let is_deaf = changes.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected);
            std::thread::sleep(if is_deaf { POLL } else { PAUSE });
            diff = watch.poll();
        }
        Ok(Outcome::Yes)
    }

    fn print(&self, out: &mut Stdout, diff: &Diff) -> std::io::Result<()> {
        let time = log::timestamp();
        let failed = diff.failures.iter().map(|failure| ("failed", &failure.view, Some(failure.error.to_string())));
        let appeared = diff.only_in_new.iter().map(|view| ("appeared", view, None));
        let disappeared = diff.only_in_old.iter().map(|view| ("disappeared", view, None));
        for (kind, view, cause) in failed.chain(appeared).chain(disappeared) {
            match (self.format, cause) {
                (PlainFormat::Json, cause) => {
                    writeln!(out, "{}", json!({"time": time, "kind": kind, "view": view, "error": cause}))
                }
                (PlainFormat::Text, Some(cause)) => terminal(out).plain(format_args!("{time} {view} {kind}: {cause}")),
                (PlainFormat::Text, None) => terminal(out).plain(format_args!("{time} {view} {kind}")),
            }?;
        }
        for change in &diff.changes {
            if self.format == PlainFormat::Text {
                change.write(&mut terminal(out), &format!("{time} {} ", some_of(&change.views)))?;
                continue;
            }
            for view in &change.views {
                let event = json!({
                    "time": time, "kind": change.kind, "view": view, "key": change.key().lossy(), "old": change.old, "new": change.new,
                    "cause": change.cause(), "reaches": change.reaches, "beaten_by": change.beaten_by,
                });
                writeln!(out, "{event}")?;
            }
        }
        Ok(())
    }
}
