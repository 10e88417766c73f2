//! A deploy mixes old and new code, so each call of the first release must keep its name and its fields.

use hooksieve::relay::calls::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

/// New code must understand `old`, and must itself send all that `old` has.
fn check<Received: DeserializeOwned, C: Call + DeserializeOwned>(old: Value) {
    assert!(decode::<Received>(old.to_string().as_bytes()).is_ok(), "{old}");
    // A call without fields was its bare name, and serde reads `{ name: null }` as the same.
    let old = if let Value::String(name) = old { json!({ name: null }) } else { old };
    let call: C = serde_json::from_value(old[C::NAME].clone()).unwrap();
    let new: Value = serde_json::from_slice(&encode(&call).unwrap()).unwrap();
    assert!(includes(&new, &old), "{new} lacks some of {old}");
}

fn includes(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(name, old)| new.get(name).is_some_and(|new| includes(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => new == old,
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_shard_speaks_as_the_first_release_did() {
    let (shard, filter) = (json!({ "source": "a", "index": 1 }), json!({ "type": "x", "senderId": "1" }));
    let labels = json!({ "type": "x", "subject": "s", "senderId": "1", "email": null });
    check::<ToShard, Store>(json!({ "store": {
        "shard": shard, "layout": 2, "checked": [2], "nonce": ["token", "key"], "contentType": "text/plain",
        "headers": { "a": "b" }, "events": [{ "key": "k", "labels": labels, "occurredAt": 5, "size": 3 }],
    }}));
    check::<ToShard, LookUp>(json!({ "probe": [["key", "subject"], ["key", null]] }));
    check::<ToShard, ClaimToken>(json!({ "claim": { "nonce": "token", "key": "key" } }));
    check::<ToShard, ProxyFor>(json!({ "proxyFor": { "shard": shard, "kind": "x" } }));
    check::<ToShard, CountProxied>(json!({ "proxied": { "endpoint": 1, "attempt": {
        "number": 1, "at": 5, "durationMs": 9, "status": 200, "error": null, "response": "", "replay": false,
    }}}));
    check::<ToShard, AssignToOldCode>(json!({ "assign": {
        "revision": 3, "number": 1, "source": "a", "layouts": [2], "routes": [],
        "replays": [{ "id": 3, "filter": filter, "createdAt": 5 }],
    }}));
    check::<ToShard, ListEvents>(json!({ "list": {
        "filter": filter, "emailsOnly": true, "order": "desc", "position": 7, "limit": 5,
    }}));
    check::<ToShard, GetEvent>(json!({ "event": 7 }));
    check::<ToShard, GetBody>(json!({ "body": 7 }));
    check::<ToShard, ReplayEvent>(json!({ "replay": { "seq": 7, "endpoint": "app" } }));
    check::<ToShard, CountReplayable>(json!({ "count": filter }));
    check::<ToShard, GetTimelines>(json!({ "timelines": ["id"] }));
    check::<ToShard, Summarise>(json!({ "summary": { "start": 0, "step": 60, "steps": 2 } }));
    check::<ToShard, SweepShard>(json!("sweep"));
}

#[wasm_bindgen_test(unsupported = test)]
fn the_control_object_speaks_as_the_first_release_did() {
    check::<ToControl, Enrol>(json!({ "enrol": { "shard": { "source": "a", "index": 1 }, "layout": 2 } }));
    check::<ToControl, GetDirectory>(json!("directory"));
    check::<ToControl, GetEndpoints>(json!("endpoints"));
    for change in ["put", "patch", "rotate", "delete"] {
        let call = json!({ "name": "app", "change": change, "fields": { "enabled": true } });
        check::<ToControl, ChangeEndpoint>(json!({ "changeEndpoint": call }));
    }
    check::<ToControl, StartReplay>(json!({ "startReplay": { "status": "failed" } }));
    let troubles = json!([{ "kind": "failure_rate", "subject": "app" }]);
    check::<ToControl, ReportTroubles>(json!({ "troubles": { "reporter": "shard 1", "troubles": troubles } }));
    check::<ToControl, TakeNotes>(json!({ "notes": { "a": { "refusals": [], "setupToken": ["token", 5] } } }));
    check::<ToControl, GetSources>(json!("sources"));
    check::<ToControl, GetRefusalCounts>(json!({ "refusalCounts": { "start": 0, "step": 60, "steps": 2 } }));
    check::<ToControl, GetIncidents>(json!("incidents"));
    check::<ToControl, Suppress>(json!({ "suppress": [{
        "address": "a@x.com", "reason": "bounced", "detail": "d", "source": "a", "eventId": "e", "messageId": "m",
        "dedupKey": "k", "createdAt": 5,
    }]}));
    check::<ToControl, ListSuppressions>(json!({ "suppressions": { "prefix": "a", "after": "", "limit": 5 } }));
    check::<ToControl, GetSuppression>(json!({ "suppression": "a@x.com" }));
    check::<ToControl, SuppressByHand>(json!({ "suppressByHand": { "address": "a@x.com", "detail": "d" } }));
    check::<ToControl, Unsuppress>(json!({ "unsuppress": "a@x.com" }));
    check::<ToControl, SweepAll>(json!("sweep"));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_probe_is_answered_in_the_first_releases_words() {
    use hooksieve::relay::placement::LookUpAnswer::{BusyWithSubject, HoldsKey, Unknown};
    assert_eq!(json!([Unknown, BusyWithSubject, HoldsKey]), json!(["stranger", "busyWithSubject", "holdsKey"]));
}
