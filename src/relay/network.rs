//! How the Worker and the objects reach each other.

use futures_util::{StreamExt, stream};

use super::calls::{ControlCall, ShardCall};
use super::event::{Deposit, Receipt};
use super::placement::ShardName;
use super::{Problem, Result};

/// Cloudflare queues any fetch or call beyond six that await their headers, which would spend its time-out in the queue.
pub const CONNECTIONS: usize = 6;

pub type Called<T> = Result<T, CallError>;

#[derive(Debug, Clone)]
pub enum CallError {
    /// The object answered with an error. That is also what old code does with a kind of call that it does not know.
    Refused(Problem),
    /// No answer came. The call may have been carried out all the same.
    Unanswered(Problem),
}

pub trait Network {
    fn call<C: ShardCall>(&self, shard: &ShardName, call: &C) -> impl Future<Output = Called<C::Answer>>;

    fn call_control<C: ControlCall>(&self, call: &C) -> impl Future<Output = Called<C::Answer>>;

    /// `bodies` are those of the deposit's events, in order.
    fn store(&self, deposit: Deposit, bodies: &[&[u8]]) -> impl Future<Output = Called<Receipt>>;
}

/// Awaits all the calls, as many at a time as there are connections, and gives their results in order.
pub async fn each<T>(calls: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    stream::iter(calls).buffered(CONNECTIONS).collect().await
}

impl From<CallError> for Problem {
    fn from(error: CallError) -> Self {
        let (CallError::Refused(problem) | CallError::Unanswered(problem)) = error;
        problem
    }
}

impl From<Problem> for CallError {
    fn from(problem: Problem) -> Self {
        Self::Unanswered(problem)
    }
}
