//! Warnings about a change to an endpoint or a source that is allowed, and is probably not what was meant.

use std::rc::Rc;

use crate::Code;
use crate::relay::calls::{ChangeEndpoint, ChangedEndpoint};
use crate::relay::config::{Config, Mode, Source};
use crate::relay::endpoint::{Endpoint, Format};
use crate::relay::registry::Registry;
use crate::relay::stored_source::StoredSource;
use crate::relay::warnings::{source_warnings, type_warnings};
use crate::relay::{Millis, Result, invalid};
use crate::verify::Impersonator;

/// Only about what the call changed, so that an old mistake does not come up at every switch.
pub fn add_to(
    changed: &mut ChangedEndpoint,
    call: &ChangeEndpoint,
    before: Option<&Endpoint>,
    new: &Registry,
    config: &Config,
) -> Result<()> {
    let after = new.endpoint_named(&call.name).ok();
    if let Some(endpoint @ Endpoint { settings, .. }) = after {
        let is_changed = |fields: &[&str]| {
            before.is_none_or(|before| endpoint.changes_from(before).iter().any(|name| fields.contains(&&**name)))
        };
        if is_changed(&["format", "sources", "secret", "queue"]) {
            changed.warnings.extend(unsignable_sources(endpoint, config)?);
        }
        if settings.queue.is_some() && !settings.url.is_empty() && is_changed(&["queue", "url"]) {
            changed.warnings.push("Its events go to the queue, and nothing is sent to `url`.".into());
        }
        if call.fields.contains_key("sources") {
            changed.warnings.extend(source_warnings(&settings.sources, config));
        }
        if call.fields.contains_key("types") {
            changed.warnings.extend(type_warnings(&settings.types));
        }
    }
    for (source, _) in config.sources.iter().filter(|(_, source)| source.settings.mode == Mode::Proxy) {
        let answers = |endpoint: &&Endpoint| endpoint.can_answer() && endpoint.wants_source(source);
        let Some(before) = before.filter(answers).filter(|_| after.filter(answers).is_none()) else { continue };
        let takes_over =
            |other: &Endpoint| other.settings.types == ["*"] || other.settings.types == before.settings.types;
        if !new.endpoints().iter().filter(answers).any(takes_over) {
            changed.unanswered_sources.push(source.clone());
            changed.warnings.push(format!(
                "The source {source} passes requests straight through, and stores none. Its senders will get 500 for \
                 those that {} answered, until an endpoint that is on wants them.",
                call.name
            ));
        }
    }
    Ok(())
}

/// `new` is `None` if it is deleted.
pub fn about_source(name: &str, new: Option<&StoredSource>, registry: &Registry, now: Millis) -> Vec<String> {
    let Some(new) = new else { return Vec::new() };
    let source = new.parse(name, now);
    let faults = registry.endpoints().iter().filter_map(|endpoint| signing_fault(endpoint, name, &source));
    new.warning().into_iter().chain(faults).collect()
}

/// An endpoint that could not be sent what it names, or anything at all, is refused.
fn unsignable_sources(endpoint: &Endpoint, config: &Config) -> Result<Vec<String>> {
    let wanted = Vec::from_iter(config.sources.iter().filter(|(name, _)| endpoint.wants_source(name)));
    let fault =
        |(name, source): &(&String, &Rc<Source>)| Some(((*name).clone(), signing_fault(endpoint, name, source)?));
    let faults = Vec::from_iter(wanted.iter().filter_map(fault));
    let is_all = faults.len() == wanted.len();
    match faults.iter().find(|(name, _)| is_all || endpoint.settings.sources.contains(name)) {
        Some((_, fault)) => Err(invalid!("{fault}")),
        None => Ok(faults.into_iter().map(|(_, fault)| fault).collect()),
    }
}

fn signing_fault(endpoint: &Endpoint, name: &str, source: &Source) -> Option<String> {
    let signs_as_it = endpoint.settings.format == Format::Source && endpoint.settings.queue.is_none();
    let scheme = source.settings.scheme.as_ref().filter(|_| signs_as_it && endpoint.wants_source(name))?;
    let error = Impersonator::new(scheme, &[endpoint.secret()]).err()?;
    let advice = match error.code() {
        Code::InvalidSecret => "Give the endpoint the `secret` that its server has.",
        _ => "Leave that source out of its `sources`, or use another `format`.",
    };
    Some(format!("The endpoint {} cannot sign as the source {name}. {} {advice}", endpoint.name, error.message()))
}
