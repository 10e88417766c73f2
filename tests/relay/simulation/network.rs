//! Carries calls in their real wire form. It loses some and holds up others, so that later ones overtake them.

use std::rc::Rc;

use futures_channel::oneshot;
use hooksieve::relay::calls::{self, Call, ControlCall, Patience, Publish, ShardCall, Store, StoreGroup};
use hooksieve::relay::event::{Deposit, Receipt};
use hooksieve::relay::network::{CallError, Called, Network};
use hooksieve::relay::placement::ShardName;
use hooksieve::relay::{Millis, Problem, SECOND};
use serde::de::DeserializeOwned;

use super::clock::OUTSIDE;
use super::object::Address;
use super::world::World;

/// Longer than any caller waits that gives up, so that a call can arrive after that.
pub const LONGEST_DELAY: Millis = 6 * SECOND;

pub struct Link(pub Rc<World>);

/// Those that wait for one shard at the same moment go in one call.
pub struct WaitingDeposit {
    deposit: Deposit,
    bodies: Vec<u8>,
    receipt: oneshot::Sender<Called<Receipt>>,
}

impl World {
    pub fn link(self: &Rc<Self>) -> Link {
        Link(self.clone())
    }

    /// One way. Says whether the message arrived.
    pub async fn travel(&self) -> bool {
        let weather = self.weather.get();
        if self.chance(weather.delay) {
            self.note("message delayed");
            self.clock.sleep(self.between(0..=LONGEST_DELAY)).await;
        } else {
            self.clock.sleep(self.latency()).await;
        }
        let is_lost = self.chance(weather.loss);
        if is_lost {
            self.note("message lost");
        }
        !is_lost
    }

    async fn exchange(self: Rc<Self>, address: Address, line: Vec<u8>, bodies: Vec<u8>) -> Called<String> {
        let object = self.object(&address);
        if !self.travel().await || object.is_cut_off.get() {
            return Err(unanswered());
        }
        let answer = self.serve(&object, line, bodies).await.ok_or_else(unanswered)?;
        if self.travel().await && !object.loses_answers.get() {
            answer.map_err(CallError::Refused)
        } else {
            Err(unanswered())
        }
    }
}

impl Link {
    async fn store_together(&self, to: Address, group: Vec<WaitingDeposit>) {
        let bodies: Vec<_> = group.iter().flat_map(|waiting| &waiting.bodies).copied().collect();
        let deposits: Vec<_> = group.iter().map(|waiting| waiting.deposit.clone()).collect();
        let receipts = if let [deposit @ Deposit { publication: None, .. }] = deposits.as_slice() {
            vec![self.send(to, &Store(deposit.clone()), &bodies).await]
        } else {
            self.0.note("group of deposits");
            let answer = match deposits[0].publication {
                Some(_) => self.send(to, &Publish(deposits), &bodies).await,
                None => self.send(to, &StoreGroup(deposits), &bodies).await,
            };
            match answer {
                Ok(receipts) => receipts.into_iter().map(|receipt| receipt.map_err(CallError::Refused)).collect(),
                Err(error) => vec![Err(error); group.len()],
            }
        };
        for (waiting, receipt) in group.into_iter().zip(receipts) {
            waiting.receipt.send(receipt).unwrap();
        }
    }

    async fn send<C: Call<Answer: DeserializeOwned>>(&self, to: Address, call: &C, bodies: &[u8]) -> Called<C::Answer> {
        let (clock, line) = (&self.0.clock, calls::encode(call)?);
        let mut waits = if let Patience::Repeats(waits) = C::PATIENCE { waits.iter() } else { [].iter() };
        loop {
            // A call goes on though its caller gives up or crashes.
            let exchange = clock.spawn(OUTSIDE, self.0.clone().exchange(to.clone(), line.clone(), bodies.into()));
            let answer = match C::PATIENCE {
                Patience::GivesUpAfter(limit) => clock.within(limit, exchange).await.ok_or_else(unanswered)?,
                _ => exchange.await,
            };
            match (answer.unwrap(), waits.next()) {
                (Err(CallError::Unanswered(_)), Some(wait)) => clock.sleep(*wait).await,
                (answer, _) => return Ok(serde_json::from_str(&answer?).unwrap()),
            }
        }
    }
}

impl Network for Link {
    async fn call<C: ShardCall>(&self, shard: &ShardName, call: &C) -> Called<C::Answer> {
        self.send(Address::Shard(shard.clone()), call, &[]).await
    }

    async fn call_control<C: ControlCall>(&self, call: &C) -> Called<C::Answer> {
        self.send(Address::Control, call, &[]).await
    }

    async fn store(&self, deposit: Deposit, bodies: &[&[u8]]) -> Called<Receipt> {
        let (world, shard, (receipt, received)) = (&self.0, deposit.shard.clone(), oneshot::channel());
        let waiting = WaitingDeposit { deposit, bodies: bodies.concat(), receipt };
        world.waiting_deposits.borrow_mut().entry(shard.clone()).or_default().push(waiting);
        world.clock.sleep(world.latency()).await;
        let group = world.waiting_deposits.borrow_mut().remove(&shard).unwrap_or_default();
        if !group.is_empty() {
            let link = world.link();
            world.clock.detach(OUTSIDE, async move { link.store_together(Address::Shard(shard), group).await });
        }
        received.await.unwrap()
    }
}

fn unanswered() -> CallError {
    CallError::Unanswered(Problem::unavailable("No answer came."))
}
