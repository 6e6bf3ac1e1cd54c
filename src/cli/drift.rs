//! `drift`

use anyhow::{Context, Result, bail};
use clap::Args;

use super::Outcome;
use super::diff::{HideArgs, open_copy};
use super::output::{Bar, Format, ReportArgs};
use super::source::{SourceArgs, keep, tidy};
use crate::engine::Engine;
use crate::model::ViewPath;
use crate::report::diff::Side;
use crate::report::drift::{Fleet, Host};

/// Show the apps and the keys on which many hosts disagree, the odd hosts first
#[derive(Args)]
#[command(
    override_usage = "effectivefs drift SOURCE SOURCE...\n       effectivefs drift FOLDER [--group GROUP] [--from SOURCE]",
    after_help = "Examples:
  effectivefs drift diags/*.tar.gz --view global/outputs.conf --hide-identity
  effectivefs drift hosts --group web"
)]
pub struct Drift {
    /// One source for each host; or one folder of the tree, such as hosts
    #[arg(required = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    /// In a folder, compare only the hosts of this Ansible group or server class
    #[arg(long)]
    group: Option<String>,
    /// Compare only this view or folder; repeatable [default: every view but those of Splunk's users]
    #[arg(long, value_name = "PATH")]
    view: Vec<String>,
    /// Also list the keys that differ only because a host lacks an app, or has another version
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    hide: HideArgs,
    #[command(flatten)]
    report: ReportArgs,
}

impl Drift {
    pub fn run(self, source: &SourceArgs) -> Result<Outcome> {
        let paths: Vec<_> = self.view.iter().map(|path| tidy(path.as_ref())).collect();
        let mut fleet = Fleet::default();
        let engine = match &self.arguments[..] {
            [folder] => self.read_folder(source, folder, &paths, &mut fleet)?,
            _ => self.read_sources(source, &paths, &mut fleet)?,
        };
        if let Some(path) = paths.first().filter(|_| !fleet.has_views()) {
            return Err(engine.absence(&engine.source.reader(), path).into());
        }
        let lists_every_key = self.all || self.report.format == Format::Json;
        let drift = keep(fleet.drift(&*engine.system, self.hide.options(&self.report), lists_every_key)?);
        self.report.print(drift)?;
        Ok(drift.is_none().into())
    }

    /// Returns the first of them.
    fn read_sources(&self, source: &SourceArgs, paths: &[ViewPath], fleet: &mut Fleet) -> Result<&'static Engine> {
        source.refuse_from("drift takes its sources as arguments")?;
        if self.group.is_some() {
            bail!("--group applies to one folder, as in \"effectivefs drift hosts --group web\"");
        }
        let (first, bar) = (keep(open_copy(source.request_for(&self.arguments[0])?)?), Bar::new("reading hosts"));
        self.hide.refuse_if_idle(first)?;
        let shared = shared_folder(&self.arguments).len();
        for (done, name) in self.arguments.iter().enumerate() {
            bar.show(done, self.arguments.len());
            let later = (done > 0).then(|| open_copy(source.request_for(name)?)).transpose()?;
            let engine = later.as_ref().unwrap_or(first);
            if engine.system.name() != first.system.name() {
                bail!("{name} is a {} source, and the first is a {} source", engine.system.name(), first.system.name());
            }
            // A script needs the name that it gave, and a person only what tells the hosts apart.
            let label = if self.report.format == Format::Json { name } else { name[shared..].trim_end_matches('/') };
            let (side, options) = (Side::new(label, engine), self.hide.options(&self.report));
            Host::of_source(&side, paths)
                .and_then(|host| fleet.add(&side, host, options))
                .with_context(|| name.clone())?;
            fleet.account_for(&side, paths);
        }
        Ok(first)
    }

    fn read_folder(
        &self,
        source: &SourceArgs,
        folder: &str,
        paths: &[ViewPath],
        fleet: &mut Fleet,
    ) -> Result<&'static Engine> {
        let (request, folders) = source.resolve(&[folder.to_owned()])?;
        let engine = keep(open_copy(request).context("drift takes two sources or more, or a folder of one source")?);
        self.hide.refuse_if_idle(engine)?;
        let (side, bar) = (Side::new("", engine), Bar::new("reading hosts"));
        let hosts = Host::all_in(&side, &folders[0], self.group.as_deref(), paths)?;
        let total = hosts.len();
        for (done, host) in hosts.into_iter().enumerate() {
            bar.show(done, total);
            fleet.add(&side, host, self.hide.options(&self.report))?;
        }
        let limits = if paths.is_empty() { &folders } else { paths };
        fleet.account_for(&side, limits);
        Ok(engine)
    }
}

/// The folder that all of these lie in, with its last slash.
fn shared_folder(paths: &[String]) -> &str {
    let folders = paths[0].rmatch_indices('/').map(|(slash, _)| &paths[0][..=slash]);
    let holds = |folder: &&str| {
        paths.iter().all(|path| path.strip_prefix(folder).is_some_and(|rest| !rest.trim_matches('/').is_empty()))
    };
    folders.into_iter().find(holds).unwrap_or("")
}
