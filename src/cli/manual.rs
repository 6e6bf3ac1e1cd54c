//! Shell completions and man pages, from the same definition as `--help`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};

use super::output::to_stdout;
use super::{Cli, Outcome};

/// Print a completion script for a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  effectivefs completions bash > ~/.local/share/bash-completion/completions/effectivefs"
)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "effectivefs", &mut script);
        to_stdout(|out| Ok(out.write_all(&script)?))?;
        Ok(Outcome::Yes)
    }
}

/// Write the man pages into a folder
#[derive(Args)]
#[command(after_help = "Example:\n  effectivefs manpages ~/.local/share/man/man1")]
pub struct Manpages {
    /// Where to write them
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Manpages {
    pub fn run(self) -> Result<Outcome> {
        let written =
            std::fs::create_dir_all(&self.folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder));
        written.with_context(|| format!("can't write to {}", self.folder.display()))?;
        Ok(Outcome::Yes)
    }
}
