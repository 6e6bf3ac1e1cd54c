//! `check`

use anyhow::{Result, bail};
use clap::Args;

use super::Outcome;
use super::output::{Bar, ReportArgs};
use super::source::{self, SourceArgs};
use crate::model::Code;
use crate::report::check::{self, Options};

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

    #[command(flatten)]
    report: ReportArgs,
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
                show_secrets: self.report.show_secrets,
                silenced: [self.allow, engine.allowed.clone()].concat(),
                shipped: self.shipped,
            },
            Bar::new("checking"),
        );
        let check = check::Check::new(engine, &engine.source.reader(), &options, &|done, total| bar.show(done, total))?;
        drop(bar);
        self.report.print(&check)?;
        Ok(check.is_clean().into())
    }
}
