//! Alerts say what is so, whatever becomes of the calls that report it.

use hooksieve::Code;
use hooksieve::relay::alerts::{Trouble, TroubleKind};
use hooksieve::relay::calls::{GetIncidents, GetRefusalCounts, GetSources, ReportTroubles, TakeNotes};
use hooksieve::relay::refusals::{Notes, Refusal};
use hooksieve::relay::stats::Range;
use hooksieve::relay::{DAY, HOUR, MINUTE, Millis, Problem, ProblemCode, SECOND, storage};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

use super::rig::Rig;
use crate::simulation::origin::Reply;
use crate::simulation::world::Weather;

#[wasm_bindgen_test(unsupported = test)]
fn an_alert_is_resolved_though_its_shard_never_heard_that_it_had_opened() {
    for has_crashed in [false, true] {
        let rig = Rig::new();
        rig.add("app", json!({ "retry": "none" }), Reply::after(SECOND, 400));
        rig.send(1);
        rig.control().loses_answers.set(true);
        rig.run_for(2 * SECOND);
        if has_crashed {
            rig.world.crash(&rig.shard());
        }
        rig.set_reply("app", Reply::after(0, 200));
        rig.control().is_cut_off.set(true);
        rig.replay(0, None).unwrap();
        rig.run_for(5 * SECOND);
        rig.control().loses_answers.set(false);
        rig.control().is_cut_off.set(false);
        rig.run_for(MINUTE);
        assert_eq!(rig.alerts(), [(TroubleKind::AttemptsExhausted, true), (TroubleKind::AttemptsExhausted, false)]);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_report_that_was_overtaken_is_refused() {
    let (rig, trouble) = (Rig::new(), Trouble { kind: TroubleKind::Storage, subject: "shop".into() });
    let is_open_after = |sent_at, is_troubled: bool| {
        let troubles = is_troubled.then(|| trouble.clone()).into_iter().collect();
        let answer = rig.call_control(ReportTroubles { reporter: "shard 0".into(), troubles, sent_at });
        rig.world.crash(&rig.control());
        (answer.is_ok(), rig.call_control(GetIncidents).unwrap().is_open(&trouble))
    };
    assert_eq!(is_open_after(Some(5), false), (true, false));
    assert_eq!(is_open_after(Some(4), true), (false, false));
    assert_eq!(is_open_after(Some(5), true), (true, true));
    // The first release's shards do not say when.
    assert_eq!(is_open_after(None, false), (true, false));
}

fn refuse(rig: &Rig, count: u64) {
    refuse_for(rig, count, &Problem::not_found("source"));
}

fn refuse_for(rig: &Rig, count: u64, problem: &Problem) {
    let refusal = Refusal { count, ..Refusal::new(problem, Vec::new(), rig.world.now()) };
    rig.call_control(TakeNotes([("shop".into(), Notes { refusals: vec![refusal], setup_token: None })].into()))
        .unwrap();
}

#[wasm_bindgen_test(unsupported = test)]
fn a_spike_in_refusals_is_announced_and_resolves_by_itself() {
    let rig = Rig::new();
    rig.send(1);
    refuse(&rig, 49);
    rig.send(1);
    rig.run_for(MINUTE);
    assert_eq!(rig.alerts(), []);
    refuse(&rig, 1);
    rig.run_for(SECOND);
    assert_eq!(rig.alerts(), [(TroubleKind::RefusalSpike, true)]);
    rig.run_for(10 * MINUTE);
    assert_eq!((&rig.alerts()[1..], rig.control().disk.alarm.get()), (&[(TroubleKind::RefusalSpike, false)][..], None));
}

#[wasm_bindgen_test(unsupported = test)]
fn refusals_are_written_seldom_but_before_they_are_shown_or_forgotten() {
    let rig = Rig::new();
    let shown = || rig.call_control(GetSources).unwrap()["shop"].refusals.by_code["not_found"];
    refuse(&rig, 1);
    rig.run_for(1);
    rig.control().disk.usage.take();
    for _ in 0..5 {
        refuse(&rig, 1);
        rig.run_for(SECOND);
    }
    assert_eq!(rig.control().disk.usage.take().rows_written, 0);
    rig.run_for(MINUTE);
    assert_eq!(shown(), 6);
    refuse(&rig, 1);
    refuse(&rig, 1);
    assert_eq!(shown(), 8);
    rig.world.crash(&rig.control());
    assert_eq!(shown(), 8);
    let counts = rig.call_control(GetRefusalCounts(Range::named("1h", rig.world.now()).unwrap())).unwrap();
    assert_eq!(Vec::from_iter(counts["shop"].values().map(|counts| counts.refused)), [6, 2]);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_source_that_refuses_and_has_accepted_nothing_since_is_announced_and_does_not_flap() {
    let rig = Rig::with_shards(2);
    let alerts_after = |refusals: u64, time| {
        if refusals == 0 {
            drop(rig.send(1))
        } else {
            refuse(&rig, refusals)
        }
        rig.run_for(time);
        rig.cron();
        Vec::from_iter(
            rig.alerts().into_iter().map(|(kind, is_opening)| (kind == TroubleKind::SourceRefusing, is_opening)),
        )
    };
    assert_eq!((alerts_after(0, MINUTE), alerts_after(2, HOUR)), (vec![], vec![]));
    assert_eq!(alerts_after(1, 15 * SECOND), [(true, true)]);
    rig.world.crash(&rig.control());
    rig.run_for(DAY);
    assert_eq!(rig.control().disk.alarm.get(), None, "an open alert keeps no alarm going");
    rig.send(1);
    rig.run_for(5 * SECOND);
    assert_eq!(rig.alerts()[1..], [(TroubleKind::SourceRefusing, false)], "the recovery does not wait for the cron");
    rig.run_for(MINUTE);
    assert_eq!((alerts_after(3, 30 * MINUTE).len(), alerts_after(1, 30 * MINUTE).len()), (2, 3));
}

#[wasm_bindgen_test(unsupported = test)]
fn one_signed_request_that_a_quiet_source_refuses_is_announced_after_a_quarter_of_an_hour() {
    let rig = Rig::new();
    rig.send(1);
    rig.run_for(MINUTE);
    refuse_for(&rig, 1, &Problem::new(ProblemCode::Core(Code::SignatureMismatch), "No signature matches."));
    for (time, alerts) in [(14 * MINUTE, 0), (MINUTE, 1)] {
        rig.run_for(time);
        rig.cron();
        assert_eq!(rig.alerts().len(), alerts);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_source_that_has_only_ever_refused_recovers_with_its_first_event() {
    let rig = Rig::new();
    refuse(&rig, 1);
    rig.run_for(MINUTE);
    rig.send(1);
    rig.run_for(5 * SECOND);
    assert_eq!(rig.alerts(), [(TroubleKind::SourceRefusing, true), (TroubleKind::SourceRefusing, false)]);
}

/// Alarms come a little late here, so that one that is set for now, again and again, still lets time pass.
fn control_requests_in(rig: &Rig, time: Millis) -> usize {
    rig.world.weather.set(Weather { latency: 20, ..Weather::default() });
    let before = rig.control().requests.get();
    rig.run_for(time);
    rig.control().requests.get() - before
}

#[wasm_bindgen_test(unsupported = test)]
fn an_alert_that_cannot_be_saved_is_tried_every_fifteen_seconds() {
    let rig = Rig::new();
    rig.send(1);
    refuse(&rig, 50);
    rig.send(1);
    rig.run_for(MINUTE);
    let disk = &rig.control().disk;
    disk.cap.set(disk.bytes());
    (0..).find(|bytes| storage::save(disk, "padding", &"x".repeat(*bytes)).is_err());
    assert_eq!(control_requests_in(&rig, 10 * MINUTE), 40);
    assert_eq!(rig.alerts(), [(TroubleKind::RefusalSpike, true)]);
    disk.cap.set(rig.world.cap());
    rig.run_for(16 * SECOND);
    assert_eq!(rig.alerts()[1..], [(TroubleKind::RefusalSpike, false)]);
}

#[wasm_bindgen_test(unsupported = test)]
fn refusals_just_after_an_event_do_not_keep_a_restarted_control_object_busy() {
    let rig = Rig::new();
    rig.send(1);
    rig.run_for(1);
    refuse(&rig, 3);
    rig.run_for(SECOND);
    rig.call_control(GetSources).unwrap();
    rig.world.crash(&rig.control());
    refuse(&rig, 1);
    assert!(control_requests_in(&rig, 5 * SECOND) <= 1);
    rig.run_for(15 * SECOND);
    assert_eq!(rig.alerts(), [(TroubleKind::SourceRefusing, true)]);
}
