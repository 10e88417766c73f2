//! Requests that want an answer and hold no event: a provider's handshake, or a probe of the URL.

use super::options::Options;
use super::plan::Plan;
use super::proof::Proof;
use crate::Error;
use crate::providers::conversation::Authentication;
use crate::providers::{Handshake, Reply};
use crate::request::incoming::Incoming;
use crate::scheme::Algorithm;

/// `proof` is `None` for a request that did not verify.
pub(super) fn reply(
    options: &Options,
    plans: &[Plan],
    incoming: &Incoming,
    proof: Option<Proof>,
) -> Result<Option<Reply>, Error> {
    let provider = options.provider();
    if let Some(answer) = provider.handshake {
        let key_at = |(plan, key): (usize, usize)| plans.get(plan)?.keys.get(key).map(|(_, key)| key);
        let key = proof.map(Proof::plan_and_key).and_then(key_at);
        let reply = answer(&Handshake { incoming, verified: proof.is_some(), key, first_key: key_at((0, 0)) })?;
        if reply.is_some() {
            return Ok(reply);
        }
    }
    let authentication = match proof.and_then(|proof| plans.get(proof.plan_and_key().0)) {
        None => Authentication::None,
        Some(plan) if matches!(plan.algorithm, Algorithm::Credential(_)) => Authentication::Password,
        Some(_) => Authentication::Signature,
    };
    Ok(provider.conversation.answer_probe(incoming.method(), incoming.request.body.size() > 0, authentication))
}
