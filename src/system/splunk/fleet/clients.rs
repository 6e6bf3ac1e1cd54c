//! The list of clients: Splunk's REST export as JSON or CSV, a spreadsheet, or a name on each line.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::client::{Client, Field};
use super::table::{self, Row};
use crate::format::LineIndex;
use crate::model::{Error, Origin, Result, SourcePath, Weigh};

const CLASSES: &str = "serverClasses";
const APPS: &str = "applications";
const DELIMITERS: [char; 3] = [',', ';', '\t'];
const MAX_TITLE_LINES: usize = 6;

#[derive(Default)]
pub struct Clients {
    /// Sorted by name.
    pub all: Vec<Client>,
    /// How many more the export says that the server has. Splunk gives 30 unless it is asked for all.
    pub left_on_server: usize,
}

impl Weigh for Clients {
    fn weight(&self) -> usize {
        let reported = |client: &Client| client.reported_classes.iter().chain(&client.reported_apps).flatten().count();
        self.all.iter().map(|client| size_of::<Client>() + 160 + 64 * reported(client)).sum()
    }
}

impl Clients {
    /// `list` is a file's path and its text. Each of `given` takes the place of a listed client of its name.
    pub fn new(list: Option<(&str, &str)>, given: &[Client]) -> Result<Clients> {
        let mut clients = match list {
            Some((path, text)) => parse(&path.into(), text)?,
            None => Clients::default(),
        };
        clients.all.sort_by(|a, b| a.name.cmp(&b.name));
        clients.all.dedup_by(|a, b| a.has_same_fields(b));
        // Clones and reinstalled hosts share a name in real exports, and may be in different classes.
        for namesakes in clients.all.chunk_by_mut(|a, b| a.name == b.name) {
            for (index, client) in namesakes.iter_mut().enumerate().skip(1) {
                client.name = format!("{}~{}", client.name, index + 1);
            }
        }
        clients.all.splice(..0, given.iter().rev().cloned());
        clients.all.sort_by(|a, b| a.name.cmp(&b.name));
        clients.all.dedup_by(|a, b| a.name == b.name);
        Ok(clients)
    }

    pub fn named(&self, name: &str) -> Option<&Client> {
        self.all.binary_search_by(|client| client.name.as_str().cmp(name)).ok().map(|index| &self.all[index])
    }
}

fn invalid(path: &SourcePath, line: u32, cause: impl ToString) -> Error {
    Error::invalid(&Origin::new(path.clone(), line), cause)
}

fn finish(client: Client) -> Result<Client> {
    let origin = client.origin.clone();
    client.finish().map_err(|cause| Error::invalid(&origin, cause))
}

fn parse(path: &SourcePath, text: &str) -> Result<Clients> {
    // Excel may start with a line that names the delimiter.
    let is_content = |line: &str| !line.starts_with('#') && !line.trim_matches('"').starts_with("sep=");
    let Some((number, first)) = table::lines(text).find(|(_, line)| is_content(line)) else {
        return Ok(Clients::default());
    };
    if first.starts_with(['{', '[']) {
        return from_json(path, text);
    }
    if first.starts_with('<') {
        return Err(invalid(path, number, "this is XML or HTML; export the clients with ?output_mode=json&count=0"));
    }
    if first.starts_with("PK\u{3}\u{4}") {
        return Err(invalid(path, number, "this is a workbook; save it as CSV"));
    }
    // A report may have a title above its table.
    let is_header = |line: &str| {
        line.contains(DELIMITERS)
            && line.split(DELIMITERS).any(|cell| Field::named(cell.trim_matches([' ', '"'])).is_some())
    };
    let mut opening = table::lines(text).filter(|(_, line)| is_content(line)).take(MAX_TITLE_LINES);
    let (start, first) = opening.find(|(_, line)| is_header(line)).unwrap_or((number, first));
    let delimiter = DELIMITERS.into_iter().rev().max_by_key(|sign| first.matches(*sign).count()).unwrap_or(',');
    let mut rows = table::rows(path, text.as_bytes(), delimiter as u8)?;
    rows.retain(|row| is_content(&row.cells[0]) && (start == number || row.line >= start));
    let all = match rows.split_first() {
        Some((header, rows)) if header.cells.iter().any(|cell| Field::named(cell).is_some()) => {
            from_table(path, header, rows)?
        }
        _ => rows.iter().map(|row| from_name(path, row)).collect::<Result<_>>()?,
    };
    Ok(Clients { all, left_on_server: 0 })
}

fn from_name(path: &SourcePath, row: &Row) -> Result<Client> {
    let name = &row.cells[0];
    if name.contains(char::is_whitespace)
        || name.contains(DELIMITERS)
        || row.cells[1..].iter().any(|cell| !cell.is_empty())
    {
        let cause = "this line has more than a name, and the file has no header; \
                     start it with the names of its columns, such as hostname,ip,utsname";
        return Err(invalid(path, row.line, cause));
    }
    finish(Client::called(name, Origin::new(path.clone(), row.line)))
}

fn from_table(path: &SourcePath, header: &Row, rows: &[Row]) -> Result<Vec<Client>> {
    let columns = Columns::new(header.cells.iter().map(String::as_str));
    if !columns.0.iter().any(|(_, column)| matches!(column, Column::Field(field) if Field::NAMES.contains(field))) {
        return Err(invalid(path, header.line, "the header has no column hostname, dns, clientName or ip"));
    }
    let client = |row: &Row| {
        let (found, wanted) = (row.cells.len(), header.cells.len());
        if found < wanted || row.cells[wanted..].iter().any(|cell| !cell.is_empty()) {
            return Err(invalid(path, row.line, format!("the header has {wanted} columns, and this row has {found}")));
        }
        finish(columns.client(Origin::new(path.clone(), row.line), |index| &row.cells[index]))
    };
    rows.iter().map(client).collect()
}

enum Column {
    Field(Field),
    /// `serverClasses.NAME.loadTime` is filled in for the clients of that class. With no name, each cell lists some.
    Reported {
        is_app: bool,
        name: Option<String>,
    },
}

/// Those that mean something to us, each with its index. Of two for one field, the later wins.
struct Columns(Vec<(usize, Column)>);

impl Columns {
    fn new<'a>(headings: impl Iterator<Item = &'a str>) -> Columns {
        let mut columns = Vec::new();
        for (index, heading) in headings.enumerate() {
            let (first, rest) = heading.split_once('.').unwrap_or((heading, ""));
            if first == CLASSES || first == APPS {
                let name = rest.rsplit_once('.').map(|(name, _)| name.to_owned());
                columns.push((index, Column::Reported { is_app: first == APPS, name }));
            } else if let Some(field) = Field::named(heading) {
                // Splunk's own spelling goes last. In a search's results, `host` may well be the server.
                let place = if heading == field.name() { columns.len() } else { 0 };
                columns.insert(place, (index, Column::Field(field)));
            }
        }
        Columns(columns)
    }

    fn client<'a>(&self, origin: Origin, cell: impl Fn(usize) -> &'a str) -> Client {
        let mut client = Client::new(origin);
        for (index, column) in &self.0 {
            let cell = cell(*index);
            match column {
                Column::Field(field) => client.set(*field, cell),
                Column::Reported { is_app, name } => {
                    let names = if *is_app { &mut client.reported_apps } else { &mut client.reported_classes };
                    let names: &mut BTreeSet<String> = names.get_or_insert_default();
                    match name {
                        _ if cell.is_empty() => {}
                        Some(name) => drop(names.insert(name.clone())),
                        None => {
                            let listed = cell.split(['\n', ',', ';']).map(str::trim);
                            names.extend(listed.filter(|name| !name.is_empty()).map(str::to_owned));
                        }
                    }
                }
            }
        }
        client
    }
}

/// The REST API's answer, or a search's.
#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow, alias = "results")]
    entry: Option<Vec<&'a RawValue>>,
    /// Splunk Web exports one of these on each line.
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    paging: Option<Paging>,
}

#[derive(Deserialize)]
struct Paging {
    #[serde(default)]
    total: usize,
}

fn from_json(path: &SourcePath, text: &str) -> Result<Clients> {
    let lines = LineIndex::new(text.as_bytes());
    let line_of = |part: &RawValue| lines.line_at(part.get().as_ptr().addr() - text.as_ptr().addr());
    let (mut entries, mut total) = (Vec::new(), 0);
    for document in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let document =
            document.map_err(|error| invalid(path, error.line() as u32, format!("this is not JSON: {error}")))?;
        let no_export =
            || invalid(path, line_of(document), "this JSON is no export of clients: it has no list named entry");
        if document.get().starts_with('[') {
            entries.extend(serde_json::from_str::<Vec<&RawValue>>(document.get()).map_err(|_| no_export())?);
            continue;
        }
        let export: Export = serde_json::from_str(document.get()).map_err(|_| no_export())?;
        total = total.max(export.paging.map_or(0, |paging| paging.total));
        entries.extend(export.entry.or(export.result.map(|one| vec![one])).ok_or_else(no_export)?);
    }
    let client = |entry: &&RawValue| finish(from_entry(entry, Origin::new(path.clone(), line_of(entry))));
    Ok(Clients {
        all: entries.iter().map(client).collect::<Result<_>>()?,
        left_on_server: total.saturating_sub(entries.len()),
    })
}

/// An entry that is no object has no name, and is refused for that.
fn from_entry(entry: &RawValue, origin: Origin) -> Client {
    type Object<'a> = BTreeMap<String, &'a RawValue>;
    fn object(value: &RawValue) -> Option<Object<'_>> {
        serde_json::from_str(value.get()).ok()
    }
    if let Ok(name) = serde_json::from_str::<String>(entry.get()) {
        return Client::called(&name, origin);
    }
    let outer = object(entry).unwrap_or_default();
    let fields = outer.get("content").and_then(|content| object(content)).unwrap_or(outer);
    let text = |value: &&RawValue| match object(value) {
        Some(names) => names.into_keys().collect::<Vec<_>>().join("\n"),
        None => match serde_json::from_str(value.get()).unwrap_or_default() {
            Value::String(text) => text,
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
            Value::Null => String::new(),
            other => other.to_string(),
        },
    };
    let cells: Vec<String> = fields.values().map(text).collect();
    Columns::new(fields.keys().map(String::as_str)).client(origin, |index| &cells[index])
}
