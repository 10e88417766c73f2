//! Reads a program's text, and says where a mistake is.

use jaq_core::load::lex::{Lexer, StrPart, Tok, Token};
use jaq_core::load::parse::{Expect, Parser, Term};

use super::meter::MAX_DIGITS;
use crate::relay::text::clip;

pub const MAX_PROGRAM_BYTES: usize = 4096;

/// Of terms within terms, where each further item of a list, object or pattern counts as within the last.
pub const MAX_NESTING: usize = 150;

/// jaq's lexer recurses at each bracket. Its parser does too, and at each of these words, and a little at an operator.
const MAX_BRACKETS: usize = 256;
const OPENING_WORDS: [&str; 9] = ["-", "try", "catch", "if", "reduce", "foreach", "label", "def", "as"];
const MAX_TOKENS: usize = 1000;

pub const NO_DEFINITIONS: &str = "`def` is not allowed, since a function could call itself without end";

pub struct Mistake<'a> {
    /// The part of the text at which it is, where that is known.
    pub at: Option<&'a str>,
    pub what: String,
}

pub fn parse(text: &str) -> Result<Term<&str>, Mistake<'_>> {
    if text.len() > MAX_PROGRAM_BYTES {
        return Err(Mistake { at: None, what: format!("it is longer than {MAX_PROGRAM_BYTES} bytes") });
    }
    if let Some(bracket) = text.matches(['(', '[', '{']).nth(MAX_BRACKETS) {
        return Err(Mistake::at(bracket, format!("it has more than {MAX_BRACKETS} brackets")));
    }
    let unknown = || Mistake { at: None, what: "it is not jq".into() };
    let tokens = Lexer::new(text).lex().map_err(|errors| {
        errors.first().map_or_else(unknown, |(expected, rest)| match rest.chars().next() {
            Some('“' | '”' | '‘' | '’' | '\'') => {
                Mistake::at(rest, "strings go in straight double quotes".into())
            }
            _ => Mistake::expected(expected.as_str(), rest),
        })
    })?;
    check_tokens(&tokens, 0, &mut 0)?;
    Parser::new(&tokens).parse(Parser::term).map_err(|errors| {
        errors.first().map_or_else(unknown, |(expected, found)| {
            let expected = if matches!(expected, Expect::Nothing) { "operator, or the end" } else { expected.as_str() };
            Mistake::expected(expected, Token::opt_as_str(*found, text))
        })
    })
}

impl<'a> Mistake<'a> {
    pub fn at(part: &'a str, what: String) -> Self {
        Self { at: Some(part), what }
    }

    pub fn too_deep() -> Self {
        Self { at: None, what: format!("it is nested more than {MAX_NESTING} levels deep, or has a list as long") }
    }

    /// Ends a sentence that starts with the program's name.
    pub fn describe(&self, text: &str) -> String {
        let offset = self.at.and_then(|part| part.as_ptr().addr().checked_sub(text.as_ptr().addr()));
        let Some(before) = offset.and_then(|offset| text.get(..offset)) else {
            return format!("has a mistake: {}.", self.what);
        };
        let (line, column) =
            (before.split('\n').count(), before.chars().rev().take_while(|it| *it != '\n').count() + 1);
        format!("has a mistake at line {line}, column {column}: {}.", self.what)
    }

    fn expected(expected: &str, found: &'a str) -> Self {
        let shown = found.split_whitespace().next().map_or("the end".into(), |word| format!("`{}`", clip(word, 20)));
        Self::at(found, format!("expected {expected}, and found {shown}"))
    }
}

fn check_tokens<'a>(tokens: &[Token<&'a str>], mut nesting: usize, count: &mut usize) -> Result<(), Mistake<'a>> {
    // By itself the word can be an object's key.
    if let Some([first, _]) = tokens.windows(2).find(|pair| pair[0].0 == "def" && !matches!(pair[1].1, Tok::Sym)) {
        return Err(Mistake::at(first.0, NO_DEFINITIONS.into()));
    }
    for Token(text, kind) in tokens {
        *count += 1;
        nesting += usize::from(OPENING_WORDS.contains(text));
        match kind {
            _ if nesting > MAX_NESTING => return Err(Mistake { at: Some(text), ..Mistake::too_deep() }),
            _ if *count > MAX_TOKENS => return Err(Mistake::at(text, format!("it has more than {MAX_TOKENS} parts"))),
            Tok::Num if text.len() > MAX_DIGITS => return Err(Mistake::at(text, "the number is too long".into())),
            Tok::Block(inner) => check_tokens(inner, nesting + 1, count)?,
            Tok::Str(parts) => {
                for part in parts {
                    match part {
                        StrPart::Term(inner) => check_tokens(std::slice::from_ref(inner), nesting, count)?,
                        _ => *count += 1,
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}
