//! What one endpoint is owed of one event, by the manual's rules.

use std::collections::BTreeSet;

use hooksieve::relay::endpoint::Endpoint;
use hooksieve::relay::retry::Retry;
use hooksieve::relay::{CleanupId, Millis, ReplayId};

/// Beyond this many in a row, a 429 or a 410 counts as a failure.
const FREE_DEFERRALS: u32 = 50;

const MOST_FORCED: usize = 8;

#[derive(Debug, Default)]
pub struct Debt {
    pub subject: Option<String>,
    /// Sends that were asked for and have not been recorded.
    pub asked: u32,
    /// Failures since the last of those.
    pub failures: usize,
    pub awaits_retry: bool,
    pub deferrals: u32,
    pub attempts: u32,
    pub ended_at: Millis,
    /// The next attempt is due between these.
    pub not_before: Millis,
    pub due_by: Millis,
    /// All that have asked for it, and those that still wait for it.
    pub bulk_replays: BTreeSet<ReplayId>,
    pub waiting_replays: BTreeSet<ReplayId>,
    /// Nothing but those has asked for it since it last ended.
    pub is_only_for_bulk: bool,
    pub forced: Vec<Forced>,
    /// The cancellations that must end it.
    pub doomed_by: BTreeSet<CleanupId>,
}

/// A forced replay that the endpoint has yet to take.
#[derive(Debug)]
pub struct Forced {
    pub bulk: Option<ReplayId>,
    /// Once an attempt has shown it.
    pub webhook_id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Taken,
    Failed,
    PutOff,
}

impl Debt {
    pub fn is_open(&self) -> bool {
        self.asked > 0 || self.awaits_retry
    }

    pub fn ask(&mut self, bulk: Option<ReplayId>, is_forced: bool) {
        if is_forced {
            self.forced.truncate(if self.is_open() { MOST_FORCED - 1 } else { 0 });
            self.forced.push(Forced { bulk, webhook_id: None });
        }
        self.is_only_for_bulk = bulk.is_some() && (self.is_only_for_bulk || !self.is_open());
        self.bulk_replays.extend(bulk);
        self.waiting_replays.extend(bulk);
        (self.asked, self.deferrals) = (self.asked + 1, 0);
        self.make_due();
    }

    pub fn withdraw(&mut self) {
        (self.asked, self.awaits_retry, self.deferrals) = (0, false, 0);
        self.forced.clear();
        self.note_if_ended();
    }

    pub fn note_if_ended(&mut self) {
        if !self.is_open() {
            self.is_only_for_bulk = false;
            self.waiting_replays.clear();
            self.doomed_by.clear();
        }
    }

    pub fn make_due(&mut self) {
        (self.not_before, self.due_by) = (0, 0);
    }

    /// `was_asked` says whether the attempt began while a send was asked for.
    pub fn record(&mut self, ending: Ending, was_asked: bool, endpoint: &Endpoint, now: Millis) {
        self.attempts += 1;
        self.make_due();
        self.deferrals = if ending == Ending::PutOff { self.deferrals + 1 } else { 0 };
        if (1..=FREE_DEFERRALS).contains(&self.deferrals) {
            return;
        }
        if was_asked {
            (self.asked, self.failures) = (self.asked - 1, 0);
        }
        if ending == Ending::Taken {
            self.asked = self.asked.max(self.forced.len() as u32);
        }
        self.failures += usize::from(ending != Ending::Taken);
        let wait = if ending == Ending::Taken { None } else { waits(endpoint).get(self.failures - 1).copied() };
        self.awaits_retry = wait.is_some();
        if let (Some(wait), 0) = (wait, self.asked) {
            (self.not_before, self.due_by) = (self.ended_at + wait, now + with_jitter(wait));
        }
        if self.deferrals > 0 {
            self.due_by = Millis::MAX / 2;
        }
    }

    /// A retry that was about to be made keeps its time, so either schedule is allowed for.
    pub fn reschedule(&mut self, endpoint: &Endpoint) {
        let waits = waits(endpoint);
        if let Some(wait) = waits.get(self.failures.min(waits.len()).wrapping_sub(1)) {
            self.not_before = self.not_before.min(self.ended_at + wait);
            self.due_by = self.due_by.max(self.ended_at + with_jitter(*wait));
        }
    }
}

pub fn waits(endpoint: &Endpoint) -> Vec<Millis> {
    let seconds: &[f64] = match &endpoint.settings.retry {
        Retry::Waits(waits) => waits,
        Retry::None => &[],
        Retry::Default => &[5.0, 55.0, 240.0, 1500.0, 1800.0, 18_000.0, 64_800.0, 86_400.0, 86_400.0],
        Retry::Day => panic!("the judge does not know this schedule"),
    };
    seconds.iter().map(|wait| (wait * 1000.0) as Millis).collect()
}

fn with_jitter(wait: Millis) -> Millis {
    wait + wait / 10 + 1
}
