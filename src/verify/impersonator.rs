//! Signs a stored event once more as its sender would, for a server that knows only that sender.

use super::options::Options;
use super::plan::TimePlace;
use super::signer::Signer;
use super::variant::Variant;
use crate::document::Json;
use crate::error::error;
use crate::event::batch;
use crate::request::incoming::Incoming;
use crate::request::locator::{alternatives, is_header, is_pointer};
use crate::scheme::draft::{SignedRequest, Unsigned};
use crate::scheme::{Algorithm, Framing};
use crate::{Body, Error, Request};

pub(crate) struct Impersonator {
    current: Signer,
    /// The superseded scheme, where the source accepts it, since its server may read only that.
    legacy: Option<Signer>,
}

impl Impersonator {
    /// `options` are the source's. A URL that is signed is the request's own, and not the source's public one.
    pub fn new(options: &Options, secrets: &[&str]) -> Result<Self, Error> {
        let private_key = || {
            let name = options.provider().name;
            error!(InvalidConfig, "{name} signs with its own private key, which nobody else has.")
        };
        if !options.schemes().iter().any(|scheme| has_shared_secret(scheme.algorithm)) {
            return Err(private_key());
        }
        let signer = |is_legacy| {
            let mut options = options.clone();
            (options.subscription.public_url, options.subscription.legacy) = (None, is_legacy);
            let mut signer = Signer::new(&options, secrets)?;
            // A public key can look like a private one, and would then make signatures that never verify.
            signer.plans.retain(|plan| has_shared_secret(plan.algorithm));
            if signer.plans.is_empty() { Err(private_key()) } else { Ok(signer) }
        };
        let legacy = options.subscription.legacy.then(|| signer(true)).transpose()?;
        match (signer(false), legacy) {
            (Err(_), Some(legacy)) => Ok(Self { current: legacy, legacy: None }),
            (current, legacy) => Ok(Self { current: current?, legacy }),
        }
    }

    /// From now on it signs in that way, if its secret allows.
    pub fn follow(&mut self, variant: &Variant) {
        for signer in self.legacy.iter_mut().chain([&mut self.current]) {
            variant.choose_from(&mut signer.plans);
        }
    }

    pub fn sign(&self, unsigned: &Unsigned) -> Result<SignedRequest, Error> {
        let mut request = self.current.sign(unsigned)?;
        if let Some(legacy) = self.legacy.as_ref().filter(|_| request.body.is_none()) {
            let mut headers = legacy.sign(unsigned)?.headers;
            headers.retain(|(name, _)| request.headers.iter().all(|(known, _)| known != name));
            request.headers.extend(headers);
        }
        Ok(request)
    }

    /// Whether the signature or its time goes inside the body, which must then be held whole.
    pub fn rewrites_bodies(&self) -> bool {
        self.current.plans.iter().any(|plan| {
            let time = if let TimePlace::At(places) = &plan.time { places.as_slice() } else { &[] };
            plan.framing == Framing::EventToken || plan.signature.iter().chain(time).any(|place| is_pointer(place))
        })
    }

    /// The headers in which the sender gives an event's id.
    pub fn id_headers(&self) -> impl Iterator<Item = &str> {
        alternatives(self.current.options.provider().events.id).filter(|place| is_header(place))
    }

    /// Whether hooksieve's own verifier reads this header of the provider's requests, other than to check a signature.
    pub fn is_told_by(&self, header: &str) -> bool {
        alternatives(self.current.options.provider().reads).chain(self.id_headers()).any(|name| name == header)
    }

    /// The least that a batch has before and after its items. `None` if the body is a batch already, or if the signer
    /// makes it one.
    pub fn least_batch_frame(&self, body: &dyn Body) -> Option<[String; 2]> {
        let (options, plan) = (&self.current.options, self.current.plans.first()?);
        let provider = options.provider();
        let pointer = provider.events.batch.pointer().filter(|pointer| *pointer != batch::LINES)?;
        let incoming = Incoming::new(Request::new(body, &[], 0), &options.subscription, provider.reading);
        let is_batch = provider.events.batch.split(&incoming).is_ok_and(|items| items.is_some());
        if is_batch || plan.signs_fields() && plan.quirks.each_item.is_none() {
            return None;
        }
        let empty = Json::new("{}").with(pointer, "[]")?;
        let (before, after) = empty.split_at(empty.rfind(']')?);
        Some([before.into(), after.into()])
    }
}

fn has_shared_secret(algorithm: Algorithm) -> bool {
    use Algorithm::{Credential, Hmac, SecretPrefixed, SecretSuffixed};
    matches!(algorithm, Hmac(_) | SecretPrefixed | SecretSuffixed(_) | Credential(_))
}
