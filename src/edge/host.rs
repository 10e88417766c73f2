//! The runtime's clock, timers, randomness, log and variables.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{Either, select};
use serde_json::json;
use wasm_bindgen::prelude::*;
use worker::js_sys::{self, Array, Object, Reflect, Uint8Array};
use worker::{Delay, Env, console_error, console_log};

use crate::relay::config::Config;
use crate::relay::log::LogLine;
use crate::relay::memory::TINY_BODY_BYTES;
use crate::relay::network::CallError;
use crate::relay::{Millis, Problem, ProblemCode, Result};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_random(bytes: &mut [u8]);

    #[wasm_bindgen(js_name = ArrayBuffer)]
    type Detachable;
    #[wasm_bindgen(method, catch)]
    fn transfer(this: &Detachable, length: u32) -> Result<JsValue, JsValue>;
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

/// Frees the whole buffer behind a large array that nothing will read again. The garbage collector would wait until
/// tens of megabytes had piled up, which may count against the isolate's limit.
pub fn discard(array: &Uint8Array) {
    if array.length() as usize > TINY_BODY_BYTES {
        let _ = array.buffer().unchecked_ref::<Detachable>().transfer(0);
    }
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

pub fn log(lines: impl IntoIterator<Item = LogLine>) {
    for LogLine { is_error, fields } in lines {
        if is_error { console_error!("{fields}") } else { console_log!("{fields}") }
    }
}

pub fn log_problem(event: &str, problem: &Problem) {
    log([LogLine::problem(event, problem)]);
}

pub fn error_text(error: &JsValue) -> String {
    property(error, "message").and_then(|message| message.as_string()).unwrap_or_else(|| "unknown error".into())
}

pub fn unavailable(cause: &str) -> Problem {
    console_error!("{}", json!({ "event": "unavailable", "message": cause }));
    Problem::unavailable("The gateway could not complete this. Try again; its log has the cause.")
}

impl From<JsValue> for Problem {
    fn from(error: JsValue) -> Self {
        let text = error_text(&error);
        if text.contains("SQLITE_FULL") {
            return Problem::storage_full();
        }
        let problem = unavailable(&text);
        if text.contains("Exceeded allowed") && text.contains("free tier") {
            let message = "A daily quota of Cloudflare's free plan is spent. Try again after 00:00 UTC.";
            return Problem::new(ProblemCode::QuotaExceeded, message);
        }
        problem
    }
}

impl From<JsValue> for CallError {
    fn from(error: JsValue) -> Self {
        Self::Unanswered(error.into())
    }
}

impl From<Problem> for worker::Error {
    fn from(problem: Problem) -> Self {
        Self::RustError(problem.message)
    }
}
