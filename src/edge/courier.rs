//! An object of class `Shard` in its role as a courier. `relay::courier` says what for.

use std::cell::Cell;
use std::rc::Rc;

use futures_util::future::join_all;
use wasm_bindgen::{JsCast, JsValue};
use worker::js_sys::{Array, Object, Set, Uint8Array};
use worker::web_sys::{AbortController, Response};

use super::object::ObjectState;
use super::streams::Pipe;
use super::stubs::Stubs;
use super::{host, http, outbound};
use crate::relay::attempt::Outcome;
use crate::relay::calls::GetBody;
use crate::relay::courier::{BodyPlace, CourierReport, Load, LoadItem};
use crate::relay::{Millis, Result};

pub struct Courier {
    engine_started_at: Cell<Millis>,
    /// An `AbortController` for each request that is open. The set is JavaScript's, so that the requests can still be
    /// dropped after a reset of the wasm.
    controllers: Set,
}

impl Courier {
    pub fn new(controllers: Set) -> Self {
        Self { engine_started_at: Cell::new(0), controllers }
    }

    /// Answers at once, with a stream that gets a line as each request ends.
    pub fn carry(
        self: Rc<Self>,
        load: Load,
        bodies: Uint8Array,
        stubs: Stubs,
        state: &ObjectState,
    ) -> Result<Response> {
        let is_new_engine = self.engine_started_at.replace(load.engine_started_at) != load.engine_started_at;
        let has_dropped_some = is_new_engine && self.drop_open_requests();
        let pipe = Pipe::new()?;
        let (writer, response) = (pipe.writer()?, http::respond(&pipe.readable(), &Object::new())?);
        state.spawn(async move {
            // Their connections come free on the next turn of the event loop.
            if has_dropped_some {
                host::sleep(0).await;
            }
            let requests = load.items.iter().zip(load.offsets()).enumerate().map(async |(index, (item, offset))| {
                let outcome = self.send(&load, item, &bodies, offset, &stubs).await;
                // If the shard is no longer listening, it will make the attempt again.
                if let Ok(line) = (CourierReport { index, outcome }).to_line() {
                    let _ = writer.write(&line.as_slice().into()).await;
                }
            });
            join_all(requests).await;
            host::discard(&bodies);
            let _ = writer.close().await;
        });
        Ok(response)
    }

    /// Says whether there were any.
    fn drop_open_requests(&self) -> bool {
        let controllers = Array::from(&self.controllers);
        self.controllers.clear();
        for controller in controllers.iter() {
            controller.unchecked_ref::<AbortController>().abort();
        }
        controllers.length() > 0
    }

    async fn send(
        &self,
        load: &Load,
        item: &LoadItem,
        bodies: &Uint8Array,
        offset: usize,
        stubs: &Stubs,
    ) -> Option<Outcome> {
        let body: JsValue = match item.body {
            BodyPlace::Enclosed(size) => bodies.subarray(offset as u32, (offset + size) as u32).into(),
            BodyPlace::Stored(seq) => stubs.stream(load.shard.as_ref()?, &GetBody(seq), []).await.ok()?.body()?.into(),
        };
        let controller = AbortController::new().ok()?;
        self.controllers.add(&controller);
        let outcome = outbound::deliver(&stubs.env, &item.post, &body, Some(&controller)).await;
        // It is missing if the request was dropped here, which says nothing about the server.
        if self.controllers.delete(&controller) { Some(outcome) } else { None }
    }
}
