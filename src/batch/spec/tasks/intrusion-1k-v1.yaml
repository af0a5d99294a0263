summary: A quiet intruder on about 1,000 nodes, against 2 actions a step
nodes: 1000
grows: [placement.entry.count, placement.high_value.count]
families:
  - barabasi-albert:nodes=900..1100,m=2
  - watts-strogatz:nodes=900..1100,k=4,p=0.2
  - gnp:nodes=900..1100,p=0.004
graphs: {train: 128, validation: 32, test: 32}
episodes: 3072
seed: 1
config:
  actions_per_step: 2
  observation: ranked:32
  action_masks: true
  reward: {won: 1, lost: -1}
  overrides:
    red.agent_attack.skill.value: 0.65
    red.action_set: {zero_day.use: false, do_nothing.use: false}
    red.natural_spreading.capable: false
    red.target_mechanism:
      random: false
      approach_high_value_nodes: {use: true, entry_distance: 3}
    blue.action_set.do_nothing: true
    blue.intrusion_discovery_chance: {immediate.standard_node: 0.1, on_scan.standard_node: 0.25}
    blue.attack_discovery:
      failed_attacks.chance.standard_node: 0.5
      succeeded_attacks_known_compromise.chance.standard_node: 0.3
      succeeded_attacks_unknown_compromise.chance.standard_node: 0.3
    blue.false_alarm: {seen: 0.002, attacked: 0.004}
    game_rules.max_steps: 200
    placement: {entry.count: 32, high_value.count: 8}
