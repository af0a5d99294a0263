summary: A worm on 100,000 nodes, against 16 actions a step
nodes: 100000
grows: [actions_per_step]
families:
  - barabasi-albert:nodes=100000,m=2
  - watts-strogatz:nodes=100000,k=4,p=0.2
  - gnp:nodes=100000,p=0.00004
graphs: {train: 4, validation: 2, test: 2}
episodes: 768
seed: 1
defender_of: outbreak-9k-v1
config:
  actions_per_step: 16
  observation: ranked:32
  action_masks: true
  reward: {won: 1, lost: -1}
  overrides:
    red.natural_spreading.chance: {to_connected_node: 0.47, to_unconnected_node: 0.00018}
    blue.action_set: {isolate_node: true, reconnect_node: true, do_nothing: true}
    game_rules.max_steps: 200
    game_rules.blue_loss_condition:
      high_value_node_lost: false
      n_percent_nodes_lost: {use: true, value: 0.1, counts_isolated: true}
    placement.entry.count: 8
