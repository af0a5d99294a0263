//! A batch's buffers in CUDA, which PyTorch views through DLPack and XLA copies.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use dlpark::ffi::{DLDataType, DLDevice};
use dlpark::legacy::Dlpack;
use dlpark::metadata::Fixed;
use netsiege::binding::CudaMemory;
use pyo3::exceptions::{PyBufferError, PyKeyError};
use pyo3::prelude::*;

use crate::raised;
use crate::xla::{Call, Outcome};

/// The memory of every `Cuda` that lives, by its name. A call from XLA finds it here.
fn named() -> MutexGuard<'static, BTreeMap<String, CudaMemory>> {
    static NAMED: Mutex<BTreeMap<String, CudaMemory>> = Mutex::new(BTreeMap::new());
    NAMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Copies a call's operands to the regions that `to` lists, and those of `out_of` to its results.
pub fn exchange(call: &Call) -> Outcome {
    let memory = named().get(call.text("memory")?).cloned().ok_or("the environment is closed")?;
    let (card, stream) = call.device_and_stream()?;
    for (list, buffers) in [("to", call.operands()?), ("out_of", call.results()?)] {
        for (name, buffer) in call.text(list)?.split_whitespace().zip(buffers) {
            let fits = |&[_, bytes]: &[u64; 2]| {
                bytes == 4 * buffer.words as u64 && card == memory.ordinal()
            };
            let [ours, _] = memory.region(name).filter(fits).ok_or("the array does not fit")?;
            let theirs = buffer.data.addr() as u64;
            let (to, from) = if list == "to" { (ours, theirs) } else { (theirs, ours) };
            // SAFETY: both are on this card, and equally long. XLA frees its buffer in the order of this
            // stream, and the package waits for the call before it lets go of the memory.
            unsafe { memory.copy(stream, to, from, 4 * buffer.words) }?;
        }
    }
    Ok(())
}

#[pyclass(frozen, module = "netsiege._core")]
pub struct Cuda(CudaMemory, String);

impl Cuda {
    pub fn new(memory: CudaMemory) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let name = MADE.fetch_add(1, Ordering::Relaxed).to_string();
        named().insert(name.clone(), memory.clone());
        Self(memory, name)
    }

    fn region(&self, name: &str) -> PyResult<[u64; 2]> {
        self.0.region(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        named().remove(&self.1);
    }
}

#[pymethods]
impl Cuda {
    #[getter]
    fn name(&self) -> &str {
        &self.1
    }

    fn bytes_of(&self, region: &str) -> PyResult<u64> {
        Ok(self.region(region)?[1])
    }

    #[getter]
    fn ordinal(&self) -> i32 {
        self.0.ordinal()
    }

    /// The bytes of a region, as a DLPack capsule that keeps them allocated.
    fn capsule(&self, name: &str) -> PyResult<Dlpack> {
        let [address, bytes] = self.region(name)?;
        let tensor = Fixed::new([bytes], [1]).initialize_as(Box::new(self.0.clone()));
        let mut tensor = tensor.map_err(|cause| PyBufferError::new_err(cause.to_string()))?;
        tensor
            .set_data(std::ptr::without_provenance_mut(address as usize))
            .set_device(DLDevice::cuda(self.0.ordinal()))
            .set_dtype(DLDataType::U8);
        // SAFETY: the region lies within the allocation, which the tensor owns.
        Ok(unsafe { tensor.finish() })
    }

    fn synchronize(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.0.synchronize()).map_err(raised)
    }
}
