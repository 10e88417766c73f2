//! A refused request that is kept, in case the fault was ours, and the bounds on keeping them.

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::cursor::MAX_SEQ;
use super::fields::Fields;
use super::placement::ShardName;
use super::text::{format_time, parse_time};
use super::{DAY, HOUR, Millis, Problem, ProblemCode, Result, Seq, first_seq_at, invalid, received_at};

/// With its headers, a request must fit in one row.
pub const MAX_QUARANTINED_BODY_BYTES: usize = 1024 * 1024;
pub const MAX_QUARANTINED_HEAD_BYTES: usize = 32 * 1024;

/// Shorter than a signed token is remembered, so that a retry cannot accept one a second time.
const LONGEST_AGE: Millis = 7 * DAY;

/// For each source.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QuarantineLimits {
    pub is_on: bool,
    pub requests: u64,
    pub bytes: u64,
    pub age: Millis,
    /// Each takes one row to write and one to delete.
    pub requests_a_day: u64,
}

/// All of a request but its body. No `Debug`, since it holds whatever credentials the sender gave.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestHead {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub arrived_at: Millis,
}

/// What may be shown of a kept request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuarantineEntry {
    pub seq: Seq,
    pub code: ProblemCode,
    /// Of its head and body.
    pub size: u64,
}

#[derive(Serialize, Deserialize)]
pub struct QuarantinedRequest {
    pub seq: Seq,
    pub head: RequestHead,
    body: String,
}

/// The requests that lie strictly between two places in a quarantine.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub after: Seq,
    pub before: Seq,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QuarantineListing {
    pub entries: Vec<QuarantineEntry>,
    /// In the period that was asked for.
    pub total: u64,
    pub requests: u64,
    pub bytes: u64,
    pub is_full: bool,
}

/// No source can have such a name.
pub fn quarantine_name(source: &str) -> ShardName {
    ShardName { source: format!("~quarantine/{source}"), index: 0 }
}

/// Merges the sources' listings, each of which has up to one more than `limit`.
pub fn page(listings: &[(&str, QuarantineListing)], limit: usize) -> Value {
    let all = listings.iter().flat_map(|(source, listing)| listing.entries.iter().map(move |entry| (*source, entry)));
    let mut entries = Vec::from_iter(all);
    entries.sort_by_key(|(_, entry)| entry.seq);
    // `next` is a time, so requests of one instant stay on one page.
    let last = entries.get(limit - 1).map_or(MAX_SEQ, |(_, entry)| entry.seq);
    let (shown, left) = entries.split_at(entries.partition_point(|(_, entry)| entry.seq <= last));
    json!({
        "data": Value::from_iter(shown.iter().map(|(source, entry)| entry.view(source))),
        "next": Period::next_after(last).filter(|_| !left.is_empty()),
        "total": listings.iter().map(|(_, listing)| listing.total).sum::<u64>(),
        "sources": Value::from_iter(listings.iter().map(|(source, listing)| listing.totals(source))),
    })
}

impl Default for QuarantineLimits {
    fn default() -> Self {
        Self { is_on: true, requests: 10_000, bytes: 50_000_000, age: LONGEST_AGE, requests_a_day: 5_000 }
    }
}

impl QuarantineLimits {
    /// A source's `quarantine`: `false`, or a table of the limits that differ.
    pub fn parse(setting: Option<Value>) -> Result<Self> {
        let usual = Self::default();
        let mut table = match setting {
            None => return Ok(usual),
            Some(Value::Bool(is_on)) => return Ok(Self { is_on, ..usual }),
            Some(Value::Object(table)) => table,
            Some(_) => return Err(invalid!("`quarantine` must be false, or a table such as {{ hours = 72 }}.")),
        };
        let limits = Self {
            is_on: true,
            requests: limit(&mut table, ["requests"; 2], 1e6)?.map_or(usual.requests, |count| count.ceil() as u64),
            bytes: limit(&mut table, ["max_mb", "maxMb"], 900.0)?.map_or(usual.bytes, |size| (size * 1e6) as u64),
            age: limit(&mut table, ["hours"; 2], (LONGEST_AGE / HOUR) as f64)?
                .map_or(usual.age, |hours| (hours * HOUR as f64) as Millis),
            requests_a_day: limit(&mut table, ["requests_a_day", "requestsADay"], 1e6)?
                .map_or(usual.requests_a_day, |count| count.ceil() as u64),
        };
        Fields::from(table).finish().map_err(|unknown| invalid!("In `quarantine`, {}", unknown.message))?;
        Ok(limits)
    }
}

impl RequestHead {
    pub fn size(&self) -> usize {
        self.url.len() + self.headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()
    }
}

impl QuarantineEntry {
    fn view(&self, source: &str) -> Value {
        json!({ "source": source, "receivedAt": format_time(received_at(self.seq)), "code": self.code, "size": self.size })
    }
}

impl QuarantineListing {
    fn totals(&self, source: &str) -> Value {
        json!({ "name": source, "requests": self.requests, "bytes": self.bytes, "full": self.is_full })
    }
}

impl QuarantinedRequest {
    pub fn new(seq: Seq, head: RequestHead, body: &[u8]) -> Self {
        Self { seq, head, body: BASE64_STANDARD.encode(body) }
    }

    pub fn body(&self) -> Result<Vec<u8>> {
        BASE64_STANDARD.decode(&self.body).map_err(|_| Problem::unavailable("A kept request could not be read."))
    }
}

impl Period {
    pub const ALL: Self = Self { after: 0, before: MAX_SEQ };

    /// Takes `from` and `to`. A `next` is a time to the microsecond, so it serves as `from` as well as `since`.
    pub fn take(fields: &mut Fields) -> Result<Self> {
        let mut place = |name: &str| -> Result<Option<Seq>> {
            let Some(text) = fields.text(name)?.filter(|text| !text.is_empty()) else { return Ok(None) };
            let exact = DateTime::parse_from_rfc3339(&text).ok().map(|time| time.timestamp_micros());
            let place = exact.or_else(|| parse_time(&text).map(first_seq_at)).map(|seq| seq.clamp(1, MAX_SEQ));
            place.map(Some).ok_or_else(|| invalid!("`{name}` must be a time such as 2027-01-31T12:00:00Z, or a date."))
        };
        let first = place("from")?.max(place("since")?);
        Ok(Self { after: first.map_or(0, |first| first - 1), before: place("to")?.unwrap_or(MAX_SEQ) })
    }

    /// The `next` that leads to the requests after this one.
    pub fn next_after(seq: Seq) -> Option<String> {
        DateTime::from_timestamp_micros(seq + 1).map(|time| time.to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

fn limit(table: &mut Map<String, Value>, [name, alias]: [&str; 2], most: f64) -> Result<Option<f64>> {
    let Some(value) = table.remove(name).or_else(|| table.remove(alias)) else { return Ok(None) };
    let number = value.as_f64().filter(|number| *number > 0.0 && *number <= most);
    number.map(Some).ok_or_else(|| invalid!("In `quarantine`, `{name}` must be a number above 0 and at most {most}."))
}
