//! What a path in the tree stands for.

/// Stands for any app that has no file of its own for a conf. Reports use it; the mount does not have it.
pub const ANY_APP: &str = "*";

/// splunkd evaluates these in the global context only.
const GLOBAL_ONLY: &[&str] = &[
    "authentication",
    "authorize",
    "deploymentclient",
    "distsearch",
    "indexes",
    "inputs",
    "outputs",
    "pubsub",
    "restmap",
    "searchbnf",
    "segmenters",
    "server",
    "serverclass",
    "source-classifier",
    "sourcetypes",
    "user-seed",
    "web",
    "wmi",
];

/// Every app has its own app.conf, so reports do not merge it across apps.
pub const PER_APP: &str = "app";

pub fn is_global_only(conf: &str) -> bool {
    GLOBAL_ONLY.contains(&conf)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Context<'a> {
    Global,
    App(&'a str),
    User { user: &'a str, app: &'a str },
}

impl<'a> Context<'a> {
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
            Context::Global => "global".into(),
            Context::App(app) => format!("apps/{app}"),
            Context::User { user, app } => format!("users/{user}/{app}"),
        }
    }

    pub fn view_path(self, conf: &str) -> String {
        format!("{}/{conf}.conf", self.folder())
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
            ["apps"] => return Some(Place::Apps),
            ["users"] => return Some(Place::Users),
            ["users", user] => return Some(Place::User(user)),
            ["global", ref rest @ ..] => (Context::Global, rest),
            ["apps", app, ref rest @ ..] => (Context::App(app), rest),
            ["users", user, app, ref rest @ ..] => (Context::User { user, app }, rest),
            _ => return None,
        };
        match rest {
            [] => Some(Place::Folder(context)),
            [file] => conf_name(file).map(|conf| Place::View(context, conf)),
            _ => None,
        }
    }
}

/// Dotfiles are editors' and macOS's leftovers, such as `._props.conf`.
pub fn conf_name(file: &str) -> Option<&str> {
    file.strip_suffix(".conf").filter(|conf| !conf.is_empty() && !conf.starts_with('.'))
}
