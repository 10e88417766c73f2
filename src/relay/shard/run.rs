//! A run is one go of the alarm, and is made of turns. A turn records what has been heard, does a bounded share of
//! background work, and starts the next attempts.
//!
//! A run lasts while attempts are in flight. The runtime repeats an alarm whose handler did not return, so a crash
//! needs no alarm of its own.

use super::Engine;
use super::alarm::PAUSE_AFTER_ERROR;
use super::connections::OWN_CONNECTIONS;
use super::errand::{Errand, Next, Turn};
use super::queue::READ_AHEAD;
use super::start::TurnBudget;
use super::tables::Tables;
use crate::relay::log::LogLine;
use crate::relay::{Millis, Result, SECOND};

/// Cloudflare's free plan allows an invocation 50.
pub const FETCHES_PER_RUN: usize = 45;

/// An invocation may use 30 s of CPU. On Cloudflare the clock stands still while an object only computes, so a limit of
/// time alone would never end a run of expiry. With three calls in a turn at most, this also keeps within the 1,000
/// calls that an invocation may make.
pub const TURNS_PER_RUN: usize = 200;
const LONGEST_RUN: Millis = 20 * SECOND;

/// A shorter wait is spent in the run, which is cheaper than writing an alarm.
const SHORTEST_SLEEP: Millis = 500;

const CAUGHT_UP_PER_TURN: usize = 8 * READ_AHEAD;

pub struct Run {
    deadline: Millis,
    turns_left: usize,
    fetches_left: usize,
    wants_turn: bool,
    /// When the next turn is, unless one is wanted sooner.
    next_turn_at: Millis,
}

impl<T: Tables> Engine<T> {
    pub fn begin_run(&mut self, now: Millis) {
        self.alarm = None;
        let (turns_left, fetches_left) = (TURNS_PER_RUN, FETCHES_PER_RUN);
        self.run =
            Some(Run { deadline: now + LONGEST_RUN, turns_left, fetches_left, wants_turn: true, next_turn_at: now });
    }

    /// Whether something has happened since the last turn that the next should see to.
    pub fn wants_turn(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.wants_turn)
    }

    /// How long to wait before that turn after all. Answers come in bunches, and one commit can record them all. And
    /// where couriers share the shard's thread, as in the local runtime, turns without a pause would starve its sockets.
    pub fn linger(&self) -> Option<Millis> {
        let in_flight: usize = self.live_lanes.values().map(|live| live.flights.len()).sum();
        if (1..in_flight).contains(&self.outcomes.len()) || in_flight > OWN_CONNECTIONS { Some(1) } else { None }
    }

    /// `free_bytes` is what is left of the memory that deliveries may take.
    pub fn turn(&mut self, free_bytes: usize, now: Millis) -> Turn<T::Body> {
        let mut errands = Vec::new();
        let next = self.work(&mut errands, free_bytes, now).and_then(|wake| self.wait_or_end(wake, now));
        // An alarm that throws is soon given up on, so an error only ends the run early.
        let next = next.unwrap_or_else(|problem| {
            self.log.push(LogLine::problem("run_failed", &problem));
            self.end_run(Some(now + PAUSE_AFTER_ERROR), now)
        });
        Turn { errands, log: std::mem::take(&mut self.log), next }
    }

    /// Between runs this does nothing: a run that ends with anything in flight has set the alarm for the next.
    pub(super) fn ask_for_turn(&mut self) {
        if let Some(run) = &mut self.run {
            run.wants_turn = true;
        }
    }

    /// In a surge each request would otherwise bring a turn, with nothing for it to start.
    pub(super) fn ask_for_turn_soon(&mut self, now: Millis) {
        let is_soon_enough = |run: &Run| self.fairness.surge.window_end(now).is_some_and(|end| run.next_turn_at <= end);
        if !self.run.as_ref().is_some_and(is_soon_enough) {
            self.ask_for_turn();
        }
    }

    /// Returns when there is more to do, if nothing is heard before then.
    fn work(&mut self, errands: &mut Vec<Errand<T::Body>>, free_bytes: usize, now: Millis) -> Result<Option<Millis>> {
        if self.run.as_ref().is_some_and(|run| run.turns_left == TURNS_PER_RUN) {
            self.measure()?;
        }
        for flight in self.connections.take_lost_flights(now) {
            self.abandon(flight);
        }
        // Each has a transaction of its own. Expiry goes first, since on a full disk the others need the room it frees.
        let expire_at = self.expire(now);
        self.record_outcomes(now)?;
        self.catch_up(CAUGHT_UP_PER_TURN)?;
        self.tend_endpoints(now)?;
        self.reschedule(now)?;
        let cleanup_at = self.clean_up(now);
        let replay_at = self.queue_replays(now);

        // Before attempts take every connection, and again once it is known which lanes lack a permit.
        errands.extend(self.control_errand(now)?.map(Errand::Control));
        let start_at = if self.awaits_assignment() { None } else { self.send(errands, free_bytes, now)? };
        errands.extend(self.control_errand(now)?.map(Errand::Control));

        if self.is_behind() || self.is_rescheduling() || !self.outcomes.is_empty() {
            return Ok(Some(now));
        }
        let control_at = self.next_control_errand(now);
        let wakes = [expire_at, cleanup_at, replay_at, start_at, control_at, self.connections.next_change(now)];
        Ok(wakes.into_iter().flatten().min())
    }

    fn send(&mut self, errands: &mut Vec<Errand<T::Body>>, free_bytes: usize, now: Millis) -> Result<Option<Millis>> {
        let openings = self.connections.openings(self.run.as_ref().map_or(0, |run| run.fetches_left), now);
        let budget = TurnBudget::new(openings.own + openings.by_courier, free_bytes);
        let mut flights = Vec::new();
        let started = self.start_flights(budget, &mut flights, now);
        match started.and_then(|wake| Ok((self.prepare(&flights, now)?, wake))) {
            Ok((requests, wake)) => {
                if let Some(run) = &mut self.run {
                    run.fetches_left -= openings.own.min(requests.len());
                }
                errands.extend(self.dispatch(requests, openings.own, now));
                Ok(wake)
            }
            Err(problem) => {
                for flight in flights {
                    self.abandon(flight);
                }
                self.forget_reading();
                Err(problem)
            }
        }
    }

    fn wait_or_end(&mut self, wake: Option<Millis>, now: Millis) -> Result<Next> {
        let is_idle = self.connections.is_idle() && self.outcomes.is_empty();
        if let Some(run) = &mut self.run {
            run.turns_left -= 1;
            run.wants_turn = false;
            let is_spent = run.turns_left == 0 || run.fetches_left == 0 || now >= run.deadline;
            let is_done = is_idle && wake.is_none_or(|wake| wake > now + SHORTEST_SLEEP);
            if !is_spent && !is_done {
                run.next_turn_at = wake.unwrap_or(run.deadline).min(run.deadline);
                return Ok(Next::WaitUntil(run.next_turn_at));
            }
        }
        self.save_ledger(now)?;
        // Attempts in flight carry over, so one that hangs does not hold back the next run's allowance of fetches.
        Ok(self.end_run(if is_idle { wake } else { Some(now) }, now))
    }

    fn end_run(&mut self, next_run: Option<Millis>, now: Millis) -> Next {
        self.run = None;
        Next::End(next_run.map_or(Ok(()), |at| self.wake(at, now)))
    }
}
