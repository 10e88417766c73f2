//! Starts bulk replays.

use super::Control;
use super::tables::ControlTables;
use crate::relay::assignment::Replay;
use crate::relay::calls::OrderReplay;
use crate::relay::network::Network;
use crate::relay::replay::routing_mark;
use crate::relay::{Millis, Problem, ProblemCode, Result};

impl<T: ControlTables> Control<T> {
    pub(super) async fn start_replay(&self, call: &OrderReplay, network: &impl Network, now: Millis) -> Result<Replay> {
        let replay = self.change_once(call.key.as_ref(), now, |registry| {
            if call.routing.as_ref().is_some_and(|mark| *mark != routing_mark(registry.endpoints(), &call.filter)) {
                let advice = "The endpoints have changed since the events were counted. Nothing was sent: count again.";
                return Err(Problem::new(ProblemCode::Conflict, advice));
            }
            Ok(registry.start_replay(call.filter.clone(), call.merges, now))
        })?;
        // It has started whether or not every shard has heard, and an error would invite a second one.
        self.publish(network).await;
        Ok(replay)
    }
}
