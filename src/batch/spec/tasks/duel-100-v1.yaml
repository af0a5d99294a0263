summary: A red that learns, on about 100 nodes, against 1 action a step
nodes: 100
grows: [actions_per_step]
families:
  - barabasi-albert:nodes=90..110,m=2
  - watts-strogatz:nodes=90..110,k=4,p=0.2
  - gnp:nodes=90..110,p=0.04
graphs: {train: 512, validation: 64, test: 64}
episodes: 3456
seed: 1
reds: [duel-100-v1-red-0, duel-100-v1-red-1, duel-100-v1-red-2]
config:
  red: duel-100-v1-red-0
  actions_per_step: 1
  observation: ranked:32
  action_masks: true
  reward: {won: 1, lost: -1}
  overrides:
    red.action_set:
      spread: {use: true, chance: 0.3}
      random_infect: {use: true, chance: 0.028}
      zero_day.days_required: 19
    red.natural_spreading.chance: {to_connected_node: 0.1, to_unconnected_node: 0}
    blue.action_set: {isolate_node: true, reconnect_node: true, do_nothing: true}
    game_rules.max_steps: 200
    game_rules.blue_loss_condition:
      high_value_node_lost: false
      n_percent_nodes_lost: {use: true, value: 0.25, counts_isolated: true}
    placement.entry.count: 8
