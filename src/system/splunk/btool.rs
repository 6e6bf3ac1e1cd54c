//! What `splunk btool CONF list` prints, byte for byte.

use std::io::Write;
use std::sync::Arc;

use crate::model::SourcePath;
use foldhash::HashMap;

use super::apps;
use super::confs::INPUTS;
use super::context::Context;
use super::host::Host;
use super::inherit::Schemes;
use super::layers;
use super::layout::FileRole;
use super::owner::Side;
use super::resolve::Extent;
use crate::format::Reprinter;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Error, Map, Node, Origin, Result};
use crate::source::Reader;

/// How to list a document. It is read apart from the listing, so that writing needs no source.
pub struct Style {
    /// With `--debug`: each file's path on its own host.
    paths: Option<HashMap<SourcePath, String>>,
    /// With `--debug`: what each file is, which decides the path beside a header.
    roles: HashMap<SourcePath, FileRole>,
    /// For inputs.conf.
    schemes: Option<Arc<Schemes>>,
}

impl Host {
    /// btool merges any conf in any context and applies no access rule. With an app alone, it reads only that app's files.
    /// `NoSuchPath` holds the bare path of the view that is missing.
    pub fn btool_document(
        &self,
        reader: &Reader,
        conf: &str,
        app: Option<&str>,
        user: Option<&str>,
    ) -> Result<Arc<Document>> {
        let system = self.layout.parts.systems.first().filter(|system| Some(&*system.name) == app);
        let folder_name = user.map(|user| self.folder_name_of(reader, user)).transpose()?.flatten();
        let context = match (app, user) {
            (None, Some(_)) => return Err(Error::Usage("--user needs --app".into())),
            (Some(_), Some(_)) if system.is_some() => {
                let gap =
                    "how Splunk ranks a user's files under --app=system is not known; leave out --user, or name an app";
                return Err(Error::Usage(gap.into()));
            }
            (Some(_), None) if system.is_some() => Context::Global,
            (None, None) => Context::Global,
            (Some(app), None | Some("nobody")) => Context::App(app),
            (Some(app), Some(user)) => Context::User { user: folder_name.as_deref().unwrap_or(user), app },
        };
        let exists = self.has_context(reader, context)?
            && (self.has_conf(reader, context, conf) || self.has_spec(reader, conf)?);
        if !exists {
            return Err(Error::NoSuchPath(context.view_path(conf).to_string()));
        }
        match (app, user) {
            _ if system.is_some() => {
                let folders = layers::rank(&self.layout, context, []);
                self.merge_folders(reader, folders, conf, None, None).map(Arc::new)
            }
            (Some(_), None) => self.own_files_only(reader, context, conf),
            _ => self.document(reader, context, conf, None, Extent::Whole),
        }
    }

    fn has_spec(&self, reader: &Reader, conf: &str) -> Result<bool> {
        for owner in apps::shared_owners(reader, &self.layout)? {
            if reader.kind(&owner.spec_file(conf))?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn btool_style(&self, reader: &Reader, conf: &str, document: &Document, debug: bool) -> Result<Style> {
        let paths = self.paths(reader)?;
        let mut style = Style { paths: None, roles: HashMap::default(), schemes: None };
        if debug {
            let files = || document.layers.iter().map(|layer| &layer.file);
            style.paths =
                Some(files().map(|file| (file.clone(), paths.absolute(&self.layout.installed_path(file)))).collect());
            style.roles = files().filter_map(|file| Some((file.clone(), self.layout.role_of(file)?))).collect();
        }
        if conf == INPUTS {
            style.schemes = Some(Schemes::load(reader, &self.layout, paths.is_windows)?);
        }
        Ok(style)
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
                margins.widen(self.header_origin(stanza));
                for (key, node) in stanza.as_map().into_iter().flat_map(Map::iter) {
                    if !self.is_pathless(document, &name.name, &key.name, node) {
                        margins.widen(&node.origin);
                    }
                }
            }
            margins.last = None;
        }
        let mut reprinter = Reprinter::default();
        for (name, stanza) in stanzas() {
            for part in [margins.of(self.header_origin(stanza)), b"[", &name.name, b"]\n"] {
                out.write_all(part)?;
            }
            let Some(stanza) = stanza.as_map() else { continue };
            reprinter.write(out, stanza, 0, |out, key, node| {
                let margin = if self.is_pathless(document, &name.name, &key.name, node) {
                    b""
                } else {
                    margins.of(&node.origin)
                };
                let value = node.as_text().map_or(&[][..], |value| value);
                [margin, &key.name, b" = ", value, b"\n"].iter().try_for_each(|part| out.write_all(part))
            })?;
        }
        Ok(())
    }

    /// Splunk loses the path of what a modular input takes from `[default]`.
    fn is_pathless(&self, document: &Document, stanza: &[u8], key: &[u8], node: &Node) -> bool {
        let default = || document.root.child(DEFAULT_STANZA)?.child(key);
        self.schemes.as_ref().is_some_and(|schemes| schemes.of(stanza).is_some())
            && default().is_some_and(|default| default.origin == node.origin)
    }

    /// The highest file that has the stanza, except that any app outranks system/local.
    fn header_origin<'a>(&self, stanza: &'a Node) -> &'a Origin {
        let in_system = |origin: &Origin| self.roles.get(&origin.file).filter(|role| role.owner.is_system());
        if in_system(&stanza.origin).is_some_and(|role| role.side == Side::Local) {
            return stanza.contributors().find(|origin| in_system(origin).is_none()).unwrap_or(&stanza.origin);
        }
        &stanza.origin
    }
}

/// The padded path before each line. Most lines come from the same file as the line before.
struct Margins<'a> {
    paths: Option<&'a HashMap<SourcePath, String>>,
    width: usize,
    last: Option<(&'a SourcePath, Vec<u8>)>,
}

impl<'a> Margins<'a> {
    fn widen(&mut self, origin: &'a Origin) {
        self.width = self.width.max(self.of(origin).len() - 1);
    }

    fn of(&mut self, origin: &'a Origin) -> &[u8] {
        let Some(paths) = self.paths else { return b"" };
        let (file, margin) = self.last.get_or_insert((&origin.file, Vec::new()));
        if margin.is_empty() || !file.is_same_copy(&origin.file) {
            *file = &origin.file;
            margin.clear();
            margin.extend_from_slice(paths.get(*file).map_or(&[], String::as_bytes));
            margin.resize(self.width.max(margin.len()) + 1, b' ');
        }
        margin
    }
}
