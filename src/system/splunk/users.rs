//! Users and their roles. A user's name is the same name in any letter case.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::ByteSlice;

use super::apps::folders_in;
use super::context::Context;
use super::host::Host;
use super::owner::Owner;
use super::resolve::Extent;
use super::roles::{Roles, role_list};
use crate::model::{Node, Result, Weigh};
use crate::source::Reader;

/// Nothing else is kept from the files that users are named in.
struct Account {
    name: String,
    roles: Vec<String>,
}

/// By name in lower case.
#[derive(Default)]
struct Accounts(BTreeMap<String, Account>);

impl Accounts {
    fn add(&mut self, name: String, roles: Vec<String>) {
        self.0.insert(name.to_lowercase(), Account { name, roles });
    }

    fn get(&self, user: &str) -> Option<&Account> {
        self.0.get(&user.to_lowercase())
    }
}

impl Weigh for Accounts {
    fn weight(&self) -> usize {
        256 * self.0.len()
    }
}

/// The name of a user's folder, if there is one.
struct FolderName(Option<String>);

impl Weigh for FolderName {
    fn weight(&self) -> usize {
        self.0.as_ref().map_or(0, String::len)
    }
}

fn is_user_name(name: &str) -> bool {
    !name.is_empty() && name != "_reserved" && !name.starts_with('.') && !name.contains(['/', '\0'])
}

impl Host {
    /// Each user once, spelt as their folder is.
    pub fn users(&self, reader: &Reader) -> Result<BTreeSet<String>> {
        let mut users: BTreeSet<String> = self.user_folders(reader)?.into_iter().collect();
        let mut known: BTreeSet<String> = users.iter().map(|user| user.to_lowercase()).collect();
        let passwd = self.passwd(reader)?;
        let given = self.given_roles.iter().map(|(user, _)| user);
        for user in passwd.0.values().map(|account| &account.name).chain(given) {
            if is_user_name(user) && known.insert(user.to_lowercase()) {
                users.insert(user.clone());
            }
        }
        Ok(users)
    }

    pub fn is_user(&self, reader: &Reader, user: &str) -> Result<bool> {
        Ok(is_user_name(user)
            && (self.roles_given_to(user).next().is_some()
                || self.folder_name_of(reader, user)?.is_some()
                || self.passwd(reader)?.get(user).is_some()))
    }

    /// The user's name as their folder has it.
    pub fn folder_name_of(&self, reader: &Reader, user: &str) -> Result<Option<String>> {
        let Some(folder) = self.layout.user_folder(user) else { return Ok(None) };
        if !is_user_name(user) {
            return Ok(None);
        }
        let name = reader.cached(&self.layout.cache_key(user), |reader| {
            if reader.is_folder(&folder)? {
                return Ok(FolderName(Some(user.to_owned())));
            }
            Ok(FolderName(self.accounts_with_folders(reader)?.get(user).map(|account| account.name.clone())))
        })?;
        Ok(name.0.clone())
    }

    fn accounts_with_folders(&self, reader: &Reader) -> Result<Arc<Accounts>> {
        reader.cached(&self.layout.cache_key("folders"), |reader| {
            let mut accounts = Accounts::default();
            for name in self.user_folders(reader)? {
                accounts.add(name, Vec::new());
            }
            Ok(accounts)
        })
    }

    fn user_folders(&self, reader: &Reader) -> Result<Vec<String>> {
        let Some(folder) = &self.layout.parts.users_folder else { return Ok(Vec::new()) };
        let mut names = folders_in(reader, folder)?;
        names.retain(|name| is_user_name(name));
        Ok(names)
    }

    /// The folders that a user has, one for each app, enabled or not.
    pub fn owners_of_user(&self, reader: &Reader, user: &str) -> Result<Vec<Arc<Owner>>> {
        let Some(folder) = self.layout.user_folder(user) else { return Ok(Vec::new()) };
        Ok(folders_in(reader, &folder)?.iter().filter_map(|app| self.layout.user_in_app(user, app)).collect())
    }

    /// Like [`Host::owners_of_user`], for each user. One whose folder can't be listed does not hide the rest.
    pub fn owners_of_users(&self, reader: &Reader) -> Result<Vec<Result<Vec<Arc<Owner>>>>> {
        Ok(self.user_folders(reader)?.iter().map(|user| self.owners_of_user(reader, user)).collect())
    }

    /// `None` where there is no user, or nothing says what roles the user has.
    pub fn roles_in(&self, reader: &Reader, context: Context) -> Result<Option<Arc<Roles>>> {
        let Some(user) = context.user() else { return Ok(None) };
        self.own_roles(reader, user)?.map(|own| self.with_imports(reader, own)).transpose()
    }

    /// A user's roles, if they are known and access rules apply to them.
    pub fn restricted_roles(&self, reader: &Reader, user: &str) -> Result<Option<Arc<Roles>>> {
        let Some(own) = self.own_roles(reader, user)? else { return Ok(None) };
        let roles = self.with_imports(reader, own)?;
        Ok(if roles.sees_everything { None } else { Some(roles) })
    }

    fn roles_given_to(&self, user: &str) -> impl Iterator<Item = &Vec<String>> {
        let user = user.to_lowercase();
        self.given_roles.iter().filter(move |(given, _)| given.to_lowercase() == user).map(|(_, roles)| roles)
    }

    fn own_roles(&self, reader: &Reader, user: &str) -> Result<Option<Vec<String>>> {
        let given: Vec<String> = self.roles_given_to(user).flatten().cloned().collect();
        if !given.is_empty() {
            return Ok(Some(given));
        }
        if let Some(account) = self.passwd(reader)?.get(user)
            && !account.roles.is_empty()
        {
            return Ok(Some(account.roles.clone()));
        }
        Ok(self.saml_accounts(reader)?.get(user).map(|account| account.roles.clone()))
    }

    fn passwd(&self, reader: &Reader) -> Result<Arc<Accounts>> {
        let Some(path) = &self.layout.parts.passwd else { return Ok(Arc::default()) };
        let accounts = reader.parsed(path, "passwd", |_, bytes| {
            let mut accounts = Accounts::default();
            for line in crate::format::decode(bytes).text.split(|byte| b"\r\n".contains(byte)) {
                let Some(fields) = line.strip_prefix(b":") else { continue };
                let mut fields = fields.split_str(":");
                let name = fields.next().unwrap_or_default().to_str_lossy().into_owned();
                if is_user_name(&name) {
                    accounts.add(name, role_list(fields.nth(3).unwrap_or_default()));
                }
            }
            Ok(accounts)
        });
        Ok(accounts?.unwrap_or_default())
    }

    fn saml_accounts(&self, reader: &Reader) -> Result<Arc<Accounts>> {
        reader.cached(&self.layout.cache_key("saml"), |reader| {
            let authentication = self.document(reader, Context::Global, "authentication", None, Extent::Whole)?;
            let maps = authentication.top().iter().filter(|(stanza, _)| stanza.name.starts_with(b"userToRoleMap_"));
            let mut accounts = Accounts::default();
            for (user, node) in maps.filter_map(|(_, stanza)| stanza.as_map()).flat_map(|stanza| stanza.own()) {
                // A value is `role;role::real name::email`.
                let roles = Node::as_text(node).and_then(|value| value.split_str("::").next());
                accounts.add(user.name.to_string(), roles.map(role_list).unwrap_or_default());
            }
            Ok(accounts)
        })
    }

    fn with_imports(&self, reader: &Reader, mut pending: Vec<String>) -> Result<Arc<Roles>> {
        reader.cached(&self.layout.cache_key(&pending.join(";")), |reader| {
            let authorize = self.document(reader, Context::Global, "authorize", None, Extent::Whole)?;
            let mut roles = Roles::default();
            while let Some(role) = pending.pop() {
                let setting = |key| authorize.root.child(format!("role_{role}"))?.child(key)?.as_text();
                if roles.names.insert(role.as_str().into()) {
                    roles.sees_everything |= setting("admin_all_objects").is_some_and(|value| *value == *"enabled");
                    pending.extend(setting("importRoles").map(|list| role_list(list)).unwrap_or_default());
                }
            }
            Ok(roles)
        })
    }
}
