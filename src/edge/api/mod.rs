//! `/api` and `/health`, as docs/openapi.json describes them.

mod email;
mod endpoints;
mod events;
mod health;
mod overview;
mod replays;
mod stats;

use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use worker::web_sys::Response;

use super::http::{self, Incoming};
use super::message::{self, ControlCall, Directory, ShardCall};
use super::{Result, body};
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::registry::ShardName;
use crate::relay::{Problem, ShardNumber};

const MAX_BODY_BYTES: usize = 64 * 1024;

type Handler = for<'a> fn(&'a Call<'a>, Fields) -> LocalBoxFuture<'a, Result<Response>>;

macro_rules! routes {
    ($($method:ident $path:literal $handler:path;)+) => {
        &[$((stringify!($method), $path, |call, fields| Box::pin($handler(call, fields)))),+]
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
struct Call<'a> {
    incoming: &'a Incoming,
    /// What stood for the `{...}` in the route.
    name: String,
}

pub async fn serve(incoming: &Incoming, path: &str) -> Result<Response> {
    if path == "/health" {
        return health::check(incoming).await;
    }
    if path != "/api" && !path.starts_with("/api/") {
        return Err(Problem::not_found("route"));
    }
    if let Err(problem) = authorise(incoming) {
        return http::failure(&problem, &[("www-authenticate", "Bearer")]);
    }
    let routes: Vec<_> = ROUTES.iter().filter_map(|route| Some((route, capture(route.1, path)?))).collect();
    let Some(((_, _, handler), name)) = routes.iter().find(|((method, ..), _)| *method == incoming.method) else {
        let methods: Vec<_> = routes.iter().map(|((method, ..), _)| *method).collect();
        return if methods.is_empty() {
            Err(Problem::not_found("route"))
        } else {
            http::wrong_method(&methods.join(", "))
        };
    };
    let mut fields = Fields::from_query(incoming.query())?;
    if incoming.method != "GET" {
        fields.finish()?;
        fields = Fields::from_json(&body::of_request(incoming, MAX_BODY_BYTES).await?.bytes)?;
    }
    handler(&Call { incoming, name: http::decoded(name).into() }, fields).await
}

fn authorise(incoming: &Incoming) -> Result<()> {
    let Some(expected) = &incoming.config.admin_token else {
        return Err(Problem::new(
            401,
            "admin_token_unset",
            "The API is closed. Run `wrangler secret put ADMIN_TOKEN`.",
        ));
    };
    let credentials = incoming.header("authorization").and_then(|header| header.split_once(' '));
    let given =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim());
    // Hashed first, so that not even the token's length shows in the time taken.
    match bool::from(Sha256::digest(given)[..].ct_eq(&Sha256::digest(expected)[..])) {
        true => Ok(()),
        false => Err(Problem::new(401, "unauthorized", "Send the admin token as `Authorization: Bearer <token>`.")),
    }
}

/// If `path` fits the route, the segment that stands for its `{...}`, or nothing where it has none.
fn capture<'a>(route: &str, path: &'a str) -> Option<&'a str> {
    let Some((before, rest)) = route.split_once('{') else { return (route == path).then_some("") };
    let segment = path.strip_prefix(before)?.strip_suffix(rest.split_once('}')?.1)?;
    (!segment.is_empty() && !segment.contains('/')).then_some(segment)
}

impl Call<'_> {
    async fn control<T: DeserializeOwned>(&self, call: ControlCall) -> Result<T> {
        message::to_control(&self.incoming.env, &call).await
    }

    async fn directory(&self) -> Result<Directory> {
        self.control(ControlCall::Directory).await
    }

    /// Fails if any shard does, since a partial answer would pass for a whole one.
    async fn ask<T: DeserializeOwned>(
        &self,
        shards: &[(ShardNumber, &ShardName)],
        call: impl Fn(ShardNumber) -> ShardCall,
    ) -> Result<Vec<T>> {
        let calls = shards
            .iter()
            .map(async |(number, shard)| message::to_shard(&self.incoming.env, shard, &call(*number)).await);
        message::each(calls).await.into_iter().collect()
    }
}

impl Directory {
    fn shards_for(&self, filter: &Filter) -> Vec<(ShardNumber, &ShardName)> {
        (0..).zip(&self.shards).filter(|(_, shard)| filter.includes_source(&shard.source)).collect()
    }
}

fn ok(body: &Value) -> Result<Response> {
    http::json(200, body)
}

fn data(items: impl IntoIterator<Item = Value>) -> Result<Response> {
    ok(&json!({ "data": Value::from_iter(items) }))
}

fn no_content() -> Result<Response> {
    http::private(204, &wasm_bindgen::JsValue::NULL, &[])
}
