//! From the options that name a source to an open engine.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::output::{Bar, say};
use crate::daemon::mounts::Mount;
use crate::engine::{Engine, Request, SystemName};
use crate::fs::REQUEST_ATTRIBUTE;
use crate::system::Settings;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Source options")]
pub struct SourceArgs {
    /// A folder, an inventory, a .tar or .tar.gz, or git:REV [default: $EFFECTIVEFS_FROM, else $SPLUNK_HOME, else .]
    #[arg(long, global = true, value_name = "SOURCE")]
    pub from: Vec<String>,
    /// What kind of source it is [default: recognised from its contents]
    #[arg(long, global = true)]
    system: Option<SystemName>,
    /// Splunk: where the tree lived on its own host; C:\... means Windows
    #[arg(long, global = true, value_name = "PATH")]
    splunk_home: Option<String>,
    /// Splunk: roles that are not on disk; repeatable
    #[arg(long, global = true, value_name = "USER=ROLE,ROLE", value_parser = assignment)]
    roles: Vec<(String, String)>,
    /// Stacks: a value given at start-up. Hiera: a top-scope variable. Repeatable
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Hiera: a folder with one CERTNAME.json or .yaml for each node
    #[arg(long, global = true, value_name = "DIR")]
    facts: Option<PathBuf>,
    /// Hiera: the global layer's hiera.yaml
    #[arg(long, global = true, value_name = "FILE")]
    hiera_config: Option<PathBuf>,
    /// Hiera: an undefined variable is an error, as in Puppet 8
    #[arg(long, global = true)]
    strict: bool,
    /// Hiera and Ansible: leave out backends, scripts, plugins and encrypted files, with a warning
    #[arg(long, global = true)]
    skip_unknown: bool,
    /// Ansible: where the playbook's group_vars and host_vars are [default: the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    playbook_dir: Option<PathBuf>,
    /// Ansible: K=V, JSON or @FILE; repeatable
    #[arg(short, long, global = true, value_name = "VARS")]
    extra_vars: Vec<String>,
    /// Ansible: how a hash combines with a lower one [default: from ansible.cfg, else replace]
    #[arg(long, global = true, value_name = "HOW")]
    hash_behaviour: Option<HashBehaviour>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum HashBehaviour {
    Replace,
    Merge,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("it needs a name and an =")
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
        let environment = variables.filter(|(name, _)| name == "HOME" || name.starts_with("ANSIBLE_")).collect();
        let settings = Settings { environment, working_folder, ..Settings::default() };
        Ok(self.applied_to(Request { source: source.to_owned(), settings, system: None }))
    }

    /// Options on this command line add to those of a mount, or replace them.
    fn applied_to(&self, mut request: Request) -> Request {
        let absolute = |path: &Option<PathBuf>| path.as_ref().and_then(|path| std::path::absolute(path).ok());
        let settings = &mut request.settings;
        request.system = self.system.or(request.system);
        settings.splunk_home = self.splunk_home.clone().or(settings.splunk_home.take());
        settings.roles.retain(|(user, _)| self.roles.iter().all(|(given, _)| given != user));
        settings.roles.extend(
            self.roles.iter().map(|(user, roles)| {
                (user.clone(), roles.split([',', ';']).map(|role| role.trim().to_owned()).collect())
            }),
        );
        settings.set.extend_from_slice(&self.set);
        settings.facts = absolute(&self.facts).or(settings.facts.take());
        settings.hiera_config = absolute(&self.hiera_config).or(settings.hiera_config.take());
        settings.strict |= self.strict;
        settings.skip_unknown |= self.skip_unknown;
        settings.playbook_dir = absolute(&self.playbook_dir).or(settings.playbook_dir.take());
        settings.extra_vars.extend_from_slice(&self.extra_vars);
        settings.merge_hashes = self.hash_behaviour.map(|how| how == HashBehaviour::Merge).or(settings.merge_hashes);
        request
    }

    /// The request, and `paths` as paths in its tree. Paths inside a live mount bring their own source.
    pub fn resolve(&self, paths: &[String]) -> Result<(Request, Vec<String>)> {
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
        request.settings.inventories = self.from.iter().skip(1).map(|path| request.absolute(path.as_ref())).collect();
        Ok((request, paths.iter().map(|path| tidy(path.as_ref())).collect()))
    }

    fn resolve_in_mount(&self, paths: &[String]) -> Result<Option<(Request, Vec<String>)>> {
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
            self.applied_to(serde_json::from_slice(&json[..length])?),
            paths.iter().map(inside).collect::<Result<_>>()?,
        )))
    }

    pub fn open(&self, paths: &[String]) -> Result<(&'static Engine, Vec<String>)> {
        let (request, paths) = self.resolve(paths)?;
        Ok((keep(open(request)?), paths))
    }
}

pub fn tidy(path: &Path) -> String {
    path.iter()
        .filter(|name| *name != "." && *name != "/")
        .map(|name| name.to_string_lossy())
        .collect::<Vec<_>>()
        .join("/")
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
