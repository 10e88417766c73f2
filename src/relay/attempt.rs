//! One request to an endpoint, and what its answer means.

use serde::{Deserialize, Serialize};

use super::page_text::page_text;
use super::retry::{MAX_RETRY_AFTER, parse_retry_after};
use super::text::{MAX_LABEL_BYTES, clip, format_time};
use super::{Millis, SECOND};

/// Starts an attempt's error. The rest may quote the event.
pub const TRANSFORM_FAILED: &str = "The transform failed";

const MAX_RESPONSE_BYTES: usize = 1024;

/// Of an error page, which is read further to find its words.
const MAX_PAGE_BYTES: usize = 32 * 1024;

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
    /// The answer had more than `response` holds. Unset for a short answer that is whole, and by earlier releases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<bool>,
    /// The words of an error page that did not fit in `response`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_text: Option<String>,
    /// Where a redirect pointed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    pub replay: bool,
    /// The bulk replay that asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay_id: Option<String>,
    /// Where a forced replay sent it under another id than the event's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_id: Option<String>,
    /// Where it went, if to a customer's endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// The headers of an answer that say more about a failure.
#[derive(Default)]
pub struct FailureHeaders {
    pub retry_after: Option<String>,
    pub content_type: Option<String>,
    pub location: Option<String>,
}

/// What came of a request, as whoever sent it reports it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub attempt: Attempt,
    /// The wait that the answer's `Retry-After` asked for.
    pub retry_after: Option<Millis>,
    /// No request could be made of this event, which says nothing about the server.
    #[serde(skip)]
    pub is_unsent: bool,
}

/// What an outcome says about the server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Taken,
    /// A redirect, a 4xx, or no request: as far as is known the server works, and it did not take this event.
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

    /// Keeps no more than this of its response.
    pub fn cut_response(&mut self, max_bytes: usize) {
        if self.response.len() > max_bytes {
            (self.response, self.truncated) = (clip(&self.response, max_bytes).into(), Some(true));
        }
    }

    pub fn erase_answer(&mut self) {
        self.cut_response(0);
        (self.page_text, self.location) = (None, None);
        if let Some(error) = self.error.as_mut().filter(|error| error.starts_with(TRANSFORM_FAILED)) {
            *error = format!("{TRANSFORM_FAILED}.");
        }
    }

    pub fn view(self) -> Attempt<String> {
        let Self { number, at, duration_ms, status, error, response, truncated, page_text, location, .. } = self;
        let (replay, replay_id, webhook_id, url) = (self.replay, self.replay_id, self.webhook_id, self.url);
        // An earlier release did not say, but an answer is seldom exactly as long as the limit.
        let truncated = truncated.unwrap_or(response.len() >= MAX_RESPONSE_BYTES).then_some(true);
        let at = format_time(at).unwrap_or_default();
        Attempt {
            number,
            at,
            duration_ms,
            status,
            error,
            response,
            truncated,
            page_text,
            location,
            replay,
            replay_id,
            webhook_id,
            url,
        }
    }
}

impl FailureHeaders {
    /// How much of the answer's body to read. One byte more than is kept shows whether there is more.
    pub fn bytes_to_read(&self) -> usize {
        if self.is_page() { MAX_PAGE_BYTES } else { MAX_RESPONSE_BYTES + 1 }
    }

    fn is_page(&self) -> bool {
        self.content_type.as_ref().is_some_and(|text| text.to_ascii_lowercase().starts_with("text/html"))
    }
}

impl Outcome {
    /// Completes an attempt that got an answer. `body` is its start, or `None` if that did not come in time.
    pub fn answered(mut attempt: Attempt, body: Option<&[u8]>, headers: &FailureHeaders) -> Self {
        let is_cut = body.is_none_or(|body| body.len() > MAX_RESPONSE_BYTES);
        let body = body.unwrap_or_default();
        attempt.response = String::from_utf8_lossy(&body[..body.len().min(MAX_RESPONSE_BYTES)]).into();
        attempt.truncated = (is_cut || attempt.response.len() >= MAX_RESPONSE_BYTES).then_some(is_cut);
        if is_cut && headers.is_page() {
            attempt.page_text = page_text(&String::from_utf8_lossy(body));
        }
        if matches!(attempt.status, Some(300..400)) {
            attempt.location = headers.location.as_ref().map(|url| clip(url, MAX_LABEL_BYTES).into());
        }
        attempt.error = attempt.cloudflare_error().map(String::from);
        let retry_after = headers.retry_after.as_ref().and_then(|text| parse_retry_after(text, attempt.ended_at()));
        Self { attempt, retry_after, is_unsent: false }
    }

    pub fn unanswered(error: String, at: Millis, duration_ms: Millis) -> Self {
        Self::of(Attempt { at, duration_ms, error: Some(error), ..Attempt::default() })
    }

    pub fn unsent(reason: String, at: Millis) -> Self {
        Self { is_unsent: true, ..Self::unanswered(reason, at, 0) }
    }

    /// Where there is no answer to read.
    pub fn of(attempt: Attempt) -> Self {
        Self { attempt, retry_after: None, is_unsent: false }
    }

    pub fn verdict(&self) -> Verdict {
        match (self.attempt.status, self.retry_after) {
            _ if self.is_unsent => Verdict::Refused,
            (Some(200..300), _) => Verdict::Taken,
            (Some(410), _) => Verdict::Gone,
            (Some(429), None) => Verdict::Busy(DEFAULT_PAUSE),
            (Some(429 | 503), Some(wait)) => Verdict::Busy(wait.clamp(SHORTEST_PAUSE, MAX_RETRY_AFTER)),
            (Some(500..) | None, _) => Verdict::Broken,
            (Some(_), _) => Verdict::Refused,
        }
    }
}
