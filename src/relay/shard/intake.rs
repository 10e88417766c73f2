//! Admits new events. A plain one is a single insert, which is also its dedup check.

use super::Engine;
use super::alarm::FLUSH_DELAY;
use super::ledger::new_delivery_bytes;
use super::sift::Sifted;
use super::space::FOR_EVENTS;
use super::tables::{Entry, NewRow, Span, Tables};
use super::tally::MOST_CAUGHT_UP;
use crate::relay::cursor::MAX_SEQ;
use crate::relay::event::{Deposit, NewEvent, Receipt};
use crate::relay::filter::email_terms;
use crate::relay::placement::LookUpAnswer;
use crate::relay::stats::Counts;
use crate::relay::{EndpointId, Millis, Problem, Result, Seq, first_seq_at};

/// About the least that an event's row and index entries take besides its body and headers.
const ROW_BYTES: usize = 256;

/// How many times that least an event can take, with its labels, index entries and the unused part of a page.
const WORST_PACKING: u64 = 4;

/// Events about one subject that are looked at to see whether any is owed. If there are more, one is taken to be.
const MOST_ABOUT_SUBJECT: usize = 32;

impl<T: Tables> Engine<T> {
    /// `offset` is where the deposit's bodies start among those that arrived.
    pub(super) fn store(
        &mut self,
        deposit: &Deposit,
        bodies: &T::Arrived,
        offset: usize,
        now: Millis,
    ) -> Result<Receipt> {
        let layouts = self.assignment.layouts.clone();
        if !layouts.is_subset(&deposit.checked) {
            return Ok(Receipt { accepted: None, layouts, published: None });
        }
        self.fairness.surge.note_request(now);
        let stored = self.insert_deposit(deposit, bodies, offset, now);
        let is_on = |id: &EndpointId| self.assignment.endpoint(*id).is_some_and(|endpoint| endpoint.settings.enabled);
        let is_urgent = stored.iter().flatten().any(|entry| entry.targets.iter().any(is_on));
        // No await comes between, so the alarm commits with the events. A full shard needs it too, to raise its alert.
        self.wake(if is_urgent { now } else { now + FLUSH_DELAY }, now)?;
        Ok(Receipt { accepted: Some(stored?.len()), layouts, published: None })
    }

    pub(super) fn look_up(&self, dedup_key: &str, subject: Option<&str>) -> Result<LookUpAnswer> {
        if self.tables.seq_of(dedup_key)?.is_some() {
            return Ok(LookUpAnswer::HoldsKey);
        }
        for endpoint in self.assignment.endpoints().filter(|endpoint| endpoint.settings.ordered) {
            if let Some(subject) = subject
                && self.owes_about(endpoint.id, subject, MAX_SEQ)?
            {
                return Ok(LookUpAnswer::BusyWithSubject);
            }
        }
        Ok(LookUpAnswer::Unknown)
    }

    /// Whether the endpoint may still be owed an event about the subject from before `before`.
    pub(super) fn owes_about(&self, id: EndpointId, subject: &str, before: Seq) -> Result<bool> {
        if self.tables.first_open(id, subject)?.is_some_and(|first| first.seq < before) {
            return Ok(true);
        }
        let cursor = self.ledger.lanes.get(&id).map_or(0, |lane| lane.cursor);
        let entries = self.tables.entries_about(subject, Span::oldest_between(cursor, before, MOST_ABOUT_SUBJECT))?;
        for entry in entries.iter().filter(|entry| entry.targets.contains(&id)) {
            if self.tables.delivery(entry.seq, id)?.is_none() {
                return Ok(true);
            }
        }
        Ok(entries.len() == MOST_ABOUT_SUBJECT)
    }

    /// Returns the events that were new.
    fn insert_deposit(
        &mut self,
        deposit: &Deposit,
        bodies: &T::Arrived,
        offset: usize,
        now: Millis,
    ) -> Result<Vec<Entry>> {
        self.catch_up(MOST_CAUGHT_UP)?;
        let sifted = self.sift(deposit, bodies, offset);
        let headers: usize = deposit.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        let headers = headers + deposit.shown_headers.as_ref().map_or(0, |shown| shown.0.len());
        let noted: usize = sifted.iter().flat_map(|one| &one.shown_headers).map(|shown| shown.0.len()).sum();
        let least = (deposit.body_bytes() + noted + deposit.events.len() * (headers + ROW_BYTES)) as u64;
        let subjects = deposit.events.iter().map(|event| event.labels.subject.as_deref());
        let reserved: u64 = subjects.zip(&sifted).map(|(subject, one)| reserve(subject, &one.targets)).sum();

        let is_close = !self.has_room(WORST_PACKING * least + reserved, FOR_EVENTS)?;
        // This spares an insert that would only be undone.
        if is_close && !self.has_room(least + reserved, FOR_EVENTS)? {
            self.refuse_unless_all_are_copies(deposit)?;
        }
        let is_one_insert = matches!(deposit.events.as_slice(), [event] if event.labels.email.is_none());
        let stored = if is_one_insert && deposit.claim.is_none() && !is_close {
            self.insert_events(deposit, sifted, bodies, offset, now)?
        } else {
            self.tables.transaction(|| {
                let stored = self.insert_events(deposit, sifted, bodies, offset, now)?;
                if is_close {
                    self.check_size_with(&stored)?;
                }
                Ok(stored)
            })?
        };
        if !stored.is_empty() {
            self.space.add(WORST_PACKING * least);
        }
        self.note_stored(deposit, &stored, now);
        Ok(stored)
    }

    fn refuse_unless_all_are_copies(&self, deposit: &Deposit) -> Result<()> {
        for event in &deposit.events {
            if self.tables.seq_of(&event.key)?.is_none() {
                return Err(Problem::storage_full());
            }
        }
        Ok(())
    }

    /// Near the limit an estimate is not good enough, so the events are written and then measured.
    fn check_size_with(&self, stored: &[Entry]) -> Result<()> {
        let reserved: u64 = stored.iter().map(|entry| reserve(entry.subject.as_deref(), &entry.targets)).sum();
        let size = self.tables.size()? + self.ledger.reserved_bytes() + reserved;
        if stored.is_empty() || size <= self.config.storage_limit { Ok(()) } else { Err(Problem::storage_full()) }
    }

    fn insert_events(
        &self,
        deposit: &Deposit,
        sifted: Vec<Sifted>,
        bodies: &T::Arrived,
        mut offset: usize,
        now: Millis,
    ) -> Result<Vec<Entry>> {
        if let Some((token, key)) = &deposit.claim {
            self.claim_token(token, key, now)?;
        }
        let mut stored: Vec<Entry> = Vec::new();
        for (event, Sifted { targets, shown_headers }) in deposit.events.iter().zip(sifted) {
            let shown_headers = shown_headers.as_ref().or(deposit.shown_headers.as_ref());
            let seq = first_seq_at(self.after_counts(now)).max(stored.last().map_or(self.head, |last| last.seq) + 1);
            let is_new = self
                .tables
                .insert_event(&NewRow { seq, deposit, event, targets: &targets, shown_headers, offset }, bodies)?;
            offset += event.size;
            if !is_new {
                continue;
            }
            if let Some(email) = &event.labels.email {
                self.tables.add_email_terms(seq, &email_terms(&event.labels))?;
                if email.suppresses() {
                    self.tables.add_to_outbox(seq)?;
                }
            }
            let NewEvent { labels, occurred_at, size, .. } = event;
            let subject = labels.subject.clone();
            stored.push(Entry {
                seq,
                layout: deposit.layout,
                subject,
                occurred_at: *occurred_at,
                size: *size,
                targets,
            });
        }
        Ok(stored)
    }

    fn note_stored(&mut self, deposit: &Deposit, stored: &[Entry], now: Millis) {
        for entry in stored {
            if !self.is_behind() {
                self.tally(entry);
            }
            self.head = entry.seq;
        }
        if deposit.publication.is_none() {
            self.note_types(deposit.events.iter().filter_map(|event| event.labels.event_type.as_ref()));
        }
        let duplicates = (deposit.events.len() - stored.len()) as u64;
        if duplicates > 0 {
            self.ledger.count(now, &Counts { duplicates, ..Counts::default() });
        }
        let mut emails = deposit.events.iter().filter_map(|event| event.labels.email.as_ref());
        if !stored.is_empty() && emails.any(|email| email.suppresses()) {
            self.reports.note_new_suppressions();
        }
    }
}

fn reserve(subject: Option<&str>, targets: &[EndpointId]) -> u64 {
    targets.len() as u64 * new_delivery_bytes(subject)
}
