//! Couriers, which behave as `src/edge/courier.rs` does unless they refuse, fall silent or are cut off.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures_util::future::{AbortHandle, abortable, join_all};
use hooksieve::relay::Millis;
use hooksieve::relay::attempt::Outcome;
use hooksieve::relay::calls::{self, Carry, ToShard};
use hooksieve::relay::courier::{BodyPlace, CourierReport, Load};
use hooksieve::relay::placement::ShardName;

use super::clock::OUTSIDE;
use super::judge::Ticket;
use super::object::Address;
use super::world::World;

#[derive(Default)]
pub struct Courier {
    engine_started_at: Cell<Millis>,
    open: RefCell<Vec<(u64, AbortHandle)>>,
}

pub enum Reception {
    Accepted(UnboundedReceiver<Vec<u8>>),
    Refused,
    Unanswered,
}

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    Refuses,
    /// It makes its requests, and keeps its answer open without a word.
    FallsSilent,
    /// Its answer ends in the middle of the first line, while its other requests go on.
    IsCutOff,
    /// It reports that it did not make the requests.
    Fails,
}

impl World {
    pub async fn call_courier(
        self: Rc<Self>,
        name: ShardName,
        line: Vec<u8>,
        bodies: Vec<u8>,
        tickets: Vec<Ticket>,
    ) -> Reception {
        let ToShard::Carry(Carry(load)) = calls::decode(&line).unwrap() else { panic!("a courier got another call") };
        let trouble = self.courier_trouble();
        if !self.travel().await {
            return Reception::Unanswered;
        }
        if trouble == Some(Trouble::Refuses) {
            return Reception::Refused;
        }
        self.note("trip");
        let courier = self.couriers.borrow_mut().entry(name).or_default().clone();
        if courier.engine_started_at.replace(load.engine_started_at) != load.engine_started_at {
            for (_, request) in courier.open.take() {
                request.abort();
            }
        }
        let ((answer, chunks), world) = (mpsc::unbounded(), self.clone());
        self.clock.detach(OUTSIDE, async move {
            let requests = tickets.iter().enumerate().map(async |(index, ticket)| {
                let outcome = match trouble {
                    Some(Trouble::Fails) => None,
                    _ => world.carry(&courier, &load, index, &bodies, ticket).await,
                };
                report(&answer, CourierReport { index, outcome }, trouble);
            });
            join_all(requests).await;
            if trouble == Some(Trouble::FallsSilent) {
                world.clock.sleep(2 * load.longest_time()).await;
            }
        });
        if self.travel().await { Reception::Accepted(chunks) } else { Reception::Unanswered }
    }

    fn courier_trouble(&self) -> Option<Trouble> {
        if !self.chance(self.weather.get().courier_trouble) {
            return None;
        }
        let (trouble, happening) = self.pick([
            (Trouble::Refuses, "courier refused"),
            (Trouble::FallsSilent, "courier fell silent"),
            (Trouble::IsCutOff, "courier cut off"),
            (Trouble::Fails, "courier failed"),
        ]);
        self.note(happening);
        Some(trouble)
    }

    async fn carry(
        self: &Rc<Self>,
        courier: &Courier,
        load: &Load,
        index: usize,
        bodies: &[u8],
        ticket: &Ticket,
    ) -> Option<Outcome> {
        let (item, offset) = (&load.items[index], load.offsets()[index]);
        let body = match item.body {
            BodyPlace::Enclosed(size) => bodies[offset..offset + size].to_vec(),
            BodyPlace::Stored(seq) => {
                self.note("body fetched by courier");
                self.object(&Address::Shard(load.shard.clone()?)).driver.borrow().as_ref()?.body(seq)?
            }
        };
        let (request, handle) = abortable(self.deliver(ticket, &item.post, &body));
        courier.open.borrow_mut().push((ticket.number, handle));
        self.judge.borrow().courier_connected(courier.open.borrow().len());
        let outcome = request.await.ok();
        courier.open.borrow_mut().retain(|(number, _)| *number != ticket.number);
        outcome
    }
}

fn report(answer: &UnboundedSender<Vec<u8>>, report: CourierReport, trouble: Option<Trouble>) {
    if trouble == Some(Trouble::FallsSilent) {
        return;
    }
    let mut line = report.to_line().unwrap();
    let rest = line.split_off(line.len() / 2);
    // The shard may have stopped listening.
    let _ = answer.unbounded_send(line);
    if trouble == Some(Trouble::IsCutOff) {
        answer.close_channel();
    }
    let _ = answer.unbounded_send(rest);
}
