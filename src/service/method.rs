//! The table of RPCs, read from the contract's descriptor.

use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, MethodDescriptor};

/// The contract as an encoded `FileDescriptorSet`, which `build.rs` writes.
pub const CONTRACT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));

/// The RPCs that a read token may call. Every other RPC needs an admin token.
const READ_ONLY: &[&str] = &[
    "AnalyzeWordList",
    "CheckLadder",
    "Explore",
    "ExportGraph",
    "ExportWordList",
    "FillLadder",
    "GeneratePuzzles",
    "GetWordList",
    "ListWordLists",
    "MeasureWords",
    "Solve",
    "SolvePacked",
    "SolveStream",
];

/// Each RPC's HTTP path and descriptor.
static RPCS: LazyLock<Vec<(String, MethodDescriptor)>> = LazyLock::new(|| {
    let contract = DescriptorPool::decode(CONTRACT).expect("build.rs compiled the contract");
    let rpcs = contract.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    rpcs.map(|rpc| (format!("/{}/{}", rpc.parent_service().full_name(), rpc.name()), rpc)).collect()
});

/// What a request calls. Unknown paths share one value, which keeps metric labels bounded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Method {
    /// An RPC of the contract, by its position there.
    Rpc(usize),
    Health,
    Reflection,
    /// A path that names nothing.
    Unknown,
}

impl Method {
    pub fn of(path: &str) -> Self {
        match RPCS.iter().position(|(known, _)| known == path) {
            Some(position) => Self::Rpc(position),
            None if path.starts_with("/grpc.health.v1.Health/") => Self::Health,
            None if path.starts_with("/grpc.reflection.") => Self::Reflection,
            None => Self::Unknown,
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..RPCS.len()).map(Self::Rpc).chain([Self::Health, Self::Reflection, Self::Unknown])
    }

    /// The RPC's descriptor, if it is one of the contract's.
    pub fn descriptor(self) -> Option<&'static MethodDescriptor> {
        if let Self::Rpc(position) = self { Some(&RPCS[position].1) } else { None }
    }

    pub fn name(self) -> &'static str {
        let label = if self == Self::Health { "health" } else { "other" };
        self.descriptor().map_or(label, MethodDescriptor::name)
    }

    pub fn is_streaming(self) -> bool {
        self.descriptor().is_some_and(|rpc| rpc.is_client_streaming() || rpc.is_server_streaming())
    }

    /// A probe needs no token. Load balancers check a server by health, or by a path that names nothing.
    pub fn is_probe(self) -> bool {
        matches!(self, Self::Health | Self::Unknown)
    }

    pub fn needs_admin(self) -> bool {
        self.descriptor().is_some_and(|rpc| !READ_ONLY.contains(&rpc.name()))
    }
}
