//! The event types from which customers choose. No publish looks here.

use super::tables::ControlTables;
use crate::relay::cursor::Order;
use crate::relay::sending::ask::{Ask, Reply, fields_of};
use crate::relay::sending::event_type::EventType;
use crate::relay::sending::input;
use crate::relay::sending::page::Page;
use crate::relay::sending::routes::CatalogueOperation;
use crate::relay::{Millis, Problem, ProblemCode, Result, idempotency};

const MAX_EVENT_TYPES: usize = 2000;

/// Each may have 64 KiB of schemas.
const READ_AT_ONCE: usize = 25;

pub fn answer(tables: &impl ControlTables, operation: CatalogueOperation, ask: &Ask, now: Millis) -> Result<Reply> {
    use CatalogueOperation::*;
    match operation {
        List => list(tables, ask),
        Get => Reply::ok(&named(tables, ask)?.view(true)),
        Create => idempotency::once(tables, ask.key.as_ref(), now, || put(tables, ask, true, now)),
        Put => put(tables, ask, false, now),
        Patch => patch(tables, ask, now),
        Delete => delete(tables, ask, now),
    }
}

fn list(tables: &impl ControlTables, ask: &Ask) -> Result<Reply> {
    let mut query = ask.query();
    let mut page = Page::in_any_order(&mut query, Order::Asc)?;
    let with_archived = input::query_flag(&mut query, "include_archived")?.unwrap_or(false);
    let with_schemas = input::query_flag(&mut query, "with_content")?.unwrap_or(false);
    let mut beyond = page.start.clone();
    while page.is_done {
        let chunk = tables.event_types(beyond.as_deref(), page.walk, READ_AT_ONCE, with_schemas)?;
        for one in chunk.iter().filter(|one| is_shown(one, ask) && (with_archived || !one.archived)) {
            page.add(one.name.clone(), || Ok(one.view(with_schemas)))?;
        }
        let Some(last) = chunk.get(READ_AT_ONCE - 1) else { break };
        beyond = Some(last.name.clone());
    }
    page.into_reply()
}

fn put(tables: &impl ControlTables, ask: &Ask, must_be_new: bool, now: Millis) -> Result<Reply> {
    let mut fields = ask.fields()?;
    if !must_be_new {
        fields.value("name");
        fields = fields.or([("name".into(), ask.names.event_type.as_str().into())].into_iter().collect());
    }
    let name = input::required("name", input::label(&mut fields, "name")?)?;
    let old = tables.event_type(&name)?;
    if must_be_new && old.as_ref().is_some_and(|old| !old.archived) {
        return Err(Problem::new(ProblemCode::Conflict, "There is an event type of this name already."));
    }
    if old.is_none() && tables.count_event_types()? >= MAX_EVENT_TYPES {
        return Err(Problem::new(ProblemCode::TooMany, format!("There can be {MAX_EVENT_TYPES} event types at most.")));
    }
    let new = EventType::new(name, fields, old.as_ref().map_or(now, |old| old.created_at), now)?;
    tables.save_event_type(&new)?;
    Reply::new(if must_be_new || old.is_none() { 201 } else { 200 }, &new.view(true))
}

fn patch(tables: &impl ControlTables, ask: &Ask, now: Millis) -> Result<Reply> {
    let old = named(tables, ask)?;
    let mut present = fields_of(old.view(true));
    // Either of the two fields for flags replaces them all.
    present.remove("featureFlag");
    if ask.body.contains_key("featureFlag") {
        present.remove("featureFlags");
    }
    let new = EventType::new(old.name, ask.fields()?.or(present), old.created_at, now)?;
    tables.save_event_type(&new)?;
    Reply::ok(&new.view(true))
}

fn delete(tables: &impl ControlTables, ask: &Ask, now: Millis) -> Result<Reply> {
    let old = named(tables, ask)?;
    match input::query_flag(&mut ask.query(), "expunge")? {
        Some(true) => tables.delete_event_type(&old.name)?,
        _ => tables.save_event_type(&EventType { archived: true, updated_at: now, ..old })?,
    }
    Ok(Reply::NO_CONTENT)
}

fn named(tables: &impl ControlTables, ask: &Ask) -> Result<EventType> {
    let found = tables.event_type(&ask.names.event_type)?.filter(|event_type| is_shown(event_type, ask));
    found.ok_or_else(|| Problem::not_found("event type"))
}

fn is_shown(event_type: &EventType, ask: &Ask) -> bool {
    ask.grant.as_ref().is_none_or(|grant| event_type.is_shown_with(&grant.feature_flags))
}
