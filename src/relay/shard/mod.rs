//! A shard's engine: everything that a shard decides, from an event's arrival to its expiry.
//!
//! No method awaits, so each finds and leaves a whole state. Whoever drives the engine does the waiting:
//!
//! - On waking: `open`, then `restore_alarm`.
//! - For a call: make each of its `enrolments` and `assign` the result, then get the `answer`. Run any
//!   `errand_before_answering` before passing that on.
//! - When the alarm goes off: `begin_run`, then take a `turn` and start its errands, until a turn ends the run.
//! - When an errand has news: the `handle_` method that it names.
//!
//! After a call or news, a run that is waiting takes its next turn at once if `wants_turn`.

mod alarm;
mod application;
mod assign;
mod bodies;
mod census;
mod cleanup;
mod connections;
mod erase;
mod errand;
mod expiry;
mod fairness;
mod fate;
mod figures;
mod held_permit;
mod intake;
mod lane;
mod ledger;
mod parcels;
mod permits;
mod queue;
mod quota;
mod record;
mod replay;
mod replay_targets;
mod report;
mod reschedule;
mod run;
mod search;
mod seen_types;
mod send;
mod serve;
mod share;
mod sift;
mod space;
mod start;
mod surge;
mod tables;
mod take_back;
mod tally;
mod text_search;
mod throttle;
mod timelines;
mod tokens;
mod withdraw;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::assignment::Assignment;
use super::attempt::Outcome;
use super::config::Config;
use super::log::LogLine;
use super::{EndpointId, Millis, Problem, Result, Seq, storage};
use crate::Options;
pub use alarm::PAUSE_AFTER_ERROR;
pub use connections::TripEnd;
pub use errand::{ControlAnswer, ControlErrand, Errand, FlightId, Next, TripId, Turn};
pub use tables::{
    DeliveryCounts, Entry, EventRow, Index, NewRow, OutboxEntry, Routing, Span, StoredBody, StoredHeaders,
    StoredParcel, Tables,
};

pub struct Engine<T: Tables> {
    tables: T,
    config: Rc<Config>,
    started_at: Millis,
    assignment: Rc<Assignment>,
    /// How the assignment's stored source signs, once that has been asked.
    stored_scheme: OnceCell<Option<Options>>,
    deleted_endpoints: fate::DeletedEndpoints,
    seen_types: seen_types::SeenTypes,
    ledger: ledger::Ledger,
    /// The ledger as a crash would leave it.
    stored_ledger: ledger::Ledger,
    /// The newest event.
    head: Seq,
    /// The latest time as of which a bulk action was counted or heard of. Later changes get later times.
    counted_as_of: Millis,
    space: space::Space,
    fairness: fairness::Fairness,
    /// One for each lane of the ledger.
    live_lanes: BTreeMap<EndpointId, lane::LiveLane>,
    /// Counts the attempts that have started, to tell which lane has waited longest.
    start_count: u64,
    connections: connections::Connections,
    /// Still to be recorded. Their flights go on until then, so nothing is sent twice while storage fails.
    outcomes: Vec<(FlightId, Outcome)>,
    /// The deliveries that the transaction under way has withdrawn.
    withdrawn: Vec<FlightId>,
    paused_scans: text_search::PausedScans,
    filter_work: sift::FilterWork,
    reports: report::Reports,
    /// What is left to an application's customer.
    portal_requests: application::Allowance,
    /// When each kind of background work may next be done.
    expire_at: Millis,
    clean_up_at: Millis,
    queue_replays_at: Millis,
    /// When the alarm is set for, as far as is known.
    alarm: Option<Millis>,
    run: Option<run::Run>,
    log: Vec<LogLine>,
}

impl<T: Tables> Engine<T> {
    pub fn open(tables: T, config: Rc<Config>, now: Millis) -> Result<Self> {
        let mut ledger: ledger::Ledger = storage::load(&tables, "ledger")?;
        ledger.upgrade();
        let mut engine = Self {
            config,
            started_at: now,
            assignment: Rc::new(storage::load(&tables, "assignment")?),
            stored_scheme: OnceCell::new(),
            deleted_endpoints: fate::DeletedEndpoints::load(&tables)?,
            seen_types: seen_types::SeenTypes::load(&tables)?,
            counted_as_of: 0,
            // Expiry may have deleted the newest event, and its number must not be given out again.
            head: tables.newest_seq()?.unwrap_or(0).max(ledger.tallied),
            stored_ledger: ledger.clone(),
            ledger,
            space: space::Space::measured(tables.size()?),
            fairness: fairness::Fairness::default(),
            live_lanes: BTreeMap::new(),
            start_count: 0,
            connections: connections::Connections::default(),
            outcomes: Vec::new(),
            withdrawn: Vec::new(),
            paused_scans: text_search::PausedScans::default(),
            filter_work: sift::FilterWork::default(),
            reports: report::Reports::new(!tables.outbox(1)?.is_empty()),
            portal_requests: application::Allowance::default(),
            expire_at: 0,
            clean_up_at: 0,
            queue_replays_at: 0,
            alarm: None,
            run: None,
            log: Vec::new(),
            tables,
        };
        engine.match_live_lanes();
        Ok(engine)
    }

    /// Commits `work`'s writes together with the ledger, which must always agree with the deliveries. If that fails,
    /// the ledger goes back with the tables.
    fn atomically<R>(&mut self, now: Millis, work: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let (ledger, logged) = (self.ledger.clone(), self.log.len());
        let committed = self.tables.clone().transaction(|| {
            let result = work(self)?;
            if self.ledger != self.stored_ledger {
                storage::add_history(&self.tables, &self.assignment.source, self.ledger.take_past_hours(now))?;
                storage::save(&self.tables, "ledger", &self.ledger)?;
            }
            Ok(result)
        });
        if committed.is_ok() {
            self.stored_ledger.clone_from(&self.ledger);
            self.mark_withdrawn_flights();
        } else {
            self.withdrawn.clear();
            self.ledger = ledger;
            self.log.truncate(logged);
            self.forget_reading();
        }
        committed
    }

    fn save_ledger(&mut self, now: Millis) -> Result<()> {
        if self.ledger == self.stored_ledger {
            return Ok(());
        }
        self.atomically(now, |_| Ok(()))
    }

    /// For background work that has failed, which deliveries need not wait for. Returns when to try again.
    fn pause_after(&mut self, event: &str, problem: &Problem, now: Millis) -> Millis {
        self.log.push(LogLine::problem(event, problem));
        now + PAUSE_AFTER_ERROR
    }

    /// Has each lane read again from its cursor, since what it had taken from its queue may not have been dealt with.
    fn forget_reading(&mut self) {
        for (id, live) in &mut self.live_lanes {
            live.queue = queue::Queue::starting_at(self.ledger.lanes.get(id).map_or(0, |lane| lane.cursor));
        }
    }

    fn match_live_lanes(&mut self) {
        self.live_lanes.retain(|id, _| self.ledger.lanes.contains_key(id));
        for (id, lane) in &self.ledger.lanes {
            self.live_lanes.entry(*id).or_insert_with(|| lane::LiveLane::starting_at(lane.cursor));
        }
    }
}
