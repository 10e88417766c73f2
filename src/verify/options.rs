#[cfg(not(feature = "js-verify"))]
use std::sync::Arc;

use serde_json::{Value, json};

use super::parameters;
use crate::Error;
use crate::edition::{Rare, rare};
use crate::error::error;
use crate::event::key::{DedupChoice, DedupPolicy};
use crate::limits::DEFAULT_MAX_BODY_BYTES;
use crate::option_table::{Mistake, OptionTable};
use crate::providers::declaration::{self, Declaration};
use crate::providers::{Answers, Provider, find_preset};
use crate::request::locator::places;
use crate::request::subscription::Subscription;
use crate::scheme::Scheme;

/// Everything about a verifier or signer but its secrets. No `Debug`, since a parameter may be a secret.
#[derive(Clone)]
pub struct Options {
    provider: ProviderChoice,
    pub(crate) tolerance_ms: Option<i64>,
    pub(super) max_body_bytes: usize,
    pub(super) dedup: Rare<DedupChoice>,
    pub(super) subscription: Subscription,
}

#[derive(Clone)]
enum ProviderChoice {
    Preset(&'static Provider<'static>),
    #[cfg(not(feature = "js-verify"))]
    Custom(Arc<Declaration>),
}

impl Options {
    /// Takes the keys of the npm module's `createVerifier`, in camelCase or snake_case, without `secret`.
    pub fn from_json(table: Value) -> Result<Self, Error> {
        Mistake::or(&table.to_string(), Self::read)
    }

    /// A preset with every option at its default.
    pub fn preset(name: &str) -> Result<Self, Error> {
        Self::from_json(json!({ "provider": name }))
    }

    pub(crate) fn read(mut table: OptionTable) -> Self {
        let mut options = Self::of(&Provider::DEFAULT);
        let provider = table.json("provider").unwrap_or_default();
        match provider.as_bytes().first() {
            Some(b'"') => match find_preset(&table.string("provider", provider).unwrap_or_default()) {
                Ok(preset) => options.provider = ProviderChoice::Preset(preset),
                Err(unknown) => table.note(unknown),
            },
            #[cfg(not(feature = "js-verify"))]
            Some(b'{') => {
                let declaration = Declaration::of_custom_scheme(table.inner("provider", provider), find_preset);
                options.provider = ProviderChoice::Custom(Arc::new(declaration));
            }
            _ => {}
        }
        options.tolerance_ms = table.number("tolerance").map(|seconds| (seconds * 1000.0) as i64);
        options.max_body_bytes = table.number("maxBodyBytes").map_or(DEFAULT_MAX_BODY_BYTES, |bytes| bytes as usize);
        options.subscription.legacy = table.is_set("legacy");
        options.dedup = declaration::dedup(&mut table).and_then(rare);
        options.subscription.public_url = table.pasted("publicUrl");
        options.subscription.parameters = rare(parameters::take(&mut table, &options.provider().terms().parameters));
        // A misspelt `provider` is better named as such than reported missing.
        table.finish();
        if options.provider().name.is_empty() {
            table.note(error!(UnknownProvider, "Set `provider` to a preset's name, or to a custom scheme."));
        }
        let public_url = options.subscription.public_url.as_ref();
        if public_url.is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
            table.refuse("`publicUrl` must start with https:// or http://.");
        }
        if let Err(mistake) = (options.provider().check_subscription)(&options.subscription) {
            table.note(mistake);
        }
        options
    }

    pub fn answers(&self) -> Answers {
        self.provider().conversation.answers()
    }

    /// The headers, query parameters and members of the body in which a request may have its signature.
    pub(crate) fn signature_places(&self) -> Vec<String> {
        self.schemes().iter().flat_map(|scheme| places(scheme.signature)).collect()
    }

    pub(crate) fn of(preset: &'static Provider<'static>) -> Self {
        Self {
            provider: ProviderChoice::Preset(preset),
            tolerance_ms: None,
            max_body_bytes: DEFAULT_MAX_BODY_BYTES,
            dedup: None,
            subscription: Subscription::default(),
        }
    }

    pub(super) fn with_preset(&self, preset: &'static Provider<'static>) -> Self {
        Self { provider: ProviderChoice::Preset(preset), ..self.clone() }
    }

    /// For a custom provider, `schemes` is empty: see `schemes`.
    #[inline(never)]
    pub(crate) fn provider(&self) -> Provider<'_> {
        match &self.provider {
            ProviderChoice::Preset(preset) => **preset,
            #[cfg(not(feature = "js-verify"))]
            ProviderChoice::Custom(custom) => custom.provider(),
        }
    }

    pub(super) fn is_preset(&self) -> bool {
        matches!(self.provider, ProviderChoice::Preset(_))
    }

    pub(crate) fn chosen_dedup(&self) -> Option<&DedupChoice> {
        let choice: &DedupChoice = self.dedup.as_ref()?;
        Some(choice)
    }

    pub(super) fn dedup_policy(&self) -> DedupPolicy<'_> {
        let Provider { name, events, key_exception, .. } = self.provider();
        DedupPolicy { provider: name, events, exception: key_exception, chosen: self.chosen_dedup(), arrival_id: "" }
    }

    pub(super) fn schemes(&self) -> Vec<Scheme<'_>> {
        match &self.provider {
            ProviderChoice::Preset(preset) => preset.schemes.to_vec(),
            #[cfg(not(feature = "js-verify"))]
            ProviderChoice::Custom(custom) => custom.schemes(),
        }
    }
}
