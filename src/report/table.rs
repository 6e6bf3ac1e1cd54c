//! A row for each stanza of a view, or for each view of a folder, with the keys that were asked for as columns.

use std::io::Write;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::diff::{Failure, Side};
use super::pattern::{Wildcard, split_at_equals};
use super::text::{ALERT, FAINT, STRONG, count};
use super::{Mask, Report, Shown, Terminal};
use crate::engine::Target;
use crate::format::conf::DEFAULT_STANZA;
use crate::model::{Document, Error, KeyPath, Node, Origin, Result, Syntax, Text, Value, ViewPath, printable};

const NAME: &str = "name";
const APP: &str = "@app";
const OWNER: &str = "@owner";
const ORIGIN: &str = "@origin";

#[derive(Default)]
pub struct Query {
    /// Each is `KEY=VALUE`.
    pub conditions: Vec<String>,
    pub unset: Vec<String>,
    pub columns: Vec<String>,
    pub hide_shipped: bool,
    pub show_secrets: bool,
}

#[derive(Serialize)]
pub struct Table {
    columns: Vec<String>,
    pub rows: Vec<IndexMap<String, Cell>>,
    /// The rows for which a condition can't be settled, since a value is not known.
    unknown: Vec<String>,
    /// Such as the encrypted ones.
    unread: std::collections::BTreeSet<crate::model::SourcePath>,
    pub failures: Vec<Failure>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Cell {
    Absent,
    Words(String),
    Value(Shown),
}

/// A stanza, or a whole view.
struct Row<'a> {
    name: String,
    view: &'a ViewPath,
    document: &'a Document,
    start: KeyPath,
    mask: &'a Mask,
}

impl Row<'_> {
    fn lookup(&self, key: &str) -> Result<Option<(KeyPath, &Node)>> {
        let root = &self.document.root;
        let rest = match self.document.syntax {
            Syntax::Conf if !self.start.is_empty() => KeyPath::from_elem(key.into(), 1),
            syntax => syntax.parse_key(key.as_bytes(), root)?,
        };
        let path: KeyPath = self.start.iter().cloned().chain(rest).collect();
        // A key inside a value that is not known is not known either.
        let unknown = (1..path.len())
            .filter_map(|depth| root.descend(&path[..depth]))
            .find(|node| matches!(node.value, Value::Error(_)));
        Ok(root.descend(&path).or(unknown).map(|node| (path, node)))
    }

    fn value(&self, key: &str) -> Result<Option<Shown>> {
        Ok(self.lookup(key)?.map(|(path, node)| self.mask.show(self.document.syntax, &path, node)))
    }
}

impl Table {
    pub fn new(source: &Side, path: &ViewPath, query: &Query) -> Result<Table> {
        let (engine, reader) = (source.engine, &source.reader);
        let is_folder = matches!(engine.require(reader, path)?, Target::Folder);
        let columns = columns(source, query, is_folder)?;
        let mut table =
            Table { columns, rows: Vec::new(), unknown: Vec::new(), unread: Default::default(), failures: Vec::new() };
        let add_view = |table: &mut Table, view: &ViewPath, document: Arc<Document>| {
            table.unread.extend(document.skipped_files().cloned());
            let mask = &Mask::new(engine, reader, view, &document, query.show_secrets);
            let row = |name, start| Row { name, view, document: &document, start, mask };
            if is_folder {
                let inside = view[path.len()..].trim_start_matches('/');
                return table.add(
                    source,
                    query,
                    row(inside.rsplit_once('.').map_or(inside, |(stem, _)| stem).into(), KeyPath::new()),
                );
            }
            for name in document.top().own().keys().map(|key| &key.name) {
                if document.syntax == Syntax::Nested || **name != *DEFAULT_STANZA {
                    table.add(source, query, row(mask.sentence(&name.lossy()), KeyPath::from_elem(name.clone(), 1)))?;
                }
            }
            Ok(())
        };
        for file in engine.files_under(reader, path)? {
            match engine.view(reader, &file) {
                Ok(view) => add_view(&mut table, &view.path, view.document)?,
                Err(error) if is_folder => table.failures.push(Failure { view: file, error }),
                Err(error) => return Err(error),
            }
        }
        Ok(table)
    }

    fn add(&mut self, source: &Side, query: &Query, row: Row) -> Result<()> {
        let (system, Some(node)) = (&source.engine.system, row.document.root.descend(&row.start)) else {
            return Ok(());
        };
        let is_shipped = |origin: &Origin| system.vendor().is_shipped(origin);
        if query.hide_shipped
            && node.contributors().chain(node.own_children().map(|child| &child.origin)).all(is_shipped)
        {
            return Ok(());
        }
        let mut is_unknown = false;
        for (key, wanted) in query.conditions.iter().map(|condition| split_at_equals(condition)) {
            let value = match self.cell(source, &row, node, key)? {
                Cell::Absent => return Ok(()),
                Cell::Words(words) => Value::string(words),
                Cell::Value(shown) => shown.value().clone(),
            };
            if matches!(value, Value::Error(_)) {
                is_unknown = true;
            } else if !Wildcard::new(wanted.unwrap_or("*")).matches_value(&value, system.catalogue()) {
                return Ok(());
            }
        }
        for key in &query.unset {
            let Some((path, found)) = row.lookup(key)? else { continue };
            // Splunk's own [default] gives every input an index, and nobody chose it.
            let map = row.document.root.descend(&path[..path.len() - 1]).and_then(Node::as_map);
            let is_inherited = map.is_some_and(|map| map.get_own(&path[path.len() - 1]).is_none());
            let is_empty = found.value == Value::Null || found.as_text().is_some_and(|text| text.is_empty());
            if matches!(found.value, Value::Error(_)) {
                is_unknown = true;
            } else if !(is_empty || is_inherited && is_shipped(&found.origin)) {
                return Ok(());
            }
        }
        if is_unknown {
            self.unknown.push(row.name);
            return Ok(());
        }
        let mut cells = IndexMap::from([(NAME.to_owned(), Cell::Words(row.name.clone()))]);
        for column in &self.columns[1..] {
            cells.insert(column.clone(), self.cell(source, &row, node, column.trim_start_matches('.'))?);
        }
        self.rows.push(cells);
        Ok(())
    }

    fn cell(&self, source: &Side, row: &Row, node: &Node, column: &str) -> Result<Cell> {
        let catalogue = source.engine.system.catalogue();
        // A view has no line of its own, so the first key that is shown stands for it.
        let first_key =
            self.columns[1..].iter().find(|column| !column.starts_with('@')).filter(|_| row.start.is_empty());
        let origin = match first_key {
            Some(key) => row.lookup(key)?.map(|(_, node)| &node.origin),
            None => Some(&node.origin).filter(|_| !row.start.is_empty()),
        };
        let words = match (column, origin) {
            (ORIGIN, origin) => origin.map(Origin::to_string),
            (APP, origin) => origin.and_then(|origin| catalogue.package_of(origin)),
            (OWNER, Some(origin)) => {
                catalogue.owner_of(&source.reader, row.view, row.start.first().unwrap_or(&Text::default()), origin)?
            }
            (OWNER, None) => None,
            (key, _) => return Ok(row.value(key)?.map_or(Cell::Absent, Cell::Value)),
        };
        Ok(words.map_or(Cell::Absent, Cell::Words))
    }

    pub fn write_csv(&self, out: &mut impl Write) -> Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        let header = |column: &String| {
            if [APP, OWNER, ORIGIN].contains(&&**column) { column.clone() } else { as_text(column.clone()) }
        };
        csv.write_record(self.columns.iter().map(header)).map_err(std::io::Error::from)?;
        for row in &self.rows {
            csv.write_record(row.values().map(|cell| as_text(cell.text(Shown::whole))))
                .map_err(std::io::Error::from)?;
        }
        Ok(csv.flush()?)
    }

    /// What the rows leave out.
    pub fn gaps(&self) -> impl Iterator<Item = String> {
        let unknown = format!("Left out {}, for which a value is not known.", super::some_of(&self.unknown));
        let unknown = Some(unknown).filter(|_| !self.unknown.is_empty());
        unknown
            .into_iter()
            .chain(super::text::left_unread(&self.unread))
            .chain(self.failures.iter().map(|failure| format!("Left out {failure}")))
    }
}

/// With none named, the keys that the rows were chosen by, and where each row is from.
fn columns(source: &Side, query: &Query, is_folder: bool) -> Result<Vec<String>> {
    let has_packages = source.engine.system.catalogue().product().is_some();
    let tested = query
        .conditions
        .iter()
        .map(|condition| split_at_equals(condition).0)
        .chain(query.unset.iter().map(String::as_str));
    let mut named: Vec<&str> = query.columns.iter().map(String::as_str).collect();
    for column in named.iter().copied().chain(tested.clone()).filter(|column| column.starts_with('@')) {
        if column != ORIGIN && !(has_packages && [APP, OWNER].contains(&column)) {
            let known = if has_packages { "@app, @owner and @origin" } else { "only @origin" };
            return Err(Error::Usage(format!("there is no column {column}; this source has {known}")));
        }
    }
    if named.is_empty() {
        named.extend(tested);
        named.extend((!is_folder || !named.is_empty()).then_some(ORIGIN));
    }
    // A key that is itself called `name` is told from the row's name by a dot.
    let apart = named.into_iter().map(|column| if column == NAME { ".name" } else { column });
    Ok([NAME].into_iter().chain(apart).map(String::from).collect::<indexmap::IndexSet<_>>().into_iter().collect())
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: String) -> String {
    let cell = cell.split('\n').map(printable).collect::<Vec<_>>().join("\n");
    let is_like_a_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with('\t');
    if is_like_a_formula && cell.parse::<i64>().is_err() { format!("'{cell}") } else { cell }
}

impl Cell {
    fn text(&self, of_value: fn(&Shown) -> String) -> String {
        match self {
            Cell::Absent => String::new(),
            Cell::Words(words) => words.clone(),
            Cell::Value(shown) => of_value(shown),
        }
    }
}

impl Report for Table {
    const NAME: &'static str = "table";

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()> {
        const WIDEST_PADDING: usize = 60;
        let text = |cell: &Cell| match cell {
            Cell::Absent => "-".to_owned(),
            Cell::Value(shown) if shown.bare().len() < WIDEST_PADDING => printable(&shown.bare()).into_owned(),
            other => printable(&other.text(Shown::brief)).into_owned(),
        };
        let rows = self.rows.iter().map(|row| row.values().map(text).collect());
        let lines: Vec<Vec<String>> = [self.columns.clone()].into_iter().chain(rows).collect();
        let width = |column: usize| {
            lines.iter().map(|line| line[column].width()).filter(|width| *width <= WIDEST_PADDING).max()
        };
        let widths: Vec<usize> = (0..self.columns.len()).map(|column| width(column).unwrap_or(0)).collect();
        for (number, line) in lines.iter().enumerate() {
            let padded = line
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width()))));
            let style = if number == 0 { STRONG } else { super::text::PLAIN };
            out.line(style, format_args!("{}", padded.collect::<Vec<_>>().join("  ").trim_end()))?;
        }
        out.line(FAINT, format_args!("{}.", count(self.rows.len(), "row")))?;
        self.gaps().try_for_each(|gap| out.line(ALERT, format_args!("{gap}")))
    }
}
