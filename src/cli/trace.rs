//! `trace`

use anyhow::{Result, bail};
use clap::Args;

use super::Outcome;
use super::output::{PlainFormat, terminal, to_stdout};
use super::source::SourceArgs;
use crate::report::{self, Report};
use crate::system::splunk::Splunk;
use crate::system::splunk::links::trace::Request;

/// Follow a Splunk input's data through its outputs and parsing rules to its index
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs trace /var/log/fw/a.log hosts/web1 --event 'DEBUG link is up'\n\n\
Exit status: 1 if the data would not be indexed.")]
pub struct Trace {
    /// The file's path on its host, or a source such as udp:514 or WinEventLog://Security
    file: String,
    /// The host that reads it, such as hosts/web1. Add apps/APP for that app's search-time rules [default: the source's own]
    #[arg(value_name = "HOST-FOLDER")]
    folder: Option<String>,
    /// The event's host [default: the one that its input sets, else the client's name]
    #[arg(long)]
    host: Option<String>,
    /// The event's sourcetype [default: the one that its input sets, else a source:: stanza]
    #[arg(long)]
    sourcetype: Option<String>,
    /// The text of one event, to run the regexes on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    event: Option<String>,
    /// How to print the report
    #[arg(long, default_value = "text")]
    format: PlainFormat,
    /// Print passwords, tokens and keys instead of masking them
    #[arg(long)]
    show_secrets: bool,
}

impl Trace {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (engine, paths) = source.open(self.folder.as_slice())?;
        let (splunk, reader) = (engine.splunk()?, engine.source.reader());
        let path = paths.first().map_or("", |path| path.as_str());
        let (folder, inside) = Splunk::split_at_host(path);
        let app = match inside.split('/').collect::<Vec<_>>()[..] {
            [""] | ["global"] => splunk.only_app(),
            ["apps", app] => Some(app),
            _ => bail!("{path} is not a host's folder; name one such as hosts/web1, peers or hosts/web1/apps/search"),
        };
        let request = Request {
            file: self.file,
            host: self.host,
            client: folder.strip_prefix("hosts/").map(str::to_owned),
            sourcetype: self.sourcetype,
            event: self.event,
            app: app.map(str::to_owned),
        };
        let trace = splunk.host_at(&reader, path)?.trace(&reader, &request)?;
        let trace = report::trace::Trace::new(engine, &reader, trace, self.show_secrets);
        to_stdout(|out| match self.format {
            PlainFormat::Text => Ok(trace.write_text(&mut terminal(out))?),
            PlainFormat::Json => report::write_json(out, &trace),
        })?;
        Ok(trace.failure.is_none().into())
    }
}
