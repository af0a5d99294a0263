//! The kinds of each side's actions: their numbers, and the settings that switch them on.

use super::constants::shared_enum;

shared_enum! {
    /// What one of blue's actions does.
    #[derive(Hash, serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[non_exhaustive]
    pub enum ActionKind as "" {
        /// Nothing.
        DoNothing,
        /// Look for compromised nodes.
        Scan,
        /// Lower a node's vulnerability.
        ReduceVulnerability,
        /// Clean a node and return its vulnerability to its base.
        RestoreNode,
        /// Clean a node.
        MakeNodeSafe,
        /// Cut a node off.
        IsolateNode,
        /// Undo that.
        ReconnectNode,
        /// Put a decoy on an edge.
        PlaceDecoy,
        ; Own0 Own1 Own2 Own3 Own4 Own5 Own6 Own7
    }
}

impl ActionKind {
    /// Its name in reports and among the terms of a reward, such as `make_node_safe`.
    pub fn name(self) -> String {
        heck::AsSnakeCase(format!("{self:?}")).to_string()
    }

    /// The setting under `blue.action_set` that switches it on.
    pub(crate) fn switch(self) -> &'static str {
        match self {
            Self::DoNothing => "do_nothing",
            Self::Scan => "scan",
            Self::ReduceVulnerability => "reduce_vulnerability",
            Self::RestoreNode => "restore_node",
            Self::MakeNodeSafe => "make_node_safe.use",
            Self::IsolateNode => "isolate_node",
            Self::ReconnectNode => "reconnect_node",
            Self::PlaceDecoy => "deceptive_nodes.use",
            _ => "",
        }
    }

    /// Whether each node has an action of this kind. With a focus list, a decoy goes beside a node.
    pub(crate) fn is_on_nodes(self, has_focus: bool) -> bool {
        match self {
            Self::DoNothing | Self::Scan => false,
            Self::PlaceDecoy => has_focus,
            _ => true,
        }
    }
}

shared_enum! {
    /// What one of red's actions does. A red that is an agent has those that the game mode
    /// switches on, in this order, and `DoNothing` always.
    #[derive(Hash, serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[non_exhaustive]
    pub enum RedActionKind as "RED_" {
        /// Nothing.
        DoNothing,
        /// Attack every safe neighbour of the nodes that red can attack from.
        Spread,
        /// Attack every safe node.
        RandomInfect,
        /// Go to a random compromised neighbour.
        Move,
        /// Attack one candidate.
        BasicAttack,
        /// Take one candidate for certain, and spend a zero day.
        ZeroDay,
        ; Own0 Own1 Own2 Own3 Own4 Own5 Own6 Own7
    }
}

impl RedActionKind {
    /// Its name in reports, and under `red.action_set` in a game mode.
    pub fn name(self) -> String {
        heck::AsSnakeCase(format!("{self:?}")).to_string()
    }

    pub(crate) fn is_on_nodes(self) -> bool {
        self as u32 >= Self::BasicAttack as u32
    }
}

/// How the actions that are played are counted.
pub(crate) mod counting {
    use super::{ActionKind, RedActionKind};

    crate::scenario::constants::shared_constants! {
        "";
        /// The first of each side's kinds that a user's own rules add.
        OWN_KIND: usize = ActionKind::ALL.len();
        RED_OWN_KIND: usize = RedActionKind::ALL.len();
        /// Red's kinds follow blue's.
        RED_COUNTS_AT: usize = OWN_KIND + ActionKind::OWN.len();
        COUNTED_KINDS: usize = RED_COUNTS_AT + RED_OWN_KIND + RedActionKind::OWN.len();
        /// The counters that a GPU has for each kind.
        COUNTERS: usize = 2048;
    }

    pub(crate) type Counts = [u64; COUNTED_KINDS];
}
