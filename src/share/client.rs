//! A learner's side of the ring.

use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use super::wire::{self, RELEASE, Reply, Request, VERSION, Welcome};
use crate::backend::Block;
use crate::backend::gpu::CudaMemory;
use crate::batch::Description;
use crate::host::shared_memory::Memory;
use crate::scenario::fields::Fields;
use crate::{Error, Frame, Observations, Result, Side};

/// The observations of one slot. The slot is not used again while anyone else holds this.
struct Lent {
    memory: Arc<Memory>,
    bytes: Range<usize>,
}

impl AsRef<[u32]> for Lent {
    fn as_ref(&self) -> &[u32] {
        self.memory.borrow(self.bytes.clone())
    }
}

/// One rank of a running `netsiege serve`, with its own slice of the environments.
///
/// Frames are read in place, and stay as they are for as long as they are held. While three are
/// held, later ones are copies. Dropping the client tells the server not to wait for this rank.
///
/// ```no_run
/// let mut client = netsiege::Client::attach("default", 0)?;
/// client.reset(Some(1))?;
/// let frame = client.step(&vec![0; client.envs()])?;
/// println!("{}", frame.rewards());
/// # Ok::<(), netsiege::Error>(())
/// ```
pub struct Client {
    socket: OwnedFd,
    memory: Arc<Memory>,
    welcome: Box<Welcome>,
    /// The GPU's own buffers, if the welcome offers those.
    exported: Option<OwnedFd>,
    fields: Arc<Fields>,
    slots: Vec<Arc<Lent>>,
    /// The slot of the latest request, and whether its answer is still to come.
    slot: usize,
    is_waiting: bool,
    process: u32,
}

fn gone() -> Error {
    Error::Ring("the server has gone".into())
}

fn answer(socket: &OwnedFd, most: usize) -> Result<(Reply, Vec<OwnedFd>)> {
    let (bytes, files) = wire::receive(socket, most).ok_or_else(gone)?;
    match serde_json::from_slice(&bytes) {
        Ok(Reply::Error(cause)) => Err(Error::Ring(cause)),
        Ok(reply) => Ok((reply, files)),
        Err(cause) => Err(Error::Ring(format!("the server's answer makes no sense: {cause}"))),
    }
}

impl Client {
    /// Attaches to the server that was started with this `--name`, as this rank.
    pub fn attach(name: &str, rank: usize) -> Result<Self> {
        Self::attach_with(name, rank, false)
    }

    /// With `cuda`, this asks for the GPU's own buffers in place of a ring.
    #[doc(hidden)]
    pub fn attach_with(name: &str, rank: usize, cuda: bool) -> Result<Self> {
        let address = wire::address(name)?;
        let absent =
            || Error::Ring(format!("this user runs no `netsiege serve` with the name {name:?}"));
        let connected = |socket: &OwnedFd| {
            rustix::net::connect(socket, &address).is_ok() && wire::is_same_user(socket)
        };
        let socket = wire::socket().ok().filter(connected).ok_or_else(absent)?;
        let attach =
            Request::Attach { version: VERSION, release: Some(RELEASE.into()), rank, cuda };
        wire::send(&socket, &attach, &[]).map_err(|_| gone())?;
        if wire::readable([&socket].into_iter(), Duration::from_secs(60)) != [true] {
            return Err(Error::Ring("the server does not answer".into()));
        }
        let refused = |cause| Error::Ring(format!("netsiege {RELEASE} can't attach: {cause}"));
        let (Reply::Welcome(welcome), files) = answer(&socket, 1 << 18).map_err(refused)? else {
            return Err(gone());
        };
        let memory =
            Arc::new(files.first().and_then(|file| Memory::open(file).ok()).ok_or_else(gone)?);
        let (fields, envs) =
            (Arc::new(welcome.description.fields.clone()), welcome.description.envs);
        let lend = |slot: &wire::Slot| {
            let bytes = slot.observations..slot.observations + envs * fields.observation_bytes;
            Arc::new(Lent { memory: memory.clone(), bytes })
        };
        let slots = welcome.ring.iter().map(lend).collect();
        Ok(Self {
            socket,
            memory,
            welcome,
            exported: files.into_iter().nth(1),
            fields,
            slots,
            slot: 0,
            is_waiting: false,
            process: std::process::id(),
        })
    }

    /// The number of this rank's environments.
    pub fn envs(&self) -> usize {
        self.welcome.description.envs
    }

    /// The number of a defender's actions, or of red's if this client plays only red.
    pub fn actions(&self) -> usize {
        self.welcome.description.actions
    }

    /// The number of red's actions, if red is an agent.
    pub fn red_actions(&self) -> Option<usize> {
        self.welcome.description.red.as_ref().map(|red| red.actions)
    }

    /// The side that this client plays.
    pub fn side(&self) -> Side {
        self.fields.side
    }

    /// The agents that it plays in each environment. A step takes so many actions in a row for
    /// each: every defender's, and then red's.
    pub fn seats(&self) -> usize {
        match self.side() {
            Side::Blue => self.fields.defenders,
            Side::Red => 1,
            Side::Both => self.fields.defenders + 1,
        }
    }

    /// Starts the next episode in each of this rank's environments, or episode 0 of a seed.
    pub fn reset(&mut self, seed: Option<u64>) -> Result<Frame> {
        self.reset_where(&vec![true; self.envs()], seed)
    }

    /// The same, where `mask` is true.
    pub fn reset_where(&mut self, mask: &[bool], seed: Option<u64>) -> Result<Frame> {
        self.send_reset(mask, seed)?;
        self.recv()
    }

    /// What the last step or reset produced, so that a new client can go on where one was killed.
    pub fn observe(&mut self) -> Result<Frame> {
        self.request(None, |slot| Request::Observe { slot })?;
        self.recv()
    }

    /// Plays a step, once every rank has sent its actions.
    pub fn step(&mut self, actions: &[u32]) -> Result<Frame> {
        self.send(actions)?;
        self.recv()
    }

    /// The first half of [`step`](Self::step), which does not wait.
    pub fn send(&mut self, actions: &[u32]) -> Result<()> {
        crate::batch::expect_actions(actions, self.envs(), self.seats())?;
        self.request(Some(actions), |slot| Request::Step { slot })
    }

    /// The second half.
    pub fn recv(&mut self) -> Result<Frame> {
        self.finish()?;
        let (lent, envs) = (self.slots.get(self.slot).ok_or_else(gone)?, self.envs());
        let free = self.slots.iter().filter(|slot| Arc::strong_count(slot) == 1).count();
        let rows: Block =
            if free > 1 { lent.clone() } else { Arc::new((**lent).as_ref().to_vec()) };
        let start = self.welcome.ring[self.slot].outcomes;
        let outcomes = self.memory.borrow(start..start + envs * self.fields.outcome_bytes).to_vec();
        Ok(Frame::new(self.fields.clone(), envs, rows, Arc::new(outcomes)))
    }

    /// The last observations of `envs`, whose episodes ended in the step just received. The server
    /// keeps them under `--autoreset same_step`.
    pub fn final_observations(&self, envs: &[usize]) -> Result<Observations> {
        let keeps =
            self.welcome.description.autoreset == crate::AutoReset::SameStep && !self.is_waiting;
        let slot = self
            .welcome
            .ring
            .get(self.slot)
            .filter(|_| keeps && envs.iter().all(|&env| env < self.envs()));
        let cause =
            "they are kept after a step under same-step auto-reset, for this rank's environments";
        let (start, row) = (
            slot.ok_or_else(|| Error::input("final observations", cause))?.finals,
            self.fields.observation_bytes,
        );
        let rows: Vec<_> = envs
            .iter()
            .map(|env| self.memory.borrow(start + env * row..start + (env + 1) * row))
            .collect();
        Ok(Observations::new(self.fields.clone(), envs.len(), Arc::new(rows.concat())))
    }

    fn request(
        &mut self,
        words: Option<&[u32]>,
        request: impl FnOnce(usize) -> Request,
    ) -> Result<()> {
        Error::unless_same_process(self.process)?;
        if self.is_waiting {
            return Err(Error::input("the ring", "the last step has not been received"));
        }
        if let Some(words) = words {
            self.memory.write(0, words);
        }
        self.slot = self.slots.iter().position(|slot| Arc::strong_count(slot) == 1).unwrap_or(0);
        // If the server has stopped, its reason is waiting to be read.
        let reason = |_| answer(&self.socket, 1 << 16).err().unwrap_or_else(gone);
        wire::send(&self.socket, &request(self.slot), &[]).map_err(reason)?;
        self.is_waiting = true;
        Ok(())
    }
}

/// For the Python binding.
#[doc(hidden)]
impl Client {
    pub fn description(&self) -> &Description {
        &self.welcome.description
    }

    pub fn cuda_memory(&self) -> Result<CudaMemory> {
        let absent = || Error::NoDevice("the server does not play on one GPU through CUDA".into());
        let (exported, file) =
            self.welcome.cuda.as_ref().zip(self.exported.as_ref()).ok_or_else(absent)?;
        CudaMemory::import(exported, file)
    }

    pub fn send_reset(&mut self, mask: &[bool], seed: Option<u64>) -> Result<()> {
        crate::batch::expect_one_each("mask", mask.len(), self.envs())?;
        self.request(Some(&mask.iter().map(|&on| on.into()).collect::<Vec<_>>()), |slot| {
            Request::Reset { slot, seed }
        })
    }

    /// Asks for a step with the actions that are on the GPU, or only for the present observations.
    pub fn send_bare(&mut self, steps: bool) -> Result<()> {
        self.request(
            None,
            |slot| if steps { Request::Step { slot } } else { Request::Observe { slot } },
        )
    }

    pub fn is_answered(&self, patience: Duration) -> bool {
        !self.is_waiting || wire::readable([&self.socket].into_iter(), patience) == [true]
    }

    pub fn finish(&mut self) -> Result<()> {
        Error::unless_same_process(self.process)?;
        if !std::mem::take(&mut self.is_waiting) {
            return Err(Error::input("the ring", "nothing has been sent"));
        }
        answer(&self.socket, 1 << 16).map(drop)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            let _ = wire::send(&self.socket, &Request::Leave, &[]);
        }
    }
}
