//! Decides whether a webhook is genuine, and which events it holds.
//!
//! ```
//! use hooksieve::{Options, Request, Signer, Unsigned, Verifier};
//!
//! let (options, secrets) = (Options::preset("stripe")?, ["whsec_example"]);
//! let (body, now_ms) = (r#"{"id":"evt_1"}"#, 1_800_000_000_000);
//! let signed = Signer::new(&options, &secrets)?.sign(&Unsigned::new(&body, "evt_1", now_ms))?;
//!
//! let headers = signed.header_pairs();
//! let verifier = Verifier::new(&options, &secrets)?;
//! let delivery = verifier.verify(&Request::new(&body, &headers, now_ms))?;
//! assert_eq!(delivery.dedup_key(), "stripe:id:evt_1");
//! # Ok::<(), hooksieve::Error>(())
//! ```

// Each edition of the npm module leaves a part of the crate unused.
#![cfg_attr(all(feature = "js", not(feature = "worker")), allow(dead_code, unused_imports))]

#[cfg(feature = "js")]
mod bindings;
mod document;
#[cfg(feature = "worker")]
mod edge;
mod edition;
mod encoding;
mod error;
mod event;
mod hash;
#[cfg(feature = "js")]
mod javascript;
pub mod limits;
#[cfg(feature = "js-node")]
mod node;
mod option_table;
mod paste;
mod pieces;
mod providers;
/// Public only so that the tests and fuzzers can reach it.
#[doc(hidden)]
#[cfg(any(not(feature = "js"), feature = "worker"))]
pub mod relay;
mod request;
mod scheme;
mod verify;

pub use error::{Code, Error};
pub use event::{Event, email};
pub use hash::{Digest, HostHash as Hash};
pub use providers::{Answers, Reply};
pub use request::{Body, PublicKeyCheck, Request};
pub use scheme::draft::{SignedRequest, Unsigned};
pub use verify::{
    Cause, Diagnosis, Fetch, KeyRequest, Options, ParameterInfo, ProviderInfo, Signed, Signer, Verified, Verifier,
    providers,
};
