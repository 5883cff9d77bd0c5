//! Visits the expressions directly inside another.

use crate::syntax::{Block, Callee, Expr, ExprKind, Statement, UpdateOp};

/// Writes the walk once, for shared and for unique references.
macro_rules! walkers {
    ($children:ident, $in_block:ident, $($unique:tt)?) => {
        pub fn $in_block<'a>(block: &'a $($unique)? Block, visit: &mut dyn FnMut(&'a $($unique)? Expr)) {
            for statement in &$($unique)? block.statements {
                match statement {
                    Statement::Let { value, otherwise, .. } => {
                        visit(value);
                        otherwise.into_iter().for_each(|block| $in_block(block, visit));
                    }
                    Statement::Expr(expr) => visit(expr),
                    Statement::Declare(..) => {}
                }
            }
            (&$($unique)? block.value).into_iter().for_each(|value| visit(value));
        }

        pub fn $children<'a>(expr: &'a $($unique)? Expr, visit: &mut dyn FnMut(&'a $($unique)? Expr)) {
            use ExprKind::*;
            match &$($unique)? expr.kind {
                Literal(..) | Local(_) | Capture(_) | Constant { .. } | Continue(_) | Exit | OnHost(_) => {}
                Push(_, a) => visit(a),
                Consume(consume) => {
                    visit(&$($unique)? consume.item);
                    (&$($unique)? consume.closure).into_iter().for_each(visit);
                }
                Delegate(delegate) => visit(&$($unique)? delegate.call),
                Field { base: a, .. } | Deref(a) | Borrow { place: a, .. } | Neg(a, _) => visit(a),
                Not(a, _) | Cast(a, _) | Atomic(a) | Repeat(a, _) | Let(_, a)  | Try(a, _) => visit(a),
                Index { base: a, index: b, .. }
                | Binary { left: a, right: b, .. }
                | Compare { left: a, right: b, .. }
                | And(a, b)
                | Or(a, b)
                | Assign { place: a, value: b }
                | Compound { place: a, value: b, .. } => {
                    visit(a);
                    visit(b);
                }
                Update(update) => {
                    visit(&$($unique)? update.target);
                    visit(&$($unique)? update.value);
                    if let Some(test) = &$($unique)? update.provided {
                        visit(test);
                    }
                    if let UpdateOp::ReplaceWhole { whole, .. } = &$($unique)? update.op {
                        visit(whole);
                    }
                }
                Tuple(parts) | Array(parts, _) => parts.into_iter().for_each(visit),
                Struct { fields, base, .. } => {
                    fields.into_iter().for_each(|(_, value)| visit(value));
                    base.into_iter().for_each(|base| visit(base));
                }
                Range { start, end, .. } => start.into_iter().chain(end).for_each(|end| visit(end)),
                Call(call) => {
                    if let Callee::Value(callee) = &$($unique)? call.callee {
                        visit(callee);
                    }
                    (&$($unique)? call.arguments).into_iter().for_each(visit);
                }
                Closure(closure) => visit(&$($unique)? closure.body),
                Block(block) | Labelled(_, block) | Loop(_, block) => $in_block(block, visit),
                If { condition, then, otherwise } => {
                    visit(condition);
                    $in_block(then, visit);
                    otherwise.into_iter().for_each(|otherwise| visit(otherwise));
                }
                Match(value, arms) => {
                    visit(value);
                    for arm in arms {
                        (&$($unique)? arm.guard).into_iter().for_each(&mut *visit);
                        visit(&$($unique)? arm.body);
                    }
                }
                For(each) => {
                    visit(&$($unique)? each.iterator);
                    $in_block(&$($unique)? each.body, visit);
                }
                While { condition, body, .. } => {
                    visit(condition);
                    $in_block(body, visit);
                }
                Break(_, value) | Return(value) => value.into_iter().for_each(|value| visit(value)),
                Panic(message) | Print(message) => {
                    (&$($unique)? message.arguments).into_iter().for_each(visit);
                }
            }
        }
    };
}

walkers!(children, in_block,);
walkers!(children_mut, in_block_mut, mut);

/// Visits `expr` and everything inside it.
pub fn all(expr: &Expr, visit: &mut dyn FnMut(&Expr)) {
    visit(expr);
    children(expr, &mut |child| all(child, visit));
}

/// Visits `expr` and everything inside it but the bodies of closures, innermost first.
pub fn own_mut(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    if !matches!(expr.kind, ExprKind::Closure(_)) {
        children_mut(expr, &mut |child| own_mut(child, visit));
        visit(expr);
    }
}

pub fn any(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    all(expr, &mut |inner| found = found || test(inner));
    found
}

/// The expressions of a block that binds nothing, its value last.
pub fn statements(block: &Block) -> Option<Vec<&Expr>> {
    let statements = block.statements.iter().map(|statement| match statement {
        Statement::Expr(expr) => Some(expr),
        _ => None,
    });
    statements.chain(block.value.as_deref().map(Some)).collect()
}

/// The one expression of a block that holds nothing else.
pub fn sole(block: &Block) -> Option<&Expr> {
    match (&block.statements[..], block.value.as_deref()) {
        ([Statement::Expr(expr)], None) | ([], Some(expr)) => Some(unbraced(expr)),
        _ => None,
    }
}

pub fn unbraced(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Block(block) => sole(block).unwrap_or(expr),
        _ => expr,
    }
}
