//! The three matrices of one product, on the device.

use std::fmt;

use bytemuck::Pod;

use super::reference::{self, Lines, Real};
use super::vendor::Product;
use crate::gpu::{Arg, Buffer, Flags, Kernel, ProductLayout, Shape, args};
use crate::measure::{Case, Checked, Launch, Needs, Output, Result, Work};
use crate::units::Bytes;

/// A is `m` by `k`, B is `k` by `n`, and C is `m` by `n`.
#[derive(Clone, Copy)]
pub(crate) struct Sides {
    pub(crate) m: usize,
    pub(crate) n: usize,
    pub(crate) k: usize,
}

impl Sides {
    pub(super) const FACT: &str = "m × n × k";

    /// `auto` stands in for each side that is not given.
    pub(super) fn of(given: [Option<u64>; 3], auto: usize) -> Self {
        let [m, n, k] = given.map(|side| side.map_or(auto, |side| side as usize));
        Self { m, n, k }
    }

    pub(super) fn flops(self) -> u64 {
        2 * self.m as u64 * self.n as u64 * self.k as u64
    }

    pub(super) fn needs<T: Real>(self) -> Needs {
        let Self { m, n, k } = self;
        let [a, b, c] = [m * k, k * n, m * n].map(Bytes::of::<T>);
        let on_device = Needs::default().buffers(1, a).buffers(1, b).buffers(1, c);
        on_device.host(c)
    }
}

impl fmt::Display for Sides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {} × {}", self.m, self.n, self.k)
    }
}

pub(super) struct Problem<T> {
    pub(super) sides: Sides,
    rows: Lines<T>,
    columns: Lines<T>,
    pub(super) a: Buffer<T>,
    pub(super) b: Buffer<T>,
    pub(super) c: Buffer<T>,
}

impl<T: Real> Problem<T> {
    pub(super) fn new(case: &Case, sides: Sides) -> Result<Self> {
        case.require(sides.needs::<T>())?;
        let Sides { m, n, k } = sides;
        let [rows, columns] = [m, n].map(|count| Lines::random(case.stream(), count, k));
        Ok(Self {
            a: spread(case, &rows.table, rows.starts(), 0..k)?,
            b: spread(case, &columns.table, 0..k, columns.starts())?,
            c: case.output(m * n)?,
            sides,
            rows,
            columns,
        })
    }

    /// `OPERANDS` in `product.cl`.
    pub(super) fn operands(&self) -> Vec<Arg> {
        let Sides { m, n, k } = self.sides;
        args![&self.a, &self.b, &self.c, m as u32, n as u32, k as u32]
    }

    /// For the vendor's library.
    pub(super) fn described(&self) -> Product {
        let Sides { m, n, k } = self.sides;
        Product {
            layout: ProductLayout {
                factors: T::ELEMENT,
                result: T::ELEMENT,
                sides: [m, n, k],
                pitches: [k, n, n],
                is_b_column_major: false,
            },
            matrices: [&self.a, &self.b, &self.c].map(|matrix| matrix.memory().clone()),
            work: Work::flops(self.sides.flops()),
        }
    }

    pub(super) fn check(&self, product: &Output<T>) -> Result<Checked> {
        reference::check(&self.rows, &self.columns, product)
    }
}

pub(super) fn spread_kernel(case: &Case) -> Result<Kernel> {
    case.kernel(include_str!("spread.cl"), "spread", "")
}

/// The matrix of `table[row + column]`, built on the device to spare the transfer.
pub(super) fn spread<T: Pod>(
    case: &Case,
    table: &[T],
    rows: impl Iterator<Item = usize>,
    columns: impl Iterator<Item = usize>,
) -> Result<Buffer<T>> {
    let words = size_of::<T>() / size_of::<u32>();
    let first_word = |place: usize| (place * words) as u32;
    let rows: Vec<u32> = rows.map(first_word).collect();
    let columns: Vec<u32> = columns
        .flat_map(|place| first_word(place)..first_word(place + 1))
        .collect();
    let matrix = case.allocate(rows.len() * columns.len() / words, Flags::READ_WRITE)?;
    let kernel = spread_kernel(case)?;
    let group = case.group(64).min(kernel.max_group()?);
    let shape = Shape::grid([columns.len().div_ceil(group), rows.len()], [group, 1]);
    let args = args![
        &matrix,
        &case.upload(table)?,
        &case.upload(&rows)?,
        &case.upload(&columns)?,
        columns.len() as u32,
        first_word(table.len()) - 1,
    ];
    let mut launch = Launch::new(kernel, shape, args, Work::bytes(matrix.size()));
    case.fit(&mut launch, Default::default())?;
    case.run(&launch)?;
    Ok(matrix)
}
