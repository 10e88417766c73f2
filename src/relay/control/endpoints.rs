//! Changes to endpoints: those that an operator makes, and those that a server asks for.

use serde_json::json;

use super::tables::ControlTables;
use super::{CallContext, Control, advice};
use crate::relay::alerts::{Trouble, TroubleKind};
use crate::relay::calls::{Change, ChangeEndpoint, ChangedEndpoint, Check};
use crate::relay::config::Config;
use crate::relay::endpoint::{ChangeContext, EndpointSettings, new_secret, no_such_queue, no_such_service};
use crate::relay::fields::Fields;
use crate::relay::log::LogLine;
use crate::relay::network::Network;
use crate::relay::permit::{ServerWish, Wish};
use crate::relay::registry::Registry;
use crate::relay::{Millis, Problem, ProblemCode, Result, expectation, invalid};

const UNPUBLISHED: &str = "The change is saved, but has not reached every shard yet. It is sent again until it has; \
                           meanwhile those shards deliver with the old settings and secret.";

impl<T: ControlTables> Control<T> {
    pub(super) async fn change_endpoint(
        &self,
        call: &ChangeEndpoint,
        context: &CallContext<'_>,
        network: &impl Network,
    ) -> Result<Option<ChangedEndpoint>> {
        let old = self.registry();
        let mut changed = self.change_once(call.key.as_ref(), context.now, |registry| {
            apply(registry, call, &self.whole_config(), context)
        })?;
        if self.registry().revision != old.revision {
            let fields = json!({ "endpoint": call.name, "change": call.change });
            self.log.borrow_mut().push(LogLine::new("endpoint_changed", fields));
        }
        // The answer may carry a secret that is shown only once, so nothing more may fail. The alarm tries both again.
        let _ = self.report_gone_endpoints(context.now);
        if !self.publish(network).await {
            changed.warnings.push(UNPUBLISHED.into());
        }
        Ok(if changed.endpoint.is_none() && changed.warnings.is_empty() { None } else { Some(changed) })
    }

    pub(super) fn check_endpoint(&self, call: &ChangeEndpoint, context: &CallContext) -> Result<Check> {
        let old = self.registry();
        let mut new = Registry::clone(&old);
        let warnings = apply(&mut new, call, &self.whole_config(), context)?.warnings;
        let (before, after) = (old.endpoint_named(&call.name).ok(), new.endpoint_named(&call.name)?);
        let changes = before.map(|before| after.changes_from(before)).unwrap_or_default();
        Ok(Check { exists: before.is_some(), changes, warnings })
    }

    /// Passes on to every shard what a server has asked of one.
    pub(super) async fn heed(&self, wishes: &[ServerWish], network: &impl Network, now: Millis) -> Result<()> {
        self.change(now, |registry| {
            for ServerWish { endpoint: id, fresh_starts, wish } in wishes {
                let Some(endpoint) = registry.endpoint(*id) else { continue };
                if !endpoint.settings.enabled || endpoint.fresh_starts != *fresh_starts {
                    continue;
                }
                match wish {
                    Wish::PauseUntil(time) => registry.pause(*id, *time),
                    Wish::SwitchOff => registry.save(endpoint.gone(now)),
                }
            }
            Ok(())
        })?;
        self.report_gone_endpoints(now)?;
        // The alarm would do this too, but it may be busy with an alert, and meanwhile other shards go on sending.
        self.publish(network).await;
        Ok(())
    }

    pub(super) fn report_gone_endpoints(&self, now: Millis) -> Result<()> {
        let registry = self.registry();
        let gone = registry.endpoints().iter().filter(|endpoint| endpoint.gone_at.is_some());
        let troubles = gone.map(|endpoint| Trouble { kind: TroubleKind::EndpointGone, subject: endpoint.name.clone() });
        self.report("endpoints", troubles.collect(), now)
    }
}

fn apply(
    registry: &mut Registry,
    call: &ChangeEndpoint,
    config: &Config,
    context: &CallContext,
) -> Result<ChangedEndpoint> {
    let before = registry.endpoint_named(&call.name).ok().cloned();
    let mut changed = save_change(registry, call, config, context)?;
    advice::add_to(&mut changed, call, before.as_ref(), registry, config)?;
    Ok(changed)
}

fn save_change(
    registry: &mut Registry,
    call: &ChangeEndpoint,
    config: &Config,
    context: &CallContext,
) -> Result<ChangedEndpoint> {
    let (name, mut fields, now) = (call.name.as_str(), Fields::from(call.fields.clone()), context.now);
    if call.must_be_new && registry.endpoint_named(name).is_ok() {
        return Err(Problem::new(ProblemCode::AlreadyExists, format!("There is an endpoint named {name} already.")));
    }
    if let Some(expected) = fields.take("expect", "an object of the endpoint's fields, as they were read")? {
        expectation::check(&expected, &json!(registry.endpoint_named(name)?.view(now)), &call.fields)?;
    }
    let new_secret = new_secret((context.random)());
    let change_context = ChangeContext { now, new_secret: &new_secret };
    let endpoint = match call.change {
        Change::Put => registry.put(name, fields, &change_context)?,
        Change::Patch => registry.endpoint_named(name)?.patched(fields, now)?,
        Change::Rotate => registry.endpoint_named(name)?.rotated(fields, &change_context)?,
        Change::Delete => return registry.delete(name).map(|()| ChangedEndpoint::default()),
    };
    let known = registry.endpoint(endpoint.id).map(|known| &known.settings);
    let bound = check_bindings(&endpoint.settings, known, context);
    if config.is_self_hosted {
        bound.map_err(|_| invalid!("`service` and `queue` name Cloudflare's bindings, which this gateway lacks."))?;
    } else {
        bound.and_then(|()| check_reachable(&endpoint.settings, known, call.is_deployed))?;
    }
    let shows_secret = endpoint.secret() == new_secret || matches!(call.change, Change::Rotate);
    let secret = if shows_secret { Some(endpoint.secret().into()) } else { None };
    let changed = ChangedEndpoint { endpoint: Some(endpoint.view(now)), secret, ..ChangedEndpoint::default() };
    registry.save(endpoint);
    Ok(changed)
}

fn check_bindings(settings: &EndpointSettings, known: Option<&EndpointSettings>, context: &CallContext) -> Result<()> {
    if let Some(service) = settings.service.as_ref().filter(|service| !(context.has_service_binding)(service)) {
        return Err(no_such_service(service));
    }
    // One whose queue is gone can still be switched off.
    let new_queue = settings.queue.as_ref().filter(|_| known.is_none_or(|known| known.queue != settings.queue));
    new_queue.filter(|queue| !(context.has_queue_binding)(queue)).map_or(Ok(()), |queue| Err(no_such_queue(queue)))
}

fn check_reachable(settings: &EndpointSettings, known: Option<&EndpointSettings>, is_deployed: bool) -> Result<()> {
    // One that is there already can still be switched off or otherwise changed.
    let is_same_url = known.is_some_and(|known| known.url == settings.url && known.queue.is_none());
    if settings.queue.is_some() || is_same_url && known.is_some_and(|known| known.service == settings.service) {
        return Ok(());
    }
    settings.check_plain_http()?;
    if is_deployed && !is_same_url { settings.check_deployable() } else { Ok(()) }
}
