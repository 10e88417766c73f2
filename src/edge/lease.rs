//! A hold on some of the isolate's memory, which ends when it is dropped. `relay::memory` has the rules.

use std::cell::RefCell;

use super::host;
use crate::relay::Result;
use crate::relay::memory::{LeaseId, Memory, Need, PATIENCE, Pool, overloaded};

thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
}

pub struct Lease(LeaseId);

pub fn free(pool: Pool) -> usize {
    MEMORY.with_borrow_mut(|memory| memory.free(pool, host::now()))
}

impl Lease {
    pub fn empty() -> Self {
        Self(MEMORY.with_borrow_mut(Memory::new_lease))
    }

    pub async fn of(need: Need) -> Result<Self> {
        let lease = Self::empty();
        lease.change_to(need).await?;
        Ok(lease)
    }

    pub async fn change_to(&self, need: Need) -> Result<()> {
        let asked_at = host::now();
        let mut now = asked_at;
        while let Err(wait) = MEMORY.with_borrow_mut(|memory| memory.ask(self.0, need, now)) {
            if now - asked_at >= PATIENCE {
                return Err(overloaded());
            }
            host::sleep(wait.min(asked_at + PATIENCE - now)).await;
            now = host::now();
        }
        Ok(())
    }

    /// For memory that is in use already.
    pub fn take(&self, need: Need) {
        MEMORY.with_borrow_mut(|memory| memory.take(self.0, need, host::now()));
    }

    pub fn must_give_way(&self) -> bool {
        MEMORY.with_borrow(|memory| memory.must_give_way(self.0, host::now()))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        MEMORY.with_borrow_mut(|memory| memory.release(self.0));
    }
}
