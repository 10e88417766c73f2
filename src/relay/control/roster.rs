//! The list of applications: their uids, and the copy of each that its own object has.
//!
//! A change is stored first and then told to the object. Until that has answered, the entry takes no other change and
//! keeps its former uid reserved, since the object would still take messages under it.

use serde_json::json;

use super::Control;
use super::tables::ControlTables;
use crate::relay::calls::{ConfigureApplication, FindApplication};
use crate::relay::cursor::Order;
use crate::relay::fields::Fields;
use crate::relay::network::Network;
use crate::relay::sending::application::Application;
use crate::relay::sending::ask::{Ask, Reply, fields_of};
use crate::relay::sending::errors::{not_supported, uid_taken, unknown_application};
use crate::relay::sending::page::Page;
use crate::relay::sending::roster::{RosterEntry, RosterQuery};
use crate::relay::sending::routes::RosterOperation;
use crate::relay::sending::{ids, input};
use crate::relay::text::clip;
use crate::relay::{Millis, Problem, Result, idempotency, invalid, storage};

const COUNT: &str = "applications";

/// Each is for another request's change that came meanwhile.
const MOST_ROUNDS: usize = 20;

impl<T: ControlTables> Control<T> {
    pub(super) async fn answer_about_roster(
        &self,
        operation: RosterOperation,
        ask: &Ask,
        network: &impl Network,
        now: Millis,
    ) -> Result<Reply> {
        if operation == RosterOperation::List {
            return self.list_applications(ask);
        }
        let names =
            [ask.names.application.as_str(), ask.body.get("uid").and_then(|uid| uid.as_str()).unwrap_or("").trim()];
        self.settle(&names, network).await?;
        let (id, reply): (String, Reply) =
            idempotency::once(&self.tables, ask.key.as_ref(), now, || self.change_roster(operation, ask, now))?;
        let unfinished = |_| Problem::unavailable("The change is recorded, and will take effect within minutes.");
        self.settle(&[&id], network).await.map(|()| reply).map_err(unfinished)
    }

    /// Returns its id, once its object knows of it.
    pub(super) async fn find_application(
        &self,
        call: &FindApplication,
        network: &impl Network,
        now: Millis,
    ) -> Result<String> {
        let FindApplication { name, to_create, seed } = call;
        self.settle(&[name], network).await?;
        let fields = match (self.entry_named(name)?, to_create) {
            (Some(entry), _) => return Ok(entry.application.id),
            (None, Some(fields)) if !ids::is_id(ids::APPLICATION, name) => input::with_newer_names(fields.clone())?,
            (None, _) => return Err(unknown_application()),
        };
        if fields.get("uid").is_some_and(|uid| !uid.is_null() && uid != name.as_str()) {
            return Err(invalid!("`application` must have the uid that the path has."));
        }
        let fields = Fields::from(fields_of(json!({ "uid": name }))).or(fields);
        let id = self.tables.transaction(|| self.create_application(fields, seed, now))?.id;
        self.settle(&[&id], network).await.map(|()| id)
    }

    /// Gives its object the latest copy.
    pub(super) async fn tell(&self, application: Application, network: &impl Network) -> Result<()> {
        let call = ConfigureApplication(application);
        network.call(&ids::object_of(&call.0.id), &call).await?;
        match self.tables.roster_entry(&call.0.id)? {
            Some(entry) if entry.is_untold && entry.application.revision == call.0.revision => {
                self.tables.save_roster_entry(&RosterEntry { is_untold: false, former_uid: None, ..entry })
            }
            _ => Ok(()),
        }
    }

    /// Returns, with no await after the last look, when every object that has or had one of these names has been told.
    async fn settle(&self, names: &[&str], network: &impl Network) -> Result<()> {
        for _ in 0..MOST_ROUNDS {
            let entries = names.iter().map(|name| self.tables.roster_entry(name)).collect::<Result<Vec<_>>>()?;
            let Some(untold) = entries.into_iter().flatten().find(|entry| entry.is_untold) else { return Ok(()) };
            self.tell(untold.application, network).await?;
        }
        Err(Problem::unavailable("Other requests keep changing this application. Try again."))
    }

    /// Also returns the application's id.
    fn change_roster(&self, operation: RosterOperation, ask: &Ask, now: Millis) -> Result<(String, Reply)> {
        use RosterOperation::*;
        let (name, mut fields) = (&ask.names.application, ask.fields()?);
        let is_by_uid = operation == Put && !ids::is_id(ids::APPLICATION, name);
        if is_by_uid {
            fields = fields.or(fields_of(json!({ "uid": name })));
        }
        let existing = match operation {
            Create if input::query_flag(&mut ask.query(), "get_if_exists")? == Some(true) => {
                input::uid(&mut ask.fields()?, ids::APPLICATION)?.map_or(Ok(None), |uid| self.entry_named(&uid))?
            }
            Create => None,
            _ => self.entry_named(name)?,
        };
        let (status, application) = match (operation, existing) {
            (_, None) if operation == Create || is_by_uid => (201, self.create_application(fields, &ask.seed, now)?),
            (_, None) => return Err(unknown_application()),
            (Create | List, Some(entry)) => (200, entry.application),
            (Put, Some(entry)) => (200, self.save_application(entry.application.replaced(fields, now)?, entry, now)?),
            (Patch, Some(entry)) => {
                let patched = entry.application.replaced(fields.or(fields_of(entry.application.view())), now)?;
                (200, self.save_application(patched, entry, now)?)
            }
            (Delete, Some(entry)) => {
                return Ok((self.save_application(entry.application.deleted(), entry, now)?.id, Reply::NO_CONTENT));
            }
        };
        Ok((application.id.clone(), Reply::new(status, &application.view())?))
    }

    fn create_application(&self, fields: Fields, seed: &str, now: Millis) -> Result<Application> {
        let mut application = Application { created_at: now, ..Application::default() }.replaced(fields, now)?;
        application.id = ids::application_id(application.uid.as_deref().unwrap_or(seed));
        if self.tables.roster_entry(&application.id)?.is_some() {
            application.id = ids::application_id(seed);
        }
        let number = storage::load::<i64>(&self.tables, COUNT)? + 1;
        storage::save(&self.tables, COUNT, &number)?;
        self.save_application(application, RosterEntry { number, ..RosterEntry::default() }, now)
    }

    fn save_application(&self, application: Application, old: RosterEntry, now: Millis) -> Result<Application> {
        let holder = application.uid.as_ref().map(|uid| self.tables.roster_entry(uid)).transpose()?.flatten();
        if holder.is_some_and(|holder| holder.number != old.number) {
            return Err(uid_taken("application"));
        }
        let former_uid = old.application.uid.clone();
        let new = RosterEntry { application, is_untold: true, tell_again_at: now, former_uid, ..old.clone() };
        self.save_entry(&old, new.clone(), now).map(|()| new.application)
    }

    fn entry_named(&self, name: &str) -> Result<Option<RosterEntry>> {
        Ok(self.tables.roster_entry(name)?.filter(|entry| entry.application.answers_to(name)))
    }

    fn list_applications(&self, ask: &Ask) -> Result<Reply> {
        if let Some((name, _)) = ask.query.iter().find(|(name, value)| name.starts_with("exclude_") && *value == "true")
        {
            return Err(not_supported(clip(name, 60)));
        }
        let mut page = Page::in_any_order(&mut ask.query(), Order::Desc)?;
        let start = page.start.as_ref().map(|id| self.tables.roster_entry(id)?.ok_or_else(Page::unknown_iterator));
        let (beyond, order, limit) = (start.transpose()?.map(|entry| entry.number), page.walk, page.limit + 1);
        let query = RosterQuery { only_troubled: false, search: None, beyond, order, limit };
        for RosterEntry { application, .. } in self.tables.roster_entries(&query)? {
            page.add(application.id.clone(), || Ok(application.view()))?;
        }
        page.into_reply()
    }
}
