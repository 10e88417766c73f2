//! A fetch with a time limit.

use wasm_bindgen::prelude::*;
use worker::js_sys::{self, Function, Object, Promise, Reflect};
use worker::web_sys::{AbortController, Response};

use crate::relay::Millis;

#[wasm_bindgen]
extern "C" {
    /// Anything with a `fetch` method: a Durable Object's stub, a service binding, the global scope.
    pub type Fetcher;
    #[wasm_bindgen(method, catch, js_name = fetch)]
    fn start(this: &Fetcher, url: &str, init: &Object) -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_name = AbortController)]
    type Controller;
    #[wasm_bindgen(method, getter)]
    fn abort(this: &Controller) -> Function;

    #[wasm_bindgen(catch, js_name = setTimeout)]
    fn set_timeout(callback: &JsValue, delay: f64) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: &JsValue);
}

pub enum FetchError {
    TimedOut,
    Failed(JsValue),
}

impl Fetcher {
    pub fn global() -> Self {
        js_sys::global().unchecked_into()
    }

    pub async fn fetch(&self, url: &str, init: &Object) -> Result<Response, FetchError> {
        Ok(self.start(url, init)?.await?.unchecked_into())
    }

    /// The limit is on the headers. The timer is JavaScript's alone, so a reset of the wasm cannot leave a request that
    /// hangs holding its connection for ever.
    pub async fn fetch_within(
        &self,
        limit: Millis,
        controller: &AbortController,
        url: &str,
        init: &Object,
    ) -> Result<Response, FetchError> {
        Reflect::set(init, &"signal".into(), &controller.signal())?;
        let timer = set_timeout(&controller.unchecked_ref::<Controller>().abort().bind0(controller), limit as f64)?;
        let result = self.fetch(url, init).await;
        clear_timeout(&timer);
        if result.is_err() && controller.signal().aborted() { Err(FetchError::TimedOut) } else { result }
    }
}

impl From<JsValue> for FetchError {
    fn from(error: JsValue) -> Self {
        Self::Failed(error)
    }
}
