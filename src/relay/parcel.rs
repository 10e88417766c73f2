//! The request that an endpoint gets for an event.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::{Millis, Result};
use crate::{Body, Unsigned};

const NOT_IN_A_HEADER: &AsciiSet = &CONTROLS.add(b'%');

/// All that an endpoint is told of an event, but for its body.
pub struct Parcel {
    pub id: String,
    /// A forced replay's, to send it under in place of `id`.
    pub forced_id: Option<String>,
    pub source: String,
    pub event_type: Option<String>,
    pub content_type: Option<String>,
    /// Those of the sender's headers that go along.
    pub headers: BTreeMap<String, String>,
    pub attempt_number: u32,
    /// A later event about its subject was delivered first.
    pub is_stale: bool,
}

/// A signed request that lacks only its body. No `Debug`, since its URL and headers may hold credentials.
#[derive(Serialize, Deserialize)]
pub struct Post {
    pub url: String,
    /// The service binding to send it through.
    pub service: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub timeout: Millis,
}

impl Parcel {
    pub fn signed_for(self, endpoint: &Endpoint, body: &dyn Body, now: Millis) -> Result<Post> {
        let webhook_id = self.forced_id.as_ref().unwrap_or(&self.id).clone();
        let signature = endpoint.signature_headers(&Unsigned::new(body, &webhook_id, now))?;

        // Later ones replace earlier ones, so neither the sender nor the endpoint's settings can pose as the gateway.
        let mut headers = BTreeMap::from([("user-agent".to_owned(), "hooksieve".to_owned())]);
        headers.extend(self.headers);
        headers.extend(endpoint.headers.clone());
        if let Some(content_type) = self.content_type {
            headers.insert("content-type".into(), content_type);
        }
        if let Some(event_type) = &self.event_type {
            headers.insert("hooksieve-event-type".into(), utf8_percent_encode(event_type, NOT_IN_A_HEADER).to_string());
        }
        if self.is_stale {
            headers.insert("hooksieve-stale".into(), "true".into());
        }
        if self.forced_id.is_some() {
            headers.insert("hooksieve-event-id".into(), self.id);
        }
        headers.insert("webhook-id".into(), webhook_id);
        headers.insert("hooksieve-source".into(), self.source);
        headers.insert("hooksieve-attempt".into(), self.attempt_number.to_string());
        headers.extend(signature);

        let (url, service) = (endpoint.settings.url.clone(), endpoint.settings.service.clone());
        Ok(Post { url, service, headers, timeout: endpoint.timeout() })
    }
}
