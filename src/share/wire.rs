//! The ring's messages: one JSON object a packet, on a local socket that has no file and no port.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use serde::{Deserialize, Serialize};

use crate::backend::gpu::device::by_cuda::Exported;
use crate::batch::Description;
use crate::{Error, Result};

/// The protocol's version. It changes with the messages, and with the meaning of a row.
pub(super) const VERSION: u32 = 2;
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub(super) enum Request {
    Attach {
        version: u32,
        /// netsiege's own clients say which release they are, and are served only by the same.
        release: Option<String>,
        rank: usize,
        #[serde(default)]
        cuda: bool,
    },
    Step {
        slot: usize,
    },
    Reset {
        slot: usize,
        seed: Option<u64>,
    },
    Observe {
        slot: usize,
    },
    Leave,
}

/// Where a slot's rows start in a rank's memory.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Slot {
    pub observations: usize,
    pub outcomes: usize,
    pub finals: usize,
}

/// The answer to `Attach`. The rank's actions start its memory.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Welcome {
    pub version: u32,
    pub ranks: usize,
    pub first_env: usize,
    pub ring: Vec<Slot>,
    pub cuda: Option<Exported>,
    #[serde(flatten)]
    pub description: Description,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reply {
    Welcome(Box<Welcome>),
    /// The steps that the server has played.
    Done(u64),
    Error(String),
}

pub(super) fn address(name: &str) -> Result<net::SocketAddrUnix> {
    let full = format!("netsiege/{}/{name}", rustix::process::geteuid().as_raw());
    net::SocketAddrUnix::new_abstract_name(full.as_bytes())
        .map_err(|_| Error::input("the ring's name", "it is over 80 bytes long"))
}

pub(super) fn socket() -> io::Result<OwnedFd> {
    Ok(net::socket_with(
        net::AddressFamily::UNIX,
        net::SocketType::SEQPACKET,
        net::SocketFlags::CLOEXEC,
        None,
    )?)
}

pub(super) fn is_same_user(socket: &OwnedFd) -> bool {
    net::sockopt::socket_peercred(socket).is_ok_and(|peer| peer.uid == rustix::process::geteuid())
}

/// A descriptor that can be read once the process that connected has ended. It needs Linux 5.3.
pub(super) fn peer_process(socket: &OwnedFd) -> Option<OwnedFd> {
    let peer = net::sockopt::socket_peercred(socket).ok()?;
    rustix::process::pidfd_open(peer.pid, rustix::process::PidfdFlags::empty()).ok()
}

/// It never waits: a peer that doesn't read its messages is a broken one.
pub(super) fn send(
    socket: &OwnedFd,
    message: &impl Serialize,
    files: &[OwnedFd],
) -> io::Result<()> {
    let files: Vec<_> = files.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !files.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(&files));
    }
    let (bytes, flags) =
        (serde_json::to_vec(message)?, net::SendFlags::NOSIGNAL | net::SendFlags::DONTWAIT);
    net::sendmsg(socket, &[IoSlice::new(&bytes)], &mut control, flags)?;
    Ok(())
}

/// The next packet, cut to `most` bytes, with its descriptors. `None` when the peer has gone.
pub(super) fn receive(socket: &OwnedFd, most: usize) -> Option<(Vec<u8>, Vec<OwnedFd>)> {
    let (mut bytes, mut space) =
        (vec![0; most], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut attempt = || {
        retry_on_intr(|| {
            net::recvmsg(
                socket,
                &mut [IoSliceMut::new(&mut bytes)],
                &mut control,
                net::RecvFlags::CMSG_CLOEXEC,
            )
        })
    };
    // A peer that closed with our packets unread is reported once, ahead of its own last words.
    let received =
        attempt().or_else(|cause| if cause == Errno::CONNRESET { attempt() } else { Err(cause) });
    bytes.truncate(received.ok()?.bytes);
    let files = control.drain().flat_map(|message| match message {
        RecvAncillaryMessage::ScmRights(files) => files.collect(),
        _ => Vec::new(),
    });
    (!bytes.is_empty()).then(|| (bytes, files.collect()))
}

/// A wait polls for this long before it sleeps, since each side would pay for a waking at every step.
const SPIN: Duration = Duration::from_millis(4);

/// Which sockets can be read within `patience`. A signal ends the wait early.
pub(super) fn readable<'a>(
    sockets: impl Iterator<Item = &'a OwnedFd>,
    patience: Duration,
) -> Vec<bool> {
    let mut polled: Vec<_> = sockets.map(|socket| PollFd::new(socket, PollFlags::IN)).collect();
    let mut poll =
        |patience| rustix::event::poll(&mut polled, Timespec::try_from(patience).ok().as_ref());
    let start = Instant::now();
    while poll(Duration::ZERO) == Ok(0) {
        if start.elapsed() > SPIN.min(patience) {
            let _ = poll(patience.saturating_sub(start.elapsed()));
            break;
        }
        std::thread::yield_now();
    }
    polled.iter().map(|socket| !socket.revents().is_empty()).collect()
}
