//! The Worker's variables that are about sending.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::relay::retry::{MAX_WAITS, Retry};
use crate::relay::variables::{Environment, pasted};
use crate::relay::{DAY, Millis};

const DEFAULT_SWITCH_OFF_DAYS: f64 = 5.0;

/// With a mistake, a setting has its default.
#[derive(Clone)]
pub struct SendingSettings {
    pub allows_private_urls: bool,
    pub retry: Retry,
    /// An endpoint that has only failed for this long is switched off.
    pub switch_off_after: Millis,
    pub public_origin: Option<String>,
    pub portal_name: Option<String>,
    pub portal_logo: Option<Url>,
    /// Those that may show the portal in a frame.
    pub portal_origins: Vec<String>,
}

struct Reader<'a> {
    env: Environment<'a>,
    errors: &'a mut Vec<String>,
}

impl SendingSettings {
    pub fn parse(env: Environment, errors: &mut Vec<String>) -> Self {
        let mut reader = Reader { env, errors };
        let flag = |text: &str| text.to_ascii_lowercase().parse().ok();
        let days = |text: &str| text.parse().ok().filter(|days| *days > 0.0 && *days <= 36_500.0);
        let logo = |text: &str| Url::parse(text).ok().filter(|url| origin(text).is_some() && url.password().is_none());
        let origins = |text: &str| words(text).map(origin).collect();
        let retries = format!("default, day, none, or a list of up to {MAX_WAITS} waits in seconds");
        let days = reader.read("SWITCH_OFF_AFTER_DAYS", "a number above 0", days).unwrap_or(DEFAULT_SWITCH_OFF_DAYS);
        Self {
            allows_private_urls: reader.read("ALLOW_PRIVATE_URLS", "true or false", flag).unwrap_or(false),
            retry: reader.read("SEND_RETRY", &retries, retry).unwrap_or_default(),
            switch_off_after: (days * DAY as f64) as Millis,
            // An app that embeds the gateway may have had a variable of this name for a purpose of its own.
            public_origin: reader.read("PUBLIC_URL", "", |text| Some(origin(text))).flatten(),
            portal_name: reader.read("PORTAL_NAME", "text", |text| Some(text.into())),
            portal_logo: reader.read("PORTAL_LOGO_URL", "a URL such as https://example.com/logo.svg", logo),
            portal_origins: reader
                .read("PORTAL_ORIGINS", "a list of origins such as https://app.example.com", origins)
                .unwrap_or_default(),
        }
    }
}

impl Reader<'_> {
    /// Cloudflare's dashboard and `hooksieve serve` give only text, so every value is read as text.
    fn read<T>(&mut self, name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = match (self.env)(name)? {
            Value::String(text) => pasted(&text).to_owned(),
            value => value.to_string(),
        };
        if text.is_empty() {
            return None;
        }
        let value = parse(&text);
        if value.is_none() {
            self.errors.push(format!("{name} must be {expected}. Until then, it has its default."));
        }
        value
    }
}

/// Of a list in JSON, or one with commas or spaces between.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |letter: char| letter == ',' || letter.is_whitespace();
    let items = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    items.split(is_separator).map(pasted).filter(|word| !word.is_empty())
}

fn retry(text: &str) -> Option<Retry> {
    let waits = || words(text).map(|word| word.parse().ok()).collect::<Option<_>>().map(Retry::Waits);
    Retry::deserialize(Value::from(text)).ok().or_else(waits).filter(Retry::is_valid)
}

/// It goes into a Content-Security-Policy, where a `;` in a host would begin another rule.
fn origin(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "https" | "http"))?;
    let origin = url.origin().ascii_serialization();
    origin.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":/.-_*[]".contains(&byte)).then_some(origin)
}
