//! One request to an endpoint, and what its answer means.

use serde::{Deserialize, Serialize};

use super::retry::{MAX_RETRY_AFTER, parse_retry_after};
use super::text::format_time;
use super::{Millis, SECOND};

pub const MAX_RESPONSE_BYTES: usize = 1024;

/// The status has decided the attempt by then, so the rest of the response is not worth holding a connection for.
pub const RESPONSE_BODY_TIME: Millis = SECOND;

/// For a 429 that does not say how long to wait. It is the first wait of the retry presets.
const DEFAULT_PAUSE: Millis = 5 * SECOND;

/// `Retry-After: 0`, or a date from a clock that is behind, must not set off requests as fast as they can be made.
const SHORTEST_PAUSE: Millis = SECOND;

/// `Time` is milliseconds in storage, and text in the API.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt<Time = Millis> {
    pub number: u32,
    pub at: Time,
    pub duration_ms: Millis,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub response: String,
    pub replay: bool,
}

/// What came of a request, as whoever sent it reports it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub attempt: Attempt,
    /// The wait that the answer's `Retry-After` asked for.
    pub retry_after: Option<Millis>,
}

/// What an outcome says about the server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Taken,
    /// A redirect or a 4xx: the server works, and did not take this event.
    Refused,
    /// A 5xx, or no answer.
    Broken,
    /// It asks to be sent nothing for this long.
    Busy(Millis),
    /// It asks to be sent nothing ever again.
    Gone,
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| (200..300).contains(&status))
    }

    pub fn ended_at(&self) -> Millis {
        self.at + self.duration_ms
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

    pub fn view(self) -> Attempt<String> {
        let Self { number, at, duration_ms, status, error, response, replay } = self;
        Attempt { number, at: format_time(at).unwrap_or_default(), duration_ms, status, error, response, replay }
    }
}

impl Outcome {
    /// Completes an attempt that got an answer with the start of that answer's body.
    pub fn answered(mut attempt: Attempt, body: &[u8], retry_after: Option<&str>) -> Self {
        attempt.response = String::from_utf8_lossy(body).into();
        attempt.error = attempt.cloudflare_error().map(String::from);
        let retry_after = retry_after.and_then(|header| parse_retry_after(header, attempt.ended_at()));
        Self { attempt, retry_after }
    }

    pub fn unanswered(error: String, at: Millis, duration_ms: Millis) -> Self {
        Self { attempt: Attempt { at, duration_ms, error: Some(error), ..Attempt::default() }, retry_after: None }
    }

    pub fn verdict(&self) -> Verdict {
        match (self.attempt.status, self.retry_after) {
            (Some(200..300), _) => Verdict::Taken,
            (Some(410), _) => Verdict::Gone,
            (Some(429), None) => Verdict::Busy(DEFAULT_PAUSE),
            (Some(429 | 503), Some(wait)) => Verdict::Busy(wait.clamp(SHORTEST_PAUSE, MAX_RETRY_AFTER)),
            (Some(500..) | None, _) => Verdict::Broken,
            (Some(_), _) => Verdict::Refused,
        }
    }
}
