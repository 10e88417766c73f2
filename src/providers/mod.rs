//! One short declaration per sender.

mod adyen;
mod chat;
mod commerce;
pub(crate) mod conversation;
mod developer;
mod email;
pub(crate) mod gateway;
mod github;
mod handshake;
mod info;
mod meta;
mod saas;
mod sns;
mod sorted_form;
mod standard;
mod twilio;

pub use conversation::Answers;
pub(crate) use handshake::Handshake;
pub use info::{ProviderInfo, providers};

use crate::event::{EventRules, KeyRule};
use crate::verify::Draft;
use crate::verify::certificate::CertificateSource;
use crate::verify::incoming::{Incoming, Reading};
use crate::verify::scheme::Scheme;
use crate::{Error, Options, Reply};
use conversation::Conversation;

pub(crate) static PRESETS: [&Provider; 48] = [
    &standard::STANDARD_WEBHOOKS,
    &standard::SVIX,
    &standard::RASKET,
    &standard::RESEND,
    &standard::CLERK,
    &standard::OPENAI,
    &standard::POLAR,
    &standard::SUPABASE,
    &standard::REPLICATE,
    &standard::BREX,
    &standard::GITLAB,
    &gateway::TIMESTAMPED_HMAC,
    &commerce::STRIPE,
    &github::GITHUB,
    &commerce::SHOPIFY,
    &chat::SLACK,
    &twilio::TWILIO,
    &email::SENDGRID,
    &email::MAILGUN,
    &email::POSTMARK,
    &sns::AWS_SNS,
    &email::MANDRILL,
    &email::BREVO,
    &email::SPARKPOST,
    &commerce::PADDLE,
    &commerce::LEMON_SQUEEZY,
    &commerce::SQUARE,
    &commerce::RAZORPAY,
    &adyen::ADYEN,
    &commerce::PAYPAL,
    &chat::DISCORD,
    &chat::DISCORD_EVENTS,
    &developer::LINEAR,
    &chat::ZOOM,
    &meta::META,
    &saas::HUBSPOT,
    &developer::VERCEL,
    &developer::SENTRY,
    &developer::WORKOS,
    &saas::TYPEFORM,
    &saas::CALENDLY,
    &developer::MUX,
    &saas::ZENDESK,
    &saas::INTERCOM,
    &chat::TWITCH,
    &chat::TELNYX,
    &developer::PAGERDUTY,
    &saas::NOTION,
];

pub(crate) type Answer = Result<Option<Reply>, Error>;

#[derive(Clone, Copy)]
pub(crate) struct Provider<'a> {
    /// The start of every dedup key, so it never changes.
    pub name: &'a str,
    pub title: &'static str,
    /// Any may verify a request. The first that applies signs one.
    pub schemes: &'static [Scheme<'static>],
    /// How old the signed time may be. Where the vendor sets no limit and may not sign a retry afresh, it spans
    /// the retries.
    pub tolerance_seconds: u32,
    pub reading: Reading,
    pub events: EventRules<'a>,
    /// Another rule for the key, for the requests in which the usual one would merge different events.
    pub key_exception: Option<fn(&Incoming) -> Option<KeyRule>>,
    pub conversation: Conversation<'a>,
    /// The message for a refused request whose cause is plain from the request itself.
    pub explain_refusal: Option<fn(&Incoming) -> Option<&'static str>>,
    pub handshake: Option<fn(&Handshake) -> Answer>,
    pub handshake_reads_url: bool,
    /// Headers that only this provider's functions read, joined by `|`.
    pub reads: &'static str,
    /// Prefixes of the headers that describe an event.
    pub forwards: &'static [&'static str],
    pub certificate: Option<&'static CertificateSource>,
    /// The locator of a signed token that covers no event.
    pub nonce: &'static str,
    pub check_options: fn(&Options) -> Result<(), Error>,
    /// Adds what the provider sends beside the signature, before a request is signed.
    pub prepare: fn(&mut Draft) -> Result<(), Error>,
    pub evidence: &'static [Evidence],
}

/// What a preset is tested against.
#[derive(Clone, Copy)]
pub(crate) enum Evidence {
    VendorVector,
    ThirdPartyVector,
    VendorSdk,
    Documentation,
}

impl Provider<'static> {
    pub const DEFAULT: Self = Self {
        name: "",
        title: "",
        schemes: &[],
        tolerance_seconds: 300,
        reading: Reading::PLAIN,
        events: EventRules::NONE,
        key_exception: None,
        conversation: Conversation::USUAL,
        explain_refusal: None,
        handshake: None,
        handshake_reads_url: false,
        reads: "",
        forwards: &[],
        certificate: None,
        nonce: "",
        check_options: |_| Ok(()),
        prepare: |_| Ok(()),
        evidence: &[Evidence::Documentation],
    };
}

/// What the declarations are written in.
mod vocabulary {
    pub(super) use super::Evidence::{ThirdPartyVector, VendorSdk, VendorVector};
    pub(super) use super::conversation::{Acknowledgement, Conversation};
    pub(super) use super::{Answer, Handshake, Provider};
    pub(super) use crate::document::{Document, Forms};
    pub(super) use crate::error::error;
    pub(super) use crate::event::facts::{ByType, Wrapping};
    pub(super) use crate::event::{Batch, EventRules, KeyRule};
    pub(super) use crate::verify::incoming::{Incoming, Reading};
    pub(super) use crate::verify::scheme::{Algorithm, Covers, KeyFormat, Quirks, Scheme};
    pub(super) use crate::verify::timestamp::TimeUnit;
    pub(super) use crate::verify::{Draft, Encoding};
    pub(super) use crate::{Error, Hash, Reply};

    pub(super) const HOUR: u32 = 3600;

    /// The four facts that most providers keep in plain fields.
    pub(super) const fn events(
        id: &'static str,
        kind: &'static str,
        occurred_at: &'static str,
        subject: &'static str,
    ) -> EventRules<'static> {
        EventRules { id, kind, occurred_at, subject, ..EventRules::NONE }
    }
}
