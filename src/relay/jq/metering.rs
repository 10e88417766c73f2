//! Rewrites a program so that all its work is charged for, and refuses what it may not use.
//!
//! jaq has no limit of its own. Without `def`, a program always ends, but a few nested loops would take years. So each
//! term is wrapped in a guard, and so is each term of the definitions that it calls.

use jaq_core::Bind;
use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{self, BinaryOp, Pattern};
use jaq_core::ops::Math;
use jaq_core::path::{Part, Path};

use super::guards::Guard;
use super::library::Function;
use super::operators::{name_of_comparison, name_of_math};
use super::syntax::{MAX_NESTING, Mistake, NO_DEFINITIONS};

type Term<'a> = parse::Term<&'a str>;
type Def<'a> = parse::Def<&'a str>;
type Rewritten<'a, T = Term<'a>> = Result<T, Mistake<'a>>;

const UNBOUNDED: [&str; 6] = ["range", "repeat", "while", "until", "recurse", "combinations"];
const OUTSIDE: [&str; 10] =
    ["env", "input", "inputs", "input_filename", "now", "localtime", "debug", "stderr", "halt", "halt_error"];

/// These would give what JSON cannot hold.
const NOT_JSON: [&str; 2] = ["nan", "infinite"];

/// No program can name such a variable.
const HELD: &str = "$ held";

pub struct Metering<'a, 'b> {
    functions: &'b [Function],
    /// Those that have not been called so far. One is taken out before it is rewritten, so none can call itself.
    unused: Vec<Def<'a>>,
    /// Each comes after those that it calls.
    pub used: Vec<Def<'a>>,
    pub reads_headers: bool,
    /// Those of the definition that is being rewritten. `None` in the user's own text.
    parameters: Option<Vec<&'a str>>,
    nesting: usize,
}

impl<'a, 'b> Metering<'a, 'b> {
    pub fn new(functions: &'b [Function], unused: Vec<Def<'a>>) -> Self {
        Self { functions, unused, used: Vec::new(), reads_headers: false, parameters: None, nesting: 0 }
    }

    pub fn term(&mut self, term: Term<'a>) -> Rewritten<'a> {
        self.within(1, |this| this.rewrite(term))
    }

    fn within<T>(&mut self, levels: usize, work: impl FnOnce(&mut Self) -> Rewritten<'a, T>) -> Rewritten<'a, T> {
        if self.nesting + levels > MAX_NESTING {
            return Err(Mistake::too_deep());
        }
        self.nesting += levels;
        let result = work(self);
        self.nesting -= levels;
        result
    }

    fn boxed(&mut self, mut term: Box<Term<'a>>) -> Rewritten<'a, Box<Term<'a>>> {
        *term = self.term(*term)?;
        Ok(term)
    }

    fn guarded(&mut self, guard: Guard, term: Term<'a>) -> Rewritten<'a> {
        Ok(wrap(guard, self.term(term)?))
    }

    fn rewrite(&mut self, term: Term<'a>) -> Rewritten<'a> {
        Ok(match term {
            Term::Var(name) => {
                self.reads_headers |= name == "$headers";
                term
            }
            Term::Id | Term::Break(_) | Term::Num(_) | Term::Arr(None) => term,
            Term::Recurse => wrap(Guard::Descend, term),
            Term::Str(format, parts) => self.within(parts.len(), |this| this.string(format, parts))?,
            Term::Arr(Some(items)) => wrap(Guard::Make, Term::Arr(Some(self.boxed(items)?))),
            Term::Obj(members) => self.within(members.len(), |this| this.object(members))?,
            Term::Neg(operand) => wrap(Guard::Make, Term::Neg(self.boxed(operand)?)),
            Term::BinOp(left, operator, right) => self.operation(*left, operator, *right)?,
            Term::Label(name, body) => wrap(Guard::Step, Term::Label(name, self.boxed(body)?)),
            Term::Fold(kind, items, pattern, terms) => {
                let terms = terms.into_iter().map(|term| self.guarded(Guard::Step, term)).collect::<Result<_, _>>()?;
                wrap(Guard::Fold, Term::Fold(kind, self.boxed(items)?, self.pattern(pattern)?, terms))
            }
            Term::TryCatch(body, handler) => {
                let handler = handler.map(|handler| self.boxed(handler)).transpose()?;
                wrap(Guard::Step, Term::TryCatch(self.guarded(Guard::Try, *body)?.into(), handler))
            }
            Term::IfThenElse(branches, otherwise) => self.within(branches.len(), |this| {
                let branches = branches.into_iter().map(|(test, then)| Ok((this.term(test)?, this.term(then)?)));
                let branches = branches.collect::<Rewritten<_>>()?;
                Ok(wrap(Guard::Step, Term::IfThenElse(branches, otherwise.map(|it| this.boxed(it)).transpose()?)))
            })?,
            Term::Def(..) => return Err(Mistake { at: None, what: NO_DEFINITIONS.into() }),
            Term::Call(name, _) if name.starts_with('_') && self.parameters.is_none() => return Err(refusal(name)),
            Term::Call(name, arguments) => self.call(name, arguments)?,
            Term::Path(start, path) => self.within(path.0.len(), |this| this.path(*start, path))?,
        })
    }

    fn string(&mut self, format: Option<&'a str>, parts: Vec<StrPart<&'a str, Term<'a>>>) -> Rewritten<'a> {
        let mut pieces = Vec::new();
        for part in parts {
            match (part, format, pieces.last_mut()) {
                (StrPart::Term(inner), Some(format), _) => {
                    pieces.push(self.term(pipe(inner, Term::Call(format, Vec::new())))?);
                }
                (StrPart::Term(inner), None, _) => {
                    let inner = StrPart::Term(self.guarded(Guard::Make, inner)?);
                    pieces.push(wrap(Guard::Make, Term::Str(None, vec![inner])));
                }
                (literal, _, Some(Term::Str(_, literals))) => literals.push(literal),
                (literal, ..) => pieces.push(Term::Str(None, vec![literal])),
            }
        }
        let is_long = |piece: &Term| matches!(piece, Term::Str(_, literals) if literals.len() > 1);
        let pieces = pieces.into_iter().map(|piece| if is_long(&piece) { wrap(Guard::Make, piece) } else { piece });
        Ok(pieces.reduce(sum).unwrap_or(Term::Str(None, Vec::new())))
    }

    fn object(&mut self, members: Vec<(Term<'a>, Option<Term<'a>>)>) -> Rewritten<'a> {
        let mut singles = Vec::new();
        for (key, value) in members {
            singles.push(Term::Obj(vec![match value {
                None if matches!(key, Term::Var(_)) => (self.term(key)?, None),
                value => (self.index(key)?, value.map(|value| self.term(value)).transpose()?),
            }]));
        }
        Ok(wrap(Guard::Make, singles.into_iter().reduce(sum).unwrap_or(Term::Obj(Vec::new()))))
    }

    fn operation(&mut self, left: Term<'a>, operator: BinaryOp<&'a str>, right: Term<'a>) -> Rewritten<'a> {
        let update_with = |operator, left, right| {
            let change = Term::BinOp(Term::Id.into(), operator, Term::Var(HELD).into());
            holding(right, Term::BinOp(Box::new(left), BinaryOp::Update, change.into()))
        };
        let is_users = self.parameters.is_none();
        let (guard, operator) = match operator {
            BinaryOp::Math(operator) => return self.call(name_of_math(operator), vec![left, right]),
            BinaryOp::Cmp(operator) => return self.call(name_of_comparison(operator), vec![left, right]),
            BinaryOp::UpdateMath(operator) => return self.term(update_with(BinaryOp::Math(operator), left, right)),
            BinaryOp::UpdateAlt => return self.term(update_with(BinaryOp::Alt, left, right)),
            BinaryOp::Assign if is_users => return self.call("_assign", vec![left, right]),
            BinaryOp::Update if is_users => return self.call("_update", vec![left, right]),
            BinaryOp::Assign | BinaryOp::Update => (Guard::Make, operator),
            BinaryOp::Pipe(Some(pattern)) => (Guard::Step, BinaryOp::Pipe(Some(self.pattern(pattern)?))),
            BinaryOp::Pipe(None) | BinaryOp::Comma | BinaryOp::Alt | BinaryOp::Or | BinaryOp::And => {
                (Guard::Step, operator)
            }
        };
        Ok(wrap(guard, Term::BinOp(self.term(left)?.into(), operator, self.term(right)?.into())))
    }

    fn pattern(&mut self, pattern: Pattern<&'a str>) -> Rewritten<'a, Pattern<&'a str>> {
        match pattern {
            Pattern::Var(_) => Ok(pattern),
            Pattern::Arr(items) => self.within(items.len(), |this| {
                items.into_iter().map(|item| this.pattern(item)).collect::<Result<_, _>>().map(Pattern::Arr)
            }),
            Pattern::Obj(members) => self.within(members.len(), |this| {
                let members = members.into_iter().map(|(key, inner)| Ok((this.index(key)?, this.pattern(inner)?)));
                members.collect::<Result<_, _>>().map(Pattern::Obj)
            }),
        }
    }

    /// A path such as `.a.b[0]` stays as it is. Any other is taken apart, so that each part's input can be charged for.
    fn path(&mut self, start: Term<'a>, path: Path<Term<'a>>) -> Rewritten<'a> {
        let mut whole = self.term(start)?;
        if path.0.iter().all(|(part, _)| matches!(part, Part::Index(index) if is_literal(index))) {
            return Ok(wrap(Guard::Step, Term::Path(whole.into(), path)));
        }
        // An index is worked out from the input of the whole path.
        let mut index = |term| if is_literal(&term) { Ok(term) } else { self.index(pipe(Term::Var(HELD), term)) };
        for (part, optional) in path.0 {
            let (guard, part) = match part {
                Part::Index(at) => (Guard::Step, Part::Index(index(at)?)),
                Part::Range(from, to) => {
                    (Guard::Scan, Part::Range(from.map(&mut index).transpose()?, to.map(&mut index).transpose()?))
                }
            };
            let next = wrap(guard, Term::Path(Term::Id.into(), Path(vec![(part, optional)])));
            whole = if matches!(whole, Term::Id) { next } else { pipe(whole, next) };
        }
        Ok(holding(Term::Id, whole))
    }

    fn index(&mut self, term: Term<'a>) -> Rewritten<'a> {
        if is_literal(&term) { Ok(term) } else { self.guarded(Guard::Index, term) }
    }

    fn call(&mut self, name: &'a str, arguments: Vec<Term<'a>>) -> Rewritten<'a> {
        let is_parameter = |parameter: &&str| parameter.trim_start_matches('$') == name;
        if arguments.is_empty() && self.parameters.iter().flatten().any(is_parameter) {
            return Ok(Term::Call(name, arguments));
        }
        let mut arguments = arguments.into_iter().map(|term| self.term(term)).collect::<Result<Vec<_>, _>>()?;
        let fits = |(_, (known, parameters, _)): &&Function| *known == name && parameters.len() == arguments.len();
        let Some((guard, (_, parameters, _))) = self.functions.iter().find(fits) else {
            self.define(name, arguments.len()).ok_or_else(|| refusal(name))?;
            return Ok(wrap(Guard::Step, Term::Call(name, arguments)));
        };
        for (argument, parameter) in arguments.iter_mut().zip(parameters).filter(|_| *guard == Guard::Read) {
            let guard = if *parameter == Bind::Fun(()) { Guard::SortKey } else { Guard::Make };
            *argument = wrap(guard, std::mem::take(argument));
        }
        Ok(wrap(*guard, Term::Call(name, arguments)))
    }

    fn define(&mut self, name: &str, arity: usize) -> Option<()> {
        let fits = |definition: &Def| definition.name == name && definition.args.len() == arity;
        if self.used.iter().any(fits) {
            return Some(());
        }
        let is_allowed = !NOT_JSON.contains(&name) && (!UNBOUNDED.contains(&name) || (name, arity) == ("recurse", 0));
        let definition = self.unused.extract_if(.., |one| is_allowed && fits(one)).reduce(|first, _| first)?;
        let outer = (self.parameters.replace(definition.args.clone()), std::mem::take(&mut self.nesting));
        let body = self.term(definition.body);
        (self.parameters, self.nesting) = outer;
        self.used.push(Def { body: body.ok()?, ..definition });
        Some(())
    }
}

fn refusal(name: &str) -> Mistake<'_> {
    let why = match name {
        _ if UNBOUNDED.contains(&name) => "is not allowed, since it could go on without end",
        _ if OUTSIDE.contains(&name) => "is not allowed, since a program sees only its event",
        _ => "is not a function here, or not with that many arguments",
    };
    Mistake::at(name, format!("`{name}` {why}"))
}

fn is_literal(term: &Term) -> bool {
    match term {
        Term::Str(None, parts) => matches!(parts[..], [StrPart::Str(_)]),
        Term::Num(_) => true,
        _ => false,
    }
}

fn wrap(guard: Guard, term: Term) -> Term {
    Term::Call(guard.name(), vec![term])
}

fn pipe<'a>(first: Term<'a>, second: Term<'a>) -> Term<'a> {
    Term::BinOp(first.into(), BinaryOp::Pipe(None), second.into())
}

/// `value as $held | body`
fn holding<'a>(value: Term<'a>, body: Term<'a>) -> Term<'a> {
    Term::BinOp(value.into(), BinaryOp::Pipe(Some(Pattern::Var(HELD))), body.into())
}

fn sum<'a>(left: Term<'a>, right: Term<'a>) -> Term<'a> {
    wrap(Guard::Step, Term::Call(name_of_math(Math::Add), vec![left, right]))
}
