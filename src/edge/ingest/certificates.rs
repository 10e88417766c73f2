//! Signing certificates, from addresses that the verifier has checked to be the provider's.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crate::edge::{body, host, outbound};
use crate::relay::{HOUR, Millis, Result, SECOND};
use crate::{Code, Error};

const MAX_BYTES: usize = 32 * 1024;
const TIMEOUT: Millis = 5 * SECOND;
const MAX_CACHED: usize = 32;
const CACHED_FOR: Millis = HOUR;

struct Cached {
    url: String,
    pem: Rc<str>,
    at: Millis,
}

thread_local! {
    static CACHE: RefCell<VecDeque<Cached>> = const { RefCell::new(VecDeque::new()) };
}

pub async fn get(url: &str) -> Result<Rc<str>> {
    let now = host::now();
    let cached = CACHE.with_borrow_mut(|cache| {
        cache.retain(|cached| now - cached.at < CACHED_FOR);
        cache.iter().find(|cached| cached.url == url).map(|cached| cached.pem.clone())
    });
    if let Some(pem) = cached {
        return Ok(pem);
    }
    let unavailable =
        || Error::new(Code::CertificateUnavailable, "The signing certificate could not be fetched. Try again.");
    let pem: Rc<str> = download(url).await.ok_or_else(unavailable)?.into();
    CACHE.with_borrow_mut(|cache| {
        cache.push_front(Cached { url: url.into(), pem: pem.clone(), at: now });
        cache.truncate(MAX_CACHED);
    });
    Ok(pem)
}

async fn download(url: &str) -> Option<String> {
    let response = outbound::get(url, TIMEOUT).await.ok()?;
    let text = String::from_utf8(body::start_of(&response, MAX_BYTES, TIMEOUT).await?).ok()?;
    // An error page must not be cached in a certificate's place.
    let is_certificate =
        response.status() == 200 && text.len() < MAX_BYTES && text.contains("-----END CERTIFICATE-----");
    if is_certificate { Some(text) } else { None }
}
