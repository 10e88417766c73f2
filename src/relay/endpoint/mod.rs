//! Where events are forwarded, and how.

mod newer_settings;
mod profile;
mod settings;
mod urls;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fields::Fields;
use super::patterns::selects;
use super::text::format_time;
use super::{EndpointId, Millis, Problem, extra_headers, invalid};
use crate::providers::gateway::ID_SIGNER;
use crate::{Options, Signer, Unsigned};
pub use newer_settings::NewerSettings;
pub use profile::{OffReason, Profile};
pub use settings::{EndpointSettings, Format, MAX_CONCURRENCY};
pub use urls::{check_url, is_on_own_network, is_public_origin, no_such_queue, no_such_service};

const MAX_EARLIER_SECRETS: usize = 3;

/// All the endpoints together must fit in one row.
const MAX_STORED_BYTES: usize = 16 * 1024;

/// For the fields that the gateway fills in, so that an endpoint that fitted when it was made can always be changed.
const BOOKKEEPING_BYTES: usize = 192;

const READ_ONLY: [&str; 9] = [
    "name",
    "headerNames",
    "headerVersions",
    "previousSecretExpiresAt",
    "goneAt",
    "createdAt",
    "updatedAt",
    "warnings",
    "unansweredSources",
];

/// No `Debug`, since it holds secrets.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    pub id: EndpointId,
    pub name: String,
    #[serde(with = "newer_settings")]
    pub settings: EndpointSettings,
    pub headers: BTreeMap<String, String>,
    /// Only for the headers that have changed since it was made.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    header_versions: BTreeMap<String, Millis>,
    secret: String,
    /// The secret before the last rotation, and when it stops signing.
    previous: Option<(String, Millis)>,
    /// Still older ones whose overlap had not ended. A rotation whose answer was lost is made again, and the origin
    /// then has neither of the two newest secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<(String, Millis)>,
    /// How often it has been switched on. A shard that missed a quick off and on again can tell by this.
    #[serde(default)]
    pub switch_ons: u32,
    /// How often it has been switched on or given another URL. What its server said before then no longer counts.
    #[serde(default)]
    pub fresh_starts: u32,
    /// When it was switched off for answering 410, while it still is.
    #[serde(default)]
    pub gone_at: Option<Millis>,
    /// Of a customer's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Box<Profile>>,
    pub created_at: Millis,
    pub updated_at: Millis,
}

/// An endpoint as the API shows it, without secrets.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndpointView {
    name: String,
    #[serde(flatten)]
    settings: EndpointSettings,
    header_names: Vec<String>,
    #[serde(default)]
    header_versions: BTreeMap<String, Millis>,
    previous_secret_expires_at: Option<String>,
    gone_at: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
}

/// What a change to an endpoint needs from outside.
pub struct ChangeContext<'a> {
    pub now: Millis,
    /// Used if the endpoint needs a secret and is given none.
    pub new_secret: &'a str,
}

pub fn new_secret(random: [u8; 32]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(random))
}

impl Endpoint {
    pub fn create(id: EndpointId, name: &str, mut fields: Fields, context: &ChangeContext) -> Result<Self, Problem> {
        let blank = Self {
            id,
            name: name.into(),
            settings: EndpointSettings::take(&mut fields)?,
            headers: BTreeMap::new(),
            header_versions: BTreeMap::new(),
            secret: context.new_secret.into(),
            previous: None,
            earlier: Vec::new(),
            switch_ons: 0,
            fresh_starts: 0,
            gone_at: None,
            profile: None,
            created_at: context.now,
            updated_at: context.now,
        };
        blank.with_secret_and_headers(fields)?.checked()
    }

    /// One that is only asked what it would get. Its URL is never called, so any will do.
    pub fn for_preview(mut fields: Fields) -> Result<Self, Problem> {
        let (url, mut known) = (fields.text("url")?, fields.split_off(&["filter", "transform", "format", "secret"]));
        fields.finish()?;
        let secret = known.text("secret")?;
        if url.is_some() != secret.is_some() {
            return Err(invalid!("Give `url` and `secret` together, or neither."));
        }
        let known = known.or([("url".into(), "https://example.com".into())].into_iter().collect());
        let unused_secret = ["whsec_", &"A".repeat(32)].concat();
        let context = ChangeContext { now: 0, new_secret: secret.as_ref().unwrap_or(&unused_secret) };
        let mut endpoint = Self::create(0, "preview", known, &context)?;
        endpoint.settings.url = url.unwrap_or_default();
        Ok(endpoint)
    }

    /// Settings left out take their defaults. The secret and the headers, which cannot be read back, are kept.
    pub fn replaced(&self, mut fields: Fields, now: Millis) -> Result<Self, Problem> {
        let mut new = Self { settings: EndpointSettings::take(&mut fields)?, updated_at: now, ..self.clone() };
        let is_switched_on = new.settings.enabled && !self.settings.enabled;
        if is_switched_on {
            new.switch_ons += 1;
            new.gone_at = None;
        }
        let place = |it: &EndpointSettings| (it.url.clone(), it.service.clone(), it.queue.clone());
        if is_switched_on || place(&new.settings) != place(&self.settings) {
            new.fresh_starts += 1;
        }
        let mut new = new.with_secret_and_headers(fields)?;
        extra_headers::note_versions(&mut new.header_versions, &self.headers, &new.headers, now);
        new.checked()
    }

    pub fn with_profile(self, profile: Profile) -> Result<Self, Problem> {
        Self { profile: Some(profile.into()), ..self }.checked()
    }

    /// Switched off, since its server answered 410.
    pub fn gone(&self, now: Millis) -> Self {
        let settings = EndpointSettings { enabled: false, ..self.settings.clone() };
        Self { settings, gone_at: Some(now), updated_at: now, ..self.clone() }
    }

    pub fn patched(&self, fields: Fields, now: Millis) -> Result<Self, Problem> {
        self.replaced(fields.or(self.settings.to_map()), now)
    }

    pub fn rotated(&self, mut fields: Fields, context: &ChangeContext) -> Result<Self, Problem> {
        let secret = fields.text("secret")?.unwrap_or_else(|| context.new_secret.into());
        let until = context.now + fields.overlap()?;
        fields.finish()?;
        // A request that is sent again must not push the old secret out of its overlap.
        if secret == self.secret {
            return Ok(self.clone());
        }
        let previous = Some((self.secret.clone(), until));
        // Oldest first, since the oldest is the likeliest to be the one that the origin has.
        let signing = self.earlier.iter().chain(&self.previous).filter(|(_, ends)| context.now < *ends);
        let earlier = signing.take(MAX_EARLIER_SECRETS).map(|(old, ends)| (old.clone(), until.min(*ends))).collect();
        Self { secret, previous, earlier, updated_at: context.now, ..self.clone() }.checked()
    }

    pub fn wants_source(&self, source: &str) -> bool {
        selects(&self.settings.sources, source)
    }

    /// An event with no type fits only `*`.
    pub fn wants(&self, source: &str, event_type: Option<&str>) -> bool {
        self.wants_source(source) && selects(&self.settings.types, event_type.unwrap_or(""))
    }

    /// For a source in proxy mode.
    pub fn can_answer(&self) -> bool {
        self.settings.enabled && self.settings.queue.is_none()
    }

    pub fn timeout(&self) -> Millis {
        (self.settings.timeout * 1000.0).ceil() as Millis
    }

    /// The least time between two attempts under its rate limit, in milliseconds.
    pub fn interval(&self) -> Option<f64> {
        self.settings.rate_limit.map(|rate| 1000.0 / rate)
    }

    pub fn has_limits(&self) -> bool {
        self.settings.concurrency.is_some() || self.settings.rate_limit.is_some()
    }

    pub fn secret(&self) -> &str {
        &self.secret
    }

    pub fn signer(&self, now: Millis) -> Result<Signer, crate::Error> {
        let preset = match self.settings.format {
            Format::StandardWebhooks => "standard-webhooks",
            // Any text is a secret for this, and only an event's source can say more.
            Format::TimestampedHmac | Format::Source => "timestamped-hmac",
        };
        Signer::new(&Options::preset(preset)?, &self.signing_secrets(now))
    }

    /// The headers that sign an event in one of the gateway's own formats.
    pub fn signature_headers(&self, event: &Unsigned) -> Result<Vec<(String, String)>, crate::Error> {
        let mut headers = self.signer(event.now_ms)?.sign(event)?.headers;
        if self.settings.format == Format::TimestampedHmac {
            let id_signer = Signer::new(&Options::of(&ID_SIGNER), &self.signing_secrets(event.now_ms))?;
            headers.extend(id_signer.sign(event)?.headers);
        }
        Ok(headers)
    }

    pub fn signing_secrets(&self, now: Millis) -> Vec<&str> {
        let overlapping = self.previous.iter().chain(&self.earlier).filter(|(_, until)| now < *until);
        [self.secret()].into_iter().chain(overlapping.map(|(secret, _)| secret.as_str())).collect()
    }

    /// The fields in which it differs from how it was.
    pub fn changes_from(&self, old: &Self) -> Vec<String> {
        let before = old.settings.to_map();
        let settings = self.settings.to_map().into_iter().filter(|(name, value)| before.get(name) != Some(value));
        let hidden = [("secret", self.secret != old.secret), ("headers", self.headers != old.headers)];
        let hidden = hidden.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name.into());
        settings.map(|(name, _)| name).chain(hidden).collect()
    }

    pub fn view(&self, now: Millis) -> EndpointView {
        let version = |name: &String| (name.clone(), self.header_versions.get(name).copied().unwrap_or(0));
        EndpointView {
            name: self.name.clone(),
            settings: self.settings.clone(),
            header_names: self.headers.keys().cloned().collect(),
            header_versions: self.headers.keys().map(version).collect(),
            previous_secret_expires_at: self.overlap(now).and_then(|(_, until)| format_time(*until)),
            gone_at: self.gone_at.and_then(format_time),
            created_at: format_time(self.created_at),
            updated_at: format_time(self.updated_at),
        }
    }

    fn overlap(&self, now: Millis) -> Option<&(String, Millis)> {
        self.previous.as_ref().filter(|(_, until)| now < *until)
    }

    fn with_secret_and_headers(mut self, mut fields: Fields) -> Result<Self, Problem> {
        if let Some(secret) = fields.text("secret")?.filter(|secret| *secret != self.secret) {
            (self.secret, self.previous, self.earlier) = (secret, None, Vec::new());
        }
        self.headers = extra_headers::edited(&self.headers, &mut fields)?;
        fields.split_off(&READ_ONLY);
        fields.finish()?;
        Ok(self)
    }

    fn checked(self) -> Result<Self, Problem> {
        self.signer(self.updated_at).map_err(|error| invalid!("`secret` cannot sign. {}", error.message()))?;
        if json!(self).to_string().len() > MAX_STORED_BYTES + BOOKKEEPING_BYTES {
            return Err(invalid!("An endpoint's settings may take {MAX_STORED_BYTES} bytes at most."));
        }
        Ok(self)
    }
}
