//! Drift as text: the apps, then how odd each host is, then the keys.

use std::io::{Result, Write};

use unicode_width::UnicodeWidthStr;

use super::apps::App;
use super::{Disagreement, Drift, Group};
use crate::report::excerpt::{LONG, excerpts};
use crate::report::text::{ALERT, FAINT, PLAIN, STRONG, count, some_of};
use crate::report::{Report, Terminal};

/// The JSON report has them all.
const ODD_HOSTS: usize = 20;

impl Report for Drift {
    const NAME: &'static str = "drift";

    fn title(&self) -> String {
        format!("Drift among {} hosts", self.hosts.len())
    }

    fn write_text(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        let (hosts, keys) = (self.hosts.len(), count(self.keys.len(), "key"));
        match (self.apps.len(), self.keys.len()) {
            (0, 0) => out.summary(format_args!("The {hosts} hosts agree on every key that was read.")),
            (0, _) => out.summary(format_args!("The {hosts} hosts disagree on {keys}.")),
            (apps, _) => out.summary(format_args!("The {hosts} hosts disagree on {} and {keys}.", count(apps, "app"))),
        }?;
        self.write_apps(out)?;
        if !self.odd_keys.is_empty() {
            out.heading("Keys on which a host differs from most")?;
        }
        for (host, keys) in self.odd_keys.iter().take(ODD_HOSTS) {
            out.line(ALERT, format_args!("{host}: {keys}"))?;
            out.tag("host", host);
        }
        if self.odd_keys.len() > ODD_HOSTS {
            out.line(FAINT, format_args!("and {}", count(self.odd_keys.len() - ODD_HOSTS, "more host")))?;
        }
        if !self.keys.is_empty() {
            out.heading("Keys")?;
        }
        self.keys.iter().try_for_each(|key| key.write(out))?;
        self.coverage.write(out)
    }
}

impl Drift {
    fn write_apps(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        if self.apps.is_empty() {
            return Ok(());
        }
        out.heading("Apps")?;
        let width = self.apps.iter().map(|app| app.name.width()).max().unwrap_or(0).min(40);
        for App { name, versions, lacking, keys } in &self.apps {
            let mut columns = Vec::new();
            for version in versions {
                columns.push(format!(
                    "{} on {}",
                    version.version.as_deref().unwrap_or("no version"),
                    some_of(&version.hosts)
                ));
            }
            if !lacking.is_empty() {
                columns.push(format!("not on {}", some_of(lacking)));
            }
            let keys = if *keys > 0 { format!("  ({})", count(*keys, "key")) } else { String::new() };
            out.plain(format_args!("{name:width$}  {}{keys}", columns.join("; ")))?;
            let groups = || versions.iter().map(|version| &version.hosts).chain([lacking]);
            let most = groups().map(Vec::len).max().unwrap_or(0);
            let is_tie = groups().filter(|hosts| hosts.len() == most).count() > 1;
            for host in groups().filter(|hosts| hosts.len() < most || is_tie).flatten() {
                out.tag("host", host);
            }
        }
        if self.same_apps > 0 {
            out.line(FAINT, format_args!("The same on every host: {}.", count(self.same_apps, "other app")))?;
        }
        if !self.lists_every_key && self.apps.iter().any(|app| app.keys > 0) {
            out.line(
                FAINT,
                format_args!("The keys that are counted here differ only with the app. --all lists them."),
            )?;
        }
        Ok(())
    }
}

impl Disagreement {
    fn write(&self, out: &mut Terminal<impl Write>) -> Result<()> {
        let remark = if self.incomparable { "  (encrypted, so these can't be compared)" } else { "" };
        out.line(STRONG, format_args!("{} {}{remark}", self.view, self.key))?;
        let usual = self.usual();
        for (place, group) in self.groups.iter().enumerate() {
            let is_odd = usual != Some(place);
            // The last is shown against the first, and each of the others against the last.
            let other = &self.groups[if place + 1 == self.groups.len() { 0 } else { self.groups.len() - 1 }];
            out.line(
                if is_odd { ALERT } else { PLAIN },
                format_args!("  {}: {}", some_of(&group.hosts), group.beside(other)),
            )?;
            for host in group.hosts.iter().filter(|_| is_odd) {
                out.tag("host", host);
            }
        }
        Ok(())
    }
}

impl Group {
    /// Its value and origin. Of a long value, the first stretch that differs from the other group's.
    fn beside(&self, other: &Group) -> String {
        let Some((value, origin)) = self.value.as_ref().zip(self.origin.as_ref()) else { return "(absent)".to_owned() };
        let whole = value.whole();
        let other = other.value.as_ref().filter(|_| whole.len() > LONG);
        match &other.map(|other| excerpts(&whole, &other.whole())).unwrap_or_default()[..] {
            [] => format!("{}  ({origin})", value.brief()),
            [[only, _]] => format!("{}  ({origin})", only.text),
            [[first, _], rest @ ..] => {
                format!("{}  ({origin}, and {})", first.text, count(rest.len(), "more difference"))
            }
        }
    }
}
