//! What an endpoint would get of a stored event.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::jq::MOST_STEPS;
use super::parcel::{Outgoing, Parcel};
use super::{Millis, Problem};
use crate::{Body, Options};

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    passes: bool,
    filter_error: Option<String>,
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<RequestView>,
}

#[derive(Serialize, Deserialize)]
struct RequestView {
    method: String,
    url: String,
    headers: BTreeMap<String, String>,
}

impl Preview {
    /// It is signed only for an endpoint that has a URL.
    pub fn of(mut parcel: Parcel, body: &dyn Body, endpoint: &Endpoint, scheme: Option<&Options>, now: Millis) -> Self {
        let filter = endpoint.settings.filter.as_ref();
        let verdict = filter.map_or(Ok(true), |filter| filter.selects(&parcel.input(body), &mut { MOST_STEPS }));
        let mut preview = Self { passes: verdict != Ok(false), filter_error: verdict.err(), ..Self::default() };
        let new_body = if endpoint.settings.url.is_empty() {
            parcel.transform(endpoint, body)
        } else {
            parcel.for_endpoint(endpoint, body, scheme, now).map(|Outgoing { post, body }| {
                let method = post.method.unwrap_or_else(|| "POST".into());
                preview.request = Some(RequestView { method, url: post.url, headers: post.headers });
                body
            })
        };
        match new_body.map(|body| body.map(String::from_utf8)) {
            Ok(None) => {}
            Ok(Some(Ok(text))) => preview.body = Some(text),
            Ok(Some(Err(binary))) => preview.body_base64 = Some(BASE64_STANDARD.encode(binary.as_bytes())),
            Err(Problem { message, .. }) => preview.error = Some(message),
        }
        preview
    }
}
