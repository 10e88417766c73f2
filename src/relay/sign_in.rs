//! Checks the token of a request to the API.
//!
//! Each isolate keeps the list of named tokens for a moment, so that no number of guesses can load the control object.
//! On Workers one request cannot await another's call, so one that finds a reading under way looks again after a pause.

use std::collections::VecDeque;

use subtle::ConstantTimeEq;

use super::access::{AccessToken, Holder, TOKEN_PREFIX, token_hash};
use super::config::Config;
use super::{MINUTE, Millis, Problem, ProblemCode, Result, SECOND};

/// How long a revoked token can go on working.
const LIST_LIFE: Millis = 5 * SECOND;

/// For publishing, while the list cannot be read. No token can be revoked meanwhile, and no customer should have to wait.
const LIST_LIFE_IN_AN_OUTAGE: Millis = 15 * MINUTE;

/// Between readings of the list. A token that is not on it may be new, so it is refused only after the next.
const READING_INTERVAL: Millis = 250;
const PAUSE: Millis = 25;
const LONGEST_WAIT: Millis = 5 * SECOND;

/// Beyond this many different wrong tokens in a minute, each is answered a step later than the one before.
const FREE_GUESSES: usize = 5;
const DELAY_STEP: Millis = 100;
const MOST_STEPS: usize = 20;

/// One for each isolate.
#[derive(Default)]
pub struct Door {
    tokens: Vec<AccessToken>,
    /// The reading that `tokens` came from, and the latest that has begun.
    listed: Reading,
    begun: Reading,
    /// When a reading last failed.
    failed_at: Option<Millis>,
    /// The hashes of the latest wrong tokens, with their times.
    guesses: VecDeque<(String, Millis)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reading {
    number: u64,
    began_at: Millis,
}

/// One request's token.
pub struct Knock {
    hash: String,
    may_be_named: bool,
    is_admin: bool,
    is_publishing: bool,
    /// The latest reading that began before it came.
    after: u64,
    at: Millis,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Admit(Holder),
    /// After this long. The wait holds up nobody else, so guesses cannot lock a valid token out.
    Refuse(Millis),
    /// Ask the control object for the list, give it to `take_list`, and ask again.
    Read(Reading),
    Wait(Millis),
}

/// The token in an `Authorization` header.
pub fn bearer(header: Option<&str>) -> Option<&str> {
    let (scheme, token) = header?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub fn unauthorized() -> Problem {
    let advice = "Send the admin token, or a named one that has not been revoked, as `Authorization: Bearer <token>`.";
    Problem::new(ProblemCode::Unauthorized, advice)
}

impl Knock {
    pub fn for_publishing(self, is_publishing: bool) -> Self {
        Self { is_publishing, ..self }
    }
}

impl Door {
    pub fn knock(&self, config: &Config, header: Option<&str>, now: Millis) -> Result<Knock> {
        let Some(admin_token) = &config.admin_token else {
            let advice = "The API is closed. Run `wrangler secret put ADMIN_TOKEN`.";
            return Err(Problem::new(ProblemCode::AdminTokenUnset, advice));
        };
        let token = bearer(header).ok_or_else(unauthorized)?;
        // Hashed first, so that not even the admin token's length shows in the time taken.
        let hash = token_hash(token);
        let is_admin = is_same(&hash, &token_hash(admin_token));
        Ok(Knock {
            hash,
            may_be_named: token.starts_with(TOKEN_PREFIX),
            is_admin,
            is_publishing: false,
            after: self.begun.number,
            at: now,
        })
    }

    pub fn next(&mut self, knock: &Knock, now: Millis) -> Result<Step> {
        if knock.is_admin {
            return Ok(Step::Admit(Holder::admin()));
        }
        if self.failed_at.is_some_and(|at| now - at < LIST_LIFE)
            && let Some(holder) = self.last_known_publisher(knock, now)
        {
            return Ok(Step::Admit(holder));
        }
        let is_newer_than_knock = self.listed.number > knock.after;
        let known = self.tokens.iter().find(|token| is_same(&token.hash, &knock.hash));
        Ok(match known {
            Some(token) if is_newer_than_knock || now - self.listed.began_at < LIST_LIFE => {
                Step::Admit(token.holder.clone())
            }
            None if is_newer_than_knock || !knock.may_be_named => Step::Refuse(self.note_guess(knock, now)),
            _ if now - knock.at > LONGEST_WAIT => return Err(Problem::unavailable("The token could not be checked.")),
            _ if (now - self.begun.began_at).abs() < READING_INTERVAL => Step::Wait(PAUSE),
            _ => {
                self.begun = Reading { number: self.begun.number + 1, began_at: now };
                Step::Read(self.begun)
            }
        })
    }

    pub fn take_list(&mut self, reading: Reading, tokens: Vec<AccessToken>) {
        if reading.number > self.listed.number {
            (self.listed, self.tokens, self.failed_at) = (reading, tokens, None);
        }
    }

    /// For when the list could not be read. Gives the token's holder if it may go on all the same.
    pub fn make_do(&mut self, knock: &Knock, now: Millis) -> Option<Holder> {
        self.failed_at = Some(now);
        self.last_known_publisher(knock, now)
    }

    /// In the isolate that has revoked a token, it stops working at once.
    pub fn revoke(&mut self, name: &str) {
        self.tokens.retain(|token| token.holder.name != name);
    }

    fn last_known_publisher(&self, knock: &Knock, now: Millis) -> Option<Holder> {
        let is_usable = knock.is_publishing && now - self.listed.began_at < LIST_LIFE_IN_AN_OUTAGE;
        self.tokens
            .iter()
            .find(|token| is_usable && is_same(&token.hash, &knock.hash))
            .map(|token| token.holder.clone())
    }

    /// A wrong token that comes again, as a revoked one does, is no new guess.
    fn note_guess(&mut self, knock: &Knock, now: Millis) -> Millis {
        self.guesses.retain(|(_, at)| now - at < MINUTE);
        if self.guesses.iter().any(|(hash, _)| *hash == knock.hash) {
            return 0;
        }
        self.guesses.push_front((knock.hash.clone(), now));
        self.guesses.truncate(FREE_GUESSES + MOST_STEPS);
        self.guesses.len().saturating_sub(FREE_GUESSES) as Millis * DELAY_STEP
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}
