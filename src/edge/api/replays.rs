use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, data, ok};
use crate::relay::calls::{CountReplayable, ReplayCount, StartReplay, Summarise};
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::registry::MAX_REPLAYS;
use crate::relay::summary::{Directory, ReplayStatus, ReplayView, Summary};
use crate::relay::{Problem, ProblemCode, Result};

pub async fn count(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let (filter, directory) = checked(request, fields).await?;
    let counts = request.ask_each(&directory.shards_for(&filter), |_| CountReplayable(filter.clone())).await?;
    let count: usize = counts.iter().map(|ReplayCount(count, _)| count).sum();
    ok(&json!({ "count": count, "exact": counts.iter().all(|ReplayCount(_, is_exact)| *is_exact) }))
}

pub async fn start(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let (filter, directory) = checked(request, fields).await?;
    if let Some(oldest) = directory.replay_to_drop()
        && ReplayView::of(oldest, &summaries(request, &directory, &oldest.filter).await?).status
            == ReplayStatus::Queueing
    {
        let advice = format!("{MAX_REPLAYS} replays are under way. Wait for one to be queued.");
        return Err(Problem::new(ProblemCode::TooMany, advice));
    }
    let replay = request.control(StartReplay(filter)).await?;
    // It has started, so a shard that cannot say how far it is must not turn the answer into an error.
    ok(&ReplayView::of(&replay, &summaries(request, &directory, &replay.filter).await.unwrap_or_default()))
}

pub async fn list(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = request.directory().await?;
    let summaries = summaries(request, &directory, &Filter::default()).await?;
    data(directory.replays.iter().rev().map(|replay| ReplayView::of(replay, &summaries)))
}

pub async fn get(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let directory = request.directory().await?;
    let replay = directory.replays.iter().find(|replay| ReplayView::id_of(replay) == request.name);
    let replay = replay.ok_or_else(|| Problem::not_found("replay"))?;
    ok(&ReplayView::of(replay, &summaries(request, &directory, &replay.filter).await?))
}

async fn checked(request: &ApiRequest<'_>, mut fields: Fields) -> Result<(Filter, Directory)> {
    let filter = Filter::take(&mut fields)?;
    fields.finish()?;
    let directory = request.directory().await?;
    match &filter.endpoint {
        Some(name) if !directory.endpoints.iter().any(|endpoint| endpoint.name == *name) => {
            Err(Problem::not_found("endpoint"))
        }
        _ => Ok((filter, directory)),
    }
}

async fn summaries(request: &ApiRequest<'_>, directory: &Directory, filter: &Filter) -> Result<Vec<Summary>> {
    request.ask_each(&directory.shards_for(filter), |_| Summarise(None)).await
}
