//! A shard's tables, as its engine asks for them.

use std::collections::BTreeMap;

use serde::Deserialize;
use worker::js_sys::Uint8Array;

use super::delivery_column;
use super::email_column::EmailColumn;
use super::stored_body::SqlBody;
use super::{events, flag_column, keys, search};
use crate::edge::sql::{JsonColumn, Sql};
use crate::email::Email;
use crate::relay::delivery::{Delivery, State};
use crate::relay::event::Labels;
use crate::relay::shard::{
    DeliveryCounts, Entry, EventRow, Index, NewRow, OutboxEntry, Routing, Span, StoredHeaders, StoredParcel, Tables,
};
use crate::relay::{EndpointId, Millis, Result, Seq};

#[derive(Deserialize)]
struct TimedRow {
    time: Millis,
    seq: Seq,
}

#[derive(Deserialize)]
struct OutboxRow {
    seq: Seq,
    key: String,
    occurred_at: Option<Millis>,
    email: JsonColumn<Email>,
}

#[derive(Deserialize)]
struct HeadersRow {
    headers: JsonColumn<BTreeMap<String, String>>,
    flag: String,
}

impl Tables for Sql {
    type Arrived = Uint8Array;
    type Body = SqlBody;

    fn copy_of(bodies: &Uint8Array, offset: usize, size: usize) -> Vec<u8> {
        bodies.subarray(offset as u32, (offset + size) as u32).to_vec()
    }

    fn insert_event(&self, row: &NewRow, bodies: &Uint8Array) -> Result<bool> {
        events::insert(self, row, bodies)
    }

    fn seq_of(&self, dedup_key: &str) -> Result<Option<Seq>> {
        self.value("SELECT seq AS value FROM events WHERE key = ?", &[&keys::stored_key(dedup_key)])
    }

    fn oldest_seq(&self) -> Result<Option<Seq>> {
        self.value("SELECT seq AS value FROM events ORDER BY seq LIMIT 1", &[])
    }

    fn newest_seq(&self) -> Result<Option<Seq>> {
        self.value("SELECT seq AS value FROM events ORDER BY seq DESC LIMIT 1", &[])
    }

    fn entry(&self, seq: Seq) -> Result<Option<Entry>> {
        events::entry(self, seq)
    }

    fn entries(&self, span: Span) -> Result<Vec<Entry>> {
        events::entries(self, span, None)
    }

    fn entries_about(&self, subject: &str, span: Span) -> Result<Vec<Entry>> {
        events::entries(self, span, Some(subject))
    }

    fn set_targets(&self, seq: Seq, targets: &[EndpointId]) -> Result<()> {
        self.run("UPDATE events SET targets = ? WHERE seq = ?", &[&JsonColumn(targets), &seq])
    }

    fn parcel(&self, seq: Seq) -> Result<Option<StoredParcel<SqlBody>>> {
        events::parcel(self, seq)
    }

    fn routing(&self, seq: Seq) -> Result<Option<Routing>> {
        search::routing(self, seq)
    }

    fn headers(&self, seq: Seq) -> Result<Option<StoredHeaders>> {
        let row = self.row("SELECT headers, CAST(id_in_key AS TEXT) AS flag FROM events WHERE seq = ?", &[&seq])?;
        Ok(row.map(|row: HeadersRow| StoredHeaders {
            forwarded: row.headers.0,
            shown: flag_column::shown_headers(&row.flag),
        }))
    }

    fn email_labels(&self, seq: Seq) -> Result<Option<Labels>> {
        let column = self.json("SELECT email AS value FROM events WHERE seq = ? AND email IS NOT NULL", &[&seq])?;
        Ok(column.map(EmailColumn::into_labels))
    }

    fn search(&self, index: &Index, span: Span) -> Result<Vec<EventRow>> {
        search::search(self, index, span)
    }

    fn delete_event(&self, entry: &Entry) -> Result<()> {
        events::delete(self, entry)
    }

    fn erase_event(&self, entry: &Entry) -> Result<()> {
        events::erase(self, entry)
    }

    fn erase_body(&self, entry: &Entry) -> Result<()> {
        events::erase_body(self, entry)
    }

    fn delivery_counts(&self, endpoint: EndpointId, span: Span) -> Result<DeliveryCounts> {
        search::delivery_counts(self, endpoint, span)
    }

    fn delivery(&self, seq: Seq, endpoint: EndpointId) -> Result<Option<Delivery>> {
        self.json(delivery_column::SELECT, &[&seq, &endpoint])
    }

    fn save_delivery(&self, delivery: &Delivery) -> Result<()> {
        let (state, due) = match delivery.state {
            State::Due(at) => ("open", Some(at)),
            State::Waiting => ("open", None),
            State::Delivered => ("delivered", None),
            State::Failed | State::Cancelled => ("failed", None),
        };
        self.run(
            if delivery.state == State::Cancelled { delivery_column::SAVE_CANCELLED } else { delivery_column::SAVE },
            &[&delivery.seq, &delivery.endpoint, &state, &due, &delivery.subject, &JsonColumn(delivery)],
        )
    }

    fn soonest(&self, endpoint: EndpointId, limit: usize) -> Result<Vec<(Millis, Seq)>> {
        let query = "SELECT due AS time, seq FROM deliveries INDEXED BY deliveries_due
            WHERE endpoint = ? AND due IS NOT NULL ORDER BY due, seq LIMIT ?";
        Ok(pairs(self.rows(query, &[&endpoint, &limit])?))
    }

    fn first_open(&self, endpoint: EndpointId, subject: &str) -> Result<Option<Delivery>> {
        let query = "SELECT record AS value FROM deliveries INDEXED BY deliveries_in_line
            WHERE endpoint = ? AND subject = ? AND state = 'open' ORDER BY seq LIMIT 1";
        self.json(query, &[&endpoint, &subject])
    }

    fn with_open_deliveries(&self, after: Seq, limit: usize) -> Result<Vec<Seq>> {
        search::with_open_deliveries(self, after, limit)
    }

    fn high_water(&self, endpoint: EndpointId, subject: &str) -> Result<Option<Millis>> {
        self.value(
            "SELECT occurred_at AS value FROM high_waters WHERE subject = ? AND endpoint = ?",
            &[&subject, &endpoint],
        )
    }

    fn set_high_water(&self, endpoint: EndpointId, subject: &str, occurred_at: Millis, seq: Seq) -> Result<()> {
        let upsert = "INSERT INTO high_waters (subject, endpoint, occurred_at, seq) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT DO UPDATE SET occurred_at = ?3, seq = ?4";
        self.run(upsert, &[&subject, &endpoint, &occurred_at, &seq])
    }

    fn postpone(&self, used_at: Millis, seq: Seq) -> Result<()> {
        self.run("INSERT OR IGNORE INTO postponed (used_at, seq) VALUES (?, ?)", &[&used_at, &seq])
    }

    fn postponed_before(&self, time: Millis, limit: usize) -> Result<Vec<(Millis, Seq)>> {
        let query = "SELECT used_at AS time, seq FROM postponed WHERE used_at < ? ORDER BY used_at, seq LIMIT ?";
        Ok(pairs(self.rows(query, &[&time, &limit])?))
    }

    fn delete_postponed(&self, used_at: Millis, seq: Seq) -> Result<()> {
        self.run("DELETE FROM postponed WHERE used_at = ? AND seq = ?", &[&used_at, &seq])
    }

    fn first_with_term(&self, term: &str, span: Span) -> Result<Option<Seq>> {
        search::first_with_term(self, term, span)
    }

    fn add_email_terms(&self, seq: Seq, terms: &[String]) -> Result<()> {
        self.run(
            "INSERT OR IGNORE INTO email_terms (term, seq) SELECT value, ? FROM json_each(?)",
            &[&seq, &JsonColumn(terms)],
        )
    }

    fn delete_email_terms(&self, seq: Seq, terms: &[String]) -> Result<()> {
        let delete = "DELETE FROM email_terms WHERE term IN (SELECT value FROM json_each(?)) AND seq = ?";
        self.run(delete, &[&JsonColumn(terms), &seq])
    }

    fn add_to_outbox(&self, seq: Seq) -> Result<()> {
        self.run("INSERT INTO outbox (seq) VALUES (?)", &[&seq])
    }

    fn is_in_outbox(&self, seq: Seq) -> Result<bool> {
        Ok(self.value::<Seq>("SELECT seq AS value FROM outbox WHERE seq = ?", &[&seq])?.is_some())
    }

    fn outbox(&self, limit: usize) -> Result<Vec<OutboxEntry>> {
        let query = "SELECT seq, key, occurred_at, email FROM outbox CROSS JOIN events USING (seq)
            ORDER BY outbox.seq LIMIT ?";
        let entry = |OutboxRow { seq, key, occurred_at, email }| OutboxEntry {
            seq,
            dedup_key: keys::dedup_key(&key),
            occurred_at,
            email: email.0,
        };
        Ok(self.rows(query, &[&limit])?.into_iter().map(entry).collect())
    }

    fn clear_outbox_through(&self, seq: Seq) -> Result<()> {
        self.run("DELETE FROM outbox WHERE seq <= ?", &[&seq])
    }

    fn token(&self, token: &str) -> Result<Option<String>> {
        self.value("SELECT key AS value FROM nonces WHERE nonce = ?", &[&token])
    }

    fn add_token(&self, token: &str, bound_to: &str, now: Millis) -> Result<()> {
        self.run("INSERT INTO nonces (nonce, key, at) VALUES (?, ?, ?)", &[&token, &bound_to, &now])
    }

    fn delete_tokens_before(&self, time: Millis, limit: usize) -> Result<bool> {
        self.changes(
            "DELETE FROM nonces WHERE nonce IN (SELECT nonce FROM nonces WHERE at < ? LIMIT ?)",
            &[&time, &limit],
        )
    }
}

fn pairs(rows: Vec<TimedRow>) -> Vec<(Millis, Seq)> {
    rows.into_iter().map(|row| (row.time, row.seq)).collect()
}
