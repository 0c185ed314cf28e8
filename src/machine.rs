//! How much of the machine a server or a dictionary takes, unless it is told otherwise.

use std::num::NonZeroUsize;

use sysinfo::{ProcessesToUpdate, System};

/// The number of threads to work on, which by default is one for each core.
pub fn thread_count(given: Option<NonZeroUsize>) -> usize {
    given.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
}

/// The bytes for lists and distances, which by default are half of the machine's.
pub fn memory_limit(given: Option<u64>) -> usize {
    // A system that does not report its memory is assumed to have 2 GiB.
    let bytes = given.unwrap_or_else(|| machine_memory().unwrap_or(2 << 30) / 2);
    bytes.min(usize::MAX as u64 / 4) as usize
}

/// The limit of this process's cgroup or, if it has none, the machine's memory.
fn machine_memory() -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    let cgroup = system.process(pid).and_then(|process| process.cgroup_limits());
    Some(cgroup.map_or(system.total_memory(), |limits| limits.total_memory))
        .filter(|&bytes| bytes > 0)
}
