//! When the next run is to be.

use super::Engine;
use super::tables::Tables;
use crate::relay::{HOUR, Millis, Result, SECOND};

/// For counts that are held in memory: sooner than Cloudflare puts an idle object to sleep, after ten seconds.
pub const FLUSH_DELAY: Millis = 3 * SECOND;

pub const PAUSE_AFTER_ERROR: Millis = 10 * SECOND;

/// An alarm that is moved later and then earlier can stay at the later time (cloudflare/workerd#7330). This bounds the
/// harm.
const LONGEST_SLEEP: Millis = HOUR;

/// An alarm this late is taken to be lost.
const OVERDUE: Millis = 5 * SECOND;

impl<T: Tables> Engine<T> {
    /// `stored` is the alarm that storage has. Cloudflare drops one that fails six times, or that a spending limit has
    /// held for a week, so there may be none although there is work.
    pub fn restore_alarm(&mut self, stored: Option<Millis>, now: Millis) -> Result<()> {
        self.alarm = self.alarm.or(stored);
        let is_lost = stored.is_none_or(|alarm| alarm + OVERDUE < now);
        if is_lost { self.wake_for_work(now) } else { Ok(()) }
    }

    pub(super) fn wake_for_work(&mut self, now: Millis) -> Result<()> {
        if self.has_work() { self.wake(now, now) } else { Ok(()) }
    }

    /// Has a run look for work by `at`. Setting the alarm is a billed write, so one that is early enough is left.
    pub(super) fn wake(&mut self, at: Millis, now: Millis) -> Result<()> {
        if self.run.is_some() {
            self.ask_for_turn_soon(now);
            return Ok(());
        }
        let at = at.min(now + LONGEST_SLEEP);
        if self.alarm.is_none_or(|alarm| at < alarm || alarm + OVERDUE < now) {
            self.tables.set_alarm(at)?;
            self.alarm = Some(at.max(now));
        }
        Ok(())
    }

    /// Whether there is anything for a run to do, now or later.
    pub(super) fn has_work(&self) -> bool {
        let is_on = |id| self.assignment.endpoint(id).is_some_and(|endpoint| endpoint.settings.enabled);
        self.is_behind()
            || self.ledger.lanes.iter().any(|(id, lane)| lane.backlog > 0 && is_on(*id) || lane.must_hand_over)
            || self.is_rescheduling()
            || self.is_cleaning_up()
            || self.is_queueing()
            || !self.outcomes.is_empty()
            || self.has_reports()
    }
}
