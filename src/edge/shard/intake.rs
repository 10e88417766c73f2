//! Stores new events. A plain one is a single insert, which is also its dedup check.

use wasm_bindgen::JsValue;
use worker::js_sys::Uint8Array;

use super::tables::{PIECE_BYTES, stored_key};
use super::{FLUSH_DELAY, Log, Shard};
use crate::edge::message::{Batch, NewEvent, Receipt};
use crate::edge::sql::{Json, Parameter};
use crate::edge::{Result, host};
use crate::relay::dispatch::Store;
use crate::relay::filter::{Labels, email_terms};
use crate::relay::placement::Acquaintance;
use crate::relay::stats::Counts;
use crate::relay::{Millis, Seq, first_seq_at};

/// About what an event's row, index entries and delivery take besides its body.
const OVERHEAD_BYTES: u64 = 1024;

#[derive(Default)]
struct Stored {
    accepted: usize,
    /// An endpoint that is on wants one of them.
    is_urgent: bool,
    suppresses: bool,
}

impl Shard {
    pub(super) async fn store(&self, batch: &Batch, bodies: &Uint8Array) -> Result<Receipt> {
        self.enrol(&batch.shard, batch.layout).await?;
        let layouts = self.log.borrow().assignment.layouts.clone();
        if !layouts.is_subset(&batch.checked) {
            return Ok(Receipt { accepted: None, layouts });
        }
        let now = host::now();
        let stored = self.log.borrow_mut().store(batch, bodies, now);
        // No await comes between, so the alarm commits with the events. A full shard needs it to raise the alert.
        self.wake(if stored.as_ref().is_ok_and(|stored| stored.is_urgent) { now } else { now + FLUSH_DELAY })?;
        let stored = stored?;
        if stored.suppresses {
            // So that the list is right once the sender has its answer. If this fails, the run tries again.
            let _ = self.send_outbox().await;
        }
        Ok(Receipt { accepted: Some(stored.accepted), layouts })
    }
}

impl Log {
    fn store(&mut self, batch: &Batch, bodies: &Uint8Array, now: Millis) -> Result<Stored> {
        self.check_room(batch)?;
        let is_one_statement = match batch.events.as_slice() {
            [event] => batch.nonce.is_none() && event.labels.email.is_none() && event.size <= PIECE_BYTES,
            _ => false,
        };
        let insert = || self.insert_all(batch, bodies, now);
        let (stored, head) = if is_one_statement { insert() } else { self.sql.transaction(insert) }?;
        self.head = head;
        self.may_have_outbox |= stored.suppresses;
        let duplicates = (batch.events.len() - stored.accepted) as u64;
        if duplicates > 0 {
            self.dispatcher.ledger.count(now, &Counts { duplicates, ..Counts::default() });
        }
        Ok(stored)
    }

    /// Refuses new events short of Cloudflare's own limit, at which delivery could no longer write either.
    fn check_room(&mut self, batch: &Batch) -> Result<()> {
        let headers: usize = batch.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        let needed: u64 = batch.events.iter().map(|event| (event.size + headers) as u64 + OVERHEAD_BYTES).sum();
        let limit = self.config.storage_limit;
        self.unmeasured += needed;
        if self.unmeasured < limit / 100 && self.measured + self.unmeasured < limit {
            return Ok(());
        }
        if self.measure()? + needed <= limit {
            self.unmeasured = needed;
            return Ok(());
        }
        batch
            .events
            .iter()
            .try_for_each(|event| if self.holds(&event.key)? { Ok(()) } else { Err(host::storage_full()) })
    }

    fn insert_all(&self, batch: &Batch, bodies: &Uint8Array, now: Millis) -> Result<(Stored, Seq)> {
        if let Some((nonce, key)) = &batch.nonce {
            self.claim(nonce, key, now)?;
        }
        let (mut stored, mut head, mut start) = (Stored::default(), self.head, 0);
        for event in &batch.events {
            let seq = first_seq_at(now).max(head + 1);
            let body = bodies.subarray(start, start + event.size as u32);
            start += event.size as u32;
            if self.insert(seq, batch, event, &body)? {
                head = seq;
                stored.accepted += 1;
                stored.is_urgent |= self.assignment.wanting(event.labels.kind.as_deref()).any(|to| to.settings.enabled);
                stored.suppresses |= event.labels.email.as_ref().is_some_and(|email| email.suppresses());
            }
        }
        Ok((stored, head))
    }

    /// False for a copy of a stored event.
    fn insert(&self, seq: Seq, batch: &Batch, event: &NewEvent, body: &Uint8Array) -> Result<bool> {
        let Labels { kind, subject, sender_id, email } = &event.labels;
        let key = stored_key(&event.key);
        let id_in_key = key.split_once('\t').map(|(id, _)| id) == sender_id.as_deref();
        let targets: Vec<_> = self.assignment.wanting(kind.as_deref()).map(|endpoint| endpoint.id).collect();
        let is_whole = event.size <= PIECE_BYTES;
        let row: [&dyn Parameter; 14] = [
            &seq,
            &key,
            &batch.layout,
            &Json(targets),
            subject,
            &event.occurred_at,
            kind,
            sender_id,
            &id_in_key,
            &event.size,
            &batch.content_type,
            &email.as_ref().map(Json),
            &Json(&batch.headers),
            &is_whole.then(|| JsValue::from(body)),
        ];
        let insert =
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING";
        if self.sql.run(insert, &row)?.rows_written() == 0.0 {
            return Ok(false);
        }
        for start in (0..event.size).step_by(PIECE_BYTES).filter(|_| !is_whole) {
            let piece = JsValue::from(body.subarray(start as u32, (start + PIECE_BYTES) as u32));
            self.sql.run("INSERT INTO pieces VALUES (?, ?, ?)", &[&seq, &start, &piece])?;
        }
        if let Some(email) = email {
            let insert = "INSERT OR IGNORE INTO email_terms SELECT value, ? FROM json_each(?)";
            self.sql.run(insert, &[&seq, &Json(email_terms(email))])?;
            if email.suppresses() {
                self.sql.run("INSERT INTO outbox VALUES (?)", &[&seq])?;
            }
        }
        Ok(true)
    }

    pub(super) fn probe(&mut self, events: &[(String, Option<String>)]) -> Result<Vec<Acquaintance>> {
        let know = |(key, subject): &(String, Option<String>)| match subject {
            _ if self.holds(key)? => Ok(Acquaintance::HoldsKey),
            Some(subject) if self.is_busy_with(subject)? => Ok(Acquaintance::BusyWithSubject),
            _ => Ok(Acquaintance::Stranger),
        };
        events.iter().map(know).collect()
    }

    fn holds(&self, key: &str) -> Result<bool> {
        Ok(self.sql.value::<Seq>("SELECT seq FROM events WHERE key = ?", &[&stored_key(key)])?.is_some())
    }

    fn is_busy_with(&self, subject: &str) -> Result<bool> {
        let unattempted = "SELECT seq FROM events e WHERE subject = ?1 AND seq > ?2
            AND ?3 IN (SELECT value FROM json_each(targets))
            AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.seq = e.seq AND d.endpoint = ?3) LIMIT 1";
        for endpoint in self.assignment.endpoints().filter(|endpoint| endpoint.settings.ordered) {
            let cursor = self.dispatcher.ledger.lanes.get(&endpoint.id).map_or(0, |lane| lane.cursor);
            if self.sql.first_open(endpoint.id, subject)?.is_some()
                || self.sql.value::<Seq>(unattempted, &[&subject, &cursor, &endpoint.id])?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
