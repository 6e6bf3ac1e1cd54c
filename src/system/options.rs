//! What every system's options have in common. Each system declares its own once, for both the command line and
//! `effective.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What comes with a command without being typed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Surroundings {
    /// Where relative paths start.
    pub working_folder: PathBuf,
    /// The environment variables that some system asks for.
    pub environment: BTreeMap<String, String>,
    /// The source is one side of a comparison, so the place where it happens to lie must not show in its values.
    pub is_compared: bool,
}

pub trait SystemOptions: Default + Serialize {
    /// Makes every path absolute, from `folder`.
    fn anchor(&mut self, folder: &Path);

    /// These options, with `weaker`'s where they say nothing. Lists are joined.
    fn over(self, weaker: Self) -> Self;

    /// The long names of the options that are set.
    fn given(&self) -> Vec<String> {
        let [own, unset] = [self, &Self::default()].map(|options| serde_json::to_value(options).unwrap_or_default());
        let fields = own.as_object().into_iter().flatten();
        fields.filter(|(name, value)| unset[name] != **value).map(|(name, _)| name.clone()).collect()
    }
}

pub fn anchor<'a>(paths: impl IntoIterator<Item = &'a mut PathBuf>, folder: &Path) {
    for path in paths {
        *path = folder.join(&*path).components().collect();
    }
}

/// For an option that can be repeated, and mostly is not.
pub fn one_or_more<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string, or a list of strings")]
    enum Given<T> {
        More(Vec<T>),
        One(T),
    }
    Ok(match Given::deserialize(deserializer)? {
        Given::More(all) => all,
        Given::One(only) => vec![only],
    })
}

/// `NAME=VALUE`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Assignment {
    pub name: String,
    pub value: String,
}

impl std::str::FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Assignment, &'static str> {
        match text.split_once('=') {
            Some((name, value)) if !name.is_empty() => Ok(Assignment { name: name.into(), value: value.into() }),
            _ => Err("it needs a name and an ="),
        }
    }
}

impl TryFrom<String> for Assignment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Assignment, &'static str> {
        text.parse()
    }
}

impl From<Assignment> for String {
    fn from(Assignment { name, value }: Assignment) -> String {
        format!("{name}={value}")
    }
}
