//! The server's side: it steps the batch once every rank has delivered its actions.

use std::ops::Range;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::net;

use super::wire::{self, RELEASE, Reply, Request, Slot, VERSION, Welcome};
use crate::backend::{Delivery, Rows};
use crate::batch::{Actions, Player, Until};
use crate::host::shared_memory::Memory;
use crate::host::stall::{Inspector, StallLimits};
use crate::scenario::launch::Status;
use crate::{Batch, Error, Result};

const SLOTS: usize = 4;
/// Beyond this many connections that have not attached, the oldest is closed.
const MOST_STRANGERS: usize = 64;

/// The process that is attached as a rank.
struct Learner {
    socket: OwnedFd,
    /// The process that attached. Its end doesn't close the socket while a forked worker has a copy.
    process: Option<OwnedFd>,
    memory: Memory,
    /// Empty for a rank that takes the GPU's own buffers.
    ring: Vec<Slot>,
    /// The slot of a step that it has asked for.
    waiting: Option<usize>,
}

impl Learner {
    fn has_died(&self) -> bool {
        wire::readable(self.process.iter(), Duration::ZERO) == [true]
    }
}

struct Rank {
    envs: Range<usize>,
    learner: Option<Learner>,
    /// It said that it was leaving, so steps don't wait for it.
    has_left: bool,
}

impl Rank {
    fn waiting(&self) -> Option<usize> {
        self.learner.as_ref()?.waiting
    }
}

pub(crate) struct Server {
    listener: OwnedFd,
    strangers: Vec<OwnedFd>,
    ranks: Vec<Rank>,
    limits: StallLimits,
    /// It runs while some ranks wait for others.
    inspector: Option<Inspector>,
    steps: u64,
    /// The ranks whose step is being played, each with the slot for its results.
    stepping: Vec<(usize, usize)>,
}

fn refusal(cause: impl ToString) -> Error {
    Error::Ring(cause.to_string())
}

fn read_request(socket: &OwnedFd) -> Option<Result<Request>> {
    let (bytes, _) = wire::receive(socket, 1024)?;
    Some(
        serde_json::from_slice(&bytes)
            .map_err(|cause| refusal(format!("that is no request: {cause}"))),
    )
}

/// A client that can't be written to shows as closed when it is next read.
fn reply(socket: &OwnedFd, reply: &Reply, files: &[OwnedFd]) {
    if wire::send(socket, reply, files).is_err() {
        let _ = net::shutdown(socket, net::Shutdown::Both);
    }
}

impl Server {
    pub fn new(name: &str, envs: usize, ranks: usize, limits: StallLimits) -> Result<Self> {
        let address = wire::address(name)?;
        if !(1..=envs.min(512)).contains(&ranks) {
            return Err(Error::input(
                "--ranks",
                "it must be from 1 to 512, and no more than --envs",
            ));
        }
        let listen = || -> std::io::Result<OwnedFd> {
            let listener = wire::socket()?;
            net::bind(&listener, &address)?;
            net::listen(&listener, 512)?;
            rustix::io::ioctl_fionbio(&listener, true)?;
            Ok(listener)
        };
        let listener = listen().map_err(|cause| {
            refusal(format!("can't serve as {name:?}; choose another --name: {cause}"))
        })?;
        let rank = |rank| Rank {
            envs: rank * envs / ranks..(rank + 1) * envs / ranks,
            learner: None,
            has_left: false,
        };
        let ranks = (0..ranks).map(rank).collect();
        Ok(Self {
            listener,
            strangers: Vec::new(),
            ranks,
            limits,
            inspector: None,
            steps: 0,
            stepping: Vec::new(),
        })
    }

    /// Serves until the device fails or a stall passes its limit, and then tells every client why.
    pub fn run(mut self, batch: &mut Batch) -> Result<()> {
        // Only an error ends the play.
        batch.drive(&mut self, Until::Steps(u64::MAX), &mut |_| true).inspect_err(|error| {
            let last_words = Reply::Error(format!("the server stopped: {error}"));
            let attached = self.ranks.iter().filter_map(|rank| rank.learner.as_ref());
            attached.for_each(|learner| reply(&learner.socket, &last_words, &[]));
        })
    }

    /// Waits for requests and new connections, and deals with those that have come.
    fn listen(&mut self, batch: &mut Batch) -> Result<()> {
        let attached: Vec<_> =
            (0..self.ranks.len()).filter(|&rank| self.ranks[rank].learner.is_some()).collect();
        let sockets = self.ranks.iter().filter_map(|rank| Some(&rank.learner.as_ref()?.socket));
        let patience = self.inspector.as_ref().map_or(Duration::MAX, Inspector::patience);
        let mut ready =
            wire::readable(sockets.chain(&self.strangers).chain([&self.listener]), patience)
                .into_iter();
        for rank in attached {
            if ready.next() == Some(true) {
                self.hear(batch, rank)?;
            }
        }
        for socket in std::mem::take(&mut self.strangers) {
            if ready.next() == Some(true) {
                self.greet(batch, socket)
            } else {
                self.strangers.push(socket)
            }
        }
        if let Some(Ok(socket)) = (ready.next() == Some(true))
            .then(|| net::accept_with(&self.listener, net::SocketFlags::CLOEXEC))
        {
            self.strangers.extend(wire::is_same_user(&socket).then_some(socket));
            self.strangers.drain(..self.strangers.len().saturating_sub(MOST_STRANGERS));
        }
        Ok(())
    }

    fn greet(&mut self, batch: &mut Batch, socket: OwnedFd) {
        let Some(request) = read_request(&socket) else { return };
        match request.and_then(|request| self.welcome(batch, request)) {
            Ok((rank, memory, files, welcome)) => {
                let ring = welcome.ring.clone();
                reply(&socket, &Reply::Welcome(Box::new(welcome)), &files);
                let process = wire::peer_process(&socket);
                self.ranks[rank].learner =
                    Some(Learner { socket, process, memory, ring, waiting: None });
                self.ranks[rank].has_left = false;
                crate::host::log::done(format_args!("attach rank {rank}"));
            }
            Err(error) => reply(&socket, &Reply::Error(error.to_string()), &[]),
        }
    }

    fn welcome(
        &mut self,
        batch: &mut Batch,
        request: Request,
    ) -> Result<(usize, Memory, Vec<OwnedFd>, Welcome)> {
        let Request::Attach { version, release, rank, cuda } = request else {
            return Err(refusal("the first request must be attach"));
        };
        if version != VERSION || release.is_some_and(|release| release != RELEASE) {
            return Err(refusal(format!(
                "the server is netsiege {RELEASE}, with version {VERSION} of the protocol, and this client is another version; run both from one installation"
            )));
        }
        let envs = match self.ranks.get(rank) {
            None => {
                return Err(refusal(format!(
                    "there is no rank {rank}; the last is {}",
                    self.ranks.len() - 1
                )));
            }
            Some(Rank { learner: Some(learner), .. }) if !learner.has_died() => {
                return Err(refusal(format!("rank {rank} is taken")));
            }
            Some(free) => free.envs.clone(),
        };
        self.ranks[rank].learner = None;
        let mut export = || batch.backend()?.on_cuda()?.memory(envs.clone())?.export();
        let (cuda, exported) = cuda.then(|| export().ok()).flatten().unzip();
        let mut end = 0;
        let mut place = |rows: Rows| {
            let bytes = (4 * rows.words(&batch.game.scenario) * envs.len()).next_multiple_of(4096);
            end += bytes;
            end - bytes
        };
        place(Rows::Actions);
        let slot = |_| Slot {
            observations: place(Rows::Observations),
            outcomes: place(Rows::Outcomes),
            finals: place(Rows::Finals),
        };
        let ring = (0..if cuda.is_some() { 0 } else { SLOTS }).map(slot).collect();
        if end as u64 > crate::host::memory::spare() {
            return Err(refusal(format!(
                "the ring needs {}, which the host lacks",
                indicatif::HumanBytes(end as u64)
            )));
        }
        let (memory, file) = Memory::create(end).map_err(refusal)?;
        let files = [file].into_iter().chain(exported).collect();
        let description = crate::batch::Description { envs: envs.len(), ..batch.description() };
        Ok((
            rank,
            memory,
            files,
            Welcome {
                version: VERSION,
                ranks: self.ranks.len(),
                first_env: envs.start,
                ring,
                cuda,
                description,
            },
        ))
    }

    fn hear(&mut self, batch: &mut Batch, rank: usize) -> Result<()> {
        let Some(learner) = &self.ranks[rank].learner else { return Ok(()) };
        let outcome = match read_request(&learner.socket) {
            gone @ (None | Some(Ok(Request::Leave))) => {
                return self.detach(batch, rank, gone.is_some());
            }
            Some(request) => request.and_then(|request| self.obey(batch, rank, request)),
        };
        match (outcome, &self.ranks[rank].learner) {
            (Err(error @ Error::Ring(_)), Some(learner)) => {
                reply(&learner.socket, &Reply::Error(error.to_string()), &[])
            }
            (outcome, _) => outcome?,
        }
        Ok(())
    }

    fn detach(&mut self, batch: &mut Batch, rank: usize, has_left: bool) -> Result<()> {
        (self.ranks[rank].learner, self.ranks[rank].has_left) = (None, has_left);
        if self.ranks.iter().all(|rank| rank.has_left) {
            self.ranks.iter_mut().for_each(|rank| rank.has_left = false);
        }
        let envs = &self.ranks[rank].envs;
        let idle = vec![0; envs.len() * batch.plan().seats];
        batch.write_actions(envs.start, &idle)
    }

    fn obey(&mut self, batch: &mut Batch, rank: usize, request: Request) -> Result<()> {
        let Rank { envs, learner: Some(learner), .. } = &mut self.ranks[rank] else {
            return Ok(());
        };
        let (Request::Step { slot } | Request::Reset { slot, .. } | Request::Observe { slot }) =
            request
        else {
            return Err(refusal("this connection is attached already"));
        };
        if slot >= SLOTS || learner.waiting.is_some() {
            return Err(refusal(format!(
                "a request needs a slot below {SLOTS}, and the answer to the one before"
            )));
        }
        let given = |each: usize| learner.memory.copy(0, each * envs.len());
        match request {
            Request::Step { .. } => {
                if !learner.ring.is_empty() {
                    let seats = batch.plan().seats;
                    let actions = given(seats);
                    crate::batch::expect_actions(&actions, envs.len(), seats).map_err(refusal)?;
                    batch.write_actions(envs.start, &actions)?;
                }
                learner.waiting = Some(slot);
                return Ok(());
            }
            Request::Reset { seed, .. } => batch.reset_part(envs.start, &given(1), seed)?,
            _ => {}
        }
        self.answer(batch, &[(rank, slot)])
    }

    /// The ranks that want a step, with their slots. There are none while any is still missing.
    fn ready_to_step(&mut self) -> Result<Vec<(usize, usize)>> {
        let ranks = || self.ranks.iter().enumerate();
        let delivered: Vec<_> =
            ranks().filter_map(|(index, rank)| Some((index, rank.waiting()?))).collect();
        let missing: Vec<_> =
            ranks().filter(|(_, rank)| !rank.has_left && rank.waiting().is_none()).collect();
        if delivered.is_empty() || missing.is_empty() {
            self.inspector = None;
            return Ok(delivered);
        }
        let inspector = self.inspector.get_or_insert_with(|| Inspector::new(self.limits));
        if inspector.patience().is_zero() {
            let buffers: Vec<_> =
                delivered.iter().map(|(rank, _)| format!("actions.{rank}")).collect();
            let missing: Vec<_> =
                missing.iter().map(|&(rank, _)| (rank, buffers.clone())).collect();
            inspector.check(&format!("step {}", self.steps + 1), &missing)?;
        }
        Ok(Vec::new())
    }

    /// Fills a slot of each of these ranks, and tells them.
    fn answer(&mut self, batch: &mut Batch, to: &[(usize, usize)]) -> Result<()> {
        let slots = to.iter().filter_map(|&(rank, slot)| {
            let Rank { envs, learner, .. } = &self.ranks[rank];
            Some((envs, &learner.as_ref()?.memory, *learner.as_ref()?.ring.get(slot)?))
        });
        let (mut first, mut finals) = (Vec::new(), Vec::new());
        for (envs, to, slot) in slots.clone() {
            first.push(Delivery {
                rows: Rows::Observations,
                envs: envs.clone(),
                to,
                offset: slot.observations,
            });
            first.push(Delivery {
                rows: Rows::Outcomes,
                envs: envs.clone(),
                to,
                offset: slot.outcomes,
            });
        }
        let status = deliver(batch, &first)?;
        let layout = batch.layout();
        for (envs, to, slot) in slots.filter(|_| layout.finals) {
            let outcomes = to.copy(slot.outcomes, envs.len() * layout.outcome_words());
            let ended: Vec<_> = (0..envs.len())
                .filter(|env| outcomes[env * layout.outcome_words() + 1] != 0)
                .collect();
            // Rows that lie close together go in one copy.
            for run in ended.chunk_by(|a, b| (b - a) * layout.row_words() < 1 << 14) {
                let (offset, start) = (slot.finals + 4 * run[0] * layout.row_words(), envs.start);
                finals.push(Delivery {
                    rows: Rows::Finals,
                    envs: start + run[0]..start + run[run.len() - 1] + 1,
                    to,
                    offset,
                });
            }
        }
        if !finals.is_empty() {
            deliver(batch, &finals)?;
        }
        for &(rank, _) in to {
            let Some(learner) = &mut self.ranks[rank].learner else { continue };
            learner.waiting = None;
            let problem = batch.check(status).err().filter(|_| learner.ring.is_empty());
            reply(
                &learner.socket,
                &problem.map_or(Reply::Done(self.steps), |error| Reply::Error(error.to_string())),
                &[],
            );
        }
        Ok(())
    }
}

/// The ranks together are the batch's player.
impl Player for Server {
    /// Hands out the results of the step before, and waits until every rank has sent its actions.
    fn actions(&mut self, batch: &mut Batch) -> Result<Actions<'_>> {
        let stepped = std::mem::take(&mut self.stepping);
        if !stepped.is_empty() {
            self.steps += 1;
            self.answer(batch, &stepped)?;
        }
        while self.stepping.is_empty() {
            self.listen(batch)?;
            self.stepping = self.ready_to_step()?;
        }
        Ok(Actions::InPlace)
    }
}

/// The GPU writes into the ring itself where it can. Otherwise the rows are read and copied.
fn deliver(batch: &mut Batch, deliveries: &[Delivery]) -> Result<Status> {
    let (scenario, backend) = (batch.game.scenario.clone(), batch.backend()?);
    if deliveries.is_empty() || backend.deliver(deliveries)? {
        return backend.wait();
    }
    if deliveries[0].rows == Rows::Finals {
        for Delivery { rows, envs, to, offset } in deliveries {
            to.write(*offset, &backend.read(*rows, std::slice::from_ref(envs))?);
        }
        return backend.wait();
    }
    let (blocks, status) = backend.read_all(&[Rows::Observations, Rows::Outcomes])?;
    for Delivery { rows, envs, to, offset } in deliveries {
        let (words, row) =
            ((*blocks[usize::from(*rows == Rows::Outcomes)]).as_ref(), rows.words(&scenario));
        to.write(*offset, &words[envs.start * row..envs.end * row]);
    }
    Ok(status)
}
