//! All that a gateway runs on, and how badly it is behaving at the moment.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use fastrand::Rng;
use hooksieve::relay::config::Config;
use hooksieve::relay::ingest::deposit::KnownLayouts;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{DAY, Millis};
use serde_json::json;

use super::clock::Clock;
use super::courier::Courier;
use super::judge::{Happenings, Judge};
use super::network::WaitingDeposit;
use super::object::{Address, Object};
use super::origin::Origins;
use super::sender::{MAIL, SECRET, SHOP};

pub struct World {
    pub clock: Rc<Clock>,
    pub judge: RefCell<Judge>,
    pub origins: Origins,
    pub weather: Cell<Weather>,
    pub rng: RefCell<Rng>,
    pub deployment: RefCell<Rc<Deployment>>,
    pub objects: RefCell<BTreeMap<Address, Rc<Object>>>,
    pub couriers: RefCell<BTreeMap<ShardName, Rc<Courier>>>,
    pub waiting_deposits: RefCell<BTreeMap<ShardName, Vec<WaitingDeposit>>>,
}

/// The Worker's variables.
#[derive(Clone, Copy)]
pub struct Settings {
    pub shop_shards: u16,
    pub mail_shards: u16,
    pub retention: Millis,
    pub storage_limit: usize,
}

pub struct Deployment {
    pub settings: Settings,
    pub config: Rc<Config>,
    /// One for each isolate.
    pub known_layouts: [KnownLayouts; 2],
}

/// By default nothing fails, and nothing but an origin takes any time.
#[derive(Clone, Copy, Default)]
pub struct Weather {
    /// The most that a message or an alarm is usually late.
    pub latency: Millis,
    /// The chances that a call or its answer is lost, or is held up for seconds.
    pub loss: f64,
    pub delay: f64,
    pub courier_trouble: f64,
    /// Not even a timer of a millisecond moves the clock.
    pub is_clock_still: bool,
    /// Other shards in the isolate have taken all the memory that deliveries may use.
    pub is_memory_short: bool,
}

impl World {
    pub fn new(settings: Settings, rng: Rng) -> Rc<Self> {
        let clock = Rc::new(Clock::default());
        Rc::new(Self {
            judge: RefCell::new(Judge::new(clock.clone(), settings)),
            clock,
            origins: Origins::default(),
            weather: Cell::default(),
            rng: RefCell::new(rng),
            deployment: RefCell::new(Deployment::of(settings)),
            objects: RefCell::default(),
            couriers: RefCell::default(),
            waiting_deposits: RefCell::default(),
        })
    }

    /// Frees what its parts hold of each other, and says what has happened.
    pub fn end(&self) -> Happenings {
        self.clock.end_all();
        self.origins.clear();
        let mut happenings = self.judge.borrow().happenings.clone();
        for object in self.objects.take().into_values() {
            object.driver.take();
            let usage = *object.disk.usage.borrow();
            *happenings.entry("statement failed").or_default() += usage.failures;
            *happenings.entry("rollback").or_default() += usage.rollbacks;
            *happenings.entry("write refused at the cap").or_default() += usage.refusals_at_cap;
        }
        happenings
    }

    pub fn now(&self) -> Millis {
        self.clock.now()
    }

    pub fn deployment(&self) -> Rc<Deployment> {
        self.deployment.borrow().clone()
    }

    /// Every object restarts. Requests that the Worker has begun go on with the old settings.
    pub fn deploy(&self, settings: Settings) {
        self.deployment.replace(Deployment::of(settings));
        self.judge.borrow_mut().deployed(settings);
        for object in self.all_objects() {
            self.crash(&object);
        }
    }

    pub fn all_objects(&self) -> Vec<Rc<Object>> {
        self.objects.borrow().values().cloned().collect()
    }

    pub fn chance(&self, chance: f64) -> bool {
        chance > 0.0 && self.rng.borrow_mut().f64() < chance
    }

    pub fn between(&self, range: RangeInclusive<i64>) -> i64 {
        self.rng.borrow_mut().i64(range)
    }

    pub fn pick<T>(&self, choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
        // `Rng::choice` draws differently where a word has 32 bits, and a seed should mean one history everywhere.
        let mut choices = choices.into_iter();
        choices.nth(self.between(0..=choices.len() as i64 - 1) as usize).unwrap()
    }

    pub fn latency(&self) -> Millis {
        self.between(0..=self.weather.get().latency)
    }

    pub fn note(&self, happening: &'static str) {
        self.judge.borrow_mut().note(happening);
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { shop_shards: 1, mail_shards: 1, retention: 35 * DAY, storage_limit: 900_000_000 }
    }
}

impl Deployment {
    fn of(settings: Settings) -> Rc<Self> {
        let variables = json!({
            "SOURCES": {
                SHOP: { "provider": "hubspot", "secret": "KEY", "shards": settings.shop_shards },
                MAIL: { "provider": "mailgun", "secret": "KEY", "shards": settings.mail_shards },
            },
            "KEY": SECRET,
            // Half a unit more, since the product is rounded down.
            "RETENTION_DAYS": (settings.retention as f64 + 0.5) / DAY as f64,
            "STORAGE_LIMIT_MB": (settings.storage_limit as f64 + 0.5) / 1e6,
            "ALERT_URL": "https://alerts.example.com/",
        });
        let config = Config::parse(&|name| variables.get(name).cloned());
        assert_eq!(config.mistakes(), [""; 0]);
        Rc::new(Self { settings, config: Rc::new(config), known_layouts: Default::default() })
    }
}
