//! Expands one offloaded chain. The user's own chain is its plain loop.

use super::header::Hoisted;
use super::launch::{self, Launch, with_values};
use super::{Host, block_of, finished, take};
use crate::attributes::strip_expr;
use crate::chain::{self, Consumer};
use crate::directive::{Directive, Word};
use crate::errors::Errors;
use crate::lower::{ChainInput, Root, sink};
use crate::names::{Private, allow_all, hidden, located, private};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Item, Stmt, parse_quote, parse_quote_spanned};

/// What becomes of the chains in the code at hand.
#[derive(Clone)]
pub(super) enum Chains {
    Offloaded(Box<Directive>),
    /// They stay on the host, for want of a mark.
    Unmarked,
    /// They stay there under `seq`, or in a closure.
    Kept,
}

/// Whether the expression is the expansion of a chain or a region, which opens with an empty statement.
pub(super) fn is_expansion(expr: &Expr) -> bool {
    matches!(expr, Expr::Block(block)
        if matches!(block.block.stmts.first(), Some(Stmt::Item(Item::Verbatim(it))) if it.is_empty()))
}

impl Host<'_> {
    /// Walks a statement whose directive concerns its chains.
    pub(super) fn with_chains(&mut self, directive: Directive, walk: impl FnOnce(&mut Self)) {
        let chains = if directive.has(Word::Seq) {
            directive.allow_only(&[Word::Seq], "a chain that runs on the host", self.errors);
            Chains::Kept
        } else {
            let allowed = [&Word::MOVEMENTS[..], &Word::LOOP].concat();
            directive.allow_only(&allowed, "an offloaded chain", self.errors);
            Chains::Offloaded(Box::new(directive))
        };
        let outer = std::mem::replace(&mut self.chains, chains);
        walk(self);
        self.chains = outer;
    }

    /// Offloads the expression if it is a chain that should be, and says whether it was.
    pub(super) fn offload_chain(&mut self, expr: &mut Expr) -> bool {
        let (Some(consumer), Expr::MethodCall(call)) = (Consumer::of(expr), &*expr) else {
            return false;
        };
        let directive = match &self.chains {
            Chains::Offloaded(directive) => Directive::clone(directive),
            Chains::Unmarked => {
                self.unmarked_chains.push(call.method.span());
                return false;
            }
            Chains::Kept => return false,
        };
        self.found += 1;
        let level = self.scope.level();
        match self.expand_chain(call.clone(), consumer, directive) {
            Some(expansion) => *expr = expansion,
            None => strip_expr(expr),
        }
        self.scope.leave(level);
        true
    }

    fn expand_chain(
        &mut self,
        mut whole: ExprMethodCall,
        consumer: Consumer,
        mut directive: Directive,
    ) -> Option<Expr> {
        let mut errors = Errors::default();
        if !chain::is_in_place(&whole) {
            chain::check(consumer.items(&mut whole), consumer, &mut errors);
        }
        if !errors.is_empty() {
            self.errors.append(errors);
            return None;
        }
        let (mut hoisted, result) = (Hoisted::new(), hidden("result_type"));
        let (mut statements, own) = self.enter_clauses(&directive);
        self.hoist_source(consumer.items(&mut whole), &mut hoisted);
        let total = first_total(&mut whole, consumer).map(|first| {
            let (name, private) = (self.temporary("the result".to_owned()), private());
            let is_result = consumer != Consumer::Reduce;
            let first =
                if is_result { parse_quote!(#private::tie(#result, #first)) } else { first };
            hoisted.push((name.clone(), first));
            name
        });
        if let (Consumer::Fold, Some(total)) = (consumer, &total) {
            whole.args[0] = parse_quote!(#total);
        }
        self.hoist_clauses(&mut directive, &mut hoisted);
        let parallel = chain::parallel_source(consumer.items(&mut whole)).cloned();
        let call = standard(whole.clone(), consumer, total.as_ref());
        let (total, parallel) = (total.as_ref(), parallel.as_ref());
        let input = ChainInput { consumer, call: &call, total, result: &result, parallel };
        let launch = self.launch(Root::Chain(&input), whole.method.span(), &directive, own)?;
        let Launch { start, after_device, shadow, settle, .. } = &launch;
        // The host makes the item of these again, or runs the rest of the chain.
        let resumes = matches!(
            consumer,
            Consumer::Extreme { .. } | Consumer::Find | Consumer::FindMap | Consumer::Pieces
        );
        let settle = resumes.then_some(settle);
        let (private, allow, outcome, value) =
            (private(), allow_all(), launch::variable(), hidden("value"));
        let plain = plain_value(&whole, &input, &launch);
        let (before, found) = device_value(&whole, &input, self.errors);
        let code = Expr::Verbatim(quote!({
            #start
            let #value = if #outcome.runs_plain() { #plain } else { #before #after_device #settle #allow let #value = { #found }; #value };
            #shadow
            #private::tie(#result, #value)
        }));
        let mut expansion = with_values(hoisted, launch.uses, code);
        if matches!(consumer, Consumer::Fold | Consumer::Combine | Consumer::Pieces) {
            // The type that is expected of a fold reaches its first value before its closure is read.
            let mut choice: syn::ExprIf =
                parse_quote!(if false { #private::tie(#result, #private::any()) } else {});
            if let Some((_, otherwise)) = &mut choice.else_branch {
                **otherwise = block_of(vec![Stmt::Expr(expansion, None)]);
            }
            expansion = Expr::If(choice);
        }
        let slot = finished(quote!(let #result = #private::Slot::NEW;));
        statements.splice(0..0, [finished(TokenStream::new()), slot]);
        statements.push(Stmt::Expr(expansion, None));
        Some(block_of(statements))
    }

    /// The statement that lists the unmarked chains for `OFFLOAD_EXPLAIN`.
    pub(super) fn list_unmarked_chains(&self) -> Option<Stmt> {
        let (private, first) = (private(), *self.unmarked_chains.first()?);
        let lines = self.unmarked_chains.iter().map(|at| at.start().line as u32);
        let file = quote_spanned!(first=> ::core::file!());
        Some(finished(quote!({
            static __OFFLOAD_LISTED: ::core::sync::atomic::AtomicBool =
                ::core::sync::atomic::AtomicBool::new(false);
            #private::unmarked_chains(&__OFFLOAD_LISTED, #file, &[#(#lines),*]);
        };)))
    }
}

/// The first value of a reducing consumer's accumulator.
fn first_total(whole: &mut ExprMethodCall, consumer: Consumer) -> Option<Expr> {
    let at = whole.method.span();
    let private = Private(at);
    Some(match consumer {
        Consumer::Sum => parse_quote_spanned!(at=> #private::no_terms()),
        Consumer::Product => parse_quote_spanned!(at=> #private::no_factors()),
        Consumer::Count => parse_quote!(0usize),
        Consumer::Reduce => parse_quote_spanned!(at=> #private::Seed::empty()),
        Consumer::Fold => take(&mut whole.args[0]),
        Consumer::Combine => chain::first_value(&whole.args[0]),
        Consumer::Pieces => chain::first_value(&chain::folding(whole).args[0]),
        _ => return None,
    })
}

/// The chain as [`ChainInput::call`] wants it.
fn standard(mut call: ExprMethodCall, consumer: Consumer, total: Option<&Ident>) -> ExprMethodCall {
    call.attrs.clear();
    if let Some(name @ ("for_each" | "map_inplace" | "mapv_inplace")) =
        call.method.to_string().strip_prefix("par_")
    {
        call.method = Ident::new(name, call.method.span());
    }
    match consumer {
        Consumer::Extend => std::mem::swap(&mut *call.receiver, &mut call.args[0]),
        Consumer::Pieces => call = chain::folding(&mut call).clone(),
        _ => {}
    }
    if let Expr::Range(range) = &*call.receiver {
        *call.receiver = parse_quote!((#range));
    }
    if matches!(consumer, Consumer::Combine | Consumer::Pieces) {
        call.method = Ident::new("reduce", call.method.span());
    }
    let mut chain = Expr::MethodCall(call);
    if let Expr::MethodCall(call) = &chain
        && chain::parallel_source(&call.receiver).is_some()
    {
        chain::respell(&mut chain);
    }
    let Expr::MethodCall(mut call) = chain else { unreachable!("a consumer stays a method") };
    if matches!(consumer, Consumer::Combine | Consumer::Pieces) {
        call.args[0] = parse_quote!(#total);
    }
    call
}

fn gathering(whole: &ExprMethodCall) -> TokenStream {
    let private = Private(whole.method.span());
    quote_spanned!(private.0=> #private::gathering())
}

/// Runs the user's chain, and leaves its result where `OFFLOAD_CHECK` looks for the device's.
fn plain_value(whole: &ExprMethodCall, input: &ChainInput, launch: &Launch) -> TokenStream {
    let (private, outcome, total) = (private(), launch::variable(), input.total);
    let value = located(&hidden("plain"), whole.method.span());
    let (Launch { before_plain, after_plain, .. }, [first, second]) = (launch, [0, 1].map(sink));
    let (how, mut whole) = (gathering(whole), Expr::MethodCall(whole.clone()));
    strip_expr(&mut whole);
    let shown = |part: TokenStream| quote!((#how.elements)(&#part));
    let run = match input.consumer {
        Consumer::Fold => return quote!(#before_plain #total = #whole; #after_plain #total),
        Consumer::Reduce => quote!(let #value = #total.keep(#whole);),
        Consumer::Collect => {
            let elements = shown(quote!(#value));
            quote!(let #value = #whole; #first.witness(&mut #outcome, #elements);)
        }
        Consumer::Unzip => {
            let [left, right] = [quote!(#value.0), quote!(#value.1)].map(shown);
            quote! {
                let #value: (_, _) = #whole;
                #first.witness(&mut #outcome, #left);
                #second.witness(&mut #outcome, #right);
            }
        }
        _ if total.is_some() => quote! {
            let #value = #whole;
            // SAFETY: nothing but the launch looks at the accumulator again.
            unsafe { #private::witness_total(&mut #outcome, &mut #total, &#value) };
        },
        _ => quote!(let #value = #whole;),
    };
    let emptied = emptied(input);
    quote!(#emptied #before_plain #run #after_plain #value)
}

/// `collect_into_vec` is an `extend` of an empty vector.
fn emptied(input: &ChainInput) -> Option<TokenStream> {
    let vector = input.call.args.first().filter(|_| input.consumer == Consumer::Refill)?;
    Some(quote!(::std::vec::Vec::clear(#vector);))
}

/// What goes before the rest of a device's ending, and then the chain's result.
fn device_value(
    whole: &ExprMethodCall,
    input: &ChainInput,
    errors: &mut Errors,
) -> (Option<TokenStream>, TokenStream) {
    let (private, outcome, total) = (private(), launch::variable(), input.total);
    let (stop, [first, second]) = (quote!(#outcome.stop()), [0, 1].map(sink));
    let how = gathering(whole);
    let as_written = |call: ExprMethodCall| {
        let mut chain = Expr::MethodCall(call);
        strip_expr(&mut chain);
        chain
    };
    let value = match input.consumer {
        Consumer::ForEach | Consumer::Extend | Consumer::Refill => quote!(),
        Consumer::Sum
        | Consumer::Product
        | Consumer::Count
        | Consumer::Fold
        | Consumer::Combine => {
            quote!(#total)
        }
        Consumer::Pieces => {
            let receiver = parse_quote!(#private::one_piece(#total));
            let rest = as_written(ExprMethodCall { receiver, ..whole.clone() });
            quote!(#rest)
        }
        // SAFETY, in these three: the launch has run on a device, with this seed or these sinks.
        Consumer::Reduce => quote!(unsafe { #total.result(#stop) }),
        Consumer::Collect => quote!(unsafe { #first.gather(#how) }),
        Consumer::Unzip => quote!(unsafe { (#first.gather(#how), #second.gather(#how)) }),
        Consumer::Any => quote!(#stop.is_some()),
        Consumer::All => quote!(#stop.is_none()),
        Consumer::Position => stop,
        Consumer::Extreme { .. } | Consumer::Find | Consumer::FindMap => {
            let mut call = input.call.clone();
            chain::only_position(&mut call.receiver, &stop, errors);
            let picked = as_written(call);
            quote!(if #stop.is_some() { #picked } else { ::core::option::Option::None })
        }
    };
    (emptied(input), value)
}
