//! Holds a signed token to its first content: one call, but for tokens that the first release may have seen.

use std::collections::BTreeSet;

use super::Arrival;
use crate::Verified;
use crate::edge::Result;
use crate::edge::message::{self, FormerToken, ShardCall};
use crate::relay::config::{Mode, Outline};
use crate::relay::placement;
use crate::relay::registry::ShardName;
use crate::relay::text::label;
use crate::relay::tokens::{self, Admission, FormerBinding, Standing};

pub async fn admit(arrival: &Arrival<'_>, verified: &Verified<'_>) -> Result<Admission> {
    let Some(token) = verified.nonce().map(label) else { return Ok(Admission::Proceed) };
    let (content, home) = (verified.content_hash(), tokens::home(&token));
    let bind = async |signed_at| {
        let call = ShardCall::BindToken { token: token.clone(), content: content.clone(), signed_at };
        message::insist::<Standing>(&arrival.incoming.env, &home, &call).await
    };
    let mut standing = bind(verified.signed_at_ms()).await?;
    if standing == Standing::AskFormerHomes {
        if ask_former_homes(arrival, verified, &token, &content).await? == Admission::Duplicate {
            return Ok(Admission::Duplicate);
        }
        standing = bind(None).await?;
    }
    if matches!(standing, Standing::New | Standing::Retry) { Ok(Admission::Proceed) } else { Err(tokens::reused()) }
}

/// Asks the request's own source and then, since they may share its key, the others that take tokens.
async fn ask_former_homes(
    arrival: &Arrival<'_>,
    verified: &Verified<'_>,
    token: &str,
    content: &str,
) -> Result<Admission> {
    let sources = arrival.incoming.config.sources.iter().map(|(name, source)| (name.as_str(), &source.outline));
    let others = sources.filter(|(name, outline)| *name != arrival.source && outline.token_window.is_some());
    for (source, outline) in [(arrival.source, arrival.outline)].into_iter().chain(others) {
        let FormerToken { key: Some(key), layouts } = find(arrival, source, outline, token).await? else { continue };
        let is_same_source = source == arrival.source;
        let keys_compare = is_same_source || !(outline.has_own_key || arrival.outline.has_own_key);
        let stored = stored_content(arrival, source, layouts.last().copied().unwrap_or(1), &key).await?;
        let binding = FormerBinding {
            has_same_key: keys_compare.then(|| key == verified.former_dedup_key()),
            has_same_content: stored.map(|stored| stored == content),
            is_own_source: is_same_source && outline.mode == Mode::Store,
        };
        return binding.admit();
    }
    Ok(Admission::Proceed)
}

/// The first shard is in every layout, so it can say where else to look.
async fn find(arrival: &Arrival<'_>, source: &str, outline: &Outline, token: &str) -> Result<FormerToken> {
    let ask = async |index| {
        let shard = ShardName { source: source.into(), index };
        message::insist::<FormerToken>(&arrival.incoming.env, &shard, &ShardCall::FormerToken(token.into())).await
    };
    let FormerToken { mut key, mut layouts } = ask(0).await?;
    layouts.insert(outline.layout());
    let homes: BTreeSet<_> = layouts.iter().map(|layout| placement::home(token, *layout).index).collect();
    for index in homes {
        if key.is_none() && index != 0 {
            key = ask(index).await?.key;
        }
    }
    Ok(FormerToken { key, layouts })
}

/// The event's subject chose its shard, and only its key is known here, so every shard is asked.
async fn stored_content(arrival: &Arrival<'_>, source: &str, shards: u16, key: &str) -> Result<Option<String>> {
    let calls = (0..shards).map(async |index| {
        let shard = ShardName { source: source.into(), index };
        message::insist::<Option<String>>(&arrival.incoming.env, &shard, &ShardCall::ContentOf(key.into())).await
    });
    let answers = message::each(calls).await.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(answers.into_iter().flatten().next())
}
