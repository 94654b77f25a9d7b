//! The types of a product's matrices: the host's side of `types.cu`.

use crate::gpu::ElementType;
use crate::suite::compute::matmul::problem::Sides;
use crate::suite::compute::tensor::format::Format;

pub(super) const SOURCE: &str = include_str!("types.cu");
/// Each line of a matrix is padded to a multiple of this many bytes.
const ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Types {
    pub(super) factors: Format,
    pub(super) factor_element: ElementType,
    /// Of C.
    pub(super) result: ElementType,
}

impl Types {
    pub(super) fn of(factors: Format) -> Self {
        use ElementType::*;
        let (factor_element, result) = match factors {
            Format::Fp16 => (Fp16, Fp16),
            Format::Bf16 => (Bf16, Bf16),
            Format::Tf32 => (Tf32, Fp32),
            Format::Int8 => (Int8, Int32),
            Format::Fp8 => (E4m3, Bf16),
            Format::Fp64 => unreachable!("doubles have kernels and a layout of their own"),
        };
        Self {
            factors,
            factor_element,
            result,
        }
    }

    /// The bytes from one row of A to the next, and from one column of B.
    pub(super) fn factor_pitch(self, k: usize) -> usize {
        (k * self.factors.size()).next_multiple_of(ALIGNMENT)
    }

    /// The bytes from one row of C to the next.
    pub(super) fn result_pitch(self, n: usize) -> usize {
        (n * self.result.size()).next_multiple_of(ALIGNMENT)
    }

    /// Of all three matrices.
    pub(super) fn bytes(self, Sides { m, n, k }: Sides) -> usize {
        (m + n) * self.factor_pitch(k) + m * self.result_pitch(n)
    }

    /// Whether the matrix units keep only about 14 bits of their sums.
    pub(super) fn has_short_sums(self) -> bool {
        self.factors == Format::Fp8
    }

    pub(super) fn options(self) -> String {
        let [sum, factor] = self.factors.ptx_types();
        let result = match self.result {
            ElementType::Fp16 => "f16",
            ElementType::Bf16 => "bf16",
            _ => sum,
        };
        format!(
            "-DFACTOR_TYPE={factor} -DSUM_TYPE={sum} -DC_TYPE={result} -DC_BYTES={} -DTERMS={} \
             -DINTEGER={} -DSHORT_SUMS={}",
            self.result.size(),
            32 / self.factors.size(),
            u8::from(self.factors == Format::Int8),
            u8::from(self.has_short_sums()),
        )
    }
}
