//! `drift`

use anyhow::{Context, Result, bail};
use clap::Args;

use super::Outcome;
use super::diff::{HideArgs, open_copy};
use super::output::{Bar, ReportArgs};
use super::source::{SourceArgs, tidy};
use crate::report::diff::Side;
use crate::report::drift::Fleet;

/// Show each key on which many hosts disagree, the odd hosts first
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs drift diags/*.tar.gz --view global/outputs.conf --hide-identity")]
pub struct Drift {
    /// One source for each host
    #[arg(required = true, num_args = 2.., value_name = "SOURCE")]
    sources: Vec<String>,
    /// Compare only this view or folder; repeatable [default: every view but those of Splunk's users]
    #[arg(long, value_name = "PATH")]
    view: Vec<String>,
    #[command(flatten)]
    hide: HideArgs,
    #[command(flatten)]
    report: ReportArgs,
}

impl Drift {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (options, bar) = (self.hide.options(&self.report), Bar::new("reading hosts"));
        let paths: Vec<_> = self.view.iter().map(|path| tidy(path.as_ref())).collect();
        let first = open_copy(source.request_for(&self.sources[0])?)?;
        source.refuse_from("drift takes its sources as arguments")?;
        self.hide.refuse_if_idle(&first)?;
        let mut fleet = Fleet::default();
        for (done, name) in self.sources.iter().enumerate() {
            bar.show(done, self.sources.len());
            let later = (done > 0).then(|| open_copy(source.request_for(name)?)).transpose()?;
            let engine = later.as_ref().unwrap_or(&first);
            if engine.system.name() != first.system.name() {
                bail!("{name} is a {} source, and the first is a {} source", engine.system.name(), first.system.name());
            }
            fleet.add(&Side::new(name, engine), &paths, options).with_context(|| name.clone())?;
        }
        drop(bar);
        let first = Side::new("", &first);
        if let Some(path) = paths.first().filter(|_| !fleet.has_views()) {
            return Err(first.engine.absence(&first.reader, path).into());
        }
        let drift = fleet.drift(&*first.engine.system, options)?;
        self.report.print(&drift)?;
        Ok(drift.keys.is_empty().into())
    }
}
