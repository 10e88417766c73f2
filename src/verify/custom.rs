//! A provider that the user declares as data.

use serde_json::Value;

use super::custom_conversation::CustomConversation;
use crate::Error;
use crate::encoding::Encoding;
use crate::error::error;
use crate::event::batch::Batch;
use crate::event::rules::{ByType, DedupRule, EventRules};
use crate::fields::Fields;
use crate::hash::Hash;
use crate::providers::{Provider, find_preset};
use crate::request::incoming::BodyReading;
use crate::request::locator::{alternatives, is_pointer};
use crate::request::timestamp::TimeUnit;
use crate::scheme::{Algorithm, Credential, KeyFormat, Scheme};

#[derive(Clone)]
pub(super) struct CustomProvider {
    name: String,
    events_of: &'static Provider<'static>,
    id: Option<String>,
    kind: Option<String>,
    occurred_at: Option<String>,
    subject: Option<String>,
    batch: Option<String>,
    conversation: CustomConversation,
    header: String,
    prefix: String,
    content: String,
    timestamp: String,
    /// All of the scheme but the four texts above.
    shape: Scheme<'static>,
}

impl CustomProvider {
    pub fn new(table: Value) -> Result<Self, Error> {
        let mut fields = Fields::from_options(table)?;
        let mut custom = Self {
            name: fields.pasted("name")?.unwrap_or_else(|| "custom".into()),
            events_of: fields.pasted("eventsOf")?.map_or(Ok(&Provider::DEFAULT), |name| find_preset(&name))?,
            id: located(&mut fields, "id")?,
            kind: located(&mut fields, "type")?,
            occurred_at: located(&mut fields, "occurredAt")?,
            subject: located(&mut fields, "subject")?,
            batch: fields.exact_text("batch")?,
            conversation: CustomConversation::take(&mut fields)?,
            header: located(&mut fields, "header")?.unwrap_or_default(),
            prefix: String::new(),
            content: String::new(),
            timestamp: String::new(),
            shape: Scheme::BASIC,
        };
        match fields.choice("auth", &["signature", "basic", "bearer", "token"])? {
            0 => custom.read_signature(&mut fields)?,
            auth => {
                let credential = [Credential::Basic, Credential::Bearer, Credential::Token][auth - 1];
                custom.shape.algorithm = Algorithm::Credential(credential);
                if custom.header.is_empty() && credential != Credential::Token {
                    custom.header = Scheme::BASIC.signature.into();
                }
            }
        }
        fields.finish()?;
        custom.validate().map_err(|fault| error!(InvalidConfig, "{fault}"))?;
        Ok(custom)
    }

    pub fn scheme(&self) -> Scheme<'_> {
        Scheme {
            signature: &self.header,
            prefix: &self.prefix,
            content: &self.content,
            timestamp: &self.timestamp,
            id: self.id.as_deref().unwrap_or_default(),
            ..self.shape
        }
    }

    pub fn provider(&self) -> Provider<'_> {
        let base = self.events_of;
        let events = EventRules {
            id: self.id.as_deref().unwrap_or(base.events.id),
            key: if self.id.is_some() { DedupRule::Id } else { base.events.key },
            kind: self.kind.as_deref().unwrap_or(base.events.kind),
            occurred_at: self.occurred_at.as_deref().unwrap_or(base.events.occurred_at),
            subject: self.subject.as_deref().unwrap_or(base.events.subject),
            by_type: ByType {
                id: if self.id.is_some() { &[] } else { base.events.by_type.id },
                occurred_at: if self.occurred_at.is_some() { &[] } else { base.events.by_type.occurred_at },
                subject: if self.subject.is_some() { &[] } else { base.events.by_type.subject },
            },
            trim_subject: if self.subject.is_some() { None } else { base.events.trim_subject },
            former_subject: base.events.former_subject.map(|former| self.subject.as_deref().unwrap_or(former)),
            batch: self.batch.as_deref().map_or(base.events.batch, Batch::At),
            ..base.events
        };
        let reading = BodyReading { query: self.content.contains("{url}"), ..base.reading };
        let conversation = self.conversation.over(base.conversation);
        Provider { name: &self.name, events, reading, conversation, forwards: base.forwards, ..Provider::DEFAULT }
    }

    fn read_signature(&mut self, fields: &mut Fields) -> Result<(), Error> {
        self.prefix = fields.exact_text("prefix")?.unwrap_or_default();
        self.content = fields.exact_text("content")?.unwrap_or_else(|| "{body}".into());
        self.timestamp = match fields.pasted("timestamp")?.unwrap_or_default() {
            item if item.ends_with('=') => item,
            place => locator("timestamp", &place)?,
        };
        let hash = [Hash::Sha256, Hash::Sha1, Hash::Sha512][fields.choice("hash", &["sha256", "sha1", "sha512"])?];
        let algorithms = [Algorithm::Hmac(hash), Algorithm::Ed25519, Algorithm::EcdsaP256, Algorithm::Rsa(hash)];
        let algorithm = algorithms[fields.choice("algorithm", &["hmac", "ed25519", "ecdsa-p256", "rsa"])?];
        if hash != Hash::Sha256 && matches!(algorithm, Algorithm::Ed25519 | Algorithm::EcdsaP256) {
            return Err(error!(InvalidConfig, "`hash` can be chosen only for hmac and rsa."));
        }
        let time_units = [TimeUnit::Seconds, TimeUnit::Milliseconds, TimeUnit::Rfc3339];
        self.shape = Scheme {
            algorithm,
            separator: if self.timestamp.ends_with('=') { "," } else { "" },
            encoding: [Encoding::Hex, Encoding::Base64][fields.choice("encoding", &["hex", "base64"])?],
            key: [KeyFormat::Text, KeyFormat::Base64, KeyFormat::Hex]
                [fields.choice("key", &["text", "base64", "hex"])?],
            time_unit: time_units[fields.choice("timeUnit", &["seconds", "milliseconds", "rfc3339"])?],
            ..Scheme::body_hmac("")
        };
        Ok(())
    }

    fn validate(&self) -> Result<(), &'static str> {
        let is_signature = !matches!(self.shape.algorithm, Algorithm::Credential(_));
        let signs_time = self.content.contains("{timestamp}");
        if self.name.len() > 64 || !self.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        {
            Err("`name` starts every dedup key, so it must be up to 64 letters, digits, dots, hyphens and underscores.")
        } else if self.header.is_empty() || alternatives(&self.header).any(is_pointer) {
            Err("Set `header` to the name of the header that holds the signature or token.")
        } else if self.batch.as_ref().is_some_and(|pointer| !pointer.is_empty() && !is_pointer(pointer)) {
            Err("`batch` must be a JSON pointer such as /events, or \"\" when the body is the list.")
        } else if is_signature && !self.content.contains("{body}") {
            Err("`content` must hold {body}, or anyone who saw one request could send any event.")
        } else if signs_time && self.timestamp.is_empty() {
            Err("`content` holds {timestamp}, so set `timestamp` to its header, or to a prefix such as t=.")
        } else if !signs_time && !alternatives(&self.timestamp).all(is_pointer) {
            Err("`timestamp` is set but not signed, so anyone could change it. Put {timestamp} in `content`.")
        } else {
            Ok(())
        }
    }
}

/// A locator with its headers' names in lower case.
pub(super) fn locator(option: &str, text: &str) -> Result<String, Error> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let mut places = Vec::new();
    for place in text.split('|').map(str::trim_ascii) {
        let header = place.strip_prefix("header:").unwrap_or(place).trim_ascii();
        // A dot is legal in a header's name, but here it is nearly always a path such as data.id.
        let is_header =
            !header.is_empty() && header.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_pointer(place) && !is_header {
            return Err(error!(
                InvalidConfig,
                "`{option}` must be a JSON pointer such as /data/id, or a header's name."
            ));
        }
        places.push(if is_header { header.to_ascii_lowercase() } else { place.to_owned() });
    }
    Ok(places.join("|"))
}

fn located(fields: &mut Fields, option: &str) -> Result<Option<String>, Error> {
    fields.pasted(option)?.map(|text| locator(option, &text)).transpose()
}
