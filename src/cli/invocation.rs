//! The other names that the binary answers to: `btool`, and the helper that mount(8) runs for an fstab line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};

use super::Cli;
use crate::daemon::mounts::{Mount, real_path};

/// The options that mount(8) documents for every filesystem. None changes anything on this one, which is read-only.
const GENERIC_OPTIONS: &str = "ro rw defaults auto noauto nofail _netdev user users nouser owner group dev nodev suid \
    nosuid exec noexec atime noatime diratime nodiratime relatime norelatime strictatime nostrictatime lazytime \
    nolazytime sync async dirsync iversion noiversion mand nomand silent loud symfollow nosymfollow private rprivate \
    shared rshared slave rslave unbindable runbindable seclabel default_permissions comment user_id group_id";

/// The arguments that mount(8) gives a helper.
#[derive(Parser)]
#[command(name = "mount.fuse.effectivefs")]
struct Helper {
    source: PathBuf,
    mountpoint: PathBuf,
    /// Options of `effectivefs mount`, with _ for -
    #[arg(short, value_delimiter = ',')]
    options: Vec<String>,
    /// Do everything but mount
    #[arg(short)]
    fake: bool,
    /// Leave out options that are not known
    #[arg(short)]
    sloppy: bool,
    #[arg(short, hide = true)]
    no_mtab: bool,
    #[arg(short, hide = true)]
    verbose: bool,
    #[arg(short, hide = true)]
    type_name: Option<String>,
}

pub struct Invocation {
    /// As they would be if `effectivefs` itself had been typed.
    pub arguments: Vec<OsString>,
    /// The arguments are only to be checked: mount(8) is pretending, or the mount is there already.
    pub is_dry_run: bool,
}

impl Invocation {
    pub fn current() -> Invocation {
        let typed: Vec<OsString> = std::env::args_os().collect();
        let program = typed.first().and_then(|program| Path::new(program).file_name()?.to_str());
        let arguments = match program {
            Some("btool") => [&["effectivefs".into(), "btool".into()], &typed[1..]].concat(),
            Some("mount.effectivefs" | "mount.fuse.effectivefs") => return Helper::parse_from(typed).translate(),
            _ => typed,
        };
        Invocation { arguments, is_dry_run: false }
    }
}

impl Helper {
    /// `SOURCE DIR -o allow_other,cache_size=1GiB` becomes `mount SOURCE DIR --allow-other --cache-size=1GiB`.
    fn translate(self) -> Invocation {
        let mounted = Mount::at(&real_path(&self.mountpoint)).ok().flatten().filter(|mount| !mount.is_dead());
        let is_remount = self.options.iter().any(|option| option == "remount");
        let is_there = mounted.is_some_and(|mount| is_remount || real_path(&mount.source) == real_path(&self.source));
        let mut arguments = vec!["effectivefs".into(), "mount".into(), self.source.into(), self.mountpoint.into()];
        for option in &self.options {
            let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
            let is_generic = ["", "remount"].contains(&name)
                || name.to_lowercase().starts_with("x-")
                || GENERIC_OPTIONS.split_whitespace().any(|generic| generic == name);
            let long = name.replace('_', "-");
            if !is_generic && (!self.sloppy || is_mount_option(&long)) {
                arguments.push(format!("--{long}{value}").into());
            }
        }
        Invocation { arguments, is_dry_run: self.fake || is_there }
    }
}

fn is_mount_option(long: &str) -> bool {
    let mut command = Cli::command();
    command.build();
    command
        .find_subcommand("mount")
        .is_some_and(|mount| mount.get_arguments().any(|known| known.get_long() == Some(long)))
}
