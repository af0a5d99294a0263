summary: A worm on about 1,000 nodes, against 4 actions a step
nodes: 1000
grows: [actions_per_step]
families:
  - barabasi-albert:nodes=900..1100,m=2
  - watts-strogatz:nodes=900..1100,k=4,p=0.2
  - gnp:nodes=900..1100,p=0.004
graphs: {train: 128, validation: 32, test: 32}
episodes: 3072
seed: 1
config:
  actions_per_step: 4
  observation: ranked:32
  action_masks: true
  reward: {won: 1, lost: -1}
  overrides:
    red.natural_spreading.chance: {to_connected_node: 0.52, to_unconnected_node: 0.003}
    blue.action_set: {isolate_node: true, reconnect_node: true, do_nothing: true}
    game_rules.max_steps: 200
    game_rules.blue_loss_condition:
      high_value_node_lost: false
      n_percent_nodes_lost: {use: true, value: 0.1, counts_isolated: true}
    placement.entry.count: 8
