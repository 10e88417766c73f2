//! Takes refused requests to their source's quarantine, and back. `relay::ingest` has the rules for both.

use std::cell::RefCell;
use std::rc::Rc;

use super::{KNOWN_LAYOUTS, keys};
use crate::Request;
use crate::edge::http::Invocation;
use crate::edge::wire::Part;
use crate::edge::{host, stored_sources};
use crate::relay::calls::KeepRequest;
use crate::relay::config::SourceSettings;
use crate::relay::ingest::quarantine::{FullQuarantines, head_of, is_worth_keeping};
use crate::relay::ingest::retry::{Retried, Retry};
use crate::relay::quarantined::{Period, quarantine_name};
use crate::relay::{Problem, Result};

thread_local! {
    static FULL: RefCell<FullQuarantines> = RefCell::default();
}

pub fn wants(source: &str, settings: &SourceSettings, request: &Request, refusal: &Problem) -> bool {
    is_worth_keeping(settings, request, refusal) && !FULL.with_borrow(|full| full.has(source, request.now_ms))
}

/// Before the sender is answered, since it may never try again. It gets its refusal whatever comes of this.
pub async fn keep(invocation: &Invocation, source: &str, request: &Request<'_>, refusal: &Problem) {
    let Some(head) = head_of(request, &invocation.config) else { return };
    let stored = invocation.config.sources.get(source).filter(|_| !invocation.config.is_read_only(source));
    let limits = stored.map(|stored| stored.settings.quarantine);
    let (call, body) = (KeepRequest { source: source.into(), head, code: refusal.code, limits }, request.body.bytes());
    if let Ok(false) = invocation.stubs().call_with_bodies(&quarantine_name(source), &call, [Part::InWasm(body)]).await
    {
        FULL.with_borrow_mut(|full| full.add(source, host::now()));
    }
}

pub async fn retry(invocation: &Invocation, source: &str, period: Period) -> Result<Retried> {
    let (stubs, layouts) = (invocation.stubs(), KNOWN_LAYOUTS.with(Rc::clone));
    if !invocation.config.is_read_only(source) {
        stored_sources::read_now(&stubs).await?;
    }
    let config = stored_sources::config(invocation);
    let retry = Retry::new(&config, source, &layouts, &stubs)?;
    let verify = async |request: &Request| {
        // A key that cannot be fetched may be a forger's, and must not stand in the way of the requests behind it.
        let Ok(certificate) = keys::certificate_for(retry.verifier, request).await else { return Ok(None) };
        let request = Request { certificate: certificate.as_deref(), ..*request };
        match retry.verifier.verify(&request) {
            Ok(verified) => retry.accept(&request, &verified, host::now()).await,
            Err(_) => Ok(None),
        }
    };
    note_room(source);
    retry.run(period, verify).await
}

pub fn note_room(source: &str) {
    FULL.with_borrow_mut(|full| full.remove(source));
}
