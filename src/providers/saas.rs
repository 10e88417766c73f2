//! Sales, support and office products.

use super::developer::HUB_SHA1;
use super::vocabulary::*;

const HUBSPOT_V3: Scheme = Scheme {
    content: "{method}{url}{body}{timestamp}",
    timestamp: "x-hubspot-request-timestamp",
    time_unit: TimeUnit::Milliseconds,
    encoding: Encoding::Base64,
    quirks: &Quirks { urls: hubspot_urls, ..Quirks::NONE },
    ..Scheme::body_hmac("x-hubspot-signature-v3")
};

const HUBSPOT_V1: Scheme = Scheme {
    algorithm: Algorithm::SecretPrefixed,
    legacy: true,
    quirks: &Quirks { applies: Some(|incoming| !is_hubspot_v2(incoming)), ..Quirks::NONE },
    ..Scheme::body_hmac("x-hubspot-signature")
};

const HUBSPOT_V2: Scheme = Scheme {
    content: "{method}{url}{body}",
    quirks: &Quirks { applies: Some(is_hubspot_v2), ..Quirks::NONE },
    ..HUBSPOT_V1
};

pub(super) const HUBSPOT: Provider = Provider {
    name: "hubspot",
    title: "HubSpot",
    schemes: &[HUBSPOT_V3, HUBSPOT_V1, HUBSPOT_V2],
    reading: BodyReading { query: true, ..BodyReading::PLAIN },
    // HubSpot says that `eventId` is not unique.
    events: EventRules {
        key: DedupRule::Content,
        batch: Batch::At(""),
        volatile: &["/attemptNumber"],
        former_subject: Some("/objectId"),
        ..events("/eventId", "/subscriptionType|/eventType", "/occurredAt", "/objectId|/fromObjectId|/vid")
    },
    reads: "x-hubspot-signature-version",
    prepare: |draft| if draft.subscription.legacy { draft.fill("x-hubspot-signature-version", "v1") } else { Ok(()) },
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const TYPEFORM: Provider = Provider {
    name: "typeform",
    title: "Typeform",
    schemes: &[Scheme { prefix: "sha256=", encoding: Encoding::Base64, ..Scheme::body_hmac("typeform-signature") }],
    events: events("/event_id", "/event_type", "/form_response/submitted_at", "/form_response/token"),
    ..Provider::DEFAULT
};

pub(super) const CALENDLY: Provider = Provider {
    name: "calendly",
    title: "Calendly",
    schemes: &[Scheme::timestamped("calendly-webhook-signature")],
    tolerance_seconds: 180,
    events: events("", "/event", "/created_at", "/payload/uri"),
    ..Provider::DEFAULT
};

pub(super) const ZENDESK: Provider = Provider {
    name: "zendesk",
    title: "Zendesk",
    tolerance_seconds: 900,
    schemes: &[Scheme {
        content: "{timestamp}{body}",
        timestamp: "x-zendesk-webhook-signature-timestamp",
        time_unit: TimeUnit::Rfc3339,
        encoding: Encoding::Base64,
        ..Scheme::body_hmac("x-zendesk-webhook-signature")
    }],
    // A trigger's body is whatever its author wrote, so an `id` in it may be the ticket's.
    events: events("x-zendesk-webhook-invocation-id", "/type", "/time", "/subject"),
    forwards: &["x-zendesk-"],
    ..Provider::DEFAULT
};

pub(super) const INTERCOM: Provider = Provider {
    name: "intercom",
    title: "Intercom",
    schemes: &[HUB_SHA1],
    events: EventRules {
        volatile: &["/delivery_attempts", "/delivery_status", "/delivered_at"],
        ..events("/id", "/topic", "/created_at", "/data/item/id")
    },
    conversation: Conversation { probes: "HEAD", ..Conversation::USUAL },
    ..Provider::DEFAULT
};

pub(super) const NOTION: Provider = Provider {
    name: "notion",
    title: "Notion",
    schemes: &[Scheme { prefix: "sha256=", ..Scheme::body_hmac("x-notion-signature") }],
    events: EventRules { volatile: &["/attempt_number"], ..events("/id", "/type", "/timestamp", "/entity/id") },
    // Notion's first request brings the token that is to become the secret, so nothing can verify it yet.
    handshake: Some(|handshake| {
        let token = handshake.body_with_only(&["verification_token"]).and_then(|body| body.text("/verification_token"));
        Ok(token.map(|token| Reply { setup_token: Some(token.into()), ..Reply::empty(200) }))
    }),
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

fn is_hubspot_v2(incoming: &Incoming) -> bool {
    incoming.header("x-hubspot-signature-version") == Some("v2")
}

/// HubSpot signs the URL with exactly these escapes decoded; its SDK signs it as given.
fn hubspot_urls(url: &str) -> Vec<String> {
    let decode =
        |url: String, character: char| url.replace(&format!("%{:02X}", character as u8), &character.to_string());
    let mut urls = vec![url.to_owned()];
    if url.contains('%') {
        urls.insert(0, ":/?@!$'()*,;".chars().fold(url.to_owned(), decode));
        urls.dedup();
    }
    urls
}
