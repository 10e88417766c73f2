//! Keeps this isolate's copy of the stored sources. `relay::source_book` has the rules.

use std::cell::RefCell;
use std::rc::Rc;

use super::host;
use super::http::Invocation;
use super::stubs::Stubs;
use crate::relay::calls::GetStoredSources;
use crate::relay::config::Config;
use crate::relay::network::{CallError, Called, Network};
use crate::relay::source_book::{LONGEST_WAIT, Reading, SourceBook, Step};
use crate::relay::{Problem, Result};

thread_local! {
    static BOOK: RefCell<SourceBook> = RefCell::default();
}

/// With the stored sources as they were last read.
pub fn config(invocation: &Invocation) -> Rc<Config> {
    BOOK.with_borrow_mut(|book| book.config(&host::config(&invocation.env), host::now()))
}

/// Returns once the copy is new enough to say whether there is such a source, and with which secrets.
pub async fn look_up(invocation: &Invocation, name: &str) -> Result<()> {
    let since = host::now();
    loop {
        match BOOK.with_borrow_mut(|book| book.next(name, since, host::now())) {
            Step::Use(None) => return Ok(()),
            Step::Use(Some(reading)) => {
                let stubs = invocation.stubs();
                invocation.context.wait_until(async move { drop(read(&stubs, reading).await) });
                return Ok(());
            }
            Step::Read(reading) => drop(read(&invocation.stubs(), reading).await),
            Step::Wait(pause) => host::sleep(pause).await,
            Step::Fail => return Err(Problem::unavailable("The source could not be looked up. Try again.")),
        }
    }
}

/// For the API, which is to show a change at once.
pub async fn read_now(stubs: &Stubs) -> Result<()> {
    match read(stubs, BOOK.with_borrow_mut(|book| book.begin_reading(host::now()))).await {
        // Old code does not know the call, and has no such sources.
        Err(CallError::Refused(_)) if revision() == 0 => Ok(()),
        result => Ok(result?),
    }
}

pub fn revision() -> u32 {
    BOOK.with_borrow(SourceBook::revision)
}

async fn read(stubs: &Stubs, reading: Reading) -> Called<()> {
    let timed_out = || Err(host::unavailable("The control object did not give the sources in time.").into());
    let answer = host::within(LONGEST_WAIT, stubs.call_control(&GetStoredSources(reading.known_revision))).await;
    BOOK.with_borrow_mut(|book| {
        let newer = answer.unwrap_or_else(timed_out).inspect_err(|_| book.note_failure(reading))?;
        book.take(reading, newer);
        Ok(())
    })
}
