//! Turns flights into requests for the driver, and takes back what came of them.

use super::Engine;
use super::connections::TripEnd;
use super::errand::{Errand, FlightId, TripId};
use super::lane::Flight;
use super::tables::{StoredBody, Tables};
use crate::Body;
use crate::relay::attempt::Outcome;
use crate::relay::calls::Carry;
use crate::relay::courier::{BodyPlace, CourierReport, Load, LoadItem, courier_name};
use crate::relay::cursor::EventId;
use crate::relay::memory::SMALL_BODY_BYTES;
use crate::relay::network::CONNECTIONS;
use crate::relay::parcel::{Outgoing, PUBLIC_NETWORK, Parcel, Post};
use crate::relay::placement::ShardName;
use crate::relay::sending::ids::message_id;
use crate::relay::{Millis, Problem, ProblemCode, Result, Seq};

/// A flight with its signed request.
pub struct Prepared<Body> {
    flight: FlightId,
    post: Post,
    body: Body,
    /// The body is not the stored one, so a courier cannot fetch it.
    is_rewritten: bool,
}

impl<T: Tables> Engine<T> {
    pub fn handle_outcome(&mut self, flight: FlightId, outcome: Outcome) {
        self.connections.end_own();
        self.outcomes.push((flight, outcome));
        self.ask_for_turn();
    }

    pub fn handle_trip_accepted(&mut self, trip: TripId) {
        self.connections.accept_trip(trip);
        // Its connection is free again.
        if self.live_lanes.values().any(|live| live.ready > 0) || self.has_reports() {
            self.ask_for_turn();
        }
    }

    pub fn handle_courier_report(&mut self, trip: TripId, report: CourierReport, now: Millis) {
        let Some(flight) = self.connections.take_report(trip, report.index) else { return };
        match report.outcome {
            Some(outcome) => self.outcomes.push((flight, outcome)),
            None => {
                self.connections.rest_couriers(now);
                self.abandon(flight);
            }
        }
        self.ask_for_turn();
    }

    pub fn handle_trip_end(&mut self, trip: TripId, end: TripEnd, now: Millis) {
        if self.connections.end_trip(trip, end, now) {
            self.ask_for_turn();
        }
    }

    /// The memory that its attempts take, which counts against the share of all the shards in an isolate.
    pub fn bytes_in_flight(&self) -> usize {
        self.live_lanes.values().map(|live| live.bytes_in_flight()).sum()
    }

    /// A fault of the gateway's own is not held against the server or the event, so this records nothing.
    pub(super) fn abandon(&mut self, flight: FlightId) {
        if let Some(live) = self.live_lanes.get_mut(&flight.endpoint) {
            live.abandon(flight.seq);
        }
    }

    pub(super) fn event_id(&self, seq: Seq) -> String {
        match &self.assignment.application {
            Some(application) => message_id(&application.id, seq),
            None => EventId { seq, shard: self.assignment.number }.to_string(),
        }
    }

    pub(super) fn forced_id(&self, flight: &Flight) -> Option<String> {
        flight.forced.as_ref().map(|mark| format!("{}_{mark}", self.event_id(flight.entry.seq)))
    }

    /// Fails if storage does. A request that can never be made is a failed attempt instead, so that it blocks nothing.
    pub(super) fn prepare(&mut self, flights: &[FlightId], now: Millis) -> Result<Vec<Prepared<T::Body>>> {
        let (mut prepared, mut impossible) = (Vec::new(), Vec::new());
        for flight in flights {
            match self.sign(*flight, now) {
                Ok(request) => {
                    let live = self.live_lanes.get_mut(&flight.endpoint).filter(|_| request.is_rewritten);
                    if let Some(flying) = live.and_then(|live| live.flights.get_mut(&flight.seq)) {
                        flying.rewritten_bytes = request.body.size();
                    }
                    prepared.push(request);
                }
                Err(Problem { code: ProblemCode::InvalidRequest, message, .. }) => {
                    impossible.push((*flight, Outcome::unsent(message, now)));
                }
                Err(Problem {
                    code: ProblemCode::NotFound | ProblemCode::Erased | ProblemCode::Core(_),
                    message,
                    ..
                }) => {
                    impossible.push((*flight, Outcome::unanswered(message, now, 0)));
                }
                Err(problem) => return Err(problem),
            }
        }
        self.outcomes.extend(impossible);
        Ok(prepared)
    }

    /// The first `own` go on the shard's own connections, and the rest to couriers.
    pub(super) fn dispatch(
        &mut self,
        requests: Vec<Prepared<T::Body>>,
        own: usize,
        now: Millis,
    ) -> Vec<Errand<T::Body>> {
        let mut requests = requests.into_iter();
        let mut errands = Vec::new();
        for Prepared { flight, post, body, .. } in requests.by_ref().take(own) {
            self.connections.begin_own();
            errands.push(Errand::Send { flight, post, body });
        }
        while requests.len() > 0 {
            errands.push(self.trip(requests.by_ref().take(CONNECTIONS).collect(), now));
        }
        errands
    }

    fn sign(&self, id: FlightId, now: Millis) -> Result<Prepared<T::Body>> {
        let flight = self.live_lanes.get(&id.endpoint).and_then(|live| live.flights.get(&id.seq));
        let (flight, endpoint) =
            flight.zip(self.assignment.endpoint(id.endpoint)).ok_or_else(|| Problem::not_found("endpoint"))?;
        let (parcel, stored) = self.parcel_of(&flight.entry, endpoint.settings.reads_shown_headers())?;
        let (forced_id, attempt_number, is_stale) = (self.forced_id(flight), flight.number, flight.is_stale);
        let parcel = Parcel { forced_id, attempt_number, is_stale, ..parcel };
        let outgoing = parcel.for_endpoint(endpoint, &stored, self.scheme(), now);
        // First, since a body that could not be read makes a transform fail too.
        stored.check_reads()?;
        let Outgoing { mut post, body } = outgoing?;
        if endpoint.profile.is_some() && self.config.is_self_hosted && !self.config.sending.allows_private_urls {
            post.service = Some(PUBLIC_NETWORK.into());
        }
        let is_rewritten = body.is_some();
        let body = match body {
            Some(bytes) => stored.replaced(bytes),
            None => stored,
        };
        Ok(Prepared { flight: id, post, body, is_rewritten })
    }

    fn trip(&mut self, requests: Vec<Prepared<T::Body>>, now: Millis) -> Errand<T::Body> {
        let flights = requests.iter().map(|request| request.flight).collect();
        let (mut items, mut bodies) = (Vec::new(), Vec::new());
        for Prepared { flight, post, body, is_rewritten } in requests {
            let place = if is_rewritten || body.size() <= SMALL_BODY_BYTES {
                let size = body.size();
                bodies.push(body);
                BodyPlace::Enclosed(size)
            } else {
                BodyPlace::Stored(flight.seq)
            };
            items.push(LoadItem { post, body: place });
        }
        let shard = self.assignment.index.map(|index| ShardName { source: self.assignment.source.clone(), index });
        let call = Carry(Load { shard, engine_started_at: self.started_at, items });
        let (trip, courier) = self.connections.begin_trip(flights, now + call.0.longest_time());
        let courier = match &self.assignment.application {
            Some(application) => courier_name(&application.id, courier),
            None => courier_name(self.assignment.number, courier),
        };
        Errand::Carry { trip, courier, call, bodies }
    }
}
