//! Holds a signed token to its first content: one call, but for tokens that the first release may have seen.

use std::collections::BTreeSet;

use super::Arrival;
use crate::relay::Result;
use crate::relay::calls::{BindToken, ContentHashOf, FindFormerToken};
use crate::relay::config::{Mode, SourceSettings};
use crate::relay::network::{Network, each};
use crate::relay::placement::{self, ShardName};
use crate::relay::text::label;
use crate::relay::tokens::{self, Admission, FormerBinding, FormerToken, Standing};

pub async fn admit(arrival: Arrival<'_>, network: &impl Network) -> Result<Admission> {
    let Some(token) = arrival.verified.nonce().map(label) else { return Ok(Admission::Proceed) };
    let (content, home) = (arrival.verified.content_hash(), tokens::home(&token));
    let bind = async |signed_at| {
        network.call(&home, &BindToken { token: token.clone(), content: content.clone(), signed_at }).await
    };
    let mut standing = bind(arrival.verified.signed_at_ms()).await?;
    if standing == Standing::AskFormerHomes {
        if ask_former_homes(arrival, &token, &content, network).await? == Admission::Duplicate {
            return Ok(Admission::Duplicate);
        }
        standing = bind(None).await?;
    }
    if matches!(standing, Standing::New | Standing::Retry) { Ok(Admission::Proceed) } else { Err(tokens::reused()) }
}

/// Asks the request's own source and then, since they may share its key, the others that take tokens.
async fn ask_former_homes(
    arrival: Arrival<'_>,
    token: &str,
    content: &str,
    network: &impl Network,
) -> Result<Admission> {
    let sources = arrival.config.sources.iter().map(|(name, source)| (name.as_str(), &source.settings));
    let others = sources.filter(|(name, settings)| *name != arrival.source && settings.token_window.is_some());
    for (source, settings) in [(arrival.source, arrival.settings)].into_iter().chain(others) {
        let FormerToken { key: Some(key), layouts } = find(source, settings, token, network).await? else { continue };
        let is_same_source = source == arrival.source;
        let keys_compare = is_same_source || !(settings.has_own_key || arrival.settings.has_own_key);
        let stored = stored_content(source, layouts.last().copied().unwrap_or(1), &key, network).await?;
        let binding = FormerBinding {
            has_same_key: if keys_compare { Some(key == arrival.verified.former_dedup_key()) } else { None },
            has_same_content: stored.map(|stored| stored == content),
            is_own_source: is_same_source && settings.mode == Mode::Store,
        };
        return binding.admit();
    }
    Ok(Admission::Proceed)
}

/// The first shard is in every layout, so it can say where else to look.
async fn find(source: &str, settings: &SourceSettings, token: &str, network: &impl Network) -> Result<FormerToken> {
    let ask =
        async |index| network.call(&ShardName { source: source.into(), index }, &FindFormerToken(token.into())).await;
    let FormerToken { mut key, mut layouts } = ask(0).await?;
    layouts.insert(settings.layout());
    let homes: BTreeSet<_> = layouts.iter().map(|layout| placement::home(token, *layout).index).collect();
    for index in homes {
        if key.is_none() && index != 0 {
            key = ask(index).await?.key;
        }
    }
    Ok(FormerToken { key, layouts })
}

/// The event's subject chose its shard, and only its key is known here, so every shard is asked.
async fn stored_content(source: &str, shards: u16, key: &str, network: &impl Network) -> Result<Option<String>> {
    let ask = async |index| network.call(&ShardName { source: source.into(), index }, &ContentHashOf(key.into())).await;
    let answers = each((0..shards).map(ask)).await.into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(answers.into_iter().flatten().next())
}
