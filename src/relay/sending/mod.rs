//! Sending to the operator's own customers, through Svix's API. docs/sending.md is the guide.
//!
//! An application is one customer: a shard that keeps its own assignment (`shard::application`). The control object
//! has the roster of applications and the catalogue of event types, and no message passes through it. The
//! Worker's part is `sending_api`.

pub mod application;
pub mod ask;
pub mod errors;
pub mod event_type;
pub mod ids;
pub mod input;
pub(super) mod message;
pub(super) mod page;
pub mod portal_page;
pub mod portal_token;
pub mod profile;
pub mod publication;
pub mod roster;
pub mod routes;
pub mod settings;
pub mod standing;
mod url_guard;
