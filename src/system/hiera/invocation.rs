//! What the command line says, and where the environment stands.

use std::sync::Arc;

use super::invocation_options::HieraOptions;
use super::ruby;
use super::strategy::Strategy;
use crate::model::{Error, Result};
use crate::source::Source;

pub struct Invocation {
    pub facts: String,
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
        let how = "put one file for each node in a folder, as in \"puppet facts show --show-legacy > facts/$(puppet config print certname).json\", or use the server's yaml/facts cache";
        let facts = options.facts.as_ref().ok_or_else(|| Error::Usage(format!("Hiera needs --facts DIR: {how}")))?;
        if !facts.is_dir() {
            return Err(Error::Usage(format!("{} is not a folder of facts: {how}", facts.display())));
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
            Ok::<_, Error>((root.map_err(Error::Usage)?, Arc::new(Strategy::typed(&source.reader(), strategy)?)))
        });
        Ok(Invocation {
            facts: on_disk(facts),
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
