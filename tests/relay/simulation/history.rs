//! One seeded history: a stormy few minutes, and then a calm in which every promise must be made good.

use std::cell::Cell;
use std::rc::Rc;

use fastrand::Rng;
use hooksieve::relay::calls::{Change, ReplayEvent, ReplayEventTo, StopCleanup, StopReplay, Summarise, SweepAll};
use hooksieve::relay::cleanup::CleanupKind;
use hooksieve::relay::delivery::Status;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::memory::SMALL_BODY_BYTES;
use hooksieve::relay::network::{Called, Network};
use hooksieve::relay::stats::Range;
use hooksieve::relay::{HOUR, MINUTE, Millis, SECOND};
use serde_json::{Value, json};

use super::clock::OUTSIDE;
use super::judge::Happenings;
use super::object::{Address, Object};
use super::origin::Reply;
use super::sender::{EventNumber, MAIL, News, SHOP};
use super::world::{Settings, Weather, World};
use crate::NOW;

const ENDPOINTS: [&str; 3] = ["a", "b", "c"];
const STEPS: usize = 70;
const SMALL_DISK: usize = 120_000;

/// Far more often than the real one, so that it meets the other happenings.
const CRON_INTERVAL: Millis = 40 * SECOND;

/// The registry keeps the latest twenty.
const MOST_BULK_REPLAYS: usize = 3;

struct History {
    world: Rc<World>,
    has_cron: Cell<bool>,
    has_small_disk: bool,
    /// Each kind of trouble is left out of some histories, so that its exemptions hide nothing there.
    has_crashes: bool,
    has_disk_faults: bool,
    has_replays: bool,
    has_cleanups: bool,
    bulk_replays: Cell<usize>,
}

pub fn live(seed: u64) -> Happenings {
    let mut rng = Rng::with_seed(seed);
    let has_small_disk = rng.u8(..3) == 0;
    let settings = Settings {
        shop_shards: rng.u16(..=3).max(1),
        mail_shards: rng.u16(..=2).max(1),
        retention: [20 * SECOND, MINUTE, 20 * MINUTE][usize::from(rng.u8(..3))],
        storage_limit: if has_small_disk { SMALL_DISK } else { Settings::default().storage_limit },
    };
    let world = World::new(settings, rng);
    let history = Rc::new(History {
        has_cron: Cell::new(world.chance(0.6)),
        has_small_disk,
        has_crashes: world.chance(0.7),
        has_disk_faults: world.chance(0.6),
        has_replays: world.chance(0.7),
        has_cleanups: world.chance(0.6),
        bulk_replays: Cell::new(0),
        world: world.clone(),
    });
    world.clock.detach(OUTSIDE, history.clone().keep_cron());
    world.clock.finish(async move {
        history.storm().await;
        history.calm().await;
    });
    world.end()
}

impl History {
    async fn keep_cron(self: Rc<Self>) {
        loop {
            self.world.clock.sleep(CRON_INTERVAL).await;
            if self.has_cron.get() {
                let _ = self.world.link().call_control(&SweepAll).await;
            }
        }
    }

    async fn storm(&self) {
        let world = &self.world;
        // So that an hour ends during some histories.
        world.clock.sleep(world.pick([0, HOUR - MINUTE])).await;
        for name in ENDPOINTS.into_iter().take(world.pick([1, 2, 2, 3])) {
            world.clone().change_endpoint(name.into(), Change::Put, self.endpoint_settings()).await.unwrap();
            self.change_origin(name);
        }
        let is_clock_still = world.chance(0.15);
        world.weather.set(Weather {
            latency: if is_clock_still { 0 } else { world.pick([1, 5, 30]) },
            loss: world.pick([0.0, 0.02, 0.1]),
            delay: if is_clock_still { 0.0 } else { world.pick([0.0, 0.0, 0.02, 0.1]) },
            courier_trouble: world.pick([0.0, 0.1, 0.4]),
            is_clock_still,
            is_memory_short: world.chance(0.1),
        });
        for _ in 0..STEPS {
            self.step();
            world.clock.sleep(world.between(1..=world.pick([5, 100, 100, SECOND, 3 * SECOND, 15 * SECOND]))).await;
        }
    }

    fn step(&self) {
        let world = &self.world;
        let name = world.pick(ENDPOINTS);
        match world.between(0..=99) {
            0..4 => (0..4).for_each(|_| self.send(self.new_events(SHOP, world.pick([1, 2])))),
            4..25 => self.send(self.new_events(SHOP, world.pick([1, 1, 1, 3, 8, 30]))),
            25..35 => self.send(self.new_events(MAIL, 1)),
            35..45 => self.send_again(),
            45..53 => self.change_origin(name),
            53..67 => self.change_endpoint(name),
            67..72 if self.has_replays => (0..world.pick([1, 2])).for_each(|_| self.replay_one()),
            72..74 if self.has_replays => self.replay_many(),
            74..81 if self.has_crashes => self.crash(),
            81..88 if self.has_disk_faults => self.trouble_disk(),
            88..91 => self.redeploy(),
            91 if self.has_cron.get() => world.drop_alarm(&self.any_object()),
            92 => self.cut_off(),
            // More than a shard reads at a time.
            93 if world.chance(0.3) => self.send(self.new_events(SHOP, 150)),
            94..97 if self.has_cleanups => self.clean_up(),
            _ => self.read_counters(),
        }
    }

    fn spawn<T: 'static>(&self, work: impl Future<Output = T> + 'static) {
        self.world.clock.detach(OUTSIDE, work);
    }

    fn new_events(&self, source: &'static str, count: usize) -> Vec<EventNumber> {
        let world = &self.world;
        let news = |_| News {
            source,
            event_type: world.pick(["delivered", "delivered", "opened", "failed"]),
            subject: Some(format!("s{}", world.between(0..=7))).filter(|_| world.chance(0.7)),
            occurred_at: NOW + world.between(0..=20) * SECOND,
            padding: if world.chance(0.001) { SMALL_BODY_BYTES } else { world.pick([0, 0, 0, 600]) },
        };
        (0..count).map(news).map(|news| world.make_event(news)).collect()
    }

    /// Some senders never try again, and some do so before they have an answer.
    fn send(&self, events: Vec<EventNumber>) {
        if self.world.chance(0.1) {
            self.spawn(self.world.clone().send(events.clone()));
        }
        let world = self.world.clone();
        self.spawn(async move {
            for _ in 0..world.pick([1, 3]) {
                if world.clone().send(events.clone()).await.is_ok() {
                    return;
                }
                world.clock.sleep(world.between(1..=5 * SECOND)).await;
            }
        });
    }

    fn any_event(&self) -> Option<EventNumber> {
        let count = self.world.judge.borrow().event_count();
        if count == 0 { None } else { Some(self.world.pick(count.saturating_sub(60)..count)) }
    }

    fn send_again(&self) {
        let Some(event) = self.any_event() else { return };
        let (source, _) = self.world.judge.borrow().source_and_bodies(&[event]);
        let mut events = if source == SHOP { self.new_events(SHOP, self.world.pick([0, 2])) } else { Vec::new() };
        events.insert(events.len() / 2, event);
        self.send(events);
    }

    fn change_origin(&self, name: &str) {
        let (world, success) = (&self.world, Reply::after(0, 200));
        let failure = Reply { page_bytes: world.pick([0, 1024]), ..Reply::after(0, 500) };
        let (usual, exception) = world.pick([
            (success, success),
            (success, failure),
            (success, Reply::after(0, 400)),
            (success, Reply::HANG),
            (success, Reply::after(0, 429)),
            (success, Reply::after(0, 429).retry_after(world.between(0..=10))),
            (failure, Reply::after(0, 503).retry_after(world.between(0..=10))),
            (success, Reply::after(0, 410)),
            (failure, failure),
            (failure, success),
            (Reply::HANG, Reply::HANG),
        ]);
        let (slowest, share) = (world.pick([0, 30, 300, 1500]), world.pick([0.05, 0.3]));
        let world = world.clone();
        self.world.origins.set(name, move |_| {
            let reply = if world.chance(share) { exception } else { usual };
            let time = if world.weather.get().is_clock_still { 0 } else { world.between(0..=slowest) };
            Reply { after: reply.after.max(time), ..reply }
        });
    }

    fn endpoint_settings(&self) -> Value {
        let fields = ["retry", "ordered", "concurrency", "rateLimit", "sources", "types"];
        let mut settings: Value = fields.into_iter().map(|field| (field, self.setting(field))).collect();
        settings["timeout"] = self.world.pick([1, 4]).into();
        settings
    }

    fn setting(&self, field: &str) -> Value {
        let choices = match field {
            "retry" => json!([[], [0], [0.2, 1], [1, 5, 10], [30], [2, 2, 2, 2]]),
            "ordered" => json!([false, true]),
            "enabled" => json!([false, true, true]),
            "concurrency" => json!([null, null, null, 1, 3, 8, 40]),
            "rateLimit" => json!([null, null, null, null, 1.5, 7, 40]),
            "sources" => json!([["*"], [SHOP], [SHOP]]),
            _ => json!([["*"], ["*"], ["delivered", "failed"]]),
        };
        self.world.pick(choices.as_array().unwrap()).clone()
    }

    fn change_endpoint(&self, name: &str) {
        let world = &self.world;
        let is_on = world.judge.borrow().registry().endpoint_named(name).map(|endpoint| endpoint.settings.enabled);
        let field =
            world.pick(["enabled", "enabled", "retry", "retry", "ordered", "concurrency", "rateLimit", "sources"]);
        let (change, settings, happening) = match is_on {
            Err(_) => (Change::Put, self.endpoint_settings(), "endpoint created"),
            Ok(false) if world.chance(0.7) => (Change::Patch, json!({ "enabled": true }), "endpoint switched on"),
            Ok(_) if world.chance(0.1) => (Change::Delete, Value::Null, "endpoint deleted"),
            Ok(_) => (Change::Patch, json!({ field: self.setting(field) }), "endpoint changed"),
        };
        world.note(happening);
        self.spawn(world.clone().change_endpoint(name.into(), change, settings));
    }

    fn any_endpoint_or_all(&self) -> Option<String> {
        Some(self.world.pick(ENDPOINTS).into()).filter(|_| self.world.chance(0.5))
    }

    fn replay_one(&self) {
        let Some((shard, seq)) = self.any_event().and_then(|event| self.world.judge.borrow().place_of(event)) else {
            return;
        };
        let (link, plain) = (self.world.link(), ReplayEvent { seq, endpoint: self.any_endpoint_or_all() });
        let call = ReplayEventTo { is_forced: self.world.chance(0.3), ..ReplayEventTo::from(&plain) };
        self.spawn(async move { link.call(&shard, &call).await });
    }

    fn replay_many(&self) {
        if self.bulk_replays.replace(self.bulk_replays.get() + 1) >= MOST_BULK_REPLAYS {
            return;
        }
        let filter = Filter {
            source: self.world.pick([None, None, Some(SHOP.into())]),
            event_type: self.world.pick([None, Some("delivered".into())]),
            status: self.world.pick([None, None, None, Some(Status::Failed), Some(Status::Pending)]),
            endpoint: self.any_endpoint_or_all(),
            ..Filter::default()
        };
        let world = self.world.clone();
        self.spawn(async move {
            let id = world.clone().replay_all(filter, world.chance(0.3)).await?;
            if world.chance(0.4) {
                world.clock.sleep(world.between(0..=world.pick([10, 3 * SECOND]))).await;
                world.link().call_control(&StopReplay { id, key: None }).await?;
            }
            Called::Ok(())
        });
    }

    fn clean_up(&self) {
        let world = self.world.clone();
        let source = world.pick([None, None, Some(SHOP.into())]);
        let (kind, filter) = if world.chance(0.5) {
            let filter = Filter {
                source,
                event_type: world.pick([None, Some("delivered".into())]),
                status: world.pick([None, None, Some(Status::Parked), Some(Status::Pending)]),
                endpoint: self.any_endpoint_or_all(),
                ..Filter::default()
            };
            (CleanupKind::Cancellation, filter)
        } else {
            let contains = Some(format!("\"s{}\"", world.between(0..=7)));
            (CleanupKind::Erasure, Filter { source, contains, ..Filter::default() })
        };
        self.spawn(async move {
            let id = world.clone().clean_up(kind, filter).await?;
            if world.chance(0.2) {
                world.link().call_control(&StopCleanup { id, key: None }).await?;
            }
            Called::Ok(())
        });
    }

    fn any_object(&self) -> Rc<Object> {
        let registry = self.world.judge.borrow().registry();
        let shards = registry.shards().map(|(_, shard)| Address::Shard(shard.clone()));
        self.world.object(&self.world.pick(Vec::from_iter(shards.chain([Address::Control]))))
    }

    fn crash(&self) {
        let object = self.any_object();
        self.world.note(if object.address == Address::Control { "control crashed" } else { "shard crashed" });
        self.world.crash(&object);
    }

    fn trouble_disk(&self) {
        let (world, disk) = (self.world.clone(), self.any_object().disk.clone());
        // A disk that fails while nothing is written proves nothing.
        self.send(self.new_events(SHOP, world.pick([1, 4])));
        match world.between(0..=3) {
            0 => disk.fails_after.set(Some(world.pick(0..40))),
            1 => disk.cap.set(disk.bytes()),
            _ => disk.failure_chance.set(world.pick([0.01, 0.03, 0.1, 0.1, 1.0])),
        }
        self.spawn(async move {
            world.clock.sleep(world.between(1..=20 * SECOND)).await;
            disk.failure_chance.set(0.0);
            disk.fails_after.set(None);
            disk.cap.set(world.cap());
        });
    }

    fn cut_off(&self) {
        let (world, object) = (self.world.clone(), self.any_object());
        world.note("object cut off");
        world.pick([&object.is_cut_off, &object.loses_answers]).set(true);
        self.spawn(async move {
            world.clock.sleep(world.between(1..=50 * SECOND)).await;
            object.is_cut_off.set(false);
            object.loses_answers.set(false);
        });
    }

    fn redeploy(&self) {
        let world = &self.world;
        let (shop_shards, mail_shards) = (world.pick(1..4), world.pick(1..3));
        world.note("redeploy");
        world.deploy(Settings { shop_shards, mail_shards, ..world.deployment().settings });
    }

    fn read_counters(&self) {
        let (link, Address::Shard(shard)) = (self.world.link(), self.any_object().address.clone()) else { return };
        let range = Range::named("1h", self.world.now());
        self.spawn(async move { link.call(&shard, &Summarise(range)).await });
    }

    async fn calm(&self) {
        let (world, clock) = (&self.world, &self.world.clock);
        world.weather.set(Weather { latency: world.weather.get().latency.min(5), ..Weather::default() });
        world.origins.clear();
        // Until the disks are sound, the senders have stopped, and the last 410 has been heard of.
        clock.sleep(MINUTE + CRON_INTERVAL).await;
        let registry = world.judge.borrow().registry();
        for endpoint in registry.endpoints().iter().filter(|endpoint| !endpoint.settings.enabled) {
            let switch_on =
                world.clone().change_endpoint(endpoint.name.clone(), Change::Patch, json!({ "enabled": true }));
            assert_eq!(switch_on.await, Ok(true));
        }
        let time_to_settle = world.judge.borrow().time_to_settle();
        clock.sleep(time_to_settle).await;
        world.judge.borrow().check_settled(self.has_small_disk);
        let disk_of = |object: Rc<Object>| match &object.address {
            Address::Shard(name) => (Some(name.clone()), object.disk.clone()),
            Address::Control => (None, object.disk.clone()),
        };
        world.judge.borrow().check_cleanups(&Vec::from_iter(world.all_objects().into_iter().map(disk_of)));
        world.judge.borrow().check_suppressions(&world.object(&Address::Control).disk);

        self.has_cron.set(false);
        // The first pass can make room for a replay, whose events are then kept for another retention.
        for _ in 0..MOST_BULK_REPLAYS + 2 {
            world.link().call_control(&SweepAll).await.unwrap();
            clock.sleep(world.deployment().settings.retention + 5 * MINUTE).await;
        }
        let registry = world.judge.borrow().registry();
        for (_, shard) in registry.shards() {
            let summary = world.link().call(shard, &Summarise(Range::named("24h", world.now()))).await.unwrap();
            let (judge, disk) = (world.judge.borrow(), &world.object(&Address::Shard(shard.clone())).disk);
            judge.check_emptied(shard, disk, &summary);
            judge.check_alerts(shard, disk, &world.object(&Address::Control).disk);
        }
        for object in world.all_objects() {
            assert_eq!(object.disk.alarm.get(), None, "{:?} keeps an alarm for nothing", object.address);
            assert!(!clock.has_tasks(object.life.get()), "{:?} never rests", object.address);
        }
    }
}
