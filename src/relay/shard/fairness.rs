//! Shares a shard's one thread among its senders and its endpoints. Neither rule applies to an endpoint whose owner has
//! asked for a certain concurrency.

use super::connections::OWN_CONNECTIONS;
use super::lane::LiveLane;
use super::ledger::Lane;
use super::quota::Quota;
use super::surge::Surge;
use crate::relay::assignment::Route;
use crate::relay::{Millis, SECOND};

/// Starting an attempt takes the thread's time even if the server never answers. Fifty endpoints that hang would start
/// a thousand at once, and so delay the one that works. All such doubtful starts therefore share a ration.
const DOUBTFUL_STARTS: usize = 24;
const DOUBTFUL_WINDOW: Millis = 200;

/// For this long after it has taken or refused an event, a server is not in doubt.
const TRUSTED_FOR: Millis = SECOND;

#[derive(Default)]
pub struct Fairness {
    pub surge: Surge,
    doubtful_starts: Quota,
}

impl Fairness {
    /// When the lane may start another attempt, if it must give way to others until then.
    pub fn yields_until(&self, route: &Route, lane: &Lane, live: &LiveLane, now: Millis) -> Option<Millis> {
        if route.endpoint.settings.concurrency.is_some() {
            return None;
        }
        // In a surge of senders, a lane starts only as many in each window as need no courier.
        let for_senders = self.surge.window_end(now).and(live.surge_starts.spent_until(OWN_CONNECTIONS, now));
        if !is_doubtful(lane, live, now) {
            return for_senders;
        }
        for_senders.max(self.doubtful_starts.spent_until(DOUBTFUL_STARTS, now))
    }

    /// Before the flight is added to its lane.
    pub fn note_started(&mut self, route: &Route, lane: &Lane, live: &mut LiveLane, now: Millis) {
        if route.endpoint.settings.concurrency.is_some() {
            return;
        }
        if let Some(window_end) = self.surge.window_end(now) {
            live.surge_starts.use_one(window_end, now);
        }
        if is_doubtful(lane, live, now) {
            self.doubtful_starts.use_one(now + DOUBTFUL_WINDOW, now);
        }
    }
}

/// A lane with nothing in flight and no failure behind it is never in doubt, so a lone event is never held back.
fn is_doubtful(lane: &Lane, live: &LiveLane, now: Millis) -> bool {
    (!live.flights.is_empty() || lane.failures_in_a_row > 0) && now - live.answered_at > TRUSTED_FOR
}
