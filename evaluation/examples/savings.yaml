# What each approximation costs, with nano. Its own `fast` is "prompt reused".
systems:
  studio: {kind: maskgct, model: nano}
  fewer steps:
    kind: maskgct
    model: nano
    preset: fast
    t2s: {prompt_every: 1}
    s2a: {prompt_every: 1}
  prompt reused: &fast {kind: maskgct, model: nano, preset: fast}
  guided half way: &half {<<: *fast, t2s: {guided_steps: 4}}
  int8: {<<: *half, precision: int8}
  S2A guided: {<<: *half, s2a: {guidance: 2.5}}
  all levels inherit: &all {<<: *fast, t2s: {guided_steps: 3}, s2a: {inherits_prompt: true}}
  late levels inherit: {<<: *all, levels: [{}, {inherits_prompt: false}]}
