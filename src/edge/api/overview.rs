use worker::web_sys::Response;

use super::{ApiRequest, data};
use crate::relay::Result;
use crate::relay::alerts::Incident;
use crate::relay::calls::{GetIncidents, GetSources};
use crate::relay::fields::Fields;

pub async fn refusals(request: &ApiRequest<'_>, mut fields: Fields) -> Result<Response> {
    let wanted = fields.text("source")?;
    fields.finish()?;
    let records = request.control(GetSources).await?;
    let records = records.iter().filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == *name));
    let mut all: Vec<_> =
        records.flat_map(|(name, record)| record.refusals.entries.iter().map(move |entry| (name, entry))).collect();
    all.sort_by_key(|(_, entry)| -entry.at);
    data(all.into_iter().map(|(name, entry)| entry.view(name)))
}

pub async fn alerts(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    data(request.control(GetIncidents).await?.newest_first().into_iter().map(Incident::view))
}
