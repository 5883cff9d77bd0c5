//! Feeds the macro damaged programs. Whatever it is given, it must answer, and with valid items.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

fn seeds() -> Vec<(TokenStream, TokenStream)> {
    let solver = quote! {
        fn run(&mut self, a: &mut [f32], n: usize) -> f32 {
            let (mut total, mut best) = (0.0, (0.0, 0));
            let at = move |i: usize, j| i * n + j;
            #[offload(data, copy(self.u, a[1..=n]), create(self.v), time_block(4))]
            for step in 0..n {
                let dt = step as f32 * 0.5;
                #[offload(collapse(2), group(8, 4), fast_math, if(n > 2))]
                for y in (1..n - 1).step_by(2).rev() {
                    #[offload(independent)]
                    for x in 1..self.width() {
                        self.v[at(y, x)] = self.u[at(y, x) - 1].max(dt) * -a[y] / K;
                    }
                }
                std::mem::swap(&mut self.u, &mut self.v);
            }
            #[offload(reduction(+: total), reduction(max: best), present(a))]
            'all: for (i, (&x, y)) in a.iter().zip(&mut self.u).enumerate() {
                let Some([p, .., q]) = table.get(i) else { continue 'all };
                total += x * y.sqrt() + (0..3).map(|k| k as f32).sum::<f32>();
                if x > best.0 { best = (x, i) }
                #[offload(atomic)]
                bins[*p as usize] += 1;
                (*y, _) = match (i % 3, q) { (0 | 1, Kind::A) if x > 0.0 => (1.0, 2), n @ _ => f(n) };
                assert!(x >= 0.0, "{x:>n$} {}", Point { x, ..ORIGIN }.x);
                while let None = T::from(1u8) { break }
            }
            total
        }
    };
    let routine = quote! {
        impl<T: Value> Add<T> for Pair<T> {
            type Output = Self;
            fn add(mut self, Pair(x, y): Self) -> Self::Output {
                let z;
                #[cfg(feature = "a")]
                if matches!(x, -1..=4) { return Self(x, y.checked_add(1)?); }
                z = 'found: loop { assert_eq!(x, y); break 'found [self.0; 4]; };
                z[0].expect("some")
            }
        }
    };
    vec![(quote!(copyin(a), copyout(self.v)), solver), (quote!(routine), routine)]
}

fn leaves(tokens: TokenStream, all: &mut Vec<TokenTree>) {
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            leaves(group.stream(), all);
        }
        all.push(token);
    }
}

/// Drops, doubles, replaces or brackets about one token in `odds`.
fn damage(
    tokens: TokenStream,
    spare: &[TokenTree],
    odds: u32,
    rng: &mut fastrand::Rng,
) -> TokenStream {
    let mut damaged = TokenStream::new();
    for mut token in tokens {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), damage(group.stream(), spare, odds, rng)).into();
        }
        let same_kind =
            |other: &&TokenTree| std::mem::discriminant(*other) == std::mem::discriminant(&token);
        let other = spare.iter().cycle().skip(rng.usize(..spare.len())).find(same_kind).cloned();
        match rng.u32(..odds * 6) {
            0 => {}
            1 => damaged.extend([token.clone(), token]),
            2 => {
                damaged.extend([TokenTree::from(Group::new(Delimiter::Parenthesis, token.into()))])
            }
            3..=5 => damaged.extend(other),
            _ => damaged.extend([token]),
        }
    }
    damaged
}

#[test]
fn damaged_input_gets_an_answer() {
    let rounds = std::env::var("OFFLOAD_FUZZ_ROUNDS").map_or(600, |text| text.parse().unwrap());
    let (mut rng, mut spare, mut lowered) = (fastrand::Rng::with_seed(7), Vec::new(), 0);
    seeds().into_iter().for_each(|(clauses, item)| leaves(quote!(#clauses #item), &mut spare));
    for (clauses, item) in seeds().into_iter().cycle().take(rounds) {
        let (clauses, item) =
            (damage(clauses, &spare, 30, &mut rng), damage(item, &spare, 150, &mut rng));
        let valid = syn::parse2::<syn::Item>(item.clone()).is_ok();
        let input = format!("#[offload({clauses})] {item}");
        let expand = std::panic::AssertUnwindSafe(|| crate::attribute::expand(clauses, item));
        let output = std::panic::catch_unwind(expand).unwrap_or_else(|_| panic!("on {input}"));
        lowered += usize::from(output.to_string().contains("describer"));
        if valid && let Err(error) = syn::parse2::<syn::File>(output) {
            panic!("{error}, on {input}");
        }
    }
    assert!(lowered * 10 > rounds, "only {lowered} inputs got as far as the lowering");
}

#[test]
fn limits_refuse_at_once() {
    let in_loop = |body: String| format!("fn f(a: &mut [u8]) {{ for i in 0..9 {{ {body} }} }}");
    let many = |count: usize, piece: fn(usize) -> String| (0..count).map(piece).collect::<String>();
    let cases = [
        (format!("{}1{};", "(".repeat(200), ")".repeat(200)), "brackets nest"),
        (format!("a[i] = 1{};", "+1".repeat(100_000)), "one expression has more"),
        (format!("a[i] = 1{};", "+1".repeat(600)), "expressions nest"),
        ("();".repeat(260_000), "this item has more"),
        ("a[i] = i + 1;".repeat(4000), "at most 20000 expressions"),
        (format!("{}{}", "for j in 0..2 {".repeat(40), "}".repeat(40)), "loops nest"),
        (many(1100, |k| format!("a[i] = a.f{k};")), "outer values"),
    ];
    for (body, refusal) in cases {
        let item = in_loop(body);
        // rustc gives a macro a stack of this size.
        let thread = std::thread::Builder::new().stack_size(8 << 20);
        let expand = move || crate::attribute::expand(quote!(), item.parse().unwrap()).to_string();
        let output = thread.spawn(expand).unwrap().join().unwrap();
        assert_eq!(output.matches("compile_error").count(), 1, "{refusal}");
        assert!(output.contains(refusal), "{refusal}");
    }
}
