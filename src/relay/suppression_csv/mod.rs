//! The suppression list as CSV: its export, and the import of what providers and spreadsheets export.

mod layout;
mod rows;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::address::cleaned;
use super::suppression::{Ground, MAX_NOTE_BYTES, Suppression, SuppressionReason};
use super::text::{clip, csv_field, format_time};
use super::{Millis, Result, invalid};
use layout::Layout;
use rows::{Row, letters};

pub const HEADING: &str = "address,reason,detail,source,event_id,message_id,created_at,note,complained_at\r\n";

pub const MAX_IMPORT_BYTES: usize = 10 * 1024 * 1024;
const MAX_IMPORTED: usize = 50_000;
const MAX_ROWS: usize = 200_000;
const MOST_SKIPPED_SHOWN: usize = 100;

/// What a file would add to the list.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Import {
    /// The heading of the column that the addresses are from, or its number.
    pub column: String,
    /// Each address once, in order.
    #[serde(skip)]
    pub suppressions: Vec<Suppression>,
    pub skipped: usize,
    pub skipped_rows: Vec<SkippedRow>,
}

#[derive(Serialize)]
pub struct SkippedRow {
    pub line: u64,
    pub message: String,
}

pub fn export_row(suppression: &Suppression) -> String {
    let Suppression { address, first, note, .. } = suppression;
    let complaint = suppression.ground(SuppressionReason::Complained);
    let cells = json!([
        address,
        first.reason,
        suppression.detail(),
        first.source,
        first.event_id,
        first.message_id,
        format_time(first.created_at),
        note,
        complaint.and_then(|complaint| format_time(complaint.created_at)),
    ]);
    let cells = cells.as_array().into_iter().flatten().map(|cell| csv_field(cell.as_str().unwrap_or_default()));
    Vec::from_iter(cells).join(",") + "\r\n"
}

impl Import {
    /// `column` is a heading or a number from 1, for a file that has addresses in several.
    pub fn read(file: &[u8], column: Option<&str>, now: Millis) -> Result<Self> {
        let text = rows::text_of(file)?;
        let layout = Layout::of(&text, column)?;
        let mut import =
            Self { column: layout.column_name.clone(), suppressions: Vec::new(), skipped: 0, skipped_rows: Vec::new() };
        let mut by_address = BTreeMap::<String, Suppression>::new();
        for (index, row) in rows::read(&text, layout.delimiter).filter(|row| row.line >= layout.first_line).enumerate()
        {
            if index == MAX_ROWS {
                return Err(invalid!("The file has more than {MAX_ROWS} rows. Split it into several."));
            }
            row.check_quotes(layout.delimiter, layout.address)?;
            match cleaned(row.cell(layout.address)) {
                Ok(address) => {
                    let new = suppression_in(&row, &layout, address.clone(), now);
                    let joined = by_address.remove(&address).map_or_else(|| new.clone(), |first| first.joined_by(&new));
                    by_address.insert(address, joined);
                }
                Err(_) if row.cell(layout.address).is_empty() => import.skip(row.line, "It has no address.".into()),
                Err(problem) => import.skip(row.line, problem.message),
            }
            if by_address.len() > MAX_IMPORTED {
                return Err(invalid!("The file has more than {MAX_IMPORTED} addresses. Split it into several."));
            }
        }
        Ok(Self { suppressions: by_address.into_values().collect(), ..import })
    }

    fn skip(&mut self, line: u64, message: String) {
        self.skipped += 1;
        if self.skipped_rows.len() < MOST_SKIPPED_SHOWN {
            self.skipped_rows.push(SkippedRow { line, message });
        }
    }
}

fn suppression_in(row: &Row, layout: &Layout, address: String, now: Millis) -> Suppression {
    let texts = |columns: &[usize]| {
        Vec::from_iter(columns.iter().map(|index| row.cell(*index)).filter(|cell| !cell.is_empty()))
    };
    let kept = |text: &&str| clip(text, MAX_NOTE_BYTES).to_owned();
    let note = texts(&layout.notes).first().map(kept);
    let (reasons, causes) = (texts(&layout.reasons), texts(&layout.causes));
    let is_bounce = reasons.iter().chain(&causes).any(|text| is_permanent_refusal(text));
    let unnamed = if is_bounce { SuppressionReason::Bounced } else { SuppressionReason::Manual };
    let reason = reasons.into_iter().find_map(reason_named).unwrap_or(unnamed);
    // One provider's `reason` is a word, and another's is what the receiving server said.
    let cause = causes.iter().find(|text| reason_named(text).is_none()).map(kept);
    let cause = cause.filter(|cause| Some(cause) != note.as_ref());
    let mut suppression = Suppression::new(address, Ground::without_event(reason, cause, now));
    if reason != SuppressionReason::Complained && !texts(&layout.complaint_times).is_empty() {
        suppression.later.push(Ground::without_event(SuppressionReason::Complained, None, now));
    }
    Suppression { note, ..suppression }
}

/// It starts with a mail server's code such as `550` or `5.1.1`. SendGrid and Mailgun export bounces with no other word.
fn is_permanent_refusal(text: &str) -> bool {
    let code = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next().unwrap_or_default();
    matches!(code.as_bytes(), [b'5', b'0'..=b'5', b'0'..=b'9'] | [b'5', b'.', _, b'.', _, ..])
}

fn reason_named(text: &str) -> Option<SuppressionReason> {
    Some(match letters(text).trim_end_matches('s') {
        "bounce" | "bounced" | "hardbounce" | "hardbounced" | "bouncerule" => SuppressionReason::Bounced,
        "complaint" | "complained" | "spam" | "spamcomplaint" | "spamreport" => SuppressionReason::Complained,
        "manual" | "manualsuppression" | "manuallyadded" => SuppressionReason::Manual,
        _ => return None,
    })
}
