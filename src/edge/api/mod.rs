//! `/api` and `/health`, as docs/openapi.json describes them.

mod email;
mod endpoints;
mod events;
mod health;
mod overview;
mod replays;
mod stats;
mod suppressions;

use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_json::{Map, Value, json};
use worker::web_sys::Response;

use super::body::{self, LeasedBody};
use super::http::{self, Invocation};
use super::stubs::Stubs;
use crate::relay::calls::{ControlCall, GetDirectory};
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::idempotency::RequestKey;
use crate::relay::listing::Shards;
use crate::relay::network::Network;
use crate::relay::summary::Directory;
use crate::relay::suppression_csv::MAX_IMPORT_BYTES;
use crate::relay::warnings::filter_warnings;
use crate::relay::{Problem, Result};

const MAX_BODY_BYTES: usize = 64 * 1024;

/// Its body is a file, so its fields are in its query.
const IMPORT: (&str, &str) = ("POST", "/api/suppressions/import");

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
    GET "/api/event-types" events::types;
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
    GET "/api/emails" email::by_recipient;
    GET "/api/suppressions" suppressions::list;
    POST "/api/suppressions" suppressions::add_all;
    GET "/api/suppressions.csv" suppressions::export;
    POST "/api/suppressions/check" suppressions::check;
    POST "/api/suppressions/remove" suppressions::remove_all;
    POST "/api/suppressions/import" suppressions::import;
    GET "/api/suppressions/{address}" suppressions::get;
    PUT "/api/suppressions/{address}" suppressions::put;
    PATCH "/api/suppressions/{address}" suppressions::set_note;
    DELETE "/api/suppressions/{address}" suppressions::remove;
};

/// An authorised request. Its handler also gets its fields: a GET's from the query, and any other's from the body.
struct ApiRequest<'a> {
    invocation: &'a Invocation,
    stubs: Stubs,
    /// What stood for the `{...}` in the route.
    name: String,
    key: Option<RequestKey>,
    file: Option<LeasedBody>,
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
    let (mut fields, mut file) = (Fields::from_query(invocation.query())?, None);
    if (invocation.method.as_str(), path) == IMPORT {
        file = Some(body::of_request(invocation, MAX_IMPORT_BYTES).await?);
    } else if invocation.method != "GET" {
        fields.finish()?;
        fields = Fields::from_json(&body::of_request(invocation, MAX_BODY_BYTES).await?.bytes)?;
    }
    let fields = Map::from(fields);
    let key = request_key(invocation, &fields, file.as_ref())?;
    let request = ApiRequest { invocation, stubs: invocation.stubs(), name: http::decoded(name).into(), key, file };
    handler(&request, fields.into()).await
}

/// The fields count as they were read, so that spacing and order do not make another request of the same one. Nor does
/// a new `snapshot`, which a command that is run again has from counting again.
fn request_key(
    invocation: &Invocation,
    fields: &Map<String, Value>,
    file: Option<&LeasedBody>,
) -> Result<Option<RequestKey>> {
    let Some(header) = invocation.header("idempotency-key").filter(|_| invocation.method != "GET") else {
        return Ok(None);
    };
    let fields = Vec::from_iter(fields.iter().filter(|(name, _)| *name != "snapshot"));
    let (path, fields) = (http::decoded(invocation.path()), serde_json::to_vec(&fields)?);
    let file = file.map_or(&[][..], |file| &file.bytes);
    RequestKey::new(header, &[invocation.method.as_bytes(), path.as_bytes(), &fields, file]).map(Some)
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

    fn shards<'a>(&'a self, directory: &'a Directory, filter: &Filter) -> Shards<'a, Stubs> {
        Shards::of(&self.stubs, directory, filter)
    }

    /// Adds `warnings` to an answer, if the filter has any.
    fn warned(&self, mut answer: Value, filter: &Filter, directory: &Directory) -> Value {
        let warnings = filter_warnings(filter, &self.invocation.config, directory);
        if !warnings.is_empty() {
            answer["warnings"] = warnings.into();
        }
        answer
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
