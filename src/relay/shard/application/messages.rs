//! Shows an application's messages and what has become of them, and expunges one.

use serde_json::{Map, Value, json};

use crate::Body;
use crate::relay::cursor::Order;
use crate::relay::delivery::{State, Status};
use crate::relay::sending::ask::{Ask, Reply, fields_of};
use crate::relay::sending::ids;
use crate::relay::sending::message::{MessageFilter, MessageNote, MessageStatus, MessageView, payload_view, timestamp};
use crate::relay::sending::page::Page;
use crate::relay::shard::fate::Destination;
use crate::relay::shard::search::Found;
use crate::relay::shard::tally::MOST_CAUGHT_UP;
use crate::relay::shard::{Engine, Index, StoredBody, Tables};
use crate::relay::text::format_time;
use crate::relay::{Millis, Problem, Result, Seq};

/// As Svix shows a payload that has been expunged.
const EXPUNGED: &[u8] = br#"{"expired":true}"#;

type More = Map<String, Value>;

impl<T: Tables> Engine<T> {
    pub(super) fn message_of(&self, ask: &Ask) -> Result<Found> {
        let name = &ask.names.message;
        let seq = match ids::seq_of_message(&self.application()?.id, name) {
            Some(seq) => Some(seq),
            None => self.seq_of_event_id(name)?,
        };
        let found = seq.map(|seq| self.candidate_at(&Default::default(), seq)).transpose()?;
        found.flatten().ok_or_else(|| Problem::not_found("message"))
    }

    pub(super) fn note_of(&self, seq: Seq) -> Result<MessageNote> {
        Ok(self.tables.headers(seq)?.and_then(|headers| headers.shown?.note()).unwrap_or_default())
    }

    pub(super) fn get_message(&self, ask: &Ask) -> Result<Reply> {
        let (found, with_content) = (self.message_of(ask)?, MessageFilter::take(&mut ask.query())?.with_content);
        Reply::ok(&self.message_view(&found, with_content, self.overall_status(&found)?)?)
    }

    pub(super) fn list_messages(&self, ask: &Ask) -> Result<Reply> {
        let only_failing = MessageFilter::take(&mut ask.query())?.only_failing;
        let index = if only_failing { Index::UnfinishedOrAfter(self.head) } else { Index::All };
        self.page_of_messages(ask, &index, |found| {
            let mut is_listed = !only_failing;
            for destination in found.fate.0.iter().filter(|destination| only_failing && !destination.is_deleted) {
                is_listed |= self.has_failed(found.seq, destination.id)?;
            }
            is_listed.then(|| self.overall_status(found)).transpose()
        })
    }

    pub(super) fn list_endpoint_messages(&self, ask: &Ask) -> Result<Reply> {
        let (id, filter) = (self.endpoint_of(ask)?.id, MessageFilter::take(&mut ask.query())?);
        let index = match filter.status {
            _ if filter.only_failing => Index::UnfinishedOrAfter(self.head),
            Some(MessageStatus::Fail | MessageStatus::Canceled) => Index::Failed,
            Some(MessageStatus::Sending) => Index::OpenOrAfter(self.head),
            Some(MessageStatus::Pending) => {
                Index::OpenOrAfter(self.ledger.lanes.get(&id).map_or(0, |lane| lane.cursor))
            }
            Some(MessageStatus::Success) | None => Index::All,
        };
        self.page_of_messages(ask, &index, |found| {
            let Some(destination) = found.fate.0.iter().find(|destination| destination.id == id) else {
                return Ok(None);
            };
            let (status, fields) = self.progress(found.seq, destination)?;
            let is_listed = filter.status.is_none_or(|wanted| wanted == status)
                && (!filter.only_failing || self.has_failed(found.seq, id)?);
            Ok(is_listed.then_some(fields))
        })
    }

    pub(super) fn list_destinations(&self, ask: &Ask) -> Result<Reply> {
        let (Found { seq, fate, .. }, mut page) = (self.message_of(ask)?, Page::new(&mut ask.query(), Order::Desc)?);
        let existing =
            fate.0.iter().filter_map(|one| Some((one.name.clone(), (one, self.assignment.endpoint(one.id)?))));
        page.add_all(existing.collect(), |(destination, endpoint)| {
            let mut view = fields_of(self.endpoint_view(endpoint));
            view.extend(self.progress(seq, destination)?.1);
            Ok(view)
        })?;
        page.into_reply()
    }

    /// With its payload gone it can never be sent, so what is still owed is cancelled.
    pub(super) fn expunge_message(&mut self, ask: &Ask, now: Millis) -> Result<Reply> {
        self.catch_up(MOST_CAUGHT_UP)?;
        let Found { seq, fate, .. } = self.message_of(ask)?;
        if seq > self.ledger.tallied {
            return Err(Problem::unavailable("The application is still starting. Try again shortly."));
        }
        let entry = self.tables.entry(seq)?.ok_or_else(|| Problem::not_found("message"))?;
        self.atomically(now, |engine| {
            for destination in fate.0.iter().filter(|destination| destination.status.is_open()) {
                engine.cancel(&entry, destination.id, now)?;
            }
            engine.erase_deliveries(&entry, now)?;
            engine.tables.erase_body(&entry)
        })?;
        self.wake_for_work(now).map(|()| Reply::NO_CONTENT)
    }

    pub(super) fn message_view(&self, found: &Found, with_content: bool, more: More) -> Result<MessageView> {
        let Found { seq, event, .. } = found;
        let payload = if with_content && !event.erased {
            let body = self.parcel(*seq)?.body;
            let view = payload_view(Some(body.bytes()));
            body.check_reads().and(view)?
        } else {
            payload_view(with_content.then_some(EXPUNGED))?
        };
        let MessageNote { channels, tags, .. } = self.note_of(*seq)?;
        let (event_type, event_id) = (event.labels.event_type.clone(), event.labels.sender_id.clone());
        let (id, timestamp) = (event.id.clone(), timestamp(*seq));
        Ok(MessageView { id, event_type, event_id, channels, tags, timestamp, payload, more })
    }

    /// `select` gives what else to show of a message, or nothing to leave it out.
    fn page_of_messages(
        &self,
        ask: &Ask,
        index: &Index,
        select: impl Fn(&Found) -> Result<Option<More>>,
    ) -> Result<Reply> {
        let mut query = ask.query();
        let (mut page, filter) = (Page::new(&mut query, Order::Desc)?, MessageFilter::take(&mut query)?);
        let application = &self.application()?.id;
        let start =
            page.start.as_ref().map(|id| ids::seq_of_message(application, id).ok_or_else(Page::unknown_iterator));
        let start = start.transpose()?;
        self.fill(ask, &mut page, index, (filter.after, filter.before), start, |page, found| {
            let more = if self.is_included(&filter, found)? { select(found)? } else { None };
            match more {
                Some(more) => {
                    page.add(found.event.id.clone(), || self.message_view(found, filter.with_content, more))?
                }
                None => page.pass(found.event.id.clone()),
            }
            Ok(())
        })?;
        // Given only `after`, Svix starts with the oldest, and its users go on by `prevIterator`. They must miss nothing.
        let is_catching_up = filter.after > 0 && !ask.query.contains_key("before") && !page.is_done;
        if start.is_none() && (is_catching_up || page.first.is_none()) {
            page.first = Some(self.event_id(filter.after));
        }
        page.into_reply()
    }

    fn overall_status(&self, found: &Found) -> Result<More> {
        let mut worst = None;
        for destination in found.fate.0.iter().filter(|destination| !destination.is_deleted) {
            worst = worst.max(Some(self.progress(found.seq, destination)?.0));
        }
        Ok(fields_of(json!({ "deliveryStatus": worst })))
    }

    /// Of one delivery: its status, and that as fields, with the time of its next attempt.
    fn progress(&self, seq: Seq, destination: &Destination) -> Result<(MessageStatus, More)> {
        let stored = if destination.status.is_open() { self.tables.delivery(seq, destination.id)? } else { None };
        let next_attempt = match stored.as_ref().map(|delivery| delivery.state) {
            Some(State::Due(at)) if destination.status == Status::Pending => {
                format_time(at.max(self.ledger.lanes.get(&destination.id).map_or(0, |lane| lane.paused_until)))
            }
            _ => None,
        };
        let status = MessageStatus::of(destination.status, stored.as_ref());
        let mut fields = status.fields();
        fields.insert("nextAttempt".into(), next_attempt.into());
        Ok((status, fields))
    }
}
