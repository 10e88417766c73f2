//! The types of event that a shard has seen, to be suggested where a type is typed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Engine;
use super::tables::{Index, Span, Tables};
use crate::relay::cursor::MAX_SEQ;
use crate::relay::{Result, storage};

const RECORD: &str = "seen_types";

/// Some senders' types hold ids, and each new one is a write. A longer one is not worth suggesting.
const MOST_TYPES: usize = 300;
const MAX_TYPE_BYTES: usize = 100;

/// Of the events that were stored before types were noted.
const MOST_LOOKED_BACK: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SeenTypes {
    types: BTreeSet<String>,
    has_looked_back: bool,
}

impl SeenTypes {
    pub fn load(tables: &impl Tables) -> Result<Self> {
        storage::load(tables, RECORD)
    }

    /// Says whether any was new.
    fn add<'a>(&mut self, types: impl Iterator<Item = &'a String>) -> bool {
        let before = self.types.len();
        for event_type in types.filter(|event_type| event_type.len() <= MAX_TYPE_BYTES) {
            if self.types.len() < MOST_TYPES && !self.types.contains(event_type) {
                self.types.insert(event_type.clone());
            }
        }
        self.types.len() > before
    }
}

impl<T: Tables> Engine<T> {
    pub(super) fn note_types<'a>(&mut self, types: impl Iterator<Item = &'a String>) {
        if self.seen_types.add(types) {
            self.save_seen_types();
        }
    }

    pub(super) fn types(&mut self) -> Result<BTreeSet<String>> {
        if !self.seen_types.has_looked_back {
            let newest = self.tables.search(&Index::All, Span::newest_between(0, MAX_SEQ, MOST_LOOKED_BACK))?;
            self.seen_types.add(newest.iter().filter_map(|row| row.labels.event_type.as_ref()));
            self.seen_types.has_looked_back = true;
            self.save_seen_types();
        }
        Ok(self.seen_types.types.clone())
    }

    /// A suggestion is not worth failing a call for.
    fn save_seen_types(&self) {
        let _ = storage::save(&self.tables, RECORD, &self.seen_types);
    }
}
