//! What an application does over days: the promises that no test in real time can wait for.

use hooksieve::relay::alerts::TroubleKind::CustomerSwitchedOff;
use hooksieve::relay::calls::GetIncidents;
use hooksieve::relay::{DAY, HOUR, MINUTE, ProblemCode, SECOND};
use serde_json::{Value, json};

use super::customers::Request;
use super::rig::Rig;
use crate::simulation::origin::Reply;
use crate::simulation::world::Settings;

const DOWN: Reply = Reply::after(0, 500);
const UP: Reply = Reply::after(0, 200);
const MAIN: &str = "/app/acme/endpoint/main";

#[test]
fn an_endpoint_is_switched_off_after_five_days_of_failing_and_loses_nothing() {
    let rig = Rig::new();
    let acme = rig.add_customer("acme");
    rig.set_reply("acme", DOWN);
    for n in 0..20 {
        rig.publish("acme", n);
        rig.run_with_cron(6 * HOUR - SECOND, 6 * HOUR - SECOND);
    }
    assert_eq!((&rig.get(MAIN)["disabled"], rig.alerts()), (&json!(false), vec![]));

    rig.run_for(MINUTE);
    rig.publish("acme", 20);
    rig.run_for(MINUTE);
    assert_eq!(rig.get(MAIN)["switchedOff"]["reason"], "failing");
    assert_eq!(rig.alerts(), [(CustomerSwitchedOff, true)]);

    let tried = rig.times("acme").len();
    rig.publish("acme", 21);
    rig.run_with_cron(20 * DAY, HOUR);
    assert_eq!((rig.times("acme").len(), acme.disk.alarm.get()), (tried, None));

    rig.set_reply("acme", UP);
    rig.api("PATCH", MAIN, json!({ "disabled": false }));
    rig.api("POST", &format!("{MAIN}/recover"), json!({ "since": "2027-01-01" }));
    rig.run_for(MINUTE);
    let mut delivered = rig.events("acme").split_off(tried);
    delivered.sort_unstable();
    delivered.dedup();
    assert_eq!(delivered, Vec::from_iter(0..22));
    assert_eq!(rig.alerts(), [(CustomerSwitchedOff, true), (CustomerSwitchedOff, false)]);
}

#[test]
fn a_success_or_a_long_silence_starts_the_five_days_again() {
    let rig = Rig::new();
    rig.add_customer("acme");
    rig.add_customer("quiet");
    rig.set_reply("quiet", DOWN);
    rig.world.origins.set("acme", |visit| if visit.event % 4 == 3 { UP } else { DOWN });
    for n in 0..30 {
        rig.publish("acme", n);
        if n % 10 == 0 {
            rig.publish("quiet", n);
        }
        rig.run_for(DAY);
    }
    assert_eq!(rig.times("quiet").len(), 30);
    assert_eq!([&rig.get(MAIN)["disabled"], &rig.get("/app/quiet/endpoint/main")["disabled"]], [false, false]);
    assert_eq!(rig.alerts(), []);
}

#[test]
fn an_idle_application_is_left_alone_until_its_messages_expire_and_then_for_good() {
    let rig = Rig::new();
    let (acme, unused) = (rig.add_customer("acme"), rig.add_customer("unused"));
    rig.publish("acme", 0);
    rig.run_for(MINUTE);
    let requests = || [acme.requests.take(), unused.requests.take()];
    requests();

    rig.run_with_cron(34 * DAY, HOUR);
    assert_eq!((requests(), acme.disk.rows().events.len()), ([0, 0], 1));
    rig.run_with_cron(4 * DAY, HOUR);
    assert_eq!((requests()[1], acme.disk.rows().events.len()), (0, 0));
    rig.run_with_cron(100 * DAY, 6 * HOUR);
    assert_eq!(requests(), [0, 0]);

    rig.publish("acme", 1);
    rig.run_with_cron(38 * DAY, 6 * HOUR);
    assert_eq!((rig.events("acme"), acme.disk.rows().events.len()), (vec![0, 1], 0));
}

#[test]
fn parked_messages_bring_no_visits_and_expire_once_their_endpoint_is_deleted_or_has_them() {
    for (method, change, delivered) in [("DELETE", json!({}), vec![]), ("PATCH", json!({ "disabled": false }), vec![0])]
    {
        let rig = Rig::new();
        let acme = rig.add_customer("acme");
        rig.api("PATCH", MAIN, json!({ "disabled": true }));
        rig.publish("acme", 0);
        rig.run_with_cron(40 * DAY, 6 * HOUR);
        acme.requests.take();
        rig.run_with_cron(100 * DAY, DAY);
        assert_eq!((acme.requests.get(), acme.disk.rows().events.len()), (0, 1));

        rig.api(method, MAIN, change);
        rig.run_with_cron(40 * DAY, 6 * HOUR);
        assert_eq!((rig.events("acme"), acme.disk.rows().events.len()), (delivered, 0));
    }
}

#[test]
fn the_cron_restores_the_lost_alarm_of_a_failing_application() {
    let rig = Rig::new();
    let acme = rig.add_customer("acme");
    rig.set_reply("acme", DOWN);
    rig.publish("acme", 0);
    rig.run_for(30 * SECOND);
    rig.world.drop_alarm(&acme);
    rig.set_reply("acme", UP);
    rig.run_for(3 * HOUR);
    assert_eq!(rig.events("acme"), [0, 0]);
    rig.run_with_cron(5 * MINUTE, 5 * MINUTE);
    assert_eq!(rig.events("acme"), [0, 0, 0]);
}

#[test]
fn a_chosen_key_holds_for_a_day_across_midnight_and_is_free_again_after_two() {
    let rig = Rig::new();
    rig.add_customer("acme");
    let id_for = |n| rig.try_request(Request::publish("acme", n).with_key("order-1")).unwrap()["id"].take();
    let first = id_for(0);
    rig.run_for(DAY);
    assert_eq!(id_for(1), first);
    rig.run_for(DAY);
    let second = id_for(2);
    assert_ne!(second, first);
    assert_eq!(id_for(3), second);
    rig.run_for(MINUTE);
    assert_eq!(rig.events("acme"), [0, 2]);
}

#[test]
fn a_uid_is_not_given_away_while_its_former_application_would_still_take_messages_under_it() {
    let rig = Rig::new();
    let acme = rig.add_customer("acme");
    let create = || rig.try_request(Request::new("POST", "/app", json!({ "name": "Another", "uid": "acme" })));
    acme.is_cut_off.set(true);
    let renamed = rig.try_request(Request::new("PATCH", "/app/acme", json!({ "uid": "renamed" })));
    assert_eq!([renamed, create()].map(|answer| answer.unwrap_err().code), [ProblemCode::Unavailable; 2]);

    acme.is_cut_off.set(false);
    rig.run_with_cron(5 * MINUTE, 5 * MINUTE);
    assert_eq!(rig.try_request(Request::publish("acme", 0)).unwrap_err().status, 404);
    create().unwrap();
    rig.publish("acme", 1);
    rig.publish("renamed", 2);
    rig.run_for(MINUTE);
    assert_eq!(rig.events("acme"), [2]);
}

#[test]
fn a_deleted_application_sends_nothing_more_and_keeps_no_message_or_secret() {
    let rig = Rig::new();
    let acme = rig.add_customer("acme");
    rig.set_reply("acme", DOWN);
    for n in 0..300 {
        rig.publish("acme", n);
    }
    rig.try_request(Request::new("POST", &format!("{MAIN}/secret/rotate"), json!({})).with_key("once")).unwrap();
    rig.api("DELETE", "/app/acme", json!({}));
    let tried = rig.times("acme").len();
    rig.run_for(MINUTE);
    {
        let rows = acme.disk.rows();
        assert_eq!([rows.events.len(), rows.deliveries.len(), rows.answers.len()], [0; 3]);
        assert!(rows.records.values().all(|(json, _)| !json.contains("whsec_")));
    }
    rig.run_with_cron(3 * DAY, HOUR);
    acme.requests.take();
    rig.run_with_cron(100 * DAY, DAY);
    assert_eq!((rig.times("acme").len(), acme.requests.get()), (tried, 0));
}

#[test]
fn only_fifty_customers_have_an_open_alert_but_each_is_announced() {
    let rig = Rig::new();
    let uids = Vec::from_iter((0..60).map(|n| format!("dead{n}")));
    for uid in &uids {
        rig.add_customer(uid);
        rig.set_reply(uid, DOWN);
    }
    for n in 0..3 {
        for uid in &uids {
            rig.publish(uid, n);
        }
        rig.run_for(3 * DAY);
    }
    assert_eq!(rig.alerts(), [(CustomerSwitchedOff, true); 60]);
    let incidents = rig.call_control(GetIncidents).unwrap();
    assert_eq!(incidents.open_troubles().count(), 50);
}

#[test]
fn pages_leave_no_gap_among_messages_of_one_millisecond_or_beyond_a_long_run_of_others() {
    let rig = Rig::new();
    rig.api("POST", "/app", json!({ "name": "Acme", "uid": "acme" }));
    let publish = |n: usize| {
        let event_type = if (3..2100).contains(&n) { "other" } else { "paid" };
        rig.api("POST", "/app/acme/msg", json!({ "eventType": event_type, "payload": { "n": n } }))
    };
    let messages = Vec::from_iter((0..2103).map(publish));
    let follow = |query: &str, mut iterator: Value, onwards: &str| {
        let mut seen = Vec::new();
        loop {
            let mut page = rig.get(&format!("/app/acme/msg?limit=2&{query}&iterator={}", iterator.as_str().unwrap()));
            seen.extend(page["data"].as_array().unwrap().iter().map(|one| one["payload"]["n"].as_u64().unwrap()));
            if page["done"] == true {
                seen.sort_unstable();
                return seen;
            }
            iterator = page[onwards].take();
        }
    };
    assert_eq!(follow("event_types=paid", json!(""), "iterator"), [0, 1, 2, 2100, 2101, 2102]);
    let from_second = json!(format!("-{}", messages[1]["id"].as_str().unwrap()));
    assert_eq!(follow("event_types=paid", from_second, "prevIterator"), [2, 2100, 2101, 2102]);
    let after = format!("after={}", messages[2099]["timestamp"].as_str().unwrap());
    assert_eq!(follow(&after, json!(""), "iterator"), [2100, 2101, 2102]);
}

#[test]
fn a_shorter_retention_reaches_an_idle_application() {
    let rig = Rig::new();
    let acme = rig.add_customer("acme");
    rig.publish("acme", 0);
    rig.run_with_cron(2 * DAY, HOUR);
    rig.world.deploy(Settings { retention: DAY, ..Settings::default() });
    rig.run_with_cron(5 * MINUTE, 5 * MINUTE);
    assert_eq!(acme.disk.rows().events.len(), 0);
}

#[test]
fn a_message_is_sent_whichever_statement_of_its_first_publish_failed() {
    for (key, event_id) in
        [("chosen", Value::Null), ("chosen", json!("paid-1")), (&*format!("auto_{:036}", 1), Value::Null)]
    {
        let refusals = (0..20).filter(|statement| {
            let rig = Rig::new();
            let acme = rig.add_customer("acme");
            let publish = || {
                let mut request = Request::publish("acme", 0).with_key(key);
                request.body["eventId"] = event_id.clone();
                rig.try_request(request)
            };
            acme.disk.fails_after.set(Some(*statement));
            let was_refused = publish().is_err();
            acme.disk.fails_after.set(None);
            publish().unwrap();
            rig.run_for(MINUTE);
            assert_eq!(rig.events("acme").first(), Some(&0), "statement {statement}, under {key}");
            was_refused
        });
        assert!(refusals.count() >= 2);
    }
}
