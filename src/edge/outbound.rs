//! Requests to origins and other servers.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::{self, Uint8Array};
use worker::web_sys::{AbortController, Response};

use super::held::Held;
use super::host::{self, Fetcher};
use super::{Result, body};
use crate::Unsigned;
use crate::relay::delivery::{Attempt, MAX_RESPONSE_BYTES};
use crate::relay::endpoint::Endpoint;
use crate::relay::retry::parse_retry_after;
use crate::relay::text::clip;
use crate::relay::{Millis, Problem, SECOND};

/// The status has decided the attempt by then, so the rest is not worth holding a connection for.
const RESPONSE_BODY_TIME: Millis = SECOND;

const NOT_IN_A_HEADER: &AsciiSet = &CONTROLS.add(b'%');

/// An event as an origin is to receive it.
pub struct Parcel {
    pub id: String,
    pub source: String,
    pub kind: Option<String>,
    pub content_type: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub body: Uint8Array,
    pub number: u32,
    pub stale: bool,
}

/// Sends the parcel, and returns the attempt and any wait that the origin asked for.
pub async fn deliver(env: &Env, endpoint: &Endpoint, parcel: Parcel) -> (Attempt, Option<Millis>) {
    let (mut attempt, response) = forward(env, endpoint, parcel).await;
    let Some(response) = response else { return (attempt, None) };
    attempt.response =
        String::from_utf8_lossy(&body::start_of(&response, MAX_RESPONSE_BYTES, RESPONSE_BODY_TIME).await).into();
    attempt.error = attempt.cloudflare_error().map(String::from);
    let header = if attempt.succeeded() { None } else { response.headers().get("retry-after").ok().flatten() };
    (attempt, header.and_then(|header| parse_retry_after(&header, host::now())))
}

/// Sends the parcel and leaves the response unread.
pub async fn forward(env: &Env, endpoint: &Endpoint, parcel: Parcel) -> (Attempt, Option<Response>) {
    let at = host::now();
    let result = sign_and_post(env, endpoint, &parcel, at).await;
    let attempt = Attempt {
        number: parcel.number,
        at,
        duration_ms: host::now() - at,
        status: result.as_ref().ok().map(Response::status),
        error: result.as_ref().err().map(|problem| problem.message.clone()),
        ..Attempt::default()
    };
    (attempt, result.ok())
}

pub async fn get(url: &str, timeout: Millis) -> Result<Response> {
    fetch(js_sys::global().unchecked_ref(), url, &[], timeout).await
}

pub async fn post_json(url: &str, json: &str, timeout: Millis) -> Result<Response> {
    let headers = host::header_list([super::http::JSON]);
    let options = [("method", &"POST".into()), ("headers", &*headers as &JsValue), ("body", &json.into())];
    fetch(js_sys::global().unchecked_ref(), url, &options, timeout).await
}

pub fn service(env: &Env, name: &str) -> Result<Fetcher> {
    let can_fetch = |binding: &JsValue| host::property(binding, "fetch").is_some_and(|fetch| fetch.is_function());
    let missing = || crate::relay::invalid!("wrangler.toml has no service binding named {}.", clip(name, 40));
    host::binding(env, name).filter(can_fetch).map(JsCast::unchecked_into).ok_or_else(missing)
}

async fn sign_and_post(env: &Env, endpoint: &Endpoint, parcel: &Parcel, now: Millis) -> Result<Response> {
    let signed = endpoint.signature_headers(&Unsigned::new(&Held::new(&parcel.body), &parcel.id, now))?;
    let number = parcel.number.to_string();
    let kind = parcel.kind.as_ref().map(|kind| utf8_percent_encode(kind, NOT_IN_A_HEADER).to_string());

    // Later ones replace earlier ones.
    let mut headers = BTreeMap::from([("user-agent", "hooksieve")]);
    headers.extend(parcel.headers.iter().chain(&endpoint.headers).map(|(name, value)| (name.as_str(), value.as_str())));
    headers.extend(parcel.content_type.as_deref().map(|value| ("content-type", value)));
    headers.extend(kind.as_deref().map(|kind| ("hooksieve-event-type", kind)));
    headers.extend(parcel.stale.then_some(("hooksieve-stale", "true")));
    headers.extend([("webhook-id", &*parcel.id), ("hooksieve-source", &parcel.source), ("hooksieve-attempt", &number)]);
    headers.extend(signed.iter().map(|(name, value)| (name.as_str(), value.as_str())));

    let via = match &endpoint.settings.service {
        Some(name) => service(env, name)?,
        None => js_sys::global().unchecked_into(),
    };
    let options =
        [("method", &"POST".into()), ("headers", &*host::header_list(headers) as &JsValue), ("body", &parcel.body)];
    fetch(&via, &endpoint.settings.url, &options, endpoint.timeout()).await
}

/// Never follows a redirect: that would turn a POST into a GET, whose 200 would pass for a delivery.
async fn fetch(via: &Fetcher, url: &str, options: &[(&str, &JsValue)], timeout: Millis) -> Result<Response> {
    let unreachable = |status, message: &str| Problem::new(status, "origin_unreachable", clip(message, 300));
    // A URL may hold a token.
    let failed =
        |error| unreachable(502, &format!("The request failed: {}", host::error_text(&error).replace(url, "the URL")));
    let controller = AbortController::new()?;
    let init = host::object(&[options, &[("redirect", &"manual".into()), ("signal", &controller.signal())]].concat())?;
    match host::within(timeout, via.fetch(url, &init).map_err(failed)?.into_future()).await {
        Some(result) => result.map(JsCast::unchecked_into).map_err(failed),
        None => {
            controller.abort();
            Err(unreachable(504, &format!("Timed out: no answer within {} s.", timeout as f64 / 1000.0)))
        }
    }
}
