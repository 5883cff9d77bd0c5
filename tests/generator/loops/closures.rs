//! Marked closures, which call each other and travel into the loops of another crate.

use super::Generator;

impl Generator<'_> {
    pub fn closures(&mut self) -> String {
        let (n, ty) = (self.size(5000), self.number());
        let out = self.output(ty, &n);
        self.index("i", &n);
        self.scope.values.push(("x".into(), ty));
        let (mut text, mut last) = (String::new(), None::<String>);
        for _ in 0..self.rng.u32(1..4) {
            let name = self.name("f");
            let body = self.scoped(|it| {
                let mut body = String::new();
                if let Some(last) = &last {
                    body += &format!(
                        "let y = if {} {{ {last}(i, {}) }} else {{ x }};\n",
                        it.condition(),
                        it.expr(ty)
                    );
                    it.scope.values.push(("y".into(), ty));
                }
                if it.chance(30) {
                    body += &format!("if {} {{ return {}; }}\n", it.condition(), it.expr(ty));
                }
                body + &it.expr(ty)
            });
            text +=
                &format!("let {name} = #[offload(routine)] |i: usize, x: {ty}| {{\n{body}\n}};\n");
            last = Some(name);
        }
        let (last, borrow) = (last.unwrap_or_default(), self.vary(&["", "&"]));
        text + &match self.vary(&[0, 1, 2]) {
            0 => format!("replace_each(&mut {out}, {borrow}{last});"),
            1 => format!("replace_twice(&mut {out}, {borrow}{last});"),
            _ => {
                self.offloaded(&format!("for i in 0..{n} {{\n{out}[i] = {last}(i, {out}[i]);\n}}"))
            }
        }
    }
}
