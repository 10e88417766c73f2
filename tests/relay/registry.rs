//! What the control object keeps about shards and endpoints, and what it tells each shard.

use hooksieve::relay::ProblemCode;
use hooksieve::relay::registry::Registry;
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::set;

fn shards(registry: &Registry) -> Vec<String> {
    registry.shards().map(|(_, shard)| shard.to_string()).collect()
}

#[wasm_bindgen_test(unsupported = test)]
fn enrolling_adds_only_what_is_new_and_never_renumbers_a_shard() {
    let mut registry = Registry::default();
    let revisions = [("a", 2), ("b", 1), ("a", 2), ("a", 3), ("a", 1)].map(|(source, layout)| {
        registry.enrol(source, layout).unwrap();
        registry.revision
    });
    assert_eq!(revisions, [1, 2, 2, 3, 4]);
    assert_eq!(shards(&registry), ["a/0", "a/1", "b/0", "a/2"]);
    let assignment = registry.assignment(3, "a");
    assert_eq!((assignment.index, assignment.layouts), (Some(2), [1, 2, 3].into()));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_gateway_has_400_shards_at_most() {
    let mut registry = Registry::default();
    for source in 0..20 {
        registry.enrol(&source.to_string(), 20).unwrap();
    }
    assert_ne!(registry.enrol("more", 1).unwrap_err().code, ProblemCode::Unavailable);
    assert_eq!((shards(&registry).len(), registry.revision), (400, 20));
}

#[wasm_bindgen_test(unsupported = test)]
fn retiring_a_layout_keeps_its_shards() {
    let mut registry = Registry::default();
    registry.enrol("a", 3).unwrap();
    registry.enrol("a", 1).unwrap();
    registry.retire_layouts("a", &[1, 2, 3].into());
    registry.retire_layouts("unknown", &[].into());
    assert_eq!(registry.revision, 2);
    registry.retire_layouts("a", &[1, 2].into());
    assert_eq!((registry.revision, registry.assignment(2, "a").layouts, shards(&registry).len()), (3, [1].into(), 3));
}

#[wasm_bindgen_test(unsupported = test)]
fn an_endpoint_that_several_shards_have_fed_stays_shared() {
    let mut registry = Registry::default();
    let id = set(&mut registry, "app", json!({ "sources": ["a"] }));
    registry.enrol("a", 1).unwrap();
    registry.enrol("b", 1).unwrap();
    let is_shared = |registry: &Registry| [0, 1].map(|number| registry.assignment(number, "a").routes[0].is_shared());
    assert_eq!((registry.sole_feeder(id), is_shared(&registry)), (Some(0), [false, true]));
    set(&mut registry, "app", json!({ "sources": ["b"] }));
    assert_eq!((registry.sole_feeder(id), is_shared(&registry)), (None, [true, true]));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_proxied_request_goes_to_the_oldest_endpoint_that_names_its_source_or_else_matches_it() {
    let mut registry = Registry::default();
    set(&mut registry, "off", json!({ "sources": ["main"], "enabled": false }));
    set(&mut registry, "wildcard", json!({ "sources": ["ma*"] }));
    set(&mut registry, "named", json!({ "sources": ["main"], "types": ["call.*"] }));
    set(&mut registry, "younger", json!({ "sources": ["main"], "types": ["call.*"] }));
    let chosen = |source, event_type| Some(registry.assignment(0, source).proxy_for(event_type, &[])?.name.clone());
    assert_eq!(chosen("main", Some("call.ring")).as_deref(), Some("named"));
    assert_eq!(chosen("main", None).as_deref(), Some("wildcard"));
    assert_eq!(chosen("other", Some("call.ring")), None);
}
