//! How a request makes, changes and shows a customer's endpoint, with its profile.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::ask::fields_of;
use super::input;
use super::settings::SendingSettings;
use super::{ids, url_guard};
use crate::relay::endpoint::{ChangeContext, Endpoint, Format, Profile};
use crate::relay::fields::Fields;
use crate::relay::text::{clip, format_time};
use crate::relay::{EndpointId, Millis, Problem, Result, invalid};

/// For SDKs, which drop a field that they do not know.
const FORMAT_IN_METADATA: &str = "hooksieve.format";

const TIMEOUT_SECONDS: u32 = 15;
const MAX_EVENT_TYPES: usize = 500;
const MAX_CHANNELS: usize = 10;

/// A header whose name holds one of these is taken for a credential.
const SENSITIVE_WORDS: [&str; 6] = ["auth", "cookie", "key", "token", "secret", "password"];

/// What a change to a customer's endpoint needs from outside.
pub struct Surroundings<'a> {
    pub settings: &'a SendingSettings,
    pub own_origins: &'a [String],
    pub now: Millis,
}

pub fn create(id: EndpointId, name: &str, mut fields: Fields, new_secret: &str, at: &Surroundings) -> Result<Endpoint> {
    let secret = take_secret(&mut fields, "secret")?;
    let headers: Option<BTreeMap<_, _>> = fields.take("headers", "an object of names and text")?;
    let (profile, settings) = take(fields, None, at)?;
    let context = ChangeContext { now: at.now, new_secret: secret.as_deref().unwrap_or(new_secret) };
    let endpoint = Endpoint::create(id, name, settings.into(), &context)?.with_profile(profile)?;
    with_headers(&endpoint, headers.unwrap_or_default(), at.now)
}

/// Fields that are left out take their defaults, but for the format.
pub fn replaced(old: &Endpoint, fields: Fields, at: &Surroundings) -> Result<Endpoint> {
    let (profile, settings) = take(fields, Some(old), at)?;
    let mut endpoint = old.clone();
    endpoint.profile = None;
    endpoint.patched(settings.into(), at.now)?.with_profile(profile)
}

pub fn patched(old: &Endpoint, fields: Fields, at: &Surroundings) -> Result<Endpoint> {
    let mut present = fields_of(view(old));
    present.remove("format");
    replaced(old, fields.or(present), at)
}

/// Sets those that `edits` gives a value, and removes the others that it names.
pub fn with_headers(old: &Endpoint, edits: BTreeMap<String, Option<String>>, now: Millis) -> Result<Endpoint> {
    let mut profile = of(old);
    for (name, value) in &edits {
        let name = name.trim();
        if value.is_some() {
            check_header_name(name)?;
        }
        profile.header_names.retain(|known| !known.eq_ignore_ascii_case(name));
        profile.header_names.extend(value.as_ref().map(|_| name.into()));
    }
    old.patched(fields_of(json!({ "setHeaders": edits })).into(), now).map_err(about_headers)?.with_profile(profile)
}

/// Svix's errors name the field, which `errors::as_svix` takes from the message.
pub fn about_headers(problem: Problem) -> Problem {
    invalid!("In `headers`: {}", problem.message)
}

/// Beyond those that no endpoint may set.
pub fn check_header_name(name: &str) -> Result<()> {
    let name = name.to_ascii_lowercase();
    let is_reserved = ["svix-", "proxy-", "cf-"].iter().any(|start| name.starts_with(start))
        || matches!(name.as_str(), "keep-alive" | "te" | "trailer");
    if is_reserved {
        Err(invalid!("`headers` cannot have {}, which the gateway sets.", clip(&name, 40)))
    } else {
        Ok(())
    }
}

pub fn take_secret(fields: &mut Fields, name: &str) -> Result<Option<String>> {
    let Some(text) = fields.text(name)? else { return Ok(None) };
    let encoded = text.strip_prefix("whsec_").unwrap_or(&text);
    if !BASE64_STANDARD.decode(encoded).is_ok_and(|key| (24..=75).contains(&key.len())) {
        return Err(invalid!("`{name}` must be 24 to 75 bytes in base64, with or without whsec_ in front."));
    }
    Ok(Some(["whsec_", encoded].concat()))
}

pub fn of(endpoint: &Endpoint) -> Profile {
    endpoint.profile.as_deref().cloned().unwrap_or_default()
}

pub fn answers_to(endpoint: &Endpoint, name: &str) -> bool {
    endpoint.name == name || endpoint.profile.as_ref().is_some_and(|profile| profile.uid.as_deref() == Some(name))
}

pub fn view(endpoint: &Endpoint) -> Value {
    let (profile, settings) = (of(endpoint), &endpoint.settings);
    json!({
        "id": endpoint.name, "uid": profile.uid, "url": settings.url, "description": profile.description,
        "disabled": !settings.enabled, "metadata": profile.metadata, "channels": profile.channels,
        "eventTypes": profile.event_types, "filterTypes": profile.event_types,
        "throttleRate": profile.throttle_rate, "rateLimit": profile.throttle_rate,
        "format": settings.format, "version": 1,
        "switchedOff": profile.switched_off.map(|(reason, at)| json!({ "reason": reason, "at": format_time(at) })),
        "createdAt": format_time(endpoint.created_at), "updatedAt": format_time(endpoint.updated_at),
    })
}

pub fn headers_view(endpoint: &Endpoint) -> Value {
    let is_sensitive = |name: &String| SENSITIVE_WORDS.iter().any(|word| name.to_ascii_lowercase().contains(word));
    let (sensitive, shown): (Vec<_>, Vec<_>) = of(endpoint).header_names.into_iter().partition(is_sensitive);
    let with_value = |name: &String| (name.clone(), json!(endpoint.headers.get(&name.to_ascii_lowercase())));
    json!({ "headers": Map::from_iter(shown.iter().map(with_value)), "sensitive": sensitive })
}

/// The profile, and the fields for the engine's endpoint. No other field reaches that, so no customer names a binding.
fn take(mut fields: Fields, old: Option<&Endpoint>, at: &Surroundings) -> Result<(Profile, Map<String, Value>)> {
    if let Some(name) = ["service", "queue"].into_iter().find(|name| fields.value(name).is_some()) {
        return Err(invalid!("`{name}` is only for the gateway's own endpoints."));
    }
    let url = input::required("url", fields.text("url")?)?;
    // One that was saved under other rules must not keep its endpoint from being switched off.
    if old.is_none_or(|old| old.settings.url != url) {
        url_guard::check(&url, at.settings.allows_private_urls, at.own_origins)?;
    }
    let (former, is_disabled) = (old.map(of).unwrap_or_default(), fields.flag("disabled")?.unwrap_or(false));
    let mut metadata = input::metadata(&mut fields)?;
    let format = match fields.text("format")?.or_else(|| metadata.get(FORMAT_IN_METADATA).cloned()) {
        Some(name) => Format::deserialize(Value::from(name)).ok().filter(|format| *format != Format::Source),
        None => Some(old.map_or_else(Format::default, |old| old.settings.format)),
    };
    let format = json!(format.ok_or_else(|| invalid!("`format` must be standard-webhooks or timestamped-hmac."))?);
    if let (Some(noted), Some(name)) = (metadata.get_mut(FORMAT_IN_METADATA), format.as_str()) {
        *noted = name.into();
    }
    let profile = Profile {
        uid: input::uid(&mut fields, ids::ENDPOINT)?,
        description: input::short_text(&mut fields, "description")?.unwrap_or_default(),
        metadata,
        event_types: input::labels(&mut fields, "eventTypes", MAX_EVENT_TYPES)?,
        channels: input::labels(&mut fields, "channels", MAX_CHANNELS)?,
        throttle_rate: input::throttle_rate(&mut fields)?,
        header_names: former.header_names,
        switched_off: former.switched_off.filter(|_| is_disabled),
    };
    Ok((
        profile,
        fields_of(json!({ "url": url, "enabled": !is_disabled, "format": format, "timeout": TIMEOUT_SECONDS })),
    ))
}
