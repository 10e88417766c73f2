//! Bytes, headers, keys and the time go in; `Verified` or an `Error` comes out.

pub(crate) mod certificate;
mod check;
pub(crate) mod coverage;
mod credentials;
mod custom;
mod custom_conversation;
mod diagnose;
mod draft;
mod encoding;
mod explain;
mod gzip;
mod hash;
pub(crate) mod incoming;
pub(crate) mod keys;
mod options;
mod percent;
mod plan;
pub(crate) mod public_url;
mod request;
pub(crate) mod scheme;
mod signer;
mod spellings;
mod template;
pub(crate) mod timestamp;
mod verified;
mod verifier;

pub use coverage::Signed;
pub use diagnose::{Cause, Diagnosis};
pub(crate) use draft::Draft;
pub(crate) use encoding::Encoding;
pub use hash::{Digest, Hash};
pub(crate) use options::Dedup;
pub use options::Options;
pub use request::{Body, PublicKeyCheck, Request};
pub use signer::{SignedRequest, Signer, Unsigned};
#[cfg(feature = "js")]
pub(crate) use verified::Proof;
pub use verified::{Reply, Verified};
pub use verifier::Verifier;
