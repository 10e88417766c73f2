//! The tables of a shard, with about the sizes that SQLite gives their rows.

use std::collections::BTreeMap;
use std::rc::Rc;

use hooksieve::Body;
use hooksieve::relay::audit::{AuditEntry, AuditId};
use hooksieve::relay::carried::ShownHeaders;
use hooksieve::relay::control::SuppressionRow;
use hooksieve::relay::cursor::Order;
use hooksieve::relay::delivery::{Delivery, State};
use hooksieve::relay::event::Labels;
use hooksieve::relay::memory::SMALL_BODY_BYTES;
use hooksieve::relay::quarantined::{QuarantineEntry, RequestHead};
use hooksieve::relay::refusals::SourceRecord;
use hooksieve::relay::sending::event_type::EventType;
use hooksieve::relay::sending::roster::RosterEntry;
use hooksieve::relay::shard::{
    DeliveryCounts, Entry, EventRow, Index, NewRow, OutboxEntry, Routing, Span, StoredBody, StoredHeaders,
    StoredParcel, Tables,
};
use hooksieve::relay::stats::{Counts, Series};
use hooksieve::relay::{EndpointId, Millis, Result, Seq};

use super::disk::{Disk, PAGE_BYTES, Table, Write};

const INDEX_ENTRY_BYTES: usize = 24;

/// SQLite moves the rest of a longer delivery to a page of its own.
const IN_PAGE_BYTES: usize = 1000;

#[derive(Default)]
pub struct Rows {
    pub records: Table<String, String>,
    pub history: Table<(Millis, String), (Counts, Series)>,
    pub events: Table<Seq, Event>,
    pub deliveries: Table<(Seq, EndpointId), Delivery>,
    pub high_waters: Table<(String, EndpointId), (Millis, Seq)>,
    pub postponed: Table<(Millis, Seq), ()>,
    pub email_terms: Table<(String, Seq), ()>,
    pub outbox: Table<Seq, ()>,
    pub answers: Table<String, (String, Millis)>,
    pub tokens: Table<String, (String, Millis)>,
    pub suppressions: Table<String, SuppressionRow>,
    pub audit: Table<AuditId, AuditEntry>,
    pub quarantined: Table<Seq, (QuarantineEntry, RequestHead, Vec<u8>)>,
    pub sources: Table<String, SourceRecord>,
    pub roster: Table<i64, RosterEntry>,
    pub event_types: Table<String, EventType>,
    by_key: Table<String, Seq>,
    by_due_time: Table<(EndpointId, Millis, Seq), ()>,
    in_line: Table<(EndpointId, String, Seq), ()>,
}

#[derive(Clone, Default)]
pub struct Event {
    pub entry: Entry,
    key: String,
    labels: Labels,
    content_type: Option<String>,
    headers: BTreeMap<String, String>,
    shown_headers: Option<ShownHeaders>,
    body: Rc<[u8]>,
    is_erased: bool,
}

pub struct DiskBody {
    bytes: Rc<[u8]>,
    read: Result<()>,
}

impl Body for DiskBody {
    fn bytes(&self) -> &[u8] {
        if self.read.is_ok() { &self.bytes } else { &[] }
    }
}

impl StoredBody for DiskBody {
    fn check_reads(&self) -> Result<()> {
        self.read.clone()
    }

    fn replaced(self, bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), ..self }
    }

    fn slice_from(&self, start: usize) -> Result<Vec<u8>> {
        self.check_reads().map(|()| self.bytes.iter().skip(start).take(SMALL_BODY_BYTES).copied().collect())
    }
}

impl Rows {
    fn deliveries_of(&self, seq: Seq) -> impl Iterator<Item = &Delivery> {
        self.deliveries.range((seq, 0)..(seq + 1, 0)).map(|(_, (delivery, _))| delivery)
    }

    fn is_in(&self, index: &Index, Event { entry, labels, .. }: &Event) -> bool {
        let mut states = self.deliveries_of(entry.seq).map(|delivery| delivery.state);
        match index {
            Index::All => true,
            Index::Emails => labels.email.is_some(),
            Index::SenderId(id) => labels.sender_id.as_ref() == Some(id),
            Index::Subject(subject) => labels.subject.as_ref() == Some(subject),
            Index::EmailTerm(term) => self.email_terms.contains_key(&(term.clone(), entry.seq)),
            Index::Failed => states.any(|state| matches!(state, State::Failed | State::Cancelled)),
            Index::OpenOrAfter(seq) => entry.seq > *seq || states.any(State::is_open),
            Index::UnfinishedOrAfter(seq) => entry.seq > *seq || states.any(|state| state != State::Delivered),
        }
    }

    fn routing(&self, entry: &Entry) -> Routing {
        let ended = self.deliveries_of(entry.seq).filter(|delivery| !delivery.state.is_open());
        Routing {
            targets: entry.targets.clone(),
            endings: ended.map(|delivery| (delivery.endpoint, delivery.state)).collect(),
        }
    }
}

impl Disk {
    fn event<T>(&self, seq: Seq, part: impl FnOnce(&Event) -> T) -> Result<Option<T>> {
        self.usage.borrow_mut().events_read += 1;
        Ok(self.read()?.events.get(&seq).map(|(event, _)| part(event)))
    }

    fn select<T>(&self, index: &Index, span: Span, part: impl Fn(&Rows, &Event) -> T) -> Result<Vec<T>> {
        let rows = self.read()?;
        let within = rows.events.range(span.after + 1..span.before.max(span.after + 1));
        let found = within.map(|(_, (event, _))| event).filter(|event| rows.is_in(index, event));
        let found: Vec<_> = match span.order {
            Order::Asc => found.take(span.limit).collect(),
            Order::Desc => found.rev().take(span.limit).collect(),
        };
        self.usage.borrow_mut().events_read += found.len();
        Ok(found.into_iter().map(|event| part(&rows, event)).collect())
    }

    fn set_delivery(&self, seq: Seq, endpoint: EndpointId, delivery: Option<&Delivery>) {
        let former = self.rows().deliveries.get(&(seq, endpoint)).map(|(old, _)| (old.state, old.subject.clone()));
        let index = |state: State, subject: Option<String>, is_added: bool| {
            if let State::Due(at) = state {
                let entry = is_added.then_some(((), INDEX_ENTRY_BYTES));
                self.set(|rows| &mut rows.by_due_time, (endpoint, at, seq), entry);
            }
            if let Some(subject) = subject.filter(|_| state.is_open()) {
                let entry = is_added.then_some(((), 2 * INDEX_ENTRY_BYTES + subject.len()));
                self.set(|rows| &mut rows.in_line, (endpoint, subject, seq), entry);
            }
        };
        if let Some((state, subject)) = former {
            index(state, subject, false);
        }
        let row = delivery.map(|delivery| {
            index(delivery.state, delivery.subject.clone(), true);
            let bytes = delivery.size() + delivery.subject.as_ref().map_or(0, String::len) + 40;
            (
                delivery.clone(),
                if bytes > IN_PAGE_BYTES { 500 + (bytes - 500).next_multiple_of(PAGE_BYTES) } else { bytes },
            )
        });
        self.set(|rows| &mut rows.deliveries, (seq, endpoint), row);
    }

    fn delete_high_waters(&self, seq: Seq) -> Result<()> {
        let mut marks = self.read()?.high_waters.clone().into_iter().filter(|(_, ((_, set_by), _))| *set_by == seq);
        marks.try_for_each(|(key, _)| self.write(|| self.set(|rows| &mut rows.high_waters, key, None)))
    }

    fn set_email_terms(&self, seq: Seq, terms: &[String], is_added: bool) -> Result<()> {
        self.write(|| {
            for term in terms {
                let row = is_added.then_some(((), INDEX_ENTRY_BYTES + term.len()));
                self.set(|rows| &mut rows.email_terms, (term.clone(), seq), row);
            }
        })
    }
}

impl Tables for Disk {
    type Arrived = [u8];
    type Body = DiskBody;

    fn copy_of(bodies: &[u8], offset: usize, size: usize) -> Vec<u8> {
        bodies[offset..offset + size].into()
    }

    fn insert_event(&self, row: &NewRow, bodies: &[u8]) -> Result<bool> {
        let &NewRow { seq, deposit, event, targets, shown_headers, offset } = row;
        if self.seq_of(&event.key)?.is_some() {
            return Ok(false);
        }
        assert!(!self.rows().events.contains_key(&seq), "two events have one number");
        let (layout, subject, size) = (deposit.layout, event.labels.subject.clone(), event.size);
        let body: Rc<[u8]> = bodies[offset..offset + size].into();
        let headers: usize = deposit.headers.iter().map(|(name, value)| name.len() + value.len() + 6).sum();
        let headers = headers + shown_headers.map_or(0, |shown| shown.0.len());
        let bytes = size + headers + event.key.len() + 2 * subject.as_ref().map_or(0, String::len) + 150;
        let row = Event {
            entry: Entry { seq, layout, subject, occurred_at: event.occurred_at, size, targets: targets.into() },
            key: event.key.clone(),
            labels: event.labels.clone(),
            content_type: deposit.content_type.clone(),
            headers: deposit.headers.clone(),
            shown_headers: shown_headers.cloned(),
            body: body.clone(),
            is_erased: false,
        };
        self.write(|| {
            self.set(|rows| &mut rows.events, seq, Some((row, bytes)));
            self.set(|rows| &mut rows.by_key, event.key.clone(), Some((seq, INDEX_ENTRY_BYTES + event.key.len())));
            self.note(Write::Event { seq, layout, body });
        })?;
        Ok(true)
    }

    fn seq_of(&self, dedup_key: &str) -> Result<Option<Seq>> {
        Ok(self.read()?.by_key.get(dedup_key).map(|(seq, _)| *seq))
    }

    fn oldest_seq(&self) -> Result<Option<Seq>> {
        Ok(self.read()?.events.keys().next().copied())
    }

    fn newest_seq(&self) -> Result<Option<Seq>> {
        Ok(self.read()?.events.keys().next_back().copied())
    }

    fn entry(&self, seq: Seq) -> Result<Option<Entry>> {
        self.event(seq, |event| event.entry.clone())
    }

    fn entries(&self, span: Span) -> Result<Vec<Entry>> {
        self.select(&Index::All, span, |_, event| event.entry.clone())
    }

    fn entries_about(&self, subject: &str, span: Span) -> Result<Vec<Entry>> {
        self.select(&Index::Subject(subject.into()), span, |_, event| event.entry.clone())
    }

    fn set_targets(&self, seq: Seq, targets: &[EndpointId]) -> Result<()> {
        let (mut event, bytes) = self.rows().events[&seq].clone();
        event.entry.targets = targets.into();
        self.write(|| self.set(|rows| &mut rows.events, seq, Some((event, bytes))))
    }

    fn parcel(&self, seq: Seq) -> Result<Option<StoredParcel<DiskBody>>> {
        let read = self.begin_statement();
        self.event(seq, |event| StoredParcel {
            dedup_key: event.key.clone(),
            sender_id: event.labels.sender_id.clone(),
            event_type: event.labels.event_type.clone(),
            content_type: event.content_type.clone(),
            headers: event.headers.clone(),
            body: DiskBody { bytes: event.body.clone(), read },
            is_erased: event.is_erased,
        })
    }

    fn routing(&self, seq: Seq) -> Result<Option<Routing>> {
        self.event(seq, |event| self.rows().routing(&event.entry))
    }

    fn headers(&self, seq: Seq) -> Result<Option<StoredHeaders>> {
        self.event(seq, |event| StoredHeaders { forwarded: event.headers.clone(), shown: event.shown_headers.clone() })
    }

    fn email_labels(&self, seq: Seq) -> Result<Option<Labels>> {
        Ok(self.event(seq, |event| event.labels.clone())?.filter(|labels| labels.email.is_some()))
    }

    fn search(&self, index: &Index, span: Span) -> Result<Vec<EventRow>> {
        self.select(index, span, |rows, Event { entry, key, labels, content_type, is_erased, .. }| EventRow {
            seq: entry.seq,
            dedup_key: key.clone(),
            labels: labels.clone(),
            occurred_at: entry.occurred_at,
            content_type: content_type.clone(),
            size: entry.size,
            routing: rows.routing(entry),
            is_erased: *is_erased,
        })
    }

    fn delete_event(&self, &Entry { seq, .. }: &Entry) -> Result<()> {
        let key = self.rows().events[&seq].0.key.clone();
        self.write(|| {
            self.set(|rows| &mut rows.events, seq, None);
            self.set(|rows| &mut rows.by_key, key, None);
            self.note(Write::Deletion(seq));
        })?;
        let endpoints: Vec<_> = self.rows().deliveries_of(seq).map(|delivery| delivery.endpoint).collect();
        for endpoint in endpoints {
            self.write(|| self.set_delivery(seq, endpoint, None))?;
        }
        self.delete_high_waters(seq)
    }

    fn erase_event(&self, &Entry { seq, layout, ref targets, .. }: &Entry) -> Result<()> {
        let key = self.rows().events[&seq].0.key.clone();
        let (entry, bytes) = (Entry { seq, layout, targets: targets.clone(), ..Entry::default() }, key.len() + 100);
        let row = Event { entry, key, is_erased: true, ..Event::default() };
        self.write(|| {
            self.set(|rows| &mut rows.events, seq, Some((row, bytes)));
            self.set(|rows| &mut rows.outbox, seq, None);
            self.note(Write::Erasure(seq));
        })?;
        self.delete_high_waters(seq)
    }

    fn erase_body(&self, entry: &Entry) -> Result<()> {
        let old = self.rows().events[&entry.seq].0.clone();
        let (entry, headers) = (Entry { size: 0, ..entry.clone() }, BTreeMap::new());
        let row = Event { entry, headers, body: Rc::default(), is_erased: true, ..old };
        self.write(|| self.set(|rows| &mut rows.events, row.entry.seq, Some((row, 200))))
    }

    fn delivery_counts(&self, _: EndpointId, _: Span) -> Result<DeliveryCounts> {
        panic!("statistics are one SQL statement, which tests/gateway runs")
    }

    fn delivery(&self, seq: Seq, endpoint: EndpointId) -> Result<Option<Delivery>> {
        Ok(self.read()?.deliveries.get(&(seq, endpoint)).map(|(delivery, _)| delivery.clone()))
    }

    fn save_delivery(&self, delivery: &Delivery) -> Result<()> {
        self.write(|| {
            self.set_delivery(delivery.seq, delivery.endpoint, Some(delivery));
            self.note(Write::Delivery(Box::new(delivery.clone())));
        })
    }

    fn soonest(&self, endpoint: EndpointId, limit: usize) -> Result<Vec<(Millis, Seq)>> {
        let rows = self.read()?;
        let scheduled = rows.by_due_time.range((endpoint, 0, 0)..(endpoint + 1, 0, 0));
        Ok(scheduled.take(limit).map(|((_, at, seq), _)| (*at, *seq)).collect())
    }

    fn first_open(&self, endpoint: EndpointId, subject: &str) -> Result<Option<Delivery>> {
        let rows = self.read()?;
        let first = rows.in_line.range((endpoint, subject.into(), 0)..(endpoint, subject.into(), Seq::MAX)).next();
        Ok(first.map(|((_, _, seq), _)| rows.deliveries[&(*seq, endpoint)].0.clone()))
    }

    fn with_open_deliveries(&self, after: Seq, limit: usize) -> Result<Vec<Seq>> {
        let index = Index::OpenOrAfter(Seq::MAX);
        self.select(&index, Span::oldest_between(after, Seq::MAX, limit), |_, event| event.entry.seq)
    }

    fn high_water(&self, endpoint: EndpointId, subject: &str) -> Result<Option<Millis>> {
        Ok(self.read()?.high_waters.get(&(subject.into(), endpoint)).map(|((time, _), _)| *time))
    }

    fn set_high_water(&self, endpoint: EndpointId, subject: &str, occurred_at: Millis, seq: Seq) -> Result<()> {
        let row = ((occurred_at, seq), INDEX_ENTRY_BYTES + subject.len());
        self.write(|| self.set(|rows| &mut rows.high_waters, (subject.into(), endpoint), Some(row)))
    }

    fn postpone(&self, used_at: Millis, seq: Seq) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.postponed, (used_at, seq), Some(((), INDEX_ENTRY_BYTES))))
    }

    fn postponed_before(&self, time: Millis, limit: usize) -> Result<Vec<(Millis, Seq)>> {
        Ok(self.read()?.postponed.range(..(time, 0)).take(limit).map(|(key, _)| *key).collect())
    }

    fn delete_postponed(&self, used_at: Millis, seq: Seq) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.postponed, (used_at, seq), None))
    }

    fn first_with_term(&self, term: &str, span: Span) -> Result<Option<Seq>> {
        let found =
            self.select(&Index::EmailTerm(term.into()), Span { limit: 1, ..span }, |_, event| event.entry.seq)?;
        Ok(found.first().copied())
    }

    fn add_email_terms(&self, seq: Seq, terms: &[String]) -> Result<()> {
        self.set_email_terms(seq, terms, true)
    }

    fn delete_email_terms(&self, seq: Seq, terms: &[String]) -> Result<()> {
        self.set_email_terms(seq, terms, false)
    }

    fn add_to_outbox(&self, seq: Seq) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.outbox, seq, Some(((), INDEX_ENTRY_BYTES))))
    }

    fn is_in_outbox(&self, seq: Seq) -> Result<bool> {
        Ok(self.read()?.outbox.contains_key(&seq))
    }

    fn outbox(&self, limit: usize) -> Result<Vec<OutboxEntry>> {
        let rows = self.read()?;
        let entry = |seq: &Seq| {
            let (event, _) = rows.events.get(seq)?;
            Some(OutboxEntry {
                seq: *seq,
                dedup_key: event.key.clone(),
                occurred_at: event.entry.occurred_at,
                email: event.labels.email.clone()?,
            })
        };
        Ok(rows.outbox.keys().filter_map(entry).take(limit).collect())
    }

    fn clear_outbox_through(&self, seq: Seq) -> Result<()> {
        let cleared: Vec<_> = self.rows().outbox.range(..=seq).map(|(seq, _)| *seq).collect();
        self.write(|| cleared.into_iter().for_each(|seq| self.set(|rows| &mut rows.outbox, seq, None)))
    }

    fn token(&self, token: &str) -> Result<Option<String>> {
        Ok(self.read()?.tokens.get(token).map(|((bound_to, _), _)| bound_to.clone()))
    }

    fn add_token(&self, token: &str, bound_to: &str, now: Millis) -> Result<()> {
        let row = ((bound_to.into(), now), 2 * token.len() + bound_to.len() + INDEX_ENTRY_BYTES);
        self.write(|| self.set(|rows| &mut rows.tokens, token.into(), Some(row)))
    }

    fn delete_tokens_before(&self, time: Millis, limit: usize) -> Result<bool> {
        let old = self.read()?.tokens.clone().into_iter().filter(|(_, ((_, at), _))| *at < time);
        let old: Vec<_> = old.take(limit).collect();
        for (token, _) in &old {
            self.write(|| self.set(|rows| &mut rows.tokens, token.clone(), None))?;
        }
        Ok(!old.is_empty())
    }
}
