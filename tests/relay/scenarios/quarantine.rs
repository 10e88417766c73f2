//! A quarantine keeps within its bounds over days, and across sleeps.

use std::rc::Rc;

use hooksieve::Code;
use hooksieve::relay::calls::{KeepRequest, ListQuarantined, ToQuarantine};
use hooksieve::relay::config::Config;
use hooksieve::relay::quarantine::Quarantine;
use hooksieve::relay::quarantined::{Period, QuarantineListing, RequestHead, quarantine_name};
use hooksieve::relay::{DAY, HOUR, ProblemCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::Rig;
use crate::simulation::disk::Disk;
use crate::simulation::object::Address;

struct Bench {
    rig: Rig,
    disk: Disk,
    config: Rc<Config>,
}

impl Bench {
    fn with(limits: Value) -> Self {
        let rig = Rig::new();
        let disk = rig.world.object(&Address::Shard(quarantine_name("shop"))).disk.clone();
        Self { rig, disk, config: Rc::new(config(limits)) }
    }

    /// The object wakes for each call, as a forger who takes their time can make it.
    fn ask<Answer: DeserializeOwned>(&self, call: ToQuarantine, body_bytes: usize) -> Answer {
        let (world, quarantine) = (&self.rig.world, Quarantine::open(self.disk.clone(), self.config.clone()).unwrap());
        let (link, now) = (world.link(), world.now());
        let json =
            world.clock.finish(async move { quarantine.answer(&call, || vec![0; body_bytes], &link, now).await });
        serde_json::from_str(&json.unwrap()).unwrap()
    }

    /// Returns how many were kept.
    fn forge(&self, count: usize, body_bytes: usize) -> usize {
        let head =
            RequestHead { method: "POST".into(), url: "".into(), headers: vec![], arrived_at: self.rig.world.now() };
        let keep = || KeepRequest {
            limits: None,
            source: "shop".into(),
            head: head.clone(),
            code: ProblemCode::Core(Code::SignatureMismatch),
        };
        (0..count).filter(|_| self.ask(ToQuarantine::KeepRequest(keep()), body_bytes)).count()
    }

    fn listing(&self) -> QuarantineListing {
        self.ask(ToQuarantine::ListQuarantined(ListQuarantined { period: Period::ALL, limit: 1 }), 0)
    }
}

fn config(limits: Value) -> Config {
    let source = json!({ "provider": "hubspot", "secret": "KEY", "quarantine": limits });
    let variables = json!({ "SOURCES": { "shop": source }, "KEY": "a test, and no real secret" });
    Config::parse(&|name| variables.get(name).cloned())
}

#[wasm_bindgen_test(unsupported = test)]
fn it_takes_so_many_a_day_at_about_one_row_each_and_so_many_in_all() {
    let bench = Bench::with(json!({ "requests": 400, "requests_a_day": 250, "hours": 60 }));
    assert_eq!((bench.forge(300, 1), bench.disk.usage.take().rows_written), (250, 253));
    bench.rig.run_for(DAY);
    assert_eq!((bench.forge(300, 1), bench.listing().is_full), (150, true));
    bench.rig.run_for(DAY + 13 * HOUR);
    assert_eq!((bench.forge(1, 1), bench.listing().requests, bench.disk.rows().quarantined.len()), (1, 151, 151));
}

#[wasm_bindgen_test(unsupported = test)]
fn it_keeps_within_its_bytes_and_what_came_first_stays() {
    let bench = Bench::with(json!({ "maxMb": 0.01 }));
    assert_eq!((bench.forge(1, 500), bench.forge(20, 1000), bench.forge(2, 500)), (1, 9, 1));
    assert_eq!((bench.listing().bytes, bench.listing().entries[0].size), (10_000, 500));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_mistake_in_its_limits_is_named() {
    for (limits, words) in
        [(json!("no"), "must be false"), (json!({ "hours": 169 }), "`hours`"), (json!({ "mb": 1 }), "`mb`")]
    {
        let mistakes = config(limits).mistakes();
        assert!(mistakes.len() == 1 && mistakes[0].contains(words), "{mistakes:?}");
    }
}
