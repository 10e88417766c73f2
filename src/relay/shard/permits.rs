//! Asks the control object for a share of the endpoints that other shards send to as well. `relay::permit` says why.

use super::Engine;
use super::lane::LiveLane;
use super::ledger::Lane;
use super::tables::Tables;
use super::throttle;
use crate::relay::assignment::Route;
use crate::relay::calls::AskForPermits;
use crate::relay::permit::{Demand, Permit, Starts, is_same_interval};
use crate::relay::{Millis, SECOND};

/// More starts are asked for this long before the last in hand, so that the answer is there in time.
const STARTS_LEAD: Millis = 200;

/// Concurrency is asked for this long before a start that would need it. Held for longer, it would only be idle.
const CONCURRENCY_LEAD: Millis = SECOND;

/// One lane, where its endpoint is shared.
struct SharedLane<'a> {
    route: &'a Route,
    lane: &'a Lane,
    live: &'a LiveLane,
}

impl<T: Tables> Engine<T> {
    pub(super) fn ask_for_permits_at(&self, now: Millis) -> Option<Millis> {
        self.shared_lanes().filter_map(|shared| shared.ask_at(now)).min()
    }

    /// For each lane whose time to ask has come.
    pub(super) fn state_demands(&mut self, now: Millis) -> Vec<Demand> {
        let due = self.shared_lanes().filter(|shared| shared.ask_at(now).is_some_and(|at| at <= now));
        let demands: Vec<_> = due.map(|shared| shared.demand(now)).collect();
        for demand in &demands {
            if let Some(live) = self.live_lanes.get_mut(&demand.endpoint) {
                live.permit.note_asked(demand);
            }
        }
        demands
    }

    pub(super) fn take_permits(&mut self, call: &AskForPermits, permits: &[Permit], now: Millis) {
        let none = Permit::default();
        for demand in &call.demands {
            let id = demand.endpoint;
            let (Some(endpoint), Some(lane), Some(live)) =
                (self.assignment.endpoint(id), self.ledger.lanes.get_mut(&id), self.live_lanes.get_mut(&id))
            else {
                continue;
            };
            let permit = permits.iter().find(|permit| permit.endpoint == id).unwrap_or(&none);
            // The rate may have changed between the two objects' copies of the endpoint.
            let is_same_rate =
                |starts: &Starts| endpoint.interval().is_some_and(|own| is_same_interval(own, starts.interval));
            let starts = permit.starts.filter(is_same_rate);
            lane.starts.extend(starts.map(|starts| Starts { first: now as f64 + starts.first, ..starts }));
            lane.must_hand_over = false;
            live.permit.note_answered(demand, permit, starts.is_some(), call.sent_at, now);
        }
    }

    fn shared_lanes(&self) -> impl Iterator<Item = SharedLane<'_>> {
        self.assignment.routes.iter().filter(|route| route.is_shared()).filter_map(|route| {
            let id = &route.endpoint.id;
            Some(SharedLane { route, lane: self.ledger.lanes.get(id)?, live: self.live_lanes.get(id)? })
        })
    }
}

impl SharedLane<'_> {
    fn ask_at(&self, now: Millis) -> Option<Millis> {
        if self.lane.must_hand_over {
            return Some(now);
        }
        let permit = &self.live.permit;
        let mut times = Vec::new();
        if self.route.endpoint.settings.concurrency.is_some() {
            times.extend(permit.ask_about_concurrency_at(self.live.flights.len(), self.wanted(now), now));
            times.extend(self.needs_concurrency_at().filter(|at| *at > now));
        }
        times.extend(self.needs_starts_at().map(|at| at.max(permit.may_ask_for_starts_at())));
        if throttle::is_slowed(self.lane) {
            times.extend(permit.ask_about_slowing_at());
        }
        times.into_iter().min()
    }

    fn demand(&self, now: Millis) -> Demand {
        let endpoint = &self.route.endpoint;
        let mut demand =
            Demand { endpoint: endpoint.id, is_slowed: throttle::is_slowed(self.lane), ..Demand::default() };
        if endpoint.settings.concurrency.is_some() {
            demand.wanted = self.wanted(now);
            demand.in_use = self.live.permit.concurrency(now).min(demand.wanted).max(self.live.flights.len());
        }
        if self.needs_starts_at().is_some_and(|at| at <= now) {
            demand.starts_wanted = self.live.ready - self.starts_in_hand();
        }
        if self.lane.must_hand_over
            && let Some(interval) = endpoint.interval()
        {
            demand.paced_for = ((self.lane.paced_at + interval).ceil() as Millis - now).max(0);
        }
        demand
    }

    fn wanted(&self, now: Millis) -> usize {
        let open = self.live.flights.len();
        if self.needs_concurrency_at().is_none_or(|at| at > now) {
            return open;
        }
        (open + self.live.ready).min(throttle::most_in_flight(self.route, self.lane)).max(open)
    }

    fn needs_concurrency_at(&self) -> Option<Millis> {
        if self.live.ready == 0 {
            return None;
        }
        Some(self.lane.starts.front().map_or(0, |starts| starts.first as Millis - CONCURRENCY_LEAD))
    }

    fn needs_starts_at(&self) -> Option<Millis> {
        let has_room = self.live.flights.len() < throttle::most_in_flight(self.route, self.lane);
        if self.route.endpoint.interval().is_none() || !has_room || self.live.ready <= self.starts_in_hand() {
            return None;
        }
        let last_of = |starts: &Starts| starts.first + starts.interval * (starts.count - 1) as f64;
        Some(self.lane.starts.back().map_or(0, |starts| last_of(starts) as Millis - STARTS_LEAD))
    }

    fn starts_in_hand(&self) -> usize {
        self.lane.starts.iter().map(|starts| starts.count).sum()
    }
}
