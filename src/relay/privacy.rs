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

/// Anywhere in a header's name. Hiding too much costs little there, since such a header is only shown.
const PRIVATE_WORDS: [&str; 12] = [
    "access",
    "assertion",
    "auth",
    "bearer",
    "cookie",
    "credential",
    "key",
    "pass",
    "secret",
    "session",
    "token",
    "verif",
];

const CREDENTIAL_SCHEMES: [&str; 6] = ["apikey", "basic", "bearer", "digest", "negotiate", "token"];

/// A shorter secret could stand in an ordinary value by chance, so it counts only as a whole value.
const MIN_EMBEDDED_SECRET_BYTES: usize = 8;

/// The query as it was written, less each parameter that proves who sent it, is named like a credential or holds one
/// of `secrets`.
pub fn query_without_secrets(query: &str, secrets: &[&str], is_proof: impl Fn(&str) -> bool) -> String {
    let is_private = |parameter: &str| {
        let name = form_urlencoded::parse(parameter.as_bytes()).next().unwrap_or_default().0;
        is_proof(&name) || is_credential_name(&name) || holds_secret(parameter, secrets)
    };
    let kept: Vec<_> = query.split('&').filter(|parameter| !is_private(parameter)).collect();
    let kept = kept.join("&");
    // A secret that holds `&` spans several parameters.
    if holds_secret(&kept, secrets) { String::new() } else { utf8_percent_encode(&kept, CONTROLS).to_string() }
}

/// What may be stored of a header's value, if anything. Takes a name in lower case.
pub fn storable_value<'a>(name: &str, value: &'a str, secrets: &[&str]) -> Option<&'a str> {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| *word != "author");
    let is_named_so = !name.ends_with("idempotency-key")
        && words.any(|word| is_credential_name(word) || PRIVATE_WORDS.iter().any(|part| word.contains(part)));
    let lower = value.to_ascii_lowercase();
    let has_scheme = lower.split_once(' ').is_some_and(|(scheme, _)| CREDENTIAL_SCHEMES.contains(&scheme));
    // Every JSON Web Token starts so.
    let is_token = value.starts_with("eyJ");
    // Proxies repeat the request's URL in headers, with any token in its query and any password before its host.
    let is_url = ["/", "http://", "https://"].iter().any(|start| lower.starts_with(start));
    let value = if is_url { value.split('?').next().unwrap_or_default() } else { value };
    let mut pairs = value.split([' ', ',', ';', '&', '?', '#']).filter_map(|pair| pair.split_once('='));
    let has_password = is_url && value.contains('@') || pairs.any(|(name, _)| is_credential_name(name));
    if is_named_so || has_scheme || is_token || has_password || holds_secret(value, secrets) {
        None
    } else {
        Some(value)
    }
}

fn is_credential_name(name: &str) -> bool {
    let letters = name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
    CREDENTIAL_NAMES.contains(&letters.as_str()) || CREDENTIAL_ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

/// As it is written, or once it is unescaped.
pub fn holds_secret(text: &str, secrets: &[&str]) -> bool {
    let holds = |text: &str| secrets.iter().any(|secret| holds_plainly(text, secret));
    holds(text)
        || text.contains(['%', '+']) && {
            // A `+` may be a space, or part of a secret that was pasted without escaping.
            let spaced = text.replace('+', " ");
            [text, &spaced].into_iter().any(|text| holds(&percent_decode_str(text).decode_utf8_lossy()))
        }
}

fn holds_plainly(text: &str, secret: &str) -> bool {
    if secret.len() >= MIN_EMBEDDED_SECRET_BYTES {
        return text.contains(secret);
    }
    let is_edge = |next: Option<char>| next.is_none_or(|next| matches!(next, '=' | '&'));
    let is_whole =
        |at: usize| is_edge(text[..at].chars().next_back()) && is_edge(text[at + secret.len()..].chars().next());
    !secret.is_empty() && text.match_indices(secret).any(|(at, _)| is_whole(at))
}
