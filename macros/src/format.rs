//! Reads format strings, and prints expressions as the user would write them.

use proc_macro2::Ident;
use syn::{Expr, LitStr};

/// The variables that a format string takes from its surroundings, each once: `x` and `width` in
/// `"{x:width$}"`. They have the string's hygiene.
pub fn captured_names(format: &LitStr) -> Vec<Ident> {
    let text = format.value();
    let mut names: Vec<Ident> = Vec::new();
    let mut rest = text.as_str();
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(escaped) = after.strip_prefix('{') {
            rest = escaped;
            continue;
        }
        let (inside, after) = after.split_once('}').unwrap_or((after, ""));
        let (argument, options) = inside.split_once(':').unwrap_or((inside, ""));
        let counts = options.rsplit('$').skip(1).map(last_word);
        for word in [argument.trim()].into_iter().chain(counts) {
            if let Some(mut name) = identifier(word)
                && !names.contains(&name)
            {
                name.set_span(format.span());
                names.push(name);
            }
        }
        rest = after;
    }
    names
}

/// `width` in `>0width`.
fn last_word(text: &str) -> &str {
    let word = text.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
    word.trim_start_matches(|c: char| c.is_ascii_digit())
}

fn identifier(word: &str) -> Option<Ident> {
    use syn::ext::IdentExt;
    let is_word = word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_word.then(|| syn::parse::Parser::parse_str(Ident::parse_any, word).ok())?
}

/// An expression on one line, spaced as rustc spaces it in the message of an assertion.
pub fn source_text(expr: &Expr) -> String {
    let Ok(file) = syn::parse2(quote::quote!(const _: () = #expr;)) else { return String::new() };
    let printed = prettyplease::unparse(&file);
    let text = printed.trim_start_matches("const _: () =").trim().trim_end_matches(';');
    let mut line = String::new();
    for part in text.lines().map(str::trim) {
        if part.starts_with([')', ']']) {
            line.truncate(line.trim_end_matches(',').len());
        } else if !(line.is_empty() || line.ends_with(['(', '[']) || part.starts_with('.')) {
            line.push(' ');
        }
        line.push_str(part);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    #[test]
    fn names_come_from_arguments_widths_and_precisions() {
        let format = parse_quote!("{{no}} {} {0:1$} {x:>0width$.digits$e} {x} {é:#06x} {{{last}}}");
        let mut names: Vec<_> = captured_names(&format).iter().map(Ident::to_string).collect();
        names.sort();
        assert_eq!(names, ["digits", "last", "width", "x", "é"]);
    }

    #[test]
    fn source_text_is_spaced_as_rustc_spaces_it() {
        assert_eq!(source_text(&parse_quote!(a[i] > -f(x, 1).abs())), "a[i] > -f(x, 1).abs()");
    }
}
