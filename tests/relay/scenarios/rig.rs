//! The simulated world, one step at a time. No time passes in it but what an origin takes or `run_for` is given.

use std::rc::Rc;

use fastrand::Rng;
use hooksieve::relay::alerts::TroubleKind;
use hooksieve::relay::calls::{Change, ControlCall, GetEvent, ReplayEvent, ShardCall, Summarise, SweepAll};
use hooksieve::relay::event::EventDetail;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::ingest::deposit::Stored;
use hooksieve::relay::network::Network;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::summary::Summary;
use hooksieve::relay::{Millis, ReplayId, Result, Seq};
use serde_json::{Value, json};

use crate::NOW;
use crate::simulation::disk::Usage;
use crate::simulation::object::{Address, Object};
use crate::simulation::origin::{Reply, Visit};
use crate::simulation::sender::{EventNumber, News, SHOP};
use crate::simulation::world::{Settings, World};

pub const PLAIN: News = News { source: SHOP, event_type: "paid", subject: None, occurred_at: NOW, padding: 0 };

pub struct Rig {
    pub world: Rc<World>,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    pub fn with_shards(shop_shards: u16) -> Self {
        Self::with(Settings { shop_shards, ..Settings::default() })
    }

    pub fn with(settings: Settings) -> Self {
        Self { world: World::new(settings, Rng::with_seed(1)) }
    }

    pub fn run_for(&self, time: Millis) {
        let clock = self.world.clock.clone();
        self.world.clock.finish(async move { clock.sleep(time).await });
    }

    /// Says whether the change has reached every shard.
    pub fn change(&self, name: &str, change: Change, settings: Value) -> bool {
        self.world.clock.finish(self.world.clone().change_endpoint(name.into(), change, settings)).unwrap()
    }

    /// An endpoint whose server always gives this reply.
    pub fn add(&self, name: &str, settings: Value, reply: Reply) {
        self.set_reply(name, reply);
        assert!(self.change(name, Change::Put, settings));
    }

    pub fn patch(&self, name: &str, settings: Value) {
        assert!(self.change(name, Change::Patch, settings));
    }

    pub fn switch_on(&self, name: &str) {
        self.patch(name, json!({ "enabled": true }));
    }

    pub fn set_reply(&self, name: &str, reply: Reply) {
        self.world.origins.set(name, move |_| reply);
    }

    pub fn try_send(&self, events: &[EventNumber]) -> Result<Stored> {
        self.world.clock.finish(self.world.clone().send(events.into()))
    }

    /// In one request.
    pub fn send_all(&self, news: impl IntoIterator<Item = News>) -> Vec<EventNumber> {
        let events: Vec<_> = news.into_iter().map(|news| self.world.make_event(news)).collect();
        assert_eq!(self.try_send(&events), Ok(Stored { accepted: events.len(), duplicates: 0 }));
        events
    }

    pub fn send(&self, count: usize) -> Vec<EventNumber> {
        self.send_all(vec![PLAIN; count])
    }

    pub fn call<C: ShardCall + 'static>(&self, shard: ShardName, call: C) -> Result<C::Answer> {
        let link = self.world.link();
        Ok(self.world.clock.finish(async move { link.call(&shard, &call).await })?)
    }

    pub fn call_control<C: ControlCall + 'static>(&self, call: C) -> Result<C::Answer> {
        let link = self.world.link();
        Ok(self.world.clock.finish(async move { link.call_control(&call).await })?)
    }

    pub fn cron(&self) {
        self.call_control(SweepAll).unwrap();
        self.run_for(1);
    }

    pub fn replay(&self, event: EventNumber, endpoint: Option<&str>) -> Result<Vec<String>> {
        let (shard, seq) = self.place_of(event).unwrap();
        self.call(shard, ReplayEvent { seq, endpoint: endpoint.map(String::from) })
    }

    pub fn replay_all(&self, filter: Filter) -> ReplayId {
        self.world.clock.finish(self.world.clone().replay_all(filter, false)).unwrap()
    }

    pub fn place_of(&self, event: EventNumber) -> Option<(ShardName, Seq)> {
        self.world.judge.borrow().place_of(event)
    }

    pub fn detail(&self, event: EventNumber) -> EventDetail {
        let (shard, seq) = self.place_of(event).unwrap();
        self.call(shard, GetEvent(seq)).unwrap()
    }

    /// Of the shop's first shard, as are `shard` and `usage`.
    pub fn summary(&self) -> Summary {
        self.call(shop(0), Summarise(None)).unwrap()
    }

    pub fn shard(&self) -> Rc<Object> {
        self.world.object(&Address::Shard(shop(0)))
    }

    /// Since it was last asked for.
    pub fn usage(&self) -> Usage {
        self.shard().disk.usage.take()
    }

    pub fn control(&self) -> Rc<Object> {
        self.world.object(&Address::Control)
    }

    pub fn seen<T>(&self, name: &str, part: impl Fn(&Visit) -> T) -> Vec<T> {
        self.world.origins.visits.borrow().iter().filter(|visit| visit.endpoint == name).map(part).collect()
    }

    pub fn times(&self, name: &str) -> Vec<Millis> {
        self.seen(name, |visit| visit.at)
    }

    pub fn events(&self, name: &str) -> Vec<EventNumber> {
        self.seen(name, |visit| visit.event)
    }

    pub fn count_between(&self, name: &str, from: Millis, to: Millis) -> usize {
        self.times(name).into_iter().filter(|at| (from..to).contains(at)).count()
    }

    pub fn most_at_once(&self, name: &str) -> usize {
        self.seen(name, |visit| visit.open).into_iter().max().unwrap_or(0)
    }

    /// Each with whether it is an opening and not a recovery.
    pub fn alerts(&self) -> Vec<(TroubleKind, bool)> {
        let alerts = self.world.origins.alerts.borrow();
        alerts.iter().map(|incident| (incident.trouble.kind, incident.resolved_at.is_none())).collect()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.world.end();
    }
}

pub fn shop(index: u16) -> ShardName {
    ShardName { source: SHOP.into(), index }
}

pub fn about(subject: &str) -> News {
    News { subject: Some(subject.into()), ..PLAIN }
}
