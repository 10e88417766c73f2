//! Changes to endpoints: those that an operator makes, and those that a server asks for.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::tables::ControlTables;
use super::{CallContext, Control, advice};
use crate::relay::alerts::{Trouble, TroubleKind};
use crate::relay::calls::{Change, ChangeEndpoint, ChangedEndpoint};
use crate::relay::endpoint::{ChangeContext, Endpoint, no_such_service};
use crate::relay::fields::Fields;
use crate::relay::log::LogLine;
use crate::relay::network::Network;
use crate::relay::permit::{ServerWish, Wish};
use crate::relay::registry::Registry;
use crate::relay::{Millis, Problem, ProblemCode, Result, expectation};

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
            let mut changed = apply(registry, call, context)?;
            advice::add_to(&mut changed, call, &old, registry, &self.config);
            Ok(changed)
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

fn apply(registry: &mut Registry, call: &ChangeEndpoint, context: &CallContext) -> Result<ChangedEndpoint> {
    let (name, mut fields, now) = (call.name.as_str(), Fields::from(call.fields.clone()), context.now);
    if call.must_be_new && registry.endpoint_named(name).is_ok() {
        return Err(Problem::new(ProblemCode::AlreadyExists, format!("There is an endpoint named {name} already.")));
    }
    if let Some(expected) = fields.take("expect", "an object of the endpoint's fields, as they were read")? {
        expectation::check(&expected, &json!(registry.endpoint_named(name)?.view(now)), &call.fields)?;
    }
    let new_secret = format!("whsec_{}", BASE64_STANDARD.encode((context.random)()));
    let change_context = ChangeContext { now, new_secret: &new_secret };
    let endpoint = match call.change {
        Change::Put => registry.put(name, fields, &change_context)?,
        Change::Patch => registry.endpoint_named(name)?.patched(fields, now)?,
        Change::Rotate => registry.endpoint_named(name)?.rotated(fields, &change_context)?,
        Change::Delete => return registry.delete(name).map(|()| ChangedEndpoint::default()),
    };
    check_reachable(&endpoint, registry, call.is_deployed, context)?;
    let shows_secret = endpoint.secret() == new_secret || matches!(call.change, Change::Rotate);
    let secret = if shows_secret { Some(endpoint.secret().into()) } else { None };
    let changed = ChangedEndpoint { endpoint: Some(endpoint.view(now)), secret, ..ChangedEndpoint::default() };
    registry.save(endpoint);
    Ok(changed)
}

fn check_reachable(endpoint: &Endpoint, registry: &Registry, is_deployed: bool, context: &CallContext) -> Result<()> {
    if let Some(service) = &endpoint.settings.service
        && !(context.has_service_binding)(service)
    {
        return Err(no_such_service(service));
    }
    // One that is there already can still be switched off or otherwise changed.
    let has_new_url = registry.endpoint(endpoint.id).is_none_or(|known| known.settings.url != endpoint.settings.url);
    if is_deployed && has_new_url { endpoint.settings.check_deployable() } else { Ok(()) }
}
