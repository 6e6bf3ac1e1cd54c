//! `export`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Outcome;
use super::output::{Bar, say};
use super::source::SourceArgs;

use crate::report::count;
use crate::report::export::export;

/// Write the tree as ordinary files, for hosts that forbid FUSE
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs export --from /opt/splunk/etc /var/tmp/effective global apps/search")]
pub struct Export {
    /// Where to write. Only files from an earlier export are replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Views or folders [default: the whole tree]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
}

impl Export {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (engine, mut paths) = source.open(&self.paths)?;
        if paths.is_empty() {
            paths.push(Default::default());
        }
        let bar = Bar::new("exporting");
        let exported =
            export(engine, &engine.source.reader(), &self.folder, &paths, &|done, total| bar.show(done, total))?;
        drop(bar);
        exported.failures.iter().for_each(|failure| say(format_args!("{failure}")));
        say(format_args!(
            "wrote {}, left {} unchanged and removed {}",
            count(exported.written, "file"),
            exported.unchanged,
            exported.removed
        ));
        Ok(if exported.failures.is_empty() { Outcome::Yes } else { Outcome::Trouble })
    }
}
