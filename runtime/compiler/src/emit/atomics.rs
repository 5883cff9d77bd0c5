//! Atomic updates of every type, and the update of the fault record.

use super::Writer;
use super::expression::Expr;
use super::types::stored;
use crate::ir::{Address, Atom, Combine, Comparison};
use crate::kernel::fault_layout;
use crate::scalar::Scalar;

impl Writer<'_> {
    /// A call that makes the update, and gives the old value.
    pub(super) fn atomic(&mut self, address: Address, combine: Combine, value: Atom) -> String {
        let ty = self.symbols.ty(value);
        if ty.size() == 8 {
            self.preamble.extensions.insert("cl_khr_int64_base_atomics");
        }
        let function = self.built_in(combine, ty).unwrap_or_else(|| {
            let space = self.space(address.buffer);
            let name = format!("{}_{ty}_{space}", verb(combine));
            let [held, value] = ["held", "value"].map(|name| match Expr::tight(name.into()) {
                name if self.is_narrow(ty) => self.opaque(name, 1),
                name => name,
            });
            let next = combined(combine, ty, held, value);
            let text = by_exchange(&name, space, combine, ty, &next, self.target.nvidia);
            self.preamble.definitions.insert(name.clone(), text);
            name
        });
        format!("{function}({}, {})", self.pointer(address, stored(ty)), self.atom(value).text)
    }

    fn built_in(&mut self, combine: Combine, ty: Scalar) -> Option<String> {
        let operation = match combine {
            _ if !ty.is_integer() || ty.size() < 4 => return None,
            Combine::Replace(Comparison::Lt | Comparison::Le) => Combine::Min,
            Combine::Replace(Comparison::Gt | Comparison::Ge) => Combine::Max,
            Combine::Mul | Combine::Replace(_) => return None,
            _ => combine,
        };
        if ty.size() == 8 && operation != Combine::Add {
            // The target promises only the base set, and NVIDIA has both.
            if !self.target.nvidia {
                return None;
            }
            self.preamble.extensions.insert("cl_khr_int64_extended_atomics");
        }
        Some(format!("{}_{}", family(ty), verb(operation)))
    }

    /// Replaces the record's words from the check's number on, unless it holds an earlier fault.
    pub(super) fn record_fault(&mut self, words: &[Atom]) {
        let record = self.buffer(self.fault.expect("a kernel that checks has a record"));
        // NVIDIA's `mem_fence` orders accesses for the work-group only.
        let fence = if self.target.nvidia {
            r#"asm volatile("membar.gl;" ::: "memory")"#
        } else {
            "mem_fence(CLK_GLOBAL_MEM_FENCE)"
        };
        let (lock, check) = (fault_layout::LOCK, fault_layout::CHECK);
        let (key, step) = (fault_layout::KEY, fault_layout::STEP);
        let text = format!(
            "\
ulong fault_word(volatile global uint* record, int at)
{{
    return upsample(atomic_or(record + 2 * at + 1, 0u), atomic_or(record + 2 * at, 0u));
}}

// Whoever takes the lock gives it back in the same round, so items in lockstep cannot starve.
void record_fault(volatile global uint* record, const ulong* own, int words)
{{
    for (bool done = false; !done;) {{
        if (atomic_cmpxchg(record + {lock}, 0u, 1u) == 0u) {{
            {fence};
            ulong key = fault_word(record, {key}), step = fault_word(record, {step});
            if (fault_word(record, {check}) == 0 || own[1] < key || (own[1] == key && own[2] < step)) {{
                for (int k = 0; k < words; k++) {{
                    atomic_xchg(record + 2 * ({check} + k), (uint)own[k]);
                    atomic_xchg(record + 2 * ({check} + k) + 1, (uint)(own[k] >> 32));
                }}
            }}
            {fence};
            atomic_xchg(record + {lock}, 0u);
            done = true;
        }}
    }}
}}
"
        );
        self.preamble.definitions.insert("record_fault".into(), text);
        let own: Vec<_> = words.iter().map(|&word| self.atom(word).text).collect();
        self.put(format!("ulong own_fault[] = {{{}}};", own.join(", ")));
        self.put(format!("record_fault({record}, own_fault, {});", own.len()));
    }
}

/// The prefix of the built-in functions for integers of this size.
fn family(ty: Scalar) -> &'static str {
    if ty.size() == 8 { "atom" } else { "atomic" }
}

fn verb(combine: Combine) -> String {
    match combine {
        Combine::Replace(comparison) => format!("replace_{comparison:?}").to_lowercase(),
        _ => format!("{combine:?}").to_lowercase(),
    }
}

/// `held` combined with `value`, as an expression.
fn combined(combine: Combine, ty: Scalar, held: Expr, value: Expr) -> String {
    let operator = match combine {
        Combine::Min if ty.is_float() => return format!("fmin({held}, {value})"),
        Combine::Max if ty.is_float() => return format!("fmax({held}, {value})"),
        Combine::Min => return format!("min({held}, {value})"),
        Combine::Max => return format!("max({held}, {value})"),
        Combine::Replace(op) => return format!("{value} {} {held} ? value : held", op.sign()),
        Combine::Add => "+",
        Combine::Mul => "*",
        Combine::And => "&",
        Combine::Or => "|",
        Combine::Xor => "^",
    };
    let wide = if ty.is_float() { "" } else { "(ulong)" };
    format!("{wide}{held} {operator} {wide}{value}")
}

/// A function that retries a compare-and-exchange to `next`. A narrow scalar is part of its aligned word.
fn by_exchange(
    name: &str,
    space: &str,
    combine: Combine,
    ty: Scalar,
    next: &str,
    nvidia: bool,
) -> String {
    let (t, bits, family) = (stored(ty), stored(ty.unsigned()), family(ty));
    let word = if ty.size() == 8 { "ulong" } else { "uint" };
    let skip = if ty.size() < 4 { "(size_t)at & 3" } else { "0" };
    let (memory, address) = if space == "local" {
        ("shared", r#""r"((uint)(size_t)at)"#)
    } else {
        ("global", r#""l"(at)"#)
    };
    let add = |register| {
        format!(
            r#"{{
        {t} old;
        asm volatile("atom.{memory}.add.{ty} %0, [%1], %2;" : "={register}"(old) : {address}, "{register}"(value) : "memory");
        return old;
    }}
"#
        )
    };
    let direct = match (combine, ty) {
        // The instruction flushes subnormals, which cannot change a sum with a term this large.
        (Combine::Add, Scalar::F32) if nvidia => {
            format!("    if (fabs(value) >= 0x1p-100f) {}", add('f'))
        }
        (Combine::Add, Scalar::F64) if nvidia => format!("    {}", add('d')),
        _ => String::new(),
    };
    format!(
        "\
{t} {name}({space} {t}* at, {t} value)
{{
{direct}    uint skip = {skip}, shift = 8 * skip;
    volatile {space} {word}* whole = (volatile {space} {word}*)(({space} uchar*)at - skip);
    for ({word} seen = {family}_add(whole, ({word})0);;) {{
        {t} held = as_{t}(({bits})(seen >> shift));
        {t} next = ({t})({next});
        {word} change = ({word})(as_{bits}(held) ^ as_{bits}(next)) << shift;
        {word} found = change == 0 ? seen : {family}_cmpxchg(whole, seen, seen ^ change);
        if (found == seen) return held;
        seen = found;
    }}
}}
"
    )
}
