//! The gateway's policy, on a virtual clock.

#![allow(clippy::unwrap_used, clippy::panic)]

mod body_search;
mod groups;
mod ingest;
mod input;
mod jq;
mod keys;
mod memory;
mod paging;
mod policy;
mod registry;
mod scenarios;
mod sign_in;
mod simulation;
mod source_book;
mod sources;
mod wire;

use hooksieve::relay::endpoint::ChangeContext;
use hooksieve::relay::fields::Fields;
use hooksieve::relay::registry::Registry;
use hooksieve::relay::{EndpointId, Millis};
use serde_json::Value;

/// 2027-01-15T08:00:00Z.
const NOW: Millis = 1_800_000_000_000;
const SECRET: &str = "whsec_YSB0ZXN0LCBhbmQgbm8gcmVhbCBzZWNyZXQgYXQgYWxs";
const CONTEXT: ChangeContext = ChangeContext { now: NOW, new_secret: SECRET };

fn fields(object: Value) -> Fields {
    Fields::from_json(object.to_string().as_bytes()).unwrap()
}

/// Creates an endpoint with these settings, or changes them.
fn set(registry: &mut Registry, name: &str, mut settings: Value) -> EndpointId {
    settings["url"] = "https://example.com/webhooks".into();
    let endpoint = match registry.endpoint_named(name) {
        Ok(endpoint) => endpoint.patched(fields(settings), NOW).unwrap(),
        Err(_) => registry.put(name, fields(settings), &CONTEXT).unwrap(),
    };
    let id = endpoint.id;
    registry.save(endpoint);
    id
}
