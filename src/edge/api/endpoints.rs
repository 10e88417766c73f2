use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use worker::web_sys::Response;

use super::{ApiRequest, data, no_content, ok};
use crate::edge::{host, outbound};
use crate::relay::access::scope_to_patch;
use crate::relay::calls::{Change, ChangeEndpoint, ChangedEndpoint, GetEndpoints};
use crate::relay::endpoint::{Endpoint, is_public_origin};
use crate::relay::fields::Fields;
use crate::relay::parcel::Parcel;
use crate::relay::text::{format_time, label};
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

pub async fn test(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let event_type =
        fields.text("type")?.filter(|text| !text.is_empty()).map_or_else(|| "hooksieve.test".into(), label);
    fields.finish()?;
    let endpoint = named(request).await?;
    ok(&request.once(send_test(request, &endpoint, event_type)).await?)
}

async fn send_test(request: &ApiRequest<'_>, endpoint: &Endpoint, event_type: String) -> Result<Value> {
    let body =
        json!({ "type": event_type, "timestamp": format_time(host::now()), "data": { "endpoint": endpoint.name } });
    let parcel = Parcel {
        id: format!("test_{}", hex::encode(host::random_bytes::<12>())),
        forced_id: None,
        source: "hooksieve".into(),
        event_type: Some(event_type),
        content_type: Some("application/json".into()),
        headers: BTreeMap::from([("hooksieve-test".into(), "true".into())]),
        attempt_number: 1,
        is_stale: false,
    };
    let body = body.to_string();
    let post = parcel.signed_for(endpoint, &body.as_str(), host::now())?;
    let attempt = outbound::deliver(&request.invocation.env, &post, &body.into(), None).await.attempt;
    Ok(json!({ "delivered": attempt.succeeded(), "attempt": attempt.view() }))
}

async fn named(request: &ApiRequest<'_>) -> Result<Endpoint> {
    let endpoints = request.control(GetEndpoints).await?;
    endpoints.into_iter().find(|endpoint| endpoint.name == request.name).ok_or_else(|| Problem::not_found("endpoint"))
}

async fn change(request: &ApiRequest<'_>, change: Change, fields: Fields) -> Result<Option<ChangedEndpoint>> {
    let (name, is_deployed) = (request.name.clone(), is_public_origin(request.invocation.origin()));
    let must_be_new = matches!(change, Change::Put) && request.invocation.header("if-none-match") == Some("*");
    let (fields, key) = (fields.into(), request.key.clone());
    request.control(ChangeEndpoint { name, change, fields, is_deployed, must_be_new, key }).await
}
