//! The alarm's work. A run lasts while attempts are in flight, so that a crash finds the alarm still set.

use std::collections::BTreeMap;
use std::rc::Rc;

use futures_channel::oneshot;
use serde_json::json;
use worker::js_sys::Math;

use super::{Log, Shard, tables};
use crate::edge::outbound::{self, Parcel};
use crate::edge::sql::{Blob, Json};
use crate::edge::{Result, host, memory};
use crate::relay::cursor::EventId;
use crate::relay::delivery::{Attempt, State};
use crate::relay::dispatch::{CONNECTIONS, FETCHES_PER_RUN, Outcome, Plan, Start};
use crate::relay::{HOUR, Millis, Problem, SECOND, Seq};

pub const PAUSE_AFTER_ERROR: Millis = 10 * SECOND;

/// Within an invocation's 30 s of CPU even if it never waits.
const LONGEST_RUN: Millis = 20 * SECOND;

/// A shorter wait is spent in the run, which is cheaper than writing an alarm.
const SHORTEST_SLEEP: Millis = 500;

/// An alarm that is moved later and then earlier can stay at the later time (cloudflare/workerd#7330).
const LONGEST_SLEEP: Millis = HOUR;

/// An alarm this late is taken to be lost.
const OVERDUE: Millis = 5 * SECOND;

impl Shard {
    /// Has a run look for work by `at`.
    pub(super) fn wake(&self, at: Millis) -> Result<()> {
        if self.is_running.get() {
            // With every connection in use nothing could start, and the next answer rings anyway.
            if self.log.borrow().dispatcher.in_flight() < CONNECTIONS {
                self.ring();
            }
        } else if self.alarm.get().is_none_or(|alarm| at < alarm || alarm + OVERDUE < host::now()) {
            self.alarm.set(Some(self.sql.set_alarm(at)?));
        }
        Ok(())
    }

    /// Cloudflare drops an alarm that fails six times, or that a spending limit has held for a week.
    pub(super) async fn restore_alarm(&self) -> Result<()> {
        let alarm = self.sql.alarm().await?;
        self.alarm.set(self.alarm.get().or(alarm));
        let is_lost = alarm.is_none_or(|alarm| alarm + OVERDUE < host::now());
        if is_lost && self.log.borrow().has_work() { self.wake(host::now()) } else { Ok(()) }
    }

    /// Fails only if the next alarm cannot be set, since a handler that throws is soon given up on.
    pub(super) async fn run(self: Rc<Self>) -> Result<()> {
        self.is_running.set(true);
        self.alarm.set(None);
        let next = self.work().await.unwrap_or_else(|problem| {
            host::log_problem("run_failed", &problem);
            Some(host::now() + PAUSE_AFTER_ERROR)
        });
        self.is_running.set(false);
        next.map_or(Ok(()), |at| self.wake(at.min(host::now() + LONGEST_SLEEP)))
    }

    /// Returns when the next run is due. There is no await between its last look for work and its return.
    async fn work(self: &Rc<Self>) -> Result<Option<Millis>> {
        let deadline = host::now() + LONGEST_RUN;
        let mut fetches_left = FETCHES_PER_RUN;
        let mut report_at = 0;
        self.log.borrow_mut().measure()?;
        loop {
            let now = host::now();
            let Plan { starts, mut wake } = self.log.borrow_mut().turn(self.finished.take(), fetches_left, now)?;
            fetches_left -= starts.len();
            starts.into_iter().for_each(|start| self.sql.spawn(self.clone().attempt(start)));

            if self.log.borrow().has_reports() {
                if now >= report_at && now < deadline {
                    report_at = if self.report().await.is_ok() { now } else { host::now() + PAUSE_AFTER_ERROR };
                    continue;
                }
                wake = Some(wake.map_or(report_at, |wake| wake.min(report_at)));
            }
            let is_idle = self.log.borrow().dispatcher.in_flight() == 0;
            // Attempts in flight carry over, so one that hangs does not hold back the next run's allowance.
            let is_spent = fetches_left == 0 || now >= deadline;
            if is_spent || is_idle && wake.is_none_or(|wake| wake > now + SHORTEST_SLEEP) {
                self.log.borrow_mut().atomically(|log| log.save_ledger(now))?;
                return Ok(if is_idle { wake } else { Some(now) });
            }
            let (bell, rung) = oneshot::channel();
            self.bell.set(Some(bell));
            match wake {
                Some(wake) => drop(host::within(wake.min(deadline) - now, rung).await),
                // Each attempt has a time-out of its own.
                None => drop(rung.await),
            }
            // Answers come in bunches, and a turn's fixed cost is best shared.
            let finished = self.finished.borrow().len();
            if (1..self.log.borrow().dispatcher.in_flight()).contains(&finished) {
                host::sleep(1).await;
            }
        }
    }

    fn ring(&self) {
        if let Some(bell) = self.bell.take() {
            let _ = bell.send(());
        }
    }

    async fn attempt(self: Rc<Self>, start: Start) {
        let (attempt, retry_after) = self.send(start).await.unwrap_or_else(|problem| {
            (Attempt { at: host::now(), error: Some(problem.message), ..Attempt::default() }, None)
        });
        self.finished.borrow_mut().push((start, Outcome { attempt, retry_after, random: Math::random() }));
        self.ring();
    }

    async fn send(&self, start: Start) -> Result<(Attempt, Option<Millis>)> {
        let mut parcel = self.log.borrow().parcel(start, memory::SMALL_BODY_BYTES)?;
        let mut _lease = None;
        let parcel = loop {
            match parcel {
                Ok(parcel) => break parcel,
                // Lack of memory is no fault of the origin's, so it costs time and not an attempt.
                Err(size) => _lease = memory::for_body(size).await.ok(),
            }
            if _lease.is_some() {
                parcel = self.log.borrow().parcel(start, usize::MAX)?;
            }
        };
        let assignment = self.log.borrow().assignment.clone();
        let endpoint = assignment.endpoint(start.endpoint).ok_or_else(|| Problem::not_found("endpoint"))?;
        Ok(outbound::deliver(&self.env, endpoint, parcel).await)
    }
}

impl Log {
    /// Records outcomes, does a bounded share of other work, and picks the next attempts.
    fn turn(&mut self, finished: Vec<(Start, Outcome)>, most: usize, now: Millis) -> Result<Plan> {
        let mut begun: Vec<_> = self.dispatcher.flights().collect();
        begun.retain(|flight| !finished.iter().any(|(start, _)| start == flight));
        let turn = self.atomically(|log| {
            let mut has_written = !finished.is_empty();
            for (start, outcome) in finished {
                log.finish(start, outcome, now)?;
            }
            if log.is_behind() {
                log.dispatcher.tally(&log.sql)?;
            }
            has_written |= log.queue_replays(now)?;
            let is_expiring = log.expire(now)?;
            let mut plan = log.dispatcher.poll(&mut log.sql, &log.assignment, now, most)?;
            if is_expiring
                || log.is_behind()
                || log.dispatcher.ledger.replays.values().any(|replay| replay.is_queueing())
            {
                plan.wake = Some(now);
            }
            // A tally alone can be redone after a crash, so it waits to share a write.
            if has_written {
                log.save_ledger(now)?;
            }
            Ok(plan)
        });
        turn.inspect_err(|_| self.dispatcher.keep_flights(&begun))
    }

    fn finish(&mut self, start: Start, outcome: Outcome, now: Millis) -> Result<()> {
        let Attempt { status, duration_ms, .. } = outcome.attempt;
        let has_failed = !outcome.attempt.succeeded();
        let state = self.dispatcher.finish(&mut self.sql, &self.assignment, start, outcome, now)?;
        // Successes are in the API and the metrics; a line for each would be a second bill.
        if let Some(endpoint) = self.assignment.endpoint(start.endpoint).filter(|_| has_failed) {
            let fields = json!({
                "id": self.event_id(start.seq),
                "source": self.assignment.source,
                "endpoint": endpoint.name,
                "attempt": start.number,
                "status": status,
                "durationMs": duration_ms,
            });
            host::log(if state == Some(State::Failed) { "delivery_failed" } else { "attempt_failed" }, fields);
        }
        Ok(())
    }

    pub(super) fn event_id(&self, seq: Seq) -> String {
        EventId { seq, shard: self.assignment.number }.to_string()
    }

    /// The event ready to send or, if it is over `max_bytes`, its size.
    fn parcel(&self, start: Start, max_bytes: usize) -> Result<Result<Parcel, usize>> {
        type Row = (usize, Option<String>, Option<String>, Json<BTreeMap<String, String>>, Blob);
        let query = "SELECT size, type, content_type, headers, iif(size <= ?, body, NULL) FROM events WHERE seq = ?";
        let row = self.sql.rows::<Row>(query, &[&max_bytes, &start.seq])?.pop();
        let (size, kind, content_type, Json(headers), body) = row.ok_or_else(|| Problem::not_found("event"))?;
        if size > max_bytes {
            return Ok(Err(size));
        }
        let (id, source) = (self.event_id(start.seq), self.assignment.source.clone());
        let body = tables::body(&self.sql, start.seq, size, body)?;
        Ok(Ok(Parcel { id, source, kind, content_type, headers, body, number: start.number, stale: start.stale }))
    }
}
