//! Whole programs: functions and methods that pass arrays on, with regions, loops and host code.
//!
//! A panic is caught, and the arrays are compared after it too. So a loop that may fault writes only
//! to an array that is not compared.

use super::Generator;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Slice,
    Vec,
    Array,
}

#[derive(Clone)]
struct Array {
    /// It can be indexed, and have methods called on it.
    place: String,
    /// The same without the reference, if it is one.
    owner: String,
    kind: Kind,
}

#[derive(Clone)]
enum Callee {
    Function(String, [Kind; 2]),
    Method(String),
}

/// What the function being written may use. It also has the numbers `k`, `seen` and `level`.
#[derive(Clone)]
struct Frame {
    arrays: Vec<Array>,
    callees: Vec<Callee>,
    is_offloaded: bool,
    is_method: bool,
    depth: u32,
}

const PRELUDE: &str = "\
struct Model { u: Vec<u32>, v: Vec<u32>, w: offload::Array<u32>, x: offload::Array<u32>, keys: Vec<u32>, junk: Vec<u32>, count: u32 }
fn digest(a: &[u32]) -> u32 { a.iter().fold(0, |all, v| all.rotate_left(1) ^ v) }";

/// Each has the name by which it is called.
const HELPERS: [(&str, &str); 2] = [("stir", STIR), ("tail", TAIL)];

const STIR: &str = "\
trait Stirs { fn stir(&mut self, k: u32); }
impl Stirs for [u32] {
#[offload]
fn stir(&mut self, k: u32) {
for v in self.iter_mut() { *v = v.rotate_left(7) ^ k; }
}
}";

const TAIL: &str = "\
#[offload]
fn tail(a: &mut [u32]) -> &mut [u32] {
for v in a.iter_mut() { *v ^= 5; }
let half = a.len() / 2;
&mut a[half..]
}";

impl Kind {
    fn parameter(self) -> &'static str {
        match self {
            Kind::Slice => "&'a mut [u32]",
            Kind::Vec => "&mut Vec<u32>",
            Kind::Array => "&mut offload::Array<u32>",
        }
    }
}

impl Frame {
    fn directive(&self, clauses: &str) -> String {
        match (self.is_offloaded, clauses) {
            (false, _) => String::new(),
            (true, "") => "#[offload]\n".into(),
            (true, _) => format!("#[offload({clauses})]\n"),
        }
    }
}

/// The last item, and those before it that it leads to. Any other would only take time to compile.
fn reached(mut items: Vec<(String, String)>) -> String {
    let mut text = items.pop().expect("there is an entry point").1;
    for (name, item) in items.into_iter().rev() {
        if text.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == name) {
            text = format!("{item}\n{text}");
        }
    }
    text
}

impl Generator<'_> {
    pub fn programs(&mut self) -> String {
        let mut items = HELPERS.map(|(name, text)| (name.to_owned(), text.to_owned())).to_vec();
        let mut callees = Vec::new();
        for _ in 0..self.rng.u32(1..4) {
            let kinds = [(); 2].map(|()| {
                self.pick(&[Kind::Slice, Kind::Slice, Kind::Slice, Kind::Vec, Kind::Array])
            });
            let array = |(name, kind): (&str, _)| Array {
                place: name.into(),
                owner: format!("*{name}"),
                kind,
            };
            let arrays = ["a", "b"].into_iter().zip(kinds).map(array).collect();
            let (name, [a, b]) = (self.name("function"), kinds.map(Kind::parameter));
            let is_offloaded = self.chance(85);
            let frame = Frame {
                arrays,
                callees: callees.clone(),
                is_offloaded,
                is_method: false,
                depth: 0,
            };
            let head = format!("{name}<'a>(mut a: {a}, mut b: {b}");
            items.push((name.clone(), self.program_function(&head, &frame)));
            callees.push(Callee::Function(name, kinds));
        }
        let methods = self.rng.u32(1..4);
        for number in 1..=methods {
            let array = |(name, kind)| Array {
                place: format!("self.{name}"),
                owner: format!("self.{name}"),
                kind,
            };
            let arrays =
                [("u", Kind::Vec), ("v", Kind::Vec), ("w", Kind::Array), ("x", Kind::Array)];
            let (is_last, arrays) = (number == methods, arrays.map(array).to_vec());
            let name = if is_last { "drive".into() } else { self.name("method") };
            let is_offloaded = is_last || self.chance(85);
            let frame =
                Frame { arrays, callees: callees.clone(), is_offloaded, is_method: true, depth: 0 };
            let method = self.program_function(&format!("{name}(&mut self"), &frame);
            items.push((name.clone(), format!("impl Model {{\n{method}\n}}")));
            callees.push(Callee::Method(name));
        }
        let items = reached(items);
        format!(
            "{PRELUDE}
{items}
let n = run.size(4099) + 24;
let keys = run.indices(n, 4, false).into_iter().map(|key| key as u32);
let mut model = Model {{ u: run.values(n), v: run.values(n), w: run.values::<u32>(n).into(), x: offload::Array::filled(n + 1, 3), keys: Vec::from_iter(keys), junk: vec![0; n], count: 0 }};
let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| model.drive(3)));
let said = result.map_err(|fault| fault.downcast_ref::<String>().cloned());
run.keep(\"the result\", format!(\"{{said:?}} {{}}\", model.count).as_bytes());
run.keep(\"u\", &model.u);
run.keep(\"v\", &model.v);
run.keep(\"w\", &model.w);
run.keep(\"x\", &model.x);"
        )
    }

    fn program_function(&mut self, head: &str, frame: &Frame) -> String {
        let mut body = self.program_block(frame);
        if head.starts_with("drive") {
            let region = if self.chance(85) { "data" } else { "seq" };
            body = format!(
                "{body}\n#[offload({region})]\nfor k in 0..3 {{\n{}\n}}",
                self.program_block(frame)
            );
        }
        let (mark, first) = (frame.directive(""), &frame.arrays[0].place);
        if !body.contains("#[offload]\nfor") {
            // This loop never runs. It keeps the function's other loops and chains on the host.
            body += &format!("\nif k == 1000 {{\n{mark}for i in 0..1 {{ {first}[i] = 0; }}\n}}");
        }
        format!(
            "{mark}fn {head}, k: u32) -> u32 {{
let mut seen = k;
let mut level = 1.0f64;
{body}
seen ^ level.to_bits() as u32
}}"
        )
    }

    fn program_block(&mut self, frame: &Frame) -> String {
        let count = self.rng.u32(2..if frame.depth == 0 { 6 } else { 4 });
        let statements = (0..count).filter_map(|_| self.part(|it| it.program_statement(frame)));
        statements.collect::<Vec<_>>().join("\n")
    }

    fn two_arrays(&mut self, frame: &Frame) -> [Array; 2] {
        let mut arrays = frame.arrays.clone();
        self.rng.shuffle(&mut arrays);
        [arrays[0].clone(), arrays[1].clone()]
    }

    fn program_statement(&mut self, frame: &Frame) -> String {
        let inner = Frame { depth: frame.depth + 1, ..frame.clone() };
        match self.rng.u32(..if frame.depth < 2 { 20 } else { 17 }) {
            0..3 => self.neighbours(frame),
            3..5 => self.feeding_sum(frame),
            5 if frame.is_method => self.checked_gather(frame),
            5..11 => self.program_call(frame),
            11..17 => self.host_code(frame),
            17 => format!("{}{{\n{}\n}}", frame.directive("data"), self.program_block(&inner)),
            18 => {
                let directive = frame.directive(self.pick(&["seq", "data"]));
                format!("{directive}for k in k..k + 2 {{\n{}\n}}", self.program_block(&inner))
            }
            _ => format!("if seen % 3 > 0 {{\n{}\n}}", self.program_block(&inner)),
        }
    }

    /// A few loops over one range. Some may fuse, and some read what another iteration writes.
    fn neighbours(&mut self, frame: &Frame) -> String {
        let ([a, b], n) = (self.two_arrays(frame), self.name("n"));
        let mut text = format!("let {n} = {}.len().min({}.len());", a.place, b.place);
        for _ in 0..self.rng.u32(1..4) {
            let (to, from) =
                if self.chance(50) { (&a.place, &b.place) } else { (&b.place, &a.place) };
            let body = match self.rng.u32(..6) {
                0 => format!("{to}[i] = {from}[{n} - 1 - i] ^ k;"),
                1 => format!("{to}[i] = {from}[i] >> 1;"),
                2 => format!("if {from}[i] % 2 == 0 {{ {to}[i] ^= seen; }}"),
                3 => format!("{to}[i] ^= (level * 0.5) as u32;"),
                _ => format!("{to}[i] = {to}[i].rotate_left(3) ^ {from}[i] ^ i as u32;"),
            };
            let between =
                self.pick(&["", "", "", "seen = seen / 2 + k % 8;", "level = level * 0.5 + 1.0;"]);
            let end = if self.chance(20) { format!("{to}.len().min({n})") } else { n.clone() };
            text += &format!("\n{between}\n{}for i in 0..{end} {{ {body} }}", frame.directive(""));
        }
        text
    }

    /// The terms are small whole numbers, so the sum is exact in any order.
    fn feeding_sum(&mut self, frame: &Frame) -> String {
        let ([a, b], sum, scale) = (self.two_arrays(frame), self.name("sum"), self.name("scale"));
        let (a, b, mark) = (a.place, b.place, frame.directive(""));
        let each = format!("for i in 0..{a}.len()");
        let reduce = match self.rng.u32(..3) {
            0 => format!("{mark}let {sum}: f64 = {a}.iter().map(|v| f64::from(v % 8)).sum();"),
            1 => {
                let clause = frame.directive(&format!("reduction(max: {sum})"));
                format!(
                    "let mut {sum} = level;\n{clause}{each} {{ {sum} = {sum}.max(f64::from({a}[i] % 999)); }}"
                )
            }
            _ => {
                let clause = frame.directive(&format!("reduction(+: {sum})"));
                format!(
                    "let mut {sum} = 2.0f64;\n{clause}{each} {{ {sum} += f64::from({a}[i] % 8); }}"
                )
            }
        };
        let before = if self.chance(40) {
            format!("{mark}{each} {{ {a}[i] ^= k; }}")
        } else {
            String::new()
        };
        let formula = self.pick(&[
            "SUM",
            "SUM / 3.0 + level",
            "(SUM + k as f64).sqrt()",
            "-SUM.max(level) * -2.0",
            "SUM.floor()",
        ]);
        let after = self.pick(&[
            "",
            "level = SCALE;",
            "level += SCALE * 0.25;",
            "seen ^= SCALE as u32;",
            "std::mem::swap(&mut level, &mut { SCALE });",
            "seen ^= digest(&[{ level = SCALE; 1 }, level as u32]);",
            "if SCALE > 40.0 { level = 3.0; }",
        ]);
        let (formula, after) = (formula.replace("SUM", &sum), after.replace("SCALE", &scale));
        format!(
            "{before}\n{reduce}\nlet {scale} = {formula};
{mark}for i in 0..{b}.len() {{ {b}[i] ^= ({scale} * f64::from({b}[i] % 4)) as u32; }}\n{after}"
        )
    }

    /// The keys are good at first, and host code or a loop may spoil one.
    fn checked_gather(&mut self, frame: &Frame) -> String {
        let ([a, _], mark) = (self.two_arrays(frame), frame.directive(""));
        let spoil = match self.hazard(50).then(|| self.chance(50)) {
            None => String::new(),
            Some(true) => "if k == 2 { self.keys[5] = 99_999; }".into(),
            Some(false) => {
                format!("if k == 2 {{\n{mark}for i in 6..8 {{ self.keys[i] += 99_999; }}\n}}")
            }
        };
        format!(
            "{spoil}\n{mark}for i in 0..self.keys.len() {{ self.junk[i] = {}[self.keys[i] as usize]; }}
self.count ^= self.junk[k as usize];",
            a.place
        )
    }

    fn program_call(&mut self, frame: &Frame) -> String {
        let Some(callee) = self.rng.choice(&frame.callees) else { return self.neighbours(frame) };
        let [a, b] = self.two_arrays(frame);
        let k = self.pick(&["k", "k", "seen % 5", "{ level += 1.0; k }"]);
        let call = match callee {
            Callee::Method(name) if self.chance(25) => format!("Model::{name}(self, {k})"),
            Callee::Method(name) => format!("self.{name}({k})"),
            Callee::Function(name, kinds) => {
                let (Some(x), Some(y)) = (self.argument(&a, kinds[0]), self.argument(&b, kinds[1]))
                else {
                    return self.host_code(frame);
                };
                match self.rng.u32(..10) {
                    0 => {
                        let types = kinds.map(Kind::parameter).join(", ").replace("'a", "'p");
                        format!("({name} as for<'p> fn({types}, u32) -> u32)({x}, {y}, {k})")
                    }
                    1 => format!("(|| {name}({x}, {y}, k))()"),
                    _ => format!("{name}({x}, {y}, {k})"),
                }
            }
        };
        match self.rng.u32(..5) {
            0 => format!("seen ^= {}[0] ^ {call} ^ {}[0];", a.place, b.place),
            1 => format!("seen ^= {call} ^ digest(&{});", a.owner),
            2 => format!("{call};"),
            _ => format!("seen ^= {call};"),
        }
    }

    fn argument(&mut self, Array { place, owner, kind }: &Array, wanted: Kind) -> Option<String> {
        match wanted {
            Kind::Slice if self.chance(35) => {
                Some(format!("&mut {place}[if k < 2 {{ 0 }} else {{ 1 }}..]"))
            }
            Kind::Slice => Some(format!("&mut {owner}")),
            _ => (*kind == wanted).then(|| format!("&mut {owner}")),
        }
    }

    fn host_code(&mut self, frame: &Frame) -> String {
        let [first, second] = self.two_arrays(frame);
        let (a, owner, at) = (&first.place, &first.owner, self.name("at"));
        let (can_grow, are_alike) = (first.kind != Kind::Slice, first.kind == second.kind);
        let index = format!("let {at} = seen as usize % {a}.len();\n");
        match self.rng.u32(..16) {
            0 => format!("{index}{a}[{at}] ^= k + 1;"),
            1 => format!("{index}seen ^= {a}[{at}] ^ digest(&{a}[{at}..]);"),
            2 => format!("{index}{a}[..{at}].reverse();"),
            3 => format!("seen ^= digest(&{owner});"),
            4 => format!("let {at} = &mut {owner};\n{at}[0] ^= seen;"),
            5 => format!("let {at} = tail(&mut {owner});\n{at}[0] ^= digest({at});"),
            6 => format!("{a}.stir(k);"),
            7 => format!(
                "std::thread::scope(|scope| drop(scope.spawn(|| {a}[0] ^= digest(&{owner}))));"
            ),
            8 => format!(
                "let {at} = {a}.len() / 2;\nlet (low, high) = {a}.split_at_mut({at});\ntail(high)[0] ^= low[0];"
            ),
            9 | 10 if are_alike && can_grow => {
                format!("std::mem::swap(&mut {owner}, &mut {});", second.owner)
            }
            9 | 10 if are_alike => format!("std::mem::swap(&mut {a}, &mut {});", second.place),
            11 if can_grow => format!("{a}.push(seen);"),
            12 if can_grow => format!("{a}.resize(24 + seen as usize % 300, k);"),
            13 if can_grow => {
                format!("{owner} = FromIterator::from_iter({a}.iter().rev().copied());")
            }
            14 if self.hazard(70) => "assert!(k != 2 || seen % 2 == 0, \"it saw {seen}\");".into(),
            15 if frame.depth > 0 => "if seen % 4 == 0 { return seen; }".into(),
            _ => format!("{index}{a}[{at}] = {}[0];", second.place),
        }
    }
}
