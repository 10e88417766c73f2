//! Where events are forwarded, and how.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::{Host, Url};

use super::fields::Fields;
use super::patterns::selects;
use super::retry::{MAX_WAITS, Retry};
use super::text::{MAX_LABEL_BYTES, clip, format_time};
use super::{DAY, EndpointId, Millis, Problem, extra_headers, invalid};
use crate::providers::gateway::ID_SIGNER;
use crate::{Options, Signer, Unsigned};

pub const MAX_CONCURRENCY: usize = 500;

const MAX_TIMEOUT_SECONDS: f64 = 60.0;
const MAX_OVERLAP_SECONDS: f64 = 2_592_000.0;
const MAX_PATTERNS: usize = 200;
const MAX_EARLIER_SECRETS: usize = 3;

/// All the endpoints together must fit in one row.
const MAX_STORED_BYTES: usize = 16 * 1024;

/// For the fields that the gateway fills in, so that an endpoint that fitted when it was made can always be changed.
const BOOKKEEPING_BYTES: usize = 128;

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
    created_at: Millis,
    updated_at: Millis,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndpointSettings {
    pub url: String,
    pub service: Option<String>,
    pub sources: Vec<String>,
    pub types: Vec<String>,
    pub enabled: bool,
    pub retry: Retry,
    /// In seconds.
    pub timeout: f64,
    pub ordered: bool,
    pub format: Format,
    /// Attempts per second, over all shards.
    pub rate_limit: Option<f64>,
    /// Attempts at once, over all shards.
    pub concurrency: Option<usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    StandardWebhooks,
    TimestampedHmac,
}

/// What a change to an endpoint needs from outside.
pub struct ChangeContext<'a> {
    pub now: Millis,
    /// Used if the endpoint needs a secret and is given none.
    pub new_secret: &'a str,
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
            created_at: context.now,
            updated_at: context.now,
        };
        blank.with_secret_and_headers(fields)?.checked()
    }

    /// Settings left out take their defaults. The secret and the headers, which cannot be read back, are kept.
    pub fn replaced(&self, mut fields: Fields, now: Millis) -> Result<Self, Problem> {
        let mut new = Self { settings: EndpointSettings::take(&mut fields)?, updated_at: now, ..self.clone() };
        let is_switched_on = new.settings.enabled && !self.settings.enabled;
        if is_switched_on {
            new.switch_ons += 1;
            new.gone_at = None;
        }
        if is_switched_on || new.settings.url != self.settings.url || new.settings.service != self.settings.service {
            new.fresh_starts += 1;
        }
        let mut new = new.with_secret_and_headers(fields)?;
        extra_headers::note_versions(&mut new.header_versions, &self.headers, &new.headers, now);
        new.checked()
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
        let in_range = |seconds: &f64| (0.0..=MAX_OVERLAP_SECONDS).contains(seconds);
        let overlap = fields.take_if("overlap", "seconds, from 0 to 30 days", in_range)?;
        fields.finish()?;
        // A request that is sent again must not push the old secret out of its overlap.
        if secret == self.secret {
            return Ok(self.clone());
        }
        let until = context.now + overlap.map_or(DAY, |seconds| (seconds * 1000.0) as Millis);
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
            Format::TimestampedHmac => "timestamped-hmac",
        };
        Signer::new(&Options::preset(preset)?, &self.signing_secrets(now))
    }

    /// The headers that sign an event in the endpoint's format.
    pub fn signature_headers(&self, event: &Unsigned) -> Result<Vec<(String, String)>, crate::Error> {
        let mut headers = self.signer(event.now_ms)?.sign(event)?.headers;
        if self.settings.format == Format::TimestampedHmac {
            let id_signer = Signer::new(&Options::of(&ID_SIGNER), &self.signing_secrets(event.now_ms))?;
            headers.extend(id_signer.sign(event)?.headers);
        }
        Ok(headers)
    }

    fn signing_secrets(&self, now: Millis) -> Vec<&str> {
        let overlapping = self.previous.iter().chain(&self.earlier).filter(|(_, until)| now < *until);
        [self.secret()].into_iter().chain(overlapping.map(|(secret, _)| secret.as_str())).collect()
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

impl EndpointSettings {
    fn take(fields: &mut Fields) -> Result<Self, Problem> {
        let url = fields.text("url")?.ok_or_else(|| invalid!("`url` is missing."))?;
        let service = fields.text("service")?.filter(|service| !service.is_empty());
        check_url(&url, service.is_some()).map_err(|fault| invalid!("`url` {fault}."))?;
        let retries =
            format!("default, day, none, or a list of up to {MAX_WAITS} waits in seconds, up to 30 days each");
        let concurrencies = format!("a whole number from 1 to {MAX_CONCURRENCY}");
        let timeout = |seconds: &f64| *seconds > 0.0 && *seconds <= MAX_TIMEOUT_SECONDS;
        Ok(Self {
            url,
            service,
            sources: patterns(fields, "sources")?,
            types: patterns(fields, "types")?,
            enabled: fields.flag("enabled")?.unwrap_or(true),
            retry: fields.take_if("retry", &retries, Retry::is_valid)?.unwrap_or_default(),
            timeout: fields.take_if("timeout", "seconds, above 0 and at most 60", timeout)?.unwrap_or(10.0),
            ordered: fields.flag("ordered")?.unwrap_or(false),
            format: fields.take("format", "standard-webhooks or timestamped-hmac")?.unwrap_or_default(),
            rate_limit: fields.take_if("rateLimit", "attempts per second, at least 0.001", |rate| *rate >= 0.001)?,
            concurrency: fields.take_if("concurrency", &concurrencies, |most| (1..=MAX_CONCURRENCY).contains(most))?,
        })
    }

    /// Refuses a URL that works in the local runtime and can never work on Cloudflare.
    pub fn check_deployable(&self) -> Result<(), Problem> {
        let has_public_name = Url::parse(&self.url).is_ok_and(|url| url.domain().is_some() && !is_loopback(&url));
        if has_public_name || self.service.is_some() {
            return Ok(());
        }
        Err(invalid!(
            "`url` must have a public host name, since a Worker cannot fetch localhost or a bare IP address. For a \
             server on your own machine, use `hooksieve listen`."
        ))
    }

    fn to_map(&self) -> Map<String, Value> {
        json!(self).as_object().cloned().unwrap_or_default()
    }
}

/// Says what is wrong with a URL that the gateway is to call. A service binding never leaves Cloudflare.
pub fn check_url(text: &str, is_service: bool) -> Result<(), &'static str> {
    let url = Url::parse(text).map_err(|_| "must be a full URL in ASCII, such as https://example.com/webhooks")?;
    // `localhost:3000/hook` reads as a URL whose scheme is `localhost`.
    if !matches!(url.scheme(), "https" | "http") {
        return Err("must start with https://, or with http:// for a loopback address such as localhost");
    }
    if !(url.scheme() == "https" || url.scheme() == "http" && (is_loopback(&url) || is_service)) {
        return Err("must be https, unless it is a loopback address");
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("cannot hold a user name or password: put them in an Authorization header");
    }
    Ok(())
}

pub fn no_such_service(name: &str) -> Problem {
    invalid!("wrangler.toml has no service binding named {}.", clip(name, 40))
}

/// Whether a gateway that is reached at this origin is deployed, and so not running on somebody's own machine.
pub fn is_public_origin(origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|url| {
        let is_private = |name: &str| !name.contains('.') || name.ends_with(".local") || name.ends_with(".internal");
        url.domain().is_some_and(|name| !is_private(name)) && !is_loopback(&url)
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn patterns(fields: &mut Fields, name: &str) -> Result<Vec<String>, Problem> {
    // An empty list could mean all or none, and either guess would drop or leak events.
    let expected = format!(
        "a list of 1 to {MAX_PATTERNS} names, in which * is a wildcard and a leading ! excludes; leave it out for all"
    );
    let is_valid = |list: &Vec<String>| {
        (1..=MAX_PATTERNS).contains(&list.len())
            && list.iter().all(|pattern| (1..=MAX_LABEL_BYTES).contains(&pattern.trim().len()))
    };
    let list = fields.take_if(name, &expected, is_valid)?.unwrap_or_else(|| vec!["*".into()]);
    Ok(list.iter().map(|pattern| pattern.trim().into()).collect())
}
