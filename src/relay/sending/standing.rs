//! How an application is doing, as far as the control object needs to know.

use serde::{Deserialize, Serialize};

use crate::relay::{DAY, Millis, SECOND};

/// The first wait for a retry. Failures that are over sooner are a hiccup, of which nobody is told.
const SHORTEST_OUTAGE: Millis = 5 * SECOND;

/// After this long without an attempt, nothing is known of a server any more.
const LONGEST_SILENCE: Millis = 5 * DAY;

/// It changes seldom, since each change is a call to the control object.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Standing {
    pub failing_endpoints: usize,
    pub failing_since: Option<Millis>,
    pub switched_off_endpoints: usize,
    /// One of those was switched off for failing, and not because its server asked.
    pub has_dead_endpoint: bool,
    pub is_storage_short: bool,
    /// Deliveries wait for a failing endpoint, and so for an alarm that could be lost.
    pub is_retrying: bool,
    /// It has messages that are yet to expire.
    pub awaits_expiry: bool,
}

/// The time for which every attempt at a customer's endpoint has failed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outage {
    pub since: Millis,
    last_failed_at: Millis,
}

impl Standing {
    pub fn is_at_rest(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_troubled(&self) -> bool {
        self.failing_endpoints > 0 || self.switched_off_endpoints > 0 || self.is_storage_short
    }
}

impl Outage {
    pub fn after_failure(former: Option<Self>, is_retry: bool, now: Millis) -> Self {
        let ongoing = former.filter(|former| is_retry || now - former.last_failed_at <= LONGEST_SILENCE);
        Self { since: ongoing.map_or(now, |former| former.since), last_failed_at: now }
    }

    pub fn length(self) -> Millis {
        self.last_failed_at - self.since
    }

    pub fn is_more_than_hiccup(&self) -> bool {
        self.length() >= SHORTEST_OUTAGE
    }
}
