//! Gives out grants for the portal, and ends them early.

use serde::{Deserialize, Serialize};

use crate::relay::sending::ask::{Ask, Reply};
use crate::relay::sending::input;
use crate::relay::sending::portal_token::{Grant, LONGEST_LIFE, no_longer_valid};
use crate::relay::shard::{Engine, Tables};
use crate::relay::text::short_hash;
use crate::relay::{Millis, Result, SECOND, storage};

const GRANTED: &str = "grants";
const REVOCATIONS: &str = "revocations";

/// Each request of a customer reads them. Beyond this many, all grants are revoked, so that none comes back to life.
const MOST_REVOCATIONS: usize = 1000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Revocation {
    /// The numbers of the first and the last grant.
    grants: (u64, u64),
    session_hash: Option<String>,
    from: Millis,
}

impl<T: Tables> Engine<T> {
    pub(super) fn grant_portal_access(&self, ask: &Ask, now: Millis) -> Result<Reply> {
        let grant = Grant::new(self.application()?.id.clone(), self.last_grant()? + 1, ask.fields()?, now)?;
        storage::save(&self.tables, GRANTED, &grant.number)?;
        Reply::ok(&grant)
    }

    pub(super) fn check_not_revoked(&self, grant: &Grant, now: Millis) -> Result<()> {
        let ends_it = |Revocation { grants: (first, last), session_hash, from }: &Revocation| {
            (first..=last).contains(&&grant.number)
                && (session_hash.is_none() || *session_hash == grant.session_hash)
                && *from <= now
        };
        if self.revocations()?.iter().any(ends_it) { Err(no_longer_valid()) } else { Ok(()) }
    }

    pub(super) fn sign_out(&self, ask: &Ask, now: Millis) -> Result<Reply> {
        let number = ask.grant.as_ref().ok_or_else(no_longer_valid)?.number;
        self.revoke([Revocation { grants: (number, number), session_hash: None, from: now }], now)
    }

    pub(super) fn expire_grants(&self, ask: &Ask, now: Millis) -> Result<Reply> {
        let mut fields = ask.fields()?;
        let from = now + input::seconds(&mut fields, "expiry", 0, i32::MAX.into())?.unwrap_or(0) * SECOND;
        let ids: Vec<String> = fields.take("sessionIds", "a list of text")?.unwrap_or_default();
        let sessions =
            if ids.is_empty() { vec![None] } else { ids.iter().map(|id| Some(short_hash(id.trim()))).collect() };
        let grants = (1, self.last_grant()?);
        self.revoke(sessions.into_iter().map(|session_hash| Revocation { grants, session_hash, from }), now)
    }

    fn revoke(&self, new: impl IntoIterator<Item = Revocation>, now: Millis) -> Result<Reply> {
        let mut all = self.revocations()?;
        all.retain(|revocation| now < revocation.from + LONGEST_LIFE);
        all.extend(new);
        if all.len() > MOST_REVOCATIONS {
            all = vec![Revocation { grants: (1, self.last_grant()?), session_hash: None, from: now }];
        }
        storage::save(&self.tables, REVOCATIONS, &all).map(|()| Reply::NO_CONTENT)
    }

    fn last_grant(&self) -> Result<u64> {
        storage::load(&self.tables, GRANTED)
    }

    fn revocations(&self) -> Result<Vec<Revocation>> {
        storage::load(&self.tables, REVOCATIONS)
    }
}
