//! From a context and a conf to a document: choose the layers, read them, merge, inherit.

use std::sync::Arc;

use foldhash::HashMap;

use super::apps::Apps;
use super::context::{ANY_APP, Context, is_global_only};
use super::inherit::{self, Schemes};
use super::layers::{self, Folder, Holder, Holders, Tier};
use super::merge::{Input, merge};
use super::metadata::{Gate, Metadata};
use super::users::Roles;
use super::{Splunk, read_conf};
use crate::format::conf::{ConfFile, DEFAULT_STANZA};
use crate::model::{Document, Layer, Result, Syntax, Text, Weigh};
use crate::source::Reader;
use crate::system::View;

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
        let metadata = is_gated.then(|| Metadata::load(reader, &folder.owner)).transpose()?;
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

impl Splunk {
    pub(super) fn view(&self, reader: &Reader, asked: Context, conf: &str) -> Result<View> {
        let context = asked.effective_for(conf);
        let roles = self.roles_in(reader, context)?;
        let caveat = match context {
            Context::User { user, .. } if roles.is_none() => Some(format!(
                "the roles of {user} are unknown, so no access rule is applied; give them with --roles {user}=ROLE"
            )),
            _ if context != asked => {
                Some(format!("splunkd reads {conf}.conf only globally, so this is the global view"))
            }
            _ => None,
        };
        let words = match context {
            Context::Global if Apps::load(reader)?.is_cluster_peer => "global, on a cluster peer".to_owned(),
            Context::Global => "global".to_owned(),
            Context::App(app) => format!("app {app}"),
            Context::User { user, app } => format!("user {user} in app {app}"),
        };
        let document = self.document(reader, context, conf, roles.as_deref(), Extent::Whole)?;
        Ok(View { path: asked.view_path(conf), context: words, caveat, document })
    }

    pub(super) fn document(
        &self,
        reader: &Reader,
        context: Context,
        conf: &str,
        roles: Option<&Roles>,
        extent: Extent,
    ) -> Result<Arc<Document>> {
        let holders = Holders::load(reader, conf)?;
        let context = widest_equal(reader, context, conf, &holders)?;
        let roles = roles.filter(|roles| !roles.sees_everything);
        let base = match context {
            _ if extent == Extent::Whole || is_global_only(conf) => None,
            Context::Global | Context::App(ANY_APP) => None,
            Context::App(_) => Some(Context::App(ANY_APP)),
            Context::User { app, .. } => Some(Context::App(app)),
        };
        let key = format!("{} {} {:?}", context.view_path(conf), base.is_some(), roles.map(|roles| &roles.names));
        let make = |reader: &Reader| {
            let holders = Holders::load(reader, conf)?;
            let Some(base) = base else {
                return self.merge_folders(reader, layers::rank(context, &holders.0), conf, roles, None);
            };
            let own = own_stanzas(reader, context, conf, &holders)?;
            let exporters = Exporters::load(reader, conf)?;
            let mut others: Vec<usize> =
                own.iter().filter_map(|name| exporters.0.get(name)).flatten().copied().collect();
            others.sort_unstable();
            others.dedup();
            let others = others
                .iter()
                .filter_map(|&index| holders.0.get(index))
                .filter(|holder| Some(&*holder.app.name) != context.app());
            let folders = layers::rank(context, others.chain(holders.named(context.app().unwrap_or_default())));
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

    /// What an app says itself, with nothing from the system or from other apps.
    pub(super) fn own_files_only(&self, reader: &Reader, context: Context, conf: &str) -> Result<Arc<Document>> {
        let holders = Holders::load(reader, conf)?;
        let folders =
            holders.named(context.app().unwrap_or_default()).iter().flat_map(|holder| holder.folders(context));
        self.merge_folders(reader, folders.collect(), conf, None, None).map(Arc::new)
    }

    fn merge_folders(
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
        let paths = (conf == "inputs").then(|| self.host.paths(reader)).transpose()?;
        let (mut stanzas, contributes) = merge(&inputs, only, |name, folder| {
            paths.as_ref().map_or_else(|| name.clone(), |paths| paths.expand_input(name, &folder.owner))
        });
        let schemes = paths.map(|paths| Schemes::load(reader, paths.is_windows)).transpose()?.unwrap_or_default();
        inherit::apply(&mut stanzas, conf, &schemes);

        for (Loaded { folder, file, metadata }, contributes) in loaded.iter().zip(contributes) {
            layers.push(Layer { file: file.path.clone(), level: folder.tier.label().into(), contributes });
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
}

/// A user with no file for a conf sees what the app sees, and an app with none sees what every such app sees.
fn widest_equal<'a>(reader: &Reader, context: Context<'a>, conf: &str, holders: &Holders) -> Result<Context<'a>> {
    Ok(match context {
        Context::Global => context,
        Context::User { app, .. } if app != ANY_APP && has_user_file(reader, context, conf)? => context,
        Context::App(app) | Context::User { app, .. } => {
            Context::App(if holders.named(app).is_empty() { ANY_APP } else { app })
        }
    })
}

pub fn has_user_file(reader: &Reader, context: Context, conf: &str) -> Result<bool> {
    let has = |folder| {
        Ok::<_, crate::model::Error>(reader.kind(&format!("{}/{folder}/{conf}.conf", context.folder()))?.is_some())
    };
    Ok(context.user().is_some() && (has("local")? || has("default")?))
}

/// Sorted. `[default]` is always among them, since the others inherit from it.
fn own_stanzas(reader: &Reader, context: Context, conf: &str, holders: &Holders) -> Result<Vec<Text>> {
    let own_tier = if context.user().is_some() { Tier::User } else { Tier::OwnApp };
    let mut names = vec![Text::from(DEFAULT_STANZA)];
    for folder in layers::rank(context, holders.named(context.app().unwrap_or_default()))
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
    fn load(reader: &Reader, conf: &str) -> Result<Arc<Exporters>> {
        reader.cached(conf, |reader| {
            let mut exporters: HashMap<Text, Vec<usize>> = HashMap::default();
            let folders = |(index, holder): (usize, &Holder)| {
                holder.folders(Context::App(ANY_APP)).map(move |folder| (index, folder))
            };
            for (index, folder) in Holders::load(reader, conf)?.0.iter().enumerate().flat_map(folders) {
                let Some(layer) = Loaded::read(reader, folder, conf, None, true)? else { continue };
                let gate = layer.gate(conf, None);
                for name in layer.file.stanzas.keys().filter(|name| gate.enter(name).is_ajar()) {
                    exporters.entry(name.clone()).or_default().push(index);
                }
            }
            Ok(Exporters(exporters))
        })
    }
}
