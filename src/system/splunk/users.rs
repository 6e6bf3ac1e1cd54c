//! Users and their roles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::ByteSlice;

use super::Splunk;
use super::context::Context;
use super::resolve::Extent;
use crate::model::{Node, Result, Text, Weigh};
use crate::source::{Kind, Reader};

/// A user's roles, with all that they import.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Roles {
    pub names: BTreeSet<Text>,
    /// Through `admin_all_objects`.
    pub sees_everything: bool,
}

impl Roles {
    pub fn has(&self, role: &[u8]) -> bool {
        self.names.contains(role)
    }
}

impl Weigh for Roles {
    fn weight(&self) -> usize {
        64 * self.names.len()
    }
}

/// Each user's own roles. Nothing else is kept from the files they come from.
#[derive(Default)]
struct RoleMap(BTreeMap<String, Vec<String>>);

impl Weigh for RoleMap {
    fn weight(&self) -> usize {
        256 * self.0.len()
    }
}

fn role_list(list: &[u8]) -> Vec<String> {
    list.split_str(";")
        .map(|role| role.trim_ascii().to_str_lossy().into_owned())
        .filter(|role| !role.is_empty())
        .collect()
}

fn passwd(reader: &Reader) -> Result<Arc<RoleMap>> {
    let users = reader.parsed("passwd", "passwd", |_, bytes| {
        let user = |line: &[u8]| {
            let mut fields = line.strip_prefix(b":")?.split_str(":");
            let name = fields.next().filter(|name| is_user_name(&name.to_str_lossy()))?;
            Some((name.to_str_lossy().into_owned(), role_list(fields.nth(3).unwrap_or_default())))
        };
        Ok(RoleMap(crate::format::decode(bytes).text.split(|byte| b"\r\n".contains(byte)).filter_map(user).collect()))
    });
    Ok(users?.unwrap_or_default())
}

fn is_user_name(name: &str) -> bool {
    !name.is_empty() && name != "_reserved" && !name.starts_with('.') && !name.contains(['/', '\0'])
}

pub fn folders_in(reader: &Reader, path: &str) -> Result<Vec<String>> {
    Ok(reader
        .list(path)?
        .into_iter()
        .filter(|entry| entry.kind == Kind::Folder && is_user_name(&entry.name))
        .map(|entry| entry.name)
        .collect())
}

impl Splunk {
    pub(super) fn users(&self, reader: &Reader) -> Result<BTreeSet<String>> {
        let given = self.given_roles.iter().map(|(user, _)| user.clone()).filter(|user| is_user_name(user));
        Ok(folders_in(reader, "users")?.into_iter().chain(passwd(reader)?.0.keys().cloned()).chain(given).collect())
    }

    pub(super) fn is_user(&self, reader: &Reader, user: &str) -> Result<bool> {
        Ok(is_user_name(user)
            && (self.given_roles.iter().any(|(given, _)| given == user)
                || reader.is_folder(&format!("users/{user}"))?
                || passwd(reader)?.0.contains_key(user)))
    }

    /// `None` where there is no user, or nothing says what roles the user has.
    pub(super) fn roles_in(&self, reader: &Reader, context: Context) -> Result<Option<Arc<Roles>>> {
        let Some(user) = context.user() else { return Ok(None) };
        let mut given =
            self.given_roles.iter().filter(|(given, _)| given == user).flat_map(|(_, roles)| roles.clone()).peekable();
        let own = match given.peek() {
            Some(_) => Some(given.collect()),
            None => match passwd(reader)?.0.get(user).filter(|roles| !roles.is_empty()) {
                Some(roles) => Some(roles.clone()),
                None => self.saml_map(reader)?.0.get(user).cloned(),
            },
        };
        own.map(|own| self.with_imports(reader, own)).transpose()
    }

    fn saml_map(&self, reader: &Reader) -> Result<Arc<RoleMap>> {
        reader.cached("saml", |reader| {
            let authentication = self.document(reader, Context::Global, "authentication", None, Extent::Whole)?;
            let maps = authentication.top().iter().filter(|(stanza, _)| stanza.name.starts_with(b"userToRoleMap_"));
            let users = maps.filter_map(|(_, stanza)| stanza.as_map()).flat_map(|stanza| stanza.own());
            // A value is `role;role::real name::email`.
            let roles = |node: &Node| {
                node.as_text().and_then(|value| value.split_str("::").next()).map(role_list).unwrap_or_default()
            };
            Ok(RoleMap(users.map(|(user, node)| (user.name.to_string(), roles(node))).collect()))
        })
    }

    fn with_imports(&self, reader: &Reader, mut pending: Vec<String>) -> Result<Arc<Roles>> {
        reader.cached(&pending.join(";"), |reader| {
            let authorize = self.document(reader, Context::Global, "authorize", None, Extent::Whole)?;
            let mut roles = Roles { names: BTreeSet::new(), sees_everything: false };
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
