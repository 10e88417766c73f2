//! Senders go first for a moment, and no longer.

use hooksieve::relay::SECOND;
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::Rig;
use crate::simulation::origin::Reply;

/// What an endpoint gets in each of four seconds, while this many requests come every 50 ms.
fn sent_each_second(settings: Value, requests: usize) -> [usize; 4] {
    let rig = Rig::new();
    rig.add("app", settings, Reply::after(1, 200));
    for _ in 0..80 {
        for _ in 0..requests {
            rig.send(1);
        }
        rig.run_for(50);
    }
    [0, 1, 2, 3].map(|second| rig.count_between("app", second * SECOND, (second + 1) * SECOND))
}

#[wasm_bindgen_test(unsupported = test)]
fn delivery_yields_to_a_surge_for_three_seconds_and_then_catches_up() {
    let [first, second, third, fourth] = sent_each_second(json!({}), 15);
    assert_eq!((second, third, first + second + third + fourth), (40, 40, 1200));
}

#[wasm_bindgen_test(unsupported = test)]
fn it_does_not_yield_to_a_lesser_load_or_with_a_concurrency_of_its_own() {
    assert_eq!(sent_each_second(json!({}), 14), [280; 4]);
    assert_eq!(sent_each_second(json!({ "concurrency": 20 }), 15), [300; 4]);
}
