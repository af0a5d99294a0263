//! Keeps what a learner's CUDA graphs need. A graph holds only the addresses of kernels and of memory,
//! and may be replayed after its batch has gone.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, Weak};

use cudarc::driver::sys;

use super::card::{Status, check};
use super::memory::locked;

type Held = (Weak<()>, Box<dyn Send>);

/// Captured commands, each with a token that lives as long as its graph or any copy of that.
static HELD: Mutex<Vec<Held>> = Mutex::new(Vec::new());

/// CUDA forbids its own calls in here, so the commands themselves are released later.
unsafe extern "C" fn drop_token(token: *mut c_void) {
    // SAFETY: it came from `into_raw`, and CUDA calls this once.
    drop(unsafe { Arc::<()>::from_raw(token.cast()) });
}

/// If a graph is capturing the stream, keeps the commands for as long as that lasts, and returns true.
///
/// # Safety
/// The stream is alive, and its context is current.
pub(super) unsafe fn hold_if_captured(
    stream: usize,
    commands: &(impl Clone + Send + 'static),
) -> Status<bool> {
    use sys::CUstreamCaptureStatus::*;
    let (mut status, mut graph, mut object) =
        (CU_STREAM_CAPTURE_STATUS_NONE, null_mut(), null_mut());
    // SAFETY: each call writes only its outputs. The new object's one reference moves to the graph.
    unsafe {
        let (id, nodes, count) = (null_mut(), null_mut(), null_mut());
        check(sys::cuStreamGetCaptureInfo_v2(
            stream as _,
            &mut status,
            id,
            &mut graph,
            nodes,
            count,
        ))?;
        if status != CU_STREAM_CAPTURE_STATUS_ACTIVE {
            return Ok(false);
        }
        let token = Arc::new(());
        locked(&HELD).push((Arc::downgrade(&token), Box::new(commands.clone())));
        let token = Arc::into_raw(token).cast_mut().cast();
        let unordered = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        check(sys::cuUserObjectCreate(&mut object, token, Some(drop_token), 1, unordered))?;
        let moved = sys::CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
        check(sys::cuGraphRetainUserObject(graph, object, 1, moved)).map(|()| true)
    }
}

/// Releases what was kept for graphs that have been destroyed. That may wait for the card.
pub(crate) fn release_unheld() {
    let unheld: Vec<_> =
        locked(&HELD).extract_if(.., |(token, _)| token.strong_count() == 0).collect();
    drop(unheld);
}
