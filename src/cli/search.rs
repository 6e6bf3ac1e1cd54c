//! `find` and `table`

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::Outcome;
use super::output::{Bar, Format, ReportArgs, say, to_stdout};
use super::source::SourceArgs;
use crate::engine::Engine;
use crate::report::diff::Side;
use crate::report::{find, table};

#[derive(Args)]
pub struct ShippedArgs {
    /// Leave out what Splunk itself ships
    #[arg(long)]
    hide_shipped: bool,
}

impl ShippedArgs {
    pub fn is_hidden(&self, engine: &Engine) -> Result<bool> {
        if self.hide_shipped && !engine.system.vendor().ships_files() {
            bail!("--hide-shipped does not apply to this {} source", engine.system.name());
        }
        Ok(self.hide_shipped)
    }
}

/// Find where a key or a value is in effect, and give each source line once
#[derive(Args)]
#[command(after_help = "Examples:
  effectivefs find 'index=main'
  effectivefs find '[monitor://*]index' global
  effectivefs find 'db.host=*staging*' hosts")]
pub struct Find {
    /// KEY or KEY=VALUE, in which * stands for any text
    pattern: String,
    /// Search only these views and folders [default: all]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    shipped: ShippedArgs,
    #[command(flatten)]
    report: ReportArgs,
}

impl Find {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let ((engine, paths), bar) = (source.open(&self.paths)?, Bar::new("searching"));
        let options =
            find::Options { show_secrets: self.report.show_secrets, hide_shipped: self.shipped.is_hidden(engine)? };
        let found = find::Found::new(&Side::new("", engine), &self.pattern, &paths, options, &|done, total| {
            bar.show(done, total)
        })?;
        drop(bar);
        self.report.print(&found)?;
        Ok(if found.failures.is_empty() { (!found.hits.is_empty()).into() } else { Outcome::Trouble })
    }
}

/// List a view's stanzas, or a folder's views, as the rows of a table
#[derive(Args)]
#[command(after_help = "Examples:
  effectivefs table global/inputs.conf --unset index
  effectivefs table apps/search/savedsearches.conf --where enableSched=true --show cron_schedule,@owner
  effectivefs table hosts --where 'db.host=*staging*' --format csv")]
pub struct Table {
    /// A view, or a folder such as hosts
    path: String,
    /// Keep the rows in which KEY has this value; * stands for any text. Repeatable
    #[arg(long = "where", value_name = "KEY=VALUE")]
    conditions: Vec<String>,
    /// Keep the rows in which KEY is absent, empty, or only inherited from Splunk's own [default]. Repeatable
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// The columns: keys, @app, @owner or @origin [default: the keys that were tested, and @origin]
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    show: Vec<String>,
    #[command(flatten)]
    shipped: ShippedArgs,
    /// How to print the table
    #[arg(long, default_value = "text")]
    format: TableFormat,
    /// Print passwords, tokens and keys instead of masking them
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TableFormat {
    Text,
    Json,
    Csv,
}

impl Table {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let (engine, paths) = source.open(&[self.path])?;
        let (hide_shipped, show_secrets) = (self.shipped.is_hidden(engine)?, self.show_secrets);
        let query = table::Query {
            conditions: self.conditions,
            unset: self.unset,
            columns: self.show,
            hide_shipped,
            show_secrets,
        };
        let table = table::Table::new(&Side::new("", engine), &paths[0], &query)?;
        match self.format {
            TableFormat::Text => ReportArgs { format: Format::Text, show_secrets }.print(&table)?,
            TableFormat::Json => ReportArgs { format: Format::Json, show_secrets }.print(&table)?,
            TableFormat::Csv => {
                to_stdout(|out| table.write_csv(out))?;
                table.gaps().for_each(|gap| say(format_args!("{gap}")));
            }
        }
        Ok(if table.failures.is_empty() { (!table.rows.is_empty()).into() } else { Outcome::Trouble })
    }
}
