//! Finds out whose token a request has. `relay::sign_in` has the rules.

use std::cell::RefCell;

use crate::edge::host;
use crate::edge::http::Invocation;
use crate::relay::Result;
use crate::relay::access::Holder;
use crate::relay::calls::GetAccessTokens;
use crate::relay::network::Network;
use crate::relay::sign_in::{Door, Knock, Step, unauthorized};

thread_local! {
    static DOOR: RefCell<Door> = RefCell::default();
}

pub async fn holder_of(invocation: &Invocation) -> Result<Holder> {
    holder_for(invocation, false).await
}

pub async fn holder_for(invocation: &Invocation, is_publishing: bool) -> Result<Holder> {
    let header = invocation.header("authorization");
    let knock =
        DOOR.with_borrow(|door| door.knock(&invocation.config, header, host::now()))?.for_publishing(is_publishing);
    match check(invocation, &knock).await {
        Err(problem) if problem.status >= 500 => {
            DOOR.with_borrow_mut(|door| door.make_do(&knock, host::now())).ok_or(problem)
        }
        answer => answer,
    }
}

async fn check(invocation: &Invocation, knock: &Knock) -> Result<Holder> {
    loop {
        match DOOR.with_borrow_mut(|door| door.next(knock, host::now()))? {
            Step::Admit(holder) => return Ok(holder),
            Step::Refuse(delay) => {
                host::sleep(delay).await;
                return Err(unauthorized());
            }
            Step::Wait(pause) => host::sleep(pause).await,
            Step::Read(reading) => {
                let tokens = invocation.stubs().call_control(&GetAccessTokens).await?;
                DOOR.with_borrow_mut(|door| door.take_list(reading, tokens));
            }
        }
    }
}

pub fn note_revoked(name: &str) {
    DOOR.with_borrow_mut(|door| door.revoke(name));
}
