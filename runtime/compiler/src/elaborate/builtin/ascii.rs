//! The methods of `char`, and those that `u8` shares with it.

use crate::elaborate::value::Value;
use crate::elaborate::writer::{FALSE, Writer, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Doubt};
use crate::scalar::Scalar;
use crate::syntax::Method;
use crate::types::Enum;

/// The first and the last character of each range that passes a test.
fn class(method: Method) -> Option<&'static [u8]> {
    Some(match method {
        Method::IsAscii => b"\0\x7f",
        Method::IsAsciiAlphabetic => b"AZaz",
        Method::IsAsciiAlphanumeric => b"09AZaz",
        Method::IsAsciiControl => b"\0\x1f\x7f\x7f",
        Method::IsAsciiDigit => b"09",
        Method::IsAsciiGraphic => b"!~",
        Method::IsAsciiHexdigit => b"09AFaf",
        Method::IsAsciiLowercase => b"az",
        Method::IsAsciiPunctuation => b"!/:@[`{~",
        Method::IsAsciiUppercase => b"AZ",
        Method::IsAsciiWhitespace => b"\t\n\x0c\r  ",
        _ => return None,
    })
}

pub fn is_textual(method: Method) -> bool {
    (Method::IsAscii as u32..=Method::LenUtf8 as u32).contains(&(method as u32))
}

impl Writer {
    fn is_among(&self, x: Atom, ranges: &[u8]) -> Atom {
        ranges.chunks(2).fold(FALSE, |any, range| {
            let [first, last] = [range[0], range[1]].map(|it| self.like(x, it.into()));
            self.or(any, self.and(self.le(first, x), self.le(x, last)))
        })
    }

    /// Changes the case of the letters in `from`.
    fn recased(&self, x: Atom, from: &[u8]) -> Atom {
        self.select(self.is_among(x, from), self.xor(x, self.like(x, 0x20)), x)
    }

    /// `char::from_u32`.
    pub fn character(&self, code: Atom) -> Value {
        let is_surrogate =
            self.eq(self.shr(code, self.like(code, 11)), self.like(code, 0xd800 >> 11));
        Value::Enum(Enum::character(), code)
            .some_if(self.and(self.le(code, self.like(code, 0x10ffff)), self.not(is_surrogate)))
    }
}

impl Elaborator<'_> {
    pub(super) fn ascii_method(
        &mut self,
        method: Method,
        receiver: Value,
        arguments: &[Value],
    ) -> Flow<Value> {
        let (ir, x) = (self.ir, self.ordinal(receiver.clone())?);
        let like = |x: Atom| match receiver {
            Value::Enum(layout, _) => Value::Enum(layout, x),
            _ => x.into(),
        };
        let argument = arguments.first().map(|it| self.ordinal(it.clone())).transpose()?;
        Ok(match (method, argument, class(method)) {
            (.., Some(ranges)) => ir.is_among(x, ranges).into(),
            (Method::ToAsciiLowercase, ..) => like(ir.recased(x, b"AZ")),
            (Method::ToAsciiUppercase, ..) => like(ir.recased(x, b"az")),
            (Method::EqIgnoreAsciiCase, Some(y), _) => {
                ir.eq(ir.recased(x, b"AZ"), ir.recased(y, b"AZ")).into()
            }
            (Method::LenUtf8, ..) => {
                let longer =
                    |len, limit| ir.add(len, ir.cast(Scalar::USIZE, ir.le(ir.like(x, limit), x)));
                [0x80, 0x800, 0x10000].into_iter().fold(number(Scalar::USIZE, 1), longer).into()
            }
            (Method::ToDigit | Method::IsDigit, Some(radix), _) => {
                ir.doubt_unless(ir.is_among(radix, &[2, 36]), Doubt::Host)?;
                let letter = ir.sub(ir.recased(x, b"AZ"), ir.like(x, i128::from(b'a') - 10));
                let digit =
                    ir.select(ir.is_among(x, b"09"), ir.sub(x, ir.like(x, b'0'.into())), letter);
                let is_digit = ir.and(ir.is_among(x, b"09AZaz"), ir.lt(digit, radix));
                if method == Method::IsDigit {
                    is_digit.into()
                } else {
                    Value::from(digit).some_if(is_digit)
                }
            }
            _ => return self.no_method(method),
        })
    }
}
