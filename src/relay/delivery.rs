//! One event's way to one endpoint.

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::endpoint::Endpoint;
use super::text::{clip, format_time};
use super::{EndpointId, Millis, ReplayId, Seq};

/// With a response of 1 KiB in each, this keeps a delivery far inside one row however often it is replayed.
pub const MAX_ATTEMPTS_KEPT: usize = 100;

/// What is left of the last attempt's response and error where there is no room for more.
const BRIEF_TEXT_BYTES: usize = 60;

const ERROR_NOT_KEPT: &str = "No answer. The shard had no room to keep the cause.";

/// Stored only once there is something to say: until then the event's own row says that it is owed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub seq: Seq,
    pub endpoint: EndpointId,
    /// For the history of an endpoint that is later deleted.
    pub name: String,
    pub subject: Option<String>,
    pub state: State,
    /// Sends that were asked for and have not been made: one on arrival, and one for each replay. A success does not
    /// cancel the others, since each replay is promised a request of its own.
    pub owed: u32,
    /// How far it is in the retry schedule, which starts afresh with each send that was asked for.
    pub tries: u32,
    /// Answers in a row that put it off, such as 429, and did not count against the schedule.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub deferrals: u32,
    /// It ran out of attempts and has not been delivered since.
    pub exhausted: bool,
    /// Whether a replay has asked for it.
    pub replayed: bool,
    /// The bulk replays that wait for its outcome.
    pub replays: Vec<ReplayId>,
    /// How it had ended, while it is open for those bulk replays alone. Stopping them all puts that back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reopened_from: Option<State>,
    /// A mark for each forced replay that the endpoint has yet to take. Attempts go under the first one's id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forced: Vec<String>,
    /// When it last ended or was opened again, so that a replay can leave out what has changed since it was counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_at: Option<Millis>,
    /// When it was last cancelled. It may have been replayed since, or delivered by an attempt that was in flight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancelled_at: Option<Millis>,
    /// When a replay made it, if its endpoint did not want the event on arrival.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_at: Option<Millis>,
    /// Attempts before those in `attempts`, which were cut down to save room.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<BriefAttempt>,
    attempts: Vec<Attempt>,
}

/// Its number, time, duration, status, and 1 for a replay: a quarter of the size of an `Attempt` with no text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct BriefAttempt(u32, Millis, Millis, Option<u16>, u8);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Due(Millis),
    /// Behind another event about its subject.
    Waiting,
    Delivered,
    Failed,
    Cancelled,
}

/// In the order in which they decide an event's status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Cancelled,
    Unrouted,
    Delivered,
    Parked,
    Pending,
    Failed,
}

/// A delivery as the API shows it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeliveryView {
    pub endpoint: String,
    pub status: Status,
    pub next_attempt_at: Option<String>,
    pub attempts: Vec<Attempt<String>>,
    #[serde(default)]
    pub endpoint_deleted: bool,
    /// How many of the first attempts went to an endpoint of this name that was deleted.
    #[serde(default)]
    pub former_attempts: usize,
}

impl Delivery {
    pub fn new(seq: Seq, endpoint: &Endpoint, subject: Option<String>) -> Self {
        Self {
            seq,
            endpoint: endpoint.id,
            name: endpoint.name.clone(),
            subject,
            state: State::Waiting,
            owed: 1,
            tries: 0,
            deferrals: 0,
            exhausted: false,
            replayed: false,
            replays: Vec::new(),
            reopened_from: None,
            forced: Vec::new(),
            changed_at: None,
            cancelled_at: None,
            added_at: None,
            earlier: Vec::new(),
            attempts: Vec::new(),
        }
    }

    pub fn in_state(self, state: State) -> Self {
        Self { state, ..self }
    }

    pub fn last_attempt(&self) -> Option<&Attempt> {
        self.attempts.last()
    }

    /// Oldest first, with those that were cut down.
    pub fn all_attempts(&self) -> impl Iterator<Item = Attempt> {
        let restored = |&BriefAttempt(number, at, duration_ms, status, replay)| {
            let error = if status.is_none() { Some(ERROR_NOT_KEPT.into()) } else { None };
            let truncated = Some(status.is_some());
            Attempt { number, at, duration_ms, status, error, truncated, replay: replay == 1, ..Attempt::default() }
        };
        self.earlier.iter().map(restored).chain(self.attempts.iter().cloned())
    }

    pub fn next_number(&self) -> u32 {
        self.last_attempt().map_or(1, |attempt| attempt.number + 1)
    }

    pub fn add_attempt(&mut self, attempt: Attempt) {
        self.attempts.push(attempt);
        let excess = (self.earlier.len() + self.attempts.len()).saturating_sub(MAX_ATTEMPTS_KEPT);
        let of_earlier = excess.min(self.earlier.len());
        self.earlier.drain(..of_earlier);
        self.attempts.drain(..excess - of_earlier);
    }

    /// A server's answer may repeat what it was sent.
    pub fn erase_texts(&mut self) {
        self.subject = None;
        self.attempts.iter_mut().for_each(Attempt::erase_answer);
    }

    pub fn erase_answer_to(&mut self, number: u32) {
        self.attempts.iter_mut().filter(|attempt| attempt.number == number).for_each(Attempt::erase_answer);
    }

    /// When it was last tried or cancelled, from which its event's retention counts.
    pub fn used_at(&self) -> Millis {
        self.last_attempt().map(|attempt| attempt.at).max(self.cancelled_at).unwrap_or(0)
    }

    /// The length of its record in storage.
    pub fn size(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |record| record.len())
    }

    /// The same, less what it holds only while a replay has it open.
    pub fn lasting_size(&self) -> usize {
        if self.reopened_from.is_none() && self.forced.is_empty() {
            return self.size();
        }
        Self { reopened_from: None, forced: Vec::new(), ..self.clone() }.size()
    }

    /// Gives up the texts of its attempts, and then the oldest attempts, until it fits. The last attempt always stays.
    pub fn shrink_to(&mut self, size: usize) {
        if self.size() <= size {
            return;
        }
        let Some(mut last) = self.attempts.pop() else { return };
        let brief = |old: Attempt| BriefAttempt(old.number, old.at, old.duration_ms, old.status, old.replay.into());
        self.earlier.extend(self.attempts.drain(..).map(brief));
        last.cut_response(BRIEF_TEXT_BYTES);
        (last.page_text, last.location, last.webhook_id, last.replay_id, last.url) = (None, None, None, None, None);
        last.error = last.error.map(|error| clip(&error, BRIEF_TEXT_BYTES).into());
        self.attempts.push(last);

        if self.size() > size {
            self.attempts[0].cut_response(0);
        }
        while self.size() > size && !self.earlier.is_empty() {
            self.earlier.remove(0);
        }
    }

    /// `paused_until` is its endpoint's, and so holds back a delivery that is due.
    pub fn view(self, endpoint: Option<&Endpoint>, paused_until: Millis) -> DeliveryView {
        let status = Status::of(Some(self.state), endpoint);
        let next_attempt_at = match self.state {
            State::Due(at) if status == Status::Pending => format_time(at.max(paused_until)),
            _ => None,
        };
        let attempts = self.all_attempts().map(Attempt::view).collect();
        DeliveryView { next_attempt_at, attempts, ..DeliveryView::untried(self.name, status, endpoint.is_none()) }
    }
}

impl DeliveryView {
    pub fn untried(endpoint: String, status: Status, endpoint_deleted: bool) -> Self {
        Self { endpoint, status, next_attempt_at: None, attempts: Vec::new(), endpoint_deleted, former_attempts: 0 }
    }

    /// Takes the place of the delivery to a deleted endpoint of the same name, and keeps its history.
    pub fn succeeding(mut self, mut former: Self) -> Self {
        self.former_attempts = former.attempts.len();
        former.attempts.append(&mut self.attempts);
        Self { attempts: former.attempts, ..self }
    }
}

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Due(_) | Self::Waiting)
    }
}

impl Status {
    /// `state` is `None` before anything is stored, and `endpoint` once it is deleted.
    pub fn of(state: Option<State>, endpoint: Option<&Endpoint>) -> Self {
        match (state, endpoint) {
            (Some(State::Delivered), _) => Self::Delivered,
            (Some(State::Failed), _) => Self::Failed,
            (Some(State::Cancelled), _) | (_, None) => Self::Cancelled,
            (_, Some(endpoint)) if endpoint.settings.enabled => Self::Pending,
            (_, Some(_)) => Self::Parked,
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Parked)
    }
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
