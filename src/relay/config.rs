//! The Worker's variables and secrets, checked.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Map, Value};

use super::endpoint::{check_url, is_on_own_network};
use super::sending::settings::SendingSettings;
pub use super::source::{MAX_SHARDS, Mode, SecretState, Source, SourceSettings};
use super::stored_source::StoredSources;
use super::text::clip;
use super::tokens::MIN_TOKEN_LIFE;
pub use super::variables::Environment;
use super::variables::{pasted, secret};
use super::{DAY, Millis, Problem};

/// Past any sender's window for resending.
const DEFAULT_RETENTION_DAYS: f64 = 35.0;
const MAX_RETENTION_DAYS: f64 = 36_500.0;

/// Leaves room for delivery to write under the free plan's 1 GB an object.
const DEFAULT_STORAGE_LIMIT_MB: f64 = 900.0;
const MAX_STORAGE_LIMIT_MB: f64 = 9500.0;
const DEFAULT_REFUSAL_SPIKE: f64 = 50.0;

const LOCATION_HINTS: [&str; 11] =
    ["wnam", "enam", "sam", "weur", "eeur", "apac", "apac-ne", "apac-se", "oc", "afr", "me"];
const JURISDICTIONS: [&str; 3] = ["eu", "us", "fedramp"];

/// One variable holds 5 KB at most, so a source can also have a variable of its own.
const SOURCE_PREFIX: &str = "SOURCE_";

/// A mistake disables only what it is in. No `Debug`, since it holds secrets.
#[derive(Clone)]
pub struct Config {
    /// Those in the variables and, after `with_stored`, the stored ones.
    pub sources: BTreeMap<String, Rc<Source>>,
    /// Set by `with_stored`, and empty until then. One whose name is in the variables is not among `sources`.
    pub stored: Rc<StoredSources>,
    /// The names in the variables.
    read_only: BTreeSet<String>,
    /// It runs on the user's own server, and not on Cloudflare.
    pub is_self_hosted: bool,
    /// Mistakes outside any one source. A setting with a mistake takes the value that deletes and refuses least.
    pub errors: Vec<String>,
    /// False if `SOURCES` could not be read, so that no name can be called unknown.
    pub has_sources: bool,
    pub admin_token: Option<String>,
    pub alert_url: Option<String>,
    pub retention: Millis,
    /// In bytes, for each shard.
    pub storage_limit: u64,
    /// Refusals in five minutes that raise an alert.
    pub refusal_spike: u64,
    /// Where objects that do not exist yet are to be made.
    pub location_hint: Option<&'static str>,
    /// It is part of each object's id. With a mistake no object is called, since events would go to the wrong ones.
    pub jurisdiction: Result<Option<&'static str>, Problem>,
    pub sending: SendingSettings,
}

impl Config {
    pub fn parse(env: Environment) -> Self {
        Self::parse_named(env, &[])
    }

    /// `names` lists the variables, so that each `SOURCE_<name>` can be found.
    pub fn parse_named(env: Environment, names: &[String]) -> Self {
        let mut errors = Vec::new();
        let mut number = |name: &str, default: f64, most: f64, (fallback, meanwhile): (f64, &str)| {
            let Some(value) = env(name) else { return default };
            let number = value.as_f64().or_else(|| pasted(value.as_str()?).parse().ok());
            if let Some(number) = number.filter(|number| *number > 0.0 && *number <= most) {
                return number;
            }
            errors.push(format!("{name} must be a number above 0 and at most {most}. Until then, {meanwhile}."));
            fallback
        };
        let keep_all = (MAX_RETENTION_DAYS, "nothing expires");
        let retention = number("RETENTION_DAYS", DEFAULT_RETENTION_DAYS, MAX_RETENTION_DAYS, keep_all) * DAY as f64;
        let take_all = (MAX_STORAGE_LIMIT_MB, "it is that most");
        let storage_limit = number("STORAGE_LIMIT_MB", DEFAULT_STORAGE_LIMIT_MB, MAX_STORAGE_LIMIT_MB, take_all) * 1e6;
        let as_usual = (DEFAULT_REFUSAL_SPIKE, "it has its default");
        let refusal_spike = number("REFUSAL_SPIKE", DEFAULT_REFUSAL_SPIKE, 1e9, as_usual).ceil() as u64;

        let text = |name| secret(env, name).map(|text| pasted(&text).to_owned()).filter(|text| !text.is_empty());
        let is_self_hosted = env("SELF_HOSTED").is_some_and(|value| value == true || value == "true");
        let mut alert_url = text("ALERT_URL");
        let check = |url| check_url(url, is_self_hosted && is_on_own_network(url));
        if let Some(Err(fault)) = alert_url.as_deref().map(check) {
            errors.push(format!("ALERT_URL {fault}."));
            alert_url = None;
        }

        let location_hint = choice(env, "LOCATION_HINT", &LOCATION_HINTS);
        let jurisdiction = choice(env, "JURISDICTION", &JURISDICTIONS);
        errors.extend([&location_hint, &jurisdiction].into_iter().filter_map(|choice| choice.clone().err()));

        let sending = SendingSettings::parse(env, &mut errors);
        let (tables, has_sources) = source_tables(env, names, &mut errors);
        let parse = |(name, table): (String, Value)| (name.clone(), Rc::new(Source::parse(&name, table, env)));
        Self {
            read_only: tables.keys().cloned().collect(),
            stored: Rc::default(),
            is_self_hosted,
            sources: tables.into_iter().map(parse).collect(),
            errors,
            has_sources,
            admin_token: text("ADMIN_TOKEN"),
            alert_url,
            retention: retention as Millis,
            storage_limit: storage_limit as u64,
            refusal_spike,
            location_hint: location_hint.unwrap_or(None),
            jurisdiction: jurisdiction.map_err(Problem::misconfigured),
            sending,
        }
    }

    /// A source in the variables wins over a stored one of its name.
    pub fn with_stored(&self, stored: Rc<StoredSources>, now: Millis) -> Self {
        let mut sources = self.sources.clone();
        sources.retain(|name, _| self.is_read_only(name));
        for (name, source) in &stored.sources {
            sources.entry(name.clone()).or_insert_with(|| Rc::new(source.parse(name, now)));
        }
        Self { sources, stored, ..self.clone() }
    }

    pub fn is_read_only(&self, source: &str) -> bool {
        self.read_only.contains(source)
    }

    /// However short the retention, a token must be known for as long as its signature is accepted.
    pub fn token_life(&self, source: &str) -> Millis {
        let window = self.sources.get(source).and_then(|source| source.settings.token_window);
        window.unwrap_or(0).max(MIN_TOKEN_LIFE)
    }

    /// For the tokens that all sources share.
    pub fn longest_token_life(&self) -> Millis {
        self.sources.keys().map(|source| self.token_life(source)).max().unwrap_or(MIN_TOKEN_LIFE)
    }

    /// Every mistake that stops something, the sources' included.
    pub fn mistakes(&self) -> Vec<String> {
        let of_sources = self.sources.iter().filter_map(|(name, source)| {
            source.verifier.as_ref().err().map(|problem| about_source(name, &problem.message))
        });
        self.errors.iter().cloned().chain(of_sources).collect()
    }

    /// The mistakes that sources work in spite of.
    pub fn warnings(&self) -> Vec<String> {
        let sources = self.sources.iter();
        sources
            .flat_map(|(name, source)| source.settings.warnings.iter().map(|text| about_source(name, text)))
            .collect()
    }
}

fn about_source(name: &str, message: &str) -> String {
    format!("Source \"{}\": {message}", clip(name, 64))
}

/// An empty variable counts as unset.
fn choice(env: Environment, name: &str, choices: &[&'static str]) -> Result<Option<&'static str>, String> {
    let Some(value) = env(name) else { return Ok(None) };
    let text = value.as_str().map(pasted);
    if text == Some("") {
        return Ok(None);
    }
    let chosen = choices.iter().find(|choice| text.is_some_and(|text| choice.eq_ignore_ascii_case(text)));
    chosen.copied().map(Some).ok_or_else(|| format!("{name} must be one of: {}.", choices.join(", ")))
}

/// Each source's table by its name, and whether all could be read.
fn source_tables(env: Environment, names: &[String], errors: &mut Vec<String>) -> (Map<String, Value>, bool) {
    let listed = env("SOURCES").map_or(Some(Map::new()), table);
    let is_whole = listed.is_some();
    if !is_whole {
        errors.push("SOURCES must be a table of sources, each written as [vars.SOURCES.<name>].".into());
    }
    let mut tables = listed.unwrap_or_default();
    for variable in names {
        let Some(name) = variable.strip_prefix(SOURCE_PREFIX) else { continue };
        // A secret or a binding may have such a name too.
        let Some(value) = env(variable).filter(is_meant_as_table) else { continue };
        if tables.contains_key(name) {
            errors.push(format!("{variable} is ignored, since SOURCES has a source of that name."));
        } else {
            tables.insert(name.into(), table(value).into());
        }
    }
    (tables, is_whole)
}

/// The dashboard and `wrangler --var` can only give JSON as text.
fn table(value: Value) -> Option<Map<String, Value>> {
    match value {
        Value::String(text) => serde_json::from_str(&text).ok(),
        value => serde_json::from_value(value).ok(),
    }
}

fn is_meant_as_table(value: &Value) -> bool {
    match value {
        Value::Object(table) => !table.is_empty(),
        Value::String(text) => text.trim_start().starts_with('{') && text.contains("provider"),
        _ => false,
    }
}
