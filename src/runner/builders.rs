//! Further workers that only compile, so that the one which measures finds its kernels in a cache.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use super::child::{Child, Message};
use super::protocol::{Reply, Request};
use super::{Job, POLL, Runner};
use crate::record::{Api, Device, Status};
use crate::running_time;
use crate::units::Bytes;

const MOST_BUILDERS: usize = 32;
/// About what a compiler takes of the host's memory, and a context of the card's.
const MEMORY_OF_ONE: Bytes = Bytes::mib(512);

/// `T` says which job is which. A build that fails counts as done: its case will say why.
pub(crate) struct Builders<'a, T> {
    runner: &'a Runner,
    device: Device,
    pub(crate) count: usize,
    idle: Vec<Child>,
    /// Each with its deadline.
    busy: Vec<(Child, T, Instant)>,
    waiting: VecDeque<(T, Job)>,
    sender: Sender<Message>,
    messages: Receiver<Message>,
}

impl<'a, T> Builders<'a, T> {
    /// As many as there are cores and memory for. `data` is what the cases' buffers take.
    pub(crate) fn new(runner: &'a Runner, device: &Device, api: Api, data: Bytes) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // On a processor, each also launches what it has built.
        let on_host = MEMORY_OF_ONE + data * if device.is_software() { 3 } else { 0 };
        let free = device.free_memory;
        let host = [free.host, free.cgroup].into_iter().flatten().min();
        let card = (api == Api::OpenCl && !device.shares_host_memory)
            .then(|| free.device.unwrap_or(device.memory) / 4 / MEMORY_OF_ONE.0);
        let limits = host
            .map(|free| free / 2 / on_host.0)
            .into_iter()
            .chain(card);
        let fitting = limits.fold(MOST_BUILDERS, |most, limit| most.min(limit as usize));
        let (sender, messages) = mpsc::channel();
        Self {
            runner,
            count: match Self::disturb(device) {
                // One alone would only take the place of the worker that measures.
                true => Some(cores.min(fitting))
                    .filter(|&count| count > 1)
                    .unwrap_or(0),
                false => (cores - 1).min(fitting),
            },
            device: device.clone(),
            idle: Vec::new(),
            busy: Vec::new(),
            waiting: VecDeque::new(),
            sender,
            messages,
        }
    }

    /// Whether compiling takes cores, power or memory bandwidth from the device.
    pub(crate) fn disturb(device: &Device) -> bool {
        device.is_software() || device.shares_host_memory
    }

    /// How many processes there are now.
    pub(crate) fn alive(&self) -> usize {
        self.idle.len() + self.busy.len()
    }

    pub(crate) fn unfinished(&self) -> usize {
        self.busy.len() + self.waiting.len()
    }

    pub(crate) fn add(&mut self, name: T, job: Job) {
        self.waiting.push_back((name, job));
    }

    /// Gives the builds that have ended, and starts others. It may wait for a moment, if `waits`.
    pub(crate) fn take_finished(&mut self, waits: bool) -> Vec<T> {
        let mut finished = self.start_waiting();
        let first = waits
            .then(|| self.messages.recv_timeout(POLL).ok())
            .flatten();
        for message in Vec::from_iter(first.into_iter().chain(self.messages.try_iter())) {
            let (id, is_usable) = match message {
                Message::Reply(id, Reply::Built) => (id, true),
                Message::Reply(
                    id,
                    Reply::Finished {
                        result, is_usable, ..
                    },
                ) => (id, is_usable && result.status != Status::Wrong),
                Message::Gone(id) => (id, false),
                _ => continue,
            };
            self.idle.retain(|child| child.id != id);
            for (child, name, _) in self.busy.extract_if(.., |(child, ..)| child.id == id) {
                self.idle.extend(is_usable.then_some(child));
                finished.push(name);
            }
        }
        let late = (self.busy).extract_if(.., |(.., deadline)| running_time::now() > *deadline);
        finished.extend(late.map(|(_, name, _)| name));
        finished.extend(self.start_waiting());
        finished
    }

    /// Gives those for which no process could be started.
    fn start_waiting(&mut self) -> Vec<T> {
        let mut not_started = Vec::new();
        while self.busy.len() < self.count
            && let Some((name, job)) = self.waiting.pop_front()
        {
            let spawn = || {
                self.runner
                    .spawn(self.device.direct_driver.as_ref(), &self.sender)
                    .ok()
            };
            let Some(child) = self.idle.pop().or_else(spawn) else {
                not_started.push(name);
                continue;
            };
            let deadline = running_time::after(job.timeout);
            let (device, request) = (Box::new(self.device.clone()), job.request);
            child.send(&Request::Build { device, request });
            self.busy.push((child, name, deadline));
        }
        not_started
    }
}

impl<T> Drop for Builders<'_, T> {
    /// All at once, since each may take a while to give up its context.
    fn drop(&mut self) {
        let busy = self.busy.iter_mut().map(|(child, ..)| child);
        self.idle.iter_mut().chain(busy).for_each(Child::kill);
    }
}
