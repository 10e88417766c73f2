//! When a failed delivery is tried again.

use chrono::DateTime;
use serde::{Deserialize, Serialize};

use super::{HOUR, Millis, SECOND, Seq};

pub const MAX_WAITS: usize = 50;
pub const MAX_WAIT_SECONDS: f64 = 2_592_000.0;

/// So that one mistaken header cannot shelve an event for days.
pub const MAX_RETRY_AFTER: Millis = HOUR;

/// Attempts at 0, 5 s, 1 min, 5 min, 30 min, 1 h, 6 h, 24 h, 48 h and 72 h.
const DEFAULT: [f64; 9] = [5.0, 55.0, 240.0, 1500.0, 1800.0, 18_000.0, 64_800.0, 86_400.0, 86_400.0];

/// Retries at 5 s, 30 s, 2 min, 10 min, 30 min, 1 h, 3 h, 6 h, 12 h and 24 h.
const DAY: [f64; 10] = [5.0, 25.0, 90.0, 480.0, 1200.0, 1800.0, 7200.0, 10_800.0, 21_600.0, 43_200.0];

/// A wait is only ever lengthened, by up to this share, so that the user's own list is a lower bound.
const JITTER: f64 = 0.1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retry {
    #[default]
    Default,
    Day,
    None,
    /// In seconds.
    #[serde(untagged)]
    Waits(Vec<f64>),
}

impl Retry {
    pub fn is_valid(&self) -> bool {
        self.waits().len() <= MAX_WAITS && self.waits().iter().all(|wait| (0.0..=MAX_WAIT_SECONDS).contains(wait))
    }

    /// The most retries that a delivery gets.
    pub fn length(&self) -> u32 {
        self.waits().len() as u32
    }

    /// The wait after `failures` failed attempts, or `None` if that was the last. `spread` is from 0 to 1.
    pub fn wait(&self, failures: u32, retry_after: Option<Millis>, spread: f64) -> Option<Millis> {
        let seconds = self.waits().get(failures.checked_sub(1)? as usize)?;
        let asked = retry_after.unwrap_or(0).min(MAX_RETRY_AFTER);
        Some(((seconds * 1000.0).max(asked as f64) * (1.0 + JITTER * spread)) as Millis)
    }

    fn waits(&self) -> &[f64] {
        match self {
            Self::Default => &DEFAULT,
            Self::Day => &DAY,
            Self::None => &[],
            Self::Waits(waits) => waits,
        }
    }
}

/// A number from 0 to 1 that differs widely between neighbouring events, so that those that failed together do not all
/// come back together. It is the fraction of a multiple of the golden ratio, which spreads evenly.
pub fn spread(seq: Seq, attempt_number: u32) -> f64 {
    const GOLDEN_RATIO_FRACTION: u32 = 0x9e37_79b9;
    f64::from((seq as u32).wrapping_add(attempt_number).wrapping_mul(GOLDEN_RATIO_FRACTION)) / f64::from(u32::MAX)
}

/// The wait that a `Retry-After` header asks for, in seconds or as a date.
pub fn parse_retry_after(header: &str, now: Millis) -> Option<Millis> {
    match header.trim().parse::<u64>() {
        Ok(seconds) => Some(Millis::try_from(seconds).unwrap_or(Millis::MAX).saturating_mul(SECOND)),
        Err(_) => Some(DateTime::parse_from_rfc2822(header.trim()).ok()?.timestamp_millis() - now),
    }
}
