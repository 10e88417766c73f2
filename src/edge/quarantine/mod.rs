//! An object of class `Shard` in its role as a source's quarantine, and its table.

use std::rc::Rc;

use serde::Deserialize;
use wasm_bindgen::JsValue;
use worker::js_sys::Uint8Array;

use super::sql::{Blob, JsonColumn, Sql};
use super::storage::Schema;
use crate::relay::config::Config;
use crate::relay::quarantine::{Quarantine, QuarantineTables};
use crate::relay::quarantined::{Period, QuarantineEntry, RequestHead};
use crate::relay::{Result, Seq};

const SCHEMA: Schema = Schema { migrations: &[include_str!("schema-1.sql")], additions: &[] };

#[derive(Deserialize)]
struct RequestRow {
    head: JsonColumn<RequestHead>,
    body: Blob,
}

pub fn open(sql: Sql, config: Rc<Config>) -> Result<Quarantine<Sql>> {
    SCHEMA.apply(&sql)?;
    Quarantine::open(sql, config)
}

impl QuarantineTables for Sql {
    fn insert_request(&self, entry: &QuarantineEntry, head: &RequestHead, body: &[u8]) -> Result<()> {
        let (size, body) = (entry.size as usize, JsValue::from(Uint8Array::from(body)));
        let insert = "INSERT INTO quarantine (seq, code, size, head, body) VALUES (?, ?, ?, ?, ?)";
        self.run(insert, &[&entry.seq, &entry.code.as_str(), &size, &JsonColumn(head), &body])
    }

    fn request_entries(&self, Period { after, before }: Period, limit: usize) -> Result<Vec<QuarantineEntry>> {
        let query = "SELECT seq, code, size FROM quarantine WHERE seq > ? AND seq < ? ORDER BY seq LIMIT ?";
        self.rows(query, &[&after, &before, &limit])
    }

    fn count_requests(&self, Period { after, before }: Period) -> Result<u64> {
        let query = "SELECT count(*) AS value FROM quarantine WHERE seq > ? AND seq < ?";
        Ok(self.value(query, &[&after, &before])?.unwrap_or(0))
    }

    fn request(&self, seq: Seq) -> Result<Option<(RequestHead, Vec<u8>)>> {
        let row = self.row("SELECT head, body FROM quarantine WHERE seq = ?", &[&seq])?;
        Ok(row.map(|row: RequestRow| (row.head.0, Uint8Array::new(&row.body.0).to_vec())))
    }

    fn delete_request(&self, seq: Seq) -> Result<Option<u64>> {
        self.value("DELETE FROM quarantine WHERE seq = ? RETURNING size AS value", &[&seq])
    }
}
