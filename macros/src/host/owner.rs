//! Tells whether a method stands in its type's own `impl`, where a companion may stand beside it.
//!
//! An attribute is not shown what surrounds its item, and a trait's `impl` refuses further items. So
//! this looks at the source before the method. Where that leaves any doubt, there is no companion,
//! and callers treat the method as host code.

use syn::{ItemFn, Visibility};

/// Attributes that leave an `impl` what it is.
const INERT: &str = "allow cfg deny doc expect forbid offload rustfmt warn";

pub(super) fn is_inherent(method: &ItemFn) -> bool {
    // The methods of traits have no visibility.
    !matches!(method.vis, Visibility::Inherited)
        || source_before(method).is_some_and(|it| ends_in_inherent_impl(&it))
}

fn source_before(method: &ItemFn) -> Option<String> {
    let span = method.sig.fn_token.span;
    let (mut source, start) = (std::fs::read_to_string(span.local_file()?).ok()?, span.start());
    let line: usize =
        source.split_inclusive('\n').take(start.line.checked_sub(1)?).map(str::len).sum();
    let at = line + source[line..].char_indices().nth(start.column)?.0;
    // The lines of a documentation test are not those of its file.
    let name = source[at..].strip_prefix("fn")?.trim_start();
    if !name.starts_with('$') && !name.starts_with(&method.sig.ident.to_string()) {
        return None;
    }
    source.truncate(at);
    Some(source)
}

fn ends_in_inherent_impl(mut source: &str) -> bool {
    // For each open bracket and for the text after the last: the tokens since an item could begin.
    let mut levels = vec![Vec::<&str>::new()];
    while let Some(token) = next_token(&mut source) {
        match token {
            "{" | "(" | "[" => levels.push(Vec::new()),
            "}" | ")" | "]" => {
                let (Some(inner), Some(outer)) = (levels.pop(), levels.last_mut()) else {
                    return false;
                };
                let is_inert =
                    inner.first().is_some_and(|name| INERT.split(' ').any(|it| it == *name));
                match outer[..] {
                    _ if token == "}" => outer.clear(),
                    ["#"] | ["#", "!"] if is_inert => outer.clear(),
                    // A repetition in `macro_rules!` may name a trait.
                    [.., "$"] => outer.push("for"),
                    _ => {}
                }
            }
            ";" => levels.last_mut().into_iter().for_each(Vec::clear),
            _ => levels.last_mut().into_iter().for_each(|level| level.push(token)),
        }
    }
    let [around @ .., header, _] = &levels[..] else { return false };
    header.first() == Some(&"impl")
        && !header.iter().take_while(|it| **it != "where").any(|it| *it == "for")
        && around.iter().all(|header| header.last() != Some(&"!"))
}

/// A word or one sign. Comments and literals, which may hold any of those, are left out.
fn next_token<'a>(source: &mut &'a str) -> Option<&'a str> {
    loop {
        *source = source.trim_start();
        let first = source.chars().next()?;
        let word =
            source.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(source.len());
        let hashes = source[word..].len() - source[word..].trim_start_matches('#').len();
        let skipped = if source.starts_with("//") {
            source.find('\n')?
        } else if source.starts_with("/*") {
            comment_length(source)?
        } else if matches!(&source[..word], "r" | "br" | "cr")
            && source[word + hashes..].starts_with('"')
        {
            let (start, end) = (word + hashes + 1, format!("\"{}", "#".repeat(hashes)));
            start + source[start..].find(&end)? + end.len()
        } else if first == '"'
            || source.starts_with("'\\")
            || first == '\'' && source.chars().nth(2) == Some('\'')
        {
            quoted_length(source, first)?
        } else {
            let token;
            (token, *source) = source.split_at(word.max(first.len_utf8()));
            return Some(token);
        };
        *source = &source[skipped..];
    }
}

fn comment_length(source: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        let step = match source.as_bytes().get(at..at + 2)? {
            b"/*" => 1,
            b"*/" => -1,
            _ => 0,
        };
        (depth, at) = (depth + step, at + if step == 0 { 1 } else { 2 });
        if depth == 0 {
            return Some(at);
        }
    }
}

fn quoted_length(source: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    let closes = |letter| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = letter == '\\';
            letter == quote
        }
    };
    Some(source[1..].find(closes)? + 2)
}

#[cfg(test)]
mod tests {
    use super::ends_in_inherent_impl;

    #[test]
    fn only_a_type_s_own_impl_counts() {
        for source in [
            "impl Rod { #[offload] ",
            "#![allow(unused)] mod m { #[cfg(unix)] impl<'a, T> Rod<'a, T> where T: for<'b> Add<&'b T> { fn a() {} ",
            "impl Step for Rod {} /* /* } */ { */ impl Rod { const A: char = '{'; // for }\n",
            r####"impl Rod { fn a() { f("\"}", '\'', r##"}"#"##, b'"') } "####,
            "macro_rules! grid { ($G:ident) => { impl $G { ",
        ] {
            assert!(ends_in_inherent_impl(source), "{source}");
        }
        for source in [
            "",
            "impl Rod {} impl Step for Rod { ",
            "// impl Rod {\ntrait Step { ",
            "#[extension] impl Rod { ",
            "wrapped! { impl Rod { ",
            "macro_rules! m { ($($t:ident)?) => { impl $($t for)? Rod { ",
            "macro_rules! method { () => { ",
        ] {
            assert!(!ends_in_inherent_impl(source), "{source}");
        }
    }
}
