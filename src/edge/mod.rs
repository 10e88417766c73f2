//! The Cloudflare Worker: routes, Durable Objects, SQL and outbound requests. It carries out what `relay` decides.

mod api;
mod body;
mod control;
mod courier;
mod fetcher;
mod groups;
mod host;
mod http;
mod ingest;
mod lease;
mod object;
mod outbound;
mod quarantine;
mod queue;
mod shard;
mod sql;
mod storage;
mod stored_sources;
mod streams;
mod stubs;
mod wire;

use worker::web_sys::{Request, Response};
use worker::{Context, Env, ScheduleContext, ScheduledEvent, event};

use crate::relay::calls::{SweepAll, VisitApplications};
use crate::relay::network::Network;
use http::Invocation;
use stubs::Stubs;

#[event(fetch)]
async fn fetch(request: Request, env: Env, context: Context) -> worker::Result<Response> {
    let invocation = Invocation::new(request, env, context);
    let response = match invocation.path().strip_prefix("/in/").map(String::from) {
        Some(source) => ingest::receive(invocation, &source).await,
        None => api::serve(&invocation, invocation.path()).await,
    };
    Ok(response.or_else(|problem| http::failure(&problem, &[]))?)
}

#[event(scheduled)]
async fn scheduled(_event: ScheduledEvent, env: Env, _context: ScheduleContext) {
    let stubs = Stubs::of(&env);
    // Two calls, since each may make hundreds of its own.
    for error in [stubs.call_control(&SweepAll).await, stubs.call_control(&VisitApplications).await]
        .into_iter()
        .filter_map(Result::err)
    {
        host::log_problem("sweep_failed", &error.into());
    }
}
