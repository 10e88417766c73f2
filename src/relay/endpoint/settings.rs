//! The fields of an endpoint that can be read back.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

use super::urls::{check_url, is_loopback, is_on_own_network};
use crate::relay::fields::Fields;
use crate::relay::jq::Program;
use crate::relay::retry::{MAX_WAITS, Retry};
use crate::relay::text::MAX_LABEL_BYTES;
use crate::relay::{Problem, invalid};

pub const MAX_CONCURRENCY: usize = 500;

const MAX_TIMEOUT_SECONDS: f64 = 60.0;
const MAX_PATTERNS: usize = 200;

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
    pub filter: Option<Program>,
    pub transform: Option<Program>,
    /// A binding, which gets a message in place of each request.
    pub queue: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    StandardWebhooks,
    TimestampedHmac,
    /// Each event's own sender's.
    Source,
}

impl EndpointSettings {
    /// Whether this gateway may call the URL is for `check_plain_http` and `check_deployable` to say.
    pub(super) fn take(fields: &mut Fields) -> Result<Self, Problem> {
        let service = fields.text("service")?.filter(|service| !service.is_empty());
        let queue = fields.text("queue")?.filter(|queue| !queue.is_empty());
        if service.is_some() && queue.is_some() {
            return Err(invalid!("Give `service` or `queue`, not both."));
        }
        let url = fields.text("url")?.unwrap_or_default();
        if !url.is_empty() {
            check_url(&url, service.is_some() || is_on_own_network(&url))
                .map_err(|fault| invalid!("`url` {fault}."))?;
        } else if queue.is_none() {
            return Err(invalid!("`url` is missing."));
        }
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
            format: Format::take(fields)?,
            rate_limit: fields.take_if("rateLimit", "attempts per second, at least 0.001", |rate| *rate >= 0.001)?,
            concurrency: fields.take_if("concurrency", &concurrencies, |most| (1..=MAX_CONCURRENCY).contains(most))?,
            filter: program(fields, "filter")?,
            transform: program(fields, "transform")?,
            queue,
        })
    }

    /// Whether an attempt needs the headers that do not go along, or the notes that are kept with them.
    pub fn reads_shown_headers(&self) -> bool {
        self.transform.is_some() || self.format == Format::Source
    }

    /// Only a gateway on the user's own server can reach the rest of their network, and so trust it with plain http.
    pub fn check_plain_http(&self) -> Result<(), Problem> {
        check_url(&self.url, self.service.is_some()).map_err(|fault| invalid!("`url` {fault}."))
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

    pub fn to_map(&self) -> Map<String, Value> {
        json!(self).as_object().cloned().unwrap_or_default()
    }
}

impl Format {
    pub(super) fn take(fields: &mut Fields) -> Result<Self, Problem> {
        Ok(fields.take("format", "standard-webhooks, timestamped-hmac or source")?.unwrap_or_default())
    }
}

/// Its spaces are kept, so that a mistake's line and column are those that its author sees.
fn program(fields: &mut Fields, name: &str) -> Result<Option<Program>, Problem> {
    let text = fields.take::<String>(name, "a jq program, as text")?;
    let text = text.map(|text| text.trim_start_matches('\u{feff}').to_owned()).filter(|text| !text.trim().is_empty());
    text.map(|text| Program::new(text).map_err(|mistake| invalid!("`{name}` {mistake}"))).transpose()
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
