use serde_json::{Map, Value, json};
use worker::js_sys::Uint8Array;
use worker::web_sys::Response;

use super::{ApiRequest, data, no_content, ok};
use crate::edge::{host, outbound};
use crate::relay::access::scope_to_patch;
use crate::relay::attempt::{Attempt, Outcome};
use crate::relay::calls::{Change, ChangeEndpoint, ChangedEndpoint, CheckEndpoint, GetEndpoints};
use crate::relay::endpoint::{Endpoint, Format, is_public_origin};
use crate::relay::fields::Fields;
use crate::relay::parcel::Outgoing;
use crate::relay::test_event::TestEvent;
use crate::relay::{Problem, Result};

pub async fn list(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let mut endpoints = request.control(GetEndpoints).await?;
    endpoints.sort_by(|a, b| a.name.cmp(&b.name));
    data(endpoints.iter().map(|endpoint| endpoint.view(host::now())))
}

pub async fn get(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&named(request).await?.view(host::now()))
}

pub async fn put(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    ok(&change(request, Change::Put, fields).await?)
}

pub async fn patch(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let fields = Map::from(fields);
    request.holder.require(scope_to_patch(fields.keys()))?;
    ok(&change(request, Change::Patch, fields.into()).await?)
}

pub async fn rotate(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    ok(&change(request, Change::Rotate, fields).await?)
}

pub async fn delete(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    match change(request, Change::Delete, Fields::default()).await? {
        None => no_content(),
        Some(warnings) => ok(&warnings),
    }
}

pub async fn check(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    ok(&request.control(CheckEndpoint(call(request, Change::Put, fields))).await?)
}

pub async fn test(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let endpoint = named(request).await?;
    let config =
        if endpoint.settings.format == Format::Source { request.current_config().await? } else { request.config() };
    let id = format!("test_{}", hex::encode(host::random_bytes::<12>()));
    let event = TestEvent::new(id, fields, &endpoint, &config, host::now())?;
    ok(&request.once(send_test(request, &endpoint, event)).await?)
}

async fn send_test(request: &ApiRequest<'_>, endpoint: &Endpoint, event: TestEvent<'_>) -> Result<Value> {
    let TestEvent { parcel, body, scheme } = event;
    let Outcome { attempt, .. } = match parcel.for_endpoint(endpoint, &body, scheme, host::now()) {
        Ok(Outgoing { post, body: rewritten }) => {
            let body = Uint8Array::from(rewritten.unwrap_or(body).as_slice());
            outbound::deliver(&request.invocation.env, &post, &body, None).await
        }
        Err(problem) => Outcome::unsent(problem.message, host::now()),
    };
    Ok(json!({ "delivered": attempt.succeeded(), "attempt": Attempt { number: 1, ..attempt }.view() }))
}

async fn named(request: &ApiRequest<'_>) -> Result<Endpoint> {
    let endpoints = request.control(GetEndpoints).await?;
    endpoints.into_iter().find(|endpoint| endpoint.name == request.name).ok_or_else(|| Problem::not_found("endpoint"))
}

async fn change(request: &ApiRequest<'_>, change: Change, fields: Fields) -> Result<Option<ChangedEndpoint>> {
    request.control(call(request, change, fields)).await
}

fn call(request: &ApiRequest<'_>, change: Change, fields: Fields) -> ChangeEndpoint {
    let (name, is_deployed) = (request.name.clone(), is_public_origin(request.invocation.origin()));
    let (must_be_new, key) = (request.must_be_new(), request.key.clone());
    ChangeEndpoint { name, change, fields: fields.into(), is_deployed, must_be_new, key }
}
