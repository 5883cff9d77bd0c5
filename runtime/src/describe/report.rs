//! Panics and prints on the host for a kernel, at the user's own lines and in Rust's own words.

use super::shown::Arguments;
use super::slot::{Slot, conjured};
use crate::place::Place;
use offload_compiler::Table;
use offload_compiler::ir::{CheckId, FaultKind, MessageId, Origin, PathId, Symbols};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::syntax::Arithmetic;
use std::hint::black_box;
use std::panic::panic_any;

/// Runs one of the user's `panic!`s or `println!`s again.
pub type Formatter = fn(&Arguments);

/// Gives a slot a closure that formats one message.
pub fn formats<F: Fn(&Arguments) + Copy>(_: Slot<F>, _: F) {}

pub fn formatter<F: Fn(&Arguments) + Copy>(_: Slot<F>) -> Formatter {
    |arguments| conjured::<F>()(arguments)
}

/// The host code of one unit.
pub struct Stubs<'a> {
    /// Calls [`raise_here`] from the fault's line, since no other location can be given to a panic.
    pub raise: fn(u32, &Failure) -> !,
    pub formatters: &'a [Formatter],
}

pub(super) struct Reports {
    raise: fn(u32, &Failure) -> !,
    formatters: Vec<Formatter>,
}

impl From<Stubs<'_>> for Reports {
    fn from(stubs: Stubs) -> Reports {
        Reports { raise: stubs.raise, formatters: stubs.formatters.to_vec() }
    }
}

/// A fault and its operands.
pub struct Failure<'a> {
    kind: &'a FaultKind,
    operands: &'a [Constant],
}

fn reports(symbols: &Symbols, origin: Origin) -> &Reports {
    symbols.units[origin.unit].reporter.0.downcast_ref().expect("`describe` makes every reporter")
}

/// Panics as the plain loop would have at this check. `places` must be those of the launch.
pub(crate) fn raise(
    symbols: &Symbols,
    check: CheckId,
    operands: &[Constant],
    places: &Table<PathId, Place>,
) -> ! {
    let fault = &symbols.checks[check];
    if let FaultKind::Panic(message) = fault.kind {
        print(symbols, message, operands, places);
    }
    (reports(symbols, fault.origin).raise)(
        fault.origin.line,
        &Failure { kind: &fault.kind, operands },
    )
}

/// Runs one message with the recorded operands. `places` must be those of the launch.
pub(crate) fn print(
    symbols: &Symbols,
    message: MessageId,
    operands: &[Constant],
    places: &Table<PathId, Place>,
) {
    let message = &symbols.messages[message];
    // SAFETY: the layouts come from the types of the slots that this formatter takes, and places
    // exist only during their launch.
    let arguments = unsafe { Arguments::new(&message.arguments, operands, places) };
    reports(symbols, message.origin).formatters[message.report.0 as usize](&arguments);
}

/// Where it can, it repeats the failed operation, so that the words are those of this `std`.
#[track_caller]
pub fn raise_here(failure: &Failure) -> ! {
    let operand = |k: usize| failure.operands[k].as_integer() as usize;
    let units = |len: usize| vec![(); len];
    match failure.kind {
        FaultKind::Index => black_box(&units(operand(1))[..])[operand(0)],
        &FaultKind::Slice { start, end, inclusive } => {
            let (from, to, all) = (operand(0), operand(1), units(operand(2)));
            black_box(match (start, end, inclusive) {
                (true, true, false) => &all[from..to],
                (true, true, true) => &all[from..=to],
                (true, false, _) => &all[from..],
                (false, _, false) => &all[..to],
                (false, _, true) => &all[..=to],
            });
        }
        FaultKind::CopyLengths => units(operand(0)).copy_from_slice(&units(operand(1))),
        FaultKind::GridIndex => panic_any("ndarray: index out of bounds"),
        FaultKind::Section(clause) => panic!(
            "index {} is outside the section {}..{} of the clause `{clause}`",
            operand(0),
            operand(1),
            operand(2)
        ),
        FaultKind::Clamp => {
            let (min, max) = (failure.operands[0], failure.operands[1]);
            let nan = if Scalar::is_float(min.ty()) { ", or either was NaN" } else { "" };
            panic!("min > max{nan}. min = {min}, max = {max}")
        }
        FaultKind::ZeroDivisor(Arithmetic::Div) => panic_any("attempt to divide by zero"),
        FaultKind::ZeroDivisor(_) => {
            panic_any("attempt to calculate the remainder with a divisor of zero")
        }
        FaultKind::Overflow(operator) => panic_any(overflow(*operator)),
        FaultKind::NegOverflow => panic_any("attempt to negate with overflow"),
        FaultKind::Standard(message) => panic_any(*message),
        FaultKind::Panic(_) | FaultKind::Doubt(_) | FaultKind::Exit => {}
    }
    panic!("a kernel reported the fault {:?}, which the host cannot repeat", failure.kind)
}

fn overflow(operator: Arithmetic) -> &'static str {
    match operator {
        Arithmetic::Add => "attempt to add with overflow",
        Arithmetic::Sub => "attempt to subtract with overflow",
        Arithmetic::Mul => "attempt to multiply with overflow",
        Arithmetic::Div => "attempt to divide with overflow",
        Arithmetic::Rem => "attempt to calculate the remainder with overflow",
        Arithmetic::Shl => "attempt to shift left with overflow",
        Arithmetic::Shr => "attempt to shift right with overflow",
        Arithmetic::BitAnd | Arithmetic::BitOr | Arithmetic::BitXor => {
            unreachable!("a bitwise operator cannot overflow")
        }
    }
}
