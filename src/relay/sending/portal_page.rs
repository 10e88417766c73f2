//! The page that loads the portal. It is no static file, since its name and who may frame it are settings.

use super::settings::SendingSettings;

pub const PATH: &str = "/portal";

pub fn html(settings: &SendingSettings) -> String {
    let name = escaped(settings.portal_name.as_deref().unwrap_or_default());
    let logo = escaped(settings.portal_logo.as_ref().map_or("", |url| url.as_str()));
    let title = if name.is_empty() { "Webhooks".into() } else { format!("{name} webhooks") };
    let icon = if logo.is_empty() { "data:," } else { &logo };
    format!(
        r#"<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover" />
    <meta name="color-scheme" content="light dark" />
    <title>{title}</title>
    <link rel="icon" href="{icon}" />
    <link rel="stylesheet" href="/portal.css" />
    <script type="module" src="/portal.js"></script>
  </head>
  <body>
    <noscript>This page needs JavaScript.</noscript>
    <div id="app" data-name="{name}" data-logo="{logo}"></div>
  </body>
</html>
"#
    )
}

pub fn content_security_policy(settings: &SendingSettings) -> String {
    let logo = settings.portal_logo.as_ref().map(|url| format!(" {}", url.origin().ascii_serialization()));
    let ancestors =
        if settings.portal_origins.is_empty() { "'none'".into() } else { settings.portal_origins.join(" ") };
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:{}; font-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors {ancestors}; \
         require-trusted-types-for 'script'; trusted-types 'none'",
        logo.unwrap_or_default()
    )
}

/// For text, and for an attribute in double quotes.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
