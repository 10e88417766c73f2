//! A lane's side of its permit: what it may do now, and when to ask again.

use crate::relay::permit::{Demand, PERMIT_LIFE, Permit};
use crate::relay::{Millis, SECOND};

/// Between asks when the last was granted in full, so that there is every reason to expect more.
const PROMPTLY: Millis = 20;

/// Between asks while shards compete, which is how soon one learns that its share has changed.
const OFTEN: Millis = 200;

/// Between asks once nothing has moved for `QUIET_AFTER`, as in an outage, since each ask is a billed request.
const SELDOM: Millis = 2 * SECOND;
const QUIET_AFTER: Millis = 10 * SECOND;

#[derive(Default)]
pub struct HeldPermit {
    concurrency: usize,
    expires_at: Millis,
    fair_share: usize,
    /// What the control object counts against this shard, and so keeps from the others.
    counted: usize,
    was_short_of_concurrency: bool,
    was_refused_starts: bool,
    slowed_shards: u32,
    /// When that count last changed.
    recounted_at: Millis,
    answered_at: Millis,
    started_at: Millis,
    /// When it last started an attempt or saw its share change.
    moved_at: Millis,
}

impl HeldPermit {
    pub fn concurrency(&self, now: Millis) -> usize {
        if now < self.expires_at { self.concurrency } else { 0 }
    }

    /// `None` until the control object has said.
    pub fn slowed_shards(&self) -> Option<u32> {
        if self.slowed_shards > 0 { Some(self.slowed_shards) } else { None }
    }

    pub fn note_started(&mut self, now: Millis) {
        (self.started_at, self.moved_at) = (now, now);
    }

    /// The control object may give the rest to others as soon as it has the demand, so it binds from now on.
    pub fn note_asked(&mut self, demand: &Demand) {
        self.concurrency = self.concurrency.min(demand.in_use);
        // Should the answer be lost, all that was asked for may have been granted.
        self.counted = self.counted.max(demand.wanted);
    }

    pub fn note_answered(&mut self, demand: &Demand, permit: &Permit, has_starts: bool, asked_at: Millis, now: Millis) {
        let is_first_for_a_while = now - self.answered_at > QUIET_AFTER;
        if permit.fair_share != self.fair_share || is_first_for_a_while {
            self.moved_at = now;
        }
        self.concurrency = permit.concurrency;
        self.expires_at = asked_at + PERMIT_LIFE;
        self.fair_share = permit.fair_share;
        self.counted = permit.concurrency.max(demand.in_use);
        self.was_short_of_concurrency = permit.concurrency < demand.wanted;
        self.was_refused_starts = demand.starts_wanted > 0 && !has_starts;
        if permit.slowed_shards != self.slowed_shards || is_first_for_a_while {
            (self.slowed_shards, self.recounted_at) = (permit.slowed_shards, now);
        }
        self.answered_at = now;
    }

    /// When to ask about concurrency, for a lane with `open` attempts in flight that would like `wanted`.
    pub fn ask_about_concurrency_at(&self, open: usize, wanted: usize, now: Millis) -> Option<Millis> {
        let expects_more = wanted > open.max(self.concurrency(now)) && !self.was_short_of_concurrency;
        let can_give_back = self.counted > open.max(self.concurrency);
        if expects_more || can_give_back {
            Some(self.answered_at + PROMPTLY)
        } else if wanted > 0 || self.counted > 0 {
            Some(self.next_poll())
        } else {
            None
        }
    }

    pub fn may_ask_for_starts_at(&self) -> Millis {
        if self.was_refused_starts { self.next_poll() } else { self.answered_at + PROMPTLY }
    }

    /// While the server only fails, a shard that sends to it says so now and then, and learns how many others do.
    /// Shards find out one after another, so it asks more often while the count is new.
    pub fn ask_about_slowing_at(&self) -> Option<Millis> {
        let wait = (self.answered_at - self.recounted_at).clamp(OFTEN, SELDOM);
        if self.started_at > self.answered_at { Some(self.answered_at + wait) } else { None }
    }

    fn next_poll(&self) -> Millis {
        self.answered_at + if self.answered_at - self.moved_at > QUIET_AFTER { SELDOM } else { OFTEN }
    }
}
