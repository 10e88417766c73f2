//! One event's way to one endpoint.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::text::format_time;
use super::{EndpointId, Millis, ReplayId, Seq};

/// With `MAX_RESPONSE_BYTES`, this keeps a delivery far inside one row however often it is replayed.
pub const MAX_ATTEMPTS_KEPT: usize = 100;
pub const MAX_RESPONSE_BYTES: usize = 1024;

/// Stored only once there is something to say: until then the event itself records that it is owed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub seq: Seq,
    pub endpoint: EndpointId,
    /// For the history of an endpoint that is later deleted.
    pub name: String,
    pub subject: Option<String>,
    pub state: State,
    /// Attempts to make whatever comes of the others: the first, and one for each replay.
    pub owed: u32,
    /// Attempts since the last that was owed, which is where the retry schedule starts.
    pub tries: u32,
    /// It ran out of attempts and has not been delivered since.
    pub exhausted: bool,
    /// Whether a replay has asked for it.
    pub replayed: bool,
    /// The bulk replays that wait for its outcome.
    pub replays: Vec<ReplayId>,
    pub attempts: Vec<Attempt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Due(Millis),
    /// Behind another event about its subject.
    Waiting,
    Delivered,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub number: u32,
    pub at: Millis,
    pub duration_ms: Millis,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub response: String,
    pub replay: bool,
}

/// An event has the greatest status of its deliveries.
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
            exhausted: false,
            replayed: false,
            replays: Vec::new(),
            attempts: Vec::new(),
        }
    }

    pub fn next_number(&self) -> u32 {
        self.attempts.last().map_or(1, |attempt| attempt.number + 1)
    }

    /// Whether its event must be kept, were it older than `cutoff`. A late outcome gets its full time to be read.
    pub fn holds_event(&self, has_endpoint: bool, cutoff: Millis) -> bool {
        has_endpoint && self.state.is_open() || self.attempts.last().is_some_and(|attempt| attempt.at >= cutoff)
    }

    pub fn view(&self, endpoint: Option<&Endpoint>) -> Value {
        let status = Status::of(Some(self.state), endpoint);
        let next = match self.state {
            State::Due(at) if status == Status::Pending => format_time(at),
            _ => None,
        };
        let attempts: Vec<_> = self.attempts.iter().map(Attempt::view).collect();
        json!({ "endpoint": self.name, "status": status, "nextAttemptAt": next, "attempts": attempts })
    }
}

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Due(_) | Self::Waiting)
    }
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| (200..300).contains(&status))
    }

    /// Cloudflare answers in the origin's place when it cannot reach it. This says why, if the answer is such a one.
    pub fn cloudflare_error(&self) -> Option<&'static str> {
        Some(match self.status? {
            520 => "Cloudflare got an empty or unreadable answer from the server.",
            521 => "Cloudflare could not connect: the server refused the connection.",
            522 => "Cloudflare could not connect: the connection timed out.",
            523 => "Cloudflare found no route to the server.",
            524 => "Cloudflare connected, but the server did not answer in time.",
            525 => "Cloudflare's TLS handshake with the server failed.",
            526 => "Cloudflare does not trust the server's certificate.",
            530 => "Cloudflare could not resolve the server's name, or reach its tunnel.",
            403 if self.response.contains("error code: 1003") => "A Worker cannot fetch a bare IP address.",
            404 if self.response.contains("error code: 1042") => {
                "Cloudflare does not let a Worker fetch another in its zone. Add global_fetch_strictly_public to \
                 compatibility_flags in wrangler.toml, or deliver through a service binding."
            }
            _ => return None,
        })
    }

    pub fn view(&self) -> Value {
        let mut view = json!(self);
        view["at"] = json!(format_time(self.at));
        view
    }
}

impl Status {
    /// `state` is `None` before anything is stored, and `endpoint` once it is deleted.
    pub fn of(state: Option<State>, endpoint: Option<&Endpoint>) -> Self {
        match (state, endpoint) {
            (Some(State::Delivered), _) => Self::Delivered,
            (Some(State::Failed), _) => Self::Failed,
            (_, None) => Self::Cancelled,
            (_, Some(endpoint)) if endpoint.settings.enabled => Self::Pending,
            (_, Some(_)) => Self::Parked,
        }
    }

    pub fn of_event(deliveries: impl Iterator<Item = Self>) -> Self {
        deliveries.fold(Self::Unrouted, Self::max)
    }
}
