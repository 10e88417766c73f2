//! The headers that a customer's endpoint gets. They tell nothing of the gateway's sources or its other endpoints.

use super::{Headers, Parcel};

use crate::relay::endpoint::Endpoint;
use crate::relay::{Millis, Result};
use crate::{Body, Unsigned};

pub fn headers(parcel: &Parcel, endpoint: &Endpoint, body: &dyn Body, now: Millis) -> Result<Headers> {
    let mut headers = parcel.given_headers(endpoint);
    let signature = endpoint.signature_headers(&Unsigned::new(body, &parcel.id, now))?;
    for (name, value) in signature.into_iter().chain([("webhook-id".into(), parcel.id.clone())]) {
        // Customers who came from Svix may read either set.
        headers.extend(name.strip_prefix("webhook-").map(|part| (["svix-", part].concat(), value.clone())));
        headers.insert(name, value);
    }
    Ok(headers)
}
