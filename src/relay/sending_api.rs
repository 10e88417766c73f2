//! The Worker's side of the sending API: it finds the object that can answer, and makes the calls.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::calls::{AskApplication, AskCatalogue, AskRoster, FindApplication, GetPortalKey};
use super::config::Config;
use super::fields::Fields;
use super::idempotency::{self, RequestKey};
use super::network::Network;
use super::placement::ShardName;
use super::sending::ask::{Ask, Names, Reply};
use super::sending::errors::unknown_application;
use super::sending::event_type::example;
use super::sending::ids::{self, application_id, is_id, object_of};
use super::sending::input::{self, parse_query};
use super::sending::portal_page;
use super::sending::portal_token::{Grant, PortalKey};
use super::sending::publication::{GENERATED_KEY, NewMessage};
use super::sending::routes::{ApplicationOperation, CatalogueOperation, Operation, RosterOperation};
use super::sign_in::unauthorized;
use super::text::format_time;
use super::{Millis, Problem, ProblemCode, Result, endpoint};

/// Needs no entry in the catalogue.
const PING: &str = "svix.ping";

const MOST_IDS_KEPT: usize = 10_000;

/// What an isolate has learnt from the control object.
#[derive(Default)]
pub struct Learnt {
    portal_key: RefCell<Option<String>>,
    /// By uid, where the id cannot be made from it. An object checks the uid, so a stale entry does no harm.
    ids: RefCell<BTreeMap<String, String>>,
}

pub struct Api<'a, N> {
    pub network: &'a N,
    pub config: &'a Config,
    pub learnt: &'a Learnt,
    /// Where the request came to.
    pub origin: &'a str,
    /// The request's Idempotency-Key. As with Svix, only a POST has one.
    pub key: Option<&'a str>,
    pub random: &'a dyn Fn() -> [u8; 32],
    pub now: Millis,
}

impl<N: Network> Api<'_, N> {
    pub async fn grant_of(&self, token: &str) -> Result<Grant> {
        self.portal_key().await?.verify(token, self.now)
    }

    pub fn ask(
        &self,
        operation: Operation,
        names: Names,
        query: &str,
        body: Fields,
        grant: Option<Grant>,
    ) -> Result<Ask> {
        // Each customer's keys are apart from the operator's, whose answers they must not be given.
        let scope = format!("{operation:?} {names:?} {:?}", grant.as_ref().map(|grant| grant.number));
        Ok(Ask {
            key: self.key.map(|key| RequestKey::within(&scope, key)).transpose()?,
            names,
            query: parse_query(query),
            body: body.into(),
            grant,
            seed: hex::encode((self.random)()),
            new_secret: endpoint::new_secret((self.random)()),
            own_origins: self.config.sending.public_origin.iter().cloned().chain([self.origin.into()]).collect(),
        })
    }

    /// Succeeds only once the message is durable.
    pub async fn publish(&self, application: &str, query: &str, request: &[u8]) -> Result<Reply> {
        let with_content = input::query_flag(&mut parse_query(query).into(), "with_content")?.unwrap_or(true);
        let key = self.key.map(idempotency::checked).transpose()?.map_or_else(|| self.new_key(), String::from);
        self.store(application, NewMessage::parse(request)?, &key, with_content).await
    }

    /// Programs often ask to get or create an application before each message. This spares the roster those.
    pub async fn existing_application(&self, operation: Operation, ask: &Ask) -> Option<Reply> {
        let may_exist = input::query_flag(&mut ask.query(), "get_if_exists") == Ok(Some(true));
        let uid = ask.body.get("uid")?.as_str().filter(|uid| !is_id(ids::APPLICATION, uid))?;
        if operation != Operation::Roster(RosterOperation::Create) || !may_exist {
            return None;
        }
        let ask = Ask { names: Names { application: uid.into(), ..Names::default() }, ..Ask::default() };
        let call = AskApplication(ApplicationOperation::Get, ask);
        self.network.call(&object_of(&self.likely_id(uid)), &call).await.ok()
    }

    pub async fn answer(&self, operation: Operation, ask: Ask) -> Result<Reply> {
        match operation {
            Operation::Roster(operation) => Ok(self.network.call_control(&AskRoster(operation, ask)).await?),
            Operation::Catalogue(operation) => {
                // The application's object knows whether the token is revoked, and limits its rate.
                if let Some(grant) = &ask.grant {
                    self.ask_as(grant, ApplicationOperation::AllowCatalogue).await?;
                }
                Ok(self.network.call_control(&AskCatalogue(operation, ask)).await?)
            }
            Operation::Application(ApplicationOperation::SendExample) => self.send_example(ask).await,
            Operation::Application(ApplicationOperation::GrantPortalAccess) => self.open_portal(ask).await,
            Operation::Application(ApplicationOperation::SignOut) if ask.grant.is_none() => {
                Err(Problem::new(ProblemCode::Forbidden, "Only a portal token can sign out."))
            }
            Operation::Application(operation) => self.ask_application(operation, ask, None).await,
            Operation::Publish | Operation::Health => Err(Problem::not_found("route")),
        }
    }

    /// What the portal needs to begin.
    pub async fn session(&self, grant: &Grant) -> Result<Reply> {
        let application: Value = self.ask_as(grant, ApplicationOperation::Get).await?.read()?;
        Reply::ok(&json!({
            "application": { "id": application["id"], "uid": application["uid"], "name": application["name"] },
            "capabilities": grant.capabilities,
            "expiresAt": format_time(grant.expires_at),
        }))
    }

    async fn ask_as(&self, grant: &Grant, operation: ApplicationOperation) -> Result<Reply> {
        self.ask_application(operation, Ask { grant: Some(grant.clone()), ..Ask::default() }, None).await
    }

    async fn ask_application(
        &self,
        operation: ApplicationOperation,
        ask: Ask,
        to_create: Option<Map<String, Value>>,
    ) -> Result<Reply> {
        let call = AskApplication(operation, ask);
        let send = async |object: ShardName| Ok(self.network.call(&object, &call).await?);
        match &call.1.grant {
            // Whatever its path says, a customer's request reaches no other object than their own.
            Some(grant) => send(object_of(&grant.application)).await,
            None => self.at_application(&call.1.names.application, to_create, send).await,
        }
    }

    /// Tries the object that the name most likely means, and asks the roster only if that was wrong.
    async fn at_application<T>(
        &self,
        name: &str,
        to_create: Option<Map<String, Value>>,
        send: impl AsyncFn(ShardName) -> Result<T>,
    ) -> Result<T> {
        match send(object_of(&self.likely_id(name))).await {
            Err(problem) if problem.code == ProblemCode::UnknownApplication => {}
            answer => return answer,
        }
        let call = FindApplication { name: name.into(), to_create, seed: hex::encode((self.random)()) };
        let id = self.network.call_control(&call).await?;
        if id != self.likely_id(name) {
            let mut ids = self.learnt.ids.borrow_mut();
            if ids.len() >= MOST_IDS_KEPT {
                ids.clear();
            }
            ids.insert(name.into(), id.clone());
        }
        send(object_of(&id)).await
    }

    fn likely_id(&self, name: &str) -> String {
        if is_id(ids::APPLICATION, name) {
            return name.into();
        }
        self.learnt.ids.borrow().get(name).cloned().unwrap_or_else(|| application_id(name))
    }

    async fn store(
        &self,
        application: &str,
        mut message: NewMessage<'_>,
        key: &str,
        with_content: bool,
    ) -> Result<Reply> {
        let to_create = message.application.take();
        let send =
            async |object| Ok(self.network.store(message.deposit(object, application, key), &[&message.body]).await?);
        let published = self.at_application(application, to_create, send).await?.published;
        let published = published.ok_or_else(unknown_application)?;
        if !published.is_repeat {
            return Reply::new(202, &message.view(published, with_content)?);
        }
        let names = Names { application: application.into(), message: published.id, ..Names::default() };
        let ask = Ask { names, query: parse_query(&format!("with_content={with_content}")), ..Ask::default() };
        // As the first answer was, without what has become of the message since.
        let stored = self.ask_application(ApplicationOperation::GetMessage, ask, None).await?;
        let mut first: BTreeMap<&str, &RawValue> = stored.read()?;
        first.remove("deliveryStatus");
        Reply::new(202, &first)
    }

    async fn send_example(&self, ask: Ask) -> Result<Reply> {
        let mut fields = ask.fields()?;
        let event_type = input::required("eventType", input::label(&mut fields, "eventType")?)?;
        let index = fields.take("exampleIndex", "a whole number from 0")?.unwrap_or(0);
        let own_payload = fields.take::<Map<_, _>>("payload", "a JSON object")?;
        // That would be publishing.
        if let (Some(grant), Some(_)) = (&ask.grant, &own_payload) {
            grant.require(None)?;
        }
        let allowed = self.ask_application(ApplicationOperation::SendExample, Ask { key: None, ..ask.clone() }, None);
        let (application, endpoint): (String, String) = allowed.await?.read()?;
        let example = match own_payload {
            Some(payload) => Some(payload.into()),
            None if event_type == PING => None,
            None => {
                let names = Names { event_type: event_type.clone(), ..Names::default() };
                let call = AskCatalogue(CatalogueOperation::Get, Ask { names, grant: ask.grant, ..Ask::default() });
                example(&self.network.call_control(&call).await?.read::<Value>()?["schemas"], index)?
            }
        };
        let payload =
            example.unwrap_or_else(|| json!({ "type": event_type, "timestamp": format_time(self.now), "data": {} }));
        // No header can begin with a space, so no publisher's key is the same.
        let key = ask.key.map_or_else(|| self.new_key(), |key| format!(" {}", key.as_str()));
        let stored = self.store(&application, NewMessage::test(event_type, &payload, endpoint), &key, true).await?;
        Ok(Reply { status: 200, ..stored })
    }

    async fn open_portal(&self, ask: Ask) -> Result<Reply> {
        let to_create = ask.fields()?.take("application", "an object")?;
        let grant = self.ask_application(ApplicationOperation::GrantPortalAccess, ask, to_create).await?;
        let token = self.portal_key().await?.sign(&grant.read()?)?;
        let origin = self.config.sending.public_origin.as_deref().unwrap_or(self.origin);
        // In the fragment, which reaches no server and so no log.
        Reply::ok(&json!({ "url": format!("{origin}{}#token={token}", portal_page::PATH), "token": token }))
    }

    async fn portal_key(&self) -> Result<PortalKey> {
        let admin_token = self.config.admin_token.as_ref().ok_or_else(unauthorized)?;
        let known = self.learnt.portal_key.borrow().clone();
        let random = match known {
            Some(random) => random,
            None => self.network.call_control(&GetPortalKey).await?,
        };
        PortalKey::new(self.learnt.portal_key.borrow_mut().insert(random), admin_token)
    }

    /// The call to the object may be made twice, so a message needs a key even if its sender gave none.
    fn new_key(&self) -> String {
        [GENERATED_KEY, &hex::encode(&(self.random)()[..18])].concat()
    }
}
