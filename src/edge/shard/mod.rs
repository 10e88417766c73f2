//! The Durable Object that drives a shard's engine. Objects of this class also hold tokens, and serve as couriers,
//! quarantines and applications, so that none of those needs a binding of its own.

mod delivery_column;
mod driver;
mod email_column;
mod events;
mod flag_column;
mod keys;
mod schemas;
mod search;
mod stored_body;
mod tables;

use std::cell::OnceCell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::{Promise, Set, Uint8Array};
use worker::wasm_bindgen_futures::future_to_promise;
use worker::web_sys::{Request, Response};

use super::courier::Courier;
use super::object::{self, ObjectState};
use super::sql::Sql;
use super::stubs::Stubs;
use super::{host, quarantine, wire};
use crate::relay::Result;
use crate::relay::calls::{self, Carry, ToQuarantine, ToShard, ToShardClass};
use crate::relay::quarantine::Quarantine;
use crate::relay::shard::{Engine, PAUSE_AFTER_ERROR};
use driver::Driver;

#[wasm_bindgen(js_name = Shard)]
#[derive(Clone)]
pub struct ShardObject {
    state: ObjectState,
    env: Env,
    driver: Rc<OnceCell<Rc<Driver>>>,
    courier: Rc<Courier>,
    quarantine: Rc<OnceCell<Quarantine<Sql>>>,
}

#[wasm_bindgen(js_class = Shard)]
impl ShardObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: ObjectState, env: Env, open_requests: Set) -> Self {
        let courier = Rc::new(Courier::new(open_requests));
        Self { state, env, driver: Rc::default(), courier, quarantine: Rc::default() }
    }

    #[wasm_bindgen(js_name = instanceMark)]
    pub fn instance_mark() -> f64 {
        object::instance_mark()
    }

    pub fn fetch(&self, request: Request) -> Promise {
        wire::serve(self.clone().serve(request))
    }

    pub fn alarm(&self) -> Promise {
        let (driver, state) = (self.open(None), self.state.clone());
        future_to_promise(async move {
            let armed = match driver {
                Ok(driver) => driver.run().await,
                Err(_) => Sql::of(&state).write_alarm(host::now() + PAUSE_AFTER_ERROR),
            };
            armed.map(|()| JsValue::UNDEFINED).map_err(|problem| problem.message.into())
        })
    }
}

impl ShardObject {
    async fn serve(self, request: Request) -> Result<Response> {
        let message = wire::unpack(&request, calls::decode_for_shard_class).await?;
        let answer = match message.call {
            ToShardClass::Shard(ToShard::Carry(Carry(load))) => {
                return self.courier.carry(load, message.bodies, Stubs::of(&self.env), &self.state);
            }
            ToShardClass::Shard(call) => self.answer_as_shard(&call, &message.bodies).await,
            ToShardClass::Quarantine(call) => self.answer_as_quarantine(&call, &message.bodies).await,
        };
        host::discard(&message.bodies);
        answer
    }

    async fn answer_as_shard(&self, call: &ToShard, bodies: &Uint8Array) -> Result<Response> {
        let is_waking = self.driver.get().is_none();
        let driver = self.open(Some(call))?;
        if is_waking {
            driver.restore_alarm().await?;
        }
        driver.answer(call, bodies).await
    }

    async fn answer_as_quarantine(&self, call: &ToQuarantine, body: &Uint8Array) -> Result<Response> {
        let quarantine = match self.quarantine.get() {
            Some(open) => open,
            None => {
                let opened = quarantine::open(Sql::of(&self.state), host::config(&self.env))?;
                self.quarantine.get_or_init(|| opened)
            }
        };
        wire::answer(&quarantine.answer(call, || body.to_vec(), &Stubs::of(&self.env), host::now()).await?)
    }

    /// Not in the constructor, which has no way to fail that a later call could recover from. A courier never opens.
    fn open(&self, call: Option<&ToShard>) -> Result<Rc<Driver>> {
        if let Some(driver) = self.driver.get() {
            return Ok(driver.clone());
        }
        let sql = Sql::of(&self.state);
        schemas::apply(&sql, call)?;
        let engine = Engine::open(sql, host::config(&self.env), host::now())?;
        Ok(self.driver.get_or_init(|| Rc::new(Driver::new(engine, self.state.clone(), Stubs::of(&self.env)))).clone())
    }
}
