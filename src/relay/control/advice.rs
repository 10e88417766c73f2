//! Warnings about a change to an endpoint that is allowed, and is probably not what was meant.

use crate::relay::calls::{ChangeEndpoint, ChangedEndpoint};
use crate::relay::config::{Config, Mode};
use crate::relay::endpoint::Endpoint;
use crate::relay::registry::Registry;
use crate::relay::warnings::{source_warnings, type_warnings};

/// Only about what the call changed, so that an old mistake does not come up at every switch.
pub fn add_to(changed: &mut ChangedEndpoint, call: &ChangeEndpoint, old: &Registry, new: &Registry, config: &Config) {
    let (before, after) = (old.endpoint_named(&call.name).ok(), new.endpoint_named(&call.name).ok());
    if let Some(Endpoint { settings, .. }) = after {
        if call.fields.contains_key("sources") {
            changed.warnings.extend(source_warnings(&settings.sources, config));
        }
        if call.fields.contains_key("types") {
            changed.warnings.extend(type_warnings(&settings.types));
        }
    }
    for (source, _) in config.sources.iter().filter(|(_, source)| source.settings.mode == Mode::Proxy) {
        let answers = |endpoint: &&Endpoint| endpoint.settings.enabled && endpoint.wants_source(source);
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
}
