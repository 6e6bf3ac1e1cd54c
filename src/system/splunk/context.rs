//! What a path in the tree stands for.

use super::confs::{conf_name, is_global_only, is_per_context_limit};
use crate::model::{Text, ViewPath};

/// Stands for any app that has no file of its own for a conf. Reports use it; the mount does not have it.
pub const ANY_APP: &str = "*";

const GLOBAL: &str = "global";
const APPS: &str = "apps";
const USERS: &str = "users";

/// The top of a host's tree of views. These names are ours, wherever the source keeps its apps and users.
pub const TOP_FOLDERS: [&str; 3] = [APPS, GLOBAL, USERS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Context<'a> {
    Global,
    App(&'a str),
    User { user: &'a str, app: &'a str },
}

impl<'a> Context<'a> {
    /// The context that a path's first names stand for, and the rest of them.
    pub fn parse<'n>(names: &'n [&'a str]) -> Option<(Context<'a>, &'n [&'a str])> {
        match *names {
            [GLOBAL, ref rest @ ..] => Some((Context::Global, rest)),
            [APPS, app, ref rest @ ..] => Some((Context::App(app), rest)),
            [USERS, user, app, ref rest @ ..] => Some((Context::User { user, app }, rest)),
            _ => None,
        }
    }

    pub fn effective_for_key(self, conf: &str, key: &[Text]) -> Context<'a> {
        if is_per_context_limit(conf, key) { self } else { self.effective_for(conf) }
    }

    pub fn effective_for(self, conf: &str) -> Context<'a> {
        if is_global_only(conf) { Context::Global } else { self }
    }

    pub fn app(self) -> Option<&'a str> {
        match self {
            Context::Global => None,
            Context::App(app) | Context::User { app, .. } => Some(app),
        }
    }

    pub fn user(self) -> Option<&'a str> {
        match self {
            Context::User { user, .. } => Some(user),
            _ => None,
        }
    }

    pub fn folder(self) -> String {
        match self {
            Context::Global => GLOBAL.into(),
            Context::App(app) => format!("{APPS}/{app}"),
            Context::User { user, app } => format!("{}/{app}", user_folder(user)),
        }
    }

    pub fn view_path(self, conf: &str) -> ViewPath {
        format!("{}/{conf}.conf", self.folder()).into()
    }
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Root,
    Apps,
    Users,
    User(&'a str),
    Folder(Context<'a>),
    /// The conf's name has no extension.
    View(Context<'a>, &'a str),
}

impl<'a> Place<'a> {
    pub fn parse(path: &'a str) -> Option<Place<'a>> {
        let names: Vec<&str> = path.split_terminator('/').collect();
        let (context, rest) = match names[..] {
            [] => return Some(Place::Root),
            [APPS] => return Some(Place::Apps),
            [USERS] => return Some(Place::Users),
            [USERS, user] => return Some(Place::User(user)),
            _ => Context::parse(&names)?,
        };
        match rest {
            [] => Some(Place::Folder(context)),
            [file] => conf_name(file).map(|conf| Place::View(context, conf)),
            _ => None,
        }
    }

    pub fn user(self) -> Option<&'a str> {
        match self {
            Place::User(user) => Some(user),
            Place::Folder(context) | Place::View(context, _) => context.user(),
            Place::Root | Place::Apps | Place::Users => None,
        }
    }

    /// The same place, for another spelling of its user's name.
    pub fn with_user(self, user: &'a str) -> Place<'a> {
        match self {
            Place::User(_) => Place::User(user),
            Place::Folder(Context::User { app, .. }) => Place::Folder(Context::User { user, app }),
            Place::View(Context::User { app, .. }, conf) => Place::View(Context::User { user, app }, conf),
            _ => self,
        }
    }
}

/// The folder of a user's views.
pub fn user_folder(user: &str) -> String {
    format!("{USERS}/{user}")
}
