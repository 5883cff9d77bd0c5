//! A long inner loop for each output: dense and sparse rows, all pairs, and running sums.

use super::{Generator, Ty};

impl Generator<'_> {
    pub fn rows(&mut self) -> String {
        let (n, m) = (self.size(300), self.size(300));
        self.index("i", &n);
        self.scope.parallel = 1;
        let body = match self.rng.u32(..5) {
            0 => self.running(&n, &m),
            1 => self.scatter(&n),
            shape => self.gather(shape, &n, &m),
        };
        self.offloaded(&format!("for i in 0..{n} {{\n{body}\n}}"))
    }

    fn gather(&mut self, shape: u32, n: &str, m: &str) -> String {
        let ty = self.vary(&[Ty::F32, Ty::F32, Ty::F64, Ty::I64]);
        let order = self.vary(&["", "", "#[offload(reduction(+: sum))]\n", "fast_math"]);
        let fill = if order.is_empty() && ty.is_float() { "values" } else { "whole" };
        let mut array =
            |len: &str| self.outer("a", format!("Vec<{ty}>"), &format!("run.{fill}({len})"));
        let (own, other) = (array(n), array(&format!("{m} + 1")));
        let (range, term) = match shape {
            2 => (format!("0..{m}"), format!("({own}[i] - {other}[k]) * {other}[k + 1]")),
            3 => {
                let dense = array(&format!("{n} * {m}"));
                let at = self.vary(&[format!("i * {m} + k"), format!("k * {n} + i")]);
                (format!("0..{m}"), format!("{dense}[{at}] * {other}[k]"))
            }
            _ => {
                let starts = self.outer("starts", "Vec<u32>", &format!("run.offsets({n})"));
                let (len, strays) = (format!("{starts}[{n}] as usize"), self.hazards);
                let values = self.outer("a", format!("Vec<{ty}>"), &format!("run.{fill}({len})"));
                let columns = self.outer(
                    "keys",
                    "Vec<usize>",
                    &format!("run.indices({len}, {m} + 1, {strays})"),
                );
                (
                    format!("{starts}[i] as usize..{starts}[i + 1] as usize"),
                    format!("{values}[k] * {other}[{columns}[k]]"),
                )
            }
        };
        let directive = if order == "fast_math" {
            self.function.clauses.push(order.into());
            ""
        } else {
            order
        };
        let sum = match self.vary(&[0, 0, 1, 2]) {
            1 => format!("let sum = ({range}).map(|k| {term}).sum::<{ty}>() + 1{ty};"),
            style => {
                let skip = if style == 2 { "if k == i { continue; }\n" } else { "" };
                format!(
                    "let mut sum = 1{ty};\n{directive}for k in {range} {{\n{skip}sum += {term};\n}}"
                )
            }
        };
        let out = self.output(ty, n);
        self.scope.values.push(("sum".into(), ty));
        let rest = if order == "fast_math" { String::new() } else { self.statements(1) };
        format!("{sum}\n{out}[i] = sum;\n{rest}")
    }

    /// Each row or column depends on its own earlier elements.
    fn running(&mut self, n: &str, m: &str) -> String {
        let ty = self.number();
        let out = self.output(ty, &format!("{n} * {m}"));
        let (row, here, before) = match self.rng.u32(..3) {
            0 => (String::new(), format!("{out}[i * {m} + k]"), format!("{out}[i * {m} + k - 1]")),
            1 => {
                (String::new(), format!("{out}[k * {n} + i]"), format!("{out}[(k - 1) * {n} + i]"))
            }
            _ => (
                format!("let row = &mut {out}[i * {m}..][..{m}];\n"),
                "row[k]".into(),
                "row[k - 1]".into(),
            ),
        };
        self.index("k", m);
        let combined =
            if ty.is_float() { format!("{before} * 0.5 + ") } else { format!("{before} ^ ") };
        format!("{row}for k in 1..{m} {{\n{here} = {combined}{};\n}}", self.expr(ty))
    }

    /// A true `independent`.
    fn scatter(&mut self, n: &str) -> String {
        let ty = self.ty();
        let places = self.outer("keys", "Vec<usize>", &format!("run.permutation({n} + 9)"));
        let out = self.output(ty, &format!("{n} + 9"));
        self.function.clauses.push("independent".into());
        self.statements(2) + &self.assign(&format!("{out}[{places}[i]]"), ty)
    }
}
