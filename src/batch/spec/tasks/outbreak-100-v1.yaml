summary: A worm on about 100 nodes, against 1 action a step
nodes: 100
grows: [actions_per_step]
families:
  - barabasi-albert:nodes=90..110,m=2
  - watts-strogatz:nodes=90..110,k=4,p=0.2
  - gnp:nodes=90..110,p=0.04
graphs: {train: 512, validation: 64, test: 64}
episodes: 3072
seed: 1
config:
  actions_per_step: 1
  observation: ranked:32
  action_masks: true
  reward: {won: 1, lost: -1}
  overrides:
    red.natural_spreading.chance: {to_connected_node: 0.33, to_unconnected_node: 0.005}
    blue.action_set: {isolate_node: true, reconnect_node: true, do_nothing: true}
    game_rules.max_steps: 200
    game_rules.blue_loss_condition:
      high_value_node_lost: false
      n_percent_nodes_lost: {use: true, value: 0.25, counts_isolated: true}
    placement.entry.count: 8
