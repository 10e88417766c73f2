//! An object of class `Shard` in its role as a courier. `relay::courier` says what for.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::join_all;
use wasm_bindgen::JsValue;
use worker::js_sys::{Object, Uint8Array};
use worker::web_sys::{AbortController, Response};

use super::object::ObjectState;
use super::streams::Pipe;
use super::stubs::Stubs;
use super::{http, outbound};
use crate::relay::attempt::Outcome;
use crate::relay::calls::GetBody;
use crate::relay::courier::{BodyPlace, CourierReport, Load, LoadItem};
use crate::relay::{Millis, Result};

#[derive(Default)]
pub struct Courier {
    engine_started_at: Cell<Millis>,
    /// One for each request that is open.
    controllers: RefCell<Vec<AbortController>>,
}

impl Courier {
    /// Answers at once, with a stream that gets a line as each request ends.
    pub fn carry(
        self: Rc<Self>,
        load: Load,
        bodies: Uint8Array,
        stubs: Stubs,
        state: &ObjectState,
    ) -> Result<Response> {
        if self.engine_started_at.replace(load.engine_started_at) != load.engine_started_at {
            for controller in self.controllers.take() {
                controller.abort();
            }
        }
        let pipe = Pipe::new()?;
        let (writer, response) = (pipe.writer()?, http::respond(&pipe.readable(), &Object::new())?);
        state.spawn(async move {
            let requests = load.items.iter().zip(load.offsets()).enumerate().map(async |(index, (item, offset))| {
                let outcome = self.send(&load, item, &bodies, offset, &stubs).await;
                // If the shard is no longer listening, it will make the attempt again.
                if let Ok(line) = (CourierReport { index, outcome }).to_line() {
                    let _ = writer.write(&line.as_slice().into()).await;
                }
            });
            join_all(requests).await;
            let _ = writer.close().await;
        });
        Ok(response)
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
        self.controllers.borrow_mut().push(controller.clone());
        let outcome = outbound::deliver(&stubs.env, &item.post, &body, Some(&controller)).await;
        let mut controllers = self.controllers.borrow_mut();
        // It is missing if the request was dropped here, which says nothing about the server.
        let place = controllers.iter().position(|open| *open == controller)?;
        controllers.swap_remove(place);
        Some(outcome)
    }
}
