//! `diff`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use super::Outcome;
use super::output::{Bar, ReportArgs, say};
use super::source::{self, SourceArgs, keep, tidy};
use crate::daemon::mounts::Mount;
use crate::engine::{AppChange, Engine, Request, SystemName};
use crate::report::diff::{self, Options, Side};

/// Show the effective values that differ between two sources or two views
#[derive(Args)]
#[command(
    override_usage = "effectivefs diff OLD NEW [PATH]...\n       effectivefs diff SOURCE --with-app APP | --without-app NAME | --with-base ETC [PATH]...\n       effectivefs diff VIEW VIEW [--from SOURCE]",
    after_help = "Examples:
  effectivefs diff idx1-diag.tar.gz idx2-diag.tar.gz --hide-identity
  effectivefs diff git:main .
  effectivefs diff /opt/splunk/etc --with-app Splunk_TA_nix.tgz
  effectivefs diff staging/web1/app.yaml prod/web1/app.yaml"
)]
pub struct Diff {
    /// The sources, then any paths to limit the comparison to; or two views of one source
    #[arg(required = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    /// What if this app (a folder, .tgz or .spl) were installed, or upgraded?
    #[arg(long, value_name = "APP")]
    with_app: Vec<PathBuf>,
    /// What if this app were removed?
    #[arg(long, value_name = "NAME")]
    without_app: Vec<String>,
    /// What if Splunk were upgraded to this stock installation (a folder or an archive)?
    #[arg(long, value_name = "ETC")]
    with_base: Option<PathBuf>,
    /// In a what-if, list the stanzas that come or go whole instead of counting them
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    hide: HideArgs,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Args)]
pub struct HideArgs {
    /// Leave out differences between the defaults that Splunk ships
    #[arg(long)]
    hide_shipped: bool,
    /// Leave out keys that name the host, such as serverName
    #[arg(long)]
    hide_identity: bool,
}

impl HideArgs {
    pub fn refuse_if_idle(&self, engine: &Engine) -> Result<()> {
        if (self.hide_shipped || self.hide_identity) && !engine.system.vendor().ships_files() {
            bail!("--hide-shipped and --hide-identity do not apply to this {} source", engine.system.name());
        }
        Ok(())
    }
    pub fn options(&self, report: &ReportArgs) -> Options {
        Options {
            show_secrets: report.show_secrets,
            hide_shipped: self.hide_shipped,
            hide_identity: self.hide_identity,
            ..Options::default()
        }
    }
}

/// `$SPLUNK_HOME` stays as written, so that two copies of one tree are equal.
pub fn open_copy(mut request: Request) -> Result<Engine> {
    request.surroundings.is_compared = true;
    source::open(request)
}

impl Diff {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let is_what_if = !self.with_app.is_empty() || !self.without_app.is_empty() || self.with_base.is_some();
        let options =
            Options { is_what_if: is_what_if && !self.all, is_upgrade: is_what_if, ..self.hide.options(&self.report) };
        if self.all && !is_what_if {
            bail!("--all applies only with --with-app, --without-app or --with-base");
        }
        let open = |name: &str| {
            source.refuse_from("diff of sources takes them as its arguments")?;
            let engine = open_copy(source.request_for(name)?)?;
            self.hide.refuse_if_idle(&engine)?;
            Ok::<_, anyhow::Error>(engine)
        };
        let diff = match &self.arguments[..] {
            [name, paths @ ..] if is_what_if => {
                let installs = self.with_app.iter().map(|path| AppChange::Install(path));
                let upgraded = self.with_base.iter().try_fold(open(name)?, |engine, base| engine.with_base(base))?;
                let changed = self
                    .without_app
                    .iter()
                    .map(|name| AppChange::Remove(name))
                    .chain(installs)
                    .try_fold(upgraded, Engine::with)?;
                of_sources(
                    &Side::new(name, keep(open(name)?)),
                    &Side::new("the changed tree", keep(changed)),
                    paths,
                    options,
                )?
            }
            [old, new] if !source.from.is_empty() || names_a_view(old) && names_a_view(new) => {
                of_views(source, old, new, options)?
            }
            [old, new, paths @ ..] => {
                let (before, after) = (open(old), open(new));
                // The commit that adds the first configuration has a parent in which nothing shows the system.
                let as_splunk = |error| match &after {
                    Ok(after) if old.starts_with("git:") && after.splunk().is_ok() && after.found_in.is_none() => {
                        open_copy(Request { system: Some(SystemName::Splunk), ..source.request_for(old)? })
                            .or(Err(error))
                    }
                    _ => Err(error),
                };
                let [before, after] = as_one_app(before.or_else(as_splunk)?, after?)?;
                of_sources(&Side::new(old, keep(before)), &Side::new(new, keep(after)), paths, options)?
            }
            _ => {
                bail!("diff needs two sources or two views, or one source and --with-app, --without-app or --with-base")
            }
        };
        let diff = keep(diff);
        self.report.print(diff)?;
        // The report names them too, but it may be going to a file.
        if !std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            diff.failures.iter().for_each(|failure| say(format_args!("can't compare {failure}")));
        }
        Ok(if diff.failures.is_empty() { diff.is_same().into() } else { Outcome::Trouble })
    }
}

/// Two folders that are each one app are two versions of it, whatever they are called.
fn as_one_app(old: Engine, new: Engine) -> Result<[Engine; 2]> {
    let name = |engine: &Engine| Some(engine.splunk().ok()?.only_app()?.to_owned());
    let Some((_, name)) = name(&old).zip(name(&new)).filter(|(old, new)| old != new) else { return Ok([old, new]) };
    let mut request = old.request;
    request.options.splunk.app_name = Some(name);
    Ok([Engine::open(request, &|_| ())?, new])
}

fn is_in_a_mount(name: &str) -> bool {
    Mount::around(name.as_ref()).is_ok_and(|mount| mount.is_some())
}

fn names_a_view(name: &str) -> bool {
    !name.starts_with("git:") && (!name.starts_with('/') && !Path::new(name).exists() || is_in_a_mount(name))
}

fn of_sources(old: &Side, new: &Side, paths: &[String], options: Options) -> Result<diff::Diff> {
    let systems = [old, new].map(|side| side.engine.system.name());
    if systems[0] != systems[1] {
        bail!(
            "{} is a {} source and {} is a {} source, so they can't be compared",
            old.label,
            systems[0],
            new.label,
            systems[1]
        );
    }
    let paths: Vec<_> = paths.iter().map(|path| tidy(path.as_ref())).collect();
    if let Some(hint) = new.engine.system.explainer().hint(&new.reader) {
        say(format_args!("{hint}"));
    }
    let bar = Bar::new("comparing");
    Ok(diff::Diff::of_sources(old, new, &paths, options, &|done, total| bar.show(done, total))?)
}

fn of_views(source: &SourceArgs, old: &str, new: &str, options: Options) -> Result<diff::Diff> {
    let open = |path: &str| -> Result<_> {
        let (request, mut paths) = source.resolve(&[path.to_owned()])?;
        Ok((keep(open_copy(request)?), paths.remove(0)))
    };
    let (old_engine, old_path) =
        open(old).map_err(|error| error.context(format!("{old} is no source, and no view either")))?;
    let (new_engine, new_path) = if is_in_a_mount(new) { open(new)? } else { (old_engine, tidy(new.as_ref())) };
    let (old, new, bar) = (Side::new(old, old_engine), Side::new(new, new_engine), Bar::new("comparing"));
    Ok(diff::Diff::of_views((&old, &old_path), (&new, &new_path), options, &|done, total| bar.show(done, total))?)
}
