//! Which host a path in the tree belongs to.

use super::super::layout::DEPLOYMENT_APPS;

/// Stands for a client that is only in the classes that take everyone. It is not listed.
pub const ANY_CLASS: &str = "*";
/// `CLASS:app:APP` is a client in that class with only that one of the apps that have lists of their own. Nor is it listed.
pub const WITH_ONLY: &str = ":app:";

const PEERS: &str = "peers";
const MEMBERS: &str = "members";

/// A folder at the top of the tree that holds many hosts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Hosts,
    Classes,
    /// In a repository with no serverclass.conf, a client for each app that has that app alone.
    LoneApps,
}

impl Group {
    pub const ALL: [Group; 3] = [Group::Hosts, Group::Classes, Group::LoneApps];

    pub fn folder(self) -> &'static str {
        match self {
            Group::Hosts => "hosts",
            Group::Classes => "classes",
            Group::LoneApps => DEPLOYMENT_APPS,
        }
    }

    pub fn at(path: &str) -> Option<Group> {
        Group::ALL.into_iter().find(|group| group.folder() == path)
    }
}

/// A host's place in the tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seat<'a> {
    /// The source's own host, at the top.
    Own,
    In(Group, &'a str),
    Peers,
    Members,
}

impl<'a> Seat<'a> {
    /// With the rest of the path, which is a path in that host's tree.
    pub fn of(path: &'a str) -> (Seat<'a>, &'a str) {
        let first_name = |path: &'a str| path.split_once('/').unwrap_or((path, ""));
        let (first, rest) = first_name(path);
        match (first, Group::at(first)) {
            (PEERS, _) => (Seat::Peers, rest),
            (MEMBERS, _) => (Seat::Members, rest),
            (_, Some(group)) => (Seat::In(group, first_name(rest).0), first_name(rest).1),
            _ => (Seat::Own, path),
        }
    }

    pub fn folder(self) -> String {
        match self {
            Seat::Own => String::new(),
            Seat::In(group, name) => [group.folder(), "/", name].concat(),
            Seat::Peers => PEERS.to_owned(),
            Seat::Members => MEMBERS.to_owned(),
        }
    }

    /// The path in the whole tree of a path in this host's.
    pub fn path(self, inner: &str) -> crate::model::ViewPath {
        crate::source::join(&self.folder(), inner).into()
    }

    /// Words to follow those for a context, such as "global".
    pub fn words(self) -> Option<String> {
        match self {
            Seat::Own => None,
            Seat::In(Group::Hosts, name) => Some(format!("on the client {name}")),
            Seat::In(Group::Classes, name) => Some(format!("on a client in the class {name}")),
            Seat::In(Group::LoneApps, name) => Some(format!("on a client that has only the app {name}")),
            Seat::Peers => Some("on a cluster peer".to_owned()),
            Seat::Members => Some("on a new member of the search head cluster".to_owned()),
        }
    }
}
