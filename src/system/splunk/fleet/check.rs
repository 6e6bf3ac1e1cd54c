//! A fleet's own mistakes: in its classes, in its list of clients, and in what a push does to precedence.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::super::confs::{PER_APP, PROPS, is_global_only, well_known};
use super::super::context::Context;
use super::super::host::Host;
use super::super::layout::{Layout, Parts};
use super::super::owner::{Owner, Side};
use super::super::resolve::Extent;
use super::super::site::SERVERCLASS;
use super::census::{Cohort, cohorts};
use super::client::Client;
use super::layouts::{PushMode, clash};
use super::matching::{Grant, Match, Verdict};
use super::server::{Server, Target};
use super::{Fleet, Group, Seat};
use crate::model::{Code, Diagnostic, Origin, Result, Severity, some_of};
use crate::source::Reader;

impl Fleet {
    pub fn findings(&self, reader: &Reader) -> Result<Vec<Diagnostic>> {
        let (server, clients) = (self.server(reader)?, self.clients(reader)?);
        let mut findings = server.findings.clone();
        for (option, classes) in
            [("--manager-class", &self.manager_classes), ("--deployer-class", &self.deployer_classes)]
        {
            for class in classes.iter().filter(|class| server.class(class).is_none()) {
                let (message, fix) =
                    (format!("there is no class {class}"), "name one that \"effectivefs ls classes\" lists");
                findings.push(Diagnostic::warning(Code::IgnoredSetting, Origin::new(option, 0), message, fix));
            }
        }
        if server.classes.is_empty() {
            return Ok(findings);
        }
        self.find_undeployed(reader, &server, &mut findings)?;
        for class in &server.classes {
            // An app's own filter may keep it from the clients that another class gives it to.
            let mut grants = server.matches_class(Some(class)).apps;
            grants.retain(|grant| grant.deployment.filter.is_none());
            find_clashes(reader, &grants, &mut findings);
        }
        let (cohorts, mut matched) = (cohorts(&server, &clients), HashSet::default());
        for Cohort { clients, found } in &cohorts {
            matched.extend(found.classes.iter().map(|(class, _)| &class.name));
            find_clashes(reader, &found.apps, &mut findings);
            findings.extend(clients.iter().filter_map(|client| disagreement(client, found)));
            if found.classes.is_empty() && server.disabled_by.is_none() {
                findings.extend(clients.iter().map(|client| {
                    let message = format!("the client {} is in no class, so it gets no app", client.name);
                    let fix = "add it to a class's whitelist, or take it off the list if it is retired";
                    Diagnostic::warning(Code::ClientWithoutClass, client.origin.clone(), message, fix)
                }));
            }
        }
        let knows_everyone = self.clients_file.is_some() && clients.left_on_server == 0 && server.disabled_by.is_none();
        for class in &server.classes {
            let why = match () {
                () if server.takes_nobody(&class.filter) => "its lists let nobody in".to_owned(),
                () if knows_everyone && !matched.contains(&class.name) => {
                    format!("it is for {}, and no client in the list gets that far", server.describe(&class.filter))
                }
                () => continue,
            };
            let message = format!("the class {} matches no client: {why}", class.name);
            let fix = "correct its whitelist, unless it waits for hosts that are yet to come";
            findings.push(Diagnostic::warning(Code::ClassWithoutClients, class.origin.clone(), message, fix));
        }
        Ok(findings)
    }

    fn find_undeployed(&self, reader: &Reader, server: &Server, findings: &mut Vec<Diagnostic>) -> Result<()> {
        let deployed: HashSet<&String> = server.deployments().map(|(_, deployment)| &deployment.app.path).collect();
        let own_files = self.site.serverclass_files(reader)?;
        for app in self.deployable(reader, server)? {
            let is_the_servers = app.sides().any(|side| own_files.contains(&app.conf_file(side, SERVERCLASS)));
            if !deployed.contains(&app.path) && !is_the_servers {
                let message = format!("no class deploys the app {}", app.name);
                let fix = format!("to deploy it, add [serverClass:CLASS:app:{}] to serverclass.conf", app.name);
                findings.push(Diagnostic::warning(Code::UndeployedApp, Origin::new(&app.path, 0), message, fix));
            }
        }
        Ok(())
    }

    /// What `check` could not judge, each as words that follow "Left out".
    pub fn gaps(&self, reader: &Reader) -> Result<Vec<String>> {
        let (server, clients, mut gaps) = (self.server(reader)?, self.clients(reader)?, Vec::new());
        if !self.names_in(reader, Group::LoneApps)?.is_empty() {
            gaps.push(
                "which deployment apps meet on a host, since there is no serverclass.conf; name one with --serverclass"
                    .into(),
            );
        }
        if server.classes.len() > 1 && self.clients_file.is_none() {
            gaps.push("the apps that meet only on a client in several classes; --clients FILE would show them".into());
        }
        if clients.left_on_server > 0 {
            gaps.push(format!(
                "{} clients that the export lacks; ask Splunk for them all with count=0",
                clients.left_on_server
            ));
        }
        let is_staging = |class: &&super::server::Class| {
            let is_noop = |deployment: &super::server::Deployment| {
                deployment.target == Target::Live && deployment.app.imposed_state.is_none()
            };
            class.apps.len() > 1 && class.apps.iter().all(is_noop)
        };
        let staging: Vec<String> = server.classes.iter().filter(is_staging).map(|class| class.name.clone()).collect();
        if !staging.is_empty() {
            gaps.push(format!(
                "any cluster behind {}, whose apps are all noop; if it is a cluster manager's or a deployer's class, name it with --manager-class or --deployer-class",
                some_of(&staging)
            ));
        }
        Ok(gaps)
    }

    /// Local settings that win on the deployer, and lose once `merge_to_default` has made defaults of them.
    pub fn changed_winners(&self, reader: &Reader, any_host: &Host) -> Result<Vec<Diagnostic>> {
        let Some(pushed) = self.layout(reader, Seat::Members)? else { return Ok(Vec::new()) };
        let unmoved = |app: &Arc<Owner>| match app.placements == PushMode::MergeToDefault.placements() {
            true => Arc::new(Owner { placements: PushMode::Full.placements(), ..Owner::clone(app) }),
            false => app.clone(),
        };
        let as_written =
            Layout::new(Parts { apps: pushed.parts.apps.iter().map(unmoved).collect(), ..pushed.parts.clone() });
        let (hosts, mut findings) =
            ([Arc::new(as_written), pushed].map(|layout| any_host.with_layout(&layout)), Vec::new());
        for conf in hosts[1].all_confs(reader)?.0.iter().filter(|conf| is_read_globally(conf)) {
            let [Ok(before), Ok(after)] =
                hosts.each_ref().map(|host| host.document(reader, Context::Global, conf, None, Extent::Whole))
            else {
                continue;
            };
            for (name, stanza) in before.top().own() {
                for (key, was) in stanza.as_map().into_iter().flat_map(|keys| keys.own()) {
                    let now = after.root.descend(&[name.name.clone(), key.name.clone()]);
                    let Some((now, role)) =
                        now.filter(|now| now.value != was.value).zip(hosts[0].layout.role_of(&was.origin.file))
                    else {
                        continue;
                    };
                    let message = format!(
                        "{} wins as the files lie here, but the deployer merges local/ into default/, and then {} beats it",
                        key.name, now.origin
                    );
                    let fix = format!(
                        "give both the same value, or set deployer_push_mode = full under [shclustering] in {}",
                        role.owner.conf_file(Side::Local, PER_APP)
                    );
                    findings.push(Diagnostic::warning(Code::PushChangesWinner, was.origin.clone(), message, fix));
                }
            }
        }
        Ok(findings)
    }
}

/// In an app's context, the order of apps does not depend on `local` and `default`.
fn is_read_globally(conf: &str) -> bool {
    is_global_only(conf) || [PROPS, "transforms"].contains(&conf) || well_known().all(|known| known != conf)
}

fn find_clashes(reader: &Reader, grants: &[Grant], findings: &mut Vec<Diagnostic>) {
    let mut sure: Vec<&Grant> = grants.iter().filter(|grant| grant.verdict == Verdict::Yes).collect();
    sure.sort_by_key(|grant| (&grant.deployment.app.name, grant.deployment.target));
    for same in sure
        .chunk_by(|a, b| a.deployment.app.name == b.deployment.app.name && a.deployment.target == b.deployment.target)
    {
        for error in same[1..].iter().filter_map(|other| clash(reader, same[0], other)) {
            let (origin, message) = error.located("");
            let fix = "make the two agree, or keep their clients apart with a blacklist";
            let finding = Diagnostic::warning(Code::ClashingState, origin, message, fix).rated(Severity::Error);
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
}

/// What is unknown here is no disagreement.
fn disagreement(client: &Client, found: &Match) -> Option<Diagnostic> {
    let classes: Vec<_> = found.classes.iter().map(|(class, verdict)| (&class.name, verdict)).collect();
    let apps: Vec<_> = found.apps.iter().map(|grant| (&grant.deployment.app.name, &grant.verdict)).collect();
    let mut parts = Vec::new();
    for (noun, reported, ours) in [("class", &client.reported_classes, classes), ("app", &client.reported_apps, apps)] {
        let Some(reported) = reported else { continue };
        let only_splunks: Vec<String> =
            reported.iter().filter(|name| ours.iter().all(|(own, _)| own != name)).cloned().collect();
        let sure = ours.iter().filter(|(name, verdict)| **verdict == Verdict::Yes && !reported.contains(*name));
        let only_ours = Vec::from_iter(sure.map(|(name, _)| name.to_string()).collect::<BTreeSet<_>>());
        if !only_splunks.is_empty() {
            parts.push(format!("only Splunk gives it the {noun} {}", some_of(&only_splunks)));
        }
        if !only_ours.is_empty() {
            parts.push(format!("only these files give it the {noun} {}", some_of(&only_ours)));
        }
    }
    if parts.is_empty() {
        return None;
    }
    let message = format!("the export disagrees about {}: {}", client.name, parts.join("; "));
    let fix = "export again once the server has reloaded these files; if it still disagrees, trust Splunk and report it to us";
    Some(Diagnostic::warning(Code::ClientDisagrees, client.origin.clone(), message, fix))
}
