//! Loops whose headers are iterators over arrays.

use super::{Generator, Ty};

/// An iterator, and the pattern for its items.
type Items = (String, String);

impl Generator<'_> {
    pub fn iterators(&mut self) -> String {
        let (n, ty) = (self.size(5000), self.ty());
        let out = self.output(ty, &n);
        let chunked = self.chance(30);
        let written = match chunked {
            true => format!(
                "{out}.{}({})",
                self.pick(&["chunks_mut", "chunks_exact_mut"]),
                self.parameter("1, 3, 4, 40")
            ),
            false => format!("{out}.iter_mut()"),
        };
        let mut items = self.adapted((written, "to".into()));
        for _ in 0..self.rng.u32(..3) {
            if let Some(other) = self.part(|generator| generator.source(&n)) {
                items = (
                    format!("{}.zip({})", items.0, other.0),
                    format!("({}, {})", items.1, other.1),
                );
            }
        }
        if self.rng.bool() {
            items = (format!("{}.enumerate()", items.0), format!("(i, {})", items.1));
            self.index("i", &n);
            self.scope.parallel = 1;
        }
        let (iterator, pattern) = self.adapted(items);
        let body = if chunked {
            self.scope.values.push(("to[0]".into(), ty));
            let (before, at) = (self.statements(1), self.expr(Ty::Usize));
            let (scattered, each) = (self.assign("to[slot]", ty), self.assign("to[k]", ty));
            format!(
                "{before}let slot = {at} % to.len();\n{scattered}\nfor k in 1..to.len() {{\n{each}\n}}"
            )
        } else {
            self.scope.values.push(("(*to)".into(), ty));
            self.statements(3) + &self.assign("*to", ty)
        };
        self.offloaded(&format!("for {pattern} in {iterator} {{\n{body}\n}}"))
    }

    fn source(&mut self, n: &str) -> Items {
        let (ty, x) = (self.ty(), self.name("x"));
        let a = self.input(ty, &format!("{n} + 2"));
        let (iterator, pattern, value) = match self.rng.u32(..6) {
            0 => (format!("{a}.windows(3)"), x.clone(), format!("{x}[2]")),
            1 => (format!("{a}.chunks(2)"), x.clone(), format!("{x}[{x}.len() - 1]")),
            2 => (format!("{a}.iter().copied()"), x.clone(), x),
            3 => (format!("{a}[1..].iter()"), x.clone(), format!("(*{x})")),
            _ => (format!("{a}.iter()"), format!("&{x}"), x),
        };
        self.scope.values.push((value, ty));
        self.adapted((iterator, pattern))
    }

    fn adapted(&mut self, (iterator, pattern): Items) -> Items {
        let adaptor =
            self.vary(&["", "", "", "", "", ".rev()", ".skip(#)", ".take(70 * #)", ".step_by(#)"]);
        match adaptor.contains('#') {
            true => (iterator + &adaptor.replace('#', &self.parameter("1, 2, 5")), pattern),
            false => (iterator + adaptor, pattern),
        }
    }
}
