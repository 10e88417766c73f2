//! Tells the credentials in a sender's request from what may be stored.

use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};

/// A name is a credential's if its letters are one of the first, or end in one of the second.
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

/// Proxies and sign-in gates add headers with these words, whoever the sender is.
const SESSION_WORDS: [&str; 5] = ["cookie", "session", "authentication", "assertion", "bypass"];

/// A shorter secret could stand in an ordinary value by chance, so it counts only as a whole value.
const MIN_EMBEDDED_SECRET_BYTES: usize = 8;

/// The query as it was written, less each parameter that is named like a credential or holds one of `secrets`.
pub fn query_without_secrets(query: &str, secrets: &[&str]) -> String {
    let is_private = |parameter: &str| {
        let decoded = percent_decode_str(parameter).decode_utf8_lossy();
        let name = decoded.split('=').next().unwrap_or_default().chars().filter(char::is_ascii_alphabetic);
        is_credential_name(&name.collect::<String>().to_ascii_lowercase())
            // A `+` may be a space, or part of a secret that was pasted without escaping.
            || [parameter, &decoded, &decoded.replace('+', " ")].into_iter().any(|text| holds_secret(text, secrets))
    };
    let kept: Vec<_> = query.split('&').filter(|parameter| !is_private(parameter)).collect();
    let kept = kept.join("&");
    // A secret that holds `&` spans several parameters.
    if holds_secret(&kept, secrets) { String::new() } else { utf8_percent_encode(&kept, CONTROLS).to_string() }
}

/// What may be stored of a header's value, if anything. Takes a name in lower case.
pub fn storable_value<'a>(name: &str, value: &'a str, secrets: &[&str]) -> Option<&'a str> {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    let is_named_so = !name.ends_with("idempotency-key")
        && words.any(|word| is_credential_name(word) || SESSION_WORDS.iter().any(|part| word.contains(part)));
    let scheme = value.split_once(' ').map_or("", |(scheme, _)| scheme);
    let has_scheme = scheme.eq_ignore_ascii_case("bearer") || scheme.eq_ignore_ascii_case("basic");
    // Every JSON Web Token starts so.
    let is_token = value.starts_with("eyJ");
    // Proxies repeat the request's URL in headers, with any token in its query and any password before its host.
    let is_url = ["/", "http://", "https://"].iter().any(|start| value.starts_with(start));
    let value = if is_url { value.split('?').next().unwrap_or_default() } else { value };
    let has_password = is_url && value.contains('@');
    if is_named_so || has_scheme || is_token || has_password || holds_secret(value, secrets) {
        None
    } else {
        Some(value)
    }
}

fn is_credential_name(letters: &str) -> bool {
    CREDENTIAL_NAMES.contains(&letters) || CREDENTIAL_ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

fn holds_secret(text: &str, secrets: &[&str]) -> bool {
    secrets.iter().any(|secret| match secret.len() {
        0..MIN_EMBEDDED_SECRET_BYTES => text.split('=').any(|side| !side.is_empty() && side == *secret),
        _ => text.contains(secret),
    })
}
