//! The Durable Object that holds part of a source's events and delivers them.

mod expiry;
mod intake;
mod query;
mod replay;
mod report;
mod run;
mod tables;
mod tokens;

pub use query::MAX_TIMELINE_EVENTS;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use futures_channel::oneshot;
use wasm_bindgen::prelude::*;
use worker::Env;
use worker::js_sys::Promise;
use worker::wasm_bindgen_futures::future_to_promise;
use worker::web_sys::{Request, Response};

use super::message::{self, ControlCall, ShardCall, Summary, Unpacked, answer};
use super::sql::{ObjectState, Sql};
use super::{Result, history, host};
use crate::relay::config::Config;
use crate::relay::dispatch::{Dispatcher, Outcome, Start};
use crate::relay::ledger::{Ledger, Progress};
use crate::relay::registry::{Assignment, ShardName};
use crate::relay::stats::{Range, Series};
use crate::relay::{Millis, SECOND, Seq};

const MIGRATIONS: [&str; 1] = [concat!(include_str!("schema-1.sql"), include_str!("../history-1.sql"))];

/// For counts held in memory: sooner than an idle object is put to sleep.
const FLUSH_DELAY: Millis = 3 * SECOND;

#[wasm_bindgen(js_name = Shard)]
pub struct ShardObject {
    sql: Sql,
    env: Env,
    shard: OnceCell<Rc<Shard>>,
}

/// What must be shared across awaits.
struct Shard {
    sql: Sql,
    env: Env,
    log: RefCell<Log>,
    /// When the alarm is set for, as far as is known.
    alarm: Cell<Option<Millis>>,
    is_running: Cell<bool>,
    /// Wakes the run while it waits.
    bell: Cell<Option<oneshot::Sender<()>>>,
    finished: RefCell<Vec<(Start, Outcome)>>,
}

/// The tables and what is cached of them. Its methods never await, so each sees and leaves a whole state.
struct Log {
    sql: Sql,
    config: Rc<Config>,
    assignment: Rc<Assignment>,
    dispatcher: Dispatcher,
    stored_ledger: Rc<Ledger>,
    head: Seq,
    /// The database's size when last asked, and about how much has been added since.
    measured: u64,
    unmeasured: u64,
    may_have_outbox: bool,
    expiry: expiry::Pass,
}

#[wasm_bindgen(js_class = Shard)]
impl ShardObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: ObjectState, env: Env) -> Self {
        Self { sql: Sql::new(state), env, shard: OnceCell::new() }
    }

    pub fn fetch(&self, request: Request) -> Promise {
        let is_waking = self.shard.get().is_none();
        let shard = self.open();
        message::serve(async move {
            let (message, shard) = (message::unpack(&request).await?, shard?);
            if is_waking {
                shard.restore_alarm().await?;
            }
            shard.handle(message).await
        })
    }

    pub fn alarm(&self) -> Promise {
        let (shard, sql) = (self.open(), self.sql.clone());
        future_to_promise(async move {
            let armed = match shard {
                Ok(shard) => shard.run().await,
                Err(_) => sql.set_alarm(host::now() + run::PAUSE_AFTER_ERROR).map(drop),
            };
            armed.map(|()| JsValue::UNDEFINED).map_err(|problem| problem.message.into())
        })
    }
}

impl ShardObject {
    /// Not in the constructor, which has no way to fail that a later call could recover from.
    fn open(&self) -> Result<Rc<Shard>> {
        if let Some(shard) = self.shard.get() {
            return Ok(shard.clone());
        }
        let shard = Shard {
            log: RefCell::new(Log::open(self.sql.clone(), host::config(&self.env))?),
            sql: self.sql.clone(),
            env: self.env.clone(),
            alarm: Cell::new(None),
            is_running: Cell::new(false),
            bell: Cell::new(None),
            finished: RefCell::default(),
        };
        Ok(self.shard.get_or_init(|| Rc::new(shard)).clone())
    }
}

impl Shard {
    async fn handle(&self, message: Unpacked<ShardCall>) -> Result<Response> {
        let now = host::now();
        match &message.call {
            ShardCall::Store(batch) => message::answer_store(&self.store(batch, &message.bodies).await?),
            ShardCall::Probe(events) => answer(&self.log.borrow_mut().probe(events)?),
            ShardCall::Claim { nonce, key } => answer(&self.log.borrow().claim(nonce, key, now)?),
            ShardCall::BindToken { token, content, signed_at } => {
                answer(&self.log.borrow().bind_token(token, content, *signed_at, now)?)
            }
            ShardCall::FormerToken(token) => answer(&self.log.borrow().former_token(token)?),
            ShardCall::ContentOf(key) => answer(&self.log.borrow().content_of(key)?),
            ShardCall::Ping => answer(&self.sql.ping()?),
            ShardCall::ProxyFor { shard, kind } => {
                self.enrol(shard, 1).await?;
                answer(&self.log.borrow().assignment.proxy_for(kind.as_deref()))
            }
            ShardCall::Proxied { endpoint, attempt } => {
                self.log.borrow_mut().dispatcher.ledger.count_proxied(*endpoint, attempt, now);
                answer(&self.wake(now + FLUSH_DELAY)?)
            }
            ShardCall::Assign(assignment) => answer(&self.assign(assignment.clone())?),
            ShardCall::List { filter, emails_only, order, position, limit } => {
                answer(&self.log.borrow().list(filter, *emails_only, *order, *position, *limit)?)
            }
            ShardCall::Event(seq) => answer(&self.log.borrow().detail(*seq)?),
            ShardCall::Body(seq) => self.log.borrow().body_response(*seq),
            ShardCall::Replay { seq, endpoint } => {
                let names = self.log.borrow_mut().replay_one(*seq, endpoint.as_deref(), now)?;
                self.wake(now)?;
                answer(&names)
            }
            ShardCall::Count(filter) => answer(&self.log.borrow().count(filter)?),
            ShardCall::Timelines(messages) => answer(&self.log.borrow().timelines(messages)?),
            ShardCall::Summary(range) => answer(&self.log.borrow_mut().summary(*range)?),
            ShardCall::Sweep => answer(&self.sweep(now)?),
        }
    }

    /// Makes the layout known to the control object, the first time that this shard sees it.
    async fn enrol(&self, name: &ShardName, layout: u16) -> Result<()> {
        if self.log.borrow().assignment.layouts.contains(&layout) {
            return Ok(());
        }
        self.assign(message::to_control(&self.env, &ControlCall::Enrol { shard: name.clone(), layout }).await?)
    }

    fn assign(&self, assignment: Assignment) -> Result<()> {
        self.log.borrow_mut().assign(assignment)?;
        if self.log.borrow().has_work() { self.wake(host::now()) } else { Ok(()) }
    }
}

impl Log {
    fn open(sql: Sql, config: Rc<Config>) -> Result<Self> {
        sql.migrate(&MIGRATIONS)?;
        let (assignment, ledger): (Assignment, Ledger) = (sql.load("assignment")?, sql.load("ledger")?);
        let newest = sql.value::<Option<Seq>>("SELECT max(seq) FROM events", &[])?.flatten();
        Ok(Self {
            head: newest.unwrap_or(0).max(ledger.tallied),
            dispatcher: Dispatcher::new(ledger.clone(), &assignment),
            assignment: Rc::new(assignment),
            stored_ledger: Rc::new(ledger),
            measured: sql.size()?,
            unmeasured: 0,
            may_have_outbox: sql.value::<Seq>("SELECT seq FROM outbox LIMIT 1", &[])?.is_some(),
            expiry: expiry::Pass::default(),
            config,
            sql,
        })
    }

    /// Runs `work` as a transaction. If it fails, the ledger goes back with the tables.
    fn atomically<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (assignment, ledger) = (self.assignment.clone(), self.stored_ledger.clone());
        self.sql.clone().transaction(|| work(self)).inspect_err(|_| {
            (self.assignment, self.stored_ledger) = (assignment, ledger);
            self.dispatcher.restore(Ledger::clone(&self.stored_ledger), &self.assignment);
        })
    }

    /// Call it last in `atomically`.
    fn save_ledger(&mut self, now: Millis) -> Result<()> {
        if self.dispatcher.ledger != *self.stored_ledger {
            history::add(&self.sql, &self.assignment.source, self.dispatcher.ledger.take_past_hours(now))?;
            self.sql.store("ledger", &self.dispatcher.ledger)?;
            self.stored_ledger = Rc::new(self.dispatcher.ledger.clone());
        }
        Ok(())
    }

    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        if assignment.revision <= self.assignment.revision {
            return Ok(());
        }
        self.atomically(|log| {
            log.sql.store("assignment", &assignment)?;
            log.dispatcher.assign(&assignment);
            for replay in &assignment.replays {
                log.dispatcher
                    .ledger
                    .replays
                    .entry(replay.id)
                    .or_insert(Progress { until: log.head, ..Progress::default() });
            }
            log.assignment = Rc::new(assignment);
            log.save_ledger(host::now())
        })
    }

    /// Tallies every event. Runs follow ingest within seconds, so there are few.
    fn catch_up(&mut self) -> Result<()> {
        while self.is_behind() {
            self.dispatcher.tally(&self.sql)?;
        }
        Ok(())
    }

    fn is_behind(&self) -> bool {
        self.dispatcher.ledger.tallied < self.head
    }

    /// Whether there is anything for a run to do, now or later.
    fn has_work(&self) -> bool {
        let ledger = &self.dispatcher.ledger;
        let is_owed = |id| ledger.lanes.get(&id).is_some_and(|lane| lane.backlog > 0);
        self.is_behind()
            || self.assignment.endpoints().any(|endpoint| endpoint.settings.enabled && is_owed(endpoint.id))
            || ledger.replays.values().any(Progress::is_queueing)
            || self.has_news()
    }

    fn measure(&mut self) -> Result<u64> {
        (self.measured, self.unmeasured) = (self.sql.size()?, 0);
        Ok(self.measured)
    }

    fn summary(&mut self, range: Option<Range>) -> Result<Summary> {
        self.catch_up()?;
        let mut ledger = self.dispatcher.ledger.clone();
        let recent = std::mem::take(&mut ledger.recent);
        let mut series = Series::new();
        if let Some(range) = range {
            range.gather(&mut series, &recent);
            history::read(&self.sql, range)?.iter().for_each(|(_, past)| range.gather(&mut series, past));
        }
        Ok(Summary { revision: self.assignment.revision, ledger, series, bytes: self.measure()? })
    }
}
