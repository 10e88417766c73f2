//! The runtime's clock, timers, randomness, log and variables.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{Either, select};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use worker::js_sys::{self, Array, Object, Promise, Reflect};
use worker::{Delay, Env, console_error, console_log};

use super::Result;
use crate::relay::config::Config;
use crate::relay::{Millis, Problem};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_random(bytes: &mut [u8]);

    /// Anything with a `fetch` method: a Durable Object's stub, a service binding, the global scope.
    pub type Fetcher;
    #[wasm_bindgen(method, catch)]
    pub fn fetch(this: &Fetcher, url: &str, init: &Object) -> Result<Promise, JsValue>;
}

thread_local! {
    static CONFIG: RefCell<Option<(Env, Rc<Config>)>> = const { RefCell::new(None) };
}

/// Parsed once for each `env`. Cloudflare may keep an isolate when only its bindings change.
pub fn config(env: &Env) -> Rc<Config> {
    CONFIG.with_borrow_mut(|cached| match cached {
        Some((known, config)) if Object::is(known, env) => config.clone(),
        _ => {
            let variable = |name: &str| serde_wasm_bindgen::from_value(binding(env, name)?).ok();
            let names: Vec<_> =
                Object::keys(env.unchecked_ref::<Object>()).iter().filter_map(|name| name.as_string()).collect();
            let config = Rc::new(Config::parse_named(&variable, &names));
            for mistake in config.mistakes().into_iter().chain(config.warnings()) {
                log_problem("misconfigured", &Problem::misconfigured(mistake));
            }
            cached.insert((env.clone(), config)).1.clone()
        }
    })
}

pub fn binding(env: &Env, name: &str) -> Option<JsValue> {
    property(env, name).filter(|value| !value.is_undefined())
}

pub fn property(value: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(value, &name.into()).ok()
}

pub fn object(properties: &[(&str, &JsValue)]) -> Result<Object> {
    let object = Object::new();
    for (name, value) in properties {
        Reflect::set(&object, &JsValue::from_str(name), value)?;
    }
    Ok(object)
}

pub fn header_list<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Array {
    headers.into_iter().map(|(name, value)| Array::of2(&name.into(), &value.into())).collect()
}

pub fn now() -> Millis {
    js_sys::Date::now() as Millis
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    fill_random(&mut bytes);
    bytes
}

pub async fn sleep(duration: Millis) {
    Delay::from(Duration::from_millis(duration.max(0).unsigned_abs())).await;
}

/// `None` if the time runs out first.
pub async fn within<T>(duration: Millis, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), pin!(sleep(duration))).await {
        Either::Left((result, _)) => Some(result),
        Either::Right(_) => None,
    }
}

/// One line of JSON. `fields` must hold no secret, URL or body.
pub fn log(event: &str, mut fields: Value) {
    fields["event"] = event.into();
    console_log!("{fields}");
}

pub fn log_problem(event: &str, problem: &Problem) {
    console_error!("{}", json!({ "event": event, "code": problem.code, "message": problem.message }));
}

pub fn error_text(error: &JsValue) -> String {
    property(error, "message").and_then(|message| message.as_string()).unwrap_or_else(|| "unknown error".into())
}

pub fn unavailable(cause: &str) -> Problem {
    console_error!("{}", json!({ "event": "unavailable", "message": cause }));
    Problem::new(503, "unavailable", "The gateway could not complete this. Try again; its log has the cause.")
}

pub fn storage_full() -> Problem {
    Problem::new(503, "storage_full", "The gateway has no room to store this. Try again later.")
}

impl From<JsValue> for Problem {
    fn from(error: JsValue) -> Self {
        let text = error_text(&error);
        if text.contains("SQLITE_FULL") {
            return storage_full();
        }
        let problem = unavailable(&text);
        if text.contains("Exceeded allowed") && text.contains("free tier") {
            let message = "A daily quota of Cloudflare's free plan is spent. Try again after 00:00 UTC.";
            return Problem::new(503, "quota_exceeded", message);
        }
        problem
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        // Its own text may quote a value, which could be an endpoint's secret.
        unavailable(&format!("Unreadable JSON: a {:?} error at column {}.", error.classify(), error.column()))
    }
}

impl From<Problem> for worker::Error {
    fn from(problem: Problem) -> Self {
        Self::RustError(problem.message)
    }
}
