use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, ok};
use crate::edge::ingest::quarantine;
use crate::relay::calls::{DiscardQuarantined, ListQuarantined};
use crate::relay::fields::Fields;
use crate::relay::filter::Filter;
use crate::relay::network::{Network, each};
use crate::relay::quarantined::{self, Period, quarantine_name};
use crate::relay::{Result, invalid};

pub async fn list(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let filter = Filter { source: fields.text("source")?, ..Filter::default() };
    let (period, limit) = (Period::take(&mut fields)?, fields.limit(100, 500)?);
    fields.finish()?;
    let directory = request.directory().await?;
    let listings = each(directory.quarantines_for(&filter).map(async |source| {
        let listing =
            request.stubs.call(&quarantine_name(source), &ListQuarantined { period, limit: limit + 1 }).await?;
        Ok((source.as_str(), listing))
    }));
    let listings = listings.await.into_iter().collect::<Result<Vec<_>>>()?;
    ok(&request.warned(quarantined::page(&listings, limit), &filter, &directory))
}

pub async fn retry(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let (source, period) = source_and_period(request, fields)?;
    ok(&request.once(quarantine::retry(request.invocation, &source, period)).await?)
}

pub async fn discard(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    let (source, period) = source_and_period(request, fields)?;
    let discard = async {
        let (mut discarded, mut has_more) = (0, request.directory().await?.quarantines.contains(&source));
        while has_more {
            let (count, more) = request.stubs.call(&quarantine_name(&source), &DiscardQuarantined(period)).await?;
            (discarded, has_more) = (discarded + count, more);
        }
        quarantine::note_room(&source);
        Ok(json!({ "discarded": discarded }))
    };
    ok(&request.once(discard).await?)
}

fn source_and_period(request: &ApiRequest<'_>, mut fields: Fields) -> Result<(String, Period)> {
    let (source, period) = (fields.text("source")?, Period::take(&mut fields)?);
    fields.finish()?;
    let source = source.filter(|name| !name.is_empty()).ok_or_else(|| invalid!("`source` is missing."))?;
    request.name_target(&source);
    Ok((source, period))
}
