use serde_json::{Value, json};
use worker::web_sys::Response;

use super::{ApiRequest, no_content, ok};
use crate::edge::host;
use crate::relay::access::Scope;
use crate::relay::calls::{Change, ChangeSource, CheckSource, GetSources};
use crate::relay::config::{Config, Mode, Source};
use crate::relay::fields::Fields;
use crate::relay::refusals::SourceRecord;
use crate::relay::source_status::{self, SourceStatus};
use crate::relay::text::format_time;
use crate::relay::{Problem, Result};

const HIDES_A_STORED_ONE: &str = "A source of this name was also made through the API. It is not in use, and takes over \
                                  if this one is taken out of wrangler.toml.";

pub async fn list(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    let (config, origin) = (request.current_config().await?, request.invocation.origin());
    ok(&json!({ "data": views(request, &config).await?, "errors": config.errors, "origin": origin }))
}

pub async fn get(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    ok(&named(request).await?)
}

pub async fn put(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    save(request, Change::Put, fields).await
}

pub async fn rotate(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    save(request, Change::Rotate, fields).await
}

pub async fn delete(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    fields.finish()?;
    request.control(call(request, Change::Delete, Fields::default())).await?;
    // So that this isolate, at least, stops taking its requests at once.
    let _ = request.current_config().await;
    no_content()
}

pub async fn check(request: &ApiRequest<'_>, fields: Fields) -> Result<Response> {
    ok(&request.control(CheckSource(call(request, Change::Put, fields))).await?)
}

async fn save(request: &ApiRequest<'_>, change: Change, fields: Fields) -> Result<Response> {
    let warnings = request.control(call(request, change, fields)).await?;
    let mut view = named(request).await?;
    view["warnings"] = warnings.into();
    ok(&view)
}

fn call(request: &ApiRequest<'_>, change: Change, fields: Fields) -> ChangeSource {
    let (name, must_be_new, key) = (request.name.clone(), request.must_be_new(), request.key.clone());
    ChangeSource { name, change, fields: fields.into(), must_be_new, key }
}

async fn named(request: &ApiRequest<'_>) -> Result<Value> {
    let mut alone = Config::clone(&*request.current_config().await?);
    alone.sources.retain(|name, _| *name == request.name);
    views(request, &alone).await?.pop().ok_or_else(|| Problem::not_found("source"))
}

async fn views(request: &ApiRequest<'_>, config: &Config) -> Result<Vec<Value>> {
    let records = request.control(GetSources).await?;
    let statuses = source_status::of_each(config, &records, &request.stubs).await?;
    let sources = config.sources.iter().zip(statuses);
    Ok(sources.map(|((name, source), status)| view(request, config, name, source, status, records.get(name))).collect())
}

fn view(
    request: &ApiRequest<'_>,
    config: &Config,
    name: &str,
    source: &Source,
    status: SourceStatus,
    record: Option<&SourceRecord>,
) -> Value {
    let Source { settings, verifier } = source;
    let public_url = settings.public_url.as_deref().unwrap_or(request.invocation.origin());
    let is_origin = public_url.trim_end_matches('/').matches('/').count() == 2;
    let token = record.and_then(|record| record.setup_token.as_ref());
    let token = token.filter(|(token, _)| request.holder.has(Scope::Admin) && source.may_show_setup_token(token));
    let (is_read_only, stored) = (config.is_read_only(name), config.stored.sources.get(name));
    let warning =
        stored.and_then(|stored| if is_read_only { Some(HIDES_A_STORED_ONE.into()) } else { stored.warning() });
    let own = stored.filter(|_| !is_read_only).map(|stored| stored.view(host::now())).unwrap_or_default();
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
        "warnings": Vec::from_iter(settings.warnings.iter().cloned().chain(warning)),
        "ownAnswer": if settings.mode == Mode::Store { settings.answers.own_answer.as_ref() } else { None },
        "setupToken": token.map(|(token, at)| json!({ "token": token, "at": format_time(*at) })),
        "readOnly": is_read_only,
        "settings": own["settings"],
        "previousSecretExpiresAt": own["previousSecretExpiresAt"],
        "updatedAt": own["updatedAt"],
    })
}
