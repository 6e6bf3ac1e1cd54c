//! References whose other end is missing, private, or not what they need.

use bstr::ByteSlice;

use super::super::compare::lookup;
use super::super::confs::{INPUTS, PROPS, TRANSFORMS, is_global_only, is_true};
use super::super::context::{ANY_APP, Context};
use super::super::links::dashboard;
use super::super::links::objects::{LOOKUPS, Objects, VIEWS};
use super::super::links::resolver::{Definition, Outcome, Resolver};
use super::super::links::spl::split_arity;
use super::super::links::table::{self, Kind, Reference, Setting, Use, value_in};
use super::super::metadata::{Metadata, Refusal, encode, export_advice};
use super::super::owner::Owner;
use super::super::roles::Roles;
use super::dangling::Dangling;
use super::settings::{Place, Visitor};
use crate::model::{Code, Diagnostic, Map, Node, Origin, Result, Severity, Text, nearest};
use crate::source::join;

/// Up to this many names are also searched for a looser likeness, which only adds a suggestion.
const FEW_NAMES: usize = 100;

pub struct References<'a> {
    resolver: &'a Resolver<'a>,
    pub dangling: Dangling,
}

/// The near end of a reference.
struct User<'a> {
    place: Place<'a>,
    /// The conf, the stanza and the key, as far as there are any.
    path: &'a [&'a str],
    is_disabled: bool,
}

impl Visitor for References<'_> {
    fn stanza(&mut self, place: Place, conf: &str, name: &str, stanza: &Map) {
        if let Some(reference) = table::in_stanza_name(conf, name) {
            let is_disabled = !stanza.own().values().any(|tag| tag.as_str() == Some("enabled"));
            self.check(&User { place, path: &[conf, name], is_disabled }, &reference);
        }
    }

    fn setting(&mut self, place: Place, setting: &Setting) {
        for reference in table::in_setting(setting) {
            let is_disabled = is_true(setting.beside("disabled"));
            // Add-ons ship their inputs disabled, with an index for the administrator to create or replace.
            if !is_disabled || setting.conf != INPUTS {
                let path = [setting.conf, setting.stanza_name, setting.key];
                self.check(&User { place, path: &path, is_disabled }, &reference);
            }
        }
    }
}

impl<'a> References<'a> {
    pub fn new(resolver: &'a Resolver<'a>) -> References<'a> {
        References { resolver, dangling: Dangling::default() }
    }

    pub fn check_dashboards(&mut self, owner: &Owner) -> Vec<Diagnostic> {
        let (reader, mut failures, mut seen) = (self.resolver.reader, Vec::new(), foldhash::HashSet::default());
        let context = if owner.is_system() { Context::App(ANY_APP) } else { owner.context() };
        let views = Objects::Dashboards.owned_by(reader, owner).unwrap_or_else(|error| {
            failures.push(Diagnostic::failure(&owner.path, error));
            Vec::new()
        });
        for view in views.into_iter().filter(|view| seen.insert(view.name.clone())) {
            let xml = reader.read_text(&view.file.file).unwrap_or_else(|error| {
                failures.push(Diagnostic::failure(&view.file.file, error));
                None
            });
            for (line, reference) in dashboard::references(&xml.unwrap_or_default().lossy()) {
                let place = Place { context, owner: Some(owner), origin: &Origin { line, ..view.file.clone() } };
                self.check(&User { place, path: &[VIEWS, &view.name.lossy()], is_disabled: false }, &reference);
            }
        }
        failures
    }

    /// The roles that `access` rules name. LDAP or SAML may bring roles that no file shows.
    pub fn check_access_rules(&mut self, metadata: &Metadata) {
        for (role, origin) in metadata.roles_named() {
            if let Some(reference) = Reference::to(Kind::Role, &role.lossy()) {
                let place = Place { context: Context::Global, owner: None, origin };
                self.check(&User { place, path: &[], is_disabled: false }, &reference);
            }
        }
    }

    fn check(&mut self, user: &User, reference: &Reference) {
        if reference.usage == Use::Writes {
            return self.dangling.note_written(&reference.name);
        }
        // A file that can't be read is reported with its views, and nothing is known to be missing from it.
        let Ok(Some(mut finding)) = self.examine(user, reference) else { return };
        if user.is_disabled {
            finding.severity = Severity::Note;
        }
        if let (Code::MissingFile, [TRANSFORMS, lookup, _]) = (finding.code, user.path) {
            self.dangling.note_lookup_of(&reference.name, lookup);
        }
        let folder = user.place.owner.map_or(crate::source::split(&user.place.origin.file).0, |owner| &owner.path);
        self.dangling.add(reference, folder, finding);
    }

    fn examine(&self, user: &User, reference: &Reference) -> Result<Option<Diagnostic>> {
        let Reference { kind, name, usage } = reference;
        let at_user = |code, message, fix: String| Diagnostic::warning(code, user.place.origin.clone(), message, fix);
        Ok(match self.resolver.resolve(user.place.context, reference)? {
            Outcome::Missing { near } if near.is_some() || *usage == Use::Needs => {
                Some(self.missing(user, reference, near)?)
            }
            _ if *usage == Use::Mentions => None,
            Outcome::Missing { .. } | Outcome::Stock => None,
            Outcome::Found(target) => match self.unfit(user, reference, &target)? {
                Some(finding) => Some(finding),
                None => self.narrower(user, reference, &target)?,
            },
            Outcome::Private(target) => {
                let (noun, app) = (kind.noun(), &target.owner.name);
                let message =
                    format!("the {noun} {name} is defined at {}, but {app} does not export it", target.origin);
                Some(at_user(Code::NotExported, message, advice_to_export(reference, &target)).rated(Severity::Error))
            }
            Outcome::OutOfReach(target) => {
                let (noun, why) = (kind.noun(), target.why_out_of_reach());
                let message = format!("the {noun} {name} is defined at {}, but {why}", target.origin);
                let fix = "define it in an enabled app that this one can see".to_owned();
                Some(at_user(code_for(*kind), message, fix).rated(self.certainty(user, *kind).0))
            }
        })
    }

    /// How sure it is that a missing target is a mistake, and if it is not sure, why.
    fn certainty(&self, user: &User, kind: Kind) -> (Severity, Option<&'static str>) {
        let blind_spot = match (self.resolver.site.blind_spot(kind), kind) {
            (_, Kind::Role) if user.path.is_empty() => Some("it may come from another host or from LDAP"),
            (None, Kind::LookupFile) if !user.place.owner.is_some_and(|owner| self.has_lookups(owner)) => {
                Some("this copy of the app has no lookups at all")
            }
            (blind_spot, _) => blind_spot,
        };
        match (blind_spot, kind) {
            (Some(_), _) => (Severity::Note, blind_spot),
            // A script may create the file, and a role loses nothing by an index that is not there.
            (None, Kind::LookupFile) => (Severity::Warning, None),
            (None, Kind::Index) if user.path.first() == Some(&"authorize") => (Severity::Warning, None),
            (None, _) => (Severity::Error, None),
        }
    }

    fn has_lookups(&self, owner: &Owner) -> bool {
        self.resolver.reader.is_folder(&join(&owner.path, LOOKUPS)) == Ok(true)
    }

    fn missing(&self, user: &User, reference: &Reference, near: Option<String>) -> Result<Diagnostic> {
        let Reference { kind, name, .. } = reference;
        let (mut severity, blind_spot) = self.certainty(user, *kind);
        let place = match user.place.context.effective_for(kind.conf()).app() {
            _ if *kind == Kind::Index && self.resolver.site.peers.is_some() => " on the cluster peers".to_owned(),
            Some(app) if app != ANY_APP => format!(" in {app}, and no other app exports one"),
            _ => String::new(),
        };
        let mut message = format!("there is no {} {name}{place}", kind.noun());
        let define = match kind {
            Kind::LookupFile => "put the file in the app's lookups/".to_owned(),
            _ => format!("define [{}] in {}.conf", reference.stanza(), kind.conf()),
        };
        let fix = match (near, blind_spot) {
            (Some(near), _) => {
                severity =
                    if reference.usage == Use::Needs { severity.min(Severity::Warning) } else { Severity::Warning };
                if *kind == Kind::Macro && split_arity(&near).0 == split_arity(name).0 {
                    format!("[{near}] takes another number of arguments; pass that many")
                } else {
                    format!("did you mean {near}?")
                }
            }
            (None, Some(why)) => {
                message = format!("this source has no {} {name}; {why}", kind.noun());
                format!("if nothing else provides it, correct the name or {define}")
            }
            (None, None) => match nearest(name, self.resolver.names_if_few(*kind, FEW_NAMES)?) {
                Some(like) => format!("did you mean {like}? If not, {define}"),
                None => format!("correct the name, or {define}"),
            },
        };
        Ok(Diagnostic::warning(code_for(*kind), user.place.origin.clone(), message, fix).rated(severity))
    }

    /// The other end exists, and can't do what it is asked to.
    fn unfit(&self, user: &User, reference: &Reference, target: &Definition) -> Result<Option<Diagnostic>> {
        const WRITERS: [&str; 5] = ["DEST_KEY", "INGEST_EVAL", "CLONE_SOURCETYPE", "STOP_PROCESSING_IF", "_definition"];
        const TABLES: [&str; 4] = ["filename", "collection", "external_cmd", "external_type"];
        let (site, kind) = (self.resolver.site, reference.kind);
        if ![Kind::Index, Kind::Lookup, Kind::Transform].contains(&kind) {
            return Ok(None);
        }
        let host = if kind == Kind::Index { site.indexing_host() } else { site.host };
        let context = user.place.context.effective_for(kind.conf());
        let document = host.own_share(self.resolver.reader, context, kind.conf(), None)?;
        let node = lookup(&document, &[Text::from(reference.stanza())]);
        let Some(stanza) = node.as_ref().and_then(Node::as_map) else { return Ok(None) };
        let has_any = |keys: &[&str]| keys.iter().any(|key| !value_in(stanza, key).is_empty());
        let class = user.path.get(2).map_or("", |key| table::class_of(key));
        let (problem, fix) = match (kind, class) {
            (Kind::Index, "index" | "FORMAT")
                if is_true(value_in(stanza, "disabled")) && site.blind_spot(kind).is_none() =>
            {
                ("is disabled, so it takes no events", "enable the index, or choose another")
            }
            (Kind::Lookup, _) if !has_any(&TABLES) => (
                "has no filename, collection or external_cmd, so it is no lookup",
                "give it one, or name another stanza",
            ),
            (Kind::Transform, "TRANSFORMS" | "RULESET")
                if !has_any(&WRITERS) && !is_true(value_in(stanza, "WRITE_META")) =>
            {
                (
                    "has no DEST_KEY, WRITE_META or INGEST_EVAL, so it does nothing at index time",
                    "give it one of those, or use it at search time with REPORT-",
                )
            }
            (Kind::Transform, "REPORT") if ["queue", "_MetaData:Index"].contains(&value_in(stanza, "DEST_KEY")) => {
                ("routes events, which a REPORT can't do at search time", "use it at index time with TRANSFORMS-")
            }
            _ => return Ok(None),
        };
        let message = format!("the {} {} at {} {problem}", kind.noun(), reference.name, target.origin);
        Ok(Some(Diagnostic::warning(Code::UnfitTarget, user.place.origin.clone(), message, fix)))
    }

    /// The other end is shared with fewer apps or roles than the object that needs it.
    fn narrower(&self, user: &User, reference: &Reference, target: &Definition) -> Result<Option<Diagnostic>> {
        let (Some(owner), [conf, below @ ..]) = (user.place.owner, user.path) else { return Ok(None) };
        let (reader, kind) = (self.resolver.reader, reference.kind);
        if owner.is_users() || is_global_only(kind.conf()) {
            return Ok(None);
        }
        let metadata = Metadata::load(reader, owner)?;
        let is_open = |needs_export, roles| {
            below
                .iter()
                .fold(metadata.gate(conf, needs_export, roles), |gate, name| gate.enter(name.as_bytes()))
                .is_open()
        };
        let what = format!("the {} {} that it needs, at {},", kind.noun(), reference.name, target.origin);
        let at_user =
            |code, message, fix: String| Some(Diagnostic::warning(code, user.place.origin.clone(), message, fix));
        if !target.is_shared && is_open(true, None) && self.resolver.shared(reference)?.is_none() {
            let message = format!("[{}] is exported, but {what} is not, so it fails in every other app", below[0]);
            return Ok(at_user(Code::NotExported, message, advice_to_export(reference, target)));
        }
        // These run in every search, whoever starts it. A search or a dashboard may well be meant for a few roles.
        let nobody = Roles::default();
        if ![PROPS, TRANSFORMS, "eventtypes"].contains(conf) || !is_open(false, Some(&nobody)) {
            return Ok(None);
        }
        let of_target = Metadata::load(reader, &target.owner)?;
        let gate = of_target.gate(kind.conf(), false, Some(&nobody)).enter(reference.stanza().as_bytes());
        let Some(Refusal::Denied { readers, origin }) = gate.refusal() else { return Ok(None) };
        if readers.iter().any(|role| role.as_bstr() == "user") {
            return Ok(None);
        }
        let message = format!("every role can read [{}], but {what} is kept from most by {origin}", below[0]);
        Ok(at_user(Code::NotReadable, message, "give both the same read access".to_owned()))
    }
}

fn code_for(kind: Kind) -> Code {
    match kind {
        Kind::Index => Code::MissingIndex,
        _ if kind.is_file() => Code::MissingFile,
        _ => Code::MissingTarget,
    }
}

fn advice_to_export(reference: &Reference, target: &Definition) -> String {
    export_advice(&target.owner, &format!("{}/{}", reference.kind.conf(), encode(reference.name.as_bytes())))
}
