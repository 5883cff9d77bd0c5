//! Expressions and statements.

use super::{
    Arithmetic, CaptureId, Comparison, Function, Local, LoopClauses, Mark, Method, Pattern, Report,
    Scope, Site,
};
use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    /// Its line is the one at which a fault of this expression is reported.
    pub at: Mark,
}

impl Expr {
    /// A field of plain data, of which rustc has been asked nothing.
    pub fn field(base: &Expr, name: impl ToString) -> Expr {
        let (name, site) = (name.to_string(), Site(u32::MAX));
        Expr { kind: ExprKind::Field { base: Box::new(base.clone()), name, site }, at: base.at }
    }

    /// A block of these statements.
    pub fn sequence(statements: Vec<Expr>, at: Mark) -> Expr {
        let statements = statements.into_iter().map(Statement::Expr).collect();
        Expr { kind: ExprKind::Block(Block { statements, value: None }), at }
    }
}

/// The fact of an operator is `Builtin` or `Routine`. Without a site, the operands are primitives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Literal(Literal, LiteralType),
    Local(Local),
    Capture(CaptureId),
    /// A constant, a static, a unit variant, `T::zero()` or `cfg!(..)`. Fact: `Constant`, or
    /// `Local` for a name in capitals that a pattern turns out to bind.
    Constant {
        site: Site,
        name: String,
    },
    /// Fact: `Field`. Plain data needs none of it, since its type lists its fields.
    Field {
        base: Box<Expr>,
        name: String,
        site: Site,
    },
    /// Fact: `Builtin` or `Index`.
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
        site: Site,
    },
    Deref(Box<Expr>),
    Borrow {
        place: Box<Expr>,
        mutable: bool,
    },
    Neg(Box<Expr>, Option<Site>),
    Not(Box<Expr>, Option<Site>),
    Binary {
        op: Arithmetic,
        left: Box<Expr>,
        right: Box<Expr>,
        site: Option<Site>,
    },
    /// A routine here is `eq` or `partial_cmp`.
    Compare {
        op: Comparison,
        left: Box<Expr>,
        right: Box<Expr>,
        site: Option<Site>,
    },
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, CastTarget),
    /// Destructuring assignment arrives as a `let` and one of these for each part.
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
    },
    Compound {
        op: Arithmetic,
        place: Box<Expr>,
        value: Box<Expr>,
        site: Option<Site>,
    },
    /// A statement under `#[offload(atomic)]`. [`crate::check`] turns it into an `Update`.
    Atomic(Box<Expr>),
    /// Made by [`crate::check`] alone.
    Update(Box<Update>),
    Tuple(Vec<Expr>),
    /// Fact: `Type`, the array's.
    Array(Vec<Expr>, Site),
    /// `[value; N]`. Fact: `Type`, the array's.
    Repeat(Box<Expr>, Site),
    /// Fact: `Type`, the struct's or the enum's.
    Struct {
        /// The last segment of its path.
        name: String,
        fields: Vec<(String, Expr)>,
        base: Option<Box<Expr>>,
        site: Site,
    },
    Range {
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        inclusive: bool,
    },
    Call(Box<Call>),
    Closure(Box<Closure>),
    Block(Block),
    /// A block that `break` can leave.
    Labelled(Scope, Block),
    /// `let pattern = value` in a condition, alone or under `And`. `matches!` is a `Match`.
    Let(Box<Pattern>, Box<Expr>),
    If {
        condition: Box<Expr>,
        then: Block,
        otherwise: Option<Box<Expr>>,
    },
    Match(Box<Expr>, Vec<Arm>),
    For(Box<For>),
    While {
        scope: Scope,
        condition: Box<Expr>,
        body: Block,
    },
    Loop(Scope, Block),
    Break(Scope, Option<Box<Expr>>),
    Continue(Scope),
    /// Leaves the innermost closure or routine.
    Return(Option<Box<Expr>>),
    /// `?`. Outside closures and routines a failure is an `Exit`, and there is no site. Fact:
    /// `Builtin`, or what converts the error: a `Routine`, the `Type` of a number, or `Host`.
    Try(Box<Expr>, Option<Site>),
    /// What only the plain loop can do: word an error, or log. Fact: `Host`, or a `Switch` that may
    /// be off, or `Builtin`. With those two it does nothing.
    OnHost(Site),
    /// Leaves the offloaded loop. The host then runs the iteration again, and so the tree holds
    /// nothing of what it does on its way out.
    Exit,
    /// Appends to one of the loop's [sinks](super::Clauses::sinks).
    Push(CaptureId, Box<Expr>),
    /// What the consumer of a chain does with one item.
    Consume(Box<Consume>),
    /// Made by [`crate::spelling::fold`] alone.
    Delegate(Box<Delegate>),
    /// Never returns. An assertion arrives as an `If` around one of these.
    Panic(Message),
    Print(Message),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Consume {
    pub kind: Consumer,
    pub item: Expr,
    /// The consumer's argument, if it takes a closure.
    pub closure: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Consumer {
    /// Into a capture, which holds the first value.
    Fold(CaptureId),
    /// Into a capture, which the launch fills with the first item.
    Reduce(CaptureId),
    /// `min`, `max` and their `_by_key` forms. The loop ends with an exit at the item that wins.
    Extreme { greatest: bool },
    /// The same for `min_by` and `max_by`.
    ExtremeBy { greatest: bool },
}

/// A call or an operator that is handed a fold's accumulator. If it is a routine, its body has to
/// spell the updates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delegate {
    pub target: Expr,
    pub call: Expr,
    /// Its result is the target's next value. Otherwise it may only change the target in place.
    pub assigns: bool,
    /// The updates that it spells if it is no routine.
    pub standard: Option<Expr>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CastTarget {
    /// Fact: `Type`.
    pub site: Site,
    pub written: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    Bool(bool),
    /// A negative number is `Neg` of one of these, and `-128i8` does not overflow.
    Integer(u64),
    /// One that needs more than 64 bits.
    Wide(u128),
    Char(char),
    /// Decimal digits, so that they round once, to the literal's own type.
    Float(String),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum LiteralType {
    Written(Scalar),
    /// Fact: `Type`.
    Inferred(Site),
    /// The literal stands directly under a cast, whose site this is. It has the target's type if
    /// both are integers or both are floats, and is otherwise an `i32` or an `f64`.
    CastTo(Site),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub callee: Callee,
    /// A method's receiver comes first.
    pub arguments: Vec<Expr>,
    /// Fact: `Type`, the result's. Present where a built-in's result does not follow from its
    /// arguments: see [`Method::needs_result_type`] and [`Function::needs_result_type`]. For
    /// `into_iter` it is the `Type` of the items if they are moved out of a vector, or else `Builtin`.
    /// For `unwrap_or_default` and `mem::take` it is the default value, as a `Constant`.
    pub result: Option<Site>,
}

/// A name is as it is written, with its path and generic arguments, so one name is one function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Callee {
    /// `x.name(..)`. The receiver is borrowed or dereferenced as the method needs. Fact: `Routine`,
    /// `Virtual`, `Regroup`, or `Builtin`, which means `builtin`.
    Method { name: String, builtin: Option<Method>, site: Site },
    /// `Type::name(..)`, where the name is that of a standard method. Facts as for a method.
    Associated { name: String, builtin: Method, site: Site },
    /// Any other path. Facts as for a method, or `Constructor`, or `Constant`. A variant's name has
    /// no generic arguments.
    Path { name: String, builtin: Option<Function>, site: Site },

    /// A closure in a local or a capture.
    Value(Expr),
}

/// The parameters and body of a closure or a routine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Closure {
    pub parameters: Vec<Pattern>,
    pub body: Expr,
    /// A `move` closure sees the values that its variables had where it was defined.
    pub moves: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub value: Option<Box<Expr>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Statement {
    Let {
        pattern: Pattern,
        value: Expr,
        otherwise: Option<Block>,
    },
    /// `let x;`. Fact: `Type`.
    Declare(Local, Site),
    Expr(Expr),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct For {
    pub scope: Scope,
    pub pattern: Pattern,
    pub iterator: Expr,
    pub body: Block,
    pub clauses: LoopClauses,
    /// The `for` keyword.
    pub at: Mark,
}

/// The values that a format string shows. The host formats them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub report: Report,
    /// Each is plain data or an `Option` of it, behind any references; or else it is a `Capture`
    /// of a string or a `char`, which the host reads for itself from the capture's own path.
    pub arguments: Vec<Expr>,
    /// One for each argument. Fact: `Type`.
    pub types: Vec<Site>,
}

/// An update that commutes, of a reduction's operand or under `atomic`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    pub mode: UpdateMode,
    /// The place: a capture, or fields and elements of one.
    pub target: Expr,
    pub op: UpdateOp,
    pub value: Expr,
    /// The tests that follow a replacement's comparison, which only a new extreme reaches.
    pub provided: Option<Expr>,
    /// The operator and method sites of the spelling. The fact of each must be `Builtin`.
    pub sites: Vec<Site>,
    /// The one of them that is this update's own, and whether the target is its right operand.
    pub operator: Option<(Site, bool)>,
    /// It is written as `+=` or its like.
    pub is_compound: bool,
    /// The spelling evaluates a call in `target` or `value` twice. The update stands for it only if
    /// they have no effect but a fault.
    pub repeats_calls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpdateMode {
    Reduction,
    /// The expression's value is `()`.
    Atomic,
    /// The expression's value is what the target held before.
    AtomicCapture,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UpdateOp {
    /// `+`, `-`, `*`, `&`, `|` or `^`, with the overflow checks of the operator.
    Arithmetic(Arithmetic),
    /// `wrapping_add`, `wrapping_sub` or `wrapping_mul`.
    Wrapping(Arithmetic),
    /// `m = m.min(v)`.
    Min,
    Max,
    /// `if value OP target { target = value }`, where `OP` is `<`, `<=`, `>` or `>=`.
    Replace(Comparison),
    /// `target = if value OP target { target } else { value }`. On integers it is a `Replace` with
    /// the negated comparison, and so it is on floats for as long as no NaN occurs.
    Keep(Comparison),
    /// `if value OP target.key { target = whole }`, on a tuple or a struct.
    ReplaceWhole {
        comparison: Comparison,
        key: String,
        whole: Expr,
        /// The user wrote the opposite test, as in a `Keep`.
        negated: bool,
    },
    /// `all = all && value`: the value is evaluated only while the target is true.
    And,
    Or,
    /// `target = target`, which still evaluates the place.
    Nothing,
}
