//! `Idempotency-Key`: a request that comes again gets its first answer, and changes nothing.
//!
//! The object that makes a change keeps the answer, in the same transaction, so no crash can come between the two.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::storage::Storage;
use super::text::short_hash;
use super::{DAY, Millis, Problem, ProblemCode, Result, SECOND, invalid};

const KEPT_FOR: Millis = DAY;
const MAX_KEY_BYTES: usize = 255;

/// Longer than a test event can take.
const LONGEST_CLAIM: Millis = 70 * SECOND;

/// Hashes, of the key and of the request that it came with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RequestKey {
    key: String,
    request: String,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    request: String,
    answer: Value,
}

/// For work that is done outside any object, and so cannot share a transaction with its answer.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Claim {
    BegunAt(Millis),
    Done(Value),
}

impl RequestKey {
    /// `request` is all that makes it this request and no other.
    pub fn new(header: &str, request: &[&[u8]]) -> Result<Self> {
        let mut hash = Sha256::new();
        for part in request {
            hash.update(Sha256::digest(part));
        }
        Ok(Self { key: short_hash(checked(header)?), request: hex::encode(hash.finalize()) })
    }

    /// As with Svix: within its scope, the key alone makes it the same request, whatever else has changed.
    pub fn within(scope: &str, header: &str) -> Result<Self> {
        Ok(Self { key: format!("{}/{}", short_hash(scope), short_hash(checked(header)?)), request: String::new() })
    }

    pub fn as_str(&self) -> &str {
        &self.key
    }

    /// For one of the calls that a large request is made of.
    pub fn for_part(&self, index: usize) -> Self {
        let key = if index == 0 { self.key.clone() } else { format!("{}/{index}", self.key) };
        Self { key, request: self.request.clone() }
    }

    /// For the request's entry in the audit trail. Whether the key was reused is for the change itself to say.
    pub fn for_audit(&self, token_name: &str) -> Self {
        Self { key: format!("audit/{}/{}/{token_name}", self.key, self.request), request: self.request.clone() }
    }
}

pub fn checked(header: &str) -> Result<&str> {
    let fits = (1..=MAX_KEY_BYTES).contains(&header.len());
    if fits { Ok(header) } else { Err(invalid!("An Idempotency-Key must be 1 to {MAX_KEY_BYTES} bytes long.")) }
}

/// The answer that this request has had before, if any.
pub fn recall<T: DeserializeOwned>(storage: &impl Storage, key: Option<&RequestKey>, now: Millis) -> Result<Option<T>> {
    let Some(RequestKey { key, request }) = key else { return Ok(None) };
    let Some(json) = storage.kept_answer(key, now - KEPT_FOR)? else { return Ok(None) };
    let kept: Kept = serde_json::from_str(&json)?;
    if kept.request != *request {
        let advice = "This Idempotency-Key came with a different request before. Use a new key for each request.";
        return Err(Problem::new(ProblemCode::IdempotencyKeyReused, advice));
    }
    Ok(Some(serde_json::from_value(kept.answer)?))
}

/// Call it in the transaction that makes the change.
pub fn remember<T: Serialize>(storage: &impl Storage, key: Option<&RequestKey>, answer: T, now: Millis) -> Result<T> {
    if let Some(RequestKey { key, request }) = key {
        forget_old(storage, now)?;
        let kept = Kept { request: request.clone(), answer: serde_json::to_value(&answer)? };
        storage.keep_answer(key, &serde_json::to_string(&kept)?, now)?;
    }
    Ok(answer)
}

/// Makes the change in a transaction, unless the key has made it already.
pub fn once<T: Serialize + DeserializeOwned>(
    storage: &impl Storage,
    key: Option<&RequestKey>,
    now: Millis,
    change: impl FnOnce() -> Result<T>,
) -> Result<T> {
    match recall(storage, key, now)? {
        Some(answer) => Ok(answer),
        None => storage.transaction(|| remember(storage, key, change()?, now)),
    }
}

pub fn forget_old(storage: &impl Storage, now: Millis) -> Result<()> {
    storage.delete_answers_before(now - KEPT_FOR)
}

/// The answer if the work has been done. Otherwise the caller is to do it, and then to `settle`.
pub fn claim(storage: &impl Storage, key: &RequestKey, now: Millis) -> Result<Option<Value>> {
    match recall(storage, Some(key), now)? {
        Some(Claim::Done(answer)) => Ok(Some(answer)),
        Some(Claim::BegunAt(time)) if now < time + LONGEST_CLAIM => {
            Err(Problem::new(ProblemCode::InProgress, "This request is still under way. Ask again in a moment."))
        }
        _ => remember(storage, Some(key), Claim::BegunAt(now), now).map(|_| None),
    }
}

pub fn settle(storage: &impl Storage, key: &RequestKey, answer: Value, now: Millis) -> Result<()> {
    remember(storage, Some(key), Claim::Done(answer), now).map(drop)
}

/// For work that has failed, so that the next try acts. An answer from the beginning of time is as good as none.
pub fn release(storage: &impl Storage, key: &RequestKey) -> Result<()> {
    storage.keep_answer(&key.key, "null", 0)
}
