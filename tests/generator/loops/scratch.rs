//! Vectors that live in one iteration.

use super::{Generator, Ty};

impl Generator<'_> {
    pub fn scratch(&mut self) -> String {
        let (n, width, ty) = (self.size(1000), self.size(40), self.integer());
        let (a, out) = (self.input(ty, &format!("{n} * {width}")), self.output(Ty::U64, &n));
        self.index("i", &n);
        self.scope.parallel = 1;
        let row = format!("{a}[i * {width}..(i + 1) * {width}]");
        let start = match self.vary(&[0, 1, 2, 3, 4, 5]) {
            0 => "Vec::new()".into(),
            1 => format!("vec![{}; {width}]", self.expr(ty)),
            2 => format!("{row}.to_vec()"),
            3 => format!("Vec::with_capacity({width})"),
            4 => format!("vec![{}, {}]", self.expr(ty), self.expr(ty)),
            _ => self.with_item(ty, |it| {
                format!("{row}.iter().copied().filter(|&x| {}).collect()", it.condition())
            }),
        };
        let mut body = format!("let mut list: Vec<{ty}> = {start};\n");
        for _ in 0..self.rng.u32(1..5) {
            body += &self.part(|it| it.change_of_list(ty, &row) + "\n").unwrap_or_default();
        }
        let hash = "list.iter().fold(list.len() as u64, |h, &x| h.wrapping_mul(31) ^ x as u64)";
        self.offloaded(&format!("for i in 0..{n} {{\n{body}{out}[i] = {hash};\n}}"))
    }

    /// Writes code that may use an `x`.
    fn with_item(&mut self, ty: Ty, write: impl FnOnce(&mut Self) -> String) -> String {
        self.scoped(|it| {
            it.scope.values.push(("x".into(), ty));
            write(it)
        })
    }

    fn change_of_list(&mut self, ty: Ty, row: &str) -> String {
        let at = format!("{} as usize", self.expr_within(Ty::U8, 1));
        match self.rng.u32(..14) {
            _ if self.hazard(20) => format!("list[{at} % 9] = {};", self.expr(ty)),
            0 => format!("list.push({});", self.expr(ty)),
            1 | 2 => self.with_item(ty, |it| {
                let otherwise = it.pick(&["", "list.pop();", "list.clear();"]);
                format!(
                    "for &x in &{row} {{\nif {} {{ list.push({}); }} else {{ {otherwise} }}\n}}",
                    it.condition(),
                    it.expr(ty)
                )
            }),
            3 => self.with_item(ty, |it| {
                format!("if let Some(x) = list.pop() {{ list.push({}); }}", it.expr(ty))
            }),
            4 => format!("list.truncate({at});"),
            5 => format!("list.extend_from_slice(&{row});"),
            6 => self
                .pick(&[
                    "list.sort();",
                    "list.sort_unstable_by(|a, b| b.cmp(a));",
                    "list.reverse();",
                ])
                .into(),
            7 => format!("list.sort_by_key(|x| x & {});", self.pick(&[1, 6])),
            8 => self.with_item(ty, |it| {
                format!("for slot in &mut list {{ let x = *slot; *slot = {}; }}", it.expr(ty))
            }),
            9 => format!(
                "if let Some(slot) = list.get_mut({at}) {{ *slot = {}; }}",
                self.literal(ty)
            ),
            10 => self.with_item(ty, |it| format!("list.retain(|&x| {});", it.condition())),
            11 => self
                .pick(&[
                    "if let Some((first, rest)) = list.split_first_mut() { *first = rest.last_mut().map(std::mem::take).unwrap_or_default(); }",
                    "if let Some((last, rest)) = list.split_last_mut() { *last = rest.iter().copied().filter(|x| x & 1 == 1).next().unwrap_or_default(); }",
                ])
                .into(),
            12 => self.with_item(ty, |it| {
                format!(
                    "let mut list: Vec<{ty}> = {row}.iter().scan(0{ty}, |held, &x| {{ *held ^= x; ({}).then_some(*held) }}).collect();",
                    it.condition()
                )
            }),
            _ => self.with_item(ty, |it| {
                format!(
                    "let mut list: Vec<{ty}> = list.iter().rev().map(|&x| {}).collect();",
                    it.expr(ty)
                )
            }),
        }
    }
}
