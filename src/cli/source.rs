//! From the options that name a source to an open engine.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::output::{Bar, say};
use crate::daemon::mounts::Mount;
use crate::engine::{Engine, Options, Request, SystemName};
use crate::fs::REQUEST_ATTRIBUTE;
use crate::model::ViewPath;
use crate::system::ansible::AnsibleOptions;
use crate::system::hiera::HieraOptions;
use crate::system::options::{Assignment, Surroundings};
use crate::system::splunk::SplunkOptions;
use crate::system::stack::StackOptions;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Source options")]
pub struct SourceArgs {
    /// A folder, an inventory, a .tar or .tar.gz, or git:REV [default: $EFFECTIVEFS_FROM, else $SPLUNK_HOME, else .]
    #[arg(long, global = true, value_name = "SOURCE")]
    pub from: Vec<String>,
    /// What kind of source it is [default: recognised from its contents]
    #[arg(long, global = true)]
    system: Option<SystemName>,
    /// Stacks: a value given at start-up. Hiera: a top-scope variable. Repeatable
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
    /// Hiera and Ansible: leave out backends, scripts, plugins and encrypted files, with a warning
    #[arg(long, global = true)]
    skip_unknown: bool,
    #[command(flatten)]
    splunk: SplunkOptions,
    #[command(flatten)]
    hiera: HieraOptions,
    #[command(flatten)]
    ansible: AnsibleOptions,
}

impl SourceArgs {
    /// For a command that has no source.
    pub fn refuse_all(&self) -> Result<()> {
        if *self != SourceArgs::default() {
            bail!("this command reads no source, so it takes no source options");
        }
        Ok(())
    }

    pub fn refuse_from(&self, why: &str) -> Result<()> {
        if !self.from.is_empty() {
            bail!("--from does not apply, since {why}");
        }
        Ok(())
    }
    /// `source` takes the place of `--from`.
    pub fn request_for(&self, source: &str) -> Result<Request> {
        let working_folder = std::env::current_dir().context("can't find the current folder")?;
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let environment = variables.filter(|(name, _)| AnsibleOptions::asks_for(name)).collect();
        let options = self.options(&working_folder);
        let surroundings = Surroundings { working_folder, environment, is_compared: false };
        Ok(Request { source: source.to_owned(), system: self.system, options, surroundings })
    }

    fn options(&self, working_folder: &Path) -> Options {
        let (set, skip_unknown) = (&self.set, self.skip_unknown);
        let mut options = Options {
            splunk: self.splunk.clone(),
            hiera: HieraOptions { set: set.clone(), skip_unknown, ..self.hiera.clone() },
            ansible: AnsibleOptions { skip_unknown, ..self.ansible.clone() },
            stack: StackOptions { set: set.clone() },
            ..Options::default()
        };
        options.anchor(working_folder);
        options
    }

    /// Options on this command line add to those of a mount, or replace them.
    fn over_mount(&self, mounted: Request) -> Result<Request> {
        let options = self.options(&std::env::current_dir()?).over(mounted.options);
        Ok(Request { system: self.system.or(mounted.system), options, ..mounted })
    }

    /// The request, and `paths` as paths in its tree. Paths inside a live mount bring their own source.
    pub fn resolve(&self, paths: &[String]) -> Result<(Request, Vec<ViewPath>)> {
        if let Some(resolved) = self.resolve_in_mount(paths)? {
            return Ok(resolved);
        }
        if let Some(outside) = paths.iter().find(|path| path.starts_with('/') && path.len() > 1) {
            bail!(
                "{outside} is not inside a live mount; name a view, such as global/inputs.conf, and its source with --from"
            );
        }
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let source =
            self.from.first().cloned().or_else(|| variable("EFFECTIVEFS_FROM")).or_else(|| variable("SPLUNK_HOME"));
        let mut request = self.request_for(source.as_deref().unwrap_or("."))?;
        request.options.ansible.more_inventories =
            self.from.iter().skip(1).map(|path| request.absolute(path.as_ref())).collect();
        Ok((request, paths.iter().map(|path| tidy(path.as_ref())).collect()))
    }

    fn resolve_in_mount(&self, paths: &[String]) -> Result<Option<(Request, Vec<ViewPath>)>> {
        let first = Path::new(paths.first().map_or(".", String::as_str));
        // One cheap call spares most commands the mount table.
        let is_on_fuse = || {
            first
                .ancestors()
                .chain([Path::new(".")])
                .find_map(|path| rustix::fs::statfs(path).ok())
                .is_some_and(|filesystem| filesystem.f_type == libc::FUSE_SUPER_MAGIC)
        };
        if !first.is_absolute() && (!self.from.is_empty() || !is_on_fuse()) {
            return Ok(None);
        }
        let Some((mount, _)) = Mount::around(first)? else { return Ok(None) };
        self.refuse_from("a path inside a mount brings its own source")?;
        let mut json = vec![0; 64 << 10];
        let length = rustix::fs::getxattr(&mount.point, REQUEST_ATTRIBUTE, &mut json[..]).map_err(std::io::Error::from);
        let length = length.with_context(|| {
            format!("can't ask the mount at {} for its source; name it with --from", mount.point.display())
        })?;
        let inside = |path: &String| match Mount::around(path.as_ref())? {
            Some((other, rest)) if other == mount => Ok(tidy(&rest)),
            _ => bail!("{path} is not inside the mount at {}, as the first path is", mount.point.display()),
        };
        Ok(Some((
            self.over_mount(serde_json::from_slice(&json[..length])?)?,
            paths.iter().map(inside).collect::<Result<_>>()?,
        )))
    }

    pub fn open(&self, paths: &[String]) -> Result<(&'static Engine, Vec<ViewPath>)> {
        let (request, paths) = self.resolve(paths)?;
        Ok((keep(open(request)?), paths))
    }
}

pub fn tidy(path: &Path) -> ViewPath {
    let names = path.iter().filter(|name| *name != "." && *name != "/");
    names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/").into()
}

pub fn open(request: Request) -> Result<Engine> {
    let (bar, path) = (Bar::new("reading"), request.absolute(request.source.as_ref()));
    let size = std::cell::LazyCell::new(|| path.metadata().map_or(0, |metadata| metadata.len()));
    let engine = Engine::open(request, &|read| bar.show(read as usize, *size as usize))?;
    drop(bar);
    if let Some(folder) = &engine.found_in {
        say(format_args!(
            "reading only {folder}, which is the {} source in {}",
            engine.system.name(),
            engine.request.source
        ));
    }
    for warning in engine.source.warnings() {
        say(format_args!("warning: {warning}"));
    }
    Ok(engine)
}

/// Freeing a large source or report just before the process ends would only take time.
pub fn keep<T>(large: T) -> &'static T {
    Box::leak(Box::new(large))
}
