//! Passes refusals and set-up tokens to the control object, as often as `relay::ingest::notes` allows.

use std::cell::RefCell;

use crate::edge::host;
use crate::edge::http::Invocation;
use crate::relay::Problem;
use crate::relay::ingest::notes::Notebook;
use crate::relay::network::Network;
use crate::relay::refusals::{Refusal, RefusalCause, SourceRecord};

thread_local! {
    static NOTEBOOK: RefCell<Notebook> = RefCell::default();
}

pub fn refusal(invocation: &Invocation, source: &str, problem: &Problem, causes: Vec<RefusalCause>) {
    note(invocation, source, |record| record.refusals.record(Refusal::new(problem, causes, host::now())));
}

pub fn setup_token(invocation: &Invocation, source: &str, token: &str) {
    note(invocation, source, |record| record.setup_token = Some((token.into(), host::now())));
}

pub fn may_diagnose(body_bytes: usize) -> bool {
    NOTEBOOK.with_borrow_mut(|notebook| notebook.may_diagnose(body_bytes, host::now()))
}

fn note(invocation: &Invocation, source: &str, change: impl FnOnce(&mut SourceRecord)) {
    let now = host::now();
    let Some(flush_at) = NOTEBOOK.with_borrow_mut(|notebook| notebook.note(source, change, now)) else { return };
    let stubs = invocation.stubs();
    invocation.context.wait_until(async move {
        if flush_at > now {
            host::sleep(flush_at - now).await;
        }
        let (call, log) = NOTEBOOK.with_borrow_mut(Notebook::flush);
        host::log(log);
        // A failure is logged where it happens, and these counts are not worth a retry.
        let _ = stubs.call_control(&call).await;
    });
}
