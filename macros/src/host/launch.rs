//! Expands one offloaded loop: the launch, the plain loop, and the shadow.

use super::header::Hoisted;
use super::plain::plain_loop;
use super::stand_in::StandIn;
use super::{Host, block_of, take};
use crate::chain;
use crate::directive::Directive;
use crate::extent::Extent;
use crate::lower::{Captured, LoopInput, Lowered, Order, Root, Usage, lower_loop, sink};
use crate::names::{Private, allow_all, allow_unused, hidden, numbered, private, unreachable};
use crate::place::Place;
use crate::scope::Meaning;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Stmt, parse_quote, parse_quote_spanned};

/// The code around a launch, whatever the loop's spelling.
pub(super) struct Launch {
    /// Ends with the launch, whose outcome is then in [`variable`].
    pub start: TokenStream,
    /// What goes before and after the plain loop. The second ends the launch.
    pub before_plain: TokenStream,
    pub after_plain: TokenStream,
    pub after_device: TokenStream,
    pub shadow: TokenStream,
    /// What gives the host the scalars that the loop captures. It is a part of `before_plain`.
    pub settle: TokenStream,
    /// A statement that a region takes for a use of what only the host's part of the loop uses.
    pub uses: Option<Stmt>,
    captured: Vec<Captured>,
    exits: bool,
}

pub(super) fn variable() -> Ident {
    hidden("launch")
}

impl Host<'_> {
    pub(super) fn offload(&mut self, expr: &mut Expr, directive: &Directive) {
        let Expr::ForLoop(mut root) = take(expr) else { unreachable!("only a `for` comes here") };
        self.found += 1;
        let level = self.scope.level();
        let (mut directive, mut hoisted) = (directive.clone(), Hoisted::new());
        let original = root.clone();
        let (mut statements, own) = self.enter_clauses(&directive);
        self.hoist_source(&mut root.expr, &mut hoisted);
        self.hoist_clauses(&mut directive, &mut hoisted);
        let launch = self.launch(Root::For(&root), root.for_token.span, &directive, own);
        self.scope.leave(level);
        let Some(launch) = launch else {
            *expr = Expr::Verbatim(plain_loop(original, &[]));
            return;
        };
        let Launch { start, before_plain, after_plain, after_device, shadow, .. } = &launch;
        let outcome = variable();
        if launch.exits {
            chain::from_position(&mut root.expr, &quote!(#outcome.stop()), self.errors);
        }
        // Under `if` the plain loop is meant for little work, which should not fetch whole arrays.
        let places = launch.captured.iter().filter(|_| directive.condition.is_none());
        let plain = plain_loop(root, &places.map(|it| it.place.clone()).collect::<Vec<_>>());
        let plain = quote!(#before_plain #plain #after_plain);
        let rest = match launch.exits {
            true => quote! {
                if !#outcome.runs_plain() { #after_device }
                if #outcome.runs_plain() || #outcome.stop().is_some() { #plain }
            },
            false => quote!(if #outcome.runs_plain() { #plain } else { #after_device }),
        };
        let code = Expr::Verbatim(quote!({ #start #rest #shadow }));
        statements.push(Stmt::Expr(with_values(hoisted, launch.uses, code), None));
        *expr = block_of(statements);
    }

    pub(super) fn hoist_clauses(&mut self, directive: &mut Directive, hoisted: &mut Hoisted) {
        for size in &mut directive.group {
            self.hoist_typed(size, quote!(usize), hoisted);
        }
        directive.condition.iter_mut().for_each(|it| self.hoist_typed(it, quote!(bool), hoisted));
    }

    fn hoist_typed(&mut self, expr: &mut Expr, ty: TokenStream, hoisted: &mut Hoisted) {
        let at = Extent::from(&*expr).first;
        self.hoist(expr, hoisted);
        if let Some((_, value)) = hoisted.last_mut() {
            *value = parse_quote_spanned!(at=> ::core::convert::identity::<#ty>(#value));
        }
    }

    /// `own` are the loop's own data clauses, and `at` is the token that reports name.
    pub(super) fn launch(
        &mut self,
        root: Root,
        at: Span,
        directive: &Directive,
        own: Vec<Usage>,
    ) -> Option<Launch> {
        // Without the clause that could not be read, the loop would draw errors that are not its own.
        if directive.damaged {
            return None;
        }
        let outer = self.regions.iter().flat_map(|region| region.clauses.iter().cloned());
        let data: Vec<Usage> = outer.chain(own).collect();
        let total = if let Root::Chain(chain) = &root { chain.total } else { None };
        let input = LoopInput { function: &self.function, root, directive, data: &data };
        let mut lowered = lower_loop(&input, &self.scope, self.errors)?;
        self.complete_captures(&mut lowered)?;
        let order = lowered.take_order();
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
        let (describer, launch, list) = (hidden("describer"), variable(), hidden("captures"));
        let (private, allow) = (private(), allow_all());
        let (flush, turn) = self.take_turn(&captured);
        let (settle_parts, tracked) = self.tracked_captures(&captured, total);
        let settle = self.settle_tracked(captured.iter().map(|it| it.meaning));
        let (mut sinks, mut before_plain) = (TokenStream::new(), settle.clone());
        for (number, each) in order.sinks.iter().enumerate() {
            let (sink, len) = (sink(number), numbered("len", number as u64));
            let spot = each.vector.as_ref().map_or(at, |it| it.0.root.span());
            let blamed = Private(spot);
            sinks.extend(quote!(#allow let mut #sink = #private::Sink::empty();));
            let name = &mut lowered.unit.captures[each.capture].name;
            let Some((vector, _)) = &each.vector else {
                *name = "the result".to_owned();
                continue;
            };
            *name = vector.to_string();
            let contents = quote_spanned!(spot=> #blamed::contents(&#vector));
            let borrowed = quote_spanned!(spot=> #vector.__reborrow());
            before_plain.extend(quote!(#allow let #len = #contents.length();));
            after_plain.extend(
                quote!(#allow { #sink.witness(&mut #launch, #contents.elements_from(#len)) };),
            );
            after_device.extend(quote! {
                // SAFETY: the launch has run on a device.
                #allow { use #private::probes::*; unsafe { #blamed::append(#borrowed, &mut #sink) } };
            });
        }
        after_plain.extend(quote!(#launch.finish();));
        let shadow = lowered.finish(&describer, self.errors);
        let condition = directive.condition.clone().unwrap_or_else(|| parse_quote!(true));
        let (wanted, setting) = (hidden("condition"), hidden("setting"));
        let site = quote_spanned!(at=> ::core::file!(), ::core::line!());
        let start = quote! {
            let #describer = #private::Slot::NEW;
            #allow
            let #wanted: bool = #condition;
            #flush
            #settle_parts
            #sinks
            #copies
            #allow
            let mut #launch = {
                static __OFFLOAD_SITE: #private::LoopSite = #private::LoopSite::new(#site);
                let #list = [#(#captures),*];
                let #setting = #private::Setting { condition: #wanted, #turn, tracked: #tracked };
                // SAFETY: the captures are those that the shadow describes, and the borrow checker
                // lets the plain loop do to them all that a kernel will.
                unsafe { #private::launch(&__OFFLOAD_SITE, #private::describer(#describer), &#list, &#setting) }
            };
        };
        let (uses, shadow) = (self.host_uses(&order, &captured), quote!(#shadow #operands));
        let exits = order.exits;
        Some(Launch {
            start,
            before_plain,
            after_plain,
            after_device,
            shadow,
            settle,
            uses,
            captured,
            exits,
        })
    }

    /// The launch itself brings back what the loop captures, where the host goes on.
    fn host_uses(&self, order: &Order, captured: &[Captured]) -> Option<Stmt> {
        let is_pushed = |place: &Place, meaning: Meaning| {
            let mut vectors = order.sinks.iter().filter_map(|sink| sink.vector.as_ref());
            vectors.any(|it| it.1.is(meaning) && it.0.fields == place.fields)
        };
        let places = order.uses.iter().filter(|(place, meaning)| {
            is_pushed(place, *meaning) || !captured.iter().any(|it| it.contains(*meaning, place))
        });
        let (places, macros): (Vec<_>, _) = (places.map(|it| &it.0).collect(), &order.macros);
        (places.len() + macros.len() > 0)
            .then(|| parse_quote!(let _ = ::core::stringify!(#(#places,)* #(#macros,)*);))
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
        let (private, allow, place) = (private(), allow_unused(), &capture.place);
        let address = match capture.meaning {
            Meaning::Closure(closure) => Place::new(numbered("closure", closure.0)),
            _ => place.clone(),
        };
        let name = self.held_name(capture.meaning, place).map(|value| {
            let name = numbered("held", number as u64);
            before.extend(quote!(#allow let #name = #value;));
            quote!(#name)
        });
        let held = name.clone().filter(|_| self.needs_address(capture.meaning, place));
        let stand_in = StandIn::new(number, &address, held);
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
pub(super) fn with_values(hoisted: Hoisted, first: Option<Stmt>, mut launch: Expr) -> Expr {
    if let Some(first) = first {
        launch = block_of(vec![first, Stmt::Expr(launch, None)]);
    }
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
