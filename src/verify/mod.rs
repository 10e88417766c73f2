//! Bytes, headers, keys and the time go in; `Verified` or an `Error` comes out.

mod check;
mod coverage;
mod credentials;
mod custom;
mod custom_conversation;
mod diagnose;
mod explain;
mod gzip;
mod handshake;
mod options;
mod plan;
mod proof;
mod provider_info;
mod signer;
mod template;
mod verified;
mod verifier;

pub use coverage::Signed;
pub use diagnose::{Cause, Diagnosis};
pub use options::Options;
#[cfg(feature = "js")]
pub(crate) use proof::Proof;
pub use provider_info::{ProviderInfo, providers};
pub use signer::Signer;
pub use verified::Verified;
pub use verifier::Verifier;
