//! The shard's counts, as the API is told them.

use super::Engine;
use super::alarm::FLUSH_DELAY;
use super::tables::Tables;
use super::tally::MOST_CAUGHT_UP;
use super::throttle;
use crate::relay::calls::CountProxied;
use crate::relay::stats::{Counts, Range, Series};
use crate::relay::summary::{Counters, Glance, LaneSummary, Summary};
use crate::relay::{Millis, Result, received_at, storage};

impl<T: Tables> Engine<T> {
    /// A request that was passed straight through, whose one attempt is its last.
    pub(super) fn count_proxied(
        &mut self,
        CountProxied { endpoint, attempt }: &CountProxied,
        now: Millis,
    ) -> Result<()> {
        let succeeded = attempt.succeeded();
        let mut counts = Counts { delivered: succeeded.into(), failed: (!succeeded).into(), ..Counts::default() };
        if succeeded {
            counts.latency.record(attempt.duration_ms);
        }
        if let Some(lane) = self.ledger.lanes.get_mut(endpoint) {
            lane.totals += &counts;
            lane.response_time.record(attempt.duration_ms);
            lane.health.record_attempt(succeeded, now);
        }
        self.ledger.count(now, &Counts { accepted: 1, ..counts });
        self.wake(now + FLUSH_DELAY, now)
    }

    pub(super) fn summary(&mut self, range: Option<Range>, now: Millis) -> Result<Summary> {
        self.catch_up(MOST_CAUGHT_UP)?;
        // Prometheus takes a counter that falls for one that started again from zero, and adds all of it a second time.
        if self.would_a_crash_lower_counts() {
            self.save_ledger(now)?;
        }
        let mut series = Series::new();
        if let Some(range) = range {
            range.gather(&mut series, &self.ledger.recent);
            for (_, past) in storage::history(&self.tables, range)? {
                range.gather(&mut series, &past);
            }
        }
        let lanes = self.assignment.routes.iter().filter_map(|route| {
            let lane = self.ledger.lanes.get(&route.endpoint.id)?;
            let summary = LaneSummary {
                totals: lane.totals.clone(),
                response_time: lane.response_time.clone(),
                backlog: lane.backlog,
                paused_until: throttle::paused_until(route, lane),
                is_slowed: throttle::is_slowed(lane),
            };
            Some((route.endpoint.id, summary))
        });
        let counters = Counters {
            totals: self.ledger.totals.clone(),
            lanes: lanes.collect(),
            replays: self.ledger.replays.clone(),
        };
        let (revision, reserved) = (self.assignment.revision, self.ledger.reserved_bytes());
        let verified_at = self.verified_at();
        // Only the statistics have a range, and no other caller should start a walk.
        let unsettled = range.map(|_| self.unsettled(now)).transpose()?;
        Ok(Summary { revision, counters, series, bytes: self.measure()?, reserved, verified_at, unsettled })
    }

    pub(super) fn glance(&mut self, refused_at: Option<Millis>, now: Millis) -> Result<Glance> {
        self.catch_up(MOST_CAUGHT_UP)?;
        if refused_at.is_some() && self.verified_at() < refused_at && !self.ledger.is_awaited {
            self.ledger.is_awaited = true;
            // Without this, the cron is the first to notice the recovery.
            let _ = self.save_ledger(now);
        }
        let queueing = self.ledger.replays.iter().filter(|(_, progress)| progress.is_queueing());
        let queueing_replays = queueing.map(|(id, _)| *id).collect();
        Ok(Glance { verified_at: self.verified_at(), cleanups: self.ledger.cleanups.clone(), queueing_replays })
    }

    fn verified_at(&self) -> Option<Millis> {
        self.ledger.verified_at.or((self.head > 0).then(|| received_at(self.head)))
    }

    /// Stored events are counted again after a crash, as far as one call can catch up. Other counts would be lost.
    fn would_a_crash_lower_counts(&self) -> bool {
        let (current, stored) = (&self.ledger.totals, &self.stored_ledger.totals);
        current.accepted - stored.accepted > MOST_CAUGHT_UP as u64
            || *current != Counts { accepted: current.accepted, ..stored.clone() }
    }
}
