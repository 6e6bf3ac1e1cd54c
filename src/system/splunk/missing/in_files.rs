//! Where files have the missing setting, and what keeps it from the view.

use bstr::ByteSlice;

use super::super::advice::is_decided_globally;
use super::super::apps::{self, Apps, folders_in};
use super::super::confs::{INPUTS, is_global_only, is_per_context_limit};
use super::super::context::Context;
use super::super::home::Paths;
use super::super::host::Host;
use super::super::layers::{self, Holders};
use super::super::layout::{Layout, Purpose};
use super::super::metadata::{Gate, Refusal, encode, export_advice};
use super::super::owner::{Owner, read_conf};
use super::super::resolve::Loaded;
use super::super::roles::Roles;
use super::super::strays;
use crate::format::conf::{ConfFile, DEFAULT_STANZA, Stanza};
use crate::model::{Document, Origin, Result, Text};
use crate::source::Reader;
use crate::system::Cause;

pub struct Question<'a> {
    pub host: &'a Host,
    pub reader: &'a Reader<'a>,
    pub context: Context<'a>,
    pub conf: &'a str,
    pub key: &'a [Text],
    pub document: &'a Document,
    pub paths: &'a Paths,
}

fn cause(origin: &Origin, message: String) -> Cause {
    Cause { origin: Some(origin.clone()), message }
}

impl Question<'_> {
    pub fn causes(&self, roles: Option<&Roles>) -> Result<Vec<Cause>> {
        let mut causes = Vec::new();
        self.in_layers(roles, &mut causes)?;
        self.in_disabled_apps(&mut causes)?;
        for owner in apps::shared_owners(self.reader, &self.host.layout)? {
            self.in_strays(&owner, &mut causes);
        }
        self.in_stores(&mut causes)?;
        self.among_users(&mut causes);
        Ok(causes)
    }

    /// The stanza that was asked for, and its name as `file` writes it.
    fn stanza_in<'f>(&self, file: &'f ConfFile, owner: &Owner) -> Option<(&'f Text, &'f Stanza)> {
        let exact = file.stanzas.get_key_value(&self.key[0]);
        if exact.is_some() || self.conf != INPUTS {
            return exact;
        }
        let wanted = self.paths.expand_input(&self.key[0], owner);
        file.stanzas.iter().find(|(name, _)| self.paths.expand_input(name, owner) == wanted)
    }

    /// Where `file` sets what was asked for, and the name of the stanza there, which may be `[default]`.
    fn find_in<'f>(&self, file: &'f ConfFile, owner: &Owner) -> Option<(Origin, &'f Text)> {
        let own = self.stanza_in(file, owner);
        let Some(key) = self.key.get(1) else { return own.map(|(name, stanza)| (file.origin(stanza.line), name)) };
        let mut stanzas = vec![own];
        if own.is_some() || self.document.root.child(&*self.key[0]).is_some() {
            stanzas.push(file.stanzas.get_key_value(DEFAULT_STANZA));
        }
        stanzas.into_iter().flatten().find_map(|(name, stanza)| Some((file.origin(stanza.get(key)?.line), name)))
    }

    /// Files that are no layer are searched as far as the caller's rights go.
    fn find_at(&self, path: &str, owner: &Owner) -> Option<Origin> {
        let file = read_conf(self.reader, path).ok()??;
        self.find_in(&file, owner).map(|(origin, _)| origin)
    }

    fn find_owned_by(&self, owner: &Owner) -> Option<Origin> {
        owner.sides().find_map(|side| self.find_at(&owner.conf_file(side, self.conf), owner))
    }

    fn in_layers(&self, roles: Option<&Roles>, causes: &mut Vec<Cause>) -> Result<()> {
        let layout = &self.host.layout;
        for folder in layers::rank(layout, self.context, &Holders::load(self.reader, layout, self.conf)?.0) {
            let Ok(Some(layer)) = Loaded::read(self.reader, folder, self.conf, roles, false) else { continue };
            causes.extend(self.kept_out_by_metadata(&layer, roles));
            causes.extend(self.swallowed_in(&layer));
        }
        Ok(())
    }

    fn kept_out_by_metadata(&self, layer: &Loaded, roles: Option<&Roles>) -> Option<Cause> {
        let (defined, written) = self.find_in(&layer.file, &layer.folder.owner)?;
        let at_stanza = layer.gate(self.conf, roles).enter(written);
        let gate = self.key.get(1).map_or(at_stanza, |key| at_stanza.enter(key));
        let mut object = format!("{}/{}", self.conf, encode(written));
        // The most specific rule wins, so one that is about this very key can be undone only there.
        // An exported [default] would reach every app's stanzas, so that is shared by key too.
        if let Some(key) = self.key.get(1)
            && (at_stanza.export_rule() != gate.export_rule() || **written == *DEFAULT_STANZA)
        {
            object = format!("{object}/{}", encode(key));
        }
        let share = if is_decided_globally(self.context, self.conf, self.document, self.key) {
            "index-time settings need no export".to_owned()
        } else {
            export_advice(&layer.folder.owner, &object)
        };
        refusal(gate, &defined, &share, self.context, roles)
    }

    /// A backslash at the end of a value takes in the next line, even if that is a header or a setting.
    fn swallowed_in(&self, layer: &Loaded) -> Option<Cause> {
        let header = [b"[", &*self.key[0], b"]"].concat();
        let own = self.stanza_in(&layer.file, &layer.folder.owner).map(|(name, _)| name);
        for (name, stanza) in &layer.file.stanzas {
            let sets_key = |line: &[u8]| {
                let written = line.split_once_str("=").map(|(key, _)| key.trim_ascii());
                own == Some(name) && self.key.get(1).is_some_and(|key| written == Some(key))
            };
            for setting in &stanza.settings {
                let mut lines = (setting.line..).zip(setting.value.lines()).skip(1);
                if let Some((line, _)) = lines.find(|(_, line)| line.trim_ascii() == header || sets_key(line)) {
                    let message = format!(
                        "it is written here, but the backslash that ends the line above makes it part of {}",
                        setting.key
                    );
                    return Some(cause(&layer.file.origin(line), message));
                }
            }
        }
        None
    }

    fn in_disabled_apps(&self, causes: &mut Vec<Cause>) -> Result<()> {
        for app in &Apps::load(self.reader, &self.host.layout)?.all {
            if let Some(defined) = self.find_owned_by(app)
                && let Some(state) = apps::disabled_by(self.reader, app)?
            {
                let message = format!("it is defined at {defined}, but this line disables the app {}", app.name);
                causes.push(cause(&state, message));
            }
        }
        Ok(())
    }

    fn in_strays(&self, owner: &Owner, causes: &mut Vec<Cause>) {
        for stray in strays::find(self.reader, owner) {
            if stray.conf.eq_ignore_ascii_case(self.conf)
                && let Some(defined) = self.find_at(&stray.path, owner)
            {
                let why = if stray.differs_only_in_case && self.paths.is_windows {
                    "its path is in another letter case, which Windows allows and views do not follow"
                } else {
                    &stray.cause
                };
                causes.push(cause(&defined, format!("it is defined here, but {why}")));
            }
        }
    }

    fn in_stores(&self, causes: &mut Vec<Cause>) -> Result<()> {
        let parts = &self.host.layout.parts;
        let mut stores: Vec<(&String, String)> =
            parts.stores.iter().map(|store| (&store.path, describe(store.purpose).to_owned())).collect();
        if let Some(used) = &Apps::load(self.reader, &self.host.layout)?.peer_folder {
            let unused = parts.peer_folders.iter().filter(|folder| *folder != used);
            stores.extend(unused.map(|folder| (folder, format!("{used}/ takes its place"))));
        }
        for (store, purpose) in stores {
            for name in folders_in(self.reader, store).unwrap_or_default() {
                if let Some(defined) = self.find_owned_by(&Layout::app_in(store, &name)) {
                    let message = format!("it is defined here, but {store}/ is not a layer on this host: {purpose}");
                    causes.push(cause(&defined, message));
                }
            }
        }
        Ok(())
    }

    fn among_users(&self, causes: &mut Vec<Cause>) {
        let is_ignored = is_global_only(self.conf) && !is_per_context_limit(self.conf, self.key);
        for owner in self.host.owners_of_users(self.reader).into_iter().flatten().flatten().flatten() {
            if owner.context() == self.context {
                self.in_strays(&owner, causes);
            } else if let Some(defined) = self.find_owned_by(&owner) {
                let why = if is_ignored {
                    format!("splunkd reads {}.conf only globally, where a user's files play no part", self.conf)
                } else {
                    format!("it is private to {} in the app {}", owner.context().user().unwrap_or_default(), owner.name)
                };
                causes.push(cause(&defined, format!("it is defined here, but {why}")));
            }
        }
    }
}

/// Why `gate` hides what is `defined` at some place. `share` says how to export it.
pub fn refusal(gate: Gate, defined: &Origin, share: &str, context: Context, roles: Option<&Roles>) -> Option<Cause> {
    Some(match gate.refusal()? {
        Refusal::NotExported(Some(rule)) => {
            cause(rule, format!("it is defined at {defined}, but this line keeps it inside its app; {share}"))
        }
        Refusal::NotExported(None) => {
            cause(defined, format!("it is defined here, but its app does not export it; {share}"))
        }
        Refusal::Denied { readers, origin } => {
            let readers: Vec<String> = readers.iter().map(Text::to_string).collect();
            let allowed = if readers.is_empty() {
                "no role".to_owned()
            } else {
                format!("only the role {}", readers.join(" or "))
            };
            let has: Vec<String> = roles.iter().flat_map(|roles| &roles.names).map(Text::to_string).collect();
            let (user, has) = (context.user().unwrap_or_default(), has.join(", "));
            let rule = format!("this access rule lets {allowed} read it, and {user} has: {has}");
            cause(origin, format!("it is defined at {defined}, but {rule}"))
        }
    })
}

fn describe(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::DeploymentClients => "it is for deployment clients",
        Purpose::ClusterPeers => "it is for cluster peers",
        Purpose::SearchHeadMembers => "it is for search head cluster members",
        Purpose::Disabled => "move the app to apps/ to use it",
    }
}
