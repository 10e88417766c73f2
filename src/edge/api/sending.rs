//! `/api/v1` and `/portal`. `relay::sending` has the rules.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::Value;
use wasm_bindgen::JsValue;
use worker::web_sys::Response;

use super::{ApiRequest, MAX_BODY_BYTES, audit, sign_in};
use crate::edge::http::{self, Invocation};
use crate::edge::stubs::Stubs;
use crate::edge::{body, host};
use crate::relay::access::{Holder, Scope};
use crate::relay::audit::AuditEntry;
use crate::relay::fields::Fields;
use crate::relay::sending::ask::{Ask, Reply};
use crate::relay::sending::errors::{as_svix, not_supported};
use crate::relay::sending::portal_page;
use crate::relay::sending::portal_token::{self, Grant};
use crate::relay::sending::publication::MAX_REQUEST_BYTES;
use crate::relay::sending::routes::{self, Operation};
use crate::relay::sending_api::{Api, Learnt};
use crate::relay::sign_in::bearer;
use crate::relay::{Problem, Result};

const SESSION_PATH: &str = "/portal/session";

thread_local! {
    static LEARNT: Rc<Learnt> = Rc::default();
}

enum Caller {
    Operator(Holder),
    Customer(Grant),
}

/// `None` if the path is not about sending.
pub async fn serve(invocation: &Invocation, path: &str) -> Option<Result<Response>> {
    let is_get = matches!(invocation.method.as_str(), "GET" | "HEAD");
    if path == portal_page::PATH {
        return Some(if is_get { page(invocation) } else { http::wrong_method("GET") });
    }
    let rest = path.strip_prefix(routes::PREFIX).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    if rest.is_none() && path != SESSION_PATH {
        return None;
    }
    let (stubs, learnt) = (invocation.stubs(), LEARNT.with(Rc::clone));
    let api = Api {
        network: &stubs,
        config: &invocation.config,
        learnt: &learnt,
        origin: invocation.origin(),
        key: invocation.header("idempotency-key").filter(|key| invocation.method == "POST" && !key.is_empty()),
        random: &host::random_bytes,
        now: host::now(),
    };
    let answer = match rest {
        Some(rest) => answer(invocation, &api, rest).await,
        None => session(invocation, &api).await,
    };
    Some(answer.or_else(|problem| failure(&problem, !is_get)))
}

async fn answer(invocation: &Invocation, api: &Api<'_, Stubs>, path: &str) -> Result<Response> {
    let found = routes::find(&invocation.method, path);
    if found.as_ref().is_some_and(|(route, _)| route.operation == Operation::Health) {
        return respond(Reply::NO_CONTENT);
    }
    let is_publishing = found.as_ref().is_some_and(|(route, _)| route.operation == Operation::Publish);
    let caller = caller(invocation, api, is_publishing).await?;
    let (route, names) = found.ok_or_else(|| not_supported("This route"))?;
    let grant = match &caller {
        Caller::Customer(grant) => grant.require(route.capability).map(|()| Some(grant.clone()))?,
        Caller::Operator(_) => None,
    };
    if is_publishing {
        let request = body::of_request(invocation, MAX_REQUEST_BYTES).await?;
        return respond(api.publish(&names.application, invocation.query(), &request.bytes).await?);
    }
    let fields = match invocation.method.as_str() {
        "GET" => Fields::default(),
        _ => Fields::from_json(&body::of_request(invocation, MAX_BODY_BYTES).await?.bytes)?,
    };
    let ask = api.ask(route.operation, names, invocation.query(), fields, grant)?;
    if let Some(reply) = api.existing_application(route.operation, &ask).await {
        return respond(reply);
    }
    match (caller, route.action) {
        (Caller::Operator(holder), Some(action)) => {
            answer_on_record(invocation, api, holder, route.operation, action, ask).await
        }
        _ => respond(api.answer(route.operation, ask).await?),
    }
}

/// What customers do is not in the audit trail, or one of them could keep the control object busy.
async fn answer_on_record(
    invocation: &Invocation,
    api: &Api<'_, Stubs>,
    holder: Holder,
    operation: Operation,
    action: &str,
    ask: Ask,
) -> Result<Response> {
    let (name, key, target) = (ask.names.joined(), ask.key.clone(), Cell::new(None));
    let entry = AuditEntry::of_request(&holder.name, action, "applications", &name, &ask.body);
    let request = ApiRequest { invocation, stubs: invocation.stubs(), holder, name, key, file: None, target };
    let change = async {
        let reply = api.answer(operation, ask).await?;
        if action.ends_with(".add") {
            let made: Value = reply.read()?;
            let own = ["uid", "id", "name"].into_iter().find_map(|field| made[field].as_str()).unwrap_or_default();
            request.name_target(format!("{}/{own}", request.name).trim_start_matches('/'));
        }
        respond(reply)
    };
    match entry {
        Some(entry) => audit::recording(&request, entry, change).await,
        None => change.await,
    }
}

async fn caller(invocation: &Invocation, api: &Api<'_, Stubs>, is_publishing: bool) -> Result<Caller> {
    if let Some(token) =
        bearer(invocation.header("authorization")).filter(|token| token.starts_with(portal_token::PREFIX))
    {
        return api.grant_of(token).await.map(Caller::Customer);
    }
    let holder = sign_in::holder_for(invocation, is_publishing).await?;
    holder.require(Scope::Send).map(|()| Caller::Operator(holder))
}

async fn session(invocation: &Invocation, api: &Api<'_, Stubs>) -> Result<Response> {
    let grant = api.grant_of(bearer(invocation.header("authorization")).unwrap_or_default()).await?;
    respond(api.session(&grant).await?)
}

fn page(invocation: &Invocation) -> Result<Response> {
    let settings = &invocation.config.sending;
    let headers = [
        ("content-type", "text/html; charset=utf-8"),
        ("content-security-policy", &portal_page::content_security_policy(settings)),
        ("cache-control", "no-cache"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("x-robots-tag", "noindex"),
    ];
    http::respond(&portal_page::html(settings).into(), &http::init(200, &headers)?)
}

fn respond(Reply { status, body }: Reply) -> Result<Response> {
    match body {
        Some(json) => http::private(status, &json.get().into(), &[http::JSON]),
        None => http::private(status, &JsValue::NULL, &[]),
    }
}

fn failure(problem: &Problem, has_body: bool) -> Result<Response> {
    let (status, body) = as_svix(problem, has_body);
    let more: &[_] = match status {
        401 => &[("www-authenticate", "Bearer")],
        // The longest that any allowance takes to give one more.
        429 => &[("retry-after", "60")],
        503 => &[("retry-after", "10")],
        _ => &[],
    };
    http::private(status, &body.to_string().into(), &[&[http::JSON], more].concat())
}
