use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use super::sorted_form::{declare_form, sorted_fields};
use super::vocabulary::*;
use crate::edition::SIGNS;
use crate::request::public_url::UrlParts;

const BODY_HASH: &str = "bodySHA256";

/// What Node's `querystring` escapes, which is one of the spellings that Twilio signs.
pub(super) const QUERY_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'!')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

/// What a WHATWG URL parser escapes in a query.
const BROWSER_ESCAPES: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'\'').add(b'<').add(b'>');

const SHA1: Scheme = Scheme {
    algorithm: Algorithm::Hmac(Hash::Sha1),
    encoding: Encoding::Base64,
    content: "{url}{fields}",
    quirks: &Quirks { fields: Some(signed_fields), fields_cover: BodyCoverage::Body, urls: spellings, ..Quirks::NONE },
    ..Scheme::body_hmac("x-twilio-signature")
};

pub(super) const TWILIO: Provider = Provider {
    name: "twilio",
    // A signature's length tells which hash made it.
    schemes: &[SHA1, Scheme { algorithm: Algorithm::Hmac(Hash::Sha256), ..SHA1 }],
    reading: BodyReading { query: true, ..BodyReading::FORMS },
    events: events(
        "i-twilio-idempotency-token",
        "/EventType|/MessageStatus|/SmsStatus|/CallStatus|/type",
        "/time|/Timestamp",
        "/MessageSid|/CallSid|/ConversationSid",
    ),
    conversation: Conversation {
        // An incoming message or call that is not answered with XML is error 12300.
        acknowledgement: Some(Acknowledgement::of("text/xml", "<Response/>")),
        own_answer: Some("Taking a call, or replying to a message, needs your server's TwiML."),
        ..Conversation::USUAL
    },
    // The gateway passes it on, when it signs as Twilio.
    reads: if SIGNS { "x-twilio-webhooks-signature-settings" } else { "" },
    prepare,
    ..Provider::DEFAULT
};

/// A body that is no form is signed through its hash in the URL.
fn signed_fields(incoming: &Incoming) -> Result<Vec<u8>, Error> {
    match declared_hash(incoming) {
        None => sorted_fields(incoming),
        Some(declared) if declared.eq_ignore_ascii_case(&body_hash(incoming)) => Ok(Vec::new()),
        Some(_) => Err(error!(
            SignatureMismatch,
            "The body does not match {BODY_HASH} in the URL. Pass the body exactly as it arrived."
        )),
    }
}

fn declared_hash(incoming: &Incoming) -> Option<String> {
    let query = incoming.query_form()?;
    query.fields.into_iter().find(|(name, _)| name == BODY_HASH).map(|(_, hash)| hash.into_owned())
}

fn body_hash(incoming: &Incoming) -> String {
    Encoding::Hex.encode(Hash::Sha256.digest(&[incoming.bytes()]).as_bytes())
}

fn prepare(draft: &mut Draft) -> Result<(), Error> {
    let (is_form, has_hash) =
        draft.read(|incoming| (incoming.document().as_form().is_some(), declared_hash(incoming).is_some()));
    if has_hash {
        return Ok(());
    }
    if is_form {
        return declare_form(draft);
    }
    let hash = draft.read(body_hash);
    if let Some(url) = &mut draft.request.url {
        *url = format!("{url}{}{BODY_HASH}={hash}", if url.contains('?') { '&' } else { '?' });
    }
    Ok(())
}

/// Twilio signs with or without the port, and escapes the query in more than one way.
fn spellings(url: &str) -> Vec<String> {
    let parts = UrlParts::of(url);
    let (user, host) = parts.origin.split_at(parts.origin.rfind('@').unwrap_or_default());
    let parts = UrlParts { origin: &[user, &host.to_ascii_lowercase()].concat(), ..parts };
    let path = if parts.path.is_empty() { "/" } else { parts.path };
    let default_port = if parts.origin.starts_with("https") { ":443" } else { ":80" };
    let bare = parts.origin_without_port();
    let with_port = if bare == parts.origin { format!("{bare}{default_port}") } else { parts.origin.into() };
    let mut spellings = vec![url.to_owned()];
    for query in
        [parts.query, &utf8_percent_encode(parts.query, BROWSER_ESCAPES).to_string(), &escaped_again(parts.query)]
    {
        for origin in [bare, &with_port] {
            let spelling = UrlParts { origin, path, query }.joined();
            if !spellings.contains(&spelling) {
                spellings.push(spelling);
            }
        }
    }
    spellings
}

fn escaped_again(query: &str) -> String {
    let escape = |text: Cow<str>| utf8_percent_encode(&text, QUERY_ESCAPES).to_string();
    let pairs = form_urlencoded::parse(query.strip_prefix('?').unwrap_or(query).as_bytes());
    let pairs: Vec<_> = pairs.map(|(name, value)| format!("{}={}", escape(name), escape(value))).collect();
    let escaped = if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) };
    // Escaping a fragment, or replacing bytes that are not UTF-8, would change what the URL means.
    if query.contains('#') || escaped.contains("%EF%BF%BD") { query.to_owned() } else { escaped }
}
