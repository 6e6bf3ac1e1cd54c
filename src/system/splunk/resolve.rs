//! From a context and a conf to a document: choose the layers, read them, merge, inherit.

use std::sync::Arc;

use foldhash::HashMap;

use super::confs::{INPUTS, varies_by_context};
use super::context::{ANY_APP, Context};
use super::host::Host;
use super::inherit::{self, Schemes};
use super::layers::{self, Folder, Holders, Tier};
use super::layout::Layout;
use super::links::objects::Objects;
use super::links::permissions::{self, PERMISSIONS};
use super::merge::{Input, merge};
use super::metadata::{Gate, Metadata};
use super::owner::read_conf;
use super::roles::Roles;
use crate::format::conf::{ConfFile, DEFAULT_STANZA};
use crate::model::{Document, Layer, Result, Syntax, Text, Weigh};
use crate::source::Reader;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    Whole,
    /// Only the stanzas that the context's own files mention, over a base. It keeps a walk of every context linear.
    OwnStanzas,
}

/// A layer's file, with the metadata that decides who sees it.
pub struct Loaded {
    pub folder: Folder,
    pub file: Arc<ConfFile>,
    metadata: Option<Arc<Metadata>>,
}

impl Loaded {
    /// Returns `None` where there is no file, or where `skip_private` is set and it has nothing for other apps.
    pub fn read(
        reader: &Reader,
        folder: Folder,
        conf: &str,
        roles: Option<&Roles>,
        skip_private: bool,
    ) -> Result<Option<Loaded>> {
        let is_gated = folder.tier.needs_export() || roles.is_some() && folder.tier != Tier::User;
        let metadata = if is_gated { Some(Metadata::load(reader, &folder.owner)?) } else { None };
        if skip_private
            && folder.tier.needs_export()
            && metadata.as_ref().is_some_and(|metadata| !metadata.may_export(conf))
        {
            return Ok(None);
        }
        Ok(read_conf(reader, &folder.file(conf))?.map(|file| Loaded { folder, file, metadata }))
    }

    pub fn gate<'a>(&'a self, conf: &str, roles: Option<&'a Roles>) -> Gate<'a> {
        self.metadata
            .as_ref()
            .map(|metadata| metadata.gate(conf, self.folder.tier.needs_export(), roles))
            .unwrap_or_default()
    }
}

impl Host {
    /// The plain merge of a context, as btool makes it.
    pub fn document(
        &self,
        reader: &Reader,
        context: Context,
        conf: &str,
        roles: Option<&Roles>,
        extent: Extent,
    ) -> Result<Arc<Document>> {
        let roles = roles.filter(|roles| !roles.sees_everything);
        if let Some(document) = self.made_up_document(reader, context, conf, roles)? {
            return Ok(document);
        }
        let holders = Holders::load(reader, &self.layout, conf)?;
        let context = self.widest_equal(reader, context, conf, &holders)?;
        let base = match context {
            _ if extent == Extent::Whole || !varies_by_context(conf) => None,
            Context::Global | Context::App(ANY_APP) => None,
            Context::App(_) => Some(Context::App(ANY_APP)),
            Context::User { app, .. } => Some(Context::App(app)),
        };
        let names = roles.map(|roles| &roles.names);
        let key = self.layout.cache_key(&format!("{} {} {names:?}", context.view_path(conf), base.is_some()));
        let make = |reader: &Reader| {
            let holders = Holders::load(reader, &self.layout, conf)?;
            let Some(base) = base else {
                return self.merge_folders(reader, layers::rank(&self.layout, context, &holders.0), conf, roles, None);
            };
            let own = own_stanzas(reader, &self.layout, context, conf, &holders)?;
            let exporters = Exporters::load(reader, &self.layout, conf)?;
            let mut others: Vec<usize> =
                own.iter().filter_map(|name| exporters.0.get(name)).flatten().copied().collect();
            others.sort_unstable();
            others.dedup();
            let others = others
                .iter()
                .filter_map(|&index| holders.0.get(index))
                .filter(|holder| Some(&*holder.owner.name) != context.app());
            let folders =
                layers::rank(&self.layout, context, others.chain(holders.named(context.app().unwrap_or_default())));
            let mut document = self.merge_folders(reader, folders, conf, roles, Some(&own))?;
            document.base = Some(self.document(reader, base, conf, roles, extent)?);
            Ok(document)
        };
        if context.user().is_some() && base.is_some() {
            reader.cached_if_live(&key, make)
        } else {
            reader.cached(&key, make)
        }
    }

    /// Dashboards, lookup files and permissions are no confs of Splunk's. An app that has a conf of such a name keeps it.
    pub fn is_made_up(&self, reader: &Reader, context: Context, conf: &str) -> bool {
        let has_no_file =
            |app| Holders::load(reader, &self.layout, conf).is_ok_and(|holders| holders.named(app).is_empty());
        (Objects::of(conf).is_some() || conf == PERMISSIONS) && context.app().is_some_and(has_no_file)
    }

    fn made_up_document(
        &self,
        reader: &Reader,
        context: Context,
        conf: &str,
        roles: Option<&Roles>,
    ) -> Result<Option<Arc<Document>>> {
        if !self.is_made_up(reader, context, conf) {
            return Ok(None);
        }
        let key = format!("{} made up {:?}", context.view_path(conf), roles.map(|roles| &roles.names));
        let make = |reader: &Reader| match Objects::of(conf) {
            Some(objects) => objects.document(reader, &self.layout, context, roles),
            None => permissions::document(reader, &self.layout, context.app().unwrap_or_default()),
        };
        reader.cached(&self.layout.cache_key(&key), make).map(Some)
    }

    /// What an app says itself, with nothing from the system or from other apps.
    pub fn own_files_only(&self, reader: &Reader, context: Context, conf: &str) -> Result<Arc<Document>> {
        let holders = Holders::load(reader, &self.layout, conf)?;
        let folders =
            holders.named(context.app().unwrap_or_default()).iter().flat_map(|holder| holder.folders(context));
        self.merge_folders(reader, folders.collect(), conf, None, None).map(Arc::new)
    }

    pub fn merge_folders(
        &self,
        reader: &Reader,
        folders: Vec<Folder>,
        conf: &str,
        roles: Option<&Roles>,
        only: Option<&[Text]>,
    ) -> Result<Document> {
        let (mut loaded, mut layers, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for folder in folders {
            // Broken metadata may be the very reason why an app exports nothing.
            if folder.tier.needs_export() {
                warnings
                    .extend(Metadata::load(reader, &folder.owner)?.files.iter().flat_map(|file| file.warnings.clone()));
            }
            loaded.extend(Loaded::read(reader, folder, conf, roles, true)?);
        }
        let inputs: Vec<Input> = loaded
            .iter()
            .map(|layer| Input { folder: &layer.folder, file: &layer.file, gate: layer.gate(conf, roles) })
            .collect();
        let paths = if conf == INPUTS { Some(self.paths(reader)?) } else { None };
        let (mut stanzas, contributes) = merge(&inputs, only, |name, folder| {
            paths.as_ref().map_or_else(|| name.clone(), |paths| paths.expand_input(name, &folder.owner))
        });
        let schemes = match paths {
            Some(paths) => Schemes::load(reader, &self.layout, paths.is_windows)?,
            None => Arc::default(),
        };
        inherit::apply(&mut stanzas, conf, &schemes);

        for (Loaded { folder, file, metadata }, contributes) in loaded.iter().zip(contributes) {
            layers.push(Layer { file: file.path.clone(), level: folder.tier.level(), contributes });
            if contributes || !folder.tier.needs_export() {
                warnings.extend(
                    file.warnings.iter().chain(metadata.iter().flat_map(|metadata| &metadata.warnings)).cloned(),
                );
            }
        }
        warnings.sort();
        warnings.dedup();
        Ok(Document::new(Syntax::Conf, Document::root_of(stanzas), layers, warnings))
    }

    /// A user with no file for a conf sees what the app sees, and an app with none sees what every such app sees.
    fn widest_equal<'a>(
        &self,
        reader: &Reader,
        context: Context<'a>,
        conf: &str,
        holders: &Holders,
    ) -> Result<Context<'a>> {
        Ok(match context {
            Context::Global => context,
            Context::User { app, .. } if app != ANY_APP && self.has_user_file(reader, context, conf)? => context,
            Context::App(app) | Context::User { app, .. } => {
                Context::App(if holders.named(app).is_empty() { ANY_APP } else { app })
            }
        })
    }

    pub fn has_user_file(&self, reader: &Reader, context: Context, conf: &str) -> Result<bool> {
        let Some(owner) = self.layout.user_in(context) else { return Ok(false) };
        for side in owner.sides() {
            if reader.kind(&owner.conf_file(side, conf))?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Sorted. `[default]` is always among them, since the others inherit from it.
fn own_stanzas(reader: &Reader, layout: &Layout, context: Context, conf: &str, holders: &Holders) -> Result<Vec<Text>> {
    let own_tier = if context.user().is_some() { Tier::User } else { Tier::OwnApp };
    let mut names = vec![Text::from(DEFAULT_STANZA)];
    for folder in layers::rank(layout, context, holders.named(context.app().unwrap_or_default()))
        .iter()
        .filter(|folder| folder.tier == own_tier)
    {
        names.extend(read_conf(reader, &folder.file(conf))?.iter().flat_map(|file| file.stanzas.keys().cloned()));
    }
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// For each stanza of a conf, the [`Holders`] that may export it, by index.
struct Exporters(HashMap<Text, Vec<usize>>);

impl Weigh for Exporters {
    fn weight(&self) -> usize {
        128 * self.0.len()
    }
}

impl Exporters {
    fn load(reader: &Reader, layout: &Layout, conf: &str) -> Result<Arc<Exporters>> {
        reader.cached(&layout.cache_key(conf), |reader| {
            let mut exporters: HashMap<Text, Vec<usize>> = HashMap::default();
            for (index, holder) in Holders::load(reader, layout, conf)?.0.iter().enumerate() {
                for folder in holder.folders(Context::App(ANY_APP)) {
                    let Some(layer) = Loaded::read(reader, folder, conf, None, true)? else { continue };
                    let gate = layer.gate(conf, None);
                    for name in layer.file.stanzas.keys().filter(|name| gate.enter(name).may_open()) {
                        exporters.entry(name.clone()).or_default().push(index);
                    }
                }
            }
            Ok(Exporters(exporters))
        })
    }
}
