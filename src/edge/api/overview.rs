use serde_json::json;
use worker::web_sys::Response;

use super::{ApiRequest, data, ok};
use crate::relay::access::Scope;
use crate::relay::alerts::Incident;
use crate::relay::calls::{GetIncidents, GetSources};
use crate::relay::config::{Mode, Source};
use crate::relay::fields::Fields;
use crate::relay::text::format_time;
use crate::relay::{Result, source_status};

pub async fn sources(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let records = request.control(GetSources).await?;
    let config = &request.invocation.config;
    let statuses = source_status::of_each(config, &records, &request.stubs).await?;
    let view = |((name, source), status): ((&String, &Source), _)| {
        let Source { settings, verifier } = source;
        let public_url = settings.public_url.as_deref().unwrap_or(request.invocation.origin());
        let is_origin = public_url.trim_end_matches('/').matches('/').count() == 2;
        let token = records.get(name).and_then(|record| record.setup_token.as_ref());
        let token = token.filter(|(token, _)| request.holder.has(Scope::Admin) && source.may_show_setup_token(token));
        json!({
            "name": name,
            "url": if is_origin { format!("{}/in/{name}", public_url.trim_end_matches('/')) } else { public_url.into() },
            "status": status,
            "needsPassword": verifier.as_ref().is_ok_and(|verifier| verifier.auth_challenge().is_some_and(|kind| kind.starts_with("Basic"))),
            "provider": settings.provider,
            "unconfirmed": settings.is_unconfirmed,
            "mode": settings.mode,
            "shards": settings.layout(),
            "secrets": settings.secrets,
            "error": verifier.as_ref().err().map(|problem| &problem.message),
            "warnings": settings.warnings,
            "ownAnswer": if settings.mode == Mode::Store { settings.answers.own_answer.as_ref() } else { None },
            "setupToken": token.map(|(token, at)| json!({ "token": token, "at": format_time(*at) })),
        })
    };
    ok(&json!({ "data": Vec::from_iter(config.sources.iter().zip(statuses).map(view)), "errors": config.errors }))
}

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
