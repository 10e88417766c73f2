//! How a request verified.

/// Which key matched, and whether a time was signed.
#[derive(Clone, Copy)]
pub(super) struct KeyMatch {
    pub key: usize,
    pub timed: bool,
    /// Which of `spellings::others` the sender called, if not the URL as it came.
    pub spelling: Option<u8>,
}

/// How a request verified, small enough for a host to hold as one number.
///
/// From the lowest byte: whether it is signed and inflated; whether it is timed, and its spelling; the key; the plan.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Proof(pub u32);

impl Proof {
    pub const UNSIGNED: Self = Self(0);
    const INFLATED: u32 = 2;

    pub(super) fn new(plan: usize, matched: KeyMatch) -> Self {
        let spelling = matched.spelling.map_or(0, |index| index + 1);
        Self(u32::from_le_bytes([1, u8::from(matched.timed) | spelling << 1, matched.key as u8, plan as u8]))
    }

    pub(super) fn plan_and_key(self) -> (usize, usize) {
        let [_, _, key, plan] = self.0.to_le_bytes();
        (plan.into(), key.into())
    }

    pub(super) fn inflated(self) -> Self {
        Self(self.0 | Self::INFLATED)
    }

    #[cfg(feature = "js")]
    pub(super) fn is_inflated(self) -> bool {
        self.0 & Self::INFLATED != 0
    }

    pub(super) fn is_timed(self) -> bool {
        self.0.to_le_bytes()[1] & 1 == 1
    }

    pub(super) fn spelling(self) -> Option<u8> {
        (self.0.to_le_bytes()[1] >> 1).checked_sub(1)
    }
}
