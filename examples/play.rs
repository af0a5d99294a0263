//! Plays whole episodes under built-in policies, with no data passing through the host.

use netsiege::{Batch, Network, Policy};

fn main() -> netsiege::Result<()> {
    let network = Network::load("enterprise:nodes=200")?;
    let mut batch = Batch::builder().network(network).envs(512).build()?;
    let mut returns = Vec::new();
    for policy in [Policy::Random, "clean".parse()?] {
        batch.reset_with_seed(1)?;
        let statistics = batch.play_episodes(policy, 1)?;
        println!("{policy}: {:.1} ± {:.1}", statistics.mean_return, statistics.return_interval);
        returns.push(statistics.mean_return);
    }
    assert!(returns[1] > returns[0]);
    Ok(())
}
