//! Nests of range loops around any statements.

use super::{Generator, Ty};

impl Generator<'_> {
    pub fn nest(&mut self) -> String {
        let levels = self.pick(&[1, 1, 1, 2, 2, 3]);
        let text = self.level(levels, [5000, 130, 20][levels - 1]);
        if self.chance(5) {
            self.function.clauses.push("group(32)".into());
        }
        self.offloaded(&text)
    }

    fn level(&mut self, levels: usize, most: usize) -> String {
        let header = self.range(most);
        self.scope.parallel += 1;
        let label = self.name("'l");
        self.scope.exits.push(format!("continue {label};"));
        let body = if levels == 1 {
            format!("{}\n{}", self.body(4), self.store())
        } else {
            let around = if self.chance(30) { 2 } else { 0 };
            let before = self.statements(around);
            let inner = self.scoped(|generator| generator.level(levels - 1, most));
            format!("{before}{inner}\n{}", self.statements(around))
        };
        format!("{label}: {header}\n{body}\n}}")
    }

    /// The opening of a loop, which brings a new index into scope.
    pub fn range(&mut self, most: usize) -> String {
        let (i, mut n) = (self.name("i"), self.size(most));
        let outer = self.scope.indices.last().map(|index| index.name.clone());
        let opening = |header: String| format!("for {i} in {header} {{");
        let text = match (self.vary(&[0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9]), outer) {
            (1, _) => opening(format!("(0..{n}).rev()")),
            (2, _) => opening(format!("1..{n}.saturating_sub(1)")),
            (3, _) => opening(format!("(1..{n}).step_by({})", self.parameter("1, 2, 3, 50"))),
            (4, _) => opening(format!("(0..{n}).step_by(3).rev()")),
            (5, _) => {
                let text = opening(format!("2..={n}"));
                n = self.outer("n", Ty::Usize, &format!("{n} + 1"));
                text
            }
            (6, _) => {
                let ty = self.pick(&[Ty::I16, Ty::I32, Ty::I64]);
                format!("for s in -3..{n} as {ty} - 3 {{\nlet {i} = (s + 3) as usize;")
            }
            (7, _) => format!("for s in 0..{n} as u32 {{\nlet {i} = s as usize;"),
            (8, Some(outer)) => opening(format!("{outer}..{n}")),
            (9, Some(outer)) => opening(format!("0..{n}.min({outer} + 1)")),
            _ => opening(format!("0..{n}")),
        };
        self.index(&i, &n);
        text
    }
}
