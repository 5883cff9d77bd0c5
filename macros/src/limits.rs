//! The most that the macro takes on. Each limit lies far above real use.

use crate::errors::Errors;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Brackets within brackets.
const BRACKETS: usize = 96;
/// Tokens of one statement outside any further brackets. It bounds how deep the parser recurses.
const RUN: usize = 2048;
/// Tokens in one item.
const TOKENS: usize = 500_000;
/// Expressions within expressions: a sum of `n` terms is `n` deep.
pub const DEPTH: usize = 512;
/// Expressions in one loop or routine.
pub const EXPRESSIONS: usize = 20_000;
/// Loops within one offloaded loop.
pub const LOOPS: usize = 32;
/// Places outside a loop that it uses.
pub const CAPTURES: usize = 1024;

/// Whether the tokens are safe to parse.
pub fn admit(tokens: &TokenStream, errors: &mut Errors) -> bool {
    let mut open = vec![(tokens.clone().into_iter().peekable(), 0)];
    let mut count = 0;
    while let Some((rest, run)) = open.last_mut() {
        let Some(token) = rest.next() else {
            open.pop();
            continue;
        };
        count += 1;
        *run = if ends_a_run(&token, rest.peek()) { 0 } else { *run + 1 };
        let exceeded = if *run > RUN {
            format!("one expression has more than {RUN} tokens: split it with `let`")
        } else if count > TOKENS {
            format!("this item has more than {TOKENS} tokens: split it into functions")
        } else if open.len() > BRACKETS {
            format!("brackets nest more than {BRACKETS} deep: move the inner code to a function")
        } else {
            if let TokenTree::Group(group) = &token {
                open.push((group.stream().into_iter().peekable(), 0));
            }
            continue;
        };
        errors.at(token.span(), format!("too large for `#[offload]`: {exceeded}"));
        return false;
    }
    true
}

fn ends_a_run(token: &TokenTree, next: Option<&TokenTree>) -> bool {
    match (token, next) {
        (TokenTree::Punct(punct), _) => matches!(punct.as_char(), ';' | ','),
        // A statement, an item or an arm may end in a block.
        (TokenTree::Group(block), Some(next)) if block.delimiter() == Delimiter::Brace => {
            match next {
                TokenTree::Ident(word) => word != "else" && word != "as",
                TokenTree::Punct(punct) => punct.as_char() == '#',
                TokenTree::Literal(_) | TokenTree::Group(_) => true,
            }
        }
        _ => false,
    }
}
