//! Messages to Cloudflare Queues.

use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::{JSON, Object, Uint8Array};
use worker::wasm_bindgen_futures;

use super::host;
use crate::relay::Millis;
use crate::relay::attempt::Attempt;
use crate::relay::endpoint::no_such_queue;
use crate::relay::text::clip;

/// What an attempt shows once the queue has the message.
const ACCEPTED: u16 = 202;

#[wasm_bindgen]
extern "C" {
    pub type Queue;
    #[wasm_bindgen(method, catch)]
    async fn send(this: &Queue, message: &JsValue, options: &Object) -> Result<JsValue, JsValue>;
}

/// A service binding has every method, since any may be a call to the other Worker. A queue has no `fetch`.
pub fn binding(env: &Env, name: &str) -> Option<Queue> {
    let has = |binding: &JsValue, method| host::property(binding, method).is_some_and(|found| found.is_function());
    host::binding(env, name).filter(|it| has(it, "sendBatch") && !has(it, "fetch")).map(JsCast::unchecked_into)
}

/// `json` is the message, as bytes.
pub async fn send(env: &Env, name: &str, json: &JsValue, timeout: Millis) -> Attempt {
    let at = host::now();
    let sending = async {
        let queue = binding(env, name).ok_or_else(|| no_such_queue(name).message)?;
        let failed = |error| format!("The queue did not take it: {}", clip(&host::error_text(&error), 300));
        let message = JSON::parse(&String::from_utf8_lossy(&json.unchecked_ref::<Uint8Array>().to_vec()));
        let options = host::object(&[("contentType", &"json".into())]).map_err(|problem| problem.message)?;
        queue.send(&message.map_err(failed)?, &options).await.map_err(failed)
    };
    let timed_out = || Err(format!("Timed out: no answer within {} s.", timeout as f64 / 1000.0));
    let error = host::within(timeout, sending).await.unwrap_or_else(timed_out).err();
    let status = error.is_none().then_some(ACCEPTED);
    Attempt { number: 1, at, duration_ms: host::now() - at, status, error, ..Attempt::default() }
}
