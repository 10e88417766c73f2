//! Seeded histories of publishing, among crashes, lost calls, failed statements and customers that swap their uids.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;
use hooksieve::relay::sending_api::Learnt;
use hooksieve::relay::{DAY, HOUR, SECOND};
use serde_json::{Value, json};

use super::customers::Request;
use super::rig::Rig;
use crate::simulation::origin::Reply;
use crate::simulation::world::{Settings, Weather, World};

const HISTORIES: u64 = 30;
const MESSAGES: usize = 60;

/// Each is also the name of the server of the customer who has it first.
const UIDS: [&str; 3] = ["ash", "birch", "cedar"];

#[test]
fn whatever_fails_each_acknowledged_message_reaches_its_own_customer_under_one_id() {
    let count = std::env::var("HISTORIES").map_or(HISTORIES, |count| count.parse().unwrap());
    let failed_requests: usize = (0..count).map(history).sum();
    assert!(failed_requests > MESSAGES, "only {failed_requests} requests met a fault");
}

/// Returns how many requests had to be made again.
fn history(seed: u64) -> usize {
    let rig = Rig { world: World::new(Settings::default(), Rng::with_seed(seed)) };
    let (world, objects) = (&rig.world, UIDS.map(|uid| rig.add_customer(uid)));
    let ids = BTreeMap::from(UIDS.map(|uid| (uid, rig.get(&format!("/app/{uid}"))["id"].as_str().unwrap().to_owned())));
    for uid in UIDS {
        let luck = Rc::downgrade(world);
        world.origins.set(uid, move |_| Reply::after(300, if luck.upgrade().unwrap().chance(0.3) { 500 } else { 200 }));
    }
    let set_faults = |weather: Weather, failure_chance| {
        world.weather.set(weather);
        world.all_objects().iter().for_each(|object| object.disk.failure_chance.set(failure_chance));
    };
    set_faults(Weather { latency: 50, loss: 0.15, delay: 0.1, ..Weather::default() }, 0.01);

    let (isolates, mut failed_requests) = (Rc::new([Learnt::default(), Learnt::default()]), 0);
    let mut insist = |request: Request| -> Value {
        let request = Rc::new(request);
        for _ in 0..200 {
            let (it, request, isolates) = (world.clone(), request.clone(), isolates.clone());
            match world.clock.finish(async move { request.send(&it, it.pick(isolates.iter())).await }) {
                Ok(answer) => return answer,
                Err(problem) => assert_eq!(problem.status, 503, "history {seed}: {problem:?}"),
            }
            failed_requests += 1;
        }
        panic!("history {seed}: {} never succeeded", request.path)
    };

    let (mut servers, mut expected) = (BTreeMap::from(UIDS.map(|uid| (uid, uid))), BTreeSet::new());
    for n in 0..MESSAGES {
        let uid = world.pick(UIDS);
        let key = if world.chance(0.5) { format!("key-{n}") } else { format!("auto_{n:036}") };
        let mut request = Request::publish(uid, n).with_key(&key);
        request.body["eventId"] = world.pick([Value::Null, json!(key), json!(format!("event-{n}"))]);
        expected.insert((servers[uid].to_owned(), n, insist(request)["id"].as_str().unwrap().to_owned()));

        if world.chance(0.2) {
            world.crash(&world.pick(world.all_objects()));
        }
        if let Some(other) = Some(world.pick(UIDS)).filter(|other| *other != uid && world.chance(0.15)) {
            for (customer, to) in [(servers[uid], "spare"), (servers[other], uid), (servers[uid], other)] {
                insist(Request::new("PATCH", &format!("/app/{}", ids[customer]), json!({ "uid": to })));
            }
            servers.extend([(uid, servers[other]), (other, servers[uid])]);
        }
        rig.run_for(world.between(0..=2 * SECOND));
    }

    set_faults(Weather::default(), 0.0);
    world.origins.clear();
    rig.run_with_cron(DAY, HOUR);
    let visits = world.origins.visits.take().into_iter();
    let seen = BTreeSet::from_iter(visits.map(|visit| (visit.endpoint, visit.event, visit.webhook_id)));
    let (lost, stray) = (Vec::from_iter(expected.difference(&seen)), Vec::from_iter(seen.difference(&expected)));
    assert_eq!((lost, stray), (vec![], vec![]), "history {seed}");
    for uid in UIDS {
        let messages = rig.get(&format!("/app/{uid}/msg?limit=250"))["data"].take();
        assert!(messages.as_array().unwrap().iter().all(|one| one["deliveryStatus"] == "success"), "history {seed}");
    }

    rig.run_with_cron(40 * DAY, 12 * HOUR);
    objects.iter().for_each(|object| object.requests.set(0));
    rig.run_with_cron(40 * DAY, DAY);
    for object in objects {
        assert_eq!((object.disk.rows().events.len(), object.requests.get()), (0, 0), "history {seed}");
    }
    failed_requests
}
