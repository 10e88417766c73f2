//! Picks the next attempts: whose turn it is, which event, and whether its order allows it.

use super::Engine;
use super::errand::FlightId;
use super::lane::Flight;
use super::queue::Pick;
use super::tables::{Entry, Tables};
use super::throttle::{self, Allowance};
use crate::relay::assignment::Route;
use crate::relay::delivery::{Delivery, State};
use crate::relay::{EndpointId, Millis, Result, SECOND, Seq, jq};

/// Rows that one lane may look at in a turn without starting anything, before it lets other work in.
const STEPS_PER_TURN: usize = 128;
const STEPS_PER_READ: usize = 16;

/// It takes a commit of its own, which the walk shares among many events.
const STEPS_PER_EARLY_CLEANUP: usize = 64;

/// For an event whose turn comes when a withdrawn attempt has ended.
const LOOK_AGAIN_AFTER: Millis = SECOND;

/// Memory that a lane may use for its attempts even when other lanes have taken all of delivery's share.
const ASSURED_BYTES: usize = 64 * 1024;

/// Hashing holds the shard's one thread, so a turn starts no more once it has this much to sign.
const BYTES_SIGNED_PER_TURN: usize = 4 * 1024 * 1024;

/// What the turn has left to give out.
pub struct TurnBudget {
    attempts: usize,
    memory: usize,
    bytes_to_sign: usize,
}

impl TurnBudget {
    pub fn new(attempts: usize, memory: usize) -> Self {
        Self { attempts, memory, bytes_to_sign: BYTES_SIGNED_PER_TURN }
    }
}

enum Step {
    Started(Seq),
    /// It did this much work without starting anything, and may have more.
    Worked(usize),
    /// It has nothing to do until then, or until there is news.
    Stopped(Option<Millis>),
}

impl<T: Tables> Engine<T> {
    /// Adds the flights that it starts to `started`, also if it then fails. Returns when to look again.
    pub(super) fn start_flights(
        &mut self,
        mut budget: TurnBudget,
        started: &mut Vec<FlightId>,
        now: Millis,
    ) -> Result<Option<Millis>> {
        let assignment = self.assignment.clone();
        let mut contenders: Vec<(&Route, usize)> = assignment.routes.iter().map(|route| (route, 0)).collect();
        let mut wakes = Vec::new();
        // Whoever has fewest in flight goes first, so endpoints that hang come after one that answers.
        while let Some(next) = (0..contenders.len()).min_by_key(|index| self.rank(contenders[*index].0)) {
            let (route, steps) = &mut contenders[next];
            match self.step(route, &mut budget, now)? {
                Step::Started(seq) => started.push(FlightId { endpoint: route.endpoint.id, seq }),
                Step::Worked(work) if *steps + work < STEPS_PER_TURN => *steps += work,
                Step::Worked(_) => {
                    wakes.push(now);
                    contenders.swap_remove(next);
                }
                Step::Stopped(until) => {
                    wakes.extend(until);
                    contenders.swap_remove(next);
                }
            }
        }
        self.advance_cursors();
        Ok(wakes.into_iter().min())
    }

    pub(super) fn advance_cursors(&mut self) {
        for (id, lane) in &mut self.ledger.lanes {
            let Some(live) = self.live_lanes.get_mut(id) else { continue };
            if lane.backlog == 0 {
                live.queue.move_to(self.ledger.tallied);
                live.queue.forget_newest();
            }
            lane.cursor = live.safe_cursor();
        }
    }

    /// Saves a delivery, and lets its lane know if it is due.
    pub(super) fn save_delivery(&mut self, delivery: &Delivery) -> Result<()> {
        if let (State::Due(at), Some(live)) = (delivery.state, self.live_lanes.get_mut(&delivery.endpoint)) {
            live.queue.note_due(at);
        }
        self.tables.save_delivery(delivery)
    }

    fn rank(&self, route: &Route) -> Option<(usize, u64)> {
        self.live_lanes.get(&route.endpoint.id).map(|live| (live.flights.len(), live.last_start))
    }

    /// Looks at the lane's next candidate.
    fn step(&mut self, route: &Route, budget: &mut TurnBudget, now: Millis) -> Result<Step> {
        let (id, tallied) = (route.endpoint.id, self.ledger.tallied);
        let (Some(lane), Some(live)) = (self.ledger.lanes.get_mut(&id), self.live_lanes.get_mut(&id)) else {
            return Ok(Step::Stopped(None));
        };
        live.ready = 0;
        let flying = live.flights.values().filter(|flight| !flight.is_withdrawn).count();
        let waiting = (lane.backlog as usize).saturating_sub(flying);
        // While its retries are being given new times, the old ones must not be acted on. That walk takes moments.
        if waiting == 0 || !route.endpoint.settings.enabled || lane.is_gone || lane.rescheduling.is_some() {
            return Ok(Step::Stopped(None));
        }
        if throttle::paused_until(route, lane) > now {
            return Ok(Step::Stopped(Some(throttle::paused_until(route, lane))));
        }

        if live.queue.should_read_due(now) {
            live.queue.read_due(&self.tables, id, &Vec::from_iter(live.flights.keys().copied()), now)?;
        }
        if live.queue.read_oldest(&self.tables, id, tallied)? && live.queue.len() == 0 {
            return Ok(Step::Worked(STEPS_PER_READ));
        }
        if live.queue.len() == 0 {
            return Ok(Step::Stopped(live.queue.next_due()));
        }
        live.ready = if live.queue.has_unread(tallied, now) { waiting } else { live.queue.len().min(waiting) };

        if let Some(time) = self.fairness.yields_until(route, lane, live, now) {
            return Ok(Step::Stopped(Some(time)));
        }
        let is_probe = match throttle::allowance(route, lane, live, now) {
            Allowance::Now { is_probe } => is_probe,
            Allowance::At(time) => return Ok(Step::Stopped(Some(time))),
            Allowance::NotYet => return Ok(Step::Stopped(None)),
        };
        if budget.attempts == 0 || budget.memory == 0 && live.bytes_in_flight() >= ASSURED_BYTES {
            return Ok(Step::Stopped(None));
        }
        if budget.bytes_to_sign == 0 {
            return Ok(Step::Stopped(Some(now)));
        }
        if is_probe {
            live.queue.read_newest(&self.tables, id, tallied)?;
        }
        let Some(pick) = live.queue.next_pick(is_probe) else { return Ok(Step::Stopped(None)) };
        let entry = live.queue.take(pick, &self.tables)?.filter(|entry| !live.flights.contains_key(&entry.seq));
        let Some(entry) = entry else { return Ok(Step::Worked(1)) };
        let was_cleaned_up = self.clean_up_early(entry.seq, now)?;
        Ok(match self.flight_for(route, entry, pick, now)? {
            Some(flight) => self.take_off(route, flight, is_probe, budget, now),
            None => Step::Worked(if was_cleaned_up { STEPS_PER_EARLY_CLEANUP } else { 1 }),
        })
    }

    /// `None` if the delivery needs no attempt from this queue, or must wait for another about its subject.
    fn flight_for(&mut self, route: &Route, entry: Entry, pick: Pick, now: Millis) -> Result<Option<Flight>> {
        let endpoint = &route.endpoint;
        let stored = self.tables.delivery(entry.seq, endpoint.id)?;
        let state = stored.as_ref().map(|delivery| delivery.state);
        let is_this_queues = match pick {
            Pick::Due => matches!(state, Some(State::Due(at)) if at <= now),
            Pick::Oldest => matches!(state, None | Some(State::Waiting)),
            Pick::Newest => state.is_none(),
        };
        if !is_this_queues {
            return Ok(None);
        }
        let delivery = stored.unwrap_or_else(|| Delivery::new(entry.seq, endpoint, entry.subject.clone()));

        let mut is_stale = false;
        if endpoint.settings.ordered
            && let Some(subject) = &entry.subject
        {
            if pick == Pick::Newest {
                // It stays in the log, where the lane will come to it.
                let is_flying = self.flight_about(endpoint.id, subject).is_some();
                if is_flying || self.owes_about(endpoint.id, subject, entry.seq)? {
                    return Ok(None);
                }
            } else if let Some(held) = self.held_back_as(endpoint.id, entry.seq, subject, now)? {
                if state != Some(held) {
                    self.save_delivery(&delivery.in_state(held))?;
                }
                return Ok(None);
            }
            let latest = self.tables.high_water(endpoint.id, subject)?;
            is_stale = entry.occurred_at.zip(latest).is_some_and(|(own, latest)| own < latest);
        }
        let (number, is_owed) = (delivery.next_number(), delivery.owed > 0);
        let (fresh_starts, forced) = (endpoint.fresh_starts, delivery.forced.into_iter().next());
        let rewritten_bytes = endpoint.settings.transform.as_ref().map_or(0, |_| jq::most_output_for(entry.size));
        let (is_withdrawn, url) = (false, endpoint.profile.as_ref().map(|_| endpoint.settings.url.clone()));
        Ok(Some(Flight {
            entry,
            pick,
            number,
            is_stale,
            is_owed,
            fresh_starts,
            forced,
            url,
            is_withdrawn,
            rewritten_bytes,
        }))
    }

    fn take_off(
        &mut self,
        route: &Route,
        flight: Flight,
        is_probe: bool,
        budget: &mut TurnBudget,
        now: Millis,
    ) -> Step {
        let (id, seq) = (route.endpoint.id, flight.entry.seq);
        budget.attempts -= 1;
        budget.memory = budget.memory.saturating_sub(flight.bytes());
        // A step of a transform takes about as long as hashing a byte or two.
        let steps = route.endpoint.settings.transform.as_ref().map_or(0, |_| jq::steps_for(flight.entry.size));
        budget.bytes_to_sign = budget.bytes_to_sign.saturating_sub(flight.entry.size + steps);
        self.start_count += 1;
        if let (Some(lane), Some(live)) = (self.ledger.lanes.get_mut(&id), self.live_lanes.get_mut(&id)) {
            throttle::note_started(route, lane, live, is_probe, now);
            self.fairness.note_started(route, lane, live, now);
            live.last_start = self.start_count;
            live.queue.note_started(flight.pick);
            live.flights.insert(seq, flight);
        }
        Step::Started(seq)
    }

    /// The state to wait in, if another event about the subject goes first. One that is `Waiting` is taken up again when
    /// the lane reads on to it, or when that other one's attempt is recorded.
    fn held_back_as(&mut self, id: EndpointId, seq: Seq, subject: &str, now: Millis) -> Result<Option<State>> {
        // An earlier event about the subject may be among those that the lane has not reached.
        let is_unreached = self.live_lanes.get(&id).is_some_and(|live| live.queue.position() < seq);
        let is_flight_withdrawn = self.flight_about(id, subject).map(|flight| flight.is_withdrawn);
        if is_unreached || is_flight_withdrawn == Some(false) {
            return Ok(Some(State::Waiting));
        }
        let Some(first) = self.tables.first_open(id, subject)?.filter(|first| first.seq < seq) else {
            // A withdrawn attempt that is cut short is never made again, so nothing would end a wait for it.
            return Ok(is_flight_withdrawn.map(|_| State::Due(now + LOOK_AGAIN_AFTER)));
        };
        // It was waiting for an attempt that was cut short and never recorded, so nothing else would take it up.
        if first.state == State::Waiting {
            self.save_delivery(&first.in_state(State::Due(now)))?;
        }
        Ok(Some(State::Waiting))
    }

    /// Where there are several, from before the endpoint was ordered, it is one that is not withdrawn.
    fn flight_about(&self, id: EndpointId, subject: &str) -> Option<&Flight> {
        let flights = self.live_lanes.get(&id)?.flights.values();
        flights.filter(|flight| flight.entry.subject.as_deref() == Some(subject)).min_by_key(|one| one.is_withdrawn)
    }
}
