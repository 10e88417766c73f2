//! A Durable Object as the platform treats it: it is woken by calls and by its alarm, put to sleep, and crashes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_channel::mpsc::{self, UnboundedReceiver};
use futures_util::StreamExt;
use hooksieve::relay::control::Control;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{Millis, Result, SECOND};

use super::clock::{Life, OUTSIDE};
use super::disk::Disk;
use super::shard::Driver;
use super::world::World;
use super::{control, shard};

const SLEEPS_AFTER: Millis = 10 * SECOND;
const ALARM_REPEATS_AFTER: Millis = 2 * SECOND;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Control,
    Shard(ShardName),
}

pub struct Object {
    pub address: Address,
    pub disk: Disk,
    pub life: Cell<Life>,
    /// While it is awake, whichever of these its class has.
    pub driver: RefCell<Option<Rc<Driver>>>,
    pub control: RefCell<Option<Rc<Control<Disk>>>>,
    /// Calls and alarms, which is what Cloudflare bills.
    pub requests: Cell<usize>,
    /// No call reaches it.
    pub is_cut_off: Cell<bool>,
    pub loses_answers: Cell<bool>,
    pub used_at: Cell<Millis>,
}

impl World {
    pub fn object(self: &Rc<Self>, address: &Address) -> Rc<Object> {
        if let Some(object) = self.objects.borrow().get(address) {
            return object.clone();
        }
        let (alarm_changes, changes) = mpsc::unbounded();
        let object = Rc::new(Object {
            address: address.clone(),
            disk: Disk::new(self.cap(), alarm_changes, self.rng.borrow_mut().fork()),
            life: Cell::new(self.clock.new_id()),
            driver: RefCell::default(),
            control: RefCell::default(),
            requests: Cell::new(0),
            is_cut_off: Cell::new(false),
            loses_answers: Cell::new(false),
            used_at: Cell::new(self.now()),
        });
        self.objects.borrow_mut().insert(address.clone(), object.clone());
        self.clock.detach(OUTSIDE, self.clone().keep_alarm(object.clone(), changes));
        object
    }

    /// The size at which the platform fails an object's writes.
    pub fn cap(&self) -> usize {
        self.deployment().settings.storage_limit / 100 * 115
    }

    pub fn crash(&self, object: &Object) {
        if let Address::Shard(name) = &object.address
            && object.driver.borrow().is_some()
        {
            self.judge.borrow_mut().crashed(name);
        }
        self.forget(object);
    }

    /// As Cloudflare does with one that keeps failing.
    pub fn drop_alarm(&self, object: &Object) {
        self.note("alarm dropped");
        if let (Address::Shard(name), Some(_)) = (&object.address, object.disk.alarm.take()) {
            self.judge.borrow_mut().alarm_dropped(name);
        }
    }

    /// `None` if the object crashed meanwhile.
    pub async fn serve(self: &Rc<Self>, object: &Rc<Object>, line: Vec<u8>, bodies: Vec<u8>) -> Option<Result<String>> {
        let (world, it) = (self.clone(), object.clone());
        let answer = async move {
            match &it.address {
                Address::Control => control::answer(&world, &it, &line).await,
                Address::Shard(name) => shard::answer(&world, &it, name, &line, &bodies).await,
            }
        };
        self.invoke(object, answer).await
    }

    async fn invoke<T: 'static>(&self, object: &Object, handler: impl Future<Output = T> + 'static) -> Option<T> {
        if self.now() - object.used_at.get() > SLEEPS_AFTER && !self.clock.has_tasks(object.life.get()) {
            self.forget(object);
        }
        object.requests.set(object.requests.get() + 1);
        object.used_at.set(self.now());
        let result = self.clock.spawn(object.life.get(), handler).await.ok();
        object.used_at.set(self.now());
        result
    }

    fn forget(&self, object: &Object) {
        self.clock.end(object.life.replace(self.clock.new_id()));
        object.control.take();
        if let (Address::Shard(name), Some(_)) = (&object.address, object.driver.take()) {
            self.judge.borrow_mut().forgot_everything(name);
        }
    }

    async fn keep_alarm(self: Rc<Self>, object: Rc<Object>, mut changes: UnboundedReceiver<()>) {
        let alarm = &object.disk.alarm;
        loop {
            match alarm.get() {
                None => drop(changes.next().await),
                Some(at) if at > self.now() => drop(self.clock.within(at - self.now(), changes.next()).await),
                Some(_) => {
                    self.clock.sleep(self.latency()).await;
                    if alarm.take().is_some() && self.ring(&object).await != Some(Ok(())) && alarm.get().is_none() {
                        self.note("alarm repeated");
                        alarm.set(Some(self.now() + ALARM_REPEATS_AFTER));
                    }
                }
            }
        }
    }

    async fn ring(self: &Rc<Self>, object: &Rc<Object>) -> Option<Result<()>> {
        let (world, it) = (self.clone(), object.clone());
        let run = async move {
            match &it.address {
                Address::Control => control::run(&world, &it).await,
                Address::Shard(name) => shard::run(&world, &it, name).await,
            }
        };
        self.invoke(object, run).await
    }
}
