summary: A worm on 9,000 nodes, against 8 actions a step
nodes: 9000
grows: [actions_per_step]
families:
  - barabasi-albert:nodes=9000,m=2
  - watts-strogatz:nodes=9000,k=4,p=0.2
  - gnp:nodes=9000,p=0.000444
graphs: {train: 16, validation: 8, test: 8}
episodes: 1536
seed: 1
config:
  actions_per_step: 8
  observation: ranked:32
  action_masks: true
  reward: {won: 1, lost: -1}
  overrides:
    red.natural_spreading.chance: {to_connected_node: 0.46, to_unconnected_node: 0.001}
    blue.action_set: {isolate_node: true, reconnect_node: true, do_nothing: true}
    game_rules.max_steps: 200
    game_rules.blue_loss_condition:
      high_value_node_lost: false
      n_percent_nodes_lost: {use: true, value: 0.1, counts_isolated: true}
    placement.entry.count: 8
