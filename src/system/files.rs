//! What a file is to a system, for reports that must account for every file. What no system claims is judged by its name.

use crate::format::yaml::Dialect;
use crate::model::{Diagnostic, Result};
use crate::source::{Reader, split};

pub trait FileRoles {
    fn file_role(&self, _: &Reader, path: &str) -> FileRole {
        FileRole::by_name(path, Dialect::Core)
    }

    /// Who may use a layer's file beside the views, in words. With `None`, an edit that no view shows has no effect.
    fn other_readers(&self, _: &Reader, _path: &str) -> Option<String> {
        None
    }

    /// What the views do not show about a file that has changed. `real_name` follows the links in a path.
    fn reach(&self, _: &Reader, _path: &str, _real_name: &dyn Fn(&str) -> String) -> Reach {
        Reach::default()
    }

    /// The one family of views that an edit of this file can change, if it can change nothing else.
    fn only_family(&self, _path: &str) -> Option<String> {
        None
    }

    /// The mistakes in a file of configuration that no view shows, beyond those of its syntax.
    fn check_file(&self, _: &Reader, _path: &str) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// What `check` could not check in this source, each as words that follow "Left out".
    fn checks_left_out(&self, _: &Reader) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

#[derive(Default, serde::Serialize)]
pub struct Reach {
    /// The likeliest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub loaded_by: Vec<Loader>,
    /// Files that can't be read, and that beat this one somewhere.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outranked_by: Vec<String>,
}

/// Something that may load a file, such as a playbook.
#[derive(serde::Serialize)]
pub struct Loader {
    pub name: String,
    pub hosts: Vec<String>,
    /// Hosts that can't be listed, as the pattern or the condition that picks them.
    pub other_hosts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFormat {
    Conf,
    Yaml(Dialect),
    Json,
    Toml,
    /// Lines, of which those that start with `#` or `;` are comments.
    Lines,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FileRole {
    /// The tool's own configuration, whether or not a view shows it.
    Configuration(FileFormat),
    /// Data for some other program. It can be compared by key, but its mistakes are not ours to judge.
    Data(FileFormat),
    /// It may matter, and only its kind is known, such as "a template".
    Opaque(&'static str),
    /// The tool never reads it, for this reason.
    Unused(String),
    Documentation,
    Housekeeping,
}

/// Folders whose files are shipped to hosts or run, whatever they are called.
const PAYLOAD_FOLDERS: &[&str] = &["files", "templates", "lookups", "bin", "scripts"];
const DOCUMENTS: &[&str] = &[
    "readme", "license", "licence", "copying", "notice", "changelog", "changes", "contributing", "authors",
    "code_of_conduct",
];
const HOUSEKEEPING: &[&str] = &[
    ".gitignore",
    ".gitattributes",
    ".gitkeep",
    ".keep",
    ".mailmap",
    ".git-blame-ignore-revs",
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    ".editorconfig",
    ".DS_Store",
    "CODEOWNERS",
];

pub fn extension(path: &str) -> &str {
    split(path).1.rsplit_once('.').map_or("", |(_, extension)| extension)
}

impl FileRole {
    /// The same, for a place where a file of data is the tool's own.
    pub fn as_configuration(&self) -> FileRole {
        match self {
            FileRole::Data(format) => FileRole::Configuration(*format),
            other => other.clone(),
        }
    }

    pub fn by_name(path: &str, dialect: Dialect) -> FileRole {
        let (folder, name) = split(path);
        let is_in = |folders: &[&str]| folder.split('/').any(|name| folders.contains(&name));
        if HOUSEKEEPING.contains(&name) || name.starts_with("._") || is_in(&[".github", "__MACOSX"]) {
            return FileRole::Housekeeping;
        }
        let (name, extension) = (name.to_lowercase(), extension(path).to_lowercase());
        let is_document = ["md", "rst", "adoc"].contains(&&*extension)
            || DOCUMENTS.contains(&name.trim_end_matches(".txt"))
            || is_in(&["doc", "docs"]) && ["txt", "png", "jpg", "svg", "pdf", "html"].contains(&&*extension);
        match &*extension {
            _ if is_in(&["templates"]) => FileRole::Opaque("a template"),
            _ if is_document && !is_in(PAYLOAD_FOLDERS) => FileRole::Documentation,
            "yaml" | "yml" => FileRole::Data(FileFormat::Yaml(dialect)),
            "json" => FileRole::Data(FileFormat::Json),
            "toml" => FileRole::Data(FileFormat::Toml),
            "j2" | "jinja" | "jinja2" | "erb" | "epp" | "tmpl" => FileRole::Opaque("a template"),
            "sh" | "py" | "rb" | "pl" | "ps1" | "bat" | "cmd" | "js" => FileRole::Opaque("a script"),
            _ if is_in(&["bin", "scripts"]) => FileRole::Opaque("a script"),
            _ => FileRole::Opaque("of no kind that we know"),
        }
    }
}
