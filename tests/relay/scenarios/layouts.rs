//! A change in the number of shards.

use std::collections::BTreeSet;

use hooksieve::relay::calls::Enrol;
use hooksieve::relay::ingest::deposit::Stored;
use hooksieve::relay::{HOUR, SECOND};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, about, shop};
use crate::simulation::origin::Reply;
use crate::simulation::world::Settings;

fn settings(shop_shards: u16) -> Settings {
    Settings { shop_shards, retention: HOUR, ..Settings::default() }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_copy_is_known_under_every_later_layout() {
    let rig = Rig::with(settings(1));
    let mut events = Vec::new();
    for shards in [4, 2, 1] {
        events.extend(rig.send(20));
        rig.run_for(SECOND);
        rig.world.deploy(settings(shards));
        rig.run_for(SECOND);
        assert_eq!(rig.try_send(&events), Ok(Stored { accepted: 0, duplicates: events.len() }));
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_subject_stays_in_its_old_shard_while_an_ordered_endpoint_is_owed_events_about_it() {
    let rig = Rig::with(settings(1));
    rig.add("app", json!({ "ordered": true, "enabled": false }), Reply::after(0, 200));
    let shards_of_new_events = || {
        let events = rig.send_all((0..12).map(|subject| about(&subject.to_string())));
        rig.run_for(SECOND);
        BTreeSet::from_iter(events.into_iter().map(|event| rig.place_of(event).unwrap().0.index)).len()
    };
    shards_of_new_events();
    rig.world.deploy(settings(3));
    assert_eq!(shards_of_new_events(), 1);
    rig.switch_on("app");
    rig.run_for(SECOND);
    assert_eq!(shards_of_new_events(), 3);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_layout_is_retired_once_every_shard_has_said_that_its_events_are_gone() {
    let rig = Rig::with(settings(1));
    rig.send(5);
    rig.run_for(SECOND);
    rig.world.deploy(settings(3));
    rig.send(5);
    let layouts_after_cron = || {
        rig.cron();
        rig.cron();
        Vec::from_iter(rig.call_control(Enrol { shard: shop(0), layout: 3 }).unwrap().layouts)
    };
    assert_eq!(layouts_after_cron(), [1, 3]);
    rig.run_for(2 * HOUR);
    rig.shard().is_cut_off.set(true);
    assert_eq!(layouts_after_cron(), [1, 3]);
    rig.shard().is_cut_off.set(false);
    assert_eq!(layouts_after_cron(), [3]);
}
