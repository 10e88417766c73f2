//! What the engine asks of a shard's tables. Each method is one indexed statement, or a few, and decides nothing.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Body;
use crate::email::Email;
use crate::relay::carried::ShownHeaders;
use crate::relay::cursor::Order;
use crate::relay::delivery::{Delivery, State};
use crate::relay::event::{Deposit, Labels, NewEvent};
use crate::relay::storage::Storage;
use crate::relay::{EndpointId, Millis, Result, Seq};

pub trait Tables: Storage {
    /// The bodies that came with a call, one after another. They stay wherever the driver keeps them.
    type Arrived: ?Sized;
    type Body: StoredBody;

    fn copy_of(bodies: &Self::Arrived, offset: usize, size: usize) -> Vec<u8>;

    /// Stores the whole event or nothing. False if its key is there already.
    fn insert_event(&self, row: &NewRow, bodies: &Self::Arrived) -> Result<bool>;
    fn seq_of(&self, dedup_key: &str) -> Result<Option<Seq>>;
    fn oldest_seq(&self) -> Result<Option<Seq>>;
    fn newest_seq(&self) -> Result<Option<Seq>>;
    fn entry(&self, seq: Seq) -> Result<Option<Entry>>;
    fn entries(&self, span: Span) -> Result<Vec<Entry>>;
    fn entries_about(&self, subject: &str, span: Span) -> Result<Vec<Entry>>;
    fn set_targets(&self, seq: Seq, targets: &[EndpointId]) -> Result<()>;
    fn parcel(&self, seq: Seq) -> Result<Option<StoredParcel<Self::Body>>>;
    fn routing(&self, seq: Seq) -> Result<Option<Routing>>;
    fn headers(&self, seq: Seq) -> Result<Option<StoredHeaders>>;
    /// Only `email` and `heading` are filled in.
    fn email_labels(&self, seq: Seq) -> Result<Option<Labels>>;
    fn search(&self, index: &Index, span: Span) -> Result<Vec<EventRow>>;
    /// With its body, its deliveries, and any high-water mark that it set.
    fn delete_event(&self, entry: &Entry) -> Result<()>;
    /// Leaves its key, layout, targets and deliveries. Its high-water marks and its place in the outbox go too.
    fn erase_event(&self, entry: &Entry) -> Result<()>;
    /// Takes only its body and the headers that go along. It counts as erased too.
    fn erase_body(&self, entry: &Entry) -> Result<()>;

    fn delivery(&self, seq: Seq, endpoint: EndpointId) -> Result<Option<Delivery>>;
    fn save_delivery(&self, delivery: &Delivery) -> Result<()>;
    fn delivery_counts(&self, endpoint: EndpointId, span: Span) -> Result<DeliveryCounts>;
    /// When the endpoint's scheduled deliveries are due, soonest first.
    fn soonest(&self, endpoint: EndpointId, limit: usize) -> Result<Vec<(Millis, Seq)>>;
    /// The oldest stored delivery about a subject that is still open.
    fn first_open(&self, endpoint: EndpointId, subject: &str) -> Result<Option<Delivery>>;
    /// The events beyond `after` that have an open, stored delivery to any endpoint, oldest first.
    fn with_open_deliveries(&self, after: Seq, limit: usize) -> Result<Vec<Seq>>;

    /// The latest own time of the events about a subject that an ordered endpoint has taken.
    fn high_water(&self, endpoint: EndpointId, subject: &str) -> Result<Option<Millis>>;
    fn set_high_water(&self, endpoint: EndpointId, subject: &str, occurred_at: Millis, seq: Seq) -> Result<()>;

    /// Notes an old event that was still in use at `used_at`, so that expiry comes back to it.
    fn postpone(&self, used_at: Millis, seq: Seq) -> Result<()>;
    /// Earliest first.
    fn postponed_before(&self, time: Millis, limit: usize) -> Result<Vec<(Millis, Seq)>>;
    fn delete_postponed(&self, used_at: Millis, seq: Seq) -> Result<()>;

    /// The first event with this term, from the end of the span that its order starts at.
    fn first_with_term(&self, term: &str, span: Span) -> Result<Option<Seq>>;
    fn add_email_terms(&self, seq: Seq, terms: &[String]) -> Result<()>;
    fn delete_email_terms(&self, seq: Seq, terms: &[String]) -> Result<()>;

    /// The outbox lists the events whose recipients the control object has yet to suppress.
    fn add_to_outbox(&self, seq: Seq) -> Result<()>;
    fn is_in_outbox(&self, seq: Seq) -> Result<bool>;
    fn outbox(&self, limit: usize) -> Result<Vec<OutboxEntry>>;
    fn clear_outbox_through(&self, seq: Seq) -> Result<()>;

    /// What the token is bound to.
    fn token(&self, token: &str) -> Result<Option<String>>;
    fn add_token(&self, token: &str, bound_to: &str, now: Millis) -> Result<()>;
    /// Says whether there were any.
    fn delete_tokens_before(&self, time: Millis, limit: usize) -> Result<bool>;
}

/// A large body is read only as it is hashed or sent, and `Body` has no way to report that a read failed.
pub trait StoredBody: Body {
    /// Fails if any read so far has.
    fn check_reads(&self) -> Result<()>;
    /// As much from `start` on as may be held at once, and nothing at the end.
    fn slice_from(&self, start: usize) -> Result<Vec<u8>>;
    /// These bytes in its place, held whole.
    fn replaced(self, bytes: Vec<u8>) -> Self;
}

pub struct NewRow<'a> {
    pub seq: Seq,
    pub deposit: &'a Deposit,
    pub event: &'a NewEvent,
    pub targets: &'a [EndpointId],
    /// The deposit's, with any note about this event.
    pub shown_headers: Option<&'a ShownHeaders>,
    /// Where its body starts among those that arrived.
    pub offset: usize,
}

/// What scheduling needs to know of an event.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entry {
    pub seq: Seq,
    pub layout: u16,
    pub subject: Option<String>,
    pub occurred_at: Option<Millis>,
    pub size: usize,
    /// The endpoints that wanted it on arrival, and those that it was replayed to.
    pub targets: Vec<EndpointId>,
}

pub struct StoredParcel<Body> {
    pub dedup_key: String,
    pub sender_id: Option<String>,
    pub event_type: Option<String>,
    pub content_type: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub body: Body,
    pub is_erased: bool,
}

#[derive(Default)]
pub struct StoredHeaders {
    pub forwarded: BTreeMap<String, String>,
    /// Earlier releases kept none.
    pub shown: Option<ShownHeaders>,
}

/// An event as a search finds it.
pub struct EventRow {
    pub seq: Seq,
    pub dedup_key: String,
    pub labels: Labels,
    pub occurred_at: Option<Millis>,
    pub content_type: Option<String>,
    pub size: usize,
    pub routing: Routing,
    pub is_erased: bool,
}

/// Where an event is to go, and how far it has got.
#[derive(Default)]
pub struct Routing {
    pub targets: Vec<EndpointId>,
    /// The deliveries that are no longer open.
    pub endings: BTreeMap<EndpointId, State>,
}

/// Of a span's events, for one endpoint.
#[derive(Default, Deserialize)]
pub struct DeliveryCounts {
    pub events: usize,
    /// Those that it is among the targets of, and of those, the ones with a stored delivery.
    pub routed: usize,
    pub stored: usize,
    pub delivered: usize,
    pub cancelled: usize,
    /// Open, and owed a send after a replay.
    pub replaying: usize,
}

pub struct OutboxEntry {
    pub seq: Seq,
    pub dedup_key: String,
    pub occurred_at: Option<Millis>,
    pub email: Email,
}

/// Up to `limit` events that lie strictly between two places in the log, from the end that `order` starts at.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub after: Seq,
    pub before: Seq,
    pub order: Order,
    pub limit: usize,
}

/// Which events a search looks at.
#[derive(Debug, Clone, PartialEq)]
pub enum Index {
    All,
    Emails,
    SenderId(String),
    Subject(String),
    EmailTerm(String),
    /// Those with a failed delivery, and perhaps those with a cancelled one.
    Failed,
    /// Those with an open, stored delivery, and all beyond this place, which may have an open one that is not stored.
    OpenOrAfter(Seq),
    /// Those of both `Failed` and `OpenOrAfter`.
    UnfinishedOrAfter(Seq),
}

impl Routing {
    pub fn set(&mut self, endpoint: EndpointId, state: State) {
        if !self.targets.contains(&endpoint) {
            self.targets.push(endpoint);
        }
        self.endings.remove(&endpoint);
        if !state.is_open() {
            self.endings.insert(endpoint, state);
        }
    }
}

impl Span {
    pub fn oldest_between(after: Seq, before: Seq, limit: usize) -> Self {
        Self { after, before, order: Order::Asc, limit }
    }

    pub fn newest_between(after: Seq, before: Seq, limit: usize) -> Self {
        Self { after, before, order: Order::Desc, limit }
    }
}
