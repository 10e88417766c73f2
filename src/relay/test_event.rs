//! An event that is made up, to try an endpoint.

use serde_json::json;

use super::config::Config;
use super::endpoint::{Endpoint, Format};
use super::fields::Fields;
use super::parcel::{Parcel, TEST_HEADER};
use super::text::{clip, format_time, label};
use super::{Millis, Result, invalid};
use crate::Options;
use crate::verify::Impersonator;

pub struct TestEvent<'a> {
    pub parcel: Parcel,
    pub body: Vec<u8>,
    /// For an endpoint that signs as its sources do.
    pub scheme: Option<&'a Options>,
}

impl<'a> TestEvent<'a> {
    pub fn new(id: String, mut fields: Fields, endpoint: &Endpoint, config: &'a Config, now: Millis) -> Result<Self> {
        let event_type = fields.text("type")?.filter(|text| !text.is_empty());
        let event_type = event_type.map_or_else(|| "hooksieve.test".into(), label);
        let source = fields.text("source")?.filter(|text| !text.is_empty());
        fields.finish()?;
        let signs_as_source = endpoint.settings.format == Format::Source && endpoint.settings.queue.is_none();
        let scheme = signs_as_source.then(|| scheme_for(endpoint, source.as_deref(), config)).transpose()?;
        let body = json!({ "type": event_type, "timestamp": format_time(now), "data": { "endpoint": endpoint.name } });
        let parcel = Parcel {
            id,
            source: "hooksieve".into(),
            event_type: Some(event_type),
            content_type: Some("application/json".into()),
            headers: [(TEST_HEADER.into(), "true".into())].into(),
            attempt_number: 1,
            ..Parcel::default()
        };
        Ok(Self { parcel, body: body.to_string().into(), scheme })
    }
}

fn scheme_for<'a>(endpoint: &Endpoint, named: Option<&str>, config: &'a Config) -> Result<&'a Options> {
    let fits = |name: &str| named.map_or_else(|| endpoint.wants_source(name), |named| named == name);
    let sources = config.sources.iter().filter(|(name, _)| fits(name));
    let schemes = sources.filter_map(|(_, source)| source.settings.scheme.as_ref());
    schemes.min_by_key(|scheme| Impersonator::new(scheme, &[endpoint.secret()]).is_err()).ok_or_else(|| match named {
        Some(name) => invalid!("No source is named \"{}\".", clip(name, 80)),
        None => invalid!("This endpoint signs as its sources do, and wants none that there is."),
    })
}
