//! The RPCs, as access control and metrics know them.

const SERVICE: &str = "/wordladder.v1.WordLadderService/";

/// The service's own RPCs, then the labels of everything else.
const NAMES: [&str; 13] = [
    "Solve",
    "SolveStream",
    "CheckLadder",
    "Explore",
    "GeneratePuzzles",
    "AnalyzeWordList",
    "GetWordList",
    "ListWordLists",
    "ExportWordList",
    "RegisterWordList",
    "DeleteWordList",
    "health",
    "other",
];

/// One of a fixed few, whatever path a client sends.
#[derive(Clone, Copy, PartialEq)]
pub struct Method(usize);

impl Method {
    pub const HEALTH: Self = Self(NAMES.len() - 2);
    const OTHER: Self = Self(NAMES.len() - 1);

    pub fn of(path: &str) -> Self {
        let own = path
            .strip_prefix(SERVICE)
            .and_then(|name| NAMES[..Self::HEALTH.0].iter().position(|own| *own == name));
        own.map_or(
            if path.starts_with("/grpc.health.v1.Health/") { Self::HEALTH } else { Self::OTHER },
            Self,
        )
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..NAMES.len()).map(Self)
    }

    pub fn position(self) -> usize {
        self.0
    }

    pub fn name(self) -> &'static str {
        NAMES[self.0]
    }

    pub fn is_own(self) -> bool {
        self.0 < Self::HEALTH.0
    }

    pub fn changes_lists(self) -> bool {
        matches!(self.name(), "RegisterWordList" | "DeleteWordList")
    }

    /// Whether the server may be busy with this call while it also waits for its next message.
    pub fn reads_ahead(self) -> bool {
        self.name() == "SolveStream"
    }
}
