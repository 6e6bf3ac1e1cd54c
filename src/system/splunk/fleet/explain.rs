//! Which class and line brought an app to a host, or kept it away.

use super::super::apps::Apps;
use super::super::host::Host;
use super::super::layout::Layout;
use super::super::owner::{Owner, OwnerKind, Side, read_conf};
use super::client::{Client, Field};
use super::layouts::PushMode;
use super::matching::{Match, Verdict};
use super::server::{Class, Deployment, Filter, ListId, Server, Target};
use super::{Fleet, Group, Seat};
use crate::model::{Origin, Result, Text};
use crate::source::Reader;
use crate::system::Cause;

/// Hundreds of apps may set one key, each for other hosts.
const MAX_ABSENT_APPS: usize = 5;

fn cause(origin: &Origin, message: String) -> Cause {
    Cause { origin: Some(origin.clone()), message }
}

/// One host, as its server sees it.
struct Standing<'a> {
    server: &'a Server,
    /// `None` for a class or a cluster.
    client: Option<&'a Client>,
    target: Target,
    found: Match<'a>,
}

impl Fleet {
    fn with_standing<T>(&self, reader: &Reader, seat: Seat, work: impl FnOnce(&Standing) -> Result<T>) -> Result<T> {
        let server = &*self.server(reader)?;
        let clients = if let Seat::In(Group::Hosts, _) = seat { self.clients(reader)? } else { Default::default() };
        let relayed = |target| (None, target, Match { classes: Vec::new(), apps: server.relayed_to(target) });
        let (client, target, found) = match seat {
            Seat::In(Group::Hosts, name) if let Some(client) = clients.named(name) => {
                (Some(client), Target::Live, server.matches(&server.traits(client)))
            }
            Seat::In(Group::Classes, name) => (None, Target::Live, server.matches_class(server.class(name))),
            Seat::Peers => relayed(Target::Peers),
            Seat::Members => relayed(Target::Members),
            Seat::In(..) | Seat::Own => (None, Target::Live, Match::default()),
        };
        work(&Standing { server, client, target, found })
    }

    /// How the app that holds `file` got to a host.
    pub fn how_it_came(&self, reader: &Reader, seat: Seat, host: &Host, file: &str) -> Result<Vec<Cause>> {
        let Some(role) = host.layout.role_of(file).filter(|_| seat != Seat::Own) else { return Ok(Vec::new()) };
        let app = &role.owner;
        let mut causes = self.with_standing(reader, seat, |standing| Ok(standing.arrival(app)))?;
        if seat == Seat::Members && app.kind == OwnerKind::App && !self.site.is_in_base(file) {
            let (mode, origin) = PushMode::of(reader, app)?;
            let moved = if mode == PushMode::MergeToDefault && role.side == Side::Local {
                ", so its local/ lands as default/"
            } else {
                ""
            };
            causes.push(Cause {
                origin,
                message: format!("the deployer pushes {} in the mode {}{moved}", app.name, mode.name()),
            });
        }
        Ok(causes)
    }

    /// The apps and folders that have a setting, and why they do not reach a host.
    pub fn what_stays_away(
        &self,
        reader: &Reader,
        seat: Seat,
        host: &Host,
        conf: &str,
        key: &[Text],
    ) -> Result<Vec<Cause>> {
        let (apps, paths, mut causes) = (Apps::load(reader, &host.layout)?, host.paths(reader)?, Vec::new());
        let defined_in = |app: &Owner, side: Side| {
            let file = read_conf(reader, &app.conf_file(side, conf)).ok()??;
            let Some(wanted) = key.first() else { return Some(file.origin(0)) };
            let (_, stanza) =
                file.stanzas.iter().find(|(name, _)| *name == wanted || paths.expand_input(name, app) == *wanted)?;
            Some(file.origin(key.get(1).map_or(Some(stanza.line), |key| Some(stanza.get(key)?.line))?))
        };
        for app in apps.all.iter().filter(|_| seat == Seat::Members) {
            let dropped = Side::BOTH.into_iter().find(|side| app.sides().all(|pushed| pushed != *side));
            if let Some((side, defined)) = dropped.and_then(|side| Some((side, defined_in(app, side)?))) {
                let (mode, origin) = PushMode::of(reader, app)?;
                let message =
                    format!("it is defined at {defined}, but the mode {} does not push {}/", mode.name(), side.name());
                causes.push(Cause { origin, message });
            }
        }
        if !matches!(seat, Seat::In(Group::Hosts | Group::Classes, _)) {
            return Ok(causes);
        }
        self.with_standing(reader, seat, |standing| {
            let mut absent = self.deployable(reader, standing.server)?;
            absent.retain(|app| apps.named(&app.name).iter().all(|own| own.path != app.path));
            let mut defining =
                absent.iter().filter_map(|app| Some((app, app.sides().find_map(|side| defined_in(app, side))?)));
            for (app, defined) in defining.by_ref().take(MAX_ABSENT_APPS) {
                let reasons = standing.absence(&app.name).into_iter();
                causes.extend(reasons.map(|reason| Cause {
                    message: format!("{} has it at {defined}, but {}", app.name, reason.message),
                    ..reason
                }));
            }
            match defining.count() {
                0 => {}
                more => causes
                    .push(Cause { origin: None, message: format!("{more} more apps have it, and do not come here") }),
            }
            Ok(causes)
        })
    }

    /// For an app that the server has and a client lacks.
    pub fn why_no_app(&self, reader: &Reader, seat: Seat, name: &str) -> Result<Vec<Cause>> {
        self.with_standing(reader, seat, |standing| {
            let is_here = standing
                .found
                .apps
                .iter()
                .any(|grant| grant.deployment.app.name == name && grant.deployment.target == Target::Live);
            let is_known = self.deployable(reader, standing.server)?.iter().any(|app| app.name == name);
            Ok(if is_known && !is_here { standing.absence(name) } else { Vec::new() })
        })
    }

    /// Every app that a class deploys or could deploy, by name.
    pub(super) fn deployable(&self, reader: &Reader, server: &Server) -> Result<Vec<std::sync::Arc<Owner>>> {
        let mut apps: Vec<_> = server.deployments().map(|(_, deployment)| deployment.app.clone()).collect();
        for folder in server.repositories.iter().chain([&self.site.deployment_apps]) {
            apps.extend(super::super::apps::apps_in(reader, folder)?.iter().map(|name| Layout::app_in(folder, name)));
        }
        apps.sort_by(|a, b| a.path.cmp(&b.path));
        apps.dedup_by(|a, b| a.path == b.path);
        Ok(apps)
    }
}

impl Standing<'_> {
    fn arrival(&self, app: &Owner) -> Vec<Cause> {
        let mut causes = Vec::new();
        for grant in &self.found.apps {
            let (class, deployment) = (grant.class, grant.deployment);
            if deployment.app.path != app.path || deployment.target != self.target || grant.verdict != Verdict::Yes {
                continue;
            }
            let onward = match self.target {
                Target::Peers => " to the cluster manager, which pushes it to the peers",
                Target::Members => " to the deployer, which pushes it to the members",
                Target::Live | Target::Elsewhere => "",
            };
            causes.push(cause(
                &deployment.origin,
                format!("the class {} deploys the app {}{onward}", class.name, app.name),
            ));
            if self.target == Target::Live {
                causes.push(self.admission(&class.filter, &class.origin, &format!("the class {}", class.name)));
                causes.extend(
                    deployment
                        .filter
                        .as_ref()
                        .map(|filter| self.admission(filter, &deployment.origin, "the app's own stanza")),
                );
            }
        }
        causes
    }

    /// The line of a list that has the client, and words for how.
    fn entry_in(&self, list: Option<ListId>) -> Option<(&Origin, String)> {
        let (list, client) = (&self.server.lists[list?], self.client?);
        let (field, entry) =
            Field::NAMES.into_iter().find_map(|field| Some((field, list.first_match(client.get(field)?)?)))?;
        Some((&entry.origin, format!("its {} matches {}", field.name(), entry.text)))
    }

    fn line_of<'a>(&'a self, list: Option<ListId>, stanza: &'a Origin) -> &'a Origin {
        list.and_then(|list| self.server.lists[list].origin.as_ref()).unwrap_or(stanza)
    }

    fn admission(&self, filter: &Filter, stanza: &Origin, what: &str) -> Cause {
        match self.entry_in(filter.whitelist) {
            Some((line, how)) => cause(line, format!("{what} takes this client, since {how}")),
            None => {
                cause(self.line_of(filter.whitelist, stanza), format!("{what} is for {}", self.server.describe(filter)))
            }
        }
    }

    /// `None` if the filter takes the client.
    fn refusal(&self, filter: &Filter, stanza: &Origin, what: &str) -> Option<Cause> {
        let only_for =
            || cause(self.line_of(filter.whitelist, stanza), format!("{what} is for {}", self.server.describe(filter)));
        let Some(client) = self.client else { return Some(only_for()) };
        let traits = self.server.traits(client);
        if self.server.judge(filter, &traits) != Verdict::No {
            return None;
        }
        if let Some((field, list)) =
            filter.fields.iter().find(|(field, list)| self.server.has_value(*field, *list, &traits) == Verdict::No)
        {
            let (wanted, own) = (self.server.lists[*list].written.join(", "), client.get(*field).unwrap_or_default());
            let message = format!("{what} needs the {} {wanted}, and this client has {own}", field.name());
            return Some(cause(self.line_of(Some(*list), stanza), message));
        }
        Some(match self.entry_in(filter.blacklist) {
            Some((line, how)) => cause(line, format!("{what} has this client on its blacklist, since {how}")),
            None if filter.whitelist.is_none() => {
                cause(stanza, format!("{what} has no whitelist, and so takes nobody"))
            }
            None => {
                let names: Vec<&str> = Field::NAMES.into_iter().filter_map(|field| client.get(field)).collect();
                let only_for = only_for();
                Cause {
                    message: format!("{}, and this client is known as {}", only_for.message, names.join(", ")),
                    ..only_for
                }
            }
        })
    }

    fn absence(&self, app: &str) -> Vec<Cause> {
        if let Some(line) = &self.server.disabled_by {
            return vec![cause(line, "this line turns the deployment server off".to_owned())];
        }
        let deploying = self.server.deployments().filter(|(_, deployment)| deployment.app.name == app);
        let causes: Vec<Cause> = deploying
            .take(MAX_ABSENT_APPS)
            .filter_map(|(class, deployment)| self.obstacle(class, deployment))
            .collect();
        if causes.is_empty() {
            vec![Cause { origin: None, message: "no class deploys that app".to_owned() }]
        } else {
            causes
        }
    }

    fn obstacle(&self, class: &Class, deployment: &Deployment) -> Option<Cause> {
        let what = format!("its class {}", class.name);
        if self.found.classes.iter().all(|(own, _)| own.name != class.name) {
            return self.refusal(&class.filter, &class.origin, &what).or_else(|| {
                let (earlier, line) =
                    self.found.classes.iter().find_map(|(own, _)| Some((own, own.stops.as_ref()?)))?;
                Some(cause(
                    line,
                    format!("the class {} takes this client first, and ends the search before {what}", earlier.name),
                ))
            });
        }
        if deployment.target != Target::Live {
            return Some(cause(
                &deployment.origin,
                format!("{what} puts it outside etc/apps, where it is not in effect"),
            ));
        }
        self.refusal(
            deployment.filter.as_ref()?,
            &deployment.origin,
            &format!("its stanza in the class {}", class.name),
        )
    }
}
