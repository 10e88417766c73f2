//! The vocabulary in which presets and users declare how a sender signs, and the keys that it signs with.

pub(crate) mod certificate;
pub(crate) mod content;
pub(crate) mod draft;
pub(crate) mod keys;

use crate::Error;
use crate::encoding::Encoding;
use crate::hash::Hash;
use crate::request::incoming::Incoming;
use crate::request::timestamp::TimeUnit;

/// One way of signing. See `request::locator` for what a locator is.
#[derive(Clone, Copy)]
pub(crate) struct Scheme<'a> {
    /// The locator of the signature.
    pub signature: &'a str,
    /// What stands before each signature. Items without it are ignored.
    pub prefix: &'a str,
    /// What the sender puts between items; empty if it sends one signature only.
    pub separator: &'a str,
    pub encoding: Encoding,
    pub algorithm: Algorithm,
    pub key: KeyFormat,
    /// The template of what is signed.
    pub content: &'a str,
    /// The locator of `{id}`.
    pub id: &'a str,
    /// The locator of `{timestamp}` or, if it ends in `=`, the prefix of its item beside the signatures.
    pub timestamp: &'a str,
    pub time_unit: TimeUnit,
    /// Superseded, so accepted only on request.
    pub legacy: bool,
    pub quirks: &'static Quirks,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Algorithm {
    Hmac(Hash),
    /// The plain SHA-256 of the secret and then the content.
    SecretPrefixed,
    Ed25519,
    /// Over the SHA-256 of the content.
    Ed25519OfSha256,
    EcdsaP256,
    Rsa(Hash),
    /// No signature: the header holds the secret, after the prefix and in the encoding of HTTP's schemes.
    Credential(Credential),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Credential {
    Basic,
    Bearer,
    Token,
}

/// How the secret's text becomes a key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeyFormat {
    Text,
    /// Text that is neither one of Stripe's API keys nor a bare `whsec_`.
    Stripe,
    /// Base64, after an optional `whsec_`.
    Whsec,
    /// `Whsec` if it has that prefix, else text.
    WhsecOrText,
    /// `Whsec`, and only with that prefix.
    WhsecOnly,
    /// Text without the `whsec_` prefix.
    NotWhsec,
    /// Text, and also `Whsec` if it can be read that way.
    TextAndWhsec,
    /// `whpk_` or, for signing, `whsk_`, and then base64.
    Whpk,
    Hex,
    Base64,
}

/// Reads the fields that a provider signs out of a request, and joins them as it does.
pub(crate) type SignedFieldsFn = fn(&Incoming) -> Result<Vec<u8>, Error>;

/// What a template cannot say.
pub(crate) struct Quirks {
    /// Whether this scheme, of its provider's several, is the one that a request uses.
    pub applies: Option<fn(&Incoming) -> bool>,
    /// Computes `{fields}`.
    pub fields: Option<SignedFieldsFn>,
    pub fields_cover: BodyCoverage,
    /// The spellings of `{url}` to try; the first is the one to sign. If none matches, the first two are tried for
    /// each other way in which a host may have written the URL.
    pub urls: fn(&str) -> Vec<String>,
    /// The pointer to a list whose items are signed one by one.
    pub each_item: Option<&'static str>,
}

/// How much of the body goes into `{fields}`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BodyCoverage {
    Nothing,
    DedupKey,
    Body,
}

impl Quirks {
    pub const NONE: Self = Self {
        applies: None,
        fields: None,
        fields_cover: BodyCoverage::Nothing,
        urls: |url| vec![url.to_owned()],
        each_item: None,
    };
}

impl Scheme<'static> {
    /// The hex HMAC-SHA256 of the body.
    pub const fn body_hmac(header: &'static str) -> Self {
        Self {
            signature: header,
            prefix: "",
            separator: "",
            encoding: Encoding::Hex,
            algorithm: Algorithm::Hmac(Hash::Sha256),
            key: KeyFormat::Text,
            content: "{body}",
            id: "",
            timestamp: "",
            time_unit: TimeUnit::Seconds,
            legacy: false,
            quirks: &Quirks::NONE,
        }
    }

    /// Stripe's shape: `t=<seconds>,v1=<hex>`.
    pub const fn timestamped(header: &'static str) -> Self {
        Self {
            prefix: "v1=",
            separator: ",",
            timestamp: "t=",
            content: "{timestamp}.{body}",
            ..Self::body_hmac(header)
        }
    }

    pub const fn credential(credential: Credential, header: &'static str) -> Self {
        Self { algorithm: Algorithm::Credential(credential), content: "", ..Self::body_hmac(header) }
    }

    pub const BASIC: Self = Self::credential(Credential::Basic, "authorization");
    pub const BEARER: Self = Self::credential(Credential::Bearer, "authorization");
}

impl Algorithm {
    pub fn name(self) -> String {
        match self {
            Self::Hmac(hash) => format!("HMAC-{}", hash.name().to_ascii_uppercase()),
            Self::Rsa(hash) => format!("RSA-{}", hash.name().to_ascii_uppercase()),
            Self::SecretPrefixed => "SHA256".into(),
            Self::Ed25519 | Self::Ed25519OfSha256 => "Ed25519".into(),
            Self::EcdsaP256 => "ECDSA P-256".into(),
            Self::Credential(Credential::Basic) => "Basic".into(),
            Self::Credential(Credential::Bearer) => "Bearer".into(),
            Self::Credential(Credential::Token) => "Token".into(),
        }
    }
}
