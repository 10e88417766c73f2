//! Limits the bodies held at once. An isolate has 128 MB for all its requests and objects, and is replaced past that.

use std::collections::BTreeMap;

use super::{MINUTE, Millis, Problem, ProblemCode, SECOND};
use crate::limits::DEFAULT_MAX_BODY_BYTES;

/// A body up to this size is read before it has a lease, since it is no larger than a request's own headers can be.
pub const TINY_BODY_BYTES: usize = 16 * 1024;

/// A larger body is never held whole while it is sent, and is read in pieces of this size at most.
pub const SMALL_BODY_BYTES: usize = 256 * 1024;

/// How long a request waits for memory before it is refused.
pub const PATIENCE: Millis = 5 * SECOND;

/// An upload that has made no progress for this long gives its memory to those that are waiting for some.
pub const STALLED_AFTER: Millis = 2 * SECOND;

const MIB: usize = 1024 * 1024;

/// For this long after an upload last grew, room is kept for the rest of it. Otherwise a burst would fill the pool with
/// beginnings of bodies, and none could finish.
const ACTIVE_FOR: Millis = 250;

/// A request that the runtime cancels never ends its lease. No live one goes unchanged for this long.
const LEASE_LIFE: Millis = 5 * MINUTE;

/// Each has memory of its own, so that none can crowd out another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pool {
    TinyBodies,
    SmallBodies,
    LargeBodies,
    /// Large messages that an object is reading. The Worker that sent one still holds its lease, perhaps in this isolate.
    Messages,
    Deliveries,
}

pub type LeaseId = u64;

/// What a lease is to hold now, and what it expects to hold in the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Need {
    pub pool: Pool,
    pub bytes: usize,
    pub eventually: usize,
}

#[derive(Default)]
pub struct Memory {
    pools: [Holdings; 5],
    issued: LeaseId,
}

#[derive(Default)]
struct Holdings {
    used: usize,
    leases: BTreeMap<LeaseId, (Need, Millis)>,
    /// When each lease that is waiting was last refused.
    waiting: BTreeMap<LeaseId, Millis>,
}

impl Pool {
    pub fn for_body(bytes: usize) -> Self {
        match bytes {
            ..=TINY_BODY_BYTES => Self::TinyBodies,
            _ if bytes <= SMALL_BODY_BYTES => Self::SmallBodies,
            _ => Self::LargeBodies,
        }
    }

    pub fn capacity(self) -> usize {
        match self {
            Self::TinyBodies => 4 * MIB,
            Self::SmallBodies => 8 * MIB,
            Self::LargeBodies => DEFAULT_MAX_BODY_BYTES + 2 * MIB,
            Self::Messages => DEFAULT_MAX_BODY_BYTES + MIB,
            Self::Deliveries => 8 * MIB,
        }
    }
}

impl Need {
    pub fn whole(pool: Pool, bytes: usize) -> Self {
        Self { pool, bytes, eventually: bytes }
    }

    pub fn whole_body(bytes: usize) -> Self {
        Self::whole(Pool::for_body(bytes), bytes)
    }
}

impl Memory {
    /// It holds nothing yet.
    pub fn new_lease(&mut self) -> LeaseId {
        self.issued += 1;
        self.issued
    }

    /// Changes what a lease holds, or says how long to wait before asking again.
    ///
    /// A lease grows only while all that it will eventually need is free. So whichever grew last can always finish, and
    /// uploads never all wait for each other.
    pub fn ask(&mut self, id: LeaseId, need: Need, now: Millis) -> Result<(), Millis> {
        let capacity = need.pool.capacity();
        let need = Need { bytes: need.bytes.min(capacity), eventually: need.eventually.min(capacity), ..need };
        let holdings = &mut self.pools[need.pool as usize];
        if !holdings.has_room(id, need, now) {
            holdings.expire(now);
            holdings.waiting.insert(id, now);
            // One request cannot wake another for free, so each polls, and the more there are the less often.
            let wait = (holdings.waiting.len() as Millis / 2).clamp(10, SECOND);
            return Err(wait / 2 + id as Millis % wait);
        }
        self.take(id, need, now);
        Ok(())
    }

    /// For memory that is in use already, whether or not there is room.
    pub fn take(&mut self, id: LeaseId, need: Need, now: Millis) {
        self.release(id);
        let holdings = &mut self.pools[need.pool as usize];
        holdings.used += need.bytes;
        holdings.leases.insert(id, (need, now));
    }

    pub fn release(&mut self, id: LeaseId) {
        for holdings in &mut self.pools {
            holdings.used -= holdings.leases.remove(&id).map_or(0, |(need, _)| need.bytes);
            holdings.waiting.remove(&id);
        }
    }

    pub fn free(&mut self, pool: Pool, now: Millis) -> usize {
        let holdings = &mut self.pools[pool as usize];
        holdings.expire(now);
        pool.capacity().saturating_sub(holdings.used)
    }

    /// Whether an upload should be refused, since it has stalled and others need what it holds.
    pub fn must_give_way(&self, id: LeaseId, now: Millis) -> bool {
        self.pools.iter().any(|holdings| {
            let is_stalled = holdings.leases.get(&id).is_some_and(|(_, grown_at)| now - grown_at >= STALLED_AFTER);
            is_stalled && holdings.waiting.values().any(|refused_at| now - refused_at <= 2 * SECOND)
        })
    }
}

impl Holdings {
    fn has_room(&self, id: LeaseId, need: Need, now: Millis) -> bool {
        let free = need.pool.capacity().saturating_sub(self.used);
        if let Some((held, _)) = self.leases.get(&id) {
            return need.eventually <= free + held.bytes;
        }
        // Tiny bodies are leased whole, so there is no rest to keep room for.
        if need.pool == Pool::TinyBodies {
            return need.eventually <= free;
        }
        let active = self.leases.values().filter(|(_, grown_at)| now - grown_at < ACTIVE_FOR);
        need.eventually + active.map(|(other, _)| other.eventually - other.bytes).sum::<usize>() <= free
    }

    fn expire(&mut self, now: Millis) {
        for (_, (need, _)) in self.leases.extract_if(.., |_, (_, grown_at)| now - *grown_at > LEASE_LIFE) {
            self.used -= need.bytes;
        }
        while let Some(oldest) = self.waiting.first_entry().filter(|oldest| now - oldest.get() > PATIENCE) {
            oldest.remove();
        }
    }
}

pub fn overloaded() -> Problem {
    Problem::new(ProblemCode::Overloaded, "The gateway is busy with other bodies. Try again shortly.")
}
