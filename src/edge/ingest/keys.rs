//! Fetches certificates and keys, from addresses that the verifier has checked. `relay::ingest::keys` has the rules.

use std::cell::RefCell;
use std::rc::Rc;

use crate::edge::{body, host, outbound};
use crate::relay::ingest::keys::{self, KeyCache, KeySearch, MAX_BYTES, Step, TIMEOUT, Ticket};
use crate::relay::{Millis, Result};
use crate::{Error, Fetch, KeyRequest, Request, Verifier};

thread_local! {
    static CACHE: RefCell<KeyCache> = RefCell::default();
}

/// One attempt to verify a request. It has a ticket if the request fetched the text itself.
pub struct Trial(Option<Ticket>);

/// What is kept, or else what this request or another fetches.
pub async fn next(wanted: &KeyRequest, search: &mut KeySearch<'_>) -> Result<(Rc<str>, Trial)> {
    loop {
        match CACHE.with_borrow_mut(|cache| cache.next(search, host::now()))? {
            Step::Try(text) => return Ok((text, Trial(None))),
            Step::Wait(pause) => host::sleep(pause).await,
            Step::Fetch(ticket) => match download(wanted).await {
                Ok(text) => return Ok((text, Trial(Some(ticket)))),
                Err(failure) => {
                    CACHE.with_borrow_mut(|cache| cache.settle(ticket, Err(failure.clone()), host::now()));
                    return Err(failure);
                }
            },
        }
    }
}

/// The text to verify a request with, for a caller that can afford to verify it once more.
pub async fn certificate_for(verifier: &Verifier, request: &Request<'_>) -> Result<Option<Rc<str>>> {
    let Some(wanted) = verifier.key_request(request)? else { return Ok(None) };
    let mut search = KeySearch::new(&wanted);
    loop {
        let (text, trial) = next(&wanted, &mut search).await?;
        let refusal = verifier.verify(&Request { certificate: Some(&text), ..*request }).err();
        if !trial.calls_for_another(&text, refusal.as_ref()) {
            return Ok(Some(text));
        }
    }
}

impl Trial {
    /// Takes the verdict on the request under `text`, and says whether to go on to the `next` text.
    pub fn calls_for_another(self, text: &Rc<str>, refusal: Option<&Error>) -> bool {
        let Some(ticket) = self.0 else { return refusal.is_some_and(Error::is_unknown_key) };
        CACHE.with_borrow_mut(|cache| cache.settle(ticket, Ok((text, refusal)), host::now()));
        false
    }
}

async fn download(wanted: &KeyRequest) -> Result<Rc<str>> {
    let deadline = host::now() + TIMEOUT;
    match &wanted.sign_in {
        Some(sign_in) => read(&keys::signed_in(&wanted.fetch, &read(sign_in, deadline).await?)?, deadline).await,
        None => read(&wanted.fetch, deadline).await,
    }
}

async fn read(fetch: &Fetch, deadline: Millis) -> Result<Rc<str>> {
    let response = outbound::ask(fetch, deadline - host::now()).await.map_err(|_| keys::unanswered())?;
    let bytes = body::start_of(&response, MAX_BYTES + 1, deadline - host::now()).await.ok_or_else(keys::unanswered)?;
    keys::text_of(response.status(), &bytes)
}
