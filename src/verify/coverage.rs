//! Works out from a scheme's declaration what its signature covers, so that the answer cannot drift from the check.

use super::options::Options;
use super::plan::Plan;
use crate::event::key::DedupChoice;
use crate::event::rules::DedupRule;
use crate::request::locator::{alternatives, is_pointer};
use crate::scheme::{BodyCoverage, Scheme};

/// What the signature really covers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Signed {
    pub body: bool,
    pub timestamp: bool,
    /// The dedup key is made only from signed data, so a captured request cannot be resent under a new one.
    pub id: bool,
}

/// For a usual request, under default options.
pub(super) fn of_scheme(scheme: &Scheme, mut options: Options) -> Option<Signed> {
    options.subscription.webhook_id = Some(String::new());
    let plan = Plan::new(scheme, &options).ok()??;
    Some(of_plan(&plan, &options, options.provider().events.key, !scheme.timestamp.is_empty(), &|_| true))
}

/// What `plan` covers in a request that has values at the locators for which `has_value` is true.
pub(super) fn of_plan(
    plan: &Plan,
    options: &Options,
    key: DedupRule,
    timestamp: bool,
    has_value: &dyn Fn(&str) -> bool,
) -> Signed {
    let body = plan.covers() == BodyCoverage::Body;
    let is_signed = |locator: &str, signs_pointers: bool| {
        let first_header = alternatives(locator).find(|place| !is_pointer(place));
        let reads_body = first_header.is_none() || alternatives(locator).next().is_some_and(is_pointer);
        first_header.is_none_or(|header| plan.signs_header(header)) && (signs_pointers || !reads_body)
    };
    let rules = options.provider().events;
    let signs_key = plan.covers() != BodyCoverage::Nothing;
    let id = match (&options.dedup, key) {
        (Some(DedupChoice::Body), _) => body,
        (Some(DedupChoice::At(locator)), _) if has_value(locator) => is_signed(locator, body),
        (Some(DedupChoice::At(locator)), _) if rules.batch.is_some() && !is_signed(locator, body) => false,
        (_, DedupRule::Id) => is_signed(rules.id, signs_key),
        (_, DedupRule::ContentAnd(headers)) => body && headers.iter().all(|header| is_signed(header, body)),
        _ => signs_key,
    };
    Signed { body, timestamp, id }
}
