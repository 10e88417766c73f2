//! How the requests that wait on one shard share a call.

use hooksieve::relay::Problem;
use hooksieve::relay::event::Receipt;
use hooksieve::relay::ingest::groups::{Groups, LONGEST_CALL, share_out};
use hooksieve::relay::network::CallError;
use hooksieve::relay::placement::ShardName;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::NOW;

#[wasm_bindgen_test(unsupported = test)]
fn those_that_wait_on_a_shard_go_together_in_order_behind_the_first() {
    let [shard, other] = [0, 1].map(|index| ShardName { source: "main".into(), index });
    let mut groups = Groups::new();
    assert!(!groups.is_busy(&shard, NOW));
    groups.begin_call(&shard, NOW);
    assert_eq!([&shard, &other].map(|shard| groups.is_busy(shard, NOW)), [true, false]);
    for member in 0..40 {
        groups.join(&shard, member);
    }
    assert!(groups.leave(&shard, |member| *member == 1));
    assert_eq!(groups.end_call(&shard, NOW), Some(0));
    assert_eq!(groups.take_followers(&shard), Vec::from_iter(2..33));
    assert_eq!([0, 2, 33].map(|wanted| groups.leave(&shard, |member| *member == wanted)), [false, false, true]);
    assert!(!groups.is_busy(&shard, NOW));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_call_that_is_never_ended_stops_counting() {
    let (shard, mut groups) = (ShardName { source: "main".into(), index: 0 }, Groups::<()>::new());
    groups.begin_call(&shard, NOW);
    assert_eq!([LONGEST_CALL - 1, LONGEST_CALL].map(|later| groups.is_busy(&shard, NOW + later)), [true, false]);
}

#[wasm_bindgen_test(unsupported = test)]
fn each_member_gets_its_own_answer_and_none_is_acknowledged_without_one() {
    let accepted = |answer| Vec::from_iter(share_out(answer, 2).map(|receipt| receipt.ok().and_then(|it| it.accepted)));
    let receipt = Receipt { accepted: Some(1), layouts: [1].into(), published: None };
    assert_eq!(accepted(Ok(vec![Err(Problem::storage_full()), Ok(receipt)])), [None, Some(1)]);
    assert_eq!(accepted(Err(CallError::Unanswered(Problem::storage_full()))), [None, None]);
    assert_eq!(accepted(Err(CallError::Refused(Problem::storage_full()))), []);
}
