//! A request to the sending API as it travels to the object that answers it, and that answer.

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::input::with_newer_names;
use super::portal_token::Grant;
use crate::relay::Result;
use crate::relay::fields::Fields;
use crate::relay::idempotency::RequestKey;

/// No `Debug`, since its body may hold a secret.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ask {
    pub names: Names,
    pub query: Map<String, Value>,
    pub body: Map<String, Value>,
    pub key: Option<RequestKey>,
    /// Where a customer asks, and not the operator.
    pub grant: Option<Grant>,
    /// Random, for a new id.
    pub seed: String,
    /// Used if an endpoint needs a secret and is given none.
    pub new_secret: String,
    pub own_origins: Vec<String>,
}

/// What stood in the path, or nothing. Each may be an id, or the name that the operator gave it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Names {
    pub application: String,
    pub endpoint: String,
    pub message: String,
    pub attempt: String,
    pub event_type: String,
}

/// The body stays text, so that a payload in it is not respelled.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub status: u16,
    pub body: Option<Box<RawValue>>,
}

impl Ask {
    pub fn query(&self) -> Fields {
        self.query.clone().into()
    }

    /// As with Svix, a field that is not known is ignored: each version of its SDKs sends a few more.
    pub fn fields(&self) -> Result<Fields> {
        with_newer_names(self.body.clone()).map(Fields::from)
    }
}

impl Names {
    /// For the audit trail.
    pub fn joined(&self) -> String {
        let all = [&self.application, &self.endpoint, &self.message, &self.attempt, &self.event_type];
        Vec::from_iter(all.into_iter().map(String::as_str).filter(|name| !name.is_empty())).join("/")
    }
}

impl Reply {
    pub const NO_CONTENT: Self = Self { status: 204, body: None };

    pub fn new(status: u16, body: &impl Serialize) -> Result<Self> {
        Ok(Self { status, body: Some(to_raw_value(body)?) })
    }

    pub fn ok(body: &impl Serialize) -> Result<Self> {
        Self::new(200, body)
    }

    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        Ok(serde_json::from_str(self.body.as_ref().map_or("null", |body| body.get()))?)
    }
}

/// The fields of what a view shows, for a PATCH to be laid over.
pub fn fields_of(view: Value) -> Map<String, Value> {
    serde_json::from_value(view).unwrap_or_default()
}
