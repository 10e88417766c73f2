//! `/health`: whether a webhook that came now could be verified and stored.

use serde_json::json;
use worker::web_sys::Response;

use super::authorise;
use crate::edge::http::{self, Incoming};
use crate::edge::message::{self, ControlCall, ShardCall};
use crate::edge::{Result, host};
use crate::relay::registry::ShardName;
use crate::relay::{Millis, Problem, SECOND};

const TIMEOUT: Millis = 10 * SECOND;

pub async fn check(incoming: &Incoming) -> Result<Response> {
    if !matches!(incoming.method.as_str(), "GET" | "HEAD") {
        return http::wrong_method("GET");
    }
    let is_admin = authorise(incoming).is_ok();
    let mut errors = incoming.config.mistakes();
    let mut status = if errors.is_empty() { "ok" } else { "misconfigured" };
    let timed_out = || Err(host::unavailable("The storage did not answer a health check in time."));
    if let Err(problem) = host::within(TIMEOUT, ping_storage(incoming, is_admin)).await.unwrap_or_else(timed_out) {
        if errors.is_empty() {
            status = if problem.status == 503 { "unavailable" } else { "misconfigured" };
        }
        if !errors.contains(&problem.message) {
            errors.push(problem.message);
        }
    }
    let mut body = json!({ "status": status });
    for (name, list) in [("errors", errors), ("warnings", incoming.config.warnings())] {
        if is_admin && !list.is_empty() {
            body[name] = list.into();
        }
    }
    http::json(if status == "ok" { 200 } else { 503 }, &body)
}

/// Each call counts against a quota, so only the admin can have every shard asked.
async fn ping_storage(incoming: &Incoming, asks_all: bool) -> Result<()> {
    let mut shards: Vec<ShardName> = message::to_control(&incoming.env, &ControlCall::Ping).await?;
    if shards.is_empty() {
        // Not a source's first shard, which would be placed near the monitor for good.
        shards.push(ShardName { source: "~health".into(), index: 0 });
    }
    shards.truncate(if asks_all { usize::MAX } else { 1 });
    let pings = shards.iter().map(async |shard| {
        let name_it = |problem: Problem| Problem {
            message: format!("Shard {}: {}", message::object_name(shard), problem.message),
            ..problem
        };
        message::to_shard::<()>(&incoming.env, shard, &ShardCall::Ping).await.map_err(name_it)
    });
    message::each(pings).await.into_iter().collect()
}
