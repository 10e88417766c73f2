//! `/api` and `/health`, as docs/openapi.json describes them, and the routes for sending.

mod applications;
mod audit;
mod bulk;
mod cleanups;
mod email;
mod endpoints;
mod events;
mod health;
mod overview;
mod quarantine;
mod replays;
mod routes;
mod sending;
mod sign_in;
mod sources;
mod stats;
mod suppressions;
mod tokens;

use std::cell::Cell;
use std::rc::Rc;

use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;
use serde_json::{Map, Value, json};
use worker::ResponseBody;
use worker::web_sys::Response;

use super::body::{self, LeasedBody};
use super::http::{self, Invocation};
use super::stubs::Stubs;
use super::{host, stored_sources};
use crate::relay::access::Holder;
use crate::relay::audit::AuditEntry;
use crate::relay::calls::{ClaimKey, ControlCall, GetDirectory, ReleaseKey, SettleKey};
use crate::relay::config::Config;
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::idempotency::RequestKey;
use crate::relay::listing::Shards;
use crate::relay::network::Network;
use crate::relay::summary::Directory;
use crate::relay::suppression_csv::MAX_IMPORT_BYTES;
use crate::relay::warnings::filter_warnings;
use crate::relay::{Problem, Result};
use routes::ROUTES;

const MAX_BODY_BYTES: usize = 64 * 1024;

/// Its body is a file, so its fields are in its query.
const IMPORT: (&str, &str) = ("POST", "/api/suppressions/import");

/// An authorised request. Its handler also gets its fields: a GET's from the query, and any other's from the body.
struct ApiRequest<'a> {
    invocation: &'a Invocation,
    stubs: Stubs,
    holder: Holder,
    /// What stood for the `{...}` in the route.
    name: String,
    key: Option<RequestKey>,
    file: Option<LeasedBody>,
    /// For the audit trail, where the route does not name it.
    target: Cell<Option<String>>,
}

pub async fn serve(invocation: &Invocation, path: &str) -> Result<Response> {
    if path == "/health" {
        return health::check(invocation).await;
    }
    if let Some(response) = sending::serve(invocation, path).await {
        return response;
    }
    if path != "/api" && !path.starts_with("/api/") {
        return Err(Problem::not_found("route"));
    }
    let holder = match sign_in::holder_of(invocation).await {
        Ok(holder) => holder,
        Err(problem) if problem.status == 401 => return http::failure(&problem, &[("www-authenticate", "Bearer")]),
        Err(problem) => return Err(problem),
    };
    let routes: Vec<_> = ROUTES.iter().filter_map(|route| Some((route, route.capture(path)?))).collect();
    let Some((route, name)) = routes.iter().find(|(route, _)| route.method == invocation.method) else {
        let methods: Vec<_> = routes.iter().map(|(route, _)| route.method).collect();
        return if methods.is_empty() {
            Err(Problem::not_found("route"))
        } else {
            http::wrong_method(&methods.join(", "))
        };
    };
    holder.require(route.scope)?;
    let (mut fields, mut file) = (Fields::from_query(invocation.query())?, None);
    if (invocation.method.as_str(), path) == IMPORT {
        file = Some(body::of_request(invocation, MAX_IMPORT_BYTES).await?);
    } else if invocation.method != "GET" {
        fields.finish()?;
        fields = Fields::from_json(&body::of_request(invocation, MAX_BODY_BYTES).await?.bytes)?;
    }
    let fields = Map::from(fields);
    let key = request_key(invocation, &fields, file.as_ref())?;
    let (stubs, name, target) = (invocation.stubs(), http::decoded(name).into(), Cell::new(None));
    let request = ApiRequest { invocation, stubs, holder, name, key, file, target };
    let entry = route.action.and_then(|action| {
        AuditEntry::of_request(&request.holder.name, action, route.collection(), &request.name, &fields)
    });
    let answer = (route.handler)(&request, fields.into());
    match entry {
        Some(entry) => audit::recording(&request, entry, answer).await,
        None => answer.await,
    }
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

impl ApiRequest<'_> {
    async fn control<C: ControlCall>(&self, call: C) -> Result<C::Answer> {
        Ok(self.stubs.call_control(&call).await?)
    }

    async fn directory(&self) -> Result<Directory> {
        let directory = self.control(GetDirectory).await?;
        if directory.sources_revision != stored_sources::revision() {
            stored_sources::read_now(&self.stubs).await?;
        }
        Ok(directory)
    }

    /// With the stored sources, as of the last `directory` or `current_config`.
    fn config(&self) -> Rc<Config> {
        stored_sources::config(self.invocation)
    }

    async fn current_config(&self) -> Result<Rc<Config>> {
        stored_sources::read_now(&self.stubs).await.map(|()| self.config())
    }

    /// A PUT is only to create.
    fn must_be_new(&self) -> bool {
        self.invocation.method == "PUT" && self.invocation.header("if-none-match") == Some("*")
    }

    fn shards<'a>(&'a self, directory: &'a Directory, filter: &Filter) -> Shards<'a, Stubs> {
        Shards::of(&self.stubs, directory, filter)
    }

    fn name_target(&self, target: &str) {
        self.target.set(Some(target.into()));
    }

    /// For work that no one object does, and so cannot share a transaction with its answer.
    async fn once(&self, work: impl Future<Output = Result<impl Serialize>>) -> Result<Value> {
        let Some(key) = self.key.clone() else { return Ok(json!(work.await?)) };
        if let Some(answer) = self.control(ClaimKey(key.clone())).await? {
            return Ok(answer);
        }
        let answer = work.await.map(|answer| json!(answer));
        // The caller should hear how it went even if that cannot be kept.
        let _ = match &answer {
            Ok(answer) => self.control(SettleKey(key, answer.clone())).await,
            Err(_) => self.control(ReleaseKey(key)).await,
        };
        answer
    }

    /// Adds `warnings` to an answer, if the filter has any.
    fn warned(&self, answer: Value, filter: &Filter, directory: &Directory) -> Value {
        self.warned_also(answer, filter, directory, None)
    }

    fn warned_also(&self, mut answer: Value, filter: &Filter, directory: &Directory, more: Option<String>) -> Value {
        let mut warnings = filter_warnings(filter, &self.config(), directory);
        warnings.extend(more);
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

/// The first part is made before the answer begins, so that an early failure is an error and not an empty file.
fn streamed(
    first: String,
    rest: impl Stream<Item = Result<String>> + 'static,
    headers: &[(&str, &str)],
) -> Result<Response> {
    // An empty part could be taken for the end.
    let parts = stream::iter([Ok(first)]).chain(rest).filter(|part| std::future::ready(part.as_deref() != Ok("")));
    match worker::Response::from_stream(parts).map(worker::Response::into_parts) {
        Ok((_, ResponseBody::Stream(body))) => http::private(200, &body, headers),
        _ => Err(host::unavailable("The export could not be streamed.")),
    }
}

fn no_content() -> Result<Response> {
    http::private(204, &wasm_bindgen::JsValue::NULL, &[])
}
