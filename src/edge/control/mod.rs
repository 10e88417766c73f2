//! The Durable Object that drives `relay::control`.

mod sending_tables;
mod tables;

use std::cell::OnceCell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::Promise;
use worker::wasm_bindgen_futures::future_to_promise;
use worker::web_sys::Request;

use super::object::{self, ObjectState};
use super::sql::Sql;
use super::storage::Schema;
use super::stubs::Stubs;
use super::{body, host, outbound, queue, wire};
use crate::relay::control::{ALERT_TIMEOUT, ALERTS_PER_RUN, CallContext, Control, RETRY_INTERVAL};
use crate::relay::{Problem, ProblemCode, Result, SECOND, calls};

const SCHEMA: Schema = Schema {
    migrations: &[concat!(include_str!("schema-1.sql"), include_str!("../history-1.sql"))],
    additions: &[include_str!("../answers-1.sql"), include_str!("addition-1.sql"), include_str!("addition-2.sql")],
};

#[wasm_bindgen(js_name = Control)]
pub struct ControlObject {
    sql: Sql,
    env: Env,
    control: OnceCell<Rc<Control<Sql>>>,
}

#[wasm_bindgen(js_class = Control)]
impl ControlObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: ObjectState, env: Env) -> Self {
        Self { sql: Sql::of(&state), env, control: OnceCell::new() }
    }

    #[wasm_bindgen(js_name = instanceMark)]
    pub fn instance_mark() -> f64 {
        object::instance_mark()
    }

    pub fn fetch(&self, request: Request) -> Promise {
        let (control, stubs) = (self.open(), Stubs::of(&self.env));
        wire::serve(async move {
            let (message, control) = (wire::unpack(&request, calls::decode).await?, control?);
            let has_service_binding = |name: &str| outbound::service(&stubs.env, name).is_some();
            let context = CallContext {
                now: host::now(),
                random: &host::random_bytes,
                has_service_binding: &has_service_binding,
                has_queue_binding: &|name| queue::binding(&stubs.env, name).is_some(),
            };
            let answer = control.answer(message.call, &context, &stubs).await;
            host::log(control.take_log());
            wire::answer(&answer?)
        })
    }

    pub fn alarm(&self) -> Promise {
        let (control, sql, stubs) = (self.open(), self.sql.clone(), Stubs::of(&self.env));
        future_to_promise(async move {
            let armed = match control {
                Ok(control) => run(&control, &stubs).await,
                Err(_) => sql.write_alarm(host::now() + RETRY_INTERVAL),
            };
            armed.map(|()| JsValue::UNDEFINED).map_err(|problem| problem.message.into())
        })
    }
}

impl ControlObject {
    /// Not in the constructor, which has no way to fail that a later call could recover from.
    fn open(&self) -> Result<Rc<Control<Sql>>> {
        if let Some(control) = self.control.get() {
            return Ok(control.clone());
        }
        SCHEMA.apply(&self.sql)?;
        let control = Control::open(self.sql.clone(), host::config(&self.env), host::now())?;
        Ok(self.control.get_or_init(|| Rc::new(control)).clone())
    }
}

async fn run(control: &Control<Sql>, stubs: &Stubs) -> Result<()> {
    control.begin_run(stubs, host::now()).await;
    if let Err(problem) = post_alerts(control).await {
        host::log_problem("alert_unsent", &problem);
    }
    let armed = control.end_run(host::now());
    host::log(control.take_log());
    armed
}

async fn post_alerts(control: &Control<Sql>) -> Result<()> {
    for _ in 0..ALERTS_PER_RUN {
        let Some((url, incident)) = control.next_alert() else { break };
        let response = outbound::post_json(url, &incident.notification().to_string(), ALERT_TIMEOUT).await?;
        body::start_of(&response, 1, SECOND).await;
        if !response.ok() {
            return Err(Problem::new(
                ProblemCode::OriginUnreachable,
                format!("ALERT_URL answered {}.", response.status()),
            ));
        }
        control.note_alert_sent(&incident)?;
    }
    Ok(())
}
