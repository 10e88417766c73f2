use serde_json::json;
use worker::web_sys::Response;

use super::bulk::{checked, settled};
use super::{ApiRequest, data, ok};
use crate::edge::host;
use crate::relay::assignment::Replay;
use crate::relay::calls::{
    CountReplayable, GetEndpoints, OrderReplay, PreviewReplay, ReplayCount, ReplayPreview, StartReplay, StopReplay,
    Summarise,
};
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::registry::MAX_REPLAYS;
use crate::relay::replay::{self, ReplayStatus, ReplayView};
use crate::relay::summary::{Directory, Summary};
use crate::relay::{Problem, ProblemCode, Result, count};

pub async fn count(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let wants_snapshot = fields.flag("snapshot")?.unwrap_or(false);
    let (OrderReplay { mut filter, .. }, directory) = order_of(request, fields).await?;
    let endpoints = if wants_snapshot { Some(request.control(GetEndpoints).await?) } else { None };
    filter.as_of = wants_snapshot.then(host::now);
    let shards = request.shards(&directory, &filter);
    let previews = if filter.contains.is_some() || directory.has_filters {
        count::events(&request.stubs, &directory, &filter, None).await?
    } else if filter.suits_earlier_releases() {
        let preview = |ReplayCount(events, is_exact)| ReplayPreview { events, is_exact, ..ReplayPreview::default() };
        shards.ask_each(|_| CountReplayable(filter.clone())).await?.into_iter().map(preview).collect()
    } else {
        shards.ask_each(|_| PreviewReplay(filter.clone())).await?
    };
    ok(&request.warned(replay::count_view(&filter, endpoints.as_deref(), &previews), &filter, &directory))
}

pub async fn start(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let snapshot = fields.text("snapshot")?;
    let (mut order, directory) = order_of(request, fields).await?;
    order.routing = snapshot.map(|snapshot| replay::apply_snapshot(&mut order.filter, &snapshot)).transpose()?;
    if let Some(oldest) = directory.replay_to_drop()
        && view(request, &directory, oldest).await?.needs_its_place()
    {
        let advice = format!("{MAX_REPLAYS} replays are under way. Wait for one to be queued.");
        return Err(Problem::new(ProblemCode::TooMany, advice));
    }
    let replay = if order.filter.suits_earlier_releases() && !order.merges && !order.is_forced && request.key.is_none()
    {
        request.control(StartReplay(order.filter)).await?
    } else {
        request.control(OrderReplay { key: request.key.clone(), ..order }).await?
    };
    request.name_target(&Replay::public_id(replay.id));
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
    ok(&named(request).await?)
}

pub async fn stop(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = request.directory().await?;
    let replay = find(request, &directory)?;
    // A shard that cannot say how far it is must not keep the others from stopping.
    if let Some(done) = view(request, &directory, replay).await.ok().filter(ReplayView::is_done) {
        return ok(&done);
    }
    request.control(StopReplay { id: replay.id, key: request.key.clone() }).await?;
    ok(&settled(async || named(request).await, ReplayView::is_done).await?)
}

async fn named(request: &ApiRequest<'_>) -> Result<ReplayView> {
    let directory = request.directory().await?;
    view(request, &directory, find(request, &directory)?).await
}

fn find<'a>(request: &ApiRequest<'_>, directory: &'a Directory) -> Result<&'a Replay> {
    let replay = directory.replays.iter().find(|replay| Replay::public_id(replay.id) == request.name);
    replay.ok_or_else(|| Problem::not_found("replay"))
}

async fn order_of(request: &ApiRequest<'_>, mut fields: Fields) -> Result<(OrderReplay, Directory)> {
    let order = replay::take_order(&mut fields)?;
    fields.finish()?;
    let (filter, directory) = checked(request, order.filter).await?;
    Ok((OrderReplay { filter, ..order }, directory))
}

async fn view(request: &ApiRequest<'_>, directory: &Directory, replay: &Replay) -> Result<ReplayView> {
    let summaries = summaries(request, directory, &replay.filter).await?;
    Ok(ReplayView::of(replay, directory, &summaries, host::now()))
}

async fn summaries(request: &ApiRequest<'_>, directory: &Directory, filter: &Filter) -> Result<Vec<Summary>> {
    request.shards(directory, filter).ask_each(|_| Summarise(None)).await
}
