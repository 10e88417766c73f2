//! What lets one customer into the portal.
//!
//! A token carries its grant and a signature, so the Worker refuses a made-up one without waking any object. Whether it
//! has been revoked is for its application's object to say.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::Sha256;

use super::event_type::MAX_FEATURE_FLAGS;
use super::input;
use crate::relay::fields::Fields;
use crate::relay::text::short_hash;
use crate::relay::{DAY, Millis, Problem, ProblemCode, Result, SECOND, invalid};

pub const PREFIX: &str = "appsk_";
pub const LONGEST_LIFE: Millis = 7 * DAY;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Capability {
    ViewBase,
    ViewEndpointSecret,
    ManageEndpointSecret,
    ManageEndpoint,
    CreateAttempts,
    /// SDKs can ask for it. There is nothing for it to allow.
    ManageTransformations,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub application: String,
    /// Its application numbers its grants from 1, and revokes them by number.
    pub number: u64,
    pub expires_at: Millis,
    pub capabilities: BTreeSet<Capability>,
    pub feature_flags: Vec<String>,
    pub session_hash: Option<String>,
}

/// The admin token is a part of it, so that changing that ends all portal tokens. The rest is random, so that a customer
/// cannot use a token to test guesses at the admin's.
pub struct PortalKey(Hmac<Sha256>);

impl Grant {
    pub fn new(application: String, number: u64, mut fields: Fields, now: Millis) -> Result<Self> {
        use Capability::*;
        let life = input::seconds(&mut fields, "expiry", 1, LONGEST_LIFE / SECOND)?;
        let expected =
            "a list of ViewBase and any of ViewEndpointSecret, ManageEndpointSecret, ManageEndpoint and CreateAttempts";
        let asked = fields.take_if("capabilities", expected, |asked: &BTreeSet<_>| !asked.is_empty())?;
        let mut capabilities = asked.unwrap_or_else(|| [ManageEndpoint, CreateAttempts].into());
        if fields.flag("readOnly")? == Some(true) {
            capabilities.clear();
        }
        capabilities.insert(ViewBase);
        for (wider, included) in [(ManageEndpoint, ManageEndpointSecret), (ManageEndpointSecret, ViewEndpointSecret)] {
            if capabilities.contains(&wider) {
                capabilities.insert(included);
            }
        }
        Ok(Self {
            application,
            number,
            expires_at: now + life.map_or(LONGEST_LIFE, |seconds| seconds * SECOND),
            capabilities,
            feature_flags: input::labels_or_none(&mut fields, "featureFlags", MAX_FEATURE_FLAGS)?,
            session_hash: fields.text("sessionId")?.map(|id| short_hash(&id)),
        })
    }

    /// `needed` is `None` for what only the operator may do.
    pub fn require(&self, needed: Option<Capability>) -> Result<()> {
        let message = match needed {
            Some(needed) if self.capabilities.contains(&needed) => return Ok(()),
            Some(needed) => format!("This needs the capability {}, which this portal token lacks.", json!(needed)),
            None => "A portal token cannot do this.".into(),
        };
        Err(Problem::new(ProblemCode::Forbidden, message))
    }
}

impl PortalKey {
    pub fn new(random: &str, admin_token: &str) -> Result<Self> {
        let mac = Hmac::new_from_slice([random, admin_token].concat().as_bytes());
        mac.map(Self).map_err(|_| invalid!("The admin token is unusable."))
    }

    pub fn sign(self, grant: &Grant) -> Result<String> {
        let signed = BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(grant)?);
        let signature = BASE64_URL_SAFE_NO_PAD.encode(self.0.chain_update(&signed).finalize().into_bytes());
        Ok(format!("{PREFIX}{signed}.{signature}"))
    }

    pub fn verify(self, token: &str, now: Millis) -> Result<Grant> {
        let grant = || -> Option<Grant> {
            let (signed, signature) = token.strip_prefix(PREFIX)?.split_once('.')?;
            self.0.chain_update(signed).verify_slice(&BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(signed).ok()?).ok()
        };
        grant().filter(|grant| now < grant.expires_at).ok_or_else(no_longer_valid)
    }
}

pub fn no_longer_valid() -> Problem {
    Problem::new(ProblemCode::Unauthorized, "This portal link has expired or is no longer valid. Ask for a new one.")
}
