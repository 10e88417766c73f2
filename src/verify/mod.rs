//! Bytes, headers, keys and the time go in; `Verified` or an `Error` comes out.

mod check;
mod coverage;
mod credentials;
mod diagnose;
mod expectation;
mod explain;
mod fetched_keys;
mod gzip;
mod handshake;
mod impersonator;
mod key_request;
mod opened;
mod options;
mod parameters;
mod places;
mod plan;
mod proof;
mod provider_info;
mod signer;
mod signing;
mod template;
mod token;
mod token_signer;
mod variant;
mod verified;
mod verifier;

pub use coverage::Signed;
pub use diagnose::{Cause, Diagnosis};
pub(crate) use gzip::{deflated_part, inflate};
pub(crate) use impersonator::Impersonator;
pub use key_request::{Fetch, KeyRequest};
pub use options::Options;
#[cfg(feature = "js")]
pub(crate) use proof::Proof;
pub use provider_info::{ParameterInfo, ProviderInfo, providers};
pub use signer::Signer;
pub(crate) use variant::Variant;
pub use verified::Verified;
pub use verifier::Verifier;
