//! Who makes each request: the shard itself, or one of its couriers.
//!
//! An object may await the headers of six fetches or calls at once. A shard uses four for attempts of its own, which
//! cost no further object request, and keeps two for calls, so that it can reach couriers while all four hang.

use std::collections::BTreeMap;

use super::errand::{FlightId, TripId};
use crate::relay::network::CONNECTIONS;
use crate::relay::{Millis, SECOND};

pub const OWN_CONNECTIONS: usize = 4;

/// After a courier fails, the shard makes do with its own connections for this long.
const COURIER_REST: Millis = 5 * SECOND;

#[derive(Default)]
pub struct Connections {
    own: usize,
    control_calls: usize,
    trips: BTreeMap<TripId, Trip>,
    trip_count: TripId,
    /// The requests that each courier has open.
    loads: Vec<usize>,
    couriers_rest_until: Millis,
}

struct Trip {
    courier: usize,
    /// `None` once reported.
    flights: Vec<Option<FlightId>>,
    awaits_headers: bool,
    /// By when the courier has surely finished, if it ever began.
    over_at: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TripEnd {
    /// The courier said that it would make none of the requests, as old code does during a deploy.
    Refused,
    /// No more will be heard from it, whether or not it has reported everything.
    Closed,
}

/// How many attempts can start now.
#[derive(Clone, Copy)]
pub struct Openings {
    pub own: usize,
    pub by_courier: usize,
}

impl Connections {
    pub fn openings(&self, fetches_left: usize, now: Millis) -> Openings {
        let free = self.free();
        let own = (OWN_CONNECTIONS - self.own).min(free).min(fetches_left);
        let trips = if now < self.couriers_rest_until { 0 } else { (free - own).min(CONNECTIONS - OWN_CONNECTIONS) };
        Openings { own, by_courier: trips * CONNECTIONS }
    }

    pub fn is_idle(&self) -> bool {
        self.own == 0 && self.control_calls == 0 && self.trips.is_empty()
    }

    /// One at a time, so that a control object that hangs leaves a connection for couriers.
    pub fn may_call_control(&self) -> bool {
        self.control_calls == 0 && self.free() > 0
    }

    pub fn begin_control_call(&mut self) {
        self.control_calls += 1;
    }

    pub fn end_control_call(&mut self) {
        self.control_calls -= 1;
    }

    pub fn begin_own(&mut self) {
        self.own += 1;
    }

    pub fn end_own(&mut self) {
        self.own -= 1;
    }

    /// Gives the flights to the first courier that has room for them all, so that few couriers are awake.
    pub fn begin_trip(&mut self, flights: Vec<FlightId>, over_at: Millis) -> (TripId, u16) {
        let has_room = |load: &usize| load + flights.len() <= CONNECTIONS;
        let courier = self.loads.iter().position(has_room).unwrap_or(self.loads.len());
        if courier == self.loads.len() {
            self.loads.push(0);
        }
        self.loads[courier] += flights.len();
        self.trip_count += 1;
        let flights = flights.into_iter().map(Some).collect();
        self.trips.insert(self.trip_count, Trip { courier, flights, awaits_headers: true, over_at });
        (self.trip_count, courier as u16)
    }

    pub fn accept_trip(&mut self, id: TripId) {
        if let Some(trip) = self.trips.get_mut(&id) {
            trip.awaits_headers = false;
        }
    }

    /// The flight that a report is about, unless it was given up on.
    pub fn take_report(&mut self, id: TripId, index: usize) -> Option<FlightId> {
        let trip = self.trips.get_mut(&id)?;
        let flight = trip.flights.get_mut(index)?.take()?;
        self.loads[trip.courier] -= 1;
        if trip.flights.iter().all(Option::is_none) {
            self.trips.remove(&id);
        }
        Some(flight)
    }

    /// Says whether anything was left unreported. A courier that was merely cut off may still be making those requests,
    /// so they are not made again until they must have timed out. Otherwise a limit or an order could be broken.
    pub fn end_trip(&mut self, id: TripId, end: TripEnd, now: Millis) -> bool {
        let Some(trip) = self.trips.get_mut(&id) else { return false };
        trip.awaits_headers = false;
        if end == TripEnd::Refused {
            trip.over_at = now;
        }
        self.rest_couriers(now);
        true
    }

    pub fn rest_couriers(&mut self, now: Millis) {
        self.couriers_rest_until = now + COURIER_REST;
    }

    /// Ends the trips that are over, and returns the flights that they never reported.
    pub fn take_lost_flights(&mut self, now: Millis) -> Vec<FlightId> {
        let mut lost = Vec::new();
        for (_, trip) in self.trips.extract_if(.., |_, trip| trip.over_at <= now && !trip.awaits_headers) {
            self.loads[trip.courier] -= trip.flights.iter().flatten().count();
            lost.extend(trip.flights.into_iter().flatten());
        }
        lost
    }

    /// When there may be more openings though nothing has been heard.
    pub fn next_change(&self, now: Millis) -> Option<Millis> {
        let overs = self.trips.values().filter(|trip| !trip.awaits_headers).map(|trip| trip.over_at);
        let rest_ends =
            if now < self.couriers_rest_until && self.own > 0 { Some(self.couriers_rest_until) } else { None };
        overs.chain(rest_ends).min()
    }

    fn free(&self) -> usize {
        let calls = self.control_calls + self.trips.values().filter(|trip| trip.awaits_headers).count();
        CONNECTIONS.saturating_sub(self.own + calls)
    }
}
