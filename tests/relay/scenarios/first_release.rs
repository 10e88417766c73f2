//! What the first release stored, and what its Worker and control object still send during a deploy.

use hooksieve::relay::calls::{Assign, AssignToOldCode, ClaimToken, FindFormerToken};
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::storage::Storage;
use hooksieve::relay::{DAY, MINUTE, ProblemCode, SECOND};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, about, shop};
use crate::simulation::origin::Reply;
use crate::simulation::sender::{MAIL, News, token_of};
use crate::simulation::world::Settings;

fn claim(rig: &Rig, token: &str, key: &str) -> Result<(), ProblemCode> {
    let call = ClaimToken { token: token.into(), key: key.into() };
    rig.call(ShardName { source: MAIL.into(), index: 0 }, call).map_err(|problem| problem.code)
}

#[wasm_bindgen_test(unsupported = test)]
fn a_token_that_it_bound_to_one_event_is_refused_with_another() {
    let rig = Rig::new();
    let event = rig.world.make_event(News { source: MAIL, event_type: "opened", ..about("m") });
    let claims = ["first", "first", "second"].map(|key| claim(&rig, &token_of(event), key));
    assert_eq!(claims, [Ok(()), Ok(()), Err(ProblemCode::TokenReused)]);
    let refusal = rig.world.clock.finish(rig.world.clone().post(vec![event])).unwrap_err();
    assert_eq!(refusal.code, ProblemCode::TokenReused);
}

#[wasm_bindgen_test(unsupported = test)]
fn its_tokens_are_forgotten_once_they_are_old() {
    let rig = Rig::with(Settings { retention: 8 * DAY, ..Settings::default() });
    let shard = ShardName { source: MAIL.into(), index: 0 };
    rig.send_all([News { source: MAIL, event_type: "opened", ..about("m") }]);
    for token in 0..200 {
        claim(&rig, &token.to_string(), "key").unwrap();
    }
    let left = [8 * DAY - MINUTE, 10 * MINUTE].map(|time| {
        rig.run_for(time);
        rig.send_all([News { source: MAIL, event_type: "opened", ..about("m") }]);
        rig.run_for(5 * SECOND);
        (0..200).filter_map(|token| rig.call(shard.clone(), FindFormerToken(token.to_string())).unwrap().key).count()
    });
    assert_eq!(left, [200, 0]);
}

#[wasm_bindgen_test(unsupported = test)]
fn room_is_set_aside_for_a_backlog_that_it_left() {
    let rig = Rig::new();
    rig.add("app", json!({ "enabled": false }), Reply::after(0, 200));
    rig.send(10);
    rig.run_for(MINUTE);
    let disk = &rig.shard().disk;
    let mut ledger: Value = serde_json::from_str(&disk.record("ledger").unwrap().unwrap()).unwrap();
    ledger["lanes"]["1"].as_object_mut().unwrap().remove("firstRecords").unwrap();
    disk.save_record("ledger", &ledger.to_string()).unwrap();
    assert_eq!(rig.summary().reserved, 10 * (600 + 400));
}

#[wasm_bindgen_test(unsupported = test)]
fn an_assignment_that_passed_through_it_is_completed_by_the_same_revision() {
    let rig = Rig::new();
    rig.add("app", json!({}), Reply::after(0, 200));
    rig.send(1);
    let mut whole = rig.world.judge.borrow().registry().assignment(0, "shop");
    whole.revision += 1;
    let mut partial = whole.clone();
    partial.index = None;
    rig.call(shop(0), AssignToOldCode(partial.clone())).unwrap();
    rig.call(shop(0), Assign(whole)).unwrap();
    rig.call(shop(0), AssignToOldCode(partial)).unwrap();
    let stored: Value = serde_json::from_str(&rig.shard().disk.record("assignment").unwrap().unwrap()).unwrap();
    assert_eq!(stored["index"], 0);
}
