//! `concurrency` and `rateLimit` hold over all shards, and no origin has one event or one subject twice at once.

use std::collections::BTreeMap;

use hooksieve::relay::assignment::Route;
use hooksieve::relay::endpoint::Endpoint;
use hooksieve::relay::permit::PERMIT_LIFE;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{EndpointId, Millis};

use super::{Judge, Ticket};
use crate::simulation::network::LONGEST_DELAY;

/// A start may be this late, or by a quarter of the interval, and so that much closer to the next.
const LATENESS: f64 = 100.0;

#[derive(Default)]
pub struct Limits {
    endpoints: BTreeMap<EndpointId, EndpointAccount>,
    /// Starts are counted from the arrival of their permit, so one that was slow shifts them by as much.
    slowest_permit: Millis,
}

#[derive(Default)]
struct EndpointAccount {
    open: BTreeMap<u64, Ticket>,
    /// When the next attempt would start if all so far had been evenly spaced.
    paced_until: f64,
    pace_excused_until: Millis,
    concurrency_excused_until: Millis,
}

impl Judge {
    pub fn permits_took(&mut self, time: Millis) {
        self.limits.slowest_permit = self.limits.slowest_permit.max(time);
        self.note("permit");
    }

    /// Returns how many requests the origin now has open.
    pub fn request_arrived(&mut self, ticket: &Ticket, body: &[u8]) -> usize {
        assert!(*self.events.all[ticket.event].body == *body, "other bytes were sent: {ticket:?}");
        let limit = self.agreed(ticket.endpoint, |endpoint| endpoint.settings.concurrency);
        let account = self.limits.endpoints.entry(ticket.endpoint).or_default();
        // Exempt: a courier goes on with the requests of a shard that has crashed, and the shard knows nothing of them.
        let is_remembered = |ticket: &&Ticket| ticket.restarts == self.shards[&ticket.shard].restarts;
        let others: Vec<_> = account.open.values().filter(is_remembered).collect();
        let mut is_at_limit = false;
        if is_remembered(&ticket) {
            for other in others.iter().filter(|other| other.shard == ticket.shard) {
                let is_same_line = ticket.line.is_some() && ticket.line == other.line;
                assert!(other.seq != ticket.seq && !is_same_line, "{ticket:?} overlaps {other:?}");
            }
            if let Some(limit) = limit.filter(|_| self.clock.now() > account.concurrency_excused_until) {
                assert!(others.len() < limit, "over a concurrency of {limit}: {ticket:?} beside {others:?}");
                is_at_limit = others.len() + 1 == limit && others.iter().any(|other| other.shard != ticket.shard);
            }
        }
        account.open.insert(ticket.number, ticket.clone());
        let open = account.open.len();
        if is_at_limit {
            self.note("shards at their shared concurrency");
        }
        open
    }

    pub fn request_ended(&mut self, ticket: &Ticket) {
        self.limits.endpoints.entry(ticket.endpoint).or_default().open.remove(&ticket.number);
        if let Some(flying) = self.lane_flying(ticket).and_then(|lane| lane.flying.get_mut(&ticket.seq)) {
            flying.has_ended = true;
        }
    }

    pub(super) fn check_pace(&mut self, route: &Route) {
        let (id, now) = (route.endpoint.id, self.clock.now());
        let Some(rate) = self.agreed(id, |endpoint| endpoint.settings.rate_limit) else { return };
        let account = self.limits.endpoints.entry(id).or_default();
        if now <= account.pace_excused_until {
            return;
        }
        let (interval, is_shared) = (1000.0 / rate, self.registry.sole_feeder(id).is_none());
        let allowed =
            if is_shared { LATENESS.max(interval / 4.0) + self.limits.slowest_permit as f64 } else { LATENESS };
        let early_by = account.paced_until - now as f64;
        assert!(early_by <= allowed + 1.0, "endpoint {id} is {early_by} ms ahead of {rate} a second");
        account.paced_until = account.paced_until.max(now as f64) + interval;
        self.note(if is_shared { "start under a shared rate" } else { "start under a rate" });
    }

    /// Exempt: a crash forgets the starts since the ledger was last written, so their times may be used again.
    pub(super) fn excuse_pace_after_crash(&mut self, shard: &ShardName) {
        for endpoint in self.shards[shard].assignment.endpoints() {
            self.limits.endpoints.entry(endpoint.id).or_default().excuse_pace(self.clock.now() + LATENESS as Millis);
        }
    }

    /// Exempt: permits and requests from before a change of a limit run their course.
    pub(super) fn note_changed_limits<'a>(
        &mut self,
        old: impl Iterator<Item = &'a Endpoint>,
        new: impl Iterator<Item = &'a Endpoint>,
    ) {
        let (now, new): (_, BTreeMap<_, _>) = (self.clock.now(), new.map(|endpoint| (endpoint.id, endpoint)).collect());
        for (old, new) in old.filter_map(|old| Some((old, new.get(&old.id)?))) {
            let account = self.limits.endpoints.entry(old.id).or_default();
            if old.settings.concurrency != new.settings.concurrency {
                account.concurrency_excused_until = now + PERMIT_LIFE + LONGEST_DELAY + old.timeout();
            }
            if old.settings.rate_limit != new.settings.rate_limit {
                account.excuse_pace(now + PERMIT_LIFE);
            }
        }
    }

    /// The limit, unless a change of it has yet to reach some shard.
    fn agreed<T: PartialEq>(&self, id: EndpointId, limit: impl Fn(&Endpoint) -> Option<T>) -> Option<T> {
        let stated = limit(self.registry.endpoint(id)?)?;
        let mut copies = self.shards.values().filter_map(|account| account.assignment.endpoint(id));
        if copies.all(|copy| limit(copy).as_ref() == Some(&stated)) { Some(stated) } else { None }
    }
}

impl EndpointAccount {
    fn excuse_pace(&mut self, until: Millis) {
        (self.paced_until, self.pace_excused_until) = (0.0, self.pace_excused_until.max(until));
    }
}
