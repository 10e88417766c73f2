//! Tools for building and running software.

use super::vocabulary::*;

pub(super) const HUB_SHA256: Scheme = Scheme { prefix: "sha256=", ..Scheme::body_hmac("x-hub-signature-256") };

pub(super) const HUB_SHA1: Scheme =
    Scheme { prefix: "sha1=", algorithm: Algorithm::Hmac(Hash::Sha1), ..Scheme::body_hmac("x-hub-signature") };

pub(super) const LINEAR: Provider = Provider {
    name: "linear",
    title: "Linear",
    schemes: &[Scheme {
        timestamp: "/webhookTimestamp",
        time_unit: TimeUnit::Milliseconds,
        ..Scheme::body_hmac("linear-signature")
    }],
    tolerance_seconds: 60,
    // `webhookId` names the subscription, not the event.
    events: EventRules {
        action: "/action",
        volatile: &["/webhookTimestamp"],
        ..events("linear-delivery", "/type", "/createdAt", "/data/id|/agentSession/id")
    },
    forwards: &["linear-event"],
    evidence: &[VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const VERCEL: Provider = Provider {
    name: "vercel",
    title: "Vercel",
    schemes: &[Scheme { algorithm: Algorithm::Hmac(Hash::Sha1), ..Scheme::body_hmac("x-vercel-signature") }],
    events: events("/id", "/type", "/createdAt", "/payload/deployment/id|/payload/project/id"),
    ..Provider::DEFAULT
};

pub(super) const SENTRY: Provider = Provider {
    name: "sentry",
    title: "Sentry",
    schemes: &[Scheme::body_hmac("sentry-hook-signature|sentry-app-signature")],
    events: EventRules {
        action: "/action",
        // An edited or deleted comment keeps the time when it was written.
        by_type: ByType {
            occurred_at: &[
                ("*.created", "/data/issue/firstSeen|/data/timestamp"),
                ("metric_alert.resolved", "/data/metric_alert/date_closed"),
            ],
            ..ByType::NONE
        },
        former_subject: Some("/data/issue/id|/data/event/issue_id|/data/error/issue_id"),
        ..events(
            "",
            "sentry-hook-resource",
            "/data/event/datetime|/data/error/datetime",
            "/data/issue/id|/data/event/issue_id|/data/error/issue_id|/data/issue_id|/data/metric_alert/id\
             |/data/installation/uuid",
        )
    },
    // A change to an issue has no id or time, so resolving it a second time can repeat the bytes. These headers are
    // new on every attempt, so they keep both changes at the price of also keeping a retry.
    key_exception: Some(|incoming| {
        let body = incoming.document();
        let is_change = body.text("/data/issue/id").is_some() && !body.is("/action", "created");
        is_change.then_some(DedupRule::ContentAnd(&["request-id", "sentry-hook-timestamp"]))
    }),
    reads: "request-id|sentry-hook-timestamp",
    // The time of the attempt, and so not the event's.
    forwards: &["sentry-hook-timestamp"],
    ..Provider::DEFAULT
};

pub(super) const WORKOS: Provider = Provider {
    name: "workos",
    title: "WorkOS",
    schemes: &[Scheme {
        separator: ", ",
        time_unit: TimeUnit::Milliseconds,
        ..Scheme::timestamped("workos-signature")
    }],
    tolerance_seconds: 180,
    events: events("/id", "/event", "/created_at", "/data/id"),
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const MUX: Provider = Provider {
    name: "mux",
    title: "Mux",
    schemes: &[Scheme::timestamped("mux-signature")],
    events: EventRules { volatile: &["/attempts"], ..events("/id", "/type", "/created_at", "/object/id|/data/id") },
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const PAGERDUTY: Provider = Provider {
    name: "pagerduty",
    title: "PagerDuty",
    schemes: &[Scheme { prefix: "v1=", separator: ",", ..Scheme::body_hmac("x-pagerduty-signature") }],
    // PagerDuty suggests `x-webhook-id`, but the event's own id is as stable and is signed.
    events: events("/event/id", "/event/event_type", "/event/occurred_at", "/event/data/incident/id|/event/data/id"),
    evidence: &[VendorVector],
    ..Provider::DEFAULT
};
