use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, data, ok};
use crate::edge::host;
use crate::relay::assignment::Replay;
use crate::relay::calls::{CountReplayable, GetEndpoints, OrderReplay, PreviewReplay, StartReplay, Summarise};
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::registry::MAX_REPLAYS;
use crate::relay::replay::{self, ReplayStatus, ReplayView};
use crate::relay::summary::{Directory, Summary};
use crate::relay::{Problem, ProblemCode, Result};

pub async fn count(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let wants_snapshot = fields.flag("snapshot")?.unwrap_or(false);
    let (OrderReplay { mut filter, .. }, directory) = checked(request, fields).await?;
    let shards = request.shards(&directory, &filter);
    let answer = if wants_snapshot {
        let endpoints = request.control(GetEndpoints).await?;
        filter.as_of = Some(host::now());
        replay::snapshot_view(&filter, &endpoints, &shards.ask_each(|_| PreviewReplay(filter.clone())).await?)
    } else {
        let counts: Vec<_> = if filter.suits_earlier_releases() {
            shards.ask_each(|_| CountReplayable(filter.clone())).await?.iter().map(|one| (one.0, one.1)).collect()
        } else {
            shards
                .ask_each(|_| PreviewReplay(filter.clone()))
                .await?
                .iter()
                .map(|one| (one.events, one.is_exact))
                .collect()
        };
        let count: usize = counts.iter().map(|(count, _)| count).sum();
        json!({ "count": count, "exact": counts.iter().all(|(_, is_exact)| *is_exact) })
    };
    ok(&request.warned(answer, &filter, &directory))
}

pub async fn start(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let snapshot = fields.text("snapshot")?;
    let (mut order, directory) = checked(request, fields).await?;
    if let Some(snapshot) = snapshot {
        replay::apply_snapshot(&mut order, &snapshot)?;
    }
    if let Some(oldest) = directory.replay_to_drop()
        && view(request, &directory, oldest).await?.status == ReplayStatus::Queueing
    {
        let advice = format!("{MAX_REPLAYS} replays are under way. Wait for one to be queued.");
        return Err(Problem::new(ProblemCode::TooMany, advice));
    }
    let replay = if order.filter.suits_earlier_releases() && !order.merges && request.key.is_none() {
        request.control(StartReplay(order.filter)).await?
    } else {
        request.control(OrderReplay { key: request.key.clone(), ..order }).await?
    };
    // It has started, so a shard that cannot say how far it is must not turn the answer into an error.
    let unknown =
        |_| ReplayView { status: ReplayStatus::Queueing, ..ReplayView::of(&replay, &directory, &[], host::now()) };
    let answer = json!(view(request, &directory, &replay).await.unwrap_or_else(unknown));
    ok(&request.warned(answer, &replay.filter, &directory))
}

pub async fn list(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = request.directory().await?;
    let summaries = summaries(request, &directory, &Filter::default()).await?;
    data(directory.replays.iter().rev().map(|replay| ReplayView::of(replay, &directory, &summaries, host::now())))
}

pub async fn get(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = request.directory().await?;
    let replay = directory.replays.iter().find(|replay| ReplayView::id_of(replay) == request.name);
    ok(&view(request, &directory, replay.ok_or_else(|| Problem::not_found("replay"))?).await?)
}

async fn checked(request: &ApiRequest<'_>, mut fields: Fields) -> Result<(OrderReplay, Directory)> {
    let mut order = replay::take_order(&mut fields)?;
    fields.finish()?;
    let directory = request.directory().await?;
    if order.filter.endpoint.as_ref().is_some_and(|name| !directory.has_endpoint(name)) {
        return Err(Problem::not_found("endpoint"));
    }
    order.filter = request.shards(&directory, &order.filter).as_stored(order.filter).await?;
    Ok((order, directory))
}

async fn view(request: &ApiRequest<'_>, directory: &Directory, replay: &Replay) -> Result<ReplayView> {
    let summaries = summaries(request, directory, &replay.filter).await?;
    Ok(ReplayView::of(replay, directory, &summaries, host::now()))
}

async fn summaries(request: &ApiRequest<'_>, directory: &Directory, filter: &Filter) -> Result<Vec<Summary>> {
    request.shards(directory, filter).ask_each(|_| Summarise(None)).await
}
