//! Does the waiting for a shard's engine: its calls, its timers and its errands.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_channel::oneshot;
use worker::js_sys::Uint8Array;
use worker::web_sys::Response;

use super::stored_body::SqlBody;
use crate::edge::lease::{self, Lease};
use crate::edge::object::ObjectState;
use crate::edge::sql::Sql;
use crate::edge::streams::StreamReader;
use crate::edge::stubs::Stubs;
use crate::edge::wire::{self, Part};
use crate::edge::{host, http, outbound};
use crate::relay::attempt::Outcome;
use crate::relay::calls::{Carry, GetBody, ToShard};
use crate::relay::courier::ReportReader;
use crate::relay::memory::{Need, Pool};
use crate::relay::network::{CallError, Network};
use crate::relay::placement::ShardName;
use crate::relay::shard::{ControlErrand, Engine, Errand, Next, TripEnd, TripId, Turn};
use crate::relay::{Millis, Result, Seq};

/// A line of a courier's report is usually far shorter.
const REPORT_READ_BYTES: usize = 2048;

pub struct Driver {
    engine: RefCell<Engine<Sql>>,
    state: ObjectState,
    stubs: Stubs,
    /// For the bodies of its attempts.
    lease: Lease,
    /// Ends the run's wait between two turns.
    end_wait: Cell<Option<oneshot::Sender<()>>>,
}

impl Driver {
    pub fn new(engine: Engine<Sql>, state: ObjectState, stubs: Stubs) -> Self {
        Self { engine: RefCell::new(engine), state, stubs, lease: Lease::empty(), end_wait: Cell::new(None) }
    }

    pub async fn restore_alarm(&self) -> Result<()> {
        let stored = Sql::of(&self.state).alarm().await?;
        self.tell(|engine, now| engine.restore_alarm(stored, now))
    }

    pub async fn answer(&self, call: &ToShard, bodies: &Uint8Array) -> Result<Response> {
        if let ToShard::GetBody(GetBody(seq)) = call {
            return self.body_response(*seq);
        }
        if let Some(time) = call.wait_for_senders() {
            host::sleep(time).await;
        }
        let enrolments = self.engine.borrow().enrolments(call);
        for enrolment in enrolments {
            let assignment = self.stubs.call_control(&enrolment).await?;
            self.tell(|engine, now| engine.assign(assignment, now))?;
        }
        let (answer, errand) =
            self.tell(|engine, now| (engine.answer(call, bodies, now), engine.errand_before_answering()));
        if let Some(errand) = errand {
            self.call_control(errand).await;
        }
        match call {
            ToShard::Store(_) | ToShard::StoreGroup(_) | ToShard::Publish(_) => wire::answer_in_header(&answer?),
            _ => wire::answer(&answer?),
        }
    }

    pub async fn run(self: Rc<Self>) -> Result<()> {
        self.engine.borrow_mut().begin_run(host::now());
        loop {
            let Turn { errands, log, next } = self.engine.borrow_mut().turn(lease::free(Pool::Deliveries), host::now());
            self.lease.take(Need::whole(Pool::Deliveries, self.engine.borrow().bytes_in_flight()));
            host::log(log);
            for errand in errands {
                self.state.spawn(self.clone().run_errand(errand));
            }
            let until = match next {
                Next::WaitUntil(time) => time,
                Next::End(armed) => return armed,
            };
            let (end_wait, ended) = oneshot::channel();
            self.end_wait.set(Some(end_wait));
            host::within(until - host::now(), ended).await;
            let linger = self.engine.borrow().linger();
            if let Some(time) = linger {
                host::sleep(time).await;
            }
        }
    }

    /// Gives the engine some news, and has the run take its next turn if the engine now wants one.
    fn tell<R>(&self, news: impl FnOnce(&mut Engine<Sql>, Millis) -> R) -> R {
        let mut engine = self.engine.borrow_mut();
        let result = news(&mut engine, host::now());
        if engine.wants_turn()
            && let Some(end_wait) = self.end_wait.take()
        {
            let _ = end_wait.send(());
        }
        result
    }

    async fn run_errand(self: Rc<Self>, errand: Errand<SqlBody>) {
        match errand {
            Errand::Send { flight, post, body } => {
                let outcome = match body.into_js() {
                    Ok(body) => outbound::deliver(&self.stubs.env, &post, &body, None).await,
                    Err(problem) => Outcome::unanswered(problem.message, host::now(), 0),
                };
                self.tell(|engine, _| engine.handle_outcome(flight, outcome));
            }
            Errand::Carry { trip, courier, call, bodies } => {
                let end = self.follow_trip(trip, &courier, call, bodies).await;
                self.tell(|engine, now| engine.handle_trip_end(trip, end, now));
            }
            Errand::Control(errand) => self.call_control(errand).await,
        }
    }

    async fn call_control(&self, errand: ControlErrand) {
        let answer = errand.run(&self.stubs).await;
        self.tell(|engine, now| engine.handle_control_answer(answer, now));
    }

    async fn follow_trip(&self, trip: TripId, courier: &ShardName, call: Carry, bodies: Vec<SqlBody>) -> TripEnd {
        let answer = self.stubs.stream(courier, &call, bodies.iter().filter_map(SqlBody::whole).map(Part::InJs)).await;
        // The message had copies of them.
        for body in bodies.iter().filter_map(SqlBody::whole) {
            host::discard(body);
        }
        let response = match answer {
            Ok(response) => response,
            Err(CallError::Refused(_)) => return TripEnd::Refused,
            Err(CallError::Unanswered(_)) => return TripEnd::Closed,
        };
        self.tell(|engine, _| engine.handle_trip_accepted(trip));
        if let Some(Ok(reader)) = response.body().map(|stream| StreamReader::of(&stream))
            && host::within(call.0.longest_time(), self.read_reports(trip, &reader)).await != Some(Ok(()))
        {
            reader.cancel();
        }
        TripEnd::Closed
    }

    async fn read_reports(&self, trip: TripId, reader: &StreamReader) -> Result<()> {
        let mut reports = ReportReader::default();
        loop {
            let chunk = reader.read(1, REPORT_READ_BYTES).await?.to_vec();
            if chunk.is_empty() {
                return Ok(());
            }
            for report in reports.read(&chunk)? {
                self.tell(|engine, now| engine.handle_courier_report(trip, report, now));
            }
        }
    }

    fn body_response(&self, seq: Seq) -> Result<Response> {
        let parcel = self.engine.borrow().parcel(seq)?;
        let content_type = parcel.content_type.as_deref().unwrap_or("application/octet-stream");
        let headers = [("content-type", content_type), ("content-disposition", "attachment")];
        http::private(200, &parcel.body.into_js()?, &headers)
    }
}
