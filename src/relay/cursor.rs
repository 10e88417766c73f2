//! Event ids, and pages that span shards.
//!
//! A cursor holds a position in each shard's log, so following it relies on no clocks agreeing.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::placement::MAX_SHARDS_IN_ALL;
use super::{Problem, Seq, ShardNumber, invalid};

/// Numbers reach SQLite as doubles.
pub const MAX_SEQ: Seq = (1 << 53) - 1;

/// Sorts by time of arrival, as text too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventId {
    pub seq: Seq,
    pub shard: ShardNumber,
}

impl EventId {
    pub fn parse(text: &str) -> Option<Self> {
        let (seq, shard) = text.strip_prefix("evt_").filter(|digits| digits.len() == 18)?.split_at_checked(14)?;
        Some(Self { seq: parse_seq(seq)?, shard: parse_shard(shard)? })
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "evt_{:014x}{:04x}", self.seq, self.shard)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Asc,
    Desc,
}

impl Order {
    /// Lower for what is listed sooner.
    fn rank(self, id: EventId) -> (Seq, i32) {
        match self {
            Self::Asc => (id.seq, id.shard.into()),
            Self::Desc => (-id.seq, -i32::from(id.shard)),
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Asc => "a1_",
            Self::Desc => "d1_",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cursor {
    order: Order,
    /// The position in any shard that has none of its own.
    base: Seq,
    positions: BTreeMap<ShardNumber, Seq>,
}

/// What one shard found beyond its position.
#[derive(Debug, Serialize, Deserialize)]
pub struct Slice<T> {
    pub items: Vec<(Seq, T)>,
    /// The last position examined, if the shard stopped before the end.
    pub stopped_at: Option<Seq>,
    /// Its newest event.
    pub head: Seq,
}

pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Cursor,
    pub more: bool,
    /// Leads to what arrives from now on.
    pub latest: Cursor,
}

impl Cursor {
    pub fn start(order: Order) -> Self {
        Self { order, base: if order == Order::Asc { 0 } else { MAX_SEQ }, positions: BTreeMap::new() }
    }

    /// Takes a cursor or an event's id.
    pub fn parse(text: &str, order: Order) -> Result<Self, Problem> {
        let cursor = EventId::parse(text).map(|id| Self::beyond(id, order)).or_else(|| {
            let mut parts = text.strip_prefix(order.prefix())?.split('_');
            let base = parse_seq(parts.next()?)?;
            let position =
                |part: &str| part.split_once('-').and_then(|(shard, seq)| parse_shard(shard).zip(parse_seq(seq)));
            Some(Self { order, base, positions: parts.map(position).collect::<Option<_>>()? })
        });
        cursor.ok_or_else(|| invalid!("`since` must be an event's id, or `next` from a page in the same order."))
    }

    pub fn order(&self) -> Order {
        self.order
    }

    /// The next page starts just beyond this.
    pub fn position(&self, shard: ShardNumber) -> Seq {
        self.positions.get(&shard).copied().unwrap_or(self.base)
    }

    /// Merges the shards' slices, moving each position only past what is returned or was found not to match.
    pub fn page<T>(mut self, slices: Vec<(ShardNumber, Slice<T>)>, limit: usize) -> Page<T> {
        let order = self.order;
        // Beyond where a shard stopped, it may hold something that belongs before the others' events.
        let stops = slices.iter().filter_map(|(shard, slice)| Some(EventId { seq: slice.stopped_at?, shard: *shard }));
        let horizon = stops.map(|id| order.rank(id)).min();

        let mut latest = Self::start(Order::Asc);
        let mut found = Vec::new();
        for (shard, slice) in slices {
            latest.positions.insert(shard, slice.head);
            let end = if order == Order::Asc { slice.head.max(self.position(shard)) } else { 0 };
            self.positions.insert(shard, slice.stopped_at.unwrap_or(end));
            found.extend(slice.items.into_iter().map(|(seq, item)| (EventId { seq, shard }, item)));
        }
        found.sort_by_key(|(id, _)| order.rank(*id));
        let certain = found.partition_point(|(id, _)| horizon.is_none_or(|horizon| order.rank(*id) <= horizon));
        let left = found.split_off(certain.min(limit));
        for (id, _) in left.iter().rev() {
            self.positions.insert(id.shard, if order == Order::Asc { id.seq - 1 } else { id.seq + 1 });
        }
        if order == Order::Desc {
            // A shard that appears later holds only newer events.
            self.base = 0;
        }
        let items = found.into_iter().map(|(_, item)| item).collect();
        Page { items, next: self, more: horizon.is_some() || !left.is_empty(), latest }
    }

    /// Events of the same instant are listed by shard, so those on one side of `id` are still to come.
    fn beyond(id: EventId, order: Order) -> Self {
        let (base, lower_shards) = match order {
            Order::Asc => ((id.seq - 1).max(0), id.seq),
            Order::Desc => (id.seq, (id.seq + 1).min(MAX_SEQ)),
        };
        let positions = (0..id.shard).map(|shard| (shard, lower_shards)).chain([(id.shard, id.seq)]).collect();
        Self { order, base, positions }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:x}", self.order.prefix(), self.base)?;
        self.positions.iter().try_for_each(|(shard, seq)| write!(f, "_{shard:x}-{seq:x}"))
    }
}

fn parse_seq(hex: &str) -> Option<Seq> {
    let is_canonical = hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
    if !is_canonical {
        return None;
    }
    Seq::from_str_radix(hex, 16).ok().filter(|seq| *seq <= MAX_SEQ)
}

fn parse_shard(hex: &str) -> Option<ShardNumber> {
    ShardNumber::try_from(parse_seq(hex)?).ok().filter(|shard| usize::from(*shard) < MAX_SHARDS_IN_ALL)
}
