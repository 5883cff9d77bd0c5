//! `routine` on the `impl` of a standard trait that is no operator, and so has no room for companions.

use super::is_routine;
use crate::errors::Errors;
use crate::names::is_among;
use syn::{ImplItem, ItemImpl};

/// These have no method, or only constants that the host evaluates.
const NEEDLESS: &str = "Copy Eq Default Zero One";
const UNCALLABLE: &str = "Clone Ord Hash Debug Display Drop Deref DerefMut AsRef AsMut Into TryFrom \
                          Iterator IntoIterator";

/// Whether `block` is such an `impl`. It is then left as ordinary Rust.
pub(super) fn has_no_companions(block: &mut ItemImpl, errors: &mut Errors) -> bool {
    let Some(name) = block.trait_.as_ref().and_then(|it| it.1.segments.last()) else {
        return false;
    };
    if is_among(UNCALLABLE, &name.ident) {
        let message = format!(
            "a loop cannot call your own `{}`: remove the directive, and give the type a routine of \
             its own",
            name.ident
        );
        errors.at(name.ident.span(), message);
    } else if !is_among(NEEDLESS, &name.ident) {
        return false;
    }
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            is_routine(&mut function.attrs);
        }
    }
    true
}
