//! What a path names: a folder, a view in some rendering, or one part of a view.

use super::{Engine, parts};
use crate::model::{Key, MAX_DEPTH, Result, ViewPath};
use crate::source::{Kind, Reader, split};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rendering {
    Conf,
    Yaml,
    Json,
    Toml,
    Btool,
    Explain,
    Provenance,
}

impl Rendering {
    pub fn of(path: &str) -> Option<Rendering> {
        Some(match path.rsplit_once('.')?.1 {
            "conf" => Rendering::Conf,
            "yaml" | "yml" => Rendering::Yaml,
            "json" => Rendering::Json,
            "toml" => Rendering::Toml,
            "btool" => Rendering::Btool,
            "explain" => Rendering::Explain,
            "provenance" => Rendering::Provenance,
            _ => return None,
        })
    }

    fn suits(self, native: Rendering) -> bool {
        match self {
            Rendering::Json | Rendering::Explain | Rendering::Provenance => true,
            Rendering::Conf | Rendering::Btool => native == Rendering::Conf,
            Rendering::Yaml | Rendering::Toml => native != Rendering::Conf,
        }
    }
}

/// `view` is always the listed path, such as `global/inputs.conf`.
#[derive(Clone, Debug)]
pub enum Target {
    Folder,
    File {
        view: ViewPath,
        rendering: Rendering,
    },
    /// `NAME.d/`
    Parts {
        view: ViewPath,
    },
    /// `NAME.d/STANZA`
    Part {
        view: ViewPath,
        key: Key,
    },
}

impl Engine {
    pub fn locate(&self, reader: &Reader, path: &ViewPath) -> Result<Option<Target>> {
        let is_no_name = |name: &str| matches!(name, "" | "." | "..") || name.contains('\0');
        if !path.is_empty() && path.split('/').any(is_no_name) || path.split('/').count() > MAX_DEPTH {
            return Ok(None);
        }
        if reader.is_source_gone()? {
            return Ok(None);
        }
        match (self.system.find(reader, path)?, Rendering::of(path)) {
            (Some(Kind::Folder), _) => return Ok(Some(Target::Folder)),
            (Some(Kind::File), Some(rendering)) => return Ok(Some(Target::File { view: path.clone(), rendering })),
            _ => {}
        }
        let (folder, name) = split(path);
        if let Some(view) = self.view_with_stem(reader, folder.strip_suffix(".d"))? {
            let key = parts::find(&self.system.resolve(reader, &view)?.document, name);
            return Ok(key.map(|key| Target::Part { view, key }));
        }
        if let Some(stem) = path.strip_suffix(".d") {
            return Ok(self.view_with_stem(reader, Some(stem))?.map(|view| Target::Parts { view }));
        }
        let Some(rendering) = Rendering::of(path) else { return Ok(None) };
        let view = self.view_with_stem(reader, path.rsplit_once('.').map(|(stem, _)| stem))?;
        Ok(view
            .filter(|view| Rendering::of(view).is_some_and(|native| rendering.suits(native)))
            .map(|view| Target::File { view, rendering }))
    }

    fn view_with_stem(&self, reader: &Reader, stem: Option<&str>) -> Result<Option<ViewPath>> {
        let Some(stem) = stem else { return Ok(None) };
        for extension in self.system.extensions() {
            let path = format!("{stem}.{extension}").into();
            if self.system.find(reader, &path)? == Some(Kind::File) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}
