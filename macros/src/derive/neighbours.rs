//! The standard traits that a type derives beside `Value`.
//!
//! rustc hides `#[derive]` from a derive macro, and no bound tells a derived `==` from one that is
//! written by hand. So the lines above the type are read from its file.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::{Meta, Path, Token};

/// `None` if the source does not show it, as for a type that a macro names.
pub(super) fn derived_by(name: &Ident) -> Option<Vec<String>> {
    let text = std::fs::read_to_string(name.span().local_file()?).ok()?;
    let start = name.span().start();
    derived_before(&text, start.line, start.column, &name.to_string())
}

fn derived_before(text: &str, line: usize, column: usize, name: &str) -> Option<Vec<String>> {
    let lines: Vec<_> = text.lines().take(line).collect();
    let (own, above) = lines.split_last().filter(|_| lines.len() == line)?;
    let (head, rest) = own.split_at(own.char_indices().nth(column)?.0);
    rest.starts_with(name).then_some(())?;
    let ends_item = |line: &&str| {
        let code = line.split("//").next().unwrap_or(line).trim_end();
        code.ends_with(['{', '}', ';'])
    };
    let first = above.iter().rposition(ends_item).map_or(0, |at| at + 1);
    let tokens: TokenStream = format!("{}\n{head}", above[first..].join("\n")).parse().ok()?;
    let mut tokens: Vec<_> = tokens.into_iter().collect();
    tokens
        .pop_if(|it| matches!(it, TokenTree::Ident(word) if word == "struct" || word == "enum"))?;
    tokens.pop_if(
        |it| matches!(it, TokenTree::Group(scope) if scope.delimiter() == Delimiter::Parenthesis),
    );
    tokens.pop_if(|it| matches!(it, TokenTree::Ident(word) if word == "pub"));
    let mut derived = Vec::new();
    while let [.., TokenTree::Punct(hash), TokenTree::Group(attribute)] = &tokens[..]
        && hash.as_char() == '#'
    {
        derived.extend(listed(attribute.stream()));
        tokens.truncate(tokens.len() - 2);
    }
    Some(derived)
}

/// Under `cfg_attr`, a trait may as well be written by hand.
fn listed(attribute: TokenStream) -> Vec<String> {
    let paths = match syn::parse2(attribute) {
        Ok(Meta::List(list)) if list.path.is_ident("derive") => list
            .parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)
            .unwrap_or_default(),
        _ => return Vec::new(),
    };
    let is_standard = |path: &&Path| {
        path.segments.len() == 1 || ["std", "core"].iter().any(|it| path.segments[0].ident == it)
    };
    paths
        .iter()
        .filter(is_standard)
        .filter_map(|path| Some(path.segments.last()?.ident.to_string()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_attributes_of_the_type_itself_count() {
        let derived = |text: &str| {
            let (line, column) = (text.lines().count(), text.lines().last()?.find("It")?);
            derived_before(text, line, column, "It").map(|names| names.join(" "))
        };
        let text = "#[derive(Eq)]\nstruct A; // x\n/// a;\n#[derive(Clone,\n  /* Ord, */ other::PartialEq)]\n\
                    // #[derive(Hash)]\n#[cfg_attr(a, derive(Ord))]\n#[derive(std::cmp::PartialOrd)]\npub(crate) enum It {";
        assert_eq!(derived(text).as_deref(), Some("PartialOrd Clone"));
        assert_eq!(derived("/*\n;\n#[derive(Eq)]\n*/\nstruct It;").as_deref(), Some(""));
        assert_eq!(derived("#[derive(Eq)]\nmake!(It);"), None);
    }
}
