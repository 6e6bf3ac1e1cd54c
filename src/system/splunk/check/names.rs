//! Stanzas that would be one of Splunk's own, but for a slip in their name.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::super::confs::{INPUTS, PROPS, is_global_only};
use super::super::inherit::WINDOWS_SCHEMES;
use super::super::links::facts::HostFacts;
use super::super::links::spelling::is_slip;
use super::super::owner::{Side, read_conf};
use super::keys::ValidKeys;
use crate::model::{Code, Diagnostic, Origin, Severity, Text};
use crate::source::Reader;

/// The names that mean something to Splunk in one conf.
#[derive(Default)]
pub struct StanzaNames {
    exact: HashSet<Text>,
    /// Those of `exact` that are worth suggesting.
    fixed: Vec<Text>,
    /// What the names of a family start with, such as `monitor://` or `role_`.
    prefixes: Vec<Text>,
    /// Whether other names are the writer's to choose, as an index's or a sourcetype's is.
    is_open: bool,
    is_props: bool,
    /// Whether an input of a type that is not among the prefixes can't run.
    knows_every_scheme: bool,
}

/// For a source that has no specs. `<` ends a family's prefix, as in a spec.
fn built_in(conf: &str) -> &'static str {
    match conf {
        PROPS => "default source::< host::< rule::< delayedrule::<",
        INPUTS => {
            "monitor://< batch://< script://< tcp://< tcp:< udp://< udp:< splunktcp://< splunktcp:< http://< tcp-ssl:< \
             splunktcp-ssl:< WinEventLog:< blacklist:< journald://< SSL http splunktcp tcp udp script"
        }
        "outputs" => "tcpout tcpout:< tcpout-server://< syslog syslog:< indexer_discovery:< indexAndForward",
        "serverclass" => "global serverClass:<",
        "indexes" => "volume:< provider:< provider-family:<",
        "authorize" => "role_< capability::<",
        "server" => "general sslConfig clustering shclustering license kvstore lmpool:<",
        "deploymentclient" => "deployment-client target-broker:deploymentServer",
        "web" => "settings",
        "app" => "install launcher package triggers ui",
        _ => "",
    }
}

impl StanzaNames {
    pub fn load(reader: &Reader, facts: &HostFacts, conf: &str, valid_keys: &ValidKeys) -> StanzaNames {
        let is_open = [PROPS, "indexes"].contains(&conf);
        let mut names = StanzaNames { is_open, is_props: conf == PROPS, ..StanzaNames::default() };
        for name in built_in(conf).split_whitespace() {
            names.add(name.as_bytes());
        }
        // Elsewhere a stanza's name is the writer's choice, and so may be Default.
        if !is_global_only(conf) && conf != "app" {
            return names;
        }
        names.add(b"default");
        if conf == INPUTS {
            names.knows_every_scheme = !facts.is_partial && !valid_keys.accepts_anything();
            for scheme in WINDOWS_SCHEMES {
                names.add(format!("{scheme}://<").as_bytes());
            }
        }
        for section in valid_keys.sections() {
            // A modular input's spec may give an example where the name goes.
            match section.name.find("://") {
                Some(end) => names.add(&[&section.name[..end], b"://<"].concat()),
                None => names.add(&section.name),
            }
        }
        for system in &facts.host.layout.parts.systems {
            if let Ok(Some(file)) = read_conf(reader, &system.conf_file(Side::Default, conf)) {
                names.exact.extend(file.stanzas.keys().cloned());
            }
        }
        names
    }

    fn add(&mut self, name: &[u8]) {
        match name.find_byteset(b"<[") {
            Some(0) => self.is_open = true,
            // `[tcpout<any of above>]` is shorthand, and no family.
            Some(end) if name[end - 1].is_ascii_alphanumeric() => {}
            Some(end) if !self.prefixes.iter().any(|prefix| **prefix == name[..end]) => {
                self.prefixes.push(name[..end].into());
                // The bare scheme holds the defaults of its inputs.
                self.exact.extend(name[..end].strip_suffix(b"://").map(Text::from));
            }
            None if self.exact.insert(name.into()) => self.fixed.push(name.into()),
            _ => {}
        }
    }

    fn corrected(&self, name: &[u8]) -> Option<Text> {
        if self.is_props
            && let Some(sourcetype) = name.strip_prefix(b"sourcetype::").or(name.strip_prefix(b"sourcetype="))
        {
            return Some(sourcetype.into());
        }
        let is_meant =
            |fixed: &&Text| fixed.eq_ignore_ascii_case(name.trim_ascii()) || !self.is_open && is_slip(name, fixed);
        if let Some(fixed) = self.fixed.iter().find(is_meant) {
            return Some(fixed.clone());
        }
        let fits = self.prefixes.iter().filter_map(|prefix| self.with_prefix(name.trim_ascii_start(), prefix));
        fits.min_by_key(|(distance, _)| *distance).map(|(_, meant)| meant)
    }

    /// The name with `prefix` in place of its likeness, and how far that is from it.
    fn with_prefix(&self, name: &[u8], prefix: &[u8]) -> Option<(usize, Text)> {
        let is_mark = |c: char| ":/=_- ".contains(c);
        let word = prefix.trim_end_with(is_mark);
        let mark = &prefix[word.len()..];
        for length in [word.len(), word.len() + 1, word.len().saturating_sub(1)] {
            let Some((written, rest)) = name.split_at_checked(length) else { continue };
            // A path keeps its own first slash.
            let marks = rest.len() - rest.trim_start_with(is_mark).len();
            let is_path = mark.ends_with(b"//") && rest[..marks].ends_with(b"/") && marks < mark.len();
            let taken = rest[..marks]
                .iter()
                .take(mark.len())
                .take_while(|byte| **byte != b'/' || mark.ends_with(b"/") && !is_path)
                .count();
            let (written_mark, tail) = rest.split_at(if rest.starts_with(mark) { mark.len() } else { taken });
            let is_same_word = written.eq_ignore_ascii_case(word);
            let is_plain = match (self.is_open, written_mark == mark) {
                (_, true) => {
                    is_same_word || is_slip(written, word) && (!self.is_open || word.len() > 4 || mark.len() > 1)
                }
                // Sourcetypes such as `source:code` and `host_metrics` are common.
                (true, false) => {
                    is_same_word && (written_mark == b"=" || written_mark == b":" && looks_like_pattern(tail))
                }
                (false, false) => is_same_word && marks > 0,
            };
            if is_plain && !tail.is_empty() {
                let distance = usize::from(!is_same_word) * 2 + usize::from(written_mark != mark);
                return Some((distance, [prefix, tail].concat().into()));
            }
        }
        None
    }

    /// The name that was meant, and the finding. Such a stanza is the mistake, and not the keys under it.
    pub fn check(&self, name: &Text, origin: Origin) -> Option<(Text, Diagnostic)> {
        // A padded [default] has a finding of its own.
        let is_known = self.exact.contains(name) || self.prefixes.iter().any(|prefix| name.starts_with(prefix));
        if is_known || name.trim_ascii() == b"default" {
            return None;
        }
        let Some(right) = self.corrected(name) else {
            let scheme = name.split_once_str("://").filter(|_| self.knows_every_scheme)?.0.as_bstr();
            let message = format!("no enabled app declares the input type {scheme}, so this input does not run");
            let fix = "correct the type, or install the app that has it in its README/inputs.conf.spec";
            return Some((name.clone(), Diagnostic::warning(Code::BadStanza, origin, message, fix)));
        };
        let (code, cause) = if right.eq_ignore_ascii_case(name) {
            (Code::WrongCase, "names are case-sensitive")
        } else {
            (Code::BadStanza, "its name is not spelt that way")
        };
        let message = format!("the settings under [{name}] do not reach [{right}], because {cause}");
        let finding = Diagnostic::warning(code, origin, message, format!("write [{right}]")).rated(Severity::Error);
        Some((right, finding))
    }
}

fn looks_like_pattern(text: &[u8]) -> bool {
    text.find_byteset(b"/\\*.").is_some() || text.last().is_some_and(u8::is_ascii_digit)
}
