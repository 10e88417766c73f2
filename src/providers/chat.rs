//! Chat, calls and streams.

use super::vocabulary::*;
use crate::document::json::quote;
use crate::scheme::keys::Key;

const fn v0(signature: &'static str, timestamp: &'static str) -> Scheme<'static> {
    Scheme { prefix: "v0=", timestamp, content: "v0:{timestamp}:{body}", ..Scheme::body_hmac(signature) }
}

pub(super) const SLACK: Provider = Provider {
    name: "slack",
    title: "Slack",
    schemes: &[v0("x-slack-signature", "x-slack-request-timestamp")],
    reading: BodyReading::FORMS,
    events: EventRules {
        inner_body: Some(InnerBody::FormPayload),
        by_type: ByType { subject: &[("dnd_*", "/event/user")], ..ByType::NONE },
        former_subject: Some(
            "/event/channel|/event/item/channel|/event/channel/id|/channel_id|/payload/$json/channel/id",
        ),
        ..events(
            "/event_id",
            "/event/type|/type|/command",
            "/event_time|/action_ts|/actions/0/action_ts",
            "/event/channel|/event/item/channel|/event/channel/id|/channel_id|/channel/id|/view/id|/event/file_id\
             |/event/channel_id|/event/subteam_id|/event/subteam/id|/event/user/id",
        )
    },
    conversation: Conversation {
        // Slack shows any other body to the user, or keeps their modal open with an error.
        acknowledgement: Some(Acknowledgement::EMPTY),
        own_answer: Some("A command's reply, a menu's options and a modal's errors need your server's answer."),
        ..Conversation::USUAL
    },
    handshake: Some(answer_slack),
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

const DISCORD_SIGNED: Provider = Provider {
    schemes: &[Scheme {
        algorithm: Algorithm::Ed25519,
        key: KeyFormat::Hex,
        content: "{timestamp}{body}",
        timestamp: "x-signature-timestamp",
        ..Scheme::body_hmac("x-signature-ed25519")
    }],
    evidence: &[VendorSdk],
    ..Provider::DEFAULT
};

// Two presets, because `type: 1` is a ping to one product and a real event to the other.
pub(super) const DISCORD: Provider = Provider {
    name: "discord",
    title: "Discord interactions",
    events: EventRules { rename: Some(interaction_name), ..events("/id", "/type", "", "/channel_id") },
    conversation: Conversation {
        own_answer: Some("Every interaction needs your server's answer within 3 s."),
        ..Conversation::USUAL
    },
    handshake: Some(|handshake| Ok(has_type(handshake, "1").then(|| Reply::json(r#"{"type":1}"#.into())))),
    ..DISCORD_SIGNED
};

pub(super) const DISCORD_EVENTS: Provider = Provider {
    name: "discord-events",
    title: "Discord webhook events",
    tolerance_seconds: 900,
    events: events("", "/event/type", "/event/timestamp", "/event/data/id|/event/data/user/id"),
    handshake: Some(|handshake| {
        Ok(has_type(handshake, "0").then(|| Reply::empty(204).with_header("content-type", "application/json")))
    }),
    ..DISCORD_SIGNED
};

pub(super) const ZOOM: Provider = Provider {
    name: "zoom",
    title: "Zoom",
    tolerance_seconds: 2 * HOUR,
    evidence: &[VendorSdk],
    schemes: &[Scheme { time_unit: TimeUnit::SecondsOrMilliseconds, ..v0("x-zm-signature", "x-zm-request-timestamp") }],
    events: events("", "/event", "/event_ts", "/payload/object/uuid|/payload/object/id"),
    handshake: Some(|handshake| Ok(answer_zoom(handshake))),
    ..Provider::DEFAULT
};

pub(super) const TWITCH: Provider = Provider {
    name: "twitch",
    title: "Twitch EventSub",
    schemes: &[Scheme {
        prefix: "sha256=",
        content: "{id}{timestamp}{body}",
        id: "twitch-eventsub-message-id",
        timestamp: "twitch-eventsub-message-timestamp",
        time_unit: TimeUnit::Rfc3339,
        ..Scheme::body_hmac("twitch-eventsub-message-signature")
    }],
    tolerance_seconds: 600,
    // The message-type header is not signed, so the body says what kind of message this is.
    events: EventRules {
        rename: Some(|body| is_revocation(body).then_some("revocation")),
        ..events(
            "twitch-eventsub-message-id",
            "/subscription/type",
            "twitch-eventsub-message-timestamp",
            "/event/broadcaster_user_id|/event/user_id|/subscription/id",
        )
    },
    handshake: Some(|handshake| {
        Ok(handshake.signed_body().and_then(|body| body.text("/challenge")).map(|challenge| Reply::text(&challenge)))
    }),
    forwards: &["twitch-eventsub-"],
    evidence: &[ThirdPartyVector],
    ..Provider::DEFAULT
};

pub(super) const TELNYX: Provider = Provider {
    name: "telnyx",
    title: "Telnyx",
    schemes: &[Scheme {
        algorithm: Algorithm::Ed25519,
        key: KeyFormat::Base64,
        encoding: Encoding::Base64,
        content: "{timestamp}|{body}",
        timestamp: "telnyx-timestamp",
        ..Scheme::body_hmac("telnyx-signature-ed25519")
    }],
    events: EventRules {
        volatile: &["/meta"],
        ..events("/data/id", "/data/event_type", "/data/occurred_at", "/data/payload/call_control_id|/data/payload/id")
    },
    evidence: &[VendorSdk],
    ..Provider::DEFAULT
};

fn answer_slack(handshake: &Handshake) -> HandshakeResult {
    let verification = handshake.signed_body().filter(|body| body.is("/type", "url_verification"));
    if let Some(challenge) = verification.and_then(|body| body.text("/challenge")) {
        return Ok(Some(Reply::text(&challenge)));
    }
    // Slack's certificate check comes without a signature.
    let is_ssl_check = handshake.body_with_only(&["ssl_check", "token"]).is_some_and(|body| body.is("/ssl_check", "1"));
    Ok(is_ssl_check.then(|| Reply::empty(200)))
}

/// The answer is a signature over text that the caller chose. Given to anyone, it would let them sign any event, so
/// the request must have verified.
fn answer_zoom(handshake: &Handshake) -> Option<Reply> {
    let body = handshake.signed_body().filter(|body| body.is("/event", "endpoint.url_validation"))?;
    let (token, Key::Mac(key)) = (body.text("/payload/plainToken")?, handshake.key?) else { return None };
    let answer = Encoding::Hex.encode(key.mac_of(token.as_bytes()).as_bytes());
    Some(Reply::json(format!(r#"{{"plainToken":{},"encryptedToken":"{answer}"}}"#, quote(&token))))
}

fn has_type(handshake: &Handshake, number: &str) -> bool {
    handshake.signed_body().is_some_and(|body| body.is("/type", number))
}

fn interaction_name(body: &Document) -> Option<&'static str> {
    match body.text("/type")?.as_ref() {
        "2" => Some("APPLICATION_COMMAND"),
        "3" => Some("MESSAGE_COMPONENT"),
        "4" => Some("APPLICATION_COMMAND_AUTOCOMPLETE"),
        "5" => Some("MODAL_SUBMIT"),
        _ => None,
    }
}

fn is_revocation(body: &Document) -> bool {
    let has_event = body.as_json().is_some_and(|json| json.get("/event").or_else(|| json.get("/events")).is_some());
    !has_event && body.text("/subscription/status").is_some_and(|status| status != "enabled")
}
