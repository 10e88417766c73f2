//! Replays: one event on request, or a filter's worth a share at a time.

use super::Engine;
use super::ledger::new_delivery_bytes;
use super::search::Found;
use super::space::FOR_REPLAYS;
use super::tables::Tables;
use super::tally::MOST_CAUGHT_UP;
use crate::relay::assignment::Replay;
use crate::relay::calls::ReplayEventTo;
use crate::relay::delivery::{Delivery, State};
use crate::relay::endpoint::Endpoint;
use crate::relay::filter::Filter;
use crate::relay::{MINUTE, Millis, Problem, ProblemCode, ReplayId, Result, Seq, idempotency};

const EVENTS_PER_TURN: usize = 100;

/// Between looks at a bulk replay that is waiting for room.
const WAIT_FOR_ROOM: Millis = MINUTE;

/// About what a stored delivery's index entries take while it is open.
const REOPENED_BYTES: u64 = 200;

/// Each has a mark in the delivery's record. Beyond this many that the endpoint has not taken, the latest are as one.
const MOST_FORCED: usize = 8;

/// The replay that asks for a send.
struct Asker {
    bulk: Option<ReplayId>,
    /// A send that is owed already will do.
    merges: bool,
    /// Its mark, if it is forced.
    forced: Option<String>,
}

impl<T: Tables> Engine<T> {
    /// Returns the names of the endpoints that it will go to. One that is named need not want it.
    pub(super) fn replay_one(&mut self, call: &ReplayEventTo, now: Millis) -> Result<Vec<String>> {
        let ReplayEventTo { seq, ref endpoints, merges, is_forced, ref key } = *call;
        if let Some(names) = idempotency::recall(&self.tables, key.as_ref(), now)? {
            return Ok(names);
        }
        self.catch_up(MOST_CAUGHT_UP)?;
        if (self.ledger.tallied + 1..=self.head).contains(&seq) {
            return Err(Problem::unavailable("The event's shard is still starting. Try again shortly."));
        }
        self.clean_up_early(seq, now)?;
        let (found, assignment) = (self.find(seq)?, self.assignment.clone());
        if found.event.erased {
            return Err(Problem::erased());
        }
        let named = |name: &String| assignment.endpoint_named(name).ok_or_else(|| Problem::not_found("endpoint"));
        let targets = match endpoints {
            Some(names) => names.iter().map(named).collect::<Result<_>>()?,
            None => self.replay_targets(&Filter::default(), &found, &assignment)?,
        };
        if targets.is_empty() {
            let advice = "No endpoint wants this event. Add one, or name one as `endpoint`.";
            return Err(Problem::new(ProblemCode::NoEndpoint, advice));
        }
        if !self.has_room_for_new_deliveries(&found, &targets)? {
            return Err(Problem::storage_full());
        }
        // The alarm first: were it to fail afterwards, the caller would be told of an error and the replay made anyway.
        self.wake(now, now)?;
        let asker = Asker { bulk: None, merges, forced: is_forced.then(|| format!("{:x}", self.new_moment(now))) };
        self.atomically(now, |engine| {
            for endpoint in &targets {
                engine.owe_again(seq, endpoint, &asker, now)?;
            }
            let names = targets.iter().map(|endpoint| endpoint.name.clone()).collect();
            idempotency::remember(&engine.tables, key.as_ref(), names, now)
        })
    }

    /// Queues a share of the oldest bulk replay that can go on. Returns when to go on, if any is unfinished.
    pub(super) fn queue_replays(&mut self, now: Millis) -> Option<Millis> {
        // A replay must find what was cancelled before it, and not what is being erased. The cleanup brings the turns.
        if self.is_cleaning_up() {
            return None;
        }
        if self.is_queueing() && now >= self.queue_replays_at && !self.is_behind() {
            self.queue_replays_at = match self.queue_share_of_any(now) {
                Ok(true) => now,
                Ok(false) => now + WAIT_FOR_ROOM,
                Err(problem) => self.pause_after("replay_failed", &problem, now),
            };
        }
        if self.is_queueing() { Some(self.queue_replays_at.max(now)) } else { None }
    }

    pub(super) fn is_queueing(&self) -> bool {
        self.ledger.replays.values().any(|progress| progress.is_queueing())
    }

    fn queue_share_of_any(&mut self, now: Millis) -> Result<bool> {
        for replay in self.assignment.clone().replays.iter() {
            let is_queueing = self.ledger.replays.get(&replay.id).is_some_and(|progress| progress.is_queueing());
            if is_queueing && self.atomically(now, |engine| engine.queue_share(replay, now))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether it got any further.
    fn queue_share(&mut self, replay: &Replay, now: Millis) -> Result<bool> {
        let Some(before) = self.ledger.replays.get(&replay.id).cloned() else { return Ok(false) };
        let assignment = self.assignment.clone();
        let share = self.next_to_replay(&replay.filter, (before.position, before.until), EVENTS_PER_TURN)?;
        let asker = Asker { bulk: Some(replay.id), merges: replay.merges, forced: replay.forced_mark() };
        let (mut position, mut events, mut is_stuck) = (share.stopped_at.unwrap_or(before.until), 0, false);
        for (found, ids) in &share.matches {
            let targets = Vec::from_iter(ids.iter().filter_map(|id| assignment.endpoint(*id)));
            // Deliveries that are open take more room than those that have ended, so a full shard opens few at a time.
            let has_some_open = events > 0 || before.pending_in_all() > 0;
            if has_some_open && !self.has_room(0, FOR_REPLAYS)? || !self.has_room_for_new_deliveries(found, &targets)? {
                is_stuck = events == 0;
                position = if is_stuck { before.position } else { found.seq - 1 };
                break;
            }
            events += 1;
            for endpoint in targets {
                self.owe_again(found.seq, endpoint, &asker, now)?;
            }
        }
        if let Some(progress) = self.ledger.replays.get_mut(&replay.id) {
            (progress.position, progress.events) = (position, before.events + events);
        }
        Ok(!is_stuck)
    }

    fn has_room_for_new_deliveries(&mut self, found: &Found, targets: &[&Endpoint]) -> Result<bool> {
        let new = targets.iter().filter(|endpoint| !found.fate.includes(endpoint.id)).count() as u64;
        let needed = new * new_delivery_bytes(found.event.labels.subject.as_deref());
        Ok(new == 0 || self.has_room(needed, FOR_REPLAYS)?)
    }

    /// Adds one send to those that the endpoint is owed, with the full retry schedule. The event must be tallied.
    fn owe_again(&mut self, seq: Seq, endpoint: &Endpoint, asker: &Asker, now: Millis) -> Result<()> {
        let mut entry = self.tables.entry(seq)?.ok_or_else(|| Problem::not_found("event"))?;
        let stored = self.tables.delivery(seq, endpoint.id)?;
        let mut delivery = stored.unwrap_or_else(|| Delivery::new(seq, endpoint, entry.subject.clone()));
        let (is_new, has_ended) = (!entry.targets.contains(&endpoint.id), !delivery.state.is_open());
        if is_new || has_ended {
            delivery.reopened_from = Some(if is_new { State::Cancelled } else { delivery.state });
        }
        delivery.state = State::Due(now);
        if is_new || has_ended {
            self.note_change(&mut delivery, now)?;
        }
        let (Some(lane), Some(live)) = (self.ledger.lanes.get_mut(&endpoint.id), self.live_lanes.get_mut(&endpoint.id))
        else {
            return Err(Problem::not_found("endpoint"));
        };
        if is_new {
            // It was owed nothing on arrival.
            (delivery.owed, delivery.added_at) = (0, delivery.changed_at);
            lane.add_new_delivery(entry.subject.as_deref());
            // What the lane has read ahead lacks this event.
            if live.queue.position() < seq {
                live.queue.move_to(live.queue.position());
            }
            entry.targets.push(endpoint.id);
            self.tables.set_targets(seq, &entry.targets)?;
        } else if has_ended && delivery.last_attempt().is_none() {
            lane.add_new_delivery(entry.subject.as_deref());
        } else if has_ended {
            lane.backlog += 1;
        }
        if let Some(id) = asker.bulk
            && let Some(progress) = self.ledger.replays.get_mut(&id)
        {
            *progress.pending.entry(endpoint.id).or_default() += 1;
            delivery.replays.push(id);
        }
        let forgotten = delivery.replays.extract_if(.., |id| !self.ledger.replays.contains_key(id)).count();
        // It is owed to a replay that cannot be stopped.
        if asker.bulk.is_none() || forgotten > 0 {
            delivery.reopened_from = None;
        }
        if let Some(mark) = &asker.forced {
            let is_owed_already = asker.merges && delivery.owed > 0 && !live.flights.contains_key(&seq);
            add_forced(&mut delivery, mark, has_ended, is_owed_already);
        }
        if !asker.merges || delivery.owed == 0 {
            (delivery.owed, delivery.replayed) = (delivery.owed + 1, true);
        }
        delivery.deferrals = 0;
        self.space.add(REOPENED_BYTES + delivery.size() as u64);
        self.save_delivery(&delivery)
    }
}

fn add_forced(delivery: &mut Delivery, mark: &str, has_ended: bool, is_owed_already: bool) {
    // One that ran out of attempts is replaced, or the receiver would run the event twice more.
    if has_ended {
        delivery.forced.clear();
    }
    if delivery.forced.is_empty() || !is_owed_already {
        delivery.forced.truncate(MOST_FORCED - 1);
        delivery.forced.push(mark.into());
    }
}
