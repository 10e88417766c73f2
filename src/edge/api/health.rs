//! `/health`: whether a webhook that came now could be verified and stored.

use serde_json::json;
use worker::web_sys::Response;

use super::sign_in::holder_of;
use crate::edge::host;
use crate::edge::http::{self, Invocation};
use crate::relay::access::Scope;
use crate::relay::calls::{GetDirectory, ListSuppressions, LookUp, PingControl};
use crate::relay::network::{CallError, Network, each};
use crate::relay::placement::ShardName;
use crate::relay::{Millis, Problem, Result, SECOND};

const TIMEOUT: Millis = 10 * SECOND;

pub async fn check(invocation: &Invocation) -> Result<Response> {
    if !matches!(invocation.method.as_str(), "GET" | "HEAD") {
        return http::wrong_method("GET");
    }
    let may_read = holder_of(invocation).await.is_ok_and(|holder| holder.has(Scope::Read));
    let mut errors = invocation.config.mistakes();
    let mut status = if errors.is_empty() { "ok" } else { "misconfigured" };
    let timed_out = || Err(host::unavailable("The storage did not answer a health check in time."));
    if let Err(problem) = host::within(TIMEOUT, ping_storage(invocation, may_read)).await.unwrap_or_else(timed_out) {
        if errors.is_empty() {
            status = if problem.status == 503 { "unavailable" } else { "misconfigured" };
        }
        if !errors.contains(&problem.message) {
            errors.push(problem.message);
        }
    }
    let mut body = json!({ "status": status });
    for (name, list) in [("errors", errors), ("warnings", invocation.config.warnings())] {
        if may_read && !list.is_empty() {
            body[name] = list.into();
        }
    }
    http::json(if status == "ok" { 200 } else { 503 }, &body)
}

/// Each call counts against a quota, so only a caller with a token can have every shard asked.
async fn ping_storage(invocation: &Invocation, asks_all: bool) -> Result<()> {
    let stubs = invocation.stubs();
    let mut shards = match stubs.call_control(&PingControl).await {
        // The first release does not know that call. These two do its work, and fail as it would.
        Err(CallError::Refused(_)) => {
            stubs.call_control(&ListSuppressions { limit: 1, ..ListSuppressions::default() }).await?;
            stubs.call_control(&GetDirectory).await?.shards
        }
        answer => answer?,
    };
    if shards.is_empty() {
        // Not a source's first shard, which would be placed near the monitor for good.
        shards.push(ShardName { source: "~health".into(), index: 0 });
    }
    shards.truncate(if asks_all { usize::MAX } else { 1 });
    let pings = shards.iter().map(async |shard| {
        let name_it = |problem: Problem| Problem { message: format!("Shard {shard}: {}", problem.message), ..problem };
        // Any release answers a look-up, and must read its storage to do so.
        stubs.call(shard, &LookUp(vec![(String::new(), None)])).await.map(drop).map_err(|error| name_it(error.into()))
    });
    each(pings).await.into_iter().collect()
}
