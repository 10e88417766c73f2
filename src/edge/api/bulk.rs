//! What the routes of all bulk actions share.

use super::ApiRequest;
use crate::edge::host;
use crate::relay::filter::Filter;
use crate::relay::summary::Directory;
use crate::relay::{Millis, Problem, Result};

/// Between looks at an action that has just been started or stopped: two seconds in all.
const WAITS: [Millis; 6] = [20, 50, 130, 300, 500, 1000];

/// The filter as the shards are to apply it.
pub async fn checked(request: &ApiRequest<'_>, filter: Filter) -> Result<(Filter, Directory)> {
    let directory = request.directory().await?;
    if filter.endpoint.as_ref().is_some_and(|name| !directory.has_endpoint(name)) {
        return Err(Problem::not_found("endpoint"));
    }
    let filter = request.shards(&directory, &filter).as_stored(filter).await?;
    Ok((filter, directory))
}

/// Most actions are small, and their callers are spared from polling.
pub async fn settled<View>(look: impl AsyncFn() -> Result<View>, is_done: impl Fn(&View) -> bool) -> Result<View> {
    let mut view = look().await?;
    for wait in WAITS {
        if is_done(&view) {
            break;
        }
        host::sleep(wait).await;
        view = look().await.unwrap_or(view);
    }
    Ok(view)
}
