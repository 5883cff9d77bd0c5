//! Vectors of vectors, even or ragged.

use super::{Generator, Ty};

impl Generator<'_> {
    pub fn lists(&mut self) -> String {
        let (n, ty, written) = (self.size(260), self.number(), self.ty());
        let a = self.outer("a", format!("Vec<Vec<{ty}>>"), &format!("run.rows({n} + 1)"));
        let out = self.outer("out", format!("Vec<Vec<{written}>>"), &format!("run.rows({n} + 1)"));
        self.keep(&out, &format!("{out}.concat()"));
        let (fixed, key) = (self.parameter("0, 1, 2"), self.gathered("i", "4100"));
        let fixed = if self.hazard(30) { fixed } else { format!("{fixed} % ({n} + 1)") };
        let (outer, inner, place) = match self.vary(&[0, 1, 2, 3]) {
            0 => (
                format!("i in 0..{n}"),
                format!("for j in 0..{out}[i].len()"),
                format!("{out}[i][j]"),
            ),
            1 => (
                format!("(i, row) in {out}.iter_mut().enumerate()"),
                "for (j, x) in row.iter_mut().enumerate()".into(),
                "*x".into(),
            ),
            2 => (
                format!("i in 0..{out}[{fixed}].len()"),
                "for j in 0..2usize".into(),
                format!("{out}[{fixed}][i]"),
            ),
            _ => (
                format!("i in (0..{n}).rev()"),
                format!("for j in 1..{out}[i + 1].len()"),
                format!("{out}[i + 1][j - 1]"),
            ),
        };
        self.scope.values.extend(["i", "j"].map(|name| (name.into(), Ty::Usize)));
        let mut body = String::new();
        for _ in 0..self.rng.u32(1..4) {
            let row = self.vary(&[
                format!("i % {a}.len()"),
                fixed.clone(),
                format!("{key} % {a}.len()"),
                format!("j % {a}.len()"),
            ]);
            let (row, name, literal) = (format!("{a}[{row}]"), self.name("v"), self.literal(ty));
            let value = match self.rng.u32(..4) {
                _ if self.hazard(20) => format!("{row}[j]"),
                0 => format!("{row}.get(j).copied().unwrap_or({literal})"),
                1 => format!("{row}.last().map_or({row}.len() as {ty}, |x| *x)"),
                2 => format!("if j < {row}.len() {{ {row}[j] }} else {{ {literal} }}"),
                _ => {
                    let step = self.scoped(|it| {
                        it.scope.values.extend(["s", "y"].map(|name| (name.into(), ty)));
                        it.expr_within(ty, 2)
                    });
                    format!("{row}.iter().fold({literal}, |s, &y| {step})")
                }
            };
            body += &format!("let {name} = {value};\n");
            self.scope.values.push((name, ty));
        }
        let store = self.assign(&place, written);
        self.offloaded(&format!("for {outer} {{\n{inner} {{\n{body}{store}\n}}\n}}"))
    }
}
