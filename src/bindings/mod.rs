//! The npm module's way in. A request is written straight into a reused buffer, and only numbers cross on success.

// wasm-bindgen's generated glue is unsafe code; nothing written here is.
#![allow(unsafe_code)]

mod host;
mod output;
mod staging;

use std::cell::RefCell;

use serde_json::Value;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::error;
use crate::verify::Proof;
use crate::{Code, Error, Options, Request, Signer, Unsigned, Verified, Verifier};
use output::failure;

thread_local! {
    /// JavaScript chooses the slots and reuses them, so nothing ever needs freeing.
    static VERIFIERS: RefCell<Vec<Option<Verifier>>> = const { RefCell::new(Vec::new()) };
    static REFUSAL: RefCell<String> = const { RefCell::new(String::new()) };
}

/// What JavaScript must know before its first call: the buffers, and each error code's status.
#[wasm_bindgen]
pub fn layout() -> String {
    output::layout(staging::layout(), &Code::ALL)
}

/// Makes a verifier from `{ secret: [...], ...options }` in `slot`, and describes it.
#[wasm_bindgen]
pub fn create(slot: usize, options: &str) -> String {
    let verifier = read_options(options).and_then(|(options, secrets)| Verifier::new(&options, &texts(&secrets)));
    let description = verifier.as_ref().map_or_else(|error| failure(error, None), output::verifier);
    VERIFIERS.with_borrow_mut(|slots| {
        slots.resize_with(slots.len().max(slot + 1), || None);
        slots[slot] = verifier.ok();
    });
    description
}

/// Verifies the staged request. Returns its proof, or -1 and keeps the reason for `refusal`.
#[wasm_bindgen]
pub fn verify(slot: usize, text_size: usize, body_size: usize, now_ms: f64) -> i32 {
    let outcome = with_staged(slot, text_size, body_size, now_ms, |verifier, request| {
        verifier.verify(request).map(|verified| verified.proof().0 as i32)
    });
    outcome.unwrap_or_else(|refusal| {
        REFUSAL.set(refusal);
        -1
    })
}

#[wasm_bindgen]
pub fn refusal() -> String {
    REFUSAL.take()
}

/// Answers one question about the staged request, which `verify` accepted with `proof`.
#[wasm_bindgen]
pub fn describe(slot: usize, text_size: usize, body_size: usize, proof: u32, question: Question) -> String {
    let answer = |verified: &Verified| match question {
        Question::DedupKey => verified.dedup_key(),
        Question::Events => output::events(verified),
        Question::Facts => output::facts(verified),
        Question::Payload => output::payload(verified),
        Question::Reply => output::reply(verified.reply()),
    };
    let outcome = with_staged(slot, text_size, body_size, 0.0, |verifier, request| {
        Ok(answer(&verifier.resume(request, Proof(proof))))
    });
    outcome.unwrap_or_else(|failure| failure)
}

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Question {
    DedupKey,
    Events,
    Facts,
    Payload,
    Reply,
}

#[wasm_bindgen(js_name = certificateUrl)]
pub fn certificate_url(slot: usize, text_size: usize, body_size: usize, now_ms: f64) -> String {
    let outcome = with_staged(slot, text_size, body_size, now_ms, |verifier, request| {
        verifier.certificate_url(request).map(output::certificate_url)
    });
    outcome.unwrap_or_else(|failure| failure)
}

/// `headers` has all of the request's headers, as alternate names and values, since other providers read others.
#[wasm_bindgen]
pub fn diagnose(slot: usize, text_size: usize, body_size: usize, now_ms: f64, headers: Vec<String>) -> String {
    let outcome = with_staged(slot, text_size, body_size, now_ms, |verifier, request| {
        Ok(output::diagnoses(&verifier.diagnose(&Request { headers: &pairs(&headers), ..*request })))
    });
    outcome.unwrap_or_else(|failure| failure)
}

#[wasm_bindgen]
pub fn sign(
    options: &str,
    body: &[u8],
    id: &str,
    now_ms: f64,
    url: Option<String>,
    method: Option<String>,
    headers: Vec<String>,
) -> String {
    let body = host::BodyToSign(body);
    let unsigned = Unsigned {
        url: url.as_deref(),
        method: method.as_deref(),
        headers: &pairs(&headers),
        ..Unsigned::new(&body, id, now_ms as i64)
    };
    let signer = read_options(options).and_then(|(options, secrets)| Signer::new(&options, &texts(&secrets)));
    signer.and_then(|signer| signer.sign(&unsigned)).map_or_else(|error| failure(&error, None), output::signed_request)
}

#[wasm_bindgen]
pub fn answers(options: &str) -> String {
    read_options(options).map_or_else(|error| failure(&error, None), |(options, _)| output::answers(options.answers()))
}

/// The build calls this, and then removes it.
#[wasm_bindgen]
pub fn providers() -> String {
    output::providers(&crate::providers())
}

/// A failure comes back as the JSON to hand to JavaScript.
fn with_staged<T>(
    slot: usize,
    text_size: usize,
    body_size: usize,
    now_ms: f64,
    act: impl FnOnce(&Verifier, &Request) -> Result<T, Error>,
) -> Result<T, String> {
    VERIFIERS.with_borrow(|slots| {
        let Some(Some(verifier)) = slots.get(slot) else {
            return Err(failure(&error!(InvalidConfig, "The verifier is gone."), None));
        };
        staging::read(verifier.header_names(), text_size, body_size, now_ms as i64, |request| act(verifier, request))
            .map_err(|error| failure(&error, verifier.auth_challenge()))
    })
}

fn read_options(text: &str) -> Result<(Options, Value), Error> {
    let mut table: Value = serde_json::from_str(text)
        .map_err(|_| error!(InvalidConfig, "The options hold text that is not valid Unicode."))?;
    let secrets = match &mut table {
        Value::Object(table) => table.remove("secret").unwrap_or_default(),
        _ => Value::Null,
    };
    Ok((Options::from_json(table)?, secrets))
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|secret| secret.as_str().unwrap_or_default()).collect()
}

fn pairs(names_and_values: &[String]) -> Vec<(&str, &str)> {
    names_and_values.as_chunks().0.iter().map(|[name, value]| (name.as_str(), value.as_str())).collect()
}
