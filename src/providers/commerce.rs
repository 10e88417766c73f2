//! Payments and shops.

use super::vocabulary::*;
use crate::scheme::certificate::CertificateSource;

pub(super) const STRIPE: Provider = Provider {
    name: "stripe",
    title: "Stripe",
    schemes: &[Scheme { key: KeyFormat::Stripe, ..Scheme::timestamped("stripe-signature") }],
    // A cash balance, a summary of entitlements and an upcoming invoice have no id.
    events: EventRules {
        former_subject: Some("/data/object/id|/related_object/id"),
        ..events("/id", "/type", "/created", "/data/object/id|/related_object/id|/data/object/customer")
    },
    conversation: Conversation {
        own_answer: Some("An issuing_authorization.request needs your server's verdict within 2 s."),
        ..Conversation::USUAL
    },
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const SHOPIFY: Provider = Provider {
    name: "shopify",
    title: "Shopify",
    schemes: &[Scheme { encoding: Encoding::Base64, ..Scheme::body_hmac("x-shopify-hmac-sha256|shopify-hmac-sha256") }],
    // `x-shopify-event-id` is shared by every subscription that one action fires.
    events: EventRules {
        action: "shopify-action",
        // Each of these has an id of its own, but is a step in the life of something else.
        by_type: ByType {
            subject: &[
                ("refunds/*|order_transactions/*|tender_transactions/*", "/order_id"),
                ("fulfillment_events/*", "/fulfillment_id"),
                ("subscription_billing_*", "/subscription_contract_id"),
            ],
            ..ByType::NONE
        },
        former_subject: Some("/id|/admin_graphql_api_id"),
        ..events(
            "x-shopify-webhook-id|shopify-webhook-id",
            "x-shopify-topic|shopify-topic",
            "x-shopify-triggered-at|shopify-triggered-at|/updated_at",
            "/id|/admin_graphql_api_id|/fulfillment_order/id|/original_fulfillment_order/id\
             |/fulfillment_order_merges/fulfillment_order/id|/order_edit/order_id|/*/admin_graphql_api_id\
             |/*/product_id|/*/collection_id|/company_contact/admin_graphql_api_id|/product/id|/productFeed/id\
             |/order_id|/product_id|/collection_id|/customer_id|/inventory_item_id|/token|/customer/id|/locale\
             |/shop_id",
        )
    },
    forwards: &["x-shopify-", "shopify-"],
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

// Paddle's SDK allows 5 s, which a cold start can use up. The signed event id already stops a replay.
pub(super) const PADDLE: Provider = Provider {
    name: "paddle",
    title: "Paddle Billing",
    schemes: &[Scheme {
        prefix: "h1=",
        separator: ";",
        timestamp: "ts=",
        content: "{timestamp}:{body}",
        ..Scheme::body_hmac("paddle-signature")
    }],
    events: events("/event_id", "/event_type", "/occurred_at", "/data/id"),
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const LEMON_SQUEEZY: Provider = Provider {
    name: "lemon-squeezy",
    title: "Lemon Squeezy",
    schemes: &[Scheme::body_hmac("x-signature")],
    events: events("", "/meta/event_name|x-event-name", "/data/attributes/updated_at", "/data/id"),
    ..Provider::DEFAULT
};

const SQUARE_SHA256: Scheme =
    Scheme { content: "{url}{body}", encoding: Encoding::Base64, ..Scheme::body_hmac("x-square-hmacsha256-signature") };

pub(super) const SQUARE: Provider = Provider {
    name: "square",
    title: "Square",
    schemes: &[
        SQUARE_SHA256,
        Scheme {
            signature: "x-square-signature",
            algorithm: Algorithm::Hmac(Hash::Sha1),
            legacy: true,
            ..SQUARE_SHA256
        },
    ],
    // `/data/id` has a booking's version in it, and is new for each event about a vendor.
    events: EventRules {
        by_type: ByType {
            subject: &[("booking.created|booking.updated|vendor.*", "/data/object/booking/id|/data/object/vendor/id")],
            ..ByType::NONE
        },
        former_subject: Some("/data/id"),
        ..events("/event_id", "/type", "/created_at", "/data/id")
    },
    forwards: &["square-environment"],
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const RAZORPAY: Provider = Provider {
    name: "razorpay",
    title: "Razorpay",
    schemes: &[Scheme::body_hmac("x-razorpay-signature")],
    // A payment and its order come along with whatever was paid, refunded or disputed, so they stand last.
    events: EventRules {
        former_subject: Some("/payload/subscription/entity/id|/payload/payment/entity/id|/payload/*/entity/id"),
        ..events(
            "x-razorpay-event-id",
            "/event",
            "/created_at|/payload/created_at",
            "/payload/*/entity/id|/payload/subscription/entity/id|/payload/invoice/entity/id\
             |/payload/payment_link/entity/id|/payload/qr_code/entity/id|/payload/virtual_account/entity/id\
             |/payload/refund/entity/id|/payload/dispute/entity/id|/payload/order/entity/id|/payload/payment/entity/id",
        )
    },
    evidence: &[VendorVector, VendorSdk],
    ..Provider::DEFAULT
};

pub(super) const PAYPAL: Provider = Provider {
    name: "paypal",
    title: "PayPal",
    tolerance_seconds: 4 * 24 * HOUR,
    schemes: &[Scheme {
        algorithm: Algorithm::Rsa(Hash::Sha256),
        encoding: Encoding::Base64,
        content: "{id}|{timestamp}|{webhookId}|{crc32}",
        id: "paypal-transmission-id",
        timestamp: "paypal-transmission-time",
        time_unit: TimeUnit::Rfc3339,
        ..Scheme::body_hmac("paypal-transmission-sig")
    }],
    events: EventRules {
        former_subject: Some("/resource/id"),
        ..events(
            "/id",
            "/event_type",
            "/create_time",
            "/resource/id|/resource/dispute_id|/resource/invoice/id|/resource/payout_item_id\
             |/resource/batch_header/payout_batch_id|/resource/merchant_id|/resource/payer_id",
        )
    },
    // A CRC-32 is easy to collide, so a captured transmission could be made to carry another event.
    token: "paypal-transmission-id",
    certificate: Some(&CertificateSource {
        place: "paypal-cert-url",
        is_trusted: |host, path| {
            matches!(
                host,
                "api.paypal.com" | "api-m.paypal.com" | "api.sandbox.paypal.com" | "api-m.sandbox.paypal.com"
            ) && path.starts_with("/v1/notifications/")
        },
    }),
    prepare: |draft| {
        draft.fill("paypal-auth-algo", "SHA256withRSA")?;
        draft.fill("paypal-cert-url", "https://api.sandbox.paypal.com/v1/notifications/certs/CERT-test")
    },
    evidence: &[VendorVector],
    ..Provider::DEFAULT
};
