//! Drives the real `Control`, as `src/edge/control` does.

use std::rc::Rc;

use hooksieve::relay::control::{ALERTS_PER_RUN, CallContext, Control, RETRY_INTERVAL};
use hooksieve::relay::storage::Storage;
use hooksieve::relay::{Result, calls};

use super::disk::Disk;
use super::object::Object;
use super::world::World;

pub async fn answer(world: &Rc<World>, object: &Object, line: &[u8]) -> Result<String> {
    let control = open(world, object)?;
    let context = CallContext {
        now: world.now(),
        random: &|| [7; 32],
        has_service_binding: &|_| false,
        has_queue_binding: &|_| false,
    };
    watched(world, object, control.answer(calls::decode(line).unwrap(), &context, &world.link())).await
}

/// The judge must hear of a change before any shard does.
async fn watched<T>(world: &World, object: &Object, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    std::future::poll_fn(|context| {
        let progress = work.as_mut().poll(context);
        world.judge.borrow_mut().control_wrote(object.disk.take_journal());
        progress
    })
    .await
}

pub async fn run(world: &Rc<World>, object: &Object) -> Result<()> {
    let Ok(control) = open(world, object) else { return object.disk.set_alarm(world.now() + RETRY_INTERVAL) };
    watched(world, object, control.begin_run(&world.link(), world.now())).await;
    for _ in 0..ALERTS_PER_RUN {
        let Some((_, incident)) = control.next_alert() else { break };
        if !world.travel().await {
            break;
        }
        world.origins.alerts.borrow_mut().push(incident.clone());
        if control.note_alert_sent(&incident).is_err() {
            break;
        }
    }
    control.end_run(world.now())
}

fn open(world: &World, object: &Object) -> Result<Rc<Control<Disk>>> {
    if let Some(control) = object.control.borrow().clone() {
        return Ok(control);
    }
    let control = Rc::new(Control::open(object.disk.clone(), world.deployment().config.clone(), world.now())?);
    object.control.replace(Some(control.clone()));
    Ok(control)
}
