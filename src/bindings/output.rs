//! The JSON that JavaScript gets, in the shapes of its public types.

use super::json_text::{JsonText, object};
use crate::edition::ALL_SCHEMES;
use crate::email::Email;
use crate::event::plain::{Place, PlainRules};
use crate::{
    Answers, Code, Diagnosis, Error, Event, Fetch, KeyRequest, ParameterInfo, ProviderInfo, Reply, Signed,
    SignedRequest, Verified, Verifier,
};

pub(super) fn layout(buffers: [usize; 4]) -> String {
    JsonText::from_iter(buffers).0
}

#[cold]
pub(super) fn failure(error: &Error, challenge: Option<&str>) -> String {
    let challenge = if error.status() == 401 { challenge } else { None };
    let (code, message) = (error.code().as_str(), error.message());
    let error = if ALL_SCHEMES {
        object! { "code": code, "message": message, "challenge": challenge, "isUnknownKey": error.is_unknown_key().then_some(true) }
    } else {
        object! { "code": code, "message": message }
    };
    object! { "error": error }.0
}

pub(super) fn verifier(verifier: &Verifier) -> String {
    let header_names = JsonText::from_iter(verifier.header_names().iter().map(String::as_str));
    if !ALL_SCHEMES {
        return object! { "headerNames": header_names, "maxBodyBytes": verifier.max_body_bytes() }.0;
    }
    let description = object! {
        "headerNames": header_names,
        "needsUrl": verifier.needs_url(),
        "maxBodyBytes": verifier.max_body_bytes(),
        "hasHandshake": verifier.has_handshake(),
        "fetchesCertificate": verifier.fetches_certificate(),
        "hasNonce": verifier.has_nonce(),
        "readsAllHeaders": verifier.reads_all_headers(),
        "mayKeepCopies": verifier.may_keep_copies(),
        "opensBodies": verifier.opens_bodies(),
        "plainRules": verifier.plain_rules().map(plain_rules),
    };
    description.0
}

pub(super) fn key_request(wanted: Option<KeyRequest>) -> String {
    let fetch = |fetch: Fetch| {
        let headers = pairs(&mut fetch.headers.iter().map(|(name, value)| (*name, value.as_str())));
        object! { "url": fetch.url, "headers": headers, "body": fetch.body }
    };
    let describe = |wanted: KeyRequest| {
        object! {
            "fetch": fetch(wanted.fetch),
            "signIn": wanted.sign_in.map(fetch),
            "allowance": wanted.allowance,
            "fetchesPerMinute": wanted.fetches_per_minute,
        }
    };
    object! { "wanted": wanted.map(describe) }.0
}

pub(super) fn delivery(verified: &Verified) -> String {
    let events = verified.events();
    let delivery = object! {
        "dedupKey": verified.dedup_key_of(&events),
        "events": JsonText::from_iter(events.into_iter().map(event)),
        "signature": signature(verified),
        "reply": verified.reply().map(reply_object),
        "fields": fields(verified),
        "gateway": verified.gateway_facts().map(|facts| pairs(&mut facts.iter().map(|(name, value)| (&**name, &**value)))),
    };
    delivery.0
}

pub(super) fn signature(verified: &Verified) -> JsonText {
    let token = verified.nonce();
    let (content_hash, former_key) =
        if token.is_some() { (Some(verified.content_hash()), Some(verified.former_dedup_key())) } else { (None, None) };
    object! {
        "signed": signed(verified.signed()),
        "secretIndex": verified.secret_index(),
        "contentHash": content_hash,
        "formerDedupKey": former_key,
        "nonce": token,
    }
}

/// For a body that is not JSON as it stands: its fields, or the text that it inflates or opens to.
pub(super) fn payload(verified: &Verified) -> String {
    let fields = fields(verified);
    let inflated =
        if fields.is_some() { None } else { verified.opened().or(verified.inflated()).map(String::from_utf8_lossy) };
    object! { "fields": fields, "inflated": inflated }.0
}

pub(super) fn answers(answers: Answers) -> String {
    let answers = object! {
        "acknowledgement": answers.acknowledgement.map(reply_object),
        "retryStatus": answers.retry_status,
        "emptyRefusal": answers.is_refusal_empty.then_some(true),
        "ownAnswer": answers.own_answer,
    };
    answers.0
}

pub(super) fn diagnoses(found: &[Diagnosis]) -> String {
    let describe = |found: &Diagnosis| object! { "cause": found.cause.as_str(), "message": found.message.as_str() };
    JsonText::from_iter(found.iter().map(describe)).0
}

/// A body is rewritten only if it is JSON or a form, so it is text.
pub(super) fn signed_request(request: SignedRequest) -> String {
    let body = request.body.as_deref().map(String::from_utf8_lossy);
    object! { "headers": owned_pairs(&request.headers), "body": body, "url": request.url }.0
}

pub(super) fn constants(providers: &[ProviderInfo], codes: &[Code]) -> String {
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
            "evidence": JsonText::from_iter(provider.evidence.iter().copied()),
            "unconfirmed": provider.is_unconfirmed,
            "secretOptional": provider.is_secret_optional,
            "parameters": JsonText::from_iter(provider.parameters.iter().map(parameter)),
        }
    };
    let statuses: Vec<_> = codes.iter().map(|code| (code.as_str(), code.status().into())).collect();
    object! { "providers": JsonText::from_iter(providers.iter().map(describe)), "statuses": JsonText::object(&statuses) }.0
}

fn parameter(parameter: &ParameterInfo) -> JsonText {
    object! {
        "name": parameter.name,
        "about": parameter.about,
        "needed": parameter.needed,
        "list": parameter.is_list,
        "secret": parameter.is_secret,
        "example": parameter.example,
    }
}

fn plain_rules(rules: PlainRules) -> JsonText {
    let places = |places: Vec<Place>| {
        JsonText::from_iter(places.into_iter().map(|place| match place {
            Place::Header(name) => name.into(),
            Place::Members(names) => JsonText::from_iter(names),
        }))
    };
    object! {
        "keyStart": rules.key_start,
        "verbatimId": rules.verbatim_id,
        "secondsBelow": rules.seconds_below,
        "id": places(rules.id),
        "type": places(rules.kind),
        "action": places(rules.action),
        "occurredAt": places(rules.occurred_at),
        "subject": places(rules.subject),
    }
}

fn event(event: Event) -> JsonText {
    object! {
        "id": event.id,
        "dedupKey": event.dedup_key,
        "type": event.kind,
        "occurredAt": event.occurred_at_ms,
        "subject": event.subject,
        "item": event.batch_item.then(|| String::from_utf8_lossy(&event.body)),
        "email": event.email.map(email),
    }
}

fn fields(verified: &Verified) -> Option<JsonText> {
    verified.form().map(|mut fields| pairs(&mut fields))
}

fn reply_object(reply: Reply) -> JsonText {
    object! {
        "status": reply.status,
        "headers": owned_pairs(&reply.headers),
        "body": reply.body,
        "confirmUrl": reply.confirm_url,
        "setupToken": reply.setup_token,
    }
}

fn email(email: Email) -> JsonText {
    object! {
        "messageId": email.message_id,
        "kind": serde_json::to_string(&email.kind).ok().map(JsonText),
        "recipients": JsonText::from_iter(email.recipients),
        "permanent": email.permanent,
        "reason": email.reason,
        "tags": pairs(&mut email.tags.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
    }
}

fn signed(signed: Signed) -> JsonText {
    object! { "body": signed.body, "timestamp": signed.timestamp, "id": signed.id }
}

fn owned_pairs(list: &[(String, String)]) -> JsonText {
    pairs(&mut list.iter().map(|(name, value)| (name.as_str(), value.as_str())))
}

fn pairs(list: &mut dyn Iterator<Item = (&str, &str)>) -> JsonText {
    list.map(|(name, value)| JsonText::from_iter([name, value])).collect()
}
