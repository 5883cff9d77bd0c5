//! Linear constraints under `and` and `or`.

use super::{Linear, Symbol};
use crate::ir::Comparison;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Constant(bool),
    NonNegative(Linear),
    Zero(Linear),
    All(Arc<[Formula]>),
    Any(Arc<[Formula]>),
}

impl Formula {
    pub fn non_negative(form: Linear) -> Formula {
        if form.terms.is_empty() {
            Formula::Constant(form.constant >= 0)
        } else {
            Formula::NonNegative(form)
        }
    }

    pub fn zero(form: Linear) -> Formula {
        if form.terms.is_empty() {
            Formula::Constant(form.constant == 0)
        } else {
            Formula::Zero(form)
        }
    }

    pub fn compare(a: &Linear, how: Comparison, b: &Linear) -> Formula {
        match how {
            Comparison::Eq => Formula::zero(a.minus(b)),
            Comparison::Ne => Formula::zero(a.minus(b)).negated(),
            Comparison::Ge => Formula::non_negative(a.minus(b)),
            Comparison::Gt => Formula::non_negative(a.minus(b).offset(-1)),
            Comparison::Le => Formula::non_negative(b.minus(a)),
            Comparison::Lt => Formula::non_negative(b.minus(a).offset(-1)),
        }
    }

    /// `low <= form <= high`.
    pub fn between(low: i128, form: &Linear, high: i128) -> Formula {
        Formula::all([
            Formula::non_negative(form.clone().offset(-low)),
            Formula::non_negative(form.clone().negated().offset(high)),
        ])
    }

    pub fn all(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(true, parts)
    }

    pub fn any(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(false, parts)
    }

    fn join(all: bool, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let mut kept = Vec::new();
        for part in parts {
            match (part, all) {
                (Formula::Constant(value), _) if value == all => {}
                (decisive @ Formula::Constant(_), _) => return decisive,
                (Formula::All(inner), true) | (Formula::Any(inner), false) => {
                    kept.extend_from_slice(&inner);
                }
                (part, _) => kept.push(part),
            }
        }
        match kept.len() {
            0 => Formula::Constant(all),
            1 => kept.swap_remove(0),
            _ if all => Formula::All(kept.into()),
            _ => Formula::Any(kept.into()),
        }
    }

    /// `if self { then } else { otherwise }`.
    pub fn choose(&self, then: Formula, otherwise: Formula) -> Formula {
        match (then, otherwise) {
            (then, Formula::Constant(false)) => Formula::all([self.clone(), then]),
            (then, Formula::Constant(true)) => Formula::any([self.negated(), then]),
            (Formula::Constant(false), otherwise) => Formula::all([self.negated(), otherwise]),
            (Formula::Constant(true), otherwise) => Formula::any([self.clone(), otherwise]),
            (then, otherwise) => Formula::any([
                Formula::all([self.clone(), then]),
                Formula::all([self.negated(), otherwise]),
            ]),
        }
    }

    pub fn negated(&self) -> Formula {
        match self {
            Formula::Constant(value) => Formula::Constant(!value),
            Formula::NonNegative(form) => Formula::NonNegative(form.clone().negated().offset(-1)),
            Formula::Zero(form) => Formula::any([
                Formula::NonNegative(form.clone().offset(-1)),
                Formula::NonNegative(form.clone().negated().offset(-1)),
            ]),
            Formula::All(parts) => Formula::any(parts.iter().map(Formula::negated)),
            Formula::Any(parts) => Formula::all(parts.iter().map(Formula::negated)),
        }
    }

    fn each_form(&self, visit: &mut impl FnMut(&Linear)) {
        match self {
            Formula::Constant(_) => {}
            Formula::NonNegative(form) | Formula::Zero(form) => visit(form),
            Formula::All(parts) | Formula::Any(parts) => {
                parts.iter().for_each(|part| part.each_form(visit));
            }
        }
    }

    pub fn each_symbol(&self, mut visit: impl FnMut(Symbol)) {
        self.each_form(&mut |form| form.symbols().for_each(&mut visit));
    }

    /// The number of constraints.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.each_form(&mut |_| size += 1);
        size
    }

    pub fn renamed(&self, rename: &mut impl FnMut(Symbol) -> Symbol) -> Formula {
        match self {
            Formula::Constant(_) => self.clone(),
            Formula::NonNegative(form) => Formula::NonNegative(form.renamed(rename)),
            Formula::Zero(form) => Formula::Zero(form.renamed(rename)),
            Formula::All(parts) => Formula::All(parts.iter().map(|p| p.renamed(rename)).collect()),
            Formula::Any(parts) => Formula::Any(parts.iter().map(|p| p.renamed(rename)).collect()),
        }
    }
}
