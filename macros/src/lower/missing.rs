//! Words the error for a call whose companion rustc cannot find.
//!
//! Left alone, rustc would name the companion. So the shadow declares a trait with an item of that
//! name which no call can use, and rustc gives the trait's own message instead.

use crate::names::{companion, is_among, object_companion, plain};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

const MARK: &str = "if it is your own, put `#[offload(routine)]` on it or its `impl`, and on its \
                    trait; if not, call it before the loop, or write a routine that does the same";
const FEATURES: &str = "the methods of `glam` 0.30, `half` 2 and `ndarray` 0.17 need the feature of \
                        that name in `offload-rs`";

/// Better ways out, by the name of a method or of a function's type.
const ADVICE: [(&str, &str); 5] = [
    ("clone cmp partial_cmp", "where the type derives it, derive `offload::Value` too"),
    ("as_ptr as_mut_ptr", "a device has no raw pointers: use a reference or an index"),
    (
        "chars bytes to_string String",
        "a device has no strings: before the loop, turn the text into a `Vec` of `u8` or `char`",
    ),
    ("Box Rc Arc", "a device has no heap: keep the value itself in a variable"),
    (
        "HashMap HashSet BTreeMap BTreeSet VecDeque BinaryHeap",
        "the only collection that an iteration can make is a `Vec`: use one in its place",
    ),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Called {
    Method,
    /// A method of a trait object.
    Virtual,
    /// By a path that names its type.
    Associated,
}

/// The calls of one unit.
#[derive(Default)]
pub(super) struct Missing(Vec<Expected>);

struct Expected {
    called: Called,
    name: String,
    item: Ident,
    advice: Vec<&'static str>,
}

impl Missing {
    pub fn expect(&mut self, called: Called, name: &Ident, owner: Option<&Ident>) {
        let key = owner.unwrap_or(name);
        let advice = ADVICE.iter().find(|it| is_among(it.0, key));
        let mut item = if called == Called::Virtual { object_companion } else { companion }(name);
        item.set_span(Span::call_site());
        let known = self.0.iter().position(|it| it.called == called && it.item == item);
        let at = known.unwrap_or_else(|| {
            self.0.push(Expected { called, name: plain(name), item, advice: Vec::new() });
            self.0.len() - 1
        });
        let all = &mut self.0[at].advice;
        all.extend(advice.map(|it| it.1).filter(|it| !all.contains(it)));
    }
}

impl ToTokens for Missing {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(Expected::declaration));
    }
}

impl Expected {
    fn declaration(&self) -> TokenStream {
        let (name, mut notes) = (&self.name, self.advice.clone());
        let (own, message, mark) = match self.called {
            Called::Method => ("is_a_routine", format!("`{name}` on `{{Self}}`"), [MARK, FEATURES]),
            Called::Virtual => (
                "is_a_routine_of_its_trait",
                format!("`{name}` on `{{Self}}`"),
                [
                    "put `#[offload(routine)]` on the trait, and on each `impl` of it",
                    "if the trait is not your own, make the call before the loop",
                ],
            ),
            Called::Associated => {
                ("is_an_associated_routine", format!("`{{Self}}::{name}`"), [MARK, FEATURES])
            }
        };
        notes.extend(mark);
        let message = format!("an offloaded loop can only call routines, and {message} is not one");
        let wording = quote! {
            #[diagnostic::on_unimplemented(message = #message, label = "not a routine", #(note = #notes),*)]
        };
        let (own, item) = (format_ident!("{name}_{own}"), &self.item);
        if self.called == Called::Associated {
            // For `T::name`, rustc takes the trait of `&mut T` if it finds nothing else, and only then
            // sees that `T` lacks it. With a single `impl` it would advise writing `&mut T`.
            let body = quote!(type Function = (); const #item: () = (););
            return quote! {
                #wording trait #own<const K: ::core::primitive::bool> { type Function; const #item: Self::Function; }
                #[diagnostic::do_not_recommend] impl<T: ?::core::marker::Sized> #own<false> for &mut T { #body }
                #[diagnostic::do_not_recommend] impl<T: ?::core::marker::Sized> #own<true> for &mut T { #body }
            };
        }
        // The message is used only if the receiver's very type fails the bound, lifetimes included,
        // and only `&mut self` keeps those.
        quote! {
            #wording trait #own<const K: ::core::primitive::bool> { fn #item(&mut self) {} }
            impl<T: ?::core::marker::Sized + #own<true>> #own<false> for T {}
        }
    }
}
