//! A record of refused requests that stays the same size under any flood.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::stats::floor;
use super::text::{clip, format_time};
use super::{MINUTE, Millis, Problem, ProblemCode, SECOND};
use crate::Code;

pub const MAX_ENTRIES: usize = 20;
const MAX_MESSAGE_BYTES: usize = 1024;
const SPIKE_WINDOW: Millis = 5 * MINUTE;

/// Anyone can post to a source, so a stray request or two do not show that one which has worked no longer does.
const REFUSALS_IN_A_ROW: usize = 3;

/// A busy source has forgeries between its events, so it raises no alert while it has accepted something this lately.
const ALERT_GRACE: Millis = 10 * SECOND;

/// A quiet source may get no third request for days. One that was signed is cause for an alert after this long.
const LONE_REFUSAL_GRACE: Millis = 15 * MINUTE;

/// However many requests are refused, a source's two rows are written about this often.
const FLUSH_INTERVAL: Millis = 30 * SECOND;

/// Cloudflare may drop an object's memory once it has been idle for ten seconds.
const LONGEST_IDLE: Millis = 8 * SECOND;

/// When refusals that are held in memory must be written, given the times of the last write and the last refusal.
pub fn flush_due_at(flushed_at: Millis, noted_at: Millis) -> Millis {
    (flushed_at + FLUSH_INTERVAL).min(noted_at + LONGEST_IDLE)
}

/// One or more refusals with the same code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    /// Of the latest, as is `problem`.
    pub at: Millis,
    pub problem: Problem,
    pub count: u64,
    pub causes: Vec<RefusalCause>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RefusalCause {
    pub cause: String,
    pub message: String,
}

/// One source's refusals.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RefusalLog {
    /// Newest first.
    pub entries: VecDeque<Refusal>,
    pub by_code: BTreeMap<String, u64>,
    by_minute: BTreeMap<Millis, u64>,
    /// The times of the last few, oldest first.
    latest: Vec<Millis>,
}

/// What the control object keeps about a source.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceRecord {
    pub refusals: RefusalLog,
    pub setup_token: Option<(String, Millis)>,
    /// When a request last passed verification, as of the last time that its shards were asked.
    pub verified_at: Option<Millis>,
}

/// What a Worker has seen of a source since it last told the control object.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    pub refusals: Vec<Refusal>,
    pub setup_token: Option<(String, Millis)>,
}

impl SourceRecord {
    /// Whether it is refusing, and has accepted nothing since.
    pub fn is_cause_for_alert(&self, now: Millis) -> bool {
        let is_unanswered = |refusal: &Refusal| {
            let is_signed = refusal.problem.code == ProblemCode::Core(Code::SignatureMismatch);
            let is_ours = matches!(refusal.problem.code, ProblemCode::Core(code) if code.status() >= 500);
            (is_signed || is_ours) && Some(refusal.at) > self.verified_at && now - refusal.at >= LONE_REFUSAL_GRACE
        };
        let has_just_accepted = self.verified_at.is_some_and(|time| now - time < ALERT_GRACE);
        self.refusals.is_refusing_all(self.verified_at) && !has_just_accepted
            || self.refusals.entries.iter().any(is_unanswered)
    }
}

impl Refusal {
    pub fn new(problem: &Problem, causes: Vec<RefusalCause>, at: Millis) -> Self {
        let problem = Problem { message: clip(&problem.message, MAX_MESSAGE_BYTES).into(), ..*problem };
        Self { at, problem, count: 1, causes }
    }

    pub fn view(&self, source: &str) -> Value {
        let mut view = json!(self.problem);
        view["at"] = json!(format_time(self.at));
        view["source"] = json!(source);
        view["count"] = json!(self.count);
        view["causes"] = json!(self.causes);
        view
    }
}

impl RefusalLog {
    /// Refusals with one code in one minute share an entry, so that a burst of one kind does not push out the rest.
    pub fn record(&mut self, mut refusal: Refusal) {
        let minute = floor(refusal.at, MINUTE);
        *self.by_code.entry(refusal.problem.code.as_str().into()).or_default() += refusal.count;
        *self.by_minute.entry(minute).or_default() += refusal.count;
        self.by_minute = self.by_minute.split_off(&(minute - SPIKE_WINDOW));
        self.latest.extend([refusal.at].repeat(refusal.count.min(REFUSALS_IN_A_ROW as u64) as usize));
        self.latest.sort_unstable();
        self.latest.drain(..self.latest.len().saturating_sub(REFUSALS_IN_A_ROW));

        let is_alike =
            |entry: &Refusal| entry.problem.code == refusal.problem.code && floor(entry.at, MINUTE) == minute;
        if let Some(earlier) = self.entries.iter().position(is_alike).and_then(|index| self.entries.remove(index)) {
            refusal.count += earlier.count;
            if refusal.causes.is_empty() {
                refusal.causes = earlier.causes;
            }
        }
        self.entries.push_front(refusal);
        self.entries.truncate(MAX_ENTRIES);
    }

    /// Whether it has refused requests, and none has passed verification since.
    pub fn is_refusing_all(&self, verified_at: Option<Millis>) -> bool {
        match verified_at {
            Some(time) => self.latest.iter().filter(|refused_at| **refused_at > time).count() == REFUSALS_IN_A_ROW,
            None => !self.entries.is_empty(),
        }
    }

    /// A spike starts at `threshold` refusals in five minutes, and lasts until they fall below half of that.
    pub fn is_spiking(&self, threshold: u64, was_spiking: bool, now: Millis) -> bool {
        let recent: u64 = self.by_minute.range(floor(now, MINUTE) - SPIKE_WINDOW..).map(|(_, count)| count).sum();
        recent >= if was_spiking { threshold.div_ceil(2) } else { threshold }
    }
}
