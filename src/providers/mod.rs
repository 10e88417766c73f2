//! What is known about each sender: one file in `presets` and, for the few that need functions, one in `coded`.

pub(crate) mod catalogue;
mod coded;
pub(crate) mod conversation;
pub(crate) mod declaration;
pub(crate) mod handshake;
mod provider;
mod reply;
pub(crate) mod terms;

pub(crate) use catalogue::find_preset;
#[cfg(feature = "js")]
pub(crate) use coded::SVIX;
pub(crate) use coded::{gateway, hooksieve};
pub use conversation::Answers;
pub(crate) use handshake::Handshake;
pub(crate) use provider::Provider;
pub use reply::Reply;
