//! Makes and revokes named tokens. The control object sees only their hashes.

use super::tables::ControlTables;
use crate::relay::access::AccessToken;
use crate::relay::calls::{AddAccessToken, RevokeAccessToken};
use crate::relay::{Millis, Problem, ProblemCode, Result, idempotency, storage};

const RECORD: &str = "access_tokens";
const PORTAL_KEY: &str = "portal_key";
const MAX_TOKENS: usize = 100;

pub fn list(tables: &impl ControlTables) -> Result<Vec<AccessToken>> {
    storage::load(tables, RECORD)
}

/// Returns it with its seed: the first request's, if this one is a repeat.
pub fn add(tables: &impl ControlTables, call: &AddAccessToken, now: Millis) -> Result<(AccessToken, String)> {
    let AddAccessToken { holder, hash, seed, key } = call;
    idempotency::once(tables, key.as_ref(), now, || {
        let mut tokens = list(tables)?;
        if tokens.iter().any(|token| token.holder.name.eq_ignore_ascii_case(&holder.name)) {
            let advice = format!("There is a token named {} already. Revoke it, or choose another name.", holder.name);
            return Err(Problem::new(ProblemCode::Conflict, advice));
        }
        if tokens.len() >= MAX_TOKENS {
            return Err(Problem::new(ProblemCode::TooMany, format!("A gateway can have {MAX_TOKENS} tokens at most.")));
        }
        let token = AccessToken { holder: holder.clone(), hash: hash.clone(), created_at: now };
        tokens.push(token.clone());
        storage::save(tables, RECORD, &tokens)?;
        Ok((token, seed.clone()))
    })
}

pub fn revoke(tables: &impl ControlTables, call: &RevokeAccessToken, now: Millis) -> Result<()> {
    idempotency::once(tables, call.key.as_ref(), now, || {
        let mut tokens = list(tables)?;
        let place = tokens.iter().position(|token| token.holder.name == call.name);
        tokens.remove(place.ok_or_else(|| Problem::not_found("token"))?);
        storage::save(tables, RECORD, &tokens)
    })
}

/// The random part of what signs portal tokens. It never changes, so an isolate asks once.
pub fn portal_key(tables: &impl ControlTables, random: &dyn Fn() -> [u8; 32]) -> Result<String> {
    if let Some(key) = storage::load(tables, PORTAL_KEY)? {
        return Ok(key);
    }
    let key = hex::encode(random());
    storage::save(tables, PORTAL_KEY, &key).map(|()| key)
}
