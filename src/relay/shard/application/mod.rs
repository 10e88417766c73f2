//! A shard in its role as one customer's application.
//!
//! It delivers as any shard does. But no other shard shares its endpoints, so it writes its own assignment, which holds
//! the application and its endpoints' profiles, and it answers the sending API itself.

mod allowance;
mod attempts;
mod endpoints;
mod listing;
mod messages;
mod publish;
mod resend;
mod revocations;
mod upkeep;

use super::Engine;
use super::tables::Tables;
use crate::relay::assignment::Assignment;
use crate::relay::sending::application::Application;
use crate::relay::sending::ask::{Ask, Reply};
use crate::relay::sending::errors::unknown_application;
use crate::relay::sending::portal_token::no_longer_valid;
use crate::relay::sending::routes::ApplicationOperation;
use crate::relay::sending::{ids, profile};
use crate::relay::{Millis, Result, idempotency};
pub use allowance::Allowance;

/// A share of the storage limit, so that no customer can take the room that their messages need.
const FOR_CUSTOMERS_ANSWERS: f64 = 0.5;

impl<T: Tables> Engine<T> {
    /// Takes the roster's copy. Once it is deleted nothing more is sent, and its messages expire at once.
    pub(super) fn configure(&mut self, application: &Application, now: Millis) -> Result<()> {
        if self.assignment.application.as_ref().is_none_or(|known| known.revision < application.revision) {
            self.reassign(now, |assignment| {
                (assignment.source, assignment.index) = (ids::object_of(&application.id).source, Some(0));
                (assignment.application, assignment.layouts) = (Some(application.clone()), [1].into());
                if application.is_deleted {
                    assignment.routes.clear();
                    assignment.replays.0.clear();
                }
            })?;
        }
        if application.is_deleted {
            self.tables.delete_answers_before(Millis::MAX)?;
            self.sweep(now)?;
        }
        Ok(())
    }

    pub(super) fn answer_api(&mut self, operation: ApplicationOperation, ask: &Ask, now: Millis) -> Result<Reply> {
        self.admit(operation, ask, now)?;
        // An earlier change may have failed to set its alarm, and no cron comes round to see to that.
        if self.alarm.is_none() && self.run.is_none() {
            let _ = self.wake_for_work(now);
        }
        if let Some(reply) = idempotency::recall(&self.tables, ask.key.as_ref(), now)? {
            return Ok(reply);
        }
        self.charge(operation, ask.grant.is_some(), now)?;
        let reply = self.carry_out(operation, ask, now)?;
        // No await came between, so a crash keeps both or neither. On a full disk the change still stands.
        if ask.key.is_some() && (ask.grant.is_none() || self.has_room(0, FOR_CUSTOMERS_ANSWERS) == Ok(true)) {
            let _ = idempotency::remember(&self.tables, ask.key.as_ref(), &reply, now);
            let _ = self.measure();
        }
        Ok(reply)
    }

    fn admit(&mut self, operation: ApplicationOperation, ask: &Ask, now: Millis) -> Result<()> {
        let name = &ask.names.application;
        if let Some(grant) = &ask.grant {
            self.application_named(&grant.application).map_err(|_| no_longer_valid())?;
            self.check_not_revoked(grant, now)?;
            self.charge_portal_request(operation, now)?;
            if name.is_empty() {
                return Ok(());
            }
        }
        self.application_named(name).map(drop)
    }

    fn carry_out(&mut self, operation: ApplicationOperation, ask: &Ask, now: Millis) -> Result<Reply> {
        use ApplicationOperation::*;
        match operation {
            Get => Reply::ok(&self.application()?.view()),
            ListEndpoints => self.list_endpoints(ask),
            CreateEndpoint => self.create_endpoint(ask, ask.fields()?, now),
            GetEndpoint => Reply::ok(&self.endpoint_view(self.endpoint_of(ask)?)),
            PutEndpoint => self.put_endpoint(ask, now),
            PatchEndpoint => self.patch_endpoint(ask, now),
            DeleteEndpoint => self.delete_endpoint(ask, now),
            GetHeaders => Reply::ok(&profile::headers_view(self.endpoint_of(ask)?)),
            PutHeaders | PatchHeaders => self.change_headers(ask, operation == PutHeaders, now),
            GetSecret => self.secret(ask),
            RotateSecret => self.rotate_secret(ask, now),
            GetStats => self.endpoint_stats(ask, now),
            SendExample => Reply::ok(&(&self.application()?.id, &self.endpoint_of(ask)?.name)),
            Recover => self.recover(ask, now),
            ListEndpointMessages => self.list_endpoint_messages(ask),
            ListMessages => self.list_messages(ask),
            GetMessage => self.get_message(ask),
            ExpungeMessage => self.expunge_message(ask, now),
            ListDestinations => self.list_destinations(ask),
            Resend => self.resend(ask, now),
            ListMessageAttempts => self.list_message_attempts(ask),
            ListEndpointAttempts => self.list_endpoint_attempts(ask),
            GetAttempt => self.get_attempt(ask),
            ExpungeAttempt => self.expunge_attempt(ask),
            GrantPortalAccess => self.grant_portal_access(ask, now),
            AllowCatalogue => Ok(Reply::NO_CONTENT),
            SignOut => self.sign_out(ask, now),
            ExpireAll => self.expire_grants(ask, now),
        }
    }

    fn application(&self) -> Result<&Application> {
        self.assignment.application.as_ref().ok_or_else(unknown_application)
    }

    fn application_named(&self, name: &str) -> Result<&Application> {
        Some(self.application()?).filter(|application| application.answers_to(name)).ok_or_else(unknown_application)
    }

    /// Also gives each endpoint what it takes from the application and from the Worker's variables.
    fn reassign(&mut self, now: Millis, change: impl FnOnce(&mut Assignment)) -> Result<()> {
        let mut new = Assignment { revision: self.next_revision(), ..Assignment::clone(&self.assignment) };
        change(&mut new);
        let throttle_rate = new.application.as_ref().and_then(|application| application.throttle_rate);
        for endpoint in new.routes.iter_mut().map(|route| &mut route.endpoint) {
            endpoint.settings.rate_limit = profile::of(endpoint).rate_limit(throttle_rate);
            endpoint.settings.retry = self.config.sending.retry.clone();
        }
        self.assign(new, now)
    }

    /// It is also the id of an endpoint or a replay that the next change brings.
    fn next_revision(&self) -> u32 {
        self.assignment.revision + 1
    }
}
