//! What the gateway's owner does through the API.

use std::rc::Rc;

use hooksieve::relay::calls::{Change, ChangeEndpoint, OrderCleanup, OrderReplay};
use hooksieve::relay::cleanup::CleanupKind;
use hooksieve::relay::filter::Filter;
use hooksieve::relay::network::{Called, Network};
use hooksieve::relay::{ReplayId, Result};
use serde_json::Value;

use super::origin::url_of;
use super::world::World;

impl World {
    /// Says whether the change has reached every shard.
    pub async fn change_endpoint(self: Rc<Self>, name: String, change: Change, settings: Value) -> Result<bool> {
        let mut fields = settings.as_object().cloned().unwrap_or_default();
        if matches!(change, Change::Put) {
            fields.insert("url".into(), url_of(&name).into());
        }
        let before = self.judge.borrow().registry();
        let changed = self
            .link()
            .call_control(&ChangeEndpoint { name, change, fields, is_deployed: true, must_be_new: false, key: None })
            .await?;
        let is_published = changed.is_none_or(|changed| changed.warnings.is_empty());
        if is_published {
            self.judge.borrow().change_published(&before);
        }
        Ok(is_published)
    }

    pub async fn replay_all(self: Rc<Self>, filter: Filter, is_forced: bool) -> Called<ReplayId> {
        let matching = self.judge.borrow().deliveries_matching(&filter);
        let order = OrderReplay { filter, merges: false, is_forced, routing: None, key: None };
        let id = self.link().call_control(&order).await?.id;
        self.judge.borrow_mut().bulk_replay_promised(id, matching);
        Ok(id)
    }

    pub async fn clean_up(self: Rc<Self>, kind: CleanupKind, filter: Filter) -> Called<String> {
        self.link().call_control(&OrderCleanup { kind, filter, routing: None, key: None }).await
    }
}
