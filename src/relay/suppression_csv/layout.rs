//! Works out from a file's first rows how it is divided, and which column holds what.

use std::collections::BTreeMap;

use super::rows::{self, Row, letters};
use crate::relay::address::cleaned;
use crate::relay::text::clip;
use crate::relay::{Result, invalid};

const ROWS_LOOKED_AT: usize = 200;
const BYTES_LOOKED_AT: usize = 256 * 1024;

/// Of equally good ones, the last is taken.
const DELIMITERS: [u8; 4] = *b"|\t;,";

/// Headings, as `letters` gives them.
const ADDRESS: [&str; 12] = [
    "email",
    "emails",
    "emailaddress",
    "emailaddresses",
    "address",
    "addresses",
    "mail",
    "recipient",
    "recipientemail",
    "recipientaddress",
    "rcptto",
    "to",
];
const REASON: [&str; 8] = ["reason", "suppressionreason", "type", "source", "status", "event", "origin", "code"];
const CAUSE: [&str; 7] = ["detail", "details", "error", "description", "cause", "reason", "suppressionreason"];
const NOTE: [&str; 4] = ["note", "notes", "comment", "comments"];

/// Suppressing one's own address because of a column like these would be worse than refusing the file.
const SENDER_WORDS: [&str; 3] = ["from", "sender", "replyto"];

pub struct Layout {
    pub delimiter: u8,
    /// Titles and headings stand above it.
    pub first_line: u64,
    pub address: usize,
    pub column_name: String,
    /// The columns that may hold each, the likeliest first.
    pub reasons: Vec<usize>,
    pub causes: Vec<usize>,
    pub notes: Vec<usize>,
    pub complaint_times: Vec<usize>,
}

impl Layout {
    pub fn of(text: &str, wanted: Option<&str>) -> Result<Self> {
        let text = clip(text, BYTES_LOOKED_AT);
        let samples =
            DELIMITERS.map(|delimiter| (delimiter, Vec::from_iter(rows::read(text, delimiter).take(ROWS_LOOKED_AT))));
        let fit = |sample: &[Row]| {
            let with_address = || sample.iter().filter(|row| has_address(row));
            (with_address().count(), with_address().flat_map(Row::cells).count())
        };
        let (delimiter, sample) = samples.into_iter().max_by_key(|(_, sample)| fit(sample)).unwrap_or_default();

        let (heading_row, data) = split_at_headings(&sample, wanted);
        let headings = Vec::from_iter(heading_row.into_iter().flat_map(Row::cells).map(letters));
        let name_of = |index: usize| match heading_row.map(|row| row.cell(index)) {
            None | Some("") => (index + 1).to_string(),
            Some(heading) => clip(heading, 60).into(),
        };
        let address = match (wanted, address_columns(data, &headings).as_slice()) {
            (Some(wanted), _) => column_named(wanted, &headings)?,
            (None, [only]) => *only,
            (None, []) => {
                return Err(invalid!("The file has no column of email addresses in its first {ROWS_LOOKED_AT} rows."));
            }
            (None, several) => {
                let names = Vec::from_iter(several.iter().take(10).map(|index| format!("\"{}\"", name_of(*index))));
                return Err(invalid!(
                    "Several columns hold addresses: {}. Name the right one as `column`.",
                    names.join(", ")
                ));
            }
        };
        let columns = |names: &[&str]| {
            Vec::from_iter(names.iter().filter_map(|name| headings.iter().position(|heading| heading == name)))
        };
        Ok(Self {
            delimiter,
            first_line: data.first().map_or(u64::MAX, |row| row.line),
            address,
            column_name: name_of(address),
            reasons: columns(&REASON),
            causes: columns(&CAUSE),
            notes: columns(&NOTE),
            complaint_times: columns(&["complainedat"]),
        })
    }
}

/// The headings are the first row with one that is known. Failing that, they stand just above the first `@`.
fn split_at_headings<'a>(sample: &'a [Row], wanted: Option<&str>) -> (Option<&'a Row>, &'a [Row]) {
    let wanted = wanted.map(letters);
    let is_known = |cell: &str| ADDRESS.contains(&letters(cell).as_str()) || Some(letters(cell)) == wanted;
    // With several addresses above it, such a row is no more than an odd row of data.
    let mut addresses_seen = 0;
    let mut top = sample.iter().take_while(|row| {
        addresses_seen += usize::from(has_address(row));
        addresses_seen < 2
    });
    let known = top.position(|row| row.cells().any(is_known) && !has_address(row));
    let above_addresses = || sample.iter().position(|row| row.cells().any(|cell| cell.contains('@')))?.checked_sub(1);
    match known.or_else(above_addresses) {
        Some(index) => (sample.get(index), &sample[index + 1..]),
        None => (None, sample),
    }
}

/// Those that are headed as addresses are, or else all that hold many.
fn address_columns(data: &[Row], headings: &[String]) -> Vec<usize> {
    let heading = |index: &usize| headings.get(*index).map_or("", String::as_str);
    let mut counts = BTreeMap::<usize, usize>::new();
    for (index, _) in data.iter().flat_map(|row| row.cells().enumerate()).filter(|(_, cell)| is_address(cell)) {
        *counts.entry(index).or_default() += 1;
    }
    counts.retain(|index, _| !SENDER_WORDS.iter().any(|word| heading(index).contains(word)));
    let named = Vec::from_iter(counts.keys().copied().filter(|index| ADDRESS.contains(&heading(index))));
    let most = counts.values().copied().max().unwrap_or(0);
    if named.is_empty() {
        counts.into_iter().filter(|(_, count)| 2 * count >= most).map(|(index, _)| index).collect()
    } else {
        named
    }
}

fn column_named(wanted: &str, headings: &[String]) -> Result<usize> {
    let by_number = || wanted.parse::<usize>().ok()?.checked_sub(1);
    let index = headings.iter().position(|heading| *heading == letters(wanted)).or_else(by_number);
    index.ok_or_else(|| invalid!("`column` must be one of the file's headings, or a number from 1."))
}

fn has_address(row: &Row) -> bool {
    row.cells().any(is_address)
}

fn is_address(cell: &str) -> bool {
    cell.contains('@') && cleaned(cell).is_ok()
}
