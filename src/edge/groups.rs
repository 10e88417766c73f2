//! Stores a deposit, in one call with those of other requests where `relay::ingest::groups` says so.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::JsValue;
use worker::js_sys::{Function, Promise};

use super::host;
use super::stubs::Stubs;
use super::wire::Part;
use crate::relay::calls::{Publish, Store, StoreGroup};
use crate::relay::event::{Deposit, Receipt};
use crate::relay::ingest::groups::{Groups, LONGEST_CALL, LONGEST_WAIT, may_share, share_out};
use crate::relay::network::{CallError, Called};
use crate::relay::placement::ShardName;
use crate::relay::{Problem, Result};

thread_local! {
    static GROUPS: RefCell<Groups<Rc<Follower>>> = const { RefCell::new(Groups::new()) };
}

/// A request that waits for another to call the shard.
struct Follower {
    deposit: Deposit,
    bodies: Vec<u8>,
    receipt: RefCell<Option<Called<Receipt>>>,
    /// Resolves a promise of the follower's own making, which the runtime continues in the follower's request. A Rust
    /// channel would continue it in the leader's, where it may not touch its own connection.
    wake: Function,
}

pub async fn store(stubs: &Stubs, deposit: Deposit, bodies: &[&[u8]]) -> Called<Receipt> {
    if !may_share(deposit.events.len(), deposit.body_bytes()) {
        return store_alone(stubs, deposit, bodies).await;
    }
    let is_busy = GROUPS.with_borrow_mut(|groups| groups.is_busy(&deposit.shard, host::now()));
    if is_busy && let Some(receipt) = follow(&deposit, bodies).await {
        return receipt;
    }
    lead(stubs, deposit, bodies, is_busy).await
}

/// `None` if it is to call the shard itself after all.
async fn follow(deposit: &Deposit, bodies: &[&[u8]]) -> Option<Called<Receipt>> {
    let mut wake = None;
    let woken = Promise::new(&mut |resolve, _| wake = Some(resolve));
    let follower = Rc::new(Follower {
        deposit: deposit.clone(),
        bodies: bodies.concat(),
        receipt: RefCell::new(None),
        wake: wake?,
    });
    GROUPS.with_borrow_mut(|groups| groups.join(&deposit.shard, follower.clone()));

    let mut woken = woken.into_future();
    if host::within(LONGEST_WAIT, &mut woken).await.is_none() {
        if GROUPS.with_borrow_mut(|groups| groups.leave(&deposit.shard, |other| Rc::ptr_eq(other, &follower))) {
            return None;
        }
        host::within(LONGEST_CALL, &mut woken).await;
    }
    follower.receipt.take()
}

async fn lead(stubs: &Stubs, deposit: Deposit, bodies: &[&[u8]], has_waited: bool) -> Called<Receipt> {
    let (shard, began_at) = (deposit.shard.clone(), host::now());
    GROUPS.with_borrow_mut(|groups| groups.begin_call(&shard, began_at));
    // Others are likely to have arrived too, and a turn of the event loop lets them join.
    if has_waited {
        host::sleep(0).await;
    }
    let followers = GROUPS.with_borrow_mut(|groups| groups.take_followers(&shard));
    let end_call = || {
        if let Some(next) = GROUPS.with_borrow_mut(|groups| groups.end_call(&shard, began_at)) {
            next.wake();
        }
    };
    if followers.is_empty() {
        let receipt = store_alone(stubs, deposit, bodies).await;
        end_call();
        return receipt;
    }

    let deposits = [&deposit].into_iter().chain(followers.iter().map(|follower| &follower.deposit)).cloned();
    let all_bodies = bodies.iter().copied().chain(followers.iter().map(|follower| follower.bodies.as_slice()));
    let answer = store_together(stubs, &shard, deposits.collect(), all_bodies).await;
    end_call();
    let mut receipts = share_out(answer, followers.len() + 1);
    let own = receipts.next();
    for follower in &followers {
        follower.receipt.replace(receipts.next());
        follower.wake();
    }
    match own {
        Some(receipt) => receipt,
        None => store_alone(stubs, deposit, bodies).await,
    }
}

async fn store_alone(stubs: &Stubs, deposit: Deposit, bodies: &[&[u8]]) -> Called<Receipt> {
    let (shard, bodies) = (deposit.shard.clone(), bodies.iter().copied());
    if deposit.publication.is_none() {
        return stubs.call_with_bodies(&shard, &Store(deposit), bodies.map(Part::InWasm)).await;
    }
    let receipt = store_together(stubs, &shard, vec![deposit], bodies).await?.pop();
    receipt.ok_or_else(|| Problem::unavailable("The application gave no receipt."))?.map_err(CallError::Refused)
}

async fn store_together<'a>(
    stubs: &Stubs,
    shard: &ShardName,
    deposits: Vec<Deposit>,
    bodies: impl Iterator<Item = &'a [u8]>,
) -> Called<Vec<Result<Receipt>>> {
    if deposits.iter().any(|deposit| deposit.publication.is_some()) {
        stubs.call_with_bodies(shard, &Publish(deposits), bodies.map(Part::InWasm)).await
    } else {
        stubs.call_with_bodies(shard, &StoreGroup(deposits), bodies.map(Part::InWasm)).await
    }
}

impl Follower {
    fn wake(&self) {
        // This fails only if its request is gone.
        let _ = self.wake.call0(&JsValue::NULL);
    }
}
