//! Operators and assignments.

use super::{Lowerer, Use, Value, blamed};
use crate::extent::Extent;
use crate::names::{Private, hidden};
use crate::place::{bare, member_name};
use offload_compiler::syntax::{
    self, Arithmetic, Block, Comparison, ExprKind, Pattern, PatternKind, Sequence, Statement,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, UnOp};

enum Kind {
    Binary(Arithmetic),
    Compound(Arithmetic),
    Compare(Comparison),
    And,
    Or,
}

fn kind(op: &BinOp) -> Option<Kind> {
    macro_rules! table {
        ($($plain:ident $assign:ident)*; $($comparison:ident)*) => {
            match op {
                $(BinOp::$plain(_) => Kind::Binary(Arithmetic::$plain),)*
                $(BinOp::$assign(_) => Kind::Compound(Arithmetic::$plain),)*
                $(BinOp::$comparison(_) => Kind::Compare(Comparison::$comparison),)*
                BinOp::And(_) => Kind::And,
                BinOp::Or(_) => Kind::Or,
                _ => return None,
            }
        };
    }
    Some(table! {
        Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign Rem RemAssign BitAnd BitAndAssign
        BitOr BitOrAssign BitXor BitXorAssign Shl ShlAssign Shr ShrAssign;
        Eq Ne Lt Le Gt Ge
    })
}

/// The answer for the operator whose trait is `name`.
pub(super) fn operator_answer(
    name: &str,
    left: &Ident,
    right: TokenStream,
    at: Span,
) -> TokenStream {
    let (private, name, left) = (Private(at), Ident::new(name, at), blamed(left, at));
    quote_spanned! {at=>
        (&&&&#private::operands::<#private::op::#name, _, _>(#left, #right)).__operator().answer()
    }
}

impl Lowerer {
    pub(super) fn binary(&mut self, expr: &Expr, binary: &syn::ExprBinary) -> Value {
        let op = &binary.op;
        let Some(kind) = kind(op) else {
            return self.refuse(expr, "this operator is not supported");
        };
        let usage = if matches!(kind, Kind::Compound(_)) { Use::Write } else { Use::Value };
        let (mut left, mut right) = (self.used(&binary.left, usage), self.expr(&binary.right));
        let primitive = left.primitive && right.primitive;
        let name = match kind {
            _ if primitive => None,
            Kind::Binary(op) => Some(format!("{op:?}")),
            Kind::Compound(op) => Some(format!("{op:?}Assign")),
            Kind::Compare(Comparison::Eq | Comparison::Ne) => Some("PartialEq".to_owned()),
            Kind::Compare(_) => Some("PartialOrd".to_owned()),
            Kind::And | Kind::Or => None,
        };
        let site = name.map(|name| {
            let (first, second) = (self.witness(&mut left), self.witness(&mut right));
            let at = Extent::of(op).first;
            self.answers.push(operator_answer(&name, &first, blamed(&second, at), at))
        });
        let (first, second) = (&left.shadow, &right.shadow);
        let shadow = quote!(#first #op #second);
        let (left, right) = (left.boxed(), right.boxed());
        let (kind, primitive) = match kind {
            Kind::Binary(op) => (ExprKind::Binary { op, left, right, site }, primitive),
            Kind::Compound(op) => {
                (ExprKind::Compound { op, place: left, value: right, site }, false)
            }
            Kind::Compare(op) => (ExprKind::Compare { op, left, right, site }, true),
            Kind::And => (ExprKind::And(left, right), true),
            Kind::Or => (ExprKind::Or(left, right), true),
        };
        self.value(expr, kind, shadow).primitive(primitive)
    }

    pub(super) fn unary(&mut self, expr: &Expr, unary: &syn::ExprUnary) -> Value {
        let (op, mut operand) = (&unary.op, self.expr(&unary.expr));
        let negates = matches!(op, UnOp::Neg(_));
        let (name, kind) = if negates {
            ("Neg", ExprKind::Neg as fn(_, _) -> _)
        } else {
            ("Not", ExprKind::Not as _)
        };
        let primitive = operand.primitive;
        let site = (!primitive).then(|| {
            let (slot, at) = (self.witness(&mut operand), Extent::of(op).first);
            let private = Private(at);
            self.answers.push(operator_answer(name, &slot, quote!(#private::Slot::<()>::NEW), at))
        });
        let inner = &operand.shadow;
        let shadow = quote!(#op #inner);
        self.value(expr, kind(operand.boxed(), site), shadow).primitive(primitive)
    }

    pub(super) fn assign(&mut self, expr: &Expr, assign: &syn::ExprAssign) -> Value {
        let equals = &assign.eq_token;
        if !destructures(&assign.left) {
            let (place, value) = (self.used(&assign.left, Use::Write), self.expr(&assign.right));
            let (left, right) = (&place.shadow, &value.shadow);
            let shadow = quote!(#left #equals #right);
            let kind = ExprKind::Assign { place: place.boxed(), value: value.boxed() };
            return self.value(expr, kind, shadow);
        }
        let value = self.expr(&assign.right);
        let mut assignments = Vec::new();
        let (pattern, left) = self.assignee(&assign.left, &mut assignments);
        let right = &value.shadow;
        let shadow = quote!(#left #equals #right);
        let parts = Statement::Let { pattern, value: value.node, otherwise: None };
        let statements = [parts].into_iter().chain(assignments).collect();
        self.value(expr, ExprKind::Block(Block { statements, value: None }), shadow)
    }

    /// The left side of a destructuring assignment, as a pattern and an assignment for each place.
    fn assignee(
        &mut self,
        expr: &Expr,
        assignments: &mut Vec<Statement>,
    ) -> (Pattern, TokenStream) {
        let at = self.mark(expr);
        let (kind, shadow) = match bare(expr) {
            Expr::Infer(_) => (PatternKind::Wild, quote!(_)),
            Expr::Tuple(tuple) => {
                let (parts, shadows) = self.assignees(&tuple.elems, assignments);
                (PatternKind::Tuple(parts), quote!((#(#shadows,)*)))
            }
            Expr::Array(array) => {
                let (parts, shadows) = self.assignees(&array.elems, assignments);
                (PatternKind::Array(parts), quote!([#(#shadows),*]))
            }
            Expr::Call(call) => {
                let ((parts, shadows), path) =
                    (self.assignees(&call.args, assignments), &call.func);
                (PatternKind::Tuple(parts), quote!(#path(#(#shadows),*)))
            }
            Expr::Struct(literal) => {
                let (path, rest) = (&literal.path, &literal.dot2_token);
                let members: Vec<_> = literal.fields.iter().map(|field| &field.member).collect();
                let (parts, shadows): (Vec<_>, Vec<_>) = literal
                    .fields
                    .iter()
                    .map(|field| self.assignee(&field.expr, assignments))
                    .unzip();
                let shadow = quote!(#path { #(#members: #shadows,)* #rest });
                (
                    PatternKind::Struct(members.into_iter().map(member_name).zip(parts).collect()),
                    shadow,
                )
            }
            _ => {
                let (place, local) =
                    (self.used(expr, Use::Write), self.local(&hidden("part"), false));
                let value = Box::new(syntax::Expr { kind: ExprKind::Local(local), at });
                let kind = ExprKind::Assign { place: Box::new(place.node), value };
                assignments.push(Statement::Expr(syntax::Expr { kind, at }));
                (PatternKind::Bind { local, by_reference: false, inner: None }, place.shadow)
            }
        };
        (Pattern { kind, at }, shadow)
    }

    fn assignees<'a>(
        &mut self,
        parts: impl IntoIterator<Item = &'a Expr>,
        assignments: &mut Vec<Statement>,
    ) -> (Sequence, Vec<TokenStream>) {
        let mut sequence = Sequence { first: Vec::new(), rest: None, last: Vec::new() };
        let mut shadows = Vec::new();
        for part in parts {
            if matches!(part, Expr::Range(syn::ExprRange { start: None, end: None, .. })) {
                sequence.rest =
                    Some(Box::new(Pattern { kind: PatternKind::Wild, at: self.mark(part) }));
                shadows.push(quote!(..));
                continue;
            }
            let (pattern, shadow) = self.assignee(part, assignments);
            if sequence.rest.is_none() { &mut sequence.first } else { &mut sequence.last }
                .push(pattern);
            shadows.push(shadow);
        }
        (sequence, shadows)
    }
}

fn destructures(left: &Expr) -> bool {
    matches!(
        bare(left),
        Expr::Infer(_) | Expr::Tuple(_) | Expr::Array(_) | Expr::Call(_) | Expr::Struct(_)
    )
}
