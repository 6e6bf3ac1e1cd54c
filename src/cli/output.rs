//! Data to stdout, messages and progress to stderr.

use std::fmt::Arguments;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use crate::model::secrets::without_credentials;
use crate::model::{Diagnostic, Error, Result, printable};
use crate::report::{self, Report, Terminal};

pub type Stdout = BufWriter<File>;

/// A reader that has seen enough and closes the pipe is no error, and changes no verdict.
pub fn to_stdout(write: impl FnOnce(&mut Stdout) -> Result<()>) -> Result<()> {
    try_stdout(write).map(drop)
}

/// Returns whether anyone is still reading. Not through `std::io::Stdout`, which would search every write for a line end.
pub fn try_stdout(write: impl FnOnce(&mut Stdout) -> Result<()>) -> Result<bool> {
    let mut out = BufWriter::with_capacity(64 << 10, File::from(std::io::stdout().as_fd().try_clone_to_owned()?));
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(Error::Output { kind: std::io::ErrorKind::BrokenPipe, .. }) => Ok(false),
        written => written.map(|()| true),
    }
}

pub fn terminal(out: &mut Stdout) -> Terminal<&mut Stdout> {
    Terminal::new(out, AutoStream::choice(&std::io::stdout()) != ColorChoice::Never)
}

pub fn say(message: Arguments) {
    let _ = std::io::stderr()
        .write_all(format!("effectivefs: {}\n", printable(&without_credentials(&message.to_string()))).as_bytes());
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a Diagnostic>) {
    warnings
        .into_iter()
        .filter(|warning| !warning.is_minor())
        .for_each(|warning| say(format_args!("warning: {warning}")));
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// One self-contained page
    Html,
    /// For a comment on a pull request
    Markdown,
}

/// For output that has no page.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PlainFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct ReportArgs {
    /// How to print the report
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Print passwords, tokens and keys instead of masking them
    #[arg(long)]
    pub show_secrets: bool,
}

impl ReportArgs {
    pub fn print(&self, report: &impl Report) -> Result<()> {
        to_stdout(|out| match self.format {
            Format::Text => Ok(report.write_text(&mut terminal(out))?),
            Format::Json => report::write_json(out, report),
            Format::Html => report::write_html(out, report),
            Format::Markdown => report::write_markdown(out, report),
        })
    }
}

/// A progress bar that appears only once the work has taken a second, and only on a terminal.
pub struct Bar {
    task: &'static str,
    began: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Bar {
    pub fn new(task: &'static str) -> Bar {
        Bar { task, began: Instant::now(), bar: OnceLock::new() }
    }

    pub fn show(&self, done: usize, total: usize) {
        if self.began.elapsed() > Duration::from_secs(1) {
            let style = || {
                ProgressStyle::with_template("{msg} [{bar:40}] {percent}%")
                    .expect("the template is valid")
                    .progress_chars("=> ")
            };
            self.bar
                .get_or_init(|| ProgressBar::new(total as u64).with_style(style()).with_message(self.task))
                .set_position(done as u64);
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.get().into_iter().for_each(ProgressBar::finish_and_clear);
    }
}
