//! `props`

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::Outcome;
use super::output::{ReportArgs, warn};
use super::source::SourceArgs;
use crate::report::{self, Mask};
use crate::source::join;
use crate::system::splunk::props::Event;

const GLOBAL_PROPS: &str = "global/props.conf";

/// Show the props.conf settings that apply to an event
#[derive(Args)]
#[command(
    group = ArgGroup::new("event").required(true).multiple(true),
    after_help = "Example:\n  effectivefs props --source /var/log/secure --host web1 --sourcetype linux_secure apps/search"
)]
pub struct Props {
    /// The event's source
    #[arg(long, group = "event")]
    source: Option<String>,
    /// The event's host
    #[arg(long, group = "event")]
    host: Option<String>,
    /// The event's sourcetype [default: the one that its input sets, else a source:: stanza]
    #[arg(long, group = "event")]
    sourcetype: Option<String>,
    /// global for index time; apps/APP or users/USER/APP for search time [default: global]
    context: Option<String>,
    #[command(flatten)]
    report: ReportArgs,
}

impl Props {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (engine, paths) = source.open(self.context.as_slice())?;
        let host = engine.splunk()?.host();
        let context = paths.first().map_or("global", |path| path.trim_end_matches("/props.conf"));
        let reader = engine.source.reader();
        let view = engine.view(&reader, &join(context, "props.conf").into())?;
        let event = Event { source: self.source, host: self.host, sourcetype: self.sourcetype };
        let search_time = if view.path == GLOBAL_PROPS { None } else { Some(&*view.document) };
        let applied = host.props_for(&reader, &event, search_time)?;
        let props = report::props::Props::new(
            &view.document,
            applied,
            &Mask::of_view(engine, &reader, &view, self.report.show_secrets),
        );
        warn(view.document.warnings.iter().chain(&props.warnings));
        self.report.print(&props)?;
        Ok(Outcome::Yes)
    }
}
