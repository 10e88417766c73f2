//! The JSON that JavaScript gets, in the shapes of its public types.

use serde_json::Value;

use crate::email::Email;
use crate::{Answers, Code, Diagnosis, Error, Event, ProviderInfo, Reply, Signed, SignedRequest, Verified, Verifier};

/// Like `serde_json::json!`, at a third of the code, and without the members that are null.
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        without_nulls(&mut [$(($name, Value::from($value))),*])
    };
}

pub(super) fn layout(buffers: [usize; 4], codes: &[Code]) -> String {
    let statuses = codes.iter().map(|code| object! { "code": code.as_str(), "status": code.status() });
    object! { "buffers": buffers.as_slice(), "statuses": Value::from_iter(statuses) }.to_string()
}

pub(super) fn failure(error: &Error, challenge: Option<&str>) -> String {
    let challenge = if error.status() == 401 { challenge } else { None };
    let error = object! { "code": error.code().as_str(), "message": error.message(), "challenge": challenge };
    object! { "error": error }.to_string()
}

pub(super) fn verifier(verifier: &Verifier) -> String {
    let description = object! {
        "headerNames": verifier.header_names(),
        "needsUrl": verifier.needs_url(),
        "maxBodyBytes": verifier.max_body_bytes(),
        "hasHandshake": verifier.has_handshake(),
        "fetchesCertificate": verifier.fetches_certificate(),
    };
    description.to_string()
}

pub(super) fn certificate_url(url: Option<String>) -> String {
    object! { "url": url }.to_string()
}

pub(super) fn events(verified: &Verified) -> String {
    let describe = |event: Event| {
        object! {
            "id": event.id,
            "dedupKey": event.dedup_key,
            "type": event.kind,
            "occurredAt": event.occurred_at_ms,
            "subject": event.subject,
            "item": event.batch_item.then(|| String::from_utf8_lossy(&event.body)),
            "email": event.email.map(email),
        }
    };
    Value::from_iter(verified.events().into_iter().map(describe)).to_string()
}

pub(super) fn facts(verified: &Verified) -> String {
    let token = verified.nonce();
    let (content_hash, former_key) =
        if token.is_some() { (Some(verified.content_hash()), Some(verified.former_dedup_key())) } else { (None, None) };
    let facts = object! {
        "signed": signed(verified.signed()),
        "secretIndex": verified.secret_index(),
        "contentHash": content_hash,
        "formerDedupKey": former_key,
        "nonce": token,
    };
    facts.to_string()
}

/// For a body that is not JSON as it stands: its fields, or the text that it inflates to.
pub(super) fn payload(verified: &Verified) -> String {
    let fields = verified.form().map(|mut fields| pairs(&mut fields));
    let inflated = if fields.is_some() { None } else { verified.inflated().map(String::from_utf8_lossy) };
    object! { "fields": fields, "inflated": inflated }.to_string()
}

pub(super) fn reply(reply: Option<Reply>) -> String {
    object! { "reply": reply.map(reply_object) }.to_string()
}

pub(super) fn answers(answers: Answers) -> String {
    let answers = object! {
        "acknowledgement": answers.acknowledgement.map(reply_object),
        "retryStatus": answers.retry_status,
        "ownAnswer": answers.own_answer,
    };
    answers.to_string()
}

pub(super) fn diagnoses(found: &[Diagnosis]) -> String {
    let describe = |found: &Diagnosis| object! { "cause": found.cause.as_str(), "message": found.message.as_str() };
    Value::from_iter(found.iter().map(describe)).to_string()
}

/// A body is rewritten only if it is JSON or a form, so it is text.
pub(super) fn signed_request(request: SignedRequest) -> String {
    let body = request.body.as_deref().map(String::from_utf8_lossy);
    object! { "headers": owned_pairs(&request.headers), "body": body, "url": request.url }.to_string()
}

pub(super) fn providers(providers: &[ProviderInfo]) -> String {
    let describe = |provider: &ProviderInfo| {
        object! {
            "name": provider.name,
            "title": provider.title,
            "key": provider.key,
            "algorithm": provider.algorithm.as_str(),
            "content": provider.content,
            "signed": signed(provider.signed),
            "dedup": provider.dedup,
            "tolerance": provider.tolerance_seconds,
            "batch": provider.batch,
            "handshake": provider.handshake,
            "needsUrl": provider.needs_url,
            "evidence": provider.evidence.as_slice(),
        }
    };
    Value::from_iter(providers.iter().map(describe)).to_string()
}

fn reply_object(reply: Reply) -> Value {
    object! {
        "status": reply.status,
        "headers": owned_pairs(&reply.headers),
        "body": reply.body,
        "confirmUrl": reply.confirm_url,
        "setupToken": reply.setup_token,
    }
}

fn email(email: Email) -> Value {
    object! {
        "messageId": email.message_id,
        "kind": serde_json::to_value(email.kind).ok(),
        "recipients": email.recipients.as_slice(),
        "permanent": email.permanent,
        "reason": email.reason,
        "tags": pairs(&mut email.tags.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
    }
}

fn signed(signed: Signed) -> Value {
    object! { "body": signed.body, "timestamp": signed.timestamp, "id": signed.id }
}

fn owned_pairs(list: &[(String, String)]) -> Value {
    pairs(&mut list.iter().map(|(name, value)| (name.as_str(), value.as_str())))
}

fn pairs(list: &mut dyn Iterator<Item = (&str, &str)>) -> Value {
    list.map(|(name, value)| Value::from([name, value].as_slice())).collect()
}

#[inline(never)]
fn without_nulls(members: &mut [(&str, Value)]) -> Value {
    let mut object = serde_json::Map::new();
    for (name, value) in members.iter_mut().filter(|(_, value)| !value.is_null()) {
        object.insert((*name).to_owned(), value.take());
    }
    object.into()
}
