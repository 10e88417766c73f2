//! Counts starts in a window of time.

use crate::relay::Millis;

#[derive(Default)]
pub struct Quota {
    window_end: Millis,
    used: usize,
}

impl Quota {
    /// When the window ends, if `most` have been used in it.
    pub fn spent_until(&self, most: usize, now: Millis) -> Option<Millis> {
        if now < self.window_end && self.used >= most { Some(self.window_end) } else { None }
    }

    /// `next_window_end` applies if the last window is over.
    pub fn use_one(&mut self, next_window_end: Millis, now: Millis) {
        if now >= self.window_end {
            (self.window_end, self.used) = (next_window_end, 0);
        }
        self.used += 1;
    }
}
