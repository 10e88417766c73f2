//! Calls to Durable Objects.

use std::rc::Rc;

use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::Object;
use worker::web_sys::{AbortController, Response};

use super::fetcher::{FetchError, Fetcher};
use super::wire::{self, Packed, Part};
use super::{groups, host};
use crate::relay::calls::{Call, ControlCall, Patience, ShardCall, Streamed};
use crate::relay::config::Config;
use crate::relay::event::{Deposit, Receipt};
use crate::relay::network::{CallError, Called, Network};
use crate::relay::placement::ShardName;
use crate::relay::{Problem, Result};

#[wasm_bindgen]
extern "C" {
    type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    fn stub(this: &Namespace, name: &str, options: Option<&Object>) -> Result<Fetcher, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn jurisdiction(this: &Namespace, name: &str) -> Result<Namespace, JsValue>;
}

#[derive(Clone)]
pub struct Stubs {
    pub env: Env,
    config: Rc<Config>,
}

impl Stubs {
    pub fn new(env: Env, config: Rc<Config>) -> Self {
        Self { env, config }
    }

    pub fn of(env: &Env) -> Self {
        Self::new(env.clone(), host::config(env))
    }

    pub async fn call_with_bodies<'a, C: ShardCall>(
        &self,
        shard: &ShardName,
        call: &C,
        bodies: impl IntoIterator<Item = Part<'a>>,
    ) -> Called<C::Answer> {
        let response = self.send("SHARDS", &shard.to_string(), Packed::new(call, bodies)?, C::PATIENCE).await?;
        Ok(wire::read_answer(&response).await?)
    }

    /// Returns once the answer's headers have come.
    pub async fn stream<'a, C: Call<Answer = Streamed>>(
        &self,
        object: &ShardName,
        call: &C,
        bodies: impl IntoIterator<Item = Part<'a>>,
    ) -> Called<Response> {
        self.send("SHARDS", &object.to_string(), Packed::new(call, bodies)?, C::PATIENCE).await
    }

    async fn send(&self, binding: &str, name: &str, message: Packed, patience: Patience) -> Called<Response> {
        let namespace = self.namespace(binding)?;
        let options =
            self.config.location_hint.map(|hint| host::object(&[("locationHint", &hint.into())])).transpose()?;
        let (url, init) = (message.url(), message.init()?);
        let mut waits = if let Patience::Repeats(waits) = patience { waits.iter() } else { [].iter() };
        let response = loop {
            // A stub that has failed stays broken, so each try has its own.
            let stub = namespace.stub(name, options.as_ref())?;
            let result = match patience {
                Patience::GivesUpAfter(limit) => stub.fetch_within(limit, &AbortController::new()?, &url, &init).await,
                _ => stub.fetch(&url, &init).await,
            };
            match result {
                Ok(response) => break response,
                Err(FetchError::TimedOut) => {
                    return Err(host::unavailable(&format!("{name} did not answer in time.")).into());
                }
                Err(FetchError::Failed(error)) => match waits.next() {
                    Some(wait) if is_worth_repeating(&error) => host::sleep(*wait).await,
                    _ => return Err(error.into()),
                },
            }
        };
        if response.ok() { Ok(response) } else { Err(CallError::Refused(wire::read_answer(&response).await?)) }
    }

    fn namespace(&self, binding: &str) -> Result<Namespace> {
        let jurisdiction = self.config.jurisdiction.clone()?;
        let missing =
            || Problem::misconfigured(format!("wrangler.toml has no Durable Object binding named {binding}."));
        let namespace: Namespace = host::binding(&self.env, binding).ok_or_else(missing)?.unchecked_into();
        let Some(jurisdiction) = jurisdiction else { return Ok(namespace) };
        let refused =
            |error| Problem::misconfigured(format!("JURISDICTION cannot be used: {}", host::error_text(&error)));
        namespace.jurisdiction(jurisdiction).map_err(refused)
    }
}

impl Network for Stubs {
    async fn call<C: ShardCall>(&self, shard: &ShardName, call: &C) -> Called<C::Answer> {
        self.call_with_bodies(shard, call, []).await
    }

    async fn call_control<C: ControlCall>(&self, call: &C) -> Called<C::Answer> {
        let response = self.send("CONTROL", "control", Packed::new(call, [])?, C::PATIENCE).await?;
        Ok(wire::read_answer(&response).await?)
    }

    async fn store(&self, deposit: Deposit, bodies: &[&[u8]]) -> Called<Receipt> {
        groups::store(self, deposit, bodies).await
    }
}

/// The runtime marks its errors: an object that is restarting is worth another call, and one that is swamped is not.
fn is_worth_repeating(error: &JsValue) -> bool {
    let is = |flag| host::property(error, flag).is_some_and(|flag| flag.is_truthy());
    is("retryable") && !is("overloaded")
}
