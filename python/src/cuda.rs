//! A batch's buffers in CUDA, lent to frameworks through DLPack.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use netsiege::binding::{Exported, Imported};
use pyo3::exceptions::PyKeyError;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::raised;

const UNUSED: &CStr = c"dltensor";
const ON_CUDA: i32 = 2;
const UNSIGNED: u8 = 1;

/// DLPack's `DLManagedTensor`.
#[repr(C)]
struct Tensor {
    data: u64,
    device: [i32; 2],
    axes: i32,
    kind: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Tensor),
}

/// A tensor, with what it points to.
#[repr(C)]
struct Lent {
    tensor: Tensor,
    length: i64,
    _owner: Option<Arc<Imported>>,
}

unsafe extern "C" fn delete(tensor: *mut Tensor) {
    // SAFETY: DLPack calls this once, with the start of the `Lent` that `capsule` boxed.
    drop(unsafe { Box::from_raw(tensor.cast::<Lent>()) });
}

unsafe extern "C" fn delete_if_unused(capsule: *mut ffi::PyObject) {
    // SAFETY: a consumer that takes the tensor renames the capsule, so under this name it is ours.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, UNUSED.as_ptr()) == 1 {
            delete(ffi::PyCapsule_GetPointer(capsule, UNUSED.as_ptr()).cast());
        }
    }
}

/// Streams are given as numbers. The package passes only those that a framework gave it, or `stream`.
#[pyclass(frozen, module = "netsiege._core")]
pub struct Cuda {
    imported: Arc<Imported>,
    exported: Exported,
}

impl Cuda {
    pub fn new(mut exported: Exported) -> netsiege::Result<Self> {
        Ok(Self { imported: Arc::new(Imported::new(&mut exported)?), exported })
    }

    fn region(&self, name: &str) -> PyResult<(u64, u64)> {
        let [start, bytes] =
            self.exported.regions.get(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        Ok((self.imported.address + start, *bytes))
    }
}

#[pymethods]
impl Cuda {
    #[getter]
    fn ordinal(&self) -> i32 {
        self.imported.ordinal
    }

    #[getter]
    fn stream(&self) -> usize {
        self.imported.stream()
    }

    /// The bytes of a region, as a DLPack capsule. If it `owns` them, it keeps them allocated.
    fn capsule<'py>(&self, py: Python<'py>, name: &str, owns: bool) -> PyResult<Bound<'py, PyAny>> {
        let (data, bytes) = self.region(name)?;
        let tensor = Tensor {
            data,
            device: [ON_CUDA, self.imported.ordinal],
            axes: 1,
            kind: UNSIGNED,
            bits: 8,
            lanes: 1,
            shape: std::ptr::null(),
            strides: std::ptr::null(),
            byte_offset: 0,
            context: std::ptr::null_mut(),
            deleter: delete,
        };
        let lent = Box::into_raw(Box::new(Lent {
            tensor,
            length: bytes as i64,
            _owner: owns.then(|| self.imported.clone()),
        }));
        // SAFETY: `lent` is a live box, which the capsule or its consumer deletes.
        unsafe {
            (*lent).tensor.shape = &raw const (*lent).length;
            Bound::from_owned_ptr_or_err(
                py,
                ffi::PyCapsule_New(lent.cast(), UNUSED.as_ptr(), Some(delete_if_unused)),
            )
        }
    }

    /// Copies the actions from a capsule of one `int32` for each environment, on `stream`.
    fn take_actions(&self, capsule: Bound<PyAny>) -> PyResult<()> {
        let (to, bytes) = self.region("actions")?;
        // SAFETY: Python checks the capsule's name. The package has checked its array's size and
        // device, and keeps the capsule until the copy is done.
        unsafe {
            let tensor =
                ffi::PyCapsule_GetPointer(capsule.as_ptr(), UNUSED.as_ptr()).cast::<Tensor>();
            if tensor.is_null() {
                return Err(PyErr::fetch(capsule.py()));
            }
            self.imported
                .copy(to, (*tensor).data + (*tensor).byte_offset, bytes as usize)
                .map_err(raised)
        }
    }

    fn fence(&self, py: Python, stream: usize, value: u64, waits: bool) -> PyResult<()> {
        // SAFETY: see the type.
        py.detach(|| unsafe { self.imported.fence(stream, value, waits) }).map_err(raised)
    }

    fn synchronize(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.imported.synchronize()).map_err(raised)
    }
}
