//! A name and the fields that lead on from it, such as `self.u`.

use crate::extent::Extent;
use crate::names::plain;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use std::fmt;
use syn::{Expr, Member};

#[derive(Clone)]
pub struct Place {
    pub root: Ident,
    pub fields: Vec<Member>,
}

impl Place {
    pub fn new(root: Ident) -> Place {
        Place { root, fields: Vec::new() }
    }

    pub fn of(expr: &Expr) -> Option<Place> {
        match bare(expr) {
            Expr::Path(path) if path.qself.is_none() => {
                path.path.get_ident().cloned().map(Place::new)
            }
            Expr::Field(access) => {
                let mut place = Place::of(&access.base)?;
                place.fields.push(access.member.clone());
                Some(place)
            }
            _ => None,
        }
    }

    /// The place with only its first `fields`.
    pub fn prefix(&self, fields: usize) -> Place {
        Place { root: self.root.clone(), fields: self.fields[..fields].to_vec() }
    }

    pub fn field_names(&self) -> Vec<String> {
        self.fields.iter().map(member_name).collect()
    }

    pub fn extent(&self) -> Extent {
        Extent::of(self)
    }

    pub fn to_expr(&self) -> Expr {
        syn::parse_quote!(#self)
    }
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => plain(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// The expression without its parentheses, the invisible ones of `macro_rules!` included.
pub fn bare(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Paren(inner) => &inner.expr,
            Expr::Group(inner) => &inner.expr,
            _ => return expr,
        };
    }
}

impl ToTokens for Place {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Place { root, fields } = self;
        tokens.extend(quote!(#root #(.#fields)*));
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", plain(&self.root))?;
        self.field_names().iter().try_for_each(|field| write!(f, ".{field}"))
    }
}
