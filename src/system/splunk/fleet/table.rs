//! CSV as spreadsheets and Splunk save it, with the line of each row.

use crate::format::LineIndex;
use crate::model::{Error, Origin, Result};

pub struct Row {
    pub line: u32,
    /// Without the white space around them.
    pub cells: Vec<String>,
}

/// The rows that have anything in them. They may differ in length.
pub fn rows(path: &str, text: &[u8], delimiter: u8) -> Result<Vec<Row>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text);
    let (lines, mut record, mut rows) = (LineIndex::new(text), csv::ByteRecord::new(), Vec::new());
    loop {
        // The reader stands at the end of the last row, which may be before some line ends.
        let end = reader.position().byte() as usize;
        let line = lines.line_at(end + text[end..].iter().take_while(|byte| b"\r\n".contains(byte)).count());
        if !reader.read_byte_record(&mut record).map_err(|error| Error::invalid(&Origin::new(path, line), error))? {
            return Ok(rows);
        }
        let written = &text[end..reader.position().byte() as usize];
        let has_line_end = record.iter().any(|cell| cell.contains(&b'\n'));
        if has_line_end && written.iter().filter(|byte| **byte == b'"').count() % 2 == 1 {
            return Err(Error::invalid(&Origin::new(path, line), "a quote in this row is never closed"));
        }
        let cells: Vec<String> = record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            rows.push(Row { line, cells });
        }
    }
}

/// Each line that has anything on it, with its number. Any kind of line end counts.
pub fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let all = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    all.filter(|(_, line)| !line.is_empty())
}
