//! Cancellations and erasures, whose routes are alike.

use serde_json::json;
use worker::web_sys::Response;

use super::bulk::{checked, settled};
use super::{ApiRequest, data, ok};
use crate::edge::host;
use crate::relay::calls::{GetCleanups, GetEndpoints, OrderCleanup, StopCleanup};
use crate::relay::cleanup::{CleanupKind, CleanupStatus, CleanupView};
use crate::relay::fields::Fields;
use crate::relay::warnings::cancellation_warning;
use crate::relay::{Problem, Result, count, replay};

pub async fn count(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let (kind, wants_snapshot) = (kind_of(request), fields.flag("snapshot")?.unwrap_or(false));
    let (mut filter, directory) = checked(request, kind.take_filter(fields)?).await?;
    let endpoints = if wants_snapshot { Some(request.control(GetEndpoints).await?) } else { None };
    filter.as_of = wants_snapshot.then(host::now);
    let previews = count::events(&request.stubs, &directory, &filter, Some(kind)).await?;
    let mut answer = replay::count_view(&filter, endpoints.as_deref(), &previews);
    if kind == CleanupKind::Erasure {
        let (quarantined, is_exact) = count::quarantined(&request.stubs, &directory, &filter).await?;
        (answer["quarantined"], answer["exact"]) = (json!(quarantined), json!(is_exact && answer["exact"] == true));
    }
    ok(&request.warned_also(answer, &filter, &directory, cancellation_warning(kind, &filter)))
}

pub async fn start(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let (kind, snapshot) = (kind_of(request), fields.text("snapshot")?);
    let (mut filter, directory) = checked(request, kind.take_filter(fields)?).await?;
    let routing = snapshot.map(|snapshot| replay::apply_snapshot(&mut filter, &snapshot)).transpose()?;
    let id = request.control(OrderCleanup { kind, filter: filter.clone(), routing, key: request.key.clone() }).await?;
    request.name_target(&id);
    let answer = json!(settled_view(request, &id).await?);
    ok(&request.warned_also(answer, &filter, &directory, cancellation_warning(kind, &filter)))
}

pub async fn list(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    data(views(request).await?)
}

pub async fn get(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&view(request, &request.name).await?)
}

pub async fn stop(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    // Also so that whoever may stop a cancellation cannot name an erasure.
    let id = view(request, &request.name).await?.id;
    request.control(StopCleanup { id, key: request.key.clone() }).await?;
    ok(&settled_view(request, &request.name).await?)
}

fn kind_of(request: &ApiRequest<'_>) -> CleanupKind {
    if request.invocation.path().starts_with("/api/erasures") {
        CleanupKind::Erasure
    } else {
        CleanupKind::Cancellation
    }
}

async fn views(request: &ApiRequest<'_>) -> Result<impl Iterator<Item = CleanupView>> {
    let (all, wanted) = (request.control(GetCleanups).await?, kind_of(request));
    Ok(all.into_iter().filter(move |(kind, _)| *kind == wanted).map(|(_, view)| view))
}

async fn view(request: &ApiRequest<'_>, id: &str) -> Result<CleanupView> {
    views(request).await?.find(|view| view.id == id).ok_or_else(|| Problem::not_found(kind_of(request).name()))
}

async fn settled_view(request: &ApiRequest<'_>, id: &str) -> Result<CleanupView> {
    settled(async || view(request, id).await, |view| view.status == CleanupStatus::Done).await
}
