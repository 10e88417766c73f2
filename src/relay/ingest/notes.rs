//! Holds refusals and set-up tokens for the control object. Anyone can cause them, so it is told once a second at most.

use std::collections::BTreeMap;

use serde_json::json;

use crate::relay::calls::TakeNotes;
use crate::relay::log::LogLine;
use crate::relay::memory::SMALL_BODY_BYTES;
use crate::relay::refusals::{Notes, SourceRecord};
use crate::relay::{Millis, SECOND};

const INTERVAL: Millis = SECOND;

#[derive(Default)]
pub struct Notebook {
    sources: BTreeMap<String, SourceRecord>,
    /// When the latest flush is or was due.
    flush_at: Millis,
    is_scheduled: bool,
    diagnosed_at: Millis,
}

impl Notebook {
    /// Returns when the caller is to `flush`, unless an earlier one has been asked to.
    pub fn note(&mut self, source: &str, change: impl FnOnce(&mut SourceRecord), now: Millis) -> Option<Millis> {
        change(self.sources.entry(source.into()).or_default());
        // One that is long overdue will not come: the runtime has cancelled the request that was to make it.
        if self.is_scheduled && now < self.flush_at + 5 * INTERVAL {
            return None;
        }
        (self.is_scheduled, self.flush_at) = (true, now.max(self.flush_at + INTERVAL));
        Some(self.flush_at)
    }

    pub fn flush(&mut self) -> (TakeNotes, Vec<LogLine>) {
        self.is_scheduled = false;
        let (mut notes, mut log) = (BTreeMap::new(), Vec::new());
        for (source, SourceRecord { refusals, setup_token, .. }) in std::mem::take(&mut self.sources) {
            for (code, count) in &refusals.by_code {
                log.push(LogLine::new("refused", json!({ "source": source, "code": code, "count": count })));
            }
            notes.insert(source, Notes { refusals: refusals.entries.into_iter().rev().collect(), setup_token });
        }
        (TakeNotes(notes), log)
    }

    /// Diagnosis hashes a body about a hundred times, so it is rationed.
    pub fn may_diagnose(&mut self, body_bytes: usize, now: Millis) -> bool {
        if body_bytes > SMALL_BODY_BYTES || now - self.diagnosed_at < INTERVAL {
            return false;
        }
        self.diagnosed_at = now;
        true
    }
}
