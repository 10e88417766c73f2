//! The statements that write an event and read it back for delivery.

use std::collections::BTreeMap;

use serde::Deserialize;
use wasm_bindgen::JsValue;
use worker::js_sys::Uint8Array;

use super::email_column::EmailColumn;
use super::stored_body::{PIECE_BYTES, SqlBody};
use super::{flag_column, keys};
use crate::edge::sql::{Blob, JsonColumn, Parameter, Sql, direction};
use crate::relay::memory::SMALL_BODY_BYTES;
use crate::relay::shard::{Entry, NewRow, Span, StoredParcel};
use crate::relay::{EndpointId, Millis, Result, Seq};

/// The `content_type` of an erased event. No header can have this value, so no sender can give it, and old code fails
/// the attempt that would otherwise send an empty body.
pub const ERASED: &str = "erased\nevent";

#[derive(Deserialize)]
struct EntryRow {
    seq: Seq,
    layout: u16,
    subject: Option<String>,
    occurred_at: Option<Millis>,
    size: usize,
    targets: JsonColumn<Vec<EndpointId>>,
}

#[derive(Deserialize)]
struct ParcelRow {
    key: String,
    sender_id: Option<String>,
    size: usize,
    #[serde(rename = "type")]
    event_type: Option<String>,
    content_type: Option<String>,
    headers: JsonColumn<BTreeMap<String, String>>,
    body: Blob,
}

pub fn insert(sql: &Sql, row: &NewRow, bodies: &Uint8Array) -> Result<bool> {
    let size = row.event.size;
    let part = |start: usize, end: usize| {
        JsValue::from(bodies.subarray((row.offset + start) as u32, (row.offset + end) as u32))
    };
    if size <= PIECE_BYTES {
        return insert_row(sql, row, &part(0, size));
    }
    sql.in_transaction(|| {
        if !insert_row(sql, row, &JsValue::NULL)? {
            return Ok(false);
        }
        for start in (0..size).step_by(PIECE_BYTES) {
            let piece = part(start, size.min(start + PIECE_BYTES));
            sql.run("INSERT INTO pieces (seq, start, bytes) VALUES (?, ?, ?)", &[&row.seq, &start, &piece])?;
        }
        Ok(true)
    })
}

pub fn entries(sql: &Sql, span: Span, subject: Option<&str>) -> Result<Vec<Entry>> {
    let within = format!("seq > ?1 AND seq < ?2 ORDER BY seq {} LIMIT ?3", direction(span.order));
    match subject {
        Some(subject) => select_entries(
            sql,
            &format!("subject = ?4 AND {within}"),
            &[&span.after, &span.before, &span.limit, &subject],
        ),
        None => select_entries(sql, &within, &[&span.after, &span.before, &span.limit]),
    }
}

pub fn entry(sql: &Sql, seq: Seq) -> Result<Option<Entry>> {
    Ok(select_entries(sql, "seq = ?", &[&seq])?.pop())
}

pub fn parcel(sql: &Sql, seq: Seq) -> Result<Option<StoredParcel<SqlBody>>> {
    let query = "SELECT key, sender_id, size, type, content_type, headers, iif(size <= ?, body, NULL) AS body
        FROM events WHERE seq = ?";
    Ok(sql.row(query, &[&SMALL_BODY_BYTES, &seq])?.map(|row: ParcelRow| StoredParcel {
        dedup_key: keys::dedup_key(&row.key),
        sender_id: row.sender_id,
        event_type: row.event_type,
        is_erased: row.content_type.as_deref() == Some(ERASED),
        content_type: row.content_type,
        headers: row.headers.0,
        body: SqlBody::new(sql.clone(), seq, row.size, row.body),
    }))
}

pub fn delete(sql: &Sql, entry: &Entry) -> Result<()> {
    sql.run("DELETE FROM events WHERE seq = ?", &[&entry.seq])?;
    sql.run("DELETE FROM deliveries WHERE seq = ?", &[&entry.seq])?;
    delete_pieces_and_marks(sql, entry)
}

pub fn erase(sql: &Sql, entry: &Entry) -> Result<()> {
    let update = "UPDATE events SET subject = NULL, occurred_at = NULL, type = NULL, sender_id = NULL, id_in_key = 0,
        size = 0, content_type = ?, email = NULL, headers = '{}', body = x'' WHERE seq = ?";
    sql.run(update, &[&ERASED, &entry.seq])?;
    sql.run("DELETE FROM outbox WHERE seq = ?", &[&entry.seq])?;
    delete_pieces_and_marks(sql, entry)
}

pub fn erase_body(sql: &Sql, entry: &Entry) -> Result<()> {
    let update = "UPDATE events SET size = 0, content_type = ?, headers = '{}', body = x'' WHERE seq = ?";
    sql.run(update, &[&ERASED, &entry.seq])?;
    delete_pieces_and_marks(sql, entry)
}

fn delete_pieces_and_marks(sql: &Sql, Entry { seq, subject, size, .. }: &Entry) -> Result<()> {
    if *size > PIECE_BYTES {
        sql.run("DELETE FROM pieces WHERE seq = ?", &[seq])?;
    }
    sql.run("DELETE FROM high_waters WHERE subject = ? AND seq = ?", &[subject, seq])
}

fn insert_row(
    sql: &Sql,
    NewRow { seq, deposit, event, targets, shown_headers, .. }: &NewRow,
    body: &JsValue,
) -> Result<bool> {
    let (key, labels) = (keys::stored_key(&event.key), &event.labels);
    let insert =
        "INSERT INTO events (seq, key, layout, targets, subject, occurred_at, type, sender_id, id_in_key, size,
        content_type, email, headers, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING";
    sql.changes(
        insert,
        &[
            seq,
            &key,
            &deposit.layout,
            &JsonColumn(targets),
            &labels.subject,
            &event.occurred_at,
            &labels.event_type,
            &labels.sender_id,
            &flag_column::value(keys::id_in(&key) == labels.sender_id.as_deref(), *shown_headers),
            &event.size,
            &deposit.content_type,
            &EmailColumn::of(labels).map(JsonColumn),
            &JsonColumn(&deposit.headers),
            body,
        ],
    )
}

fn select_entries(sql: &Sql, condition: &str, parameters: &[&dyn Parameter]) -> Result<Vec<Entry>> {
    let query = ["SELECT seq, layout, subject, occurred_at, size, targets FROM events WHERE ", condition].concat();
    let entry = |EntryRow { seq, layout, subject, occurred_at, size, targets }| Entry {
        seq,
        layout,
        subject,
        occurred_at,
        size,
        targets: targets.0,
    };
    Ok(sql.rows(&query, parameters)?.into_iter().map(entry).collect())
}
