//! What a turn asks its driver to do.

use crate::relay::assignment::Assignment;
use crate::relay::calls::{
    AskForPermits, Carry, GetAssignment, PassOnWishes, ReportStanding, ReportTroubles, Suppress,
};
use crate::relay::log::LogLine;
use crate::relay::network::{Called, Network};
use crate::relay::parcel::Post;
use crate::relay::permit::Permit;
use crate::relay::placement::ShardName;
use crate::relay::{EndpointId, Millis, Result, Seq};

pub struct Turn<Body> {
    /// To be started at once, side by side. They may outlast the run.
    pub errands: Vec<Errand<Body>>,
    pub log: Vec<LogLine>,
    pub next: Next,
}

pub enum Next {
    /// The next turn is at this time, or sooner if the engine `wants_turn`.
    WaitUntil(Millis),
    /// The run is over. An error means that the alarm could not be set, so the runtime must try this one again.
    End(Result<()>),
}

pub enum Errand<Body> {
    /// Make this request, and give the result to `handle_outcome`.
    Send { flight: FlightId, post: Post, body: Body },
    /// Call a courier, with the bodies that the load encloses. Tell `handle_trip_accepted` when its headers have come,
    /// `handle_courier_report` of each line, and `handle_trip_end` when there are no more.
    Carry { trip: TripId, courier: ShardName, call: Carry, bodies: Vec<Body> },
    /// Run it, and give the result to `handle_control_answer`.
    Control(ControlErrand),
}

/// An attempt that has started and is not yet recorded. A delivery has one at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FlightId {
    pub endpoint: EndpointId,
    pub seq: Seq,
}

/// One call to a courier.
pub type TripId = u64;

pub enum ControlErrand {
    Assignment(GetAssignment),
    Wishes(PassOnWishes),
    Permits(AskForPermits),
    /// With the last event of the outbox that it covers.
    Outbox(Suppress, Seq),
    Troubles(ReportTroubles),
    Standing(ReportStanding),
}

/// An errand, and what came of it.
pub enum ControlAnswer {
    Assignment(Called<Assignment>),
    Wishes(PassOnWishes, Called<()>),
    Permits(AskForPermits, Called<Vec<Permit>>),
    Outbox(Seq, Called<()>),
    Troubles(ReportTroubles, Called<()>),
    Standing(ReportStanding, Called<()>),
}

impl ControlErrand {
    pub async fn run(self, network: &impl Network) -> ControlAnswer {
        match self {
            Self::Assignment(call) => ControlAnswer::Assignment(network.call_control(&call).await),
            Self::Outbox(call, last) => ControlAnswer::Outbox(last, network.call_control(&call).await),
            Self::Wishes(call) => {
                let answer = network.call_control(&call).await;
                ControlAnswer::Wishes(call, answer)
            }
            Self::Permits(call) => {
                let answer = network.call_control(&call).await;
                ControlAnswer::Permits(call, answer)
            }
            Self::Standing(call) => {
                let answer = network.call_control(&call).await;
                ControlAnswer::Standing(call, answer)
            }
            Self::Troubles(call) => {
                let answer = network.call_control(&call).await;
                ControlAnswer::Troubles(call, answer)
            }
        }
    }
}
