//! Splits a file into rows and cells.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};

use crate::relay::address::cleaned;
use crate::relay::{Result, invalid};

/// A row's cells are all in memory at once.
const MAX_LINE_BYTES: usize = 64 * 1024;

pub struct Row {
    /// Where it starts, from 1.
    pub line: u64,
    cells: StringRecord,
}

/// Bytes that are not UTF-8 do no harm in the names and notes where they are usual, and
/// make an address fail.
pub fn text_of(file: &[u8]) -> Result<Cow<'_, str>> {
    if file.contains(&0) {
        return Err(invalid!("The file is not UTF-8 text; it may be UTF-16 or a workbook. Save it as \"CSV UTF-8\"."));
    }
    let text = String::from_utf8_lossy(file);
    // Lines are counted by `\n`, and Excel for the Mac used to end them with `\r` alone.
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
    match text.lines().position(|line| line.len() > MAX_LINE_BYTES) {
        Some(index) => {
            Err(invalid!("Line {} is longer than 64 KiB. Put each address on a line of its own.", index + 1))
        }
        None => Ok(text),
    }
}

/// Those that are not blank.
pub fn read(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let row = move |cells: StringRecord| {
        // The reader's position is where the last row ended, before any empty lines.
        let (line, start) = cells.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        let line_ends = text.as_bytes()[start..].iter().take_while(|byte| b"\r\n".contains(byte));
        let empty_lines = line_ends.filter(|byte| **byte == b'\n').count();
        Row { line: line + empty_lines as u64, cells }
    };
    // Text that is UTF-8, in rows of any length, gives the reader nothing to fail on.
    reader.into_records().flatten().map(row).filter(|row| row.cells().any(|cell| !cell.is_empty()))
}

/// For comparing headings and words: `E-mail Address` is `emailaddress`.
pub fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.cells.len()).map(|index| self.cell(index))
    }

    /// Without the mark that an export puts before what a spreadsheet would take for a formula.
    pub fn cell(&self, index: usize) -> &str {
        let cell = self.cells.get(index).unwrap_or_default().trim();
        cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
    }

    /// A quote that is never closed takes the rows after it into its cell, and their addresses would go unnoticed.
    /// A server's reason can have several lines too, but they do not look like rows with other addresses.
    pub fn check_quotes(&self, delimiter: u8, address_column: usize) -> Result<()> {
        let own = cleaned(self.cell(address_column)).ok();
        let is_row = |line: &str| {
            let cells = Vec::from_iter(line.split(char::from(delimiter)));
            let address = cells.get(address_column).and_then(|cell| cleaned(cell).ok());
            cells.len() >= self.cells.len() && address.is_some() && address != own
        };
        let has_rows = |cell: &str| cell.lines().skip(1).any(is_row);
        if self.cells().any(has_rows) {
            return Err(invalid!(
                "The quote that opens on line {} takes in the rows after it. Close or remove it.",
                self.line
            ));
        }
        Ok(())
    }
}
