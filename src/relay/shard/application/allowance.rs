//! How often a customer may ask for things. Each allowance is a number at once, and then one more after each interval.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::relay::sending::routes::ApplicationOperation;
use crate::relay::shard::{Engine, Tables};
use crate::relay::{MINUTE, Millis, Problem, ProblemCode, Result, SECOND, storage};

/// Stored, since an object that sleeps for ten seconds would otherwise forget them.
const RECORD: &str = "allowances";

const REQUESTS: Limit = Limit { what: "requests", at_once: 300, interval: 50 };
const CHANGES: Limit = Limit { what: "changes", at_once: 60, interval: 2 * SECOND };
const NEW_ENDPOINTS: Limit = Limit { what: "new endpoints", at_once: 60, interval: MINUTE };
const RESENDS: Limit = Limit { what: "resends", at_once: 60, interval: 2 * SECOND };
const RECOVERIES: Limit = Limit { what: "recoveries", at_once: 10, interval: MINUTE };
const TESTS: Limit = Limit { what: "tests", at_once: 20, interval: MINUTE };

/// In requests. Statistics read thousands of rows, and the catalogue is in an object that all customers share.
const COST_OF_HEAVY_READ: i64 = 10;

/// A listing costs one more request for each this many deliveries that it examines.
const EXAMINED_PER_REQUEST: usize = 100;

struct Limit {
    what: &'static str,
    at_once: i64,
    interval: Millis,
}

/// When it will be whole again.
#[derive(Default, Serialize, Deserialize)]
pub struct Allowance(Cell<Millis>);

impl Allowance {
    fn spend(&self, cost: i64, Limit { what, at_once, interval }: Limit, now: Millis) -> Result<()> {
        let whole_at = self.0.get().max(now) + cost * interval;
        let wait = whole_at - at_once * interval - now;
        if wait > 0 {
            let advice = format!("Too many {what}. Try again in {} s.", (wait + SECOND - 1) / SECOND);
            return Err(Problem::new(ProblemCode::RateLimited, advice));
        }
        self.0.set(whole_at);
        Ok(())
    }
}

impl<T: Tables> Engine<T> {
    pub(super) fn charge_portal_request(&self, operation: ApplicationOperation, now: Millis) -> Result<()> {
        let cost = match operation {
            // Whoever else has the token must not be able to keep its owner from ending it.
            ApplicationOperation::SignOut => return Ok(()),
            ApplicationOperation::GetStats | ApplicationOperation::AllowCatalogue => COST_OF_HEAVY_READ,
            _ => 1,
        };
        self.portal_requests.spend(cost, REQUESTS, now)
    }

    /// For a request that has been allowed. The next ones wait for it.
    pub(super) fn charge_for_examining(&self, deliveries: usize) {
        let Allowance(whole_at) = &self.portal_requests;
        whole_at.set(whole_at.get() + (deliveries / EXAMINED_PER_REQUEST) as Millis * REQUESTS.interval);
    }

    pub(super) fn charge(&self, operation: ApplicationOperation, is_customer: bool, now: Millis) -> Result<()> {
        use ApplicationOperation::*;
        let limit = match operation {
            SendExample => TESTS,
            _ if !is_customer => return Ok(()),
            Resend => RESENDS,
            Recover => RECOVERIES,
            CreateEndpoint => NEW_ENDPOINTS,
            PutEndpoint | PatchEndpoint | DeleteEndpoint => CHANGES,
            PutHeaders | PatchHeaders | RotateSecret => CHANGES,
            _ => return Ok(()),
        };
        let mut allowances: BTreeMap<String, Allowance> = storage::load(&self.tables, RECORD)?;
        allowances.entry(limit.what.into()).or_default().spend(1, limit, now)?;
        storage::save(&self.tables, RECORD, &allowances)
    }
}
