//! Steps with actions chosen on the host from `packed` observations, and keeps final observations.

use netsiege::{ActionKind, AutoReset, Batch};

fn main() -> netsiege::Result<()> {
    let mut batch = Batch::builder().envs(256).autoreset(AutoReset::SameStep).build()?;
    let (mut frame, mut episodes) = (batch.read()?, 0);
    for _ in 0..200 {
        let packed = frame.observations().packed().expect("packed is the default");
        let actions = packed.outer_iter().map(|rows| {
            let action = match rows.row(0).iter().position(|flags| flags & 1 == 1) {
                Some(seen) => batch.action(ActionKind::MakeNodeSafe, seen as u32),
                None => batch.action(ActionKind::Scan, 0),
            };
            action.expect("the default game mode has both")
        });
        batch.step(&actions.collect::<Vec<_>>())?;
        frame = batch.read()?;
        let lengths = frame.episode_lengths();
        let ended: Vec<usize> = (0..batch.envs()).filter(|&env| lengths[env] > 0).collect();
        episodes += batch.read_final_observations(&ended)?.graph().len() as u64;
    }
    println!("{episodes} episodes ended");
    assert_eq!(episodes, batch.statistics()?.episodes);
    Ok(())
}
