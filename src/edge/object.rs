//! What the runtime gives a Durable Object, and what js/worker/watchdog.ts needs of the wasm.

use wasm_bindgen::prelude::*;
use worker::js_sys::{Math, Promise};
use worker::wasm_bindgen_futures::future_to_promise;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type ObjectState;
    #[wasm_bindgen(method, getter)]
    pub fn storage(this: &ObjectState) -> JsValue;
    #[wasm_bindgen(method, js_name = waitUntil)]
    fn wait_until(this: &ObjectState, work: &Promise);
}

thread_local! {
    static INSTANCE_MARK: f64 = Math::random();
}

impl ObjectState {
    /// Runs `work` beyond the call that starts it.
    pub fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        self.wait_until(&future_to_promise(async {
            work.await;
            Ok(JsValue::UNDEFINED)
        }));
    }
}

/// Differs once the wasm has been reset.
pub fn instance_mark() -> f64 {
    INSTANCE_MARK.with(|mark| *mark)
}
