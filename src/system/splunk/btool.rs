//! What `splunk btool CONF list` prints, byte for byte.

use std::io::Write;
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::HashMap;

use super::Splunk;
use super::context::Context;
use super::inherit::{FROM_DEFAULT, Schemes};
use super::resolve::Extent;
use crate::format::Reprinter;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Error, Map, Node, Origin, Result, Step};
use crate::source::Reader;
use crate::system::System;

/// How to list a document. It is read apart from the listing, so that writing needs no source.
pub struct Style {
    /// With `--debug`: each file's path on its own host.
    paths: Option<HashMap<ArcStr, String>>,
    /// For inputs.conf.
    schemes: Option<Arc<Schemes>>,
}

impl Splunk {
    /// btool merges any conf in any context and applies no access rule. With an app alone, it reads only that app's files.
    /// `NoSuchPath` holds the bare path of the view that is missing.
    pub fn btool_document(
        &self,
        reader: &Reader,
        conf: &str,
        app: Option<&str>,
        user: Option<&str>,
    ) -> Result<Arc<Document>> {
        let context = match (app, user) {
            (None, None) => Context::Global,
            (None, Some(_)) => return Err(Error::Usage("--user needs --app".into())),
            (Some(app), None | Some("nobody")) => Context::App(app),
            (Some(app), Some(user)) => Context::User { user, app },
        };
        let path = context.view_path(conf);
        if self.find(reader, &path)?.is_none() {
            return Err(Error::NoSuchPath(path));
        }
        match (app, user) {
            (Some(_), None) => self.own_files_only(reader, context, conf),
            _ => self.document(reader, context, conf, None, Extent::Whole),
        }
    }

    pub fn btool_style(&self, reader: &Reader, conf: &str, document: &Document, debug: bool) -> Result<Style> {
        let host = self.host.paths(reader)?;
        Ok(Style {
            paths: debug.then(|| {
                document.layers.iter().map(|layer| (layer.file.clone(), host.absolute(&layer.file))).collect()
            }),
            schemes: (conf == "inputs").then(|| Schemes::load(reader, host.is_windows)).transpose()?,
        })
    }
}

impl Style {
    pub fn write(&self, out: &mut impl Write, document: &Document, prefix: &[u8]) -> std::io::Result<()> {
        let is_hidden =
            |name: &[u8]| self.schemes.as_ref().is_some_and(|schemes| name == DEFAULT_STANZA || schemes.contains(name));
        let stanzas = || document.top().iter().filter(|(key, _)| key.name.starts_with(prefix) && !is_hidden(&key.name));
        let mut margins = Margins { paths: self.paths.as_ref(), width: 0, last: None };
        if margins.paths.is_some() {
            for (name, stanza) in stanzas() {
                margins.widen(header_origin(stanza));
                stanza
                    .as_map()
                    .into_iter()
                    .flat_map(Map::iter)
                    .filter(|(_, node)| !self.is_pathless(&name.name, node))
                    .for_each(|(_, node)| margins.widen(&node.origin));
            }
            margins.last = None;
        }
        let mut reprinter = Reprinter::default();
        for (name, stanza) in stanzas() {
            [margins.of(header_origin(stanza)), b"[", &name.name, b"]\n"]
                .iter()
                .try_for_each(|part| out.write_all(part))?;
            let Some(stanza) = stanza.as_map() else { continue };
            reprinter.write(out, stanza, 0, |out, key, node| {
                let margin = if self.is_pathless(&name.name, node) { b"" } else { margins.of(&node.origin) };
                let value = node.as_text().map_or(&[][..], |value| value);
                [margin, &key.name, b" = ", value, b"\n"].iter().try_for_each(|part| out.write_all(part))
            })?;
        }
        Ok(())
    }

    /// Splunk loses the path of what a modular input takes from `[default]`.
    fn is_pathless(&self, stanza: &[u8], node: &Node) -> bool {
        self.schemes.as_ref().is_some_and(|schemes| schemes.of(stanza).is_some())
            && node.history().iter().any(|step| matches!(step, Step::Note(note) if **note == *FROM_DEFAULT))
    }
}

/// The highest file that has the stanza, except that any app outranks system/local.
fn header_origin(stanza: &Node) -> &Origin {
    let first_app = stanza.contributors().find(|origin| !origin.file.starts_with("system/"));
    first_app.filter(|_| stanza.origin.file.starts_with("system/local/")).unwrap_or(&stanza.origin)
}

/// The padded path before each line. Most lines come from the same file as the line before.
struct Margins<'a> {
    paths: Option<&'a HashMap<ArcStr, String>>,
    width: usize,
    last: Option<(&'a ArcStr, Vec<u8>)>,
}

impl<'a> Margins<'a> {
    fn widen(&mut self, origin: &'a Origin) {
        self.width = self.width.max(self.of(origin).len() - 1);
    }

    fn of(&mut self, origin: &'a Origin) -> &[u8] {
        let Some(paths) = self.paths else { return b"" };
        let (file, margin) = self.last.get_or_insert((&origin.file, Vec::new()));
        if margin.is_empty() || !ArcStr::ptr_eq(file, &origin.file) {
            *file = &origin.file;
            margin.clear();
            margin.extend_from_slice(paths.get(*file).map_or(&[], String::as_bytes));
            margin.resize(self.width.max(margin.len()) + 1, b' ');
        }
        margin
    }
}
