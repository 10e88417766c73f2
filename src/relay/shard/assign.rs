//! Takes a new assignment from the control object.

use std::rc::Rc;

use super::Engine;
use super::census::Census;
use super::ledger::{Lane, Rescheduling};
use super::tables::Tables;
use crate::relay::assignment::{Assignment, Route};
use crate::relay::cleanup::CleanupProgress;
use crate::relay::summary::Progress;
use crate::relay::{Millis, Result, storage};

impl<T: Tables> Engine<T> {
    pub fn assign(&mut self, mut new: Assignment, now: Millis) -> Result<()> {
        new.source_settings = new.source_settings.or_else(|| self.assignment.source_settings.clone());
        let is_fuller = self.assignment.has_passed_through_old_code() && !new.has_passed_through_old_code()
            || new.newer_parts() > self.assignment.newer_parts();
        if new.revision > self.assignment.revision || new.revision == self.assignment.revision && is_fuller {
            let old = self.assignment.clone();
            let deleted = self.atomically(now, |engine| {
                storage::save(&engine.tables, "assignment", &new)?;
                engine.follow_assignment(&old, &new, now);
                engine.follow_cleanups(&new, now);
                engine.save_deletions(&new)
            })?;
            if let Some(deleted) = deleted {
                self.deleted_endpoints = deleted;
            }
            self.match_live_lanes();
            for route in new.routes.iter().filter(|route| has_fresh_start(old.route(route.endpoint.id), route)) {
                if let Some(live) = self.live_lanes.get_mut(&route.endpoint.id) {
                    (live.told_pause, live.told_gone) = (0, false);
                }
            }
            self.assignment = Rc::new(new);
            self.stored_scheme.take();
        }
        self.wake_for_work(now)
    }

    fn follow_assignment(&mut self, old: &Assignment, new: &Assignment, now: Millis) {
        let ledger = &mut self.ledger;
        let is_live = |id: &_| new.endpoint(*id).is_some();
        // Expiry passed over old events that a deleted endpoint was owed, and nothing else would bring it back to them.
        if ledger.lanes.iter().any(|(id, lane)| !is_live(id) && lane.backlog > 0) {
            (ledger.examined, ledger.awaits_expiry) = (0, new.application.is_some());
        }
        if !ledger.lanes.keys().all(is_live) || ledger.lanes.len() != new.routes.len() {
            ledger.census = Census::default();
        }
        ledger.lanes.retain(|id, _| is_live(id));
        for route in &new.routes {
            // No event up to the tally can name an endpoint that is new.
            let fresh = || Lane { cursor: ledger.tallied, first_records: Some(0), ..Lane::default() };
            let lane = ledger.lanes.entry(route.endpoint.id).or_insert_with(fresh);
            if let Some(former) = old.route(route.endpoint.id) {
                follow_route(lane, former, route, now);
            }
        }

        ledger.replays.retain(|id, _| new.replays.iter().any(|replay| replay.id == *id));
        for replay in new.replays.iter() {
            let progress =
                ledger.replays.entry(replay.id).or_insert(Progress { until: self.head, ..Progress::default() });
            let cancelled = progress.pending.extract_if(.., |id, _| !is_live(id));
            progress.cancelled += cancelled.map(|(_, count)| count).sum::<u64>();
            if replay.is_stopped {
                progress.until = progress.position;
            }
        }
        self.queue_replays_at = 0;
    }

    fn follow_cleanups(&mut self, new: &Assignment, now: Millis) {
        self.ledger.cleanups.retain(|id, _| new.cleanups.iter().any(|cleanup| cleanup.id == *id));
        for cleanup in &new.cleanups {
            let mut progress = match self.ledger.cleanups.get(&cleanup.id) {
                Some(known) => *known,
                None => CleanupProgress { until: self.head, heard_at: self.new_moment(now), ..Default::default() },
            };
            if cleanup.is_stopped {
                progress.until = progress.position;
            }
            self.ledger.cleanups.insert(cleanup.id, progress);
        }
        self.clean_up_at = 0;
    }
}

fn follow_route(lane: &mut Lane, old: &Route, new: &Route, now: Millis) {
    let (before, after) = (&old.endpoint.settings, &new.endpoint.settings);
    if has_fresh_start(Some(old), new) {
        (lane.failures_in_a_row, lane.paused_until, lane.is_gone, lane.outage) = (0, 0, false, None);
    }
    if before.rate_limit != after.rate_limit {
        lane.starts.clear();
    }
    if !old.is_shared() && new.is_shared() && new.endpoint.has_limits() {
        lane.must_hand_over = true;
    }
    // A walk that makes every retry due goes on, since that is sooner than any schedule.
    let is_switch_on = is_switched_on(old, new) || lane.rescheduling.is_some_and(|walk| walk.is_switch_on);
    if lane.backlog > 0 && (is_switched_on(old, new) || before.retry != after.retry) {
        lane.rescheduling = Some(Rescheduling { position: 0, began_at: now, is_switch_on });
    }
}

/// A control object that still runs old code does not count, so the setting itself is compared too.
fn is_switched_on(old: &Route, new: &Route) -> bool {
    new.endpoint.switch_ons > old.endpoint.switch_ons || new.endpoint.settings.enabled && !old.endpoint.settings.enabled
}

fn has_fresh_start(old: Option<&Route>, new: &Route) -> bool {
    old.is_some_and(|old| is_switched_on(old, new) || new.endpoint.fresh_starts != old.endpoint.fresh_starts)
}
