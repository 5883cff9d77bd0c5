//! Expands one offloaded loop: the launch, the plain loop, and the shadow.

use super::header::Hoisted;
use super::plain::plain_loop;
use super::stand_in::StandIn;
use super::{Host, block_of, take};
use crate::directive::Directive;
use crate::extent::Extent;
use crate::lower::{Captured, LoopInput, Lowered, Usage, lower_loop};
use crate::names::{allow_all, hidden, numbered, private, unreachable};
use crate::place::Place;
use crate::scope::Meaning;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprForLoop, Stmt, parse_quote, parse_quote_spanned};

impl Host<'_> {
    pub(super) fn offload(&mut self, expr: &mut Expr, directive: &Directive) {
        let Expr::ForLoop(mut root) = take(expr) else { unreachable!("only a `for` comes here") };
        self.found += 1;
        let level = self.scope.level();
        let (mut directive, mut hoisted) = (directive.clone(), Hoisted::new());
        let original = root.clone();
        let (mut statements, own) = self.enter_clauses(&directive);
        self.hoist_source(&mut root.expr, &mut hoisted);
        for size in &mut directive.group {
            self.hoist_typed(size, quote!(usize), &mut hoisted);
        }
        directive
            .condition
            .iter_mut()
            .for_each(|it| self.hoist_typed(it, quote!(bool), &mut hoisted));
        let outer = self.regions.iter().flat_map(|region| region.clauses.iter().cloned());
        let data: Vec<Usage> = outer.chain(own).collect();
        let input =
            LoopInput { function: &self.function, root: &root, directive: &directive, data: &data };
        // Without the clause that could not be read, the loop would draw errors that are not its own.
        let lowered = (!directive.damaged).then(|| lower_loop(&input, &self.scope, self.errors));
        let launch = lowered.flatten().and_then(|lowered| self.launch(lowered, root, &directive));
        self.scope.leave(level);
        let Some(launch) = launch else {
            *expr = Expr::Verbatim(plain_loop(original, &[]));
            return;
        };
        statements.push(Stmt::Expr(with_values(hoisted, Expr::Verbatim(launch)), None));
        *expr = block_of(statements);
    }

    fn hoist_typed(&mut self, expr: &mut Expr, ty: TokenStream, hoisted: &mut Hoisted) {
        let at = Extent::from(&*expr).first;
        self.hoist(expr, hoisted);
        if let Some((_, value)) = hoisted.last_mut() {
            *value = parse_quote_spanned!(at=> ::core::convert::identity::<#ty>(#value));
        }
    }

    fn launch(
        &mut self,
        mut lowered: Lowered,
        root: ExprForLoop,
        directive: &Directive,
    ) -> Option<TokenStream> {
        self.complete_captures(&mut lowered)?;
        let captured: Vec<Captured> = lowered.captures().cloned().collect();
        let (mut copies, mut captures) = (TokenStream::new(), Vec::new());
        let (mut after_plain, mut after_device) = (TokenStream::new(), TokenStream::new());
        for (number, capture) in captured.iter().enumerate() {
            let (stand_in, capture) = self.capture(number, capture, &mut copies);
            let (plain, device) = stand_in.endings();
            after_plain.extend(plain);
            after_device.extend(device);
            captures.push(capture);
        }
        for usage in self.regions.iter_mut().flat_map(|region| &mut region.clauses) {
            usage.fresh &= !captured.iter().any(|capture| usage.concerns(capture));
        }
        let operands = self.note_reductions(directive, &captured);
        let (describer, launch, list) = (hidden("describer"), hidden("launch"), hidden("captures"));
        let shadow = lowered.finish(&describer, self.errors);
        let (private, allow, block) = (private(), allow_all(), self.time_block());
        let condition = directive.condition.clone().unwrap_or_else(|| parse_quote!(true));
        let wanted = hidden("condition");
        let site = quote_spanned!(root.for_token.span=> ::core::file!(), ::core::line!());
        // Under `if` the plain loop is meant for little work, which should not fetch whole arrays.
        let places = captured.iter().filter(|_| directive.condition.is_none());
        let plain = plain_loop(root, &places.map(|it| it.place.clone()).collect::<Vec<_>>());
        Some(quote!({
            let #describer = #private::Slot::NEW;
            #allow
            let #wanted: bool = #condition;
            #copies
            #allow
            let #launch = {
                static __OFFLOAD_SITE: #private::LoopSite = #private::LoopSite::new(#site);
                let #list = [#(#captures),*];
                // SAFETY: the captures are those that the shadow describes, and the borrow checker
                // lets the plain loop do to them all that a kernel will.
                unsafe { #private::launch(&__OFFLOAD_SITE, #private::describer(#describer), &#list, #block, #wanted) }
            };
            if #launch.runs_plain() {
                #plain
                #after_plain
                #launch.finish();
            } else {
                #after_device
            }
            #shadow
            #operands
        }))
    }

    /// Gives the unit the closures that it calls, and its temporaries their names.
    pub(super) fn complete_captures(&mut self, lowered: &mut Lowered) -> Option<()> {
        let meanings: Vec<Meaning> = lowered.captures().map(|capture| capture.meaning).collect();
        let mut complete = Some(());
        for (capture, meaning) in lowered.unit.captures.values_mut().zip(meanings) {
            if let Meaning::Closure(closure) = meaning {
                let unit = self.closure_unit(closure);
                complete = complete.and(unit.as_ref().map(drop));
                capture.kind = offload_compiler::syntax::CaptureKind::Closure(unit.map(Box::new));
            } else if let Some(text) = meaning.variable().and_then(|it| self.texts.get(&it)) {
                capture.name.clone_from(text);
            }
        }
        complete
    }

    /// A capture's stand-in and the capture itself. The statements that they need go to `before`.
    fn capture(
        &mut self,
        number: usize,
        capture: &Captured,
        before: &mut TokenStream,
    ) -> (StandIn, TokenStream) {
        let (private, allow, place) = (private(), allow_all(), &capture.place);
        let address = match capture.meaning {
            Meaning::Closure(closure) => Place::new(numbered("closure", closure.0)),
            _ => place.clone(),
        };
        let name = self.held_name(capture.meaning, place).map(|value| {
            let name = numbered("held", number as u64);
            before.extend(quote!(#allow let #name = #value;));
            quote!(#name)
        });
        let stand_in = StandIn::new(number, &address, name.clone());
        before.extend(stand_in.making.clone());
        let address = stand_in.address();
        match name {
            Some(name) => (stand_in, quote!(#private::Capture::held(#address, #name))),
            None => (stand_in, quote!(#private::Capture::new(#address))),
        }
    }

    /// A function's clause is for whichever loops use its operand. A loop's own must name something.
    fn note_reductions(&mut self, directive: &Directive, captured: &[Captured]) -> TokenStream {
        let mut unused = Vec::new();
        for operand in directive.reductions.iter().map(|clause| &clause.operand) {
            let meaning = self.scope.meaning(&operand.root);
            if captured.iter().any(|capture| capture.overlaps(meaning, operand)) {
                self.reduced.push(operand.to_string());
            } else if self.unmarked.is_none() {
                unused.push(operand);
            }
        }
        if unused.is_empty() { TokenStream::new() } else { unreachable(quote!(#(&#unused;)*)) }
    }
}

/// A `match` keeps temporaries alive for as long as the header of a `for` would.
fn with_values(hoisted: Hoisted, launch: Expr) -> Expr {
    if hoisted.is_empty() {
        return launch;
    }
    let (names, values): (Vec<_>, Vec<_>) = hoisted.into_iter().unzip();
    let mut choice: syn::ExprMatch =
        parse_quote!(match () { #[allow(unused_mut)] (#(mut #names,)*) => () });
    *choice.expr = Expr::Tuple(syn::ExprTuple {
        attrs: Vec::new(),
        paren_token: Default::default(),
        elems: values.into_iter().collect(),
    });
    *choice.arms[0].body = launch;
    Expr::Match(choice)
}
