//! `/api` and `/health`, as docs/openapi.json describes them.

mod email;
mod endpoints;
mod events;
mod health;
mod overview;
mod replays;
mod stats;

use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_json::json;
use worker::web_sys::Response;

use super::body;
use super::http::{self, Invocation};
use super::stubs::Stubs;
use crate::relay::calls::{ControlCall, GetDirectory, ShardCall};
use crate::relay::fields::Fields;
use crate::relay::network::{Network, each};
use crate::relay::placement::ShardName;
use crate::relay::summary::Directory;
use crate::relay::{Problem, Result, ShardNumber};

const MAX_BODY_BYTES: usize = 64 * 1024;

type Handler = for<'a> fn(&'a ApiRequest<'a>, Fields) -> LocalBoxFuture<'a, Result<Response>>;

macro_rules! routes {
    ($($method:ident $path:literal $handler:path;)+) => {
        &[$((stringify!($method), $path, |request, fields| Box::pin($handler(request, fields)))),+]
    };
}

const ROUTES: &[(&str, &str, Handler)] = routes! {
    GET "/api/endpoints" endpoints::list;
    GET "/api/endpoints/{name}" endpoints::get;
    PUT "/api/endpoints/{name}" endpoints::put;
    PATCH "/api/endpoints/{name}" endpoints::patch;
    DELETE "/api/endpoints/{name}" endpoints::delete;
    POST "/api/endpoints/{name}/rotate" endpoints::rotate;
    POST "/api/endpoints/{name}/test" endpoints::test;
    GET "/api/events" events::list;
    GET "/api/events/{id}" events::get;
    GET "/api/events/{id}/body" events::body;
    POST "/api/events/{id}/replay" events::replay;
    POST "/api/replays/count" replays::count;
    GET "/api/replays" replays::list;
    POST "/api/replays" replays::start;
    GET "/api/replays/{id}" replays::get;
    GET "/api/sources" overview::sources;
    GET "/api/refusals" overview::refusals;
    GET "/api/alerts" overview::alerts;
    GET "/api/stats" stats::json;
    GET "/api/metrics" stats::prometheus;
    GET "/api/messages" email::messages;
    GET "/api/messages/{id}" email::message;
    GET "/api/suppressions" email::suppressions;
    GET "/api/suppressions.csv" email::export;
    GET "/api/suppressions/{address}" email::suppression;
    PUT "/api/suppressions/{address}" email::suppress;
    DELETE "/api/suppressions/{address}" email::unsuppress;
};

/// An authorised request. Its handler also gets its fields: a GET's from the query, and any other's from the body.
struct ApiRequest<'a> {
    invocation: &'a Invocation,
    stubs: Stubs,
    /// What stood for the `{...}` in the route.
    name: String,
}

pub async fn serve(invocation: &Invocation, path: &str) -> Result<Response> {
    if path == "/health" {
        return health::check(invocation).await;
    }
    if path != "/api" && !path.starts_with("/api/") {
        return Err(Problem::not_found("route"));
    }
    if let Err(problem) = authorise(invocation) {
        return http::failure(&problem, &[("www-authenticate", "Bearer")]);
    }
    let routes: Vec<_> = ROUTES.iter().filter_map(|route| Some((route, capture(route.1, path)?))).collect();
    let Some(((_, _, handler), name)) = routes.iter().find(|((method, ..), _)| *method == invocation.method) else {
        let methods: Vec<_> = routes.iter().map(|((method, ..), _)| *method).collect();
        return if methods.is_empty() {
            Err(Problem::not_found("route"))
        } else {
            http::wrong_method(&methods.join(", "))
        };
    };
    let mut fields = Fields::from_query(invocation.query())?;
    if invocation.method != "GET" {
        fields.finish()?;
        fields = Fields::from_json(&body::of_request(invocation, MAX_BODY_BYTES).await?.bytes)?;
    }
    handler(&ApiRequest { invocation, stubs: invocation.stubs(), name: http::decoded(name).into() }, fields).await
}

fn authorise(invocation: &Invocation) -> Result<()> {
    invocation.config.authorise(invocation.header("authorization"))
}

/// If `path` fits the route, the segment that stands for its `{...}`, or nothing where it has none.
fn capture<'a>(route: &str, path: &'a str) -> Option<&'a str> {
    let Some((before, rest)) = route.split_once('{') else { return (route == path).then_some("") };
    let segment = path.strip_prefix(before)?.strip_suffix(rest.split_once('}')?.1)?;
    (!segment.is_empty() && !segment.contains('/')).then_some(segment)
}

impl ApiRequest<'_> {
    async fn control<C: ControlCall>(&self, call: C) -> Result<C::Answer> {
        Ok(self.stubs.call_control(&call).await?)
    }

    async fn directory(&self) -> Result<Directory> {
        self.control(GetDirectory).await
    }

    /// Fails if any shard does, since a partial answer would pass for a whole one.
    async fn ask_each<C: ShardCall>(
        &self,
        shards: &[(ShardNumber, &ShardName)],
        call_for: impl Fn(ShardNumber) -> C,
    ) -> Result<Vec<C::Answer>> {
        let calls = shards.iter().map(async |(number, shard)| Ok(self.stubs.call(shard, &call_for(*number)).await?));
        each(calls).await.into_iter().collect()
    }
}

fn ok(body: &impl Serialize) -> Result<Response> {
    http::json(200, body)
}

fn data(items: impl IntoIterator<Item = impl Serialize>) -> Result<Response> {
    ok(&json!({ "data": Vec::from_iter(items) }))
}

fn no_content() -> Result<Response> {
    http::private(204, &wasm_bindgen::JsValue::NULL, &[])
}
