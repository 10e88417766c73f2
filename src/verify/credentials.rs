//! Senders that present the secret itself: Basic, bearer and header tokens.

use super::plan::Plan;
use super::proof::KeyMatch;
use crate::Error;
use crate::encoding::Encoding;
use crate::error::error;
use crate::request::incoming::Incoming;
use crate::scheme::keys::Key;
use crate::scheme::{Algorithm, Credential};

pub(super) fn check(
    credential: Credential,
    headers: &[String],
    incoming: &Incoming,
    keys: &[(usize, Key)],
) -> Result<KeyMatch, Error> {
    // A secret such as `a,a` looks like a header that a proxy repeated, so it is also tried as it came.
    let readings = |name: &String| Some([incoming.header(name)?, incoming.header_values(name).next()?]);
    let values = headers.iter().find_map(readings).ok_or_else(|| absent(credential, headers))?;
    let mut presented = values.into_iter().filter_map(|value| match credential {
        Credential::Basic => after_scheme(value, "basic").and_then(|text| Encoding::Base64.decode(text)),
        Credential::Bearer => after_scheme(value, "bearer").map(Vec::from),
        Credential::Token => Some(value.into()),
    });
    let key = presented.find_map(|presented| keys.iter().position(|(_, key)| key.is_secret(&presented)));
    key.map(|key| KeyMatch { key, timed: false, spelling: None }).ok_or_else(|| {
        error!(
            SignatureMismatch,
            "The {} header does not hold the secret. Set the same credentials at the sender.",
            headers.join(" or ")
        )
    })
}

/// Says so if the request's credentials are of a kind that no plan takes. It never quotes the header.
pub(super) fn other_kind(plans: &[Plan], incoming: &Incoming) -> Option<&'static str> {
    let mut cause = None;
    for plan in plans {
        let Some(value) = plan.signature.iter().find_map(|name| incoming.header(name)) else { continue };
        let (expected, mismatch) = match plan.algorithm {
            Algorithm::Credential(Credential::Basic) => ("basic", "The credentials are not of the Basic scheme."),
            Algorithm::Credential(Credential::Bearer) => ("bearer", "The credentials are not of the Bearer scheme."),
            _ => return None,
        };
        if after_scheme(value, expected).is_some() {
            return None;
        }
        cause = cause.or(Some(mismatch));
    }
    cause
}

/// These senders sign nothing, so the usual advice about signatures would mislead.
fn absent(credential: Credential, headers: &[String]) -> Error {
    let advice = match credential {
        Credential::Basic => "Give the sender the user name and password, as in https://user:password@host/path.",
        Credential::Bearer | Credential::Token => "Give the sender the secret, to be sent in that header.",
    };
    error!(MissingHeader, "The request has no {} header. {advice}", headers.join(" or "))
}

fn after_scheme<'a>(value: &'a str, expected: &str) -> Option<&'a str> {
    let (scheme, rest) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case(expected).then(|| rest.trim_ascii_start())
}
