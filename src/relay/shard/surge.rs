//! Lets senders go first for a moment when they come faster than a shard can also deliver.
//!
//! A shard is one thread. A sender that is kept waiting may time out, and some never retry, whereas an event that is
//! stored can be sent a little later at no cost.

use crate::relay::{Millis, SECOND};

const WINDOW: Millis = 100;

/// 300 a second, about what Cloudflare expects of an object that writes.
const REQUESTS_IN_A_SURGE: usize = 30;

/// A load that lasts is no surge, and deliveries must keep up with it.
const LONGEST_SURGE: Millis = 3 * SECOND;

/// After this long without a busy window, the next one begins a new surge.
const CALM: Millis = SECOND;

#[derive(Default)]
pub struct Surge {
    window_began_at: Millis,
    requests_in_window: usize,
    began_at: Millis,
    busy_at: Millis,
}

impl Surge {
    pub fn note_request(&mut self, now: Millis) {
        if now - self.window_began_at >= WINDOW {
            (self.window_began_at, self.requests_in_window) = (now, 0);
        }
        self.requests_in_window += 1;
        if self.requests_in_window >= REQUESTS_IN_A_SURGE {
            if now - self.busy_at >= CALM {
                self.began_at = now;
            }
            self.busy_at = now;
        }
    }

    /// During a surge, when the present window ends.
    pub fn window_end(&self, now: Millis) -> Option<Millis> {
        let is_on = now - self.busy_at < 2 * WINDOW && now - self.began_at < LONGEST_SURGE;
        if is_on { Some(now + WINDOW - (now - self.began_at).rem_euclid(WINDOW)) } else { None }
    }
}
