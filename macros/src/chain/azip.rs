//! `ndarray`'s `azip!`, as the chain that it stands for.

use crate::attributes::is_directive;
use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Macro, Pat, Stmt, Token, parenthesized, parse_quote_spanned};

/// The chain, if this is `azip!` or `par_azip!`.
pub fn zipped(call: &Macro) -> Option<Expr> {
    let name = &call.path.segments.last()?.ident;
    let consumer =
        [("azip", "for_each"), ("par_azip", "par_for_each")].into_iter().find(|it| name == it.0)?.1;
    let (at, consumer) = (name.span(), Ident::new(consumer, name.span()));
    let parse = |input: ParseStream| {
        let (header, mut patterns, mut producers) =
            (parenthesized_by(input)?, Vec::new(), Vec::<Expr>::new());
        let is_indexed = header.fork().parse::<Ident>().is_ok_and(|it| it == "index")
            && !header.peek2(Token![in]);
        if is_indexed {
            header.parse::<Ident>()?;
            patterns.push(Pat::parse_single(&header)?);
            header.parse::<Token![,]>()?;
        }
        while !header.is_empty() {
            patterns.push(Pat::parse_single(&header)?);
            header.parse::<Token![in]>()?;
            producers.push(header.parse()?);
            header.parse::<Option<Token![,]>>()?;
        }
        Ok((is_indexed, patterns, producers, input.parse::<Expr>()?))
    };
    let (is_indexed, patterns, producers, body) = call.parse_body_with(parse).ok()?;
    let (start, (first, rest)) =
        (Ident::new(if is_indexed { "indexed" } else { "from" }, at), producers.split_first()?);
    // The user's import of the macro stays in use.
    let (path, allow) = (&call.path, crate::names::allow_all());
    let body = quote::quote!({ #allow use #path as _; #body });
    Some(
        parse_quote_spanned!(at=> ::ndarray::Zip::#start(#first) #(.and(#rest))*.#consumer(|#(#patterns),*| #body)),
    )
}

fn parenthesized_by(input: ParseStream) -> syn::Result<syn::parse::ParseBuffer> {
    let inside;
    parenthesized!(inside in input);
    Ok(inside)
}

/// Which of the statements that call the macro become chains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zips {
    Directed,
    All,
}

pub fn expand_zips(body: &mut syn::Block, mut which: Zips) {
    which.visit_block_mut(body);
}

impl VisitMut for Zips {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        let (attributes, call, semicolon): (&Vec<Attribute>, _, _) = match &*statement {
            Stmt::Macro(it) => (&it.attrs, &it.mac, it.semi_token.or(Some(Default::default()))),
            Stmt::Expr(Expr::Macro(it), semicolon) => (&it.attrs, &it.mac, *semicolon),
            _ => return visit_mut::visit_stmt_mut(self, statement),
        };
        if (*self == Zips::All || attributes.iter().any(is_directive))
            && let Some(Expr::MethodCall(chain)) = zipped(call)
        {
            *statement = Stmt::Expr(
                Expr::MethodCall(syn::ExprMethodCall { attrs: attributes.clone(), ..chain }),
                semicolon,
            );
        }
    }
}
