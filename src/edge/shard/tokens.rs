//! Signed tokens and what they are bound to. `relay::tokens` explains them.

use worker::js_sys::Uint8Array;

use super::Log;
use super::tables::{self, stored_key};
use crate::Request;
use crate::edge::message::FormerToken;
use crate::edge::{Result, host};
use crate::relay::tokens::{self, Standing};
use crate::relay::{Millis, Seq};

/// More than one, so that old tokens are forgotten faster than new ones come, without an alarm.
const FORGOTTEN_AT_ONCE: usize = 10;

impl Log {
    /// In a token's own object, which holds no events.
    pub(super) fn bind_token(
        &self,
        token: &str,
        content: &str,
        signed_at: Option<Millis>,
        now: Millis,
    ) -> Result<Standing> {
        let first_used_at = match self.sql.load("first_used_at")? {
            Some(time) => time,
            None => self.sql.store("first_used_at", &now).map(|()| now)?,
        };
        let standing = tokens::standing(self.bound_to(token)?.as_deref(), content, signed_at, first_used_at);
        if standing == Standing::New {
            self.forget_tokens(now - self.config.longest_nonce_life(), FORGOTTEN_AT_ONCE)?;
            self.sql.run("INSERT INTO nonces VALUES (?, ?, ?)", &[&token, &content, &now])?;
        }
        Ok(standing)
    }

    /// Says whether any was older than `cutoff`.
    pub(super) fn forget_tokens(&self, cutoff: Millis, most: usize) -> Result<bool> {
        let forget = "DELETE FROM nonces WHERE nonce IN (SELECT nonce FROM nonces WHERE at < ? LIMIT ?)";
        Ok(self.sql.run(forget, &[&cutoff, &most])?.rows_written() > 0.0)
    }

    /// Binds a token to a dedup key, as the first release's Worker asks.
    pub(super) fn claim(&self, token: &str, key: &str, now: Millis) -> Result<()> {
        self.sql.run("INSERT OR IGNORE INTO nonces VALUES (?, ?, ?)", &[&token, &key, &now])?;
        if self.bound_to(token)?.as_deref() == Some(key) { Ok(()) } else { Err(tokens::reused()) }
    }

    pub(super) fn former_token(&self, token: &str) -> Result<FormerToken> {
        Ok(FormerToken { key: self.bound_to(token)?, layouts: self.assignment.layouts.clone() })
    }

    pub(super) fn content_of(&self, key: &str) -> Result<Option<String>> {
        let query = "SELECT seq, size, content_type, body FROM events WHERE key = ?";
        let Some(row) = self.sql.rows(query, &[&stored_key(key)])?.pop() else { return Ok(None) };
        let (seq, size, content_type, column): (Seq, usize, Option<String>, _) = row;
        let body = Uint8Array::to_vec(&tables::body(&self.sql, seq, size, column)?);
        let headers = [("content-type", content_type.as_deref().unwrap_or_default())];
        let verifier =
            self.config.sources.get(&self.assignment.source).and_then(|source| source.verifier.as_ref().ok());
        Ok(verifier.map(|verifier| verifier.content_hash(&Request::new(&body, &headers, host::now()))))
    }

    fn bound_to(&self, token: &str) -> Result<Option<String>> {
        self.sql.value("SELECT key FROM nonces WHERE nonce = ?", &[&token])
    }
}
