import numpy as np
import pytest
from common import BUSY, assert_same
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import netsiege
from netsiege.sb3 import VecEnv


def make(envs=8, **options):
    return VecEnv(num_envs=envs, overrides=BUSY, observation="focus:4", device="cpu", **options)


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, MaskablePPO])
def test_training_with_a_monitor_and_evaluation(algorithm):
    options = {"buffer_size": 5000} if algorithm is DQN else {"n_steps": 16}
    model = algorithm("MlpPolicy", VecMonitor(make()), seed=0, device="cpu", **options)
    callback = EvalCallback(VecMonitor(make(2)), eval_freq=50, verbose=0)
    before = [weights.detach().clone() for weights in model.policy.parameters()]
    model.learn(1000, callback)
    assert any((a != b).any() for a, b in zip(before, model.policy.parameters(), strict=True))
    assert np.isfinite(callback.best_mean_reward)
    assert max(episode["l"] for episode in model.ep_info_buffer) == 12


def test_ppo_beats_random_play():
    env = make(32)
    model = PPO(
        "MlpPolicy", env, n_steps=24, batch_size=256, learning_rate=3e-3, seed=0, device="cpu"
    )
    model.learn(30_000)
    random = env.batch.evaluate("random", 20)
    assert np.mean([each["r"] for each in model.ep_info_buffer]) > random["mean_return"] + 10


def test_endings_are_told_as_sb3_expects():
    env = make()
    late = netsiege.make_vec(num_envs=8, overrides=BUSY, observation="focus:4", device="cpu")
    env.seed(5), env.reset(), late.reset(seed=5)
    done = np.zeros(8, bool)
    while not done.any():
        _, reward, done, infos = env.step(np.ones(8, int))
        last, expected, _, truncated, _ = late.step(np.ones(8, int))
    assert_same(reward, expected)
    reward += 1
    for index in np.flatnonzero(done):
        assert_same(infos[index]["terminal_observation"], last[index])
        assert infos[index]["TimeLimit.truncated"] == truncated[index]


def test_a_saved_agent_with_yts_spaces_loads(tmp_path):
    single = netsiege.make(observation="yt")
    check_env(single)
    PPO("MlpPolicy", single, device="cpu").save(tmp_path / "agent")
    env = VecEnv(num_envs=3, observation="yt", device="cpu")
    agent = PPO.load(tmp_path / "agent", VecNormalize(env), device="cpu")
    assert agent.predict(env.reset())[0].shape == (3,)
