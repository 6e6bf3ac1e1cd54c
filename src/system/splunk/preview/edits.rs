//! Which stanzas of which confs may differ on a host, from the files that differ.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::super::apps::Apps;
use super::super::confs::{INPUTS, PER_APP, conf_name};
use super::super::home::may_expand;
use super::super::layout::Layout;
use super::super::links::permissions::PERMISSIONS;
use super::super::owner::{Owner, Side, read_conf};
use super::super::tree::confs_of;
use super::Version;
use crate::format::conf::{ConfFile, DEFAULT_STANZA};
use crate::model::{Result, Text, digest};
use crate::source::{Changes, Reader, join, split};

/// These say what each user may see, in every conf.
const RIGHTS: [&str; 2] = ["authorize", "authentication"];

/// One conf that may differ on one host.
pub struct Scope {
    pub conf: String,
    /// The apps that have a say in the stanzas that differ. `None` for all of them.
    pub apps: Option<BTreeSet<String>>,
    /// Those stanzas, if any of them gains or loses a key. A user's own file may then fill the gap in its own way.
    reshaped: Option<Stanzas>,
    /// Hosts that share it see the same changes.
    pub identity: u128,
    pub is_upgrade: bool,
}

impl Scope {
    /// Whether a user who has these files may see a change that no wider view does.
    pub fn may_differ_for(&self, reader: &Reader, user: &Owner) -> bool {
        self.reshaped.as_ref().is_some_and(|stanzas| has_say(reader, user, &self.conf, Some(&[stanzas])))
    }
}

#[derive(Clone, Default)]
struct Stanzas {
    names: HashSet<Text>,
    /// Any stanza may differ.
    are_all: bool,
    /// A stanza or a key comes or goes.
    is_reshaped: bool,
    is_upgrade: bool,
}

/// By conf.
type Edit = BTreeMap<String, Stanzas>;

/// One conf on one host.
#[derive(Default)]
struct Edited {
    /// Those that have an edit in it, sorted by their digests.
    owners: Vec<(u128, Rc<Edit>)>,
    /// Something else may change any of it.
    is_whole: bool,
    has_users: bool,
}

pub struct Edits<'a> {
    versions: [Version<'a>; 2],
    changes: &'a Changes,
    is_upgrade: bool,
    /// By the digest of an owner's effect, and whether both sides have it. Hosts share most of their apps.
    known: HashMap<(u128, bool), Rc<Edit>>,
    /// By the digests of the owners that are edited and of another, whether that one has a say.
    has_say: HashMap<(u128, u128), bool>,
}

/// An owner, with the digest of its effect.
type Known = (u128, Arc<Owner>);

impl<'a> Edits<'a> {
    pub fn new(versions: [Version<'a>; 2], changes: &'a Changes, is_upgrade: bool) -> Edits<'a> {
        Edits { versions, changes, is_upgrade, known: HashMap::default(), has_say: HashMap::default() }
    }

    pub fn scopes(&mut self, layouts: &[Option<Arc<Layout>>; 2]) -> Result<Vec<Scope>> {
        let sides = [self.owners(0, &layouts[0])?, self.owners(1, &layouts[1])?];
        let by_conf = self.edits_by_conf(layouts, &sides)?;
        let host = layouts
            .each_ref()
            .map(|layout| layout.as_ref().map(|layout| (layout.parts.is_windows, &layout.parts.users_folder)));
        Ok(by_conf.into_iter().map(|(conf, edited)| self.scope(conf, edited, &sides, digest(&host))).collect())
    }

    /// The confs that may differ.
    fn edits_by_conf(
        &mut self,
        layouts: &[Option<Arc<Layout>>; 2],
        sides: &[Vec<Known>; 2],
    ) -> Result<BTreeMap<String, Edited>> {
        let mut by_conf: BTreeMap<String, Edited> = BTreeMap::new();
        let mut all: Vec<&Known> = sides.iter().flatten().collect();
        all.sort_by_key(|(id, _)| *id);
        for copies in all.chunk_by(|a, b| a.0 == b.0) {
            let edit = self.edit_of(copies[0], copies.len() > 1)?;
            for conf in edit.keys() {
                by_conf.entry(conf.clone()).or_default().owners.push((copies[0].0, edit.clone()));
            }
        }
        let has_users = layouts.iter().flatten().any(|layout| layout.parts.users_folder.is_some());
        if self.have_other_surroundings(layouts) || has_users && RIGHTS.iter().any(|conf| by_conf.contains_key(*conf)) {
            for (version, layout) in self.versions.iter().zip(layouts) {
                let Some(layout) = layout else { continue };
                for view in version.splunk.host.with_layout(layout).covering_views(version.reader)? {
                    by_conf.entry(view.family.trim_end_matches(".conf").to_owned()).or_default().is_whole = true;
                }
            }
        }
        by_conf.values_mut().for_each(|edited| edited.has_users = has_users);
        Ok(by_conf)
    }

    /// `host` is a digest of what sets the host apart, beside its owners.
    fn scope(&mut self, conf: String, edited: Edited, sides: &[Vec<Known>; 2], host: u128) -> Scope {
        let stanzas: Vec<&Stanzas> = edited.owners.iter().map(|(_, edit)| &edit[&conf]).collect();
        let are_all = edited.is_whole || stanzas.iter().any(|stanzas| stanzas.are_all);
        let edited_ids: Vec<u128> = edited.owners.iter().map(|(id, _)| *id).collect();
        let (edit_id, reader) = (digest(&(&conf, &edited_ids, are_all)), self.versions[1].reader);
        let (mut apps, mut ids) = (BTreeSet::new(), [Vec::new(), Vec::new()]);
        for (side, owners) in sides.iter().enumerate() {
            for (id, owner) in owners {
                let has_say = || has_say(reader, owner, &conf, if are_all { None } else { Some(&stanzas) });
                if edited_ids.binary_search(id).is_ok() || *self.has_say.entry((edit_id, *id)).or_insert_with(has_say) {
                    ids[side].push(*id);
                    apps.insert(&owner.name);
                }
            }
        }
        let apps = if are_all { None } else { Some(apps.into_iter().cloned().collect()) };
        let is_upgrade = stanzas.iter().any(|stanzas| stanzas.is_upgrade);
        let mut reshaped = None;
        if edited.has_users && stanzas.iter().any(|stanzas| stanzas.is_reshaped) {
            let names = stanzas.iter().flat_map(|stanzas| &stanzas.names).cloned().collect();
            reshaped = Some(Stanzas { names, ..Stanzas::default() });
        }
        Scope { identity: digest(&(&conf, ids, host, are_all)), conf, apps, reshaped, is_upgrade }
    }

    /// The system, the apps, and those of the users' folders in which something differs.
    fn owners(&self, side: usize, layout: &Option<Arc<Layout>>) -> Result<Vec<Known>> {
        let Some(layout) = layout else { return Ok(Vec::new()) };
        let parts = &layout.parts;
        let mut owners = parts.systems.clone();
        if parts.app_folders.is_empty() && parts.peer_folders.is_empty() {
            owners.extend_from_slice(&parts.apps);
        } else {
            owners.extend_from_slice(&Apps::load(self.versions[side].reader, layout)?.all);
        }
        for users in parts.users_folder.iter() {
            let mut folders: Vec<_> = self.changes.within(users).into_iter().filter_map(user_and_app).collect();
            folders.dedup();
            owners.extend(folders.into_iter().filter_map(|(user, app)| layout.user_in_app(user, app)));
        }
        Ok(owners.iter().map(|owner| (digest(&owner.effect()), owner.clone())).collect())
    }

    /// Whether something differs that bears on every conf.
    fn have_other_surroundings(&self, layouts: &[Option<Arc<Layout>>; 2]) -> bool {
        let [Some(old), Some(new)] = layouts else { return true };
        let [old_host, new_host] = self.versions.map(|version| &version.splunk.host);
        let [was, parts] = [&old.parts, &new.parts];
        let is_blurred =
            |users: &String| self.changes.within(users).into_iter().any(|path| user_and_app(path).is_none());
        old_host.given_roles != new_host.given_roles
            || old_host.home != new_host.home
            || (was.is_windows, &was.version_file, &was.passwd)
                != (parts.is_windows, &parts.version_file, &parts.passwd)
            || parts.passwd.iter().chain(&parts.version_file).any(|file| !self.changes.within(file).is_empty())
            || parts.users_folder.iter().any(is_blurred)
    }

    fn confs_of(&self, owner: &Owner) -> Result<BTreeSet<String>> {
        let mut confs = BTreeSet::new();
        for version in self.versions {
            confs.extend(confs_of(version.reader, owner)?.0.iter().cloned());
        }
        Ok(confs)
    }

    fn edit_of(&mut self, (id, owner): &Known, is_on_both_sides: bool) -> Result<Rc<Edit>> {
        if let Some(edit) = self.known.get(&(*id, is_on_both_sides)) {
            return Ok(edit.clone());
        }
        let (mut edit, mut is_whole) = (Edit::new(), !is_on_both_sides);
        let places = self.changes.within(&owner.path);
        let is_upgrade = self.is_upgrade || !places.is_empty() && self.has_new_version(owner);
        for place in places {
            match split(place) {
                ("", "" | "local" | "default" | "metadata" | "README") | ("metadata", _) => is_whole = true,
                ("README", name) => {
                    let Some(conf) = name.strip_suffix(".conf.spec").filter(|conf| *conf == INPUTS || is_upgrade)
                    else {
                        continue;
                    };
                    let stanzas = edit.entry(conf.to_owned()).or_default();
                    (stanzas.are_all, stanzas.is_upgrade) = (true, is_upgrade);
                }
                (folder, name) => {
                    let Some((side, conf)) = Side::named(folder).zip(conf_name(name)) else { continue };
                    let files = self.versions.map(|version| read_conf(version.reader, &join(&owner.path, place)));
                    let stanzas = edit.entry(conf.to_owned()).or_default();
                    stanzas.is_upgrade |= is_upgrade && side == Side::Default;
                    stanzas.add_differing(conf, &files);
                    is_whole |= conf == PER_APP && (stanzas.are_all || stanzas.names.contains(&b"install"[..]));
                }
            }
        }
        if is_whole {
            self.add_whole(owner, &mut edit, is_upgrade)?;
        }
        Ok(self.known.entry((*id, is_on_both_sides)).or_insert(Rc::new(edit)).clone())
    }

    /// For an owner that comes or goes, or may be switched or exported otherwise.
    fn add_whole(&self, owner: &Owner, edit: &mut Edit, is_upgrade: bool) -> Result<()> {
        for conf in self.confs_of(owner)? {
            let stanzas = edit.entry(conf.clone()).or_default();
            stanzas.is_upgrade |= is_upgrade;
            for (version, side) in
                self.versions.iter().flat_map(|version| owner.sides().map(move |side| (version, side)))
            {
                stanzas.add_differing(&conf, &[Ok(None), read_conf(version.reader, &owner.conf_file(side, &conf))]);
            }
        }
        edit.entry(PERMISSIONS.to_owned()).or_default();
        if self.versions.iter().any(|version| declares_inputs(version.reader, owner)) {
            edit.entry(INPUTS.to_owned()).or_default().are_all = true;
        }
        Ok(())
    }

    fn has_new_version(&self, owner: &Owner) -> bool {
        let [old, new] = self.versions.map(|Version { reader, splunk }| {
            if owner.is_system() {
                return reader.read(splunk.host.layout.parts.version_file.as_ref()?).ok()?;
            }
            let file = read_conf(reader, &owner.conf_file(Side::Default, PER_APP)).ok()??;
            Some(file.get("launcher", "version").or(file.get("id", "version"))?.value.clone())
        });
        old.zip(new).is_some_and(|(old, new)| old != new)
    }
}

impl Stanzas {
    fn add_differing(&mut self, conf: &str, files: &[Result<Option<Arc<ConfFile>>>; 2]) {
        // Whether a host has any output left depends on all of them.
        self.are_all |= conf == "outputs";
        let [Ok(old), Ok(new)] = files else { return self.are_all = true };
        for name in old.iter().chain(new).flat_map(|file| file.stanzas.keys()) {
            let [old, new] = [old, new].map(|file| file.as_ref()?.stanzas.get(name));
            let is_same = old.zip(new).is_some_and(|(old, new)| {
                let [old, new] =
                    [old, new].map(|stanza| stanza.settings.iter().map(|setting| (&setting.key, &setting.value)));
                old.eq(new)
            });
            if !is_same {
                self.are_all |= bears_on_others(conf, name);
                self.names.insert(name.clone());
                let [old, new] = [old, new]
                    .map(|stanza| Some(BTreeSet::from_iter(stanza?.settings.iter().map(|setting| &setting.key))));
                self.is_reshaped |= old != new;
            }
        }
    }
}

/// Others inherit from it, or it may be another's under a second name.
fn bears_on_others(conf: &str, stanza: &[u8]) -> bool {
    stanza == DEFAULT_STANZA || conf == INPUTS && (!stanza.contains(&b':') || may_expand(stanza))
}

fn declares_inputs(reader: &Reader, owner: &Owner) -> bool {
    !owner.is_system() && reader.kind(&owner.spec_file(INPUTS)) != Ok(None)
}

/// For an owner whose files for this conf are the same on both sides. What can't be read has a say.
fn has_say(reader: &Reader, owner: &Owner, conf: &str, edited: Option<&[&Stanzas]>) -> bool {
    let matters = |name: &Text| {
        bears_on_others(conf, name) || edited.is_some_and(|all| all.iter().any(|one| one.names.contains(name)))
    };
    let Ok(files) = owner.read(reader, conf) else { return true };
    let has_file = !files.is_empty();
    has_file && (edited.is_none() || owner.doubt.is_some())
        || files.iter().any(|file| file.stanzas.keys().any(matters))
        || conf == INPUTS && declares_inputs(reader, owner)
}

/// Of a path below the folder of users that is in one user's folder for one app.
fn user_and_app(path: &str) -> Option<(&str, &str)> {
    let mut names = path.split('/');
    names.next().zip(names.next())
}
