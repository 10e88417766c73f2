use std::collections::BTreeMap;

use serde_json::{Value, json};
use worker::js_sys::Uint8Array;
use worker::web_sys::Response;

use super::{Call, data, no_content, ok};
use crate::edge::message::{Change, ControlCall};
use crate::edge::outbound::{self, Parcel};
use crate::edge::{Result, host};
use crate::relay::Problem;
use crate::relay::endpoint::{Endpoint, is_public_origin};
use crate::relay::fields::Fields;
use crate::relay::text::{format_time, label};

pub async fn list(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let mut endpoints: Vec<Endpoint> = call.control(ControlCall::Endpoints).await?;
    endpoints.sort_by(|a, b| a.name.cmp(&b.name));
    data(endpoints.iter().map(|endpoint| endpoint.view(host::now())))
}

pub async fn get(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&named(call).await?.view(host::now()))
}

pub async fn put(call: &Call<'_>, fields: Fields) -> Result<Response> {
    ok(&change(call, Change::Put, fields).await?)
}

pub async fn patch(call: &Call<'_>, fields: Fields) -> Result<Response> {
    ok(&change(call, Change::Patch, fields).await?)
}

pub async fn rotate(call: &Call<'_>, fields: Fields) -> Result<Response> {
    ok(&change(call, Change::Rotate, fields).await?)
}

pub async fn delete(call: &Call<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    match change(call, Change::Delete, Fields::default()).await? {
        Value::Null => no_content(),
        warnings => ok(&warnings),
    }
}

pub async fn test(call: &Call<'_>, mut fields: Fields) -> Result<Response> {
    let kind = fields.text("type")?.filter(|kind| !kind.is_empty()).map_or_else(|| "hooksieve.test".into(), label);
    fields.finish()?;
    let endpoint = named(call).await?;
    let body = json!({ "type": kind, "timestamp": format_time(host::now()), "data": { "endpoint": endpoint.name } });
    let parcel = Parcel {
        id: format!("test_{}", hex::encode(host::random_bytes::<12>())),
        source: "hooksieve".into(),
        kind: Some(kind),
        content_type: Some("application/json".into()),
        headers: BTreeMap::from([("hooksieve-test".into(), "true".into())]),
        body: Uint8Array::from(body.to_string().as_bytes()),
        number: 1,
        stale: false,
    };
    let (attempt, _) = outbound::deliver(&call.incoming.env, &endpoint, parcel).await;
    ok(&json!({ "delivered": attempt.succeeded(), "attempt": attempt.view() }))
}

async fn named(call: &Call<'_>) -> Result<Endpoint> {
    let endpoints: Vec<Endpoint> = call.control(ControlCall::Endpoints).await?;
    endpoints.into_iter().find(|endpoint| endpoint.name == call.name).ok_or_else(|| Problem::not_found("endpoint"))
}

async fn change(call: &Call<'_>, change: Change, fields: Fields) -> Result<Value> {
    let (name, is_deployed) = (call.name.clone(), is_public_origin(call.incoming.origin()));
    call.control(ControlCall::ChangeEndpoint { name, change, fields: fields.into(), is_deployed }).await
}
