//! A batch's buffers in CUDA, lent to frameworks through DLPack.
#![allow(unsafe_code)]

use dlpark::ffi::{DLDataType, DLDevice};
use dlpark::legacy::Dlpack;
use dlpark::metadata::Fixed;
use netsiege::binding::CudaMemory;
use pyo3::exceptions::{PyBufferError, PyKeyError};
use pyo3::prelude::*;

use crate::raised;

#[pyclass(frozen, module = "netsiege._core")]
pub struct Cuda(pub CudaMemory);

#[pymethods]
impl Cuda {
    #[getter]
    fn ordinal(&self) -> i32 {
        self.0.ordinal()
    }

    /// The bytes of a region, as a DLPack capsule that keeps them allocated.
    fn capsule(&self, name: &str) -> PyResult<Dlpack> {
        let [address, bytes] =
            self.0.region(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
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
