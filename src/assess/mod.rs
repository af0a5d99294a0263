//! What to fix first: a network's risk, and the changes that lower it most.
//!
//! Users speak of *changes*, *hosts* and *links*. The engine calls them fixes, nodes and edges.

mod assumptions;
mod findings;
mod harm;
mod lab;
mod loops;
mod min_cut;
mod moves;
mod options;
mod question;
mod report;
mod search;
mod simple_rules;
mod summary;
mod traffic;
mod trial;

pub use findings::{Assessment, Baseline, Host, Link, PlannedChange, Risk, Route};
pub use lab::Progress;
pub use question::{Allow, Question};
pub(crate) use summary::{change_in_words, percent};

use self::lab::Lab;
use self::options::Options;
use self::search::Search;
use self::simple_rules::SimpleRules;
use crate::{Batch, Builder, Device, GameSpec, Result};

impl Question {
    /// Assesses the network of a game, which is played as it is given. [`GameSpec::for_assessing`]
    /// fills in the game that the command plays by default.
    ///
    /// ```
    /// use netsiege::{Device, GameSpec, Question, serde_json::json};
    ///
    /// let game = GameSpec::from_json(&json!({ "network": "ring:nodes=8" }))?.for_assessing();
    /// let mut question = Question::default();
    /// (question.changes, question.episodes) = (Some(1), Some(64));
    /// let found = question.assess(&game, &[Device::Cpu], &mut |_, _| Ok(()))?;
    /// assert_eq!((found.nodes.len(), found.edges.len()), (8, 8));
    /// # Ok::<(), netsiege::Error>(())
    /// ```
    pub fn assess(
        &self,
        game: &GameSpec,
        devices: &[Device],
        progress: &mut Progress,
    ) -> Result<Assessment> {
        self.assess_with(game, devices, &|builder| builder.build(), progress)
    }

    /// The same, where `build` opens the batch.
    #[doc(hidden)]
    pub fn assess_with(
        &self,
        game: &GameSpec,
        devices: &[Device],
        build: &dyn Fn(Builder) -> Result<Batch>,
        progress: &mut Progress,
    ) -> Result<Assessment> {
        let game = game.settled(usize::MAX, None)?;
        let network = question::only_network(&game)?;
        let (own, wanted) = (self.own_fixes(network)?, self.searched_changes()?);
        let episodes = self.episodes_on(network, devices)?;
        let builder = Batch::builder().game(game.clone()).devices(devices.iter().copied());
        let options = Options::new(self, network, &builder.lower()?.scenario)?;
        let room = own.len() + wanted;
        let policy = self.policy.clone().in_game(&game)?;
        let mut lab = Lab::new(builder, &policy, room, episodes, build, progress)?;
        lab.expect(findings::cost(room), search::cost(wanted));

        let rules = SimpleRules::new(network, &options, &lab.survey(&[])?, room);
        let plan = Search { lab: &mut lab, network, options: &options, rules: &rules, own: &own }
            .plan(room)?;
        findings::measure(&mut lab, &options, &rules, &plan, own.len(), wanted)
    }
}
