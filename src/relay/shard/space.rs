//! Keeps a shard within its storage limit.
//!
//! At Cloudflare's own cap every write fails, and a shard that cannot record attempts can never free room. So an event
//! is admitted only if there is also room to record its deliveries, and records give up detail as room runs out.

use super::Engine;
use super::tables::Tables;
use crate::relay::Result;
use crate::relay::delivery::Delivery;

/// Shares of the limit. Error pages may take room up to the first, so that they never cause an event to be refused.
const FOR_DETAIL: f64 = 0.9;
pub const FOR_EVENTS: f64 = 1.0;
/// A replay may be the way to get events out of a full shard.
pub const FOR_REPLAYS: f64 = 1.04;

/// A record that fits the room set aside for it, apart from its subject. It holds about a dozen brief attempts.
const BRIEF_RECORD_BYTES: usize = 600;

/// SQLite moves the rest of a longer record to a page of its own.
const IN_PAGE_RECORD_BYTES: usize = 900;
const PAGE_BYTES: usize = 4096;

/// Asking the database for its size costs about as much as an insert, so most writes are only estimated.
pub struct Space {
    measured: u64,
    /// At least what has been added since.
    unmeasured: u64,
}

impl Space {
    pub fn measured(size: u64) -> Self {
        Self { measured: size, unmeasured: 0 }
    }

    pub fn add(&mut self, bytes: u64) {
        self.unmeasured += bytes;
    }
}

impl<T: Tables> Engine<T> {
    pub(super) fn measure(&mut self) -> Result<u64> {
        self.space = Space::measured(self.tables.size()?);
        Ok(self.space.measured)
    }

    /// Whether this much more would keep the tables, and the room that is set aside, within a share of the limit.
    pub(super) fn has_room(&mut self, bytes: u64, share: f64) -> Result<bool> {
        self.fits(self.ledger.reserved_bytes() + bytes, share)
    }

    /// As last measured.
    pub(super) fn share_used(&self) -> f64 {
        (self.space.measured + self.ledger.reserved_bytes()) as f64 / self.config.storage_limit as f64
    }

    /// `former_size` is that of its record, unless this is its first attempt.
    pub(super) fn fit_into_room(&mut self, delivery: &mut Delivery, former_size: Option<usize>) -> Result<()> {
        let size = delivery.size();
        let taken = if size > IN_PAGE_RECORD_BYTES { size + PAGE_BYTES } else { 2 * size } as u64;
        if !self.has_room(taken, FOR_DETAIL)? {
            delivery.shrink_to(BRIEF_RECORD_BYTES + delivery.subject.as_ref().map_or(0, String::len));
            // No room was set aside for a replay's attempts, or for a backlog from before the limit was lowered.
            if !self.fits(0, FOR_EVENTS)? {
                delivery.shrink_to(former_size.unwrap_or(0));
            }
        }
        self.space.add(taken);
        Ok(())
    }

    fn fits(&mut self, bytes: u64, share: f64) -> Result<bool> {
        let limit = self.config.storage_limit;
        let most = (limit as f64 * share) as u64;
        let Space { measured, unmeasured } = self.space;
        let is_in_doubt = measured + bytes <= most && measured + unmeasured + bytes > most;
        if is_in_doubt || unmeasured > limit / 100 {
            self.measure()?;
        }
        Ok(self.space.measured + self.space.unmeasured + bytes <= most)
    }
}
