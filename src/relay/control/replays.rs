//! Starts and stops bulk replays.

use super::Control;
use super::tables::ControlTables;
use crate::relay::assignment::Replay;
use crate::relay::calls::{OrderReplay, StopReplay};
use crate::relay::network::Network;
use crate::relay::replay::check_routing;
use crate::relay::{Millis, Result};

impl<T: ControlTables> Control<T> {
    pub(super) async fn start_replay(&self, call: &OrderReplay, network: &impl Network, now: Millis) -> Result<Replay> {
        let kept = self.change_once(call.key.as_ref(), now, |registry| {
            check_routing(call.routing.as_deref(), registry.endpoints(), &call.filter)?;
            let mut replay = registry.start_replay(call.filter.clone(), call.merges, call.is_forced, now);
            // The answer is kept for a day, where an erasure would not find it.
            replay.filter.hide_personal_texts();
            Ok(replay)
        })?;
        // It has started whether or not every shard has heard, and an error would invite a second one.
        self.publish(network).await;
        Ok(self.registry().replays().iter().find(|replay| replay.id == kept.id).cloned().unwrap_or(kept))
    }

    pub(super) async fn stop_replay(&self, call: &StopReplay, network: &impl Network, now: Millis) -> Result<()> {
        self.change_once(call.key.as_ref(), now, |registry| registry.stop_replay(call.id))?;
        self.publish(network).await;
        Ok(())
    }
}
