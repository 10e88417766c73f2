//! A program: its text, and what that is compiled to when it is first run.

use std::cell::OnceCell;
use std::rc::Rc;

use jaq_core::load::parse::Def;
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Filter};
use serde::{Deserialize, Serialize};

use super::library;
use super::meter::Metered;
use super::metering::Metering;
use super::projection::Projection;
use super::syntax::{self, Mistake};

/// In the order in which `Compiled::filter` takes their values.
const VARIABLES: [&str; 3] = ["$source", "$type", "$headers"];

/// jaq compiles a tree only as a definition, so the rewritten program is one, under this name.
const MAIN: &str = "_main";

#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Program {
    text: String,
    #[serde(skip)]
    compiled: Rc<OnceCell<Result<Compiled, String>>>,
}

pub(super) struct Compiled {
    pub filter: Filter<Metered>,
    pub reads_headers: bool,
    /// What it reads of the body as a filter, if that is not all.
    pub projection: Option<Projection>,
}

impl Program {
    /// The error ends a sentence that starts with the program's name.
    pub fn new(text: String) -> Result<Self, String> {
        let program = Self { text, compiled: Rc::default() };
        program.compiled()?;
        Ok(program)
    }

    pub(super) fn compiled(&self) -> Result<&Compiled, String> {
        let compiled =
            self.compiled.get_or_init(|| compile(&self.text).map_err(|mistake| mistake.describe(&self.text)));
        compiled.as_ref().map_err(Clone::clone)
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.text.fmt(formatter)
    }
}

fn compile(text: &str) -> Result<Compiled, Mistake<'_>> {
    let functions = library::functions();
    let mut metering = Metering::new(&functions, library::definitions());
    let term = syntax::parse(text)?;
    // Second, since it recurses, and only `metering` limits the nesting.
    let (body, projection) = (metering.term(term.clone())?, Projection::of_filter(&term));
    let Metering { mut used, reads_headers, .. } = metering;
    used.push(Def { name: MAIN, args: Vec::new(), body });

    let (arena, unknown) = (Arena::default(), || Mistake { at: None, what: "it cannot be compiled".into() });
    let modules = Loader::new(used).load(&arena, File { code: MAIN, path: () }).map_err(|_| unknown())?;
    let compiler = Compiler::default().with_funs(functions.into_iter().map(|(_, function)| function));
    match compiler.with_global_vars(VARIABLES).compile(modules) {
        Ok(filter) => Ok(Compiled { filter, reads_headers, projection }),
        Err(errors) => {
            let (name, _) = errors.iter().flat_map(|(_, names)| names).next().ok_or_else(unknown)?;
            let start = name.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
            let what = format!("`{name}` is not defined. A program is given {}", VARIABLES.join(", "));
            Err(Mistake { at: text.get(start..), what })
        }
    }
}
