//! What a shard and the control object both ask of their storage.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stats::{Counts, Range, Series, floor};
use super::{DAY, HOUR, Millis, Result};

/// The longest range that the API offers, and a day.
const HISTORY_KEPT: Millis = 31 * DAY;

/// A handle to one object's storage. Writes with no `await` between them survive a crash together or not at all.
pub trait Storage: Clone {
    /// Undoes `work`'s writes if it fails. Without this, an error leaves the writes before it in place.
    fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T>;

    /// A named piece of JSON.
    fn record(&self, name: &str) -> Result<Option<String>>;
    fn save_record(&self, name: &str, json: &str) -> Result<()>;

    /// The JSON that is kept under an idempotency key, if it is from `since` or later.
    fn kept_answer(&self, key: &str, since: Millis) -> Result<Option<String>>;
    fn keep_answer(&self, key: &str, json: &str, now: Millis) -> Result<()>;
    fn delete_answers_before(&self, time: Millis) -> Result<()>;

    /// In bytes.
    fn size(&self) -> Result<u64>;

    /// Replaces the object's one alarm. It is a write like any other.
    fn set_alarm(&self, at: Millis) -> Result<()>;

    /// One source's counts in one hour, by minute.
    fn hour(&self, source: &str, hour: Millis) -> Result<Option<Series>>;
    fn save_hour(&self, source: &str, hour: Millis, total: &Counts, minutes: &Series) -> Result<()>;
    fn delete_hours_before(&self, hour: Millis) -> Result<()>;
    /// Each source's counts from `hour` on, an entry for each hour or each minute.
    fn hours_from(&self, hour: Millis, by_minute: bool) -> Result<Vec<(String, Series)>>;
}

pub fn load<T: DeserializeOwned + Default>(storage: &impl Storage, name: &str) -> Result<T> {
    match storage.record(name)? {
        Some(json) => Ok(serde_json::from_str(&json)?),
        None => Ok(T::default()),
    }
}

pub fn save(storage: &impl Storage, name: &str, value: &impl Serialize) -> Result<()> {
    storage.save_record(name, &serde_json::to_string(value)?)
}

pub fn add_history(storage: &impl Storage, source: &str, mut minutes: Series) -> Result<()> {
    while let Some(hour) = minutes.keys().next_back().map(|minute| floor(*minute, HOUR)) {
        let mut stored = storage.hour(source, hour)?.unwrap_or_default();
        for (minute, counts) in minutes.split_off(&hour) {
            *stored.entry(minute).or_default() += &counts;
        }
        storage.save_hour(source, hour, &Counts::total(stored.values()), &stored)?;
        storage.delete_hours_before(hour - HISTORY_KEPT)?;
    }
    Ok(())
}

/// Each source's counts in the range, as finely as its step needs.
pub fn history(storage: &impl Storage, range: Range) -> Result<Vec<(String, Series)>> {
    storage.hours_from(floor(range.start, HOUR), range.step < HOUR)
}
