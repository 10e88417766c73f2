//! A dedup key as the `key` column holds it.
//!
//! `stripe:id:evt_1` is stored as `evt_1`, a tab and `stripe`, so that the one index finds an event by its key or by the
//! sender's id. A dedup key has no tab of its own.

const ID_MARK: &str = ":id:";

pub fn stored_key(dedup_key: &str) -> String {
    dedup_key.split_once(ID_MARK).map_or_else(|| dedup_key.into(), |(provider, id)| [id, "\t", provider].concat())
}

pub fn dedup_key(stored_key: &str) -> String {
    stored_key.split_once('\t').map_or_else(|| stored_key.into(), |(id, provider)| [provider, ID_MARK, id].concat())
}

pub fn id_in(stored_key: &str) -> Option<&str> {
    stored_key.split_once('\t').map(|(id, _)| id)
}
