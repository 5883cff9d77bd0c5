//! Patterns. The shadow keeps them as they are written.

use super::{Lowerer, literal};
use crate::extent::Extent;
use crate::names::{is_capitalised, plain, private};
use crate::place::{bare, member_name};
use crate::scope::{Matching, Meaning, is_bare, same_hygiene};
use offload_compiler::syntax::{
    Binding, Bound, ExprKind, Literal, Local, Pattern, PatternKind, Sequence,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Pat};

/// One pattern on its way: the names that it binds come into scope together at the end.
struct Names {
    matching: Matching,
    bound: Vec<(Ident, Meaning)>,
}

impl Lowerer {
    /// Lowers a pattern, and brings its names into scope.
    pub(super) fn pattern(&mut self, pattern: &Pat, matching: Matching) -> Pattern {
        let mut names = Names { matching, bound: Vec::new() };
        let lowered = self.subpattern(pattern, &mut names);
        names.bound.iter().for_each(|(name, meaning)| self.scope.bind(name, *meaning));
        lowered
    }

    pub(super) fn local(&mut self, name: &Ident, mutable: bool) -> Local {
        let name = plain(name);
        let name = name.strip_prefix("__offload_").unwrap_or(&name).to_owned();
        self.locals.push(Binding { name, mutable })
    }

    fn subpattern(&mut self, pattern: &Pat, names: &mut Names) -> Pattern {
        let at = self.mark(Extent::of(pattern));
        let named = |path: &syn::Path, kind| {
            let name = path.segments.last().map_or_else(String::new, |it| plain(&it.ident));
            PatternKind::Named(name, Box::new(Pattern { kind, at }))
        };
        let kind = match pattern {
            Pat::Wild(_) | Pat::Rest(_) => PatternKind::Wild,
            Pat::Paren(inner) => return self.subpattern(&inner.pat, names),
            Pat::Type(typed) => return self.subpattern(&typed.pat, names),
            Pat::Ident(name) => self.name(name, names),
            Pat::Lit(value) => PatternKind::Equal(self.bound(&Expr::Lit(value.clone()))),
            Pat::Path(path) => PatternKind::Equal(self.bound(&Expr::Path(path.clone()))),
            Pat::Range(range) => PatternKind::Range {
                start: range.start.as_ref().map(|start| self.bound(start)),
                end: range.end.as_ref().map(|end| self.bound(end)),
                inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            },
            Pat::Reference(inner) => {
                PatternKind::Reference(Box::new(self.subpattern(&inner.pat, names)))
            }
            Pat::Tuple(tuple) => PatternKind::Tuple(self.sequence(&tuple.elems, names)),
            Pat::TupleStruct(tuple) => {
                named(&tuple.path, PatternKind::Tuple(self.sequence(&tuple.elems, names)))
            }
            Pat::Slice(slice) => PatternKind::Array(self.sequence(&slice.elems, names)),
            Pat::Struct(fields) => {
                let field =
                    |f: &syn::FieldPat| (member_name(&f.member), self.subpattern(&f.pat, names));
                named(&fields.path, PatternKind::Struct(fields.fields.iter().map(field).collect()))
            }
            Pat::Or(cases) => PatternKind::Or(
                cases.cases.iter().map(|case| self.subpattern(case, names)).collect(),
            ),
            _ => {
                let message = "this pattern is not supported in an offloaded loop: write it out";
                self.errors.at(Extent::of(pattern), message);
                PatternKind::Wild
            }
        };
        Pattern { kind, at }
    }

    fn name(&mut self, pattern: &syn::PatIdent, names: &mut Names) -> PatternKind {
        let name = &pattern.ident;
        let may_be_constant = names.matching == Matching::Perhaps && is_bare(pattern);
        if may_be_constant && name == "None" {
            return PatternKind::Equal(self.bound(&syn::parse_quote!(#name)));
        }
        let same = |(known, _): &&(Ident, Meaning)| {
            plain(known) == plain(name) && same_hygiene(known, name)
        };
        let local = match names.bound.iter().find(same) {
            Some(&(_, Meaning::Local(local) | Meaning::Matched(local))) => local,
            _ => {
                let local =
                    self.local(name, pattern.mutability.is_some() && pattern.by_ref.is_none());
                let likely_constant = may_be_constant && is_capitalised(name);
                let meaning = if likely_constant { Meaning::Matched } else { Meaning::Local };
                names.bound.push((name.clone(), meaning(local)));
                local
            }
        };
        if !may_be_constant {
            let inner =
                pattern.subpat.as_ref().map(|(_, inner)| Box::new(self.subpattern(inner, names)));
            return PatternKind::Bind { local, by_reference: pattern.by_ref.is_some(), inner };
        }
        let (site, note) = self.perhaps_constant(&quote!(#name));
        self.pattern_notes.extend(note);
        PatternKind::Name { local, site }
    }

    fn bound(&mut self, expr: &Expr) -> Bound {
        let (written, negated) = match bare(expr) {
            Expr::Unary(negation) => (bare(&negation.expr), true),
            other => (other, false),
        };
        if let Expr::Lit(written) = written {
            let value =
                literal::parse(&written.lit).map(|(value, _)| value).unwrap_or_else(|message| {
                    self.errors.at(expr, message);
                    Literal::Integer(0)
                });
            return Bound::Literal {
                value,
                negative: negated != literal::is_negative(&written.lit),
            };
        }
        let private = private();
        let tokens = match written {
            Expr::Path(path)
                if path.path.segments.last().is_some_and(|last| last.ident == "None") =>
            {
                quote!(#private::nothing(#path))
            }
            Expr::Path(path)
                if path
                    .path
                    .segments
                    .last()
                    .is_some_and(|last| plain(&last.ident).contains(char::is_lowercase)) =>
            {
                let it = crate::names::hidden("variant");
                quote!({ let #it = #path; (&&#private::Probe::of(&#it)).__settle(); #it })
            }
            _ => quote!(#written),
        };
        let value = self.constant(expr, crate::format::source_text(written), tokens, None);
        let shadow = value.shadow;
        self.pattern_notes.extend(quote!(&#shadow;));
        let ExprKind::Constant { site, .. } = value.node.kind else { unreachable!("just made") };
        Bound::Constant(site)
    }

    fn sequence<'a>(
        &mut self,
        parts: impl IntoIterator<Item = &'a Pat>,
        names: &mut Names,
    ) -> Sequence {
        let mut sequence = Sequence { first: Vec::new(), rest: None, last: Vec::new() };
        for part in parts {
            let lowered = self.subpattern(part, names);
            match sequence.rest {
                _ if is_rest(part) => sequence.rest = Some(Box::new(lowered)),
                None => sequence.first.push(lowered),
                Some(_) => sequence.last.push(lowered),
            }
        }
        sequence
    }

    /// The statements that ask about the names of the patterns just lowered.
    pub(super) fn take_pattern_notes(&mut self) -> TokenStream {
        std::mem::take(&mut self.pattern_notes)
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(name) => name.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        other => matches!(other, Pat::Rest(_)),
    }
}
