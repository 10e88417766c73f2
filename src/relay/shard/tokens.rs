//! Signed tokens and what they are bound to. `relay::tokens` explains them.

use super::Engine;
use super::tables::{StoredBody, Tables};
use crate::Request;
use crate::relay::calls::BindToken;
use crate::relay::tokens::{self, FormerToken, Standing};
use crate::relay::{Millis, Result, storage};

/// More than one, so that old tokens are forgotten faster than new ones come, without an alarm.
const FORGOTTEN_AT_ONCE: usize = 10;

impl<T: Tables> Engine<T> {
    /// In a token's own object, which holds no events.
    pub(super) fn bind_token(&self, call: &BindToken, now: Millis) -> Result<Standing> {
        let first_used_at = match storage::load(&self.tables, "first_used_at")? {
            Some(time) => time,
            None => {
                storage::save(&self.tables, "first_used_at", &now)?;
                now
            }
        };
        let bound_to = self.tables.token(&call.token)?;
        let standing = tokens::standing(bound_to.as_deref(), &call.content, call.signed_at, first_used_at);
        if standing == Standing::New {
            self.tables.delete_tokens_before(now - self.config.longest_token_life(), FORGOTTEN_AT_ONCE)?;
            self.tables.add_token(&call.token, &call.content, now)?;
        }
        Ok(standing)
    }

    /// Binds a token to a dedup key, as the first release's Worker asks.
    pub(super) fn claim_token(&self, token: &str, dedup_key: &str, now: Millis) -> Result<()> {
        match self.tables.token(token)? {
            None => self.tables.add_token(token, dedup_key, now),
            Some(bound_to) if bound_to == dedup_key => Ok(()),
            Some(_) => Err(tokens::reused()),
        }
    }

    pub(super) fn former_token(&self, token: &str) -> Result<FormerToken> {
        Ok(FormerToken { key: self.tables.token(token)?, layouts: self.assignment.layouts.clone() })
    }

    pub(super) fn content_hash_of(&self, dedup_key: &str, now: Millis) -> Result<Option<String>> {
        let source = self.config.sources.get(&self.assignment.source);
        let verifier = source.and_then(|source| source.verifier.as_ref().ok());
        let (Some(verifier), Some(seq)) = (verifier, self.tables.seq_of(dedup_key)?) else { return Ok(None) };
        let Some(parcel) = self.tables.parcel(seq)?.filter(|parcel| !parcel.is_erased) else { return Ok(None) };
        let headers = [("content-type", parcel.content_type.as_deref().unwrap_or_default())];
        let hash = verifier.content_hash(&Request::new(&parcel.body, &headers, now));
        parcel.body.check_reads()?;
        Ok(Some(hash))
    }
}
