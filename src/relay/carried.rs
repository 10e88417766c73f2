//! What the gateway keeps of a request beside its events' bytes, and passes on to endpoints.

use std::collections::BTreeMap;

use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};

use super::endpoint::is_reserved_header;
use super::text::{MAX_LABEL_BYTES, clip};
use crate::{Request, Verified, Verifier};

pub const QUERY_HEADER: &str = "hooksieve-query";
pub const METHOD_HEADER: &str = "hooksieve-method";
const ENCODING_HEADER: &str = "content-encoding";

/// The sender's headers are stored with every item of a batch.
const MAX_KEPT_HEADER_BYTES: usize = 8 * 1024;

/// A parameter is taken for a credential if the letters of its name are one of the first, or end in one of the second.
const CREDENTIAL_NAMES: [&str; 7] = ["key", "auth", "sig", "pass", "pwd", "jwt", "hmac"];
const CREDENTIAL_ENDINGS: [&str; 12] = [
    "token",
    "secret",
    "password",
    "passwd",
    "signature",
    "authorization",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "authkey",
    "secretkey",
];

/// A shorter secret could stand in an ordinary value by chance, so it counts only as a whole value.
const MIN_EMBEDDED_SECRET_BYTES: usize = 8;

pub struct Carried {
    pub content_type: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// For a signed GET, its query. As the body, it is covered by the signature that the endpoint checks.
    pub body: Option<Vec<u8>>,
}

impl Carried {
    /// `request` is the one that `verifier` made `verified` of, with its headers' names in lower case.
    pub fn of(request: &Request, verified: &Verified, verifier: &Verifier, admin_token: Option<&str>) -> Self {
        let mut headers = BTreeMap::new();
        let mut room = MAX_KEPT_HEADER_BYTES;
        for (name, value) in request.headers {
            if verifier.keeps_header(name) && !is_reserved_header(name) && name.len() + value.len() <= room {
                room -= name.len() + value.len();
                headers.insert((*name).to_owned(), (*value).to_owned());
            }
        }
        if let Some(encoding) = verified.content_encoding() {
            headers.insert(ENCODING_HEADER.into(), clip(encoding, MAX_LABEL_BYTES).into());
        }
        let method = request.method.unwrap_or("POST");
        if method != "POST" {
            headers.insert(METHOD_HEADER.into(), method.into());
        }
        let query = match verified.query() {
            "" => String::new(),
            query => without_secrets(query, &Vec::from_iter(verifier.private_texts().chain(admin_token))),
        };
        if !query.is_empty() {
            headers.insert(QUERY_HEADER.into(), query.clone());
        }
        if method == "GET" && verified.is_query() {
            let content_type = Some("application/x-www-form-urlencoded".into());
            return Self { content_type, headers, body: Some(query.into_bytes()) };
        }
        let content_type = request.headers.iter().find(|(name, _)| *name == "content-type");
        Self { content_type: content_type.map(|(_, value)| clip(value, MAX_LABEL_BYTES).into()), headers, body: None }
    }

    /// An item of a batch is plain JSON, whatever the request was.
    pub fn into_items(mut self) -> Self {
        self.headers.remove(ENCODING_HEADER);
        Self { content_type: Some("application/json".into()), headers: self.headers, body: None }
    }
}

/// The query as it was written, less each parameter that is named like a credential or holds one of `secrets`.
fn without_secrets(query: &str, secrets: &[&str]) -> String {
    let holds_secret = |text: &str| {
        let is_in = |secret: &&str| match secret.len() {
            0..MIN_EMBEDDED_SECRET_BYTES => text.split('=').any(|side| !side.is_empty() && side == *secret),
            _ => text.contains(secret),
        };
        secrets.iter().any(is_in)
    };
    let is_private = |parameter: &str| {
        let decoded = percent_decode_str(parameter).decode_utf8_lossy();
        let name = decoded.split('=').next().unwrap_or_default().chars().filter(char::is_ascii_alphabetic);
        let name = name.collect::<String>().to_ascii_lowercase();
        CREDENTIAL_NAMES.contains(&name.as_str())
            || CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
            // A `+` may be a space, or part of a secret that was pasted without escaping.
            || [parameter, &decoded, &decoded.replace('+', " ")].into_iter().any(holds_secret)
    };
    let kept: Vec<_> = query.split('&').filter(|parameter| !is_private(parameter)).collect();
    let kept = kept.join("&");
    // A secret that holds `&` spans several parameters.
    if holds_secret(&kept) { String::new() } else { utf8_percent_encode(&kept, CONTROLS).to_string() }
}
