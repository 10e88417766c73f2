//! Requests to origins and other servers.

use wasm_bindgen::prelude::*;
use worker::Env;
use worker::web_sys::{AbortController, Response};

use super::fetcher::{FetchError, Fetcher};
use super::{body, host, http, queue};
use crate::Fetch;
use crate::relay::attempt::{Attempt, FailureHeaders, Outcome, RESPONSE_BODY_TIME};
use crate::relay::endpoint::no_such_service;
use crate::relay::parcel::Post;
use crate::relay::text::clip;
use crate::relay::{Millis, Problem, ProblemCode, Result};

/// Makes the request, and reads the start of its answer. `body` is bytes or a stream.
pub async fn deliver(env: &Env, post: &Post, body: &JsValue, controller: Option<&AbortController>) -> Outcome {
    if let Some(queue) = &post.queue {
        return Outcome::of(queue::send(env, queue, body, post.timeout).await);
    }
    let (attempt, response) = forward(env, post, body, controller).await;
    let Some(response) = response else { return Outcome::of(attempt) };
    let headers = if attempt.succeeded() { FailureHeaders::default() } else { failure_headers(&response) };
    let start = body::start_of(&response, headers.bytes_to_read(), RESPONSE_BODY_TIME).await;
    Outcome::answered(attempt, start.as_deref(), &headers)
}

/// Makes the request, and leaves its answer unread.
pub async fn forward(
    env: &Env,
    post: &Post,
    body: &JsValue,
    controller: Option<&AbortController>,
) -> (Attempt, Option<Response>) {
    let at = host::now();
    let result = send(env, post, body, controller).await;
    let attempt = Attempt {
        number: 1,
        at,
        duration_ms: host::now() - at,
        status: result.as_ref().ok().map(Response::status),
        error: result.as_ref().err().map(|problem| problem.message.clone()),
        ..Attempt::default()
    };
    (attempt, result.ok())
}

pub async fn get(url: &str, timeout: Millis) -> Result<Response> {
    fetch(&Fetcher::global(), url, &[], timeout, None).await
}

pub async fn ask(Fetch { url, headers, body }: &Fetch, timeout: Millis) -> Result<Response> {
    // A Worker sends no user agent by itself, and some APIs refuse a request without one.
    let headers = headers.iter().map(|(name, value)| (*name, value.as_str())).chain([("user-agent", "hooksieve")]);
    let (method, body) = body.as_ref().map_or(("GET", JsValue::NULL), |body| ("POST", body.into()));
    let options = [("method", &method.into()), ("headers", &*host::header_list(headers) as &JsValue), ("body", &body)];
    fetch(&Fetcher::global(), url, &options, timeout, None).await
}

pub async fn post_json(url: &str, json: &str, timeout: Millis) -> Result<Response> {
    let headers = host::header_list([http::JSON]);
    let options = [("method", &"POST".into()), ("headers", &*headers as &JsValue), ("body", &json.into())];
    fetch(&Fetcher::global(), url, &options, timeout, None).await
}

pub fn service(env: &Env, name: &str) -> Option<Fetcher> {
    let can_fetch = |binding: &JsValue| host::property(binding, "fetch").is_some_and(|fetch| fetch.is_function());
    host::binding(env, name).filter(can_fetch).map(JsCast::unchecked_into)
}

fn failure_headers(response: &Response) -> FailureHeaders {
    let get = |name| response.headers().get(name).ok().flatten();
    FailureHeaders { retry_after: get("retry-after"), content_type: get("content-type"), location: get("location") }
}

async fn send(env: &Env, post: &Post, body: &JsValue, controller: Option<&AbortController>) -> Result<Response> {
    let via = match &post.service {
        Some(name) => service(env, name).ok_or_else(|| no_such_service(name))?,
        None => Fetcher::global(),
    };
    let headers = host::header_list(post.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    let method = post.method.as_deref().unwrap_or("POST");
    let body = if matches!(method, "GET" | "HEAD") { &JsValue::NULL } else { body };
    let options = [("method", &method.into()), ("headers", &*headers as &JsValue), ("body", body)];
    fetch(&via, &post.url, &options, post.timeout, controller).await
}

/// Never follows a redirect: that would turn a POST into a GET, whose 200 would pass for a delivery.
async fn fetch(
    via: &Fetcher,
    url: &str,
    options: &[(&str, &JsValue)],
    timeout: Millis,
    controller: Option<&AbortController>,
) -> Result<Response> {
    let controller = controller.cloned().map_or_else(AbortController::new, Ok)?;
    let init = host::object(&[options, &[("redirect", &"manual".into())]].concat())?;
    via.fetch_within(timeout, &controller, url, &init).await.map_err(|error| {
        let message = match error {
            FetchError::TimedOut => format!("Timed out: no answer within {} s.", timeout as f64 / 1000.0),
            // A URL may hold a token.
            FetchError::Failed(error) => {
                format!("The request failed: {}", host::error_text(&error).replace(url, "the URL"))
            }
        };
        Problem::new(ProblemCode::OriginUnreachable, clip(&message, 300))
    })
}
