//! Sources that are made through the API. The control object keeps them, and each isolate of the Worker a copy.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fields::Fields;
use super::source::{Source, looks_like_a_name};
use super::text::format_time;
use super::tokens::MIN_TOKEN_LIFE;
use super::{Millis, ProblemCode, Result, invalid};
use crate::Code;
use crate::option_table::is_same_choice;

/// All of them together must fit in one row.
pub const MAX_STORED_SOURCES: usize = 100;
const MAX_STORED_BYTES: usize = 16 * 1024;

/// Each costs a hash of every forged request.
const MAX_RETIRING_SECRETS: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StoredSources {
    /// That of the registry when one was last changed.
    pub revision: u32,
    pub sources: BTreeMap<String, StoredSource>,
}

/// No `Debug`, since it holds secrets.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredSource {
    /// Its table, without what is secret.
    pub settings: Map<String, Value>,
    secrets: Vec<String>,
    secret_parameters: Map<String, Value>,
    /// The secrets that have been rotated out, oldest first, and when each stops verifying.
    retiring: Vec<(String, Millis)>,
    updated_at: Millis,
}

impl StoredSources {
    /// When one of them next changes by itself.
    pub fn next_retirement(&self, now: Millis) -> Option<Millis> {
        self.sources.values().flat_map(|source| source.retiring(now)).map(|(_, until)| *until).min()
    }
}

impl StoredSource {
    /// Keys that are left out take their defaults. Secrets cannot be read back, so they are kept for the same provider.
    pub fn put(name: &str, mut table: Map<String, Value>, old: Option<&Self>, now: Millis) -> Result<Self> {
        let old = old.filter(|old| provider_name(&old.settings) == provider_name(&table));
        let secrets = match table.remove("secret") {
            None => old.map(|old| old.secrets.clone()).unwrap_or_default(),
            Some(Value::Null) => Vec::new(),
            Some(Value::String(secret)) => vec![secret],
            Some(list) => Vec::deserialize(list).map_err(|_| invalid!("`secret` must be text, or a list of them."))?,
        };
        // The same secrets again, as a file that is applied gives them, must not end a rotation's overlap.
        let retiring = old.filter(|old| old.secrets == secrets).map(|old| old.retiring(now).cloned().collect());

        let provider_alone = Source::with_values(name, table.iter().filter(is_provider).map(cloned).collect());
        let (mut secret_parameters, mut settings): (Map<_, _>, Map<_, _>) =
            table.into_iter().partition(|(key, _)| provider_alone.is_secret_parameter(key));
        for (key, value) in old.iter().flat_map(|old| &old.secret_parameters) {
            if !secret_parameters.keys().any(|given| is_same_choice(given, key)) {
                secret_parameters.insert(key.clone(), value.clone());
            }
        }
        secret_parameters.retain(|_, value| !value.is_null());
        settings.retain(|_, value| !value.is_null());
        let retiring = retiring.unwrap_or_default();
        Self { settings, secrets, secret_parameters, retiring, updated_at: now }.checked(name, now)
    }

    pub fn rotated(&self, name: &str, mut fields: Fields, now: Millis) -> Result<Self> {
        let secret =
            fields.text("secret")?.ok_or_else(|| invalid!("`secret` is missing. Give the sender's new one."))?;
        let until = now + fields.overlap()?;
        fields.finish()?;
        // A request that is sent again must not lengthen the overlap.
        if self.secrets == [secret.as_str()] {
            return Ok(self.clone());
        }
        let earlier = self.retiring(now).map(|(old, ends)| (old.clone(), until.min(*ends)));
        let all = earlier.chain(self.secrets.iter().map(|old| (old.clone(), until)));
        let retiring = Vec::from_iter(all.filter(|(old, ends)| *old != secret && now < *ends));
        if retiring.len() > MAX_RETIRING_SECRETS {
            return Err(invalid!(
                "{MAX_RETIRING_SECRETS} old secrets may overlap at most. An `overlap` of 0 ends them."
            ));
        }
        Self { secrets: vec![secret], retiring, updated_at: now, ..self.clone() }.checked(name, now)
    }

    pub fn parse(&self, name: &str, now: Millis) -> Source {
        let mut table = self.settings.clone();
        table.extend(self.secret_parameters.clone());
        let secrets = self.secrets.iter().chain(self.retiring(now).map(|(secret, _)| secret));
        table.insert("secret".into(), Value::from_iter(secrets.cloned()));
        Source::with_values(name, table)
    }

    /// The keys in which it differs from how it was.
    pub fn changes_from(&self, old: &Self) -> Vec<String> {
        let whole = |source: &Self| {
            let keys = source.settings.iter().chain(&source.secret_parameters).map(cloned);
            Vec::from_iter(keys.chain([("secret".into(), json!(source.secrets))]))
        };
        let has = |table: &[(String, Value)], (key, value): &(String, Value)| {
            table.iter().any(|(other, other_value)| is_same_choice(key, other) && value == other_value)
        };
        let (before, after) = (whole(old), whole(self));
        let changed = after.iter().filter(|entry| !has(&before, entry));
        let removed = before.iter().filter(|(key, _)| !after.iter().any(|(other, _)| is_same_choice(key, other)));
        changed.chain(removed).map(|(key, _)| key.clone()).collect()
    }

    pub fn warning(&self) -> Option<String> {
        let is_a_name = |secret: &String| secret.contains('_') && looks_like_a_name(secret.trim());
        let advice = "`secret` looks like the name of a variable. Here it is the secret itself, and anyone who guesses it \
                      can forge events.";
        self.secrets.iter().any(is_a_name).then(|| advice.into())
    }

    /// What the API shows of it, beside what it shows of any source.
    pub fn view(&self, now: Millis) -> Value {
        let overlap_ends = self.retiring(now).map(|(_, until)| *until).max();
        json!({
            "settings": self.settings,
            "previousSecretExpiresAt": overlap_ends.and_then(format_time),
            "updatedAt": format_time(self.updated_at),
        })
    }

    fn retiring(&self, now: Millis) -> impl Iterator<Item = &(String, Millis)> {
        self.retiring.iter().filter(move |(_, until)| now < *until)
    }

    /// In wrangler.toml a mistake can only be reported. Here it is refused, and the source stays as it was.
    fn checked(self, name: &str, now: Millis) -> Result<Self> {
        if json!(self).to_string().len() > MAX_STORED_BYTES {
            return Err(invalid!("A source's settings and secrets may take {MAX_STORED_BYTES} bytes at most."));
        }
        let Source { verifier, settings } = self.parse(name, now);
        verifier.map_err(|problem| match problem.code {
            ProblemCode::Core(Code::InvalidSecret) if self.secrets.is_empty() => {
                invalid!("`secret` is missing. A new source needs one, and so does a source that changes its provider.")
            }
            _ => invalid!("{}", problem.message),
        })?;
        if !settings.warnings.is_empty() {
            return Err(invalid!("One of the secrets does not suit this provider. Give each by itself to see why."));
        }
        // The objects that remember tokens know only the sources in wrangler.toml.
        if settings.token_window.is_some_and(|window| window > MIN_TOKEN_LIFE) {
            return Err(invalid!("For this provider, `tolerance` may be {} seconds at most.", MIN_TOKEN_LIFE / 2000));
        }
        Ok(self)
    }
}

/// A preset's, or a custom scheme's.
fn provider_name(table: &Map<String, Value>) -> Option<String> {
    let provider = table.get("provider")?;
    Some(provider.get("name").unwrap_or(provider).as_str().unwrap_or_default().trim().to_lowercase())
}

fn is_provider((key, _): &(&String, &Value)) -> bool {
    *key == "provider"
}

fn cloned((key, value): (&String, &Value)) -> (String, Value) {
    (key.clone(), value.clone())
}
