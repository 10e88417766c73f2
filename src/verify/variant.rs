//! Which of its provider's several ways a request was signed in. A server may know only that one.

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use crate::providers::Provider;
use crate::request::incoming::Incoming;
use crate::request::locator::{alternatives, is_header};

#[derive(Serialize, Deserialize)]
pub(crate) struct Variant {
    /// Tells the scheme from the provider's others. Its place in their list could differ in a later release.
    scheme: String,
    /// Where the signature was, if the scheme allows several headers.
    header: Option<String>,
    /// The headers that say which scheme it is.
    pub announcements: Vec<(String, String)>,
}

impl Variant {
    /// `None` for the usual one: the first scheme, in its first place.
    pub(super) fn of(plan: &Plan, is_first: bool, provider: &Provider, incoming: &Incoming) -> Option<Self> {
        let is_present = |place: &String| is_header(place) && incoming.header(place).is_some();
        let header = plan.signature.iter().position(is_present).filter(|index| *index > 0);
        if is_first && header.is_none() {
            return None;
        }
        let announcing = alternatives(provider.reads).filter(|name| name.contains("signature"));
        Some(Self {
            scheme: mark_of(plan),
            header: header.map(|index| plan.signature[index].clone()),
            announcements: announcing.filter_map(|name| Some((name.into(), incoming.header(name)?.into()))).collect(),
        })
    }

    /// Leaves only its own plan, if that is among them.
    pub(super) fn choose_from(&self, plans: &mut Vec<Plan>) {
        let Some(index) = plans.iter().position(|plan| mark_of(plan) == self.scheme) else { return };
        let mut plan = plans.swap_remove(index);
        if let Some(place) = plan.signature.iter().position(|place| Some(place) == self.header.as_ref()) {
            plan.signature.swap(0, place);
        }
        *plans = vec![plan];
    }
}

fn mark_of(plan: &Plan) -> String {
    let (place, algorithm) = (plan.signature.first().map_or("", String::as_str), plan.algorithm.name());
    format!("{place} {algorithm} {} {}{}{}", plan.prefix, plan.encoding as u8, plan.time_unit as u8, plan.parts.len())
}
