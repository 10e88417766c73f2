//! The senders that need more than a declaration can say. Each still has its file in `presets`, which adds to this.

mod adyen;
mod app_store;
mod braintree;
mod brevo;
mod contentful;
mod discord;
mod dropbox_sign;
mod ebay;
pub(crate) mod gateway;
mod github;
mod gitlab;
pub(crate) mod hooksieve;
mod hubspot;
mod hygraph;
mod mailgun;
mod mandrill;
mod mercado_pago;
pub(super) mod message_signature;
mod meta;
mod named_headers;
mod paypal;
mod plivo;
mod postmark;
mod razorpay;
mod resend;
mod sendgrid;
mod sentry;
mod shopify;
mod slack;
mod sns;
mod sorted_form;
mod sparkpost;
mod square;
mod standard;
mod stripe;
mod supabase;
mod truelayer;
mod twilio;
mod twitch;
mod vocabulary;
mod zoom;

#[cfg(feature = "js")]
pub(crate) use standard::SVIX;

use super::Provider;

pub(super) static CODED: &[Provider] = &Provider::for_this_edition([
    adyen::ADYEN,
    app_store::APP_STORE,
    braintree::BRAINTREE,
    brevo::BREVO,
    contentful::CONTENTFUL,
    discord::DISCORD,
    discord::DISCORD_EVENTS,
    dropbox_sign::DROPBOX_SIGN,
    ebay::EBAY,
    gateway::TIMESTAMPED_HMAC,
    github::GITHUB,
    gitlab::GITLAB,
    hooksieve::HOOKSIEVE,
    hubspot::HUBSPOT,
    hygraph::HYGRAPH,
    mailgun::MAILGUN,
    mandrill::MANDRILL,
    mercado_pago::MERCADO_PAGO,
    meta::META,
    paypal::PAYPAL,
    plivo::PLIVO,
    postmark::POSTMARK,
    razorpay::RAZORPAY,
    resend::RASKET,
    resend::RESEND,
    sendgrid::SENDGRID,
    sentry::SENTRY,
    shopify::SHOPIFY,
    slack::SLACK,
    sns::AWS_SNS,
    sparkpost::SPARKPOST,
    square::SQUARE,
    standard::STANDARD_WEBHOOKS,
    standard::SVIX,
    stripe::STRIPE,
    supabase::SUPABASE,
    truelayer::TRUELAYER,
    twilio::TWILIO,
    twitch::TWITCH,
    zoom::ZOOM,
]);
