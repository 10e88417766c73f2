//! Every route under `/api/v1`: who answers it, what a portal token needs for it, and its name in the audit trail.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::ask::Names;
use super::portal_token::Capability;

pub const PREFIX: &str = "/api/v1";

pub struct Route {
    method: &'static str,
    path: &'static str,
    pub operation: Operation,
    /// `None` where only the operator may.
    pub capability: Option<Capability>,
    pub action: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Roster(RosterOperation),
    Catalogue(CatalogueOperation),
    Application(ApplicationOperation),
    Publish,
    Health,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RosterOperation {
    List,
    Create,
    Put,
    Patch,
    Delete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CatalogueOperation {
    List,
    Create,
    Get,
    Put,
    Patch,
    Delete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ApplicationOperation {
    Get,
    ListEndpoints,
    CreateEndpoint,
    GetEndpoint,
    PutEndpoint,
    PatchEndpoint,
    DeleteEndpoint,
    GetHeaders,
    PutHeaders,
    PatchHeaders,
    GetSecret,
    RotateSecret,
    GetStats,
    /// The application only allows it. The Worker then publishes it.
    SendExample,
    Recover,
    ListEndpointMessages,
    ListMessages,
    GetMessage,
    ExpungeMessage,
    ListDestinations,
    Resend,
    ListMessageAttempts,
    ListEndpointAttempts,
    GetAttempt,
    ExpungeAttempt,
    /// The application answers with a grant. The Worker then signs it.
    GrantPortalAccess,
    /// It has no route. The Worker asks it before it lets a customer read the catalogue.
    AllowCatalogue,
    SignOut,
    ExpireAll,
}

macro_rules! routes {
    ($($method:ident $path:literal $keeper:ident $(::$operation:ident)? $(for $capability:ident)? $(, $action:literal)?;)+) => {
        &[$(Route {
            method: stringify!($method),
            path: $path,
            operation: routes!(@operation $keeper $($operation)?),
            capability: routes!(@optional $(Capability::$capability)?),
            action: routes!(@optional $($action)?),
        }),+]
    };
    (@operation Roster $operation:ident) => { Operation::Roster(RosterOperation::$operation) };
    (@operation Catalogue $operation:ident) => { Operation::Catalogue(CatalogueOperation::$operation) };
    (@operation Application $operation:ident) => { Operation::Application(ApplicationOperation::$operation) };
    (@operation $operation:ident) => { Operation::$operation };
    (@optional) => { None };
    (@optional $value:expr) => { Some($value) };
}

const ROUTES: &[Route] = routes! {
    POST "/app/{app}/msg" Publish;
    GET "/app" Roster::List;
    POST "/app" Roster::Create, "application.add";
    GET "/app/{app}" Application::Get for ViewBase;
    PUT "/app/{app}" Roster::Put, "application.put";
    PATCH "/app/{app}" Roster::Patch, "application.patch";
    DELETE "/app/{app}" Roster::Delete, "application.delete";
    GET "/app/{app}/endpoint" Application::ListEndpoints for ViewBase;
    POST "/app/{app}/endpoint" Application::CreateEndpoint for ManageEndpoint, "application_endpoint.add";
    GET "/app/{app}/endpoint/{ep}" Application::GetEndpoint for ViewBase;
    PUT "/app/{app}/endpoint/{ep}" Application::PutEndpoint for ManageEndpoint, "application_endpoint.put";
    PATCH "/app/{app}/endpoint/{ep}" Application::PatchEndpoint for ManageEndpoint, "application_endpoint.patch";
    DELETE "/app/{app}/endpoint/{ep}" Application::DeleteEndpoint for ManageEndpoint, "application_endpoint.delete";
    GET "/app/{app}/endpoint/{ep}/headers" Application::GetHeaders for ViewBase;
    PUT "/app/{app}/endpoint/{ep}/headers" Application::PutHeaders for ManageEndpoint, "application_endpoint.headers";
    PATCH "/app/{app}/endpoint/{ep}/headers" Application::PatchHeaders for ManageEndpoint, "application_endpoint.headers";
    GET "/app/{app}/endpoint/{ep}/secret" Application::GetSecret for ViewEndpointSecret;
    POST "/app/{app}/endpoint/{ep}/secret/rotate" Application::RotateSecret for ManageEndpointSecret, "application_endpoint.rotate";
    GET "/app/{app}/endpoint/{ep}/stats" Application::GetStats for ViewBase;
    POST "/app/{app}/endpoint/{ep}/send-example" Application::SendExample for CreateAttempts;
    POST "/app/{app}/endpoint/{ep}/recover" Application::Recover for CreateAttempts, "application_endpoint.recover";
    GET "/app/{app}/endpoint/{ep}/msg" Application::ListEndpointMessages for ViewBase;
    GET "/app/{app}/msg" Application::ListMessages for ViewBase;
    GET "/app/{app}/msg/{msg}" Application::GetMessage for ViewBase;
    DELETE "/app/{app}/msg/{msg}/content" Application::ExpungeMessage, "message.expunge";
    GET "/app/{app}/msg/{msg}/endpoint" Application::ListDestinations for ViewBase;
    POST "/app/{app}/msg/{msg}/endpoint/{ep}/resend" Application::Resend for CreateAttempts;
    GET "/app/{app}/attempt/msg/{msg}" Application::ListMessageAttempts for ViewBase;
    GET "/app/{app}/attempt/endpoint/{ep}" Application::ListEndpointAttempts for ViewBase;
    GET "/app/{app}/msg/{msg}/attempt/{attempt}" Application::GetAttempt for ViewBase;
    DELETE "/app/{app}/msg/{msg}/attempt/{attempt}/content" Application::ExpungeAttempt, "attempt.expunge";
    GET "/event-type" Catalogue::List for ViewBase;
    POST "/event-type" Catalogue::Create, "event_type.add";
    GET "/event-type/{type}" Catalogue::Get for ViewBase;
    PUT "/event-type/{type}" Catalogue::Put, "event_type.put";
    PATCH "/event-type/{type}" Catalogue::Patch, "event_type.patch";
    DELETE "/event-type/{type}" Catalogue::Delete, "event_type.delete";
    POST "/auth/app-portal-access/{app}" Application::GrantPortalAccess, "portal.access";
    POST "/auth/dashboard-access/{app}" Application::GrantPortalAccess, "portal.access";
    POST "/auth/logout" Application::SignOut for ViewBase;
    POST "/auth/app/{app}/expire-all" Application::ExpireAll, "portal.expire";
    GET "/health" Health;
    HEAD "/health" Health;
    GET "/health/ping" Health;
    HEAD "/health/ping" Health;
};

/// `path` is what follows the prefix.
pub fn find(method: &str, path: &str) -> Option<(&'static Route, Names)> {
    ROUTES.iter().filter(|route| route.method == method).find_map(|route| Some((route, route.capture(path)?)))
}

impl Route {
    fn capture(&self, path: &str) -> Option<Names> {
        let (mut names, mut given) = (Names::default(), path.split('/'));
        for part in self.path.split('/') {
            let segment = given.next()?;
            let name = match part {
                "{app}" => &mut names.application,
                "{ep}" => &mut names.endpoint,
                "{msg}" => &mut names.message,
                "{attempt}" => &mut names.attempt,
                "{type}" => &mut names.event_type,
                _ if part == segment => continue,
                _ => return None,
            };
            *name = Some(percent_decode_str(segment).decode_utf8_lossy().trim().to_owned())
                .filter(|name| !name.is_empty())?;
        }
        given.next().is_none().then_some(names)
    }
}
