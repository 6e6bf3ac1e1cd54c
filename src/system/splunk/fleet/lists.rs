//! Whitelists, blacklists and machine filters: each is a list of patterns, of which any may match.

use super::super::site::Site;
use super::client::Field;
use super::pattern::{Pattern, is_for_addresses, is_guid};
use super::stanzas::{Setting, Stanza};
use super::table::{self, Row};
use crate::model::{Code, Diagnostic, Error, Origin, Result, Severity};
use crate::source::Reader;

pub struct Entry {
    pub text: String,
    pub pattern: Pattern,
    pub origin: Origin,
}

#[derive(Default)]
pub struct List {
    pub entries: Vec<Entry>,
    /// For people: the patterns that serverclass.conf has, and the name of a file that has more.
    pub written: Vec<String>,
    /// The first setting that makes it.
    pub origin: Option<Origin>,
    /// Why it may hold more than its entries: a pattern is invalid, or its file can't be read.
    pub flaws: Vec<Diagnostic>,
    /// The fields that some entry is written for, each with the error for a client that lacks it.
    pub needs: Vec<(Field, Error)>,
}

impl List {
    /// The `whitelist` or `blacklist` of one stanza. `None` if the stanza does not set it.
    pub fn of_names(reader: &Reader, site: &Site, stanza: &Stanza, kind: &str) -> Option<List> {
        let mut list = List::default();
        for (key, setting) in &stanza.settings {
            let Some(rest) = key.strip_prefix(kind).and_then(|rest| rest.strip_prefix('.')) else { continue };
            if is_number(rest) {
                list.written.push(setting.value.clone());
                list.add_name(&setting.value, &setting.origin);
            } else if rest == "from_pathname" {
                list.written.push(format!("those in {}", setting.value));
                if let Err(error) = list.add_file(reader, site, stanza, kind, setting) {
                    let fix = "correct this, since the clients that the list would decide on are unknown";
                    list.flaws.push(Diagnostic { fix: fix.into(), ..Diagnostic::failure(&setting.origin.file, error) });
                }
            } else {
                continue;
            }
            list.origin.get_or_insert_with(|| setting.origin.clone());
        }
        list.origin.is_some().then_some(list)
    }

    /// Patterns with commas between them, for one field.
    pub fn of_values(setting: &Setting, field: Option<Field>) -> List {
        let mut list = List { origin: Some(setting.origin.clone()), ..List::default() };
        for text in split_at_commas(&setting.value) {
            list.written.push(text.to_owned());
            list.add(text, &setting.origin);
        }
        list.needs.extend(field.map(|field| (field, lacking(field, &setting.origin))));
        list
    }

    pub fn matches_everything(&self) -> bool {
        self.entries.iter().any(|entry| entry.pattern.matches_everything())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.flaws.is_empty()
    }

    pub fn first_match(&self, value: &str) -> Option<&Entry> {
        let value = value.to_lowercase();
        self.entries.iter().find(|entry| matches!(entry.pattern.matches(&value), Ok(true)))
    }

    fn add_name(&mut self, text: &str, origin: &Origin) {
        self.add(text, origin);
        let field = match text {
            _ if is_guid(text) => Field::InstanceId,
            _ if is_for_addresses(text) => Field::Ip,
            _ => return,
        };
        if self.needs.iter().all(|(needed, _)| *needed != field) {
            self.needs.push((field, lacking(field, origin)));
        }
    }

    fn add(&mut self, text: &str, origin: &Origin) {
        match Pattern::new(text) {
            _ if text.is_empty() => {}
            Ok(pattern) => self.entries.push(Entry { text: text.to_owned(), pattern, origin: origin.clone() }),
            Err(cause) => {
                let message = format!("this pattern is no valid regex ({cause}), so whom it matches is unknown");
                let fix = "correct it, or put a backslash before a sign that is meant as it stands";
                self.flaws
                    .push(Diagnostic::warning(Code::BadPattern, origin.clone(), message, fix).rated(Severity::Error));
            }
        }
    }

    fn add_file(&mut self, reader: &Reader, site: &Site, stanza: &Stanza, kind: &str, file: &Setting) -> Result<()> {
        let absent = || {
            let cause = format!("the source has no {}, which is taken from $SPLUNK_HOME", file.value);
            Error::invalid(&file.origin, cause)
        };
        let path = site.locate(reader, &file.value).ok_or_else(absent)?;
        let text = reader.read_text(&path)?.ok_or_else(absent)?;
        let start = Origin::new(&path, 0);
        let setting = |name: &str| stanza.get(&format!("{kind}.{name}"));
        let Some(select) = setting("select_field") else {
            for (line, name) in table::lines(&text.lossy()).filter(|(_, name)| !name.starts_with('#')) {
                self.add_name(name, &Origin { line, ..start.clone() });
            }
            return Ok(());
        };
        let mut rows = table::rows(&path, &text, b',')?;
        let header = if is_number(&select.value) || rows.is_empty() { None } else { Some(rows.remove(0)) };
        let selected = column(select, header.as_ref(), &path)?;
        match (setting("where_field"), setting("where_equals")) {
            (Some(field), Some(values)) => {
                let (field, values) = (column(field, header.as_ref(), &path)?, List::of_values(values, None));
                rows.retain(|row| row.cells.get(field).is_some_and(|cell| values.first_match(cell).is_some()));
                self.flaws.extend(values.flaws);
            }
            (Some(alone), None) | (None, Some(alone)) => {
                return Err(Error::invalid(&alone.origin, "where_field and where_equals each need the other"));
            }
            (None, None) => {}
        }
        for Row { line, cells } in &rows {
            self.add_name(cells.get(selected).map_or("", String::as_str), &Origin { line: *line, ..start.clone() });
        }
        Ok(())
    }
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A comma inside `{1,3}` is the regex's own.
fn split_at_commas(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_braces = false;
    let is_divider = move |sign| {
        is_in_braces = sign == '{' || is_in_braces && sign != '}';
        sign == ',' && !is_in_braces
    };
    text.split(is_divider).map(str::trim).filter(|part| !part.is_empty())
}

fn column(field: &Setting, header: Option<&Row>, path: &str) -> Result<usize> {
    let (index, cause) = match header {
        Some(header) => (header.cells.iter().position(|name| *name == field.value), "no column of this name"),
        None => (
            field.value.parse::<usize>().ok().and_then(|number| number.checked_sub(1)),
            "no such column: with no header, columns go by number, from 1",
        ),
    };
    index.ok_or_else(|| Error::invalid(&field.origin, format!("{path} has {cause}")))
}

fn lacking(field: Field, origin: &Origin) -> Error {
    let name = field.name();
    let cause = format!(
        "this line decides by the client's {name}, which was not given; \
         add that column to the list of clients, or write --client NAME,{name}=VALUE"
    );
    Error::invalid(origin, cause)
}
