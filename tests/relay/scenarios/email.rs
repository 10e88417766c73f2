//! Suppressions, timelines and tokens.

use hooksieve::relay::calls::{
    BindToken, GetSuppression, GetTimelines, ListSuppressions, Suppress, SuppressByHand, Unsuppress,
};
use hooksieve::relay::message::Timeline;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::suppression::{Ground, Suppression, SuppressionReason};
use hooksieve::relay::tokens::{self, Standing};
use hooksieve::relay::{DAY, HOUR, MINUTE, ProblemCode, SECOND};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::{Rig, about};
use crate::NOW;
use crate::simulation::sender::{MAIL, News, recipient_of};
use crate::simulation::world::Settings;

fn mail(event_type: &'static str, message_id: &str) -> News {
    News { source: MAIL, event_type, ..about(message_id) }
}

fn suppressed(rig: &Rig, prefix: &str, after: &str, limit: usize) -> Vec<String> {
    let call = ListSuppressions { prefix: prefix.into(), after: after.into(), limit, domain: None };
    rig.call_control(call).unwrap().into_iter().map(|suppression| suppression.address).collect()
}

#[wasm_bindgen_test(unsupported = test)]
fn a_bounce_or_a_complaint_is_suppressed_before_its_sender_is_answered() {
    let rig = Rig::new();
    let reasons = ["failed", "complained", "delivered"].map(|event_type| {
        let event = rig.send_all([mail(event_type, "m")])[0];
        rig.call_control(GetSuppression(recipient_of(event))).ok().map(|suppression| suppression.first.reason)
    });
    assert_eq!(reasons, [Some(SuppressionReason::Bounced), Some(SuppressionReason::Complained), None]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_bounce_does_not_expire_before_the_control_object_has_heard_of_it() {
    let rig = Rig::with(Settings { retention: MINUTE, ..Settings::default() });
    rig.send_all([mail("delivered", "m")]);
    rig.control().is_cut_off.set(true);
    rig.send_all([mail("failed", "m")]);
    rig.run_for(10 * MINUTE);
    assert_eq!([0, 1].map(|event| rig.place_of(event).is_some()), [false, true]);
    rig.control().is_cut_off.set(false);
    rig.run_for(11 * SECOND);
    assert_eq!(suppressed(&rig, "", "", 9), [recipient_of(1)]);
}

#[wasm_bindgen_test(unsupported = test)]
fn an_address_that_was_removed_comes_back_only_for_another_and_later_event() {
    let rig = Rig::new();
    rig.send_all([mail("failed", "m")]);
    let first = rig.call_control(GetSuppression(recipient_of(0))).unwrap();
    rig.run_for(SECOND);
    rig.call_control(Unsuppress(recipient_of(0))).unwrap();
    assert_eq!(rig.call_control(Unsuppress(recipient_of(0))).unwrap_err().code, ProblemCode::NotFound);
    let is_back_after = |key: Option<&str>, created_at| {
        let dedup_key = key.map(String::from).or(first.first.dedup_key.clone());
        let ground = Ground { dedup_key, created_at, occurred_at: None, ..first.first.clone() };
        rig.call_control(Suppress(vec![Suppression::new(recipient_of(0), ground)])).unwrap();
        rig.call_control(GetSuppression(recipient_of(0))).is_ok()
    };
    assert!(!is_back_after(None, NOW + HOUR));
    assert!(!is_back_after(Some("another"), NOW + SECOND));
    assert!(is_back_after(Some("another"), NOW + SECOND + 1));
}

#[wasm_bindgen_test(unsupported = test)]
fn suppressions_are_listed_in_order_and_keep_their_first_reason() {
    let rig = Rig::new();
    rig.send_all([mail("failed", "m")]);
    let by_hand = |address: &str| {
        let added = rig.call_control(SuppressByHand { address: address.into(), detail: Some("asked".into()) }).unwrap();
        (added.first.reason, added.note.unwrap())
    };
    assert_eq!(by_hand(&recipient_of(0)), (SuppressionReason::Bounced, "asked".into()));
    for address in ["b@x.com", "ab@x.com", "aa@x.com"] {
        assert_eq!(by_hand(address).0, SuppressionReason::Manual);
    }
    assert_eq!(suppressed(&rig, "a", "", 9), ["aa@x.com", "ab@x.com"]);
    assert_eq!(suppressed(&rig, "", "aa@x.com", 2), ["ab@x.com", "b@x.com"]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_long_timeline_is_sampled_but_its_bounce_is_found() {
    let rig = Rig::new();
    for (event_type, second) in [("opened", 2), ("delivered", 1)] {
        rig.send_all([News { occurred_at: NOW + second * SECOND, ..mail(event_type, "short") }]);
    }
    for index in 0..403 {
        rig.send_all([mail(if index == 200 { "failed" } else { "opened" }, "long")]);
    }
    let ids = ["long", "unknown", "short"].map(String::from);
    let events = rig.call(ShardName { source: MAIL.into(), index: 0 }, GetTimelines(ids.to_vec())).unwrap();
    assert_eq!(events.len(), 200 + 201 + 1 + 2);
    let (long, short) = events.into_iter().partition(|found| found.event.labels.subject.as_deref() == Some("long"));
    let views = [("long", long), ("short", short)].map(|(id, events)| Timeline::of(events).message_view(id).unwrap());
    let outline = views.iter().map(|view| json!([view["id"], view["status"], view["complete"]]));
    assert_eq!(Vec::from_iter(outline), [json!(["long", "bounced", false]), json!(["short", "opened", true])]);
    assert_eq!([0, 1].map(|step| &views[1]["timeline"][step]["kind"]), ["delivered", "opened"]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_token_stays_bound_to_its_content_for_eight_days() {
    let rig = Rig::new();
    let bind = |token: &str, content: &str| {
        let call = BindToken { token: token.into(), content: content.into(), signed_at: None };
        rig.call(tokens::home("any"), call).unwrap()
    };
    assert_eq!([bind("t", "a"), bind("t", "a"), bind("t", "b")], [Standing::New, Standing::Retry, Standing::Reused]);
    rig.run_for(8 * DAY);
    assert_eq!([bind("u", "a"), bind("t", "b")], [Standing::New, Standing::Reused]);
    rig.run_for(1);
    assert_eq!([bind("v", "a"), bind("t", "b")], [Standing::New, Standing::New]);
}
