//! Counts and latencies, in a form that adds up across shards and time.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{DAY, HOUR, MINUTE, Millis};

/// The upper bound of each bucket; a last one takes the rest. Stored counts depend on these.
pub const BOUNDS: [Millis; 16] =
    [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, DAY, 4 * DAY];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Histogram {
    /// Only as long as it needs to be.
    pub buckets: Vec<u64>,
    pub sum: Millis,
    /// For each bucket, how many of its values have been added up, and their sum. Earlier releases added up none.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sums: BTreeMap<usize, (u64, Millis)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub accepted: u64,
    pub duplicates: u64,
    pub refused: u64,
    pub delivered: u64,
    pub retried: u64,
    pub failed: u64,
    /// From acceptance to first delivery.
    pub latency: Histogram,
}

/// Counts by the start of their minute, hour or other step.
pub type Series = BTreeMap<Millis, Counts>;

/// The steps that a chart shows, the last of them still running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub start: Millis,
    pub step: Millis,
    pub steps: i64,
}

impl Histogram {
    pub fn record(&mut self, duration: Millis) {
        let bucket = BOUNDS.partition_point(|bound| *bound < duration);
        self.add_to(bucket, 1);
        self.add_to_sum(bucket, (1, duration.max(0)));
        self.sum += duration.max(0);
    }

    pub fn count(&self) -> u64 {
        self.buckets.iter().sum()
    }

    /// Takes the values in a bucket to be evenly spread.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let mut rank = share * self.count() as f64;
        for (index, count) in self.buckets.iter().map(|count| *count as f64).enumerate() {
            if count > 0.0 && rank <= count {
                let (lower, upper) = self.spread_of(index);
                return Some((lower + (upper - lower) * rank / count).round());
            }
            rank -= count;
        }
        None
    }

    pub fn view(&self) -> Value {
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| self.quantile(share));
        json!({ "count": self.count(), "p50Ms": p50, "p95Ms": p95, "p99Ms": p99 })
    }

    /// Some buckets are wide, so where their mean is known, the values are taken to lie around it.
    fn spread_of(&self, bucket: usize) -> (f64, f64) {
        let lower = bucket.checked_sub(1).and_then(|below| BOUNDS.get(below)).map_or(0.0, |bound| *bound as f64);
        let upper = BOUNDS.get(bucket).map_or(lower, |bound| *bound as f64);
        let Some((count, sum)) = self.sums.get(&bucket).filter(|(count, _)| *count == self.buckets[bucket]) else {
            return (lower, upper);
        };
        let mean = *sum as f64 / *count as f64;
        let reach = if *count == 1 { 0.0 } else { (mean - lower).min(upper - mean).max(0.0) };
        (mean - reach, mean + reach)
    }

    fn add_to_sum(&mut self, bucket: usize, (count, sum): (u64, Millis)) {
        let known = self.sums.entry(bucket).or_default();
        *known = (known.0 + count, known.1 + sum);
    }

    fn add_to(&mut self, bucket: usize, count: u64) {
        self.buckets.resize(self.buckets.len().max(bucket + 1), 0);
        self.buckets[bucket] += count;
    }
}

impl AddAssign<&Self> for Histogram {
    fn add_assign(&mut self, other: &Self) {
        for (bucket, count) in other.buckets.iter().enumerate() {
            self.add_to(bucket, *count);
        }
        for (bucket, sum) in &other.sums {
            self.add_to_sum(*bucket, *sum);
        }
        self.sum += other.sum;
    }
}

impl Counts {
    pub fn total<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        for part in parts {
            total += part;
        }
        total
    }

    pub fn view(&self) -> Value {
        let mut view = json!(self);
        view["latency"] = self.latency.view();
        view
    }
}

impl AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        self.accepted += other.accepted;
        self.duplicates += other.duplicates;
        self.refused += other.refused;
        self.delivered += other.delivered;
        self.retried += other.retried;
        self.failed += other.failed;
        self.latency += &other.latency;
    }
}

impl Range {
    pub fn named(name: &str, now: Millis) -> Option<Self> {
        let (step, steps) = match name {
            "1h" => (MINUTE, 60),
            "24h" => (HOUR, 24),
            "7d" => (6 * HOUR, 28),
            "30d" => (DAY, 30),
            _ => return None,
        };
        Some(Self { start: floor(now, step) - (steps - 1) * step, step, steps })
    }

    /// Adds finer counts to their steps, and drops those from before the range.
    pub fn gather(&self, into: &mut Series, finer: &Series) {
        for (at, counts) in finer.range(self.start..) {
            *into.entry(floor(*at, self.step)).or_default() += counts;
        }
    }

    pub fn starts(self) -> impl Iterator<Item = Millis> {
        (0..self.steps).map(move |index| self.start + index * self.step)
    }
}

pub fn floor(time: Millis, step: Millis) -> Millis {
    time - time.rem_euclid(step)
}
