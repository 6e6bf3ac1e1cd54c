//! `effective.toml`. Every mistake in it names its line.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::format::toml;
use crate::model::{Error, KeyPath, MAX_DEPTH, Node, Origin, Result, Syntax, Weigh, nearest};
use crate::source::Reader;
use crate::system::merge::{Lists, RuleTree, Rules};

pub const MANIFEST: &str = "effective.toml";
pub const SET_LAYER: &str = "--set";
pub const EXTENSIONS: &[&str] = &["yaml", "yml", "json", "toml"];

const RULE_NAMES: &[&str] = &["maps", "lists", "nulls", "remove"];

/// The values of variables, in the order of the path.
pub type Bindings = IndexMap<String, String>;

pub struct Manifest {
    pub views: Vec<Arc<Declaration>>,
}

impl Weigh for Manifest {
    fn weight(&self) -> usize {
        4096 * self.views.len()
    }
}

pub struct Declaration {
    /// One template for each name in the path.
    pub path: Vec<Template>,
    /// Highest first.
    pub layers: Vec<Template>,
    pub rules: RuleTree,
    /// The keys under `[view.keys]`.
    pub ruled_keys: Vec<(KeyPath, Origin)>,
    /// Values that no file implies.
    pub values: IndexMap<String, Vec<String>>,
    pub env_prefix: String,
}

/// Text with `{name}` in it.
pub struct Template {
    pub text: String,
    pub origin: Origin,
}

impl Template {
    fn new(text: &str, origin: &Origin) -> Result<Template> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let template = Template { text: text.to_owned(), origin: origin.clone() };
        let braces = text.chars().filter(|c| "{}".contains(*c));
        if !braces.clone().eq("{}".chars().cycle().take(braces.count().next_multiple_of(2)))
            || !template.variables().all(is_name)
        {
            return Err(Error::invalid(
                origin,
                format!("in {text}, braces must hold a variable's name, as in {{host}}"),
            ));
        }
        Ok(template)
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        variables_in(&self.text)
    }

    pub fn fill(&self, literal: impl Fn(&str) -> String, mut variable: impl FnMut(&str) -> String) -> String {
        self.text
            .split(['{', '}'])
            .enumerate()
            .map(|(index, part)| if index % 2 == 0 { literal(part) } else { variable(part) })
            .collect()
    }
}

pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(['{', '}']).skip(1).step_by(2)
}

impl Manifest {
    pub fn load(reader: &Reader) -> Result<Arc<Manifest>> {
        let manifest = reader.parsed(MANIFEST, "manifest", |path, bytes| {
            let root = toml::parse(path, bytes)?.root;
            allow_only(&root, &["view"])?;
            let views = root.child("view").ok_or_else(|| Error::invalid(&root.origin, "there is no [[view]]"))?;
            let views = views
                .as_list()
                .ok_or_else(|| Error::invalid(&views.origin, "write each view as [[view]], with two brackets"))?;
            let mut paths = foldhash::HashSet::default();
            if let Some(repeat) = views
                .iter()
                .filter_map(|view| view.child("path"))
                .find(|path| !paths.insert(path.as_text()) && path.as_text().is_some())
            {
                return Err(Error::invalid(&repeat.origin, "an earlier view has the same path"));
            }
            Ok(Manifest { views: views.iter().map(|view| declaration(view).map(Arc::new)).collect::<Result<_>>()? })
        });
        manifest?.ok_or_else(|| Error::unreadable(MANIFEST, "it is missing"))
    }
}

fn declaration(view: &Node) -> Result<Declaration> {
    allow_only(view, &[&["path", "layers", "keys", "values", "env_prefix"], RULE_NAMES].concat())?;
    let required =
        |name| view.child(name).ok_or_else(|| Error::invalid(&view.origin, format!("this view has no {name}")));
    let path = required("path")?;
    let names: Vec<&str> = string(path)?.split('/').collect();
    if names.len() > MAX_DEPTH
        || names.iter().any(|name| matches!(*name, "" | "." | ".."))
        || !has_extension(string(path)?, EXTENSIONS)
    {
        return Err(Error::invalid(&path.origin, "a path must be relative, and end in .yaml, .yml, .json or .toml"));
    }
    let values = view.child("values").map(table).transpose()?.into_iter().flat_map(Node::children);
    let value = |node| {
        let name = string(node)?;
        if !is_file_name(name) {
            return Err(Error::invalid(&node.origin, "this can't be part of a file's name"));
        }
        Ok(name.to_owned())
    };
    let ruled_keys = ruled_keys(view)?;
    let declaration = Declaration {
        path: names.iter().map(|name| Template::new(name, &path.origin)).collect::<Result<_>>()?,
        layers: list(required("layers")?)?.iter().map(layer).collect::<Result<_>>()?,
        rules: rule_tree(view, &ruled_keys)?,
        ruled_keys: ruled_keys.into_iter().map(|(path, node)| (path, node.origin.clone())).collect(),
        values: values
            .map(|(name, node)| Ok((name.to_string(), list(node)?.iter().map(value).collect::<Result<_>>()?)))
            .collect::<Result<_>>()?,
        env_prefix: view.child("env_prefix").map(string).transpose()?.unwrap_or_default().to_owned(),
    };
    check_variables(&declaration, view)?;
    Ok(declaration)
}

pub fn is_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\0'])
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

fn layer(node: &Node) -> Result<Template> {
    let names =
        string(node)?.split('/').enumerate().filter(|(index, name)| *name != "." && (*index == 0 || !name.is_empty()));
    Template::new(&names.map(|(_, name)| name).collect::<Vec<_>>().join("/"), &node.origin)
}

fn check_variables(declaration: &Declaration, view: &Node) -> Result<()> {
    let in_path = |name: &str| declaration.path.iter().flat_map(Template::variables).any(|known| known == name);
    for layer in &declaration.layers {
        if let Some(name) = layer.variables().find(|name| !in_path(name)) {
            return Err(Error::invalid(&layer.origin, format!("{{{name}}} is in a layer, but not in the view's path")));
        }
    }
    if let Some((name, node)) =
        view.child("values").into_iter().flat_map(Node::children).find(|(name, _)| !in_path(&name.lossy()))
    {
        return Err(Error::invalid(&node.origin, format!("{{{name}}} has values, but is not in the view's path")));
    }
    let has_values = |name: &&str| {
        declaration.values.contains_key(*name)
            || declaration.layers.iter().flat_map(Template::variables).any(|known| known == *name)
    };
    match declaration.path.iter().flat_map(Template::variables).find(|name| !has_values(name)) {
        Some(name) => Err(Error::invalid(
            &declaration.path[0].origin,
            format!("{{{name}}} is in no layer, so list its values under [view.values]"),
        )),
        None => Ok(()),
    }
}

/// Shorter paths come first, so that a key starts from the rules of the keys above it.
fn ruled_keys(view: &Node) -> Result<Vec<(KeyPath, &Node)>> {
    let mut keys = Vec::new();
    for (spelt, node) in view.child("keys").map(table).transpose()?.into_iter().flat_map(Node::children) {
        allow_only(node, RULE_NAMES)?;
        let path = Syntax::Nested.parse_key(&spelt, node).ok().filter(|path| path.len() <= MAX_DEPTH);
        keys.push((path.ok_or_else(|| Error::invalid(&node.origin, format!("{spelt} is not a dotted path")))?, node));
    }
    keys.sort_by_key(|(path, _)| path.len());
    Ok(keys)
}

fn rule_tree(view: &Node, keys: &[(KeyPath, &Node)]) -> Result<RuleTree> {
    let mut tree = RuleTree { rules: rules(view, &Rules::default())?, ..RuleTree::default() };
    for (path, node) in keys {
        let (mut leaf, mut replaced) = (&mut tree, None);
        for (depth, name) in path.iter().enumerate() {
            if replaced.is_none() && depth > 0 && leaf.rules.replaces_maps {
                replaced = Some(&path[..depth]);
            }
            let inherited = RuleTree { rules: leaf.rules.clone(), ..RuleTree::default() };
            leaf = leaf.keys.entry(name.clone()).or_insert(inherited);
        }
        leaf.rules = rules(node, &leaf.rules)?;
        let joins = |name| node.child(name).is_some_and(|mode| mode.as_str() != Some("replace"));
        if let Some(replaced) = replaced
            && (joins("maps") || joins("lists"))
        {
            let cause = format!(
                "nothing is joined here, since one layer supplies all of {}; give that maps = \"deep\"",
                Syntax::Nested.spell(replaced)
            );
            return Err(Error::invalid(&node.origin, cause));
        }
    }
    Ok(tree)
}

fn rules(node: &Node, inherited: &Rules) -> Result<Rules> {
    Ok(Rules {
        replaces_maps: choice(node, "maps", &[("deep", false), ("replace", true)])?.unwrap_or(inherited.replaces_maps),
        lists: choice(
            node,
            "lists",
            &[("replace", Lists::Replace), ("concat", Lists::Concat), ("unique", Lists::Unique)],
        )?
        .unwrap_or(inherited.lists),
        null_removes: choice(node, "nulls", &[("keep", false), ("remove", true)])?.unwrap_or(inherited.null_removes),
        remover: node.child("remove").map(|marker| marker.value.clone()).or_else(|| inherited.remover.clone()),
        joins_namesakes: true,
    })
}

fn choice<T: Copy>(table: &Node, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let Some(node) = table.child(name) else { return Ok(None) };
    let words = || choices.iter().map(|(word, _)| format!("\"{word}\"")).collect::<Vec<_>>().join(" or ");
    let chosen = choices.iter().find(|(word, _)| node.as_str() == Some(word));
    chosen
        .map(|(_, value)| Some(*value))
        .ok_or_else(|| Error::invalid(&node.origin, format!("{name} must be {}", words())))
}

fn allow_only(node: &Node, names: &[&str]) -> Result<()> {
    let Some((name, unknown)) = table(node)?.children().find(|(name, _)| !names.contains(&&*name.lossy())) else {
        return Ok(());
    };
    let hint = nearest(&name.lossy(), names)
        .map_or(format!("the settings here are {}", names.join(", ")), |near| format!("did you mean {near}?"));
    Err(Error::invalid(&unknown.origin, format!("{name} is not a setting; {hint}")))
}

fn wrong_type(node: &Node, wanted: &str) -> Error {
    Error::invalid(&node.origin, format!("this is {}, but must be {wanted}", node.value.kind()))
}

fn string(node: &Node) -> Result<&str> {
    node.as_str().ok_or_else(|| wrong_type(node, "a string"))
}

fn list(node: &Node) -> Result<&[Node]> {
    node.as_list().ok_or_else(|| wrong_type(node, "a list"))
}

fn table(node: &Node) -> Result<&Node> {
    node.as_map().map(|_| node).ok_or_else(|| wrong_type(node, "a table"))
}
