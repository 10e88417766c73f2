//! When something is wrong enough to tell a person, and when it is over.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::text::format_time;
use super::{HOUR, Millis};

/// An endpoint is failing from when half of its last 20 attempts have failed, until 5 succeed in a row.
const WINDOW: u32 = 20;
const FAILURES_TO_OPEN: u32 = 10;
const SUCCESSES_TO_CLOSE: u32 = 5;

/// Shares of the storage limit. The gap keeps an alert from flapping.
const STORAGE_OPENS: f64 = 0.8;
const STORAGE_CLOSES: f64 = 0.7;

const MAX_RESOLVED: usize = 50;
const MAX_UNSENT: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    FailureRate,
    AttemptsExhausted,
    RefusalSpike,
    Storage,
    EndpointGone,
    SourceRefusing,
    CustomerSwitchedOff,
    CustomerStorage,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "TroubleRecord", into = "TroubleRecord")]
pub struct Trouble {
    pub kind: TroubleKind,
    /// The endpoint, source or application.
    pub subject: String,
}

/// As it is stored. Old code could not start on a kind that it does not know, so it sees a refusing source as a spike,
/// and a customer's trouble as a lack of storage.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TroubleRecord {
    kind: TroubleKind,
    subject: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_refusing: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    customer_kind: Option<TroubleKind>,
}

/// An endpoint's recent record, as one shard has seen it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Health {
    /// A bit for each attempt, set if it failed, the latest lowest.
    failures: u32,
    is_failing: bool,
    /// Deliveries out of attempts in this incident.
    exhausted: u64,
    exhausted_at: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub trouble: Trouble,
    pub opened_at: Millis,
    pub resolved_at: Option<Millis>,
    /// It ended because its endpoint was deleted, which is no recovery.
    #[serde(default)]
    pub is_deleted: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Incidents {
    /// The current troubles by who reported them. An incident lasts while anyone reports it.
    reports: BTreeMap<String, BTreeSet<Trouble>>,
    open: Vec<Incident>,
    resolved: VecDeque<Incident>,
    /// Openings and recoveries still to announce, oldest first.
    pub unsent: VecDeque<Incident>,
}

impl TroubleKind {
    pub fn is_about_customer(self) -> bool {
        matches!(self, Self::CustomerSwitchedOff | Self::CustomerStorage)
    }

    fn is_about_endpoint(self) -> bool {
        matches!(self, Self::FailureRate | Self::AttemptsExhausted | Self::EndpointGone)
    }
}

impl From<TroubleRecord> for Trouble {
    fn from(TroubleRecord { kind, subject, is_refusing, customer_kind }: TroubleRecord) -> Self {
        Self { kind: if is_refusing { TroubleKind::SourceRefusing } else { customer_kind.unwrap_or(kind) }, subject }
    }
}

impl From<Trouble> for TroubleRecord {
    fn from(Trouble { kind, subject }: Trouble) -> Self {
        let is_refusing = kind == TroubleKind::SourceRefusing;
        let customer_kind = kind.is_about_customer().then_some(kind);
        let known =
            if is_refusing { TroubleKind::RefusalSpike } else { customer_kind.map_or(kind, |_| TroubleKind::Storage) };
        Self { kind: known, subject, is_refusing, customer_kind }
    }
}

impl Health {
    pub fn record_attempt(&mut self, succeeded: bool, now: Millis) {
        self.failures = (self.failures * 2 + u32::from(!succeeded)) % (1 << WINDOW);
        if self.failures.trailing_zeros() < SUCCESSES_TO_CLOSE {
            self.is_failing |= self.failures.count_ones() >= FAILURES_TO_OPEN;
        } else if self.is_failing {
            (self.is_failing, self.failures) = (false, 0);
        }
        // An event that nobody means to replay must not keep the incident open and so hide the next.
        if succeeded && now - self.exhausted_at >= HOUR {
            self.exhausted = 0;
        }
    }

    /// A delivery ran out of attempts.
    pub fn add_exhausted(&mut self, now: Millis) {
        (self.exhausted, self.exhausted_at) = (self.exhausted + 1, now);
    }

    /// One that had run out of attempts was delivered after all.
    pub fn remove_exhausted(&mut self) {
        self.exhausted = self.exhausted.saturating_sub(1);
    }

    pub fn troubles(&self) -> impl Iterator<Item = TroubleKind> + use<> {
        let troubles = [
            self.is_failing.then_some(TroubleKind::FailureRate),
            (self.exhausted > 0).then_some(TroubleKind::AttemptsExhausted),
        ];
        troubles.into_iter().flatten()
    }
}

pub fn is_storage_short(share_used: f64, was_short: bool) -> bool {
    share_used >= if was_short { STORAGE_CLOSES } else { STORAGE_OPENS }
}

impl Incidents {
    /// Replaces what `reporter` last said, and returns the incidents that this opens or resolves.
    pub fn report(
        &mut self,
        reporter: &str,
        troubles: BTreeSet<Trouble>,
        has_endpoint: impl Fn(&str) -> bool,
        now: Millis,
    ) -> Vec<Incident> {
        let is_deleted = |trouble: &Trouble| trouble.kind.is_about_endpoint() && !has_endpoint(&trouble.subject);
        self.reports.insert(reporter.into(), troubles);
        // A shard goes on reporting an endpoint until it hears of the deletion.
        self.reports.retain(|_, troubles| {
            troubles.retain(|trouble| !is_deleted(trouble));
            !troubles.is_empty()
        });
        let mut current: BTreeSet<_> = self.reports.values().flatten().cloned().collect();

        let over = self.open.extract_if(.., |incident| !current.remove(&incident.trouble));
        let end = |incident: Incident| Incident {
            resolved_at: Some(now),
            is_deleted: is_deleted(&incident.trouble),
            ..incident
        };
        let mut changes: Vec<_> = over.map(end).collect();
        self.resolved.extend(changes.iter().cloned());
        self.resolved.drain(..self.resolved.len().saturating_sub(MAX_RESOLVED));
        for trouble in current {
            let incident = Incident { trouble, opened_at: now, resolved_at: None, is_deleted: false };
            self.open.push(incident.clone());
            changes.push(incident);
        }
        changes
    }

    /// Ends an incident without a word, since it is no recovery.
    pub fn forget(&mut self, trouble: &Trouble) {
        self.open.retain(|incident| incident.trouble != *trouble);
    }

    /// Oldest first.
    pub fn open_troubles(&self) -> impl Iterator<Item = &Trouble> {
        self.open.iter().map(|incident| &incident.trouble)
    }

    /// Queues changes to announce. If the alert URL stays down, the oldest are dropped.
    pub fn announce(&mut self, changes: Vec<Incident>) {
        self.unsent.extend(changes.into_iter().filter(|incident| !incident.is_deleted));
        self.unsent.drain(..self.unsent.len().saturating_sub(MAX_UNSENT));
    }

    pub fn is_open(&self, trouble: &Trouble) -> bool {
        self.open.iter().any(|incident| incident.trouble == *trouble)
    }

    pub fn open_subjects(&self, kind: TroubleKind) -> BTreeSet<String> {
        self.open_troubles().filter(|trouble| trouble.kind == kind).map(|trouble| trouble.subject.clone()).collect()
    }

    /// The last time, if that is still listed.
    pub fn resolved_at(&self, trouble: &Trouble) -> Option<Millis> {
        self.resolved.iter().rfind(|incident| incident.trouble == *trouble)?.resolved_at
    }

    pub fn newest_first(&self) -> Vec<&Incident> {
        let mut all: Vec<_> = self.open.iter().chain(&self.resolved).collect();
        all.sort_by_key(|incident| -incident.opened_at);
        all
    }
}

impl Incident {
    pub fn message(&self) -> String {
        let name = &self.trouble.subject;
        match (self.trouble.kind, self.resolved_at) {
            _ if self.is_deleted => format!("Endpoint {name} was deleted while this alert was open."),
            (TroubleKind::FailureRate, None) => {
                format!("Half or more of the latest attempts at endpoint {name} have failed.")
            }
            (TroubleKind::FailureRate, _) => format!("Endpoint {name} is no longer failing."),
            (TroubleKind::AttemptsExhausted, None) => {
                format!("A delivery to endpoint {name} ran out of attempts. Replay it once the endpoint works.")
            }
            (TroubleKind::AttemptsExhausted, _) => {
                format!("Deliveries to endpoint {name} are no longer running out of attempts.")
            }
            (TroubleKind::RefusalSpike, None) => {
                format!("Source {name} is refusing many requests. Check its secret and its recent refusals.")
            }
            (TroubleKind::RefusalSpike, _) => format!("Refusals at source {name} have died down."),
            (TroubleKind::SourceRefusing, None) => format!(
                "Source {name} is refusing requests, and has accepted nothing since. Check its secret, and then retry its quarantine."
            ),
            (TroubleKind::SourceRefusing, _) => format!("Source {name} is no longer refusing every request."),
            (TroubleKind::Storage, None) => {
                format!("Source {name} is running out of storage. Add shards, or shorten the retention.")
            }
            (TroubleKind::Storage, _) => format!("Source {name} has room to store events again."),
            (TroubleKind::EndpointGone, None) => {
                format!(
                    "Endpoint {name} answered 410 Gone and is switched off. Its events are parked until it is on again."
                )
            }
            (TroubleKind::EndpointGone, _) => format!("Endpoint {name} is no longer switched off for answering 410."),
            (TroubleKind::CustomerSwitchedOff, None) => format!(
                "An endpoint of customer {name} kept failing and is switched off. Its messages are parked until it is on again."
            ),
            (TroubleKind::CustomerSwitchedOff, _) => {
                format!("Customer {name} has no endpoint that is off for failing.")
            }
            (TroubleKind::CustomerStorage, None) => format!(
                "Customer {name} is running out of storage. Look for parked messages, or shorten the retention."
            ),
            (TroubleKind::CustomerStorage, _) => format!("Customer {name} has room to store messages again."),
        }
    }

    pub fn view(&self) -> Value {
        json!({
            "kind": self.trouble.kind,
            "subject": self.trouble.subject,
            "message": self.message(),
            "openedAt": format_time(self.opened_at),
            "resolvedAt": self.resolved_at.and_then(format_time),
            "endpointDeleted": self.is_deleted,
        })
    }

    /// Slack shows `text` and ignores the rest. Names hold nothing that it would take for markup.
    pub fn notification(&self) -> Value {
        let word = if self.resolved_at.is_some() { "recovered" } else { "alert" };
        json!({ "text": format!("hooksieve {word}: {}", self.message()), "alert": self.view() })
    }
}
