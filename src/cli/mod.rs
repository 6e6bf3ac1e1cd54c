//! The command line: arguments as typed, one file for each verb, and the exit status.

mod btool;
mod check;
mod diff;
mod drift;
mod explain;
mod export;
mod invocation;
mod manual;
mod mount;
mod output;
mod props;
mod read;
mod search;
mod source;
mod status;
mod trace;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Mount layered configuration as live merged files, and see where every value comes from.
#[derive(Parser)]
#[command(name = "effectivefs", bin_name = "effectivefs", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    source: source::SourceArgs,
}

const EXAMPLES: &str = "\
Examples:
  effectivefs mount /opt/splunk/etc /mnt/effective
  effectivefs explain --from /opt/splunk/etc global/inputs.conf '[monitor:///var/log]index'

Exit status: 0 found, same or clean; 1 absent, different or findings; 2 trouble.";

#[derive(Subcommand)]
enum Command {
    Mount(mount::Mount),
    Unmount(mount::Unmount),
    Status(status::Status),
    Ls(read::Ls),
    Cat(read::Cat),
    Get(read::Get),
    Explain(explain::Explain),
    Find(search::Find),
    Table(search::Table),
    Btool(btool::Btool),
    Props(props::Props),
    Trace(trace::Trace),
    Watch(watch::Watch),
    Diff(diff::Diff),
    Drift(drift::Drift),
    Check(check::Check),
    Export(export::Export),
    Completions(manual::Completions),
    Manpages(manual::Manpages),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Outcome {
    /// Found, same or clean.
    Yes = 0,
    /// Absent, different or findings.
    No = 1,
    Trouble = 2,
}

impl From<bool> for Outcome {
    fn from(is_yes: bool) -> Outcome {
        if is_yes { Outcome::Yes } else { Outcome::No }
    }
}

/// Runs the `effectivefs` command with this process's arguments.
pub fn main() -> ExitCode {
    let invocation = invocation::Invocation::current();
    let Cli { command, source } = Cli::parse_from(&invocation.arguments);
    if invocation.is_dry_run {
        return ExitCode::SUCCESS;
    }
    let outcome = match command {
        Command::Mount(command) => command.run(&source),
        Command::Unmount(command) => source.refuse_all().and_then(|()| command.run()),
        Command::Status(command) => source.refuse_all().and_then(|()| command.run()),
        Command::Ls(command) => command.run(&source),
        Command::Cat(command) => command.run(&source),
        Command::Get(command) => command.run(&source),
        Command::Explain(command) => command.run(&source),
        Command::Find(command) => command.run(&source),
        Command::Table(command) => command.run(&source),
        Command::Btool(command) => command.run(&source),
        Command::Props(command) => command.run(&source),
        Command::Trace(command) => command.run(&source),
        Command::Watch(command) => command.run(&source),
        Command::Diff(command) => command.run(&source),
        Command::Drift(command) => command.run(&source),
        Command::Check(command) => command.run(&source),
        Command::Export(command) => command.run(&source),
        Command::Completions(command) => source.refuse_all().and_then(|()| command.run()),
        Command::Manpages(command) => source.refuse_all().and_then(|()| command.run()),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| fail(&error)) as u8)
}

fn fail(error: &anyhow::Error) -> Outcome {
    output::say(format_args!("{error:#}"));
    Outcome::Trouble
}
