use crate::limits::{MAX_DIAGNOSED_BYTES, MAX_URL_SPELLINGS};
use crate::request::Request;
use crate::request::spellings::Spelling;
use crate::request::timestamp::TimeWindow;
use crate::scheme::keys::Key;
use crate::verify::verifier::Verifier;

/// Tries variants of a request, until it has done as much work as it may.
pub(super) struct Search<'a> {
    verifier: &'a Verifier,
    request: &'a Request<'a>,
    tries_left: usize,
}

impl<'a> Search<'a> {
    pub fn new(verifier: &'a Verifier, request: &'a Request<'a>) -> Self {
        Self { verifier, request, tries_left: tries_for(verifier, request) }
    }

    pub fn body(&mut self, body: &[u8]) -> bool {
        self.spend(1) && matches(self.verifier, &Request { body: &body, ..*self.request }, Spelling::Exact)
    }

    pub fn url(&mut self, url: &str, spelling: Spelling) -> bool {
        let tries = if spelling == Spelling::Any { MAX_URL_SPELLINGS } else { 1 };
        // A long URL is escaped and hashed several times over.
        self.spend(tries * (1 + url.len() / 1024))
            && matches(self.verifier, &Request { url: Some(url), ..*self.request }, spelling)
    }

    pub fn is_over(&self) -> bool {
        self.tries_left == 0
    }

    fn spend(&mut self, tries: usize) -> bool {
        let has_enough = self.tries_left >= tries;
        self.tries_left = self.tries_left.saturating_sub(tries);
        has_enough
    }
}

/// Whether the signature holds, whatever the time.
pub(super) fn matches(verifier: &Verifier, request: &Request, spelling: Spelling) -> bool {
    let mut incoming = verifier.read(request);
    incoming.spelling = spelling;
    verifier.authenticate(&incoming, TimeWindow::both_ways(i64::MAX)).is_ok()
}

/// How many variants one search may try. Each costs a pass over the body per key, or a public-key check per signature.
fn tries_for(verifier: &Verifier, request: &Request) -> usize {
    const BYTES_HASHED: usize = 128 * MAX_DIAGNOSED_BYTES;
    let keys = verifier.plans.iter().map(|plan| plan.keys.len()).sum::<usize>().max(1);
    let signature_bytes: usize = request.headers.iter().map(|(_, value)| value.len()).max().unwrap_or_default();
    let has_public_key =
        verifier.plans.iter().flat_map(|plan| &plan.keys).any(|(_, key)| matches!(key, Key::Public(_)));
    let passes = if has_public_key { signature_bytes / 128 + 1 } else { 1 };
    BYTES_HASHED / request.body.size().max(64 * 1024) / keys / passes
}
