//! What a handler with `provider: "hooksieve"` is told of an event.

use super::Parcel;
use crate::providers::find_preset;
use crate::providers::hooksieve::FACTS_HEADER;
use crate::relay::endpoint::Endpoint;
use crate::{Error, Options, Signer, Unsigned};

/// None under a secret that is a private key, which Standard Webhooks takes and this scheme does not.
pub fn signed_headers(parcel: &Parcel, endpoint: &Endpoint, unsigned: Unsigned) -> Vec<(String, String)> {
    let flag = |is_set: bool| is_set.then_some("true");
    let occurred_at = parcel.occurred_at.map(|time| time.to_string());
    let facts = [
        ("source", Some(parcel.source.as_str())),
        ("provider", parcel.provider.as_deref()),
        ("type", parcel.event_type.as_deref()),
        ("senderId", parcel.sender_id.as_deref()),
        ("subject", parcel.subject.as_deref()),
        ("occurredAt", occurred_at.as_deref()),
        ("stale", flag(parcel.is_stale)),
        ("test", flag(parcel.is_test())),
    ];
    let known = facts.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(known).finish();
    let sign = || {
        let signer = Signer::new(&Options::of(find_preset("hooksieve")?), &endpoint.signing_secrets(unsigned.now_ms))?;
        Ok::<_, Error>(signer.sign(&Unsigned { headers: &[(FACTS_HEADER, &form)], ..unsigned })?.headers)
    };
    sign().unwrap_or_default()
}
