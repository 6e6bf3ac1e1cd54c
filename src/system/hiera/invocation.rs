//! What the command line says, and where the environment stands.

use std::sync::Arc;

use super::invocation_options::HieraOptions;
use super::manifests::Merges;
use super::ruby;

use super::strategy::Strategy;
use crate::model::{Error, Origin, Result};
use crate::source::Source;

pub struct Invocation {
    pub facts: Option<String>,
    pub nodes: Vec<String>,
    pub merges: Merges,

    pub global_config: Option<String>,
    pub environment: String,
    /// Whether `$basemodulepath` is known: it is `modules` beside `environments`.
    pub is_in_code_folder: bool,
    /// Beside a git revision: the working copy, and what git ignores in it. r10k installs modules there.
    pub ignored: (String, Vec<String>),
    pub variables: Vec<(String, String)>,
    pub is_strict: bool,
    pub skips_unknown: bool,
    /// The key that the caller looks up, or `None` for all, and the strategy that it asks for.
    pub asked: Option<(Option<String>, Arc<Strategy>)>,
}

impl Invocation {
    pub fn new(source: &Source, options: &HieraOptions) -> Result<Invocation> {
        if let Some(facts) = options.facts.as_ref().filter(|facts| !facts.exists()) {
            let how = "put one file for each node in a folder, as in \"puppet facts show --show-legacy > facts/$(puppet config print certname).json\", or use the server's yaml/facts cache";
            return Err(Error::Usage(format!("{} is not a folder of facts: {how}", facts.display())));
        }
        if let Some(name) = options.node.iter().find(|name| name.is_empty() || name.contains('/')) {
            return Err(Error::Usage(format!("--node takes a certname, and \"{name}\" is none")));
        }
        let (mut merges, project) = (Merges::new(), Origin::new("effective.toml", 0));
        for (key, merge) in &options.merges {
            let strategy = Strategy::parse(&source.reader(), &merge.to_string());
            let strategy =
                strategy.map_err(|cause| Error::invalid(&project, format!("the merge for {key}: {cause}")))?;
            merges.insert(key.clone(), (strategy.into(), project.clone()));
        }
        // Facts and the global layer are no part of a revision, so they come from the disk.
        let on_disk = |path: &std::path::Path| {
            if source.is_on_disk() { source.path_to(path) } else { path.to_string_lossy().into_owned() }
        };
        let asked = options.merge.as_ref().map(|(key, strategy)| {
            let root = key
                .as_deref()
                .map(|key| ruby::split_key(key).map(|mut segments| segments.swap_remove(0).name.to_string()))
                .transpose();
            Ok::<_, Error>((
                root.map_err(Error::Usage)?,
                Arc::new(
                    Strategy::parse(&source.reader(), strategy)
                        .map_err(|cause| Error::Usage(format!("--merge: {cause}")))?,
                ),
            ))
        });
        Ok(Invocation {
            facts: options.facts.as_deref().map(on_disk),
            nodes: options.node.clone(),
            merges,

            global_config: options.hiera_config.as_deref().map(on_disk),
            environment: source.folder_name().unwrap_or("production".into()),
            is_in_code_folder: source.root.parent().is_some_and(|parent| parent.ends_with("environments")),
            ignored: (source.root.to_string_lossy().into_owned(), source.ignored_by_git()),
            variables: options.set.iter().map(|set| (set.name.clone(), set.value.clone())).collect(),
            is_strict: options.strict,
            skips_unknown: options.skip_unknown,
            asked: asked.transpose()?,
        })
    }
}
