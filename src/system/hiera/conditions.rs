//! For a path whose variables are unknown: the files that it can name, and what the variables must be for each.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::config::{Backend, Config, Level, Locations};
use super::data_files::{Reach, data_files};
use super::facts::{FULL_NAMES, SHORT_NAMES, Scope, plain_name};
use super::invocation::Invocation;
use crate::model::{Error, Result, Weigh};
use crate::source::{Kind, Reader, join};
use crate::system::glob::{self, tidy};

const EVERY_OTHER: &str = "other nodes";
const WITH: &str = "nodes with ";

/// Values of variables, by their plain names.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition(pub BTreeMap<String, String>);

impl Condition {
    /// A condition's words are also the path of the view that stands for its nodes.
    pub fn from_path(path: &str) -> Option<Condition> {
        if path == EVERY_OTHER {
            return Some(Condition::default());
        }
        let pairs = path.strip_prefix(WITH)?.split(" and ").map(|pair| pair.split_once(" = "));
        pairs
            .map(|pair| pair.map(|(name, value)| (name.to_owned(), value.to_owned())))
            .collect::<Option<_>>()
            .map(Condition)
    }

    pub fn names_a_node(&self) -> bool {
        self.0.keys().any(|name| is_a_name(name))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let pairs: Vec<String> = self.0.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        if pairs.is_empty() {
            formatter.write_str(EVERY_OTHER)
        } else {
            write!(formatter, "{WITH}{}", pairs.join(" and "))
        }
    }
}

fn is_a_name(variable: &str) -> bool {
    FULL_NAMES.contains(&variable) || SHORT_NAMES.contains(&variable)
}

/// Paths, in the order of a glob.
#[derive(Default)]
pub struct Candidates(pub Vec<(String, Condition)>);

impl Weigh for Candidates {
    fn weight(&self) -> usize {
        256 * self.0.len()
    }
}

/// A level's paths, with the variables that are known filled in.
pub fn templates(level: &Level, datadir: &str, scope: &Scope) -> Vec<String> {
    let fill = |template: &String| {
        let (template, mut path) = (join(datadir, template), String::new());
        let (texts, variables) = parts(&template);
        for (text, variable) in texts.iter().zip(variables.into_iter().chain([""])) {
            let name = match &level.locations {
                Locations::Mapped { list, variable: item, .. } if plain_name(variable) == item => plain_name(list),
                _ => plain_name(variable),
            };
            path += text;
            match scope.known(name).and_then(|node| node.as_str()) {
                Some(value) => path += value,
                None if name.is_empty() => {}
                None => path.extend(["%{", name, "}"]),
            }
        }
        path
    };
    level.templates().iter().map(fill).collect()
}

/// The texts around a template's variables, and the variables.
fn parts(mut rest: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut texts, mut variables) = (Vec::new(), Vec::new());
    while let Some((text, tail)) = rest.split_once("%{")
        && let Some((variable, after)) = tail.split_once('}')
    {
        texts.push(text);
        variables.push(variable);
        rest = after;
    }
    texts.push(rest);
    (texts, variables)
}

/// The template with a `*` for each variable.
pub fn as_glob(template: &str, is_glob: bool) -> String {
    let literal = |part: &str| if is_glob { part.to_owned() } else { glob::escape(part) };
    let (parts, _) = parts(template);
    // Two stars in a row would reach into folders.
    let is_kept = |(index, part): &(usize, &str)| !part.is_empty() || *index == 0 || index + 1 == parts.len();
    tidy(
        &parts.iter().copied().enumerate().filter(is_kept).map(|(_, part)| literal(part)).collect::<Vec<_>>().join("*"),
    )
}

pub fn candidates(invocation: &Invocation, reader: &Reader, level: &Level, template: &str) -> Result<Arc<Candidates>> {
    let is_glob = matches!(level.locations, Locations::Globs(_));
    reader.cached(&format!("{is_glob}:{template}"), |reader| {
        let (pattern, mut found) = (as_glob(template, is_glob), Vec::new());
        let plain = glob::expand(reader, &pattern, Kind::File)?.0.clone();
        // A variable may hold slashes, as a role often does. That is assumed only where nothing else explains a file.
        let files = data_files(invocation, reader)?;
        let deep = files.iter().filter(|file| file.reach == Reach::ByPath && file.needs_slashes);
        for (paths, value) in [(plain, "[^/]*"), (deep.map(|file| file.path.clone()).collect(), ".*")] {
            if !paths.is_empty() {
                let matcher = Matcher::new(template, is_glob, value);
                let matcher =
                    matcher.map_err(|_| Error::invalid(&level.origin, "this path is too long to be matched"))?;
                found.extend(
                    paths.into_iter().filter_map(|path| matcher.condition(&path).map(|condition| (path, condition))),
                );
            }
        }
        Ok(Candidates(found))
    })
}

struct Matcher {
    regex: Regex,
    variables: Vec<String>,
}

impl Matcher {
    fn new(template: &str, is_glob: bool, value: &str) -> Result<Matcher, regex_lite::Error> {
        static WILDCARD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\*\*/|[*?]|\{[^}]*\}|\[[^\]]*\]").expect("the pattern is valid"));
        let literal = |part: &str| match is_glob {
            true => WILDCARD.split(part).map(regex_lite::escape).collect::<Vec<_>>().join(".*?"),
            false => regex_lite::escape(part),
        };
        let template = tidy(template);
        let (texts, variables) = parts(&template);
        let parts: Vec<String> = texts.into_iter().map(literal).collect();
        let variables = variables.into_iter().map(str::to_owned).collect();
        Ok(Matcher { regex: Regex::new(&format!("^{}$", parts.join(&format!("({value})"))))?, variables })
    }

    fn condition(&self, path: &str) -> Option<Condition> {
        let (path, mut condition) = (tidy(path), Condition::default());
        for (name, value) in self.variables.iter().zip(self.regex.captures(&path)?.iter().skip(1).flatten()) {
            if condition.0.entry(name.clone()).or_insert_with(|| value.as_str().to_owned()) != value.as_str() {
                return None;
            }
        }
        Some(condition)
    }
}

/// Calls `visit` with each path of the global and environment layers that still has a variable.
fn each_open_path(
    invocation: &Invocation,
    reader: &Reader,
    mut visit: impl FnMut(&Level, &str) -> Result<()>,
) -> Result<()> {
    let scope = Scope::typical(invocation, &Condition::default());
    for path in invocation.global_config.iter().map(String::as_str).chain(["hiera.yaml"]) {
        let Some(config) = Config::load(reader, path)? else { continue };
        for level in config.hierarchy.iter().filter(|level| !matches!(level.backend, Backend::Unknown(_))) {
            for template in templates(level, level.datadir(reader)?, &scope).iter().filter(|path| path.contains("%{")) {
                visit(level, template)?;
            }
        }
    }
    Ok(())
}

/// The files that only some nodes read.
pub fn of_environment(invocation: &Invocation, reader: &Reader) -> Result<Arc<Candidates>> {
    reader.cached("", |reader| {
        let mut all = Candidates::default();
        each_open_path(invocation, reader, |level, template| {
            all.0.extend_from_slice(&candidates(invocation, reader, level, template)?.0);
            Ok(())
        })?;
        Ok(all)
    })
}

/// Which facts would settle the hierarchy, and how to get them. `None` if a node's name is enough.
pub fn needed_facts(invocation: &Invocation, reader: &Reader) -> Result<Option<String>> {
    Ok(reader.cached("", |reader| name_needed_facts(invocation, reader).map(Needs))?.0.clone())
}

struct Needs(Option<String>);

impl Weigh for Needs {
    fn weight(&self) -> usize {
        self.0.as_ref().map_or(0, String::len)
    }
}

fn name_needed_facts(invocation: &Invocation, reader: &Reader) -> Result<Option<String>> {
    let files = of_environment(invocation, reader)?;
    let names = files.0.iter().flat_map(|(_, condition)| condition.0.keys()).map(String::as_str);
    let names: Vec<&str> = names.filter(|name| !is_a_name(name)).collect::<BTreeSet<_>>().into_iter().collect();
    let how = "give one with --set NAME=VALUE, or all with --facts FILE, from \"puppet query 'inventory {}' > FILE\"";
    Ok(if names.is_empty() { None } else { Some(format!("the hierarchy needs the facts {}; {how}", names.join(", "))) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn a_filled_path_gives_its_variables_back(site in "[a-c+(]{1,3}", role in "[a-c.]{0,3}x") {
            let matcher = Matcher::new("data/%{site}/role-%{role}/%{site}.yaml", false, "[^/]*").unwrap();
            let condition = matcher.condition(&format!("data/{site}/role-{role}/{site}.yaml")).unwrap();
            prop_assert_eq!(&condition.0, &[("site".into(), site.clone()), ("role".into(), role.clone())].into());
            prop_assert_eq!(Condition::from_path(&condition.to_string()), Some(condition));
            prop_assert_eq!(matcher.condition(&format!("data/{site}/role-{role}/other.yaml")), None);
        }
    }
}
