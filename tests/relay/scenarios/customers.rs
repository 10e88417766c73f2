//! The sending API in the simulated world, as the Worker calls it.

use std::rc::Rc;

use hooksieve::relay::calls::VisitApplications;
use hooksieve::relay::sending::ids::object_of;
use hooksieve::relay::sending::routes::{self, Operation};
use hooksieve::relay::sending_api::{Api, Learnt};
use hooksieve::relay::{Millis, Result};
use serde_json::{Value, json};

use super::rig::Rig;
use crate::fields;
use crate::simulation::object::{Address, Object};
use crate::simulation::origin::url_of;
use crate::simulation::world::World;

pub struct Request {
    pub method: &'static str,
    pub path: String,
    pub body: Value,
    pub key: Option<String>,
}

impl Request {
    pub fn new(method: &'static str, path: &str, body: Value) -> Self {
        Self { method, path: path.into(), body, key: None }
    }

    pub fn publish(application: &str, n: usize) -> Self {
        Self::new("POST", &format!("/app/{application}/msg"), json!({ "eventType": "paid", "payload": { "n": n } }))
    }

    pub fn with_key(self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    pub async fn send(&self, world: &Rc<World>, learnt: &Learnt) -> Result<Value> {
        let (path, query) = self.path.split_once('?').unwrap_or((&self.path, ""));
        let ((route, names), deployment) = (routes::find(self.method, path).unwrap(), world.deployment());
        let api = Api {
            network: &world.link(),
            config: &deployment.config,
            learnt,
            origin: "https://gateway.example.org",
            key: self.key.as_deref(),
            random: &|| std::array::from_fn(|_| world.between(0..=255) as u8),
            now: world.now(),
        };
        let reply = match route.operation {
            Operation::Publish => api.publish(&names.application, query, self.body.to_string().as_bytes()).await,
            operation => {
                api.answer(operation, api.ask(operation, names, query, fields(self.body.clone()), None)?).await
            }
        };
        reply?.read()
    }
}

impl Rig {
    pub fn try_request(&self, request: Request) -> Result<Value> {
        let world = self.world.clone();
        self.world.clock.finish(async move { request.send(&world, &Learnt::default()).await })
    }

    pub fn api(&self, method: &'static str, path: &str, body: Value) -> Value {
        self.try_request(Request::new(method, path, body)).unwrap()
    }

    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path, json!({}))
    }

    /// With one endpoint, `main`, whose server is named as the customer is. Returns the application's object.
    pub fn add_customer(&self, uid: &str) -> Rc<Object> {
        let id = self.api("POST", "/app", json!({ "name": uid, "uid": uid }))["id"].take();
        self.api("PUT", &format!("/app/{uid}/endpoint/main"), json!({ "url": url_of(uid) }));
        self.world.object(&Address::Shard(object_of(id.as_str().unwrap())))
    }

    /// Returns the message's id.
    pub fn publish(&self, application: &str, n: usize) -> String {
        self.try_request(Request::publish(application, n)).unwrap()["id"].as_str().unwrap().into()
    }

    /// With the cron's visit after each step.
    pub fn run_with_cron(&self, time: Millis, step: Millis) {
        for _ in 0..time / step {
            self.run_for(step);
            self.call_control(VisitApplications).unwrap();
        }
        self.run_for(1);
    }
}
