//! The one Durable Object that knows the endpoints and shards. Events never pass through it.

mod suppressions;
mod watch;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::Promise;
use worker::wasm_bindgen_futures::future_to_promise;
use worker::web_sys::{Request, Response};

use super::message::{self, Change, ControlCall, Directory, EndpointState, ShardCall, answer};
use super::sql::{ObjectState, Sql};
use super::{Result, host, outbound};
use crate::relay::endpoint::{Endpoint, Occasion};
use crate::relay::fields::Fields;
use crate::relay::registry::{Assignment, Registry, ShardName};
use crate::relay::{Millis, Problem, SECOND, ShardNumber};
use watch::Watch;

const MIGRATIONS: [&str; 1] = [concat!(include_str!("schema-1.sql"), include_str!("../history-1.sql"))];

/// Between tries at a shard or at the alert URL, and between looks at a spike in refusals.
const PAUSE: Millis = 15 * SECOND;

/// A shard that hangs must not hold up the answer, which may carry a secret that is shown only once.
const PUBLISH_TIMEOUT: Millis = 5 * SECOND;

const UNPUBLISHED: &str = "The change is saved, but has not reached every shard yet. It is sent again until it has; \
                           meanwhile those shards deliver with the old settings and secret.";

#[wasm_bindgen(js_name = Control)]
pub struct ControlObject {
    sql: Sql,
    env: Env,
    control: OnceCell<Rc<Control>>,
}

struct Control {
    sql: Sql,
    env: Env,
    registry: RefCell<Rc<Registry>>,
    /// The latest revision that each shard is known to have, so that one broken shard costs the others nothing.
    assigned: RefCell<BTreeMap<ShardNumber, u32>>,
    watch: RefCell<Watch>,
}

#[wasm_bindgen(js_class = Control)]
impl ControlObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: ObjectState, env: Env) -> Self {
        Self { sql: Sql::new(state), env, control: OnceCell::new() }
    }

    pub fn fetch(&self, request: Request) -> Promise {
        let control = self.open();
        message::serve(async move {
            let message = message::unpack(&request).await?;
            control?.handle(message.call).await
        })
    }

    pub fn alarm(&self) -> Promise {
        let (control, sql) = (self.open(), self.sql.clone());
        future_to_promise(async move {
            let next = match control {
                Ok(control) => control.catch_up().await,
                Err(_) => Some(host::now() + PAUSE),
            };
            let rearm = async {
                if let Some(at) = next {
                    sql.set_alarm_by(at).await?;
                }
                Ok(JsValue::UNDEFINED)
            };
            rearm.await.map_err(|problem: Problem| problem.message.into())
        })
    }
}

impl ControlObject {
    fn open(&self) -> Result<Rc<Control>> {
        if let Some(control) = self.control.get() {
            return Ok(control.clone());
        }
        self.sql.migrate(&MIGRATIONS)?;
        let (registry, watch) =
            (RefCell::new(Rc::new(self.sql.load("registry")?)), RefCell::new(Watch::open(&self.sql)?));
        let (sql, env, assigned) = (self.sql.clone(), self.env.clone(), RefCell::default());
        Ok(self.control.get_or_init(|| Rc::new(Control { sql, env, registry, assigned, watch })).clone())
    }
}

impl Control {
    async fn handle(&self, call: ControlCall) -> Result<Response> {
        let (sql, now) = (&self.sql, host::now());
        match call {
            ControlCall::Enrol { shard, layout } => answer(&self.enrol(&shard, layout)?),
            ControlCall::Directory => answer(&self.directory()),
            ControlCall::Endpoints => answer(&self.registry().endpoints()),
            ControlCall::ChangeEndpoint { name, change, fields, is_deployed } => {
                let mut view = self.change_endpoint(&name, change, fields.into(), is_deployed, now)?;
                if !self.publish().await {
                    view["warnings"] = json!([UNPUBLISHED]);
                }
                answer(&view)
            }
            ControlCall::Ping => answer(&sql.ping().map(|()| self.directory().shards)?),
            ControlCall::StartReplay(filter) => {
                let replay = self.change(|registry| Ok(registry.start_replay(filter, now)))?;
                // It has started either way, and an error would invite a second one.
                self.publish().await;
                answer(&replay)
            }
            ControlCall::Troubles { reporter, troubles } => answer(&self.report(&reporter, troubles, now)?),
            ControlCall::Notes(notes) => answer(&self.take_notes(notes, now).await?),
            ControlCall::Sources => answer(&self.watch.borrow().sources),
            ControlCall::RefusalCounts(range) => answer(&self.refusal_counts(range)?),
            ControlCall::Incidents => answer(&self.watch.borrow().incidents),
            ControlCall::Suppress(list) => answer(&suppressions::add(sql, &list)?),
            ControlCall::Suppressions { prefix, after, limit } => {
                answer(&suppressions::list(sql, &prefix, &after, limit)?)
            }
            ControlCall::Suppression(address) => answer(&suppressions::get(sql, &address)?),
            ControlCall::SuppressByHand { address, detail } => answer(&suppressions::put(sql, address, detail, now)?),
            ControlCall::Unsuppress(address) => answer(&suppressions::remove(sql, &address, now)?),
            ControlCall::Sweep => answer(&self.sweep().await?),
        }
    }

    fn registry(&self) -> Rc<Registry> {
        self.registry.borrow().clone()
    }

    /// Stores a change to the registry, with an alarm that sees it to every shard.
    fn change<T>(&self, change: impl FnOnce(&mut Registry) -> Result<T>) -> Result<T> {
        let mut registry = Registry::clone(&self.registry());
        let result = change(&mut registry)?;
        if registry.revision != self.registry().revision {
            self.sql.store("registry", &registry)?;
            self.registry.replace(Rc::new(registry));
            self.sql.set_alarm(host::now())?;
        }
        Ok(result)
    }

    /// Gives each shard that lacks it the latest copy, and says whether all now have it.
    async fn publish(&self) -> bool {
        let registry = self.registry();
        let published = || self.sql.load::<u32>("published").unwrap_or(0);
        if published() >= registry.revision {
            return true;
        }
        let is_behind = |number: &ShardNumber| self.assigned.borrow().get(number) < Some(&registry.revision);
        let calls = registry.shards().filter(|(number, _)| is_behind(number)).map(async |(number, shard)| {
            let call = ShardCall::Assign(registry.assignment(number, &shard.source));
            if let Some(Ok(())) = host::within(PUBLISH_TIMEOUT, message::to_shard(&self.env, shard, &call)).await
                && is_behind(&number)
            {
                self.assigned.borrow_mut().insert(number, registry.revision);
            }
        });
        message::each(calls).await;
        if registry.shards().any(|(number, _)| is_behind(&number)) {
            return false;
        }
        // Without this note, the shards are only sent their copy once more.
        let _ = self.sql.store("published", &registry.revision.max(published()));
        true
    }

    /// Does whatever is outstanding, and says when to look again.
    async fn catch_up(&self) -> Option<Millis> {
        let _ = self.flush_if_due(host::now());
        let is_published = self.publish().await;
        let is_calm = self.check_spikes(host::now()).is_ok_and(|is_spiking| !is_spiking);
        let is_done = self.announce().await.unwrap_or(false) && is_published && is_calm;
        let retry_at = if is_done { None } else { Some(host::now() + PAUSE) };
        retry_at.into_iter().chain(self.flush_if_due(host::now()).unwrap_or(None)).min()
    }

    fn enrol(&self, name: &ShardName, layout: u16) -> Result<Assignment> {
        self.change(|registry| registry.enrol(&name.source, layout))?;
        let registry = self.registry();
        let (number, _) =
            registry.shards().find(|(_, shard)| *shard == name).ok_or_else(|| Problem::not_found("shard"))?;
        Ok(registry.assignment(number, &name.source))
    }

    fn directory(&self) -> Directory {
        let registry = self.registry();
        let state = |to: &Endpoint| EndpointState { id: to.id, name: to.name.clone(), enabled: to.settings.enabled };
        Directory {
            shards: registry.shards().map(|(_, shard)| shard.clone()).collect(),
            endpoints: registry.endpoints().iter().map(state).collect(),
            replays: registry.replays().to_vec(),
        }
    }

    fn change_endpoint(
        &self,
        name: &str,
        change: Change,
        fields: Fields,
        is_deployed: bool,
        now: Millis,
    ) -> Result<Value> {
        let new_secret = format!("whsec_{}", BASE64_STANDARD.encode(host::random_bytes::<32>()));
        let occasion = Occasion { now, new_secret: &new_secret };
        let view = self.change(|registry| {
            let endpoint = match change {
                Change::Put => registry.put(name, fields, &occasion)?,
                Change::Patch => registry.endpoint(name)?.patched(fields, now)?,
                Change::Rotate => registry.endpoint(name)?.rotated(fields, &occasion)?,
                Change::Delete => return registry.delete(name).map(|()| Value::Null),
            };
            endpoint.settings.service.as_ref().map(|name| outbound::service(&self.env, name)).transpose()?;
            // One that is there already can still be turned off or otherwise changed.
            let has_new_url = !registry.endpoint(name).is_ok_and(|known| known.settings.url == endpoint.settings.url);
            if is_deployed && has_new_url {
                endpoint.settings.check_deployable()?;
            }
            let mut view = endpoint.view(now);
            if endpoint.secret() == new_secret || matches!(change, Change::Rotate) {
                view["secret"] = endpoint.secret().into();
            }
            registry.save(endpoint);
            Ok(view)
        })?;
        host::log("endpoint_changed", json!({ "endpoint": name, "change": change }));
        Ok(view)
    }

    /// Visits every shard, which re-arms its alarm, and retires the layouts that no longer hold events.
    async fn sweep(&self) -> Result<()> {
        let (registry, config) = (self.registry(), host::config(&self.env));
        let calls =
            registry.shards().map(|(_, shard)| message::to_shard::<Vec<u16>>(&self.env, shard, &ShardCall::Sweep));
        let mut in_use: BTreeMap<&str, Option<BTreeSet<u16>>> = BTreeMap::new();
        for ((_, shard), answer) in registry.shards().zip(message::each(calls).await) {
            // Of a source that is gone or has a mistake, the number of shards that is meant is not known.
            let source = config.sources.get(&shard.source).filter(|source| source.verifier.is_ok());
            let layouts =
                in_use.entry(&shard.source).or_insert_with(|| source.map(|source| [source.outline.layout()].into()));
            *layouts = layouts.take().zip(answer.ok()).map(|(known, held)| known.into_iter().chain(held).collect());
        }
        // A layout that was enrolled meanwhile has not been asked about.
        if self.registry().revision == registry.revision {
            let retire = |registry: &mut Registry| {
                let known = in_use.iter().filter_map(|(source, layouts)| Some((source, layouts.as_ref()?)));
                known.for_each(|(source, layouts)| registry.retire_layouts(source, layouts));
                Ok(())
            };
            self.change(retire)?;
        }
        self.sql.set_alarm(host::now()).map(drop)
    }
}
