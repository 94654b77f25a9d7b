//! A cuBLASLt that multiplies on the host. It knows only bf16, with its first factor transposed.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::atomic::{AtomicU16, Ordering};

use opencl_sys::cl_command_queue;

use super::graphs::run_or_capture;
use super::{give, translated};
use crate::Quirk;
use crate::query::{array, host_bytes};
use crate::state::has;

const BF16: u32 = 14;
const NOT_SUPPORTED: i32 = 15;

static CALLS: AtomicU16 = AtomicU16::new(0);

/// Of a column-major matrix.
#[derive(Clone, Copy)]
struct Layout {
    rows: usize,
    columns: usize,
    pitch: usize,
    is_bf16: bool,
}

fn column(address: usize, layout: Layout, index: usize) -> impl Iterator<Item = f32> {
    let all = array(address as *const u16, layout.columns * layout.pitch);
    let own = &all[index * layout.pitch..][..layout.rows];
    own.iter()
        .map(|&bits| f32::from_bits(u32::from(bits) << 16))
}

fn multiply([(a, of_a), (b, of_b), (c, of_c)]: [(usize, Layout); 3]) {
    let (product, _) = host_bytes(c as *mut c_void, 2 * of_c.columns * of_c.pitch).as_chunks_mut();
    for (j, sums) in product.chunks_mut(of_c.pitch).enumerate() {
        for (i, sum) in sums[..of_c.rows].iter_mut().enumerate() {
            let terms = column(a, of_a, i).zip(column(b, of_b, j));
            let bits = terms.map(|(a, b)| a * b).sum::<f32>().to_bits();
            *sum = (((bits + 0x7fff + (bits >> 16 & 1)) >> 16) as u16).to_ne_bytes();
        }
    }
    if has(&Quirk::WrongCublas) {
        product[0] = CALLS.fetch_add(1, Ordering::Relaxed).to_ne_bytes();
    }
}

#[unsafe(no_mangle)]
extern "C" fn cublasLtGetVersion() -> usize {
    129_900
}

exported! {
    fn cublasLtCreate(handle: *mut usize) {
        give(handle, 1)
    }

    fn cublasLtMatmulDescCreate(handle: *mut usize) {
        give(handle, 1)
    }

    fn cublasLtMatmulPreferenceCreate(handle: *mut usize) {
        give(handle, 1)
    }

    fn cublasLtMatmulDescSetAttribute() {
        Ok(())
    }

    fn cublasLtMatmulPreferenceSetAttribute() {
        Ok(())
    }

    fn cublasLtMatrixLayoutCreate(handle: *mut *const Layout, kind: u32, rows: usize, columns: usize, pitch: usize) {
        give(handle, Box::into_raw(Box::new(Layout { rows, columns, pitch, is_bf16: kind == BF16 })))
    }

    fn cublasLtMatmulAlgoGetHeuristic(
        _: usize, _: usize, a: *const Layout, _: usize, _: usize, _: usize, _: usize, _: i32, _: usize, count: *mut i32
    ) {
        array(a, 1)[0].is_bf16.then_some(()).ok_or(NOT_SUPPORTED).and_then(|()| give(count, 1))
    }

    fn cublasLtMatmul(
        _: usize, _: usize, _: usize, a: usize, of_a: *const Layout, b: usize, of_b: *const Layout, _: usize,
        _: usize, _: usize, c: usize, of_c: *const Layout, _: usize, _: usize, _: usize, queue: cl_command_queue
    ) {
        let matrices = [(a, of_a), (b, of_b), (c, of_c)].map(|(at, layout)| (at, array(layout, 1)[0]));
        run_or_capture(queue, (null(), Vec::new()), move |queue, _| {
            translated(opencl!(clFinish(queue))).map(|()| multiply(matrices))
        })
    }
}
