//! One sender, as the Worker's variables or the API describe it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fields::Fields;
use super::quarantined::QuarantineLimits;
use super::text::{NAME_RULE, is_name};
use super::variables::{Environment, pasted, secret};
use super::{Millis, Problem, ProblemCode, SECOND};
use crate::event::key::DedupChoice;
use crate::limits::DEFAULT_MAX_BODY_BYTES;
use crate::option_table::is_same_choice;
use crate::providers::terms::{Need, Parameter};
use crate::{Answers, Code, Options, Verifier};

pub const MAX_SHARDS: u16 = 32;

/// Any source may have this parameter, and it is always a secret.
const VERIFY_TOKEN: &str = "verifyToken";

pub struct Source {
    pub verifier: Result<Verifier, Problem>,
    pub settings: SourceSettings,
}

/// What can be said of a source even if it has a mistake.
#[derive(Default)]
pub struct SourceSettings {
    pub provider: Option<String>,
    /// How its sender signs.
    pub scheme: Option<Options>,
    pub mode: Mode,
    pub shards: u16,
    pub diagnose: bool,
    /// The source has a `dedup` of its own, so its keys are not the provider's.
    pub has_own_key: bool,
    /// That `dedup` is `false`.
    pub keeps_copies: bool,
    /// The preset's scheme rests on a third party's account.
    pub is_unconfirmed: bool,
    /// Where a signature covers a token and not the event: for how long one signature can be accepted.
    pub token_window: Option<Millis>,
    pub public_url: Option<String>,
    pub secrets: Vec<SecretState>,
    pub answers: Answers,
    pub quarantine: QuarantineLimits,
    /// Where a request of the provider's has its signature. Empty if the provider is not known.
    pub signature_places: Vec<String>,
    /// Mistakes that the source works in spite of.
    pub warnings: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct SecretState {
    pub name: String,
    pub set: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Store,
    Proxy,
}

/// Where a table's secrets are: in the Worker secrets that it names or, if `None`, in the table itself.
type Secrets<'a> = Option<Environment<'a>>;

impl Source {
    pub(super) fn parse(name: &str, table: Value, env: Environment) -> Self {
        Self::read(name, table, Some(env))
    }

    /// From a table that holds its secrets' values.
    pub fn with_values(name: &str, table: Map<String, Value>) -> Self {
        Self::read(name, table.into(), None)
    }

    /// Whether a key of a table is one of its provider's secret parameters.
    pub fn is_secret_parameter(&self, key: &str) -> bool {
        let declared = self.settings.scheme.as_ref().map_or(&[][..], |scheme| &scheme.provider().terms().parameters);
        is_secret(key, declared)
    }

    fn read(name: &str, table: Value, env: Secrets) -> Self {
        let mut settings = SourceSettings { shards: 1, ..SourceSettings::default() };
        let verifier = match table {
            _ if !is_name(name) => Err(Problem::misconfigured(format!("A source's name must be {NAME_RULE}."))),
            Value::Object(table) => settings.read(table, env),
            _ => Err(Problem::misconfigured("A source must be a table with `provider` and `secret`.")),
        };
        // Whatever the mistake, it is not the sender's.
        let verifier = verifier
            .map_err(|problem| if problem.status < 500 { Problem::misconfigured(problem.message) } else { problem });
        Self { verifier, settings }
    }

    /// Some senders hand over their secret in a handshake, for the admin to copy. Once in use it must not be shown.
    /// A source with a mistake has no secrets to compare it with, so that shows none either.
    pub fn may_show_setup_token(&self, token: &str) -> bool {
        self.verifier.as_ref().is_ok_and(|verifier| verifier.private_texts().all(|secret| secret != token))
    }
}

impl SourceSettings {
    /// The number of shards in use. A proxy stores no events, and keeps its counts in one.
    pub fn layout(&self) -> u16 {
        if self.mode == Mode::Proxy { 1 } else { self.shards }
    }

    /// Under the user's own key, copies of an event may differ in subject, and must still meet in one shard.
    pub fn routes_by_key(&self) -> bool {
        self.has_own_key && !self.keeps_copies
    }

    /// A refusal as the admin is to read it: with the secret that could not be tried, if that may be its cause.
    pub fn explain(&self, refusal: &Problem) -> Problem {
        match self.warnings.first() {
            Some(warning) if refusal.code == ProblemCode::Core(Code::SignatureMismatch) => {
                Problem { message: format!("{warning} {}", refusal.message), ..refusal.clone() }
            }
            _ => refusal.clone(),
        }
    }

    fn read(&mut self, mut table: Map<String, Value>, env: Secrets) -> Result<Verifier, Problem> {
        self.provider = table.get("provider").and_then(|provider| match provider.as_str() {
            Some(name) => Options::preset(name).ok().map(|_| name.into()),
            None => Some("custom".into()),
        });
        // From the provider alone, so that the sender hears of any other mistake in the status that it needs.
        let provider_alone = Options::from_json(json!({ "provider": table.get("provider") })).ok();
        self.answers = provider_alone.as_ref().map(Options::answers).unwrap_or_default();
        self.is_unconfirmed = provider_alone.as_ref().is_some_and(Options::is_unconfirmed);
        self.signature_places = provider_alone.as_ref().map(Options::signature_places).unwrap_or_default();
        self.scheme.clone_from(&provider_alone);
        self.has_own_key = table.contains_key("dedup");
        let public_url = table.get("publicUrl").or_else(|| table.get("public_url"));
        self.public_url = public_url.and_then(Value::as_str).map(|url| pasted(url).into());
        if let Some(name) = table.get_mut("secret").filter(|secret| secret.is_string()) {
            *name = Value::Array(vec![name.take()]);
        }

        let mut fields = Fields::from(table);
        // First, since they decide what is kept of the requests that any other mistake refuses.
        self.mode = fields.take("mode", "\"store\" or \"proxy\"")?.unwrap_or_default();
        self.quarantine = QuarantineLimits::parse(fields.value("quarantine"))?;
        let names = fields.take::<Vec<String>>("secret", &format!("{}, or a list of them", what_a_secret_is(env)))?;
        let secrets: Vec<_> = names.iter().flatten().map(|name| self.resolve("secret", name, env)).collect();
        let in_range = |shards: &u16| (1..=MAX_SHARDS).contains(shards);
        self.shards =
            fields.take_if("shards", &format!("a whole number from 1 to {MAX_SHARDS}"), in_range)?.unwrap_or(1);
        self.diagnose = fields.flag("diagnose")?.unwrap_or(false);

        let mut table = Map::from(fields);
        if let Some(provider_alone) = &provider_alone {
            self.resolve_parameters(
                &mut table,
                &provider_alone.provider().terms().parameters,
                !secrets.is_empty(),
                env,
            )?;
        }
        let options = Options::from_json(table.into())?;
        self.scheme = Some(options.clone());
        self.keeps_copies = matches!(options.chosen_dedup(), Some(DedupChoice::Never));
        let provider = options.provider();
        let tolerance = options.tolerance_ms.unwrap_or(Millis::from(provider.tolerance_seconds) * SECOND);
        if !provider.token.is_empty() {
            self.token_window = Some(tolerance.saturating_mul(2));
        }
        let verifier = self.with_usable(secrets, &options)?;
        if verifier.max_body_bytes() > DEFAULT_MAX_BODY_BYTES {
            return Err(Problem::misconfigured(
                "`max_body_bytes` cannot pass 25 MiB: a Worker has no memory for more.",
            ));
        }
        Ok(verifier)
    }

    /// A secret parameter gives the name of a Worker secret. This puts the value in its place.
    fn resolve_parameters(
        &mut self,
        table: &mut Map<String, Value>,
        declared: &[Parameter],
        has_keys: bool,
        env: Secrets,
    ) -> Result<(), Problem> {
        // The first release took either spelling of it, and both at once.
        if table.get(VERIFY_TOKEN).is_some_and(|name| !name.is_null()) {
            table.remove("verify_token");
        }
        let mut first_fault = None;
        for (key, value) in table {
            let parameter = declared.iter().find(|parameter| is_same_choice(&parameter.name, key));
            if !is_secret(key, declared) {
                continue;
            }
            let name = match value.take() {
                Value::Null => continue,
                Value::String(name) => name,
                _ => return Err(Problem::misconfigured(format!("`{key}` must be {}.", what_a_secret_is(env)))),
            };
            match self.resolve(key, &name, env) {
                Ok(secret) => *value = secret.into(),
                // With its keys in `secret`, a source fetches nothing.
                Err(_) if has_keys && parameter.is_some_and(|parameter| parameter.need == Need::ToFetch) => {}
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
        first_fault.map_or(Ok(()), Err)
    }

    /// A new secret is often listed before its value is put. While any other can verify, the source goes on.
    fn with_usable(&mut self, secrets: Vec<Result<String, Problem>>, options: &Options) -> Result<Verifier, Problem> {
        let is_one_of_several = secrets.len() > 1;
        let (mut usable, mut faults) = (Vec::new(), Vec::new());
        for (secret, SecretState { name, .. }) in secrets.iter().zip(&self.secrets) {
            match secret {
                Ok(value) if !is_one_of_several => usable.push(value.as_str()),
                Ok(value) => match Verifier::new(options, &[value]) {
                    Err(error) if error.code() == Code::InvalidSecret => {
                        faults.push(crate::Error::new(error.code(), format!("{name}: {}", error.message())).into());
                    }
                    _ => usable.push(value),
                },
                Err(problem) => faults.push(problem.clone()),
            }
        }
        if usable.is_empty() && !faults.is_empty() {
            return Err(faults.swap_remove(0));
        }
        let warn =
            |fault: Problem| format!("{} Meanwhile, requests that are signed with it are refused.", fault.message);
        self.warnings.extend(faults.into_iter().map(warn));
        Ok(Verifier::new(options, &usable)?)
    }

    fn resolve(&mut self, key: &str, name: &str, env: Secrets) -> Result<String, Problem> {
        let Some(env) = env else {
            self.secrets.push(SecretState { name: key.into(), set: true });
            return Ok(name.into());
        };
        let value = secret(env, name.trim());
        // People paste the secret itself here, and it must not come back out in a message.
        let is_shown = value.is_some() || looks_like_a_name(name.trim());
        let name = if is_shown { name.trim() } else { "(hidden)" };
        self.secrets.push(SecretState { name: name.into(), set: value.is_some() });
        let message = match is_shown {
            true => format!("The Worker secret {name} is not set. Run `wrangler secret put {name}`."),
            false => format!(
                "No Worker secret has the name that `{key}` gives. Give a name, not the secret itself, and set it with \
                 `wrangler secret put`. Only a name in capitals is shown here, since any other could be a secret."
            ),
        };
        value.ok_or_else(|| crate::Error::new(Code::InvalidSecret, message).into())
    }
}

fn is_secret(key: &str, declared: &[Parameter]) -> bool {
    is_same_choice(key, VERIFY_TOKEN) || declared.iter().any(|it| it.is_secret && is_same_choice(&it.name, key))
}

fn what_a_secret_is(env: Secrets) -> &'static str {
    if env.is_some() { "the name of a Worker secret" } else { "text" }
}

/// Capitals in words of a natural length, which a key in hex or base32 is not.
pub fn looks_like_a_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_uppercase())
        && text.len() <= 64
        && text
            .split('_')
            .all(|word| word.len() < 16 && word.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()))
}
