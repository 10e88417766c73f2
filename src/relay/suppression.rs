//! An address that should get no more mail.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::text::format_time;
use super::{Millis, Problem, ProblemCode};

pub const MAX_NOTE_BYTES: usize = 1024;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Record", into = "Record")]
pub struct Suppression {
    pub address: String,
    /// What put it on the list.
    pub first: Ground,
    /// What has happened since: the first of each other reason.
    pub later: Vec<Ground>,
    /// The operator's own words.
    pub note: Option<String>,
}

/// One reason to send an address no mail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ground {
    pub reason: SuppressionReason,
    /// The provider's words.
    pub cause: Option<String>,
    pub source: Option<String>,
    pub event_id: Option<String>,
    pub message_id: Option<String>,
    pub dedup_key: Option<String>,
    /// The event's own time.
    pub occurred_at: Option<Millis>,
    pub created_at: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SuppressionReason {
    Bounced,
    Complained,
    Manual,
}

/// As it is stored and sent. Earlier releases know only `detail`, which stood for the cause and the note alike.
#[derive(Serialize, Deserialize)]
struct Record {
    address: String,
    #[serde(flatten)]
    first: Ground,
    #[serde(default)]
    later: Vec<Ground>,
    note: Option<String>,
    detail: Option<String>,
}

impl Suppression {
    pub fn new(address: String, first: Ground) -> Self {
        Self { address, first, later: Vec::new(), note: None }
    }

    pub fn by_hand(address: String, note: Option<String>, now: Millis) -> Self {
        Self { note, ..Self::new(address, Ground::without_event(SuppressionReason::Manual, None, now)) }
    }

    pub fn ground(&self, reason: SuppressionReason) -> Option<&Ground> {
        self.grounds().find(|ground| ground.reason == reason)
    }

    pub fn grounds(&self) -> impl Iterator<Item = &Ground> {
        [&self.first].into_iter().chain(&self.later)
    }

    /// Adds what another entry for the address says, and overwrites nothing.
    pub fn joined_by(mut self, other: &Self) -> Self {
        for ground in other.grounds().filter(|ground| ground.reason != SuppressionReason::Manual) {
            if self.ground(ground.reason).is_none() {
                self.later.push(ground.clone());
            }
        }
        Self { note: self.note.or_else(|| other.note.clone()), ..self }
    }

    pub fn detail(&self) -> Option<&String> {
        self.first.cause.as_ref().or(self.note.as_ref())
    }

    pub fn view(&self) -> Value {
        let mut view = self.first.view();
        view["address"] = json!(self.address);
        view["detail"] = json!(self.detail());
        view["note"] = json!(self.note);
        view["later"] = self.later.iter().map(Ground::view).collect();
        view
    }
}

impl Ground {
    pub fn without_event(reason: SuppressionReason, cause: Option<String>, created_at: Millis) -> Self {
        Self {
            reason,
            cause,
            source: None,
            event_id: None,
            message_id: None,
            dedup_key: None,
            occurred_at: None,
            created_at,
        }
    }

    fn view(&self) -> Value {
        let Self { reason, cause, source, event_id, message_id, created_at, .. } = self;
        json!({
            "reason": reason, "cause": cause, "source": source,
            "eventId": event_id, "messageId": message_id, "createdAt": format_time(*created_at),
        })
    }
}

impl From<Record> for Suppression {
    fn from(Record { address, mut first, later, mut note, detail }: Record) -> Self {
        if first.cause.is_none() && note.is_none() {
            *if first.reason == SuppressionReason::Manual { &mut note } else { &mut first.cause } = detail;
        }
        Self { address, first, later, note }
    }
}

impl From<Suppression> for Record {
    fn from(suppression: Suppression) -> Self {
        let detail = suppression.detail().cloned();
        let Suppression { address, first, later, note } = suppression;
        Self { address, first, later, note, detail }
    }
}

/// The objects say `not_found`, which a Worker of any release understands. A mailer needs a code that it cannot also
/// get from a wrong URL.
pub fn for_mailer(problem: Problem) -> Problem {
    match problem.code {
        ProblemCode::NotFound => {
            Problem::new(ProblemCode::NotSuppressed, "This address is not on the suppression list.")
        }
        _ => problem,
    }
}
