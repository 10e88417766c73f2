//! What the targets share. An input that needs a preset starts with a byte that picks it.

#[path = "../../tests/core/senders.rs"]
pub mod senders;

use std::sync::LazyLock;

use hooksieve::Verified;
use senders::Sender;
use serde_json::value::RawValue;

static SENDERS: LazyLock<Vec<Sender>> = LazyLock::new(Sender::all);

pub fn pick(input: &[u8]) -> Option<(&'static Sender, &[u8])> {
    let (first, rest) = input.split_first()?;
    Some((SENDERS.get(usize::from(*first))?, rest))
}

/// Reads all that a delivery offers, and holds it to what the docs promise.
pub fn inspect(verified: &Verified) {
    let _ = (verified.signed(), verified.reply(), verified.nonce(), verified.form().map(Iterator::count));
    let _ = (verified.content_hash(), verified.former_dedup_key(), verified.former_subjects());
    let events = verified.events();
    for key in events.iter().map(|event| &event.dedup_key).chain([&verified.dedup_key()]) {
        assert!(key.len() < 300 && key.bytes().all(|byte| byte.is_ascii_graphic()), "{key:?}");
    }
    for item in events.iter().filter(|event| event.batch_item) {
        assert!(serde_json::from_slice::<&RawValue>(&item.body).is_ok(), "an item is not JSON");
    }
    if let [only] = events.as_slice() {
        assert_eq!(only.dedup_key, verified.dedup_key());
    }
}
