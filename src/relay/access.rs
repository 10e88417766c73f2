//! Who may do what through the API: named tokens, and their scopes.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::fields::Fields;
use super::text::{NAME_RULE, format_time, is_name};
use super::{Millis, Problem, ProblemCode, Result, invalid};

/// The holder of the Worker secret goes by its name.
pub const ADMIN_NAME: &str = "ADMIN_TOKEN";

/// Lets a scanner for leaked secrets know one, and the Worker refuse anything else without asking.
pub const TOKEN_PREFIX: &str = "hst_";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[serde(rename = "suppressions:read")]
    SuppressionsRead,
    Read,
    Operate,
    Send,
    Admin,
}

/// Whoever has shown a token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    pub name: String,
    pub scopes: BTreeSet<Scope>,
}

/// A named token as it is stored. It has 256 random bits, so a plain hash is as good as a slow one.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AccessToken {
    pub holder: Holder,
    pub hash: String,
    pub created_at: Millis,
}

impl Scope {
    fn includes(self, other: Self) -> bool {
        match self {
            Self::Admin => true,
            Self::Operate => matches!(other, Self::Operate | Self::Read | Self::SuppressionsRead),
            Self::Read => matches!(other, Self::Read | Self::SuppressionsRead),
            Self::SuppressionsRead | Self::Send => other == self,
        }
    }
}

impl Holder {
    pub fn admin() -> Self {
        Self { name: ADMIN_NAME.into(), scopes: [Scope::Admin].into() }
    }

    /// For a token that is to be made.
    pub fn take(fields: &mut Fields) -> Result<Self> {
        let name = fields.text("name")?.ok_or_else(|| invalid!("`name` is missing."))?;
        if !is_name(&name) || name.eq_ignore_ascii_case(ADMIN_NAME) {
            return Err(invalid!("A token's name must be {NAME_RULE}, and not {ADMIN_NAME}."));
        }
        let expected = "a list of one or more of read, operate, suppressions:read, send and admin";
        let scopes = fields.take_if("scopes", expected, |scopes: &BTreeSet<Scope>| !scopes.is_empty())?;
        Ok(Self { name, scopes: scopes.ok_or_else(|| invalid!("`scopes` is missing. It is {expected}."))? })
    }

    pub fn has(&self, needed: Scope) -> bool {
        self.scopes.iter().any(|scope| scope.includes(needed))
    }

    pub fn require(&self, needed: Scope) -> Result<()> {
        if self.has(needed) {
            return Ok(());
        }
        let message = format!("This needs the scope {}, which the token {} lacks.", json!(needed), self.name);
        Err(Problem::new(ProblemCode::Forbidden, message))
    }
}

impl AccessToken {
    pub fn view(&self) -> Value {
        json!({ "name": self.holder.name, "scopes": self.holder.scopes, "createdAt": format_time(self.created_at) })
    }
}

/// A repeated request must get its first answer, and no token may be stored. So the random `seed` is what is kept for
/// that, and it gives the token only together with the token of whoever asked.
pub fn new_token(askers_token: &str, seed: &str) -> Result<String> {
    let mac =
        Hmac::<Sha256>::new_from_slice(askers_token.as_bytes()).map_err(|_| invalid!("The token is unusable."))?;
    Ok(format!("{TOKEN_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(mac.chain_update(seed).finalize().into_bytes())))
}

pub fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// Switching an endpoint is an operator's business. Any other change could send its events elsewhere.
pub fn scope_to_patch<'a>(mut fields: impl Iterator<Item = &'a String>) -> Scope {
    if fields.all(|name| name == "enabled" || name == "expect") { Scope::Operate } else { Scope::Admin }
}
