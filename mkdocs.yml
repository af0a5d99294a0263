site_name: netsiege
site_description: Thousands of network defence games at once, for reinforcement learning
copyright: MIT licence. The rules are those of YAWNING-TITAN, Crown copyright, also under the MIT licence.
strict: true
exclude_docs: requirements.txt

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            show_source: false
            show_bases: false
            show_root_heading: true
            heading_level: 3
            members_order: source
            filters: ["!^_"]

nav:
  - index.md
  - tutorial.md
  - How to:
      - how-to/from-yt.md
      - how-to/from-a-flow-log.md
      - how-to/choose-an-observation.md
      - how-to/write-a-reward.md
      - how-to/change-the-rules.md
      - how-to/evaluate-fairly.md
      - how-to/schedulers-and-containers.md
      - how-to/no-gpu.md
  - The game:
      - game.md
      - rules.md
      - settings.md
      - rewards.md
      - observations.md
      - agents.md
      - shaping.md
      - own-rules.md
      - networks.md
      - network-files.md
      - flow-logs.md
  - Using it:
      - install.md
      - python.md
      - jax.md
      - command.md
      - configs.md
      - training.md
      - own-model.md
      - policies.md
      - tasks.md
      - assess.md
      - datasets.md
      - replays.md
      - serving.md
      - machines.md
      - reference.md
  - Inside:
      - performance.md
      - performance-training.md
      - architecture.md
      - kernel.md
