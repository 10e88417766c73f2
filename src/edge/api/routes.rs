//! Every route, with the scope that it needs and, if it changes anything, its name in the audit trail.

use futures_util::future::LocalBoxFuture;
use worker::web_sys::Response;

use super::{
    ApiRequest, applications, audit, cleanups, email, endpoints, events, overview, quarantine, replays, stats,
};
use super::{sources, suppressions, tokens};
use crate::relay::Result;
use crate::relay::access::Scope;
use crate::relay::fields::Fields;

pub struct Route {
    pub method: &'static str,
    path: &'static str,
    pub scope: Scope,
    pub action: Option<&'static str>,
    pub handler: for<'a> fn(&'a ApiRequest<'a>, Fields) -> LocalBoxFuture<'a, Result<Response>>,
}

macro_rules! routes {
    ($($method:ident $path:literal $scope:ident $handler:path $(, $action:literal)?;)+) => {
        &[$(Route {
            method: stringify!($method),
            path: $path,
            scope: Scope::$scope,
            action: routes!(@action $($action)?),
            handler: |request, fields| Box::pin($handler(request, fields)),
        }),+]
    };
    (@action) => { None };
    (@action $action:literal) => { Some($action) };
}

pub const ROUTES: &[Route] = routes! {
    GET "/api/endpoints" Read endpoints::list;
    GET "/api/endpoints/{name}" Read endpoints::get;
    PUT "/api/endpoints/{name}" Admin endpoints::put, "endpoint.put";
    PATCH "/api/endpoints/{name}" Operate endpoints::patch, "endpoint.patch";
    DELETE "/api/endpoints/{name}" Admin endpoints::delete, "endpoint.delete";
    POST "/api/endpoints/{name}/check" Admin endpoints::check;
    POST "/api/endpoints/{name}/rotate" Admin endpoints::rotate, "endpoint.rotate";
    POST "/api/endpoints/{name}/test" Admin endpoints::test, "endpoint.test";
    GET "/api/events" Read events::list;
    GET "/api/events/{id}" Read events::get;
    GET "/api/events/{id}/body" Read events::body;
    POST "/api/events/{id}/replay" Operate events::replay, "event.replay";
    POST "/api/events/{id}/preview" Read events::preview;
    GET "/api/event-types" Read events::types;
    POST "/api/replays/count" Read replays::count;
    GET "/api/replays" Read replays::list;
    POST "/api/replays" Operate replays::start, "replay.start";
    GET "/api/replays/{id}" Read replays::get;
    DELETE "/api/replays/{id}" Operate replays::stop, "replay.stop";
    POST "/api/cancellations/count" Read cleanups::count;
    GET "/api/cancellations" Read cleanups::list;
    POST "/api/cancellations" Operate cleanups::start, "cancellation.start";
    GET "/api/cancellations/{id}" Read cleanups::get;
    DELETE "/api/cancellations/{id}" Operate cleanups::stop, "cancellation.stop";
    POST "/api/erasures/count" Admin cleanups::count;
    GET "/api/erasures" Read cleanups::list;
    POST "/api/erasures" Admin cleanups::start, "erasure.start";
    GET "/api/erasures/{id}" Read cleanups::get;
    DELETE "/api/erasures/{id}" Admin cleanups::stop, "erasure.stop";
    GET "/api/quarantine" Read quarantine::list;
    POST "/api/quarantine/retry" Operate quarantine::retry, "quarantine.retry";
    POST "/api/quarantine/discard" Admin quarantine::discard, "quarantine.discard";
    GET "/api/sources" Read sources::list;
    GET "/api/sources/{name}" Read sources::get;
    PUT "/api/sources/{name}" Admin sources::put, "source.put";
    DELETE "/api/sources/{name}" Admin sources::delete, "source.delete";
    POST "/api/sources/{name}/check" Admin sources::check;
    POST "/api/sources/{name}/rotate" Admin sources::rotate, "source.rotate";
    GET "/api/refusals" Read overview::refusals;
    GET "/api/alerts" Read overview::alerts;
    GET "/api/stats" Read stats::json;
    GET "/api/metrics" Read stats::prometheus;
    GET "/api/messages" Read email::messages;
    GET "/api/messages/{id}" Read email::message;
    GET "/api/emails" Read email::by_recipient;
    GET "/api/suppressions" SuppressionsRead suppressions::list;
    POST "/api/suppressions" Admin suppressions::add_all, "suppressions.add";
    GET "/api/suppressions.csv" SuppressionsRead suppressions::export;
    POST "/api/suppressions/check" SuppressionsRead suppressions::check;
    POST "/api/suppressions/remove" Admin suppressions::remove_all, "suppressions.remove";
    POST "/api/suppressions/import" Admin suppressions::import, "suppressions.import";
    GET "/api/suppressions/{address}" SuppressionsRead suppressions::get;
    PUT "/api/suppressions/{address}" Admin suppressions::put, "suppression.put";
    PATCH "/api/suppressions/{address}" Admin suppressions::set_note, "suppression.patch";
    DELETE "/api/suppressions/{address}" Admin suppressions::remove, "suppression.delete";
    GET "/api/applications" Read applications::list;
    GET "/api/me" Read tokens::me;
    GET "/api/tokens" Admin tokens::list;
    POST "/api/tokens" Admin tokens::add, "token.add";
    DELETE "/api/tokens/{name}" Admin tokens::revoke, "token.revoke";
    GET "/api/audit" Read audit::list;
};

impl Route {
    /// If `path` fits, the segment that stands for the route's `{...}`, or nothing where it has none.
    pub fn capture<'a>(&self, path: &'a str) -> Option<&'a str> {
        let Some((before, rest)) = self.path.split_once('{') else { return (self.path == path).then_some("") };
        let segment = path.strip_prefix(before)?.strip_suffix(rest.split_once('}')?.1)?;
        (!segment.is_empty() && !segment.contains('/')).then_some(segment)
    }

    /// What it is about, such as `replays`.
    pub fn collection(&self) -> &'static str {
        self.path.split('/').nth(2).unwrap_or_default()
    }
}
