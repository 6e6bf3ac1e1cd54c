//! Why a stanza or a key that is written somewhere is not in a view.

use super::apps::{self, Apps};
use super::context::Context;
use super::layers::{self, Holders};
use super::metadata::Refusal;
use super::resolve::{Extent, Loaded};
use super::users::{Roles, folders_in};
use super::{Splunk, advice, read_conf};
use crate::format::conf::{ConfFile, DEFAULT_STANZA};
use crate::model::{Origin, Result, Text};
use crate::source::{Kind, Reader};
use crate::system::Cause;

/// Folders that hold apps which this host does not load.
const STAGING: &[(&str, &str)] = &[
    ("deployment-apps", "it is for deployment clients"),
    ("manager-apps", "it is for cluster peers"),
    ("master-apps", "it is for cluster peers"),
    ("shcluster/apps", "it is for search head cluster members"),
    ("disabled-apps", "move the app to apps/ to use it"),
];

pub fn causes(splunk: &Splunk, reader: &Reader, context: Context, conf: &str, key: &[Text]) -> Result<Vec<Cause>> {
    let paths = (conf == "inputs").then(|| splunk.host.paths(reader)).transpose()?;
    let mut search = Search { reader, context, conf, key, paths, causes: Vec::new() };
    let roles = splunk.roles_in(reader, context)?;
    search.in_layers(roles.as_deref())?;
    search.in_apps_not_loaded()?;
    search.among_users()?;
    let document = splunk.document(reader, context, conf, roles.as_deref(), Extent::Whole)?;
    let mut causes = search.causes;
    causes.extend(advice::hidden_parent(conf, &document, key).map(|message| Cause { origin: None, message }));
    if let ([stanza, key], Some(default)) =
        (key, key.get(1).and_then(|key| document.root.child(DEFAULT_STANZA)?.child(&**key)))
        && document.root.child(&**stanza).is_some()
    {
        causes.push(Cause {
            origin: Some(default.origin.clone()),
            message: format!("[default] sets {key}, but a stanza of this kind does not inherit it"),
        });
    }
    if conf == "macros" && document.root.child(&*key[0]).is_none() {
        let base = |name: &[u8]| name.split(|byte| *byte == b'(').next().map(<[u8]>::to_vec);
        for (name, stanza) in document.top().iter().filter(|(name, _)| base(&name.name) == base(&key[0])) {
            causes.push(Cause {
                origin: Some(stanza.origin.clone()),
                message: format!("there is [{}], with another number of arguments", name.name),
            });
        }
    }
    Ok(causes)
}

struct Search<'a> {
    reader: &'a Reader<'a>,
    context: Context<'a>,
    conf: &'a str,
    key: &'a [Text],
    paths: Option<super::host::Paths>,
    causes: Vec<Cause>,
}

impl Search<'_> {
    fn add(&mut self, origin: &Origin, message: String) {
        self.causes.push(Cause { origin: Some(origin.clone()), message });
    }

    /// Where `file` sets what was asked for, and the stanza's name as it is written there.
    fn find_in<'f>(&self, file: &'f ConfFile) -> Option<(Origin, &'f Text)> {
        let owner = file.path.rsplitn(3, '/').last()?;
        let (name, stanza) = file.stanzas.get_key_value(&self.key[0]).or_else(|| {
            let paths = self.paths.as_ref()?;
            file.stanzas.iter().find(|(name, _)| paths.expand_input(name, owner) == self.key[0])
        })?;
        let line = self.key.get(1).map_or(Some(stanza.line), |key| stanza.get(key).map(|setting| setting.line))?;
        Some((file.origin(line), name))
    }

    /// Folders that are no layer are searched as far as the caller's rights go.
    fn find_under(&self, folder: &str) -> Option<Origin> {
        let file = read_conf(self.reader, &format!("{folder}/{}.conf", self.conf)).ok()??;
        self.find_in(&file).map(|(origin, _)| origin)
    }

    fn find_owned_by(&self, owner: &str) -> Option<Origin> {
        ["local", "default"].iter().find_map(|folder| self.find_under(&format!("{owner}/{folder}")))
    }

    fn in_layers(&mut self, roles: Option<&Roles>) -> Result<()> {
        for folder in layers::rank(self.context, &Holders::load(self.reader, self.conf)?.0) {
            let Ok(Some(layer)) = Loaded::read(self.reader, folder, self.conf, roles, false) else { continue };
            let Some((defined, written)) = self.find_in(&layer.file) else { continue };
            let gate =
                self.key[1..].iter().fold(layer.gate(self.conf, roles).enter(written), |gate, key| gate.enter(key));
            let owner = &layer.folder.owner;
            let object = percent_encoding::percent_encode(written, META_ESCAPED);
            // The most specific rule wins, so one that is about this very key can be undone only there.
            let is_by_key = layer.gate(self.conf, roles).enter(written).export_rule() != gate.export_rule();
            let key = self
                .key
                .get(1)
                .filter(|_| is_by_key)
                .map(|key| format!("/{}", percent_encoding::percent_encode(key, META_ESCAPED)))
                .unwrap_or_default();
            let share = format!(
                "to share it, put export = system under [{}/{object}{key}] in {owner}/metadata/local.meta",
                self.conf
            );
            match gate.refusal() {
                Some(Refusal::NotExported(Some(rule))) => self
                    .add(rule, format!("it is defined at {defined}, but this line keeps it inside its app; {share}")),
                Some(Refusal::NotExported(None)) => {
                    self.add(&defined, format!("it is defined here, but its app does not export it; {share}"))
                }
                Some(Refusal::Denied { readers, origin }) => {
                    let names = |roles: &mut dyn Iterator<Item = &Text>| {
                        roles.map(Text::to_string).collect::<Vec<_>>().join(", ")
                    };
                    let allowed = if readers.is_empty() {
                        "no role".to_owned()
                    } else {
                        format!("only the role {}", names(&mut readers.iter()).replace(", ", " or "))
                    };
                    let (user, has) = (
                        self.context.user().unwrap_or_default(),
                        names(&mut roles.iter().flat_map(|roles| &roles.names)),
                    );
                    self.add(origin, format!("it is defined at {defined}, but this access rule lets {allowed} read it, and {user} has: {has}"));
                }
                None => {
                    let expanded = self
                        .paths
                        .as_ref()
                        .map(|paths| paths.expand_input(written, owner))
                        .filter(|name| *name != self.key[0]);
                    expanded.into_iter().for_each(|name| {
                        self.add(&defined, format!("Splunk expands this name, so the view has it as [{name}]"))
                    });
                }
            }
        }
        Ok(())
    }

    fn in_apps_not_loaded(&mut self) -> Result<()> {
        let all = Apps::load(self.reader)?;
        for app in &all.all {
            if let Some(defined) = self.find_owned_by(&app.path)
                && let Some(state) = app.disabled_by(self.reader)?
            {
                self.add(&state, format!("it is defined at {defined}, but this line disables the app {}", app.name));
            }
        }
        let enabled = apps::listed(self.reader, &all.all);
        for owner in enabled.iter().map(|app| app.path.as_str()).chain(["system"]) {
            let entries = self.reader.list(owner).unwrap_or_default().into_iter();
            let strays = entries
                .filter(|entry| entry.kind == Kind::Folder && !["local", "default"].contains(&entry.name.as_str()));
            for folder in strays.map(|entry| format!("{owner}/{}", entry.name)).chain([owner.to_owned()]) {
                if let Some(defined) = self.find_under(&folder) {
                    self.add(
                        &defined,
                        format!("it is defined here, but {folder}/ is not a layer: only local/ and default/ are"),
                    );
                }
            }
        }
        let superseded = (self.reader.is_folder("peer-apps")?).then_some(&("slave-apps", "peer-apps/ takes its place"));
        for (staging, purpose) in STAGING.iter().chain(superseded) {
            for app in folders_in(self.reader, staging).unwrap_or_default() {
                if let Some(defined) = self.find_owned_by(&format!("{staging}/{app}")) {
                    self.add(
                        &defined,
                        format!("it is defined here, but {staging}/ is not a layer on this host: {purpose}"),
                    );
                }
            }
        }
        Ok(())
    }

    fn among_users(&mut self) -> Result<()> {
        for user in folders_in(self.reader, "users").unwrap_or_default() {
            for app in folders_in(self.reader, &format!("users/{user}")).unwrap_or_default() {
                let theirs = Context::User { user: &user, app: &app };
                let Some(defined) = self.find_owned_by(&theirs.folder()).filter(|_| theirs != self.context) else {
                    continue;
                };
                self.add(&defined, format!("it is defined here, but it is private to {user} in the app {app}"));
            }
        }
        Ok(())
    }
}

const META_ESCAPED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');
