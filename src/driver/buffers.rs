//! Fills, reads and verifies device buffers piece by piece, so that no whole copy is kept on the host.

use std::time::{Duration, Instant};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::memory::{Buffer as ClBuffer, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;

use super::launch::lost;
use super::{Announce, failed};
use crate::finding::Finding;
use crate::launch::expect::{Comparison, Expectation};
use crate::launch::plan::{Argument, Buffer};
use crate::launch::results::Digest;
use crate::limits::PIECE_BYTES;
use crate::protocol::Phase;

pub type Memory = ClBuffer<u8>;

/// Offsets and lengths that hold whole elements.
fn pieces(argument: &Argument) -> impl Iterator<Item = (usize, usize)> {
    let total = argument.bytes() as usize;
    let step = (PIECE_BYTES / argument.element.size).max(1) * argument.element.size;
    (0..total).step_by(step).map(move |offset| (offset, step.min(total - offset)))
}

fn unreadable(argument: &Argument) -> impl Fn(String) -> Finding {
    |why| Finding::bad_input(format!("`{}`: {why}", argument.name)).at(argument.place.clone())
}

pub fn create(context: &Context, argument: &Argument) -> Result<Memory, Finding> {
    // SAFETY: no host pointer is given.
    let memory = unsafe { Memory::create(context, CL_MEM_READ_WRITE, argument.bytes() as usize, std::ptr::null_mut()) };
    let call = format!("clCreateBuffer for `{}` ({})", argument.name, crate::text::bytes(argument.bytes()));
    memory.map_err(|error| failed(&call)(error).at(argument.place.clone()))
}

pub fn read(queue: &CommandQueue, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Finding> {
    // SAFETY: the read blocks, so `bytes` outlives it.
    let done = unsafe { queue.enqueue_read_buffer(memory, CL_BLOCKING, offset, bytes, &[]) };
    done.map(drop).map_err(|error| lost("clEnqueueReadBuffer", error.0))
}

pub fn write(queue: &CommandQueue, memory: &mut Memory, offset: usize, bytes: &[u8]) -> Result<(), Finding> {
    // SAFETY: the write blocks, so `bytes` outlives it.
    unsafe { queue.enqueue_write_buffer(memory, CL_BLOCKING, offset, bytes, &[]) }
        .map(drop)
        .map_err(failed("clEnqueueWriteBuffer"))
}

pub fn fill(queue: &CommandQueue, memory: &mut Memory, word: u32, bytes: usize) -> Result<(), Finding> {
    // SAFETY: the driver copies the pattern before it returns, and the buffer has this size.
    unsafe { queue.enqueue_fill_buffer(memory, &word.to_ne_bytes(), 0, bytes, &[]) }
        .map_err(failed("clEnqueueFillBuffer"))?;
    queue.finish().map_err(failed("clFinish"))
}

/// Moves one argument's data, and adds up the time that the driver takes over it.
pub struct Transfer<'a> {
    pub queue: &'a CommandQueue,
    pub announce: Announce<'a>,
    pub time: Duration,
}

impl Transfer<'_> {
    pub fn upload(&mut self, memory: &mut Memory, argument: &Argument, buffer: &Buffer) -> Result<(), Finding> {
        let mut stream = buffer.data.stream(&argument.element).map_err(unreadable(argument))?;
        let mut bytes = Vec::new();
        for (offset, length) in pieces(argument) {
            (self.announce)(Phase::Uploading);
            bytes.resize(length, 0);
            stream.fill(&mut bytes).map_err(unreadable(argument))?;
            let started = Instant::now();
            write(self.queue, memory, offset, &bytes)?;
            self.time += started.elapsed();
        }
        Ok(())
    }

    pub fn digest(&mut self, memory: &Memory, argument: &Argument) -> Result<u64, Finding> {
        let mut digest = Digest::default();
        self.download(memory, argument, None, &mut |bytes| digest.add(&argument.element, bytes))?;
        Ok(digest.finish())
    }

    /// Hands each piece to `take`, and gives a finding if the buffer is not as expected.
    pub fn download(
        &mut self,
        memory: &Memory,
        argument: &Argument,
        expected: Option<&Expectation>,
        take: &mut dyn FnMut(&[u8]),
    ) -> Result<Option<Finding>, Finding> {
        let mut check = match expected {
            Some(expected) => {
                let stream = expected.data.stream(&argument.element).map_err(unreadable(argument))?;
                Some((stream, Comparison::new(&argument.element, expected)))
            }
            None => None,
        };
        let (mut got, mut expected) = (Vec::new(), Vec::new());
        for (offset, length) in pieces(argument) {
            (self.announce)(Phase::Downloading);
            got.resize(length, 0);
            let started = Instant::now();
            read(self.queue, memory, offset, &mut got)?;
            self.time += started.elapsed();
            take(&got);
            if let Some((stream, comparison)) = &mut check {
                expected.resize(length, 0);
                stream.fill(&mut expected).map_err(unreadable(argument))?;
                comparison.add(&got, &expected);
            }
        }
        Ok(check.and_then(|(_, comparison)| comparison.finding(&argument.name)))
    }
}
