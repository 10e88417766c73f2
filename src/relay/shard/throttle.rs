//! Whether an endpoint may be sent another request now: its owner's limits, and what its server has shown of itself.

use super::connections::OWN_CONNECTIONS;
use super::lane::LiveLane;
use super::ledger::Lane;
use crate::relay::Millis;
use crate::relay::assignment::Route;
use crate::relay::attempt::Verdict;

/// For each shard, where the endpoint sets no `concurrency`.
pub const DEFAULT_CONCURRENCY: usize = 20;

/// After this many failures in a row a lane is slowed: it sends only probes, until one succeeds.
const FAILURES_TO_SLOW: usize = 20;
const PROBE_INTERVAL: Millis = 200;

/// Until it has been told how many shards divide the probes, a lane takes all that feed the endpoint, up to this many.
const MOST_GUESSED: u32 = 25;

/// After this many a lane keeps so few in flight that it needs no courier. Cloudflare bills each object for the time
/// that it is awake, and a server that hangs for days would keep several so.
const FAILURES_IN_A_LONG_OUTAGE: usize = 100;

/// A timer is always somewhat late. An attempt that starts within this long of its time does not push back the next.
const CATCH_UP: f64 = 100.0;

pub enum Allowance {
    Now {
        is_probe: bool,
    },
    At(Millis),
    /// Until an attempt ends or a permit comes.
    NotYet,
}

pub fn allowance(route: &Route, lane: &mut Lane, live: &LiveLane, now: Millis) -> Allowance {
    let (open, most) = (live.flights.len(), most_in_flight(route, lane));
    if open >= most {
        return Allowance::NotYet;
    }
    // Those in flight are likely to fail too. Without counting them, each of the first failures would be replaced.
    let may_be_down = lane.failures_in_a_row > 0 && lane.failures_in_a_row + open >= most.max(FAILURES_TO_SLOW);
    let is_probe = is_slowed(lane) || may_be_down;
    let sharing =
        if route.is_shared() { live.permit.slowed_shards().unwrap_or(route.shares.min(MOST_GUESSED)) } else { 1 };
    let probe_at = if is_probe { live.probed_at + PROBE_INTERVAL * Millis::from(sharing) } else { now };

    let Some(start_at) = next_start(route, lane, now) else { return Allowance::NotYet };
    if start_at.max(probe_at) > now {
        return Allowance::At(start_at.max(probe_at));
    }
    if route.is_shared() && route.endpoint.settings.concurrency.is_some() && open >= live.permit.concurrency(now) {
        return Allowance::NotYet;
    }
    Allowance::Now { is_probe }
}

pub fn note_started(route: &Route, lane: &mut Lane, live: &mut LiveLane, is_probe: bool, now: Millis) {
    if is_probe {
        live.probed_at = now;
    }
    live.permit.note_started(now);
    let Some(interval) = route.endpoint.interval() else { return };
    if route.is_shared() {
        use_starts(lane, 1);
    } else {
        let allowed_at = lane.paced_at + interval;
        lane.paced_at = if now as f64 - allowed_at <= CATCH_UP { allowed_at } else { now as f64 };
    }
}

pub fn note_verdict(lane: &mut Lane, verdict: Verdict, now: Millis) {
    match verdict {
        Verdict::Taken => lane.failures_in_a_row = 0,
        Verdict::Refused => {}
        Verdict::Broken => lane.failures_in_a_row += 1,
        Verdict::Busy(wait) => lane.paused_until = lane.paused_until.max(now + wait),
        Verdict::Gone => lane.is_gone = true,
    }
}

pub fn most_in_flight(route: &Route, lane: &Lane) -> usize {
    let most = route.endpoint.settings.concurrency.unwrap_or(DEFAULT_CONCURRENCY);
    if lane.failures_in_a_row >= FAILURES_IN_A_LONG_OUTAGE { most.min(OWN_CONNECTIONS) } else { most }
}

pub fn is_slowed(lane: &Lane) -> bool {
    lane.failures_in_a_row >= FAILURES_TO_SLOW
}

/// The later of the pauses that the server asked of this shard and of any other.
pub fn paused_until(route: &Route, lane: &Lane) -> Millis {
    lane.paused_until.max(route.paused_until)
}

/// When the rate limit allows the next attempt. `None` if it is shared and this shard has no start left.
fn next_start(route: &Route, lane: &mut Lane, now: Millis) -> Option<Millis> {
    let Some(interval) = route.endpoint.interval() else { return Some(now) };
    if !route.is_shared() {
        return Some((lane.paced_at + interval).ceil() as Millis);
    }
    drop_missed_starts(lane, now);
    lane.starts.front().map(|starts| starts.first.ceil() as Millis)
}

/// The times after a missed start belong to other shards, so using it late would make a burst.
fn drop_missed_starts(lane: &mut Lane, now: Millis) {
    while let Some(starts) = lane.starts.front() {
        // A start that is far off is waited for by alarm, which is less punctual than a timer.
        let too_late_by = now as f64 - starts.first - CATCH_UP.max(starts.interval / 4.0);
        if too_late_by <= 0.0 {
            return;
        }
        use_starts(lane, (too_late_by / starts.interval).ceil() as usize);
    }
}

fn use_starts(lane: &mut Lane, count: usize) {
    let Some(starts) = lane.starts.front_mut() else { return };
    if count >= starts.count {
        lane.starts.pop_front();
    } else {
        starts.count -= count;
        starts.first += count as f64 * starts.interval;
    }
}
