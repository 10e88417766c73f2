//! Divides one endpoint's `concurrency` and `rateLimit` among the shards that ask, by what each can use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::relay::endpoint::Endpoint;
use crate::relay::permit::{Demand, PERMIT_LIFE, Permit, Starts, is_same_interval};
use crate::relay::stats::floor;
use crate::relay::{Millis, SECOND, ShardNumber};

/// A hold outlives its permit by the endpoint's time-out and between one and two of these. It is rounded so that asking
/// again, with nothing else changed, seldom changes what is stored.
const HOLD_MARGIN: Millis = 10 * SECOND;

/// A shard that has asked within this long is taken to be ready for whatever comes free.
const RECENTLY: Millis = SECOND;

/// With more shards than concurrency, a shard keeps its place for this long before those that wait go first.
const TENURE: Millis = 2 * SECOND;

/// Starts are given out for about this far ahead, so that each busy shard has its turn that often.
const ROUND: f64 = 250.0;

/// For how long a shard counts among those that probe a failing server, after it last said so.
const SLOWED_FOR: Millis = 10 * SECOND;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Allotment {
    holds: BTreeMap<ShardNumber, Hold>,
    /// The first start that has not been given out, and the interval under which the earlier ones were.
    next_start: f64,
    interval: Option<f64>,
    /// Only for fairness, so a restart may lose it.
    #[serde(skip)]
    askers: Askers,
}

/// What a shard may be using, and so nobody else can have.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hold {
    concurrency: usize,
    /// It had the limits to itself, and has yet to say how much of them it is using.
    is_handing_over: bool,
    /// The revision that tells it to. Until it has that, it goes on sending, so the hold cannot expire.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unheard_revision: Option<u32>,
    expires_at: Millis,
}

#[derive(Clone, Default)]
struct Askers(BTreeMap<ShardNumber, Asker>);

#[derive(Clone, Default)]
struct Asker {
    sent_at: Millis,
    heard_at: Millis,
    wanted: usize,
    /// When it began to hold some concurrency, or else to wait for some.
    since: Millis,
    wanted_starts_at: Millis,
    is_slowed: bool,
}

impl Allotment {
    /// For the shard that had the endpoint to itself until now.
    pub fn await_handover(&mut self, endpoint: &Endpoint, shard: ShardNumber, revision: u32, now: Millis) {
        let (concurrency, expires_at) = (endpoint.settings.concurrency.unwrap_or(0), expiry(endpoint, now));
        self.holds
            .insert(shard, Hold { concurrency, is_handing_over: true, unheard_revision: Some(revision), expires_at });
    }

    /// Starts the time of each handover whose shard has now heard of it.
    pub fn note_heard(&mut self, endpoint: &Endpoint, has_heard: impl Fn(ShardNumber, u32) -> bool, now: Millis) {
        for (shard, hold) in &mut self.holds {
            if hold.unheard_revision.is_some_and(|revision| has_heard(*shard, revision)) {
                (hold.unheard_revision, hold.expires_at) = (None, expiry(endpoint, now));
            }
        }
    }

    /// `sent_at` is by the shard's clock.
    pub fn grant(
        &mut self,
        endpoint: &Endpoint,
        shard: ShardNumber,
        demand: &Demand,
        sent_at: Millis,
        now: Millis,
    ) -> Permit {
        let mut permit = Permit { endpoint: endpoint.id, ..Permit::default() };
        self.holds.retain(|_, hold| now < hold.expires_at || hold.unheard_revision.is_some());
        let asker = self.askers.0.entry(shard).or_default();
        // Its sender has given up on it, and may be using more by now than it says.
        if sent_at <= asker.sent_at && now - asker.heard_at < HOLD_MARGIN {
            return permit;
        }
        if asker.wanted == 0 {
            asker.since = now;
        }
        (asker.sent_at, asker.heard_at, asker.wanted, asker.is_slowed) =
            (sent_at, now, demand.wanted, demand.is_slowed);
        if demand.starts_wanted > 0 {
            asker.wanted_starts_at = now;
        }

        if let Some(most) = endpoint.settings.concurrency {
            let others = self.holds.iter().filter(|(other, _)| **other != shard);
            let free = most.saturating_sub(others.map(|(_, hold)| hold.concurrency).sum());
            permit.fair_share = self.fair_share(most, shard, now);
            permit.concurrency = permit.fair_share.min(free);
        }
        self.set_hold(shard, permit.concurrency.max(demand.in_use), expiry(endpoint, now), now);
        if let Some(interval) = endpoint.interval() {
            let can_use_starts = permit.concurrency > 0 || endpoint.settings.concurrency.is_none();
            permit.starts = self.give_starts(interval, demand, can_use_starts, now);
        }
        permit.slowed_shards = self.askers.count(|asker| asker.is_slowed && now - asker.heard_at < SLOWED_FOR) as u32;
        permit
    }

    fn set_hold(&mut self, shard: ShardNumber, concurrency: usize, expires_at: Millis, now: Millis) {
        let had_some = self.holds.remove(&shard).is_some_and(|hold| hold.concurrency > 0);
        if concurrency > 0 {
            self.holds.insert(shard, Hold { concurrency, is_handing_over: false, unheard_revision: None, expires_at });
        }
        if had_some != (concurrency > 0)
            && let Some(asker) = self.askers.0.get_mut(&shard)
        {
            asker.since = now;
        }
    }

    /// Deals the concurrency out one at a time, like cards, to each shard that wants more.
    fn fair_share(&self, most: usize, shard: ShardNumber, now: Millis) -> usize {
        let is_competing = |(number, asker): &(&ShardNumber, &Asker)| {
            asker.wanted > 0 && (now - asker.heard_at < RECENTLY || self.holds.contains_key(number))
        };
        let mut competitors: Vec<_> = self.askers.0.iter().filter(is_competing).collect();
        competitors.sort_by_key(|(number, asker)| match self.holds.contains_key(number) {
            true if now - asker.since < TENURE => (0, asker.since),
            false => (1, asker.since),
            true => (2, -asker.since),
        });
        let (mut left, mut share) = (most, 0);
        for round in 0..most {
            competitors.retain(|(_, asker)| asker.wanted > round);
            share += competitors.iter().take(left).filter(|(number, _)| **number == shard).count();
            left = left.saturating_sub(competitors.len());
        }
        share
    }

    fn give_starts(&mut self, interval: f64, demand: &Demand, can_use_starts: bool, now: Millis) -> Option<Starts> {
        // The shards drop the starts that they have when the rate changes.
        if self.interval.is_none_or(|known| !is_same_interval(known, interval)) {
            (self.interval, self.next_start) = (Some(interval), 0.0);
        }
        if demand.paced_for > 0 {
            self.next_start = self.next_start.max((now + demand.paced_for) as f64);
        }
        if demand.starts_wanted == 0 || !can_use_starts || self.holds.values().any(|hold| hold.is_handing_over) {
            return None;
        }
        let sharing = self.askers.count(|asker| now - asker.wanted_starts_at < RECENTLY);
        let count = ((ROUND / sharing as f64 / interval) as usize).clamp(1, demand.starts_wanted);
        let first = self.next_start.max(now as f64);
        self.next_start = first + count as f64 * interval;
        Some(Starts { first: first - now as f64, interval, count })
    }
}

impl Askers {
    fn count(&self, test: impl Fn(&Asker) -> bool) -> usize {
        self.0.values().filter(|asker| test(asker)).count()
    }
}

/// They are not stored, so a change in them is no reason to write.
impl PartialEq for Askers {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

fn expiry(endpoint: &Endpoint, now: Millis) -> Millis {
    floor(now + PERMIT_LIFE + endpoint.timeout(), HOLD_MARGIN) + 2 * HOLD_MARGIN
}
