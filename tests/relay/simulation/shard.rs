//! Drives a real `Engine`, as `src/edge/shard/driver.rs` does, and shows the judge all that goes in and out.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_channel::oneshot;
use futures_util::StreamExt;
use hooksieve::Body;
use hooksieve::relay::calls::{self, Call, Carry, Patience, ToShard};
use hooksieve::relay::courier::{LoadItem, ReportReader};
use hooksieve::relay::memory::Pool;
use hooksieve::relay::network::Network;
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::shard::{ControlErrand, Engine, Errand, Next, PAUSE_AFTER_ERROR, TripEnd, TripId, Turn};
use hooksieve::relay::storage::Storage;
use hooksieve::relay::{Millis, Result, Seq};

use super::clock::OUTSIDE;
use super::courier::Reception;
use super::disk::Disk;
use super::judge::{Judge, Ticket};
use super::object::Object;
use super::tables::DiskBody;
use super::world::World;

pub struct Driver {
    world: Rc<World>,
    object: Rc<Object>,
    name: ShardName,
    engine: RefCell<Engine<Disk>>,
    end_wait: Cell<Option<oneshot::Sender<()>>>,
    /// Fetches and calls that await their headers.
    connections: Cell<usize>,
}

pub async fn answer(
    world: &Rc<World>,
    object: &Rc<Object>,
    name: &ShardName,
    line: &[u8],
    bodies: &[u8],
) -> Result<String> {
    let (call, is_waking) = (calls::decode::<ToShard>(line).unwrap(), object.driver.borrow().is_none());
    let driver = open(world, object, name)?;
    if is_waking {
        driver.tell(|engine, now| engine.restore_alarm(object.disk.alarm.get(), now))?;
    }
    let enrolments = driver.engine.borrow().enrolments(&call);
    for enrolment in enrolments {
        let assignment = world.link().call_control(&enrolment).await?;
        driver.tell(|engine, now| engine.assign(assignment, now))?;
    }
    let (answer, errand) = driver.tell(|engine, now| {
        let answer = engine.answer(&call, bodies, now);
        driver.show(|judge| judge.shard_answered(name, &call, &answer, &object.disk));
        (answer, engine.errand_before_answering())
    });
    if let Some(errand) = errand {
        // The platform queues this call if need be. A run must count it, so that no attempt is queued behind it.
        driver.connections.set(driver.connections.get() + 1);
        driver.call_control(errand).await;
    }
    answer
}

pub async fn run(world: &Rc<World>, object: &Rc<Object>, name: &ShardName) -> Result<()> {
    let Ok(driver) = open(world, object, name) else { return object.disk.set_alarm(world.now() + PAUSE_AFTER_ERROR) };
    driver.engine.borrow_mut().begin_run(world.now());
    driver.show(|judge| judge.run_began(name));
    loop {
        let until = match driver.take_turn() {
            Next::WaitUntil(time) => time,
            Next::End(armed) => return armed,
        };
        let (end_wait, ended) = oneshot::channel();
        driver.end_wait.set(Some(end_wait));
        world.clock.within(until - world.now(), ended).await;
        let linger = driver.engine.borrow().linger();
        if let Some(time) = linger {
            world.clock.sleep(if world.weather.get().is_clock_still { 0 } else { time }).await;
        }
    }
}

fn open(world: &Rc<World>, object: &Rc<Object>, name: &ShardName) -> Result<Rc<Driver>> {
    if let Some(driver) = object.driver.borrow().clone() {
        return Ok(driver);
    }
    let engine = Engine::open(object.disk.clone(), world.deployment().config.clone(), world.now())?;
    let driver = Rc::new(Driver {
        world: world.clone(),
        object: object.clone(),
        name: name.clone(),
        engine: RefCell::new(engine),
        end_wait: Cell::new(None),
        connections: Cell::new(0),
    });
    object.driver.replace(Some(driver.clone()));
    Ok(driver)
}

impl Driver {
    pub fn body(&self, seq: Seq) -> Option<Vec<u8>> {
        let body = self.engine.borrow().parcel(seq).ok()?.body;
        Some(body.bytes().to_vec()).filter(|bytes| !bytes.is_empty())
    }

    fn take_turn(self: &Rc<Self>) -> Next {
        let (world, disk) = (&self.world, &self.object.disk);
        let share = if world.weather.get().is_memory_short { 0 } else { Pool::Deliveries.capacity() };
        let free = share.saturating_sub(self.engine.borrow().bytes_in_flight());
        let written_before = disk.usage.borrow().rows_written;
        let Turn { errands, log, next } = self.tell(|engine, now| engine.turn(free, now));
        let has_worked = !errands.is_empty() || disk.usage.borrow().rows_written > written_before;
        self.show(|judge| judge.turn_taken(&self.name, has_worked));
        for errand in errands {
            if self.is_application() { self.start_unjudged(errand) } else { self.start(errand) }
        }
        if let Next::End(Ok(())) = next {
            let has_failed = log.iter().any(|line| line.fields["event"] == "run_failed");
            self.show(|judge| judge.run_ended(&self.name, disk.alarm.get(), has_failed));
        }
        next
    }

    fn tell<R>(&self, news: impl FnOnce(&mut Engine<Disk>, Millis) -> R) -> R {
        let mut engine = self.engine.borrow_mut();
        let result = news(&mut engine, self.world.now());
        self.show(|judge| judge.shard_wrote(&self.name, &self.object.disk));
        self.object.used_at.set(self.world.now());
        if engine.wants_turn()
            && let Some(end_wait) = self.end_wait.take()
        {
            let _ = end_wait.send(());
        }
        result
    }

    fn start(self: &Rc<Self>, errand: Errand<DiskBody>) {
        let (driver, clock, life) = (self.clone(), &self.world.clock, self.object.life.get());
        let mut judge = self.world.judge.borrow_mut();
        self.connections.set(self.connections.get() + 1);
        judge.connected(&self.name, self.connections.get(), matches!(errand, Errand::Send { .. }));
        match errand {
            Errand::Send { flight, post, body } => {
                let ticket = judge.attempt_started(&self.name, &post);
                clock.detach(life, async move {
                    let outcome = driver.world.deliver(&ticket, &post, body.bytes()).await;
                    driver.release_connection();
                    driver.tell(|engine, _| engine.handle_outcome(flight, outcome));
                });
            }
            Errand::Carry { trip, courier, call, bodies } => {
                let start = |item: &LoadItem| judge.attempt_started(&self.name, &item.post);
                let tickets: Vec<_> = call.0.items.iter().map(start).collect();
                let bodies = bodies.iter().flat_map(|body| body.bytes()).copied().collect();
                clock.detach(life, async move {
                    let mut unreported: Vec<_> = tickets.iter().cloned().map(Some).collect();
                    let line = calls::encode(&call).unwrap();
                    let journey = driver.world.clone().call_courier(courier, line, bodies, tickets);
                    let end = driver.follow_trip(trip, &call, journey, &mut unreported).await;
                    for ticket in unreported.iter().flatten() {
                        driver.world.judge.borrow_mut().outcome_lost(ticket);
                    }
                    driver.tell(|engine, now| engine.handle_trip_end(trip, end, now));
                });
            }
            Errand::Control(errand) => clock.detach(life, async move { driver.call_control(errand).await }),
        }
    }

    /// It makes do without couriers, which need the judge's tickets.
    fn start_unjudged(self: &Rc<Self>, errand: Errand<DiskBody>) {
        let driver = self.clone();
        self.world.clock.detach(self.object.life.get(), async move {
            match errand {
                Errand::Send { flight, post, body } => {
                    let outcome = driver.world.deliver_to_customer(&post, body.bytes()).await;
                    driver.tell(|engine, _| engine.handle_outcome(flight, outcome));
                }
                Errand::Carry { trip, .. } => {
                    driver.tell(|engine, now| engine.handle_trip_end(trip, TripEnd::Refused, now))
                }
                Errand::Control(errand) => {
                    let answer = errand.run(&driver.world.link()).await;
                    driver.tell(|engine, now| engine.handle_control_answer(answer, now));
                }
            }
        });
    }

    fn is_application(&self) -> bool {
        self.name.source.starts_with("~app/")
    }

    /// The judge follows only the shards of sources.
    fn show(&self, news: impl FnOnce(&mut Judge)) {
        if !self.is_application() {
            news(&mut self.world.judge.borrow_mut());
        }
    }

    fn release_connection(&self) {
        self.connections.set(self.connections.get() - 1);
    }

    async fn call_control(&self, errand: ControlErrand) {
        let (asked_at, is_for_permits) = (self.world.now(), matches!(errand, ControlErrand::Permits(_)));
        let answer = errand.run(&self.world.link()).await;
        if is_for_permits {
            self.world.judge.borrow_mut().permits_took(self.world.now() - asked_at);
        }
        self.release_connection();
        self.tell(|engine, now| engine.handle_control_answer(answer, now));
    }

    async fn follow_trip(
        &self,
        trip: TripId,
        call: &Carry,
        journey: impl Future<Output = Reception> + 'static,
        unreported: &mut [Option<Ticket>],
    ) -> TripEnd {
        let (clock, Patience::GivesUpAfter(limit)) = (&self.world.clock, Carry::PATIENCE) else { panic!() };
        let reception = clock.within(limit, clock.spawn(OUTSIDE, journey)).await;
        self.release_connection();
        let mut chunks = match reception {
            Some(Ok(Reception::Accepted(chunks))) => chunks,
            Some(Ok(Reception::Refused)) => return TripEnd::Refused,
            _ => return TripEnd::Closed,
        };
        self.tell(|engine, _| engine.handle_trip_accepted(trip));
        let read_reports = async {
            let mut reader = ReportReader::default();
            while let Some(chunk) = chunks.next().await {
                for report in reader.read(&chunk).unwrap() {
                    if let (Some(ticket), None) = (unreported[report.index].take(), &report.outcome) {
                        self.world.judge.borrow_mut().outcome_lost(&ticket);
                    }
                    self.tell(|engine, now| engine.handle_courier_report(trip, report, now));
                }
            }
        };
        clock.within(call.0.longest_time(), read_reports).await;
        TripEnd::Closed
    }
}
