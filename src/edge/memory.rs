//! Limits the bodies held at once. An isolate has 128 MB for all its requests, and is replaced past that.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::thread::LocalKey;

use super::{Result, host};
use crate::limits::DEFAULT_MAX_BODY_BYTES;
use crate::relay::{MINUTE, Millis, Problem, SECOND};

/// Bodies up to this size have room of their own, so large ones cannot crowd them out.
pub const SMALL_BODY_BYTES: usize = 256 * 1024;

const MIB: usize = 1024 * 1024;

/// How long a request waits for room before it is refused.
const PATIENCE: Millis = 5 * SECOND;

/// A request that the runtime cancels never drops its lease. No live one lasts this long.
const LEASE_LIFE: Millis = 5 * MINUTE;

thread_local! {
    static SMALL: RefCell<Pool> = const { Pool::of(8 * MIB) };
    // A body is in wasm memory and again in the message or request that carries it on, so this much costs double.
    static LARGE: RefCell<Pool> = const { Pool::of(DEFAULT_MAX_BODY_BYTES + MIB) };
    // Apart from LARGE, since the Worker that holds a lease there may share the isolate of the object that it calls.
    static STORING: RefCell<Pool> = const { Pool::of(DEFAULT_MAX_BODY_BYTES + MIB) };
}

struct Pool {
    free: usize,
    leases: BTreeMap<u64, (usize, Millis)>,
    issued: u64,
}

pub struct Lease {
    pool: &'static LocalKey<RefCell<Pool>>,
    id: u64,
}

/// Room for a body that is being received or sent.
pub async fn for_body(bytes: usize) -> Result<Lease> {
    lease(if bytes <= SMALL_BODY_BYTES { &SMALL } else { &LARGE }, bytes.min(DEFAULT_MAX_BODY_BYTES)).await
}

/// Room for a message that an object is about to read.
pub async fn for_message(bytes: usize) -> Result<Lease> {
    lease(&STORING, bytes.min(DEFAULT_MAX_BODY_BYTES)).await
}

async fn lease(pool: &'static LocalKey<RefCell<Pool>>, bytes: usize) -> Result<Lease> {
    let started = host::now();
    let mut now = started;
    loop {
        if let Some(id) = pool.with_borrow_mut(|pool| pool.take(bytes, now)) {
            return Ok(Lease { pool, id });
        }
        if now - started >= PATIENCE {
            return Err(Problem::new(503, "overloaded", "The gateway is busy with other bodies. Try again shortly."));
        }
        // One request may not wake another, so it asks again.
        host::sleep(50).await;
        now = host::now();
    }
}

impl Pool {
    const fn of(capacity: usize) -> RefCell<Self> {
        RefCell::new(Self { free: capacity, leases: BTreeMap::new(), issued: 0 })
    }

    fn take(&mut self, bytes: usize, now: Millis) -> Option<u64> {
        while let Some(oldest) = self.leases.first_entry().filter(|lease| now - lease.get().1 > LEASE_LIFE) {
            self.free += oldest.remove().0;
        }
        self.free = self.free.checked_sub(bytes)?;
        self.issued += 1;
        self.leases.insert(self.issued, (bytes, now));
        Some(self.issued)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.with_borrow_mut(|pool| pool.free += pool.leases.remove(&self.id).map_or(0, |(bytes, _)| bytes));
    }
}
