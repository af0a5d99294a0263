//! The part of XLA's foreign function interface that our calls need, after `xla/ffi/api/c_api.h` in
//! jaxlib. XLA only ever appends to these structs, so each stops at the last field that is read.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

/// The header's `XLA_FFI_Extension_Metadata`, `XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE`,
/// `XLA_FFI_Error_Code_INVALID_ARGUMENT` and `XLA_FFI_AttrType_STRING`.
const ASKS_FOR_METADATA: u32 = 1;
pub const MAY_BE_CAPTURED: u32 = 1;
const INVALID_ARGUMENT: u32 = 3;
const STRING: u32 = 4;
/// The traits of a handler that XLA never captures.
pub const MAY_WAIT: u32 = 0;
/// `XLA_FFI_DataType_S32` and `XLA_FFI_DataType_U32`.
const WORDS: [u32; 2] = [4, 8];

/// Every struct starts so.
#[repr(C)]
struct Head {
    size: usize,
    extension: *mut Extension,
}

impl Head {
    fn of<T>() -> Self {
        Self { size: size_of::<T>(), extension: null_mut() }
    }
}

#[repr(C)]
struct Extension {
    size: usize,
    kind: u32,
    next: *mut Extension,
    metadata: *mut Metadata,
}

#[repr(C)]
struct Version {
    head: Head,
    numbers: [i32; 2],
}

#[repr(C)]
struct Metadata {
    size: usize,
    version: Version,
    traits: u32,
}

#[repr(C)]
struct NewError {
    head: Head,
    message: *const c_char,
    code: u32,
}

/// A question about the running call, with room for its answer.
#[repr(C)]
struct Question<T> {
    head: Head,
    context: *mut c_void,
    answer: T,
}

type Ask<T> = unsafe extern "C" fn(*mut Question<T>) -> *mut c_void;

#[repr(C)]
struct Api {
    head: Head,
    version: Version,
    internal: usize,
    new_error: unsafe extern "C" fn(*mut NewError) -> *mut c_void,
    unused: [usize; 3],
    stream: Ask<usize>,
    also_unused: [usize; 12],
    device_ordinal: Ask<i32>,
}

#[repr(C)]
struct RawBuffer {
    head: Head,
    dtype: u32,
    data: *mut u32,
    rank: usize,
    dims: *const usize,
}

#[repr(C)]
struct Buffers {
    head: Head,
    count: usize,
    kinds: *const u32,
    each: *const *const RawBuffer,
}

#[repr(C)]
struct Text {
    start: *const u8,
    length: usize,
}

#[repr(C)]
struct Attributes {
    head: Head,
    count: usize,
    kinds: *const u32,
    names: *const *const Text,
    values: *const *const Text,
}

/// One call, as XLA hands it to a handler. All that it points to is valid until that returns.
#[repr(C)]
pub struct Call {
    head: Head,
    api: *const Api,
    context: *mut c_void,
    stage: u32,
    operands: Buffers,
    results: Buffers,
    attributes: Attributes,
}

/// A dense array of 32-bit integers, in the memory of the device that the call runs on.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub data: *mut u32,
    pub words: usize,
}

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// # Safety
/// Unless `count` is 0, so many values lie at `start` for as long as the slice is used.
unsafe fn slice<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

impl Buffers {
    fn of_words(&self) -> Outcome<Vec<Buffer>> {
        let one = |raw: &*const RawBuffer| {
            // SAFETY: see `Call`. XLA has no kind of operand or result but buffers.
            let (raw, dims) = unsafe { (&**raw, slice((**raw).dims, (**raw).rank)) };
            let buffer = Buffer { data: raw.data, words: dims.iter().product() };
            WORDS.contains(&raw.dtype).then_some(buffer).ok_or("expected 32-bit integers".into())
        };
        // SAFETY: see `Call`.
        unsafe { slice(self.each, self.count) }.iter().map(one).collect()
    }
}

impl Call {
    pub fn operands(&self) -> Outcome<Vec<Buffer>> {
        self.operands.of_words()
    }

    pub fn results(&self) -> Outcome<Vec<Buffer>> {
        self.results.of_words()
    }

    /// An attribute that is a string.
    pub fn text(&self, name: &str) -> Outcome<&str> {
        let Attributes { count, kinds, names, values, .. } = self.attributes;
        // SAFETY: see `Call`. The three lists are equally long, and a value is read only if it is text.
        let found = unsafe {
            let bytes = |text: *const *const Text| slice((**text).start, (**text).length);
            let is_it =
                |&at: &usize| *kinds.add(at) == STRING && bytes(names.add(at)) == name.as_bytes();
            (0..count).find(is_it).map(|at| bytes(values.add(at)))
        };
        Ok(str::from_utf8(found.ok_or_else(|| format!("the call has no {name}"))?)?)
    }

    /// On a GPU: CUDA's number for it, and the stream that the call's work must go on.
    pub fn device_and_stream(&self) -> Outcome<(i32, usize)> {
        // SAFETY: see `Call`. Every `Api` has its size.
        if unsafe { (*self.api).head.size } < size_of::<Api>() {
            return Err("this JAX is too old; upgrade it to 0.6 or later".into());
        }
        // SAFETY: it has all the fields of ours.
        let api = unsafe { &*self.api };
        Ok((self.ask(api.device_ordinal)?, self.ask(api.stream)?))
    }

    fn ask<T: Default>(&self, function: Ask<T>) -> Outcome<T> {
        let mut question = Question {
            head: Head::of::<Question<T>>(),
            context: self.context,
            answer: T::default(),
        };
        // SAFETY: the function is XLA's own for this question, and the context is the running call's.
        let error = unsafe { function(&raw mut question) };
        error.is_null().then_some(question.answer).ok_or("XLA did not name the device".into())
    }
}

/// The body of a handler. It answers XLA's question at registering, or else does `work`. If its
/// `traits` are [`MAY_BE_CAPTURED`], then on a GPU that may only start kernels and copies on the call's stream.
///
/// # Safety
/// `call` is what XLA has passed to the handler.
pub unsafe fn handle(
    call: *mut Call,
    traits: u32,
    work: impl FnOnce(&Call) -> Outcome,
) -> *mut c_void {
    // SAFETY: see `Call`. An extension has its metadata if it is of that kind.
    unsafe {
        let (api, extension) = ((*call).api, (*call).head.extension);
        if !extension.is_null() && (*extension).kind == ASKS_FOR_METADATA {
            // We fit any minor version, and some releases of XLA accept only their own.
            let numbers = [0, (*api).version.numbers[1]];
            (*(*extension).metadata).version = Version { head: Head::of::<Version>(), numbers };
            (*(*extension).metadata).traits = traits;
            return null_mut();
        }
        let cause = match catch_unwind(AssertUnwindSafe(|| work(&*call))) {
            Ok(Ok(())) => return null_mut(),
            Ok(Err(cause)) => cause.to_string(),
            Err(_) => "this state did not come from the game's own reset or step".into(),
        };
        let message = CString::new(format!("netsiege: {cause}")).unwrap_or_default();
        let (head, message) = (Head::of::<NewError>(), message.as_ptr());
        ((*api).new_error)(&mut NewError { head, message, code: INVALID_ARGUMENT })
    }
}

/// The address of a handler that does this work.
macro_rules! handler {
    ($work:path, $traits:expr) => {{
        unsafe extern "C" fn handler(call: *mut $crate::xla::Call) -> *mut std::ffi::c_void {
            // SAFETY: only XLA calls this.
            unsafe { $crate::xla::handle(call, $traits, $work) }
        }
        handler as *const () as usize
    }};
}
pub(crate) use handler;
