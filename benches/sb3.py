"""Times Stable-Baselines3's PPO, with its default settings, on 9,000 nodes and the CPU."""

import json
import resource
import time

from stable_baselines3 import PPO

from netsiege.sb3 import VecEnv

start = time.perf_counter()
env = VecEnv("watts-strogatz:nodes=9000", num_envs=8, observation="focus:32", device="cpu")
agent = PPO("MlpPolicy", env, device="cpu", seed=0).learn(100_000)
peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
seconds = time.perf_counter() - start
print(json.dumps({"steps": agent.num_timesteps, "seconds": seconds, "peak_bytes": peak}))
