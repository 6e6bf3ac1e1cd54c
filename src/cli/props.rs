//! `props`

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::Outcome;
use super::output::{ReportArgs, warn};
use super::source::SourceArgs;
use crate::report::{self, Mask};
use crate::source::join;
use crate::system::splunk::Splunk;
use crate::system::splunk::props::Event;

const GLOBAL: &str = "global";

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
    /// global for index time; apps/APP or users/USER/APP for search time. In a fleet, start with a host's folder [default: global]
    context: Option<String>,
    #[command(flatten)]
    shipped: super::search::ShippedArgs,
    #[command(flatten)]
    report: ReportArgs,
}

impl Props {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (engine, paths) = source.open(self.context.as_slice())?;
        let (path, reader) =
            (paths.first().map_or("", |path| path.trim_end_matches("/props.conf")), engine.source.reader());
        let host = engine.splunk()?.host_at(&reader, path)?;
        let (folder, context) = Splunk::split_at_host(path);
        let context = if context.is_empty() { GLOBAL } else { context };
        let view = engine.view(&reader, &join(&join(&folder, context), "props.conf").into())?;
        let event = Event { source: self.source, host: self.host, sourcetype: self.sourcetype };
        let search_time = if context == GLOBAL { None } else { Some(&*view.document) };
        let applied = host.props_for(&reader, &event, search_time)?;
        let mut props = report::props::Props::new(
            &view.document,
            applied,
            &Mask::of_view(engine, &reader, &view, self.report.show_secrets),
        );
        if self.shipped.is_hidden(engine)? {
            props.hide_shipped(engine.system.vendor());
        }
        warn(view.document.warnings.iter().chain(&props.warnings));
        self.report.print(&props)?;
        Ok(Outcome::Yes)
    }
}
